"""Values that a server would change without a word, or that it holds against its own types."""

import json
import random
from datetime import date, datetime, time

import polars as pl
import pytest
from support import servers
from support.databases import Db

from windrow.errors import WindrowError
from windrow.tables import frames

on_mariadb = pytest.mark.parametrize("db", ["mariadb"], indirect=True)


@pytest.mark.parametrize(
    ("db", "type", "good", "bad"),
    [
        ("mariadb", "enum('s','M','it''s','10')", ["s", "it's", "10"], ["2", "m", ""]),
        ("mariadb", "set('a','b')", ["a,b", ""], ["3", "A"]),
        ("mariadb", "year", ["2024"], ["24", "2024.6"]),
        ("mariadb", "binary(2)", ["ab"], ["a"]),
        ("mariadb", "float(10,2)", ["1234.56", "0.1"], ["12345678.91", "1.234"]),
        ("mariadb", "double(10,2)", ["12345678.91"], ["1.234"]),
        ("postgres", "money", ["1.5", "$1,200.250"], ["1.234"]),
        ("postgres", "numeric(4,2)[]", ["[1.25, 3]", "{1.250,NULL}"], ["[1.234]", "{1e-7}"]),
        ("postgres", "name", ["x" * 63], ["x" * 64]),
        (
            "postgres",
            "timestamptz(0)",
            ["2024-03-05 10:00:00+08", "Tue, 05 Mar 2024 10:00:00 GMT"],
            ["03/05/2024", "today", "2024-03-05 10:00:00.5+08"],
        ),
    ],
    indirect=["db"],
)
def test_what_the_server_would_change_fails_its_row(db, type, good, bad):
    db.sql(f"create table t (v {type})")
    run = db.load([{"v": value} for value in [*good, None, *bad]], alter=False)
    assert [cause.partition(" does not fit")[0] for cause in run.failures.values()] == [
        f'column "v": "{value}"' for value in bad
    ]
    assert len(db.rows()) == len(good) + 1


@on_mariadb
def test_numbers_within_nested_values_come_back_the_same(db):
    chance = random.Random(1)
    rows = [{"k": n, "v": {"z": 123456789012345678901234, "a": chance.random()}} for n in range(100)]
    db.load(rows[:1], [rows[1] | {"late": [10**30]}], rows[2:], mode="upsert", key="k")
    back = frames.to_dicts(db.read())
    assert [json.dumps(row["v"]) for row in back] == [json.dumps(row["v"]) for row in rows]
    assert back[1]["late"] == [10**30]
    assert float(db.sql("select json_extract(v, '$.a') from t where k = 0")[0][0]) == pytest.approx(
        rows[0]["v"]["a"]
    )


@on_mariadb
def test_a_json_column_keeps_each_number_or_fails_its_row(db):
    db.sql("create table t (v json)")
    safe = [[0.30000000000000004, 2**64 - 1], {"id": "123456789012345678901234"}, [1.5e20]]
    rounded = [{"n": 123456789012345678901234}, [0.9539240441652669], [10**30]]
    run = db.load([{"v": value} for value in safe + rounded])
    assert [json.loads(text) for (text,) in db.rows()] == (safe if servers.MYSQL else safe + rounded)
    assert ["would round" in cause for cause in run.failures.values()] == [True] * (3 if servers.MYSQL else 0)


@pytest.mark.parametrize("source", ["table: t", "query: select * from t"])
@pytest.mark.parametrize("count", [3, 500])
def test_a_zero_date_or_a_long_time_fails_only_its_row(flows, mariadb_url, postgres_url, source, count):
    odd = "('0000-00-00', '1:00', null), (null, '30:00', null), (null, '-1:00', null), (null, null, '2024-03-00')"
    servers.query(
        mariadb_url,
        "set sql_mode = ''",
        "create table t (day date, clock time, at datetime)",
        "insert into t values " + "('2024-03-05', '1:00', '2024-03-05 8:00'), " * count + odd,
    )
    result = flows.run(f"""
        - read_table: {{db: "{mariadb_url}", {source}}}
        - write_table: {{db: "{postgres_url}", table: t}}
    """)
    assert [failure.cause.partition(" is no")[0] for failure in result.failures()] == [
        'column "day": "0000-00-00"',
        'column "clock": "30:00:00"',
        'column "clock": "-01:00:00"',
        'column "at": "2024-03-00 00:00:00"',
    ]
    row = (date(2024, 3, 5), time(1), datetime(2024, 3, 5, 8))
    assert (result.exit_code, servers.query(postgres_url, "select * from t")) == (3, [row] * count)


def test_postgres_infinities_fail_only_their_rows(flows, postgres_url):
    servers.query(
        postgres_url,
        "create table t (id int, day date, clock time, price numeric)",
        "insert into t values (1, 'infinity', null, 1), (2, '2024-03-05', '1:00', 1.5), "
        "(3, null, '24:00', 1), (4, null, null, 'NaN')",
    )
    lookup = "query: 'select day, clock, price from t where id = {id}'"
    for steps in (
        f"- read_table: {{db: '{postgres_url}', table: t}}",
        f"- range: {{start: 1, end: 4, into: id}}\n- lookup_table: {{db: '{postgres_url}', {lookup}}}",
    ):
        result = flows.run(steps)
        assert [failure.cause.split('"')[3] for failure in result.failures()] == [
            "infinity",
            "24:00:00",
            "NaN",
        ]
        assert result.dicts() == [{"id": 2, "day": date(2024, 3, 5), "clock": time(1), "price": 1.5}]


@pytest.mark.parametrize("kind", ["sqlite", "mariadb"])
def test_workbooks_with_one_text_cell_give_a_column_that_adds_up(flows, kind, request):
    import xlsxwriter

    for year, cells in {2021: [10, 2.5], 2022: [50, "…"], 2023: [7]}.items():
        with xlsxwriter.Workbook(flows.folder / f"{year}.xlsx") as book:
            book.add_worksheet().write_column(0, 0, ["staff", *cells])
    db = Db(kind, flows.folder, request)
    flows.run(f"""
        - read_file: "*.xlsx"
        - write_table: {{db: "{db.url}", table: t, columns: staff}}
        - write_file: out.parquet
    """)
    texts = ["10", "2.5", "50", "…", "7"]
    assert (db.rows(), db.sql("select sum(staff) from t")) == ([(text,) for text in texts], [(69.5,)])
    written = pl.read_parquet(flows.folder / "out.parquet")["staff"]
    assert (written.dtype, written[2:4].to_list()) == (pl.String, ["50", "…"])


@pytest.mark.parametrize("db", ["mariadb"], indirect=True)
def test_rows_of_any_length_are_read_whole_wherever_a_buffer_ends(db):
    lengths = [None, 0, 1, 250, 251, 252, 300, 9000, 65_530, 65_536, 70_000]
    texts = [None if size is None else "x" * size for size in lengths] + ["甲乙"] * 600
    rows = [{"first": text, "n": n, "last": texts[-n]} for n, text in enumerate(texts)]
    db.load(rows)
    assert db.read().to_dicts() == rows
    with pytest.raises(WindrowError, match="more than 1 row"):
        db.read(query="select n, (select 1 union select 2 from t u where u.n = 0 and t.n > 500) x from t")
