from contextlib import closing

import pytest
from support import servers
from support.publishing import killed

import windrow


@pytest.mark.parametrize("table", ["t", "t{k}"])
def test_an_emptied_table_gets_its_known_rows_again(flows, db, table):
    steps = f"""
        - rows: [{{k: a}}]
        - only_new: k
        - write_table: {{db: "{db.url}", table: "{table}"}}
    """
    db.load([{"k": "x"}], table="other")
    assert [flows.run(steps).rows for _ in "12"] == [1, 0]
    name = table.replace("{k}", "a")
    if db.kind == "mongodb":
        with closing(servers.connect(db.url)) as client:
            client.get_database()[name].delete_many({})
    else:
        db.sql(f"delete from {name}")
    assert [flows.run(steps).rows for _ in "12"] == [1, 0]


def test_rows_that_a_killed_run_wrote_past_its_checkpoint_are_known(flows, db):
    flow = flows.write(f"""
        - range: 20
        - only_new: value
        - write_table: {{db: "{db.url}", table: t, as_it_goes: true}}
    """)
    assert killed(flow, "write", 2)
    assert len(db.rows()) == 10
    assert windrow.run(flow).status == "complete"
    assert (sorted(db.rows()), db.tables()) == ([(n,) for n in range(1, 21)], ["t"])


@pytest.mark.parametrize("db", ["mariadb", "postgres", "pgbouncer"], indirect=True)
def test_a_table_is_the_same_with_its_schema_before_it(flows, db):
    ((schema,),) = db.sql("select current_schema()" if db.url.startswith("postgres") else "select database()")
    sink = f'- write_table: {{db: "{db.url}", table: %s}}\n'
    steps = "- rows: [{k: a}]\n- only_new: k\n" + sink
    assert [flows.run(steps % table).rows for table in ("t", f"{schema}.t")] == [1, 0]
    assert "too" in flows.problems(steps % "t" + sink % f"{schema}.t")[0]
