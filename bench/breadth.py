"""Every table step and format beside pandas, on invented listings, with the outputs checked equal.

    python bench/breadth.py                  all of it, and breadth_doors.py's whole processes
    python bench/breadth.py "group*" "xlsx*" some cases of breadth_cases.yaml; "doors" is the processes
    python bench/breadth.py "feature *"      breadth_features.py's documents, later runs and held rows
    python bench/breadth.py --memory --rows 3000000 sort join    peak memory, as processes and with no peer

Both contenders are warm processes, and a job runs from a CSV file to a CSV file or to the format.
"growth" is the time for all rows over the time for a tenth. "alone" leaves out reading and writing.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from breadth_doors import doors, family_cpu
from breadth_features import FEATURES, features
from harness import BENCH, PEERS, WINDROW, peer_python, timed
from listings import listings, require_equal
from ruamel.yaml import YAML

import windrow

sys.path.insert(0, str(BENCH.parent / "tests"))
from support import servers

PACKAGES = ("pandas", "pyarrow", "openpyxl", "xlsxwriter", "python-calamine", "lxml", "pymongo", "rapidfuzz")
FORMAT_COLUMNS = "title city address agent price area day mobile floor"
READ, WRITE = {"id": "input", "read_file": "in.csv"}, {"write_file": "out.csv"}
PANDAS_READ, PANDAS_WRITE = 'df = read_csv("in.csv")', 'df.to_csv("out.csv", index=False)'
TIDY = "windrow: 1\nsteps:\n- rows: [{estate: a}]\n- trim: estate\n"


class Took(NamedTuple):
    seconds: float
    cpu: float
    alone: float


@dataclass
class Job:
    name: str
    steps: list[dict[str, Any]]
    pandas: list[str]  # reading, the work, writing


@dataclass
class Case:
    """Jobs that run in turn in one folder, and leave out.csv."""

    name: str
    columns: str
    share: float
    jobs: list[Job] = field(default_factory=list)


def cases() -> Iterator[Case]:
    declared = YAML(typ="safe").load(BENCH / "breadth_cases.yaml")
    for name, case in declared["steps"].items():
        steps = case["step"] if isinstance(case["step"], list) else [case["step"]]
        sources, reading = [READ], PANDAS_READ
        if "agents" in steps[0].get("from", ()):
            sources = [{"id": "agents", "read_file": "agents.csv"}, READ]
            reading += '; agents = read_csv("agents.csv")'
        job = Job(
            name,
            [*sources, *steps, *([] if "write_file" in steps[-1] else [WRITE])],
            [reading, case["pandas"], PANDAS_WRITE],
        )
        yield Case(name, f"id {case['columns']}", case.get("share", 1), [job])
    for name, case in declared["formats"].items():
        target = case["target"]
        write, read = {"write_file": {"path": target, **case.get("writing", {})}}, {"read_file": target}
        if not target.startswith("data."):
            table = {"db": "${url}" if target == "mongodb" else target, "table": "listings"}
            write, read = {"write_table": table}, {"read_table": table}
        jobs = [
            Job(f"{name} write", [READ, write], [PANDAS_READ, case["write"]]),
            Job(
                f"{name} read",
                [read, *filter(None, [case.get("after")]), WRITE],
                ["", case["read"], PANDAS_WRITE],
            ),
        ]
        yield Case(name, case.get("columns", f"id {FORMAT_COLUMNS}"), case.get("share", 0.4), jobs)


table = cache(listings)


def prepare(case: Case, rows: int, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    table(rows).select(case.columns.split()).write_csv(folder / "in.csv")
    (folder / "tidy.yaml").write_text(TIDY, encoding="utf-8")
    if "agents" in str(case.jobs):
        agents = table(rows).select("agent", shop="unit").unique("agent", maintain_order=True)
        agents.write_csv(folder / "agents.csv")
        with closing(sqlite3.connect(folder / "agents.db")) as db, db:
            db.execute("create table agents (agent text primary key, shop text)")
            db.executemany("insert into agents values (?, ?)", agents.rows())


class Contenders:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self.stack = folder, stack
        command = [*peer_python(*PACKAGES), PEERS / "breadth_pandas.py"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.peer = stack.enter_context(subprocess.Popen(command, encoding="utf-8", **pipes))
        self.mongodb = ""

    def windrow(self, job: Job, folder: Path, url: str) -> Took:
        flow = windrow.Flow.build(job.steps, params={"url": url}, folder=folder)
        start, cpu = time.perf_counter(), sum(os.times()[:4])
        result = windrow.run(flow)
        seconds, cpu = time.perf_counter() - start, sum(os.times()[:4]) - cpu
        if result.status != "complete":
            sys.exit(f"{job.name}: {result.problems} {result.failures(3)}")
        spent = [counts.seconds for id, counts in result.steps.items() if id not in ("input", "agents")]
        return Took(seconds, cpu, sum(spent[:-1] if job.steps[-1] == WRITE else spent))

    def pandas(self, job: Job, folder: Path, url: str) -> Took:
        order = {"folder": str(folder), "url": url, "parts": job.pandas}
        print(json.dumps(order), file=self.peer.stdin, flush=True)
        return Took(*json.loads(self.peer.stdout.readline() or sys.exit(f"{job.name}: pandas failed")))

    def race(self, case: Case, rows: int) -> list[tuple[Took, Took]]:
        """For each job, Windrow's times and pandas'."""
        if case.name == "mongodb":
            self.mongodb = self.mongodb or self.stack.enter_context(servers.mongodb())
        times, folders = [], [self.folder / "ours", self.folder / "theirs"]
        for run, folder in zip((self.windrow, self.pandas), folders, strict=True):
            prepare(case, rows, folder)
            url = servers.fresh_database(self.mongodb) if self.mongodb else "none"
            times.append([run(job, folder, url) for job in case.jobs])
        require_equal(case.name, *(folder / "out.csv" for folder in folders))
        return list(zip(*times, strict=True))


def compare(chosen: list[Case], rows: int, clock: str, folder: Path) -> None:
    print(f"{'':<16}{'rows':>9}{'windrow':>9}{'pandas':>9}{'as fast':>9}{'at 1/10':>9}{'growth':>8}", end="")
    print(f"{'alone: windrow':>17}{'pandas':>8}")
    with ExitStack() as stack:
        contenders = Contenders(folder, stack)
        for case in chosen:
            many = int(rows * case.share)
            _, few, full = (contenders.race(case, max(100, size)) for size in (100, many // 10, many))
            for job, small, large in zip(case.jobs, few, full, strict=True):
                ours, theirs, ours_few, theirs_few = (max(getattr(t, clock), 1e-3) for t in (*large, *small))
                print(
                    f"{job.name:<16}{many:>9,}{ours:>8.2f}s{theirs:>8.2f}s{theirs / ours:>8.1f}x"
                    f"{theirs_few / ours_few:>8.1f}x{ours / ours_few:>7.1f}x"
                    f"{large[0].alone:>16.2f}s{large[1].alone:>7.2f}s{'  slower' * (ours > theirs)}",
                    flush=True,
                )


def memory(chosen: list[Case], rows: int, folder: Path) -> None:
    for case in chosen:
        prepare(case, rows, folder / "ours")
        for job in case.jobs:
            windrow.Flow.build(job.steps, folder=folder / "ours").save()
            timing = timed([*WINDROW, "run", "flow.yaml"], folder / "ours")
            print(
                f"{job.name:<16}{rows:>12,} rows {timing.seconds:7.1f} s {timing.peak_mb:6.0f} MB", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["*"])
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--cpu", action="store_true", help="go by processor time, as on a busy machine")
    parser.add_argument("--memory", action="store_true")
    options = parser.parse_args()

    def is_chosen(name: str) -> bool:
        return any(fnmatch(name, each) for each in options.cases)

    chosen = [case for case in cases() if is_chosen(case.name)]
    with tempfile.TemporaryDirectory(prefix="windrow-bench-") as name:
        if options.memory:
            return memory(chosen, options.rows, Path(name))
        if chosen:
            compare(chosen, options.rows, "cpu" if options.cpu else "seconds", Path(name))
        clock = family_cpu if options.cpu else time.perf_counter
        if is_chosen("doors"):
            doors(options.rows * 2 // 5, peer_python(*PACKAGES), Path(name), clock)
        if wanted := [each for each in FEATURES if is_chosen(f"feature {each.name}")]:
            features(wanted, options.rows * 2 // 5, peer_python(*PACKAGES, "pypinyin"), Path(name), clock)


if __name__ == "__main__":
    main()
