import pytest

from tinyrel.crawlers.align import align

NAMES = {
    "disease": ["糖尿病", "佝偻病", "缺碘", "维生素D缺乏症", "rickets"],
    "nutrient": ["糖", "水", "酸", "钙", "碘", "脂肪", "维生素", "维生素D", "vitamin", "vitamin D"],
}


@pytest.mark.parametrize(
    ("text", "mention", "is_broken"),
    [
        ("佝偻病与糖尿病无关。", "糖", True),
        ("佝偻病与生活水平有关。", "水", True),
        ("佝偻病使人全身酸痛。", "酸", True),
        ("佝偻病与菊糖无关。", "糖", True),
        ("佝偻病与维生素K无关。", "维生素", True),
        ("佝偻病不同于维生素D缺乏症。", "维生素", True),
        ("Rickets calls for vitamin D.", "vitamin", True),
        ("Rickets calls for vitamin D.", "vitamin D", False),
        ("佝偻病多因缺钙。", "钙", False),
        ("佝偻病与缺碘无关。", "碘", False),
        ("佝偻病属于维生素D缺乏症。", "维生素D", False),
        ("佝偻病患者不宜吃高脂肪食物。", "脂肪", False),
        ("佝偻病患者要多喝水。", "水", False),
    ],
)
def test_a_candidate_is_broken_when_a_mention_is_part_of_something_else(text, mention, is_broken):
    [candidate] = [c for c in align([text], NAMES) if (c.head.start, c.tail.text) == (0, mention)]
    assert candidate.extra.get("broken") is (True if is_broken else None)
