import random

from playwright.sync_api import expect

from tests.annotate_app.helpers import (
    READING_MS,
    press,
    shown,
    stored,
    vote_by_key,
    wait_until_saved,
)
from tests.annotate_app.rig import Server
from tests.campaign.helpers import FORBID, NEG, POS, candidates
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.people import find_person, mark_briefed, new_token, revoke
from tinyrel.campaign.store import Campaign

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


def test_votes_held_back_by_a_revoked_link_arrive_with_the_new_one(start, visit, server):
    campaign = start()
    page = visit(campaign.links["a"])
    shown(page)
    revoke(campaign, "a")
    item = vote_by_key(page, "3")
    expect(page.get_by_text("This link no longer works")).to_be_visible()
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
        expect(page.get_by_text("The server is out of reach")).to_be_visible()
        # Streamlit soon opens a dialog of its own, which must not swallow a tap.
        page.wait_for_function("window.frozen")
        cast[shown(page)] = NEG
        page.wait_for_timeout(READING_MS)
        page.locator(f"[data-label={NEG}]").click()
        press(page, "n")
        page.keyboard.type("123")
        expect(page.locator(".note")).to_have_value("123")
        page.keyboard.press("Enter")
        server.start()
        wait_until_saved(page)
        page.wait_for_selector("[data-test-connection-state=CONNECTED]", timeout=90_000)
        cast[vote_by_key(page, "1")] = POS
        wait_until_saved(page)
    with Campaign(tmp_path / "campaign") as campaign:
        assert stored(campaign) == cast and len(cast) == 8
