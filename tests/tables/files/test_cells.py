"""Cells are what Excel shows."""

import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter
import xlwt

from windrow.tables.files import read_excel, read_xls, read_xml

FORMATS = [("000000", 123, "000123"), ("000\\-0000", 51234, "005-1234"), ('"No."000', 12345, "No.12345")]
FORMATS += [("0.00", 5, 5), ("#,##0", 1234, 1234), ('0"元"', 7, 7)]


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as package:
        for name, part in parts.items():
            package.writestr(name, part.replace(old, new))


def ods(desk, rows):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    body = "".join(
        row if row.startswith("<table:table-row") else f"<table:table-row>{row}</table:table-row>"
        for row in rows
    )
    with zipfile.ZipFile(desk.folder / "a.ods", "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr(
            "content.xml",
            f'<office:document {spaces}><table:table table:name="s">{body}</table:table></office:document>',
        )


def cell(shown, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls"])
def test_codes_keep_the_zeros_of_their_format(desk, name):
    if name == "a.xlsx":
        book = xlsxwriter.Workbook(desk.folder / name)
        sheet, style = book.add_worksheet(), lambda code: book.add_format({"num_format": code})
    else:
        book = xlwt.Workbook()
        sheet, style = book.add_sheet("s"), lambda code: xlwt.easyxf(num_format_str=code)
    moments = [
        ("yyyy-mm-dd", 45000, date(2023, 3, 15)),
        ("hh:mm", 0.25, time(6)),
        ("yyyy-mm-dd hh:mm", 45000.5, datetime(2023, 3, 15, 12)),
    ]
    for column, (code, number, _) in enumerate(FORMATS + moments, 1):
        sheet.write(1, column, f"c{column}")
        sheet.write(2, column, number, style(code))
    book.close() if name == "a.xlsx" else book.save(str(desk.folder / name))
    assert desk.frame(name).rows() == [tuple(shown for *_, shown in FORMATS + moments)]


def test_long_numbers_keep_their_digits_and_empty_text_is_no_value(desk):
    book = openpyxl.Workbook()
    for row in [["id", "card", "n"], [777, 6.22202123456789e18, 1.5], [5, 12, " "]]:
        book.active.append(row)
    book.save(desk.folder / "a.xlsx")
    rewrite(desk.folder / "a.xlsx", b">777<", b">370102199001011234<")
    assert desk.frame("a.xlsx").rows() == [
        ("370102199001011234", "6222021234567890000", 1.5),
        ("5", "12", None),
    ]


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter"])
def test_a_formula_with_no_saved_result_fails_its_row(desk, writer):
    rows = [["n", "twice"], [1, 2], [2, "=A3*2"], [3, 6], ["=A4+1", "=A5*2"]]
    if writer == "openpyxl":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(desk.folder / "a.xlsx")
    else:
        with xlsxwriter.Workbook(desk.folder / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    assert desk.frame("a.xlsx").rows() == [(1, 2), (3, 6)]
    assert [cause.split(": ")[1][:17] for _, cause in desk.failed] == [
        "the formula in B3",
        "the formula in B5",
    ]


def test_saved_results_are_read_even_if_zero(desk):
    with xlsxwriter.Workbook(desk.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["n", 0, 2])
        sheet.write(0, 1, "twice")
        sheet.write_formula(1, 1, "=A2*2", None, 0)
        sheet.write_formula(2, 1, "=A3*2", None, 4)
    assert (desk.frame("a.xlsx").rows(), desk.failed) == ([(0, 0), (2, 4)], [])


def test_a_far_stray_cell_takes_no_room(desk):
    with xlsxwriter.Workbook(desk.folder / "a.xlsx") as book:
        sheet = book.add_worksheet("s")
        sheet.write_row(2, 1, ["a", "b"])
        sheet.merge_range(3, 1, 4, 1, "x", book.add_format())
        sheet.write_column(3, 2, [1, 2], book.add_format({"num_format": "00"}))
        sheet.write(1_048_575, 16_383, "stray")
    assert desk.frame("a.xlsx", row_column="row").rows() == [("x", "01", 4), ("x", "02", 5)]
    assert desk.counts["footnote rows left out"] == 1
    cells = read_excel._Book((desk.folder / "a.xlsx").read_bytes()).load("s").cells
    assert (cells.height, cells.width) == (4, 3)
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for row, column, value in [(0, 0, "a"), (0, 1, "b"), (1, 0, 1), (1, 1, 2), (65_535, 255, "stray")]:
        sheet.write(row, column, value)
    book.save(str(desk.folder / "a.et"))
    assert read_xls.needs_xlrd((desk.folder / "a.et").read_bytes())
    assert desk.read("a.et") == [{"a": 1, "b": 2}]


def test_ods(desk):
    number = 'office:value-type="float" office:value="7"'
    day = cell("1 May", 'office:value-type="date" office:date-value="2025-05-01"')
    gap = '<table:table-cell table:number-columns-repeated="1000"/>'
    rows = [
        "".join(map(cell, ["town", "code", "day", "n"])),
        cell('a<text:s text:c="2"/>b', 'table:number-rows-spanned="2"')
        + cell("007", number)
        + day
        + cell("7.0", number)
        + gap,
        "<table:covered-table-cell/>" + cell("x"),
        cell("c") + '<table:table-cell table:formula="of:=1"/>',
        f'<table:table-row table:number-rows-repeated="900000">{gap}</table:table-row>',
        gap + cell("stray"),
    ]
    ods(desk, rows)
    assert desk.frame("a.ods").rows() == [("a  b", "007", date(2025, 5, 1), 7), ("a  b", "x", None, None)]
    assert "formula in B4" in desk.failed[0][1]


def test_a_zip_that_excel_forgives(desk):
    desk.write("a.xlsx", [{"a": "x"}])
    data = bytearray((desk.folder / "a.xlsx").read_bytes())
    data[10] ^= 1  # the first file's time, which the directory states again
    assert desk.read("b.xlsx", bytes(data)) == [{"a": "x"}]


def test_large_xml_is_held_a_little_at_a_time(desk, monkeypatch):
    held, settled = [], read_xml.settled

    def watched(parts, sample):
        return settled((held.append(len(part.records)) or part for part in parts), sample)

    monkeypatch.setattr(read_xml, "settled", watched)
    desk.put("a.xml", "\n\n<?xml version='1.0'?><r>" + f"<e><a>{'x' * 85}</a></e>\n" * 40_000 + "</r>")
    assert desk.frame("a.xml", row_column="line")["line"].to_list() == list(range(3, 40_003))
    assert max(held) < 11_000
