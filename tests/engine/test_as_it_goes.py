"""A plain run after a killed one repeats nothing that was appended as it went."""

import pytest
from support import servers
from support.publishing import killed

import windrow

# Equal rows among them must stay as many as they are.
ROWS = "- range: {end: 30, into: n}\n- derive: {n: n % 20}\n"
WANTED = sorted(n % 20 for n in range(1, 31))
TABLE = "- write_table: {db: '%s', table: t, as_it_goes: true}\n"
FILE = "- write_file: {path: out.txt, column: n, append: true, as_it_goes: true}\n"


@pytest.fixture
def sqlite_url(flows):
    return f"sqlite:///{flows.folder.as_posix()}/d.db"


def stored(url):
    if url.startswith("mongodb"):
        with servers.connect(url) as client:
            return sorted(each["n"] for each in client.get_default_database().t.find())
    return sorted(n for (n,) in servers.query(url, "select n from t"))


@pytest.mark.parametrize(
    ("moment", "nth"), [("offer", 3), ("commit", 3), ("write", 4), ("append", 1), ("delivery", 1)]
)
def test_a_table_and_a_file_get_each_row_once(flows, sqlite_url, moment, nth):
    flow = flows.write(ROWS + TABLE % sqlite_url + FILE)
    assert killed(flow, moment, nth)
    assert windrow.run(flow).status == "complete"
    lines = (flows.folder / "out.txt").read_text("utf-8").split()
    assert stored(sqlite_url) == sorted(map(int, lines)) == WANTED
    windrow.run(flow)
    assert stored(sqlite_url) == sorted(WANTED * 2)


@pytest.mark.parametrize("kind", ["mariadb", "postgres", "mongodb"])
def test_each_server_tells_how_far_it_came(flows, request, kind):
    url = request.getfixturevalue(f"{kind}_url")
    flow = flows.write(ROWS + TABLE % url)
    assert killed(flow, "commit", 3)
    windrow.run(flow)
    assert stored(url) == WANTED


def test_redis_tells_how_far_it_came(flows, redis_server, redis_url):
    flow = flows.write(f"{ROWS}- write_redis: {{url: '{redis_url}', key: out, column: n, as_it_goes: true}}")
    assert killed(flow, "write", 3)
    windrow.run(flow)
    assert sorted(map(int, redis_server.items("out"))) == WANTED


def test_a_second_kill_forgets_nothing_of_the_first(flows, sqlite_url):
    flow = flows.write(ROWS + TABLE % sqlite_url)
    assert killed(flow, "commit", 4) and killed(flow, "write", 2)
    windrow.run(flow)
    assert stored(sqlite_url) == WANTED


def test_a_refused_row_is_tried_again(flows, sqlite_url):
    servers.query(sqlite_url, "create table t (n integer check (n <> 12))")
    flow = flows.write(ROWS + TABLE % sqlite_url)
    assert killed(flow, "write", 4)
    assert windrow.run(flow).failed == 1
    assert stored(sqlite_url) == [n for n in WANTED if n != 12]


@pytest.mark.parametrize("table", ["t", "other"])
def test_sql_at_the_start_may_take_the_rows_away(flows, sqlite_url, table):
    servers.query(sqlite_url, "create table t (n integer)", "create table other (n integer)")
    start = f"- id: empty\n  run_sql: {{db: '{sqlite_url}', sql: delete from {table}}}\n"
    flow = flows.write(start + ROWS.replace("}\n", "}\n  after: empty\n", 1) + TABLE % sqlite_url)
    assert killed(flow, "commit", 3)
    windrow.run(flow)
    assert stored(sqlite_url) == WANTED
