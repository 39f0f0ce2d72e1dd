from playwright.sync_api import expect

from tests.annotate_app.helpers import shown, vote_by_key, wait_until_saved
from tests.campaign.helpers import candidate
from tinyrel.campaign.front import ask_first
from tinyrel.campaign.label_changes import set_label


def test_an_open_page_gets_a_new_label_and_what_the_lead_put_first(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    on_screen = shown(page)
    set_label(campaign, "D-F", {"name": "CURES", "title": "cures"})
    ask_first(campaign, [candidate(99)])
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator(".alerts")).to_contain_text("added the label “cures”")
    assert shown(page) == on_screen
    page.wait_for_timeout(800)  # The card takes no key so soon after a change that came unasked.
    vote_by_key(page, page.locator("[data-label=CURES]").get_attribute("data-key"))
    wait_until_saved(page)
    assert campaign.rows("SELECT item, label FROM votes") == [(on_screen, "CURES")]
    assert shown(page) == campaign.number_of("c99")
