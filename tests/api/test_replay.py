import json
import zipfile

import polars as pl
import pytest
from support.flows import also_as_plugins
from support.jobs import Shop, stored
from support.sites import Reply

import windrow
from windrow.flow.workspace import Workspace
from windrow.tables.operators.differences import compare
from windrow.web.pages import PageStore


def test_an_edited_flow_is_compared_before_it_is_loaded(flows, serve):
    shop = Shop(serve, 12)
    sink = "- write_table: {table: firms, mode: upsert, key: name}"
    flows.run(shop.steps + sink, Shop.HTTP)
    shop.asked()
    edit = "- filter: name <> 'Firm number 0'\n- replace: {column: phone, find: '-0003', with: '-3'}\n"
    path = flows.write(shop.steps + edit + sink, top=Shop.HTTP)

    shown = flows.cli("replay", "flow.yaml")
    assert "10 the same, 1 changed, 0 added, 1 removed" in shown.stdout
    query = "select phone from firms where name = 'Firm number 3'"
    assert stored(flows.folder, query) == [("0635-0003",)]
    windrow.load_replay(path)
    assert stored(flows.folder, query) == [("0635-3",)]

    flows.write(shop.steps.replace('"{link}"', '"{link}?more"'), top=Shop.HTTP)
    assert "did not keep this page" in windrow.replay(path).result.failures()[0].cause
    assert shop.asked() == []


@also_as_plugins
def test_loading_twice_appends_nothing_twice(flows):
    steps = "- rows: [{n: 1}, {n: 2}]\n- filter: n <= %d\n- write_table: t"
    first = flows.run(steps % 1)
    flows.write(steps % 2)
    for _ in range(2):
        windrow.load_replay(first.run_id, workspace=flows.folder)
    for run in windrow.runs(workspace=flows.folder)[:2]:
        windrow.remove_run(run.id, workspace=flows.folder)
    with pytest.raises(windrow.WindrowError, match="no longer kept"):
        windrow.load_replay(first.run_id, workspace=flows.folder)
    assert stored(flows.folder, "select n from t") == [(1,), (2,)]


@also_as_plugins
def test_a_replay_that_would_empty_the_table_under_its_own_rows_is_refused(flows):
    steps = """
    - rows: [{n: 1, m: %d}]
    - run_sql: drop table if exists t
    - write_table: {table: t, columns: n, after: run_sql, from: rows}
    """
    flows.run(steps % 1)
    with pytest.raises(windrow.FlowError, match="might remove the rows"):
        windrow.load_replay(flows.write(steps % 2))
    assert stored(flows.folder, "select n from t") == [(1,)]


def test_an_exported_run_replays_with_the_site_off_and_holds_no_credential(flows, serve, tmp_path_factory):
    credentials = [
        "pa55-w0rd",
        "given-cookie-value",
        "set-cookie-value",
        "bearer-value-1",
        "url-token-1",
        "form-secret",
    ]

    def page(request):
        echo = (
            f"{request.headers['cookie']} {request.headers['authorization']} {request.target} {request.body}"
        )
        body = f"<h1>Order {request.path}</h1><!-- {echo} pa55-w0rd -->"
        return Reply(body, 500 if request.path == "/2" else 200, {"set-cookie": "sid=set-cookie-value"})

    site = serve({"*": page})
    Workspace(flows.folder).write("secrets", "PASSWORD", "pa55-w0rd")
    result = flows.run(
        f"""
        - rows: [{{n: 1}}, {{n: 2}}, {{n: 3}}]
        - fetch:  # the token is url-token-1
            url: "{site.url}/{{n}}?token=url-token-1"
            form: {{user: me, password: "${{secret.PASSWORD}}", api_key: "${{extra}}"}}
        - extract: {{fields: {{title: h1}}, keep: []}}
        """,
        "params: {extra: }\n"
        "http: {retries: 0, cookies: 'a=given-cookie-value', headers: {Authorization: Bearer bearer-value-1}}",
        params={"extra": "form-secret"},
    )
    assert (result.rows, result.failed) == (2, 1)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    windrow.export_run(flows.folder / "flow.yaml", elsewhere / "run.zip")
    site.requests.clear()

    with zipfile.ZipFile(elsewhere / "run.zip") as archive:
        archive.extractall(elsewhere / "open")
        texts = [archive.read(name) for name in archive.namelist()]
    kept = [json.loads(line) for line in (elsewhere / "open" / "kept.jsonl").read_text("utf-8").splitlines()]
    pages = [PageStore(elsewhere / "open" / "pages").page(each[5]).body for each in kept]
    assert len(pages) == 3
    assert [each for each in credentials if any(each.encode() in text for text in (*texts, *pages))] == []

    replayed = windrow.replay(elsewhere / "run.zip").result
    assert replayed.dicts() == result.dicts()
    assert ("HTTP 500" in replayed.failures()[0].cause, site.requests) == (True, [])


@pytest.mark.parametrize(
    ("column", "sending"),
    [
        ("凭证", "url: 'SITE/{n}', headers: {Authorization: 'Bearer {凭证}'}"),
        ("token", "url: 'SITE/{n}?t={token}'"),
        ("auth_code", "url: 'SITE/{n}?t={auth_code}'"),
    ],
)
def test_an_exported_run_holds_no_token_that_it_fetched(flows, serve, tmp_path_factory, column, sending):
    site = serve({"/in": '{"value": "fetched-token-1"}', "/2": Reply("", 404), "*": "<h1>order</h1>"})
    steps = f"""
        - fetch: SITE/in
        - extract: {{{column}: $.value}}
        - range: {{end: 3, into: n, combine: cross}}
        - fetch: {{{sending}}}
        - extract: {{fields: {{title: h1}}, keep: [n]}}
        """
    result = flows.run(steps.replace("SITE", site.url))
    assert (result.rows, result.failed) == (2, 1)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    windrow.export_run(flows.folder / "flow.yaml", elsewhere / "run.zip")
    with zipfile.ZipFile(elsewhere / "run.zip") as archive:
        archive.extractall(elsewhere)
        assert not any(b"fetched-token-1" in archive.read(name) for name in archive.namelist())
    assert PageStore(elsewhere / "pages").page(0).data == {"value": "REDACTED"}
    assert windrow.replay(elsewhere / "run.zip").result.dicts() == result.dicts()


def test_a_zip_that_is_no_run_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("a.txt", "a")
    with pytest.raises(windrow.FlowError, match="no run that Windrow exported"):
        windrow.replay(tmp_path / "other.zip")


def test_rows_are_paired_whatever_their_order():
    before = pl.DataFrame({"id": [1, 2, 3, 4, 4], "v": ["a", "b", "c", "d", "d"]})
    after = pl.DataFrame({"id": ["4", "3", "1", "5"], "v": ["d", "C", "a", "e"]})
    found = compare(before, after)
    assert (found.same, found.changes.rows()) == (2, [(2, "v", "c", "C")])
    assert (found.added.rows(), found.removed.rows()) == ([("5", "e")], [("2", "b"), ("4", "d")])
    assert compare(before, pl.DataFrame()).removed.height == 5
