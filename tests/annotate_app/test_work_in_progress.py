"""A note, a mend, an edit or an undo that a person is in the middle of."""

from playwright.sync_api import expect

from testkit.app_rig import PHONE
from tests.annotate_app.helpers import (
    click,
    double_tap,
    press,
    responses,
    shown,
    vote_by_key,
    wait_until_saved,
    write_note,
)
from tests.campaign.helpers import FORBID, NEG, POS, candidates
from tinyrel.campaign.people import find_person
from tinyrel.campaign.votes import cast_vote


def test_an_open_note_takes_every_key_and_backspace_never_undoes(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    first, second = vote_by_key(page, "1"), shown(page)
    press(page, "n")
    page.locator(".sentence").click()
    page.keyboard.type("1s")
    page.locator(".label").first.focus()
    page.keyboard.type(" zh")
    press(page, "Enter", "Backspace", "Backspace")
    assert shown(page) == second
    press(page, "2")
    wait_until_saved(page)
    assert responses(campaign) == {first: (POS, ""), second: (NEG, "1s zh")}


def test_a_card_with_an_open_note_stays_when_another_tab_moves_on(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    other = page.context.new_page()
    other.goto(campaign.links["a"])
    item = shown(page)
    press(page, "n")
    assert vote_by_key(other, "1") == item
    expect(page.locator(".count")).to_have_text("1 done")
    page.keyboard.type("22", delay=450)
    assert shown(page) == item
    press(page, "Enter", "3")
    wait_until_saved(page)
    assert responses(campaign) == {item: (FORBID, "22")}


def test_the_guide_a_language_and_an_edit_leave_the_card_as_it_was(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    first, second = vote_by_key(page, "1"), shown(page)
    press(page, "m", "ArrowRight", "h", "h", "ArrowRight", "Enter", "n")
    page.keyboard.type("half")
    click(page, "中文")
    page.keyboard.type(" 1")
    page.locator(".past").click()
    write_note(page, "changed")
    press(page, "h", "Enter")
    assert shown(page) == first
    press(page, "3")
    assert shown(page) == second
    expect(page.locator("mark").first).to_have_text("贫血的人")
    page.keyboard.type("2")
    press(page, "Enter", "2")
    wait_until_saved(page)
    assert responses(campaign) == {first: (FORBID, "changed"), second: (NEG, "half 12")}
    assert campaign.value("SELECT spans FROM votes WHERE item = ?", second) == "0 4 8 10"


def test_a_skips_note_is_shown_again_and_kept(start, visit):
    campaign = start(candidates(1))
    page = visit(campaign.links["a"])
    shown(page)
    write_note(page, "unclear")
    press(page, "s")
    page.get_by_role("button", name="Go back to 1 skipped").click()
    expect(page.locator(".note")).to_have_value("unclear")
    assert responses(campaign) == {1: (None, "unclear")}
    press(page, "2")
    wait_until_saved(page)
    assert responses(campaign) == {1: (NEG, "unclear")}


def test_each_undone_sentence_returns_and_an_undone_change_is_restored(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    items = [vote_by_key(page, "1") for _ in range(3)]
    page.locator(".past").last.click()
    press(page, "3", "z")
    assert shown(page) == items[0]
    expect(page.locator("[aria-current]")).to_have_attribute("data-label", POS)
    wait_until_saved(page)
    assert responses(campaign) == dict.fromkeys(items, (POS, ""))

    for name in "bcd":
        cast_vote(campaign, find_person(campaign, name), items[1], NEG)
    press(page, "z", "z", "z")
    wait_until_saved(page)
    page.reload()
    assert [vote_by_key(page, "2") for _ in range(3)] == items


def test_a_double_tap_presses_once_whatever_comes_under_the_finger(start, visit):
    campaign = start()
    page = visit(campaign.links["a"], **PHONE)
    item = shown(page)
    for name in ("Done", "Cancel"):
        double_tap(page, page.get_by_role("button", name="Mend"))
        expect(page.locator(".mention")).to_have_text(["贫血", "菠菜"])
        page.wait_for_timeout(600)
        double_tap(page, page.get_by_role("button", name=name))
        assert shown(page) == item
        page.wait_for_timeout(600)
    page.locator(f"[data-label={POS}]").dblclick()
    wait_until_saved(page)
    assert responses(campaign) == {item: (POS, "")}
