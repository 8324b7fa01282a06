from datetime import date

import polars as pl
import pytest

import windrow
from windrow.errors import FlowError


def test_later_expressions_see_earlier_ones_and_replace_in_place(flows):
    rows = flows.rows("""
        - rows: [{price: 12元, day: 2024/1/31}]
        - derive:
            price: cast(replace(price, '元', '') as signed)
            twice: price * 2
            due: date(day) + interval 1 month
    """)
    assert [list(row.items()) for row in rows] == [
        [("price", 12), ("day", "2024/1/31"), ("twice", 24), ("due", date(2024, 2, 29))]
    ]


@pytest.mark.parametrize(
    ("expression", "value", "cause"),
    [
        ("v * 2", "面议", '"面议" is not a number'),
        ("v * 2", "1,20", '"1,20" is not a number'),
        ("cast(v as signed)", "8件", '"8件" is not a number'),
        ("cast(v as decimal(3, 1))", "1000", '"1000" does not fit DECIMAL(3, 1)'),
        ("date(v)", "2023-02-30", '"2023-02-30" is not a date'),
        ("str_to_date(v, '%Y%m%d')", "昨天", '"昨天" is not a date like %Y%m%d'),
        ("json_extract(v, '$.a')", "{a", '"{a" is not JSON'),
        ("cast(v as signed) * 9223372036854775807", "2", '"2", the result is out of range'),
        ("v * 1e308", "10", '"10", the result is out of range'),
    ],
)
def test_a_value_that_will_not_convert_fails_only_its_row(flows, expression, value, cause):
    result = flows.run(f"- rows: [{{v: '{value}'}}, {{v: ''}}]\n- derive:\n    r: {expression}")
    assert [failure.cause for failure in result.failures()] == [f'column "v": {cause}']
    assert result.dicts() == [{"v": "", "r": None}]


@pytest.mark.parametrize(
    "expression", ["if(v regexp '^[0-9]+$', v * 2, -1)", "case v when '面议' then -1 else v * 2 end"]
)
def test_a_branch_that_is_not_taken_cannot_fail(flows, expression):
    rows = flows.rows(f"- rows: [{{v: 面议}}, {{v: '4'}}]\n- derive:\n    r: {expression}")
    assert [row["r"] for row in rows] == [-1, 8]


def test_the_type_does_not_depend_on_batches(flows):
    flow = flows.write("- rows: [{v: null}, {v: 1.5}]\n- derive: {r: v * 2}")
    assert windrow.run(flow, batch_rows=1).frame()["r"].dtype == pl.Float64


def test_an_error_names_the_new_column(flows):
    with pytest.raises(FlowError, match='total: There is no column "prise"'):
        flows.run("- rows: [{price: 1}]\n- derive: {total: prise * 2}")


def test_a_batch_shared_among_threads_keeps_its_order_and_its_failures(flows, monkeypatch):
    monkeypatch.setattr("polars.thread_pool_size", lambda: 4)
    result = flows.run(
        """
        - range: {start: 1, end: 30000, into: n}
        - derive: {big: "if(n = 25000, n * 9223372036854775807, n)"}
        - sql: select n, big + 1 as next from input where n % 2 = 0
        """
    )
    assert result.frame().rows() == [(n, n + 1) for n in range(2, 30001, 2) if n != 25000]
    assert [failure.row for failure in result.failures()] == [25000]
