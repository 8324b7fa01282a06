"""Killing real runs and resuming them."""

import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from support.flows import WINDROW

import windrow


def start_run(flow, *arguments):
    """A `windrow run --resume` that has got past its imports and opened its ledger."""
    flow = Path(flow)
    process = subprocess.Popen(
        [*WINDROW, "run", flow.name, "--resume", *arguments],
        cwd=flow.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    while process.poll() is None and not _has_ledger(process, flow):
        time.sleep(0.01)
    return process


def coordinator(process):
    """On Windows, a virtual environment's python.exe only starts the real one."""
    return psutil.Process(getattr(process, "coordinator_pid", process.pid))


def _has_ledger(process, flow):
    if sys.platform == "win32":  # where listing a process's files is slow and unreliable
        for run in windrow.runs(flow):
            if run.state == "running":
                process.coordinator_pid = run.process
                return True
        time.sleep(0.2)
        return False
    try:
        return any(file.path.endswith("ledger.db") for file in psutil.Process(process.pid).open_files())
    except psutil.Error:
        return False


def kill(process):
    """Kill the coordinator alone, and see that no worker outlives it."""
    workers = []
    with suppress(psutil.NoSuchProcess):  # on Windows it may have ended before its launcher
        target = coordinator(process)
        workers = target.children(recursive=True)
        target.kill()
    process.wait()
    deadline = time.monotonic() + 10
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline, "a worker outlived its coordinator"
        time.sleep(0.02)
    process.stdout.close()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def run_with_kills(flow, *arguments, kills, seed, longest=0.5, exit_code=0):
    """Kill the run up to `kills` times, each within `longest` seconds of work, then let it finish.

    Returns how many kills struck a run that was still going.
    """
    moments = random.Random(seed)
    struck = 0
    while True:
        process = start_run(flow, *arguments)
        try:
            output, _ = process.communicate(timeout=moments.uniform(0, longest) if struck < kills else None)
        except subprocess.TimeoutExpired:
            kill(process)
            struck += 1
        else:
            assert process.returncode == exit_code, output
            return struck
