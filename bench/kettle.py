"""A Kettle transformation against the same work written as a flow: python bench/kettle.py [ROWS]"""

import sys
import tempfile
from pathlib import Path

import companies
from harness import BENCH, WINDROW, report, timed

sys.path.insert(0, str(BENCH.parent / "tests"))
from support.kettle import connection, step, transformation
from support.servers import fresh_database, mariadb, query

ROUNDS = 3


def compare(title, folder, kettle, steps):
    (folder / "hand.yaml").write_text(
        "windrow: 1\nsteps:\n" + "".join(f"  - {each}\n" for each in steps), encoding="utf-8"
    )
    files = {"translated": kettle, "hand-written": "hand.yaml"}
    rounds = [
        {name: timed([*WINDROW, "run", file], folder) for name, file in files.items()} for _ in range(ROUNDS)
    ]
    best = {name: min((each[name] for each in rounds), key=lambda timing: timing.seconds) for name in files}
    report(title, best, "translated")


def main(rows, folder):
    companies.write_csv(folder / "raw.csv", rows)
    names = companies.frame(1).columns
    fields = [{"name": name, "type": "Integer" if name == "id" else "String"} for name in names]
    marks = {"separator": ",", "enclosure": '"', "header": True, "encoding": "UTF-8"}
    condition = {"leftvalue": "id", "function": ">", "value": {"type": "Integer", "text": 9}}
    kettle = transformation(
        folder / "csv.ktr",
        step("CsvInput", filename="raw.csv", fields__field=fields, **marks),
        step("FilterRows", compare__condition=condition),
        step("TextFileOutput", file__name="translated.csv", format="UNIX", **marks),
    )
    steps = ["read_file: raw.csv", "convert: {column: id, to: integer}", "filter: id > 9"]
    written = "write_file: {path: hand.csv, encoding: utf-8, escape_formulas: false}"
    compare(f"CSV to CSV, {rows:,} rows", folder, kettle, [*steps, written])
    if (folder / "translated.csv").read_bytes() != (folder / "hand.csv").read_bytes().replace(b',""', b","):
        sys.exit("The two files differ.")
    with mariadb() as server:
        url = fresh_database(server)
        compare_tables(rows // 4, folder, url)


def compare_tables(rows, folder, url):
    load = f"[read_file: raw.csv, limit: {rows}, write_table: {{db: '{url}', table: raw}}]"
    (folder / "load.yaml").write_text(f"windrow: 1\nsteps: {load}", encoding="utf-8")
    timed([*WINDROW, "run", "load.yaml"], folder)
    query(url, "create table a like raw", "create table b like raw")
    kettle = transformation(
        folder / "tables.ktr",
        step("TableInput", connection="db", sql="select * from raw"),
        step("TableOutput", connection="db", table="a"),
        connection=connection(url),
    )
    steps = [f"read_table: {{db: '{url}', table: raw}}", f"write_table: {{db: '{url}', table: b}}"]
    compare(f"MariaDB table to table, {rows:,} rows", folder, kettle, steps)
    if query(url, "select count(*) from a union all select count(*) from b") != [(rows * ROUNDS,)] * 2:
        sys.exit("The two tables differ.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 400_000, Path(scratch))
