"""Writes two invented yearly workbooks for excel_import.yaml."""

import sys
from pathlib import Path

import xlsxwriter

YEARS = {
    2023: [["青禾科技园", "2009-03", "青州"], ["云溪产业园", "2015-11", None]],
    2024: [
        ["青禾科技园", "2009-03", "青州"],
        ["北岸创业园", "2021-06", "云州"],
        ["名称过长" * 9, None, None],
    ],
}

folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "workbooks"
folder.mkdir(exist_ok=True)
for year, rows in YEARS.items():
    with xlsxwriter.Workbook(folder / f"{year}.xlsx") as book:
        sheet = book.add_worksheet("详细名单")
        for number, row in enumerate([[f"{year} 年园区名单"], ["园区", "获批时间", "所属地域"], *rows]):
            sheet.write_row(number, 0, row)
