"""extract_number, split_range and convert read an amount alike."""

import random
from contextlib import suppress
from decimal import Decimal

import pytest
from support.cells import cause, made, values

from windrow.tables.values.amounts import digits_in
from windrow.tables.values.numbers import read
from windrow.tables.values.work import BadValue

WHOLE = {
    "1 234.50元": "1234.5",
    "1，234元": "1234",
    "356，200元": "356200",
    "１，２００，０００．００": "1200000",
    "12\u202f345": "12345",
    "1'234.5": "1234.5",
    "1,2345,6789": "123456789",
    "12,3456.50": "123456.5",
    "12,34,567": "1234567",
    "3元5角": "3.5",
    "3块5": "3.5",
    "12元5": "12.5",
    "3万元5角": "30000.5",
    "1万零500": "10500",
    "-￥ 35.50": "-35.5",
    "- 35.50": "-35.5",
    "3块5毛2": "3.52",
    "12元零5分": "12.05",
    "8毛": "0.8",
    "1万2000.5元": "12000.5",
    "1亿2,000万": "120000000",
    "1.2 million": "1200000",
    "-¥30": "-30",
    "–5": "-5",
    "128.5（万元）": "1285000",
    "3.2×10⁴": "32000",
    "15 x 10⁻²": "0.15",
    "3.2 (亿)": "320000000",
    "（万元）356.2": "3562000",
    "4.5【单位：百万美元】": "4500000",
    "88（元）": "88",
    "人民币壹佰贰拾万元整": "1200000",
}
LOSSES = {
    "(1,200.00)": "-1200",
    "（35.00）": "-35",
    "¥(80)": "-80",
    "(1.5)万元": "-15000",
    "1,200.00-": "-1200",
}


@pytest.mark.parametrize(("text", "expected"), (WHOLE | LOSSES).items())
def test_convert_and_extract_number_agree(text, expected):
    assert values("convert", [text], to="decimal") == [Decimal(expected)]
    assert list(map(Decimal, values("extract_number", [text], to_rows=True))) == [Decimal(expected)]


@pytest.mark.parametrize(("text", "expected"), WHOLE.items())
def test_and_so_they_do_after_a_label_and_in_a_range(text, expected):
    assert list(map(Decimal, values("extract_number", [f"金额：{text}"], to_rows=True))) == [
        Decimal(expected)
    ]
    if "壹" not in text:
        assert made("split_range", text, into=["low", "high"]) == [expected, expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("中标金额（万元）：356.2", ["3562000"]),
        ("金额/万元 -3", ["-30000"]),
        ("单位：万元 12", ["120000"]),
        ("金额（万元）：356.2万", ["3562000"]),
        ("金额（万元）：5000元", ["5000"]),
        ("预算（万元）：100-200，工期30天", ["1000000", "2000000", "30"]),
        ("100~200（万元）", ["1000000", "2000000"]),
        ("净利润：(1,200.00)", ["-1200.00"]),
        ("净利润（万元）：(35.2)", ["-352000"]),
        ("8-12K", ["8000", "12000"]),
        ("10--20", ["10", "20"]),
        ("3号最低-5℃", ["3", "-5"]),
        ("80平方米-100平方米", ["80", "100"]),
        ("10千伏", ["10"]),
        ("3毛衣", ["3"]),
        ("零下5度", ["-5"]),
        ("3（万达店）", ["3"]),
        ("5（千克）", ["5"]),
        ("评论(1,280)", ["1280"]),
        ("套餐(99.00元)", ["99.00"]),
        ("(1) 总则", ["1"]),
        ("(010)88886666", ["010", "88886666"]),
        ("iPhone 15 256GB", ["15", "256"]),
        ("小米14 256G", ["14", "256"]),
        ("1 2 3 100 200", ["1", "2", "3", "100", "200"]),
        ("2019,2020，2021年", ["2019", "2020", "2021"]),
        ("138 0013 8000", ["138", "0013", "8000"]),
        ("10元3个", ["10", "3"]),
        ("2元5分钟", ["2", "5"]),
        ("5角星", ["5"]),
        ("第一元素", []),
    ],
)
def test_amounts_in_running_text(text, expected):
    assert values("extract_number", [text], to_rows=True) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("小米14 999元", "one number or two"),
        ("(128)", "a loss"),
        ("1.234.567", "one number or two"),
        ("售价 1.234,56", "decimal mark"),
        ("9,99 €", "decimal mark"),
    ],
)
def test_what_has_two_readings_fails(text, words):
    assert words in cause("extract_number", text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-10--5", ["-10", "-5"]),
        ("-20--15℃", ["-20", "-15"]),
        ("未满18", [None, "18"]),
        ("未超过5万", [None, "50000"]),
        ("1-2万5", ["10000", "25000"]),
        ("100万（含）-500万（不含）", ["1000000", "5000000"]),
        ("-10-5", ["-10", "5"]),
        ("10--20", ["10", "20"]),
        ("零下8度到零下2度", ["-8", "-2"]),
        ("1，000-2，000元", ["1000", "2000"]),
        ("1 000 - 2 500元", ["1000", "2500"]),
        ("3元5角~4元", ["3.5", "4"]),
        ("年薪（万元）：20-30", ["200000", "300000"]),
    ],
)
def test_ranges(text, expected):
    assert made("split_range", text, into=["low", "high"]) == expected


def test_the_columnar_path_agrees_with_the_reader():
    chance = random.Random(3)
    parts = [*"15元角块万 （）：/-，.¥约K", "234", "000", "万元", "单位：", "million", "零下", "\u2009"]
    texts, expected = [], []
    while len(texts) < 4000:
        text = "".join(chance.choices(parts, k=chance.randint(1, 6)))
        try:
            expected += digits_in(text, None)
        except BadValue:
            assert cause("extract_number", text)
        else:
            texts.append(text)
    assert values("extract_number", texts, to_rows=True) == expected


def test_extract_number_gives_what_convert_reads_or_fails():
    chance, compared = random.Random(4), 0
    signs, figures = ["", "-", "负", "¥", "-¥ ", "¥-", "+"], ["5", "12", "300", "1,200", "2.5"]
    joints = ["", "万", "亿", "千", "元", "块", "万零", "万元", "角", "分", " 万元", "（万元）", "元整"]
    for _ in range(5000):
        parts = (chance.choice(figures) + chance.choice(joints) for _ in range(chance.randint(1, 3)))
        text = chance.choice(signs) + "".join(parts)
        with suppress(BadValue):
            if "分" not in text or "元" in text:  # 5分 alone is as often a score
                assert [read(text)] == list(map(Decimal, digits_in(text, None))), text
                compared += 1
    assert compared > 1000
