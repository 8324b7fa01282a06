from datetime import date, datetime
from decimal import Decimal

import pytest

from windrow.errors import FlowError


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("3", [1, 2, 3]),
        ("{start: 1, end: 0}", []),
        ("{start: 5, end: 0, step: -2}", [5, 3, 1]),
        ("{start: 1.0, end: ２.5}", [1, 2]),
        ("{start: 0.1, end: 0.3, step: 0.1}", [Decimal("0.1"), Decimal("0.2"), Decimal("0.3")]),
        ("{start: 09, end: 10}", ["09", "10"]),
        ("{end: 2, format: 000}", ["001", "002"]),
        ("{start: 2024年2月28日, end: 2024/3/1}", [date(2024, 2, 28), date(2024, 2, 29), date(2024, 3, 1)]),
        ("{start: 2024-01-31, end: 2024-03-31, step: 1mo, format: '%m%d'}", ["0131", "0229", "0331"]),
        ("{start: 2024-03, end: 2024-02, step: -1mo}", [date(2024, 3, 1), date(2024, 2, 1)]),
        ("{start: 2024-03-05, end: 2024-03-05, step: 12h}", [datetime(2024, 3, 5), datetime(2024, 3, 5, 12)]),
    ],
)
def test_values(flows, options, expected):
    assert [row["value"] for row in flows.rows(f"- range: {options}")] == expected


def test_days_before_today(flows):
    first, *_, last = days = [row["value"] for row in flows.rows("- range: {start: today-7, end: today}")]
    assert (len(days), (last - first).days) == (8, 7)


def test_limit_ends_an_endless_range(flows):
    assert [row["n"] for row in flows.rows("- range: {into: n}\n- limit: 200")] == list(range(1, 201))


def test_dates_without_an_end_stop_at_the_year_9999(flows):
    assert len(flows.rows("- range: {start: 2024-01-01, step: 1y}\n- limit: 99999")) == 9999 - 2023


def test_bounds_from_the_row(flows):
    result = flows.run("""
        - rows: [{pages: "2"}, {pages: 面议}, {pages: null}, {pages: "1"}]
        - range: {end: "{pages}", into: page}
    """)
    assert result.dicts() == [{"pages": "2", "page": 1}, {"pages": "2", "page": 2}, {"pages": "1", "page": 1}]
    assert [failure.row for failure in result.failures()] == [2, 3]
    assert "面议" in result.failures()[0].cause


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("{end: 5, step: 0}", "other than 0"),
        ("{start: 2024-02-30, end: 2024-03-01}", "2024-02-30"),
        ("{start: 2024-02-01, end: 5}", "a date such as"),
        ("{start: 2024-02-01, end: today, step: 1fortnight}", "an interval such as"),
        ("{start: 2024-02-01, end: today, format: yyyy-MM-dd}", "%Y-%m-%d"),
    ],
)
def test_bad_options_are_refused_before_the_run(flows, options, message):
    with pytest.raises(FlowError, match=message):
        flows.run(f"- range: {options}")
