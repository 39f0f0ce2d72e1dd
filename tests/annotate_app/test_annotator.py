from dataclasses import replace

from playwright.sync_api import expect

from tests.annotate_app.helpers import (
    READING_MS,
    press,
    shown,
    stored,
    vote_by_key,
    wait_until_saved,
)
from tests.annotate_app.rig import PHONE
from tests.campaign.helpers import CAUSE, FORBID, NEG, POS, candidate, candidates
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.study_report import study_report
from tinyrel.instance import Instance, Span

AWKWARD = "😀𠮷感冒<b>每日2~3次，0.25g*24片*2盒，血糖<LLN且ALT>3倍</b>可致肺炎"


def responses(campaign):
    return campaign.rows("SELECT item, label, spans, note FROM responses ORDER BY item")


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
    assert {item: label for item, label, *_ in responses(campaign)} == {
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
    assert responses(campaign) == [(1, CAUSE, f"{end - 3} {end} 1 4", "1x <i>*")]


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


def test_on_a_phone_the_whole_card_fits_and_a_double_tap_votes_once(start, visit):
    campaign = start()
    page = visit(campaign.links["a"], **PHONE)
    item = shown(page)
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport(ratio=1)
    page.wait_for_timeout(READING_MS)
    page.locator(f"[data-label={POS}]").dblclick()
    wait_until_saved(page)
    assert stored(campaign) == {item: POS}


def test_after_a_long_sentence_the_next_one_starts_in_view(start, visit):
    campaign = start([replace(c, text=c.text + "很长。" * 200) for c in candidates(2)])
    page = visit(campaign.links["a"], **PHONE)
    item = shown(page)
    page.wait_for_timeout(READING_MS)
    page.locator(f"[data-label={POS}]").tap()
    assert shown(page) != item
    expect(page.locator(".sentence mark").first).to_be_in_viewport()


def test_a_participant_stops_resumes_and_never_receives_a_class_name(study, visit):
    page, received = visit("about:blank"), []
    page.on("websocket", lambda socket: socket.on("framereceived", received.append))
    page.on("requestfinished", lambda r: "/api/" in r.url and received.append(r.response().body()))
    page.goto(study.links["a"])
    truths = dict(study.rows("SELECT id, truth + 1 FROM questions"))
    page.get_by_role("button", name="Begin").click()
    for turn in range(len(truths)):
        if turn == 3:
            page.reload()
        if turn in {0, 3}:
            expect(page.locator(".classes section")).to_have_count(3)
            press(page, "1", "Enter")
        assert shown(page) == turn + 1
        press(page, str(truths[turn + 1]))
    expect(page.get_by_text("That was the last one")).to_be_visible()
    assert study_report(study).people.mean.accuracy == 1
    assert received and not any(b"SECRET" in message for message in received)
    page.goto(study.links["lead"])
    expect(page.locator("tr.total")).to_contain_text("100.0")
