from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from tinyrel.crawlers.align.folding import code_points
from tinyrel.crawlers.align.words import CONTEXT, chinese_words

PIECES = [
    "血糖",
    "糖",
    "缺钙",
    "水果",
    "开水",
    "水泡",
    "脂肪",
    "的",
    "高",
    "血压",
    "含有",
    "𠮷",
    "，",
    "性",
]


@given(st.lists(st.sampled_from(PIECES), min_size=12, max_size=30).map("".join))
def test_boundaries_are_jiebas_own(text):
    words, width = chinese_words(), 2 * CONTEXT
    windows = [text[start : start + width] for start in range(len(text) - width)]
    found = words.are_boundaries(code_points("".join(windows)).reshape(-1, width))
    assert found.tolist() == [CONTEXT in accumulate(map(len, words.cut(w))) for w in windows]
