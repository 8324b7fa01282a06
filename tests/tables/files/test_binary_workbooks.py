"""xls and xlsb have the same cells as an xlsx."""

import struct

import pytest
import xlwt
from support.exports import zipped

from windrow.tables.files.xlsb_parts import record

RELATIONS = '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.bin"/></Relationships>'


def string(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def cell(column, value):
    """A list holds a formula's result, and a tuple a number with the format 0000."""
    head = struct.pack("<II", column, isinstance(value, tuple))
    if isinstance(value, str):
        return record(6, head + string(value))
    if isinstance(value, list):
        return record(9, head + struct.pack("<dHI", value[0], 0, 3) + b"\x1e\x01\x00" + bytes(4))
    return record(5, head + struct.pack("<d", value[0] if isinstance(value, tuple) else value))


def xlsb(rows, calculated=True):
    """`rows` has each row's cells by column, under its index."""
    sheet = record(129, b"") + record(148, struct.pack("<4I", 0, max(rows), 0, max(map(max, rows.values()))))
    sheet += record(145, b"")
    for index, row in rows.items():
        sheet += record(0, struct.pack("<I", index) + bytes(13)) + b"".join(map(cell, row, row.values()))
    book = record(131, b"") + record(143, b"") + record(156, bytes(8) + string("r1") + string("表"))
    book += (
        record(144, b"") + record(157, struct.pack("<I", 191029 * calculated) + bytes(22)) + record(132, b"")
    )
    styles = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + string("0000"))
    styles += record(616, b"") + record(617, struct.pack("<I", 2))
    styles += record(47, bytes(16)) + record(47, struct.pack("<HH", 0, 164) + bytes(12)) + record(618, b"")
    return zipped(
        {
            "xl/workbook.bin": book,
            "xl/_rels/workbook.bin.rels": RELATIONS,
            "xl/styles.bin": styles,
            "xl/worksheets/sheet1.bin": sheet + record(146, b"") + record(130, b""),
        }
    )


NAMES = {0: "name", 1: "n"}


def test_codes_and_a_far_stray_cell_in_an_xlsb(desk):
    rows = {0: NAMES, 1: {0: "a", 1: (7,)}, 2: {0: "b", 1: (12,)}, 1_000_000: {16_000: "stray"}}
    assert desk.read("a.xlsb", xlsb(rows)) == [{"name": "a", "n": "0007"}, {"name": "b", "n": "0012"}]


@pytest.mark.parametrize(("result", "calculated", "failed"), [(0, False, 2), (0, True, 0), (4, False, 0)])
def test_formulas_in_an_xlsb(desk, result, calculated, failed):
    rows = {0: NAMES, 1: {0: "a", 1: 1}, 2: {0: "b", 1: [0]}, 3: {0: "c", 1: [result]}, 4: {0: "d", 1: 2}}
    assert len(desk.read("a.xlsb", xlsb(rows, calculated))) == 4 - failed
    assert ["has no saved result" in cause for _, cause in desk.failed] == [True] * failed


def test_a_formula_with_no_result_in_an_xls(desk):
    book = xlwt.Workbook()
    for name, middle in (("plain", 2), ("sums", xlwt.Formula("B2*2"))):
        sheet = book.add_sheet(name)
        for index, row in enumerate([("name", "n"), ("a", 1), ("b", middle), ("c", 3)]):
            sheet.write(index, 0, row[0])
            sheet.write(index, 1, row[1])
    book.save(desk.folder / "a.xls")
    assert [row["n"] for row in desk.read("a.xls", sheet="*")] == [1, 2, 3, 1, 3]
    assert ["B3 has no saved result" in cause for _, cause in desk.failed] == [True]
