"""Schedules, alerts and jobs: editing, testing and removing them, and a screen that stays true."""

import threading
import time
from dataclasses import replace

from playwright.sync_api import expect
from support import kettle
from support.jobs import stored, until, write_job
from support.screen import button, open_flow
from support.sites import Reply

import windrow
from windrow.api.history import locate
from windrow.flow.workspace import Workspace
from windrow.scheduling.store import transaction


def schedule_named(studio, name):
    return next(each for each in studio.call("GET", "/schedules") if each["name"] == name)


def test_a_schedule_is_edited_and_its_alerts_are_tested(studio, page, serve, smtp):
    chat = serve({"*": '{"errcode": 310000, "errmsg": "sign not match"}'})
    flow = studio.flow("- rows: [{a: '${city}', b: '${password}'}]\nparams: {city: 济南, password: }")
    params = {"city": "青州", "password": "tiger-lily"}
    studio.call("PUT", "/schedules", {"flow": flow, "name": "早报", "cron": "07:30", "params": params})
    studio.call("POST", "/schedules/switch", name="早报", enabled=False)
    page.get_by_role("link", name="计划", exact=True).click()
    row, dialog = page.locator(".schedule", has_text="早报"), page.get_by_role("dialog")
    button(row, "编辑").click()
    expect(dialog.get_by_label("时间", exact=True)).to_have_value("07:30")
    dialog.get_by_label("时间", exact=True).fill("08:15")
    dialog.get_by_label("群机器人的网址").fill(f"{chat.url}/robot/send?access_token=abcdefgh1234")
    dialog.get_by_label("加签密钥").fill("SECsigning")
    button(dialog, "发送测试").click()
    expect(page.get_by_role("alert")).to_contain_text("sign not match")
    button(dialog, "保存").click()
    expect(row).to_contain_text("每天 08:15")

    chat.routes["*"] = '{"errcode": 0}'
    button(row, "编辑").click()
    button(dialog, "发送测试").click()
    expect(page.get_by_role("alert")).to_contain_text("测试消息已发送")
    assert ["&sign=" in each for each in chat.paths] == [True, True]
    button(dialog, "添加通知").click()
    dialog.get_by_label("运行出问题时通知").select_option("mail")
    dialog.get_by_label("发件邮箱").fill("me@example.com")
    dialog.get_by_label("密码或授权码").fill("mail code")
    dialog.get_by_label("SMTP 服务器").fill(smtp("implicit").place)
    dialog.get_by_label("收件人").fill("ops@example.com")
    button(dialog, "保存").click()
    expect(row).to_contain_text("city=青州 · password=*** · 通知：http://127.0.0.1…（加签）, ops@example.com")

    button(row, "编辑").click()
    button(dialog, "修改此通知").last.click()
    expect(dialog.get_by_label("发件邮箱")).to_have_value("me@example.com")
    dialog.get_by_label("收件人").fill("boss@example.com")
    button(dialog, "保存").click()
    expect(row).to_contain_text("（加签）, boss@example.com")

    (kept,) = (each for each in windrow.schedules(workspace=studio.folder) if each.name == "早报")
    assert ":mail%20code@" in kept.alerts[1]
    assert (kept.enabled, kept.params, kept.alerts[0]["secret"]) == (False, params, "SECsigning")
    answer = studio.get("/api/schedules").text
    assert not [each for each in ("abcdefgh1234", "SECsigning", "code", "tiger") if each in answer]


def test_a_test_alert_reaches_a_mailbox(studio, smtp):
    box = smtp(None)
    studio.call("POST", "/alerts/test", {"alert": {"to": f"mailto://{box.place}?from=a@b.cn&to=ops@b.cn"}})
    assert [envelope.rcpt_tos for envelope, _ in box.mails] == [["ops@b.cn"]]


def test_a_schedule_waits_for_approval_of_an_outside_change(studio, page, serve):
    hook = serve({"*": "{}"})
    flow = studio.flow("- rows: [a]\n")
    timing = {"flow": flow, "name": "held", "every": "1d", "alerts": [hook.url]}
    studio.call("PUT", "/schedules", timing)
    with (studio.folder / flow).open("a", encoding="utf-8") as file:
        file.write("- write_file: held.csv\n")
    (schedule,) = (each for each in windrow.schedules(workspace=studio.folder) if each.name == "held")
    with transaction(Workspace(studio.folder)) as store:
        store.put("held", replace(schedule, due=time.time()))
    assert "changed outside the studio" in until(lambda: hook.requests)[0].body.decode()
    held = schedule_named(studio, "held")
    assert (held["awaits_approval"], held["last_run"]["state"]) == (True, "failed")
    assert not (studio.folder / "held.csv").exists()
    page.get_by_role("link", name="计划", exact=True).click()
    expect(page.locator(".schedule", has_text="held")).to_contain_text("允许之后才会运行")

    windrow.schedule(studio.folder / flow, every="1d", name="by command")
    open_flow(page, studio, flow)
    expect(page.get_by_text("在您允许之前，计划“held”不会运行")).to_be_visible()
    expect(page.get_by_text("计划“by command”仍会照现在的内容运行它")).to_be_visible()
    button(page, "允许并预览").click()
    until(lambda: not schedule_named(studio, "held")["awaits_approval"])
    studio.call("POST", f"/history/{held['last_run']['id']}/resume")
    assert studio.wait(f"/history/{held['last_run']['id']}")["state"] == "complete"


def test_a_scheduled_job_goes_on_when_its_flow_is_edited_here_and_its_alerts_can_be_tested(studio, serve):
    hook, flow = serve({"*": "{}"}), studio.flow("- rows: [a]\n")
    job = studio.call("POST", "/jobs", {"title": "outer"})["path"]
    studio.edit(job, {"op": "replace", "text": f"windrow: 1\nalerts: {hook.url}\nentries:\n- flow: {flow}\n"})
    studio.call("POST", "/alerts/test", {"alert": {"kept": 0}, "job": job})
    assert len(hook.requests) == 1
    studio.call("PUT", "/schedules", {"flow": job, "name": "outer", "every": "1d"})
    studio.edit(flow, {"op": "insert", "at": 1, "steps": [{"name": "python", "options": {"script": "2"}}]})
    assert not schedule_named(studio, "outer")["awaits_approval"]
    (studio.folder / flow).write_text("windrow: 1\nsteps:\n- rows: [a]\n- python: '3'\n", encoding="utf-8")
    assert schedule_named(studio, "outer")["awaits_approval"]


def test_a_jobs_entries_show_while_it_runs_and_an_incomplete_one_resumes(studio, page, serve):
    release = threading.Event()
    site = serve({"/a": lambda asked: release.wait(60) and "<p>a</p>", "/b": Reply("", 500)})
    flow = studio.flow(f"- urls: [{site.url}/a, {site.url}/b]\n- fetch: {{retries: 0}}\n")
    job = studio.approve(write_job(studio.folder, f"- log: begun\n- flow: {flow}", name="watched.yaml").name)
    run = studio.start(job)
    try:
        page.goto(f"{studio.base_url}/#runs?id={run.rpartition('/')[2]}")
        expect(page.get_by_role("row")).to_contain_text(["已完成", f"{flow.removesuffix('.yaml')}运行中"])
    finally:
        release.set()
    assert studio.wait(run)["state"] == "incomplete"
    expect(button(page, "继续")).to_be_visible()


def test_a_deleted_flow_names_its_users_and_leaves_its_name_clean(studio):
    flow = studio.flow("- rows: [a]\n")
    job = write_job(studio.folder, f"- flow: {flow}", name="caller.yaml").name
    studio.call("PUT", "/schedules", {"flow": flow, "name": "of deleted", "every": "1d"})
    studio.wait(studio.start(flow))
    users = studio.call("GET", "/dependents", kind="flow", name=flow)
    assert users == [{"kind": "job", "name": job}, {"kind": "schedule", "name": "of deleted"}]
    studio.call("DELETE", "/flow", flow=flow)
    assert not schedule_named(studio, "of deleted")["enabled"]
    assert len(studio.call("GET", "/history", flow=flow)) == 1
    heir = studio.call(
        "POST", "/flow/name", {"title": flow.removesuffix(".yaml")}, flow=studio.flow("- rows: [b]\n")
    )
    assert (heir["path"], studio.call("GET", "/history", flow=flow)) == (flow, [])
    assert schedule_named(studio, "of deleted")["flow"] != flow


def test_removing_a_held_run_removes_what_waits(flows):
    sinks = "- write_table: {table: t, mode: replace}\n- write_file: out.csv"
    flow = flows.write(f"- rows: [{{a: 1}}, {{a: 2}}]\n{sinks}")
    windrow.run(flow)
    flows.write(f"- rows: [{{a: 3}}, {{a: x}}]\n- convert: {{column: a, to: integer}}\n{sinks}")
    windrow.run(flow)

    def waiting():
        tables = stored(flows.folder, "select name from sqlite_master where name like 't_waiting%'")
        return len(tables), len(list(flows.folder.glob("out*"))) - 1

    assert waiting() == (1, 1)
    windrow.remove_run(flow)
    assert waiting() == (0, 0)
    assert stored(flows.folder, "select count(*) from t") == [(2,)]


def test_replay_is_not_offered_once_the_pages_are_gone(studio, serve):
    flow = studio.flow(f"- fetch: {{url: '{serve({'*': '<p>a</p>'}).url}'}}\n")
    assert studio.wait(run := studio.start(flow))["has_pages"]
    locate(studio.folder / flow).run.trim()
    assert not studio.call("GET", run)["has_pages"]


def test_a_lost_server_is_told_and_no_run_shows_as_running(chromium, start_studio, serve):
    release = threading.Event()
    site = serve({"*": lambda asked: release.wait(60) and "<p>a</p>"})
    with chromium.new_context(locale="zh-CN") as context:
        page = context.new_page()
        with start_studio() as studio:
            id = studio.start(studio.flow(f"- fetch: {{url: '{site.url}'}}\n")).rpartition("/")[2]
            page.goto(f"{studio.address}#runs?id={id}")
            expect(page.locator(".badge")).to_have_text("运行中", timeout=60_000)
            context.set_offline(True)
            expect(page.locator(".badge")).to_have_text("状态未知", timeout=60_000)
            context.set_offline(False)
            expect(page.locator(".badge")).to_have_text("运行中", timeout=60_000)
        expect(page.get_by_text("工作台没有响应")).to_be_visible(timeout=60_000)
        expect(page.locator(".badge")).to_have_text("状态未知")
    release.set()
    windrow.wait(id, workspace=studio.folder)


def test_a_replay_that_would_repeat_appended_rows_is_refused_beforehand(studio, serve):
    site = serve({"/": "<p><b>a</b><i>1</i></p>"})
    steps = "- fetch:\n- extract: {fields: {n: b}}\n- write_table: {table: once, mode: append}\n"
    flow = studio.flow(f"- urls: {site.url}/\n{steps}")
    studio.wait(run := studio.start(flow))
    assert studio.call("POST", f"{run}/replay")["refusal"] is None
    studio.edit(flow, {"op": "update", "at": 2, "values": {"fields": {"n": "i"}}})
    assert "store them twice" in studio.call("POST", f"{run}/replay")["refusal"]


def test_a_kettle_file_that_is_run_directly_depends_on_its_connection(studio):
    studio.call("PUT", "/workspace/connections", {"name": "erp", "value": "sqlite:///erp.db"})
    for name in ("direct.kjb", "only stored.kjb"):
        sql = kettle.step("SQL", sql="select 1", connection="erp")
        kettle.job(studio.folder / name, sql, connection=kettle.connection("sqlite:///old.db", "erp"))
    write_job(studio.folder, "- job: direct.kjb", name="runs kettle.yaml")
    users = studio.call("GET", "/dependents", kind="connections", name="erp")
    studio.call("PUT", "/workspace/connections", {"name": "erp", "value": None})
    assert users == [{"kind": "job", "name": "direct.kjb"}]


def test_a_variable_that_nothing_sets_is_shown_as_kettle_wrote_it(studio):
    flow = studio.write("- rows: [a]\n- write_file: ${OUT}/a.csv\nparams: {OUT: '$${OUT}', other: b}\n")
    assert studio.call("GET", "/flow", flow=flow)["unapproved"] == [{"kind": "path", "text": "${OUT}/a.csv"}]


def test_a_schedule_knows_its_jobs_alerts_and_the_files_that_are_gone(studio):
    inner = studio.flow("  - rows: [a]\n")
    entries = f"- flow: {inner}\n- flow: never-made.yaml\n  enabled: false"
    job = write_job(studio.folder, entries, "alerts: http://127.0.0.1:9/hook", f"job-{inner}").name
    made = studio.call("PUT", "/schedules", {"flow": studio.approve(job), "cron": "0 0 29 2 *"})
    assert (made["job_alerts"], made["missing_files"]) == (["http://127.0.0.1…"], [])
    (studio.folder / inner).unlink()
    (line,) = (each for each in studio.call("GET", "/schedules") if each["flow"] == job)
    studio.call("DELETE", "/schedules", name=line["name"])
    assert line["missing_files"] == [inner]


def test_only_the_latest_run_can_be_resumed(studio):
    flow = studio.flow("  - rows: [a]\n")
    job = studio.approve(write_job(studio.folder, "- fail: no", name=f"job-{flow}").name)
    runs = []
    for _ in range(2):
        runs.append(studio.start(job))
        assert studio.wait(runs[-1])["resumable"]
    assert not studio.call("GET", runs[0])["resumable"]
    assert [each["resumable"] for each in studio.call("GET", "/history", flow=job)] == [True, False]


def test_a_runs_log_names_its_steps_and_a_schedule_tells_of_its_job(studio, page):
    flow = studio.flow("  - rows: [{a: null}]\n  - check: {not_null: a, action: warn}\n")
    run = studio.wait(studio.start(flow))["id"]
    job = write_job(studio.folder, f"- flow: {flow}", "alerts: http://127.0.0.1:9/hook", f"job-{flow}").name
    name = studio.call("PUT", "/schedules", {"flow": studio.approve(job), "cron": "0 0 29 2 *"})["name"]
    page.get_by_role("link", name="运行", exact=True).click()
    page.locator(f"a[href*='{run}']").first.click()
    page.get_by_role("tab", name="日志").click()
    expect(page.locator("pre.mono")).to_contain_text("警告：校验数据: ")
    (studio.folder / flow).unlink()
    page.get_by_role("link", name="计划", exact=True).click()
    row = page.locator(".schedule", has_text=job)
    expect(row).to_contain_text(f"它要运行的文件不存在：{flow}")
    row.get_by_role("button", name="编辑").click()
    expect(page.get_by_role("dialog")).to_contain_text("作业本身设有通知，同样会发送：http://127.0.0.1…")
    studio.call("DELETE", "/schedules", name=name)
