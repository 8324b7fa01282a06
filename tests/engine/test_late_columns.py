"""Columns that come from the data are the same in one batch as row by row."""

import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from support.jobs import stored

import windrow

pytestmark = pytest.mark.parametrize("batch_rows", [None, 1])


def flattened(*records):
    return f"- rows: {json.dumps([{'j': json.dumps(each)} for each in records])}\n- flatten: j\n"


def create(flows, script):
    with closing(sqlite3.connect(flows.folder / "d.db")) as db:
        db.executescript(script)


def test_a_column_exists_from_the_first_row_with_its_key(flows, batch_rows):
    steps = flattened({"id": 1, "fax": None}, {"b": 2, "id": 2}, {"id": 3, "gone": 1})
    flows.run(steps + "- filter: id < 3\n- derive: {n: '7'}\n- write_file: out.csv", batch_rows=batch_rows)
    assert (flows.folder / "out.csv").read_text("utf-8-sig").split() == ["id,fax,n,b", "1,,7,", "2,,7,2"]


def test_a_type_widens_only_for_the_rows_that_stay(flows, batch_rows):
    steps = "- range: 4\n- python: {script: '[None, 1, 2, \"x\"][value - 1]', into: v}\n"
    kept = flows.run(steps + "- filter: value < 4", batch_rows=batch_rows).frame()
    assert kept["v"].equals(pl.Series("v", [None, 1, 2]), check_dtypes=True)
    assert [row["v"] for row in flows.rows(steps, batch_rows=batch_rows)] == [None, 1, 2, "x"]


def test_a_script_that_changes_a_column_in_a_later_row_spares_the_earlier(flows, batch_rows):
    steps = "- range: 3\n- python: \"{'value': 'two'} if value == 2 else {}\""
    assert [row["value"] for row in flows.rows(steps, batch_rows=batch_rows)] == [1, "two", 3]


def test_rows_that_never_end_cannot_wait_for_a_late_column(flows, batch_rows):
    steps = """
    - range: {start: 1, into: id}
    - derive: {j: "if(id = 2, '{\\"city\\": 1}', '{}')"}
    - flatten: j
    - {id: other, rows: [{id: 2, city: theirs}]}
    - {lookup: id, from: [flatten, other]}
    - limit: 3
    """
    with pytest.raises(windrow.RunError, match='"city" only after'):
        flows.run(steps, batch_rows=batch_rows)


@pytest.mark.parametrize("mode", ["replace", "append", "upsert, key: id"])
def test_records_that_lack_a_column_are_treated_alike(flows, batch_rows, mode):
    create(flows, "create table t (id integer primary key, phone text default 'none')")
    if "upsert" in mode:
        create(flows, "insert into t values (1, '555'), (3, '555')")
    steps = flattened({"id": 1}, {"id": 2, "phone": "777"}, {"id": 3})
    flows.rows(
        steps + f"- write_table: {{db: 'sqlite:///d.db', table: t, mode: {mode}}}", batch_rows=batch_rows
    )
    with closing(sqlite3.connect(flows.folder / "d.db")) as db:
        assert db.execute("select phone from t order by id").fetchall() == [(None,), ("777",), (None,)]


def test_a_new_appended_file_has_the_late_columns(flows, batch_rows):
    flows.rows(
        flattened({"a": 1}, {"b": 2}) + "- write_file: {path: o.csv, append: true}", batch_rows=batch_rows
    )
    assert (flows.folder / "o.csv").read_text("utf-8-sig").split() == ["a,b", "1,", ",2"]


def test_an_empty_start_does_not_settle_a_new_columns_type(flows, batch_rows):
    steps = "- rows: [{v: null}, {v: true}, {v: [1]}]\n- limit: 2\n- write_table: {table: t, mode: replace}"
    flows.run(steps, batch_rows=batch_rows)
    assert stored(flows.folder, "select v from t") == [(None,), (1,)]
