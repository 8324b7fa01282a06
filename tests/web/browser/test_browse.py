import json
import random
import time

import psutil
import pytest
from support.browser import needs_browser
from support.kills import kill, start_run
from support.sites import Reply

from windrow import WindrowError
from windrow.practice.products import COUNT, product

pytestmark = needs_browser

FAST = "http: {delay: 0, retries: 0}"
ITEMS = "- extract: {each: li, fields: {item: li}, keep: []}"
ADD = "const add = text => document.querySelector('ul').insertAdjacentHTML('beforeend', `<li>${text}</li>`);"


def scripted(script, markup=""):
    return f"<!DOCTYPE html><h1>list</h1><ul></ul>{markup}<script>{ADD}{script}</script>"


def as_json(value):
    return Reply(json.dumps(value), headers={"content-type": "application/json"})


def browse(flows, url, options="", top=FAST, then=ITEMS):
    return flows.run(f"- urls: ['{url}']\n- browse: {{{options}}}\n{then}", top=top)


def items(result):
    assert result.status == "complete", (result.problems, result.failures())
    return [row["item"] for row in result.dicts()]


def cause(result):
    (failure,) = result.failures()
    return failure.cause


def test_waiting_gets_late_rows_and_a_timeout_names_the_selector(flows, serve):
    delays = random.Random(1)
    routes = {f"/{n}": scripted(f"setTimeout(add, {delays.uniform(0, 3000)}, 'row {n}')") for n in range(3)}
    site = serve({**routes, "/3": scripted("")})
    result = flows.run(
        f"""
        - rows: [{{n: 0}}, {{n: 1}}, {{n: 2}}, {{n: 3}}]
        - browse: {{url: "{site.url}/{{n}}", actions: {{wait: ul li}}, timeout: 6}}
        {ITEMS}""",
        top=FAST,
    )
    assert [row["item"] for row in result.dicts()] == ["row 0", "row 1", "row 2"]
    assert '"ul li" did not appear within 6 s' in cause(result)


def test_a_gbk_page_with_a_route_in_its_fragment(flows, serve):
    page = "<meta charset=gb2312>" + scripted("add('镕' + location.hash)")
    site = serve({"/": page.encode("gbk")})
    assert items(browse(flows, f"{site.url}/#/list/7")) == ["镕#/list/7"]


def test_typing_choosing_and_enter(flows, serve):
    form = "<form action=/found><select name=y><option>2023<option value=b>2024</select><input name=q></form>"
    site = serve({"/": form, "/found": lambda request: f"<li>{request.query['q']} {request.query['y']}"})
    result = flows.run(
        f"""
        - rows: [{{word: "龙井 & '茶'", year: 2024}}]
        - browse:
            url: {site.url}
            actions: [{{type: "{{year}}", into: select}}, {{type: "{{word}}", into: //input, enter: true}}]
        {ITEMS}""",
        top=FAST,
    )
    assert items(result) == ["龙井 & '茶' b"]


def test_times_limits_the_clicks(flows, practice_url):
    then = "- extract: {each: .item, fields: {item: .name}}"
    result = browse(flows, f"{practice_url}/shop/more", "actions: {click: button, times: 2}", then=then)
    assert items(result) == [product(n)["name"] for n in range(1, 31)]


MORE = (
    "let n = 0; async function more() { (await (await fetch(`/api?n=${n++}`)).json()).forEach(add) } more()"
)


@pytest.mark.parametrize("options", ["actions: {click: button, times: all}", "next: button"])
@pytest.mark.parametrize("status", [403, 500])
def test_a_request_that_fails_midway_is_not_taken_for_the_end(flows, serve, options, status):
    page = scripted(MORE, "<button onclick=more()>more</button>")
    site = serve({"/": page, "/api": [as_json(["a"]), Reply("no", status)]})
    assert f"/api: HTTP {status}" in cause(browse(flows, site.url, f"{options}, patience: 0.3"))


def test_a_failed_request_is_retried_or_can_be_blocked(flows, serve):
    site = serve(
        {
            "/": scripted(f"fetch('/counter'); {MORE}"),
            "/api": [Reply("busy", 503), as_json(["a"])],
            "/counter": Reply("down", 500),
        }
    )
    assert items(browse(flows, site.url, "block: /counter, retries: 1, backoff: 0")) == ["a"]
    assert "/counter" not in site.paths


def test_a_list_that_drops_rows_while_scrolling_fails(flows, serve):
    script = """const list = document.querySelector('ul'); list.style = 'height: 3000px';
    (onscroll = () => { list.replaceChildren(); for (let i = 0; i < 20; i++) add(scrollY + i) })()"""
    site = serve({"/": scripted(script)})
    assert "drops earlier rows" in cause(browse(flows, site.url, "actions: {scroll: body}, patience: 0.3"))


def test_a_pager_of_links_repeats_only_the_last_waits(flows, serve):
    first = scripted("", "<button onclick=\"add('a')\">go</button><a href=/2>next</a>")
    site = serve({"/": first, "/2": scripted("setTimeout(add, 900, 'b')", "<a class=disabled>next</a>")})
    assert items(browse(flows, site.url, "actions: [{click: button}, {wait: li}], next: a")) == ["a", "b"]
    assert site.paths == ["/", "/2"]


def test_a_button_that_shows_a_spinner_first_and_does_nothing_at_the_end(flows, serve):
    script = """let n = 1, list = document.querySelector('ul'); add(n);
    function turn() { if (n < 3) { list.innerHTML = '…'; setTimeout(add, 700, ++n) } }"""
    site = serve({"/": scripted(script, "<a href='javascript:turn()'>next</a>")})
    assert items(browse(flows, site.url, "next: a, patience: 1.5")) == ["1", "2", "3"]


def test_statuses_and_documents_that_are_not_html(flows, serve):
    challenge = Reply("<script>document.cookie = 'ok=1'; location.reload()</script>", 521)
    site = serve(
        {
            "/guarded": lambda request: "<p>in" if request.headers["cookie"] else challenge,
            "/json": as_json({"a": 1}),
            "/empty": Reply("", 403),
        }
    )
    result = flows.run(
        f"""
        - rows: [{{p: guarded}}, {{p: json}}, {{p: missing}}, {{p: empty}}]
        - browse: {{url: "{site.url}/{{p}}", text_into: source}}""",
        top=FAST,
    )
    guarded, data = result.dicts()
    assert "<p>in</p>" in guarded["source"] and data["source"] == '{"a": 1}'
    assert [failure.cause[-8:] for failure in result.failures()] == ["HTTP 404", "HTTP 403"]


def test_a_stuck_script_fails_only_its_row(flows, serve):
    site = serve({"/stuck": "<p>x<script>setTimeout(() => { for (;;); }, 50)</script>", "/fine": "<li>a"})
    steps = f"- urls: [{site.url}/stuck, {site.url}/fine]\n- browse: {{timeout: 4}}\n{ITEMS}"
    result = flows.run(steps, top=FAST)
    assert result.dicts() == [{"item": "a"}]
    assert "kept the page busy" in cause(result)


def test_a_killed_run_leaves_no_browser_and_resumes_in_mid_pager(flows, practice_url):
    flow = flows.write(
        f"""
        - urls: [{practice_url}/shop/pages]
        - browse: {{next: button.next}}
        - extract: {{each: .item, fields: {{name: .name}}, keep: []}}
        - write_file: {{path: out.jsonl, append: true, as_it_goes: true}}"""
    )
    output = flows.folder / "out.jsonl"
    process = start_run(flow)
    while not (output.exists() and output.read_bytes().count(b"\n") >= 20):
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    assert any("chrom" in each.name() for each in psutil.Process(process.pid).children(recursive=True))
    kill(process)
    assert flows.cli("run", flow, "--resume").returncode == 0
    names = [json.loads(line)["name"] for line in output.read_text("utf-8").splitlines()]
    assert names == [product(n)["name"] for n in range(1, COUNT + 1)]


def test_a_finished_run_leaves_no_browser(flows, serve):
    started, others = [], set(psutil.Process().children(recursive=True))

    def page(request):
        started.extend(set(psutil.Process().children(recursive=True)) - others)
        return "<li>a"

    assert items(browse(flows, serve({"/": page}).url)) == ["a"]
    assert len(started) > 3  # the worker, the driver and the browser's processes
    _, alive = psutil.wait_procs(started, timeout=10)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_a_missing_browser_says_what_to_do(flows, monkeypatch, practice_url):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("WINDROW_BROWSER", raising=False)
    with pytest.raises(WindrowError, match="No Chrome, Edge or Chromium was found"):
        browse(flows, practice_url)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("actions: [{click: a, wait: b}]", "An action is one of"),
        ("actions: [{type: x}]", "into: selector"),
        ("actions: [{wait: a, times: 2}]", '"times" is for'),
        ("actions: [{click: 'a::text'}]", "must select an element"),
        ("actions: [{type: '{word}', into: input}]", "word"),
    ],
)
def test_bad_options(flows, options, message):
    (problem,) = flows.problems(f"- urls: [http://127.0.0.1/]\n- browse: {{{options}}}")
    assert message in problem
