from playwright.sync_api import expect
from support.jobs import stored, write_job
from support.listings import Listing
from support.screen import button
from support.sites import Reply

import windrow


def test_a_run_outlives_the_studio_and_can_be_paused_and_resumed(start_studio, serve):
    pace = {"delay": 0.3}
    site = serve({"*": lambda request: Reply(f"<p>{request.path}</p>", **pace)})
    with start_studio() as studio:
        flow = studio.flow(f"""  - range: {{end: 400, into: n}}
  - fetch: "{site.url}/{{n}}"
  - extract: {{fields: {{path: p}}, keep: []}}
  - write_file: paths.csv
""")
        run = studio.start(flow)
        assert studio.post("/api/history", json={"flow": flow, "interactive": True}).status_code == 409
        going = studio.wait(run, lambda status: status["rows"])
        assert going["steps"]["fetch"]["emitted"] >= going["rows"]
        assert studio.call("GET", f"{run}/first-rows")["values"][0][0] == "/1"
        assert studio.get(f"/api{run}/table").status_code == 409
        pages = going["pages"]
    with start_studio() as studio:
        assert studio.wait(run, lambda status: status["pages"] > pages)["state"] == "running"
        studio.call("POST", f"{run}/pause")
        assert studio.wait(run)["state"] == "paused"
        pace.clear()
        studio.call("POST", f"{run}/resume")
        status = studio.wait(run)
        assert (status["state"], status["rows"]) == ("complete", 400)
        (delivery,) = status["deliveries"]
        assert (delivery["name"], delivery["downloadable"]) == ("paths.csv", True)
        file = studio.get(f"/api{run}/file", params={"target": delivery["target"]})
        assert file.content.decode("utf-8-sig").split() == ["path", *(f"/{n}" for n in range(1, 401))]
        assert studio.get(f"/api{run}/file", params={"target": flow}).status_code == 404


def test_results_are_browsed_searched_queried_and_exported(studio):
    flow = studio.flow(
        "  - range: {end: '${last}', into: n}\n  - template: {text: '第{n}名', into: 名次}\nparams: {last: 1}\n"
    )
    studio.wait(run := studio.start(flow, params={"last": "120000"}))
    window = studio.call("GET", f"{run}/table", start=49_999, count=2)
    assert (window["height"], window["values"][0]) == (120_000, ["50000", "50001"])
    assert studio.call("GET", f"{run}/table", search="第119999")["values"] == [
        ["119999"],
        ["第119999名"],
    ]
    assert studio.call("GET", f"{run}/table", search="nothing")["height"] == 0
    assert studio.call("GET", f"{run}/table/cell", row=119_999, column="名次") == "第120000名"
    sql = "select count(*) as 行数 from input where n > 100"
    exported = studio.get(f"/api{run}/table/export", params={"sql": sql, "format": "csv"})
    assert exported.content.decode("utf-8-sig").split() == ["行数", "119900"]
    assert (
        "nope" in studio.get(f"/api{run}/table", params={"sql": "select nope from input"}).json()["message"]
    )


def test_nested_values_stay_nested_in_a_json_export(studio):
    flow = studio.flow("  - rows: [{tags: [a, b]}]\n")
    studio.wait(run := studio.start(flow))
    assert studio.call("GET", f"{run}/table/export", format="json") == [{"tags": ["a", "b"]}]
    assert studio.call("GET", f"{run}/table", sql="select count(tags) from input")["values"] == [["1"]]


def test_a_failed_row_comes_with_its_cause_and_page(studio, serve):
    site = serve({"/1": "<p>fine</p>", "/2": Reply("<h1>Gone away</h1>", 404)})
    flow = studio.flow(f"  - range: {{end: 2, into: n}}\n  - fetch: '{site.url}/{{n}}'\n")
    status = studio.wait(run := studio.start(flow))
    assert (status["state"], status["failed"]) == ("incomplete", 1)
    renamed = studio.call("POST", "/flow/name", {"title": "a/new: name"}, flow=flow)["path"]
    assert renamed == "a new name.yaml"
    assert studio.call("GET", run)["flow"] == renamed
    (failure,) = studio.call("GET", f"{run}/failures")
    assert ("404" in failure["cause"], failure["input"]) == (True, {"n": "2"})
    assert "Gone away" in studio.call("GET", "/page", flow=renamed, page=failure["page"])["html"]


def test_a_wrong_flow_is_refused_before_it_starts(studio):
    flow = studio.flow("  - rows: [{a: 1}]\n  - trim: b\n")
    assert 'column "b"' in studio.post("/api/history", json={"flow": flow}).json()["message"]
    assert studio.call("GET", "/history", flow=flow) == []


def test_the_latest_run_of_each_flow_and_job_is_listed(start_studio):
    with start_studio() as studio:
        flow = studio.flow("  - rows: [{a: 1}]\n")
        job = write_job(studio.folder, f"- flow: {flow}")
        windrow.run(studio.folder / flow)
        inner = windrow.run(job).entries[0].run
        listed = studio.call("GET", "/history", latest=True)
        assert [(each["flow"], each["kind"]) for each in listed] == [(flow, "flow"), (job.name, "job")]
        assert listed[0]["id"] == inner
        assert studio.call("GET", "/history", latest=True, flow=job.name) == listed[1:]
        assert studio.call("GET", f"/history/{listed[1]['id']}")["entries"][0]["run"] == inner


def test_a_renamed_flow_keeps_its_schedule_and_its_approved_caller(studio):
    flow = studio.flow("  - rows: [{a: 1}]\n")
    job = write_job(studio.folder, f"- flow: {flow}").name
    shown = studio.get("/api/runnable", params={"path": job}).json()
    review = {"path": job, "version": shown["version"], "powers": shown["unapproved"]}
    studio.call("POST", "/runnable/approve", review)
    studio.call("PUT", "/schedules", {"flow": flow, "cron": "0 9 1 1 *"})
    renamed = studio.call("POST", "/flow/name", {"title": "called"}, flow=flow)["path"]
    assert {each["flow"] for each in studio.call("GET", "/schedules")} & {flow, renamed} == {renamed}
    assert studio.wait(studio.start(job))["state"] == "complete"


def doubted_upsert(studio):
    flow = studio.flow("  - read_file: in.csv\n  - write_table: {table: t, mode: upsert, key: id}\n")
    for price in ("5", ""):
        rows = "".join(f"{n},{price}\n" for n in range(30))
        (studio.folder / "in.csv").write_text(f"id,price\n{rows}", encoding="utf-8")
        status = studio.wait(run := studio.start(flow))
    return run, status


def test_waiting_rows_are_exported_and_accepting_them_asks_first(studio):
    run, status = doubted_upsert(studio)
    assert (status["held"], status["waiting_sinks"]) == (True, ["write_table"])
    assert len(studio.get(f"/api{run}/waiting").text.splitlines()) == 30
    assert [each["destroys"] for each in studio.call("GET", f"{run}/effect")] == [True]
    refused = studio.post(f"/api{run}/accept")
    assert (refused.status_code, "overwrite 30" in refused.text) == (409, True)
    assert studio.post(f"/api{run}/accept", params={"yes": True}).json()["accepted"]
    assert studio.call("GET", run)["waiting_sinks"] == []


def test_a_runs_page_shows_the_effect_before_it_accepts(studio, page):
    _, status = doubted_upsert(studio)
    page.goto(f"{studio.base_url}/#runs?id={status['id']}")
    with page.expect_download() as download:
        button(page, "暂存的行").click()
    assert download.value.suggested_filename.endswith(".xlsx")
    button(page, "确认此结果").click()
    expect(page.get_by_role("dialog")).to_contain_text("覆盖现有的 30 行")
    assert stored(studio.folder, "select count(price) from t") == [(30,)]
    button(page, "覆盖").click()
    expect(page.get_by_text("已确认。当时的问题")).to_be_visible()
    assert stored(studio.folder, "select count(price) from t") == [(0,)]


def test_a_runs_page_shows_the_sites_count_and_reads_a_short_list_again(studio, serve, page):
    listing = Listing(count="total", fault="capped", broken=True)
    steps = listing.steps(serve({"/list": listing}).url)
    status = studio.wait(studio.start(studio.flow(f"{steps}\n")))
    page.goto(f"{studio.base_url}/#runs?id={status['id']}")
    expect(page.locator(".notice.info")).to_contain_text("网站列出 47 条，取得 30 条")
    listing.broken = False
    button(page, "重新抓取不完整的列表").click()
    expect(page.locator(".notice.info")).to_contain_text("网站列出 47 条，取得 47 条", timeout=30_000)
