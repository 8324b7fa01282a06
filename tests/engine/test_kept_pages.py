"""A kept page answers only the request that it came from, whatever became of the tokens."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.sites import Reply

import windrow

HTTP = "http: {per_host: 4, retries: 0}"
CITIES = """
- range: 3
- fetch: 'SITE/city/{value}'
- extract: {city: h1}
- fetch: {url: SITE/price, headers: {%s}}
- extract: {fields: {price: p}, keep: [city]}
"""
PRICES = [{"city": f"city{n}", "price": f"price of city{n}"} for n in (1, 2, 3)]


@pytest.fixture
def cities(serve):
    def price(request):
        return f"<p>price of {request.headers['x-city'] or request.headers['cookie'][2:]}</p>"

    routes = {f"/city/{n}": f"<h1>city{n}</h1>" for n in (2, 3)}
    return serve(routes | {"/city/1": [None, "<h1>city1</h1>"], "/price": price})


def as_released(result):
    """Make a run's log what release 0.1.0 would have left."""
    with closing(sqlite3.connect(result.folder / "ledger.db")) as db, db:
        db.execute("delete from facts where name in ('header_cells', 'tokens_in_rows')")
        db.execute("update kept set request = substr(request, 1, instr(request || x'0a', x'0a') - 1)")


@pytest.mark.parametrize("header", ["x-city: '{city}'", "cookie: 'c={city}'"])
@pytest.mark.parametrize("released", [False, True])
def test_a_retry_gives_each_row_its_own_page(flows, cities, header, released):
    first = flows.run((CITIES % header).replace("SITE", cities.url), HTTP)
    if released:
        as_released(first)
    cities.requests.clear()
    assert windrow.retry(flows.folder / "flow.yaml").dicts() == PRICES
    assert cities.paths.count("/price") == (3 if released else 1)


def test_a_replay_finds_pages_by_place_once_the_headers_are_edited_or_exported(flows, cities, tmp_path):
    cities.routes["/city/1"].pop(0)
    flows.run((CITIES % "x-city: '{city}'").replace("SITE", cities.url), HTTP)
    windrow.export_run(flows.folder / "flow.yaml", tmp_path / "run.zip")
    edited = flows.write((CITIES % "x-town: '{city}'").replace("SITE", cities.url), top=HTTP)
    assert windrow.replay(edited).result.dicts() == PRICES
    assert windrow.replay(tmp_path / "run.zip").result.dicts() == PRICES


class Api:
    """Four pages for each user. A user's first token expires after two, if the user is among `expiring`."""

    def __init__(self, serve, expiring):
        self.tokens, self.expiring = {}, expiring
        self.site = serve({"/token": self.token, "/api": self.page})

    def token(self, request):
        user = request.query["u"]
        token = f"tok/{len(self.tokens)}+for-{user}"
        self.tokens[token] = (user, user in self.expiring and user not in dict(self.tokens.values()))
        return json.dumps({"t": token})

    def page(self, request):
        sent = request.headers.get("authorization", "")[7:] or request.query.get("access_token")
        sent = sent or json.loads(request.body)["auth"]["access_token"]
        (user, expires), page = self.tokens[sent], int(request.query.get("page", 1))
        if expires and page > 2:
            return Reply("expired", 401)
        following = f"/api?page={page + 1}&access_token={sent.replace('+', '%2B')}" if page < 4 else None
        return json.dumps({"list": [{"id": f"{user}{page}"}] * (page <= 4), "next": following})

    def flow(self, users, sending):
        return f"""
        - rows: {[{"u": user} for user in users]}
        - fetch: '{self.site.url}/token?u={{u}}'
        - extract: {{t: $.t}}
        - fetch: {{{sending.replace("API", self.site.url + "/api")}}}
        - extract: {{each: $.list, fields: {{id: $.id}}}}
        - write_file: {{path: out.jsonl, append: true}}
        """


BEARER = "url: 'API?page={page}', paging: true, max_pages: 4, headers: {Authorization: 'Bearer {t}'}"


@pytest.mark.parametrize(
    "sending",
    [
        BEARER,
        "url: 'API?page={page}&access_token={t}', paging: true, max_pages: 4",
        "url: 'API?page={page}', paging: true, max_pages: 4, json: {auth: {access_token: '{t}'}}",
        "url: 'API?access_token={t}', next: $.next",
    ],
    ids=["header", "address", "body", "links"],
)
@pytest.mark.parametrize("users", ["b", "abc"])
def test_a_retry_renews_the_token_and_asks_only_for_what_failed(flows, serve, sending, users):
    api = Api(serve, expiring="b")
    assert flows.run(api.flow(users, sending), HTTP).failed == 1
    api.site.requests.clear()
    assert windrow.retry(flows.folder / "flow.yaml").status == "complete"
    assert [each.query.get("u") or each.query["page"] for each in api.site.requests[1:]] == ["b", "3", "4"]
    written = (flows.folder / "out.jsonl").read_text("utf-8")
    assert sorted(json.loads(line)["id"] for line in written.splitlines()) == [
        f"{user}{page}" for user in users for page in (1, 2, 3, 4)
    ]
    assert "for-" not in written


def test_the_old_token_is_used_if_no_new_one_can_be_had(flows, serve):
    api = Api(serve, expiring="b")
    flows.run(api.flow("b", BEARER), HTTP)
    api.site.routes["/token"] = Reply("", 403)
    api.tokens = dict.fromkeys(api.tokens, ("b", False))
    assert windrow.retry(flows.folder / "flow.yaml").rows == 4


def test_passwords_from_the_input_tell_requests_apart(flows, serve):
    site = serve(
        {
            "/1": [None, "<p>x</p>"],
            "/2": "<p>x</p>",
            "/me": lambda each: f"<p>{each.headers['x-api-key'][0]}</p>",
        }
    )
    steps = f"""
    - rows: [{{n: 1, k: first-key-01}}, {{n: 2, k: second-key-02}}]
    - fetch: '{site.url}/{{n}}'
    - fetch: {{url: {site.url}/me, headers: {{X-Api-Key: '{{k}}'}}}}
    - extract: {{fields: {{who: p}}, keep: []}}
    """
    flows.run(steps, HTTP)
    assert windrow.retry(flows.folder / "flow.yaml").dicts() == [{"who": "f"}, {"who": "s"}]
