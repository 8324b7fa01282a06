import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from steps.test_declarations import example_flow
from support.scrapy_projects import write_project
from support.sites import Reply

from windrow.steps.registry import step_class, step_groups


def counts(preview, key):
    return [step["counts"] and step["counts"][key] for step in preview["steps"]]


def test_every_step_has_its_rows_and_counts_and_nothing_is_written(studio):
    flow = studio.flow("""  - rows: [{n: ' 1'}, {n: '2'}, {n: 面议}, {n: '2'}]
  - trim: n
  - write_file: never.csv
  - convert: {column: n, to: integer}
  - dedupe:
  - limit: 1
""")
    preview = studio.preview(flow, step=1)
    assert counts(preview, "emitted") == [4, 4, 4, 3, 2, 1]
    assert counts(preview, "failed") == [0, 0, 0, 1, 0, 0]
    table = preview["table"]
    assert (table["changed"], table["reads"], table["writes"]) == ({"n": [0]}, ["n"], ["n"])
    assert table["columns"][0]["top"][0] == {"value": "2", "times": 2}
    assert studio.preview(flow, step=3)["table"]["failures"][0]["input"] == {"n": "面议"}
    assert not (studio.folder / "never.csv").exists()


@pytest.mark.parametrize("wrong", ["trim: missing", "replace: {column: a}", "nonsense: 1", "python: 'def'"])
def test_a_wrong_step_is_named_and_those_above_it_still_show(studio, wrong):
    preview = studio.preview(studio.flow(f"  - rows: [{{a: x}}]\n  - {wrong}\n  - trim: a\n"))
    assert [bool(step["problems"]) for step in preview["steps"]] == [False, True, False]
    assert (preview["table"]["step"], preview["table"]["values"]) == (0, [["x"]])


def test_a_post_is_sent_only_once_a_step_is_there_to_read_it(studio, serve):
    site = serve({"*": "<p>x</p>"})
    steps = f"  - rows: [{{q: tea}}]\n  - fetch: {{url: {site.url}, form: {{q: '{{q}}'}}}}\n"
    assert "only a real run" in studio.preview(studio.flow(steps))["steps"][1]["warnings"][0]
    assert not site.requests
    assert studio.preview(studio.flow(steps + "  - extract:\n"), step=1)["table"]["pages"]


def test_a_table_does_not_wait_for_the_steps_below(studio, serve):
    site = serve({"*": "<p>x</p>"})
    flow = studio.flow(f"  - urls: {site.url}\n  - fetch:\n")
    assert counts(studio.preview(flow, step=0, wanted="table"), "emitted") == [1, None]
    assert not site.requests
    assert counts(studio.preview(flow, step=0, wanted="counts"), "emitted") == [1, 1]


def test_branches_outputs_and_sub_flows(studio):
    inner = studio.write("  - rows: [{n: 0}]\n  - derive: {twice: n * 2}\n")
    flow = studio.flow(f"""  - rows: [{{n: 1, name: one}}]
    id: names
  - rows: [{{n: 1}}, {{n: 9}}]
  - route: {{big: n > 5}}
  - call: {inner}
  - join: {{on: n, from: [call, names]}}
""")
    assert studio.rows(flow) == [{"n": "1", "twice": "2", "name": "one"}]
    assert studio.rows(flow, step=2, output="big") == [{"n": "9"}]


def test_an_endless_source_and_a_large_list_stay_within_the_budget(studio, serve):
    site = serve({"*": "<p>x</p>"})
    flow = studio.flow(f"  - range: {{into: n}}\n  - fetch: '{site.url}/{{n}}'\n")
    preview = studio.preview(flow, rows=50, requests=4)
    assert counts(preview, "emitted")[1] == len(site.paths) == 4
    assert counts(preview, "emitted")[0] == 50
    assert preview["table"]["partial"]


def test_pages_are_fetched_again_only_on_request(studio, serve):
    site = serve({"/": ["<p>old</p>", "<p>new</p>"]})
    flow = studio.flow(f"  - urls: {site.url}\n  - fetch:\n  - extract: {{text: p}}\n  - select: text\n")
    assert studio.rows(flow) == [{"text": "old"}]
    assert studio.call("POST", "/preview", {"flow": flow}, recompute=True)["table"]["values"] == [["old"]]
    assert studio.call("POST", "/preview", {"flow": flow}, refetch=True)["table"]["values"] == [["new"]]


def test_a_changed_file_is_read_again(studio):
    flow = studio.flow("  - read_file: changing.csv\n")
    for text in ("1", "22"):
        (studio.folder / "changing.csv").write_text(f"a,b\n{text},x\n", encoding="utf-8")
        assert studio.rows(flow) == [{"a": text, "b": "x"}]


def test_an_edited_spider_is_run_again(studio):
    spider = """
        class Shop(scrapy.Spider):
            name = "shop"

            async def start(self):
                yield {"city": CITY}
    """
    flow = studio.flow("  - scrapy: {project: project, spider: shop}\n")
    for city in ("Wuhan", "Xiamen"):
        write_project(studio.folder, spider, f"CITY = {city!r}")
        assert studio.rows(flow) == [{"city": city}]


def test_later_requests_have_the_cookies_and_the_limits_of_a_run(studio, serve):
    other = serve({"*": "<p>private</p>"}, host="127.0.0.2")
    site = serve(
        {
            "/": Reply(f"<a href=/own></a><a href={other.url}/></a>", headers={"set-cookie": "s=1"}),
            "/own": lambda request: f"<p>{request.headers['cookie']}</p>",
        }
    )
    flow = studio.flow(f"""  - urls: {site.url}
  - fetch:
  - extract: {{each: a, fields: {{link: "@href"}}}}
  - fetch: "{{link}}"
  - extract: {{fields: {{text: p}}, keep: []}}
""")
    assert studio.rows(flow) == [{"text": "s=1"}]
    assert "private address" in studio.preview(flow, step=3)["table"]["failures"][0]["cause"]
    assert not other.requests


def test_a_cell_leads_back_to_its_element(studio, serve):
    site = serve({"/": "<li><b>价：1</b></li><li><b>价：2</b></li><li><b>价：3</b></li>"})
    flow = studio.flow(f"""  - urls: {site.url}
  - fetch:
  - extract: {{each: li, fields: {{raw: b}}}}
  - limit: {{skip: 1}}
  - strip_label: {{column: raw, into: bare}}
  - rename: {{bare: price}}
  - sort: {{by: [{{column: price, descending: true}}]}}
""")
    history = studio.call("POST", "/preview/cell", {"flow": flow}, row=0, column="price")
    stages = [(stage["column"], stage["value"]) for stage in history["stages"]]
    assert stages == [("raw", "价：3"), ("raw", "价：3"), ("bare", "3"), ("price", "3"), ("price", "3")]
    assert history["origin"].items() >= {"each": "li", "selector": "b", "record": 2}.items()


@pytest.mark.parametrize("ending", ["cancel", "edit"])
def test_a_runaway_script_can_be_stopped(studio, ending):
    sign = studio.folder / f"{ending}.txt"
    script = f"open('{sign.name}', 'w').close()\\nwhile True: pass\\n1"
    flow = studio.flow(f'  - rows: [{{a: x}}]\n  - python: {{script: "{script}", into: b, timeout: 600}}\n')
    with ThreadPoolExecutor() as threads:
        stuck = threads.submit(studio.post, "/api/preview", json={"flow": flow})
        while not (sign.exists() or stuck.done()):
            time.sleep(0.05)
        if ending == "cancel":
            studio.call("DELETE", "/preview", flow=flow)
            assert stuck.result().status_code == 409
        studio.edit(flow, {"op": "update", "at": 1, "values": {"script": "a * 2"}})
        assert studio.rows(flow) == [{"a": "x", "b": "xx"}]
        assert stuck.result().status_code == 409


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("example", ["crawl", "clean"])
def test_the_examples_preview_cleanly(studio, example, language):
    start = {"kind": "example", "value": example}
    flow = studio.post("/api/flows", json=start, headers={"accept-language": language}).json()["path"]
    preview = studio.preview(flow, requests=3)
    assert not any(step["problems"] for step in preview["steps"])
    assert set(counts(preview, "failed")) == {0}
    assert preview["table"]["height"] == (3 if example == "crawl" else 4)


@pytest.mark.parametrize("name", step_groups())
def test_every_step_previews_its_example(studio, practice_url, request, name):
    example = step_class(name).about.example
    folder = studio.folder / f"example-{name}"
    redis = request.getfixturevalue("redis_url") if "${redis}" in example.step else ""
    files = {"flow.yaml": example_flow(name, {"site": practice_url, "redis": redis}), **example.files}
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text, encoding="utf-8")
    before = set(folder.rglob("*"))
    preview = studio.preview(studio.approve(f"{folder.name}/flow.yaml"), requests=50)
    assert set(folder.rglob("*")) == before
    # A preview stores nothing, so it cannot read what an earlier step would have stored, nor run a flow.
    if "write_" not in example.setup and "run_sql" not in example.setup:
        assert [step["problems"] for step in preview["steps"] if step["problems"]] == []
        assert preview["table"]["height"] == (0 if name == "run_flow" else len(example.after))


def test_the_palette_has_every_step_with_its_pinyin(studio):
    steps = {
        step["name"]: step
        for step in studio.get("/api/steps", headers={"accept-language": "zh"}).json()["steps"]
    }
    assert list(steps) == list(step_groups())
    assert {"替换", "replace", "tihuan", "th"} <= set(steps["replace"]["search"].split("\n"))
    assert steps["replace"]["options"]["properties"]["find"]["title"] == "查找"


def test_a_correction_that_an_earlier_step_undoes_is_told_at_its_step(studio):
    steps = "- range: {end: 5000}\n- correct: [{column: value, old: 3, new: 0}, {column: value, old: -3, new: 0}]\n"
    (warning,) = studio.preview(studio.flow(steps))["steps"][1]["warnings"]
    assert "value: -3 → 0" in warning


@pytest.mark.parametrize("last", ["trim: n, enabled: false", "rename: null"])
def test_a_step_without_rows_shows_those_that_it_reads_not_another_branchs(studio, last):
    flow = studio.flow(f"""  - rows: [{{n: 1}}, {{n: 2}}, {{n: 3}}]
  - route: {{low: n < 2, high: n > 2}}
  - {{write_file: never.csv, from: route.low}}
  - {{{last}, from: route.high}}
""")
    assert studio.rows(flow, step=3) == [{"n": "3"}]


def test_the_rows_that_go_into_a_lookup_are_those_of_its_first_table(studio):
    flow = studio.flow("""  - rows: [{a: x, b: 1}, {a: y, b: 2}, {a: z, b: 3}]
    id: names
  - rows: [{a: x}, {a: y}]
    id: sales
  - lookup: {on: a}
    from: [sales, names]
""")
    assert counts(studio.preview(flow), "rows_in")[2] == 2
    assert studio.wait(studio.start(flow))["steps"]["lookup"]["rows_in"] == 2


def test_a_month_is_a_bound_for_dates(studio):
    asked = (
        studio.get("/api/preview/bound", params={"kind": "date", "text": f"2020年{n}月"}) for n in (2, 13)
    )
    assert [each.status_code for each in asked] == [200, 400]
