import gzip
import io
import random
import zlib

import pytest
from support.browser import needs_browser
from support.sites import Raw, Reply

from windrow.web.http import codings

PAGE = f"<html><body><div><p>{list(range(300))}</p><h1>whole</h1></div></body></html>".encode()
PACKED = gzip.compress(PAGE)
STEPS = ["fetch", pytest.param("browse", marks=needs_browser)]


def raw(headers, body=PAGE, status=b"HTTP/1.1 200 OK"):
    return Raw(b"\r\n".join([status, b"Content-Type: text/html", b"Connection: close", *headers, b"", body]))


def coded(label, body):
    return raw([b"Content-Encoding: " + label, b"Content-Length: %d" % len(body)], body)


CODED = {
    "trailing": coded(b"gzip", PACKED + b"\r\n<!-- cached -->"),
    "members": coded(b"gzip", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:])),
    "no-checksum": coded(b"gzip", PACKED[:-8]),
    "plain-as-gzip": coded(b"gzip", PAGE),
    "plain-as-deflate": coded(b"deflate", PAGE),
    "gzip-as-deflate": coded(b"deflate", PACKED),
    "zlib-as-gzip": coded(b"gzip", zlib.compress(PAGE)),
    "raw-deflate": coded(b"deflate", zlib.compress(PAGE, wbits=-15)),
    "charset": coded(b"UTF-8", PAGE),
    "two-lines": raw([b"Content-Encoding: gzip"] * 2, gzip.compress(PACKED)),
}
FORGIVEN = {
    "unlabelled": raw([], PACKED),
    "length-before-packing": raw([b"Content-Encoding: gzip", b"Content-Length: %d" % len(PAGE)], PACKED),
    "cookies": raw([b"Set-Cookie: c%d=1" % n for n in range(120)]),
    "bad-lines": raw([b"no colon", "名字: 值".encode("gbk"), b": nameless", b"X: \x01"]),
    "gbk-reason": raw([], status="HTTP/1.1 200 成功".encode("gbk")),
    "redirect": raw([b"Location: /charset", b"Content-Length: 999"], b"moved", b"HTTP/1.1 302 Found"),
}
CUT = {
    "gzip": coded(b"gzip", PACKED[:-60]),
    "checksum": coded(b"gzip", PACKED[:-8] + bytes(8)),
    "identity": raw([b"Transfer-Encoding: identity", b"Content-Length: 9999"]),
    "part": raw([b"Content-Range: bytes 0-98/9999"], PAGE[:99], b"HTTP/1.1 206 Partial Content"),
}


def visit(flows, site, *paths, step="fetch"):
    """The titles, and the causes by path."""
    urls = [f"{site.url}/{path}" for path in paths]
    steps = f"- urls: {urls}\n- {step}: {{}}\n- extract: {{title: h1}}"
    result = flows.run(steps, top="http: {per_host: 1, retries: 0}")
    causes = {each.input["url"].rpartition("/")[2]: each.cause for each in result.failures()}
    return [row["title"] for row in result.dicts()], causes


def site_of(serve, replies):
    return serve({f"/{name}": reply for name, reply in replies.items()})


@pytest.mark.parametrize("step", STEPS)
def test_sloppy_answers_open_and_cut_ones_fail(flows, serve, step):
    good = CODED | FORGIVEN
    cut = CUT | {
        "no-length": raw([], PAGE[:-28]),
        "short-length": raw([b"Content-Length: %d" % (len(PAGE) - 22)]),
    }
    titles, causes = visit(flows, site_of(serve, good | cut), *good, *cut, step=step)
    assert {name: "truncated" in cause for name, cause in causes.items()} == dict.fromkeys(cut, True)
    assert titles == ["whole"] * len(good)


def test_downloads_are_unpacked_alike(flows, serve):
    site = site_of(serve, CODED | CUT)
    urls = [site.url + path for path in site.routes]
    result = flows.run(f"- urls: {urls}\n- download: {{folder: files}}", top="http: {delay: 0, retries: 0}")
    assert [path.read_bytes() for path in (flows.folder / "files").iterdir()] == [PAGE] * len(CODED)
    assert result.failed == len(CUT)


def test_with_no_other_page_to_go_by_one_without_an_end_is_asked_for_twice(flows, serve):
    written_so = [raw([], b"<html><body><div><h1>old</h1>%d ms" % n) for n in (9, 10)]
    site = site_of(serve, {"a": written_so, "b": written_so[0]})
    assert (visit(flows, site, "a", "b"), site.paths) == ((["old", "old"], {}), ["/a", "/a", "/b"])
    assert visit(flows, site_of(serve, {"a": [raw([], PAGE[:99]), raw([])]}), "a") == (["whole"], {})
    _, causes = visit(flows, site_of(serve, {"a": [raw([], PAGE[:-28]), raw([], PAGE[:99])]}), "a")
    assert "stops in the middle" in causes["a"]


def test_a_length_counted_in_characters_does_not_pass_for_a_shorter_list(flows, serve):
    text = "<html><body><h1>名单</h1><ul>" + "<li>杭州某某科技有限公司</li>" * 9 + "</ul></body></html>"
    replies = {n: raw([b"Content-Length: %d" % (len(text) + n)], text.encode()) for n in range(4)}
    titles, causes = visit(flows, site_of(serve, replies), *replies)
    assert (titles, ["stops in the middle" in cause for cause in causes.values()]) == ([], [True] * 4)
    sloppy = b"<html><body><div><h1>old</h1>\n"
    site = site_of(serve, {"a": raw([b"Content-Length: %d" % len(sloppy)], sloppy)})
    assert (visit(flows, site, "a"), site.paths) == ((["old"], {}), ["/a"])


def test_pages_may_omit_the_end_tags_that_html_lets_them(flows, serve):
    site = site_of(
        serve, {"a": raw([]), "b": raw([], b"<!DOCTYPE html><h1>whole</h1><div><p>a < b</div><p>end")}
    )
    assert (visit(flows, site, "a", "b"), site.paths) == ((["whole"] * 2, {}), ["/a", "/b"])


def test_what_cannot_be_read_names_its_fault(flows, serve):
    cases = {
        "status line": raw([], status=b"HTTP/1.1 200OK"),
        "Content-Length": raw([b"Content-Length: 5", b"Content-Length: 6"]),
        "begin with HTTP": Raw(PAGE),
        "Accept-Encoding": coded(b"br, gzip", PACKED),
        "before the site answered": Raw(b""),
    }
    _, causes = visit(flows, site_of(serve, dict(enumerate(cases.values()))), *range(len(cases)))
    assert [words for n, words in enumerate(cases) if words not in causes[str(n)]] == []
    _, causes = visit(flows, serve({"/robots.txt": Reply("", 500)}), "a")
    assert '"robots: false"' in causes["a"]


@pytest.mark.parametrize("step", STEPS)
def test_odd_cookies_come_back_and_expire(flows, serve, step):
    given = raw([b"Set-Cookie: city=" + "聊城".encode("gbk"), b"Set-Cookie: old=1"])
    taken = raw([b"Set-Cookie: old=; expires=Thu, 01-Jan-1970 00:00:01 UTC"])
    site = site_of(serve, {"a": given, "b": taken, "c": PAGE})
    visit(flows, site, "a", "b", "c", step=step)
    assert site.requests[-1].headers["cookie"] == "city=%C1%C4%B3%C7"


def test_requests_are_spelled_as_a_browser_spells_them(flows, serve):
    site = serve({"*": PAGE})
    flows.rows(f"- fetch: {{url: {site.url}/, method: post, cookies: a=1}}")
    headers = site.requests[-1].headers
    assert (headers.keys()[0], headers["content-length"]) == ("Host", "0")
    assert {"User-Agent", "Cookie", "Content-Length"} <= set(headers.keys())


@pytest.mark.parametrize("label, wbits", [(b"gzip", 31), (b"deflate", 15), (b"deflate", -15)])
def test_a_stream_cut_anywhere_gives_all_or_fails(label, wbits):
    def unpacked(data):
        pieces = []
        codings.decompress(io.BytesIO(data), label, pieces.append)
        return b"".join(pieces)

    packed, wholes = zlib.compress(PAGE, wbits=wbits), 0
    for end in range(1, len(packed) + 1):
        try:
            assert unpacked(packed[:end]) == PAGE
            wholes += 1
        except codings.Damaged:
            pass
    assert wholes == {31: 9, 15: 5, -15: 1}[wbits]  # only its checksum may be missing
    large = random.Random(1).randbytes(100_000) + bytes(2_000_000)
    assert unpacked(zlib.compress(large, wbits=wbits) + b"\n") == large
