import random
from decimal import Decimal

import polars as pl
import pytest
from support.cells import apply, cause, made, values

from windrow.language import language

READ = {
    "1.2万": "12000",
    "1.23456789万": "12345.6789",
    "3亿": "300000000",
    "1.5万亿": "1500000000000",
    "1亿2000万": "120000000",
    "1万2": "12000",
    "-1.5k": "-1500",
    "壹佰元": "100",
    "人民币壹万贰仟叁佰肆拾伍元陆角柒分": "12345.67",
    "伍角": "0.5",
    "负三点一四": "-3.14",
    "1,234.5": "1234.5",
    "1 234": "1234",
    "　１２３．５ ": "123.5",
    "¥30": "30",
    "100万元": "1000000",
    "12.5%": "0.125",
    "(500)": "-500",
    "1e3": "1000",
}


def test_numbers_as_people_write_them():
    assert values("convert", list(READ), to="decimal", places=4) == list(map(Decimal, READ.values()))
    assert values("convert", list(READ), to="float") == list(map(float, READ.values()))


@pytest.mark.parametrize(
    "text", ["面议", "1,5,7", "8-12K", "1.2.3", "元", "nan", "两三", "100平米", "1" * 300]
)
def test_a_value_that_is_no_number_fails_with_column_and_value(text):
    assert cause("convert", text, to="float") == f'column "a": "{text[:200]}" is not a number.'


def test_causes_follow_the_readers_language():
    token = language.set("zh")
    try:
        assert cause("convert", "面议", to="integer") == "列“a”：“面议”不是数字。"
    finally:
        language.reset(token)


def test_only_blanks_and_listed_spellings_are_null():
    assert values("convert", [" ", None, "面议 ", "7"], to="integer", nulls="面议") == [None, None, None, 7]


@pytest.mark.parametrize(
    ("text", "to", "hint"),
    [
        ("1.5", "integer", "round"),
        ("9223372036854775808", "integer", "too large"),
        ("1.005", "decimal", "places"),
        ("1" * 37, "decimal", "38 digits"),
        ("330106199001011234", "float", "more digits"),
        ("1e999", "float", "too large"),
    ],
)
def test_nothing_is_rounded_or_overflows_silently(text, to, hint):
    assert hint in cause("convert", text, to=to)


def test_long_ids_survive():
    assert values("convert", ["330106199001011234"], to="integer") == [330106199001011234]


def test_rounding_is_half_away_from_zero():
    assert values("convert", ["2.5", "-2.5"], to="integer", round=True) == [3, -3]
    assert values("convert", ["1.005"], to="decimal", round=True) == [Decimal("1.01")]


@pytest.mark.parametrize("cells", [["1"], ["1.25"], [None], [3], [1.5], [True]])
def test_a_decimals_type_does_not_depend_on_the_batch(cells):
    assert apply("convert", cells, to="decimal").rows.schema["a"] == pl.Decimal(38, 2)


@pytest.mark.parametrize("to", ["integer", "decimal", "float"])
def test_the_columnar_path_agrees_with_the_exact_reader(to):
    chance = random.Random(2)
    texts = [
        f"{chance.randrange(-(size := 10 ** chance.randrange(22)), size):{chance.choice(['', ','])}}"
        + chance.choice(["", "", "." + "".join(chance.choices("0059", k=chance.randint(1, 9)))])
        + chance.choice(["", "", "万", "亿"])
        for _ in range(2000)
    ]
    quick = apply("convert", texts, to=to).rows
    assert quick.equals(apply("convert", [f"¥{text}" for text in texts], to=to).rows)
    assert quick.height > 500


def test_booleans():
    assert values("convert", ["是", "No", "１", "", "TRUE"], to="boolean") == [True, False, True, None, True]
    assert "true/false" in cause("convert", "也许", to="boolean")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("8-12K", ["8000", "12000", None]),
        ("1.5-2万/月", ["15000", "20000", "/月"]),
        ("8千～1.2万", ["8000", "12000", None]),
        ("8000-1.2万", ["8000", "12000", None]),
        ("月薪 15K - 25K·13薪", ["15000", "25000", "·13薪"]),
        ("1万以上", ["10000", None, None]),
        ("500+", ["500", None, None]),
        ("少于50人", [None, "50", "人"]),
        ("不低于3000", ["3000", None, None]),
        ("3年以下", [None, "3", "年"]),
        ("三到五年", ["3", "5", "年"]),
        ("-5~-1℃", ["-5", "-1", "℃"]),
        ("200元/天", ["200", "200", "元/天"]),
        ("面议", [None, None, None]),
    ],
)
def test_ranges(text, expected):
    assert made("split_range", text, into=["low", "high", "rest"], nulls="面议") == expected


@pytest.mark.parametrize("text", ["面议", "一般", "12-8", "2024-03-05", "2024年薪8-12K"])
def test_what_is_no_range_fails(text):
    assert "not a number or a range" in cause("split_range", text, into=["low", "high"])


@pytest.mark.parametrize(
    ("value", "pattern", "expected"),
    [
        ("1234567.005", "#,##0.00", "1,234,567.01"),
        (-123456, "¥#,##0", "-¥123,456"),
        (7, "000", "007"),
        (0.1235, "0.0%", "12.4%"),
        (Decimal("1.50"), "0.##元", "1.5元"),
        (-0.001, "0.##", "0"),
        (None, "0", None),
    ],
)
def test_format(value, pattern, expected):
    assert values("format", [value], as_=pattern) == [expected]


@pytest.mark.parametrize("text", ["1,5", "45,25", "1.234,5"])
def test_a_decimal_comma_is_named_and_not_guessed(flows, text):
    result = flows.run(f"- rows: [{{v: '{text}'}}]\n- convert: {{column: v, to: float}}")
    assert "its comma may be a decimal mark" in result.failures()[0].cause
