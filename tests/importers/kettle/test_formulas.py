from datetime import datetime

import pytest
from support.kettle import grid, step, transformation

import windrow

CELLS = grid(
    "n:Integer none:Integer yes:Boolean text blank day:Date",
    [50, None, "Y", "ab ", None, "2024/01/31 13:05:00.000"],
)
RESULTS = {
    "[n]% * 4": 2.0,
    "(1 + [n])%": 0.51,
    "[yes] + TRUE + ([n] > 1)": 3,
    "[none] + 1": 1,
    '[yes] & "/" & ([n] < 1)': "TRUE/FALSE",
    "[yes] = TRUE()": True,
    "AND([yes], [n], [none])": True,
    "OR(FALSE, [none])": False,
    "NOT([none])": True,
    "XOR([yes], TRUE)": False,
    "IF([yes], FALSE, TRUE)": False,
    'IF([n], "a", FALSE)': "a",
    "ISLOGICAL([yes])": True,
    "ISNUMBER([text])": False,
    "ISNONTEXT([blank])": True,
    "ISNA(NA())": True,
    "ISNA([none])": False,
    "IFERROR([n] / 0, -1)": -1.0,
    '[text] = "AB "': True,
    '[text] = "ab"': False,
    '[blank] = ""': True,
    "LEN([blank])": 0,
    'SUBSTITUTE([text], "a", "  ")': "  b ",
    'CHOOSE(2, "a", "b")': "b",
    'IFS([n] < 1, "a", TRUE, "b")': "b",
    'SWITCH([n], 1, "a", 50, "b", "c")': "b",
    'TEXT(1234.565, "#,##0.00")': "1,234.57",
    'TEXT([day], "yyyy-mm-dd hh:mm:ss")': "2024-01-31 13:05:00",
    "EOMONTH([day], 1)": datetime(2024, 2, 29),
    "EDATE([day], 1) + TIME(6, 0, 0)": datetime(2024, 2, 29, 6),
    'DATEVALUE("2024-03-05 12:00:00")': datetime(2024, 3, 5),
    "WEEKDAY([day], 2)": 3,
    "ROUNDUP(-1.21, 1)": -1.3,
    "ROUNDDOWN(1.29, 1)": 1.2,
    "CEILING(11, 5) + FLOOR(11, 5) + QUOTIENT(11, 5) + EVEN(3) + ODD(2)": 34.0,
    "AVERAGE([n], [none], 10)": 30.0,
    'FIND("b", "abab", 3) + SEARCH("B", "abab", 3)': 8,
    'AND("true", [text], [n])': True,
    'OR("FALSE", [text])': False,
    'IF("false", 1, 2)': 2,
    'PROPER("o\'neil 2nd")': "O'Neil 2Nd",
    'SUBSTITUTE("a-b-c", "-", "+", 2) & SUBSTITUTE("a-b", "-", "+", 2)': "a-b+ca-b",
    "CHAR(CODE([text]) + 1) & T([n]) & FIXED(1234.56, 1)": "b1,234.6",
    'TEXTJOIN("/", TRUE, [n], [blank], "x")': "50/x",
    "MEDIAN([n], [none], 10) + PRODUCT(2, 3) + FACT(4) + GCD(4, 6) + MROUND(8, 5)": 72.0,
    'WEEKNUM([day]) + TIMEVALUE("06:00:00")': 5.25,
    "MIN([none], [n], 60) + COUNT([n], [none], [text]) + N([yes])": 52,
    'DATEDIF([day], DATE(2025, 1, 30), "m") + WEEKNUM(DATE(2024, 1, 7), 2)': 12,
    'TEXT([day], "h:mm AM/PM") & TEXT(2.5, "$0.00")': "1:05 PM$2.50",
    'CLEAN("a\tb")': "ab",
    '"${V}!" & ${N} * 2': " v !14",
}
TYPES = {bool: "Boolean", int: "Integer", float: "Number", str: "String", datetime: "Date"}


def formulas(*listed, **more):
    return step(
        "Formula",
        formulas__formula=[{"field_name": f"f{at}", **each} for at, each in enumerate(listed)],
        **more,
    )


def test_hops_formulas(tmp_path):
    listed = ({"formula": text, "value_type": TYPES[type(value)]} for text, value in RESULTS.items())
    path = transformation(tmp_path / "t.hpl", CELLS, formulas(*listed), params={"V": "", "N": 1})
    (row,) = windrow.run(windrow.import_file(path, tmp_path).flows[0], {"V": " v ", "N": 7}).dicts()
    assert {text: row[f"f{at}"] for at, text in enumerate(RESULTS)} == RESULTS


@pytest.mark.parametrize(("text", "result"), [("[none] + 1", None), ("IF(ISNA([none]), 5, 6)", 5)])
def test_null_as_not_available(tmp_path, text, result):
    asked = formulas({"formula": text, "value_type": "Integer", "set_na": True})
    assert windrow.run(transformation(tmp_path / "t.hpl", CELLS, asked)).dicts()[0]["f0"] == result


def test_a_division_by_zero_takes_the_error_hop(tmp_path):
    path = transformation(
        tmp_path / "t.hpl",
        grid("n:Integer", [0], [2], [-1]),
        formulas({"formula": "IF([n] < 0, 1, 4 / [n])", "value_type": "Number"}),
        step("Dummy", "bad"),
        step_error_handling__error={"source_step": "Formula", "target_step": "bad", "is_enabled": True},
    )
    assert windrow.preview(path, step="bad").dicts() == [{"n": 0}]
