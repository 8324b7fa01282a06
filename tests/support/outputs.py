"""Reading back what a flow wrote, to compare two runs."""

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
