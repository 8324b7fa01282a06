"""Reading back what a flow wrote, to compare two runs."""

import csv
import json
import sqlite3
from contextlib import closing

import openpyxl
import polars as pl


def written(path):
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            if not db.execute("select 1 from sqlite_master where name = 't'").fetchone():
                return None
            rows = db.execute("select * from t")
            return [column[0] for column in rows.description], repr(rows.fetchall())
    if path.suffix == ".xlsx":
        return list(openpyxl.load_workbook(path).active.values)
    if path.suffix == ".parquet":
        return pl.read_parquet(path).schema, pl.read_parquet(path).rows()
    return path.read_bytes()


def cells_of(path):
    """The filled cells of each row of a table, a CSV or a JSON Lines file, in no order."""
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            db.row_factory = sqlite3.Row
            rows = list(map(dict, db.execute("select * from t"))) if written(path) else []
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))
    return sorted(
        sorted((name, str(cell)) for name, cell in row.items() if cell not in (None, "")) for row in rows
    )
