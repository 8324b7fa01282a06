"""Accounts that may only select, insert, update and delete."""

import random
import uuid
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal

import pytest
from support import kills, servers
from support.databases import Db, Run
from support.workers import wait_until

import windrow
from windrow.errors import WindrowError
from windrow.steps.sinks.run_sql import RunSql
from windrow.tables import frames
from windrow.tables.databases import address
from windrow.tables.databases.receipt_file import ReceiptFile

on_sql = pytest.mark.parametrize("db", ["mariadb", "postgres"], indirect=True)
on_postgres = pytest.mark.parametrize("db", ["postgres"], indirect=True)
on_mariadb = pytest.mark.parametrize("db", ["mariadb"], indirect=True)
RIGHTS = "select, insert, update, delete"


def clerk(db, definition="(k integer primary key, v integer check (v <> 3))", more=""):
    """Create the table t, and return the URL of an account that has rights on its rows alone."""
    user, name = f"clerk_{uuid.uuid4().hex[:8]}", db.url.rpartition("/")[2]
    db.sql(
        *[f"create table t {definition}"] * bool(definition),
        f"create user {user}",
        f"grant {RIGHTS} on t to {user}",
    )
    if db.kind == "postgres":
        db.sql(f"revoke temporary on database {name} from public")
    if more:
        db.sql(f"grant {more.format(name)} to {user}")
    return db.url.replace("root@", f"{user}@").replace("postgres@", f"{user}@")


def some_rows(mode):
    chance = random.Random(2)
    if mode == "replace":
        return [{"k": n, "v": "x" if n % 9 == 0 else "1"} for n in range(60)]
    return [{"k": chance.randrange(25), "v": chance.randrange(5)} for _ in range(60)]


@on_sql
@pytest.mark.parametrize("mode", ["append", "replace", "upsert", "insert_new"])
def test_every_mode_writes_as_the_owner_would_whatever_the_kills(db, mode):
    url, rows, chance = clerk(db), some_rows(mode), random.Random(2)
    db.sql("create table calm (k integer primary key, v integer check (v <> 3))")
    db.sql("insert into t values (99, 0)", "insert into calm values (99, 0)")
    calm = db.load(rows, table="calm", mode=mode, key="k")
    run = db.start(db=url, mode=mode, key="k")
    while run.consumed < len(rows):
        run.push(rows[run.consumed : run.consumed + chance.randint(1, 9)])
        chance.choice([run.checkpoint, run.checkpoint, run.kill, lambda: None])()
    run.finish()
    assert calm.failures and (run.failures.keys(), run.counts) == (calm.failures.keys(), calm.counts)
    assert (db.rows() == [(99, 0)]) == bool(run.deliveries[0].waiting) == (mode == "replace")
    for each in (calm, run):
        each.then("accept")
    assert (sorted(db.rows()), db.tables()) == (sorted(db.rows("calm")), ["calm", "t"])


@pytest.mark.parametrize(("db", "mode"), [("mariadb", "upsert"), ("postgres", "append")], indirect=["db"])
def test_killed_runs_write_each_row_once(flows, db, mode):
    flow = flows.write(f"""
        - range: {{start: 1, end: 40, into: k}}
        - delay: 0.05
        - write_table: {{db: "{clerk(db, "(k integer)")}", table: t, mode: {mode}, key: k, as_it_goes: true}}
    """)
    process = kills.start_run(flow)
    wait_until(db.rows)
    kills.kill(process)
    assert len(db.rows()) < 40, "the kill must strike in mid-load"
    assert windrow.run(flow, resume=True).steps["write_table"].counters == {"new": 40}
    assert sorted(db.rows()) == [(n,) for n in range(1, 41)]


@on_postgres
def test_rows_that_wait_in_the_runs_folder_can_be_accepted(flows, db):
    url = clerk(db)
    db.sql("insert into t values (9, 9)")
    result = flows.run(
        f"- rows: [{{k: 1}}, {{k: x}}]\n- write_table: {{db: '{url}', table: t, mode: replace}}"
    )
    assert (result.exit_code, db.rows()) == (3, [(9, 9)])
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert db.rows() == [(1, None)]


class Killed(BaseException):
    pass


def kill_at_commit(run, rows, committed):
    """Die just before the commit or just after it: the file of receipts looks the same."""
    doubt = ReceiptFile.doubt

    def die(*_):
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        if committed:
            patch.setattr(ReceiptFile, "resolve", die)
        else:
            patch.setattr(ReceiptFile, "doubt", lambda *given: die(doubt(*given)))
        run.push(rows)


@on_sql
@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"mode": "append"},
        {"mode": "replace"},
        {"mode": "upsert"},
        {"mode": "insert_new", "stop_at_known": True},
    ],
    ids=lambda options: options["mode"],
)
def test_a_kill_during_a_commit_repeats_no_row_and_loses_none(db, options, committed):
    rows = [{"k": n} for n in range(6)]
    run = db.start(db=clerk(db, "(k integer)"), key="k", **options)
    run.push(rows[:2])
    run.checkpoint()
    kill_at_commit(run, rows[2:4], committed)
    if (db.kind, options["mode"]) == ("mariadb", "append"):
        with pytest.raises(WindrowError, match="could store it twice"):
            run.kill().push(rows[2:])
        assert len(db.rows()) == (4 if committed else 2)
        run.then("discard")
        return
    run.kill().push(rows[2:3])
    run.push(rows[3:])
    assert (run.finish().counts, sorted(db.rows())) == ({"new": 6}, [(n,) for n in range(6)])


@on_sql
def test_values_of_every_type_compare_exactly(db):
    row = {
        "k": "a",
        "id": 2**63 - 1,
        "x": 0.1 + 0.2,
        "price": Decimal("12345678901234567890.123456789"),
        "flag": True,
        "day": date(2024, 2, 29),
        "at": datetime(2024, 3, 5, 1, 2, 3, 456789),
        "clock": time(1, 2, 3),
        "nested": {"b": [1, "二"], "a": 10**30},
        "text": "it's \\ %s 😀",
        "bytes": b"\0\xff'",
    }
    other = {"id": 2**63 - 2, "x": 0.3, "price": Decimal("12345678901234567890.123456788"), "flag": False}
    other |= {"day": None, "at": datetime(2024, 3, 5, 1, 2, 3), "clock": time(1), "nested": [], "bytes": b""}
    other |= {"text": row["text"].upper()}
    rows = [row | {"k": key} for key in ["a", "A", "a ", *map(str, range(900))]]
    db.load(rows, mode="upsert", key="k")
    options = {"db": clerk(db, ""), "mode": "upsert", "key": "k"}
    for at, (name, value) in enumerate(other.items()):
        rows[at * 90 + 1] = rows[at * 90 + 1] | {name: value}
    rows.append(row | {"k": "á"})
    for dry in (True, False):
        run = db.load(rows, dry=dry, **options)
        assert (run.counts, run.warnings) == ({"changed": 10, "new": 1, "unchanged": 893}, [])
    assert {each["k"]: each for each in frames.to_dicts(db.read())} == {each["k"]: each for each in rows}


@on_mariadb
def test_old_mysql_types_compare_too(db):
    types = (
        "k char(4) primary key, x float, y float(8,2), e enum('a','b'), bits bit(8), j json, n int unsigned"
    )
    options = {"db": clerk(db, f"({types}, name varchar(9)) charset gbk"), "mode": "upsert", "key": "k"}
    row = {
        "k": "青 ",
        "x": 0.1,
        "y": 1234.56,
        "e": "b",
        "bits": 200,
        "j": {"b": 1, "a": 2},
        "n": 7,
        "name": "禾",
    }
    assert db.load([row], **options).counts == {"new": 1}
    run = db.load([row, row | {"k": "b", "name": "😀"}], **options)
    assert (run.counts, list(run.failures)) == ({"unchanged": 1}, [2])
    assert db.load([row | {"bits": 3}], **options).counts == {"changed": 1}
    assert db.read().select("bits", "e", "name").rows() == [(3, "b", "禾")]


@on_sql
def test_what_needs_a_change_of_the_table_is_named(db):
    url = clerk(db, "(k varchar(2))")
    assert list(db.load([{"k": "long"}, {"k": "ok"}], db=url, mode="upsert", key="k").failures) == [1]
    with pytest.raises(WindrowError, match='no column "w", and the account may not add one'):
        db.load([{"k": "a", "w": 1}], db=url)
    with pytest.raises(WindrowError, match="denied"):
        db.load([{"k": "a"}], db=url, table="other")
    assert (db.rows(), db.tables()) == ([("ok",)], ["t"])


@on_sql
def test_a_replace_that_the_table_rejects_keeps_the_old_rows(db):
    url = clerk(db)
    db.sql("insert into t values (9, 9)")
    with pytest.raises(WindrowError, match="keeps its old rows"):
        db.load([{"k": 1}, {"k": 1}], db=url, mode="replace")
    assert db.rows() == [(9, 9)]


@on_mariadb
def test_a_replace_never_deletes_from_a_table_that_the_account_cannot_see(db):
    url = clerk(db)
    db.sql("create table child (k integer, foreign key (k) references t (k) on delete cascade)")
    db.sql("insert into t values (1, 1)", "insert into child values (1)")
    db.load([{"k": 1, "v": 2}], db=url, mode="replace")
    assert (db.rows(), db.rows("child")) == ([(1, 2)], [(1,)])


@pytest.mark.parametrize(
    ("db", "more"), [("mariadb", "create on {}.*"), ("postgres", "create on schema public")], indirect=["db"]
)
def test_the_right_to_create_tables_is_no_right_to_drop_or_alter_them(db, more):
    db.load([{"k": 1, "v": 1}])
    url = clerk(db, "", more)
    db.load([{"k": 2}], db=url, mode="replace")
    db.load([{"k": 3}], db=url, mode="upsert", key="k")
    assert (db.rows(), db.tables()) == ([(2, None), (3, None)], ["t"])


@on_sql
def test_sql_runs_once_for_each_row(db):
    url = clerk(db)
    Run(db.folder, RunSql(db=url, sql="insert into t values (1, 10)"), inputs=[]).start().kill().finish()
    run = Run(db.folder, RunSql(db=url, sql="update t set v = v + {n}")).start()
    run.push([{"n": 1}])
    run.kill().push([{"n": 1}, {"n": 2}])
    assert (run.finish().counts, db.rows()) == ({"affected": 2}, [(1, 13)])


@on_postgres
def test_a_schema_that_is_closed_to_the_account_is_not_passed_over(db):
    url = clerk(db)
    db.sql("create schema sales", "create table sales.t (k integer)")
    with pytest.raises(WindrowError, match='may not use the schema "sales"'):
        db.load([{"k": 1}], db=url, table="sales.t")
    assert db.rows() == []


@on_postgres
def test_row_security_takes_rows_although_it_allows_no_copy(db):
    url = clerk(db)
    db.sql("alter table t enable row level security", "create policy mine on t using (k > 0)")
    assert list(db.load([{"k": 1, "v": 3}, {"k": 2, "v": None}], db=url).failures) == [1]
    assert db.rows() == [(2, None)]


@on_postgres
def test_other_databases_need_no_more_rights_either(db, monkeypatch):
    url = clerk(db).replace("postgresql:", "postgresql+psycopg:")
    monkeypatch.setattr(address, "_KINDS", {})
    db.load([{"k": 1, "v": 1}], db=url)
    run = db.load([{"k": 1, "v": 2}, {"k": 2, "v": None}], db=url, mode="upsert", key="k")
    assert (run.counts, db.rows()) == ({"changed": 1, "new": 1}, [(1, 2), (2, None)])


def test_mongodb_with_rights_on_one_collection(tmp_path, request):
    db = Db("sqlite", tmp_path, request)
    for server in servers.or_skip(servers.mongodb("--auth")):
        root = server.replace("//", "//root:r@")
        with closing(servers.connect(server)) as client:
            client.admin.command("createUser", "root", pwd="r", roles=["root"])
        with closing(servers.connect(root)) as client:
            rights = {
                "resource": {"db": "shop", "collection": "t"},
                "actions": ["find", "insert", "update", "remove"],
            }
            client.shop.create_collection("t")
            client.shop.command("createRole", "data", privileges=[rights], roles=[])
            client.shop.command("createUser", "clerk", pwd="secret", roles=["data"])
        db.kind, db.url = "mongodb", server.replace("//", "//clerk:secret@") + "/shop"
        run = db.start()
        run.push([{"k": 1}])
        run.kill().push([{"k": 1}, {"k": 2}])
        assert run.finish().counts == {"new": 2}
        assert db.load([{"k": 2, "v": 1}, {"k": 3}], mode="upsert", key="k").counts == {
            "changed": 1,
            "new": 1,
        }
        with pytest.raises(WindrowError, match="readWrite"):
            db.load([{"k": 9}], mode="replace")
        assert db.read()["k"].to_list() == [1, 2, 3]


@on_mariadb
@pytest.mark.parametrize("type", ["varchar(9)", "char(9)"])
@pytest.mark.parametrize("owner", [True, False])
def test_text_that_the_character_set_lacks_fails_its_row(db, type, owner):
    url = clerk(db, f"(k {type} primary key, v text) charset latin1")
    rows = [{"k": k, "v": v} for k, v in [("é€", "ü"), ("青禾", "a"), ("??", "b"), ("a", "😀"), ("é€", "ß")]]
    run = db.load(rows, db=db.url if owner else url, mode="upsert", key="k")
    assert [cause.partition(" has characters that")[0] for cause in run.failures.values()] == [
        'column "k": "青禾"',
        'column "v": "😀"',
    ]
    assert "latin1" in run.failures[2] and sorted(db.rows()) == [("??", "b"), ("é€", "ß")]


@on_postgres
def test_a_serial_column_needs_the_right_to_its_sequence(db):
    url = clerk(db, "(id serial, other int generated always as identity, k integer)")
    with pytest.raises(WindrowError, match="permission denied for sequence t_id_seq"):
        db.load([{"k": 1}], db=url)
    db.sql("grant usage on sequence t_id_seq to public")
    db.load([{"k": 1}], db=url)
    assert [k for *_, k in db.rows()] == [1]


@on_sql
@pytest.mark.parametrize("owner", [True, False])
def test_rows_go_to_the_schema_that_was_meant_or_nowhere(db, owner):
    url, sales = clerk(db), f"sales{uuid.uuid4().hex[:8]}"
    user = url.partition("//")[2].partition("@")[0]
    db.sql(
        f"create schema {sales}",
        f"create table {sales}.t (k integer)",
        f"grant {RIGHTS} on {sales}.t to {user}",
    )
    if db.kind == "postgres":
        db.sql(f"grant usage on schema {sales} to {user}")
    url, mistyped = db.url if owner else url, sales.replace("sales", "salse")
    for table in (f"{mistyped}.t", f"{mistyped}.{{k}}"):
        with pytest.raises(WindrowError, match=f'no schema "{mistyped}".*Did you mean "{sales}"'):
            db.load([{"k": 1}], db=url, table=table)
    db.load([{"k": 2}], db=url, table=f"{sales.title()}.t")
    assert (db.sql(f"select * from {sales}.t"), db.tables(), db.rows()) == ([(2,)], ["t"], [])
    assert db.read(table=f"{sales.upper()}.t").rows() == [(2,)]
    assert db.read(table=f"{mistyped}.t", optional=True).is_empty()


@on_postgres
def test_a_bare_name_means_the_table_that_the_search_path_finds(db):
    db.sql("create table t (k integer)", "create schema authorization current_user")
    db.load([{"k": 1}])
    assert db.sql("select k from public.t") == db.read().rows() == [(1,)]
    assert db.sql("select count(*) from pg_tables where tablename = 't'") == [(1,)]


@on_sql
def test_an_existing_table_may_have_a_dot_in_its_name(db):
    db.sql("create table `v1.2` (k integer)".replace("`", '"' if db.kind == "postgres" else "`"))
    db.load([{"k": 1}], table="v1.2", mode="replace")
    db.load([{"k": 2}], table="v1.{k}")
    assert (db.read(table="v1.2").rows(), db.tables()) == ([(1,), (2,)], ["v1.2"])


@on_postgres
def test_other_databases_make_no_table_of_a_schema_s_name(db, monkeypatch):
    monkeypatch.setattr(address, "_KINDS", {})
    url = db.url.replace("postgresql:", "postgresql+psycopg:")
    db.sql("create schema sales")
    for table, message in {"sales.t": "only the default schema", "salse.t": "no schema"}.items():
        with pytest.raises(WindrowError, match=message):
            db.load([{"k": 1}], db=url, table=table)
    db.load([{"k": 1}], db=url, table="public.t")
    assert db.tables() == ["t"]


@on_sql
@pytest.mark.parametrize("mode", ["sync", "history"])
def test_what_is_gone_is_removed_with_only_data_rights(flows, db, mode):
    time = "datetime(6)" if db.kind == "mariadb" else "timestamp"
    url = clerk(db, f"(k varchar(9), v integer, note text, valid_from {time}, valid_to {time})")
    db.sql("insert into t (k, v, note) values ('a', 1, 'kept'), ('A', 1, null), ('b', 1, null)")
    changes = flows.rows(f"""
        - rows: [{{k: a, v: 2}}, {{k: b, v: 1}}]
        - write_table: {{id: t, db: "{url}", table: t, mode: {mode}, key: k}}
        - limit: {{from: t.changes}}
    """)
    assert [tuple(row.values()) for row in changes] == [("changed", "a", 2, 1), ("gone", "A", None, 1)]
    assert sorted(db.sql("select k, v, note from t where valid_to is null")) == [
        ("a", 2, "kept"),
        ("b", 1, None),
    ]
    assert len(db.rows()) == (2 if mode == "sync" else 4)
