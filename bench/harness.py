"""What the benchmarks share: the peers' environment, and timing whole processes."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BENCH = Path(__file__).resolve().parent
PEERS = BENCH / "peers"
WINDROW = [sys.executable, "-m", "windrow"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float  # resident memory of the process and all its children together
    cpu_seconds: float = 0  # of the process and the children that it waited for


def peer_python(*packages: str) -> list[str]:
    """The command for a Python that has these packages, in an environment apart from ours."""
    folder = BENCH / ".environments" / re.sub(r"\W+", "-", " ".join(packages))
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    subprocess.run(
        ["uv", "venv", "--quiet", "--allow-existing", f"--python={sys.executable}", folder], check=True
    )
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--compile-bytecode", f"--python={python}", *packages], check=True
    )
    return [str(python)]


def timed(command: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None) -> Timing:
    """Run a command to its end. If it fails, show its output and stop."""
    # Installed packages have their bytecode, so every contender may cache its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(env or {})}
    peak = 0
    ended = threading.Event()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    with tempfile.TemporaryFile() as log:
        start, before = time.perf_counter(), os.times()
        process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=log, stderr=log)
        threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if status:
            log.seek(0)
            sys.exit(f"{command} ended with status {status}:\n{log.read()[-4000:].decode(errors='replace')}")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Timing(seconds, peak / 1e6, cpu)


def report(title: str, timings: Mapping[str, Timing], ours: str = "windrow") -> None:
    """Print each contender's time, and how many times faster `ours` was."""
    print(f"\n{title}")
    width = max(map(len, timings))
    for name, timing in timings.items():
        ratio = "" if name == ours else f"  {ours} is {timing.seconds / timings[ours].seconds:.2f}x as fast"
        cpu = f"  {timing.cpu_seconds:7.2f} s of CPU" if timing.cpu_seconds else ""
        print(f"  {name:<{width}}  {timing.seconds:7.2f} s{cpu}  {timing.peak_mb:6.0f} MB{ratio}", flush=True)
