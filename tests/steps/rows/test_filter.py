import pytest

import windrow
from windrow.errors import FlowError

ROWS = """
- rows:
  - {n: 1, price: '12', cost: '9', day: 2024/3/5, link: /product-1}
  - {n: 2, price: 面议, cost: '1', day: '2024-03-31 18:00', link: /about}
  - {n: 3, price: '4.5', cost: '10', day: '2024-04-01', link: ' '}
  - {n: 4, price: '', cost: '1', day: 昨天, link: null}
  - {n: 5, price: '100', cost: '20', day: null, link: /product-2}
"""


@pytest.mark.parametrize(
    ("options", "kept", "failed"),
    [
        ("price > 5", [1, 5], [2]),
        ("price <> '面议' and price > 5", [1, 5], []),
        ("price = '面议' or price > 50", [2, 5], []),
        ("PRICE > cost and n <> 2", [1, 5], []),
        ("n <> ''", [1, 2, 3, 4, 5], []),
        ("link like '/PRODUCT%'", [1, 5], []),
        ("year(day) = 2024", [1, 2, 3], [4]),
        ("{where: price > 5, invert: true}", [3, 4], [2]),
        ("{column: link, matches: '^/product-'}", [1, 5], []),
        ("{column: link, matches: '^/(?!about)', invert: true}", [2, 3, 4], []),
        ("{column: link, empty: true}", [3, 4], []),
        ("{column: link, empty: false}", [1, 2, 5], []),
        ("{column: price, min: 4.5, max: 12}", [1, 3], [2]),
        ("{column: price, matches: '^[0-9]', min: 5}", [1, 5], []),
        ("{column: day, min: 2024年3月6日, max: 2024-03-31}", [2], [4]),
        ("{where: price < 5, mode: from_first}", [3, 4, 5], [2]),
        ("{where: price > 5, mode: until_miss}", [1], [2]),
        ("{where: n > 1, mode: until_miss}", [], []),
        ("{where: n = 1 or price > 5, mode: from_first}", [1, 2, 3, 4, 5], []),
    ],
)
@pytest.mark.parametrize("batch_rows", [1, None])
def test_rows_kept_and_failed(flows, options, kept, failed, batch_rows):
    result = windrow.run(flows.write(f"{ROWS}- filter: {options}"), batch_rows=batch_rows)
    assert [row["n"] for row in result.dicts()] == kept
    assert [failure.row for failure in result.failures()] == failed


def test_the_cause_names_column_and_value(flows):
    (failure,) = flows.run(f"{ROWS}- filter: price > 5").failures()
    assert failure.cause == 'column "price": "面议" is not a number'


def test_the_first_miss_stops_the_source(flows):
    steps = "- range: {start: 1, end: 100000000000, into: n}\n- filter: {where: n < 3, mode: until_miss}"
    assert flows.rows(steps) == [{"n": 1}, {"n": 2}]


def test_failures_upstream_count_only_up_to_the_first_miss(flows):
    steps = """
        - rows: [{v: '1'}, {v: x}, {v: '9'}, {v: y}]
        - derive: {n: v + 0}
        - filter: {where: n < 5, mode: until_miss}
    """
    assert [failure.input for failure in flows.run(steps).failures()] == [{"v": "x"}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("prise > 5", 'Did you mean "price"'),
        ("{column: price}", "together with"),
        ("{column: price, min: cheap}", "neither a number nor a date"),
        ("{column: price, matches: '('}", "not a valid pattern"),
        ("price > (select 1)", "needs the sql step"),
        ("price 5", "syntax error"),
    ],
)
def test_a_bad_filter_is_refused(flows, options, message):
    with pytest.raises(FlowError, match=message):
        flows.run(f"{ROWS}- filter: {options}")


@pytest.mark.parametrize("condition", ["price > 1000", "price > cost", "price - 1000 > 0"])
def test_a_number_is_whatever_convert_reads(flows, condition):
    prices = ["1,200", "900", "1.2万", "¥30", "１５００", "两千", " 2e3 ", "(5,000)"]
    rows = [{"price": price, "cost": "1,000"} for price in prices]
    kept = flows.rows(f"- rows: {rows}\n- filter: {condition}")
    assert [row["price"] for row in kept] == ["1,200", "1.2万", "１５００", "两千", " 2e3 "]


def test_computed_text_may_have_grouped_digits_but_not_a_decimal_comma(flows):
    result = flows.run("- rows: [{p: '1,200元'}, {p: '1,20元'}]\n- filter: replace(p, '元', '') > 100")
    assert (result.dicts(), result.failed) == ([{"p": "1,200元"}], 1)


@pytest.mark.parametrize(
    ("kind", "test", "kept"),
    [
        ("date", "min: 2020年2月, max: 2020年2月", "bc"),
        ("datetime", "above: 2020-02", "de"),
        ("text", "below: 2020/2", "a"),
        ("text", "max: 2020年", "abcd"),
        ("date", "above: 2020", "e"),
        ("datetime", "equals: [2020.2, 2021年]", "bce"),
    ],
)
def test_a_month_or_a_year_stands_for_the_whole_of_it(flows, kind, test, kept):
    days = ["2020-01-31", "2020-02-01", "2020-02-29 23:59", "2020-03-01", "2021-01-01"]
    rows = [{"id": id, "day": day} for id, day in zip("abcde", days, strict=True)]
    typed = "" if kind == "text" else f"- convert: {{column: day, to: {kind}}}\n"
    result = flows.run(f"- rows: {rows}\n{typed}- filter: {{column: day, {test}}}")
    assert ("".join(row["id"] for row in result.dicts()), result.failed) == (kept, 0)
