from support.sites import Reply


def ended(status):
    return status["state"] not in ("starting", "running", "stopping")


def test_a_run_outlives_the_studio_and_can_be_paused_and_resumed(start_studio, serve):
    pace = {"delay": 0.3}
    site = serve({"*": lambda request: Reply(f"<p>{request.path}</p>", **pace)})
    with start_studio() as studio:
        flow = studio.flow(f"""  - range: {{end: 400, into: n}}
  - fetch: "{site.url}/{{n}}"
  - extract: {{fields: {{path: p}}, keep: []}}
  - write_file: paths.csv
""")
        studio.call("POST", "/runs", {"flow": flow})
        assert studio.post("/api/runs", json={"flow": flow}).status_code == 409
        going = studio.wait(flow, lambda status: status["rows"])
        assert studio.call("GET", "/runs/first-rows", flow=flow, run=going["id"])["values"][0][0] == "/1"
        pages = going["pages"]
    with start_studio() as studio:
        assert studio.wait(flow, lambda status: status["pages"] > pages)["state"] == "running"
        studio.call("POST", "/runs/stop", flow=flow)
        assert studio.wait(flow, ended)["state"] == "paused"
        pace.clear()
        studio.call("POST", "/runs", {"flow": flow, "resume": True})
        status = studio.wait(flow, lambda status: status["state"] != "paused" and ended(status))
        assert (status["state"], status["rows"]) == ("complete", 400)
        file = studio.get("/api/runs/file", params={"flow": flow, "run": status["id"], "target": "paths.csv"})
        assert file.content.decode("utf-8-sig").split() == ["path", *(f"/{n}" for n in range(1, 401))]
        other = studio.get("/api/runs/file", params={"flow": flow, "run": status["id"], "target": flow})
        assert other.status_code == 404


def test_results_are_browsed_searched_queried_and_exported(studio):
    flow = studio.flow(
        "  - range: {end: '${last}', into: n}\n  - template: {text: '第{n}名', into: 名次}\nparams: {last: 1}\n"
    )
    studio.call("POST", "/runs", {"flow": flow, "params": {"last": "120000"}})
    view = {"flow": flow, "run": studio.wait(flow, ended)["id"]}
    window = studio.call("GET", "/runs/rows", **view, start=49_999, count=2)
    assert (window["height"], window["values"][0]) == (120_000, ["50000", "50001"])
    assert studio.call("GET", "/runs/rows", **view, search="第119999")["values"] == [
        ["119999"],
        ["第119999名"],
    ]
    assert studio.call("GET", "/runs/rows", **view, search="nothing")["height"] == 0
    assert studio.call("GET", "/runs/cell", **view, row=119_999, column="名次") == "第120000名"
    sql = "select count(*) as 行数 from input where n > 100"
    exported = studio.get("/api/runs/export", params={**view, "sql": sql, "format": "csv"})
    assert exported.content.decode("utf-8-sig").split() == ["行数", "119900"]
    assert (
        "nope"
        in studio.get("/api/runs/rows", params={**view, "sql": "select nope from input"}).json()["message"]
    )


def test_nested_values_stay_nested_in_a_json_export(studio):
    flow = studio.flow("  - rows: [{tags: [a, b]}]\n")
    studio.call("POST", "/runs", {"flow": flow})
    view = {"flow": flow, "run": studio.wait(flow, ended)["id"]}
    assert studio.call("GET", "/runs/export", **view, format="json") == [{"tags": ["a", "b"]}]
    assert studio.call("GET", "/runs/rows", **view, sql="select count(tags) from input")["values"] == [["1"]]


def test_a_failed_row_comes_with_its_cause_and_page(studio, serve):
    site = serve({"/1": "<p>fine</p>", "/2": Reply("<h1>Gone away</h1>", 404)})
    flow = studio.flow(f"  - range: {{end: 2, into: n}}\n  - fetch: '{site.url}/{{n}}'\n")
    studio.call("POST", "/runs", {"flow": flow})
    status = studio.wait(flow, ended)
    assert (status["state"], status["failed"]) == ("incomplete", 1)
    renamed = studio.call("POST", "/flow/name", {"title": "a/new: name"}, flow=flow)["path"]
    assert renamed == "a new name.yaml"
    (failure,) = studio.call("GET", "/runs/failures", flow=renamed, run=status["id"])
    assert ("404" in failure["cause"], failure["input"]) == (True, {"n": "2"})
    assert "Gone away" in studio.call("GET", "/page", flow=renamed, page=failure["page"])["html"]


def test_a_wrong_flow_is_refused_before_it_starts(studio):
    flow = studio.flow("  - rows: [{a: 1}]\n  - trim: b\n")
    assert 'column "b"' in studio.post("/api/runs", json={"flow": flow}).json()["message"]
    assert studio.call("GET", "/runs/latest", flow=flow) is None
