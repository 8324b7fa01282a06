"""What exists for imports is not offered in the studio, yet can be edited where a flow has it."""

from playwright.sync_api import expect
from support.screen import button, first_row, open_flow, saved, step

IMPORTED = """
  - rows: [{Name: a, n: "7"}]
  - rename: {columns: {name: title}, ignore_case: true}
  - sort: {by: [{column: title, compare: exact}, {column: n}]}
  - mask: {columns: {n: integer}}
"""


def test_the_palette_and_the_forms_fold_what_imports_use(studio, page):
    flow = studio.flow(IMPORTED.lstrip("\n"))
    open_flow(page, studio, flow)
    expect(first_row(page)).to_contain_text("7")

    step(page, 4).click()
    expect(page.get_by_text("Java 和 Kettle").first).to_be_visible()

    step(page, 3).click()
    expect(page.locator(".field code", has_text="descending")).to_have_count(2)
    expect(page.locator(".field code", has_text="compare")).to_have_count(1)

    step(page, 2).click()
    page.get_by_text("更多选项").click()
    expect(page.locator(".field code", has_text="on_error")).to_be_visible()
    expect(page.locator(".field code", has_text="reserved")).to_have_count(0)
    switch = page.locator(".field", has_text="ignore_case").get_by_role("checkbox")
    switch.click()
    expect(switch).not_to_be_checked()
    saved(page)
    assert "ignore_case" not in (studio.folder / flow).read_text("utf-8")
    switch.click()
    expect(switch).to_be_checked()
    saved(page)
    assert "ignore_case: true" in (studio.folder / flow).read_text("utf-8")

    button(page, "在第 2 步后添加").click()
    page.get_by_label("搜索步骤").fill("json")
    expect(page.locator("#kind-json")).to_be_visible()
    expect(page.locator("#kind-json_rows")).to_have_count(0)


def test_the_job_editor_explains_each_kind_of_entry(page):
    page.get_by_role("link", name="计划", exact=True).click()
    button(page, "新建作业").click()
    kinds = page.get_by_label("作业项类型")
    kinds.select_option("set")
    expect(page.locator(".entry-help")).to_contain_text("变量的名称和值。")
    expect(page.locator(".entry-help")).to_contain_text("- set: {city: Jinan}")
    expect(page.locator(".entry-help")).not_to_contain_text("share")
    expect(kinds).not_to_contain_text("handed_rows")
