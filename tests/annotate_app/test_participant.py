import pytest
from playwright.sync_api import expect

from testkit.app_rig import PHONE
from tests.annotate_app.helpers import (
    click,
    double_tap,
    long_instance,
    press,
    shown,
    wait_until_saved,
)
from tinyrel.campaign.study import Study, create_study
from tinyrel.campaign.study_report import study_report
from tinyrel.instance import Instance, Span


@pytest.fixture
def join(served, server, visit):
    """Make a study, and open its one participant's link."""

    def open_study(data, device=None, **options):
        token = create_study(served, data, ["a"], **options)["a"]
        page = visit(server.link(token), **device or {})
        expect(page.get_by_text("Welcome!")).to_be_visible()
        return page

    return open_study


def begin(page):
    press(page, "Enter")
    expect(page.get_by_text("First read the examples")).to_be_visible()
    press(page, "Enter")


def test_a_participant_stops_resumes_and_never_receives_a_class_name(study, visit):
    page, received = visit("about:blank"), []
    page.on("websocket", lambda socket: socket.on("framereceived", received.append))
    page.on("requestfinished", lambda r: "/api/" in r.url and received.append(r.response().body()))
    page.goto(study.links["a"])
    truths = dict(study.rows("SELECT id, truth + 1 FROM questions"))
    expect(page.get_by_text("the marked parts (A and B)")).to_be_visible()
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


def test_on_a_phone_a_round_ends_before_the_next_is_shown(join, served):
    data = [long_instance(n, label="xy"[n % 2]) for n in range(40)]
    page = join(data, PHONE, shots=2)
    begin(page)
    expect(page.locator(".question mark")).to_have_count(2)
    for mark in page.locator(".question mark").all():
        expect(mark).to_be_in_viewport(ratio=0.99)
    examples = page.locator(".classes").text_content()
    press(page, "1")
    click(page, "中文")
    press(page, "h", "h")
    assert shown(page) == 2
    click(page, "English")
    press(page, "1", "1", "1")
    page.locator(".classes p").last.scroll_into_view_if_needed()
    double_tap(page, page.locator(".choice").first)
    expect(page.get_by_text("its answers cannot be changed")).to_be_visible()
    assert page.locator(".classes").text_content() == examples
    press(page, "z")
    assert shown(page) == 5

    press(page, "2", "Enter")
    expect(page.get_by_text("Round 2 of 2")).to_be_visible()
    expect(page.locator(".tinyrel header")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    with Study(served) as study:
        assert study.rows("SELECT choice FROM answers ORDER BY question") == [(0,)] * 4 + [(1,)]


def test_ten_classes_of_events(join, served):
    data = [
        Instance(text=f"They met on day {n}.", trigger=Span(5, 8, "met"), label=f"kind {n % 10}")
        for n in range(30)
    ]
    page = join(data, shots=1, episodes=1)
    expect(page.locator(".prose")).to_contain_text("the marked word")
    expect(page.locator(".prose")).not_to_contain_text("A and B")
    begin(page)
    expect(page.get_by_text("for class 10, press 0")).to_be_visible()
    expect(page.locator(".choice kbd")).to_have_text("0")
    press(page, "0")
    wait_until_saved(page)
    with Study(served) as study:
        assert study.rows("SELECT question, choice FROM answers") == [(1, 9)]
