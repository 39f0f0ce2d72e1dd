import orjson
from playwright.sync_api import expect

from tests.annotate_app.helpers import click, press, shown, wait_until_saved
from tests.campaign.helpers import FORBID, NA, NEG, POS, candidates, vote, vote_in_turn
from tinyrel.annotate_app.words import LANGUAGES, WORDS
from tinyrel.campaign.people import authenticate, invite
from tinyrel.campaign.status import campaign_status

NAME = "*王*~2~<i>:smile:"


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

    def upload(name, text):
        (tmp_path / name).write_text(text, "gbk")
        page.locator("input[type=file]").set_input_files(tmp_path / name)
        # The page reruns once the file has arrived, which clears the last message.
        expect(page.locator(".banner")).to_have_count(0)
        click(page, "Add to the campaign")

    upload("new.csv", "编号,句子,实体1,实体2,组别\n001,贫血可以吃菠菜。,贫血,菠菜,D-F\n")
    expect(page.locator(".banner")).to_contain_text("Added 1;")
    page.reload()
    page.get_by_text("Votes made elsewhere").click()
    upload("bad.csv", "标注员,编号,标签\na,001,有益\nb,002,有益\n")
    expect(page.locator(".banner")).to_contain_text("Nothing was changed: bad.csv, line 3")
    upload("good.csv", "标注员,编号,标签\na,001,有益\nb,001,有益\nc,001,有益\n")
    expect(page.locator(".banner")).to_contain_text("Added 3;")
    assert campaign_status(campaign).accepted == 1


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
