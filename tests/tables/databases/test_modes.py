import random

import pytest
from support.databases import SQL

from windrow.errors import WindrowError
from windrow.steps.options import Columns

on_sql = pytest.mark.parametrize("db", SQL, indirect=True)


def items(*pairs):
    return [{"k": key, "v": value} for key, value in pairs]


DAY_ONE = items(("a", 1), ("b", 2), ("c", 3), ("d", 4))
DAY_TWO = items(("x", 7), ("y", 8), ("a", 10), ("b", 2), ("z", 9), ("c", 30))


def test_append_keeps_source_order_and_leaves_only_the_table(db):
    db.load(items(("z", 1), ("a", 2)), items(("m", 3)))
    run = db.load(items(("z", 1)))
    assert db.rows() == [("z", 1), ("a", 2), ("m", 3), ("z", 1)]
    assert (run.counts, run.deliveries[0].rows, db.tables()) == ({"new": 1}, 1, ["t"])


@pytest.mark.parametrize(
    ("options", "counts", "table"),
    [
        ({"mode": "upsert"}, {"new": 3, "changed": 2, "unchanged": 1}, "a10 b2 c30 d4 x7 y8 z9"),
        ({"mode": "insert_new"}, {"new": 3, "unchanged": 3}, "a1 b2 c3 d4 x7 y8 z9"),
        ({"mode": "insert_new", "stop_at_known": True}, {"new": 2}, "a1 b2 c3 d4 x7 y8"),
    ],
)
def test_day_two_overwrites_skips_or_stops(db, options, counts, table):
    db.load(DAY_ONE, mode="upsert", key="k")
    before = db.rows()
    assert db.load(DAY_TWO, key="k", dry=True, **options).counts == counts
    assert (db.rows(), db.tables()) == (before, ["t"])
    run = db.load(DAY_TWO, key="k", **options)
    assert run.counts == counts
    assert " ".join(f"{key}{value}" for key, value in sorted(db.rows())) == table
    assert (run.writer.wants([False]) is None) == ("stop_at_known" in options)


def test_a_known_key_is_found_after_many_new_ones(db):
    db.load(DAY_ONE, mode="upsert", key="k")
    run = db.load(items(*((f"n{n}", n) for n in range(100)), ("a", 10)), mode="upsert", key="k")
    assert (run.counts, len(db.rows())) == ({"new": 100, "changed": 1}, 104)


def test_keys_and_values_compare_exactly(db):
    keys = ["e", "E", "e ", "é", "ｅ", "😀", "😁", ""]
    assert db.load(items(*((key, "x") for key in keys)), mode="upsert", key="k").counts == {"new": 8}
    run = db.load(items(("E", "X"), ("e ", "x "), ("é", "x"), ("", None)), mode="upsert", key="k")
    assert run.counts == {"changed": 3, "unchanged": 1}
    assert dict(db.rows()) == dict.fromkeys(keys, "x") | {"E": "X", "e ": "x ", "": None}


@on_sql
def test_keys_compare_exactly_in_a_table_that_ignores_case(db):
    db.sql(f"create table t (k varchar(9) {'collate nocase' * (db.kind == 'sqlite')}, v varchar(9))")
    db.sql("insert into t values ('a', 'x'), ('b', 'x')")
    run = db.load(items(("A", "y"), ("a ", "y"), ("b", "X")), mode="upsert", key="k")
    assert run.counts == {"new": 2, "changed": 1}
    assert sorted(db.rows()) == [("A", "y"), ("a", "x"), ("a ", "y"), ("b", "X")]


@pytest.mark.parametrize("mode", ["upsert", "insert_new"])
def test_repeated_keys_act_as_one_write_at_a_time(db, mode):
    chance = random.Random(1)
    rows = [
        {"k": chance.choice("abcd"), "n": chance.randrange(3), "v": chance.choice([1, 2, None])}
        for _ in range(70)
    ]
    table, counts = {}, {"new": 0, "changed": 0, "unchanged": 0}
    for row in rows:
        key = row["k"], row["n"]
        fate = (
            "new"
            if key not in table
            else "changed"
            if mode == "upsert" and table[key] != row["v"]
            else "unchanged"
        )
        counts[fate] += 1
        table[key] = table[key] if fate == "unchanged" else row["v"]
    for dry in (True, False):
        run = db.load(rows[:9], rows[9:], mode=mode, key=["k", "n"], dry=dry)
        assert {name: run.counts[name] for name in counts} == counts
    assert set(db.rows()) == {(*key, value) for key, value in table.items()}


def test_a_new_column_changes_a_known_row(db):
    db.load([{"k": "a"}, {"k": "b"}], mode="upsert", key="k")
    assert db.load(items(("a", 1), ("b", None)), mode="upsert", key="k").counts == {
        "changed": 1,
        "unchanged": 1,
    }
    assert sorted(db.read().rows()) == [("a", 1), ("b", None)]


def test_a_null_key_fails_its_row(db):
    run = db.load(items(("a", 1), (None, 2)), [{"v": 3}], mode="upsert", key="k")
    assert run.failures == dict.fromkeys([2, 3], 'column "k" is empty, but is the key')
    assert db.rows() == [("a", 1)]


def test_long_keys(db):
    keys = ["http://x.example/" + "长" * 800 + end for end in "ab"]
    db.load(items(("short", 0)), items((keys[0], 1)), mode="upsert", key="k")
    run = db.load(items((keys[0], 1), (keys[1], 2), ("SHORT", 0)), mode="upsert", key="k")
    assert (run.counts, run.failures) == ({"new": 2, "unchanged": 1}, {})


def test_a_table_for_each_value(db):
    odd = '1"`; drop table t --%s:x'
    rows = [{"y": year, "v": n} for n, year in enumerate(["2023", odd, None, "2023", "a", "A", "长" * 60])]
    run = db.load(rows[:3], rows[3:], table="sales_{y}", mode="replace")
    assert list(run.failures) == [3]
    assert [each.rows for each in run.deliveries] == [2, 1, 1, 1, 1]
    assert db.rows("sales_2023") == [("2023", 0), ("2023", 3)]
    assert db.rows(f"sales_{odd}") == [(odd, 1)]
    assert len(db.tables()) == 5


def test_columns_are_chosen_and_renamed(db):
    options = {"columns": {"名称": "name", "n": "n"}, "mode": "upsert", "key": "名称", "index": "n"}
    db.load([{"x": 0, "n": 1, "名称": "青禾"}], **options)
    assert db.read().to_dicts() == [{"name": "青禾", "n": 1}]


def test_replace_shows_nothing_until_it_is_published(db):
    db.load(DAY_ONE)
    run = db.start(mode="replace")
    run.push([{"name": "new"}])
    assert len(db.rows()) == 4
    run.finish()
    run.kill().finish()  # as after a kill in the middle of publishing
    assert (db.rows(), db.tables()) == ([("new",)], ["t"])


def test_replace_waits_after_failed_rows_until_accepted(db):
    db.load(DAY_ONE)
    runs = [db.start(mode="replace"), db.start(mode="replace")]
    for number, run in enumerate(runs):
        run.push(items(("new", number)))
        run.failures[9] = "failed in another step"
        (delivery,) = run.finish().deliveries
    assert (len(db.rows()), db.tables()) == (4, ["t", delivery.waiting])
    with pytest.raises(WindrowError, match="are gone"):
        runs[0].then("accept")
    assert runs[1].then("accept")[0].waiting is None
    assert (db.rows(), db.tables()) == ([("new", 1)], ["t"])


def test_an_empty_replace_keeps_the_table_until_accepted(db):
    db.load(DAY_ONE)
    run = db.load(mode="replace", inputs=[Columns(("k", "v"))])
    assert run.deliveries[0].waiting and len(db.rows()) == 4
    run.then("accept")
    assert (db.rows(), db.tables()) == ([], ["t"])


def test_an_empty_run_creates_a_table_that_takes_any_type_later(db):
    db.load(inputs=[Columns(("k", "v"))])
    assert (db.tables(), db.rows()) == (["t"], [])
    db.load(items(("a", 1)))
    assert db.rows() == [("a", 1)]


def test_discard_removes_what_was_staged(db):
    db.load(DAY_ONE)
    run = db.start(mode="replace")
    run.push(DAY_TWO)
    run.writer.close()
    run.then("discard")
    assert (len(db.rows()), db.tables()) == (4, ["t"])


@on_sql
@pytest.mark.parametrize("extra", [{}, {"more": "x"}])
def test_replace_keeps_indexes_views_and_the_key(db, extra):
    db.load(DAY_ONE, mode="upsert", key="k")
    db.sql("create index by_v on t (v)", "create view seen as select k from t")
    run = db.load([row | extra for row in items(("n", 1), ("n", 2), ("N", 3))], mode="replace")
    assert list(run.failures) == [2]
    run.then("accept")
    assert sorted(db.sql("select * from seen")) == [("N",), ("n",)]
    db.sql("drop index by_v" + " on t" * (db.kind == "mariadb"))


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_replace_keeps_grants_when_the_columns_change(db):
    db.load(DAY_ONE)
    db.sql("grant select on t to public")
    db.load([{"other": 1}], mode="replace")
    assert db.sql("select has_table_privilege('public', 't', 'select'), * from t") == [(True, 1)]


@on_sql
def test_replace_keeps_a_definition_that_someone_wrote(db):
    db.sql("create table t (k varchar(9) primary key, v integer check (v > 0), note varchar(9) default 'x')")
    db.sql("insert into t (k) values ('old')")
    run = db.load(items(("a", "1"), ("b", "-1")), mode="replace")
    assert list(run.failures) == [2]
    run.then("accept")
    assert (db.rows(), db.tables()) == ([("a", 1, "x")], ["t"])


@on_sql
def test_replace_refuses_a_table_that_others_refer_to(db):
    db.sql("create table t (v integer primary key)", "insert into t values (1)")
    db.sql("create table child (v integer, foreign key (v) references t (v) on delete cascade)")
    with pytest.raises(WindrowError, match="child refers to its rows"):
        db.load([{"v": 2}], mode="replace")


@pytest.mark.parametrize("mode", ["append", "replace", "upsert"])
def test_a_plan_creates_nothing(db, mode):
    run = db.load(DAY_ONE, mode=mode, key="k", dry=True)
    assert run.counts == {"new": 4}
    assert any('Would create table "t"' in warning for warning in run.warnings)
    assert {each.name for each in db.folder.iterdir()} <= {"scratch"}  # the run's own folder
    assert db.tables() == []


@on_sql
@pytest.mark.parametrize(("mode", "new"), [("append", 3), ("replace", 5)])
def test_a_plan_foresees_what_a_unique_key_refuses(db, mode, new):
    db.load(DAY_ONE, mode="upsert", key="k")
    before, batches = (
        db.rows(),
        (items(("a", 1), ("x", 2), ("x", 3)), items(("x", 4), ("b", 5), ("y", 6), ("z", 7))),
    )
    plan = db.load(*batches, mode=mode, dry=True)
    assert (db.rows(), db.tables()) == (before, ["t"])
    assert plan.counts["new"] == db.load(*batches, mode=mode).counts["new"] == new


@pytest.mark.parametrize("db", ["mariadb", "postgres"], indirect=True)
def test_a_plan_names_what_it_would_alter(db):
    db.sql(
        "create table t (k varchar(9), v varchar(2))",
        "insert into t values ('a', 'x'), ('b', 'x'), ('c', 'x')",
    )
    rows = [{"k": "a", "v": "long"}, {"k": "b", "v": "x", "w": 1}, {"k": "c", "v": "x"}, {"k": "d", "v": "x"}]
    plan = db.load(rows, mode="upsert", key="k", dry=True)
    assert [warning.split()[1] for warning in plan.warnings] == ["add", "change", "index"]
    assert db.rows() == [("a", "x"), ("b", "x"), ("c", "x")]
    assert (
        plan.counts
        == db.load(rows, mode="upsert", key="k").counts
        == {"new": 1, "changed": 2, "unchanged": 1}
    )


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_two_steps_share_a_file(db):
    first, second = db.start(table="one"), db.start(table="two", mode="upsert", key="k")
    for rows in (DAY_ONE, DAY_TWO):
        first.push(rows)
        second.push(rows)
    first.finish()
    second.finish()
    assert (len(db.rows("one")), len(db.rows("two")), db.tables()) == (10, 7, ["one", "two"])


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_typed_schema_is_followed(db):
    db.sql("create schema stage")
    db.load(DAY_ONE, table="stage.t", mode="replace")
    assert db.sql("select count(*) from stage.t") == [(4,)]
    assert db.read(table="stage.t").height == 4
