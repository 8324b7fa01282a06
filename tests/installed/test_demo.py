import sqlite3
from contextlib import closing

import httpx
import openpyxl


def test_the_demo_fills_a_table_and_a_workbook(plain):
    assert "210 pages, 200 rows" in plain.run("demo")
    with closing(sqlite3.connect(plain.folder / "companies.db")) as db:
        assert db.execute("select count(distinct link) from companies").fetchall() == [(200,)]
    assert openpyxl.load_workbook(plain.folder / "companies.xlsx").active.max_row == 201


def test_the_practice_site_is_served_and_grabbed(plain):
    with plain.running("demo", "--serve", ready=r"http://127\.0\.0\.1:\d+") as site:
        assert httpx.get(site[0], trust_env=False).status_code == 200
        plain.run("grab", f"{site[0]}/list/1.html", "--pages", "2", "-o", "rows.csv")
    assert len(plain.lines("rows.csv")) == 41
