import os
import subprocess
import sys
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.annotate_app.helpers import click
from tests.campaign.helpers import NAMES, NEG, POS, candidates, decide, telling, vote
from tinyrel.annotate_app.assistant import Assistant, Models
from tinyrel.annotate_app.worker import Worker
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.people import find_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.steering import latest_advice
from tinyrel.campaign.store import Campaign
from tinyrel.cli.project_tools import ProjectTools
from tinyrel.errors import TinyrelError


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no niceness")
def test_a_worker_has_low_priority_and_outlives_errors_and_crashes():
    worker = Worker(1)
    assert worker.call(os.nice, 0) == min(19, os.nice(0) + 1)
    with pytest.raises(TinyrelError, match="ValueError"):
        worker.call(int, "many")
    with pytest.raises(TinyrelError, match="stopped"):
        worker.call(os._exit, 1)
    assert worker.call(abs, -2) == 2


def test_a_busy_worker_ends_when_the_server_is_killed():
    script = (
        "from tinyrel.annotate_app.worker import Worker; "
        "Worker(0).call(exec, 'import time; print(flush=True); time.sleep(100)')"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        server.kill()
        # The pipe closes only once the worker, which shares it, has gone too.
        assert server.communicate(timeout=30)[0] == b""


def test_a_failing_model_is_reported_once_and_the_queue_goes_on(tmp_path, caplog):
    create_campaign(tmp_path, candidates(30), NAMES)
    assistant = Assistant(
        Models(advise=int, classify=int, project_tools=ProjectTools()), [tmp_path]
    )
    with Campaign(tmp_path) as campaign:
        for key in ("c0", "c1"):
            vote(campaign, "a", key, POS)
            assistant.advise()
        assert "TypeError" in latest_advice(campaign).failure
        assert len(deal(campaign, find_person(campaign, "b"))) == 16
    assert caplog.text.count("voting goes on") == 1


def test_the_served_model_steers_and_the_lead_reviews_and_tries_a_sentence(start, visit):
    instances = telling(POS=20, NEG=60)
    campaign = start(instances)
    campaign.change_settings(selection="greedy")
    decide(campaign, [replace(instances[0], label=NEG), *instances[1:40]])
    page = visit(campaign.links["lead"] + "&section=review")
    for _ in range(200):
        if latest_advice(campaign).examples:
            break
        page.wait_for_timeout(300)
    assert campaign.value("SELECT count(*) FROM items WHERE chosen = 'model'") == 32

    click(page, "Refresh")
    expect(page.locator(".doubt b")).to_have_text(["negative", "positive"])
    click(page, "Change to")
    expect(page.locator(".neighbour b")).to_have_text("positive")
    assert campaign_progress(campaign).adjudicated == 1

    click(page, "Try")
    page.get_by_label("Entity 1").fill("痛风")
    page.get_by_label("Entity 2").fill("<i>虾")
    page.get_by_label("Sentence").fill("痛风，痛风的人应当少吃<i>虾")
    click(page, "Classify")
    expect(page.locator(".banner")).to_contain_text("“痛风” occurs more than once")
    page.get_by_label("Sentence").fill("痛风，[痛风]的人应当少吃<i>虾")
    click(page, "Classify")
    expect(page.locator(".class-row span").first).to_have_text("negative", timeout=120_000)
    expect(page.locator(".example").first.locator("mark")).to_have_text(["痛风", "<i>虾"])
    expect(page.locator(".neighbour").first).to_contain_text("应当少吃")
