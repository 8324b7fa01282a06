from datetime import UTC, date, datetime, time

import polars as pl
import pytest
from support.cells import apply, cause, values

from windrow.errors import OptionError
from windrow.tables import frames


def test_spellings_of_one_day():
    texts = [
        "2024年3月5日",
        "2024 年 03 月 05 号",
        "2024/3/5",
        "2024.03.05",
        "20240305",
        "5 Mar 2024",
        "March 5th, 2024",
        "05-MAR-24",
        "二〇二四年三月五日",
        "２０２４－０３－０５",
        "2024年3月5日（周二）",
        "2024-03-05 23:59",
        "24年3月5日",
        "[2024-03-05]",
        "【 2024/3/5 】",
        "（20240305）",
    ]
    assert values("convert", texts, to="date") == [date(2024, 3, 5)] * len(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024年3月5日 下午3点", "2024-03-05 15:00"),
        ("2024年3月5日 星期二 晚上8点半", "2024-03-05 20:30"),
        ("2024年3月5日12时30分", "2024-03-05 12:30"),
        ("2024/3/5 上午 12:30:00", "2024-03-05 00:30"),
        ("2024.3.5 09:05:01.25", "2024-03-05 09:05:01.250"),
        ("Mar 5, 2024 12:05 AM", "2024-03-05 00:05"),
        ("2024-03-05 24:00", "2024-03-06 00:00"),
        ("20240305123000", "2024-03-05 12:30"),
        ("2024-03-05T04:30:00Z", "2024-03-05 12:30"),
        ("2024-03-05T04:30:00.5-05:00", "2024-03-05 17:30:00.500"),
        ("2024-03-05 04:30:00 -0500", "2024-03-05 17:30"),
        ("Tue Mar 05 12:30:00 +0800 2024", "2024-03-05 12:30"),
        ("Tue, 05 Mar 2024 12:30:00 GMT", "2024-03-05 20:30"),
        ("刚刚", "2024-03-10 15:00"),
        ("3天前", "2024-03-07 15:00"),
        ("半小时前", "2024-03-10 14:30"),
        ("两个月前", "2024-01-10 15:00"),
        ("2 hours ago", "2024-03-10 13:00"),
        ("昨天 12:30", "2024-03-09 12:30"),
        ("昨晚8点", "2024-03-09 20:00"),
        ("03-05", "2024-03-05 00:00"),
        ("12-31 08:00", "2023-12-31 08:00"),
    ],
)
def test_moments(text, expected):
    assert values("convert", [text], to="datetime") == [datetime.fromisoformat(expected)]


def test_relative_dates_count_from_the_fetch_in_the_runs_zone():
    fetched = [datetime(2023, 12, 31, 17, tzinfo=UTC), datetime(2023, 6, 1, 1, tzinfo=UTC), None]
    table = pl.DataFrame({"a": ["昨天"] * 3, frames.FETCHED: fetched})
    assert values("convert", table, to="date") == [date(2023, 12, 31), date(2023, 5, 31), date(2024, 3, 9)]


@pytest.mark.parametrize(
    "text",
    [
        "2024-02-30",
        "0000-00-00",
        "2024",
        "1709612345",
        "周三 12:30",
        "2024-03-05 09:00-11:30",
        "两三天前",
        "2024-03-05 23:59:60",
        "99999999999年前",
        "13-45",
        "待定",
    ],
)
def test_what_is_no_date_fails(text):
    assert "is not a date" in cause("convert", text, to="datetime")


def test_an_ambiguous_date_names_the_option():
    assert '"order"' in cause("convert", "01/02/2024", to="date")
    assert '"order"' in cause("convert", "24-03-05", to="date")
    assert values("convert", ["01/02/2024"], to="date", order="dmy") == [date(2024, 2, 1)]
    assert values("convert", ["01/02/2024"], to="date", order="mdy") == [date(2024, 1, 2)]
    assert values("convert", ["13/02/2024"], to="date") == [date(2024, 2, 13)]


@pytest.mark.parametrize("format", ["dd/MM/yyyy", "%d/%m/%Y"])
def test_a_given_format(format):
    assert values("convert", ["01/02/2024", "1/2/2024"], to="date", format=format) == [date(2024, 2, 1)] * 2
    assert "does not fit" in cause("convert", "01/02/24", to="date", format=format)


def test_epochs():
    moment = [datetime(2024, 3, 5, 12, 19, 5)]
    assert values("convert", [1709612345], to="datetime", epoch="seconds") == moment
    assert values("convert", ["1709612345000"], to="datetime", epoch="milliseconds") == moment
    assert values("convert", ["0"], to="datetime", epoch="seconds", zone="UTC") == [datetime(1970, 1, 1)]
    assert values("convert", [45356.5], to="datetime", epoch="excel") == [datetime(2024, 3, 5, 12)]
    assert "out of range" in cause("convert", "1709612345000", to="date", epoch="seconds")
    assert "out of range" in cause("convert", "1709612345", to="date", epoch="milliseconds")


def test_times():
    assert values("convert", ["下午3点", "9:05", time(1, 2)], to="time") == [time(15), time(9, 5), time(1, 2)]
    assert "is not a date or time" in cause("convert", "2024-03-05", to="time")


def test_format():
    assert values("format", [datetime(2024, 3, 5, 9, 7)], as_="yyyy年M月d日 HH:mm") == ["2024年3月5日 09:07"]
    assert values("format", [date(2024, 3, 5), None], as_="%Y%m%d") == ["20240305", None]
    assert values("format", [time(9, 7)], as_="HH:mm") == ["09:07"]


@pytest.mark.parametrize(
    "options",
    [{"format": "%Q"}, {"format": "MM-dd"}, {"format": "yyyy-mm-dd"}, {"zone": "Beijing"}, {"places": 3}],
)
def test_mistakes_are_found_before_the_run(options):
    with pytest.raises(OptionError) as raised:
        apply("convert", [], to="date", **options)
    assert raised.value.option in options
