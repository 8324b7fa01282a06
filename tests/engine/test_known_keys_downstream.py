"""What lies between a step that skips known rows and the targets: stops, totals, rejects and lists that shift."""

import csv

import pytest
from support.flows import also_as_plugins

import windrow

STOP = "- write_table: {table: t, mode: insert_new, key: k, stop_at_known: true}\n"
TOTALS = [
    "sql: select count(*) as n from input having n > 0",
    "group: {by: c, totals: {n: count}}",
]


def append(name, more=""):
    return f"- write_file: {{path: {name}.csv, append: true, {more}}}\n"


def stored(flows, name, column="k"):
    with (flows.folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as lines:
        return [int(row[column]) for row in csv.DictReader(lines)]


def newest_first(top):
    return f"- range: {{start: {top}, end: 1, step: -1, into: k}}\n- derive: {{c: \"'a'\"}}\n"


def listed(*values):
    rows = ", ".join(f"{{k: {key}, c: a, v: {value}}}" for key, value in enumerate(values, 1))
    return f"- rows: [{rows}]\n"


def test_replacing_after_a_stop_is_refused_and_the_way_out_works(flows):
    (problem,) = flows.problems(newest_first(40) + STOP + "- write_file: r.csv")
    assert '"from: derive"' in problem
    for top in (40, 42):
        flows.run(newest_first(top) + STOP + "- write_file: {path: r.csv, from: derive}")
    assert len(stored(flows, "r")) == 42


@also_as_plugins
@pytest.mark.parametrize("early", ["false", "true"])
def test_each_sink_after_a_stop_gets_every_row_once(flows, early):
    first = STOP + append("a", f"as_it_goes: {early}")
    for top in (40, 40, 42):
        flows.run(newest_first(top) + first)
    flows.run(newest_first(43) + first + append("b"))
    result = flows.run(newest_first(44) + first + append("b"))
    assert sorted(stored(flows, "a")) == sorted(stored(flows, "b")) == list(range(1, 45))
    assert result.steps["write_table"].passed == 1  # it still stops


@pytest.mark.parametrize("early", ["false", "true"])
@pytest.mark.parametrize(("values", "failed"), [("1x11", 1), ("111x", 0)])
def test_only_failures_before_the_point_of_stopping_count(flows, early, values, failed):
    stop = STOP.replace("}", f", as_it_goes: {early}}}")
    flows.run("- rows: [{k: 3}]\n" + stop)
    assert flows.run(listed(*values) + "- convert: {column: v, to: integer}\n" + stop).failed == failed


def test_a_row_that_failed_after_a_stop_comes_again(flows):
    for values in ("123x5", "12345"):
        flows.run(listed(*values) + STOP + "- convert: {column: v, to: integer}\n" + append("a"))
    assert stored(flows, "a") == [1, 2, 3, 5, 4]


@also_as_plugins
@pytest.mark.parametrize("sieve", ["- only_new: k\n", STOP])
@pytest.mark.parametrize("total", TOTALS)
def test_a_row_goes_into_one_total(flows, sieve, total):
    for top in (30, 30, 32):
        flows.run(newest_first(top) + sieve + f"- {total}\n" + append("a"))
    assert stored(flows, "a", "n") == [30, 2]


@pytest.mark.parametrize("how", ["inner", "right"])
def test_new_rows_may_be_the_second_table_of_a_join(flows, how):
    steps = f"- only_new: k\n- {{join: {{on: c, how: {how}}}, from: [names, only_new]}}\n" + append("a")
    for top in (2, 2, 3):
        flows.run("- {rows: [{c: a}], id: names}\n" + newest_first(top) + steps)
    assert stored(flows, "a") == [2, 1, 3]


def test_a_second_sink_after_a_total_needs_a_total_of_its_own(flows):
    steps = f"- only_new: k\n- {TOTALS[0]}\n" + append("a")
    flows.run(newest_first(3) + steps)
    for _ in "12":
        with pytest.raises(windrow.RunError, match="from: only_new"):
            flows.run(newest_first(4) + steps + append("b"))
    steps += f"- {TOTALS[0]}\n  from: only_new\n" + append("b") + append("raw", "from: only_new")
    for top in (4, 6):
        flows.run(newest_first(top) + steps)
    assert [stored(flows, name, "n") for name in "ab"] == [[3, 1, 2], [4, 2]]
    assert len(stored(flows, "raw")) == 6


def test_a_target_that_has_had_no_row_yet_was_not_emptied(flows):
    steps = f"- only_new: k\n- {TOTALS[0]}\n" + append("a") + "- filter: n > 5\n" + append("many")
    assert [flows.run(newest_first(top) + steps).steps["only_new"].emitted for top in (3, 4, 14)] == [
        3,
        1,
        10,
    ]
    assert (stored(flows, "a", "n"), stored(flows, "many", "n")) == ([3, 1, 10], [10])


def test_a_row_that_failed_beside_a_total_is_not_counted_again(flows):
    steps = f"- only_new: k\n- {TOTALS[0]}\n" + append("a")
    steps += "- {convert: {column: v, to: integer}, from: only_new}\n" + append("b")
    for values in ("1x", "1x3"):
        flows.run(listed(*values) + steps)
    assert stored(flows, "a", "n") == [2, 1]


def test_a_row_that_failed_after_a_query_comes_again_with_the_rest(flows):
    steps = "- only_new: k\n- sql: select * from input order by k\n- convert: {column: v, to: integer}\n"
    for values in ("1x3", "123", "1234"):
        flows.run(listed(*values) + steps + append("a"))
    assert stored(flows, "a") == [1, 2, 3, 4]


@pytest.mark.parametrize("stop", ["false", "true"])
def test_a_rejected_row_comes_again_and_is_listed_once(flows, stop):
    steps = f"- only_new: {{key: k, stop: {stop}}}\n- convert: {{column: v, to: integer, on_error: route}}\n"
    for last in "xx22":
        result = flows.run(
            listed(*"1" * 20, last) + steps + append("a") + append("rejects", "from: convert.errors")
        )
    assert (stored(flows, "a"), stored(flows, "rejects"), result.rows) == (list(range(1, 22)), [21], 0)


def test_a_routed_row_that_reaches_the_target_after_all_is_known(flows):
    steps = "- only_new: k\n- convert: {column: v, to: integer, on_error: route}\n"
    steps += "- {drop: error, from: convert.errors}\n- {union: {}, from: [convert, drop]}\n" + append("a")
    assert [flows.run(listed(*"1x") + steps).steps["only_new"].emitted for _ in "12"] == [2, 0]


def test_a_failed_row_is_not_appended_again_from_another_page_of_the_list(flows, serve):
    site = serve({"*": lambda request: "<li><b>1</b></li>"})
    for page, value in enumerate("xx1"):
        flows.run(
            f"- fetch: {site.url}/list/{page}\n"
            "- extract: {each: li, fields: {k: b}}\n- only_new: k\n"
            + append("a")
            + f"- derive: {{v: \"'{value}'\"}}\n- convert: {{column: v, to: integer}}\n"
            + append("b")
        )
    assert stored(flows, "a") == stored(flows, "b") == [1]
