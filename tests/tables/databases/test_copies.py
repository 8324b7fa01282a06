"""What is read from one table and written to another stays the same."""

import json
from contextlib import closing

import polars as pl
import pytest
from support import servers

from windrow.errors import WindrowError
from windrow.tables import frames

on_mariadb = pytest.mark.parametrize("db", ["mariadb"], indirect=True)
on_sql = pytest.mark.parametrize("db", ["sqlite", "mariadb", "postgres"], indirect=True)

DOCUMENTS = ["'\"12\"'", "'12'", "'true'", "'\"true\"'", "'null'", "'[1]'"]
SAMPLES = {
    "sqlite": {
        "": ["12", "'12'", "1.5", "'青'"],
        "json": DOCUMENTS,
        "blob": ["x'00ff'"],
        "real": ["1e21", "0.1"],
        "date": ["'2024-03-05'"],
    },
    "mariadb": {
        "float": ["1234567", "123456.78", "0.1", "-1.17549435e-38", "3e38", "16777216", "123456792"],
        "float(10,2)": ["1234567.89", "0.1"],
        "double": ["0.30000000000000004", "1e300"],
        "tinyint": ["-128"],
        "smallint unsigned": ["65535"],
        "mediumint": ["-8388608"],
        "int(5) zerofill": ["7"],
        "bigint unsigned": ["18446744073709551615", "0"],
        "decimal(65,30)": ["-12345678901234567890.000000000000000000000000000001"],
        "year": ["0", "2000", "1901"],
        "date": ["'2024-02-29'"],
        "datetime(6)": ["'2024-03-05'", "'2024-03-05 01:02:03.000040'"],
        "timestamp null": ["'2024-03-05 01:02:03'"],
        "time(3)": ["'00:00'", "'23:59:59.5'"],
        "bit(9)": ["b'100000001'", "0"],
        "char(3)": ["'青'", "''"],
        "varbinary(4)": ["x'00ff'", "''"],
        "enum('a','b')": ["'b'"],
        "set('a','b')": ["'a,b'", "''"],
        "json": DOCUMENTS,
        "point": ["point(1.5, -2)"],
        "geometry": ["ST_GeomFromText('LINESTRING(0 0, 1 1)')"],
    },
    "postgres": {
        "real": ["1234567", "123456.78", "'NaN'", "'-Infinity'", "33554448"],
        "timetz": ["'10:00+08'", "'10:00:00.5-03:30'"],
        "interval": ["'1 mon -2 days 00:00:01.5'"],
        "jsonb": DOCUMENTS,
        "int[]": ["'{1,NULL}'", "'{}'", "'{{1,2},{3,4}}'", "'[0:1]={5,6}'"],
        "text[]": [r"""array['a,b', 'NULL', null, '', '"\', '{青}', e'a\nb']"""],
        "numeric[]": ["'{1.10,12345678901234567890.123456789}'", "'{NaN}'"],
        "float8[]": ["'{0.1,1e300}'", "'{Infinity}'"],
        "bool[]": ["'{t,f}'"],
        "bytea[]": [r"array['\x00ff'::bytea]"],
        "jsonb[]": ["""array['"12"', '12', '[1]', '{"a": 1.10}', null]::jsonb[]""", "array['null'::jsonb]"],
        "timestamptz[]": ["'{2024-03-05 10:00+08,infinity}'"],
        "timetz[]": ["'{10:00+08}'"],
        "uuid[]": ["'{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}'"],
        "box[]": ["'{(1,1),(0,0);(2,2),(1,1)}'"],
        "int4range": ["'[1,)'", "'empty'"],
        "tstzrange": ["'[2024-03-05 10:00+08,infinity)'"],
        "int4multirange": ["'{[1,3),[5,)}'"],
        "inet": ["'10.0.0.1/8'", "'::ffff:1.2.3.4'"],
        "point": ["'(1.5,2)'"],
        "varbit": ["'0010'"],
        "money": ["1200.5"],
        "char(3)": ["'a'"],
        "xml": ["'<a>1</a>'"],
        "tsvector": ["'a:1 b'"],
    },
}


def copy(flows, db, source="table: a", target="table: b"):
    result = flows.run(f"""
        - read_table: {{db: "{db.url}", {source}}}
        - write_table: {{db: "{db.url}", {target}}}
    """)
    assert ([failure.cause for failure in result.failures()], result.exit_code) == ([], 0)


@on_sql
def test_common_types_are_copied_into_a_like_table(flows, db):
    samples = SAMPLES[db.kind]
    definition = ", ".join(f"c{n} {type}" for n, type in enumerate(samples))
    rows = [
        f"({k}, {', '.join(values[k] if k < len(values) else 'null' for values in samples.values())})"
        for k in range(8)
    ]
    db.sql(*(f"create table {name} (k integer primary key, {definition})" for name in "ab"))
    db.sql(f"insert into a values {', '.join(rows)}")
    exact = {"sqlite": "quote({})", "mariadb": "hex({})", "postgres": "{}::text"}[db.kind]
    shown = [(exact if "float" not in type[:5] or "[" in type else "{} + 0e0") for type in samples]
    cells = ", ".join(each.format(f"c{n}") for n, each in enumerate(shown))
    for target in ("table: b", "table: b, mode: upsert, key: k"):
        copy(flows, db, target=target)
        assert db.sql(f"select {cells} from b order by k") == db.sql(f"select {cells} from a order by k")


@on_mariadb
def test_a_float_is_read_with_all_its_digits(flows, db):
    numbers = [1234567, 123456.78, 0.1, None] * 60
    values = ", ".join(f"({k}, {number or 'null'})" for k, number in enumerate(numbers))
    db.sql("create table t (k int, v float)", f"insert into t values {values}")
    assert db.read()["v"].to_list() == numbers
    assert db.read(query="select v, '?%' from t order by k desc")["v"].to_list() == numbers[::-1]
    assert db.read(query="select v from t where k < 0").shape == (0, 1)
    result = flows.run(f"""
        - range: {{start: 0, end: 3, into: k}}
        - lookup_table: {{db: "{db.url}", query: "select v from t where k = {{k}}"}}
    """)
    assert [row["v"] for row in result.dicts()] == numbers[:4]


@on_mariadb
def test_a_float_is_not_cut_where_no_statement_can_be_prepared(db):
    db.sql("create table t (v float)", "insert into t values (1234567)")
    with closing(servers.connect(db.url)) as connection:
        connection.query("set global max_prepared_stmt_count = 0")
        try:
            with pytest.raises(WindrowError, match='would cut the FLOAT column "v"'):
                db.read()
            assert db.read(query="select v + 0e0 from t").item() == 1234567
        finally:
            connection.query("set global max_prepared_stmt_count = default")


@on_sql
def test_a_json_column_stays_one_in_a_new_table(flows, db):
    db.sql(f"create table a (v {'jsonb' if db.kind == 'postgres' else 'json'})")
    db.sql("insert into a values " + "('7'), " * 200 + ", ".join(f"({each})" for each in DOCUMENTS))
    copy(flows, db, "query: select * from a" if db.kind == "postgres" else "table: a")
    back = [json.dumps(row["v"]) for row in frames.to_dicts(db.read(table="b"))]
    assert back == ["7"] * 200 + [each.strip("'") for each in DOCUMENTS]


@on_sql
def test_a_float_has_one_spelling_as_text(db):
    texts = [
        "1e+21",
        "-1.5e+16",
        "1000000000000000",
        "1234567890123456.5",
        "0.00001",
        "-1.25e-7",
        "1e-6",
        "1e-20",
        "0",
        "2.5",
    ]
    floats, word = [{"v": float(text)} for text in texts], [{"v": "1e21"}]
    ways = {"mixed": [floats + word], "retyped": [floats, word], "late": [word, floats]}
    as_typed = pl.Series("v", [text.replace("e+", "E") for text in texts] + ['"1e21"']).ext.to(frames.JSON)
    ways["as_typed"] = [as_typed.to_frame()]
    ways["indexed"] = ways["retyped"]
    for table, batches in ways.items():
        db.load(*batches, table=table, index=["v"] if table == "indexed" else None)
        assert sorted(text for (text,) in db.rows(table)) == sorted([*texts, "1e21"]), table


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_column_without_a_type_keeps_each_cell_s_own(db):
    db.sql("create table t (k, v)")
    rows = [{"k": k, "v": v} for k, v in [(1, "a"), ("1", 2), (1, 2.5), ("1", 2)]]
    assert db.load(rows, mode="upsert", key="k").counts == {"new": 2, "changed": 1, "unchanged": 1}
    assert db.rows() == [(1, 2.5), ("1", 2)]
