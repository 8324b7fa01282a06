"""What calamine does not tell of an xlsx: number formats, formulas with no result, and long numbers' digits.

It also makes room for every cell up to the farthest, so a sparse sheet is closed up before it is read.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from functools import cached_property

import polars as pl
from lxml import etree

from windrow.tables.files import cell_types
from windrow.tables.files.cell_types import Amendments, column_index, column_letters

_CHUNK = 4 << 20
_PREFIX = r"(?:[a-z0-9]+:)?"
_PLACE = re.compile(r"""\sr=["']([A-Z]{1,3})(\d+)["']""")
_CELL = re.compile(rb"""(<(?:\w+:)?c\s[^>]*?\br=["'])([A-Z]{1,3})(\d+)(["'][^>]*>)""")
_FILLED = rf"<{_PREFIX}c\s[^<>]*[^/<>]>"
_FORMULA = rf"<{_PREFIX}f(?:\s[^<>]*)?(?:/>|>[^<]*</{_PREFIX}f>)\s*"
_NO_RESULT = rf"(?:<{_PREFIX}v\s*/>|<{_PREFIX}v></|</{_PREFIX}c>)"


class Package:
    relations = "xl/_rels/workbook.xml.rels"

    def __init__(self, data: bytes) -> None:
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self._names = {name.replace("\\", "/").lower(): name for name in self.zip.namelist()}

    def _tree(self, name: str) -> etree._Element:
        if name not in self._names:
            return etree.Element("none")
        parser = etree.XMLParser(resolve_entities=False, recover=True)
        root = etree.fromstring(self.zip.read(self._names[name]), parser)
        return etree.Element("none") if root is None else root

    @cached_property
    def _workbook(self) -> etree._Element:
        return self._tree("xl/workbook.xml")

    @cached_property
    def parts(self) -> dict[str, str]:
        """Each sheet's file in the zip."""
        targets = {
            each.get("Id"): posixpath.normpath(posixpath.join("/xl", each.get("Target", ""))).lower()[1:]
            for each in self._tree(self.relations)
        }
        return {
            name: self._names[targets[link]]
            for name, link in self._sheet_links()
            if targets.get(link) in self._names
        }

    def _sheet_links(self) -> Iterator[tuple[str, str]]:
        """Each sheet's name, and the id of its relation."""
        for sheet in self._workbook.iter("{*}sheet"):
            yield from ((sheet.get("name"), link) for key, link in sheet.items() if key.endswith("}id"))

    def has(self, name: str) -> bool:
        return name in self._names

    @cached_property
    def _code_formats(self) -> dict[str, str]:
        """By the number of the style that has them."""
        styles = self._tree("xl/styles.xml")
        formats = {
            each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")
        }
        found = (formats.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(style): code for style, code in enumerate(found) if cell_types.is_code_format(code)}

    def _chunks(self, sheet: str) -> Iterator[bytes]:
        """A sheet's XML, in pieces that end where a row does."""
        held = b""
        with self.zip.open(self.parts[sheet]) as file:
            while block := file.read(_CHUNK):
                if end := block.rfind(b"row>") + 1:
                    yield held + block[: end + 3]
                    held = block[end + 3 :]
                else:
                    held += block
        yield held

    def amendments(self, sheet: str) -> Amendments:
        found = Amendments()
        # xlsxwriter stores 0 for every formula, and asks Excel to work them out.
        zeros: dict[int, int] | None = None
        if any(each.get("fullCalcOnLoad") in ("1", "true") for each in self._workbook.iter("{*}calcPr")):
            zeros = {}
        styled = rf"""<{_PREFIX}c\s[^<>]*\bs=["'](?:{"|".join(self._code_formats)})["'][^<>]*>"""
        for text in map(_text, self._chunks(sheet)):
            if _has(text, "<f>|<f |<f/|:f>|:f "):
                for cell in _all(text, _FILLED + r"\s*" + _FORMULA + _NO_RESULT):
                    if not re.search(r"""\st=["']str["'].*<(\w+:)?v""", cell):  # that is a saved ""
                        found.unsaved.update(_place(cell))
                if zeros is not None:
                    if _has(text, rf"{_FORMULA}<{_PREFIX}v>(?:[^0<]|0[^<])"):
                        zeros = None
                    else:
                        for cell in _all(text, rf"{_FILLED}{_FORMULA}<v>0<"):
                            zeros.update(_place(cell))
            if _has(text, r"v>-?[0-9]{16}"):
                for cell in _all(text, rf"{_FILLED}\s*<{_PREFIX}v>-?[0-9]{{16,100}}<"):
                    for row, column in _place(cell):
                        found.exact.setdefault(row, {})[column] = int(cell[cell.rindex(">") + 1 : -1])
            for cell in _all(text, styled) if self._code_formats else ():
                style = re.split(r"""\bs=["'](\d+)""", cell)[1]
                for row, column in _place(cell):
                    found.add_format(row, column, self._code_formats[style])
        found.unsaved.update(zeros or {})
        return found

    def sparse_places(self, sheet: str) -> tuple[list[int], list[int]] | None:
        """The rows and the columns that hold cells, if the range around them is mostly empty."""
        size = self.zip.getinfo(self.parts[sheet]).file_size
        with self.zip.open(self.parts[sheet]) as file:
            stated = re.search(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"', file.read(4096))
        if (
            stated
            and size > _CHUNK
            and not cell_types.is_sparse(int(stated[2]), column_index(stated[1].decode()) + 1, size // 10)
        ):
            return None
        rows: set[int] = set()
        letters: set[str] = set()
        for text in map(_text, self._chunks(sheet)):
            places = _all(text, _FILLED).str.extract_groups(_PLACE.pattern).struct.unnest().drop_nulls()
            letters.update(places["1"].unique())
            rows.update(places["2"].cast(pl.Int64, strict=False).drop_nulls().unique() - 1)
        columns = sorted(map(column_index, letters))
        if rows and cell_types.is_sparse(max(rows) + 1, columns[-1] + 1, size // 10):
            return sorted(rows), columns
        return None

    def closed_up(self, sheet: str, rows: list[int], columns: list[int]) -> bytes:
        """The workbook, with only these rows and columns in the sheet."""
        numbers = {b"%d" % (row + 1): b"%d" % (at + 1) for at, row in enumerate(rows)}
        letters = {
            column_letters(old).encode(): column_letters(at).encode() for at, old in enumerate(columns)
        }

        def moved(cell: re.Match[bytes]) -> bytes:
            if cell[4].endswith(b"/>"):
                return b""
            return cell[1] + letters.get(cell[2], cell[2]) + numbers.get(cell[3], cell[3]) + cell[4]

        xml = b"".join(_CELL.sub(moved, chunk) for chunk in self._chunks(sheet))
        return self.repacked({self.parts[sheet]: re.sub(rb"<(\w+:)?dimension [^>]*/>", b"", xml, count=1)})

    def repacked(self, changed: Mapping[str, bytes]) -> bytes:
        result = io.BytesIO()
        with zipfile.ZipFile(result, "w") as copy:
            for name in self._names.values():
                copy.writestr(name, changed.get(name) or self.zip.read(name))
        return result.getvalue()


def _text(chunk: bytes) -> pl.Series:
    """Polars searches several times as fast as `re`, and every cell passes through here."""
    try:
        return pl.Series([chunk]).cast(pl.String)
    except pl.exceptions.PolarsError:
        return pl.Series([chunk.decode(errors="replace")])


def _has(text: pl.Series, pattern: str) -> bool:
    return bool(text.str.contains(pattern).item())


def _all(text: pl.Series, pattern: str) -> pl.Series:
    found: pl.Series = text.str.extract_all(pattern).item()
    return found


def _place(cell: str) -> list[tuple[int, int]]:
    """Its row and column, if it states them."""
    found = _PLACE.search(cell)
    return [(int(found[2]) - 1, column_index(found[1]))] if found else []
