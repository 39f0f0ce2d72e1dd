"""The app in real browsers: python -m benchmarks.annotation

Five browsers vote at once on 100,000 candidates, while the adviser learns from them and picks what
to ask next. Then the lead opens a campaign of 300,000 votes.
"""

import argparse
import random
import time
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Page

from benchmarks.campaign import TEAM, labelled, spread, write_votes
from testkit.app_rig import Server, chromium
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.people import everyone, mark_briefed
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.steering import latest_advice
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes

# Times run from the key going down: to the end of the first frame that shows another sentence,
# and to the moment that the page says everything is saved.
STOPWATCH = """
window.times = { next: [], saved: [], items: [] };
const item = () => document.querySelector("[data-item]")?.dataset.item;
let unsaved = [];
addEventListener("keydown", (event) => {
  const before = item();
  requestAnimationFrame(() => setTimeout(() => {
    if (item() !== before) {
      times.next.push(performance.now() - event.timeStamp);
      times.items.push(Number(before));
    }
  }));
  unsaved.push([before, event.timeStamp]);
}, true);
new MutationObserver(() => {
  if (document.querySelector(".saved")?.dataset.unsaved !== "0") return;
  const cast = unsaved.filter(([before]) => before !== item());
  times.saved.push(...new Map(cast).values().map((at) => performance.now() - at));
  unsaved = [];
}).observe(document, { subtree: true, attributeFilter: ["data-unsaved"] });
"""


def start_adviser(page: Page, folder: Path) -> int:
    """Vote until the adviser has read the candidates and learnt. Returns its count of examples."""
    keys = cycle("12")
    with Campaign(folder) as campaign:
        while not (advice := latest_advice(campaign)).examples:
            if advice.failure:
                raise RuntimeError(advice.failure)
            time.sleep(0.3)
            page.keyboard.press(next(keys))
    time.sleep(2)
    page.evaluate("times.next = []; times.saved = []")
    return advice.examples


def voting(browser: Browser, server: Server, tokens: dict[str, str], rounds: int) -> None:
    rng = random.Random(0)
    with ExitStack() as stack:
        pages = [stack.enter_context(browser.new_context()).new_page() for _ in TEAM]
        for page, name in zip(pages, TEAM, strict=True):
            page.add_init_script(STOPWATCH)
            page.goto(server.link(tokens[name]))
            page.wait_for_selector("[data-item]")
        examples_before = start_adviser(pages[0], server.folders[0])
        started = time.perf_counter()
        for _ in range(rounds):
            for page in pages:
                page.keyboard.press(rng.choice("1112"))
                time.sleep(rng.uniform(0.05, 0.1))
        seconds = time.perf_counter() - started
        time.sleep(2)
        times = [page.evaluate("times") for page in pages]
    with Campaign(server.folders[0]) as campaign:
        stored = campaign.rows("SELECT name, item FROM votes JOIN people ON people.id = person")
        examples = latest_advice(campaign).examples
    cast = [(name, item) for name, own in zip(TEAM, times, strict=True) for item in own["items"]]
    timed = sum(len(own["next"]) for own in times)
    print(f"five browsers, {rounds * len(TEAM)} keys in {seconds:.0f} s, {timed} votes")
    print(f"  the adviser's examples meanwhile: from {examples_before} to {examples}")
    print(f"  key to next sentence: {spread([ms for own in times for ms in own['next']])}")
    print(f"  key to saved: {spread([ms for own in times for ms in own['saved']])}")
    print(f"  stored votes equal those cast: {sorted(stored) == sorted(cast)}", flush=True)


def lead_page(browser: Browser, link: str) -> None:
    def until(page: Page, selector: str, started: float) -> float:
        page.wait_for_function("s => document.querySelector(s)", arg=selector)
        return 1000 * (time.perf_counter() - started)

    with browser.new_context(locale="en-US") as context:
        page, loads = context.new_page(), []
        for _ in range(8):
            started = time.perf_counter()
            page.goto(link, wait_until="commit")
            loads.append(until(page, ".tiles", started))
            time.sleep(0.5)
        print(f"  first visit, nothing cached: {loads[0]:.0f} ms")
        print(f"  later visits, from the address bar: {spread(loads[1:])}")
        started = time.perf_counter()
        page.goto(f"{link}&section=quality", wait_until="commit")
        print(f"  Quality, from the address bar: {until(page, '.total', started):.0f} ms")
        sections = {"Progress": ".tiles", "Settle": ".ballot, .ending h2", "Quality": ".total"}
        clicks: dict[str, list[float]] = {name: [] for name in sections}
        for _ in range(7):
            for name, selector in sections.items():
                button = page.get_by_role("button", name=name, exact=True).element_handle()
                started = time.perf_counter()
                button.dispatch_event("click")
                clicks[name].append(until(page, selector, started))
                time.sleep(0.3)
        for name, times in clicks.items():
            print(f"  click to {name}: {spread(times)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=100, help="keys pressed in each browser")
    options = parser.parse_args()
    instances = labelled(options.candidates)
    with TemporaryDirectory() as scratch, chromium() as browser:
        fresh, voted, table = (Path(scratch) / name for name in ("fresh", "voted", "votes.csv"))
        tokens = create_campaign(
            fresh, instances, TEAM, settings=CampaignSettings(selection="greedy")
        )
        with Campaign(fresh) as campaign:
            for person in everyone(campaign):
                mark_briefed(campaign, person)
            campaign.back_up(voted)
        write_votes(table, instances, 3)
        with Campaign(voted) as campaign:
            votes = import_votes(campaign, table).added
        with Server(fresh) as server:
            voting(browser, server, tokens, options.rounds)
        with Server(voted) as server:
            print(f"the lead's page, {votes:,} votes")
            lead_page(browser, server.link(tokens["lead"]))


if __name__ == "__main__":
    main()
