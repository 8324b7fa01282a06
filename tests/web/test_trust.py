from ipaddress import ip_address

import pytest
from support.flows import also_as_plugins
from support.sites import Reply

from windrow.flow.workspace import Workspace
from windrow.web.http.guard import is_private

FOLLOW = """
    - extract: {link: "a::attr(href)"}
    - fetch: "{link}"
"""
SECRET = "s3cret/+token"


@pytest.fixture
def inner(serve):
    return serve({"*": "<p>inside</p>"}, host="127.0.0.2")


def test_links_redirects_and_pagers_do_not_reach_a_private_host(flows, serve, inner):
    disguised = f"http://0x7f.2:{inner.server_port}/"
    site = serve({"/link": f"<a href='{disguised}'>x</a>", "/moved": Reply("", 302, {"location": inner.url})})
    for steps in (
        f"    - fetch: {site.url}/link{FOLLOW}",
        f"- fetch: {site.url}/moved",
        f"- fetch: {{url: {site.url}/link, next: a}}",
        f"- crawl: {{url: {site.url}/link, domains: [127.0.0.2]}}",
        f"- download: {site.url}/moved",
    ):
        (failure,) = flows.run(steps).failures()
        assert "127.0.0.2 is a private address" in failure.cause
    assert inner.requests == []


@also_as_plugins
def test_a_private_host_that_the_user_named_is_reached(flows, serve, inner):
    site = serve({"/": f"<a href='{inner.url}/x'>x</a>"})
    assert len(flows.rows(f"    - fetch: {site.url}/{FOLLOW}", top="http: {trust: 127.0.0.2}")) == 1
    (flows.folder / "list.csv").write_text(f"url\n{site.url}/\n{inner.url}/\n", encoding="utf-8")
    assert (
        flows.run(f"    - read_file: list.csv\n    - fetch:{FOLLOW}").dicts()[0]["page_url"]
        == f"{inner.url}/x"
    )


@pytest.mark.parametrize(
    ("address", "private"),
    [
        ("10.1.2.3", True),
        ("100.64.0.1", True),
        ("::ffff:192.168.0.1", True),
        ("64:ff9b::7f00:1", True),
        ("1.2.3.4", False),
    ],
)
def test_which_addresses_are_private(address, private):
    assert is_private(ip_address(address)) is private


@also_as_plugins
def test_credentials_stay_with_their_origin(flows, serve):
    other = serve({"*": "<p>elsewhere</p>"})
    site = serve(
        {"/": f"<a href='{other.url}/linked'>x</a>", "/moved": Reply("", 302, {"location": other.url})}
    )
    top = "http: {headers: {Authorization: Bearer 1, X-Key: '2', Referer: mine}, cookies: {sid: '3'}}"
    flows.rows(f"    - fetch: {site.url}/moved\n    - fetch: {site.url}/{FOLLOW}", top=top)

    def sent(request):
        return [request.headers[name] for name in ("authorization", "x-key", "cookie", "referer")]

    assert [sent(each) for each in site.requests[1:]] == [["Bearer 1", "2", "sid=3", "mine"]] * 2
    assert [sent(each) for each in other.requests[1:]] == [[None, None, None, "mine"]] * 2


def test_a_secret_in_a_body_goes_to_no_other_site(flows, serve):
    Workspace(flows.folder).write("secrets", "key", SECRET)
    other = serve({"*": "x"})
    site = serve({"/": f"<a href='{other.url}'>x</a>", "/moved": Reply("", 307, {"location": other.url})})
    form = "form: {key: '${secret.key}'}"
    linked = f"- fetch: {site.url}/\n- extract: {{link: '//@href'}}\n- fetch: {{url: '{{link}}', {form}}}"
    assert "holds a secret" in flows.run(linked).failures()[0].cause
    assert "send the body on" in flows.run(f"- fetch: {{url: {site.url}/moved, {form}}}").failures()[0].cause
    assert other.paths == []


@also_as_plugins
def test_a_secret_in_an_address_is_in_no_output(flows, serve):
    Workspace(flows.folder).write("secrets", "key", SECRET)
    site = serve({"/good": "<p>x</p>"})
    urls = [f"{site.url}/{path}?key=${{secret.key}}" for path in ("good", "missing")]
    shown = flows.cli("run", flows.write(f"- urls: {urls}\n- fetch:\n- write_file: out.csv"), "--json")
    assert site.requests[1].query == {"key": SECRET}
    everything = shown.stdout + shown.stderr + (flows.folder / "out.csv").read_text("utf-8")
    assert everything.count("${secret.key}") >= 4
    assert "s3cret" not in everything


def test_a_cursor_names_no_site(flows, serve, inner):
    site = serve({"/away": f'{{"next": "{inner.url}"}}', "/broken": '{"next": "x"}'})
    for path, cause in (("away", "is a private address"), ("broken", "is not a web address")):
        paging = f"{{start: {site.url}/{path}, cursor: $.next}}"
        (failure,) = flows.run(f"- range: 1\n- fetch: {{url: '{{page}}', paging: {paging}}}").failures()
        assert cause in failure.cause
    assert inner.requests == []


@also_as_plugins
def test_a_password_typed_in_an_address_is_sent_but_not_written(flows, serve):
    site = serve({"*": "<a href='/next'>x</a>"})
    flows.rows(f"    - fetch: {site.url.replace('//', '//bob:hunter22@')}/{FOLLOW}    - write_file: out.csv")
    assert site.requests[-1].headers["authorization"].startswith("Basic ")
    written = (flows.folder / "out.csv").read_text("utf-8")
    assert (written.count("bob:***@"), "hunter22" in written) == (3, False)


def test_a_secret_in_a_form_garbles_no_link_that_has_the_same_word(flows, serve):
    Workspace(flows.folder).write("secrets", "user", "admin")
    site = serve({"*": "<a href='/admin/1?user=admin'>x</a>"})
    (row,) = flows.rows(
        f"- fetch: {{url: {site.url}, form: {{u: '${{secret.user}}'}}}}\n- extract: {{link: '//@href'}}"
    )
    assert row["link"] == f"{site.url}/admin/1?user=${{secret.user}}"
