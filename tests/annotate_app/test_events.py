from playwright.sync_api import expect

from testkit.app_rig import LAPTOP
from tests.annotate_app.helpers import press, wait_until_saved
from tests.campaign.helpers import INCIDENTS, event
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.export import export_dataset


def test_one_person_mends_a_trigger_and_votes_on_its_type(server, served, visit):
    tokens = create_campaign(served, [event(0)], ["a"], schema=INCIDENTS)
    page = visit(server.link(tokens["a"]), **LAPTOP)
    expect(page.get_by_text("one marked word, the trigger")).to_be_visible()
    press(page, "Enter")
    expect(page.locator("mark.trigger")).to_have_text("opened")
    expect(page.locator("[data-key=D]")).to_have_count(0)
    press(page, "m")
    page.locator(".target", has_text="opened").click()
    page.locator(".target", has_text="fire").click()
    press(page, "Enter", "1")
    expect(page.locator(".past")).to_contain_text("attackopened fire")
    wait_until_saved(page)
    [accepted] = export_dataset(served).instances
    assert (accepted.label, accepted.trigger.text) == ("Attack", "opened fire")
