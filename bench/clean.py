"""The cleaning of examples/companies, CSV to CSV, as whole processes: Windrow, Polars and pandas.

python bench/clean.py                               1 M rows, about 540 MB
python bench/clean.py --rows 10000000 --no-peers    to see that memory stays flat
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import companies
import polars as pl
from harness import BENCH, PEERS, WINDROW, peer_python, report, timed
from ruamel.yaml import YAML

EXAMPLE = BENCH.parent / "examples" / "companies"


def write_flow(name: str, folder: Path) -> Path:
    """The example's own cleaning steps, with a file in place of its tables."""
    yaml = YAML()
    flow = yaml.load(EXAMPLE / f"{name}.yaml")
    cleaning = [step for step in flow["steps"] if "write_table" not in step and "from" not in step]
    flow["steps"] = [*cleaning, {"write_file": "clean.csv"}]
    yaml.dump(flow, folder / f"{name}.yaml")
    return folder / f"{name}.yaml"


def digest(path: Path) -> tuple[object, ...]:
    """Depends on the names, the values and the order of the rows, and not on how cells are quoted."""
    rows = pl.scan_csv(path, infer_schema=False).with_row_index()
    totals = rows.select(pl.len(), pl.struct(pl.all()).hash().bitwise_xor()).collect(engine="streaming")
    return *rows.collect_schema().names(), *totals.row(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=3, help="runs of each; the fastest counts")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="windrow-bench-") as name:
        folder = Path(name)
        companies.write_csv(folder / "raw.csv", options.rows)
        commands = {
            "windrow steps": [*WINDROW, "run", write_flow("as_steps", folder)],
            "windrow sql": [*WINDROW, "run", write_flow("as_sql", folder)],
        }
        if not options.no_peers:
            arguments = ["raw.csv", "clean.csv", json.dumps(companies.LABELS)]
            commands["polars"] = [sys.executable, PEERS / "clean_polars.py", *arguments]
            commands["pandas"] = [*peer_python("pandas", "pyarrow"), PEERS / "clean_pandas.py", *arguments]
            commands["pandas + Arrow's writer"] = [*commands["pandas"], "arrow"]
        # Installed packages have their bytecode, whatever this environment says. The first run writes it.
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        runs, digests = {contender: [] for contender in commands}, {}
        for _ in range(options.repeat):
            for contender, command in commands.items():
                runs[contender].append(timed(command, folder, cached))
                if contender not in digests:
                    digests[contender] = digest(folder / "clean.csv")
                (folder / "clean.csv").unlink()
        if len(set(digests.values())) > 1:
            sys.exit(f"The outputs differ: {digests}")
        timings = {contender: min(each, key=lambda run: run.seconds) for contender, each in runs.items()}
        size = (folder / "raw.csv").stat().st_size / 1e6
        for ours in ("windrow steps", "windrow sql"):
            report(f"{options.rows:,} rows, {size:.0f} MB; all outputs are equal", timings, ours)


if __name__ == "__main__":
    main()
