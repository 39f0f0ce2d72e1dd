"""What all parts of tinyrel assume about text: its scripts, its sentences, and where a name is."""

from tinyrel.text.names import (
    Range,
    UnclearName,
    bare_name,
    locate,
    occurrences,
    only_occurrence,
    unbracket,
)
from tinyrel.text.punctuation import CLOSERS, STOPS
from tinyrel.text.scripts import CHINESE, CHINESE_RANGES, CJK, has_chinese, is_unspaced
from tinyrel.text.sentences import sentence_ends, sentence_pattern
from tinyrel.text.wrapping import ends_for_good, unwrap

__all__ = [
    "CHINESE",
    "CHINESE_RANGES",
    "CJK",
    "CLOSERS",
    "STOPS",
    "Range",
    "UnclearName",
    "bare_name",
    "ends_for_good",
    "has_chinese",
    "is_unspaced",
    "locate",
    "occurrences",
    "only_occurrence",
    "sentence_ends",
    "sentence_pattern",
    "unbracket",
    "unwrap",
]
