import re

from playwright.sync_api import expect

from tests.annotate_app.helpers import (
    READING_MS,
    click,
    press,
    responses,
    shown,
    stored,
    vote_by_key,
    wait_until_saved,
)
from tests.campaign.helpers import CAUSE, FORBID, NEG, POS, candidate, candidates
from tinyrel.annotate_app.component import CARD_FOLDER
from tinyrel.campaign.candidates import add_candidates
from tinyrel.instance import Instance, Span

AWKWARD = "😀𠮷感冒<b>每日2~3次，0.25g*24片*2盒，血糖<LLN且ALT>3倍</b>可致肺炎"
WITHOUT_NEW_FUNCTIONS = """
delete String.prototype.toWellFormed;
delete String.prototype.isWellFormed;
delete AbortSignal.timeout;
delete AbortSignal.any;
delete Crypto.prototype.randomUUID;
delete Object.groupBy;
delete Promise.withResolvers;
delete Array.prototype.toSorted;
delete Iterator.prototype.toArray;
delete window.Iterator;
"""
TYPE_HALF_AN_EMOJI = """(field) => {
  field.value = "😀 cut" + "😀"[0];
  field.dispatchEvent(new Event("input"));
}"""


def test_a_newcomer_reads_practises_and_then_votes(start, visit):
    campaign = start()
    page = visit(campaign.links["e"], locale="zh-CN")
    expect(page.get_by_text("不利、禁忌，还是无关系？")).to_be_visible()
    page.get_by_role("button", name="English").click()
    expect(page.get_by_text("Negative, forbid or NA?")).to_be_visible()
    press(page, "Enter", "1", "Enter", "3")
    expect(page.locator(".verdict")).to_contain_text("You chose forbid. The answer: negative")
    for key in "364x4":
        page.keyboard.press("Enter")
        press(page, key)
    press(page, "Enter", "d", "2")
    expect(page.get_by_text("7 of 8 right")).to_be_visible()
    assert stored(campaign) == {}
    press(page, "Enter")
    item = vote_by_key(page, "2")
    page.reload()
    expect(page.locator(".count")).to_have_text("1 done")
    assert shown(page) != item and stored(campaign) == {item: NEG}


def test_undo_edit_skip_and_the_end_of_the_work(start, visit):
    campaign = start(candidates(3))
    page = visit(campaign.links["a"])
    first, second = vote_by_key(page, "1"), vote_by_key(page, "1")
    press(page, "z")
    assert shown(page) == second
    press(page, "x")
    third = shown(page)
    page.locator(".past").last.click()
    assert shown(page) == first
    press(page, "3")
    assert vote_by_key(page, "s") == third
    expect(page.get_by_text("All done")).to_be_visible()
    assert {item: label for item, (label, _) in responses(campaign).items()} == {
        first: FORBID,
        second: "reject",
        third: None,
    }
    page.get_by_role("button", name="Go back to 1 skipped").click()
    assert vote_by_key(page, "2") == third
    expect(page.get_by_text("All done")).to_be_visible()
    add_candidates(campaign, [candidate(9)])
    assert shown(page) == 4


def test_text_stays_text_through_a_swap_a_mend_and_a_note(start, visit):
    end = len(AWKWARD)
    head, tail = Span(2, 4, "感冒"), Span(end - 2, end, "肺炎")
    campaign = start([Instance(text=AWKWARD, head=head, tail=tail, group="D-D")])
    page = visit(campaign.links["a"])
    assert page.locator(".sentence").text_content() == AWKWARD
    expect(page.locator(".sentence mark")).to_have_text(["感冒", "肺炎"])
    press(page, "d", "m", "Shift+ArrowLeft", "2")
    for index in (3, 1):
        page.locator(".target").nth(index).click()
    page.keyboard.press("Enter")
    expect(page.locator(".sentence mark")).to_have_text(["𠮷感冒", "致肺炎"])
    press(page, "n")
    page.keyboard.type("1x <i>*")
    press(page, "Enter", "2")
    expect(page.locator(".past q")).to_have_text("1x <i>*")
    wait_until_saved(page)
    assert responses(campaign) == {1: (CAUSE, "1x <i>*")}
    assert campaign.value("SELECT spans FROM responses") == f"{end - 3} {end} 1 4"


def test_keys_work_with_an_input_method_on(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    keyboard, cast = page.context.new_cdp_session(page), {}
    for code, label in (("Digit2", NEG), ("Numpad1", POS), ("KeyX", "reject")):
        cast[shown(page)] = label
        page.wait_for_timeout(READING_MS)
        event = {"type": "rawKeyDown", "key": "Process", "code": code, "windowsVirtualKeyCode": 229}
        keyboard.send("Input.dispatchKeyEvent", event)
    wait_until_saved(page)
    assert stored(campaign) == cast


def test_practice_names_the_mistake_and_outlives_the_guide(start, visit):
    page = visit(start().links["e"])
    expect(page.get_by_text("Welcome!")).to_be_visible()
    press(page, "Enter", "m", "ArrowRight", "Enter")
    mended = page.locator("mark").all_text_contents()
    press(page, "h")
    expect(page.get_by_text("All labels")).to_be_visible()
    press(page, "Enter")
    click(page, "中文")
    expect(page.locator("mark")).to_have_text(mended)
    press(page, "1")
    click(page, "English")
    expect(page.locator(".verdict")).to_contain_text(
        "The label positive is right, but the mentions"
    )
    expect(page.get_by_text("Practice 1 of 8")).to_be_visible()


def test_a_mended_mention_neither_starts_nor_ends_with_a_space(start, visit):
    head, tail = Span(4, 7, "flu"), Span(19, 24, "fever")
    text = "Bad flu  brings on fever"
    page = visit(start([Instance(text=text, head=head, tail=tail, group="D-D")]).links["a"])
    shown(page)
    press(page, "m")
    mention = page.locator(".mention").first
    for key, expected in [
        ("Shift+ArrowLeft", "d flu"),
        ("ArrowRight", "d flu  b"),
        ("ArrowLeft", "d flu"),
        ("Shift+ArrowRight", "flu"),
    ]:
        page.keyboard.press(key)
        assert mention.text_content() == expected
    page.locator(".gap").first.click()
    assert mention.text_content() == "flu"


def test_the_card_works_without_what_older_phones_lack(start, visit):
    campaign = start()
    page = visit(campaign.links["a"], script=WITHOUT_NEW_FUNCTIONS)
    item = shown(page)
    press(page, "n")
    page.locator(".note").evaluate(TYPE_HALF_AN_EMOJI)
    press(page, "Enter", "1")
    wait_until_saved(page)
    assert responses(campaign) == {item: (POS, "😀 cut")}
    assert "/card/plain.html" in page.url
    for link, message in [(campaign.links["lead"], "newer browser"), (page.url + "0", "link")]:
        page.goto(link)
        expect(page.locator(".message")).to_contain_text(message)
    for sheet in CARD_FOLDER.glob("*.css"):
        assert not re.search(r"light-dark\(|color-mix\(|\d[dsl]vh", sheet.read_text("utf-8"))
