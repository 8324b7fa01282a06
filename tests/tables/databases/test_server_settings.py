"""Servers and tables that are not set up the usual way."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import trustme
from support import servers
from support.databases import Run

from windrow.errors import WindrowError
from windrow.steps.sinks.run_sql import RunSql
from windrow.steps.sinks.write_table import WriteTable
from windrow.tables import frames

on_mariadb = pytest.mark.parametrize("db", ["mariadb"], indirect=True)


@pytest.fixture
def sql_mode(db):
    ((before,),) = db.sql("select @@global.sql_mode")
    yield lambda mode: db.sql(f"set global sql_mode = '{mode}'")
    db.sql(f"set global sql_mode = '{before}'")


@on_mariadb
@pytest.mark.parametrize(
    "mode",
    [
        "ANSI",
        "ANSI_QUOTES",
        "NO_BACKSLASH_ESCAPES",
        "TRADITIONAL" if servers.MYSQL else "EMPTY_STRING_IS_NULL",
    ],
)
def test_the_sql_mode_changes_neither_values_nor_definitions(db, sql_mode, mode):
    db.sql("create table t (a varchar(2) not null comment 'kept', b text)")
    sql_mode(mode)
    assert not db.load([{"a": "a\\bc", "b": ""}]).failures
    db.load([{"yes": True}], table="ours")
    assert db.read(table="ours").to_dicts()[0]["yes"] is True
    sql_mode("")
    assert db.rows() == [("a\\bc", "")]
    assert "NOT NULL COMMENT 'kept'" in db.sql("show create table t")[0][1]


@on_mariadb
@pytest.mark.parametrize(
    "setting",
    ["sql_require_primary_key", "sql_generate_invisible_primary_key"]
    if servers.MYSQL
    else ["innodb_force_primary_key"],
)
def test_a_server_that_demands_a_primary_key_shows_no_extra_column(db, setting):
    db.sql("create table old (k text)", f"set global {setting} = on")
    try:
        long = "长" * 800
        db.load([{"k": "z"}, {"k": "z"}, {"k": "a"}], table="plain")
        db.load([{"k": "b", "v": 1}], [{"k": long, "v": 2}, {"k": "b", "v": 3}], mode="upsert", key="k")
        assert (db.read(table="plain")["k"].to_list(), db.read().rows()) == (
            ["z", "z", "a"],
            [("b", 3), (long, 2)],
        )
        for table, row in [("t", {"k": "c", "v": 1}), ("t", {"w": 1}), ("old", {"k": "x"})]:
            assert not db.load([row], mode="replace", table=table).warnings
            assert db.read(table=table).to_dicts() == [row]
        Run(db.folder, RunSql(db=db.url, sql="delete from t"), inputs=[]).start().finish()
        assert (db.rows(), db.tables()) == ([], ["old", "plain", "t"])
    finally:
        db.sql(f"set global {setting} = off")


@on_mariadb
@pytest.mark.parametrize("count", [3, 4000])
def test_zero_stays_zero_in_a_counter(db, count):
    db.sql("create table t (id int auto_increment primary key)")
    assert not db.load([{"id": n} for n in range(count)]).failures
    assert db.rows() == [(n,) for n in range(count)]


@on_mariadb
@pytest.mark.parametrize("mode", ["append", "upsert"])
@pytest.mark.parametrize("count", [4, 100])
def test_bit_columns_hold_numbers(db, count, mode):
    db.sql("create table t (id int primary key, deleted bit(1), flags bit(8))")
    rows = [{"id": n, "deleted": str(n % 2), "flags": str(n)} for n in range(count)]
    run = db.load([*rows, {"id": 999, "deleted": "0", "flags": "256"}], mode=mode, key="id", alter=False)
    assert list(run.failures) == [count + 1]
    expected = [(n, n % 2, n) for n in range(count)]
    assert db.sql("select id, deleted + 0, flags + 0 from t") == expected
    assert db.read().rows() == expected


@on_mariadb
def test_what_a_formula_or_the_row_size_refuses_fails_alone(db):
    wide = {f"c{n}": "x" for n in range(250)}
    run = db.load([wide, dict.fromkeys(wide, "x" * 39), wide], table="wide")
    assert (list(run.failures), len(db.rows("wide"))) == ([2], 2)
    db.sql("create table t (n bigint, twice bigint as (n * 2) stored)")
    assert list(db.load([{"n": 1}, {"n": 2**62}]).failures) == [2]


def test_mysql_verifies_the_certificate_when_asked(tmp_path):
    ours, other = trustme.CA(), trustme.CA()
    ours.cert_pem.write_to_path(tmp_path / "ours.pem")
    other.cert_pem.write_to_path(tmp_path / "other.pem")
    ours.issue_cert("db.invalid").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    tls = [f"--ssl-{part}={tmp_path / 'server.pem'}" for part in ("cert", "key")]
    for server in servers.or_skip(servers.mariadb(*tls)):
        url = servers.fresh_database(server)

        def connect(options, url=url):
            Run(tmp_path, WriteTable(db=f"{url}?{options}", table="t")).start().writer.close()

        connect("ssl_ca=ours.pem")
        connect("ssl_ca=other.pem&ssl_verify_cert=false")
        for options, cause in {
            "ssl_ca=other.pem": "certificate verify failed",
            "ssl_ca=ours.pem&ssl_verify_identity=true": "mismatch",
            "ssl_ca=none.pem": "none.pem",
        }.items():
            with pytest.raises(WindrowError, match=cause):
                connect(options)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SSL_CERT_FILE", str(tmp_path / "ours.pem"))
            connect("ssl_verify_cert=true")
            with pytest.raises(WindrowError, match="mismatch"):
                connect("ssl_verify_identity=true")


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_postgres_output_styles_change_no_value(db):
    name = db.url.rpartition("/")[2]
    db.sql(
        f"alter database {name} set datestyle = 'German'", f"alter database {name} set extra_float_digits = 0"
    )
    rows = [{"at": datetime(2024, 3, 5, 8, tzinfo=UTC), "x": 0.1 + 0.2}]
    db.load(rows)
    assert db.read().to_dicts() == rows


@pytest.mark.parametrize("db", ["mongodb"], indirect=True)
@pytest.mark.parametrize("name", ["user.id", "$id"])
def test_a_key_that_mongodb_cannot_look_up_is_refused(db, name):
    with pytest.raises(WindrowError, match='another name under "columns"'):
        db.load([{name: 1}, {name: 2}], mode="upsert", key=name)


@pytest.mark.parametrize("values", [[2.5, 1, "x"], [1, 2.0, True]])
def test_mixed_numbers_keep_their_spelling_whatever_the_batches(db, values):
    rows = frames.from_dicts([{"v": value} for value in values])
    db.load(rows, table="whole")
    db.load(*rows.iter_slices(1), table="pieces")
    assert repr(db.rows("pieces")) == repr(db.rows("whole"))


def many_rows():
    """Enough for several prepared statements and a rest, with every length of a length."""
    texts = [None, "", "青" * 83, "x" * 250, "x" * 251, "\0'\\😀"]
    return [
        {
            "n": n - 2**62,
            "text": "长" * 30_000 if n == 7 else texts[n % 6],
            "bytes": bytes([n % 256, 0xFE]) if n % 7 else None,
            "x": 10.0 ** (n % 600 - 300) / 3,
            "price": Decimal(n) / 100,
            "flag": n % 3 == 0,
            "day": date.fromordinal(700_000 + n),
            "tags": {"n": [n, "青"]},
        }
        for n in range(5100)
    ]


@on_mariadb
def test_many_rows_of_every_type_come_back_the_same(db):
    def executed():
        return int(db.sql("show global status like 'Com_stmt_execute'")[0][1])

    rows, before = many_rows(), executed()
    db.load(rows, mode="upsert", key="n")
    assert executed() > before
    rows[3]["text"] = rows[-1]["text"] = "changed"
    assert db.load(rows, mode="upsert", key="n").counts == {"changed": 2, "unchanged": 5098}
    assert frames.to_dicts(db.read()) == rows


@on_mariadb
def test_rows_go_as_text_where_nothing_may_be_prepared(db):
    db.sql("set global max_prepared_stmt_count = 0")
    try:
        db.load(many_rows())
    finally:
        db.sql("set global max_prepared_stmt_count = default")
    assert frames.to_dicts(db.read()) == many_rows()


@on_mariadb
def test_a_prepared_statement_outlasts_wider_columns_and_other_tables(db):
    db.sql("create table t0 (t tinyint, v varchar(1))")
    batches = [[{"t": t, "v": "x" * size} for t in range(5) for _ in range(4000)] for size in (1, 9)]
    db.load(*batches, table="t{t}")
    db.load(*([{"t": 0, "v": "x" * size}] * 4000 for size in (9, 40)), table="t0")
    assert db.sql("select length(v), count(*) from t0 group by 1") == [(1, 4000), (9, 8000), (40, 4000)]
