"""Documents, runs that build on an earlier one, and held rows: by a command, a script and the studio.

Each is a new process, at a small size and a large one. "growth" is what the command takes for the second half
of the large size over what it takes for the first, so about 1 is linear. pandas is told where each table is.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import breadth_inputs as inputs
import httpx
import polars as pl
from breadth_doors import (
    CSV,
    PANDAS_CSV,
    READ,
    SCRIPT,
    approve,
    forget_runs,
    studio_client,
    take_output,
    through_studio,
    took,
)
from harness import WINDROW, timed
from listings import listings, require_equal

import windrow

FEW = 100
LEAST_SECONDS = 0.2  # from which growth can be told from noise
DOORS = ("command", "script", "studio")
TABLE = {"db": "sqlite:///out.db", "table": "listings"}
Change = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True)
class Feature:
    name: str
    steps: list[dict[str, Any]]
    file: str = "in.csv"
    make: Callable[[pl.DataFrame, Path], None] = pl.DataFrame.write_csv
    columns: str = "id title address price day"
    share: float = 1  # of the large number of rows
    pandas: str = ""  # leaves `df`; none where no peer does the same job
    earlier: Change | None = None  # gives the rows of a run before the timed one
    expected: Change | None = None  # gives what must come out, where there is no peer
    held: bool = False  # the run is held back, and accepting it is timed


def _reading(name: str, file: str, make: Any, pandas: str = "", **more: Any) -> Feature:
    return Feature(name, [{"read_file": file}, CSV], file, make, pandas=pandas, **more)


def _merging(name: str, mode: str, **more: Any) -> Feature:
    return Feature(
        name, [{"read_file": "in.csv"}, {"write_table": {**TABLE, "mode": mode, "key": "id"}}], **more
    )


def _step(name: str, step: dict[str, Any], **more: Any) -> Feature:
    return Feature(name, [{"read_file": "in.csv"}, step, CSV], **more)


def _with_versions(rows: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([inputs.next_day(rows), rows]).unique(maintain_order=True)


FEATURES = [
    _reading(
        "bill",
        "bill.csv",
        inputs.bill,
        'text = open("bill.csv", "rb").read().decode("gbk").encode()\n'
        'lines = text.split(b"\\n", 3)[3].rsplit(b"\\n", 3)[0]\n'
        'df = pd.read_csv(io.BytesIO(lines), dtype=str, engine="pyarrow")',
    ),
    _reading("html", "in.html", inputs.web_page, '(df,) = pd.read_html("in.html", header=0)', share=0.2),
    _reading("word", "in.docx", inputs.word_document, share=0.1, expected=pl.DataFrame.clone),
    _reading(
        "pdf",
        "in.pdf",
        inputs.pdf,
        columns="id agent mobile price day",
        share=0.05,
        expected=pl.DataFrame.clone,
    ),
    _reading(
        "zip",
        "in.zip",
        inputs.archive,
        'files = zipfile.ZipFile("in.zip")\n'
        "df = pd.concat(pd.read_csv(files.open(name), dtype=str) for name in files.namelist())",
    ),
    _step(
        "pinyin",
        {"sort": "name"},
        make=inputs.names,
        columns="id estate",
        pandas=READ + "from pypinyin import lazy_pinyin, Style\n"
        "sounds = {each: lazy_pinyin(each, Style.TONE3)[0] + each for each in set(''.join(df.name))}\n"
        "table = str.maketrans(sounds)\n"
        'df = df.sort_values("name", kind="stable", key=lambda names: names.str.translate(table))',
    ),
    _step(
        "similar",
        {"merge_similar": {"column": "address", "into": "usual"}},
        share=0.5,
        expected=pl.DataFrame.clone,
    ),
    _step(
        "find_fields",
        {
            "find_fields": {
                "column": "text",
                "fields": {"项目名称": "text", "中标金额": "amount"},
                "omit": ["text"],
            }
        },
        make=inputs.notices,
        columns="id title address price listed",
        share=0.1,
        expected=lambda rows: rows.select("id", 项目名称="title", 中标金额=pl.col("price") + "0000"),
    ),
    _merging("sync", "sync", earlier=inputs.next_day, expected=pl.DataFrame.clone),
    _merging("history", "history", earlier=inputs.next_day, expected=_with_versions),
    Feature(
        "since",
        [
            {"read_table": {"db": "sqlite:///in.db", "table": "listings", "since": "id"}},
            {"write_table": TABLE},
        ],
        "in.db",
        inputs.database,
        earlier=lambda rows: rows.head(rows.height // 2),
        expected=pl.DataFrame.clone,
    ),
    _merging(
        "accept",
        "sync",
        earlier=lambda rows: pl.concat([rows, *(rows.with_columns(id=pl.col("id") + n) for n in "xy")]),
        share=0.5,
        expected=pl.DataFrame.clone,
        held=True,
    ),
]


@dataclass
class Bench:
    folder: Path
    client: httpx.Client
    pandas: list[str]
    clock: Callable[[], float]

    def time(self, feature: Feature, rows: pl.DataFrame, door: str) -> float:
        """Leaves the output beside the folder, named after the door."""
        folder = self.folder
        forget_runs(folder)
        if feature.earlier:
            feature.make(feature.earlier(rows), folder / feature.file)
            windrow.run(folder / "flow.yaml")
        feature.make(rows, folder / feature.file)
        seconds = took(self._work(feature, door), self.clock)
        take_output(folder, folder.with_name(f"{door}.csv"))
        return seconds

    def _work(self, feature: Feature, door: str) -> Callable[[], object]:
        if door == "pandas":
            code = f"import io, zipfile, pandas as pd\n{feature.pandas}\n{PANDAS_CSV}"
            return lambda: timed([*self.pandas, "-c", code], self.folder)
        commands = [*WINDROW, "run", "flow.yaml"], SCRIPT.format("run('flow.yaml')")
        if feature.held:
            run = through_studio(self.client, "incomplete")
            if door == "studio":
                return lambda: self.client.post(f"/api/history/{run}/accept?yes=true").raise_for_status()
            commands = (
                [*WINDROW, "accept", "flow.yaml", "--yes"],
                SCRIPT.format("accept('flow.yaml', yes=True)"),
            )
        if door == "studio":
            return lambda: through_studio(self.client)
        return lambda: timed(
            commands[0] if door == "command" else [sys.executable, "-c", commands[1]], self.folder
        )

    def race(self, feature: Feature, size: int, doors: tuple[str, ...]) -> dict[str, float]:
        rows = listings(size).select(feature.columns.split())
        times = {
            door: self.time(feature, rows, door) for door in ["pandas"] * bool(feature.pandas) + [*doors]
        }
        right = self.folder.with_name("pandas.csv")
        if feature.expected:
            feature.expected(rows).write_csv(right)
        for door in doors:
            ours = self.folder.with_name(f"{door}.csv")
            if feature.expected:
                _in_order(pl.read_csv(right, n_rows=0).columns, ours, right)
            require_equal(f"{feature.name}, {door}", ours, right)
        return times


def _in_order(columns: list[str], *files: Path) -> None:
    """A table's rows have no order."""
    for file in files:
        pl.read_csv(file, infer_schema=False).select(columns).sort(columns).write_csv(file)


def features(
    chosen: list[Feature], many: int, pandas: list[str], scratch: Path, clock: Callable[[], float]
) -> None:
    folder = scratch / "features"
    folder.mkdir()
    print(
        f"\n{'':<14}{'rows':>9}" + "".join(f"{name:>9}" for name in (*DOORS, "pandas", "as fast", "growth"))
    )
    with studio_client(folder) as client:
        bench = Bench(folder, client, pandas, clock)
        for feature in chosen:
            windrow.Flow.build(feature.steps, folder=folder).save()
            approve(client)
            large = int(many * feature.share)
            few, full = bench.race(feature, FEW, DOORS), bench.race(feature, large, DOORS)
            half = bench.race(feature, large // 2, DOORS[:1])["command"]
            first, second = half - few["command"], full["command"] - half
            growth = f"{second / first:>8.1f}x" if first > LEAST_SECONDS else ""
            for size, times, end in ((FEW, few, ""), (large, full, growth)):
                ours, theirs = [times[door] for door in DOORS], times.get("pandas")
                peer = f"{theirs:>8.2f}s{theirs / max(ours):>8.1f}x" if theirs else " " * 18
                cells = "".join(f"{each:>8.2f}s" for each in ours)
                print(f"{feature.name:<14}{size:>9,}{cells}{peer}{end}", flush=True)
