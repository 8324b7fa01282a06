"""`run_sql` and `read_table`."""

from datetime import date
from decimal import Decimal

import polars as pl
import pytest
from support.databases import SQL, Run

from windrow.errors import OptionError, WindrowError
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace
from windrow.steps.sinks.run_sql import RunSql
from windrow.steps.sources.read_table import ReadTable

on_sql = pytest.mark.parametrize("db", SQL, indirect=True)
AWKWARD = "x'; delete from t; -- %s \\"


def sql(db, text, **run):
    return Run(db.folder, RunSql(db=db.url, sql=with_params(db, text)), **run).start()


def with_params(db, text):
    return Variables({"text": AWKWARD, "count": "2", "table": "t"}, Workspace(db.folder)).expand(text)


@on_sql
def test_each_row_is_bound_once_and_fails_alone(db):
    db.sql(
        "create table t (k varchar(50), v integer check (v < 100))", "insert into t values ('a', 0), ('b', 0)"
    )
    rows = [{"k": "a", "n": 1}, {"k": AWKWARD, "n": 1}, {"k": "b", "n": 500}, {"k": "a", "n": 2}]
    run = sql(db, "update t set v = v + {n} where k = {k} and k not like '%;{k}' -- it's {n}")
    run.push(rows[:3])
    run.kill().push(rows)
    run.finish()
    assert (list(run.failures), run.counts) == ([3], {"affected": 2})
    assert (sorted(db.rows()), db.tables()) == ([("a", 3), ("b", 0)], ["t"])


@on_sql
def test_a_script_runs_once_however_often_the_run_is_resumed(db):
    script = (
        "create table t (k text); begin; insert into t values (${text}), ('a;''${count}'); /* ; */ commit;"
    )
    run = sql(db, script, inputs=[])
    run.kill()
    run.finish().kill().finish()
    assert (db.rows(), db.tables(), run.counts) == ([(AWKWARD,), ("a;'2",)], ["t"], {"affected": 2})


@pytest.mark.parametrize("db", ["mariadb", "postgres"], indirect=True)
def test_a_script_may_change_its_schema(db):
    other = db.url.rpartition("/")[2] + "_other"
    db.sql(f"create schema {other}", f"create table {other}.t (n integer)")
    enter = "use" if db.kind == "mariadb" else "set search_path ="
    sql(db, f"{enter} {other}; insert into t values (1)", inputs=[]).finish()
    assert (db.sql(f"select * from {other}.t"), db.tables()) == ([(1,)], [])


@on_sql
def test_a_failing_script_is_undone_and_names_its_statement(db):
    db.load([{"n": 1}])
    with pytest.raises(WindrowError, match=r"Statement 2 \(insert into nowhere"):
        sql(db, "delete from t; insert into nowhere values (1)", inputs=[])
    assert db.rows() == [(1,)]


@on_sql
def test_closing_sql_waits_for_a_complete_run_and_a_plan_runs_none(db):
    db.load([{"n": 1}])
    assert "Would run" in sql(db, "delete from t", dry=True, inputs=[]).finish().warnings[0]
    run = sql(db, "delete from t")
    run.failures[1] = "failed in another step"
    assert run.finish().deliveries[0].waiting and db.rows() == [(1,)]
    run.then("accept")
    assert (db.rows(), db.tables()) == ([], ["t"])


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_trigger_is_one_statement_and_vacuum_runs_outside_the_transaction(db):
    trigger = "create trigger twice after insert on t begin update t set n = case when 1 then n * 2 end; end"
    sql(db, f"create table t (n); {trigger}; insert into t values (2); vacuum", inputs=[]).finish()
    assert db.rows() == [(4,)]
    with pytest.raises(OptionError, match="cannot be a name"):
        sql(db, 'drop table "{name}"')


@on_sql
def test_a_query_binds_parameters_and_keeps_both_of_two_equal_names(db):
    db.load([{"k": AWKWARD, "n": n} for n in range(3)])
    table = "`${table}`" if db.kind == "mariadb" else '"${table}"'
    query = with_params(
        db, f"select n, n + 1 as n from {table} where k = ${{text}} order by 1 limit ${{count}};"
    )
    assert db.read(query=query).to_dicts() == [{"n": 0, "n_2": 1}, {"n": 1, "n_2": 2}]


@on_sql
def test_reading_never_writes(db):
    db.load([{"n": 1}])
    hidden = {
        "sqlite": "with x as (select 1) delete from t returning n",
        "postgres": "with x as (delete from t returning n) select * from x",
        "mariadb": "select wipe()",
    }
    if db.kind == "mariadb":
        db.sql("create function wipe() returns int deterministic begin delete from t; return 1; end")
    for query in ("delete from t", "select 1; delete from t", hidden[db.kind]):
        with pytest.raises(WindrowError):
            db.read(query=query)
    assert db.rows() == [(1,)]


@on_sql
def test_an_empty_table_keeps_its_types(db):
    db.load([{"price": Decimal("1.50"), "day": date(2024, 3, 5)}])
    db.sql("delete from t")
    assert db.read().schema["day"] == pl.Date


def test_a_missing_table_is_named(db):
    db.load([{"n": 1}], table="companies")
    with pytest.raises(WindrowError, match='Did you mean "companies"'):
        db.read(table="company")


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_resumed_read_goes_on_with_the_rows_that_it_began_with(db):
    db.load(pl.DataFrame({"n": range(70_000)}))
    step = ReadTable(db=db.url, table="t")
    context = Run(db.folder, step).context()
    first = next(chunk for chunk in step.read(context, None) if chunk.rows.height)
    db.sql("delete from t where n % 2")
    rest = [chunk.rows for chunk in step.read(context, first.cursor)]
    assert rest and pl.concat([first.rows, *rest])["n"].to_list() == list(range(70_000))
