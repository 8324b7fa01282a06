"""The database steps in whole runs."""

import random
import time
from contextlib import suppress

import polars as pl
import pytest
from support import kills, servers

import windrow

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


def stored(db):
    """How many rows the run has committed so far, staged or not."""
    with suppress(Exception):  # a table may be swapped between the two questions
        return sum(len(db.rows(name)) for name in db.tables() if name == "t" or "_new_" in name)
    return 0


@pytest.mark.parametrize(
    ("db", "mode"),
    [
        ("sqlite", "replace"),
        ("mariadb", "append"),
        ("postgres", "upsert"),
        ("pgbouncer", "upsert"),
        ("mongodb", "append"),
    ],
    indirect=["db"],
)
def test_killed_runs_write_each_row_once(flows, db, mode):
    numbers = range(1, 41)
    flow = flows.write(f"""
        - range: {{start: 1, end: {numbers[-1]}, into: n}}
        - delay: 0.05
        - write_table: {{db: "{db.url}", table: t, mode: {mode}, key: n, as_it_goes: true}}
    """)
    chance, seen = random.Random(3), [0]
    for _ in range(2):
        process = kills.start_run(flow)
        while process.poll() is None and stored(db) <= seen[-1]:
            time.sleep(0.05)
        time.sleep(chance.uniform(0, 0.1))
        if process.poll() is None:
            kills.kill(process)
            seen.append(stored(db))
    assert 0 < seen[1] < len(numbers), "the first kill must strike in mid-load"
    result = windrow.run(flow, resume=True)
    assert (result.status, result.steps["write_table"].counters) == ("complete", {"new": len(numbers)})
    assert (db.rows(), db.tables()) == ([(n,) for n in numbers], ["t"])


@on_sqlite
def test_a_price_that_is_no_number_is_named_and_the_rest_load(flows, db):
    db.sql("create table t (name text, price integer)")
    result = flows.run(f"""
        - rows: [{{name: a, price: 5}}, {{name: b, price: 面议}}, {{name: c, price: "7"}}]
        - write_table: {{db: "{db.url}", table: t}}
    """)
    (failure,) = result.failures()
    assert (result.exit_code, failure.row, failure.input["name"]) == (3, 2, "b")
    assert failure.cause.startswith('column "price": "面议"')
    assert db.rows() == [("a", 5), ("c", 7)]


@on_sqlite
def test_a_known_key_stops_an_endless_source(flows, db):
    db.load([{"n": 4}])
    flows.rows(f"""
        - range: {{start: 1, into: n}}
        - write_table: {{db: "{db.url}", table: t, mode: insert_new, key: n, stop_at_known: true}}
    """)
    assert db.rows() == [(4,), (1,), (2,), (3,)]


@on_sqlite
def test_a_chain_of_tables_in_one_flow(flows, db):
    rows = flows.rows("""
        - run_sql: "create table log (n integer)"
          id: setup
        - rows: [{n: 1}, {n: 2}]
          after: setup
        - write_table: {table: raw, mode: replace}
        - run_sql: "insert into log select sum(n) from raw"
          id: total
        - read_table: log
          after: total
    """)
    assert rows == [{"n": 3}]


@on_sqlite
def test_a_query_for_each_row(flows, db):
    db.load([{"name": "it's", "city": "聊城"}, {"name": "b", "city": "宁波"}])
    rows = flows.rows(f"""
        - rows: [{{who: "it's"}}, {{who: "x' or 1 = 1 --"}}]
        - read_table: {{db: "{db.url}", query: "select city from t where name = {{who}}"}}
    """)
    assert rows == [{"who": "it's", "city": "聊城"}]


@on_sqlite
def test_a_table_is_read_while_the_same_file_is_written(flows, db):
    db.load(pl.DataFrame({"n": range(3000)}))
    flows.rows(f"""
        - read_table: {{db: "{db.url}", table: t}}
        - write_table: {{db: "{db.url}", table: t}}
    """)
    assert db.rows() == [(n,) for n in range(3000)] * 2


@on_sqlite
def test_a_preview_writes_nothing(flows, db):
    db.load([{"n": 1}])
    flow = flows.write(f"""
        - run_sql: {{db: "{db.url}", sql: "drop table t"}}
          id: wipe
        - read_table: {{db: "{db.url}", table: t}}
          after: wipe
        - run_sql: {{db: "{db.url}", sql: "delete from t where n = {{n}}"}}
        - write_table: {{db: "{db.url}", table: copy}}
    """)
    assert windrow.preview(flow).dicts() == [{"n": 1}]
    assert (db.rows(), db.tables()) == ([(1,)], ["t"])


def test_a_replace_with_failed_rows_is_accepted_later(flows):
    url = f"sqlite:///{flows.folder}/a.db"
    steps = "- rows: [{v: %s}]\n- write_table: {db: 'sqlite:///a.db', table: t, mode: replace}"
    servers.query(url, "create table t (v integer)", "insert into t values (0)")
    assert flows.run(steps % "1}, {v: x").exit_code == 3
    assert servers.query(url, "select * from t") == [(0,)]
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert servers.query(url, "select * from t") == [(1,)]
