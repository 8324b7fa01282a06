"""Forms in real Chromium: each step's example can be entered, text is taken as typed, and none is lost."""

import json

import pytest
from playwright.sync_api import expect
from steps.test_declarations import example_flow
from support.screen import button, first_row, open_flow, saved, step

from windrow.engine.graph.entries import Place, validate
from windrow.steps.registry import step_class, step_groups
from windrow.studio.catalog import catalog
from windrow.studio.outline import listed, outline

OFFERED = [name for name in step_groups() if not step_class(name).about.for_imports]
FIELD = "input:not([type=checkbox]), select, .cm-content"


def options_of(studio, flow, at=-1):
    return studio.call("GET", "/flow", flow=flow)["steps"][at]["options"]


def type_into(page, control, value):
    """Key by key, in place of what is there."""
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    if control.evaluate("control => control.tagName") == "SELECT":
        control.select_option(value=text)
        return
    control.click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    expect(control).to_be_focused()
    control.blur()


def child(place, selector):
    return place.locator(f":scope > {selector}")


def enter(page, place, value):
    """Enter a value into the control that stands directly in `place`, whichever kind it is."""
    expect(place.locator(f"{FIELD}, input").first).to_be_attached()
    if child(place, "input[type=checkbox]").count():
        child(place, "input").set_checked(value)
    elif child(place, ".chips").count():
        for name in listed(value):
            is_offered = place.locator(f"option[value='{name}']").count()
            type_into(page, place.locator("select" if is_offered else "input"), name)
    elif child(place, "div:not([class])").count():  # a type, with its settings
        type_into(page, child(place, "div > select"), value)
    elif child(place, "details").count():
        if child(place, "details").get_attribute("open") is None:
            place.locator("summary").first.click()
        for key, inner in value.items():
            enter(page, place.locator(f"[data-option={key}]").first, inner)
    elif child(place, ".items > .pair").count():
        enter_pairs(page, child(place, ".items"), value)
    elif child(place, ".items > .row").count() and not place.get_by_text("这是表格").count():
        for index, item in enumerate(value if isinstance(value, list) else [value]):
            if index:
                place.get_by_role("button", name="再加一项").click()
            enter(page, child(place, ".items > .row").nth(index), spelt_out(item))
    elif place.get_by_text("这是表格").count():
        place.get_by_role("checkbox").check()
        cells = [list(value[0]), *([str(cell) for cell in row.values()] for row in value)]
        type_into(page, place.locator(".cm-content"), "\n".join(map(",".join, cells)))
    elif child(place, ".items").count():  # a total of a column
        total, *column = next(iter(value.items())) if isinstance(value, dict) else [value]
        for control, each in zip(place.locator(FIELD).all()[-2:], [total, *column], strict=False):
            type_into(page, control, each)
    else:
        type_into(
            page, place.locator(FIELD).last, "\n".join(listed(value)) if isinstance(value, list) else value
        )


def enter_pairs(page, items, value):
    for index, (name, inner) in enumerate(value.items() if isinstance(value, dict) else [(value, value)]):
        if index:
            items.get_by_role("button", name="添加", exact=True).last.click()
        pair = child(items, ".pair").nth(index)
        type_into(page, pair.locator(FIELD).first, name)
        enter(page, pair, inner)


def spelt_out(item):
    if isinstance(item, str) and item.endswith(" desc"):
        return {"column": item.removesuffix(" desc"), "descending": True}
    return item


def meaning(name, options):
    """Spellings that mean the same, such as one item and a list of it, come out the same."""
    text = json.dumps(options).replace("${site}", "http://127.0.0.1").replace("${redis}", "redis://127.0.0.1")
    dumped = validate(step_class(name), json.loads(text), Place("", 1)).model_dump(warnings=False)
    if name == "rows":  # a typed cell is text
        return [{column: str(cell) for column, cell in row.items()} for row in dumped["rows"]]
    return repr(dumped)


@pytest.mark.parametrize("name", OFFERED)
def test_a_steps_example_can_be_entered_through_its_form(studio, shared_page, practice_url, name):
    page, text = shared_page, example_flow(name, {"site": practice_url, "redis": "redis://127.0.0.1:1"})
    wanted = outline(text)[-1]
    options = {key: value for key, value in wanted.options.items() if value != []}
    above = "\n".join(text.splitlines()[: wanted.line - 1])
    bare = {name: None} | {key: value for key, value in wanted.wiring.items() if key == "from"}
    flow = f"form-{name}.yaml"
    (studio.folder / flow).write_text(f"{above}\n- {json.dumps(bare)}\n", encoding="utf-8")
    open_flow(page, studio, studio.approve(flow))
    expect(page).to_have_title(f"form-{name} · Windrow")
    page.locator(".step-body").last.click()
    expect(page.locator(".statusbar")).to_have_attribute("aria-busy", "false")
    page.get_by_text("更多选项", exact=True).click()

    for key, value in options.items():
        enter(page, page.locator(f".panel [data-option={key}]:not(.field .field)"), value)
        saved(page)

    assert meaning(name, options_of(studio, flow)) == meaning(name, options)


def test_every_choice_has_a_label_or_is_a_name():
    def unlabelled(node):
        if isinstance(node, dict) and not node.get("x-for-imports"):
            yield from (each for each in node.get("enum", ()) if each not in node["x-labels"])
            node = list(node.values())
        for each in node if isinstance(node, list) else ():
            yield from unlabelled(each)

    kinds = catalog("en")
    found = set(unlabelled([kinds.wiring, *(kind.options for kind in kinds.steps if not kind.for_imports)]))
    formats = {"csv", "docx", "html", "json", "jsonl", "parquet", "pdf", "tsv", "xml"}
    assert {each for each in found if not (each.isupper() or each[-1].isdigit())} <= formats


def test_the_palette_knows_the_words_of_excel_and_kettle():
    searched = {kind.name: kind.search.split("\n") for kind in catalog("en").steps}
    for word, name in {"去重": "dedupe", "分列": "split", "透视": "pivot", "vlookup": "lookup"}.items():
        assert word in searched[name]


@pytest.mark.parametrize("typed", ["-", "?", "#N/A", "007", "a: b"])
def test_a_value_is_taken_as_typed(studio, shared_page, typed):
    flow = studio.flow("  - rows: [{a: null}, {a: x}]\n  - fill: {column: a}\n")
    open_flow(shared_page, studio, flow)
    expect(shared_page).to_have_title(f"{flow.removesuffix('.yaml')} · Windrow")
    step(shared_page, 2).click()
    enter(shared_page, shared_page.locator("[data-option=value]"), typed)
    expect(first_row(shared_page).get_by_role("gridcell")).to_have_text(typed)


def test_a_pause_in_typing_keeps_the_focus(studio, page):
    flow = studio.flow("  - rows: [{a: 京}, {a: '1'}]\n  - map_values: {column: a, values: {沪: 上海}}\n")
    open_flow(page, studio, flow)
    step(page, 2).click()
    for name, parts in {"京": ["北京", "市"], "1": ["一", "号"]}.items():  # a number sorts first in a map
        page.locator("[data-option=values]").get_by_role("button", name="添加").click()
        page.locator(".pair input").nth(-2).fill(name)
        page.keyboard.press("Tab")
        for part in parts:
            page.keyboard.insert_text(part)
            expect(page.get_by_role("grid")).to_contain_text(part)
    assert options_of(studio, flow)["values"] == {"沪": "上海", "京": "北京市", "1": "一号"}


def test_a_script_survives_a_reload_and_is_not_called_saved_before(studio, page):
    flow = studio.flow("  - rows: [a]\n  - python: {script: value, into: value}\n")
    open_flow(page, studio, flow)
    step(page, 2).click()
    page.locator(".code.python .cm-content").click()
    page.keyboard.press("End")
    page.keyboard.type(" * 2")
    expect(page.locator(".topbar")).to_contain_text("尚未保存")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(first_row(page)).to_contain_text("aa")


def test_a_draft_neither_overwrites_an_outside_change_nor_is_lost(studio, page):
    flow = studio.flow("  - rows: [a]\n")
    open_flow(page, studio, flow)
    page.get_by_role("tab", name="YAML").click()
    page.locator(".cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("# mine")
    theirs = "windrow: 1\nsteps:\n  - rows: [theirs]\n"
    (studio.folder / flow).write_text(theirs, encoding="utf-8")
    expect(page.get_by_label("未保存的内容")).to_contain_text("# mine")
    expect(page.locator(".cm-content")).to_contain_text("theirs")
    assert (studio.folder / flow).read_text("utf-8") == theirs


def test_a_change_made_while_the_server_is_away_is_saved_when_it_is_back(studio, page):
    flow = studio.flow("  - rows: [a, b, c]\n  - limit: 3\n")
    open_flow(page, studio, flow)
    step(page, 2).click()
    expect(first_row(page)).to_contain_text("a")
    page.context.set_offline(True)
    enter(page, page.locator("[data-option=rows]"), 1)
    expect(page.get_by_text("工作台没有在运行").first).to_be_visible()
    expect(page.locator(".topbar")).to_contain_text("尚未保存")
    page.context.set_offline(False)
    saved(page)
    assert options_of(studio, flow) == {"rows": 1}


def test_a_change_waits_for_the_token_of_a_restarted_studio(studio, page):
    flow = studio.flow("  - rows: [a, b, c]\n  - limit: 3\n")
    open_flow(page, studio, flow)
    step(page, 2).click()
    expect(first_row(page)).to_contain_text("a")
    token = page.evaluate("localStorage.token")
    page.evaluate("localStorage.token = 'old'")
    enter(page, page.locator("[data-option=rows]"), 1)
    expect(page.get_by_text("以下内容没有保存")).to_be_visible()
    expect(page.locator(".topbar")).to_contain_text("尚未保存")
    page.evaluate("token => localStorage.token = token", token)
    saved(page)
    expect(page.get_by_text("以下内容没有保存")).to_have_count(0)
    assert options_of(studio, flow) == {"rows": 1}


def test_looking_up_in_a_second_file_after_an_export(studio, page, tmp_path):
    (tmp_path / "areas.csv").write_text("code,city\n1,济南\n2,青岛\n", encoding="gbk")
    flow = studio.flow("  - rows: [{area: '1'}, {area: '9'}]\n  - write_file: looked-up.json\n")
    open_flow(page, studio, flow)
    button(page, "添加步骤").click()
    page.get_by_label("搜索步骤").fill("vlookup")
    page.keyboard.press("Enter")
    with page.expect_file_chooser() as chooser:
        button(page, "选择文件…").click()
    chooser.value.set_files(tmp_path / "areas.csv")
    expect(page.locator("select[aria-label=第二个表的列]")).to_be_visible()
    expect(page.locator(".step.wrong")).to_have_count(0)
    page.get_by_label("第一个表的列").select_option("area")
    page.locator("select[aria-label=第二个表的列]").select_option("code")
    expect(first_row(page)).to_contain_text("济南")
    expect(page.locator(".panel")).to_contain_text("未匹配 1")
    button(page, "导出").click()
    button(page, "运行并导出").click()
    expect(page.locator(".run .badge")).to_have_text("已完成")
    written = json.loads((studio.folder / "looked-up.json").read_text("utf-8"))
    assert written == [{"area": "1", "city": "济南"}, {"area": "9", "city": None}]


def test_failed_rows_get_a_destination_of_their_own(studio, page):
    flow = studio.flow(
        "  - rows: ['1', 面议]\n  - convert: {column: value, to: integer}\n  - write_file: numbers.csv\n"
    )
    open_flow(page, studio, flow)
    step(page, 2).click()
    button(page, "查看").click()
    button(page, "把失败的行单独导出…").click()
    page.get_by_role("tab", name="CSV").click()
    page.get_by_label("保存到工作区的").fill("rejected")
    expect(page.get_by_label("同时继续写入 numbers.csv")).to_be_checked()
    button(page, "运行并导出").click()
    expect(page.locator(".run .badge")).to_have_text("已完成")
    assert "面议" in (studio.folder / "rejected.csv").read_text("utf-8-sig")
    assert (studio.folder / "numbers.csv").read_text("utf-8-sig").split() == ["value", "1"]
