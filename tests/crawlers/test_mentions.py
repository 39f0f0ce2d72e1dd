import pytest

from tinyrel.crawlers.align.dictionary import Dictionary
from tinyrel.crawlers.align.mentions import MentionFinder


@pytest.mark.parametrize(
    ("names", "found"),
    [(("berry", "fly"), ["berry", "fly"]), (("berries", "berry", "fly"), ["berries", "fly"])],
)
def test_a_plural_in_ies_is_its_singular_unless_it_is_a_name_itself(names, found):
    finder = MentionFinder(Dictionary(names, (("food",),) * len(names)), ("food",))
    mentions = finder.mentions("\nberries draw flies, but not blueberries or butterflies.\n")
    assert [names[number] for number in mentions.name] == found
    assert mentions.end.tolist() == [8, 19]
