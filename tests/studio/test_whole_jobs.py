"""Jobs from start to end in real Chromium, as someone who does not program does them."""

import json
from urllib.parse import parse_qsl

import openpyxl
from playwright.sync_api import expect
from support.screen import button, drop, first_row, open_flow, paste_address
from support.sites import Reply

STORY = "<p>今年的春茶比往年早了五天，茶农们一大早就上山采摘，收购价与去年持平。</p>"


def export_to_the_workspace_database(page, table):
    button(page, "导出").click()
    page.get_by_role("tab", name="数据库").click()
    page.get_by_label("表名").fill(table)


def stored(studio, sql):
    flow = studio.flow(f'  - read_table: {{query: "{sql}"}}\n')
    return [tuple(row.values()) for row in studio.rows(flow)]


def test_news_is_read_as_articles_incrementally_and_on_a_schedule(page, studio, serve):
    def listing(count):
        items = (
            f"<li><a href=/{n}>第{n}篇关于春茶的报道</a> <span>2024-03-0{n}</span>"
            for n in range(1, count + 1)
        )
        return f"<title>茶讯</title><ul>{''.join(items)}</ul>"

    site = serve(
        {"/": listing(6), "*": lambda asked: f"<h1>春茶</h1><div><p>{asked.path}。</p>{STORY * 8}</div>"}
    )
    paste_address(page, site.url)
    button(page, "进入详情页").click()
    expect(first_row(page)).to_contain_text("今年的春茶")
    export_to_the_workspace_database(page, "news")
    page.get_by_label("以后只抓新增").check()
    button(page, "运行并导出").click()
    expect(page.locator(".delivery")).to_contain_text("6 行")

    site.routes["/"] = listing(7)
    site.requests.clear()
    button(page, "运行").click()
    expect(page.locator(".delivery")).to_contain_text("1 行")
    assert site.paths == ["/", "/7"]
    assert stored(studio, "select count(*) from news where 正文 like '%收购价%'") == [("7",)]

    button(page, "定时").click()
    button(page, "保存").click()
    page.get_by_role("navigation").get_by_role("link", name="计划").click()
    expect(page.locator(".schedule", has_text="茶讯")).to_contain_text("每天 09:00")
    studio.call("DELETE", "/schedules", name="茶讯")


def test_an_api_behind_a_login_is_picked_in_its_tree(page, studio, serve):
    form = "<form method=post><input name=account><input type=password name=pwd></form>"

    def log_in(asked):
        if dict(parse_qsl(asked.body.decode())) == {"account": "shop", "pwd": "tiger-lily"}:
            return Reply("欢迎", headers={"set-cookie": "session=1"})
        return form

    def orders(asked):
        if "session=1" not in asked.headers.get("cookie", ""):
            return Reply("", 302, {"location": "/login"})
        rows = [{"code": f"A{n}", "city": "青州", "weight": n} for n in range(5)]
        return Reply(json.dumps({"total": 5, "list": rows}), headers={"content-type": "application/json"})

    site = serve({"/login": log_in, "/orders": orders})
    paste_address(page, f"{site.url}/orders")
    button(page, "这个网站需要登录").click()
    page.get_by_label("账号", exact=True).fill("shop")
    page.get_by_label("密码", exact=True).fill("mistyped")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("请检查用户名和密码")
    page.get_by_label("密码", exact=True).fill("tiger-lily")
    page.keyboard.press("Enter")
    cells = first_row(page).get_by_role("gridcell")
    expect(cells).to_have_text(["A0", "青州", "0"])

    button(page, "total 5").click()
    expect(page.get_by_role("alert")).to_contain_text("不在当前列表中")
    button(page, "city 青州").click()
    expect(cells).to_have_text(["A0", "0"])
    button(page, "city 青州").click()
    expect(cells).to_have_text(["A0", "0", "青州"])
    assert not any("tiger-lily" in path.read_text("utf-8") for path in studio.folder.glob("*.yaml"))


def test_a_dropped_folder_of_yearbooks_becomes_a_table_for_each_year(page, studio, tmp_path):
    (folder := tmp_path / "年鉴").mkdir()
    for year in (2022, 2023):
        book = openpyxl.Workbook()
        for sheet in (book.active, book.create_sheet("云岭省")):
            for row in (["地区", "人口"], ["临溪市", year]):
                sheet.append(row)
        book.save(folder / f"统计年鉴{year}.xlsx")
    drop(page, folder)
    expect(first_row(page)).to_contain_text("统计年鉴2022.xlsx")
    export_to_the_workspace_database(page, "yearbook")
    page.get_by_label("分表").select_option("文件年份")
    button(page, "运行并导出").click()
    expect(page.locator(".run .badge")).to_have_text("已完成")
    assert stored(studio, "select 工作表, 人口 from yearbook_2023") == [("Sheet", "2023"), ("云岭省", "2023")]


def test_a_pages_styles_and_pictures_go_through_the_flows_proxy(page, studio, serve):
    site = serve({"*": "not through the proxy"})
    css = {"content-type": "text/css"}
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="37" height="9"/>'
    proxy = serve(
        {
            "/": "<link rel=stylesheet href=a.css><p style='background: url(/b.png)'>茶</p><img src=c.svg>",
            "/a.css": Reply("@import url('more.css');", headers=css),
            "/more.css": Reply("p {color: rgb(1, 2, 3)}", headers=css),
            "/c.svg": Reply(picture, headers={"content-type": "image/svg+xml"}),
        }
    )
    open_flow(page, studio, studio.flow(f"  - urls: {site.url}/\n  - fetch: {{proxy: '{proxy.url}'}}\n"))
    shown = page.frame_locator("iframe")
    expect(shown.get_by_text("茶")).to_have_css("color", "rgb(1, 2, 3)")
    expect(shown.locator("img")).to_have_js_property("naturalWidth", 37)
    assert not site.requests
