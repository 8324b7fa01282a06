"""Reads the workbooks that are XML with runs of cells: OpenDocument's ods, and Excel's XML of 2003."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from lxml import etree

from windrow.flow.grid import Grid, check_size
from windrow.language import tr
from windrow.tables.files import cell_types, decoding, paths
from windrow.tables.files.sheets import GridSheet, Sheet
from windrow.tables.files.table import Reading

_MOST_ROWS = 1 << 24
_MOST_COLUMNS = 1 << 14
_NO_ROW: list[Any] = []


class _Cells:
    """A sheet's cells as they are met. Empty ones take no room until a cell follows them."""

    def __init__(self) -> None:
        self.grid, self.size = Grid[Any](), 0
        self.unsaved: dict[int, int] = {}

    def put(self, value: Any, top: int, left: int, down: int = 1, across: int = 1) -> None:
        """The same value in a block of cells."""
        rows = self.grid.rows
        if not 0 <= top <= top + down <= _MOST_ROWS or left < 0:
            raise ValueError(tr("a cell lies outside the sheet", "有单元格位于工作表之外"))
        rows += [_NO_ROW] * (top + down - len(rows))
        for index in range(top, top + down):
            row = rows[index] = rows[index] or []
            self.size += max(0, left + across - len(row))
            check_size(left + across, self.size)
            row += [None] * (left - len(row))
            row[left : left + across] = [value] * across

    def merge(self, top: int, left: int, down: int, across: int) -> None:
        if down > 1 or across > 1:
            self.grid.merges.append(((top, left), (top + down - 1, left + across - 1)))

    def sheet(self, path: Path, reading: Reading, name: str, visible: bool) -> Sheet:
        return GridSheet(path, reading, name, self.grid, visible, self.unsaved)


def _elements(path: Path, blocks: Iterable[bytes], *names: str) -> Iterator[tuple[str, Any]]:
    """The elements with these names, as each ends. Then it is freed."""
    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(tag=tags, resolve_entities=False, encoding="utf-8")
    try:
        for block in chain(blocks, [b""]):
            parser.feed(block) if block else parser.close()
            for _, element in parser.read_events():
                yield element.tag.rpartition("}")[2], element
                element.clear()
    except etree.XMLSyntaxError as error:
        raise paths.unreadable(path, decoding.not_xml(error)) from error


def _attributes(element: Any) -> dict[str, str]:
    """Without their namespaces. Of two with one name, the first is the standard's own."""
    return {key.rpartition("}")[2]: value for key, value in reversed(element.items())}


def spreadsheet_ml_sheets(path: Path, reading: Reading) -> list[Sheet]:
    sheets: list[Sheet] = []
    cells, top = _Cells(), 0
    formats: dict[str | None, str] = {}  # by style; "" unless it is one for codes
    columns: dict[int, str | None] = {}  # their styles
    for tag, element in _elements(
        path, decoding.xml_blocks(path, reading.encoding), "Style", "Column", "Row", "Worksheet"
    ):
        given = _attributes(element)
        if tag == "Style":
            own = element.find("{*}NumberFormat")
            code = formats.get(given.get("Parent"), "") if own is None else _attributes(own).get("Format", "")
            formats[given.get("ID")] = code if reading.codes and cell_types.is_code_format(code) else ""
        elif tag == "Column":
            left = int(given.get("Index", next(reversed(columns), -1) + 2)) - 1
            span = min(int(given.get("Span", 0)), _MOST_COLUMNS - left)
            columns |= dict.fromkeys(range(max(0, left), left + span + 1), given.get("StyleID"))
        elif tag == "Worksheet":
            hidden = "Hidden" in (element.findtext("{*}WorksheetOptions/{*}Visible") or "")
            sheets.append(cells.sheet(path, reading, given.get("Name") or str(len(sheets) + 1), not hidden))
            cells, top, columns = _Cells(), 0, {}
        else:
            top, left = int(given.get("Index", top + 1)) - 1, 0
            table_style = _attributes(element.getparent()).get("StyleID", "Default")
            for cell in element.iterfind("{*}Cell"):
                its = _attributes(cell)
                left = int(its.get("Index", left + 1)) - 1
                across = int(its.get("MergeAcross", 0)) + 1
                cells.merge(top, left, int(its.get("MergeDown", 0)) + 1, across)
                data = cell.find("{*}Data")
                if data is not None and (text := "".join(data.itertext())):
                    value = _typed(_attributes(data).get("Type", "").lower(), text)
                    style = its.get("StyleID") or given.get("StyleID") or columns.get(left) or table_style
                    code = formats.get(style, "")
                    cells.put(cell_types.as_code(value, code) if code else value, top, left)
                elif "Formula" in its and (data is None or _attributes(data).get("Type") != "String"):
                    cells.unsaved[top] = left
                left += across
            top += 1 + int(given.get("Span", 0))
    return sheets


def ods_sheets(path: Path, reading: Reading, blocks: Iterator[bytes]) -> list[Sheet]:
    """`blocks` are the XML of its content."""
    sheets: list[Sheet] = []
    cells, top = _Cells(), 0
    hidden: set[str | None] = set()
    for tag, element in _elements(path, blocks, "style", "table-row", "table"):
        given = _attributes(element)
        if tag == "style":
            if any(_attributes(each).get("display") == "false" for each in element):
                hidden.add(given.get("name"))
        elif tag == "table":
            name = given.get("name") or str(len(sheets) + 1)
            sheets.append(cells.sheet(path, reading, name, given.get("style-name") not in hidden))
            cells, top = _Cells(), 0
        else:
            down = int(given.get("number-rows-repeated", 1))
            _read_ods_row(element, cells, top, down, reading.codes)
            top += down
    return sheets


def _read_ods_row(row: Any, cells: _Cells, top: int, down: int, codes: bool) -> None:
    left = 0
    for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
        its = _attributes(cell)
        across = int(its.get("number-columns-repeated", 1))
        spans = int(its.get("number-rows-spanned", 1)), int(its.get("number-columns-spanned", 1))
        cells.merge(top, left, *spans)
        kind = its.get("value-type", "string")
        shown = "\n".join(map(_ods_text, cell.iterfind("{*}p")))
        stored = its.get(f"{kind}-value") or its.get("value")
        # A number is shown with leading zeros only if it is a code.
        is_code = codes and kind == "float" and re.fullmatch(r"0\d[\d -]*", shown)
        value = shown if is_code or not stored or shown.startswith("#") else _typed(kind, stored)
        if value != "":
            cells.put(value, top, left, down, across)
        elif "formula" in its and cell.find("{*}p") is None and "string-value" not in its:
            cells.unsaved[top] = left
        left += across


def _ods_text(element: Any) -> str:
    tag = str(element.tag).rpartition("}")[2]
    if tag == "s":
        return " " * min(int(_attributes(element).get("c", 1)), 1000)
    inner = (element.text or "") + "".join(_ods_text(child) + (child.tail or "") for child in element)
    return {"tab": "\t", "line-break": "\n"}.get(tag, inner)


def _typed(kind: str, text: str) -> Any:
    """The value, or the text if it is not what its type says."""
    with suppress(ValueError, OverflowError):
        if kind in ("number", "float", "percentage", "currency"):
            return int(text) if len(text) > 15 and text.isdecimal() else float(text)
        if kind == "boolean":
            return text.lower() in ("1", "true")
        if kind in ("date", "datetime"):
            moment = datetime.fromisoformat(text).replace(tzinfo=None)
            if moment.date() == date(1899, 12, 31):
                return moment.time()
            return moment.date() if moment.time() == time() else moment
        if kind == "time" and (parts := re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", text)):
            span = timedelta(hours=int(parts[1]), minutes=int(parts[2]), seconds=float(parts[3]))
            return span if span.days else (datetime.min + span).time()
    return text
