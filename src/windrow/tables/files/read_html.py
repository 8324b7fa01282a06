"""Reads the tables of a saved web page, or of one that a site exports under Excel's extension."""

import email
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from lxml import etree

from windrow.flow import raised, styles
from windrow.flow.grid import Grid, html_span, lay_out
from windrow.language import tr
from windrow.tables.files import content, decoding, paths
from windrow.tables.files.html_cells import MARKS, ExcelCells
from windrow.tables.files.sheets import GridSheet, chosen
from windrow.tables.files.table import SMALL_WORKBOOK_BYTES, Reading, Table, bad_encoding

_UNSEEN = ("script", "style", "template", "head", "rt", "rp")
_BLOCKS = [tag for tag, look in styles.LOOKS.items() if look in ("block", "break")]
_TABLE_TAGS = re.compile(
    rb"(?is)<(?:!--.*?(?:-->|\Z)|(script|style|textarea)\b.*?(?:</\1|\Z)|(/?table|/body|/html)\b)"
)
_WRAPPED = re.compile(r'="[^"]*"')
_BREAK = "\u2028"


def html_tables(path: Path, reading: Reading) -> list[Table]:
    """A page's tables are its sheets. An export has a sheet for each page in it, as Excel would show."""
    pages = [grids for markup in _pages(path, reading) if (grids := _grids(path, markup))]
    if not pages:
        cause = tr(
            'it is a web page with no table. "format: text" reads its source.',
            "它是一个没有表格的网页。可用“format: text”读取其源代码。",
        )
        raise paths.unreadable(path, cause)
    if path.suffix.lower() in content.PAGE_EXTENSIONS:
        grids = [grid for page in pages for grid in page]
    else:
        grids = list(map(_stacked, pages))
    # A menu or a banner is a table of one row or column.
    real = [sum(len(row) > 1 for row in grid.rows) > 1 for grid in grids]
    sheets = [
        GridSheet(path, reading, str(index + 1), grid, visible=real[index] or not any(real))
        for index, grid in enumerate(grids)
    ]
    return chosen(path, reading, sheets)


def _stacked(grids: list[Grid[str]]) -> Grid[str]:
    stacked = Grid[str]()
    for index, grid in enumerate(grids):
        if index:
            stacked.rows.append([])
        stacked.extend(grid)
    return stacked


def _pages(path: Path, reading: Reading) -> list[bytes]:
    """In UTF-8."""
    if content.of(path, reading.encoding) != content.MHTML:
        return [b"".join(decoding.utf8_blocks(path, reading.encoding))]
    message = email.message_from_bytes(path.read_bytes().lstrip(b"\xef\xbb\xbf\r\n "))
    parts = (
        part.get_payload(decode=True) for part in message.walk() if part.get_content_type() == "text/html"
    )
    return [decoding.utf8(part, reading.encoding) for part in parts if isinstance(part, bytes)]


def _grids(path: Path, markup: bytes) -> list[Grid[str]]:
    """A small page is read for its columns when a flow is checked, and again for its rows."""
    return (_kept_grids if len(markup) <= SMALL_WORKBOOK_BYTES else _parsed_grids)(path, markup)


def _parsed_grids(path: Path, markup: bytes) -> list[Grid[str]]:
    try:
        markup.decode()
    except UnicodeDecodeError:
        raise paths.unreadable(path, bad_encoding()) from None
    if _is_cut_off(markup):
        cause = tr(
            "it ends in the middle of a table, so rows are missing. Download or export it again.",
            "文件在表格中途结束，数据不完整。请重新下载或导出。",
        )
        raise paths.unreadable(path, cause)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    # The parser stops at </html>, where a browser and Excel go on.
    root = etree.fromstring(re.sub(rb"(?i)</(html|body)>", b"", markup) or b" ", parser)
    if root is None:
        return []
    excel = ExcelCells(root) if MARKS.search(markup) else None
    _close_cells(root)
    # In a workbook, hidden columns are read like any other.
    _mark_hidden(root, cells_too=path.suffix.lower() in content.PAGE_EXTENSIONS)
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    _keep_raised(root)
    for element in root.iter(*_BLOCKS):
        element.text, element.tail = _BREAK + (element.text or ""), _BREAK + (element.tail or "")
    for cell in root.iter("td", "th"):
        cell.tail = " "
    tables = [table for table in root.iter("table") if not _is_frame(table)]
    kept = set(tables)
    outermost = (table for table in tables if kept.isdisjoint(table.iterancestors("table")))
    read = (lambda cell: excel.value(cell, _text(cell))) if excel else _text
    return [grid for table in outermost if any(map(any, (grid := _grid(table, read)).rows))]


_kept_grids = lru_cache(maxsize=1)(_parsed_grids)


def _mark_hidden(root: Any, cells_too: bool) -> None:
    """Hidden rows and tables stay: they are the pages and tabs that a script shows."""
    sheet = "".join(each.text or "" for each in root.iter("style") if "print" not in each.get("media", ""))
    by_sheet = set(styles.always_hidden(sheet).split(", ")) - {""}
    marked = "@style or @hidden or @class or @id" if by_sheet else "@style or @hidden"
    for element in root.xpath(f"//*[{marked}]"):
        hidden, style = element.get("hidden"), element.get("style")
        if element.tag in ("td", "th"):
            is_hidden = cells_too and styles.takes_no_room(hidden, style)
        elif look := styles.look_of(style or ""):
            is_hidden = look == "hidden"
        else:
            names = [f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())]
            is_hidden = hidden is not None or any({name, element.tag + name} & by_sheet for name in names)
        if is_hidden and next(element.iter("tr"), None) is None:
            element.tag = "template"


def _keep_raised(root: Any) -> None:
    for element in list(root.iter("sup", "sub")):
        text, cell = "".join(element.itertext()), next(element.iterancestors("td", "th"), None)
        if cell is not None and _size(cell) > _size(element):
            before = element.xpath("string(preceding-sibling::node()[1])")
            if shifted := raised.shifted(text, styles.LOOKS[element.tag], before):
                element.clear(keep_tail=True)
                element.text = shifted


def _is_cut_off(markup: bytes) -> bool:
    """Whether a table is still open at the end. A browser forgives that where the page itself is closed."""
    depth, tag, last = 0, b"", 0
    for found in _TABLE_TAGS.finditer(markup):
        if found[2]:
            tag = found[2].lower()
            depth = depth + 1 if tag == b"table" else max(0, depth - 1) if tag == b"/table" else 0
            last = found.end()
    # An outer table that only frames the page is often left open.
    return depth > 0 and (tag != b"/table" or bool(re.search(rb"(?i)<t[rdh]\b", markup[last:])))


def _close_cells(root: Any) -> None:
    """After an unclosed <b> in a cell, the parser puts the next cells and rows inside that cell."""
    for element in reversed(list(root.iter("tr", "td", "th"))):
        is_row = element.tag == "tr"
        if element.getparent().tag not in (("table", "tbody") if is_row else ("tr",)):
            holders, outermost = ("tr",) if is_row else ("td", "th"), None
            for each in element.iterancestors("table", "tr", *holders):
                if each.tag not in holders:
                    break
                outermost = each
            if outermost is not None:
                outermost.addnext(element)


def _is_frame(table: Any) -> bool:
    """Whether it only lays out other tables."""
    inner = [each for each in table.iterdescendants("table") if len(each.findall(".//tr")) > 1]
    return bool(inner) and 2 * max(map(_size, inner)) > _size(table) / min(len(inner), 2)


def _size(element: Any) -> int:
    return len("".join("".join(element.itertext()).split()))


def _grid(table: Any, read: Callable[[Any], str | None]) -> Grid[str]:
    sections: dict[Any, list[list[tuple[Any, int, int]]]] = {}
    for row in table.iter("tr"):
        if next(row.iterancestors("table")) is table:
            sections.setdefault(next(row.iterancestors("thead", "tbody", "tfoot", "table")), []).append(
                [(read(cell), *html_span(cell.get("rowspan"), cell.get("colspan"))) for cell in _cells(row)]
            )
    grid = Grid[str]()
    for section in sorted(sections, key=lambda each: {"thead": 0, "tfoot": 2}.get(each.tag, 1)):
        grid.extend(lay_out(sections[section]))
    return grid


def _cells(row: Any) -> list[Any]:
    """Also those inside a <form> or <font>, which a browser would move out of the way."""
    return [
        cell
        for cell in row.iter("td", "th")
        if cell.getparent() is row or next(cell.iterancestors("tr")) is row
    ]


def _text(cell: Any) -> str | None:
    text = "".join(cell.itertext()) if len(cell) else cell.text or ""
    if _BREAK in text:
        text = "\n".join(filter(None, (" ".join(line.split()) for line in text.split(_BREAK))))
    else:
        text = " ".join(text.split())
    return (text[2:-1] if _WRAPPED.fullmatch(text) else text) or None
