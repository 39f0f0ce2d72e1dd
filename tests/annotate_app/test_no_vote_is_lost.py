import json
import random
import time

import pytest
from playwright.sync_api import expect

from testkit.app_rig import Server
from tests.annotate_app.helpers import (
    READING_MS,
    press,
    responses,
    shown,
    stored,
    vote_by_key,
    wait_until_saved,
    write_note,
)
from tests.campaign.helpers import CAUSE, FORBID, FORMAT_1, NEG, POS, candidates, write_format_1
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.people import find_person, mark_briefed, new_token, revoke
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study

LABELS = {"1": POS, "2": NEG, "3": FORBID}

# Notes, before the app can react, each key with the item in view and how long that has been there.
WATCH = """
window.presses = [];
let [item, since] = [null, 0];
new MutationObserver(() => {
  const now = document.querySelector("[data-item]")?.dataset.item;
  if (now !== item) [item, since] = [now, performance.now()];
}).observe(document, { childList: true, subtree: true });
addEventListener("keydown", (e) => presses.push([Number(item), e.key, e.timeStamp - since]), true);
"""
WATCH_FOR_FREEZE = """
new MutationObserver(() => (window.frozen = true))
  .observe(document.body, { subtree: true, attributeFilter: ["inert"] });
"""
# While this flag is set, nothing leaves for the server, not even from a closing tab.
OFFLINE = """
const real = fetch;
fetch = (url, ...rest) =>
  localStorage.offline && url === "/api/sync" ? Promise.reject() : real(url, ...rest);
"""
# The device's date is wrong by the milliseconds in `window.skew`.
WRONG_DATE = """
const now = Date.now;
Date.now = () => now() + (window.skew ?? 0);
"""
HOUR = 3_600_000


def test_fast_keys_with_a_slow_server_vote_only_on_sentences_that_were_seen(start, visit):
    campaign, rng = start(), random.Random(0)
    page = visit("about:blank")
    page.add_init_script(WATCH)
    page.goto(campaign.links["a"])
    shown(page)
    with campaign.writing():  # Holds every save back.
        for _ in range(8):
            page.wait_for_timeout(READING_MS)
            for _ in range(2):
                page.keyboard.press(rng.choice("123"))
                page.wait_for_timeout(rng.uniform(10, 90))
        expect(page.locator(".saved")).to_contain_text("unsaved")
    wait_until_saved(page)
    presses, votes = page.evaluate("presses"), stored(campaign)
    last_on_each = {item: (LABELS[key], ms) for item, key, ms in presses}
    assert len(votes) >= 8
    assert all(last_on_each[item][0] == label for item, label in votes.items())
    assert all(last_on_each[item][1] > 150 for item in votes)
    assert {item for item, _, ms in presses if ms > 200} <= votes.keys()


def test_a_held_key_votes_once(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    item = shown(page)
    for _ in range(5):
        page.wait_for_timeout(READING_MS)
        page.keyboard.down("2")
    wait_until_saved(page)
    assert stored(campaign) == {item: NEG}


def test_unsaved_votes_outlive_a_reload_and_a_closed_tab(start, visit):
    campaign = start()
    page = visit("about:blank")
    page.add_init_script(OFFLINE)
    page.goto(campaign.links["a"])
    shown(page)
    page.evaluate("localStorage.offline = true")
    cast = {vote_by_key(page, key): LABELS[key] for key in "123"}
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator(".saved")).to_have_text("3 unsaved")
    page.close()
    assert stored(campaign) == {}
    page = page.context.new_page()
    page.goto(campaign.links["a"])
    assert shown(page) not in cast
    wait_until_saved(page)
    assert stored(campaign) == cast


def test_a_vote_whose_confirmation_is_lost_is_not_doubled(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    shown(page)
    page.route("**/api/sync", lambda route: (route.fetch(), route.abort()), times=2)
    item = vote_by_key(page, "1")
    wait_until_saved(page)
    assert stored(campaign) == {item: POS}


def test_two_tabs_move_on_together(start, visit):
    campaign = start()
    tabs = [visit(campaign.links["a"])]
    tabs.append(tabs[0].context.new_page())
    tabs[1].goto(campaign.links["a"])
    assert shown(tabs[0]) == shown(tabs[1])
    cast = {}
    for turn, key in enumerate("1231"):
        active, other = tabs[turn % 2], tabs[1 - turn % 2]
        cast[item := vote_by_key(active, key)] = LABELS[key]
        expect(other.locator("[data-item]")).not_to_have_attribute("data-item", str(item))
        other.wait_for_timeout(600)
    for tab in tabs:
        wait_until_saved(tab)
    assert stored(campaign) == cast and len(cast) == 4


def test_a_second_device_drops_what_the_first_has_voted_on(start, visit):
    campaign = start()
    laptop, phone = (visit(campaign.links["a"]) for _ in range(2))
    shown(phone)
    item = vote_by_key(laptop, "1")
    wait_until_saved(laptop)
    phone.evaluate("dispatchEvent(new Event('focus'))")
    expect(phone.locator("[data-item]")).not_to_have_attribute("data-item", str(item))


@pytest.mark.parametrize(
    ("phone_is_later", "skew_at_vote", "skew_at_delivery"),
    [(False, HOUR, HOUR), (True, -HOUR, HOUR)],
)
def test_the_later_of_two_devices_wins_whatever_their_dates_say(
    start, visit, phone_is_later, skew_at_vote, skew_at_delivery
):
    campaign = start()
    laptop = visit(campaign.links["a"])
    phone = visit(campaign.links["a"], script=OFFLINE + WRONG_DATE)
    item = shown(phone)
    assert shown(laptop) == item
    phone.evaluate(f"localStorage.offline = true; skew = {skew_at_vote}")
    if not phone_is_later:
        press(phone, "1")
    write_note(laptop, "sure")
    press(laptop, "2")
    wait_until_saved(laptop)
    if phone_is_later:
        laptop.wait_for_timeout(1000)
        press(phone, "1")
    phone.evaluate(f"skew = {skew_at_delivery}; delete localStorage.offline")
    wait_until_saved(phone)
    assert responses(campaign) == {item: (POS if phone_is_later else NEG, "sure")}
    expect(phone.get_by_text("The later answer stands")).to_have_count(0 if phone_is_later else 1)


def hold_in_format_1(outbox, *events):
    """A script that leaves events in the browser's storage as the first release's card did."""
    now = round(time.time() * 1000)
    held = {
        f"tinyrel:{outbox}:{n}-0-0-0": json.dumps(event | {"id": f"{n}-0-0-0", "at": now + n})
        for n, event in enumerate(events)
    }
    return f"if (location.host) Object.assign(localStorage, {json.dumps(held)})"


def test_what_a_browser_holds_in_format_1_is_delivered_after_an_upgrade(served, server, visit):
    expected = json.loads((FORMAT_1 / "expected.json").read_text("utf-8"))
    plain = {"kind": "vote", "offsets": [0, 2, 8, 10], "note": "", "seconds": 1.5}
    with Campaign(write_format_1(Campaign, served)) as campaign:
        script = hold_in_format_1(
            f"{campaign.meta('uid')}-{find_person(campaign, 'd').id}",
            {"kind": "briefed"},
            plain | {"item": 10, "label": POS},
            {"kind": "undo", "item": 10},
            plain | {"item": 10, "label": NEG},
            {"kind": "skip", "item": 11, "note": "不懂"},
            plain | {"item": 12, "label": CAUSE, "offsets": [8, 10, 0, 4], "note": "swapped"},
        )
        page = visit(server.link(expected["campaign"]["tokens"]["d"]), script=script)
        wait_until_saved(page)
        assert campaign.rows(
            "SELECT item, label, spans, note FROM responses WHERE person = 5 AND item >= 10"
        ) == [(10, NEG, "", ""), (11, None, "", "不懂"), (12, CAUSE, "8 10 0 4", "swapped")]

    with Study(write_format_1(Study, served.with_name("old-study"))) as study:
        # Question 6 is the first of the second round.
        answers = [{"kind": "vote", "item": n, "label": "2", "seconds": 2} for n in range(2, 7)]
        page.add_init_script(hold_in_format_1(f"{study.meta('uid')}-3", *answers))
        page.goto(server.link(expected["study"]["tokens"]["b"]))
        wait_until_saved(page)
        expect(page.locator(".count")).to_have_text("6 / 9")
        assert study.answer_count(find_person(study, "b")) == 6


def test_a_tab_from_before_an_upgrade_has_its_vote_saved_and_reloads(start, visit):
    campaign = start()
    page = visit(campaign.links["a"])
    item = shown(page)

    def as_older_card(route):
        route.continue_(headers=route.request.headers | {"x-tinyrel-protocol": "1"})

    page.route("**/api/sync", as_older_card, times=1)
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_event("load"):
        press(page, "1")
    assert stored(campaign) == {item: POS} and shown(page) != item


def test_a_revoked_link_stops_the_card_and_its_last_vote_arrives_with_the_new_one(
    start, visit, server
):
    campaign = start()
    page = visit(campaign.links["a"])
    shown(page)
    revoke(campaign, "a")
    item = vote_by_key(page, "3")
    expect(page.get_by_text("This link no longer works")).to_be_visible()
    press(page, "1", "z", "s")
    expect(page.locator(".label")).to_have_count(0)
    expect(page.locator(".saved")).to_have_text("1 unsaved")
    assert stored(campaign) == {}
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.link(new_token(campaign, "a")))
    wait_until_saved(page)
    assert stored(campaign) == {item: FORBID}


def test_labelling_goes_on_through_a_killed_server(tmp_path, visit):
    tokens = create_campaign(tmp_path / "campaign", candidates(60), ["a"])
    with Campaign(tmp_path / "campaign") as campaign:
        mark_briefed(campaign, find_person(campaign, "a"))
    with Server(tmp_path / "campaign") as server:
        page = visit(server.link(tokens["a"]))
        cast = {vote_by_key(page, key): LABELS[key] for key in "123"}
        page.evaluate(WATCH_FOR_FREEZE)
        server.kill()
        cast |= {vote_by_key(page, key): LABELS[key] for key in "321"}
        press(page, "n")
        expect(page.get_by_text("The server is out of reach")).to_be_visible()
        # Streamlit soon opens a dialog of its own. It must take no key of a note, and no tap.
        item, typed = shown(page), ""
        while not page.evaluate("window.frozen"):
            page.keyboard.type("1sx", delay=40)
            typed += "1sx"
        page.keyboard.type("2z", delay=40)
        expect(page.locator(".note")).to_have_value(typed + "2z")
        cast[item] = NEG
        page.locator(f"[data-label={NEG}]").click()
        server.start()
        wait_until_saved(page)
        page.wait_for_selector("[data-test-connection-state=CONNECTED]", timeout=90_000)
        cast[vote_by_key(page, "1")] = POS
        wait_until_saved(page)
    with Campaign(tmp_path / "campaign") as campaign:
        assert stored(campaign) == cast and len(cast) == 8
        assert responses(campaign)[item] == (NEG, typed + "2z")
