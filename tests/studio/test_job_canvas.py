"""Jobs are built, changed and watched on a canvas, and the file holds what the canvas shows."""

import random
import threading
from datetime import date, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pydantic import TypeAdapter
from support import kettle
from support.jobs import until, write_job
from support.screen import button, paste_address
from support.sites import Reply

from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.jobs.document import Job
from windrow.studio import edits
from windrow.studio.job_outline import entry_links
from windrow.studio.opening import questions

WRITTEN = """\
# Runs at night.
windrow: 1
entries:
  # The crawl comes first.
  - flow: shops.yaml
  - flow: {file: prices.yaml}  # slow
    on_failure: log
  - sql: select ${row}
    for_each: flow_2
    on_success: end
  - log: "Lost ${flow_2.rows} rows, not $${flow_2.rows}"
# Ask Li before changing this.
"""


def edited(text, **edit):
    return edits.apply(text, TypeAdapter(edits.Edit).validate_python(edit)).text


def paths(text):
    """As the runner reads them."""
    entries = Job(Flow(text, Path("job.yaml"))).entries.values()
    return {each.id: (each.next_ids(success=True), each.next_ids(success=False)) for each in entries}


def entry(page, name):
    return page.locator(".entry").filter(has=page.locator("b").get_by_text(name, exact=True))


def open_job(page, studio, job):
    page.goto(f"{studio.base_url}/#job?path={job}")


def test_renaming_and_removing_entries_keeps_references_and_comments():
    assert [each.name for each in entry_links(WRITTEN)][:2] == ["shops", "prices"]
    text = edited(WRITTEN, op="rename_entry", at=1, name="价格: 'new'")
    assert Job(Flow(text)).entries["sql"].wiring.for_each == "价格: 'new'"
    assert "Lost ${价格: 'new'.rows} rows, not $${flow_2.rows}" in text
    assert [line for line in text.splitlines() if line.lstrip().startswith("#")] == [
        line for line in WRITTEN.splitlines() if line.lstrip().startswith("#")
    ]
    assert "# slow" in text
    # Its id would otherwise pass to the first place, and ${flow_2.rows} read nothing.
    assert list(paths(edited(WRITTEN, op="remove_entry", at=0))) == ["flow_2", "sql", "log"]
    with pytest.raises(WindrowError, match='uses the result of "prices"'):
        edited(WRITTEN, op="remove_entry", at=1)
    with pytest.raises(WindrowError, match="is taken"):
        edited(WRITTEN, op="rename_entry", at=1, name="shops")


def test_after_random_edits_the_runner_follows_the_paths_that_were_drawn():
    chance, text = random.Random(17), "windrow: 1\nentries:\n- log: a\n- log: b\n- log: c\n"
    drawn = paths(text)
    for turn in range(60):
        ids = list(paths(text))
        at, to = chance.randrange(len(ids)), chance.randrange(len(ids))
        way = chance.choice(["success", "failure", "always", None])
        action = chance.choice(["lead", "lead", "start_at", "rename_entry", "add_entry"])
        if action == "lead":
            text = edited(text, op=action, at=at, to=to, way=way)
            for targets, side in zip(drawn[ids[at]], ("success", "failure"), strict=True):
                if (way in (side, "always")) != (ids[to] in targets):
                    (targets.remove if ids[to] in targets else targets.append)(ids[to])
        elif action == "rename_entry":
            text, names = edited(text, op=action, at=at, name=str(turn)), {ids[at]: str(turn)}
            drawn = {
                names.get(id, id): tuple([names.get(each, each) for each in side] for side in sides)
                for id, sides in drawn.items()
            }
        elif action == "add_entry":
            text = edited(text, op=action, kind="flow", options={"file": f"f{turn}.yaml"}, after=at)
            success, failure = drawn[ids[at]]
            drawn |= {ids[at]: ([f"f{turn}"], failure), f"f{turn}": (success, [])}
        else:
            text = edited(text, op=action, at=at)
            assert next(iter(paths(text))) == ids[at]
        assert paths(text) == drawn, text


def test_a_job_is_drawn_watched_resumed_renamed_and_deleted(studio, page, serve):
    release = threading.Event()
    site = serve({"/a": lambda asked: release.wait(60) and "<p>a</p>", "/b": Reply("", 500)})
    crawl = studio.approve(
        studio.write(f"- urls: [{site.url}/a, {site.url}/b]\n- fetch: {{retries: 0}}\n", "抓取")
    )
    total = studio.approve(studio.write("- rows: [a]\n", "汇总"))
    first, second = Path(crawl).stem, Path(total).stem
    page.get_by_role("link", name="计划", exact=True).click()
    button(page, "新建作业").click()
    button(page, first).click()
    expect(entry(page, first)).to_contain_text("开始")
    button(page, "添加作业项").click()
    button(page, "运行流程").click()
    page.get_by_label("文件", exact=True).select_option(label=second)
    expect(entry(page, second)).to_be_visible()
    button(page, "运行").click()
    try:
        expect(entry(page, first)).to_contain_text("运行中")
    finally:
        release.set()
    expect(page.locator(".run-strip .badge")).to_have_text("不完整")
    expect(entry(page, first).locator(".badge")).to_have_text("不完整")
    expect(entry(page, second).locator(".badge")).to_have_count(0)

    button(page, f"从 {first} 连线：失败时").drag_to(entry(page, second))
    expect(button(page, f"{first} → {second}：无论成败")).to_be_visible()
    button(page, "继续").click()
    expect(entry(page, second).locator(".badge")).to_have_text("已完成")
    expect(page.locator(".run-strip .badge")).to_have_text("不完整")

    button(page, "定时").click()
    button(page, "保存").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_label("作业名称").fill("每晚")
    page.keyboard.press("Enter")
    expect(page).to_have_title("每晚 · Windrow")
    expect(entry(page, second).locator(".badge")).to_have_text("已完成")
    assert paths((studio.folder / "每晚.yaml").read_text("utf-8")) == {
        first: ([second], [second]),
        second: ([], []),
    }
    button(page, "删除作业").click()
    expect(page.get_by_role("dialog")).to_contain_text("计划：每晚")
    button(page.get_by_role("dialog"), "删除").click()
    expect(page.get_by_role("heading", name="计划与作业")).to_be_visible()
    assert not (studio.folder / "每晚.yaml").exists()
    studio.call("DELETE", "/schedules", name="每晚")


def test_the_keyboard_builds_a_job_and_no_typing_is_lost(studio, page):
    job = studio.call("POST", "/jobs", {"title": "键盘"})["path"]
    file, keys = studio.folder / job, page.keyboard
    open_job(page, studio, job)
    for search, label, text in (("wait", "时长", "1"), ("sql", "SQL", "select 1")):
        expect(page.get_by_label("搜索作业项")).to_be_focused()
        keys.type(search)
        keys.press("Enter")
        expect(page.get_by_label(label, exact=True)).to_be_focused()
        keys.type(text)
        keys.press("Escape")
        keys.press("Control+k")
    until(lambda: "sql: select 1" in file.read_text("utf-8") and "wait: '1'" in file.read_text("utf-8"))
    wait, sql = paths(file.read_text("utf-8"))
    button(page, f"从 {sql} 连线：失败时").press("Enter")
    keys.press("ArrowUp")
    keys.press("Enter")
    expect(button(page, f"{sql} → {wait}：失败时")).to_be_visible()
    keys.press("ArrowDown")
    keys.press("F2")
    expect(page.get_by_label("名称", exact=True)).to_be_focused()
    keys.insert_text("入库")
    keys.press("Enter")
    entry(page, "入库").locator(".box").press("Delete")
    expect(page.locator(".entry")).to_have_count(1)
    keys.press("Control+z")
    expect(button(page, f"入库 → {wait}：失败时")).to_be_visible()

    good = file.read_text("utf-8")
    page.get_by_role("tab", name="YAML").click()
    page.get_by_label("YAML").fill(good.replace("entries", "entires"))
    page.get_by_role("tab", name="画布").click()
    expect(page.locator(".notice", has_text="没有保存")).to_contain_text("第 2 行")
    assert file.read_text("utf-8") == good
    page.get_by_role("tab", name="YAML").click()
    expect(page.get_by_label("YAML")).to_contain_text("entires")
    file.write_text(f"# From elsewhere.\n{good}", encoding="utf-8")
    expect(page.get_by_label("未保存的内容")).to_have_value(good.replace("entries", "entires"))
    expect(page.get_by_label("YAML")).to_contain_text("From elsewhere")


def test_a_jobs_alert_is_kept_as_a_secret_and_edited_in_place(studio, page, serve):
    hook = serve({"*": "{}"})
    file = write_job(studio.folder, "- log: begun", name="told.yaml")
    open_job(page, studio, studio.approve(file.name))
    dialog = page.get_by_role("dialog")
    button(page, "通知").click()
    dialog.get_by_label("群机器人的网址").fill(f"{hook.url}/hook?token=abcdefgh1234")
    button(dialog, "保存").click()
    expect(dialog).to_have_count(0)
    button(page, "通知").click()
    button(dialog, "修改此通知").click()
    dialog.get_by_label("加签密钥").fill("signing key")
    dialog.get_by_label("顺利完成").check()
    button(dialog, "发送测试").click()
    expect(page.get_by_role("alert")).to_contain_text("测试消息已发送")
    button(dialog, "保存").click()
    expect(dialog).to_have_count(0)
    button(page, "运行").click()
    until(lambda: len(hook.requests) == 2)
    assert hook.paths == ["/hook?token=abcdefgh1234"] * 2
    assert all("windrow-signature" in each.headers for each in hook.requests)
    assert not [each for each in ("abcdefgh", "signing key") if each in file.read_text("utf-8")]


def test_a_hand_written_job_is_edited_and_read_with_no_ids(studio, page):
    folder = studio.folder
    (folder / "pair.yaml").write_text("windrow: 1\nsteps:\n- rows: [{n: 1}, {n: 2}]\n")
    (folder / "late.yaml").write_text("windrow: 1\nsteps:\n- read_file: late.csv\n")
    entries = """
        - flow: pair.yaml
        - {flow: pair.yaml, for_each: flow}
        - {flow: late.yaml, on_failure: log}
        - log: told
        """
    file = write_job(folder, entries, "params: {which: pair}", "by hand.yaml")
    open_job(page, studio, studio.approve(file.name))
    entry(page, "pair 2").locator(".box").click()
    page.get_by_label("手动输入路径").check()
    page.get_by_label("文件", exact=True).fill("${which}.yaml")
    page.keyboard.press("Enter")
    until(lambda: "${which}.yaml" in file.read_text("utf-8"))
    button(page, "运行").click()
    button(page.get_by_role("dialog"), "运行").click()
    strip = page.locator(".run-strip")
    expect(strip).to_contain_text("late: 读取文件: 文件 ")
    expect(button(strip, "继续")).to_have_count(0)
    expect(page.locator(".entry", has_text="which")).to_contain_text("按“pair”逐行 · 4 行")
    strip.get_by_role("link").click()
    expect(page.get_by_role("row", name="n=2")).to_contain_text("2 行")
    page.locator("nav").get_by_role("link", name="运行").click()
    expect(page.get_by_role("row", name="by hand")).to_contain_text("late: 读取文件: 文件 ")


def test_alerts_by_plain_mail_with_progress_and_a_monthly_schedule(studio, page, smtp):
    box, file = smtp(None), write_job(studio.folder, "- log: begun", name="monthly.yaml")
    open_job(page, studio, studio.approve(file.name))
    dialog = page.get_by_role("dialog")
    button(page, "通知").click()
    dialog.get_by_label("运行出问题时通知").select_option(label="邮箱")
    dialog.get_by_label("发件邮箱").fill("me@co.cn")
    dialog.get_by_label("SMTP 服务器").fill(box.place)
    button(dialog, "发送测试").click()
    expect(page.get_by_role("alert")).to_contain_text("不支持加密")
    dialog.get_by_label("不加密").check()
    button(dialog, "发送测试").click()
    expect(page.get_by_text("测试消息已发送")).to_be_visible()
    assert [envelope.rcpt_tos for envelope, _ in box.mails] == [["me@co.cn"]]
    dialog.get_by_label("每次出问题都通知").check()
    dialog.get_by_label("报告进度").fill("30 分钟")
    button(dialog, "保存").click()
    expect(dialog).to_have_count(0)
    (form,) = studio.get(f"/api/jobs/alerts?path={file.name}").json()
    assert (form["every"], form["repeat"], form["mail"]["is_encrypted"]) == ("30 分钟", True, False)
    button(page, "通知").click()
    button(dialog, "修改此通知").click()
    dialog.get_by_label("每次出问题都通知").uncheck()
    dialog.get_by_label("报告进度").fill("")
    button(dialog, "保存").click()
    expect(dialog).to_have_count(0)
    assert "alerts: ['${secret.ALERT" in file.read_text("utf-8")

    button(page, "定时").click()
    dialog.get_by_label("哪些天").select_option(label="每月最后一天")
    button(dialog, "保存").click()
    expect(dialog).to_have_count(0)
    page.get_by_role("link", name="计划", exact=True).click()
    expect(page.locator(".schedule", has_text="monthly")).to_contain_text("每月最后一天 09:00")
    (made,) = (each for each in studio.call("GET", "/schedules") if each["name"] == "monthly")
    studio.call("DELETE", "/schedules", name="monthly")
    assert {(date.fromisoformat(each[:10]) + timedelta(days=1)).day for each in made["next"]} == {1}


def test_an_import_does_not_ask_for_variables_that_the_job_sets(tmp_path):
    given = kettle.step("SET_VARIABLES", "set", fields__field={"variable_name": "DAY"})
    made = kettle.step("CREATE_FOLDER", "make", foldername="${ROOT}/${DAY}")
    kettle.job(tmp_path / "daily.kjb", given, made, hops=["start>set>make"])
    assert questions("daily.kjb", Workspace(tmp_path)).params == {"ROOT": ""}


def test_a_kettle_job_is_imported_with_its_variables_and_paths_and_opens_whole(studio, page, tmp_path):
    made = kettle.step("CREATE_FOLDER", "make", foldername="D:/etl/out/${OUTPUT_FOLDER}")
    entries = made, kettle.step("SUCCESS", "done"), kettle.step("ABORT", "give up")
    kettle.job(tmp_path / "moved.kjb", *entries, hops=["start>make>done", "make>!give up"])
    paste_address(page, str(tmp_path / "moved.kjb"))
    page.get_by_label("OUTPUT_FOLDER").fill("today")
    page.get_by_label("D:\\etl\\out 中的文件").fill("exports")
    button(page, "导入").click()
    expect(button(page, "make → done：成功时")).to_be_visible()
    expect(button(page, "make → give up：失败时")).to_be_visible()
    button(page, "运行").click()
    button(page, "允许并运行").click()
    expect(page.locator(".run-strip .badge")).to_have_text("已完成")
    assert (studio.folder / "exports/today").is_dir()
