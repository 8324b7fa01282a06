import asyncio
import random

import pytest

import windrow
from windrow import RunError


def values(rows, column="value"):
    return [row[column] for row in rows]


def test_sinks_stand_anywhere_and_pass_their_rows_on(flows):
    result = flows.run("""
        - rows: [{a: " x "}, {a: " x "}]
        - write_file: raw.jsonl
        - trim: a
        - dedupe
        - write_file: clean.jsonl
    """)
    assert (flows.folder / "raw.jsonl").read_text("utf-8") == '{"a":" x "}\n' * 2
    assert (flows.folder / "clean.jsonl").read_text("utf-8") == '{"a":"x"}\n'
    assert result.frame()["a"].to_list() == ["x"]


def test_a_diamond_larger_than_its_queues_does_not_deadlock(flows):
    result = flows.run("""
        - range: {end: 300000, id: numbers}
        - trim: {column: value, id: left}
        - trim: {column: value, from: numbers, id: right}
        - union: {from: [left, right]}
    """)
    assert result.frame()["value"].to_list() == [str(number) for number in range(1, 300_001)] * 2


def test_a_disabled_step_is_left_out(flows):
    steps = """
        - rows: [{a: " x "}]
        - {trim: a, enabled: false, id: off}
        - case: {column: a, to: upper, from: off}
    """
    assert flows.rows(steps) == [{"a": " X "}]


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("append", [{"a": 1, "b": None}, {"a": 2, "b": None}, {"a": None, "b": 1}, {"a": None, "b": 2}]),
        ("interleave", [{"a": 1, "b": None}, {"a": None, "b": 1}, {"a": 2, "b": None}, {"a": None, "b": 2}]),
        ("zip", [{"a": 1, "b": 1}, {"a": 2, "b": 2}]),
        ("cross", [{"a": 1, "b": 1}, {"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": 2, "b": 2}]),
    ],
)
def test_a_source_in_mid_flow(flows, how, expected):
    assert (
        flows.rows(f"- range: {{end: 2, into: a}}\n- range: {{end: 2, into: b, combine: {how}}}") == expected
    )


def test_a_source_that_reads_the_row(flows):
    result = flows.run("""
        - rows: [{pages: "2"}, {pages: 面议}, {pages: "1"}]
        - range: {end: "{pages}"}
    """)
    assert [tuple(row.values()) for row in result.dicts()] == [("2", 1), ("2", 2), ("1", 1)]
    assert [(failure.row, failure.input) for failure in result.failures()] == [(2, {"pages": "面议"})]


def test_a_limit_ends_an_endless_source(flows):
    assert values(flows.rows("- range: {start: 5}\n- trim: value\n- limit: 3")) == ["5", "6", "7"]


def test_a_sink_gets_every_row_though_a_later_step_stops(flows):
    result = flows.run("- range: 100000\n- write_file: all.jsonl\n- limit: 1")
    assert result.deliveries[0].rows == 100_000


def test_after_waits_until_the_table_is_in_place(flows):
    rows = flows.rows("""
        - range: 3
        - write_table: {table: t, mode: replace, id: stage}
        - read_table: {table: t, after: stage}
    """)
    assert values(rows) == [1, 2, 3]


def test_a_step_does_not_read_the_old_table_when_the_new_one_is_held_back(flows):
    steps = """
        - rows: [{a: "1"}, {a: "%s"}]
        - convert: {column: a, to: integer}
        - write_table: {table: t, mode: replace, id: stage}
        - read_table: {table: t, after: stage}
    """
    assert len(flows.rows(steps % "2")) == 2
    result = flows.run(steps % "x")
    assert (result.status, result.rows) == ("incomplete", 0)
    assert "stage was held back" in result.warnings[0]


CONVERTING = """
    - range: 100
    - replace: {column: value, find: '^(7|50|99)$', with: 面议, regex: true}
    - convert: {column: value, to: integer, id: typed%s}
"""


def test_failed_rows_are_kept_with_input_and_cause(flows):
    result = flows.run(CONVERTING % "", batch_rows=30)
    counts = result.steps["typed"]
    assert (counts.rows_in, counts.passed, counts.filtered, counts.failed) == (100, 97, 0, 3)
    assert (result.status, result.exit_code, result.rows) == ("incomplete", 3, 97)
    assert [(each.row, each.input) for each in result.failures()] == [
        (n, {"value": "面议"}) for n in (7, 50, 99)
    ]
    assert all('column "value": "面议"' in each.cause for each in result.failures())


def test_on_error_stop(flows):
    with pytest.raises(RunError, match='step typed: row 7: column "value": "面议"') as raised:
        flows.run(CONVERTING % ", on_error: stop")
    assert raised.value.result.exit_code == 1


def test_on_error_route(flows):
    rows = flows.rows(
        CONVERTING % ", on_error: route" + "    - select: {columns: [value, error], from: typed.errors}"
    )
    assert values(rows) == ["面议"] * 3
    assert "面议" in rows[0]["error"]


def test_failures_past_a_limit_do_not_count(flows):
    result = flows.run(CONVERTING % "" + "    - limit: 10")
    assert [failure.row for failure in result.failures()] == [7]
    assert result.failed == 1


def test_a_column_that_never_comes_fails_the_run_and_a_late_one_is_null_before(flows):
    steps = """
        - rows: [{j: '{"a": 1}'}, {j: '{"late": " x "}'}]
        - flatten: j
        - trim: %s
    """
    assert values(flows.rows(steps % "late", batch_rows=1), "late") == [None, "x"]
    with pytest.raises(RunError, match='No earlier step makes the column "lat"'):
        flows.run(steps % "lat")


def test_a_result_with_failed_rows_waits_beside_the_old_one(flows):
    steps = """
        - rows: [{a: "1"}, {a: "%s"}]
        - convert: {column: a, to: integer}
        - write_file: out.jsonl
        - write_table: {table: t, mode: replace}
    """
    flows.rows(steps % "2")
    result = flows.run(steps % "x")
    assert result.exit_code == 3
    assert (flows.folder / "out.jsonl").read_text("utf-8") == '{"a":1}\n{"a":2}\n'
    assert len(windrow.run(flows.write("- read_table: {table: t}", "read.yaml")).dicts()) == 2
    assert len(windrow.accept(flows.folder / "flow.yaml", yes=True)) == 2
    assert (flows.folder / "out.jsonl").read_text("utf-8") == '{"a":1}\n'
    assert windrow.run(flows.folder / "read.yaml").dicts() == [{"a": 1}]


def test_the_api_twice_in_one_process_and_inside_an_event_loop(flows, serve):
    site = serve({"*": lambda request: f"<p>{request.path}</p>"})
    path = flows.write(f"- urls: [{site.url}/a, {site.url}/b]\n- fetch:\n- extract: {{p: p}}")

    async def in_notebook():
        return windrow.run(path).dicts()

    assert values(windrow.run(path).dicts(), "p") == values(asyncio.run(in_notebook()), "p") == ["/a", "/b"]
    assert site.paths == ["/a", "/b"] * 2


STREAMING = [
    "dedupe: text",
    "trim: text",
    "replace: {column: text, find: '1', with: '-'}",
    "split: {column: text, by: '-', to_rows: true}",
    "convert: {column: text, to: integer, into: number}",
    "limit: {skip: 3, rows: 150}",
    "sort: text",
    "fill: {column: text, value: none}",
]


@pytest.mark.parametrize("seed", range(12))
def test_any_flow_gives_the_same_rows_whatever_the_batches(flows, seed):
    chosen = random.Random(seed).choices(STREAMING, k=5)
    steps = "- range: {end: 400, into: text}\n" + "\n".join(f"- {step}" for step in chosen)
    whole, sliced = flows.run(steps), flows.run(steps, batch_rows=7)
    previewed = windrow.preview(flows.folder / "flow.yaml", rows=None)
    assert whole.dicts() == sliced.dicts() == previewed.dicts()
    assert sorted(map(repr, whole.failures())) == sorted(map(repr, sliced.failures()))
    assert all(each.rows_in == each.passed + each.filtered + each.failed for each in sliced.steps.values())
