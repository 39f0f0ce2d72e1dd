"""A campaign as a dataset, with the facts that its card should state."""

from dataclasses import dataclass, replace
from pathlib import Path

from tinyrel.campaign.agreement import Agreement
from tinyrel.campaign.consensus import Answer, answered, parse_quorum
from tinyrel.campaign.label_changes import describe_change, label_changes
from tinyrel.campaign.status import AgreementBasis, Status, campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import IMPORTED
from tinyrel.instance import Instance
from tinyrel.io.markdown import as_markdown
from tinyrel.schema import REJECT, Group, Quorum, Schema
from tinyrel.selection import chosen_overall, is_adjudicated, selection_statement

AGREEMENT_BASES: dict[AgreementBasis, str] = {
    "all": "Every item with votes is counted, since all have equally many.",
    "share": "Only items whose number of votes did not depend on their outcome are counted: a "
    "random share of those that were asked about.",
    "incomplete": "These figures may be biased upward. They are from a random share of the items, "
    "but some of its votes were imported and are fewer than the most allowed. If voting stopped "
    "once an item was decided, agreement seems higher than it is.",
}


@dataclass(frozen=True)
class CampaignDataset:
    instances: list[Instance]
    schema: Schema
    facts: dict[str, str]
    """Heading and Markdown of each statement for the dataset card. Names nobody."""


def is_campaign(path: Path | str) -> bool:
    return Campaign.file_in(path).is_file()


def export_dataset(path: Path | str, include_adjudicated: bool = False) -> CampaignDataset:
    """The accepted instances, each with `chosen_by`: how it came to be asked about.

    Those that the lead settled, if asked for, carry `adjudicated`.
    """
    with Campaign(path) as campaign, campaign.reading():
        instances = _decided(
            campaign,
            "state = 'accepted' OR (? AND state = 'adjudicated' AND label != ?)",
            *(include_adjudicated, REJECT),
        )
        settled = sum(map(is_adjudicated, instances))
        imported = campaign.rows("SELECT 1 FROM history WHERE action = ? LIMIT 1", IMPORTED)
        facts = _facts(campaign_status(campaign), _rule(campaign), settled, bool(imported))
        if overruled := campaign.value(
            "SELECT count(*) FROM rulings CROSS JOIN items ON items.id = item "
            "WHERE review AND state = 'adjudicated'"
        ):
            facts["Quorum"] += f" In {overruled:,} of the settled, the lead overruled a quorum."
        if changes := label_changes(campaign):
            facts["Changes to the labels"] = "\n".join(
                f"- {as_markdown(describe_change(change))}" for change in changes
            )
        if selection := selection_statement(instances):
            facts["Selection"] = selection
        schema = campaign.schema
        if campaign.quorum_follows_team:
            # A campaign that starts from this dataset must not inherit this team's size.
            schema = schema.changed(quorum=None)
        return CampaignDataset(instances, schema, facts)


def rejected_examples(path: Path | str) -> list[Instance]:
    """The candidates that a quorum or the lead rejected, with the label `reject` and `chosen_by`.

    The lead's carry `adjudicated`. A classifier learns from them all what a bad candidate is.
    """
    with Campaign(path) as campaign, campaign.reading():
        return _decided(campaign, "state IN ('rejected', 'adjudicated') AND label = ?", REJECT)


def _decided(campaign: Campaign, condition: str, *parameters: object) -> list[Instance]:
    """The items that meet the condition, each with its answer and how it was chosen."""
    instances = []
    for number, record, label, spans, chosen, adjudicated in campaign.sql.execute(
        "SELECT id, record, label, spans, chosen, state = 'adjudicated' FROM items NOT INDEXED "
        f"WHERE {condition} ORDER BY id",
        parameters,
    ):
        candidate = campaign.item_from(number, record).candidate
        instance = answered(candidate, Answer.from_row(label, spans))
        extra = {**instance.extra, "chosen_by": chosen_overall(instance, chosen)}
        # The candidate's own flag was about a label that this campaign has replaced.
        extra.pop("adjudicated", None)
        if adjudicated:
            extra["adjudicated"] = True
        instances.append(replace(instance, extra=extra))
    return instances


def accepted_examples(campaign: Campaign, group: Group, each: int) -> list[Instance]:
    """Up to `each` accepted instances of every class in the group."""
    return [
        answered(campaign.item_from(number, record).candidate, Answer.from_row(label.name, spans))
        for label in group.labels
        for number, record, spans in campaign.rows(
            "SELECT id, record, spans FROM items "
            "WHERE state = 'accepted' AND grp = ? AND label = ? LIMIT ?",
            *(group.name, label.name, each),
        )
    ]


def describe_agreement(figures: Agreement) -> str:
    if figures.kappa is None or figures.alpha is None:
        return "too few differing votes to tell"
    return (
        f"Fleiss' kappa {figures.kappa:.3f} and Krippendorff's alpha {figures.alpha:.3f} "
        f"on {figures.items:,} items"
    )


def _rule(campaign: Campaign) -> str:
    """The quorum, or each of the quorums, by which instances were accepted."""
    marks = "label and trigger" if campaign.schema.is_events else "label, mentions and direction"

    def condition(quorum: Quorum) -> str:
        if quorum.annotators == 1:
            return "on the vote of one annotator alone, which no other checked"
        return (
            f"when {quorum.agree} of at most {quorum.annotators} annotators agreed on its {marks}"
        )

    rule = f"An instance was accepted {condition(campaign.schema.quorum)}."
    for earlier, count in campaign.rows(
        "SELECT earlier_quorum, count(*) FROM items "
        "WHERE state = 'accepted' AND earlier_quorum != '' GROUP BY 1 ORDER BY 1"
    ):
        rule += (
            f" But {count:,} of the instances date from when the team was smaller: each was "
            f"accepted {condition(parse_quorum(earlier))}."
        )
    return rule


def _facts(status: Status, rule: str, settled: int, imported: bool) -> dict[str, str]:
    voters = [annotator for annotator in status.annotators if annotator.votes]
    simulated = [annotator for annotator in voters if annotator.simulated]
    who = f"Annotators: {len(voters)}. Votes: {status.votes:,}."
    if simulated:
        who += (
            f" {len(simulated)} of the annotators are simulated by a program, not people, and cast "
            f"{sum(annotator.votes for annotator in simulated):,} of the votes."
        )
    who += (
        " Some or all were cast elsewhere and imported, so tinyrel cannot say that they were blind."
        if imported
        else " Votes were blind."
    )
    rule += (
        f" Accepted: {status.accepted:,}. Rejected: {status.rejected:,}. "
        f"Unresolved: {status.unresolved:,}. Still open: {status.open:,}."
    )
    if status.adjudicated:
        fate = f"of which {settled:,} are included, marked `adjudicated`" if settled else "left out"
        rule += f" Settled by the lead: {status.adjudicated:,}, {fate}."
    by_group = [
        f"{as_markdown(name)}: {describe_agreement(figures)}."
        for name, figures in status.agreement_by_group.items()
        if figures.items and len(status.agreement_by_group) > 1
    ]
    overall = f"Overall: {describe_agreement(status.agreement)}."
    if status.agreement.kappa is not None:
        overall += f" {AGREEMENT_BASES[status.agreement_basis]}"
    return {"Annotators": who, "Quorum": rule, "Agreement": " ".join([overall, *by_group])}
