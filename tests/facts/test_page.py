import pytest
from playwright.sync_api import expect

from testkit.app_rig import LAPTOP, PHONE
from tests.facts.helpers import event, predicted
from tinyrel.facts import find_facts, write_facts

MARKUP = "</script><!--<img src=x onerror=alert(1)>$data"
ROWS = [
    predicted(
        "😀 Litware was sold to Tailspin.", "Tailspin", "Litware", url="https://example.org/"
    ),
    predicted("TT now owns Litware.", "TT", "Litware", confidence=0.7, head_name="Tailspin"),
    predicted("Litware bought Tailspin.", "Litware", "Tailspin", confidence=0.6),
    predicted("Litware Labs hired Bo.", "Litware Labs", "Bo", "hired", 0.95),
    predicted(f"{MARKUP} met Cy.", MARKUP, "Cy", MARKUP, 0.5, url="javascript:alert(1)"),
    event("Troops fired at dawn.", "fired", "Attack", 0.4),
    *(predicted(f"P{n} hired Q{n}.", f"P{n}", f"Q{n}", "hired", 0.1) for n in range(60)),
]


@pytest.fixture
def open_page(browser, tmp_path):
    """Script errors, blocked code and any request but for the file itself fail the test."""
    path, faults = tmp_path / "facts.html", []

    def open_it(rows, device):
        write_facts(find_facts(rows), path)
        page = browser.new_page(**device)
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or faults.append(r.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_it
    assert faults == []


def test_one_searches_an_entity_and_reads_its_evidence_by_keyboard(open_page):
    page = open_page(ROWS, LAPTOP)
    cards, search = page.locator(".fact"), page.get_by_role("searchbox")
    expect(cards).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(cards).to_have_count(65)

    page.keyboard.press("/")
    page.keyboard.type("ｌitware")
    expect(page.locator("h2 .head")).to_have_text(["Tailspin", "Litware", "Litware Labs"])
    expect(cards.first.locator("mark:visible")).to_have_text(["Litware", "Tailspin"])
    expect(cards.first.get_by_role("link")).to_have_attribute("href", "https://example.org/")
    expect(cards.first.locator(".conflict")).to_contain_text("Litware acquired Tailspin (0.60")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_text("TT now owns Litware.")).to_be_visible()

    page.get_by_role("button", name="Bo", exact=True).click()
    expect(cards).to_have_count(1)
    page.go_back()
    expect(search).to_have_value("ｌitware")
    search.fill("tt litware")
    expect(cards).to_have_count(2)
    search.fill("")
    page.get_by_label("Conflicts only").check()
    expect(page.get_by_role("status")).to_have_text("2 facts")
    page.get_by_label("Relation").select_option("hired")
    expect(page.get_by_role("status")).to_have_text("No fact matches")


def test_markup_stays_text_and_fits_a_phone(open_page):
    page = open_page(ROWS, PHONE)
    card = page.locator(".fact", has_text="met Cy")
    expect(card.locator("mark.head")).to_have_text(MARKUP)
    expect(card.locator(".source")).to_contain_text("javascript:alert(1)")
    expect(page.locator("img")).to_have_count(0)
    expect(card.locator("a")).to_have_count(0)
    expect(page.locator(".fact", has_text="Troops").locator("mark")).to_have_text("fired")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_page_of_no_facts_says_so(open_page):
    expect(open_page([], LAPTOP).get_by_role("status")).to_have_text("No fact matches")
