"""How the instances of a dataset were chosen and settled, and what that means for its scores.

A campaign records this in two fields, `chosen_by` and `adjudicated`. They travel with each
instance, so the statements here hold for any source that has them.
"""

from collections import Counter
from collections.abc import Sequence

from tinyrel.instance import Instance

CHOSEN_BY = {
    "model": "picked by a model that learnt from earlier votes, to fill the classes still short",
    "lead": "asked for by the campaign's lead, for example as the evidence of a doubtful fact",
    "import": "voted on elsewhere, and chosen in an unknown way",
    "order": "taken in a campaign's starting order, which may have put the best-scored first",
    "screened": "drawn at random, and given one vote before the rest to see if it was wanted",
    "random": "drawn at random from the candidates that nobody had been asked about",
}
"""The values of `chosen_by` and their meanings, from the most biased choice to the least."""

LAST_BELOW = 0.1
"""The aligner gives a `score` under this to its surplus, and to no other candidate."""

_MODEL_BIAS = (
    "Annotators never saw the model's guesses. Its picks tend to be easier to classify than the "
    "rest of their class, and a pick was put aside if its first vote rejected it or named a class "
    "that was full. So class sizes do not reflect the source, and scores on the whole set are too "
    "high: use it for training, and report scores on the instances that were drawn at random."
)
_LEAD_BIAS = (
    "Those that the lead asked for are no random sample, and a model's predictions may have led "
    "to them, so leave them out when estimating scores."
)
_SCREENING = (
    "A screened candidate was put aside if its first vote rejected it or named a class that was "
    "full, so class sizes do not reflect the source."
)


def chosen_by(instance: Instance) -> str | None:
    """The instance's `chosen_by`, if that is one of `CHOSEN_BY`."""
    value = str(instance.extra.get("chosen_by")).strip().lower()
    return value if value in CHOSEN_BY else None


def is_adjudicated(instance: Instance) -> bool:
    """Whether a campaign's lead settled the label."""
    return instance.is_flagged("adjudicated")


def is_surplus(candidate: Instance) -> bool:
    """Whether the aligner ranked the candidate last."""
    score = candidate.extra.get("score")
    return isinstance(score, int | float) and 0 <= score < LAST_BELOW


def chosen_overall(candidate: Instance, by_campaign: str) -> str:
    """The `chosen_by` of a candidate that a campaign chose, and an earlier one may have too.

    A random draw from a model's picks is still a model's pick, so the more biased choice counts.
    Importing votes is no choice at all, and so never hides an earlier one.
    """
    earlier = chosen_by(candidate)
    if earlier is None:
        return by_campaign
    if by_campaign == "import":
        return earlier
    return min(earlier, by_campaign, key=list(CHOSEN_BY).index)


def selection_statement(instances: Sequence[Instance]) -> str | None:
    """The Selection section of a dataset card, in Markdown. None if no instance records any."""
    counts = Counter(map(chosen_by, instances))
    paragraphs = []
    if any(counts[name] for name in CHOSEN_BY):
        paragraphs += [
            "The field `chosen_by` says how each instance came to be labelled.",
            _counts_list(counts),
            _verdict(counts),
        ]
    if settled := sum(map(is_adjudicated, instances)):
        paragraphs.append(
            f"A campaign's lead, and not a quorum of annotators, settled the label of {settled:,} "
            f"of the {len(instances):,} instances. They are marked `adjudicated`."
        )
    return "\n\n".join(paragraphs) or None


def selection_warning(instances: Sequence[Instance]) -> str | None:
    """One plain-text warning if a model picked any of the instances, for whoever scores on them."""
    picked = sum(chosen_by(instance) == "model" for instance in instances)
    if not picked:
        return None
    return (
        f"{picked:,} of {len(instances):,} instances were picked by a model in a greedy campaign "
        '(chosen_by is "model"). Such picks are easier than the rest of their source, so scores '
        "on this set are too high. Train on it, and test on instances that were drawn at random."
    )


def _counts_list(counts: Counter[str | None]) -> str:
    def amount(name: str | None) -> str:
        return f"{counts[name]:,} ({counts[name] / counts.total():.0%})"

    lines = [
        f"- `{name}`: {amount(name)}, {meaning}."
        for name, meaning in CHOSEN_BY.items()
        if counts[name]
    ]
    if counts[None]:
        lines.append(f"- Not recorded, or another value: {amount(None)}.")
    return "\n".join(lines)


def _verdict(counts: Counter[str | None]) -> str:
    sentences = []
    if counts["model"]:
        sentences.append(_MODEL_BIAS)
    if counts["lead"]:
        sentences.append(_LEAD_BIAS)
    if unknown := counts["import"] + counts[None]:
        sentences.append(f"For {unknown:,} of them, it is not known whether a model had a part.")
    if not sentences:
        sentences.append("No model chose any of them.")
    if counts["screened"]:
        sentences.append(_SCREENING)
    return " ".join(sentences)
