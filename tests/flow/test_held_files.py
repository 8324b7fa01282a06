"""A file that another program holds for a moment delays the work and changes nothing else."""

import zipfile

import polars as pl
import pytest
from support.held import hold_briefly

import windrow
from windrow.flow.workspace import Workspace
from windrow.steps.handover import Handover

pytestmark = pytest.mark.windows


def test_a_held_summary_is_still_a_run(flows):
    result = flows.run("- range: 3")
    hold_briefly(next(result.folder.glob("summary*")))
    assert [run.state for run in windrow.runs(workspace=flows.folder)] == ["complete"]


def test_a_held_target_is_replaced(flows):
    (flows.folder / "out.csv").write_text("old", "utf-8")
    hold_briefly(flows.folder / "out.csv")
    flows.run("- range: 1\n- write_file: out.csv")
    assert (flows.folder / "out.csv").read_text("utf-8-sig").split() == ["value", "1"]


def test_a_run_is_exported_over_a_held_file_and_removed(flows):
    result, target = flows.run("- range: 3"), flows.folder / "run.zip"
    target.touch()
    hold_briefly(target)
    windrow.export_run(flows.folder / "flow.yaml", target)
    assert zipfile.is_zipfile(target)
    hold_briefly(next(result.folder.glob("summary*")))
    windrow.remove_run(flows.folder / "flow.yaml")
    assert not result.folder.exists()


def test_rows_are_handed_over_in_place_of_held_ones(tmp_path):
    handover = Handover.within(tmp_path)
    for batches in ([pl.DataFrame({"a": [1]})], [pl.DataFrame({"a": [2]})]):
        handover.put_rows(batches)
        hold_briefly(handover.rows_file)
    handover.put_rows([])
    assert not handover.rows_file.exists()


def test_held_secrets_are_read(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write("secrets", "key", "value")
    hold_briefly(workspace.state / "secrets.json")
    assert workspace.read("secrets") == {"key": "value"}
