"""Listing a history of 10,000 runs by the command, in Python and over HTTP. Run: uv run bench/history.py

Each flow is run once, and that run's summary is copied under other ids and times.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
from harness import WINDROW
from studio import studio

import windrow

RUNS = 10_000
ROUNDS = 5  # the fastest counts


def fill(workspace: Path, flows: int) -> None:
    for flow in range(flows):
        path = workspace / f"flow{flow}.yaml"
        path.write_text("windrow: 1\nsteps:\n  - rows: [{a: 1}]\n  - write_file: out.csv\n", encoding="utf-8")
        first = windrow.run(path).folder
        summary = json.loads((first / "summary.json").read_bytes())
        for number in range(2, RUNS // flows + 1):
            id, started = f"{flow:03x}{number:05x}", datetime.now(UTC) + timedelta(hours=number)
            folder = first.with_name(f"{number:06}-{started:%Y%m%d}-{id}")
            folder.mkdir()
            copy = summary | {"id": id, "started": started.isoformat()}
            (folder / "summary.json").write_text(json.dumps(copy), encoding="utf-8")


def show(name: str, listing: Callable[[], int], expected: int) -> None:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        listed = listing()
        times.append(time.perf_counter() - start)
        assert listed == expected, f"{name} listed {listed}"
    print(f"  {name:<34}{1000 * min(times):7.0f} ms")


def measure(workspace: Path, flows: int) -> None:
    command = [*WINDROW, "runs", "--json", "--workspace", str(workspace)]
    show("windrow runs", lambda: len(subprocess.check_output(command).splitlines()), 30)
    show("windrow.runs(limit=200)", lambda: len(windrow.runs(limit=200, workspace=workspace)), 200)
    show("windrow.runs(), all", lambda: len(windrow.runs(workspace=workspace)), RUNS)
    with studio(workspace) as address:
        url = urlsplit(address)
        headers = {"authorization": f"Bearer {parse_qs(url.query)['token'][0]}"}
        with httpx.Client(base_url=f"http://{url.netloc}/api", headers=headers, trust_env=False) as api:
            show("GET /api/history", lambda: len(api.get("/history").json()), 200)
            show("GET /api/history?latest=true", lambda: len(api.get("/history?latest=true").json()), flows)
            show("GET /api/history, all", lambda: len(api.get(f"/history?limit={RUNS}").json()), RUNS)


if __name__ == "__main__":
    for flows in (100, 1):
        with tempfile.TemporaryDirectory() as folder:
            print(f"\n{flows} flow(s) of {RUNS // flows:,} runs")
            fill(Path(folder), flows)
            measure(Path(folder), flows)
