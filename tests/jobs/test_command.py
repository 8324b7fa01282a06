import sys

import pytest
from support.jobs import write_job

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
