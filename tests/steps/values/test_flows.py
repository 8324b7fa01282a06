"""The steps that need a whole run: state across batches, templates, YAML's spellings and `check`."""

from datetime import date
from types import SimpleNamespace

import orjson
import polars as pl
import pytest
from support.cells import cause, values

import windrow
from windrow.errors import FlowError
from windrow.steps.values.fill import Fill


@pytest.mark.parametrize("batch_rows", [1, 2, 100])
def test_fill_above_crosses_batches(flows, batch_rows):
    flow = flows.write("""
        - rows: [{a: null, b: 1}, {a: x, b: null}, {a: " ", b: null}, {a: null, b: 2}, {a: y, b: null}]
        - fill: {column: [a, b], above: true, value: none}
    """)
    filled = windrow.run(flow, batch_rows=batch_rows).dicts()
    assert [row["a"] for row in filled] == ["none", "x", "x", "x", "y"]
    assert [row["b"] for row in filled] == ["1", "1", "1", "2", "2"]


def test_fill_above_goes_on_after_a_resume():
    step = Fill(column="a", above=True)
    first = step.start(SimpleNamespace(saved=None))
    first.push(pl.DataFrame({"a": [date(2024, 3, 5), None]}), 0)
    resumed = step.start(SimpleNamespace(saved=orjson.loads(orjson.dumps(first.save()))))
    assert resumed.push(pl.DataFrame({"a": [None]}), 0).rows["a"].to_list() == [date(2024, 3, 5)]


def test_fill_from_other_columns(flows):
    filled = flows.rows("""
        - rows: [{a: x, b: y, c: z}, {a: "", b: " ", c: z}, {a: null, b: null, c: null}]
        - fill: {column: a, from_column: [b, c]}
    """)
    assert [row["a"] for row in filled] == ["x", "z", None]


def test_a_constant_takes_the_columns_type_where_it_fits():
    assert repr(values("fill", [1.5, None], value=0)) == "[1.5, 0.0]"
    assert values("fill", [date(2024, 1, 1), None], value="2024-02-01")[1] == date(2024, 2, 1)
    assert values("fill", [1, None], value=0.5) == ["1", "0.5"]


def test_template(flows):
    assert flows.rows("""
        - rows: [{a: 7, b: null}, {a: 8, b: "{a}"}]
        - template: {text: "{{{a}}}{b}", into: c}
        - template: {text: 007, into: d}
        - select: [c, d]
    """) == [{"c": "{7}", "d": "007"}, {"c": "{8}{a}", "d": "007"}]


def test_map_values_keeps_yaml_spellings(flows):
    mapped = flows.rows("""
        - rows: [{a: "01"}, {a: "1"}, {a: " no "}, {a: null}, {a: x}]
        - map_values: {column: a, values: {01: one, no: null, "": blank}}
    """)
    assert [row["a"] for row in mapped] == ["one", "1", None, "blank", "x"]


def test_values_that_are_not_listed():
    assert values("map_values", ["a", "b", None], values={"a": "1"}, default="0") == ["1", "0", None]
    assert values("map_values", ["a", "b"], values={"a": "1"}, others="clear") == ["1", None]
    assert "not listed" in cause("map_values", "b", values={"a": "1"}, others="fail")


def test_each_failure_belongs_to_its_own_step(flows):
    result = flows.run("""
        - rows: [{n: "1,2", d: 2024/3/5}, {n: "3,面议", d: 2024/3/6}, {n: "4", d: 待定}]
        - split: {column: n, by: ",", to_rows: true}
        - convert: {id: number, column: n, to: integer}
        - convert: {id: day, column: d, to: date}
    """)
    assert [row["n"] for row in result.dicts()] == [1, 2, 3]
    assert (result.steps["number"].failed, result.steps["day"].failed, result.exit_code) == (1, 1, 3)


def test_a_bad_pattern_stops_the_flow_before_it_runs(flows):
    with pytest.raises(FlowError, match="not a valid pattern"):
        flows.run("""
            - rows: [{a: x}]
            - regex: {column: a, pattern: "(x"}
        """)
