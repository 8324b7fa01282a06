import pytest
from support.browser import needs_browser
from support.script_pagers import ALL, ITEMS, fields, listing, outcome, read, records
from support.sites import Reply

import windrow

GO = "<script>function go(n) { location.href = 'list?p=' + n }</script>"
FORM = "<form name=f id=pf method=post><input type=hidden name=p id=no value=HERE>{}</form>"
NUMBERS = "<div class=pager><b>HERE</b> <a href='javascript:go(NEXT)'>NEXT</a></div>"
AJAX = """<a href="javascript:go()">下一页</a><script>var n = 1; async function go() {
  if (n < 3) list.innerHTML = await (await fetch('/part?p=' + ++n)).text() }</script>"""
PAGERS = {
    "href": f"<a href='javascript:go(NEXT)'>下一页</a>{GO}",
    "onclick": f"<a href='#' onclick='go(NEXT); return false'>Next</a>{GO}",
    "span": f"<span onclick='go(NEXT)'>下页</span>{GO}",
    "picture": f"<img src=next.gif alt=下一页 onclick='go(NEXT)'>{GO}",
    "numbers": NUMBERS + GO,
    "dots": f"<div class=pager><a href='javascript:go(0)'>0</a><a href='javascript:go(1)'>1</a> <b>HERE</b> <a href='javascript:go(NEXT)'>...</a></div>{GO}",
    "variable": "<script>var at = HERE; function on() { window.location = `?p=${at + 1}` }</script><input type=button value=下一页 onclick=on()>",
    "query": "<button onclick='on()'>Next page</button><script>const on = () => { const u = new URL(location.href); u.searchParams.set('p', NEXT); location.assign(u) }</script>",
    "form by name": FORM.format("<a href='javascript:document.f.p.value++;document.f.submit()'>下一页</a>"),
    "form by jquery": FORM.format("")
    + "<a id=n href='javascript:;' data-to=NEXT>下一页</a><script src=/jquery-1.8.3.min.js></script>"
    "<script>$(function () { $('#n').click(function () { $('input[name=p]').val($(this).data('to')); $('#pf').submit() }) })</script>",
    "form among rows": "<table><form name=f method=post><tr><td><input name=p value=HERE>"
    "<a href='#' onclick='with (document.forms[0]) { p.value = NEXT; submit() }'>下一页</a></td></tr></form></table>",
    "new form": "<a href='javascript:on()'>下一页</a><script>function on() { var f = document.createElement('form'); f.method = 'post';"
    "f.innerHTML = '<input name=p value=NEXT>'; document.body.appendChild(f); f.submit() }</script>",
    "submit button": "<form method=post><button name=p value=0>上一页</button><button name=p value=NEXT>下一页</button></form>",
    "delegated": "<ul class=pagination><li class=active>HERE</li><li data-p=NEXT>NEXT</li></ul>"
    f"{GO}<script>document.querySelector('.pagination').addEventListener('click', e => go(e.target.dataset.p))</script>",
    "script file": "<script src=/go.js></script><a href='javascript:go(NEXT)'>下一页</a>",
    "written": "<div class=page><script>document.write('<a href=list?p=' + (HERE + 1) + '>下一页</a>')</script></div>",
    "drawn button": "<div id=pager></div><script src=/go.js></script><script>draw('pager', NEXT)</script>",
    "after a broken script": f"<script>missing.call()</script><script>syntax error</script><a href='javascript:go(NEXT)'>下一页</a>{GO}",
}
FILE = """function go(n) { location.replace('list?p=' + n) }
function draw(id, n) { document.getElementById(id).innerHTML = '<a href="javascript:go(' + n + ')">下一页</a>' }"""


@pytest.fixture
def no_browser(monkeypatch):
    monkeypatch.setenv("WINDROW_BROWSER", "no-such-browser")


def test_each_kind_of_pager_is_turned_over_plain_http(flows, serve, no_browser):
    kinds = list(PAGERS)
    routes = {f"/{n}/list": listing(PAGERS[kind]) for n, kind in enumerate(kinds)}
    site = serve(routes | {"/go.js": FILE})
    rows = [{"kind": kind, "n": n} for n, kind in enumerate(kinds)]
    steps = f"- rows: {rows}\n- fetch: {{url: '{site.url}/{{n}}/list', next: auto}}\n- extract: {{each: li.item, fields: {{item: '::text'}}}}"
    result = flows.run(steps, top="http: {per_host: 4}")
    found = {kind: [row["item"] for row in result.dicts() if row["kind"] == kind] for kind in kinds}
    assert (found, result.status) == (dict.fromkeys(kinds, ALL), "complete")
    assert "/jquery-1.8.3.min.js" not in site.paths


def postback(broken=()):
    def answer(request):
        sent = fields(request, "gbk")
        page = int(sent.get("__EVENTARGUMENT", "Page$1")[5:])
        if page in broken or (
            page > 1 and (sent["__VIEWSTATE"], sent["word"], sent["kind"]) != (f"+/={page - 1}", "镕基", "b")
        ):
            return Reply("", 404)
        assert not {"search", "off"} & sent.keys()
        more = (
            f"""<a href="javascript:__doPostBack('grid','Page${page + 1}')">下一页</a>""" if page < 3 else ""
        )
        return f"""<meta charset=gb2312><form method=post action="./list" id=form1>
            <input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT><input type=hidden name=__VIEWSTATE value="+/={page}">
            <script>//<![CDATA[
            var theForm = document.forms['form1'];
            function __doPostBack(target, argument) {{ if (!theForm.onsubmit || theForm.onsubmit() != false) {{
              theForm.__EVENTTARGET.value = target; theForm.__EVENTARGUMENT.value = argument; theForm.submit() }} }}
            //]]></script><input name=word value=镕基><select name=kind><option>a<option selected>b</select>
            <input type=checkbox name=off><input type=submit name=search value=查询>{records(page)}{more}</form>""".encode(
            "gbk"
        )

    return answer


@pytest.mark.parametrize("selector", ["auto", "form > a", "'form > a::attr(href)'"])
def test_a_postback_sends_the_forms_state_in_the_pages_encoding(flows, serve, no_browser, selector):
    site = serve({"/list": postback()})
    assert outcome(read(flows, site, f"next: {selector}")) == ("complete", ALL)
    assert site.requests[-1].headers["referer"] == f"{site.url}/list"


def test_a_retry_asks_only_for_the_postback_that_failed(flows, serve, no_browser):
    broken = [2]
    site = serve({"/list": postback(broken)})
    assert outcome(read(flows, site)) == ("incomplete", ALL[:2])
    broken.clear()
    assert outcome(windrow.retry(flows.folder / "flow.yaml")) == ("complete", ALL)
    assert len(site.paths) == 4


def test_a_replay_asks_for_no_script_file(flows, serve, no_browser):
    site = serve({"/list": listing(PAGERS["script file"]), "/go.js": FILE})
    read(flows, site)
    site.requests.clear()
    replayed = windrow.replay(flows.folder / "flow.yaml").result
    assert (outcome(replayed), site.requests) == (("complete", ALL), [])


@pytest.mark.parametrize(
    "last",
    [
        None,  # the button stays, and the site answers with the last page again
        "<a href='javascript:void(0)'>下一页</a><script>missing()</script>",
        "<a href=\"javascript:alert('已是最后一页')\">下一页</a>",
        f"<a class=disabled href='javascript:go(9)'>下一页</a>{GO}",
        "<div class=page><a href=# class=current>1</a> <a href=#>下一页</a> 共<span>2</span>条</div>",
        "<form method=post action=/order><input name=address><input type=submit value=Next></form>",
        "<div class=pagination></div><script>missing()</script>",
        "<ul id=focusNum><li class=on onclick=show(1)>1<li onclick=show(2)>2<li onclick=show(3)>3</ul>",
    ],
)
def test_ways_in_which_a_healthy_pager_ends(flows, serve, no_browser, last):
    site = serve({"/list": listing(PAGERS["href"], last)})
    assert outcome(read(flows, site)) == ("complete", ALL)


MENUS = "<script>document.addEventListener('click', () => menus.close())</script>"
SAYS_LAST = "<a href=# onclick=\"layer.msg('没有了')\">下一页</a>"


@pytest.mark.parametrize(
    ("pager", "last", "pages"),
    [
        ("<a href=?p=NEXT>下一页</a>", SAYS_LAST, 3),
        ("<a href=?p=NEXT>下一页</a>", "<button>下一页</button><script src=/site.js></script>", 3),
        (
            f"<div class=page>第HERE/3页 {PAGERS['href']}</div>",
            f"<div class=page>第3/3页 {SAYS_LAST}</div>",
            3,
        ),
        ("", f"<a href='javascript:;'>下一页</a>{MENUS}", 1),
    ],
)
def test_a_last_page_whose_scripts_fail_raises_no_alarm(flows, serve, no_browser, pager, last, pages):
    site = serve({"/list": listing(pager, last, pages=pages)})
    assert (outcome(read(flows, site)), len(site.paths)) == (("complete", ALL[: 2 * pages]), pages)


def test_a_pager_that_only_shows_and_hides_has_no_next_page(flows, serve, no_browser):
    pager = "<a href='javascript:on()'>下一页</a><script>function on() { $('li').hide(); $('b').text('2') }</script><b>1</b>"
    site = serve({"/list": records(1) + records(2) + records(3) + pager})
    assert outcome(read(flows, site)) == ("complete", ALL)


@pytest.mark.parametrize(
    ("pager", "cause"),
    [
        (AJAX, "it takes a browser"),
        ("<a href='javascript:missing(2)'>下一页</a>", "it takes a browser"),
        ("<a href='javascript:for(;;);'>下一页</a>", "it takes a browser"),
        ("<div class=pager><b>1</b> <a href=#>2</a></div>", "it takes a browser"),
        ("<div id=pager></div><script>library.draw({into: '#pager'})</script>", "it takes a browser"),
        (
            "<form method=post action='http://localhost:OTHER/'><button>下一页</button></form>",
            "it takes a browser",
        ),
        (
            NUMBERS + "<script>function go(n) { location = 'list?ignored=' + n }</script>",
            "the same records again",
        ),
        (
            "<div class=pager><button class=next onclick='fetch(1)'>加载更多</button></div>",
            "windrow discover",
        ),
    ],
)
def test_a_pager_that_cannot_be_turned_leaves_the_run_incomplete(flows, serve, no_browser, pager, cause):
    other = serve({})
    result = read(flows, serve({"/list": listing(pager.replace("OTHER", str(other.server_port)))}))
    assert outcome(result) == ("incomplete", ALL[:2])
    assert cause in result.failures()[0].cause and not other.requests


@needs_browser
@pytest.mark.parametrize("step", ["fetch", "browse"])
def test_the_browser_turns_what_nothing_else_can(flows, serve, step):
    site = serve({"/list": listing(AJAX), "/part": lambda request: records(request.query["p"])})
    options = "next: auto" + (", patience: 0.3" if step == "browse" else "")
    assert outcome(read(flows, site, options, step)) == ("complete", ALL)


@pytest.mark.parametrize("step", ["fetch", pytest.param("browse", marks=needs_browser)])
def test_a_drop_down_list_of_pages(flows, serve, step):
    def answer(request):
        page = int(request.query.get("p", 1))
        options = "".join(f"<option value={n} {'selected' * (n == page)}>第{n}页" for n in (1, 2, 3))
        return f"{records(page)}<select onchange='go(this.value)'>{options}</select>{GO}"

    assert outcome(read(flows, serve({"/list": answer}), step=step)) == ("complete", ALL)


def test_a_script_file_that_is_down_fails_the_page(flows, serve):
    site = serve({"/list": listing(PAGERS["script file"]), "/go.js": Reply("", 503)})
    assert (
        flows.run(f"- fetch: {{url: '{site.url}/list', next: auto, retries: 0}}\n{ITEMS}").status
        != "complete"
    )
