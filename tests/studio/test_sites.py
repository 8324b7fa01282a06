"""A run's page, for a flow that reads several sites."""

import re

from playwright.sync_api import expect


def test_the_run_page_lists_each_site_with_its_trouble(page, studio, serve):
    site = serve({"/a": "<li>甲<li>乙", "/b": "<p>丙"})
    flow = studio.flow(f"""
  - rows: [{{url: "{site.url}/a", each: li}}, {{url: "{site.url}/b", each: .gone}}]
  - fetch
  - extract: {{each: "{{each}}", fields: {{name: .}}}}
""")
    run = studio.wait(studio.start(flow))
    page.goto(f"{studio.base_url}/#runs?id={run['id']}")
    page.get_by_role("tab", name="网站").click()
    host, (first, second) = (
        site.url.removeprefix("http://"),
        (page.locator("tbody tr").nth(n) for n in (0, 1)),
    )
    expect(first.locator("td")).to_have_text(
        [f"{host}/b", "1", "0", "0", re.compile("1 个页面上都没有找到内容")]
    )
    expect(second.locator("td")).to_have_text([f"{host}/a", "1", "2", "0", ""])


def test_a_preview_reads_with_each_rows_selectors(studio, serve):
    site = serve({"/a": "<li>甲", "/b": "<p>乙"})
    flow = studio.flow(f"""
  - rows: [{{url: "{site.url}/a", name: li}}, {{url: "{site.url}/b", name: p}}]
  - fetch
  - extract: {{fields: {{name: "{{name}}"}}, keep: []}}
""")
    assert studio.rows(flow) == [{"name": "甲"}, {"name": "乙"}]
