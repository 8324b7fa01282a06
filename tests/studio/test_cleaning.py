"""Cleaning with judgement, in real Chromium. The files are longer than the sample."""

import time

import openpyxl
import pytest
from playwright.sync_api import expect
from support.screen import button, first_row, from_menu, open_flow, step

import windrow

FILLER = [f"{n},其他{n % 3},1" for n in range(100, 1300)]


def opened(page, studio, lines, steps=""):
    name = f"cleaning-{time.monotonic_ns()}.csv"
    (studio.folder / name).write_text("\n".join(lines), encoding="utf-8")
    flow = studio.flow(f"- read_file: {name}\n{steps}")
    open_flow(page, studio, flow)
    expect(page).to_have_title(f"{flow.removesuffix('.yaml')} · Windrow")
    shows_step(page, 1 + steps.count("\n"))
    return flow


def shows_step(page, number):
    expect(page.locator(".statusbar")).to_contain_text(f"第 {number} 步之后")
    expect(page.locator(".statusbar")).to_have_attribute("aria-busy", "false")


def all_of(studio, flow, column):
    result = windrow.run(studio.folder / flow)
    assert not result.failed
    return [row[column] for row in result.dicts()]


def last_step(studio, flow):
    last = studio.call("GET", "/flow", flow=flow)["steps"][-1]
    return last["name"], last["options"]


def cell(page, row, column):
    return page.locator(".grid-body [role=row]").nth(row).get_by_role("gridcell").nth(column)


def test_groups_come_from_all_rows_and_only_the_accepted_are_merged(shared_page, studio):
    page, east, west = shared_page, "青禾银行云州市城东支行", "青禾银行云州市城西支行"
    late = [east] * 3 + [
        west,
        east + "。",
        "ABC公司",
        "ABC公司",
        "abc 公司",
        "云州市第一人民医院",
        "云州第一人民医院",
    ]
    flow = opened(page, studio, ["编号,名称,数量", *FILLER, *(f"9,{name},1" for name in late)])
    from_menu(page, "名称", "合并相近的值…")
    expect(page.get_by_role("dialog")).to_contain_text("在 1,210 个单元格中找到 3 组")
    expect(button(page, "合并已接受的组")).to_be_disabled()

    bank = page.get_by_role("group", name=east)
    bank.get_by_label("接受").check()
    bank.get_by_label(f"包含 {west}").uncheck()
    page.get_by_role("group", name="ABC公司").get_by_label("合并为").fill("${甲}公司")
    expect(page.get_by_role("dialog")).to_contain_text("将修改 4 个单元格")
    button(page, "合并已接受的组").click()

    shows_step(page, 2)
    assert last_step(studio, flow)[0] == "map_values"
    assert all_of(studio, flow, "名称")[-10:] == [east] * 3 + [west, east] + ["${甲}公司"] * 3 + late[-2:]


def test_the_palette_proposes_groups_instead_of_merging(shared_page, studio):
    page = shared_page
    flow = opened(page, studio, ["编号,名称", "1,Acme", "2,Acme", "3,ACME"])
    page.keyboard.press("Control+k")
    page.get_by_label("搜索步骤").fill("合并相近")
    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_role("combobox").first.select_option("名称")
    expect(page.get_by_role("group", name="Acme")).to_be_visible()
    assert last_step(studio, flow)[0] == "read_file"
    button(page, "全部接受").click()
    button(page, "合并已接受的组").click()
    shows_step(page, 2)
    assert last_step(studio, flow) == ("map_values", {"column": "名称", "values": {"ACME": "Acme"}})


def test_a_crawl_is_fetched_whole_only_when_asked(studio, practice_url):
    flow = studio.flow(
        f"- range: {{start: 1, end: 12}}\n- fetch: '{practice_url}/?n={{value}}'\n- extract: {{fields: {{t: title}}}}"
    )

    def seen(**more):
        body = {"request": {"flow": flow}, "question": {"column": "t", "similarity": 1, **more}}
        found = studio.call("POST", "/preview/similar", body)
        return found["cells"], found["whole"]

    assert [seen(), seen(fetch_all=True)] == [(10, False), (12, True)]


def test_one_cell_or_all_like_it_are_corrected(shared_page, studio):
    page = shared_page
    lines = ["编号,名称,数量", "1,青洲,5", "2,青洲,5", "7,双,2", "7,双,2", *FILLER, "1,云州,5", "3,青洲,6"]
    flow = opened(page, studio, lines, "- convert: {column: 数量, to: integer}\n")

    def correct(row, column, text, way):
        cell(page, row, column).click()
        expect(page.get_by_label("修正为")).to_have_value(cell(page, row, column).inner_text())
        page.get_by_label("修正为").fill(text)
        button(page, way).click()

    correct(2, 2, "3", "只改这一格")
    expect(page.locator(".panel")).to_contain_text("有 2 行的每一列都相同")
    correct(0, 2, "很多", "只改这一格")
    expect(page.locator(".panel")).to_contain_text("不是数字")
    page.get_by_label("修正为").fill("1.2万")
    page.keyboard.press("Enter")
    expect(cell(page, 0, 2)).to_have_text("12000")
    cell(page, 1, 1).click()
    expect(page.get_by_label("修正为")).to_have_value("青洲")
    page.keyboard.type("Qing")
    expect(page.get_by_label("修正为")).to_have_value("Qing")
    page.get_by_label("修正为").fill("青州")
    button(page, "相同的值都改").click()
    expect(cell(page, 0, 1)).to_have_text("青州")

    assert len(last_step(studio, flow)[1]["cells"]) == 2
    assert all_of(studio, flow, "数量") == [12000, 5, 2, 2, *[1] * len(FILLER), 5, 6]
    assert all_of(studio, flow, "名称").count("青州") == 3


def filter_by(page, column, condition, *values, remove=False):
    from_menu(page, column, "筛选…")
    dialog = page.get_by_role("dialog")
    if remove:
        dialog.get_by_text("删除符合条件的行").click()
    dialog.get_by_role("combobox").select_option(label=condition)
    for index, value in enumerate(values):
        dialog.get_by_role("textbox").nth(index).fill(value)
    dialog.get_by_role("button", name="筛选", exact=True).click()


def test_filters_know_the_columns_type(shared_page, studio):
    page = shared_page
    lines = ["编号,金额,日期", "a,12000,2024-03-05", "b,9000,2024-03-05", "c,20000,2024-03-05"]
    lines += ["d,20000,2024-03-06", "e,30000,2024-03-06", "f,20000,2024-04-01"]
    flow = opened(
        page, studio, lines, "- convert: {column: 金额, to: decimal}\n- convert: {column: 日期, to: date}\n"
    )
    filter_by(page, "金额", "等于", "12000", remove=True)
    shows_step(page, 4)
    filter_by(page, "金额", "大于或等于", "一些")
    expect(page.get_by_role("dialog")).to_contain_text("“一些”不是数字")
    page.get_by_role("dialog").get_by_role("textbox").fill("1万")
    page.keyboard.press("Enter")
    shows_step(page, 5)
    filter_by(page, "日期", "介于", "2024年3月1日", "2024/3/31")
    shows_step(page, 6)
    assert all_of(studio, flow, "编号") == ["c", "d", "e"]
    from_menu(page, "金额", "20000.00")
    shows_step(page, 7)
    assert last_step(studio, flow) == ("filter", {"column": "金额", "equals": "20000.00"})
    assert all_of(studio, flow, "编号") == ["c", "d"]


def test_a_column_of_any_name_sorts_by_pinyin(shared_page, studio):
    page = shared_page
    flow = opened(page, studio, ["编号,Item Desc", "1,上海", "2,重庆", "3,北京"])
    from_menu(page, "Item Desc", "升序排序")
    expect(first_row(page)).to_contain_text("北京")
    expect(step(page, 2)).to_contain_text("Item Desc")
    assert all_of(studio, flow, "Item Desc") == ["北京", "重庆", "上海"]


@pytest.mark.parametrize(
    ("last", "options"),
    [("0.125", {"to": "decimal", "places": 3}), ("0.5", {"to": "decimal"}), ("1.25万", {"to": "integer"})],
)
def test_the_suggested_conversion_holds_numbers_past_the_sample(shared_page, studio, last, options):
    page = shared_page
    flow = opened(page, studio, ["编号,名称,数量", *FILLER, f"9,末,{last}"])
    from_menu(page, "数量", "转换为数字")
    shows_step(page, 2)
    assert last_step(studio, flow) == ("convert", {"column": "数量", **options})
    assert len(all_of(studio, flow, "数量")) == len(FILLER) + 1


def test_a_failed_row_has_its_number_in_the_file(shared_page, studio):
    page, lines = shared_page, ["销售表", "编号,名称,数量", "1,甲,1", "2,乙,2", "", "3,丙,很多", "4,丁,4"]
    steps = "- filter: 编号 > 1\n- sort: 编号 desc\n- convert: {column: 数量, to: integer}\n"
    flow = opened(page, studio, lines, steps)
    button(page, "查看").click()
    expect(page.locator(".failure")).to_contain_text(".csv 第 6 行")
    (failure,) = windrow.run(studio.folder / flow).failures()
    assert (failure.row, failure.file_row, list(failure.input)) == (2, 6, ["编号", "名称", "数量"])


def test_telephone_numbers_reach_excel_as_text(studio):
    flow = studio.flow("""
- rows:
  - {mixed: '13812345678', local: '88886666', mobile: '13812345678', amount: '13800000000'}
  - {mixed: 0571-88886666, local: (0571)88886666, mobile: 无, amount: '5'}
- write_file: phones.xlsx
""")
    studio.wait(studio.start(flow))
    _, first, _ = openpyxl.load_workbook(studio.folder / "phones.xlsx").active.values
    assert first == ("13812345678", "88886666", "13812345678", 13800000000)


def test_two_tabs_do_not_cancel_each_others_preview(page, studio):
    """The first tab's preview is held until the second has asked for its own."""
    began, go = (studio.folder / f"{name}-{time.monotonic_ns()}" for name in ("began", "go"))
    flow = studio.flow(f"""
- rows: [{{a: 甲}}]
- python: |
    import pathlib, time
    pathlib.Path({str(began)!r}).touch()
    while not pathlib.Path({str(go)!r}).exists():
        time.sleep(0.05)
    {{"b": 1}}
- trim: a
""")
    other = page.context.new_page()
    open_flow(page, studio, flow)
    deadline = time.monotonic() + 30
    while not began.exists():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)
    with other.expect_request("**/api/preview"):
        open_flow(other, studio, flow)
    with other.expect_response("**/api/flow?*"):  # its next poll
        pass
    go.touch()
    for tab in (page, other):
        expect(first_row(tab)).to_contain_text("甲")
        expect(tab.get_by_text("预览已取消")).to_have_count(0)


def test_rows_that_fit_a_condition_are_exported_apart(page, studio):
    lines = ["编号,金额", "a,9000", "b,2万", "c,", "d,12000"]
    flow = opened(page, studio, lines, "- write_file: ordinary.csv\n")
    from_menu(page, "金额", "筛选…")
    dialog = page.get_by_role("dialog")
    dialog.get_by_text("把它们单独导出").click()
    dialog.get_by_role("combobox").select_option(label="大于")
    dialog.get_by_role("textbox").fill("1万")
    page.keyboard.press("Enter")
    page.get_by_role("tab", name="CSV").click()
    page.get_by_label("保存到工作区的").fill("large")
    expect(dialog).to_contain_text("将写入 2 行")
    button(page, "运行并导出").click()
    expect(page.locator(".run .badge")).to_have_text("已完成")
    written = [
        (studio.folder / f"{name}.csv").read_text("utf-8-sig").split() for name in ("large", "ordinary")
    ]
    assert written == [["编号,金额", "b,2万", "d,12000"], ["编号,金额", "a,9000", "c,"]]
    assert windrow.run(studio.folder / flow).steps["filter"].filtered == 0
