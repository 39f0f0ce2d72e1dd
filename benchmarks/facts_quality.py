"""What `facts` loses of gold facts to its checks of mentions, and what `--precision` delivers.

python -m benchmarks.facts_quality [--data DIR] [--encoder ngrams] [--precision 0.8]

Each test set is predicted from 400 random rows of its pool. In each draw, the labels of a random
half of its sentences pick the threshold, and the facts that the other half gives are scored by
their best evidence.
"""

import random
from statistics import mean

from testkit.prose import data_parser
from tinyrel.errors import TinyrelError
from tinyrel.evaluation import evaluate
from tinyrel.facts import find_facts
from tinyrel.instance import Instance
from tinyrel.models.classifier import Classifier
from tinyrel.sources import as_instances

POOLS = {
    "conll04_test": "conll04_pool",
    "medical_test": "medical_pool",
    "semeval_test": "semeval_train",
}
SUPPORT = 400
DRAWS = 20


def delivered(
    predicted: list[Instance], gold: list[Instance], wanted: float, seed: int
) -> float | None:
    """The precision on the unlabelled half. None if `find_facts` would promise nothing."""
    sentences = sorted({row.sentence for row in gold})
    labelled = set(random.Random(seed).sample(sentences, len(sentences) // 2))
    labels = [row for row in gold if row.sentence in labelled]
    try:
        threshold = find_facts(predicted, precision=wanted, gold=labels).threshold
    except TinyrelError:
        return None
    others = [row for row in predicted if row.sentence not in labelled]
    best = [fact.evidence[0].instance for fact in find_facts(others, threshold=threshold)]
    return evaluate(best, gold).precision if best else None


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--encoder", default="ngrams")
    parser.add_argument("--precision", type=float, default=0.8)
    options = parser.parse_args()
    for test, pool in POOLS.items():
        gold = as_instances(options.data / "extraction" / f"{test}.jsonl")
        lost = find_facts(gold).left_out
        print(f"{test}: of {len(gold) - lost.pop('no relation'):,} gold facts, lost {dict(lost)}")
        examples = as_instances(options.data / "extraction" / f"{pool}.jsonl")
        classifier = Classifier(random.Random(0).sample(examples, SUPPORT), encoder=options.encoder)
        predicted = as_instances(answer.to_dict() for answer in classifier.predict(gold))
        draws = (delivered(predicted, gold, options.precision, seed) for seed in range(DRAWS))
        if precisions := [precision for precision in draws if precision is not None]:
            print(f"  Precision {mean(precisions):.3f}, at worst {min(precisions):.3f}")
        print(f"  {DRAWS - len(precisions)} of {DRAWS} draws were refused")


if __name__ == "__main__":
    main()
