"""Acting on the card as a person would."""

from playwright.sync_api import expect

from tinyrel.instance import Instance, Span

expect.set_options(timeout=30_000)
READING_MS = 230


def long_instance(number, label=None):
    """500 characters, with the two mentions far from the start and from each other."""
    text = f"{'前文很长。' * 30}张三{'中间也很长。' * 40}李四{'后文。' * 34}第{number:02}句"
    head, tail = Span(150, 152, "张三"), Span(392, 394, "李四")
    return Instance(text=text, head=head, tail=tail, group="G", label=label)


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


def write_note(page, text):
    press(page, "n")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def double_tap(page, button):
    """Two taps 0.3 s apart by their own times, which is slower than a bounced key."""
    box = button.bounding_box()
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    mouse = page.context.new_cdp_session(page)
    page.wait_for_timeout(READING_MS)
    now = page.evaluate("Date.now() / 1000")
    for delay in (0, 0.3):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "button": "left", "clickCount": 1, "timestamp": now + delay}
            mouse.send("Input.dispatchMouseEvent", event | spot)


def responses(campaign):
    """Each item's label and note. A skip has no label."""
    rows = campaign.rows("SELECT item, label, note FROM responses")
    return {item: (label, note) for item, label, note in rows}


def wait_until_saved(page):
    expect(page.locator(".saved")).to_have_attribute("data-unsaved", "0")


def stored(campaign):
    """Each voted item's label. Every vote in the history must still stand, once."""
    rows = campaign.rows("SELECT item, label FROM votes")
    assert campaign.value("SELECT count(*) FROM history WHERE action = 'vote'") == len(rows)
    assert len(dict(rows)) == len(rows)
    return dict(rows)
