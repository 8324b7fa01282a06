"""Following a table over time in the studio."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect
from support.screen import button, first_row, open_flow


def write_prices(studio, name, text):
    (studio.folder / name).write_text(f"sku,city,price\n{text}", encoding="utf-8")


def test_a_history_is_chosen_on_export_and_a_run_shows_its_changes(page, studio):
    write_prices(studio, "watched.csv", "A1,济南,30\nA2,济南,12\nB1,青岛,7\n")
    flow = studio.flow("  - read_file: watched.csv\n")
    open_flow(page, studio, flow)
    expect(first_row(page)).to_contain_text("A1")
    button(page, "导出").click()
    page.get_by_role("tab", name="数据库").click()
    page.get_by_label("每次运行时").select_option("history")
    page.get_by_label("查找已消失的行的范围").select_option(label="仅限本次运行中出现的各“city”")
    button(page, "运行并导出").click()
    expect(page.locator(".delivery")).to_contain_text("3 行")

    for text in ("A1,济南,36\nA2,济南,12\n", "A1,济南,25\n"):
        write_prices(studio, "watched.csv", text)
        run = studio.wait(studio.start(flow))
    page.goto(f"{studio.base_url}/#runs?id={run['id']}")
    page.get_by_role("tab", name="变化", exact=True).click()
    expect(page.locator(".changes tbody tr")).to_have_text(["历史A1济南36 → 25"])
    expect(page.get_by_role("tab", name="已消失 1")).to_be_visible()
    button(page, "历史").click()
    expect(page.locator("dialog td:last-child")).to_have_text(["25", "36", "30"])
    expect(page.get_by_role("img", name="price")).to_be_visible()


def test_without_a_history_the_runs_tell_how_a_row_changed(studio):
    flow = studio.flow("  - read_file: synced.csv\n  - write_table: {table: synced, mode: sync, key: sku}\n")
    for text in ("A1,济南,30\nA2,济南,1\n", "A2,济南,1\n", "A1,济南,25\nA2,济南,1\n"):
        write_prices(studio, "synced.csv", text)
        studio.wait(run := studio.start(flow))
    (sink,) = studio.call("GET", f"{run}/changes")
    assert (sink["totals"], sink["key"]) == ({"new": 1, "changed": 0, "gone": 0}, ["sku"])
    history = studio.call("GET", f"{run}/changes/versions", step=sink["step"], row=0)
    assert [each["values"] and each["values"]["price"] for each in history["versions"]] == ["30", None, "25"]


def test_a_table_is_opened_to_be_read_incrementally(page, studio):
    with closing(sqlite3.connect(studio.folder / "shop.db")) as db:
        db.executescript(
            "create table orders (id integer, updated_at datetime);"
            "insert into orders values (1, '2024-03-05 10:00:00'), (2, '2024-03-05 11:00:00')"
        )
    studio.call("PUT", "/workspace/connections", {"name": "shop", "value": "sqlite:///shop.db"})
    page.reload()
    page.get_by_role("button", name="选择数据表").click()
    page.get_by_role("dialog").get_by_role("combobox").select_option("shop")
    page.get_by_label("以后只读新增的行").check()
    button(page, "orders").click()
    expect(page.get_by_label("新的行在哪一列上更大")).to_have_value("updated_at")
    button(page, "打开").click()
    expect(first_row(page)).to_contain_text("2024-03-05")
    button(page, "导出").click()
    button(page, "运行并导出").click()
    expect(page.locator(".delivery")).to_contain_text("2 行")
    button(page, "运行").click()
    expect(page.get_by_text("上次运行以来没有新增记录")).to_be_visible()
