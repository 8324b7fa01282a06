"""Recording a flow's test, and running it where there is no site, secret or target."""

import json
import shutil
import subprocess
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest
from support.sites import Reply

import windrow
from windrow import FlowError, WindrowError
from windrow.engine.config import write_config
from windrow.flow.workspace import Workspace

PASSWORD, KEY, TYPED, SESSION = (
    "hunter2-pass",
    "key-from-the-env",
    "typed-into-the-flow",
    "session-0123456789",
)
SHOP = """
- fetch: {url: "${env.SHOP}/list?api_key=TYPED", next: a.next, headers: {x-key: "${env.SHOP_KEY}"}}
- extract: {each: li, fields: {name: a, link: "a::attr(href)"}, keep: []}
- fetch: {url: "{link}?sig=${secret.PASSWORD}"}
- extract: {fields: {price: b}, keep: [name]}
- convert: {column: price, to: integer}
- write_table: {db: warehouse, table: teas, mode: upsert, key: name}
""".replace("TYPED", TYPED)


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.fixture
def shop(flows, serve, monkeypatch):
    def page(names, more=""):
        links = "".join(f'<li><a href="/tea/{n}">{name}</a></li>\r\n' for n, name in names)
        body = f'<meta charset="gbk"><p>{PASSWORD} {SESSION} {KEY}</p><ul>{links}</ul>{more}'
        return Reply(body.encode("gbk"), headers={"set-cookie": f"sid={SESSION}"})

    routes = {
        "/list": page([(1, "龙井"), (2, "普洱")], '<a class="next" href="/2">下一页</a>'),
        "/2": page([(3, "毛尖")]),
    }
    site = serve(routes | {f"/tea/{n}": f"<h1>茶 {n}</h1><b>{n}0</b><i>{n}5</i>" for n in (1, 2, 3)})
    monkeypatch.setenv("SHOP", site.url)
    monkeypatch.setenv("SHOP_KEY", KEY)
    windrow.set_secret("PASSWORD", PASSWORD, workspace=flows.folder)
    windrow.set_connection("warehouse", "sqlite:///warehouse.db", workspace=flows.folder)
    assert windrow.run(flows.write(SHOP)).status == "complete"
    return site


def test_a_recorded_test_passes_in_a_clean_clone(flows, shop, monkeypatch, tmp_path_factory):
    asked = len(shop.requests)
    assert flows.cli("test", "flow.yaml", "--record").returncode == 0
    stored = files_in(flows.folder / "flow.tests")
    assert not [
        secret for secret in (PASSWORD, KEY, TYPED, SESSION) if secret.encode() in b"".join(stored.values())
    ]
    assert stored["default/expected.jsonl"].decode().splitlines()[0] == '{"name":"龙井","price":10}'

    clone = tmp_path_factory.mktemp("clone")
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "core.autocrlf=true"]
    for command in (
        ["init"],
        ["add", "flow.yaml", "flow.tests"],
        ["commit", "-m", "a"],
        ["clone", ".", clone],
    ):
        subprocess.run([*git, *command], cwd=flows.folder, check=True, capture_output=True)
    monkeypatch.delenv("SHOP")
    monkeypatch.delenv("SHOP_KEY")
    flows.folder, before = clone, files_in(clone)
    tested, checked = flows.cli("test"), flows.cli("check", ".")
    assert (tested.returncode, tested.stdout.split()[1:]) == (0, ["passed,", "3", "rows."])
    assert checked.returncode == 0
    assert "the secret PASSWORD" in checked.stdout and "the connection warehouse" in checked.stdout
    assert (files_in(clone), len(shop.requests)) == (before, asked)


def test_a_difference_is_shown_and_can_be_taken_over(flows, shop):
    flow = flows.folder / "flow.yaml"
    windrow.record_test(flow)
    edit(flow, "price: b", "price: i")
    done = flows.cli("test", "flow.yaml")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert ["row", "column", "expected", "now"] in lines and ["2", "price", "20", "25"] in lines
    assert flows.cli("test", "--update").returncode == 0

    edit(flow, "to: integer", "to: text")
    (tested,) = windrow.run_tests(flow)
    assert tested.differences["expected.jsonl"].changes.row(0) == (1, "price", "15", '"15"')
    edit(flow, "?sig=", "?signature=")
    (tested,) = windrow.run_tests(flow)
    assert tested.problems[0] == "fetch_2: 3 row(s) failed, where 0 should."
    assert "/tea/1?signature=" in tested.problems[1]
    assert "nothing to test" in windrow.run_tests(flow, update=True)[0].problems[0]


def test_recording_again_changes_only_what_changed(flows, shop):
    flow = flows.folder / "flow.yaml"
    before = files_in(windrow.record_test(flow).folder)
    shop.routes["/tea/2"] = "<h1>茶 2</h1><b>21</b><i>25</i>"
    windrow.run(flow)
    after = files_in(windrow.record_test(flow).folder)
    changed = sorted(name for name in before | after if before.get(name) != after.get(name))
    assert [name[:11] for name in changed] == ["expected.js", "pages/tea-2", "test.json"]


def test_a_test_has_only_the_first_pages(flows, shop):
    tested = windrow.record_test(flows.folder / "flow.yaml", name="short", pages=1)
    assert (tested.passed, tested.rows, len(list(tested.folder.glob("pages/*")))) == (True, 1, 2)


def test_small_files_are_copied_so_that_reading_them_is_tested(flows):
    (flows.folder / "inbox").mkdir()
    (flows.folder / "inbox/a.csv").write_bytes("名称,数量\r\n龙井,2\r\n普洱,1\r\n".encode("gbk"))
    flow = flows.write("- read_file: inbox/*.csv\n- sort: 数量\n- write_file: out.csv")
    windrow.run(flow)
    windrow.record_test(flow)
    shutil.rmtree(flows.folder / "inbox")
    (flows.folder / "out.csv").unlink()
    assert windrow.run_tests(flow)[0].passed and not (flows.folder / "out.csv").exists()
    edit(flow, "- sort: 数量", "- trim: 数量")
    assert windrow.run_tests(flow)[0].problems == ["expected.jsonl: the rows are in another order."]
    edit(flow, "inbox/*.csv", "{path: inbox/*.csv, file_column: file}")
    assert windrow.run_tests(flow)[0].differences["expected.jsonl"].columns_added == ["file"]


def test_rows_that_are_all_gone_are_not_taken_for_columns_that_are(flows):
    flow = flows.write("- rows: [{n: 1}]\n- filter: n > 0")
    windrow.run(flow)
    windrow.record_test(flow)
    flow.write_text(flow.read_text("utf-8").replace("n > 0", "n > 5"), "utf-8")
    (tested,) = windrow.run_tests(flow)
    (difference,) = tested.differences.values()
    assert (tested.passed, difference.removed.height, difference.columns_removed) == (False, 1, [])


def test_rows_from_elsewhere_are_recorded_with_their_types(flows, tmp_path_factory):
    row = {
        "day": date(2024, 3, 5),
        "at": datetime(2024, 3, 5, 8),
        "price": Decimal("1.50"),
        "share": 1.0,
        "raw": b"\xff",
    }
    outside = tmp_path_factory.mktemp("outside") / "a.parquet"
    pl.DataFrame([row | {"tags": [n]} for n in range(9)]).write_parquet(outside)
    flow = flows.write(
        f"- read_file: '{outside}'\n- python: {{into: got, script: 'repr(row)'}}\n- select: got"
    )
    first = windrow.run(flow).dicts()[0]
    tested = windrow.record_test(flow, rows=2)
    outside.unlink()
    assert json.loads((tested.folder / "expected.jsonl").read_text("utf-8").splitlines()[0]) == first
    assert [(each.passed, each.rows) for each in windrow.run_tests(flows.folder)] == [(True, 2)]


def test_each_branch_is_tested_and_no_database_is_opened(flows):
    db = "db: 'sqlite:///shop.db'"
    flows.run(f"- rows: [{{id: 1, n: '5'}}, {{id: 2, n: x}}]\n- write_table: {{{db}, table: stock}}")
    steps = f"""
    - run_sql: {{{db}, sql: "create table if not exists log (n text)"}}
    - read_table: {{{db}, table: stock}}
    - convert: {{column: n, to: integer}}
    - lookup_table: {{{db}, query: "select count(*) as known from stock where id = {{id}}"}}
    - write_file: {{path: rejects.csv, from: convert.errors, id: rejects}}
    - write_file: {{path: good.csv, from: lookup_table}}
    """
    flows.run(steps)
    flow = flows.folder / "flow.yaml"
    assert windrow.record_test(flow).rows == 3
    (flows.folder / "shop.db").unlink()
    edit(flow, "to: integer", "to: text")
    (tested,) = windrow.run_tests(flow)
    assert sorted(tested.differences) == ["expected/lookup_table.jsonl", "expected/rejects.jsonl"]
    assert not (flows.folder / "shop.db").exists()
    edit(flow, "table: stock}", "table: stock, id: other}")
    assert "The test has no input for it" in windrow.run_tests(flow)[0].problems[0]


def test_the_clock_the_seed_and_parameters_are_the_runs_and_nothing_is_known(flows):
    steps = "- range: ${count}\n- derive: {at: now(), luck: rand(), day: \"'${date.today}'\"}\n- only_new: value\n- write_table: t"
    flow = flows.write(steps, top="params: {count: }")
    windrow.run(flow, {"count": 3})
    assert windrow.record_test(flow).rows == 3
    windrow.rename(flow, "other")
    assert [(each.folder.parent.name, each.passed) for each in windrow.run_tests(flows.folder)] == [
        ("other.tests", True)
    ]


def test_a_test_asks_no_model(flows, serve):
    model = serve({})
    flow = flows.write(
        "- rows: [{text: 中标人：青禾农业有限公司}]\n- find_fields: {column: text, fields: {中标人: text, 项目名称: text}}"
    )
    windrow.run(flow)
    for name, value in (("model_url", model.url), ("model", "any")):
        write_config(Workspace(flows.folder), name, value)
    assert (windrow.record_test(flow).passed, model.requests) == (True, [])
    with pytest.raises(WindrowError, match="did not answer"):
        windrow.run(flow)


def test_what_cannot_be_tested_says_why(flows):
    flow = flows.write("- range: 2")
    with pytest.raises(FlowError, match="There is no test"):
        windrow.run_tests(flows.folder)
    windrow.run(flow)
    with pytest.raises(FlowError, match="cannot name a folder"):
        windrow.record_test(flow, name="../up")
    folder = windrow.record_test(flow).folder

    def problem():
        return windrow.run_tests(flows.folder)[0].problems[0]

    edit(flow, "range: 2", "range: 2\n  - filter: value > 9")
    with pytest.raises(WindrowError, match="nothing to test"):
        windrow.record_test(flow)
    assert [each.name for each in folder.parent.iterdir()] == ["default"]
    (folder / "expected.jsonl").write_text("<<<<<<< HEAD\n", "utf-8")
    assert "expected.jsonl is damaged" in problem()
    edit(folder / "test.json", '"format": 1', '"format": 2')
    assert "from a newer Windrow" in problem()
    flow.unlink()
    assert "flow.yaml: The flow cannot be read" in problem()
