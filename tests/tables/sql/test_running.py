"""What MariaDB cannot be asked about: refusals, parameters, types, and where we follow MySQL instead."""

import re
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pytest
from support.sql import SAMPLE, ours

from windrow.flow.values import Expanded, Substituted
from windrow.tables import frames
from windrow.tables.sql import database
from windrow.tables.sql.aggregates import AGGREGATES, WINDOWS
from windrow.tables.sql.errors import SqlError
from windrow.tables.sql.expressions import SPECIAL
from windrow.tables.sql.functions import FUNCTIONS
from windrow.tables.sql.running import Input, Query


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select load_file('notes.txt')", "load_file() is not supported"),
        ("select * from read_csv('notes.txt')", "FROM READ_CSV('notes.txt') is not supported"),
        ("select * from 'notes.txt'", 'no table "notes.txt"'),
        ("select * from input into outfile 'notes.txt'", "syntax error"),
        ("select s into copy from input", "INTO is not supported"),
        ("delete from input", "Write one SELECT"),
        ("select 1; select 2", "Write one SELECT"),
        ("", "Write one SELECT"),
        ("set names gbk; select 1", "SET NAMES gbk is not supported"),
        ("select substring_indx(s, '-', 1) from input", 'Did you mean "substring_index"?'),
        ("select left(s) from input", "left() does not take this many arguments"),
        ("select idd from input", 'no column "idd". Did you mean "id"?'),
        ("select * from inptu", 'Did you mean "input"?'),
        ("select id from input a, input b", 'more than one column "id"'),
        ("select *, 1 as id from input", 'two columns called "id"'),
        ("select ‘中’ from input", "full-width mark"),
        ("select 'open from input", "never closed"),
        ("select id,\n1 + * 2 2 from input", "line 2"),
        ("select 1 /*! + 1 */", "/*! ... */ is not supported"),
        ("select @nobody", "@nobody was never set"),
        ("select @n := 1 from input", "row_number()"),
        ("select id from input where sum(i) > 1", "works on many rows"),
        ("select id from input where rank() over () > 1", "works on many rows"),
        ("select t from input group by t with rollup", "ROLLUP is not supported"),
        ("with recursive r as (select 1) select * from r", "RECURSIVE is not supported"),
        ("select 1 from input a full join input b on true", "FULL JOIN is not supported"),
        ("select s regexp 'a(?=b)' from input", '"(?=" in a regular expression'),
        ("select s regexp '(' from input", "is no regular expression"),
        ("select s regexp t from input", "must be a constant"),
        ("select convert(s using gbk) from input", "gbk) is not supported"),
        ("select s collate utf8mb4_0900_ai_ci from input", "COLLATE utf8mb4_0900_ai_ci"),
        ("select d + interval '1 2' day_hour from input", "DAY_HOUR is not supported"),
        ("select str_to_date(w, '%Y-%m') from input", "year, month and day"),
        ("select 1 union select 1, 2", "have 1 and 2 columns"),
        ("select 1" + " + 1" * 2000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_refused_before_any_row_is_read(sql, message):
    untyped = Input(("input",), dict.fromkeys(SAMPLE.columns, pl.Null()))
    with pytest.raises(SqlError, match=re.escape(message)):
        Query(sql).plan([untyped], datetime.now(), 0, streaming=False)


def test_duckdb_itself_cannot_read_files(tmp_path):
    (tmp_path / "own.csv").write_text("a\n1\n", encoding="utf-8")
    for connection in (database.session(), database.connect(tmp_path / "spill")):
        with pytest.raises(duckdb.PermissionException):
            connection.execute(f"from '{tmp_path / 'own.csv'}'")


@pytest.mark.parametrize(
    "value", ["it's", "a\\", "x' or '1' = '1", "1; select 2 # ", "`", "${other}", "#0", "007"]
)
def test_a_parameter_is_only_ever_a_value(value):
    given = Substituted(value)
    sql = Expanded.of(["select ", given, " as a, '<", given, ">' as b from input limit 1"])
    assert ours(sql, {"input": SAMPLE}).row(0) == (value, f"<{value}>")


def test_a_parameter_may_be_a_number_or_a_quoted_name():
    sql = Expanded.of(["select `", Substituted("i"), "` - ", Substituted("-1.50"), " from input"])
    assert ours(sql, {"input": SAMPLE}).item(0, 0) == Decimal("8.50")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("j -> '$.b[0]'", "x"),
        ("concat(j ->> '$.b')", '["x", 2]'),
        ("regexp_like('Abc', '^a', 'c')", 0),
        ("regexp_replace('a-b', '(.)-(.)', '$2$1')", "ba"),
        ("'中' regexp '[\\\\u4e00-\\\\u9fa5]'", 1),
        ("'2024-03-05 10:00' + interval 1 hour", "2024-03-05 11:00:00"),
        ("lag(i, 1, -1) over (order by id)", -1),
        ("'𠮷' = '𠀀'", 0),
    ],
)
def test_where_mysql_8_is_followed(expression, expected, tmp_path):
    assert frames.to_dicts(ours(f"select {expression} as v from input", {"input": SAMPLE}, tmp_path))[0] == {
        "v": expected
    }


@pytest.mark.parametrize(
    "sql",
    [
        "select * from input order by 1",
        "select distinct * from input",
        "select * from input union select * from input",
    ],
)
def test_untouched_columns_keep_their_types(sql, tmp_path):
    rows = frames.from_dicts(
        [
            {
                "n": 1,
                "yes": True,
                "mixed": "1",
                "none": None,
                "bytes": b"\xff",
                "span": timedelta(days=2),
                "at": time(1, 2, 3, 4),
            },
            {"n": 2, "mixed": {"a": [1]}, "zoned": datetime(2024, 1, 1, tzinfo=UTC)},
        ]
    ).with_columns(
        pl.col("n").cast(pl.UInt8), pl.Series("list", [[1], None]), pl.Series("inf", [float("inf"), 0.5])
    )
    found = ours(sql, {"input": rows}, tmp_path)
    assert (found.schema, found.rows()) == (rows.schema, rows.rows())


def test_deep_nesting_does_not_blow_up():
    sql = "s"
    for _ in range(12):
        sql = f"substr(greatest({sql}, ''), 1, 9)"
    plan = Query(f"select {sql} from input").plan([Input(("input",), SAMPLE.schema)], datetime.now(), 0, True)
    assert len(plan.result.sql) < 50_000
    assert plan.run(SAMPLE).item(1, 0) == "Abc"


@pytest.mark.parametrize("sql", ["select * from input", "select * from input group by n"])
def test_a_table_larger_than_the_memory_limit(sql, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "MEMORY_LIMIT", "120MB")
    rows = pl.select(n=pl.int_range(300_000))
    rows = rows.with_columns(text=pl.col("n").cast(pl.String).str.pad_start(500, "x"))
    assert ours(f"{sql} order by n desc", {"input": rows}, tmp_path).equals(rows.reverse())


def test_every_function_is_in_the_manual(request):
    manual = (request.config.rootpath / "docs" / "sql.md").read_text(encoding="utf-8")
    assert {*FUNCTIONS, *SPECIAL, *AGGREGATES, *WINDOWS} <= set(re.findall(r"\w+", manual))
