"""`read_table` with `since`."""

from datetime import datetime, timedelta

import pytest
from support.databases import ALL, SQL
from support.jobs import stored
from support.publishing import killed

import windrow
from windrow.steps.sources import _since

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)
NOON = datetime(2024, 3, 5, 12)


@pytest.fixture(autouse=True)
def short_look_back(monkeypatch):
    monkeypatch.setattr(_since, "_AGAIN_ROWS", 2)


@pytest.fixture
def copy(flows, db):
    """Runs a flow that appends the table's new rows to a file. Returns the ids in that file."""

    def run(source="table: t, since: at", between="", status="complete", **options):
        steps = [f'- read_table: {{db: "{db.url}", {source}}}', between]
        run.result = flows.run(
            "\n".join([*steps, "- select: id", "- write_file: {path: out.csv, append: true}"]), **options
        )
        assert run.result.status == status, run.result.problems
        return ids(flows)

    return run


def ids(flows):
    return sorted(map(int, (flows.folder / "out.csv").read_text("utf-8-sig").split()[1:]))


def put(db, *rows, **options):
    db.load([dict(zip(("id", "at", "v"), (*row, "1"), strict=False)) for row in rows], **options)


@pytest.mark.parametrize(
    ("db", "is_time"),
    [("sqlite", False), ("mongodb", False), *((kind, True) for kind in ALL)],
    indirect=["db"],
)
def test_ties_late_commits_and_nulls_come_once(copy, db, is_time):
    def value(n):
        return NOON + timedelta(hours=n, milliseconds=5) if is_time else n

    put(db, *((n, value(n)) for n in range(1, 9)))
    assert copy() == [*range(1, 9)]
    put(db, (9, value(8)), (10, value(7)), (11, None), (12, value(9)))
    assert copy() == [*range(1, 13)]
    assert copy.result.steps["read_table"].rows_in < 8, "old rows need not be read"
    assert copy() == [*range(1, 13)]
    put(db, (13, value(2)))
    assert copy() == [*range(1, 14)]
    assert copy() == [*range(1, 14)]
    assert copy.result.steps["read_table"].rows_in < 8


@pytest.mark.parametrize("db", ["sqlite", "mariadb", "postgres", "mongodb"], indirect=True)
def test_a_row_comes_again_only_if_it_moved_or_changed_at_the_mark(copy, db):
    keyed = {"mode": "upsert", "key": "id"}
    put(db, (1, 1), (2, 2), (3, 3), **keyed)
    copy()
    put(db, (1, 4), (2, 2, "edited"), (3, 3, "edited"), **keyed)
    assert copy() == [1, 1, 2, 3, 3]


@pytest.mark.parametrize("db", SQL, indirect=True)
def test_a_query_with_equal_rows(copy, db):
    source = "query: 'select id, at from t where id > 0 -- all', since: at"
    put(db, (1, 1), (2, 2), (3, 3), (3, 3))
    assert copy(source) == [1, 2, 3, 3]
    put(db, (3, 3))
    assert copy(source) == [1, 2, 3, 3, 3]


@on_sqlite
@pytest.mark.parametrize("source", ["table: t", "query: 'select id, at, v, random() as noise from t'"])
@pytest.mark.parametrize("column", ["id", "at"])
def test_without_a_declared_key_an_edited_row_does_not_come_again(copy, db, source, column):
    source += f", since: {column}"
    put(db, *((n, NOON + timedelta(minutes=n)) for n in (2, 3, 4, 5)))
    copy(source)
    db.sql("update t set v = 'edited' where id < 5")
    put(db, (1, NOON))
    # The row at the mark of a time may have been edited within that second, and the noise says that it was.
    assert copy(source) == [1, 2, 3, 4, 5, *([5] if "noise" in source and column == "at" else [])]


@on_sqlite
def test_the_first_column_may_stop_and_begin_to_tell_rows_apart(copy, db):
    source = "query: 'select * from t order by v', since: at"
    put(db, (1, 1), (2, 2))
    copy(source)
    put(db, (2, 2, "0"), (4, None), (4, None))
    assert copy(source) == [1, 2, 2, 4, 4]
    db.sql("delete from t where id = 4 or v = '1' and id = 2")
    put(db, (5, 3), (6, None))
    assert copy(source) == [1, 2, 2, 4, 4, 5, 6]


@on_sqlite
def test_a_late_row_in_the_place_of_one_that_moved_on_is_new(copy, db):
    put(db, (1, 1), (2, 2))
    copy()
    db.sql("update t set at = 3 where id = 1")
    put(db, (3, 1))
    assert copy() == [1, 1, 2, 3]


@on_sqlite
def test_a_row_that_failed_comes_again_however_old_it_is(copy, db, flows):
    convert = "- convert: {column: v, to: integer}"
    put(db, (1, 1, "x"), *((n, n) for n in range(2, 7)))
    assert copy(between=convert, status="incomplete") == [*range(2, 7)]
    assert windrow.retry(flows.folder / "flow.yaml").failed == 1
    assert copy(between=convert, status="incomplete") == [*range(2, 7)]
    db.sql("update t set v = '1'")
    assert copy(between=convert) == [*range(1, 7)]


@on_sqlite
def test_only_publishing_moves_the_mark(copy, db, flows):
    put(db, (1, 1))
    copy()
    put(db, *((n, n) for n in range(2, 20)))
    flow = flows.folder / "flow.yaml"
    windrow.preview(flow)
    windrow.run(flow, plan=True)
    with pytest.raises(windrow.WindrowError, match="too high"):
        copy(between="- fail: {where: id = 19, message: too high, on_error: stop}")
    assert copy(between="- limit: 3") == [1, 2, 3, 4]
    assert killed(
        flows.write(flow.read_text().partition("steps:\n")[2].replace("- limit: 3", "")), "write", 2
    )
    assert copy() == [*range(1, 20)]


@on_sqlite
def test_the_rows_of_a_held_run_come_again_unless_it_is_accepted(db, flows):
    flow = flows.write(f'- read_table: {{db: "{db.url}", table: t, since: at}}\n- write_table: copy')

    def run_after(numbers, value):
        put(db, *((n, n, value) for n in numbers))
        return windrow.run(flow).status, stored(flows.folder, "select count(*), count(distinct id) from copy")

    assert run_after(range(50), "1") == ("complete", [(50, 50)])
    assert run_after(range(50, 100), None) == ("incomplete", [(50, 50)])
    assert run_after(range(100, 110), None) == ("incomplete", [(50, 50)])
    windrow.accept(flow)
    assert run_after([110], None) == ("complete", [(111, 111)])


@on_sqlite
def test_an_emptied_target_gets_all_rows_again(copy, db, flows):
    put(db, *((n, n) for n in range(6)))
    copy()
    (flows.folder / "out.csv").unlink()
    assert copy() == [*range(6)]


@on_sqlite
def test_mistakes_are_named(copy, db, flows):
    put(db, (1, 1))
    with pytest.raises(windrow.WindrowError, match='no column "att"'):
        copy("table: t, since: att")
    copy()
    with pytest.raises(windrow.WindrowError, match="no longer the key"):
        copy("table: t, since: id")
    for mode in ("sync", "replace"):
        sink = f"- write_table: {{table: u, mode: {mode}, key: id}}"
        assert '"read_table"' in flows.problems(f"- read_table: {{table: t, since: at}}\n{sink}")[0]
