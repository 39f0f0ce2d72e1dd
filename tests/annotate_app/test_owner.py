"""An owner's walks through a project, with no terminal after `tinyrel serve`."""

import csv
import re
import zipfile

from playwright.sync_api import expect

from testkit.app_rig import LAPTOP, Server
from testkit.owner_walk import FACTS, NEWS, label_items, right_answer, save_tagger
from tests.annotate_app.helpers import click, press, shown, wait_until_saved
from tinyrel.annotate_app.words import WORDS
from tinyrel.campaign.people import find_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.project import Project, draft_of, list_uploads
from tinyrel.sources import load_source

LONG = {"timeout": 180_000}


def owners_link(server):
    return re.search(r"^owner\t(\S+)", server.output(), re.MULTILINE)[1]


def follow(page, name):
    """Press the button of the next step, once it is there. It must be in view without scrolling."""
    button = page.locator(".st-key-next").get_by_role("button", name=name, exact=True)
    expect(button).to_be_in_viewport(**LONG)
    button.click()


def open_tab(page, name):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name=name).click(**LONG)
    return opened.value


def begin(card):
    """Go through the introduction."""
    card.wait_for_selector(".primary[data-key=Enter]")
    press(card, "Enter")


def download(page, name):
    with page.expect_download() as started:
        click(page, name)
    return started.value.path()


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")


def test_from_a_folder_of_news_to_a_dataset_and_facts(visit, tmp_path):
    folder, tagger = tmp_path / "news", save_tagger(tmp_path / "tagger")
    with Server(folder, "--ner", tagger, "--encoder", "ngrams") as server:
        page = visit(owners_link(server), **LAPTOP)
        page.locator("input[webkitdirectory]").set_input_files(NEWS)
        follow(page, "Choose labels")
        page.locator(".st-key-starter-news").get_by_role("button").click()
        follow(page, "Preview candidates")
        expect(page.locator(".work")).to_be_visible()
        page.reload()
        expect(page.locator(".example mark").first).to_be_visible(**LONG)
        follow(page, "Continue")
        click(page, "Create the campaign")

        card = open_tab(page, "Start labelling")
        begin(card)
        with Campaign(folder / "campaign") as campaign:
            me = find_person(campaign, "me")
            for _ in range(15):
                item = campaign.item(shown(card))
                label, swaps = right_answer(item.candidate)
                key = [label.name for label in item.group.labels].index(label) + 1
                press(card, *(["d"] if swaps else []), str(key))
                expect(card.locator(f"[data-item='{item.number}']")).to_have_count(0)
            wait_until_saved(card)
            card.close()
            label_items(campaign, "me", 100)
            click(page, "Refresh")
            follow(page, "Make the results")
            expect(page.locator(".fact .confirmed").first).to_be_visible(**LONG)

            click(page, "1 Text")
            fill(page, "Or paste it here", "Bill Gates was the chief executive of Microsoft.")
            click(page, "Add the pasted text")
            follow(page, "Add new candidates")
            follow(page, "Update the results")
            page.get_by_text("Most doubtful").click()
            expect(page.locator(".fact b")).to_have_text(["Bill Gates", "Microsoft"], **LONG)
            click(page, "Ask annotators")
            expect(page.get_by_role("button", name="Sent")).to_be_disabled()
            assert campaign.value("SELECT count(*) FROM history WHERE action = 'ask first'")
            cast_vote(campaign, me, deal(campaign, me)[0].number, "reject")

        page.get_by_text("All", exact=True).click()
        click(page, "Refresh")
        follow(page, "Update the results")
        expect(page.locator(".next")).to_contain_text("are up to date", **LONG)
        fill(page, "Search for a name or a relation", "pixar OWNS")
        expect(page.locator(".fact b")).to_have_text(["Disney", "Pixar"])
        expect(page.locator(".fact .example")).to_have_text("Pixar was sold to Disney in 2006.")
        page.get_by_role("button", name="Download").click()
        with download(page, "A table (CSV, for Excel)").open(encoding="utf-8-sig") as table:
            rows = list(csv.DictReader(table))
        assert {(row["head"], row["tail"]): row["relation"] for row in rows} == FACTS

        page.keyboard.press("Escape")
        click(page, "Dataset")
        with zipfile.ZipFile(download(page, "Download the folder (zip)")) as archive:
            archive.extractall(tmp_path / "unzipped")
        assert len(load_source(tmp_path / "unzipped" / "news").instances) > len(FACTS)

        click(page, "Benchmark")
        click(page, "Run the benchmark")
        expect(page.locator(".panel table")).to_contain_text("person – organisation", **LONG)
        page.get_by_text("The full report").click()
        expect(page.frame_locator("iframe").get_by_role("heading").first).to_be_visible()
        click(page, "Study")
        click(page, "Start a study")
        expect(page.locator(".next")).to_contain_text("are up to date", **LONG)
        study = open_tab(page, "See the study's results")
        expect(study.get_by_text("Model (").first).to_be_visible()
        click(page, "4 Follow")
        click(page, "Learning curve")
        click(page, "Draw the curve")
        expect(page.locator(".curve .column").nth(1)).to_be_attached(**LONG)
        assert not re.search("OUTGOING|Traceback", server.output())


def test_events_in_chinese_from_a_blank_form_across_a_restart(visit, tmp_path):
    folder = tmp_path / "病历"
    with Server(folder) as server:
        link = owners_link(server)
        page = visit(link, locale="zh-CN", **LAPTOP)
        files = {
            "<b>*a*.txt": "患者于周三出院，医生嘱咐他按时服药。".encode("gb18030"),
            "b.pdf": b"%PDF",
        }
        page.locator("input[type=file]").first.set_input_files(
            [{"name": name, "mimeType": "text/plain", "buffer": files[name]} for name in files]
        )
        expect(page.locator(".entry")).to_have_text("<b>*a*.txt 18 字", **LONG)
        expect(page.locator(".banner.bad")).to_contain_text("b.pdf：不支持这种文件")
        follow(page, "去选标签")
        click(page, "自己写事件")
        fill(page, "标签 1", "出院")
        follow(page, "去填名称")
        fill(page, "名称", "出院，转院")
        follow(page, "预览候选句")
        expect(page.locator(".work")).to_be_visible()

        server.kill()
        assert "key=..." in server.start().output() and link not in server.output()
        page.reload()
        expect(page.locator(".example mark")).to_have_text("出院", **LONG)
        follow(page, "继续")
        click(page, "创建标注任务")
        page.get_by_label("添加成员").fill("甲", **LONG)
        click(page, "添加")
        expect(page.get_by_text("最多 2 人中有 2 人一致")).to_be_visible()
        card = visit(page.locator("code").inner_text())
        begin(card)
        expect(card.locator(".sentence mark")).to_have_text("出院")
        assert card.locator(".st-key-steps").count() == 0

        press(card, "1")
        wait_until_saved(card)

        click(page, "4 跟进")
        click(page, "修改标签")
        fill(page, "按钮上的名称", "转院")
        click(page, "看看有什么影响")
        expect(page.get_by_text("有 1 句是在没有这个标签时投的票")).to_be_visible()
        page.get_by_text("重新标注这些句子").click()
        click(page, "保存修改")
        expect(page.locator(".banner.good")).to_contain_text("触发词")
        with Campaign(folder / "campaign") as campaign:
            assert campaign.schema.label("events", "转院") and not campaign.rows(
                "SELECT * FROM votes"
            )

        # A page that was opened with the old link can change nothing.
        stale = visit(f"{link}&step=1")
        expect(stale.locator(".entry")).to_be_visible()
        page.get_by_role("button", name="我的链接").click()
        click(page, "更换我的链接")
        expect(page.get_by_text("旧链接已失效")).to_be_visible()
        click(stale, "Remove")
        expect(stale.locator(".message")).to_contain_text("personal link")
        page.reload()
        expect(page.locator(".st-key-steps")).to_be_visible()
    with Project(folder) as project:
        assert len(list_uploads(project, "text")) == 1
        assert draft_of(project).labels[0].word_list == ["出院", "转院"]


def test_every_phrase_has_the_same_values_in_both_languages():
    for wording in WORDS["owner"].values():
        assert set(re.findall(r"{\w+", wording["zh"])) == set(re.findall(r"{\w+", wording["en"]))
