"""The safe defaults of fetch, in the browser. 127.0.0.2 stands for a private host that no flow names."""

from urllib.parse import urlsplit

from support.browser import needs_browser
from support.sites import Reply

from windrow.flow.workspace import Workspace

pytestmark = needs_browser

FAST = "http: {delay: 0, retries: 0}"


def moved(url):
    return Reply("", 302, {"location": url})


def sent(site, path, header):
    return [request.headers[header] for request in site.requests if request.path == path]


def test_no_way_leads_to_a_private_host_that_is_not_named(flows, serve):
    inner = serve({"*": "inside"}, host="127.0.0.2")
    connections = []
    inner.verify_request = lambda *connection: not connections.append(connection)
    to = inner.url
    busy = f"""<p>outside</p><link rel=preconnect href={to}><link rel=stylesheet href={to}/css>
    <img src={to}/img><iframe src={to}/frame></iframe><script src={to}/js></script><script>
    fetch('{to}/api'); fetch('/hop'); navigator.sendBeacon('{to}/beacon'); open('{to}/popup');
    new WebSocket('{to.replace("http", "ws")}/socket');
    new Worker(URL.createObjectURL(new Blob(["fetch('{to}/worker')"])))</script>"""
    site = serve({"/busy": busy, "/hop": moved(to), "/script": f"<p>x<script>location = '{to}'</script>"})
    steps = f"- urls: [{site.url}/busy, {site.url}/hop, {site.url}/script]\n- browse: {{}}"
    result = flows.run(steps, top=FAST)
    assert [row["page_url"] for row in result.dicts()] == [f"{site.url}/busy"]
    assert ["127.0.0.2 is a private address" in each.cause for each in result.failures()] == [True, True]
    assert connections == []
    flows.rows(f"- urls: [{site.url}/hop]\n- browse: {{trust: {to}}}", top=FAST)
    assert inner.paths == ["/"] and connections


def test_robots_txt_covers_pages_redirects_and_data(flows, serve):
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/hop": moved("/private/2"),
            "/list": "<p>list<script>fetch('/private/data')</script>",
        }
    )
    result = flows.run(
        f"""
        - urls: [{site.url}/private/1, {site.url}/hop, {site.url}/list]
        - browse: {{}}
        - extract: {{each: li, fields: {{item: li}}}}""",
        top=FAST,
    )
    assert ["robots.txt forbids" in each.cause for each in result.failures()] == [True] * 3
    assert sorted(site.paths) == ["/hop", "/list"]


def test_credentials_and_typed_secrets_go_only_to_named_sites(flows, serve):
    Workspace(flows.folder).write("secrets", "WORD", "hunter2")
    site = serve({"/api": "{}"})
    other = serve({"/": f"<input><script>fetch('{site.url}/borrowed')</script>", "*": ""})
    site.routes["/"] = f"<input><script>fetch('/api'); fetch('{other.url}/counter')</script>"
    site.routes["/away"] = moved(other.url)
    result = flows.run(
        f"""
        - urls: [{site.url}/, {site.url}/away]
        - browse:
            headers: {{authorization: Bearer abc}}
            cookies: a=1
            actions: {{type: "${{secret.WORD}}", into: input}}""",
        top=FAST,
    )
    assert sent(site, "/api", "authorization") == ["Bearer abc"] and sent(site, "/api", "cookie") == ["a=1"]
    assert sent(site, "/borrowed", "authorization") == [None]
    assert other.paths == ["/counter", "/"]
    assert not any(each.headers["authorization"] or each.headers["cookie"] for each in other.requests)
    (failure,) = result.failures()
    assert "the text holds a secret" in failure.cause


def test_cookies_pass_between_fetch_and_browse(flows, serve):
    script = "document.cookie = 'echo=' + document.cookie.match(/first=(\\w+)/)[1]; fetch('/drop')"
    site = serve(
        {
            "/1": Reply("<p>1", headers={"set-cookie": "first=one; Path=/"}),
            "/2": Reply(f"<p>2<script>{script}</script>", headers={"set-cookie": "second=two; HttpOnly"}),
            "/drop": Reply("", headers={"set-cookie": "first=; Max-Age=0; Path=/"}),
            "/3": "<p>3",
        }
    )
    flows.rows(
        f"- urls: [{site.url}/1]\n- fetch: {{}}\n- browse: {site.url}/2\n- fetch: {site.url}/3", top=FAST
    )
    assert sent(site, "/2", "cookie") == ["first=one"]
    assert sorted(sent(site, "/3", "cookie")[0].split("; ")) == ["echo=one", "second=two"]


def test_everything_goes_through_the_proxy_and_scripts_are_fetched_once(flows, serve):
    site = serve({})
    script = Reply("fetch('/api')", headers={"content-type": "text/javascript"})
    proxy = serve({"/app.js": script, "*": "<p>x<img src=/a.png><script src=/app.js></script>"})
    flows.rows(
        f"- urls: [{site.url}/1, {site.url}/2]\n- browse: {{proxy: {proxy.url}}}", top=FAST, serial=True
    )
    assert site.requests == []
    assert [urlsplit(target).path for target in proxy.paths] == ["/1", "/app.js", "/api", "/2", "/api"]


def test_a_form_login_is_renewed_when_its_session_expires(flows, practice_url):
    rows = flows.rows(
        f"""
        - urls: [{practice_url}/members/orders/2]
        - browse:
            next: a.next
            total: none
            login: {{url: {practice_url}/login, form: {{user: demo, password: windrow}}}}
        - extract: {{each: tr.order, fields: {{order: td}}}}""",
        top=FAST,
    )
    assert [row["order"] for row in rows] == [f"D{number:05}" for number in range(6, 41)]


def test_a_row_finds_nothing_of_the_row_before_it_in_the_tab(flows, serve):
    leaves_traces = """<p></p><script>(async () => {
      const bases = await indexedDB.databases();
      const seen = [localStorage.a, sessionStorage.a, window.name, document.referrer, bases.length, history.length];
      document.querySelector('p').textContent = JSON.stringify(seen);
      const write = () => { localStorage.a = sessionStorage.a = window.name = 'left'; };
      write(); indexedDB.open('left'); history.pushState({}, '');
      onpagehide = () => { write(); document.cookie = 'late=1'; fetch('/late', {keepalive: true}); };
    })()</script><script src=/own.js></script>"""
    script = Reply("", headers={"content-type": "text/javascript", "cache-control": "private, max-age=99"})
    site = serve({"/own.js": script, "*": leaves_traces})
    steps = f"- urls: [{site.url}/1, {site.url}/2]\n- browse: {{}}\n- extract: {{fields: {{seen: p}}}}"
    assert [row["seen"] for row in flows.rows(steps, top=FAST, serial=True)] == ['[null,null,"","",0,2]'] * 2
    assert (sent(site, "/2", "cookie"), site.paths.count("/own.js"), "/late" in site.paths) == (
        [None],
        2,
        False,
    )
