import pytest

from windrow.web.pages import Page
from windrow.web.scripts.redirects import may_redirect, redirect_of
from windrow.web.scripts.sandbox import Sandbox

ARTICLE = "<p>" + "正文。" * 100


def target(markup):
    body = markup.encode()
    return (
        redirect_of(Page("http://site.test/a/old", body, "text/html; charset=utf-8"))
        if may_redirect(body)
        else None
    )


@pytest.mark.parametrize(
    "markup",
    [
        '<meta http-equiv="refresh" content="0;url=new">' + ARTICLE,
        "<META HTTP-EQUIV=REFRESH CONTENT=\"3; URL='new'\">正在跳转",
        '<meta content="0.5,new#top" http-equiv=Refresh>',
        "<script>window.location.href = 'n' + 'ew'</script>",
        "<script><!--\nalert('请先登录'); top.location.replace('/a/new')\n//--></script>",
        "<body onload=\"location='new'\">",
        "<b id=n>3</b><script>var left = 3; setInterval(function () { n.innerHTML = --left; if (!left) location = 'new' }, 1000)</script>",
    ],
)
def test_stubs_lead_on(markup):
    assert target(markup) == "http://site.test/a/new"


@pytest.mark.parametrize(
    "markup",
    [
        '<meta http-equiv="refresh" content="5">',
        '<meta http-equiv="refresh" content="0;url=old">',
        '<meta http-equiv="refresh" content="600;url=logout">',
        '<meta http-equiv="refresh" content="3;url=new">' + ARTICLE,
        '<noscript><meta http-equiv="refresh" content="0;url=new"></noscript>',
        '<meta http-equiv="refresh" content="0;url=mailto:a@b.test">',
        "<script>function back() { location.href = 'new' }</script>",
        "<script>if (/iPhone|Android/.test(navigator.userAgent)) location = 'new'</script>",
        "<script>if (top != self) top.location = 'new'</script>",
        "<script>setTimeout(\"location = 'new'\", 600000)</script>",
        "<script>if (!document.cookie) location = 'new'</script>",
        '{"html": "<script>location = \'new\'</script>"}',
    ],
)
def test_other_pages_stay(markup):
    assert target(markup) is None


def test_fetch_follows_a_stub_and_gives_up_on_a_circle(flows, serve):
    stub = "<meta http-equiv=refresh content='0;url={}'><h1>正在跳转</h1>".format
    site = serve({"/1": stub("new"), "/new": "<h1>春茶</h1>", "/2": stub(3), "/3": stub(2)})
    result = flows.run(f"- range: 2\n- fetch: '{site.url}/{{value}}'\n- extract: {{title: h1}}")
    assert [(row["page_url"], row["title"]) for row in result.dicts()] == [(f"{site.url}/new", "春茶")]
    assert "more than 20 redirects" in result.failures()[0].cause


@pytest.mark.parametrize(
    "code",
    [
        "for (;;) try { for (;;); } catch {}",
        "/(a+)+b/.test('a'.repeat(80))",
        "var all = []; for (;;) all.push('x'.repeat(1e6) + all.length)",
        "(function deeper() { deeper() })()",
        "(function again() { Promise.resolve().then(() => { for (;;); }) })(); missing()",
        "__windrow = JSON = null",
        "std.open('x'); os.exec(['x'])",
    ],
)
def test_a_script_that_runs_wild_only_fails(code):
    assert Sandbox(Page("http://site.test/", f"<script>{code}</script>")).loading.failed
