"""Keep a history of company rows in MariaDB for two days: Windrow's `history`, and dlt's scd2.

Each day is a whole process. Both tables must then hold the same versions, with the same days of validity.
dlt uses mysqlclient, which is built on installing: it needs libmariadb-dev and pkg-config.

    python bench/versions.py [--rows 200000] [--rounds 1]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import companies
import polars as pl
from harness import PEERS, WINDROW, Timing, peer_python, report, timed
from load import BYTECODE, FLOW, PACKAGES, SERVERS, digest, second_day, servers

DAYS = ("a new table", "the second day: 10% new, 10% changed and 10% gone")


def expected_versions(first: pl.DataFrame, second: pl.DataFrame) -> list[tuple]:
    """Each row, with the days on which it began and ended."""
    before, after = set(first.rows()), set(second.rows())
    return [(*row, 0, None if row in after else 1) for row in before] + [
        (*row, 1, None) for row in after - before
    ]


def stored_versions(url: str, columns: list[str]) -> list[tuple]:
    rows = servers.query(url, f"select {', '.join(columns)}, valid_from, valid_to from companies")
    day = {moment: number for number, moment in enumerate(sorted({row[-2] for row in rows}))} | {None: None}
    return [(*row[:-2], day[row[-2]], day[row[-1]]) for row in rows]


def load_days(name: str, python: list[str], url: str, files: list[Path]) -> list[Timing]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if name != "windrow":
            first = timed([*python, PEERS / "versions_dlt.py", url, files[0]], folder)
            # dlt makes no index, and its merge is then quadratic. These are not counted against it.
            for table in ("companies", f"{url.rpartition('/')[2]}_staging.companies"):
                servers.query(url, f"create index row_hash on {table} (row_hash)")
            return [first, timed([*python, PEERS / "versions_dlt.py", url, files[1]], folder)]
        (folder / "flow.yaml").write_text(FLOW % ", mode: history, key: id", encoding="utf-8")
        run = [*WINDROW, "run", "flow.yaml", "-p", f"db={url}", "-p"]
        return [timed([*run, f"file={file}"], folder, BYTECODE) for file in files]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    python = peer_python(*PACKAGES)
    first = companies.frame(options.rows)
    second = second_day(first)
    expected = digest(expected_versions(first, second))
    timings: dict[str, list[list[Timing]]] = {"windrow": [], "dlt scd2": []}
    with tempfile.TemporaryDirectory() as temporary, SERVERS["mariadb"]() as server:
        files = [Path(temporary, "first.csv"), Path(temporary, "second.csv")]
        first.write_csv(files[0])
        second.write_csv(files[1])
        timed([*WINDROW, "steps"], Path(temporary), BYTECODE)  # compiles, as installing did for the peer
        for name in [*timings] * options.rounds:
            url = servers.fresh_database(server)
            timings[name].append(load_days(name, python, url, files))
            if digest(stored_versions(url, first.columns)) != expected:
                sys.exit(f"The table that {name} left is not the expected one.")
            servers.query(server, f"drop database {url.rpartition('/')[2]}")
    for day, title in enumerate(DAYS):
        best = {
            name: min((each[day] for each in rounds), key=lambda timing: timing.seconds)
            for name, rounds in timings.items()
        }
        report(f"MariaDB, history of {options.rows:,} rows, {title}", best)


if __name__ == "__main__":
    main()
