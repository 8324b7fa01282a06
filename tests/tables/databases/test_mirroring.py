"""`sync` and `history`, and what a sink that stores by key says that it changed."""

import json
from datetime import datetime
from itertools import pairwise
from unittest.mock import patch

import pytest
from support.databases import ALL, Db
from support.sites import Reply

import windrow
from windrow.engine.runtime.stages.held import HeldStage

on_sql = pytest.mark.parametrize("db", ["sqlite", "mariadb", "postgres"], indirect=True)
on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)
# For what the SQL databases all do by the same code.
on_each_store = pytest.mark.parametrize("db", ["sqlite", "mongodb"], indirect=True)
both_modes = pytest.mark.parametrize("mode", ["sync", "history"])


@pytest.fixture(params=[kind for kind in ALL if kind != "pgbouncer"])
def db(request, tmp_path):
    return Db(request.param, tmp_path, request)


@pytest.fixture
def day(flows, db):
    """Runs a flow of these rows into the table. Its result has the changes."""

    def run(rows, mode="history", key="k", options="", before="", after="- limit: {from: t.changes}"):
        (flows.folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        sink = f'{{id: t, db: "{db.url}", table: t, mode: {mode}, key: {key}, {options}}}'
        steps = ["- read_file: rows.jsonl", before, f"- write_table: {sink}", after]
        return flows.run("\n".join(steps), keep_rows=True)

    return run


def pairs(**values):
    return [{"k": k, "v": v} for k, v in values.items()]


def current(db, *columns):
    rows = db.read()
    rows = rows.filter(rows["valid_to"].is_null()) if "valid_to" in rows.columns else rows
    return sorted(rows.select(columns or ("k", "v")).rows())


def changes(result):
    assert result.status == "complete", result.problems
    return [tuple(row.values()) for row in result.dicts()]


@both_modes
@pytest.mark.parametrize("db", ALL, indirect=True)
def test_new_changed_and_gone_rows_are_an_output(day, db, mode):
    assert changes(day(pairs(a=1, b=2), mode)) == [("new", "a", 1, None), ("new", "b", 2, None)]
    result = day(pairs(a=5, c=None), mode)
    assert result.dicts() == [
        {"change": "changed", "k": "a", "v": 5, "v_old": 1},
        {"change": "new", "k": "c", "v": None, "v_old": None},
        {"change": "gone", "k": "b", "v": None, "v_old": 2},
    ]
    assert result.steps["t"].counters == {"new": 1, "changed": 1, "gone": 1}
    assert changes(day(pairs(a=5, c=None), mode)) == []
    assert (current(db), db.tables()) == ([("a", 5), ("c", None)], ["t"])


def test_versions_follow_each_other_and_a_key_may_come_back(day, db):
    for rows in (pairs(a=1, b=1), pairs(a=2), pairs(a=None, b=1), pairs(a=1, b=1)):
        assert day(rows).status == "complete"
    versions = db.read().sort("k", "valid_from")
    a, b = (versions.filter(k=k).select("v", "valid_from", "valid_to").rows() for k in "ab")
    assert [v for v, _, _ in a] == [1, 2, None, 1]
    assert all(first[1] < first[2] == second[1] for first, second in pairwise(a))
    assert b == [(1, a[0][1], a[1][1]), (1, a[2][1], None)]
    assert abs(datetime.now() - a[0][1]).total_seconds() < 1800


@pytest.mark.parametrize("mode", ["upsert", "history"])
@on_each_store
def test_only_the_last_row_of_a_key_counts(day, db, mode):
    rows = [*pairs(a=1, b=1), *pairs(a=2)]
    assert changes(day(rows, mode)) == [("new", "b", 1, None), ("new", "a", 2, None)]
    again = day(rows, mode)
    assert (changes(again), len(db.rows())) == ([], 2)
    assert "same key" in again.warnings[0]


@both_modes
def test_case_and_spaces_tell_keys_and_values_apart(day, db, mode):
    day(pairs(**{"e": "x", "E": "x", "e ": "x", "é": "x"}), mode)
    assert changes(day(pairs(**{"e": "X", "e ": "x ", "é": "x"}), mode)) == [
        ("changed", "e", "X", "x"),
        ("changed", "e ", "x ", "x"),
        ("gone", "E", None, "x"),
    ]
    assert current(db) == [("e", "X"), ("e ", "x "), ("é", "x")]


@both_modes
def test_keys_and_values_of_any_type_are_found_again(day, db, mode):
    typed = '- derive: {d: "cast(d as date)", m: "cast(m as decimal(12, 2))"}'
    rows = [{"d": f"2024-03-0{n}", "m": f"{n}.10", "f": n / 10 + 0.2, "j": {"n": [n]}} for n in (1, 2, 3)]
    day(rows, mode, "[d, m, f]", before=typed)
    assert [each[0] for each in changes(day(rows[1:], mode, "[d, m, f]", before=typed))] == ["gone"]
    assert len(current(db, "f")) == 2


@on_sql
@both_modes
def test_a_key_that_the_server_spells_its_own_way_is_not_gone(day, db, mode):
    kind = {"postgres": "uuid", "mariadb": "char(40)"}.get(db.kind, "text collate nocase")
    db.sql(f"create table t (k {kind}, v int)")
    ids = [f"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A1{n}" + " " * (db.kind == "mariadb") for n in range(3)]
    day([{"k": k, "v": n} for n, k in enumerate(ids)], mode)
    day([{"k": k, "v": n} for n, k in enumerate(ids[:2])], mode)
    assert current(db, "v") == [(0,), (1,)]


def test_a_new_column_makes_a_version_and_one_that_is_left_out_is_kept(day, db):
    day(pairs(a=1, b=1))
    day([{"k": "a", "v": 1, "w": "x"}, {"k": "b", "v": 1}])
    assert len(db.rows()) == 3
    day(pairs(a=2, b=1))
    assert (current(db, "k", "v", "w"), len(db.rows())) == ([("a", 2, "x"), ("b", 1, None)], 4)


def test_an_upserted_table_can_begin_a_history_but_not_go_back(day, db):
    day(pairs(a=1, b=1, c=1), "upsert")
    assert changes(day(pairs(a=2, b=1))) == [("changed", "a", 2, 1), ("gone", "c", None, 1)]
    rows = db.read()
    assert (rows.height, rows["valid_from"].null_count()) == (4, 0)
    assert (rows["valid_from"] < rows["valid_to"]).all()
    for mode in ("upsert", "sync"):
        with pytest.raises(windrow.WindrowError, match="keeps a history"):
            day(pairs(a=3), mode)
    assert current(db) == [("a", 2), ("b", 1)]


@on_sql
def test_a_users_table_with_one_row_for_a_key_is_left_alone(day, db):
    db.sql("create table t (k varchar(9) primary key, v int)")
    with pytest.raises(windrow.WindrowError, match=r"unique index \(k\)"):
        day(pairs(a=1))
    assert db.read().columns == ["k", "v"]


@pytest.mark.parametrize("db", ["mariadb", "postgres"], indirect=True)
def test_runs_within_one_second_keep_their_order_in_whole_seconds(day, db):
    time = "datetime" if db.kind == "mariadb" else "timestamptz(0)"
    db.sql(
        f"create table t (k varchar(9), v int, valid_from {time}, valid_to {time}, unique (k, valid_from))"
    )
    for v in range(3):
        assert day(pairs(a=v)).status == "complete"
    rows = db.read().sort("valid_from")
    assert rows["v"].to_list() == [0, 1, 2]
    assert rows["valid_to"].to_list() == [*rows["valid_from"][1:], None]


@pytest.mark.parametrize(("mode", "part"), [("sync", "{city: [济南, 泰安]}"), ("history", "city")])
def test_only_rows_within_the_part_can_be_gone(day, db, mode, part):
    rows = [{"k": k, "city": city} for k, city in enumerate(["济南", "济南", "青岛", "济南 "])]
    day(rows, mode)
    assert changes(day(rows[:1], mode, options=f"within: {part}")) == [("gone", 1, None, "济南")]
    assert current(db, "k") == [(0,), (2,), (3,)]


@pytest.mark.parametrize("db", ["mongodb"], indirect=True)
@pytest.mark.parametrize("part", ["d", "{d: '2025-01-02'}"])
def test_a_day_is_a_part_where_it_is_stored_as_midnight(day, db, part):
    rows = [{"k": k, "d": f"2025-01-0{d}"} for k, d in enumerate([1, 2, 2])]
    typed = "- convert: {column: d, to: date}"
    day(rows, "sync", before=typed)
    assert day(rows[1:2], "sync", before=typed, options=f"within: {part}").status == "complete"
    assert current(db, "k") == [(0,), (1,)]


@on_sqlite
def test_rows_that_all_lie_outside_the_part_are_noticed(day, db):
    rows = [{"k": 1, "city": "济南市"}, {"k": 2, "city": "泰安"}]
    assert "spelling" in day(rows, "sync", options="within: {city: 济南}").warnings[0]
    result = day(rows[:1], "sync", options="within: {city: 泰安}")
    assert (result.verdict, len(db.rows())) == ("wrong", 2)
    assert '"within"' in result.problems[0]


@on_sql
def test_a_row_may_take_a_unique_value_from_one_that_is_gone(day, db):
    db.sql("create table t (k varchar(9) primary key, v int unique check (v > 0))")
    day(pairs(a=1, b=2, c=3), "sync")
    result = day(pairs(A=1, b=3, d=-1), "sync")
    assert (current(db), [each.input["k"] for each in result.failures()]) == ([("A", 1), ("b", 3)], ["d"])
    assert result.steps["t"].counters == {"new": 1, "changed": 1, "gone": 2}
    assert sorted((row["k"], row["change"]) for row in result.dicts()) == [
        ("A", "new"),
        ("a", "gone"),
        ("b", "changed"),
        ("c", "gone"),
    ]


@on_sql
def test_a_new_version_keeps_columns_with_a_plain_default_but_not_those_with_a_clock(day, db):
    time = "timestamp" if db.kind == "postgres" else "datetime"
    db.sql(
        "create table t (k varchar(9), v int, note varchar(9) default 'it''s (x)', n int not null default -1,"
        f" seen {time} default current_timestamp)"
    )
    day(pairs(a=1))
    db.sql("update t set note = 'mine', n = 7, seen = '2001-01-01 00:00:00'")
    day(pairs(a=2, b=1))
    assert current(db, "k", "note", "n") == [("a", "mine", 7), ("b", "it's (x)", -1)]
    assert all(seen.year > 2001 for (seen,) in current(db, "seen"))


@on_each_store
def test_a_key_that_was_stored_twice_gets_one_current_version(day, db):
    db.load([*pairs(a=1), *pairs(a=2)])
    day(pairs(a=2))
    assert current(db) == [("a", 2)]


@on_sqlite
@both_modes
def test_a_row_without_a_key_makes_the_run_wait(day, db, mode, flows):
    day(pairs(a=1, b=1), mode)
    result = day([*pairs(a=2), {"k": None, "v": 1}], mode, after="")
    assert (result.verdict, result.failed, current(db)) == ("missing", 1, [("a", 1), ("b", 1)])
    with pytest.raises(windrow.WindrowError, match="1 row would count as gone"):
        windrow.accept(flows.folder / "flow.yaml")
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert current(db) == [("a", 2)]


@on_sqlite
def test_a_first_run_publishes_what_it_has(day, db):
    assert day([*pairs(a=2), {"k": None, "v": 1}], "sync").verdict == "missing"
    assert current(db) == [("a", 2)]


@on_sqlite
@both_modes
def test_mass_disappearance_is_a_doubt_until_it_is_usual(day, db, mode, flows):
    def listing(first):
        return [{"k": k, "v": 1} for k in range(first, first + 20)]

    day(listing(0), mode)
    assert day(listing(8), mode).status == "complete"
    result = day(listing(24), mode)
    assert (result.verdict, result.rows, current(db)[0]) == ("wrong", 0, (8, 1))
    assert "16 of the 20 rows" in result.problems[0]
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert current(db)[0] == (24, 1)
    assert day(listing(40), mode).status == "complete"


@both_modes
@on_each_store
def test_a_run_without_rows_removes_nothing_until_it_is_accepted(day, db, mode, flows):
    day(pairs(a=1), mode)
    assert (day(pairs(a=1), mode, before="- filter: v > 1").verdict, current(db)) == ("wrong", [("a", 1)])
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert not db.rows() if mode == "sync" else not current(db)


@on_sqlite
def test_a_new_limit_is_a_doubt_and_a_standing_one_is_not(day, db, flows):
    day(pairs(a=1, b=1, c=1), "sync")
    assert "cut the rows short" in day(pairs(a=1, b=1, c=1), "sync", before="- limit: 2").problems[0]
    assert len(db.rows()) == 3
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert day(pairs(d=1, a=1, b=1), "sync", before="- limit: 2").status == "complete"
    assert current(db) == [("a", 1), ("d", 1)]


@on_sqlite
def test_a_row_that_failed_into_a_file_of_rejects_is_not_gone(day, db):
    steps = {
        "before": "- derive: {v: cast(v as integer)}",
        "after": "- write_file: {from: derive.errors, path: bad.csv}",
    }
    day(pairs(a="1", b="2", c="x"), "sync", **steps)
    result = day(pairs(a="1", b="x"), "sync", **steps)
    assert (result.verdict, current(db, "k")) == ("missing", [("a",), ("b",)])


@pytest.mark.parametrize(
    "step", ["only_new: k", "write_table: {table: u, mode: insert_new, key: k, stop_at_known: true}"]
)
def test_steps_that_give_only_new_rows_are_refused_before_a_sync(flows, step):
    (problem,) = flows.problems(
        f"- rows: [{{k: 1}}]\n- {step}\n- write_table: {{table: t, mode: sync, key: k}}"
    )
    assert "would count as gone" in problem


@pytest.mark.parametrize("db", ["mariadb", "postgres"], indirect=True)
def test_a_row_that_cannot_be_deleted_fails_alone(day, db):
    db.sql(
        "create table t (k int primary key, v int)",
        "create table u (k int, foreign key (k) references t (k))",
    )
    day([{"k": k, "v": 1} for k in (1, 2, 3)], "sync")
    db.sql("insert into u values (2)")
    result = day([{"k": 1, "v": 1}], "sync")
    assert (result.failed, result.dicts()[0]["k"], current(db, "k")) == (1, 3, [(1,), (2,)])
    assert "cannot be removed" in result.failures()[0].cause


@on_sqlite
def test_a_day_without_changes_empties_the_file_of_changes(day, flows):
    for rows in (pairs(a=1), pairs(a=1)):
        result = day(rows, "upsert", after="- write_file: {from: t.changes, path: changes.csv}")
    assert result.status == "complete"
    assert "new" not in (flows.folder / "changes.csv").read_text("utf-8")


@on_sqlite
def test_a_plan_and_a_preview_change_nothing(day, db, flows):
    day(pairs(a=1, b=1, c=1), "upsert")
    (flows.folder / "rows.jsonl").write_text('{"k": "a", "v": 2}\n{"k": "b", "v": 1}\n')
    flow = flows.write(f"""
        - read_file: rows.jsonl
        - write_table: {{id: t, db: "{db.url}", table: t, mode: history, key: k}}
        - filter: {{from: t.changes, where: "v_old is null"}}
    """)
    assert windrow.run(flow, plan=True).steps["t"].counters == {"changed": 1, "unchanged": 1, "gone": 1}
    assert windrow.preview(flow).dicts()[0] == {"change": "new", "k": "a", "v": 2, "v_old": None}
    assert db.rows() == [("a", 1), ("b", 1), ("c", 1)]


def test_pages_that_were_not_asked_for_are_a_doubt(flows, serve):
    site = serve({"/1": "<li>a<li>b</li><a href=/2>next</a>", "/2": "<li>c<li>d</li>"})

    def run(pages):
        return flows.run(f"""
            - fetch: {{url: "{site.url}/1", next: a, max_pages: {pages}}}
            - extract: {{each: li, fields: {{k: "::text"}}, keep: []}}
            - write_table: {{table: t, mode: sync, key: k}}
        """)

    run(5)
    assert "cut the rows short" in run(1).problems[0]
    site.routes["/2"] = "<li>c</li>"
    result = run(9)
    assert (result.status, result.steps["write_table"].counters["gone"]) == ("complete", 1)


@on_sqlite
@both_modes
def test_a_retry_publishes_what_waited(flows, db, serve, mode):
    site = serve({"/1": "<p>1", "/2": "<p>2", "/3": "<p>3"})

    def run(last):
        return flows.run(f"""
            - range: {{start: 1, end: {last}, into: k}}
            - fetch: "{site.url}/{{k}}"
            - extract: {{v: p}}
            - write_table: {{id: t, db: "{db.url}", table: t, mode: {mode}, key: k, columns: [k, v]}}
            - write_file: {{from: t.changes, path: changes.csv, append: true}}
        """)

    run(3)
    site.routes |= {"/1": "<p>9", "/2": Reply("", 404)}
    assert (run(2).verdict, len(current(db))) == ("missing", 3)
    site.routes["/2"] = "<p>2"
    assert windrow.retry(flows.folder / "flow.yaml").status == "complete"
    assert current(db) == [(1, "9"), (2, "2")]
    assert (flows.folder / "changes.csv").read_text("utf-8").split()[4:] == ["changed,1,9,1", "gone,3,,3"]


@on_sqlite
def test_a_retry_of_an_upsert_gives_only_the_changes_that_were_missing(flows, db, serve):
    site = serve({"/1": "<p>1", "/2": Reply("", 404)})
    flows.run(f"""
        - range: {{start: 1, end: 2, into: k}}
        - fetch: "{site.url}/{{k}}"
        - write_table: {{id: t, db: "{db.url}", table: t, mode: upsert, key: k, columns: k}}
        - write_file: {{from: t.changes, path: changes.csv, append: true}}
    """)
    site.routes["/2"] = "<p>2"
    assert windrow.retry(flows.folder / "flow.yaml").status == "complete"
    assert (flows.folder / "changes.csv").read_text("utf-8").split()[1:] == ["new,1", "new,2"]


@on_sqlite
def test_accepting_a_stopped_run_removes_nothing(day, db, flows):
    day(pairs(a=1, b=1, c=1), "sync")
    real = HeldStage._process

    def stopping(stage, rows, index):
        stage.run.stopping = True
        return real(stage, rows, index)

    sink = f'- write_table: {{db: "{db.url}", table: t, mode: sync, key: k}}'
    with patch.object(HeldStage, "_process", stopping), pytest.raises(windrow.WindrowError, match="stopped"):
        flows.run(f"- rows: {pairs(a=2, b=2)}\n{sink}", batch_rows=1)
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert current(db) == [("a", 2), ("b", 1), ("c", 1)]


@on_sqlite
def test_tables_named_by_a_cell_and_columns_under_other_names(flows, db):
    def run(rows):
        options = "table: 't_{y}', mode: sync, key: k, columns: {k: id, change: note}"
        return flows.rows(f"""
            - rows: {rows}
            - write_table: {{id: t, db: "{db.url}", {options}}}
            - select: {{from: t.changes, columns: [change_2, k, change_old, y]}}
        """)

    run([{"k": k, "change": "x", "y": y} for k, y in ((1, "a"), (2, "a"), (3, "b"))])
    assert run([{"k": 1, "change": "x", "y": "a"}]) == [
        {"change_2": "gone", "k": 2, "change_old": "x", "y": "a"}
    ]
    assert (db.rows("t_a"), db.rows("t_b")) == ([(1, "x")], [(3, "x")])
