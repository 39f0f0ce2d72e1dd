"""Acting on the card as a person would."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)
READING_MS = 230


def shown(page):
    """The number of the item on screen."""
    return int(page.locator("[data-item]").get_attribute("data-item"))


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def press(page, *keys):
    """Press each key after long enough to have read the sentence."""
    for key in keys:
        page.wait_for_timeout(READING_MS)
        page.keyboard.press(key)


def vote_by_key(page, key):
    item = shown(page)
    press(page, key)
    return item


def wait_until_saved(page):
    expect(page.locator(".saved")).to_have_attribute("data-unsaved", "0")


def stored(campaign):
    """Each voted item's label. Every vote in the history must still stand, once."""
    rows = campaign.rows("SELECT item, label FROM votes")
    assert campaign.value("SELECT count(*) FROM history WHERE action = 'vote'") == len(rows)
    assert len(dict(rows)) == len(rows)
    return dict(rows)
