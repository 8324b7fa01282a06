"""`filter` and `correct` take what is typed as the column's type takes it."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest

from windrow.errors import WindrowError

NUMBERS = ["12000", "9999", "120000", None]
DAYS = ["2024-03-05", "2024-03-04", "2024-03-06", None]
MOMENTS = ["2024-03-05 09:30", "2024-03-04 23:59", "2024-03-05 18:00", None]
TIMES = ["09:30", "08:00", "18:00", None]


def table(values, to):
    rows = ", ".join(f"{{n: {n}, v: {repr(value) if value else 'null'}}}" for n, value in enumerate(values))
    return f"- rows: [{rows}]\n- convert: {{column: v, to: {to}}}\n"


@pytest.mark.parametrize(
    ("values", "to", "test", "kept"),
    [
        (NUMBERS, "decimal", "equals: 12000, invert: true", [1, 2, 3]),
        (NUMBERS, "integer", "equals: [1.2万, '9,999.00', 面议]", [0, 1]),
        (NUMBERS, "float", "equals: 12000", [0]),
        (NUMBERS, "decimal", "min: 1万", [0, 2]),
        (NUMBERS, "text", "above: '１.２万元'", [2]),
        (NUMBERS, "integer", "below: '12,000'", [1]),
        (NUMBERS, "integer", "equals: ''", [3]),
        (["007", "7", "7.0", "a", "A"], "text", "equals: [7, a]", [1, 3]),
        (DAYS, "date", "equals: 2024年3月5日", [0]),
        (DAYS, "date", "above: 2024/3/5", [2]),
        (MOMENTS, "datetime", "equals: 2024-03-05", [0, 2]),
        (MOMENTS, "datetime", "equals: '2024-3-5 9:30'", [0]),
        (MOMENTS, "datetime", "above: 2024-03-04", [0, 2]),
        (TIMES, "time", "equals: '9:30'", [0]),
        (TIMES, "time", "min: '9：30'", [0, 2]),
        (["是", "否", None], "boolean", "equals: true", [0]),
    ],
)
def test_a_filter_compares_by_the_columns_type(flows, values, to, test, kept):
    rows = flows.rows(f"{table(values, to)}- filter: {{column: v, {test}}}")
    assert [row["n"] for row in rows] == kept


@pytest.mark.parametrize(
    ("values", "to", "old", "new", "expected"),
    [
        (NUMBERS, "decimal", "12000", "1,200.5", Decimal("1200.50")),
        (NUMBERS, "integer", "12000", "3万", 30000),
        (NUMBERS, "float", "12000", "0.1", 0.1),
        (NUMBERS, "integer", "12000", "", None),
        (NUMBERS, "text", "12000", " 007", " 007"),
        (DAYS, "date", "2024-03-05", "2023年1月2日", date(2023, 1, 2)),
        (MOMENTS, "datetime", "2024-03-05 09:30:00", "2023-01-02", datetime(2023, 1, 2)),
        (TIMES, "time", "09:30:00", "9:31", time(9, 31)),
        (["是", "否"], "boolean", "true", "否", False),
    ],
)
def test_a_correction_keeps_the_type_and_the_other_cells(flows, values, to, old, new, expected):
    before = flows.rows(table(values, to))
    after = flows.rows(f"{table(values, to)}- correct: {{cells: {{column: v, old: '{old}', new: '{new}'}}}}")
    assert after == [{"n": 0, "v": expected}, *before[1:]]
    assert type(after[0]["v"]) is type(expected)


@pytest.mark.parametrize(("to", "new"), [("integer", "1.5"), ("decimal", "0.125"), ("integer", "面议")])
def test_a_correction_that_the_type_cannot_hold_is_refused(flows, to, new):
    with pytest.raises(WindrowError, match=f'column "v": "{new}"'):
        flows.rows(f"{table(NUMBERS, to)}- correct: [{{column: v, old: 12000, new: {new}}}]")


def test_corrections_follow_one_another_and_reach_empty_and_mixed_cells(flows):
    rows = flows.rows("""
        - rows: [{k: a, v: 1}, {k: b, v: x}, {k: c}, {k: d}]
        - correct: [{column: v, new: y, row: {k: c}}, {column: v, old: y, new: z}, {column: v, old: x}]
    """)
    assert [row["v"] for row in rows] == [1, None, "z", None]


def test_only_a_correction_that_found_no_cell_in_any_batch_is_told(flows):
    lines = "".join(f"D{n},{n}\n" for n in range(3000))
    (flows.folder / "orders.csv").write_text(f"id,v\n{lines}", encoding="utf-8")
    steps = """
        - read_file: orders.csv
        - replace: {column: id, find: D7, with: E7}
        - correct: [{column: v, old: 7, new: 70, row: {id: D7}}, {column: v, old: 2999, new: 1, row: {id: D2999}}]
    """
    (warning,) = flows.run(steps, batch_rows=500).warnings
    assert 'fits the correction "v: 7 → 70 (id = D7)"' in warning
