"""Time `serve` and each page in Chromium, for the campaign and the study named as arguments."""

import re
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from testkit.app_rig import Server, chromium
from tinyrel.campaign.people import find_person, mark_briefed, new_token
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study

# Streamlit has finished the page, and has loaded the script of every widget on it.
_DRAWN = (
    '[data-test-script-state="notRunning"]:has(.st-key-sections button)'
    ':not(:has([data-testid="stSkeleton"])) [class*="st-key-section-"] > *'
)
_CARD = ".ballot, .ending h2, .classes section"


def report(name: str, seconds: float, server: Server) -> None:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    kilobytes = int(re.search(r"VmHWM:\s+(\d+)", status)[1])
    print(f"ROW\t{name}\t{seconds}\t{kilobytes / 1024}", flush=True)


def opening_time(page: Page, link: str, selector: str) -> float:
    started = time.perf_counter()
    page.goto(link, wait_until="commit")
    page.wait_for_function("s => document.querySelector(s)", arg=selector, timeout=120_000)
    return time.perf_counter() - started


def trial_time(page: Page, link: str) -> float:
    """From pressing the Try page's button to its answer."""
    opening_time(page, f"{link}&section=try", _DRAWN)
    for field, text in {"text": "贫血的人可以多吃菠菜。", "head": "贫血", "tail": "菠菜"}.items():
        page.locator(f".st-key-{field} input").fill(text)
    started = time.perf_counter()
    page.get_by_role("button", name="Classify").click()
    page.wait_for_selector(".neighbour", timeout=120_000)
    return time.perf_counter() - started


def main() -> None:
    folders, tokens = [Path(name).resolve() for name in sys.argv[1:]], {}
    for kind, folder in zip((Campaign, Study), folders, strict=True):
        with kind(folder) as store:
            mark_briefed(store, find_person(store, "a"))
            tokens[kind.KIND] = new_token(store, "a"), new_token(store, "lead")

    with chromium() as browser:
        page, started = browser.new_page(locale="en-US"), time.perf_counter()
        with Server(*folders) as server:
            report("`serve`, until it listens", time.perf_counter() - started, server)

            def measure(name: str, link: str, selector: str) -> None:
                report(name, median(opening_time(page, link, selector) for _ in range(3)), server)

            first = opening_time(page, server.link(tokens[Campaign.KIND][0]), _CARD)
            report("Page: a browser's first visit", first, server)
            for kind, (own, lead) in tokens.items():
                measure(f"Page: {kind}, a person's card", server.link(own), _CARD)
                opening_time(page, server.link(lead), _DRAWN)
                for title in page.locator(".st-key-sections button").all_inner_texts():
                    section = title.strip().lower()
                    selector = _CARD if section == "settle" else _DRAWN
                    link = f"{server.link(lead)}&section={section}"
                    measure(f"Page: {kind}, {title.strip()}", link, selector)
            for turn in ("first", "second"):
                seconds = trial_time(page, server.link(tokens[Campaign.KIND][1]))
                report(f"Page: campaign, Try's {turn} answer", seconds, server)
