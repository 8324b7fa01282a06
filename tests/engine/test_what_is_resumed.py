"""`--resume` goes on with the run that was asked for, on the input that it began with, or refuses."""

import subprocess
import sys

import pytest
from support.jobs import write_job

import windrow
from windrow import FlowError

COPY = "- read_file: ${source}\n- write_file: out.csv"
SOURCE = "params: {source: in.csv}"
STOP_AT_X = "- convert: {column: n, to: integer, on_error: stop}"


def put(flows, name, *values):
    (flows.folder / name).write_text("\n".join(["n", *map(str, values)]) + "\n", encoding="utf-8")


def kill_during_start_up(flows, *words):
    script = "import os, windrow.cli as cli; cli._dispatch = lambda: os._exit(9); cli.main()"
    assert subprocess.run([sys.executable, "-c", script, *words], cwd=flows.folder).returncode == 9


@pytest.mark.parametrize("words", [["flow.yaml"], ["--serial", "--workspace=.", "flow.yaml"], ["job.yaml"]])
def test_a_run_that_was_killed_before_it_began_is_made_once(flows, words):
    flows.write("- range: 1\n- write_file: {path: out.jsonl, append: true}")
    write_job(flows.folder, "- flow: flow.yaml")
    path = flows.folder / words[-1]
    first = windrow.run(path)
    kill_during_start_up(flows, "run", *words)
    second, third = windrow.run(path, resume=True), windrow.run(path, resume=True)
    assert first.run_id != second.run_id == third.run_id
    assert f"Nothing was done: run {second.run_id[-8:]} of" in third.warnings[-1]
    assert len((flows.folder / "out.jsonl").read_text("utf-8").splitlines()) == 2


def test_a_finished_run_does_not_stand_in_for_other_parameters_or_input(flows):
    put(flows, "in.csv", 1)
    put(flows, "other.csv", 2)
    flow = flows.write(COPY, top=SOURCE)
    windrow.run(flow)
    with pytest.raises(FlowError, match=r'nothing to resume.*parameter "source" changed'):
        windrow.run(flow, {"source": "other.csv"}, resume=True)
    put(flows, "in.csv", 1, 2)
    with pytest.raises(FlowError, match=r"nothing to resume.*in\.csv changed"):
        windrow.run(flow, resume=True)


@pytest.mark.parametrize(
    "steps",
    [
        "- read_file: in.csv\n- write_file: in.csv",
        "- list_files: '*.csv'\n- read_file: '{path}'\n- move_files: {path: '{path}', to: 'done/{name}'}",
    ],
)
def test_what_a_finished_run_did_to_its_own_input_is_no_change(flows, steps):
    put(flows, "in.csv", 1)
    assert flows.run(steps).run_id == flows.run(steps, resume=True).run_id


@pytest.mark.parametrize(
    "reading",
    [
        "- run_sql: {sql: 'create table if not exists x (a)', id: first}\n- read_file: {path: in.csv, after: first}",
        "- rows: [{file: in.csv}]\n- read_file: '{file}'",
    ],
)
def test_a_file_that_is_found_during_the_run_must_not_change(flows, reading):
    put(flows, "in.csv", 1, "x")
    # The sort has the run save what it has read.
    flow = flows.write(f"{reading}\n- sort: n\n{STOP_AT_X}")
    for resume in (False, True):
        with pytest.raises(windrow.RunError):
            windrow.run(flow, resume=resume)
    put(flows, "in.csv", 1, 22)
    with pytest.raises(FlowError, match=r"cannot be resumed: the input in\.csv changed"):
        windrow.run(flow, resume=True)


def test_no_sink_may_lead_to_another_database(flows):
    put(flows, "in.csv", "x")
    windrow.set_connection("first", "sqlite:///a.db", workspace=flows.folder)
    flow = flows.write(
        f"- read_file: in.csv\n{STOP_AT_X}\n- write_table: {{db: first, table: t}}\n- write_table: t"
    )
    with pytest.raises(windrow.RunError):
        windrow.run(flow)
    windrow.set_connection("first", "sqlite:///b.db", workspace=flows.folder)
    with pytest.raises(FlowError, match='"write_table" writes elsewhere'):
        windrow.run(flow, resume=True)


@pytest.mark.parametrize(
    ("steps", "helps"),
    [
        ("- rows: [{n: x}]\n- convert: {column: n, to: integer}\n  on_error: stop", False),
        ("- range: 2\n- run_sql: 'insert into absent values ({value})'", True),
        ("- range: 2\n- derive: {k: value}\n- only_new: [k, value]\n- write_table: t", False),
    ],
    ids=["a bad row", "a table that is not there", "another key"],
)
def test_resuming_is_suggested_only_where_it_can_help(flows, steps, helps):
    flows.run("- range: 2\n- derive: {k: value}\n- only_new: value\n- write_table: t")
    failed = flows.cli("run", flows.write(steps))
    assert (failed.returncode, "To go on" in failed.stderr) == (1, helps), failed.stderr
