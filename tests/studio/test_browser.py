"""The studio in real Chromium, by mouse and keyboard alone."""

from pathlib import Path

import openpyxl
from playwright.sync_api import expect
from support.screen import button, drop, first_row, from_menu, open_flow, paste_address, step
from support.servers import query

from windrow.practice.companies import company

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_from_an_address_to_an_excel_file_of_all_pages_and_details(page, practice_url):
    page.evaluate("window.clicks = 0; addEventListener('mousedown', () => window.clicks++, true)")
    paste_address(page, f"{practice_url}/list/1.html")
    expect(first_row(page)).to_contain_text(company(1).name)
    button(page, "抓取所有页").click()
    button(page, "进入详情页").click()
    expect(first_row(page)).to_contain_text(company(1).capital)
    button(page, "导出").click()
    button(page, "运行并导出").click()
    with page.expect_download(timeout=90_000) as download:
        button(page, "下载").click(timeout=90_000)

    with download.value.path().open("rb") as file:
        names, *rows = openpyxl.load_workbook(file).active.values
    found = [(row[names.index("标题")], row[names.index("地址")]) for row in rows]
    assert found == [(company(number).name, company(number).address) for number in range(1, 201)]
    assert 0 < page.evaluate("window.clicks") <= 8


def test_from_a_dropped_gbk_file_to_a_mariadb_table(page, mariadb_url, tmp_path):
    raw = tmp_path / "企业.csv"
    raw.write_bytes((EXAMPLES / "companies/raw.csv").read_text("utf-8").encode("gbk"))
    drop(page, raw)
    expect(first_row(page)).to_contain_text("帆丰物流有限公司")

    from_menu(page, "com_addr", "这样的列都这样做")
    expect(page.get_by_role("gridcell", name="佛山市帆丰路428号", exact=True)).to_have_class("text  changed")
    from_menu(page, "com_industry", "按“-”拆分为多列")
    expect(first_row(page)).to_contain_text("道路运输业")
    expect(page.locator(".statusbar")).to_contain_text("第 3 步之后")

    button(page, "导出").click()
    page.get_by_role("tab", name="数据库").click()
    button(page, "新建连接").click()
    page.get_by_role("tab", name="URL").click()
    page.get_by_role("textbox", name="URL").fill(mariadb_url)
    button(page, "测试连接").click()
    expect(page.get_by_role("alert")).to_contain_text("连接成功")
    button(page, "保存").click()
    page.get_by_label("表名").fill("companies")
    expect(page.get_by_label("每次运行时")).to_have_value("upsert")
    expect(page.locator("dialog .chip")).to_have_text(["id"])
    button(page, "运行并导出").click()
    expect(page.locator(".run .badge")).to_have_text("已完成")

    assert query(mariadb_url, "select count(*) from companies") == [(40,)]
    columns = "com_name, com_phone, com_contactor, com_industry_2"
    assert query(mariadb_url, f"select {columns} from companies where id = '1'") == [
        ("帆丰物流有限公司", "0000-8296467", "王女士", "道路运输业")
    ]


def test_editing_step_2_of_10_fetches_nothing_again(page, studio, serve):
    site = serve({"/list": "<li><a href=/a> 甲 </a><li><a href=/b>乙</a>", "*": "<p>tel: 1-2</p><i>Red</i>"})
    flow = studio.flow(f"""
  - urls: {site.url}/list
  - fetch:
  - extract: {{each: li, fields: {{name: a, link: "a::attr(href)"}}, keep: []}}
  - fetch: "{{link}}"
  # This comment stays.
  - extract: {{phone: p, colour: i}}
  - strip_label: phone
  - replace: {{column: phone, find: "-", with: "+"}}
  - case: {{column: colour, to: upper}}
  - template: {{text: "{{name}}/{{phone}}/{{colour}}", into: all}}
  - select: all
""")
    open_flow(page, studio, flow)
    expect(first_row(page)).to_contain_text("甲/1+2/RED")
    assert sorted(site.paths) == ["/a", "/b", "/list"]
    asked, before = len(site.requests), (studio.folder / flow).read_text("utf-8")

    def last_step_shows(text):
        step(page, 10).click()
        expect(page.locator(".statusbar")).to_contain_text("第 10 步之后")
        expect(first_row(page)).to_contain_text(text)
        expect(page.locator(".statusbar")).to_have_attribute("aria-busy", "false")

    step(page, 2).click()
    page.get_by_text("更多选项").click()
    page.get_by_role("textbox", name="源码列").fill("source")
    page.keyboard.press("Enter")
    expect(button(page, "source 的菜单")).to_be_visible()
    step(page, 3).click()
    page.get_by_role("textbox", name="name", exact=True).fill("a::attr(href)")
    expect(page.get_by_role("gridcell", name="甲")).to_have_count(0)
    last_step_shows("/a/1+2/RED")

    step(page, 8).click()
    page.keyboard.press("Space")
    last_step_shows("/a/1+2/Red")
    step(page, 7).click()
    page.keyboard.press("Alt+ArrowDown")
    expect(step(page, 8)).to_contain_text("替换")
    for _ in range(4):
        page.keyboard.press("Control+z")
    expect(button(page, "撤销")).to_be_disabled()
    last_step_shows("甲/1+2/RED")

    assert (studio.folder / flow).read_text("utf-8") == before
    assert len(site.requests) == asked


def test_a_hostile_page_and_hostile_cells_do_nothing(page, serve):
    bystander = serve({"*": "reached"})
    call = "top.hacked=1;fetch('/called')"
    cell = f'&lt;img src=/called onerror="{call}"&gt;'
    items = "".join(
        f'<li><a href="javascript:{call}" onclick="{call}">Item {n} {cell}</a> <span>2024-01-0{n}</span></li>'
        for n in range(1, 9)
    )
    site = serve(
        {
            "/": f"""<title>{cell}</title><meta http-equiv=refresh content="1;url=/called">
            <script>{call}</script><script src=/called></script><body onload="{call}">
            <svg><script>{call}</script></svg><img src=/none onerror="{call}"><img src="{bystander.url}/">
            <iframe src=/called></iframe><object data=/called></object>
            <form action=/called><button>Send</button></form><a href=/called target=_top>Away</a><ul>{items}</ul>"""
        }
    )
    popups = []
    page.on("dialog", popups.append)
    page.on("popup", popups.append)
    paste_address(page, site.url)
    expect(first_row(page)).to_contain_text("Item 1 <img src=/called onerror=")
    shown = page.frame_locator("iframe")
    expect(shown.get_by_text("Item 1")).to_have_attribute("data-windrow-mark", " field")
    for text in ("Away", "Send"):
        shown.get_by_text(text).click()
        expect(first_row(page)).to_contain_text(text)
    shown.get_by_text("Item 2").click()
    page.get_by_role("gridcell", name="Item 3 <img").click()
    expect(page.locator("pre.content")).to_contain_text("Item 3 <img src=/called")
    expect(page.frame_locator("iframe").get_by_text("Item 3")).to_have_attribute(
        "data-windrow-mark", " focus"
    )

    assert page.evaluate("window.hacked") is None
    assert "/called" not in site.paths
    assert not bystander.requests
    assert not popups


def test_building_by_keyboard_and_dragging_and_sharing_steps(page, studio):
    flow = studio.write("  - python: \"'ran'\"\n")
    open_flow(page, studio, flow)
    expect(page.locator(".approval pre")).to_have_text("'ran'")

    (studio.folder / flow).write_text(
        "windrow: 1\nsteps:\n  - rows: [{a: ' x ', b: p-1}, {a: y, b: q-2}]\n", "utf-8"
    )
    expect(first_row(page)).to_contain_text("p-1")
    page.keyboard.press("Control+k")
    expect(page.get_by_label("搜索步骤")).to_be_focused()
    page.keyboard.type("th")
    column = page.get_by_role("gridcell", name="q-2").bounding_box()
    page.get_by_role("button", name="替换 replace").hover()
    page.mouse.down()
    page.mouse.move(column["x"] + 20, column["y"] + 10, steps=5)
    expect(page.locator(".drop.over")).to_be_visible()
    page.mouse.up()
    expect(page.get_by_role("textbox", name="查找", exact=True)).to_be_focused()
    page.keyboard.type("-")
    expect(first_row(page)).to_contain_text("p1")

    button(page, "b").click()
    expect(page.get_by_label("列名", exact=True)).to_be_focused()
    page.keyboard.insert_text("编号")
    page.keyboard.press("Enter")
    button(page, "编号 的菜单").click()
    page.get_by_role("menuitem", name="筛选…").click()
    expect(page.get_by_role("textbox", name="值", exact=True)).to_be_focused()
    page.keyboard.type("q")
    page.keyboard.press("Enter")
    expect(step(page, 4)).to_contain_text("−1")

    step(page, 1).click()
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("Control+c")
    expect(page.get_by_role("alert")).to_contain_text("已复制 2 个步骤")
    page.get_by_role("navigation").get_by_role("link", name="流程").click()
    page.get_by_role("button", name="空白流程").click()
    expect(page.get_by_label("搜索步骤")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("Control+v")
    expect(page.get_by_role("gridcell")).to_have_text(["x", "p1", "y", "q2"])
