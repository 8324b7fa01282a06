import json
import sys
from contextlib import suppress

import psutil
import pytest
from support.jobs import until, write_job
from support.kills import is_alive

import windrow


def test_a_batch_file_gets_no_cell_that_cmd_would_run(tmp_path):
    (tmp_path / "note.bat").write_text("@echo off\n" if sys.platform == "win32" else "#!/bin/sh\n", "utf-8")
    (tmp_path / "note.bat").chmod(0o755)
    entries = """
        - flow: titles.yaml
        - {handed_rows: {}, id: rows}
        - command: {program: note.bat, row_arguments: true}
          for_each: rows
    """
    flow = 'windrow: 1\nparams: {cell: x}\nsteps:\n  - rows: [{title: "${cell}"}]\n  - hand_over\n'
    (tmp_path / "titles.yaml").write_text(flow, "utf-8")
    job = write_job(tmp_path, entries, "params: {cell: x}")
    windrow.run(job, params={"cell": "tea 茶"})
    with pytest.raises(windrow.RunError, match="cmd would run as code"):
        windrow.run(job, params={"cell": "tea&rice"})


def script_job(folder, script):
    return write_job(folder, f"- command: {{script: {json.dumps(script)}}}")


@pytest.fixture
def sleeper(tmp_path):
    """A command for a program that stays, and a function that finds its process."""
    code = "import os, time\nwith open('pid', 'w') as file: file.write(str(os.getpid()))\ntime.sleep(600)"
    (tmp_path / "sleeper.py").write_text(code, "utf-8")
    note = tmp_path / "pid"

    def process():
        return psutil.Process(int(until(lambda: note.exists() and note.read_text("utf-8"))))

    yield f'"{sys.executable}" sleeper.py', process
    with suppress(psutil.NoSuchProcess):
        process().kill()


def test_a_script_may_leave_a_program_running(tmp_path, sleeper):
    command, process = sleeper
    script = f'start "" /b {command}' if sys.platform == "win32" else f"{command} &"
    assert windrow.run(script_job(tmp_path, script)).status == "complete"
    assert is_alive(process())


def test_cancelling_ends_the_programs_that_a_script_waits_for(tmp_path, sleeper):
    command, process = sleeper
    run = windrow.submit(script_job(tmp_path, f"{command}\necho went on > after"))
    started = process()
    windrow.cancel(run.id, workspace=tmp_path)
    assert windrow.wait(run.id, workspace=tmp_path).state == "cancelled"
    until(lambda: not is_alive(started))
    assert not (tmp_path / "after").exists()


def test_a_scripts_own_lines_are_not_in_what_it_says(tmp_path):
    with pytest.raises(windrow.RunError, match=r"Exit status 4\. sorry$"):
        windrow.run(script_job(tmp_path, "set key=hunter2\necho sorry\nexit 4"))


@pytest.mark.windows
def test_a_script_that_cmd_cannot_read_is_refused(tmp_path):
    with pytest.raises(windrow.RunError, match="cmd cannot read"):
        windrow.run(script_job(tmp_path, "echo ශ"))
