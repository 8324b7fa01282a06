from datetime import UTC, date, datetime, time
from decimal import Decimal

import polars as pl
import pytest
from support import servers
from support.databases import SQL, Db

from windrow.errors import WindrowError
from windrow.tables import frames
from windrow.tables.databases import address

on_sql = pytest.mark.parametrize("db", SQL, indirect=True)
on_servers = pytest.mark.parametrize("db", ["mariadb", "postgres"], indirect=True)

TEXTS = [
    "",
    " ",
    "NULL",
    r"\N",
    "\\",
    "\\.",
    'a"b',
    "a'b",
    "a,b",
    "a\nb",
    "a\r\n",
    "\t",
    "%s",
    "😀",
    "007",
    "),(",
    None,
]


@pytest.mark.parametrize("copies", [1, 500])  # few rows and many take different ways
def test_text_comes_back_the_same(db, copies):
    rows = [{"n": n, "text": text} for n, text in enumerate(TEXTS * copies)]
    db.load(rows)
    assert db.rows() == [tuple(row.values()) for row in rows]


def test_text_comes_back_the_same_where_packets_are_small(small_mariadb):
    rows = [{"n": n, "text": text and text * 300} for n, text in enumerate(TEXTS * 40)]
    run = small_mariadb.load([*rows, {"n": -1, "text": "x" * 70_000}])
    assert small_mariadb.rows() == [tuple(row.values()) for row in rows]
    assert "max_allowed_packet" in run.failures[len(rows) + 1]


@pytest.fixture
def small_mariadb(tmp_path, request):
    db = Db("sqlite", tmp_path, request)
    try:
        with servers.mariadb("--max-allowed-packet=64K", "--sql-mode=NO_BACKSLASH_ESCAPES") as url:
            db.kind, db.url = "mariadb", servers.fresh_database(url)
            yield db
    except servers.MissingProgram as missing:
        pytest.skip(str(missing))


@on_sql
@pytest.mark.parametrize("extra", [{}, {"bytes": b"\0\xff'\\"}])
def test_types_come_back_the_same(db, extra):
    row = {
        "integer": 2**63 - 1,
        "float": 0.1 + 0.2,
        "price": Decimal("1.10"),
        "long": Decimal("12345678901234567890.123456789"),
        "flag": True,
        "day": date(2024, 2, 29),
        "moment": datetime(2024, 3, 5, 1, 2, 3, 456789),
        "time": time(1, 2, 3),
        "nested": {"b": [1, "二", None], "a": 10**30},
        "text": "it's \\",
        **extra,
    }
    rows = [{"k": n} | (row if n else dict.fromkeys(row)) for n in range(60)]
    db.load(rows, mode="upsert", key="k")
    back = frames.to_dicts(db.read())
    assert back == rows
    assert [type(value) for value in back[1].values()] == [type(value) for value in rows[1].values()]
    assert db.load(rows, mode="upsert", key="k").counts == {"unchanged": 60}


@pytest.mark.parametrize("db", ["mongodb"], indirect=True)
def test_documents_keep_their_types(db):
    row = {"k": 2**40, "price": Decimal("1.10"), "at": datetime(2024, 3, 5, 1), "a.b": {"c": [1, True]}}
    db.load([row], mode="upsert", key="k")
    assert frames.to_dicts(db.read()) == [row]
    assert db.load([row], mode="upsert", key="k").counts == {"unchanged": 1}
    assert db.read(table="t", match={"k": {"$lt": 5}}).is_empty()


@pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)
def test_an_instant_keeps_its_zone(db):
    moment = datetime(2024, 3, 5, 1, tzinfo=UTC)
    db.load(pl.DataFrame({"at": [moment]}).with_columns(pl.col("at").dt.convert_time_zone("Asia/Shanghai")))
    assert db.read().item() == moment


@on_sql
@pytest.mark.parametrize(
    ("values", "stored"),
    [
        ([None, 1, 2], [None, 1, 2]),
        ([1, 2.5, 3], [1.0, 2.5, 3.0]),
        ([1, 2**70], [1, 2**70]),
        ([[1], {"a": "x"}], [[1], {"a": "x"}]),
        ([50, 50.0, 0.1 + 0.2, "…", "007", 7.0], ["50", "50", "0.30000000000000004", "…", "007", "7"]),
        (['a"b', 5, {"a": 1}], ['a"b', "5", '{"a":1}']),
        ([{"a": "青"}, "无"], ['{"a":"青"}', "无"]),
        ([True, 2], ["true", "2"]),
        ([2**60 + 1, 0.5], ["1152921504606846977", "0.5"]),
        ([date(2024, 3, 5), "待定"], ["2024-03-05", "待定"]),
    ],
)
def test_types_do_not_depend_on_batches_and_mixed_is_plain_text(db, values, stored):
    rows = [{"v": value, "n": n} for n, value in enumerate(values)]
    assert not db.load(rows, table="whole").failures
    assert not db.load(*([row] for row in rows), table="apart").failures
    whole, apart = db.read(table="whole"), db.read(table="apart")
    assert (
        frames.to_dicts(whole) == frames.to_dicts(apart) == [{"v": v, "n": n} for n, v in enumerate(stored)]
    )
    assert whole.schema == apart.schema


@on_sql
def test_awkward_column_names_lose_nothing(db):
    names = ["Name", "name", "长" * 70 + "甲", "长" * 70 + "乙", "a ", "a", 'q"`%s?:x', "*", "select", "😀"]
    row = {name: str(n) for n, name in enumerate(names)}
    db.load([row], mode="upsert", key="Name")
    assert db.rows() == [tuple(row.values())]
    assert db.load([dict(reversed(row.items()))], mode="upsert", key="Name").counts == {"unchanged": 1}


@on_sql
def test_late_columns_and_finer_decimals(db):
    db.load([{"a": Decimal("1.5")}], [{"b": "x"}])
    db.load([{"A": Decimal("0.125")}])
    assert db.read().rows() == [(Decimal("1.5"), None), (None, "x"), (Decimal("0.125"), None)]


@on_sql
@pytest.mark.parametrize(
    ("type", "good", "stored", "bad"),
    [
        ("integer", " 12.0", "12", ["面议", "1.5", "1,000", "12abc", ".", "9" * 20]),
        ("decimal(6,2)", "1.25", "1.25", ["面议", "0.1234567890123456789"]),
        ("double precision", "1e3", "1000.0", ["110101199003074518", "nan"]),
        ("date", "2024/3/5", "2024-03-05", ["2024-02-30", "03/05/2024", "2024-03-05 10:00"]),
        ("timestamp", "2024年3月5日 9:30", "2024-03-05 09:30:00", ["yesterday", "2024-03-05 10:00:00+08:00"]),
    ],
)
def test_a_value_that_does_not_fit_fails_alone(db, type, good, stored, bad):
    db.sql(f"create table t (price {type} null)")
    run = db.load([{"price": value} for value in [good, *bad, ""]])
    assert [cause.partition(" does not fit")[0] for cause in run.failures.values()] == [
        f'column "price": "{value}"' for value in bad
    ]
    assert [str(value) for (value,) in db.rows()] == [stored, "None"]


@on_servers
def test_nothing_is_rounded(db):
    db.sql("create table t (price decimal(4,2), at timestamp(0) null)")
    run = db.load([{"price": "1.234"}, {"price": "100"}, {"at": "2024-03-05 10:00:00.5"}, {"price": "1.230"}])
    assert (list(run.failures), db.rows()) == ([1, 2, 3], [(Decimal("1.23"), None)])


@on_sql
@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_a_row_that_the_server_rejects_fails_alone(db, mode):
    db.sql("create table t (k integer, code varchar(9) not null unique, price integer check (price >= 0))")
    rows = [{"k": n, "code": f"c{n}", "price": n} for n in range(200)]
    rows[7]["price"], rows[90]["code"], rows[199]["code"] = -5, None, "c3"
    run = db.load(rows, mode=mode, key="k")
    assert {row: cause.partition(" was rejected")[0] for row, cause in run.failures.items()} == {
        8: 'column "price": "-5"',
        91: 'column "code"',
        200: 'column "code": "c3"',
    }
    assert sorted(key for key, _, _ in db.rows()) == [n for n in range(200) if n not in (7, 90, 199)]
    assert run.counts == {"new": 197}


@on_sql
def test_a_rejected_version_of_a_row_does_not_count(db):
    db.sql("create table t (k integer, v integer check (v > 0))")
    run = db.load([{"k": 1, "v": v} for v in (-1, 1, -2, 1, 2)], mode="upsert", key="k")
    assert (list(run.failures), db.rows()) == ([1, 3], [(1, 2)])
    assert run.counts == {"new": 1, "unchanged": 1, "changed": 1}


@on_servers
def test_columns_are_widened_unless_alter_is_off(db):
    db.sql("create table t (name varchar(2) not null default 'x', n smallint)")
    rows = [{"name": "青禾农业", "n": 1}, {"name": "青禾", "n": 2**40}, {"name": "ab ", "n": 1}]
    assert list(db.load(rows, alter=False).failures) == [1, 2, 3]
    with pytest.raises(WindrowError, match=r'no column "nmae".*Did you mean "name"'):
        db.load([{"nmae": "x"}], alter=False)
    assert len(db.load(rows).warnings) == 2
    db.sql("insert into t (n) values (0)")
    assert db.rows() == [*(tuple(row.values()) for row in rows), ("x", 0)]


@pytest.mark.parametrize("db", ["mariadb"], indirect=True)
def test_mysql_warnings_fail_rows_and_myisam_is_refused(db):
    db.sql("create table t (name varchar(9)) charset gbk", "create table old (name text) engine MyISAM")
    run = db.load([{"name": "青禾"}] * 3999 + [{"name": "😀"}])
    assert run.failures[4000].startswith('column "name": "😀"') and db.rows() == [("青禾",)] * 3999
    with pytest.raises(WindrowError, match="ENGINE=InnoDB"):
        db.load([{"name": "x"}], table="old")


@on_sql
def test_what_a_database_cannot_hold_fails_its_row(db):
    run = db.load([{"text": "a\0b", "x": 1.0}, {"text": "b", "x": float("nan")}, {"text": "c", "x": 1.0}])
    assert list(run.failures) == ([1] if db.kind == "postgres" else [2])
    assert all(cause.startswith("column") for cause in run.failures.values()) and len(db.rows()) == 2


@pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)
def test_any_sqlalchemy_url_takes_the_generic_way(db, monkeypatch):
    monkeypatch.setattr(address, "_KINDS", {})
    url = db.url.replace("sqlite:", "sqlite+pysqlite:").replace("postgresql:", "postgresql+psycopg:")
    rows = [{"k": key, "a:b%": Decimal("1.5"), "day": date(2024, 3, 5)} for key in "abc"]
    db.load(rows, db=url, mode="replace")
    run = db.load(
        [rows[0], rows[1] | {"day": date(2025, 1, 1)}, rows[2] | {"k": "d"}], db=url, mode="upsert", key="k"
    )
    assert run.counts == {"new": 1, "changed": 1, "unchanged": 1}
    assert (str({key: day for key, _, day in db.rows()}["b"]), db.tables()) == ("2025-01-01", ["t"])
    db.sql("create unique index one on t (k)")
    assert list(db.load([rows[0], rows[0] | {"k": "e"}], db=url).failures) == [1]
    db.load(rows[:1], db=url, mode="replace")
    assert (len(db.rows()), db.tables()) == (1, ["t"])
    db.url = url
    assert db.read().rows() == [tuple(rows[0].values())]


@on_sql
def test_leading_zeros_are_not_lost_in_a_column_that_began_as_numbers(db):
    db.load([{"code": 7}], mode="upsert", key="code")
    run = db.load([{"code": "007"}, {"code": "8"}], mode="upsert", key="code")
    assert run.failures[1].startswith('column "code": "007" would lose its zeros')
    assert db.rows() == [(7,), (8,)]


@pytest.mark.parametrize("db", ["mariadb"], indirect=True)
def test_mysql_gets_many_rows_in_each_columns_own_character_set(db):
    sets = ("gbk", "utf8mb3", "utf8mb4", "utf16")
    db.sql(f"create table t ({', '.join(f'in_{each} longtext charset {each}' for each in sets)})")
    texts = [None if n % 7 == 0 else "青é" * (n % 90) for n in range(4100)]
    assert not db.load([{f"in_{each}": text for each in sets} for text in texts]).failures
    assert db.rows() == [(text,) * len(sets) for text in texts]
