import pytest

import windrow
from windrow import FlowError, RunError

PRICES = (
    "- rows: [{name: a, price: '12'}, {name: B, price: 面议}, {name: c, price: '3'}, {name: b, price: '7'}]\n"
)


@pytest.mark.parametrize("batch_rows", [1, 3, None])
def test_a_row_for_row_query_keeps_order_and_casts_as_mysql_does(flows, batch_rows):
    flow = flows.write(PRICES + "- {id: q, sql: 'select NAME, price + 1 as p from input where price < 10'}")
    result = windrow.run(flow, batch_rows=batch_rows)
    assert result.dicts() == [{"NAME": "B", "p": 1}, {"NAME": "c", "p": 4}, {"NAME": "b", "p": 8}]
    assert (result.steps["q"].passed, result.steps["q"].filtered, result.exit_code) == (3, 1, 0)


def test_limit_ends_a_source_that_would_take_hours(flows):
    source = "- range: {start: 1, end: 100000000000, into: n}\n"
    rows = flows.rows(source + "- sql: select n from input where n % 2 = 0 limit 1, 2")
    assert rows == [{"n": 4}, {"n": 6}]


def test_other_inputs_go_by_their_ids(flows):
    rows = flows.rows("""
        - {id: firms, rows: [{name: 青禾, city: nb}, {name: 远岚, city: LC}, {name: 丰泽, city: xx}]}
        - {id: cities, rows: [{code: lc, label: 聊城}, {code: NB, label: 宁波}]}
        - {from: [firms, cities], sql: "select name, label from input left join cities on city = code"}
    """)
    assert [tuple(row.values()) for row in rows] == [("青禾", "宁波"), ("远岚", "聊城"), ("丰泽", None)]


def test_no_rows_still_count_as_zero(flows):
    assert flows.rows(PRICES + "- filter: 'false'\n- sql: select count(price) as n from input") == [{"n": 0}]


def test_check_knows_the_columns_that_go_in_and_come_out(flows):
    with pytest.raises(FlowError, match='Did you mean "price"'):
        flows.run(PRICES + "- sql: select prise from input")
    with pytest.raises(FlowError, match='Did you mean "cost"'):
        flows.run(PRICES + "- sql: select price as cost from input\n- trim: costs")


@pytest.mark.parametrize("sql", ["select prise from input", "select max(prise) from input"])
def test_a_column_that_never_comes_fails_the_run(flows, sql):
    (flows.folder / "in.jsonl").write_text('{"price": 1}\n', encoding="utf-8")
    with pytest.raises((RunError, FlowError), match='Did you mean "price"'):
        flows.run(f"- read_file: in.jsonl\n- sql: {sql}")


def test_parameters_are_bound(flows):
    flow = flows.folder / "flow.yaml"
    flow.write_text(
        "windrow: 1\nparams: {who: b}\nsteps:\n"
        + PRICES
        + "- sql: select price from input where name = ${who}",
        encoding="utf-8",
    )
    assert windrow.run(flow).dicts() == [{"price": "面议"}, {"price": "7"}]
    assert windrow.run(flow, params={"who": "name or true"}).dicts() == []


def test_the_clock_stands_still_and_random_numbers_differ_by_row(flows):
    flow = flows.write(PRICES + "- sql: select now() as t, rand() as a, rand() as b from input")
    rows = windrow.run(flow, batch_rows=1).dicts()
    assert len({row["t"] for row in rows}) == 1
    assert len({row[name] for row in rows for name in "ab" if 0 <= row[name] < 1}) == 8


def test_an_overflow_fails_the_run_as_in_mysql(flows):
    with pytest.raises(RunError, match="out of range"):
        flows.run("- rows: [{n: 2}]\n- sql: select n * 9223372036854775807 from input")
