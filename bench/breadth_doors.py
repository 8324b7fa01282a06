"""Whole jobs as users start them, by a command, a script and the studio, beside a pandas script.

Each is a new process. Only the studio's server is running already.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
import polars as pl
import psutil
from harness import WINDROW, timed
from listings import listings, require_equal
from studio import studio

import windrow

ROUNDS = 3  # of the ten rows; the fastest counts
SCRIPT = "import windrow; windrow.{}"
READ = 'import sqlite3, pandas as pd; df = pd.read_csv("in.csv", dtype=str, engine="pyarrow")\n'
CLEAN = [{"trim": "estate"}, {"convert": {"column": "total", "to": "integer"}}]
PANDAS_CLEAN = (
    'df["estate"], df["total"] = df.estate.str.strip(), df.total.str.replace(",", "").astype(int)\n'
)
DEAR, PANDAS_DEAR = {"sql": "select * from input where price > 500"}, "df = df[df.price.astype(int) > 500]\n"
CSV, PANDAS_CSV = {"write_file": "out.csv"}, 'df.to_csv("out.csv", index=False)\n'
XLSX, PANDAS_XLSX = {"write_file": "out.xlsx"}, 'df.to_excel("out.xlsx", index=False, engine="xlsxwriter")\n'
TABLE = {"write_table": {"db": "sqlite:///out.db", "table": "listings"}}
PANDAS_TABLE = 'df.to_sql("listings", sqlite3.connect("out.db"), index=False)\n'
# By name: the steps, the pandas, and the part of the large number of rows to take.
JOBS = {
    "clean": ([*CLEAN, CSV], PANDAS_CLEAN + PANDAS_CSV, 1),
    "SQL": ([DEAR, CSV], PANDAS_DEAR + PANDAS_CSV, 1),
    "to xlsx": ([XLSX], PANDAS_XLSX, 0.1),
    "to SQLite": ([TABLE], PANDAS_TABLE, 1),
    "SQL, xlsx, SQLite": ([DEAR, XLSX, TABLE], PANDAS_DEAR + PANDAS_XLSX + PANDAS_TABLE, 0.1),
}


def approve(client: httpx.Client) -> None:
    """As a user does who opens a flow that was written elsewhere."""
    flow = {"flow": "flow.yaml"}
    document = client.get("/api/flow", params=flow).raise_for_status().json()
    approval = {"version": document["version"], "powers": document["unapproved"]}
    client.post("/api/flow/approval", params=flow, json=approval).raise_for_status()


def through_studio(client: httpx.Client, ending: str = "complete") -> str:
    """Returns the run's id."""
    status = client.post("/api/history", json={"flow": "flow.yaml"}).raise_for_status().json()
    while status["state"] in ("queued", "running"):
        time.sleep(0.02)
        status = client.get(f"/api/history/{status['id']}").raise_for_status().json()
    if status["state"] != ending:
        sys.exit(f"The studio's run ended as {status}")
    return status["id"]


@contextmanager
def studio_client(folder: Path) -> Iterator[httpx.Client]:
    with studio(folder) as address:
        parts = urlsplit(address)
        token = {"Authorization": f"Bearer {parse_qs(parts.query)['token'][0]}"}
        yield httpx.Client(base_url=f"http://{parts.netloc}", headers=token, trust_env=False, timeout=60)


def family_cpu() -> float:
    """The processor time of all the processes that this one has started, whether or not they have ended."""
    total = sum(os.times()[2:4])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])
    return total


def took(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def forget_runs(folder: Path) -> None:
    """Or far fewer rows than before raise a doubt."""
    for past in windrow.runs(workspace=folder):
        windrow.remove_run(past.id, workspace=folder)


def take_output(folder: Path, copy: Path) -> None:
    """What the job wrote last, as CSV. The next job finds nothing of it."""
    if (folder / "out.db").exists():
        with closing(sqlite3.connect(folder / "out.db")) as db:
            pl.read_database("select * from listings", db).write_csv(copy)
    elif (folder / "out.csv").exists():
        (folder / "out.csv").replace(copy)
    else:
        copy.unlink(missing_ok=True)
        forget_runs(copy.parent)
        steps = [{"read_file": str(next(folder.glob("out.*")))}, {"write_file": str(copy)}]
        windrow.run(windrow.Flow.build(steps, name="copy", folder=copy.parent))
    for path in folder.glob("out.*"):
        path.unlink()


def doors(many: int, pandas: list[str], scratch: Path, clock: Callable[[], float]) -> None:
    folder = scratch / "doors"
    folder.mkdir()
    with studio_client(folder) as client:
        contenders = {
            "pandas": lambda: timed([*pandas, "job.py"], folder),
            "command": lambda: timed([*WINDROW, "run", "flow.yaml"], folder),
            "script": lambda: timed([sys.executable, "-c", SCRIPT.format("run('flow.yaml')")], folder),
            "studio": lambda: through_studio(client),
        }
        print(f"\n{'':<18}{'rows':>9}{'pandas':>9}" + "".join(f"{name:>17}" for name in [*contenders][1:]))
        for name, (steps, code, share) in JOBS.items():
            windrow.Flow.build([{"read_file": "in.csv"}, *steps], folder=folder).save()
            approve(client)
            (folder / "job.py").write_text(READ + code, encoding="utf-8")
            for rows, rounds in ((10, ROUNDS), (int(many * share), 1)):
                listings(rows).select("id", "title", "estate", "address", "price", "total").write_csv(
                    folder / "in.csv"
                )
                forget_runs(folder)
                best = dict.fromkeys(contenders, float("inf"))
                for contender, run in [*contenders.items()] * rounds:
                    best[contender] = min(best[contender], took(run, clock))
                    take_output(folder, scratch / f"{contender}.csv")
                    require_equal(
                        f"{name}, {contender}", scratch / f"{contender}.csv", scratch / "pandas.csv"
                    )
                peer = best.pop("pandas")
                ours = "".join(f"{seconds:>10.2f}s{peer / seconds:>5.1f}x" for seconds in best.values())
                print(f"{name:<18}{rows:>9,}{peer:>8.2f}s{ours}", flush=True)
