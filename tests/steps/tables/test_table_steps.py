from decimal import Decimal

import pytest

from windrow.errors import FlowError, WindrowError


def column(flows, values, step):
    return [row["value"] for row in flows.rows(f"- rows: {values}\n- {step}")]


@pytest.mark.parametrize(
    "ordered",
    [
        ["-2", "1e-3", ".5", "９", " 10", "1,200", ""],
        ["110101199003070011", "110101199003070012", "9110101199003070012"],
        ["9", "1" + "0" * 40, "1" + "0" * 39 + "1"],
        ["10", "9", "B", "a", "面议"],
    ],
)
def test_sort_text(flows, ordered):
    assert column(flows, ordered[::-1], "sort: value") == ordered


def test_sums_are_exact(flows):
    rows = flows.rows("""
        - rows: [{t: "9007199254740993.10", f: 0.1}, {t: "1,000.2", f: 0.2}, {t: " "}]
        - group: {totals: {t: {sum: t}, f: {sum: f}, mean: {mean: f}, filled: {count: t}}}
    """)
    assert rows == [{"t": Decimal("9007199254741993.30"), "f": 0.3, "mean": 0.15, "filled": 2}]


def test_sums_outgrow_64_bits(flows):
    rows = flows.rows(
        "- range: {start: 999999999999999980, end: 999999999999999999}\n- group: {totals: {s: {sum: value}}}"
    )
    assert rows == [{"s": sum(range(999999999999999980, 10**18))}]


@pytest.mark.parametrize("function", ["sum", "mean", "max"])
def test_a_word_among_numbers_fails_its_group(flows, function):
    result = flows.run(f"""
        - rows: [{{k: a, p: "9"}}, {{k: b, p: "5"}}, {{k: a, p: 面议}}]
        - group: {{by: k, totals: {{p: {{{function}: p}}}}}}
    """)
    assert result.dicts() == [{"k": "b", "p": 5}]
    assert [failure.cause for failure in result.failures()] == [
        'column "p": "面议" in input row 3 is not a number'
    ]


def test_max_goes_by_value_when_another_group_holds_a_word(flows):
    result = flows.run("""
        - rows: [{k: a, p: "9"}, {k: a, p: "10"}, {k: b, p: 面议}]
        - group: {by: k, totals: {p: {max: p}}}
    """)
    assert result.dicts() == [{"k": "a", "p": 10}]


def test_extremes_of_words(flows):
    rows = flows.rows(
        "- rows: [2024-03-05, 2023-12-01]\n- group: {totals: {a: {min: value}, z: {max: value}}}"
    )
    assert rows == [{"a": "2023-12-01", "z": "2024-03-05"}]


def test_group_keeps_other_columns(flows):
    rows = flows.rows("- rows: [{k: 1, b: x}, {k: 1, a: [1], b: y}]\n- group: {by: k, others: first}")
    assert rows == [{"k": 1, "b": "x", "a": [1], "count": 2}]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("group: {totals: {n: count, s: {sum: value}}}", [{"n": 0, "s": None}]),
        ("group: value", []),
        ("sort: value", []),
        ("merge_similar: value", []),
        ("pivot: {names: value, values: value}", []),
        ("{join: {on: value, how: full}, from: [none, none]}", []),
        ("{join: value, from: [one, none]}", [{"value": 1}]),
        ("{join: {on: value, how: right}, from: [none, one]}", [{"value": 1}]),
        ("{lookup: value, from: [one, none]}", [{"value": 1}]),
    ],
)
def test_empty_tables(flows, step, expected):
    sources = "- {id: one, range: 1}\n- limit: 1\n- {id: none, range: 0}"
    assert flows.rows(f"{sources}\n- {step}") == expected


@pytest.mark.parametrize("step", ["join", "lookup"])
def test_keys_match_across_types_and_clashing_names_survive(flows, step):
    rows = flows.rows(f"""
        - {{id: right, rows: [{{code: 7, id: r, v: 1, v_2: 2}}]}}
        - {{id: left, rows: [{{id: "7", v: 0}}, {{id: "07", v: 0}}]}}
        - {{{step}: {{on: {{id: code}}}}, from: [left, right]}}
    """)
    assert rows == [
        {"id": "7", "v": 0, "id_2": "r", "v_3": 1, "v_2": 2},
        {"id": "07", "v": 0, "id_2": None, "v_3": None, "v_2": None},
    ]


def test_lookup_streams_an_endless_table(flows):
    result = flows.run("""
        - {id: names, rows: [{value: 2, name: 乙}, {value: 2, name: 丙}]}
        - {id: all, range: {}}
        - {lookup: value, from: [all, names]}
        - limit: 2
    """)
    assert result.dicts() == [{"value": 1, "name": None}, {"value": 2, "name": "乙"}]
    assert "several matches" in str(result.warnings)


def test_zip_can_end_with_the_first_table(flows):
    rows = flows.rows("""
        - {id: a, rows: [x, y]}
        - {id: b, range: {}}
        - {union: {how: zip, length: first}, from: [a, b]}
    """)
    assert rows == [{"value": "x", "value_2": 1}, {"value": "y", "value_2": 2}]


def test_unpivot_then_pivot_transposes(flows):
    rows = flows.rows("""
        - rows: [{指标: 人口, 北京: 21, 苏州: null}, {指标: 简称, 北京: 京, 苏州: 苏}]
        - unpivot: {keep: 指标, names: 城市, nulls: true}
        - pivot: {names: 指标, values: value}
    """)
    assert rows == [{"城市": "北京", "人口": 21, "简称": "京"}, {"城市": "苏州", "人口": None, "简称": "苏"}]


def test_unpivot_refuses_to_overwrite_a_column(flows):
    with pytest.raises(FlowError, match='called "name"'):
        flows.run("- rows: [{name: a, y1: 1}]\n- unpivot: y*")


def test_pivot_loses_no_value(flows):
    result = flows.run("""
        - rows: [{k: a, n: k, v: 1}, {k: a, v: 2}, {k: b, n: k, v: 3}, {k: b, n: k, v: 4}]
        - pivot: {names: n, values: v}
    """)
    assert result.dicts() == [{"k": "a", "k_2": 1, "(empty)": 2}]
    assert 'both "3" and "4"' in result.failures()[0].cause


def test_pivot_refuses_too_many_columns(flows):
    with pytest.raises(WindrowError, match="too many"):
        flows.run("- range: 20000\n- pivot: {names: value, values: value}")


def test_merge_similar(flows):
    merged = {"ACME Ltd.": "Acme Ltd", "Acme Ltd": "Acme Ltd", "ａｃｍｅ ltd": "Acme Ltd"}
    apart = ["苏州青禾现代农业科技发展有限公司第1分公司", "苏州青禾现代农业科技发展有限公司第2分公司"]
    apart += ["北京青禾科技有限公司", "南京青禾科技有限公司", "C", "C++", "1.5", "15", "-15", "-", "?"]
    values = [*merged, "Acme Ltd", *apart]
    assert column(flows, values, "merge_similar: value") == [merged.get(text, text) for text in values]


@pytest.mark.parametrize("step", ["lookup: id", "union: zip", "union: cross"])
def test_a_first_table_of_unknown_columns_keeps_its_names(flows, step):
    flow = f"""
        - rows: [{{data: {{id: 1}}}}, {{data: {{id: 1, name: firm}}}}]
        - {{id: firms, flatten: data}}
        - {{id: cities, rows: [{{id: 1, name: city}}, {{id: 1, name: city}}]}}
        - {{{step}, from: [firms, cities]}}
    """
    for batch_rows in (None, 1):
        rows = flows.rows(flow, batch_rows=batch_rows)
        assert [(row["name"], row["name_2"]) for row in (rows[0], rows[-1])] == [
            (None, "city"),
            ("firm", "city"),
        ]


def test_whole_numbers_may_be_written_with_an_exponent(flows):
    rows = "- rows: [{n: '1e2'}, {n: '5.'}, {n: '7'}]\n"
    assert flows.rows(rows + "- group: {totals: {all: {sum: n}, most: {max: n}}}") == [
        {"all": 112, "most": 100}
    ]
    assert [row["n"] for row in flows.rows(rows + "- sort: n")] == ["5.", "7", "1e2"]


@pytest.mark.parametrize(("total", "cell"), [("first", [1]), ("list", [[1]])])
def test_nested_values_pivot_into_a_single_row(flows, total, cell):
    steps = f"- rows: [{{g: a, n: x, v: [1]}}]\n- pivot: {{by: g, names: n, values: v, total: {total}}}"
    assert flows.rows(steps) == [{"g": "a", "x": cell}]
