"""Writes three yearbooks of invented figures into workbooks/, beside this script. Needs openpyxl."""

import random
from pathlib import Path

from openpyxl import Workbook

PROVINCES = {"青川省": ["临溪市", "白沙市", "松原岭市"], "云岭省": ["望江市", "石桥市"]}


def yearbook(year: int) -> Workbook:
    """A sheet per province: a title, a unit, a merged two-row header, the cities and a footnote."""
    chance = random.Random(year)
    book = Workbook()
    book.remove(book.active)
    for province, cities in PROVINCES.items():
        sheet = book.create_sheet(province)
        sheet.append([f"2-1 {province}各市人口与产值（{year}年）"])
        sheet.append([None, None, None, "单位：万人、亿元"])
        # As in real yearbooks, the spacing of a name changes from year to year.
        sheet.append(["地区" if year < 2023 else "地  区", "常住人口", None, "生产总值"])
        sheet.append([None, "城镇", "乡村", None])
        for city in cities:
            people = [chance.randrange(100, 500), chance.randrange(50, 300)]
            sheet.append([city, *people, chance.randrange(8000, 60000) / 10])
        sheet.append([])
        sheet.append(["注：本表数据均为虚构。"])
        for cells in ("A1:D1", "A3:A4", "B3:C3", "D3:D4"):
            sheet.merge_cells(cells)
    return book


if __name__ == "__main__":
    folder = Path(__file__).parent / "workbooks"
    folder.mkdir(exist_ok=True)
    for year in (2021, 2022, 2023):
        yearbook(year).save(folder / f"统计年鉴{year}.xlsx")
    print(f"Wrote 3 workbooks to {folder}")
