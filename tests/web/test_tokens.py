import json
import logging

import pytest
from support.sites import Reply

from windrow import RunError

JSON = {"content-type": "application/json"}
EXPIRED = {
    "401": Reply("", 401),
    "403": Reply("", 403),
    "error": Reply(
        '{"errcode": 42001, "errmsg": "access_token expired"}', headers={"content-type": "text/plain"}
    ),
}


@pytest.fixture
def api(serve):
    """Each token opens ten pages, and cancels the one before."""

    def token(request):
        if b"right" not in request.body + request.target.encode():
            return Reply('{"error": "invalid_client"}', 400, JSON)
        site.issued, site.left = site.issued + 1, 10
        return Reply(json.dumps({"data": {"key": f"se+cret{site.issued}"}, **site.more}), headers=JSON)

    def data(request):
        sent = request.query.get("t") or request.headers["x-token"] or request.headers["authorization"] or ""
        if sent.removeprefix("Bearer ") != f"se+cret{site.issued}" or site.left <= 0:
            site.refused += 1
            return site.expired
        site.left -= 1
        return Reply(json.dumps({"n": request.path[1:]}), headers=JSON)

    site = serve({"/token": token, "*": data})
    site.issued, site.refused, site.expired, site.more = 0, 0, EXPIRED["401"], {}
    return site


def run(
    flows, site, login="json: {secret: right}", rows=35, token="$.data.key", query="", pace="per_host: 4"
):
    top = (
        f"http: {{{pace}, backoff: 0.01, login: {{url: '{site.url}/token{query}', token: {token}, {login}}}}}"
    )
    return flows.run(f"- range: {rows}\n- fetch: '{site.url}/{{value}}'\n- extract: {{n: $.n}}", top=top)


@pytest.mark.parametrize(
    ("expired", "login", "query"),
    [
        ("401", "json: {secret: right}", ""),
        ("403", "form: {secret: right}, send: 'X-Token: {token}'", ""),
        ("error", "send: '?t={token}'", "?secret=right"),
    ],
)
def test_a_token_is_sent_renewed_and_never_stored(flows, api, caplog, expired, login, query):
    api.expired = EXPIRED[expired]
    with caplog.at_level(logging.DEBUG, "windrow.requests"):
        result = run(
            flows, api, login, query=query, pace="per_host: 1" if expired == "403" else "per_host: 4"
        )
    assert (result.status, [row["n"] for row in result.dicts()]) == (
        "complete",
        [str(n) for n in range(1, 36)],
    )
    assert 4 <= api.issued <= 12
    stored = b"".join(file.read_bytes() for file in flows.folder.rglob("*") if file.is_file())
    assert "/35" in caplog.text and b"cret1" not in stored + caplog.text.encode()


def test_a_token_is_renewed_before_its_stated_end(flows, api):
    api.more = {"expires_in": 1}
    assert run(flows, api, rows=12, pace="delay: 0.15").status == "complete"
    assert (api.issued > 1, api.refused) == (True, 0)


def test_pages_that_are_forbidden_cost_one_token(flows, api):
    api.routes |= {f"/{n}": Reply("", 403) for n in (3, 5, 7)}
    result = run(flows, api, rows=8, pace="per_host: 1")
    assert (len(result.failures()), len(result.dicts()), api.issued) == (3, 5, 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"login": "json: {secret: wrong}"}, "check the credentials.*invalid_client"),
        ({"token": "$.key"}, "finds no token. The answer's fields are: data$"),
        ({"login": "json: {secret: right}, send: 'X-Other: {token}'"}, "the token was refused"),
    ],
)
def test_a_mistake_ends_the_run_after_one_try(flows, api, options, cause):
    with pytest.raises(RunError, match=f"(?m){cause}"):
        run(flows, api, **options)
    assert api.paths.count("/token") == 1


@pytest.mark.parametrize("send", ["Authorization: Bearer {token}", "?t={token}"])
def test_another_site_gets_no_token(flows, api, serve, send):
    other = serve({"*": "<h1>hello</h1>"})
    api.routes["/list"] = f"<a href='{other.url}/x'>x</a>"
    top = f"http: {{login: {{url: {api.url}/token?right, token: $.data.key, send: '{send}'}}}}"
    flows.rows(f"- fetch: {api.url}/list\n- extract: {{link: 'a::attr(href)'}}\n- fetch: '{{link}}'", top=top)
    assert other.paths == ["/x"] and "cret" not in str(other.requests[-1].headers)


@pytest.mark.parametrize(
    ("login", "problem"),
    [
        ("json: {a: b}", 'needs "form"'),
        ("token: $.t, send: Bearer", "Write a header"),
        ("token: $.t, form: {a: b}, json: {}", '"form" or "json"'),
    ],
)
def test_options_that_do_not_go_together(flows, login, problem):
    assert (
        problem
        in flows.problems(
            "- fetch: http://site.test/", top=f"http: {{login: {{url: http://site.test/, {login}}}}}"
        )[0]
    )
