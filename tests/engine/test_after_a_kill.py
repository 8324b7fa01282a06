"""A plain run after one that was killed or incomplete leaves no gap and no duplicate."""

import sqlite3
from contextlib import closing

import pytest
from support.publishing import killed
from support.sites import Reply

import windrow
from windrow.engine.history.stored_run import StoredRun

EARLY_TABLE = "- write_table: {table: t, as_it_goes: true}"
STOPS = {
    "only_new": "- only_new: {key: k, stop: true}\n%s\n- write_table: {table: t, columns: [k]%s}",
    "stop_at_known": "%s\n- write_table: {table: t, columns: [k], mode: insert_new, key: k, stop_at_known: true%s}",
}


def stored(flows, column="k"):
    with closing(sqlite3.connect(flows.folder / ".windrow/workspace.db")) as db:
        return sorted(int(value) for (value,) in db.execute(f"select {column} from t"))


def run_until(flow, rows, also=lambda: True):
    def stop(progress):
        if progress.seconds > 0.4 and progress.rows >= rows and also():
            raise KeyboardInterrupt

    with pytest.raises(windrow.RunError, match="stopped"):
        windrow.run(flow, progress=stop)


@pytest.mark.parametrize("stop", STOPS)
def test_a_list_is_read_past_what_a_killed_run_wrote(flows, stop):
    steps = "- range: {start: %s, end: 1, step: -1, into: k}\n" + STOPS[stop] % ("", ", as_it_goes: true")
    flows.run(steps % 30)
    assert killed(flows.write(steps % 70), "write", 4)
    assert 40 < len(stored(flows)) < 70
    flows.run(steps % 72)
    assert stored(flows) == list(range(1, 73))


@pytest.mark.parametrize(("moment", "nth"), [("write", 1), ("write", 4), ("append", 2)])
def test_two_targets_that_were_written_as_it_went_each_end_with_every_row(flows, moment, nth):
    flow = flows.write(f"""
        - range: {{end: 12, into: k}}
        - only_new: k
        - range: {{start: "{{k}}0", end: "{{k}}2", into: n}}
        {EARLY_TABLE}
        - delay: 0.01
        - write_file: {{path: out.txt, column: n, append: true, as_it_goes: true}}
    """)
    assert killed(flow, moment, nth)
    assert windrow.run(flow).status == "complete"
    wanted = [10 * k + n for k in range(1, 13) for n in range(3)]
    assert (
        stored(flows, "n")
        == sorted(map(int, (flows.folder / "out.txt").read_text("utf-8").split()))
        == wanted
    )


@pytest.mark.parametrize("sink", ["- write_table: t", EARLY_TABLE])
def test_a_target_that_is_deleted_after_a_run_was_killed_with_no_new_row_gets_all_rows(flows, sink):
    flow = flows.write(f"- range: {{end: 9, into: k}}\n- only_new: k\n{sink}")
    windrow.run(flow)
    assert killed(flow, "checkpoint", 2)
    (flows.folder / ".windrow/workspace.db").unlink()
    assert windrow.run(flow).rows == 9


def test_an_endless_flow_keeps_its_seen_keys_until_its_target_is_emptied(flows):
    steps = "- range: {}\n- delay: 0.002\n- derive: {k: value %% %s}\n- dedupe: k\n- write_table: t"
    assert killed(flows.write(steps % 7), "write", 1)
    run_until(flows.write(steps % 9), 1, lambda: len(stored(flows)) >= 9)
    assert stored(flows) == list(range(9))
    (flows.folder / ".windrow/workspace.db").unlink()
    run_until(flows.write(steps % 9), 9)
    assert stored(flows) == list(range(9))


@pytest.fixture
def board(serve):
    """Ten records a page, the newest first, under those that are pinned."""

    def page(request):
        number = int(request.query.get("p", 1))
        if number == site.broken_page:
            return Reply("", 500)
        shown = [*site.pinned, *range(site.newest, 0, -1)][10 * number - 10 : 10 * number]
        items = "".join(f"<li><b>{k}</b><i>{'?' if k == site.broken else 1}</i></li>" for k in shown)
        more = 10 * number < len(site.pinned) + site.newest
        return items + (f'<a class="next" href="?p={number + 1}">next</a>' if more else "")

    site = serve({"*": page})
    site.pinned, site.newest, site.broken, site.broken_page = [], 100, None, None
    return site


def day(flows, board, stop, middle=""):
    """The run's status, and how many records it looked at."""
    steps = f"- fetch: {{url: {board.url}/, next: a.next}}\n- extract: {{each: li, fields: {{k: b, n: i}}}}\n"
    middle += "\n- convert: {column: n, to: integer}"
    result = flows.run(steps + STOPS[stop] % (middle, ""), top="http: {retries: 0, delay: 0}")
    counts = result.steps["only_new" if stop == "only_new" else "write_table"]
    return result.status, sum(counts.counters.values())


@pytest.mark.parametrize("stop", STOPS)
def test_pinned_records_do_not_stop_a_run_and_old_ones_do(flows, board, stop):
    day(flows, board, stop)
    board.pinned, board.newest = [1000, *range(1, 9)], 115
    status, seen = day(flows, board, stop)
    assert (status, stored(flows)) == ("complete", [*range(1, 116), 1000])
    assert seen <= 41


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("fault", [{"broken": 103}, {"broken_page": 4}])
def test_what_failed_yesterday_is_reached_today(flows, board, stop, fault):
    day(flows, board, stop)
    vars(board).update(newest=140, **fault)
    assert day(flows, board, stop)[0] == "incomplete"
    board.newest, board.broken, board.broken_page = 142, None, None
    assert day(flows, board, stop)[0] == "complete"
    assert stored(flows) == list(range(1, 143))
    assert day(flows, board, stop)[1] <= 11


def test_rows_that_a_later_step_drops_count_as_old(flows, board):
    assert [day(flows, board, "only_new", "- filter: k like '%7'")[1] for _ in "12"] == [100, 11]


@pytest.mark.parametrize("accepted", [False, True])
def test_rows_that_waited_are_known_only_if_they_were_accepted(flows, accepted):
    steps = "- range: {start: 60, end: 1, step: -1, into: k}\n" + STOPS["only_new"]
    flow = flows.write(steps % ("- delay: 0.05", ""))
    with pytest.raises(windrow.RunError, match="stopped"):  # a pause takes a checkpoint first
        windrow.run(flow, progress=lambda now: now.rows >= 3 and windrow.pause(flow))
    if accepted:
        windrow.accept(flow, yes=True)
        assert 3 <= len(stored(flows)) < 60
    flows.run(steps % ("", ""))
    assert stored(flows) == list(range(1, 61))


def test_an_endless_crawl_does_not_store_its_pages_again(flows, serve):
    site = serve(
        {"/": lambda _: "".join(f'<a href="/item/{k}">x</a>' for k in listed), "*": lambda r: r.path[6:]}
    )
    steps = f"""
        - range: {{}}
        - delay: 0.05
        - crawl: {{url: "{site.url}/", detail: /item/}}
        - extract: {{k: body}}
        - write_table: {{table: t, columns: [k]}}
    """
    for listed in ([1, 2], [1, 2, 3, 4]):
        run_until(flows.write(steps, top="http: {delay: 0}"), 2)
        assert stored(flows) == listed


GROWING = "- fetch: {url: %s/, next: a.next}\n%s\n- write_table: {table: t, columns: [k]}"
RECORDS = "- extract: {each: li, fields: {k: b, n: i}}"


def test_a_list_that_grows_while_it_is_read_gives_each_record_once(flows, board):
    page = board.routes["*"]

    def growing(request):
        board.newest += 3 * ("p" in request.query)
        return page(request)

    board.routes["*"], board.newest = growing, 30
    result = flows.run(GROWING % (board.url, RECORDS + "\n- only_new: k"), top="http: {delay: 0}")
    assert stored(flows) == list(range(1, 31))
    assert result.steps["only_new"].counters == {"new": 30, "known": 9}


@pytest.mark.parametrize(
    "middle",
    [
        RECORDS + "\n- only_new: n",
        "- derive: {list: 1}\n- only_new: list\n" + RECORDS,
        "- extract: {list: i}\n- only_new: list\n" + RECORDS,
    ],
    ids=["records of one key", "pages", "pages that look alike"],
)
def test_rows_that_only_share_their_key_are_no_overlap(flows, board, middle):
    board.newest = 30
    flows.run(GROWING % (board.url, middle), top="http: {delay: 0}")
    assert stored(flows) == list(range(1, 31))


def test_a_killed_endless_run_shows_the_rows_of_its_last_checkpoint(flows):
    flow = flows.write("- range: {into: k}\n- delay: 0.002\n- write_table: t")
    assert killed(flow, "checkpoint", 8)
    (info,) = windrow.runs(flow)
    (folder,) = flows.folder.glob(".windrow/runs/*/*/ledger.db")
    assert (
        0
        < info.rows
        == StoredRun(folder.parent).checkpoint().counts("write_table").passed
        <= len(stored(flows))
    )
