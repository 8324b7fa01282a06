from playwright.sync_api import expect
from support.jobs import stored
from support.screen import button, first_row, open_flow

from windrow.practice import tenders


def test_a_digest_of_new_notices_is_set_up_by_clicking(studio, page, serve, practice_url):
    chat = serve({"*": '{"errcode": 0}'})
    flow = studio.flow(f"""
- fetch: {{url: "{practice_url}/tenders/"}}
- extract: {{each: .item, fields: {{标题: a, 链接: "a::attr(href)"}}, keep: []}}
- fetch: {{url: "{{链接}}"}}
- find_fields: {{fields: {{中标人: text, 中标金额: amount}}, keep: [标题, 链接]}}
- write_table: awards
""")
    open_flow(page, studio, flow)
    first_row(page).get_by_text("1690000").click()
    expect(page.get_by_text("原文：“中标金额为人民币1,690,000元”")).to_be_visible()
    button(page, "导出").click()
    page.get_by_role("tab", name="邮件或群聊").click()
    page.get_by_label("群机器人的网址").fill(f"{chat.url}/robot/send?access_token=abcdefgh1234")
    page.get_by_label("只发含任一关键词的").fill("电梯，水库")
    button(page, "运行并发送").click()
    expect(page.locator(".run .badge")).to_have_text("已完成")

    assert studio.wait(studio.start(flow))["state"] == "complete"
    (message,) = (each.body.decode() for each in chat.requests)
    assert [n for n in range(1, 7) if tenders.award(n).title in message] == [2, 5]
    assert stored(studio.folder, "select count(*) from awards") == [(2 * tenders.COUNT,)]
    assert "abcdefgh1234" not in (studio.folder / flow).read_text("utf-8")


def test_past_days_are_filled_in_by_clicking(studio, page, serve):
    site = serve({"/20240229": "<h1>a</h1>", "/20240302": "<h1>c</h1>"})
    flow = studio.flow(
        f"- fetch: {{url: '{site.url}/${{day}}'}}\n- extract: {{text: h1}}\n- write_table: days\nparams: {{day: 20240101}}"
    )
    page.get_by_role("link", name="计划", exact=True).click()
    button(page, "新建计划").click()
    page.get_by_label("流程或作业").select_option(flow)
    page.get_by_label("随运行日期变化").select_option("yesterday")
    page.get_by_role("tab", name="补跑过去的日期").click()
    page.get_by_label("开始日期").fill("2024-03-01")
    page.get_by_label("结束日期").fill("2024-03-03")
    button(page, "开始补数").click()
    expect(page.get_by_text("停在 2024-03-02")).to_be_visible(timeout=60_000)
    button(page, "跳过这一天").click()
    expect(page.get_by_text("已完成 2 天，共 3 天 · 已跳过：2024-03-02")).to_be_visible(timeout=60_000)
    assert stored(studio.folder, "select text from days") == [("a",), ("c",)]
