"""How many of TinyRel-CM's gold pairs `align` finds in that dataset's own sentences."""

from testkit.pair_recall import gold_names, recall
from testkit.prose import data_parser, dictionaries
from tinyrel.sources import load_source


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    gold = load_source("tinyrel_cm").instances
    for title, extra in (("with its entity names", [gold_names(gold)]), ("without them", [])):
        print(f"{len(gold):,} gold pairs, the public dictionaries {title}:")
        for measure, share in recall(gold, dictionaries(data) + extra).items():
            print(f"  {share:.1%} {measure}")


if __name__ == "__main__":
    main()
