from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pytest
import xlwt

from windrow.errors import WindrowError
from windrow.tables.files import sheets, write_excel


def workbook(desk, name, merges=(), **titled):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in titled.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
    book.save(desk.folder / name)


def cells(desk, name):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(desk.folder / name)}


@pytest.mark.parametrize("header", [None, [3, 4]])
def test_a_yearbook_sheet_has_the_right_columns_and_excels_row_numbers(desk, header):
    sheet = [
        ["2-1 各地区人口"],
        [None, None, None, "单位：万人"],
        ["省", "市", "人口", None],
        [None, None, "男", "女\n(万人)"],
        ["青州", "临溪", 12, 11.5],
        [None, "白沙", 7, 8],
        [],
        ["注：1.数据为虚构。"],
        ["2.按常住人口计。"],
    ]
    workbook(desk, "a.xlsx", ["A1:D1", "A3:A4", "B3:B4", "C3:D3", "A5:A6"], 人口=sheet)
    assert desk.read("a.xlsx", header=header, row_column="行") == [
        {"省": "青州", "市": "临溪", "人口_男": 12, "人口_女(万人)": 11.5, "行": 5},
        {"省": "青州", "市": "白沙", "人口_男": 7, "人口_女(万人)": 8, "行": 6},
    ]
    assert desk.counts == {"title rows left out": 2, "footnote rows left out": 2, "empty rows left out": 1}


def test_a_columns_type_comes_from_all_its_cells(desk, monkeypatch):
    monkeypatch.setattr(sheets, "_CHUNK_CELLS", 1)
    rows = [[n, n, n, date(2024, 3, 5)] for n in range(300)] + [[1, 0.5, "#DIV/0!", datetime(2024, 3, 5, 8)]]
    workbook(desk, "a.xlsx", s=[["whole", "part", "mixed", "when"], *rows])
    frame = desk.frame("a.xlsx")
    assert repr(frame.row(1)) == repr((1, 1.0, "1", datetime(2024, 3, 5)))
    assert frame.row(-1) == (1, 0.5, "#DIV/0!", datetime(2024, 3, 5, 8))


def test_sheets_match_by_column_name_and_unread_ones_are_reported(desk):
    workbook(
        desk,
        "a.xlsx",
        空=[],
        一月=[["ID", "地区"], [1, "青"]],
        二月=[[], [None, "地  区", "id"], [None, "云", 2]],
    )
    assert desk.read("a.xlsx", sheet="*", sheet_column="月") == [
        {"ID": 1, "地区": "青", "月": "一月"},
        {"ID": 2, "地区": "云", "月": "二月"},
    ]
    assert desk.read("a.xlsx") == [{"ID": 1, "地区": "青"}]
    assert '"二月"' in desk.warnings[0]
    with pytest.raises(WindrowError, match=r"no sheet.*一月"):
        desk.read("a.xlsx", sheet="一月份")


def test_xls_and_what_only_claims_to_be(desk):
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    sheet.write_merge(0, 1, 0, 0, "地区")
    sheet.write_merge(0, 0, 1, 2, "人口")
    for row, column, value in [(1, 1, 2023), (1, 2, 2024), (2, 0, "青州"), (2, 1, 5), (2, 2, 6)]:
        sheet.write(row, column, value)
    book.save(str(desk.folder / "a.xls"))
    assert desk.read("a.xls") == [{"地区": "青州", "人口_2023": 5, "人口_2024": 6}]
    assert desk.read("b.xls", "a\tb\n1\t2\n") == [{"a": "1", "b": "2"}]
    with pytest.raises(WindrowError, match="web page with no table"):
        desk.read("c.xls", "<html><p>Please log in")
    with pytest.raises(WindrowError, match="damaged"):
        desk.read("d.xlsx", b"PK\x03\x04 cut short")


def test_excel_gets_numbers_and_dates_only_where_nothing_is_lost(desk):
    changed = {"count": ("12", 12), "rate": ("-0.25", -0.25), "money": (Decimal("12.50"), 12.5)}
    changed |= {"long": (2**62, str(2**62)), "old": (date(1899, 1, 1), "1899-01-01")}
    changed |= {"day": (date(2024, 3, 5), datetime(2024, 3, 5)), "json": ({"a": 1}, '{"a":1}')}
    changed |= {"zoned": (datetime(2024, 3, 5, tzinfo=UTC), "2024-03-05 00:00:00+00:00")}
    same = ["007", "370102199001011234", "1.50", "=1+1", " <a&b>\r\n", 7, 0.1, True, None, time(8, 30)]
    same.append(datetime(2024, 3, 5, 8, 30, 1))
    both = changed | {f"c{index}": (value, value) for index, value in enumerate(same)}
    desk.write("a.xlsx", [{name: given for name, (given, _) in both.items()}])
    assert cells(desk, "a.xlsx")["Sheet1"] == [tuple(both), tuple(stored for _, stored in both.values())]
    assert "f" not in {cell.data_type for cell in openpyxl.load_workbook(desk.folder / "a.xlsx").active[2]}


def test_one_code_with_a_leading_zero_keeps_its_column_text(desk):
    desk.write("a.xlsx", [{"code": "600000", "price": "5"}], [{"code": "000001", "price": "面议"}])
    assert cells(desk, "a.xlsx")["Sheet1"][1:] == [("600000", 5), ("000001", "面议")]


@pytest.mark.parametrize("long", ["长" * 40_000, "😀" * 20_000], ids=["chinese", "astral"])
def test_illegal_characters_and_long_text_survive_and_are_reported(desk, long):
    desk.write("a.xlsx", [{"odd": "a\x0bb_x0041_x0042_", "long": long}])
    (row,) = desk.read("a.xlsx")
    assert row.pop("odd") == "a\x0bb_x0041_x0042_"
    assert "".join(row.values()) == long
    assert max(len(text.encode("utf-16-le")) // 2 for text in cells(desk, "a.xlsx")["Sheet1"][1]) <= 32_767
    assert ['"odd"' in desk.warnings[0], '"long (2)"' in desk.warnings[1]] == [True, True]


def test_rows_past_a_sheets_limit_go_on_in_the_next(desk, monkeypatch):
    monkeypatch.setattr(write_excel, "MAX_ROWS", 3)
    desk.write("a.xlsx", [{"n": n} for n in range(5)], sheet="数据")
    assert cells(desk, "a.xlsx") == {
        "数据": [("n",), (0,), (1,)],
        "数据 (2)": [("n",), (2,), (3,)],
        "数据 (3)": [("n",), (4,)],
    }
    assert "数据 (2)" in desk.warnings[0]


def test_too_many_columns_are_refused_at_the_first_row(desk):
    with pytest.raises(WindrowError, match="16,384 columns"):
        desk.push(desk.writer("a.xlsx"), [dict.fromkeys(map(str, range(16_385)), "x")])


def test_sheet_names_keep_to_excels_rules(desk, monkeypatch):
    assert not any(map(write_excel.is_sheet_name, ["History", "😀" * 16, "'a", "a/b", ""]))
    monkeypatch.setattr(write_excel, "MAX_ROWS", 2)
    desk.write("a.xlsx", [{"n": 1}, {"n": 2}], sheet="😀" * 15)
    assert list(cells(desk, "a.xlsx")) == ["😀" * 15, "😀" * 13 + " (2)"]
