"""An edit of the key or of a target's name repeats no row: the keys are found again, or the run is refused."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import windrow
from windrow.api.history import run_source
from windrow.flow.workspace import Workspace
from windrow.tables.databases.address import locate
from windrow.tables.databases.identity import whole_name

FILE = "write_file: {path: %s.csv, append: true}"
TABLE = "write_table: {db: 'sqlite:///%s.db', table: %s}"


def steps(rows, sieve="k", sink=FILE % "a", names="kpq"):
    listed = [dict(zip(names, row, strict=False)) for row in rows.split()]
    return f"- rows: {listed}\n- only_new: {sieve}\n- {sink}"


def lines(flows, name="a"):
    return " ".join((flows.folder / f"{name}.csv").read_text("utf-8-sig").replace(",", "").split()[1:])


def sql(flows, statement, name="d"):
    with closing(sqlite3.connect(flows.folder / f"{name}.db")) as db:
        return db.execute(statement).fetchall()


def test_other_compared_columns_repeat_nothing_and_miss_no_change_that_can_be_seen(flows):
    flows.run(steps("a11 b11"))
    for rows, compared in [("a11 b11", "p"), ("a21 b11", "p"), ("a21 b31", "q, p"), ("a22 b31", "q")]:
        flows.run(steps(rows, f"{{key: k, compare: [{compared}]}}"))
    assert lines(flows) == "a11 b11 a21 b31 a22"


def test_a_table_that_merges_is_brought_up_to_date_by_such_edits(flows):
    upsert = TABLE % ("d", "t, mode: upsert, key: k")
    for price, sieve in enumerate(["k", "{key: k, compare: p}", "[k, q]"]):
        flows.run(steps(f"a{price}1", sieve, upsert))
        assert sql(flows, "select p from t") == [(str(price),)]


@pytest.mark.parametrize("key", ["[k, p, q]", "k", "[p, k]", "[k, q]"])
def test_another_key_is_refused_until_it_is_changed_back_or_all_rows_are_asked_for(flows, key):
    flows.run(steps("a11", "[k, p]"))
    for _ in "12":
        with pytest.raises(windrow.RunError, match='known by "k, p"'):
            flows.run(steps("a11 b11", key))
    flows.run(steps("a11 b11", "[k, p]"))
    assert lines(flows) == "a11 b11"
    assert [flows.run(steps("a11 b11", key), full=full).rows for full in (True, False)] == [2, 0]


def test_a_renamed_key_column_is_the_same_key(flows):
    sink = TABLE % ("d", "t")
    flows.run(steps("a1", sink=sink))
    assert flows.run(steps("a1 b1", "id", sink, names=["id", "p"])).rows == 1


@pytest.mark.parametrize("move", [shutil.move, shutil.copy])
def test_a_file_is_known_under_another_name(flows, move):
    flows.run(steps("a"))
    for rows, old, new in [("a b", "a", "b"), ("a b c", "b", "a")]:
        move(flows.folder / f"{old}.csv", flows.folder / f"{new}.csv")
        flows.run(steps(rows, sink=FILE % new))
    assert lines(flows) == "a b c"


def test_another_file_is_not_taken_for_it(flows):
    flows.run(steps("a"))
    (flows.folder / "b.csv").write_text("k\nx\n", "utf-8")
    flows.run(steps("a", sink=FILE % "b"))
    (flows.folder / "a.csv").unlink()
    flows.run(steps("a", sink=FILE % "c"))
    assert (lines(flows, "b"), lines(flows, "c")) == ("x a", "a")


def test_a_file_that_was_renamed_and_edited_is_refused(flows):
    flows.run(steps("a b"))
    (flows.folder / "a.csv").rename(flows.folder / "b.csv").write_text("k\nb\na\n", "utf-8")
    with pytest.raises(windrow.RunError, match=r"may be .*a\.csv under a new name"):
        flows.run(steps("a b", sink=FILE % "b"))


def test_a_file_for_each_day_that_others_write_too_is_no_renamed_one(flows):
    flow = flows.write(steps("a", sink=FILE.replace("%s.csv", "'${day}.csv'")), top="params: {day: ''}")
    for day in ("mon", "tue"):
        (flows.folder / f"{day}.csv").write_text(f"k\n{day}\n", "utf-8")
        windrow.run(flow, params={"day": day})
        assert lines(flows, day) == f"{day} a"
        (flows.folder / f"{day}.csv").unlink()


def test_a_renamed_database_is_known_and_a_renamed_table_is_refused(flows):
    flows.run(steps("a", sink=TABLE % ("old", "t")))
    (flows.folder / "old.db").rename(flows.folder / "d.db")
    assert flows.run(steps("a b", sink=TABLE % ("d", "t"))).rows == 1
    sql(flows, "alter table t rename to u")
    with pytest.raises(windrow.RunError, match="t under a new name"):
        flows.run(steps("a b", sink=TABLE % ("d", "u")))
    assert sql(flows, "select k from u") == [("a",), ("b",)]


def test_a_filled_file_put_after_a_stop_is_refused(flows):
    stop = "- rows: [{k: a}]\n- write_table: {table: t, mode: insert_new, key: k, stop_at_known: true}"
    flows.run(stop)
    (flows.folder / "a.csv").write_text("k\na\n", "utf-8")
    with pytest.raises(windrow.RunError, match="no run has noted"):
        flows.run(f"{stop}\n- {FILE % 'a'}")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("mysql://h/d t", "mariadb://h:3306/other d.t", True),
        ("mysql://h/d t", "mysql://h/d other.t", False),
        ("postgresql://h/d t", "postgres://h/d public.t", True),
        ("postgresql://h/d?options=-csearch_path%3Ds t", "postgresql://h/d s.t", True),
        ("postgresql://h/d?options=-csearch_path%3Ds t", "postgresql://h/d t", False),
        ("mongodb://h/d t", "mongodb://h/d d.t", False),
    ],
)
def test_spellings_of_a_table(tmp_path, first, second, same):
    names = [
        whole_name(locate(url, Path(), Workspace(tmp_path)), table)
        for url, table in map(str.split, (first, second))
    ]
    assert (names[0] == names[1]) == same


def test_a_runs_source_shows_no_password(flows):
    flow = flows.write("- range: 1  # mysql://u:sekret@h/d")
    windrow.run(flow)
    assert "mysql://u:***@h/d" in run_source(flow)
