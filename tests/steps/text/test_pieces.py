import polars as pl
import pytest
from support.cells import apply, made, rows, values

from windrow.errors import OptionError

XYZ = ["x", "y", "z"]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a-b-c-d", {"by": "-"}, ["a", "b", "c-d"]),
        ("a-", {"by": "-"}, ["a", "", None]),
        (None, {"by": "-"}, [None, None, None]),
        ("甲、乙/丙、丁", {"by": ["、", "/"]}, ["甲", "乙", "丙、丁"]),
        ("a  b c   d", {"by": r"\s+", "regex": True}, ["a", "b", "c   d"]),
        ("a1b2c3d", {"by": r"(?<=\d)", "regex": True}, ["a1", "b2", "c3d"]),
        ("a.b.c.d", {"by": ".", "from_end": True}, ["a.b", "c", "d"]),
        ("a.b", {"by": ".", "from_end": True}, [None, "a", "b"]),
        ("a, b ,c", {"by": ",", "trim": True}, ["a", "b", "c"]),
        ("a-b-c", {"by": "-", "nth": [-1, 1, 9]}, ["c", "a", None]),
        ("a-b-c", {"by": "-", "nth": [1, 2, 3], "from_end": True}, ["c", "b", "a"]),
        ("甲乙丙丁", {"by": ""}, ["甲", "乙", "丙丁"]),
        (20240305, {"by": "0"}, ["2", "24", "305"]),
    ],
)
def test_split_into_columns(text, options, expected):
    assert made("split", text, into=XYZ, **options) == expected


def test_rows_keep_the_parents_columns_unless_narrowed():
    table = pl.DataFrame({"id": [1, 2], "a": ["x,y", None], "b": ["p", "q"]})
    assert rows("split", table, by=",", to_rows=True) == [
        {"id": 1, "a": "x", "b": "p"},
        {"id": 1, "a": "y", "b": "p"},
        {"id": 2, "a": None, "b": "q"},
    ]
    assert rows("split", table, by=",", to_rows=True, into="t", keep="id")[1] == {"id": 1, "t": "y"}


def test_a_row_without_matches_is_counted_or_kept():
    outcome = apply("regex", ["1 2", "none"], pattern=r"\d", to_rows=True)
    assert (outcome.rows["a"].to_list(), outcome.filtered) == (["1", "2"], 1)
    assert values("regex", ["1 2", "none"], pattern=r"\d", to_rows=True, keep_empty=True) == ["1", "2", None]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"pattern": r"\d+", "into": XYZ}, ["1", "22", None]),
        ({"pattern": r"(\w)=(\d+)", "into": ["k", "v"], "nth": -1}, ["b", "22"]),
        ({"pattern": r"(\w)=(\d+)", "into": "x", "group": 0}, ["a=1"]),
        ({"pattern": r"(?<k>\w)(=)(?<v>\d+)"}, ["a", "1"]),
        ({"pattern": r"(?<=b\W+)\d+", "into": "x"}, ["22"]),
        ({"pattern": r"(\d)\1", "into": "x", "group": 0}, ["22"]),
    ],
)
def test_regex(options, expected):
    assert made("regex", "a=1; b=22", **options) == expected


def test_between():
    assert values("between", ["x(a\nb)(c)", "x(a"], start="(", end=")") == ["a\nb", None]
    assert values("between", ["x(a)(c)"], start="(", end=")", nth=2, include=True) == ["(c)"]
    assert values("between", ["a:b:c"], start=":") == ["b:c"]
    assert values("between", ["a:b:c"], end=":") == ["a"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("建面89.50平米", ["89.50"]),
        ("约1.2万次，３千赞", ["12000", "3000"]),
        ("共1,234.5元", ["1234.5"]),
        ("1亿2000万", ["120000000"]),
        ("5千克 10km", ["5", "10"]),
        ("8-12", ["8", "12"]),
        ("3月-5月", ["3", "5"]),
        ("3胜2负1平", ["3", "2", "1"]),
        ("气温-5℃~-1℃", ["-5", "-1"]),
        ("编号A-007", ["007"]),
        ("100，200", ["100", "200"]),
        ("壹佰元", ["100"]),
        ("一般", []),
        ("1.2w播放 3W+粉丝 15K", ["12000", "30000", "15000"]),
        ("1.2E+10", ["12000000000"]),
        ("约1e-07克", ["0.0000001"]),
        ("3E5室", ["3", "5"]),
    ],
)
def test_extract_number(text, expected):
    assert values("extract_number", [text], to_rows=True) == expected


def test_extract_number_without_units():
    assert values("extract_number", ["60W灯泡"], units=False) == ["60"]


@pytest.mark.parametrize(
    ("step", "options", "option"),
    [
        ("split", {"by": "-"}, "into"),
        ("split", {"by": "-", "into": ["x", "x"]}, "into"),
        ("split", {"by": "-", "nth": 0}, "nth"),
        ("split", {"by": "-", "nth": 1, "keep": "a"}, "keep"),
        ("split", {"by": "[", "regex": True, "nth": 1}, "by"),
        ("regex", {"pattern": "("}, "pattern"),
        ("regex", {"pattern": "(a)(b)"}, "into"),
        ("regex", {"pattern": "(a)", "group": 2}, "group"),
        ("replace", {"find": "(a)", "with": "$2", "regex": True}, "with"),
    ],
)
def test_mistakes_are_found_before_the_run(step, options, option):
    with pytest.raises(OptionError) as raised:
        apply(step, [], **options)
    assert raised.value.option == option


def test_a_triangle_that_may_be_a_minus_is_not_dropped(flows):
    result = flows.run("- rows: [△500, ▼ 1.2%, '△1,200万元', ▲3年质保]\n- extract_number: value")
    assert ["may be a minus" in failure.cause for failure in result.failures()] == [True] * 3
    assert result.dicts() == [{"value": "3"}]


def test_a_w_that_may_be_watts_is_not_guessed(flows):
    flow = "- rows: [60W灯泡, 5w]\n- extract_number: {column: value%s}"
    assert ["万 or watts" in failure.cause for failure in flows.run(flow % "").failures()] == [True, True]
    assert flows.rows(flow % ", units: true") == [{"value": "600000"}, {"value": "50000"}]


@pytest.mark.parametrize("step", ["extract_number", "merge_similar"])
def test_a_column_named_like_a_pattern(flows, step):
    assert flows.rows(f"- rows: [{{'^a$': '-1'}}]\n- {step}: '^a$'") == [{"^a$": "-1"}]


def test_several_columns_give_one_piece_each(flows):
    rows = "- rows: [{area: 89.5平米, price: 单价 1.2万}]\n"
    assert flows.rows(rows + "- extract_number: [area, price]") == [{"area": "89.5", "price": "12000"}]
    (row,) = flows.rows(
        rows + "- regex: {column: [area, price], pattern: '[0-9]', nth: -1, into: [price, b]}"
    )
    assert row == {"area": "89.5平米", "price": "5", "b": "2"}
    assert (
        "one result each"
        in flows.problems(rows + "- extract_number: {column: [area, price], to_rows: true}")[0]
    )
