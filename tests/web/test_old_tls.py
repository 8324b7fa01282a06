import json
import socketserver
import ssl
import threading

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from support.browser import needs_browser
from support.sites import Reply
from support.tls import Certificate

from windrow.web.http.typed import with_scheme

HERE = "127.0.0.1"
PAGE = {
    "*": "<h1>open</h1><ul>"
    + "".join(f"<li><a href='/{n}'>公告第 {n} 号</a></li>" for n in range(8))
    + "</ul>"
}


def outcomes(flows, *urls, http="", step="fetch"):
    """For each address, its title or why it failed."""
    steps = f"- urls: {list(urls)}\n- {step}: {{}}\n- extract: {{title: h1}}"
    result = flows.run(steps, top=f"http: {{retries: 0, {http}}}")
    found = {row["page_url"].rstrip("/"): row["title"] for row in result.dicts()}
    found |= {each.input["url"]: each.cause for each in result.failures()}
    return [found[url] for url in urls]


@pytest.mark.parametrize("step", ["fetch", pytest.param("browse", marks=needs_browser)])
def test_outdated_tls_needs_the_setting_that_its_failure_names(flows, serve, authority, step):
    versions = ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1
    old = [serve(PAGE, tls=authority.issue(HERE).context(version)).url for version in versions]
    forged = serve(PAGE, tls=Certificate(flows.folder, host=HERE).context(versions[0])).url
    assert all(
        'TLS 1.0 or 1.1). To allow that, set "old_tls: true"' in each
        for each in outcomes(flows, *old, step=step)
    )
    *opened, refused = outcomes(flows, *old, forged, http="old_tls: true", step=step)
    assert (opened, "not trusted" in refused) == (["open", "open"], True)
    assert outcomes(flows, forged, http="verify: false", step=step) == ["open"]


def test_missing_intermediates_are_fetched_in_any_form(flows, serve, authority):
    store = serve({"/moved": Reply("", 301, {"location": "/der"})})
    upper = authority.issue()
    lower = upper.issue(issuer_at=f"{store.url}/der")
    store.routes |= {"/der": upper.der, "/pem": upper.pem, "/lower": lower.der}
    store.routes["/p7c"] = pkcs7.serialize_certificates([upper.signed], Encoding.DER)
    issuers = {"der": upper, "pem": upper, "p7c": upper, "moved": upper, "lower": lower}
    sites = [
        serve(PAGE, tls=by.issue(HERE, issuer_at=f"{store.url}/{at}").context()) for at, by in issuers.items()
    ]
    assert outcomes(flows, *(site.url for site in sites), http="cookies: 'sid=1'") == ["open"] * 5
    assert not any("cookie" in request.headers for request in store.requests)


def test_a_refused_certificate_says_why_and_gets_no_request(flows, serve, authority):
    store, private = serve({"/junk": "no certificate"}), serve({}, host="127.0.0.2")
    stranger, link, other_site = Certificate(flows.folder), authority.issue(), authority.issue("other.test")
    # Signed by a site's certificate, under whose name it would pass for a root.
    upstart = other_site.issue(name=other_site.name, issuer_at=f"{store.url}/site")
    store.routes |= {"/root": stranger.der, "/upstart": upstart.der, "/site": other_site.der}
    private.routes["/link"] = link.der
    cases = [
        (authority.issue(HERE, days=-1), "it expired on"),
        (other_site, "it is for other.test, not 127.0.0.1"),
        (Certificate(flows.folder, host=HERE), "signed it itself"),
        (link.issue(HERE), "omits an intermediate certificate"),
        (link.issue(HERE, issuer_at=f"{store.url}/gone"), "could not be fetched (HTTP 404)"),
        (link.issue(HERE, issuer_at=f"{store.url}/junk"), "is unknown"),
        (link.issue(HERE, issuer_at=f"{private.url}/link"), "127.0.0.2 is a private address"),
        (stranger.issue(HERE, issuer_at=f"{store.url}/root"), "is unknown"),
        (upstart.issue(HERE, issuer_at=f"{store.url}/upstart"), "not trusted"),
    ]
    sites = [serve(PAGE, tls=certificate.context()) for certificate, _ in cases]
    causes = outcomes(
        flows, *(site.url for site in sites), http="robots: false, headers: {x-key: k}, cookies: a=1"
    )
    for cause, (_, words) in zip(causes, cases, strict=True):
        assert words in cause
        assert '"verify: false"' in cause
    seen = {
        (each.path, each.headers["x-key"], each.headers["cookie"]) for site in sites for each in site.requests
    }
    assert (seen, private.requests) == ({("/robots.txt", None, None)}, [])


def test_other_handshakes_that_fail(flows, serve, authority):
    (cause,) = outcomes(flows, serve(PAGE).url.replace("http:", "https:"))
    assert cause.endswith("does not speak TLS at this address. Write it with http:// in place of https://")
    odd = authority.issue(HERE).context(ssl.TLSVersion.TLSv1_2)
    odd.set_ecdh_curve("secp521r1")
    site = serve(PAGE, tls=odd)
    assert 'try "old_tls: true"' in outcomes(flows, site.url)[0]
    assert outcomes(flows, site.url, http="old_tls: true") == ["open"]


def frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


# In HPACK: the status 200, then Set-Cookie with a literal value.
MANY_COOKIES = b"\x88" + b"".join(b"\x0f\x28\x69c%03d=" % n + b"v" * 100 for n in range(120))
OVER_HTTP_2 = {
    "HTTP_1_1_REQUIRED": frame(3, 0, 1, (13).to_bytes(4)),
    "many cookies": frame(1, 4, 1, MANY_COOKIES) + frame(0, 1, 1, b"<h1>open</h1>"),
}


@pytest.mark.parametrize("reply", OVER_HTTP_2)
def test_odd_answers_over_http_2(flows, authority, reply):
    context = authority.issue(HERE).context()
    context.set_alpn_protocols(["h2", "http/1.1"])

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with context.wrap_socket(self.request, server_side=True) as peer, peer.makefile("rb") as file:
                if peer.selected_alpn_protocol() == "h2":
                    file.read(24)
                    while head := file.read(9):
                        file.read(int.from_bytes(head[:3]))
                        if head[3] == 1:  # the request's headers
                            peer.sendall(frame(4, 0, 0, b"") + OVER_HTTP_2[reply])
                else:
                    peer.recv(9999)
                    peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\n<h1>open</h1>")

    with socketserver.ThreadingTCPServer((HERE, 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        found = outcomes(flows, f"https://{HERE}:{server.server_address[1]}", http="robots: false")
        server.shutdown()
    assert found == ["open"]


def test_a_typed_address_is_https_unless_the_site_has_none(flows, serve):
    plain, secure = serve(PAGE), serve(PAGE, tls=Certificate(flows.folder, host=HERE).context())
    for site in (plain, secure):
        assert with_scheme(site.url.partition("//")[2] + "/a?to=http://b") == f"{site.url}/a?to=http://b"
    assert len(json.loads(flows.cli("grab", plain.url.partition("//")[2], "--json").stdout)["rows"]) == 8
    assert "There is no file saved.html" in flows.cli("grab", "saved.html").stderr


def test_grab_takes_the_setting_and_saves_it(flows, serve, authority):
    site = serve(PAGE, tls=authority.issue(HERE).context(ssl.TLSVersion.TLSv1))
    assert "add --http old_tls=true" in " ".join(flows.cli("grab", site.url).stderr.split())
    assert "8 rows" in flows.cli("grab", site.url, "--http", "old_tls=true", "--save", "old.yaml").stdout
    assert flows.cli("run", "old.yaml").returncode == 0
    found = flows.cli("discover", f"curl {site.url}/", "--http", "old_tls=true", "--json")
    assert (len(json.loads(found.stdout)["rows"]), "old_tls: true" in found.stdout) == (8, True)
    for command in (["grab", site.url], ["discover", f"curl {site.url}/"]):
        assert '"old_tls"' in flows.cli(*command, "--http", "old_tsl=true").stderr
