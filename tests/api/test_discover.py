import asyncio
import base64
import json
import shutil
import subprocess
import threading

import pytest
from support.browser import needs_browser
from support.sites import Reply

import windrow
from windrow.flow.workspace import Workspace
from windrow.practice import courses
from windrow.practice.products import COUNT, product

NAMES = [product(number)["name"] for number in range(1, COUNT + 1)]
TEAS = [{"name": "龙井", "price": 88}, {"name": "普洱", "price": 60}]


def names(flow):
    result = windrow.run(flow)
    assert result.status == "complete", result.failures()
    return [row["name"] for row in result.dicts()]


def as_json(value, **headers):
    return Reply(json.dumps(value), headers={"content-type": "application/json", **headers})


@needs_browser
@pytest.mark.parametrize(
    ("page", "paged", "text"),
    [
        ("search", "page", NAMES[2]),
        ("more", "offset", NAMES[2]),
        ("pages", "pageNo", NAMES[2]),
        ("scroll", "cursor", NAMES[32]),
    ],
)
def test_the_request_behind_a_page_becomes_a_flow_for_all_its_pages(
    tmp_path, practice_url, page, paged, text
):
    found = windrow.discover(f"{practice_url}/shop/{page}", text, save=tmp_path / "shop.yaml")
    assert (found.paged, found.warnings) == (paged, [])
    assert names(tmp_path / "shop.yaml") == NAMES


@needs_browser
def test_a_scripts_token_is_a_secret_and_a_request_that_works_once_is_reported(tmp_path, serve):
    script = "fetch('/hot'); fetch('/api', {headers: {'x-token': 'tok-12345'}})"
    site = serve(
        {
            "/": Reply(f"<p>shop<script>{script}</script>", headers={"set-cookie": "s=cookie-678"}),
            "/hot": as_json({"hot": "龙井"}),
            "/api": [as_json([{"name": "<em>龙</em>井"}, *TEAS[1:]]), as_json({"error": "used"})],
        }
    )

    async def in_a_notebook():
        return windrow.discover(site.url, "龙井", workspace=tmp_path)

    found = asyncio.run(in_a_notebook())
    assert f"{site.url}/api" in found.flow.text and "use the browse step" in found.warnings[0]
    assert "tok-12345" not in found.flow.text and "cookie-678" not in found.flow.text
    assert sorted(Workspace(tmp_path).read("secrets").values()) == ["s=cookie-678", "tok-12345"]


def test_a_curl_command_is_sent_as_copied_and_its_credentials_are_secrets(flows, serve):
    site = serve({"/api": as_json({"list": TEAS})})
    body = {
        "q": "${secret.OTHER} {x}",
        "code": "007",
        "n": "7",
        "all": True,
        "none": None,
        "auth": {"token": "S3cret-b"},
    }
    (flows.folder / "copied.txt").write_text(
        f"curl '{site.url}/api?keyword=%E8%8C%B6&access_token=S3cret%2Bq' "
        "-H 'Authorization: Bearer S3cret-h' "
        f"-H 'Referer: {site.url}/?ticket=S3cret-r' -H 'If-None-Match: x' -b 'sid=S3cret-c' "
        f"-H 'Content-Type: application/json' --data-raw '{json.dumps(body)}'",
        encoding="utf-16",
    )
    printed = flows.cli("discover", "copied.txt", "--save", "api.yaml")
    assert printed.returncode == 0, printed.stderr
    assert "S3cret" not in printed.stdout + printed.stderr + (flows.folder / "api.yaml").read_text("utf-8")
    assert names(flows.folder / "api.yaml") == ["龙井", "普洱"]
    sent = site.requests[-1]
    assert sent.query == {"keyword": "茶", "access_token": "S3cret+q"} and json.loads(sent.body) == body
    assert (sent.headers["authorization"], sent.headers["cookie"]) == ("Bearer S3cret-h", "sid=S3cret-c")
    assert "if-none-match" not in sent.headers


@pytest.mark.parametrize("path", ["?page=3&size=7", "/slice?offset=20&limit=10", "/stream?cursor=ca"])
def test_a_later_page_gives_a_flow_that_starts_at_the_first(tmp_path, practice_url, path):
    assert (
        names(windrow.import_curl(f"curl '{practice_url}/api/products{path}'", save=tmp_path / "a.yaml").flow)
        == NAMES
    )


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/x-www-form-urlencoded", "q=%B2%E8&n=1"),
        ("application/x-www-form-urlencoded", "id=1&id=2"),
        ("application/json", '{"id":12345678901234567890,"price":1.50}'),
    ],
)
def test_awkward_bodies_are_sent_unchanged(serve, kind, body):
    site = serve({"/": as_json(TEAS)})
    windrow.import_curl(f"curl '{site.url}' -H 'content-type: {kind}' --data-raw '{body}'")
    assert (site.requests[-1].body.decode(), site.requests[-1].headers["content-type"]) == (body, kind)


def test_importing_deletes_nothing_and_replaces_no_flow_or_secret(tmp_path, serve):
    site, flow = serve({}), tmp_path / "a.yaml"
    first = windrow.import_curl(f"curl '{site.url}' -X DELETE -b 'a=1'", save=flow)
    second = windrow.import_curl(f"curl '{site.url}' -X DELETE -b 'a=2'", workspace=tmp_path)
    assert site.requests == []
    assert Workspace(tmp_path).read("secrets") == {first.secrets[0]: "a=1", second.secrets[0]: "a=2"}
    with pytest.raises(windrow.FlowError, match="exists already"):
        windrow.import_curl(f"curl '{site.url}'", save=flow)


def test_a_har_file(tmp_path, practice_url):
    def entry(path, value, **request):
        text = base64.b64encode(json.dumps(value).encode()).decode()
        content = {"mimeType": "application/json", "encoding": "base64", "text": text}
        return {
            "request": {"method": "GET", "url": practice_url + path, **request},
            "response": {"status": 200, "content": content},
        }

    search = entry(
        "/api/products/search",
        {"data": {"list": [product(number) for number in range(1, 11)]}},
        method="POST",
        headers=[{"name": ":path", "value": "/"}, {"name": "Cookie", "value": "sid=S3cret"}],
        postData={"mimeType": "application/json", "text": '{"pageNo":1,"pageSize":10}'},
    )
    har = tmp_path / "saved.har"
    unanswered = {
        "request": {"method": "GET", "url": f"{practice_url}/ad"},
        "response": {"status": 0, "content": {}},
    }
    har.write_text(
        json.dumps({"log": {"entries": [unanswered, entry("/menu", [{"name": "OOLONG乌龙"}]), search]}}),
        "utf-8-sig",
    )
    found = windrow.import_har(har, save=tmp_path / "a.yaml")
    assert "S3cret" not in found.flow.text and names(found.flow) == NAMES
    assert "/menu" in windrow.import_har(har, "Oolong 乌龙").flow.text
    with pytest.raises(windrow.WindrowError, match="carries that text"):
        windrow.import_har(har, "咖啡")
    har.write_text("{}", "utf-8")
    with pytest.raises(windrow.WindrowError, match="not a HAR file"):
        windrow.import_har(har)


@pytest.fixture
def screen(monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield
        server.terminate()


@needs_browser
def test_logging_in_by_hand_stores_cookies_that_a_flow_can_use(flows, serve, screen):
    done = threading.Event()
    site = serve(
        {
            # The script stands for the user's hand.
            "/login": "<form method=post action=/in></form><script>document.forms[0].submit()</script>",
            "/in": Reply("", 303, {"location": "/home", "set-cookie": "session=abcdef; HttpOnly"}),
            "/home": lambda request: done.set() or f"<p>{'in' if request.headers['cookie'] else 'out'}",
        }
    )
    name = windrow.login(f"{site.url}/login", workspace=flows.folder, done=done)
    steps = f"- urls: [{site.url}/home]\n- fetch: {{}}\n- extract: {{fields: {{state: p}}, keep: []}}"
    assert flows.rows(steps, top=f'http: {{cookies: "${{secret.{name}}}"}}') == [{"state": "in"}]


@needs_browser
def test_logging_in_by_hand_through_a_proxy(flows, serve, screen):
    done, site = threading.Event(), serve({})
    entered = Reply("", 303, {"location": "/home", "set-cookie": "session=abcdef"})
    proxy = serve({"/login": entered, "/home": lambda request: done.set() or "<p>in"})
    assert windrow.login(f"{site.url}/login", proxy=proxy.url, workspace=flows.folder, done=done)
    assert site.paths == []


@needs_browser
def test_discovering_through_a_proxy(flows, serve):
    teas = json.dumps({"list": [{"name": f"tea {n}", "price": n} for n in range(5)]})
    api = Reply(teas, headers={"content-type": "application/json"})
    site, proxy = serve({}), serve({"/": "<script>fetch('/api')</script><p>shop", "/api": api})
    address = proxy.url.replace("//", "//me:hunter2@")
    found = windrow.discover(f"{site.url}/", "tea 3", proxy=address, save=flows.folder / "a.yaml")
    assert "hunter2" not in found.flow.text
    assert windrow.run(found.flow).rows == 5
    assert site.paths == []
    with pytest.raises(windrow.FlowError, match="A proxy is written"):
        windrow.discover(site.url, "tea", proxy="ftp://x")


def test_an_ordinary_page_is_paged_by_its_links(tmp_path, practice_url):
    found = windrow.import_curl(f"curl '{practice_url}/courses/'", save=tmp_path / "a.yaml")
    assert [row["title"] for row in windrow.run(found.flow).dicts()] == courses.NAMES
