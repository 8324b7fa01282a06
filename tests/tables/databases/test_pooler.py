"""Behind PgBouncer with a pool of one, so that whatever is left in a session reaches the next client."""

import pytest
from support import servers
from support.databases import Db, Run

from windrow.errors import WindrowError
from windrow.steps.sinks.run_sql import RunSql

SESSION = """
    select (select array_agg(name || '=' || setting order by name) from pg_settings where source = 'session'
            and name not in ('client_encoding', 'application_name', 'TimeZone', 'standard_conforming_strings')),
        current_user, current_setting('DateStyle'),
        (select count(*) from pg_prepared_statements),
        (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()),
        (select count(*) from pg_class where relnamespace = pg_my_temp_schema())"""


@pytest.fixture(scope="module")
def single_server(postgres_server):
    yield from servers.or_skip(servers.pgbouncer(postgres_server, "default_pool_size = 1"))


@pytest.fixture
def db(tmp_path, request, single_server):
    db = Db("postgres", tmp_path, request)
    db.url = f"{single_server}/{db.url.rpartition('/')[2]}"
    db.sql("create schema sales", "create table sales.t (k text)")
    return db


def counts(db):
    return [db.sql(f"select count(*) from {schema}.t")[0][0] for schema in ("public", "sales")]


def run_sql(db, text):
    return Run(db.folder, RunSql(db=db.url, sql=text), inputs=[]).start().finish()


@pytest.mark.parametrize("mode", ["append", "replace", "upsert", "insert_new"])
def test_a_write_to_a_schema_leaves_nothing_in_the_session(db, mode):
    before = db.sql(SESSION)
    run = db.start(table="sales.t", mode=mode, key="k")
    for key in "ab":
        run.push([{"k": key}])
        assert db.sql(SESSION) == before
    run.finish()
    assert db.read(table="sales.t").height == 2
    db.load([{"k": "c"}], mode=mode, key="k")
    assert (counts(db), db.sql(SESSION)) == ([1, 2], before)


@pytest.mark.parametrize("left", ["set search_path = sales", "create temporary table t (k text)"])
def test_what_another_client_leaves_behind_diverts_no_row(db, left):
    db.sql(left)
    run = db.start()
    run.push([{"k": "a"}])
    db.sql("discard all", left)
    run.push([{"k": "b"}])
    run.finish()
    assert (db.read().height, counts(db)) == (2, [2, 0])


def test_a_path_that_the_pooler_sets_is_followed(db, postgres_server):
    pools = "connect_query='set search_path = sales'"
    for pooler in servers.or_skip(servers.pgbouncer(postgres_server, pools=pools)):
        db.load([{"k": "a"}], db=f"{pooler}/{db.url.rpartition('/')[2]}")
    assert (db.sql("select * from sales.t"), db.tables()) == ([("a",)], [])


@pytest.mark.parametrize("fails", [False, True])
def test_a_script_keeps_its_session_to_itself(db, fails):
    before = db.sql(SESSION)
    script = """
        set search_path = sales; select set_config('work_mem', '7MB', false), pg_advisory_lock(1);
        prepare p as select 1; create temporary table x as select 'a' as k; insert into t select * from x"""
    if fails:
        with pytest.raises(WindrowError, match="Statement 6"):
            run_sql(db, f"{script}; select 1 / 0")
    else:
        run_sql(db, script)
        assert db.tables() == []
    assert (db.sql(SESSION), db.sql("select count(*) from sales.t")) == (before, [(int(not fails),)])


def test_a_query_keeps_its_session_to_itself(db):
    before = db.sql(SESSION)
    db.read(query="select set_config('search_path', 'sales', false), pg_advisory_lock(1)::text")
    assert db.sql(SESSION) == before


def test_a_setting_that_could_not_reach_its_statement_is_refused(db):
    run_sql(db, "insert into sales.t values ('a'); vacuum sales.t")
    with pytest.raises(WindrowError, match="statement 3 runs outside a transaction"):
        run_sql(db, "set search_path = sales; delete from t; create index concurrently on t (k)")
    assert db.sql("select * from sales.t") == [("a",)]


@pytest.mark.parametrize("count", [3, 3000])
def test_one_connection_serves_a_whole_flow(flows, db, count):
    db.sql(f"insert into sales.t select generate_series(1, {count})")
    flows.rows(f"""
        - read_table: {{db: "{db.url}", table: sales.t}}
        - write_table: {{db: "{db.url}", table: t, mode: upsert, key: k}}
    """)
    assert counts(db) == [count, count]
