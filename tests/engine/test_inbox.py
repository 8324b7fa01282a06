"""A flow that moves its input away loses no failed row, and appends no row twice."""

import shutil
import zipfile

import polars as pl
import pytest
from support.flows import also_as_plugins
from support.jobs import stored
from support.publishing import killed

import windrow
from windrow.tables import frames

READ = "- read_file: {path: 'in/*.csv', file_column: file}\n"
LIST = "- list_files: {path: in, modified: true}\n- read_file: {path: '{path}', file_column: file}\n"
CONVERT = "- convert: {column: n, to: integer}\n"
TABLE = "- write_table: t\n"
MOVE = "- move_files: {path: 'in/{file}', to: 'done/{file}'}\n"
DELETE = "- dedupe: file\n- move_files: {path: 'in/{file}', action: delete}\n"


def deliver(flows, name, rows):
    (flows.folder / "in").mkdir(exist_ok=True)
    (flows.folder / "in" / name).write_text("id,n\n" + "\n".join(rows.split()) + "\n", encoding="utf-8")


def files(flows, folder="in"):
    return sorted(file.name for file in (flows.folder / folder).iterdir())


def ids(flows):
    return "".join(sorted(id for (id,) in stored(flows.folder, "select id from t")))


def two_files(flows, bad="d,oops"):
    deliver(flows, "1.csv", "a,1 b,2")
    deliver(flows, "2.csv", f"c,3 {bad} e,5 e,5")


@pytest.mark.parametrize("again", [windrow.retry, windrow.run])
@pytest.mark.parametrize(
    ("steps", "bad"),
    [
        (READ + CONVERT + TABLE + MOVE, "d,oops"),
        (READ + TABLE + DELETE, "d,4,4,4"),
        (LIST + CONVERT + TABLE + DELETE, "d,oops"),
        (READ + CONVERT + "- number_rows: at\n- derive: {loaded: now()}\n" + TABLE + MOVE, "d,oops"),
        (READ + CONVERT + "- write_table: {table: t, mode: upsert, key: [id]}\n" + MOVE, "d,oops"),
    ],
    ids=["move", "unreadable row", "listed", "cells that differ each time", "upsert"],
)
def test_a_file_with_a_failed_row_stays_until_it_is_corrected(flows, steps, bad, again):
    two_files(flows, bad)
    flow, twin = flows.write(steps), "" if "upsert" in steps else "e"
    result = windrow.run(flow)
    assert "2.csv stays where it is" in str(result.warnings)
    for each in (result, again(flow)):
        assert (each.failed, files(flows), ids(flows)) == (1, ["2.csv"], "abce" + twin)
    deliver(flows, "2.csv", "c,3 d,4 e,5 e,5")
    assert (again(flow).status, files(flows), ids(flows)) == ("complete", [], "abcde" + twin)


@also_as_plugins
def test_equal_rows_of_other_deliveries_are_appended(flows):
    two_files(flows)
    flow = flows.write(READ + CONVERT + "- write_table: {table: t, columns: [id, n]}\n" + MOVE)
    windrow.run(flow)
    deliver(flows, "1.csv", "a,1 c,3")
    deliver(flows, "2.csv", "c,3 c,3 e,5 e,5")
    assert (windrow.retry(flow).status, ids(flows)) == ("complete", "aabcccee")
    deliver(flows, "2.csv", "e,5")
    assert (windrow.run(flow).status, ids(flows)) == ("complete", "aabccceee")


def test_another_file_of_the_same_name_is_not_taken_for_the_one_that_stayed(flows):
    two_files(flows)
    flows.run(READ + CONVERT + TABLE + MOVE)
    deliver(flows, "2.csv", "c,3 x,1 y,2")
    flows.run(READ + CONVERT + TABLE + MOVE)
    assert ids(flows) == "abcceexy"


@pytest.mark.parametrize("total", ["", "- sql: select id, n, file from input order by id\n"])
def test_a_mended_flow_adds_only_the_failed_row(flows, total):
    two_files(flows)
    flows.run(READ + total + CONVERT + TABLE + MOVE)
    flow = flows.write(
        READ + total + "- replace: {column: n, find: oops, with: '4'}\n" + CONVERT + TABLE + MOVE
    )
    assert (windrow.run(flow).status, files(flows), ids(flows)) == ("complete", [], "abcdee")


def test_a_row_that_was_stored_in_part_gets_the_rest(flows):
    deliver(flows, "1.csv", "a,1;x;3")
    steps = READ + "- split: {column: n, by: ';', to_rows: true}\n%s" + CONVERT + TABLE + MOVE
    assert flows.run(steps % "").failed == 1
    flows.run(steps % "- replace: {column: n, find: x, with: '2'}\n")
    assert stored(flows.folder, "select n from t") == [(1,), (3,), (2,)]


def test_an_emptied_target_gets_all_rows_of_the_file_that_stayed(flows):
    two_files(flows)
    flow = flows.write(READ + CONVERT + "- write_file: {path: out.csv, append: true}\n" + MOVE)
    windrow.run(flow)
    (flows.folder / "out.csv").unlink()
    windrow.run(flow)
    assert len((flows.folder / "out.csv").read_text("utf-8").splitlines()) == 1 + 3


def test_all_files_stay_for_a_target_that_is_replaced(flows):
    two_files(flows)
    flow = flows.write(READ + CONVERT + "- write_table: {table: t, mode: replace}\n" + MOVE)
    windrow.run(flow)
    deliver(flows, "2.csv", "d,4")
    assert (windrow.retry(flow).status, files(flows), ids(flows)) == ("complete", [], "abd")


def test_an_archive_with_a_failed_row_stays(flows):
    (flows.folder / "in").mkdir()
    with zipfile.ZipFile(flows.folder / "in" / "a.zip", "w") as archive:
        archive.writestr("1.csv", "id,n\na,1\nb,x\n")
    for _ in range(2):
        flows.run(
            "- read_file: in/a.zip\n" + CONVERT + TABLE + "- move_files: {path: in/a.zip, action: delete}"
        )
        assert (files(flows), ids(flows)) == (["a.zip"], "a")


@pytest.mark.parametrize("moment", [("write", 1), ("delivery", 1), ("copy", 1), ("delivery", 2)])
def test_a_kill_repeats_nothing_and_numbers_no_file_twice(flows, moment):
    two_files(flows)
    shutil.copytree(flows.folder / "in", flows.folder / "done")
    flow = flows.write(READ + CONVERT + TABLE + MOVE)
    assert killed(flow, *moment)
    assert (windrow.run(flow).failed, files(flows), ids(flows)) == (1, ["2.csv"], "abcee")
    assert files(flows, "done") == ["1 (2).csv", "1.csv", "2.csv"]


def test_a_name_that_comes_each_day_keeps_every_file(flows):
    for rows in ("a,1 b,2", "a,1 b,2", "c,3 d,4"):
        deliver(flows, "1.csv", rows)
        assert flows.run(READ + TABLE + MOVE).status == "complete"
    assert (files(flows, "done"), ids(flows)) == (["1 (2).csv", "1 (3).csv", "1.csv"], "aabbcd")


@pytest.mark.parametrize(("existing", "again"), [("fail", windrow.retry), ("keep", windrow.run)])
def test_a_file_that_cannot_be_moved_is_appended_once(flows, existing, again):
    deliver(flows, "1.csv", "a,1 b,2")
    shutil.copytree(flows.folder / "in", flows.folder / "done")
    flow = flows.write(READ + TABLE + MOVE.replace("'}", f"', existing: {existing}}}"))
    for _ in range(2):
        windrow.run(flow)
    shutil.rmtree(flows.folder / "done")
    assert (again(flow).status, files(flows), ids(flows)) == ("complete", [], "ab")


def test_an_empty_inbox_is_no_fault_but_a_missing_one_is(flows):
    with pytest.raises(windrow.FlowError, match="No file matches"):
        flows.run(READ + CONVERT + TABLE + MOVE)
    deliver(flows, "1.csv", " ".join(f"a,{n}" for n in range(30)))
    results = [flows.run(READ + CONVERT + TABLE + MOVE) for _ in range(2)]
    assert [(each.status, each.rows) for each in results] == [("complete", 30), ("complete", 0)]
    with pytest.raises(windrow.FlowError, match="No file matches"):
        flows.run(READ + TABLE)


def test_a_file_that_was_moved_is_not_read_back_whole_to_see_what_stays(flows, monkeypatch):
    (flows.folder / "in").mkdir()
    (flows.folder / "in/a.csv").write_text("n,text\n1,x\n2,y\n", encoding="utf-8")
    read_whole = []
    monkeypatch.setattr(
        frames, "from_bytes", lambda data: read_whole.append(data) or pl.read_ipc_stream(data)
    )
    flows.run("""
        - read_file: {path: in/*.csv, file_column: file}
        - write_file: {path: out.csv, append: true}
        - move_files: {path: "in/{file}", to: "done/{file}"}
    """)
    assert (flows.folder / "done/a.csv").exists() and not read_whole
