"""Crawls of untidy sites, built in real Chromium with no selector typed."""

import openpyxl
from playwright.sync_api import expect
from support import untidy_sites as sites
from support.screen import button, first_row, paste_address, point_at


def exported(page):
    button(page, "导出").click()
    button(page, "运行并导出").click()
    expect(page.locator(".run .badge")).to_have_text("已完成", timeout=90_000)
    with page.expect_download() as download:
        button(page, "下载").click()
    with download.value.path().open("rb") as file:
        names, *rows = openpyxl.load_workbook(file).active.values
    return [dict(zip(names, row, strict=True)) for row in rows]


def expect_rows(page, text):
    expect(page.locator(".statusbar")).to_contain_text(text)


def marked(page):
    return page.frame_locator("iframe").locator("[data-windrow-mark~=focus]")


def test_words_go_through_a_forms_own_encoding_method_and_token(page, serve):
    paste_address(page, serve(sites.drug_search()).url)
    button(page, "输入关键词…").click()
    page.get_by_label("关键词，每行一个").fill("\n".join(sites.FOUND))
    button(page, "开始搜索").click()
    expect(page.locator("dialog")).to_have_count(0, timeout=60_000)
    expect_rows(page, "18 行")
    expect(page.locator(".site-count")).to_contain_text("网站列出 18 条")

    rows = exported(page)
    assert list(rows[0]) == ["关键词", "名称", "厂家", "日期", "链接"]
    assert [(row["关键词"], row["名称"]) for row in rows] == [
        (word, f"{word}{n}号") for word, count in sites.FOUND.items() for n in range(count)
    ]


def test_notices_with_a_strange_pager_give_their_attachments_tables(page, studio, serve):
    site = serve(sites.notice_board())
    paste_address(page, site.url)
    button(page, "抓取所有页").click()
    expect(page.locator(".page footer")).to_contain_text("点击翻到下一页的按钮")
    point_at(page, "往后翻翻")
    expect_rows(page, "第 4 步之后：9 行")
    button(page, "进入详情页").click()
    expect(page.get_by_role("tab", name="按标签")).to_have_attribute("aria-selected", "true")

    page.get_by_role("tab", name="表格").click()
    expect_rows(page, "16 行")  # two for each table, and one for each notice without
    page.get_by_role("tab", name="文章").click()
    expect_rows(page, "第 6 步之后：9 行 · 7 列")
    point_at(page, "第1批名单.xlsx")
    page.get_by_label("保存到文件夹").fill("名单")
    page.get_by_label("同时读取附件中的表格").check()
    button(page, "加入流程").click()
    expect_rows(page, "第 10 步之后：16 行")
    expect(first_row(page)).to_be_visible()

    assert [(row["标题"], row["标题_2"], row["补助"]) for row in exported(page)] == [
        (sites.notice_title(n), *grant) for n in sites.NOTICES for grant in sites.grants(n) or [(None, None)]
    ]
    saved = {file.name for file in (studio.folder / "名单").iterdir()}
    assert saved == {f"第{n}批名单.xlsx" for n in sites.NOTICES if sites.grants(n)}

    page.get_by_label("搜索数据").fill("第7批企业2")
    expect(page.locator(".results header")).to_contain_text("1 行")
    page.get_by_role("gridcell", name="2024-05-07").click()
    expect(page.locator(".page .url")).to_have_text(f"{site.url}/?at=2")
    expect(marked(page)).to_have_text("2024-05-07")
