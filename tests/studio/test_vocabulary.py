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


def test_each_kind_of_entry_has_a_form_without_what_imports_use(studio, page):
    kinds = [each for each in studio.call("GET", "/steps")["entries"] if not each["for_imports"]]
    job = studio.call("POST", "/jobs", {"title": "every kind"})["path"]
    studio.edit(job, *({"op": "add_entry", "kind": each["name"]} for each in kinds))
    open_flow(page, studio, job)
    for index, kind in enumerate(kinds):
        page.locator(f"[data-entry='{index}']").click()
        options = kind["options"].get("properties", {})
        offered = [name for name, option in options.items() if not option.get("x-for-imports")]
        controls = page.locator(".panel > .stack > [data-option]:has(input, select, .cm-content)")
        expect(controls).to_have_count(len(offered))
    button(page, "添加作业项").click()
    expect(page.locator("#kind-set")).to_be_visible()
    expect(page.locator("#kind-handed_rows")).to_have_count(0)
