from dataclasses import replace

import numpy as np
import orjson
import pytest
from playwright.sync_api import expect

from testkit.app_rig import Server
from tests.annotate_app.helpers import click, press, shown, wait_until_saved
from tests.campaign.helpers import (
    FORBID,
    NA,
    NAMES,
    NEG,
    POS,
    candidates,
    decide,
    telling,
    vote,
    vote_in_turn,
)
from tinyrel.annotate_app.words import LANGUAGES, WORDS
from tinyrel.campaign.adjudication import doubts, review, reviews
from tinyrel.campaign.candidates import add_candidates, create_campaign
from tinyrel.campaign.gold import gold_checks
from tinyrel.campaign.people import authenticate, find_person, invite, new_token
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.steering import follow
from tinyrel.campaign.study import Study, create_study
from tinyrel.formats import write_instances
from tinyrel.models.adviser import Adviser

NAME = "*王*~2~<i>:smile:"

# The lowest contrast of any text on the page against what is behind it, as WCAG defines it.
LOWEST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (layers) => {
    for (const [colour, opacity] of [["white", 1], ...layers]) {
      [pen.fillStyle, pen.globalAlpha] = [colour, opacity];
      pen.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const found = [];
  for (const element of document.querySelectorAll(".stApp *:not(style)")) {
    const text = [...element.childNodes].find((node) => node.nodeType === 3 && node.data.trim());
    if (!text || !element.checkVisibility() || element.closest(":disabled, [disabled]")) continue;
    const styles = [];
    for (let at = element; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
    const behind = styles.map((style) => [style.backgroundColor, 1]);
    const opacity = styles.reduce((product, style) => product * style.opacity, 1);
    const pair = [light(behind), light([...behind, [styles.at(-1).color, opacity]])];
    found.push([Math.max(...pair) / Math.min(...pair), text.data]);
  }
  return found.sort((a, b) => a[0] - b[0])[0];
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server of its own, since skipped rows and refused downloads are written to its log."""
    folder = tmp_path_factory.mktemp("lead") / "served"
    server, settings = Server(folder), CampaignSettings(full_share=0)
    server.spare = [
        (folder / f"c{n}", create_campaign(folder / f"c{n}", [], NAMES, settings=settings))
        for n in range(14)
    ]
    data = [i for n in range(3) for i in candidates(12, "G", f"L{n}", start=12 * n)]
    server.study_tokens = create_study(folder / "study", data, ["a", "b"], episodes=1)
    with server:
        yield server
        assert "OUTGOING" not in server.output()


def upload(page, path, button="Add to the campaign"):
    page.locator("input[type=file]").set_input_files(path)
    # The page reruns once the file has arrived, which clears the last message.
    expect(page.locator(".banner")).to_have_count(0)
    click(page, button)
    return page.locator(".banner")


def with_doubts(start, count):
    instances = telling(POS=60, NEG=60)
    campaign = start(instances)
    decide(campaign, [*(replace(i, label=NEG) for i in instances[:count]), *instances[count:]])
    follow(campaign, Adviser().advise(campaign))
    assert len(doubts(campaign)) == count
    return campaign


def click_twice(page, button, done):
    """Click one spot quickly twice, and once more after the page has answered."""
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    spot = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.dblclick(*spot)
    expect(done).to_be_visible()
    page.mouse.click(*spot)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path().read_bytes()


def test_every_phrase_is_in_both_languages():
    assert all(p.keys() == LANGUAGES.keys() for table in WORDS.values() for p in table.values())


def test_the_lead_watches_settles_and_downloads(start, visit):
    campaign = start(candidates(3))
    invite(campaign, [NAME])
    vote_in_turn(campaign, "c0", POS, POS, POS)
    vote_in_turn(campaign, "c1", POS, NEG, FORBID, NA)
    vote(campaign, NAME, "c2", POS, note="血糖<LLN且ALT>3倍")
    page = visit(campaign.links["lead"])
    expect(page.locator(".tile b")).to_have_text(["1", "1", "1", "0", "0", "8"])
    click(page, "Quality")
    expect(page.locator(".remark p").first).to_have_text(f"{NAME} 血糖<LLN且ALT>3倍")
    click(page, "Settle")
    expect(page.locator(".response b")).to_have_text(["positive", "negative", "forbid", "NA"])
    press(page, "1", "z", "3")
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    wait_until_saved(page)
    click(page, "中文")
    expect(page.get_by_text("没有需要裁定的句子")).to_be_visible()
    click(page, "数据")
    expect(page.get_by_text("完整备份")).to_be_visible()
    press(page, "z")  # The card has gone, and so must its keys.
    assert campaign_status(campaign).adjudicated == 1

    def labels():
        return [orjson.loads(line)["label"] for line in download(page, "JSON Lines").splitlines()]

    assert labels() == [POS]
    page.get_by_text("数据集包含由我裁定的句子").click()
    expect(page.get_by_role("button", name="含已裁定").first).to_be_visible()
    assert labels() == [POS, FORBID]
    assert len(download(page, "全部投票").splitlines()) == 9
    assert download(page, "完整备份").startswith(b"SQLite format 3")


def test_the_lead_uploads_spreadsheets(start, visit, tmp_path):
    campaign = start([])
    page = visit(campaign.links["lead"] + "&section=data")

    def upload_table(name, text, **options):
        (tmp_path / name).write_text(text, "gbk")
        return upload(page, tmp_path / name, **options)

    rows = "编号,句子,实体1,实体2,组别,标签\n001,贫血可以吃菠菜。,贫血,菠菜,{},随便\n"
    expect(upload_table("new.csv", rows.format("D-U"))).to_contain_text("Added 1;")
    expect(upload_table("group.csv", rows.format("D-F"))).to_contain_text("Corrected 1: 001")
    page.reload()
    page.get_by_text("Votes made elsewhere").click()
    banner = upload_table("bad.csv", "标注员,编号,标签\na,001,有益\nz,001,有益\n")
    expect(banner).to_contain_text("Nothing was changed: bad.csv, line 3: 'z' is not among")
    expect(banner).to_contain_text("tick “Add annotators")
    click(page, "中文")
    click(page, "加入任务")
    expect(banner).to_contain_text("bad.csv 第 3 行：名单里没有 'z'")
    banner = upload_table(
        "good.csv", "标注员,编号,标签\na,001,有益\nb,001,有益\nc,001,有益\n", button="加入任务"
    )
    expect(banner).to_contain_text("新增 3 条")
    assert campaign_status(campaign).accepted == 1


def test_an_upload_says_what_it_skipped_and_overwrote(start, visit, tmp_path):
    campaign, path = start(candidates(2)), tmp_path / "tasks.json"
    vote(campaign, "a", "c0", NEG)
    write_instances(candidates(2, label=POS), path, "label-studio")
    tasks = orjson.loads(path.read_bytes())
    tasks[1]["annotations"][0]["result"] = []
    for task in tasks:
        task["annotations"][0]["completed_by"] = {"email": "a"}
    path.write_bytes(orjson.dumps(tasks))
    page = visit(campaign.links["lead"] + "&section=data")
    page.get_by_text("Votes made elsewhere").click()
    page.get_by_text("Overwrite a person's").click()
    upload(page, path)
    expect(page.locator(".banner.good")).to_contain_text("Added 0;")
    expect(page.locator(".banner.good")).to_contain_text("Earlier votes overwritten: 1.")
    expect(page.locator(".banner.bad")).to_contain_text("Skipped 1: no relation is marked")


def test_gold_checks_are_uploaded_corrected_and_removed(start, visit, tmp_path):
    campaign = start()
    page = visit(campaign.links["lead"] + "&section=data")
    page.get_by_text("Gold checks", exact=True).click()
    for label, outcome in (("positive", "Added 2;"), ("不利", "Corrected 1: g1")):
        path = tmp_path / f"{label}.csv"
        header = "id,text,head,tail,group,label"
        path.write_text(f"{header}\ng1,ab,a,b,D-F,{label}\ng2,cd,c,d,D-F,reject\n", "utf-8")
        expect(upload(page, path)).to_contain_text(outcome)
    vote(campaign, "a", "g1", FORBID)
    click(page, "Gold")
    first = page.locator("[class*=st-key-check-]").first
    expect(first).to_contain_text("0 of 1 got it right")
    first.get_by_role("combobox").click()
    page.get_by_role("option", name="forbid").click()
    expect(first).to_contain_text("1 of 1 got it right")
    page.get_by_text("Remove", exact=True).last.click()
    click(page, "Remove ticked (1)")
    expect(page.get_by_text("Gold checks: 1")).to_be_visible()
    assert [(c.instance.id, c.instance.label) for c in gold_checks(campaign)] == [("g1", FORBID)]


def test_a_double_click_in_review_changes_one_item(start, visit):
    campaign = with_doubts(start, 3)
    page = visit(campaign.links["lead"] + "&section=review")
    change = page.get_by_role("button", name="Change to")
    click_twice(page, change.first, page.get_by_text("Your reviews: 1"))
    page.get_by_role("button", name="Keep").last.click()
    expect(page.get_by_text("Your reviews: 2")).to_be_visible()
    assert [found.kept for found in reviews(campaign)] == [True, False]
    undo = page.get_by_role("button", name="Undo", exact=True)
    click_twice(page, undo.first, page.get_by_text("Your reviews: 1"))
    click(page, "Refresh")
    expect(page.locator(".doubt")).to_have_count(2)
    assert [found.kept for found in reviews(campaign)] == [False]
    expect(page.locator(".banner")).to_have_count(0)


def test_every_review_says_what_it_changed_and_can_be_undone(start, visit):
    campaign = start(candidates(13))
    decide(campaign, candidates(13, label=POS))
    for number in range(1, 14):
        review(campaign, find_person(campaign, "lead"), number, NEG)
    page = visit(campaign.links["lead"] + "&section=review")
    click(page, "Show more")
    expect(page.locator(".review > span")).to_have_text(["positive → negative"] * 13)
    page.get_by_role("button", name="Undo").last.click()
    expect(page.get_by_text("Your reviews: 12")).to_be_visible()
    assert 1 not in [found.item for found in reviews(campaign)]


def test_a_replaced_link_can_neither_act_nor_download(start, visit):
    campaign = with_doubts(start, 1)
    pages = [
        visit(f"{campaign.links['lead']}&section={section}")
        for section in ("data", "review", "settings", "people")
    ]
    data, reviewing, settings, people = pages
    downloads = []
    data.on("download", downloads.append)
    expect(data.get_by_role("button", name="Full backup")).to_be_visible()
    expect(reviewing.locator(".doubt")).to_be_visible()
    settings.get_by_label("Target for each class").fill("7")
    settings.keyboard.press("Enter")
    expect(settings.get_by_text("unsaved changes")).to_be_visible()
    people.get_by_role("combobox").click()
    people.get_by_role("option", name="a", exact=True).click()
    expect(people.get_by_role("button", name="Revoke")).to_be_enabled()
    new_token(campaign, "lead")

    for count, name in enumerate(("All votes (spreadsheet)", "Full backup"), 1):
        click(data, name)
        expect(data.get_by_text("Failed to generate file")).to_have_count(count)
    for page, name in ((reviewing, "Change to"), (settings, "Save"), (people, "Revoke")):
        click(page, name)
    for page in pages[1:]:
        expect(page.get_by_text("Please open your personal link")).to_be_visible()
    assert (downloads, reviews(campaign), campaign.settings.target) == ([], [], 50)
    assert find_person(campaign, "a").has_link


def test_settings_save_only_what_changed_and_lose_nothing_typed(start, visit):
    campaign = start()
    laptop = {"viewport": {"width": 1366, "height": 650}}
    first, second = (visit(campaign.links["lead"] + "&section=settings", **laptop) for _ in "12")
    expect(second.get_by_label("Target for each class")).to_have_value("50")

    def save(page, outcome="Saved."):
        click(page, "Save")
        expect(page.locator(".banner")).to_contain_text(outcome)
        expect(page.locator(".banner")).to_be_in_viewport()

    first.get_by_label("Guidelines (English)").fill("From the first tab")
    click(first, "Progress")
    expect(first.locator(".tiles")).to_be_visible()
    click(first, "Settings")
    expect(first.get_by_label("Guidelines (English)")).to_have_value("From the first tab")
    save(first)
    second.get_by_label("Target for each class").fill("7")
    second.get_by_text("Greedy", exact=True).click()
    click(second, "中文")
    click(second, "English")
    save(second)
    assert campaign.guide.guidelines.en == "From the first tab"
    assert (campaign.settings.target, campaign.settings.selection) == (7, "greedy")
    click(first, "Refresh")
    expect(first.get_by_label("Target for each class")).to_have_value("7")
    click(first, "中文")
    click(first, "保存")
    expect(first.locator(".banner")).to_have_text("已保存。")
    assert campaign.settings.selection == "greedy"
    click(first, "English")

    second.get_by_label("Target for each class").fill("0")
    save(second, "must be from 1")
    click(second, "Discard changes")
    expect(second.get_by_label("Target for each class")).to_have_value("7")

    for page, text in ((second, "From the second tab"), (first, "Mine")):
        page.get_by_label("Guidelines (English)").fill(text)
        save(page, "Saved." if page is second else "It is now: From the second tab")
    click(first, "Save anyway")
    expect(first.locator(".banner")).to_have_text("Saved.")
    assert campaign.guide.guidelines.en == "Mine"


def test_invitations_use_the_campaigns_address_and_survive_a_taken_name(start, visit):
    campaign = start()
    with campaign.writing():
        campaign.set_meta("url", "https://label.example.org")
    page = visit(campaign.links["lead"] + "&section=people")
    page.get_by_label("Add people").fill("eve; A; fay")
    click(page, "Add")
    expect(page.locator(".banner")).to_contain_text("'A' is taken")
    expect(page.get_by_label("Add people")).to_have_value("eve; A; fay")
    page.get_by_label("Add people").fill("eve; fay")
    click(page, "Add")
    expect(page.locator("code")).to_contain_text(["https://label.example.org/?key="] * 2)
    expect(page.get_by_label("Add people")).to_have_value("")
    page.get_by_label("Address in links").fill("https://other.example.org/")
    page.keyboard.press("Enter")
    expect(page.locator("code")).to_contain_text(["https://other.example.org/?key="] * 2)


def test_an_empty_campaign_says_so_and_quality_names_the_items_counted(start, visit):
    campaign = start(candidates(2))
    page = visit(campaign.links["lead"] + "&section=data")
    expect(page.get_by_text("Nothing has been accepted yet")).to_be_visible()
    expect(page.get_by_role("button", name="JSON Lines")).to_be_disabled()
    for key in ("c0", "c1"):
        vote_in_turn(campaign, key, POS, POS, NEG)
    click(page, "Quality")
    expect(page.get_by_text("Counted on every item with votes")).to_be_visible()
    vote(campaign, "d", "c0", POS)
    click(page, "Refresh")
    expect(page.get_by_text("Counted on the random share")).to_be_visible()


def test_a_study_leaves_a_person_out_removes_a_model_and_exports(server, visit):
    with Study(server.folders[0] / "study") as study:
        for question in range(1, study.size()[1] + 1):
            study.answer(find_person(study, "a"), question, 0)
        study.answer(find_person(study, "b"), 1, 0)
        study.record_model("guesser", [np.zeros_like(g.episodes.queries) for g in study.groups])
        answers = study.size()[1] + 1
    page = visit(server.link(server.study_tokens["lead"]))
    names = page.locator("td:first-child")
    expect(names).to_have_text(["All participants 1 of 2 counted", "a", "b unfinished", "guesser"])
    for index, name, button in ((0, "a", "Leave out"), (1, "guesser", "Remove")):
        page.get_by_role("combobox").nth(index).click()
        page.get_by_role("option", name=name, exact=True).click()
        click(page, button)
        expect(names.nth(1)).to_have_text("a left out")
    expect(names).to_have_text(["All participants 0 of 2 counted", "a left out", "b unfinished"])
    click(page, "Count again")
    expect(names.nth(1)).to_have_text("a")
    assert len(download(page, "all answers").splitlines()) == 1 + answers


def test_text_on_a_dark_page_has_enough_contrast(start, visit):
    campaign = with_doubts(start, 1)
    add_candidates(campaign, candidates(1, label=POS, start=900), gold=True)
    page = visit(campaign.links["lead"], color_scheme="dark", reduced_motion="reduce")
    for name in ("Progress", "Quality", "Review", "Gold", "Try", "People", "Data", "Settings"):
        click(page, name)
        expect(page.locator("button[kind=primary]").first).to_have_text(name)
        expect(page.locator(".stApp")).to_have_attribute("data-test-script-state", "notRunning")
        page.wait_for_function("document.getAnimations().length === 0")
        contrast, text = page.evaluate(LOWEST_CONTRAST)
        assert contrast >= 4.5, (name, text)


def test_the_lead_manages_people_and_guidelines(start, visit):
    campaign = start()
    page = visit(campaign.links["lead"] + "&section=settings")
    page.get_by_label("Guidelines (English)").fill("# Doses\n- 5~10mg is *one* dose")
    page.get_by_label("Target for each class").fill("7")
    click(page, "Save")
    expect(page.locator(".banner")).to_have_text("Saved.")
    assert campaign.settings.target == 7
    click(page, "People")
    page.get_by_label("Add people").fill(NAME)
    click(page, "Add")
    link = page.locator("code").text_content()
    newcomer = visit(link)
    expect(newcomer.locator(".who span")).to_have_text(NAME)
    expect(newcomer.locator(".point").last).to_have_text("5~10mg is *one* dose")
    page.get_by_role("combobox").click()
    page.get_by_role("option", name=NAME).click()
    click(page, "Revoke")
    expect(page.locator("tr").last).to_contain_text("none")
    assert authenticate(campaign, link.partition("key=")[2]) is None


def test_only_the_leads_link_opens_the_leads_pages(start, visit, server):
    campaign = start()
    page = visit(campaign.links["a"] + "&section=people")
    assert shown(page)
    expect(page.locator(".lead-title")).to_have_count(0)
    for address in (server.url, server.link("0" * 32) + "&section=progress"):
        page.goto(address)
        expect(page.get_by_text("Please open your personal link")).to_be_visible()
        expect(page.locator(".tinyrel, .lead")).to_have_count(0)
