"""What is in view, and what can be read, on a small laptop and on a phone."""

import pytest
from playwright.sync_api import expect

from testkit.app_rig import LAPTOP, PHONE
from tests.annotate_app.helpers import READING_MS, long_instance, press, shown
from tinyrel.campaign.candidates import create_campaign
from tinyrel.schema import Schema

LABELS = [
    {
        "name": f"L{n}",
        "title": f"person holds the office number {n}",
        "explanation": "The first person holds this office under the second, or once held it.",
    }
    for n in range(15)
]
FIFTEEN_LABELS = Schema.model_validate(
    {
        "types": {"p": "person"},
        "groups": [{"name": "G", "head": "p", "tail": "p", "labels": LABELS}],
    }
)
# The least contrast, as WCAG defines it, between any text on the card and the colour behind it.
LEAST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const luminance = (colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, w, n) => sum + w * linear(channels(colour)[n] / 255), 0);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll(".tinyrel *")]
    .filter((e) => e.dataset.tag || [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE))
    .map((e) => [getComputedStyle(e).color, behind(e)].map((colour) => luminance(colour) + 0.05))
    .map(([a, b]) => Math.max(a / b, b / a));
  return Math.min(...ratios);
}"""


@pytest.fixture
def link(served, server):
    """A newcomer's link to a campaign with 15 labels and sentences of 500 characters."""
    instances = [long_instance(n) for n in range(4)]
    return server.link(create_campaign(served, instances, ["a"], schema=FIFTEEN_LABELS)["a"])


def expect_in_view(locator, count):
    expect(locator).to_have_count(count)
    for element in locator.all():
        expect(element).to_be_in_viewport(ratio=0.99)


def test_a_laptop_shows_a_long_sentence_with_all_of_15_labels(link, visit):
    page = visit(link, **LAPTOP)
    expect(page.get_by_text("After 9, the labels' keys are 0 and then letters")).to_be_visible()
    press(page, "Enter", "q", "t")
    expect_in_view(page.locator(".buttons button"), 21)
    expect_in_view(page.locator(".sentence .text"), 1)
    titles = page.locator(".past b")
    expect(titles).to_have_text([LABELS[14]["title"], LABELS[10]["title"]])
    assert titles.evaluate_all("all => all.every((b) => b.scrollWidth <= b.clientWidth)")


def test_a_phone_keeps_the_marks_in_view_and_the_guide_readable(link, visit):
    page = visit(link, **PHONE)
    page.locator("summary").click()
    assert page.locator("dd").first.bounding_box()["width"] > 300
    page.get_by_role("button", name="Start labelling").tap()
    item = shown(page)
    page.wait_for_timeout(READING_MS)
    page.locator("[data-label=L14]").tap()
    assert shown(page) != item
    expect_in_view(page.locator(".sentence mark"), 2)
    page.get_by_role("button", name="show the text between").tap()
    expect(page.locator(".middle")).to_be_visible()
    page.get_by_role("button", name="Mend").tap()
    expect_in_view(page.locator(".target .head"), 2)
    expect_in_view(page.get_by_role("button", name="Done"), 1)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_usual_card_fits_a_phone_and_has_enough_contrast(start, visit, scheme):
    page = visit(start().links["a"], color_scheme=scheme, **PHONE)
    shown(page)
    expect_in_view(page.get_by_role("button", name="Undo"), 1)
    for key in ("1", "m", "h"):
        press(page, key)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
    expect(page.locator("summary").last).not_to_be_in_viewport()
    page.keyboard.press("End")
    expect(page.locator("summary").last).to_be_in_viewport()
