import random
import time

import polars as pl
import pytest

from windrow.engine.runtime.ledger import Ledger
from windrow.errors import WindrowError
from windrow.tables.operators import seen


def test_dedupe_does_not_confuse_neighbouring_cells(flows):
    distinct = "{a: x, b: y}, {a: xy}, {b: xy}, {a: xy, b: ''}, {a: X, b: y}, {a: 'x ', b: y}, {a: null}"
    result = flows.run(f"- rows: [{distinct}, {distinct}]\n- {{id: once, dedupe: {{}}}}", batch_rows=3)
    assert result.dicts() == flows.rows(f"- rows: [{distinct}]")
    assert result.steps["once"].filtered == 7


def test_dedupe_by_columns_keeps_every_row_that_has_no_value_in_them(flows):
    rows = "- rows: [{n: 1, a: 0}, {n: 2}, {n: 3, a: ''}, {n: 4, a: 0}, {n: 5}, {n: 6, a: ''}, {n: 7, a: ' '}, {n: 8, a: ' '}]"
    for batch_rows in (1, 100):
        for options, kept in (("a", "1235678"), ("{columns: a, empty_matches: true}", "1237")):
            found = flows.rows(f"{rows}\n- dedupe: {options}", batch_rows=batch_rows)
            assert "".join(str(row["n"]) for row in found) == kept
    partly = flows.run("- rows: [{a: x}, {a: x}, {a: null, b: null}, {a: null}]\n- dedupe: [a, b]")
    assert (partly.rows, partly.steps["dedupe"].counters) == (3, {"kept for having no value": 2})


def test_dedupe_with_columns_that_come_late(flows):
    steps = """
        - range: 4
        - python: {script: "{'a': 1, 'b': 2} if value == 2 else {'a': 1}", keep: []}
        - dedupe: {}
    """
    for batch_rows in (1, 2, 100):
        assert flows.run(steps, batch_rows=batch_rows).dicts() == [{"a": 1, "b": None}, {"a": 1, "b": 2}]


def test_skip_alone_and_a_limit_of_none(flows):
    assert flows.rows("- range: 3\n- limit: {skip: 2}") == [{"value": 3}]
    assert flows.rows("- range: {}\n- limit: 0") == []


def test_delay_waits_for_each_row(flows):
    started = time.monotonic()
    result = flows.run("- rows: [{s: '0.25'}, {s: soon}, {s: '0.15'}]\n- delay: '{s}'")
    assert time.monotonic() - started >= 0.4
    assert result.dicts() == [{"s": "0.25"}, {"s": "0.15"}]
    assert [failure.input for failure in result.failures()] == [{"s": "soon"}]


def test_route_sends_each_row_one_way(flows):
    result = flows.run("""
        - rows: [{p: "120"}, {p: 面议}, {p: "9"}, {p: 待定}, {p: null}, {p: "50"}]
        - {id: by, route: {open: "p = '面议'", high: p > 100, middle: p > 10}}
        - {union: append, from: [by.middle, by.high, by.open, by]}
    """)
    assert [row["p"] for row in result.dicts()] == ["50", "120", "面议", "9", None]
    assert [failure.input for failure in result.failures()] == [{"p": "待定"}]


def test_route_reports_a_misspelt_column_that_check_cannot_know(flows):
    with pytest.raises(WindrowError, match='"prize"'):
        flows.run("- range: 1\n- python: \"{'price': 1}\"\n- route: {dear: prize > 5, cheap: price < 5}")


def test_seen_keys_outlast_a_resume_and_their_room_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(seen, "MEMORY", 2000)
    ledger, dice = Ledger(tmp_path / "ledger.db"), random.Random(1)
    keys, marks, saved = [str(dice.randrange(60)) for _ in range(200)], [], None
    for start in range(0, len(keys), 10):
        met = seen.SeenKeys(
            tmp_path / "keys",
            saved,
            lambda keys: pl.Series(ledger.first_seen("step", keys), dtype=pl.Boolean),
        )
        marks += met.add(pl.Series(keys[start : start + 10])).to_list()
        saved = met.save()
    ledger.close()
    assert marks == [key not in keys[:place] for place, key in enumerate(keys)]
