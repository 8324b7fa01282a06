import gzip
import json
import socket
import ssl
import time
import zlib
from email.utils import formatdate
from itertools import pairwise
from urllib.parse import parse_qsl, quote

import pytest
import trustme
from support.sites import Raw, Reply

import windrow
from windrow.web.http import bodies
from windrow.web.pages import Page

QUICK = "http: {per_host: 4, retries: 2, backoff: 0.01}"


def titles(flows, site, *paths, fetch="", top=QUICK):
    urls = ", ".join(f"'{site.url}{path}'" for path in paths)
    return flows.run(f"- urls: [{urls}]\n- fetch: {{{fetch}}}\n- extract: {{title: h1}}", top=top)


def found(result):
    return [row["title"] for row in result.dicts()]


def causes(result):
    return {each.input["url"].rpartition("/")[2]: each.cause for each in result.failures()}


def test_pages_are_decoded_as_a_browser_would(flows, serve):
    text = "朱镕基在北京发表了关于经济发展的重要讲话"
    page = f"<h1>{text}</h1>"
    kind = "text/html; charset={}".format
    routes = {
        "/header": Reply(page.encode("gbk"), headers={"content-type": kind("GB2312")}),
        "/meta": b"<meta charset=gbk>" + page.encode("gbk"),
        "/undeclared": page.encode("gbk"),
        "/unknown": Reply(page.encode("gbk"), headers={"content-type": kind("cp936")}),
        "/bom": Reply(page.encode("utf-8-sig"), headers={"content-type": kind("gbk")}),
        "/header-wins": Reply(b"<meta charset=gbk>" + page.encode(), headers={"content-type": kind("utf-8")}),
    }
    assert found(titles(flows, serve(routes), *routes)) == [text] * len(routes)


def test_compressed_and_old_fashioned_responses(flows, serve):
    page = b"<h1>whole page</h1>"
    coded = {
        "gzip": gzip.compress(page[:8]) + gzip.compress(page[8:]),
        "x-gzip": gzip.compress(page),
        "deflate,gzip": gzip.compress(zlib.compress(page)),
        "deflate": zlib.compress(page),
        "Deflate": zlib.compress(page, wbits=-15),
    }
    routes = {f"/{name}": Reply(body, headers={"content-encoding": name}) for name, body in coded.items()}
    routes["/old"] = Raw(b"HTTP/1.0 200 OK\r\nX-Odd : 1\r\nX-Long: a\r\n b\r\n\r\n" + page)
    assert found(titles(flows, serve(routes), *routes)) == ["whole page"] * 6


def test_a_gzip_body_is_kept_as_it_came_unless_it_was_changed():
    packed = gzip.compress(b"<h1>sent</h1>") + b"<!-- cached -->"
    body, as_sent = bodies.decoded(gzip.compress(packed), [b"gzip"], b"text/html", 999)
    page = Page("http://site.test/", body, notes={"a": 1}, as_sent=as_sent)
    assert page.pack().endswith(packed)
    for page.body in (body, b"<h1>by a hook</h1>"):
        kept = Page.unpack(page.pack())
        assert (kept.url, kept.body, kept.notes) == (page.url, page.body, {"a": 1})


def test_a_column_without_its_braces(flows):
    assert 'write "{link}"' in flows.problems("- rows: [{link: a}]\n- fetch: link")[0]


def test_each_kind_of_bad_response_fails_its_row_alone(flows, serve):
    site = serve(
        {
            "/good": "<h1>good</h1>",
            "/500": Reply("<p>down for repairs", 500),
            "/short": Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n<h1>cut</h1>"),
            "/chunks": Raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nc\r\n<h1>cut</h1>\r\n"),
            "/gzip": Reply(gzip.compress(b"<h1>cut</h1>" * 99)[:-9], headers={"content-encoding": "gzip"}),
            "/large": "x" * 200_000,
            "/endless": Raw(b"HTTP/1.1 200 OK\r\n\r\n" + b"x" * 200_000),
            "/bomb": Reply(gzip.compress(bytes(10**7)), headers={"content-encoding": "gzip"}),
            "/slow": Reply("<h1>late</h1>", delay=3),
            "/circle": Reply(status=302, headers={"location": "/circle"}),
            "/file": Reply(status=302, headers={"location": "file:///etc/hostname"}),
        }
    )
    result = titles(flows, site, *site.routes, "/404", fetch="max_mb: 0.1, timeout: 1, retries: 1")
    assert (found(result), result.exit_code) == (["good"], 3)
    expected = {"500": "HTTP 500 (tried 2 times)", "404": "HTTP 404", "slow": "timed out after 1 s"}
    expected |= dict.fromkeys(["short", "chunks", "gzip"], "truncated")
    expected |= dict.fromkeys(["large", "endless", "bomb"], "larger than the limit of 0.1 MB")
    expected |= {"circle": "more than 20 redirects", "file": "not a web address"}
    assert {name: cause for name, cause in causes(result).items() if expected[name] not in cause} == {}
    assert len(causes(result)) == len(expected)
    assert "down for repairs" in result.page(result.failures()[0]).text
    assert site.paths.count("/404") == 1


def test_a_dead_host_and_a_null_address(flows):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        steps = f"- rows: [{{url: 'http://127.0.0.1:{unused.getsockname()[1]}/'}}, {{url: 详情}}]\n- fetch:"
        dead, text = flows.run(steps, top=QUICK).failures()
    assert "could not connect (Connection refused)" in dead.cause
    assert "not a web address" in text.cause


def test_a_blank_page_is_tried_again_then_skipped(flows, serve):
    site = serve({"/flaky": ["", " ", "<h1>at last</h1>"], "/blank": "", "/fine": "<h1>fine</h1>"})
    result = titles(flows, site, "/flaky", "/blank", "/fine")
    assert found(result) == ["at last", "fine"]
    assert "blank" in causes(result)["blank"]


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_pauses_the_whole_host(flows, serve, header):
    site = serve(
        {"/a": [lambda _: Reply("", 429, {"retry-after": header()}), "<h1>a</h1>"], "/b": "<h1>b</h1>"}
    )
    assert found(titles(flows, site, "/a", "/b")) == ["a", "b"]
    refused, following = site.requests[1:3]
    assert following.time - refused.time >= 0.95


def test_a_rate_limit_slows_the_run_and_fails_nothing(flows, serve):
    site = serve({"*": lambda _: Reply("", 429) if site.active > 2 else Reply("<h1>x</h1>", delay=0.02)})
    assert found(titles(flows, site, *(f"/{n}" for n in range(60)), fetch="per_host: 16")) == ["x"] * 60


def test_pacing(flows, serve):
    def page(request):  # a slow machine gets time to start every worker
        time.sleep(0.1 if site.most_active >= 3 else 1)
        return "<h1>x</h1>"

    site = serve({"*": page})
    titles(flows, site, *(f"/{n}" for n in range(24)), fetch="per_host: 3")
    assert site.most_active == 3
    site = serve({"*": "<h1>x</h1>"})
    titles(flows, site, *(f"/{n}" for n in range(6)), fetch="delay: 0.2")
    assert site.requests[-1].time - site.requests[1].time > 0.9


def test_serial_does_one_thing_at_a_time(flows, serve):
    site = serve({"*": Reply("<h1>x</h1>", delay=0.02)})
    flows.run(f"- range: 12\n- fetch: '{site.url}/{{value}}'", top=QUICK, serial=True)
    assert (site.most_active, len(site.paths)) == (1, 12)


def test_a_slow_page_delays_output_but_not_other_fetches(flows, serve):
    def answer(request):
        deadline = time.monotonic() + 20
        while request.path == "/2" and len(site.paths) < 250 and time.monotonic() < deadline:
            time.sleep(0.01)
        return f"<h1>{request.path[1:]}</h1><p>{len(site.paths)}</p>"

    site = serve({"*": answer})
    rows = flows.rows(
        f"- range: 400\n- fetch: '{site.url}/{{value}}'\n- extract: {{n: h1, seen: p}}", top=QUICK
    )
    assert [int(row["n"]) for row in rows] == list(range(1, 401))
    assert int(rows[1]["seen"]) >= 250


def test_robots(flows, serve):
    rules = "User-agent: *\nDisallow: /private\nCrawl-delay: 0.2"
    site = serve(
        {"/robots.txt": rules, "/moved": Reply("", 302, {"location": "/private/2"}), "*": "<h1>x</h1>"}
    )
    result = titles(flows, site, "/a", "/b", "/private/1", "/moved")
    assert all("robots.txt forbids" in cause for cause in causes(result).values())
    assert site.paths == ["/a", "/b", "/moved"]
    assert all(later.time - earlier.time > 0.1 for earlier, later in pairwise(site.requests[1:]))
    assert found(titles(flows, site, "/private/1", fetch="robots: false")) == ["x"]


def test_values_are_escaped_for_where_they_land(flows, serve):
    site = serve({"*": "<h1>x</h1>"})
    flows.rows(
        f"""
        - rows: [{{base: "{site.url}/a?x=1", word: "茶 &=#?"}}]
        - fetch: "{{base}}&q={{word}}&p=${{p}}"
        - fetch: "{site.url}/{{word}}/b"
        - fetch: {{url: "{site.url}/c?q={{word}}", encoding: gbk}}
        """,
        top="params: {p: 'a&b'}",
    )
    assert site.paths == [
        "/a?x=1&q=%E8%8C%B6%20%26%3D%23%3F&p=a%26b",
        "/%E8%8C%B6%20&=%23%3F/b",
        "/c?q=%B2%E8%20%26%3D%23%3F",
    ]


def test_form_json_and_headers(flows, serve):
    site = serve({"*": "<h1>x</h1>"})
    result = flows.run(f"""
        - rows: [{{word: '茶"&', n: 2}}, {{word: "a\\r\\nX-Evil: 1", n: 3}}]
        - fetch: {{url: {site.url}/form, form: {{q: "{{word}}", code: 007}}, headers: {{X-Word: "{{n}}{{word}}"}}}}
        - fetch: {{url: {site.url}/json, method: put, json: {{q: ["{{word}}"], page: "{{n}}", size: 20, id: 007}}}}
    """)
    form, posted = site.requests[1:]
    assert (form.method, parse_qsl(form.body.decode())) == ("POST", [("q", '茶"&'), ("code", "007")])
    assert form.headers["x-word"].encode("latin-1").decode() == '2茶"&'
    assert "Windrow" in form.headers["user-agent"]
    assert (posted.method, json.loads(posted.body)) == (
        "PUT",
        {"q": ['茶"&'], "page": 2, "size": 20, "id": "007"},
    )
    assert "line break" in result.failures()[0].cause


def test_redirects_and_cookies(flows, serve):
    gbk = quote("/企业", encoding="gbk")
    moved = Raw(
        b"HTTP/1.1 302 Found\r\nSet-Cookie: sid=1\r\nLocation: " + "/企业".encode("gbk") + b"\r\n\r\n"
    )
    site = serve({"/start": moved, "*": lambda request: f"<h1>{request.headers['cookie']}</h1>"})
    result = titles(
        flows, site, "/start", *(f"/{n}" for n in range(40)), fetch="cookies: 'own=2', per_host: 16"
    )
    assert result.dicts()[0]["page_url"] == site.url + gbk
    assert {frozenset(title.split("; ")) for title in found(result)} == {frozenset({"own=2", "sid=1"})}


def test_tls_is_verified(flows, serve, monkeypatch):
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": "<h1>safe</h1>"}, tls=context)
    assert "certificate is not trusted" in causes(titles(flows, site, "/"))[""]
    assert found(titles(flows, site, "/", fetch="verify: false")) == ["safe"]
    authority.cert_pem.write_to_path(flows.folder / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(flows.folder / "ca.pem"))
    assert found(titles(flows, site, "/")) == ["safe"]


def test_a_dead_proxy_is_rested_and_costs_no_row(flows, serve, monkeypatch):
    site, proxy, unused = serve({"*": "<h1>direct</h1>"}), serve({"*": "<h1>proxied</h1>"}), serve({})
    monkeypatch.setenv("HTTP_PROXY", unused.url)
    assert found(titles(flows, site, "/")) == ["direct"]
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        pool = f"proxy: ['http://me:hunter2@127.0.0.1:{dead.getsockname()[1]}', '{proxy.url}'], retries: 0"
        result = titles(flows, site, *(f"/{n}" for n in range(10)), fetch=pool)
    assert found(result) == ["proxied"] * 10
    assert "was rested" in result.warnings[0]
    assert "hunter2" not in result.warnings[0]
    assert unused.requests == []


def test_one_page_feeds_two_extracts_after_another_fetch(flows, serve):
    site = serve({"/a": "<h1>A</h1><p>more</p>", "/b": "<h1>B</h1>"})
    (row,) = flows.rows(f"""
        - fetch: {{url: {site.url}/a, into: 页面, text_into: source}}
        - extract: {{first: h1}}
        - fetch: {site.url}/b
        - extract: {{second: h1}}
        - extract: {{column: 页面, fields: {{third: p}}}}
    """)
    assert (row["first"], row["second"], row["third"], row["source"]) == ("A", "B", "more", site.routes["/a"])
    assert site.paths == ["/a", "/b"]


def test_a_preview_fetches_little_and_only_once(flows, serve):
    def listing(request):
        number = int(request.query["p"])
        links = "".join(f'<a class="d" href="/d/{number}-{n}"></a>' for n in range(10))
        return f'{links}<a class="next" href="?p={number + 1}"></a>'

    site = serve({"/list": listing, "*": lambda request: f"<h1>{request.path}</h1>"})
    steps = f"""
        - fetch: {{url: "{site.url}/list?p=1", next: a.next}}
        - extract: {{each: a.d, fields: {{link: "@href"}}}}
        - fetch: "{{link}}"
        - extract: {{title: h1}}
        - write_file: out.csv
    """
    rows = windrow.preview(flows.write(steps), rows=5).dicts()
    assert [row["title"] for row in rows] == [f"/d/1-{n}" for n in range(5)]
    assert len(site.paths) <= 12
    site.requests.clear()
    assert windrow.preview(flows.write(steps + "    - trim: title"), rows=3).dicts() == rows[:3]
    assert [path for path in site.paths if path.startswith(("/d/1-0", "/d/1-1", "/d/1-2", "/list?p=1"))] == []
    assert not (flows.folder / "out.csv").exists()


def test_a_robots_file_that_redirects_for_ever_is_missing(flows, serve):
    site = serve({"/robots.txt": Reply("", 302, {"location": "/robots.txt"}), "*": "<h1>x</h1>"})
    assert found(titles(flows, site, "/a")) == ["x"]


def test_a_retry_after_that_is_no_date(flows, serve):
    refusal = Reply("", 429, {"retry-after": "Fri, 31 Dec 99999999999 23:59:59 GMT"})
    assert found(titles(flows, serve({"/a": [refusal, "<h1>x</h1>"]}), "/a")) == ["x"]
