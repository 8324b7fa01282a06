"""Load company rows from a CSV file into MariaDB and PostgreSQL: Windrow, pandas.to_sql and dlt in turn.

Each contender is a whole process with an empty database of its own, on servers that this script starts.
The peers use mysqlclient, which is built on installing: it needs libmariadb-dev and pkg-config.

    python bench/load.py [--rows 200000] [--rounds 3] [--only mariadb|mariadb-no-files|postgres] [--no-dlt]
"""

import argparse
import hashlib
import sys
import tempfile
from pathlib import Path

import companies
import polars as pl
from harness import BENCH, PEERS, WINDROW, Timing, peer_python, report, timed

sys.path.insert(0, str(BENCH.parent / "tests"))
from support import servers

# A buffer that holds the table, as any server meant for this work has. Durability is left as it comes.
MARIADB = ("--innodb-buffer-pool-size=1G",)
SERVERS = {
    "mariadb": lambda: servers.mariadb(*MARIADB),
    # As MySQL 8 comes: LOAD DATA LOCAL is forbidden.
    "mariadb-no-files": lambda: servers.mariadb(*MARIADB, "--local-infile=0"),
    "postgres": lambda: servers.postgres("-c", "shared_buffers=1GB"),
}
PACKAGES = ("pandas", "pyarrow", "sqlalchemy", "mysqlclient", "psycopg2-binary", "dlt[postgres,sqlalchemy]")
DLT = ("dlt, plain", "dlt, tuned")
# The peers' packages are compiled on installing. This gives a checkout the same, from its first run on.
BYTECODE = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(BENCH / ".environments" / "bytecode")}
FLOW = """\
windrow: 1
params: {db: "", file: ""}
steps:
  - read_file: "${file}"
  - write_table: {db: "${db}", table: companies%s}
"""


def second_day(first: pl.DataFrame) -> pl.DataFrame:
    """As many rows again: a tenth are new, and a tenth have a new name."""
    number = pl.col("id").cast(pl.Int64)
    return first.with_columns(
        id=pl.when(number % 10 == 0).then(number + first.height).otherwise(number).cast(pl.String),
        com_name=pl.when(number % 10 == 1).then("新" + pl.col("com_name")).otherwise("com_name"),
    )


def digest(rows) -> str:
    return hashlib.sha256("\n".join(sorted(repr(tuple(row)) for row in rows)).encode()).hexdigest()


def check(name: str, url: str, expected: pl.DataFrame) -> None:
    # dlt keeps its tables in a schema of their own.
    table = "loaded.companies" if "dlt" in name and url.startswith("postgres") else "companies"
    if digest(servers.query(url, f"select {', '.join(expected.columns)} from {table}")) != digest(
        expected.rows()
    ):
        sys.exit(f"The table that {name} left is not the expected one.")


def command(name: str, python: list[str], url: str, file: Path, upsert: bool) -> list[str | Path]:
    if name == "windrow":
        return [
            *WINDROW,
            "run",
            "upsert.yaml" if upsert else "append.yaml",
            "-p",
            f"db={url}",
            "-p",
            f"file={file}",
        ]
    if "dlt" in name:
        plain = ["plain"] if "plain" in name else []
        return [*python, PEERS / "load_dlt.py", url, file, "merge" if upsert else "append", *plain]
    return [*python, PEERS / "load_pandas.py", url, file, *(["copy"] if "COPY" in name else [])]


def race(
    server: str, names: list[str], python: list[str], files: list[Path], expected: pl.DataFrame, rounds: int
):
    """The best time of each contender for the last of the files."""
    best: dict[str, Timing] = {}
    upsert = len(files) > 1
    for name in names * rounds:
        url = servers.fresh_database(server)
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "append.yaml").write_text(FLOW % "", encoding="utf-8")
            (folder / "upsert.yaml").write_text(FLOW % ", mode: upsert, key: id", encoding="utf-8")
            for file in files:
                settle(server)
                timing = timed(
                    command(name, python, url, file, upsert), folder, BYTECODE if name == "windrow" else None
                )
        check(name, url, expected)
        servers.query(server, f"drop database {url.rpartition('/')[2]}")
        best[name] = min(best.get(name, timing), timing, key=lambda each: each.seconds)
    return best


def settle(server: str) -> None:
    """Keep one contender's unwritten pages from slowing the next."""
    if server.startswith("postgres"):
        servers.query(server, "checkpoint")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=SERVERS)
    parser.add_argument("--no-dlt", action="store_true", help="only the new tables, beside pandas")
    options = parser.parse_args()
    python = peer_python(*PACKAGES)
    first = companies.frame(options.rows)
    second = second_day(first)
    merged = pl.concat([first, second]).unique("id", keep="last")
    with tempfile.TemporaryDirectory() as temporary:
        files = [Path(temporary, "first.csv"), Path(temporary, "second.csv")]
        first.write_csv(files[0])
        second.write_csv(files[1])
        for kind in [options.only] if options.only else SERVERS:
            # pandas' manual shows how to write a COPY function of one's own for to_sql to call.
            names = [
                "windrow",
                "pandas.to_sql",
                *([] if options.no_dlt else DLT),
                *(["pandas + own COPY"] if kind == "postgres" else []),
            ]
            with SERVERS[kind]() as server:
                loads = race(server, names, python, files[:1], first, options.rounds)
                report(f"{kind}: {options.rows:,} rows into a new table", loads)
                if options.no_dlt:
                    continue
                upserts = race(server, ["windrow", *DLT], python, files, merged, options.rounds)
                report(f"{kind}: upsert of {options.rows:,} rows, 10% new and 10% changed", upserts)


if __name__ == "__main__":
    main()
