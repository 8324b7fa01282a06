"""No sink changes its target before the run has judged itself, and publishing survives a kill."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.flows import also_as_plugins
from support.jobs import Shop
from support.publishing import killed

import windrow

TABLE = '- write_table: {db: "sqlite:///d.db", table: t%s}\n'
UPSERT = TABLE % ", mode: upsert, key: id"
FILE = "- write_file: {path: out.jsonl, append: true}\n"


def sql(flows, *statements):
    with closing(sqlite3.connect(flows.folder / "d.db")) as db, db:
        return [db.execute(each).fetchall() for each in statements][-1]


def column(flows, name="id"):
    return [value for (value,) in sql(flows, f"select {name} from t order by rowid")]


def appended(flows, name="id"):
    file = flows.folder / "out.jsonl"
    return [json.loads(line)[name] for line in file.read_text("utf-8").splitlines()] if file.exists() else []


def give(flows, rows, price="1", first=0):
    text = "id,price\n" + "".join(f"{n},{price}\n" for n in range(first, first + rows))
    (flows.folder / "in.csv").write_text(text, encoding="utf-8")
    return [str(n) for n in range(first, first + rows)]


def fails(flow, **options):
    with pytest.raises(windrow.RunError) as caught:
        windrow.run(flow, **options)
    return caught.value.result


def stopped_half_way(flows, sinks):
    flow = flows.write("- range: {start: 1, end: 40, into: id}\n- delay: 0.03\n" + sinks)

    def stop(progress):
        if progress.rows:
            windrow.pause(flow)

    result = fails(flow, progress=stop)
    assert (result.status, result.verdict, 0 < result.rows < 40) == ("interrupted", "failed", True)
    return flow, result


@also_as_plugins
def test_rows_that_may_be_wrong_reach_no_target_until_they_are_accepted(flows):
    ids = give(flows, 30)
    sql(flows, "create table log (id)")
    per_row = '- run_sql: {db: "sqlite:///d.db", sql: "insert into log values ({id})"}\n'
    flow = flows.write("- read_file: in.csv\n" + UPSERT + FILE + per_row + "- write_file: new.csv")
    assert windrow.run(flow).verdict == "complete"
    (flows.folder / "new.csv").unlink()
    give(flows, 30, price="")

    result = windrow.run(flow)
    assert (result.verdict, [each.rows for each in result.deliveries if each.waiting]) == ("wrong", [30] * 4)
    assert (
        "as it was, because the new rows may be wrong: the new result (30 rows) waits" in result.problems[1]
    )
    assert (column(flows, "price"), appended(flows)) == (["1"] * 30, ids)
    assert (sql(flows, "select count(*) from log"), (flows.folder / "new.csv").exists()) == ([(30,)], False)

    assert len(windrow.accept(flow, yes=True)) == 4
    assert (column(flows, "price"), appended(flows)) == ([None] * 30, ids * 2)
    assert (sql(flows, "select count(*) from log"), (flows.folder / "new.csv").exists()) == ([(60,)], True)


def test_redis_gets_nothing_from_a_stopped_run_and_all_from_its_resume(flows, redis_url):
    import redis

    flow, _ = stopped_half_way(flows, f'- write_redis: {{url: "{redis_url}", key: held, column: id}}')
    with closing(redis.Redis.from_url(redis_url)) as client:
        assert client.llen("held") == 0
        windrow.run(flow, resume=True)
        assert list(map(int, client.lrange("held", 0, -1))) == list(range(1, 41))


def test_accept_takes_what_a_stopped_run_has_and_the_next_run_the_rest(flows):
    closing_sql = '- run_sql: {db: "sqlite:///d.db", sql: delete from t}'
    flow, result = stopped_half_way(flows, "- only_new: id\n" + TABLE % "" + closing_sql)
    assert not (flows.folder / "d.db").exists()
    assert "because the run did not finish" in result.problems[-1]
    (placed,) = windrow.accept(flow)
    assert column(flows) == list(range(1, placed.rows + 1))
    flows.run("- range: {start: 1, end: 40, into: id}\n- only_new: id\n" + TABLE % "")
    assert column(flows) == list(range(1, 41))


def test_a_sink_can_ask_to_write_as_it_goes(flows):
    _, result = stopped_half_way(flows, TABLE % ", as_it_goes: true")
    assert column(flows) and not result.deliveries


@pytest.mark.parametrize(
    ("steps", "waits"),
    [
        ("- sort: id", False),
        ("- sql: select distinct id from input order by id", False),
        ("- {sql: select old.id from old join now on old.id = now.id, from: [old, now]}", False),
        ("- {sql: select id from old where id not in (select id from now), from: [old, now]}", True),
        ("- {sql: select old.id from old left join now on old.id = now.id, from: [old, now]}", True),
        ("- {join: {on: id, how: inner}, from: [old, now]}", False),
        ("- {join: {on: id, how: anti}, from: [now, old]}", False),
        ("- {join: {on: id, how: anti}, from: [old, now]}", True),
        ("- {lookup: id, from: [old, now]}", True),
        ("- sql: select count(*) as id from input", True),
        ("- {sql: select count(*) as id from input, from: old}", False),
    ],
)
def test_failed_rows_hold_an_append_back_only_where_something_is_concluded_from_them(flows, steps, waits):
    result = flows.run(
        "- {id: old, rows: [{id: 1}, {id: 3}]}\n- write_file: old.csv\n- rows: [{id: 1}, {id: 2}, {id: x}]\n"
        "- {id: now, convert: {column: id, to: integer}}\n- write_file: now.csv\n"
        + ("- {union: append, from: now}\n" if "from:" not in steps else "")
        + f"{steps}\n{FILE}- write_file: first.csv"
    )
    assert (result.verdict, not appended(flows), not (flows.folder / "first.csv").exists()) == (
        "missing",
        waits,
        waits,
    )
    assert ("needs them all" in result.problems[-1]) == waits


def test_a_retry_publishes_a_total_that_waited_and_never_twice(flows, serve):
    shop = Shop(serve, 6)
    shop.broken = {"/item/2", "/item/4"}
    total = "- sql: select count(*) as id from input\n"
    flow = flows.write(shop.steps + TABLE % "" + total + FILE, top=Shop.HTTP)
    windrow.run(flow)
    shop.broken = {"/item/4"}
    windrow.retry(flow)
    assert (len(column(flows, "name")), appended(flows)) == (5, [])
    shop.broken = set()
    assert windrow.retry(flow).status == "complete"
    assert (sorted(column(flows, "name")), appended(flows)) == (sorted(shop.names()), [6])


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (TABLE % ", mode: replace", "rejects a new one"),
        (TABLE % ", alter: false, columns: {id: other}", "no column"),
        ("- write_file: {path: in.csv/out.csv, append: true}", "Cannot write"),
        ('- run_sql: {db: "sqlite:///d.db", sql: "delete from missing where id = {id}"}', "missing"),
        ("- {write_table: {db: 'sqlite:///d.db', table: t, mode: upsert, key: none}, on_error: stop}", "key"),
    ],
)
def test_no_target_changes_unless_all_are_ready(flows, second, cause):
    give(flows, 3)
    sql(flows, "create table t (id text, price text, none text)", "insert into t (id) values ('old')")
    sql(flows, "create trigger no before insert on t begin select raise(abort, 'no'); end")
    (flows.folder / "one.csv").write_text("old", encoding="utf-8")
    steps = f"- {{id: in, read_file: in.csv}}\n- write_file: one.csv\n{FILE}- {{derive: {{none: 'null'}}, from: in}}\n"
    assert cause in fails(flows.write(steps + second)).problems[0]
    assert ((flows.folder / "one.csv").read_text("utf-8"), appended(flows), column(flows)) == (
        "old",
        [],
        ["old"],
    )


def test_a_row_that_stops_its_sink_does_so_before_any_is_stored(flows):
    give(flows, 20)
    sql(flows, "create table t (id text check (id <> '17'), price text)")
    flow = flows.write("- read_file: in.csv\n" + TABLE % "" + "  on_error: stop")
    assert "in.csv, row 19" in fails(flow, batch_rows=5).problems[0]
    assert column(flows) == []


def test_a_row_that_a_sink_refuses_goes_to_no_later_one(flows):
    give(flows, 3)
    sql(flows, "create table t (id text check (id <> '1'), price text)")
    (flows.folder / "all.csv").write_text("old", encoding="utf-8")
    result = flows.run("- read_file: in.csv\n- write_file: all.csv\n" + TABLE % "" + FILE)
    assert (column(flows), appended(flows), [row["id"] for row in result.dicts()]) == (["0", "2"],) * 3
    assert (result.rows, result.failed, (flows.folder / "all.csv").read_text("utf-8")) == (2, 1, "old")


def test_refused_rows_can_be_routed(flows):
    give(flows, 3)
    sql(flows, "create table t (id text check (id <> '1'), price text)")
    steps = TABLE % "" + "  id: t\n  on_error: route\n- write_file: good.csv\n" + FILE + "  from: t.errors"
    assert flows.run("- read_file: in.csv\n" + steps).status == "complete"
    good = (flows.folder / "good.csv").read_text("utf-8").split()[1:]
    assert (column(flows), good, appended(flows)) == (["0", "2"], ["0,1", "2,1"], ["1"])


def test_a_lookup_after_a_sink_sees_its_rows(flows):
    give(flows, 3)
    look = '- lookup_table: {db: "sqlite:///d.db", query: "select rowid as at from t where id = {id}"}'
    assert [row["at"] for row in flows.rows("- read_file: in.csv\n" + UPSERT + look)] == [1, 2, 3]


def test_steps_that_wait_for_a_held_sink_run_once_it_is_accepted(flows):
    later = '  id: stored\n- {read_table: {db: "sqlite:///d.db", table: t}, after: stored}\n' + FILE
    flow = flows.write("- read_file: in.csv\n" + UPSERT + later)
    give(flows, 30)
    windrow.run(flow)
    give(flows, 30, price="")
    assert "Left out, since stored was held back" in windrow.run(flow).warnings[0]
    assert appended(flows, "price") == ["1"] * 30
    windrow.accept(flow, yes=True)
    assert appended(flows, "price") == ["1"] * 30 + [None] * 30


def inbox(flows, sink=FILE):
    (flows.folder / "inbox").mkdir()
    for n in range(8):
        (flows.folder / "inbox" / f"{n}.csv").write_text(f"id\n{n}a\n{n}b\n", encoding="utf-8")
    move = '- dedupe: path\n- move_files: {path: "{path}", to: "done/{name}"}'
    return flows.write('- list_files: inbox\n- read_file: "{path}"\n' + sink + move)


def left_in_inbox(flows):
    return sorted(file.stem for file in (flows.folder / "inbox").iterdir())


@pytest.mark.parametrize(
    ("moment", "nth", "resume"),
    [("append", 1, False), ("delivery", 1, False), ("copy", 3, True), ("removal", 6, False)],
)
def test_an_inbox_is_emptied_once_whenever_the_kill_comes(flows, moment, nth, resume):
    flow = inbox(flows)
    assert killed(flow, moment, nth)
    assert windrow.run(flow, resume=resume).status == "complete"
    assert (appended(flows), left_in_inbox(flows)) == ([f"{n}{c}" for n in range(8) for c in "ab"], [])
    assert [(run.state, run.failed) for run in windrow.runs(flow)][-1] == ("complete", 0)


def test_files_stay_while_their_rows_wait(flows):
    flow = inbox(flows, "- write_file: all.csv\n")
    (flows.folder / "all.csv").write_text("old", encoding="utf-8")
    (flows.folder / "inbox" / "0.csv").write_text("id\n1,2,3\n", encoding="utf-8")
    assert "the rows were not all published" in windrow.run(flow).problems[-1]
    assert len(left_in_inbox(flows)) == 8


def test_a_file_stays_if_any_of_its_rows_was_refused(flows):
    sql(flows, "create table t (id text check (id not in ('1a', '1b', '2a')))")
    assert windrow.run(inbox(flows, TABLE % ", columns: id")).failed == 3
    assert left_in_inbox(flows) == ["1", "2"]


@pytest.mark.parametrize(
    "steps",
    ["- only_new: id\n" + TABLE % "", TABLE % "", TABLE % ", mode: insert_new, key: id, stop_at_known: true"],
)
def test_a_plain_run_after_a_kill_in_mid_publish_leaves_no_gap_and_no_duplicate(flows, steps):
    ids = give(flows, 30)
    flow = flows.write("- read_file: in.csv\n" + steps)
    assert killed(flow, "write", 2)
    assert column(flows) == ids[:10]
    (flows.folder / "in.csv").write_text("id,price\n" + "".join(f"{n},1\n" for n in ["new", *ids]), "utf-8")
    assert windrow.run(flow).status == "complete"
    assert column(flows) == [*ids, "new"]


@pytest.mark.parametrize("moment", [("write", 2), ("delivery", 1), ("append", 1)])
def test_targets_that_were_deleted_after_the_kill_get_all_rows(flows, moment):
    ids = give(flows, 30)
    flow = flows.write("- read_file: in.csv\n" + TABLE % "" + FILE)
    assert killed(flow, *moment)
    for file in (*flows.folder.glob("d.db*"), *flows.folder.glob("out.jsonl")):
        file.unlink()
    assert (windrow.run(flow).status, column(flows), appended(flows)) == ("complete", ids, ids)


def test_equal_rows_of_another_input_are_not_taken_for_those_of_the_killed_run(flows):
    first = give(flows, 30)
    flow = flows.write("- read_file: in.csv\n" + TABLE % "")
    assert killed(flow, "write", 2)
    second = give(flows, 30, first=20)
    windrow.run(flow)
    assert column(flows) == first + second


def test_a_killed_accept_is_finished_by_the_next_run(flows):
    flow = flows.write("- read_file: in.csv\n- only_new: id\n" + TABLE % "")
    ids = give(flows, 30)
    windrow.run(flow)
    ids += give(flows, 30, price="", first=30)
    assert windrow.run(flow).verdict == windrow.run(flow).verdict == "wrong"  # its keys are not known yet
    assert killed(flow, "write", 1, "accept")
    assert (windrow.run(flow).rows, column(flows)) == (0, ids)


def test_publishing_that_cannot_be_finished_gives_way_to_a_mended_flow(flows):
    ids = give(flows, 3)
    steps = "- read_file: in.csv\n" + TABLE % "" + '- run_sql: {db: "sqlite:///d.db", sql: "analyze %s"}'
    fails(flows.write(steps % "typo"))
    with pytest.raises(windrow.WindrowError, match="must finish first"):
        flows.run(steps % "typo")
    assert (flows.run(steps % "t").status, column(flows)) == ("complete", ids)
