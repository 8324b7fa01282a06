"""The digests that a run stores must outlast an upgrade."""

from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest
from support.jobs import stored

import windrow
from windrow.engine.rerun import append_guard, digests
from windrow.tables import frames

ROW = {
    "text": "青禾",
    "whole": -7,
    "real": 1.5,
    "money": Decimal("12.30"),
    "day": date(2024, 3, 5),
    "moment": datetime(2024, 3, 5, 8, 30),
    "flag": True,
    "nested": {"a": [1]},
}
SINKS = ["t", "{table: t, mode: insert_new, key: n, stop_at_known: true}"]


def digest(*rows):
    frame = frames.from_dicts(rows)
    return digests.row_digests(frame, frame.columns).to_series().to_list()


def test_a_digest_never_changes():
    assert digest(ROW) == [10469431251309743002]


def test_a_cell_counts_the_same_among_cells_of_other_types():
    rows = [{"v": each} for each in (1, 2.5, 'a"青', True, [1], "1")]
    assert digest(*rows) == [digest(row)[0] for row in rows]
    assert len(set(digest(*rows))) == len(rows)


def test_only_names_and_values_count():
    assert digest(dict(reversed(ROW.items())) | {"more": None}) == digest(ROW)
    assert len(set(digest(ROW, *(ROW | {name: None} for name in ROW)))) == len(ROW) + 1
    assert (
        len(set(digest({"a": "1", "b": "2"}, {"a": "2", "b": "1"}, {"a": "", "b": "12"}, {"b": "12"}))) == 4
    )


def mended_after_a_run_of_the_first_release(flows, monkeypatch, sink):
    steps = f"- rows: [{{n: '3'}}, {{n: '%s'}}]\n- convert: {{column: n, to: integer}}\n- write_table: {sink}"
    with monkeypatch.context() as patch:
        patch.setattr(append_guard, "scheme_of", lambda spool: digests.POLARS_HASH)
        assert flows.run(steps % "x").failed == 1
    return flows.write(steps % 2)


@pytest.mark.parametrize("sink", SINKS)
def test_the_first_releases_digests_serve_with_its_polars(flows, monkeypatch, sink):
    monkeypatch.setattr(pl, "__version__", "2.2.0")
    assert (
        windrow.retry(mended_after_a_run_of_the_first_release(flows, monkeypatch, sink)).status == "complete"
    )
    assert stored(flows.folder, "select n from t order by n") == [(2,), (3,)]


@pytest.mark.parametrize("sink", SINKS)
def test_and_are_refused_once_polars_hashes_otherwise(flows, monkeypatch, sink):
    flow, hashed = mended_after_a_run_of_the_first_release(flows, monkeypatch, sink), pl.Expr.hash
    monkeypatch.setattr(pl, "__version__", "2.9.0")
    monkeypatch.setattr(pl.Expr, "hash", lambda value, seed: hashed(value, seed + 1))
    with pytest.raises(windrow.RunError, match="another version of Polars"):
        windrow.retry(flow)
    assert stored(flows.folder, "select n from t") == [(3,)]
