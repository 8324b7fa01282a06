"""Credentials are sent, and turn up nowhere else; data that only resembles them is left alone."""

import json

import pytest
from support.sites import Reply

import windrow

TOKEN = "Tk9/f8e7+d6c5"


def everything_shown(flows, capfd, caplog, params=None):
    """All that a run prints, stores and says later."""
    with caplog.at_level("DEBUG", "windrow.requests"):
        result = windrow.run(flows.folder / "flow.yaml", params)
    later = [result.dicts(), result.failures(), result.to_json(), windrow.run_log(flows.folder / "flow.yaml")]
    return capfd.readouterr().err + caplog.text + repr(later) + (flows.folder / "out.csv").read_text("utf-8")


@pytest.fixture
def site(serve):
    def echo(request):
        status = 400 if request.path == "/2" else 200
        return Reply(f"<a href='{request.target}'>{request.headers['authorization']}</a>", status)

    return serve({"/in": json.dumps({"value": TOKEN}), "*": echo})


@pytest.mark.parametrize(
    ("column", "sending"),
    [
        ("凭证", "url: 'SITE/{n}', headers: {Authorization: 'Bearer {凭证}'}"),
        ("s", "url: 'SITE/{n}', headers: {Cookie: 'lang=zh; JSESSIONID={s}'}"),
        ("token", "url: 'SITE/{n}?t={token}'"),
        ("t", "url: 'SITE/{n}', form: {accessToken: '{t}'}"),
    ],
)
def test_a_fetched_token_is_sent_but_never_shown(flows, site, capfd, caplog, column, sending):
    steps = f"""
    - fetch: SITE/in
    - extract: {{{column}: $.value}}
    - log
    - range: {{end: 2, into: n, combine: cross}}
    - fetch: {{{sending}}}
    - extract: {{link: 'a::attr(href)'}}
    - rename: {{{column}: other}}
    - write_file: out.csv
    """
    flows.write(steps.replace("SITE", site.url))
    shown = everything_shown(flows, capfd, caplog)
    assert "f8e7" in f"{site.requests[-1].target} {site.requests[-1].headers} {site.requests[-1].body}"
    assert "f8e7" not in shown and "***" in shown and "HTTP 400" in shown


@pytest.mark.parametrize(
    "steps",
    [
        "- range: 2\n- fetch: 'SITE/{value}?p=${password}'",
        "- rows: [{url: 'SITE/1?k=${secret.KEY}'}, {url: 'SITE/2/${secret.KEY}'}]\n- fetch:",
        "- range: 2\n- template: {text: 'SITE/{value}?k=${secret.KEY}&p=${password}', into: url}\n- fetch:",
        "- rows: [{n: 1, token: '${secret.KEY}'}, {n: 2, token: '${password}'}]\n- fetch: 'SITE/{n}?t={token}'",
    ],
)
def test_passwords_and_secrets_that_any_step_puts_in_an_address(flows, site, capfd, caplog, steps):
    windrow.set_secret("KEY", "opensesame", workspace=flows.folder)
    flows.write(steps.replace("SITE", site.url) + "\n- write_file: out.csv", top="params: {password: }")
    shown = everything_shown(flows, capfd, caplog, {"password": "hunter 2"})
    assert any(word in site.paths[-1] for word in ("opensesame", "hunter"))
    assert "opensesame" not in shown and "hunter" not in shown


@pytest.mark.parametrize(
    ("column", "address"),
    [
        ("author_id", "/1?author={author_id}"),
        ("secretary", "/1?q={secretary}"),
        ("token", "/1?token={token}"),
        ("page_token", "/1?pageToken={page_token}"),
    ],
)
def test_records_with_such_names_stay(flows, site, column, address):
    values = [f"0x{n}a1b2c3d4e5f6" for n in range(3)]
    site.routes["/in"] = json.dumps({"list": [{"v": each} for each in values]})
    steps = (
        f"- fetch: SITE/in\n- extract: {{each: $.list, fields: {{{column}: $.v}}}}\n- fetch: 'SITE{address}'"
    )
    rows = flows.rows(steps.replace("SITE", site.url))
    assert [(row[column], row["page_url"][-15:]) for row in rows] == [(each, each) for each in values]


def test_the_users_own_passwords_are_stored_but_not_shown_in_failed_rows(flows, site):
    steps = f"""
    - rows: [{{n: 1, password: abc123}}, {{n: 2, password: abc456}}]
    - fetch: '{site.url}/{{n}}?pw={{password}}'
    - write_file: out.jsonl
    """
    (failure,) = flows.run(steps).failures()
    assert "abc456" not in repr(failure)
    stored = json.loads((flows.folder / "out.jsonl").read_text("utf-8"))
    assert stored == {"n": 1, "password": "abc123", "page_url": f"{site.url}/1?pw=***"}


def test_a_sink_that_names_a_token_stores_it(flows, site):
    steps = f"""
    - fetch: {site.url}/in
    - extract: {{token: $.value}}
    - fetch: {{url: {site.url}/1, headers: {{Authorization: '{{token}}'}}}}
    - write_file: {{path: token.txt, column: token}}
    - write_file: all.csv
    """
    (warning,) = flows.run(steps).warnings
    assert warning.startswith('write_file_2: The column "token"')
    assert (flows.folder / "token.txt").read_text("utf-8").strip() == TOKEN
