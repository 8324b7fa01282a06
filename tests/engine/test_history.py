import json
import os
import shutil

import pytest
from support.jobs import write_job

import windrow
from windrow.engine.history import summary
from windrow.engine.history.folders import History
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.runtime.coordinator import explain
from windrow.flow.full_disk import naming_full_disk
from windrow.flow.workspace import Workspace
from windrow.language import language
from windrow.steps.sinks._file_writers import explained

ROW = "- rows: [{a: 1}]"


def copy_run(first, number, started):
    """Another run of the same flow, as far as listings can tell. Returns its id."""
    id = os.urandom(4).hex()
    folder = first.with_name(f"{number:06}-20300101-{id}")
    folder.mkdir()
    copy = json.loads((first / "summary.json").read_bytes()) | {"id": id, "started": started}
    (folder / "summary.json").write_text(json.dumps(copy), "utf-8")
    return id


def test_a_listing_merges_the_flows_by_time_and_reads_only_what_it_shows(flows, monkeypatch):
    firsts = [windrow.run(flows.write(ROW, f"{name}.yaml")).folder for name in "abc"]
    # Each flow is in a time zone of its own, so the times do not sort as text.
    ids = [
        copy_run(firsts[minute % 3], minute + 2, f"2130-01-01T0{minute % 3}:{minute:02}:00+0{minute % 3}:00")
        for minute in range(60)
    ][::-1]
    assert [run.id for run in windrow.runs(workspace=flows.folder)][:-3] == ids

    read, as_written = [], summary.summary_as_written
    monkeypatch.setattr(
        summary, "summary_as_written", lambda folder: read.append(folder) or as_written(folder)
    )
    assert [run.id for run in windrow.runs(limit=5, workspace=flows.folder)] == ids[:5]
    assert 5 <= len(read) <= 5 + len(firsts)
    assert [run.id for run in windrow.runs(flows.folder / "c.yaml", limit=2)] == [ids[0], ids[3]]


def test_a_run_that_is_deleted_or_damaged_by_hand_leaves_the_rest_listed(flows):
    first, second, third = (flows.run(ROW) for _ in range(3))
    shutil.rmtree(third.folder)
    (second.folder / "summary.json").write_text("{", "utf-8")
    (first.folder.parent.parent / "notes.txt").touch()
    assert [run.id for run in windrow.runs(workspace=flows.folder)] == [StoredRun(first.folder).id]


def test_a_record_of_the_wrong_shape_is_called_damaged(flows):
    run = StoredRun(flows.run(ROW).folder)
    with run.ledger() as ledger:
        ledger.put("run", ledger.get("run") | {"seed": "seven"})
        ledger.commit()
    with pytest.raises(windrow.WindrowError, match=r"record of a run is damaged.*seed"):
        windrow.result_of(run.id, workspace=flows.folder)


@pytest.mark.parametrize("as_job", [False, True])
def test_a_stored_result_equals_the_one_that_the_run_returned(flows, as_job):
    path = flows.write("- rows: [{a: 1}, {a: x}]\n- convert: {column: a, to: integer}\n- write_file: out.csv")
    path = write_job(flows.folder, f"- flow: {path.name}") if as_job else path
    result = windrow.run(path)
    assert (result.status, result.rows, result.failed) == ("incomplete", 1, 1)
    assert windrow.result_of(path) == result


def test_runs_take_the_name_of_the_flow_that_their_folder_was_moved_to(flows):
    old = flows.write(ROW)
    id, space = StoredRun(windrow.run(old).folder).id, Workspace(flows.folder)
    new = old.rename(old.with_name("new.yaml"))
    History.at(old, space).folder.rename(History.at(new, space).folder)  # all that 0.1.0 did
    assert windrow.run_info(new).flow == windrow.run_info(id, workspace=flows.folder).flow == "new.yaml"


@pytest.mark.parametrize("spoken", ["en", "zh"])
@pytest.mark.parametrize("namer", [explained, naming_full_disk])
def test_a_full_disk_is_named_once(spoken, namer, tmp_path):
    token = language.set(spoken)
    try:
        with pytest.raises(windrow.WindrowError) as raised, namer(tmp_path):
            raise OSError(28, "No space left on device")
        assert explain(raised.value, None) == str(raised.value)
    finally:
        language.reset(token)
