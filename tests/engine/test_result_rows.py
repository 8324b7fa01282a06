"""The rows that a run keeps although its flow has a sink."""

import pytest

import windrow
from windrow.engine.runtime import execution

STEPS = "- read_file: in*.csv\n- write_file: out.csv"


@pytest.fixture(autouse=True)
def room_for_one_batch(flows, monkeypatch):
    (flows.folder / "in1.csv").write_text("name\n" + "a\n" * 1000, encoding="utf-8")
    monkeypatch.setattr(execution, "KEPT_ROW_BYTES", 20_000)


def test_rows_that_just_fit_are_kept(flows):
    assert flows.run(STEPS).frame().height == 1000


def test_a_first_batch_that_just_fits_is_not_taken_for_all(flows):
    (flows.folder / "in2.csv").write_text("name\nb\n", encoding="utf-8")
    result = flows.run(STEPS, batch_rows=1000)
    with pytest.raises(windrow.WindrowError, match="keep_rows"):
        result.frame()
