"""Accepting a run, or loading its replay, asks before it destroys anything."""

import pytest
from support.jobs import Shop, stored

import windrow

SINKS = {
    "csv": "write_file: out.csv",
    "xlsx": "write_file: out.xlsx",
    "per value": "write_file: 'out/{kind}.jsonl'",
    "replace": "write_table: {table: t, mode: replace}",
}


def feed(flows, sink, ids, bad=""):
    rows = "".join(f"{n},a\n" for n in ids)
    (flows.folder / "in.csv").write_text(f"id,kind\n{rows}{bad}", encoding="utf-8")
    flow = flows.write(f"- read_file: in.csv\n- convert: {{column: id, to: integer}}\n- {sink}")
    return flow, windrow.run(flow)


@pytest.mark.parametrize("sink", SINKS.values(), ids=SINKS)
def test_accept_asks_only_if_rows_would_be_lost(flows, sink):
    feed(flows, sink, range(10))
    flow, _ = feed(flows, sink, range(12), bad="x,a\n")
    assert [each.rows for each in windrow.accept(flow)] == [12]

    feed(flows, sink, range(3, 15), bad="x,a\n")
    for _ in range(2):
        with pytest.raises(windrow.NeedsApproval, match="has 12 rows and would have 12: 3 of those"):
            windrow.accept(flow)
    windrow.accept(flow, yes=True)
    feed(flows, sink, range(3, 15), bad="x,a\n")
    assert [(each.replaced, each.overwritten) for each in windrow.effect_of_accepting(flow)] == [(12, 0)]


def doubted_upsert(flows):
    flow = flows.write("- read_file: in.csv\n- write_table: {table: t, mode: upsert, key: id}")
    for price in ("5", ""):
        (flows.folder / "in.csv").write_text(
            "id,price\n" + "".join(f"{n},{price}\n" for n in range(30)), "utf-8"
        )
        result = flows.cli("run", "flow.yaml")
    return flow, result


def test_the_commands_show_what_waits_and_compare_with_the_table_as_it_is_now(flows):
    flow, result = doubted_upsert(flows)
    assert "rows flow.yaml --waiting" in result.stderr and "windrow accept flow.yaml" in result.stderr
    flows.cli("rows", "flow.yaml", "--waiting", "-o", "waiting.csv")
    assert (flows.folder / "waiting.csv").read_text("utf-8-sig").split()[1:] == [f"{n}," for n in range(30)]

    stored(flows.folder, "delete from t where id like '2%'")
    refused = flows.cli("accept", "flow.yaml")
    assert (refused.returncode, "30 rows, which overwrite 19" in refused.stdout) == (1, True)
    assert stored(flows.folder, "select count(price) from t") == [(19,)]
    assert flows.cli("accept", "flow.yaml", "--yes").returncode == 0
    assert stored(flows.folder, "select count(price), count(*) from t") == [(0, 30)]
    with pytest.raises(windrow.WindrowError, match="No rows wait"):
        windrow.waiting_rows(flow)


def test_rows_can_be_read_while_they_wait_for_the_run_to_end(flows):
    flow, seen = flows.write("- range: {end: 30, into: n}\n- delay: 0.03\n- write_table: t"), []

    def look(progress):
        if progress.rows > 10 and not seen:
            seen.extend(n for rows in windrow.waiting_rows(flow) for n in rows["n"])

    everything = windrow.run(flow, progress=look).frame()["n"].to_list()
    assert seen and seen == everything[: len(seen)]


def test_an_accept_that_cannot_begin_leaves_the_run_as_it_was(flows):
    flow, _ = feed(
        flows,
        "sql: select count(*) as n from input\n- write_file: {path: a/n.csv, append: true}",
        [1],
        "x,a\n",
    )
    (flows.folder / "a").touch()
    with pytest.raises(windrow.RunError, match="Cannot write"):
        windrow.accept(flow)
    assert (windrow.run_info(flow).state, windrow.run_info(flow).accepted) == ("incomplete", False)


@pytest.mark.parametrize("mode", ["upsert", "replace"])
@pytest.mark.parametrize("since", ["nothing", "a run", "an edit"])
def test_a_replay_asks_before_it_overwrites_newer_rows(flows, serve, mode, since):
    shop = Shop(serve, 3)
    sink = f"- write_table: {{table: t, mode: {mode}, key: name}}"
    first = flows.run(shop.steps + sink, Shop.HTTP).run_id.rpartition("-")[2]
    if since == "a run":
        flows.run(shop.steps + sink, Shop.HTTP)
    elif since == "an edit":
        stored(flows.folder, "update t set phone = 'newer' where rowid = 1")
    flow = flows.write(shop.steps + "- case: {column: city, to: upper}\n" + sink, top=Shop.HTTP)

    result = windrow.load_replay(first, workspace=flows.folder)
    if since != "nothing":
        assert (result.exit_code, "changed since the replayed run" in result.problems[-1]) == (3, True)
        assert stored(flows.folder, "select distinct city from t") == [("Liaocheng",)]
        windrow.accept(flow, yes=True)
    assert windrow.last_run(flow).status == "complete"
    assert stored(flows.folder, "select distinct city from t") == [("LIAOCHENG",)]


def test_a_replay_asks_before_it_leaves_a_file_with_fewer_rows(flows, serve):
    shop, file = Shop(serve, 3), flows.folder / "out.jsonl"
    flows.run(shop.steps + "- write_file: out.jsonl", Shop.HTTP)
    flow = flows.write(shop.steps + "- limit: 2\n- write_file: out.jsonl", top=Shop.HTTP)
    assert "has 3 rows and would have 2" in windrow.load_replay(flow).problems[-1]
    assert len(file.read_text("utf-8").splitlines()) == 3
    assert windrow.load_replay(flow, yes=True).status == "complete"
    assert len(file.read_text("utf-8").splitlines()) == 2
