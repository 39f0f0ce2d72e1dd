"""Hide a part of the real dictionaries, and count how much of it `propose` gives back."""

import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from ahocorasick_rs import AhoCorasick, MatchKind

from testkit.prose import TEXT_FIELDS, data_parser, dictionaries
from tinyrel.crawlers.align.dictionary import list_dictionaries, load_dictionary
from tinyrel.crawlers.align.folding import fold
from tinyrel.crawlers.align.words import chinese_words
from tinyrel.crawlers.corpus import Corpus
from tinyrel.crawlers.propose import propose
from tinyrel.io.tables import write_table
from tinyrel.schema import default_schema


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hide", type=float, default=0.3)
    options = parser.parse_args()
    files = list_dictionaries(dictionaries(options.data))
    dictionary = load_dictionary(files, default_schema(), Counter())
    types = dict(zip(dictionary.names, dictionary.types, strict=True))
    hidden = set(random.Random(options.seed).sample(list(types), int(options.hide * len(types))))

    prose = [options.data / "prose"]
    text = fold("\n".join(d.text for chunk in Corpus(prose, TEXT_FIELDS).chunks() for d in chunk))
    longest = AhoCorasick(dictionary.names, matchkind=MatchKind.LeftmostLongest)
    mentions = Counter(name for name in longest.find_matches_as_strings(text) if name in hidden)
    print(f"Hid {len(hidden):,} of {len(types):,} names; {len(mentions):,} occur in the prose.")

    with tempfile.TemporaryDirectory() as scratch:
        rows = [(name, kind) for name in types if name not in hidden for kind in types[name]]
        write_table(rest := Path(scratch, "rest.tsv"), ["name", "type"], rows)
        start = time.process_time()
        out = Path(scratch, "proposals.csv")
        proposals = propose(prose, [rest], out, text_fields=TEXT_FIELDS, limit=3000)
        print(f"Proposing took {time.process_time() - start:.1f} s.")

    words = Counter(chinese_words().cut(text))
    frequent = [w for w, _ in words.most_common() if len(w) > 1 and (w in hidden or w not in types)]
    for top in (100, 300, 1000, 3000):
        back = [p for p in proposals[:top] if fold(p.name) in mentions]
        typed = sum(p.type in types[fold(p.name)] for p in back)
        covered = sum(mentions[fold(p.name)] for p in back) / mentions.total()
        print(
            f"top {top}: {len(back)} hidden names ({len(back) / len(mentions):.0%} of those that "
            f"occur, {covered:.0%} of their mentions), {typed / len(back):.0%} rightly typed; "
            f"the most frequent unknown words give {len(mentions.keys() & frequent[:top])}"
        )


if __name__ == "__main__":
    main()
