"""Oracle, SQL Server and TiDB are not run. This checks what would be sent to them."""

from datetime import datetime

import pytest
from sqlalchemy.dialects import mssql, oracle

from windrow.tables.databases.generic_types import bound_type, column_type, differ, sql_type
from windrow.tables.databases.types import TEXT, Column, Type


def test_date_times_keep_their_fractions_or_fail():
    spelled = [sql_type(Type("datetime"), 0, each.dialect()) for each in (oracle, mssql)]
    assert spelled == ["TIMESTAMP(6)", "DATETIME2(6)"]
    assert isinstance(bound_type([None, datetime(2024, 3, 5)], oracle.dialect()), oracle.TIMESTAMP)
    assert column_type(oracle.DATE(), oracle.dialect()) == Type("datetime", scale=0)
    assert [column_type(each, mssql.dialect()).scale for each in (mssql.DATETIME(), mssql.DATETIME2(3))] == [
        2,
        3,
    ]


def test_long_text_is_not_compared_directly():
    lob = Column("v", TEXT, sql_type(TEXT, 0, oracle.dialect()))
    assert differ("a", "b", lob, oracle.dialect()).startswith("(DBMS_LOB.COMPARE(a, b) <> 0 OR")
    assert "CAST(CAST(a AS NVARCHAR(MAX)) AS VARBINARY(MAX)) <>" in differ("a", "b", lob, mssql.dialect())


@pytest.mark.parametrize("db", ["mariadb"], indirect=True)
def test_tidb_gets_no_statement_that_its_manual_rules_out(db, monkeypatch):
    from pymysql.cursors import Cursor

    execute, sent = Cursor.execute, []

    def as_tidb(cursor, sql, values=None):
        sent.append(sql)
        return execute(cursor, sql.replace("version()", "'8.0.11-TiDB-v7.5.1'"), values)

    monkeypatch.setattr(Cursor, "execute", as_tidb)
    db.load([{"k": "a", "v": 1}], [{"k": "a", "v": 2}, {"k": "b", "v": 3}], mode="upsert", key="k")
    assert db.read().rows() == [("a", 2), ("b", 3)]
    assert [sql for sql in sent if "READ ONLY" in sql or "CREATE TEMPORARY" in sql] == []
