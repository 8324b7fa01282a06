"""`grab` on lists that scripts drive, that pin a record, or that are entered in the middle."""

import pytest

import windrow

NAMES = [f"江城第{n}机械制造有限公司" for n in range(24)]
OPEN = "function show(id) { window.open('/firm?id=' + id) }"


def directory(record="<tr><td><a href=/firm?id={n}>{name}</a>", page_link="?page={}", pinned=(), script=""):
    def answer(request):
        page = int(request.query.get("page", 1))
        numbers = [*pinned, *range(page * 6 - 6, page * 6)]
        rows = "".join(record.format(n=n, name=NAMES[n]) + f"<td>武汉<td>2024-05-{n + 1:02}" for n in numbers)
        links = (
            f"<b>{n}</b>" if n == page else f"<a href='{page_link.format(n)}'>{n}</a>" for n in range(1, 5)
        )
        return f"<table><tr><th>名称<th>地区<th>日期{rows}</table><div class=page>{' '.join(links)}</div>{script}"

    return answer


def grab(site, query="", **options):
    return windrow.grab(f"{site.url}/list{query}", http={"per_host": 4}, **{"pages": 0, **options})


def test_a_script_pager_with_a_pinned_record(serve):
    script = "<script>function go(n) { location = '?page=' + n }</script>"
    grabbed = grab(serve({"/list": directory(page_link="javascript:go({})", pinned=[20], script=script)}))
    assert (grabbed.exit_code, sorted(row["名称"] for row in grabbed.rows)) == (0, sorted(NAMES))


@pytest.mark.parametrize(
    ("record", "script"),
    [
        ("<tr onclick=\"location.href='/firm?id={n}'\"><td>{name}", ""),
        (
            "<tr><td><a href='javascript:show({n})'>{name}</a> <a href=# onclick=\"location='/delete?id={n}'\">删除</a>",
            f"<script>{OPEN}</script>",
        ),
        ("<tr><td><a href=# onclick='show({n})'>{name}</a>", "<script src=/site.js></script>"),
    ],
    ids=["row", "function", "script file"],
)
def test_records_that_a_script_opens_get_their_link(serve, record, script):
    site = serve({"/list": directory(record, script=script), "/site.js": OPEN})
    assert [row["link"] for row in grab(site).rows] == [f"{site.url}/firm?id={n}" for n in range(24)]


def test_a_record_that_only_a_browser_opens_fails_its_fetch(flows, serve):
    site = serve({"/": "<li onclick='layer.open(1)'>一</li><li>二</li>"})
    result = flows.run(
        f"- fetch: {site.url}\n- extract: {{each: li, fields: {{link: '::link'}}}}\n- fetch: '{{link}}'"
    )
    assert "javascript:layer.open(1)" in result.failures()[0].cause and len(result.dicts()) == 1


@pytest.mark.parametrize("page", [3, 4])
def test_all_pages_begin_with_the_first(serve, page):
    grabbed = grab(serve({"/list": directory()}), f"?page={page}")
    assert ([row["名称"] for row in grabbed.rows], grabbed.exit_code) == (NAMES, 0)
    assert "a later page" in grabbed.warnings[0]


@pytest.mark.parametrize(
    ("page", "options", "status"),
    [
        (3, "", "incomplete"),
        (3, "max_pages: 9", "complete"),
        (3, "total: none", "complete"),
        (1, "", "complete"),
    ],
)
def test_a_flow_that_starts_in_the_middle(flows, serve, page, options, status):
    site = serve({"/list": directory()})
    fetch = f"- fetch: {{url: '{site.url}/list?page={page}', next: auto, {options}}}"
    result = flows.run(f"{fetch}\n- extract: {{each: 'tr:has(td)', fields: {{name: a}}}}")
    assert result.status == status
    assert all(f"Start at {site.url}/list?page=1" in problem for problem in result.problems)
