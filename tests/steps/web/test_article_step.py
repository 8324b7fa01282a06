from support.layouts import hanzi

STORY = (
    f"<title>春茶开采_茶报</title><h1>春茶开采</h1><div>2024年3月20日 作者：林青</div><p>{hanzi(1, 60)}。</p>"
)


def test_each_fetched_page_gives_its_article_or_fails(flows, serve):
    site = serve({"/a": STORY, "/b": "<p>访问过于频繁</p>"})
    result = flows.run(f"- urls: [{site.url}/a, {site.url}/b]\n- fetch: {{}}\n- article: {{keep: []}}")
    (row,) = result.dicts()
    assert (row["title"], row["date"], row["author"]) == ("春茶开采", "2024-03-20", "林青")
    assert hanzi(1, 60) in row["text"]
    assert ["no article" in failure.cause for failure in result.failures()] == [True]


def test_an_empty_cell_keeps_its_row(flows):
    rows = flows.rows("- rows: [{id: a, html: null}]\n- article: {column: html, keep: [id]}")
    assert rows == [{"id": "a", "title": None, "date": None, "author": None, "text": None}]
