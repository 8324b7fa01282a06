import runpy
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl

import windrow

EXAMPLE = Path(__file__).parents[2] / "examples" / "yearbook"


def test_each_year_gets_a_table_with_the_cells_of_its_workbook(tmp_path):
    for name in ("make_workbooks.py", "yearbook.yaml"):
        shutil.copy(EXAMPLE / name, tmp_path)
    runpy.run_path(str(tmp_path / "make_workbooks.py"), run_name="__main__")

    assert windrow.run(tmp_path / "yearbook.yaml").exit_code == 0

    with closing(sqlite3.connect(tmp_path / "yearbook.db")) as database:
        for year in (2021, 2022, 2023):
            book = openpyxl.load_workbook(tmp_path / "workbooks" / f"统计年鉴{year}.xlsx")
            expected = [
                (sheet.title, number, *cells)
                for sheet in book
                for number, cells in enumerate(sheet.values, 1)
                if isinstance(cells[1], int)
            ]
            query = f"select 省份, 行号, 地区, 常住人口_城镇, 常住人口_乡村, 生产总值 from yearbook_{year}"
            assert len(expected) == 5
            assert database.execute(query).fetchall() == expected
