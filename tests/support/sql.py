"""The same tables in MariaDB and in Polars, and the same query run on both."""

import json
from datetime import datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from windrow.tables import frames
from windrow.tables.operators.spool import Spool
from windrow.tables.sql.running import Input, Query

_TYPES = {
    pl.String: "varchar(500)",
    pl.Int64: "bigint",
    pl.Float64: "double",
    pl.Date: "date",
    pl.Datetime: "datetime",
}

SAMPLE = pl.DataFrame(
    {
        "id": [1, 2, 3, 4, 5, 6, 7],
        "s": ["中国-山东省-聊城市", "Abc", "", None, " café_50% ", "a,b,,c", "abc"],
        "t": ["山东", "aBC ", "", None, "CAFE", "B", "山东"],
        "n": ["12.5", "面议", "", None, " 8元", "-3e2", "007"],
        "i": [7, -3, 0, None, 2, 100, 7],
        "m": ["2.50", "-0.05", "0.00", None, "1234.56", "99.99", "2.50"],
        "f": [2.5, -0.125, 0.0, None, 1e6, 0.1, 3.5],
        "d": ["2024-01-31", "2023-01-01", "2021-12-31", None, "2020-02-29", "2024-03-05", "2022-01-02"],
        "dt": [
            datetime(2024, 3, 5, 14, 7, 9),
            datetime(2020, 2, 29),
            datetime(1999, 12, 31, 23, 59, 59),
            None,
            datetime(2024, 12, 30, 12),
            datetime(2024, 3, 5),
            datetime(2022, 1, 2, 0, 30),
        ],
        "w": ["2024-03-05", "2024/3/5 8:09:10", "", None, "20240229", "2023-02-30", "24.1.2"],
        "j": [
            '{"a": 1, "b": ["x", 2]}',
            '{"a": "x, y", "中": {"c": null}}',
            "[1, [2, 3], true]",
            None,
            '"text"',
            "not json",
            "{}",
        ],
    }
).with_columns(pl.col("m").cast(pl.Decimal(12, 2)), pl.col("d").str.to_date())


def load(connection, name, frame):
    columns = ", ".join(
        f"`{column}` {_TYPES.get(dtype.base_type()) or f'decimal({dtype.precision}, {dtype.scale})'}"
        for column, dtype in frame.schema.items()
    )
    cursor = connection.cursor()
    cursor.execute(f"create table {name} ({columns}) charset utf8mb4 collate utf8mb4_general_ci")
    cursor.executemany(f"insert into {name} values ({', '.join(['%s'] * frame.width)})", frame.rows())


def theirs(connection, sql):
    cursor = connection.cursor()
    for statement in sql.split(";"):
        cursor.execute(statement)
    return [column[0] for column in cursor.description], list(cursor.fetchall())


def ours(sql, tables, folder=None):
    """Over whole tables if there is a `folder` to spool in, else as a stream."""
    inputs = [Input((name,), frame.schema) for name, frame in tables.items()]
    plan = Query(sql).plan(inputs, datetime.now().astimezone(), 1, streaming=folder is None)
    if folder is None:
        return plan.run(tables["input"])
    spools = [Spool(folder / f"{name}.spool") for name in tables]
    for spool, frame in zip(spools, tables.values(), strict=True):
        spool.append(frame)
    return frames.concat(list(plan.run_whole(spools, folder / "spill")))


def assert_same(frame, expected, note=""):
    """Text must be text, a date a date, and a double a double; numbers compare by value."""
    found = [tuple(row.values()) for row in frames.to_dicts(frame)]
    assert len(found) == len(expected), (note, found, expected)
    for row, wanted in zip(found, expected, strict=True):
        assert row == tuple(map(_comparable, wanted, row, frame.dtypes)), note


def _comparable(wanted, found, dtype):
    if isinstance(wanted, timedelta) and isinstance(found, time):
        return (datetime.min + wanted).time()
    if isinstance(wanted, bytes):
        wanted = wanted.decode()
    if dtype == frames.JSON and wanted is not None:
        return json.loads(wanted)
    if isinstance(found, float) and isinstance(wanted, float | int | Decimal):
        return pytest.approx(float(wanted), rel=1e-13, abs=0)
    return wanted
