import pytest
from support.flows import also_as_plugins
from support.sites import Reply

LIST = "- extract: {each: li, fields: {title: '::text', link: 'a::attr(href)'}, keep: []}\n- fetch: '{link}'"
FILES = "- extract: {each: .files a, fields: {attachment: '::attr(href)'}%s}"


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": "<li><a href=1>一</a><li>二<li><a href='javascript:void(0)'>三</a><li><a href=4.pdf>四</a><li><a href=5>五</a>",
            "/1": "<h1>第一</h1><p>甲</p><div class=files><a href=a.pdf>a</a><a href=b.pdf>b</a></div>",
            "/5": "<h1>第五</h1><p>戊</p>",
            "*": Reply(b"%PDF-1.4 content", headers={"content-type": "application/pdf"}),
        }
    )


@also_as_plugins
@pytest.mark.parametrize("between", ["", "- limit: 9\n"], ids=["fused", "apart"])
def test_a_record_with_no_page_keeps_its_row_and_its_values(flows, site, between):
    rows = flows.rows(f"- fetch: {site.url}\n{LIST}\n{between}- extract: {{title: h1, text: p}}")
    assert [(row["title"], row["text"], bool(row["page_url"])) for row in rows] == [
        ("第一", "甲", True),
        ("二", None, False),
        ("三", None, False),
        ("四", None, True),
        ("第五", "戊", True),
    ]


def test_a_record_with_no_attachment_keeps_its_row(flows, site):
    rows = flows.rows(f"- fetch: {site.url}\n{LIST}\n{FILES % ''}\n- download: '{{attachment}}'")
    assert [(row["title"], bool(row["file"])) for row in rows] == [("一", True)] * 2 + [
        (each, False) for each in "二三四五"
    ]


@pytest.mark.parametrize(
    ("before", "option", "stays"),
    [
        ("- extract: {text: p}\n", "", True),
        ("- extract: {text: p}\n", ", keep_unmatched: false", False),
        ("", "", False),  # as for a category with no products
        ("", ", keep_unmatched: true", True),
    ],
)
def test_when_a_page_with_no_match_is_a_record(flows, site, before, option, stays):
    rows = flows.rows(f"- fetch: {site.url}\n{LIST}\n{before}{FILES % option}")
    assert (rows[-1]["title"] == "五") is stays


def test_a_list_in_which_no_record_has_a_link_is_not_complete(flows, serve):
    site = serve({"/": "".join(f"<li>{n}" for n in range(10))})
    result = flows.run(f"- fetch: {site.url}\n{LIST}\n- extract: {{text: p}}")
    assert (result.status, len(result.dicts())) == ("incomplete", 10)
    assert "No row has a page to read" in result.problems[0]


def test_a_missing_keyword_still_fails(flows, site):
    (failure,) = flows.run(f"- rows: [{{q: null}}]\n- fetch: '{site.url}/?q={{q}}'").failures()
    assert 'the column "q" is null' in failure.cause


def test_a_record_with_no_file_or_no_rows_in_it_keeps_its_row(flows):
    (flows.folder / "empty.csv").write_text("name,sum\n", "utf-8")
    (flows.folder / "full.csv").write_text("name,sum\n甲,1\n", "utf-8")
    rows = flows.rows("""
        - rows: [{name: 一, file: null}, {name: 二, file: empty.csv}, {name: 三, file: full.csv}]
        - read_file: {path: "{file}", keep_empty: true}
    """)
    found = [(row["name"], row["name_2"], row["sum"]) for row in rows]
    assert found == [("一", None, None), ("二", None, None), ("三", "甲", "1")]
