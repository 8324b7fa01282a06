import json
import subprocess
import sys

import pytest
from support.record_sites import register, shop

import windrow
from windrow.errors import FlowError, WindrowError

NUMBERS = [2, 9, 1, 4, 3]


def command(*arguments):
    program = [sys.executable, "-m", "windrow", "grab"]
    return subprocess.run([*program, *map(str, arguments)], capture_output=True, encoding="utf-8")


def rows_of_flow(flow, tmp_path):
    result = windrow.run(flow, keep_rows=True, workspace=tmp_path)
    assert result.status == "complete", result.problems
    return result.dicts()


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"商品{n}.html" for n in NUMBERS]
    for n, path in zip(NUMBERS, paths, strict=True):
        path.write_text(shop(n)[0], encoding="gb18030" if n % 2 else "utf-8")
    return paths


@pytest.fixture
def site(serve):
    return serve({f"/{n}": register(n)[0].replace("gb2312", "utf-8") for n in NUMBERS})


def test_saved_pages_give_a_row_each_in_order_and_so_does_their_flow(files, tmp_path):
    grabbed = windrow.grab(files, examples=shop(2)[1], save=tmp_path / "shop.yaml")
    assert (grabbed.rows, grabbed.exit_code) == ([shop(n)[1] for n in NUMBERS], 0)
    assert rows_of_flow(tmp_path / "shop.yaml", tmp_path) == grabbed.rows


def test_addresses_are_asked_for_once_and_need_no_example(site, tmp_path):
    grabbed = windrow.grab([f"{site.url}/{n}" for n in NUMBERS], save=tmp_path / "firms.yaml")
    assert [row["电话"] for row in grabbed.rows] == [register(n)[1]["电话"] for n in NUMBERS]
    assert sorted(site.paths) == sorted(f"/{n}" for n in NUMBERS)
    assert rows_of_flow(tmp_path / "firms.yaml", tmp_path) == grabbed.rows


def test_the_command_takes_pages_and_examples(files):
    done = command(*files[:2], "--example", "货号=T0002", "--example", "售价＝124.00", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["rows"] == [
        {"货号": "T0002", "售价": "124.00"},
        {"货号": "T0009", "售价": "383.50"},
    ]


def test_one_page_takes_examples_too(files):
    assert windrow.grab(files[0], examples={"货号": "T0002"}).rows == [{"货号": "T0002"}]


def test_a_missing_page_is_told_and_replaces_no_file(site, tmp_path):
    output = tmp_path / "rows.csv"
    output.write_text("old", encoding="utf-8")
    addresses = [f"{site.url}/{n}" for n in (2, 404, 9)]
    grabbed = windrow.grab(addresses, examples={"电话": "027-80000002"}, output=output)
    assert grabbed.rows == [{"电话": "027-80000002"}, {"电话": "027-80000009"}]
    assert (grabbed.exit_code, [failure.row for failure in grabbed.failures]) == (3, [2])
    assert output.read_text(encoding="utf-8") == "old"
    with pytest.raises(WindrowError, match="404"):
        windrow.grab(addresses[1:], examples={"电话": "027-80000002"})


def test_a_record_that_lacks_the_only_field_keeps_its_row(site, tmp_path):
    addresses = [f"{site.url}/{n}" for n in (2, 4)]
    grabbed = windrow.grab(addresses, examples={"电话": "027-80000002"}, save=tmp_path / "phones.yaml")
    assert (grabbed.rows, grabbed.exit_code) == ([{"电话": "027-80000002"}, {"电话": None}], 0)
    assert rows_of_flow(tmp_path / "phones.yaml", tmp_path) == grabbed.rows


def test_the_flow_of_such_records_still_fails_an_error_page(serve, tmp_path):
    pages = {f"/{n}": register(n)[0].replace("gb2312", "utf-8") for n in (2, 4)}
    site, flow = serve(pages | {"/gone": "<p>Sorry</p>"}), tmp_path / "phones.yaml"
    windrow.grab([site.url + path for path in pages], examples={"电话": "027-80000002"}, save=flow)
    flow.write_text(flow.read_text("utf-8").replace(f"{site.url}/4", f"{site.url}/gone"), "utf-8")
    result = windrow.run(flow, workspace=tmp_path)
    assert (result.status, [failure.row for failure in result.failures()]) == ("incomplete", [2])


def test_a_page_of_another_kind_is_named(files):
    files[1].write_text("<p>系统维护中</p>", encoding="utf-8")
    grabbed = windrow.grab(files[:2], examples={"货号": "T0002"})
    assert (grabbed.rows[1], grabbed.exit_code) == ({"货号": None}, 3)
    assert grabbed.problems == [f"{files[1]}: nothing was found on this page."]


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ([], {}, "at least one"),
        (["a.html", "http://127.0.0.1/"], {}, "not both"),
        (["a.html", "b.html"], {"pages": 0}, "one address"),
        (["a.html"], {"examples": {"价格": " "}}, "a name and a value"),
        (["a.html"], {"examples": {"a": "b"}, "article": True}, "not both"),
    ],
)
def test_what_cannot_be_meant_is_refused(sources, options, message):
    with pytest.raises(FlowError, match=message):
        windrow.grab(sources, **options)
