"""Export says beforehand what it would add, change and remove, and changes nothing by saying so."""

import time

import pytest
from playwright.sync_api import expect
from support.jobs import stored
from support.screen import button, first_row, open_flow

ROWS = 2500  # more than a preview's sample


def prices(studio, name, numbers, dearer=()):
    lines = (f"{n},{n + (n in dearer)}" for n in numbers)
    (studio.folder / f"{name}.csv").write_text("\n".join(["sku,price", *lines]), encoding="utf-8")


def forecast(studio, flow, sink, step=0, **options):
    export = {"op": "export", "shown": {"step": step}, "sink": {"name": sink, "options": options}}
    body = {"request": {"flow": flow, "step": step}, "export": export}
    return {name: value for name, value in studio.call("POST", "/preview/export", body).items() if value}


@pytest.fixture(scope="module")
def loaded(studio):
    """A table and a file of yesterday's prices. Since then 7 have gone, 3 have changed and 5 have come."""
    name = f"prices{time.monotonic_ns()}"
    prices(studio, name, range(ROWS))
    flow = studio.flow(
        f"- read_file: {name}.csv\n- write_table: {{table: {name}, mode: upsert, key: sku}}\n"
        f"- write_file: {name}.xlsx\n"
    )
    studio.wait(studio.start(flow))
    prices(studio, name, range(7, ROWS + 5), dearer=(8, 1500, 2400))
    return name, flow


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mode": "sync", "key": "sku"}, {"new": 5, "changed": 3, "unchanged": ROWS - 10, "gone": 7}),
        ({"mode": "upsert", "key": "sku"}, {"new": 5, "changed": 3, "unchanged": ROWS - 10}),
        ({"mode": "replace"}, {"new": ROWS - 2, "replaced": ROWS}),
    ],
)
def test_all_rows_are_counted_against_the_table(studio, loaded, options, expected):
    name, flow = loaded
    text = (studio.folder / flow).read_text("utf-8")
    found = forecast(studio, flow, "write_table", table=name, **options)
    assert found == {"rows": ROWS - 2, "whole": True} | expected
    assert stored(studio.folder, f"select count(*) from {name} where sku = price") == [(ROWS,)]
    assert (studio.folder / flow).read_text("utf-8") == text


def test_a_file_is_replaced_only_if_it_is_there(studio, loaded):
    name, flow = loaded
    assert forecast(studio, flow, "write_file", path=f"{name}.xlsx")["replaced"] == ROWS
    assert forecast(studio, flow, "write_file", path=f"{name}/new.csv") == {"rows": ROWS - 2, "whole": True}
    assert not (studio.folder / name).exists()


def test_a_key_that_repeats_past_the_sample_or_is_empty_is_told(studio):
    name = f"years{time.monotonic_ns()}"
    prices(studio, name, [*range(ROWS), *range(40)])
    with (studio.folder / f"{name}.csv").open("a", encoding="utf-8") as file:
        file.write("\n,5")
    flow = studio.flow(f"- read_file: {name}.csv\n")
    found = forecast(studio, flow, "write_table", table=name, mode="upsert", key="sku")
    assert (found["new"], found["repeated"], found["failed"]) == (ROWS, 40, 1)


@pytest.mark.parametrize(("mode", "refused"), [("append", 3), ("replace", 1)])
def test_rows_that_the_tables_key_would_refuse_are_told(studio, mode, refused):
    name = f"keyed{time.monotonic_ns()}"
    prices(studio, name, range(3))
    reading = f"- read_file: {name}.csv\n"
    studio.wait(
        studio.start(studio.flow(f"{reading}- write_table: {{table: {name}, mode: upsert, key: sku}}\n"))
    )
    prices(studio, name, [1, 2, 3, 4, 4])
    flow = studio.flow(f"{reading}- write_table: {{table: {name}, mode: {mode}}}\n")
    found = forecast(studio, flow, "write_table", table=name, mode=mode)
    assert (found["rows"], found["failed"]) == (5 - refused, refused)
    assert studio.wait(studio.start(flow))["failed"] == refused


def test_the_dialog_reads_a_changed_file_and_says_that_failed_rows_hold_its_result_back(studio, page):
    name = f"failing{time.monotonic_ns()}"
    prices(studio, name, range(2))
    flow = studio.flow(
        f"- read_file: {name}.csv\n- convert: {{column: price, to: integer}}\n- write_file: {name}.json\n"
    )
    studio.wait(studio.start(flow))
    open_flow(page, studio, flow)
    expect(first_row(page)).to_contain_text("0")
    (studio.folder / f"{name}.csv").write_text("sku,price\n77,5\n78,待定\n79,6", encoding="utf-8")
    button(page, "导出").click()
    expect(page.get_by_role("dialog")).to_contain_text(
        "将写入 2 行。有 1 行在前面的步骤中失败。因此现有内容将保持原样"
    )
    expect(first_row(page)).to_contain_text("77")


def test_rows_that_an_earlier_run_stored_are_not_counted_again(studio):
    name = f"fresh{time.monotonic_ns()}"
    prices(studio, name, range(5))
    flow = studio.flow(f"- read_file: {name}.csv\n- only_new: sku\n- write_table: {name}\n")
    studio.wait(studio.start(flow))
    prices(studio, name, range(7))
    assert forecast(studio, flow, "write_table", 1, table=name)["rows"] == 2


def test_a_crawl_is_counted_as_far_as_it_was_fetched(studio, serve):
    site = serve({"*": lambda request: f"<p>{request.path}</p>"})
    flow = studio.flow(f"- range: {{end: 50}}\n- fetch: '{site.url}/{{value}}'\n- extract: {{path: p}}\n")
    shown, asked = len(studio.rows(flow)), len(site.requests)
    assert forecast(studio, flow, "write_file", 2, path="paths.json") == {"rows": shown}
    assert len(site.requests) == asked


def test_the_dialog_follows_the_choices(studio, page, loaded):
    open_flow(page, studio, loaded[1])
    expect(first_row(page)).to_contain_text("7")
    button(page, "导出").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("将写入 2,498 行。现有的 2,500 行将全部被替换。")
    page.get_by_role("tab", name="数据库").click()
    page.get_by_label("表名").fill(loaded[0])
    page.get_by_label("每次运行时").select_option("sync")
    dialog.get_by_role("combobox", name="键（区分各行的列）").select_option("sku")
    expect(dialog).to_contain_text("新增 5 行，修改 3 行，不变 2,490 行。删除 7 行。")
