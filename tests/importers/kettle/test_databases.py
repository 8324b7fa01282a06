import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from support.kettle import connection, grid, job, names, step, transformation
from support.servers import MYSQL, query

import windrow
from windrow.flow.workspace import Workspace

EXAMPLES = Path(__file__).parents[3] / "examples" / "kettle"


@pytest.fixture(params=["sqlite", "mariadb", "postgres"])
def url(request, tmp_path):
    return (
        f"sqlite:///{tmp_path}/a.db"
        if request.param == "sqlite"
        else request.getfixturevalue(f"{request.param}_url")
    )


def run(folder, url, *steps, given=None, **more):
    result = windrow.run(
        transformation(folder / "t.ktr", *steps, connection=connection(url), **more), given, keep_rows=True
    )
    assert result.status == "complete", result.problems
    return result


def make_workbooks(folder):
    subprocess.run([sys.executable, EXAMPLES / "make_workbooks.py", folder / "workbooks"], check=True)


def test_a_chain_of_cleaning_queries(tmp_path, mariadb_url):
    query(
        mariadb_url,
        "create table raw (com_industry text, com_phone text) charset utf8mb4",
        "create table etl1 (com_industry text, com_phone text, phone1 text) charset utf8mb4",
        "create table etl2 (com_industry text, com_phone text, phone1 text, level2 text) charset utf8mb4",
        "insert into raw values ('制造业-食品', '电 话：010-1'), ('', null)",
    )
    queries = {
        "etl1": "select a.*, replace(com_phone, '电 话：', '') as phone1 from raw a where com_industry like '%%'",
        "etl2": "select a.*, case #行业为''的值 置为空?\n when length(com_industry) = 0 then null\n"
        "else substring_index(com_industry, '-', -1) end as level2 from ${SOURCE} as a",
    }
    for table, sql in queries.items():
        source = step("TableInput", "表输入", connection="db", sql=sql, variables_active=True)
        run(
            tmp_path,
            mariadb_url,
            source,
            step("TableOutput", "表输出", connection="db", table=table),
            given={"SOURCE": "etl1"},
        )
    assert query(mariadb_url, "select phone1, level2 from etl2") == [("010-1", "食品"), (None, None)]


def test_the_excel_import_example(tmp_path, mariadb_url):
    make_workbooks(tmp_path)
    Workspace(tmp_path).write("connections", "yearbook", mariadb_url)
    flow = shutil.copy(EXAMPLES / "excel_import.yaml", tmp_path)
    windrow.run(flow)
    result = windrow.run(flow)
    assert (result.status, result.dicts()) == ("complete", [{"count": 4}])
    assert any("Error" in each and "zone_name" in each for each in result.warnings)
    assert query(mariadb_url, "select zone_name, year from park_2024") == [
        ("青禾科技园", 2024),
        ("北岸创业园", 2024),
    ]
    assert len(query(mariadb_url, "show tables like 'park\\_202%'")) == 4


def test_a_script_shaped_like_cattles(tmp_path, mariadb_url):
    make_workbooks(tmp_path)
    query(
        mariadb_url,
        "create table t_2023 (old int)",
        "create procedure note(t text) create table if not exists done (n int)",
    )
    script = """var name = table_name.replace("tableYearTemplate", fileName.match(/(\\d+)\\.xlsx/)[1]);
        var ddl = "create table " + name + " (`zone-园区` varchar(30), batch_id text) charset utf8mb4";"""
    each_row = {"connection": "db", "execute_each_row": True}
    result = run(
        tmp_path,
        mariadb_url,
        step(
            "ExcelInput", "in", header=True, filefield="fileName", file={"name": "workbooks", "filemask": r".*\.xlsx"},
            fields__field=names("zone-园区"), sheets__sheet={"name": "详细名单", "startrow": 1},
        ),
        step("Constant", "c", fields__field=[{"name": "table_name", "nullif": "t_tableYearTemplate"}, {"name": "batch_id", "nullif": 7}]),
        step("ScriptValueMod", "js", compatible=False, script=script, fields__field=names("name ddl")),
        step("UniqueRowsByHashSet", "one", fields__field=names("name")),
        step("TableExists", "exists", connection="db", tablenamefield="name", resultfieldname="result"),
        step("SwitchCase", "switch", fieldname="result", case_value_type="String", default_target_step="new", cases__case={"value": "Y", "target_step": "renew"}),
        step("ExecSQL", "new", **each_row, sql="?;", arguments__argument=names("ddl")),
        step("ExecSQL", "renew", **each_row, sql="create table ?_old select * from ?;\ndrop table ?;\n?;", arguments__argument=names("name name name ddl")),
        step("SelectValues", "slim", fields__remove=names("name ddl")),
        step("BlockUntilStepsFinish", "wait", steps__step=names("new renew")),
        step(
            "TableOutput", "out", connection="db", tablename_in_field=True, tablename_field="table_name", specify_fields=True,
            fields__field=[{"stream_name": name, "column_name": name} for name in ("zone-园区", "batch_id")],
        ),
        step("GroupBy", "count", give_back_row=True, group__field=names("batch_Id"), fields__field={"aggregate": "count", "subject": "batch_Id", "type": "COUNT_ALL"}),
        step("JsonOutput", "successJson", outputValue="json", jsonBloc="data", nrRowsInBloc=1, fields__field=names("count")),
        step("JsonOutput", "errorJson", outputValue="json", jsonBloc="data", nrRowsInBloc=1, fields__field=names("error_msg")),
        step("BlockUntilStepsFinish", "last", steps__step=names("successJson")),
        step("ExecSQL", "call", **each_row, sql='call note("?");', arguments__argument=names("name")),
        hops=["in>c>js>one>exists>switch>new>last>call", "switch>renew", "js>slim>wait>out>count>successJson", "out>errorJson"],
        step_error_handling__error={"source_step": "out", "target_step": "errorJson", "is_enabled": True, "descriptions_valuename": "error_msg"},
    )  # fmt: skip
    assert any(each.endswith("Rows saved: 4") for each in result.warnings)
    assert any("Error" in each and "zone-园区" in each for each in result.warnings)
    assert sorted(query(mariadb_url, "show tables")) == [("done",), ("t_2023",), ("t_2023_old",), ("t_2024",)]
    assert query(mariadb_url, "select * from t_2023") == [("青禾科技园", "7"), ("云溪产业园", "7")]


def keyed(type, **more):
    values = [
        {"name": "id", "rename": "id", "update": False},
        {"name": "city", "rename": "CITY", "update": True},
    ]
    key = {"name": "id", "field": "id", "condition": "="}
    return step(type, connection="db", lookup={"table": "t", "key": key, "value": values}, **more)


def test_changing_rows_by_key(tmp_path, url):
    query(
        url, "create table t (id int, city varchar(20))", "insert into t values (1, 'a'), (2, 'b'), (3, 'c')"
    )
    run(tmp_path, url, grid("id:Integer city", [1, "x'?"], [4, "d"], [4, None]), keyed("InsertUpdate"))
    orders = {"operation_order_field": "op", "order_insert": "I", "order_update": "U", "order_delete": "D"}
    changes = grid("id:Integer city op", [2, "y", "U"], [3, None, "D"], [5, "e", "I"], [1, "z", "same"])
    run(tmp_path, url, changes, keyed("SynchronizeAfterMerge", **orders))
    with pytest.raises(windrow.RunError, match="not found"):
        run(tmp_path, url, grid("id:Integer city", [9, "q"]), keyed("Update"))
    assert query(url, "select * from t order by id") == [(1, "x'?"), (2, "y"), (4, None), (5, "e")]


def test_queries_that_read_rows(tmp_path, url):
    query(
        url, "create table t (id int, city varchar(20))", "insert into t values (1, 'a'), (2, 'b'), (2, 'c')"
    )
    value = {"name": "city", "rename": "place", "default": "?", "type": "String"}
    result = run(
        tmp_path,
        url,
        grid("least:Integer", [1]),
        step("TableInput", connection="db", lookup="grid", sql="select t.* from t where id >= ? and city <> '?' order by city"),
        step("Calculator", calculation={"field_name": "twice", "calc_type": "ADD", "field_a": "ID", "field_b": "ID"}),
        step("DBLookup", connection="db", lookup={"table": "t", "orderby": "city desc", "key": {"name": "twice", "field": "id"}, "value": value}),
        step("DBJoin", connection="db", sql="select city as city_1 from t where id = ?", rowlimit=1, parameter__field=names("id")),
    )  # fmt: skip
    assert [(row["city"], row["place"], row["city_1"]) for row in result.dicts()] == [
        ("a", "c", "a"),
        ("b", "?", "b"),
        ("c", "?", "b"),
    ]


def test_a_new_field_does_not_overwrite_a_querys_column(tmp_path):
    (tmp_path / "a.db").touch()
    source = step("TableInput", connection="db", sql="select * from (select 1 as N)")
    with pytest.raises(windrow.RunError, match='called "N"'):
        run(tmp_path, f"sqlite:///{tmp_path}/a.db", source, step("Constant", fields__field=names("n")))


def test_dimensions(tmp_path, url):
    moment = "timestamp" if url.startswith("postgres") else "datetime"
    query(
        url,
        f"create table d (tk int, version int, since {moment}, till {moment}, code int, city varchar(9))",
        "create table junk (jk int, city varchar(9))",
    )
    days = [f"2024/0{month}/01 00:00:00.000" for month in (1, 2, 3)]
    fields = {
        "key": {"name": "code", "lookup": "code"},
        "date": {"name": "day", "from": "since", "to": "till"},
        "field": {"name": "city", "lookup": "city", "update": "Insert"},
        "return": {"name": "tk", "version": "version", "creation_method": "tablemax"},
    }
    result = run(
        tmp_path,
        url,
        grid("code:Integer city day:Date", [7, "a", days[0]], [7, "a", days[1]], [7, None, days[2]]),
        step("DimensionLookup", connection="db", table="d", update=True, fields=fields),
        step("CombinationLookup", connection="db", table="junk", fields={"key": {"name": "city", "lookup": "city"}, "return": {"name": "jk"}}),
    )  # fmt: skip
    assert [(row["tk"], row["jk"]) for row in result.dicts()] == [(1, 1), (1, 1), (2, 2)]
    stored = query(url, "select tk, version, city, till from d where tk > 0 order by tk")
    assert [(*row[:3], datetime.fromisoformat(str(row[3])).year) for row in stored] == [
        (1, 1, "a", 2024),
        (2, 2, None, 2199),
    ]


def test_sql_that_runs_once_comes_first(tmp_path, url):
    run(
        tmp_path,
        url,
        grid("id:Integer", [1]),
        step("TableOutput", "out", connection="db", table="t"),
        step("ExecSQL", "make", connection="db", sql="create table t (id int, n int default 5)"),
        hops=["grid>out"],
    )
    assert query(url, "select * from t") == [(1, 5)]


def test_generated_keys_are_returned(tmp_path, url):
    key = {"sqlite": "integer", "mysql": "int auto_increment", "postgresql": "serial"}[url.partition(":")[0]]
    query(
        url,
        f"create table keyed (id {key} primary key, name varchar(9))",
        "insert into keyed (name) values ('old')",
    )
    output = step("TableOutput", connection="db", table="keyed", return_keys=True, return_field="made")
    found = run(tmp_path, url, grid("name", ["a"], ["a"]), output).dicts()
    assert found == [{"name": "a", "made": 2}, {"name": "a", "made": 3}]
    assert windrow.preview(tmp_path / "t.ktr").dicts()[0] == {"name": "a", "made": None}
    assert query(url, "select count(*) from keyed") == [(3,)]


@pytest.mark.parametrize("server", ["postgres"] if MYSQL else ["mariadb", "postgres"])  # MySQL has none
def test_a_sequence_of_the_database(tmp_path, request, server):
    query(url := request.getfixturevalue(f"{server}_url"), "create sequence ids start with 5")
    adding = step("Sequence", valuename="id", use_database=True, connection="db", seqname="ids")
    assert [row["id"] for row in run(tmp_path, url, grid("k", ["a"], ["a"]), adding).dicts()] == [5, 6]


def test_step_metrics_and_statistics(tmp_path, url):
    query(url, "create table counted (k int, v int)", "insert into counted values (1, 1), (2, 2)")
    lookup = {"table": "counted", "key": {"name": "k", "field": "k"}, "value": names("k v")}
    facts = ("name", "linesoutput", "linesread", "linesupdated", "lineswrittent")
    steps = (
        grid("k:Integer v:Integer", [1, 1], [2, 9], [3, 3], [4, 4]),
        step("InsertUpdate", connection="db", lookup=lookup),
        step("StepsMetrics", steps__step=names("grid InsertUpdate"), stepsecondsfield="ms", **{f"step{each}field": each for each in facts}),
        step("Dummy"),
    )  # fmt: skip
    found = run(tmp_path, url, *steps, hops=["grid>InsertUpdate", "StepsMetrics>Dummy"]).dicts()
    assert [tuple(row.values())[:-1] for row in found] == [("grid", 0, 0, 0, 4), ("InsertUpdate", 2, 4, 1, 4)]
    sql = "delete from counted where k > 2; update counted set v = 0 where k = 1; delete from counted where k = 2"
    execute = step("ExecSQL", connection="db", sql=sql, delete_field="deleted", update_field="updated")
    assert run(tmp_path, url, execute).dicts() == [{"updated": 1, "deleted": 3}]


def test_columns_and_truncating(tmp_path, url):
    query(url, "create table asked (k int)", "insert into asked values (1)")
    asking = step(
        "ColumnExists", connection="db", tablename="asked", columnnamefield="c", resultfieldname="has"
    )
    assert [row["has"] for row in run(tmp_path, url, grid("c", ["K"], ["x"]), asking).dicts()] == [
        True,
        False,
    ]
    entries = (
        step("COLUMNS_EXIST", connection="db", tablename="asked", fields__field=names("k")),
        step("TRUNCATE_TABLES", connection="db", fields__field=names("asked")),
    )
    assert windrow.run(job(tmp_path / "j.kjb", *entries, connection=connection(url))).status == "complete"
    assert query(url, "select count(*) from asked") == [(0,)]


def test_a_query_fills_the_marks_of_another(tmp_path, url):
    query(url, "create table seen (day date)", "insert into seen values ('2024-03-05'), ('2024-03-06')")
    first = step("TableInput", "first", connection="db", sql="select min(day) from seen")
    later = step(
        "TableInput", connection="db", lookup="first", sql="select count(*) as n from seen where day > ?"
    )
    assert run(tmp_path, url, first, later).dicts() == [{"n": 1}]


def test_a_retry_does_not_pass_on_rows_without_their_keys(tmp_path):
    query(url := f"sqlite:///{tmp_path}/a.db", "create table t (id integer primary key, n int check (n < 2))")
    output = step(
        "TableOutput", connection="db", table="t", return_keys=True, return_field="id", ignore_errors=True
    )
    steps = grid("n:Integer", [1], [2]), output, step("TextFileOutput", separator=",", file__name="keys")
    path = windrow.import_file(
        transformation(tmp_path / "t.ktr", *steps, connection=connection(url)), tmp_path
    ).flows[0]
    assert windrow.run(path).status == "incomplete"
    with pytest.raises(windrow.WindrowError, match="Nothing was added"):
        windrow.retry(path)
    assert query(url, "select * from t") == [(1, 1)]


def test_table_names(tmp_path, url):
    query(url, "create table listed_t (a int)", "create view listed_v as select a from listed_t")
    kinds = {f"include{each}": True for each in ("Table", "View", "Procedure", "Synonym")}
    listing = step(
        "GetTableNames", connection="db", tablenamefieldname="t", objecttypefieldname="kind", **kinds
    )
    found = [tuple(row.values()) for row in run(tmp_path, url, listing).dicts()]
    assert found == [("listed_t", "TABLE"), ("listed_v", "VIEW")]


def test_synchronizing_with_a_lookup_rejects_a_missing_row(tmp_path):
    query(url := f"sqlite:///{tmp_path}/a.db", "create table t (id int)", "insert into t values (1)")
    sync = step(
        "SynchronizeAfterMerge", connection="db", perform_lookup=True, operation_order_field="flag",
        order_insert="new", order_delete="gone",
        lookup={"table": "t", "key": {"name": "id", "field": "id"}, "value": {"name": "id"}},
    )  # fmt: skip
    hop = {"source_step": "SynchronizeAfterMerge", "target_step": "Dummy", "is_enabled": True}
    data = grid("id:Integer flag", [1, "gone"], [2, "new"], [3, "gone"])
    result = run(tmp_path, url, data, sync, step("Dummy"), step_error_handling__error=hop)
    assert result.dicts() == [{"id": 3, "flag": "gone"}]
    assert [*map(tuple, query(url, "select id from t"))] == [(2,)]


def test_a_bulk_load(tmp_path, mariadb_url):
    query(mariadb_url, "create table bulk (a int)")
    load = step(
        "MySQLBulkLoader", connection="db", table="bulk", mapping={"stream_name": "a", "field_name": "n"}
    )
    run(tmp_path, mariadb_url, grid("n:Integer other", [1, "x"]), load)
    assert [*map(tuple, query(mariadb_url, "select * from bulk"))] == [(1,)]
