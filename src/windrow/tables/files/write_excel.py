"""Writes xlsx in flat memory. Polars builds the cells' XML, a column at a time."""

import html
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import BinaryIO

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.files.encoders import NOT_XML, render, xml_text
from windrow.tables.frames import JSON, as_text, col
from windrow.tables.identifier_patterns import MOBILE
from windrow.tables.operators.spool import Spool

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767  # UTF-16 units

_LONGEST_SHEET_NAME = 31
_SLICE_CELLS = 200_000
_ASTRAL = r"[\x{10000}-\x{10FFFF}]"
_NUMERIC = r"^[+-]?[0-9]+(\.[0-9]+)?$"
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])$"
_MOBILE = f"^{MOBILE}$"
_DIALLED = r"^(?:[(（+]|0[0-9]|[48]00-|1[3-9][0-9])[0-9()（） +-]{8,}"  # 0571-88886666, 138 1234 5678
_CONTROLS = [chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n\r"]
_NUMBER_FORMATS = ["General", "0", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss"]
_NUMBER_FORMATS += ["0." + "0" * scale for scale in range(1, 15)]
_HEADER_STYLE = len(_NUMBER_FORMATS)
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


@dataclass
class _Column:
    """What a first pass over all rows finds out."""

    name: str
    dtype: pl.DataType
    width: int = 0
    chars: int = 0
    long_astral: int = 0  # whether too long a text has characters that Excel counts twice, such as emoji
    lossy: int = 0  # whether some value would change as a number or date, which keeps them all text
    controls: int = 0
    phones: int = 0  # whether some text is a telephone number
    figures: int = 0  # whether some text is any other number
    punctuated_phones: int = 0

    @property
    def stays_text(self) -> bool:
        """Telephone numbers are no amounts, but one amount among others may look like a mobile's."""
        return bool(
            self.lossy or self.pieces > 1 or self.punctuated_phones or (self.phones and not self.figures)
        )

    @property
    def text(self) -> pl.Expr:
        return as_text(col(self.name), self.dtype)

    @property
    def piece(self) -> int:
        """The characters that surely fit in a cell."""
        return MAX_CELL // 2 if self.long_astral else MAX_CELL

    @property
    def pieces(self) -> int:
        return max(1, -(-self.chars // self.piece))


def check_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise WindrowError(
            tr(
                f"Excel holds {MAX_COLUMNS:,} columns, and there are {count:,}. Write CSV or Parquet.",
                f"Excel 最多容纳 {MAX_COLUMNS:,} 列，现有 {count:,} 列。请改写为 CSV 或 Parquet。",
            )
        )


def write(file: BinaryIO, table: Spool, sheet: str, warn: Callable[[str], None]) -> None:
    columns = _survey(table)
    check_width(sum(column.pieces for column in columns))
    count = max(1, -(-table.height // (MAX_ROWS - 1)))
    sheets = [sheet, *(_continuation(sheet, number) for number in range(2, count + 1))]
    _report(columns, sheets, warn)
    head, cells = _layout(columns)
    number = (pl.int_range(pl.len()) + pl.col("first")).cast(pl.String)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _package(sheets).items():
            archive.writestr(name, _DECLARATION + content)
        # The size must be known beforehand, and older spreadsheet programs refuse ZIP64.
        huge = table.size + 100 * min(table.height, MAX_ROWS) * len(cells) > zipfile.ZIP64_LIMIT
        for index, slices in groupby(_slices(table), key=lambda item: item[0]):
            with archive.open(f"xl/worksheets/sheet{index + 1}.xml", "w", force_zip64=huge) as part:
                part.write(head)
                for _, first, rows in slices:
                    if rows.height and cells:
                        made = rows.lazy().select(*cells, first=first).with_columns(first=number).collect()
                        part.write(render(made, _row(made.columns[:-1])))
                part.write(b"</sheetData></worksheet>")


def _slices(table: Spool) -> Iterator[tuple[int, int, pl.DataFrame]]:
    """The sheet, the row number and the rows that go there."""
    yield 0, 2, pl.DataFrame()
    done, most = 0, max(1, _SLICE_CELLS // max(1, len(table.schema)))
    for rows in table:
        while rows.height:
            sheet, row = divmod(done, MAX_ROWS - 1)
            taken = min(most, rows.height, MAX_ROWS - 1 - row)
            yield sheet, row + 2, rows.head(taken)
            done, rows = done + taken, rows.slice(taken)


def _survey(table: Spool) -> list[_Column]:
    columns = [_Column(name, dtype) for name, dtype in table.schema.items()]
    by_type: dict[pl.DataType, list[_Column]] = {}
    for column in columns:
        by_type.setdefault(column.dtype, []).append(column)
    for rows in table:
        for dtype, alike in by_type.items():
            # A query costs more to plan than a short column does to read, so columns share one.
            cells = pl.concat([rows.get_column(each.name) for each in alike]).to_frame("cell")
            owner = pl.int_range(pl.len()) // rows.height
            found = cells.lazy().select(owner=owner, **_facts(_Column("cell", dtype))).group_by("owner").max()
            for facts in found.collect().iter_rows(named=True):
                column = alike[facts.pop("owner")]
                for name, value in facts.items():
                    setattr(column, name, max(getattr(column, name), int(value or 0)))
    return columns


def _facts(column: _Column) -> dict[str, pl.Expr]:
    text = column.text
    chars, astral = text.str.len_chars(), text.str.count_matches(_ASTRAL)
    return {
        "width": (text.str.len_bytes() + chars) // 2,  # a Chinese character takes two
        "chars": chars,
        "lossy": _lossy(column),
        "long_astral": (astral > 0) & (chars + astral > MAX_CELL),
        "controls": text.str.contains(NOT_XML),
        **(_phone_facts(text) if column.dtype in (pl.String, JSON) else {}),
    }


def _phone_facts(text: pl.Expr) -> dict[str, pl.Expr]:
    numeric, mobile = text.str.contains(_NUMERIC), text.str.contains(_MOBILE)
    return {
        "phones": mobile,
        "figures": numeric & ~mobile,
        "punctuated_phones": text.str.contains(_DIALLED) & ~numeric,
    }


def _lossy(column: _Column) -> pl.Expr:
    value, text, dtype = col(column.name), column.text, column.dtype
    if dtype.is_integer() or dtype.is_decimal():
        return text.str.count_matches("[0-9]") > 15
    if dtype == pl.Date:
        return ~value.is_between(date(1900, 3, 1), date(9999, 12, 31))
    if isinstance(dtype, pl.Datetime):
        in_range = value.dt.date().is_between(date(1900, 3, 1), date(9999, 12, 31))
        return ~in_range | (value.dt.nanosecond() % 1_000_000 != 0) | bool(dtype.time_zone)
    if dtype == pl.Time:
        return value.dt.nanosecond() % 1_000_000 != 0
    if dtype in (pl.String, JSON):
        # From 12 characters on, Excel shows a number rounded or as 1.2E+11.
        return text.str.contains(_NUMERIC) & (~text.str.contains(_PLAIN_NUMBER) | (text.str.len_bytes() > 11))
    return pl.lit(False)


def _cell(column: _Column, text: pl.Expr) -> pl.Expr:
    """A cell's XML after its address; null for an empty cell."""
    value, dtype = col(column.name), column.dtype
    string = _string(text, controls=bool(column.controls))
    if column.stays_text:
        return string
    if dtype == pl.Boolean:
        return ' t="b"><v>' + value.cast(pl.Int8).cast(pl.String) + "</v></c>"
    if dtype.is_integer():
        return _number(text, "0")
    if isinstance(dtype, pl.Decimal):
        return _number(text, ("0." + "0" * min(dtype.scale, 14)).rstrip("."))
    if dtype.is_float():
        return pl.when(value.is_finite()).then(_number(text, "General")).otherwise(string)
    if dtype == pl.Date:
        return _number(value.cast(pl.Int32) + 25_569, "yyyy-mm-dd")
    if dtype == pl.Datetime:
        return _number(value.dt.epoch("ms") / 86_400_000 + 25_569, "yyyy-mm-dd hh:mm:ss")
    if dtype == pl.Time:
        return _number(value.cast(pl.Int64) / 86_400e9, "hh:mm:ss")
    if dtype in (pl.String, JSON):
        return pl.when(text.str.contains(_NUMERIC)).then(_number(text, "General")).otherwise(string)
    return string


def _number(value: pl.Expr, shown_as: str) -> pl.Expr:
    opening = f' s="{_NUMBER_FORMATS.index(shown_as)}"><v>'
    return pl.concat_str(pl.lit(opening), value.cast(pl.String), pl.lit("</v></c>"))


def _string(text: pl.Expr, style: int = 0, controls: bool = True) -> pl.Expr:
    # _x000B_ is how xlsx spells a control character, so text that looks like it is escaped first.
    text = text.str.replace_all(r"_(x[0-9A-Fa-f]{4})", "_x005F_${1}")
    if controls:
        text = text.str.replace_many(_CONTROLS, [f"_x{ord(each):04X}_" for each in _CONTROLS])
    opening = f' s="{style}" t="inlineStr"><is><t xml:space="preserve">'
    return pl.concat_str(pl.lit(opening), xml_text(text), pl.lit("</t></is></c>"))


def _row(letters: list[str]) -> pl.Expr:
    number = pl.col("first")
    cells = (pl.concat_str(pl.lit(f'<c r="{at}'), number, pl.lit('"'), pl.col(at)) for at in letters)
    return pl.concat_str(
        pl.lit('<row r="'), number, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True
    )


def _layout(columns: list[_Column]) -> tuple[bytes, list[pl.Expr]]:
    """A sheet's XML up to the end of the header, and the cells of a row, named by their column letters."""
    taken = {column.name for column in columns}
    cells: list[pl.Expr] = []
    titles, widths = {}, ""
    for column in columns:
        for piece in range(column.pieces):
            title, text = column.name, column.text
            while piece and title in taken:
                title += f" ({piece + 1})"
            if column.pieces > 1:
                text = text.str.slice(piece * column.piece, column.piece).replace("", None)
            letters = _letters(len(cells))
            titles[letters] = title
            cells.append(_cell(column, text).alias(letters))
            width = min(60, max(8, column.width, (len(title.encode()) + len(title)) // 2) + 2)
            widths += f'<col min="{len(cells)}" max="{len(cells)}" width="{width}" customWidth="1"/>'
    head = (
        f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"{widths and f'<cols>{widths}</cols>'}<sheetData>"
    ).encode()
    if titles:
        header = pl.DataFrame({"at": list(titles), "title": list(titles.values())})
        cell = '<c r="' + pl.col("at") + '1"' + _string(pl.col("title"), _HEADER_STYLE)
        head += b'<row r="1">' + render(header, cell) + b"</row>"
    return head, cells


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _report(columns: list[_Column], sheets: list[str], warn: Callable[[str], None]) -> None:
    if len(sheets) > 1:
        warn(
            tr(
                f'An Excel sheet holds {MAX_ROWS:,} rows, so the rows go on in "{sheets[1]}".',
                f"Excel 工作表最多容纳 {MAX_ROWS:,} 行，其余的行接在“{sheets[1]}”中。",
            )
        )
    for column in columns:
        name = column.name
        if column.pieces > 1:
            warn(
                tr(
                    f'An Excel cell holds {MAX_CELL:,} characters, so longer text of "{name}" goes on '
                    f'in the column "{name} (2)".',
                    f"Excel 单元格最多容纳 {MAX_CELL:,} 个字符，“{name}”中更长的文字接在列“{name} (2)”中。",
                )
            )
        if column.controls:
            warn(
                tr(
                    f'Column "{name}" has control characters. They are stored as codes such as _x000B_, '
                    "which programs other than Excel may show.",
                    f"列“{name}”含有控制字符，已存为 _x000B_ 这样的代码，其他软件可能会原样显示。",
                )
            )


def is_sheet_name(name: str) -> bool:
    """Excel keeps "History" for itself, and counts an emoji as two characters."""
    allowed = re.fullmatch(r"(?i)(?!'|history$)[^\[\]:*?/\\\x00-\x1f]+(?<!')", name)
    return bool(allowed) and _units(name) <= _LONGEST_SHEET_NAME


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _continuation(sheet: str, number: int) -> str:
    ending = f" ({number})"
    while _units(sheet + ending) > _LONGEST_SHEET_NAME:
        sheet = sheet[:-1]
    return sheet + ending


def _package(sheets: list[str]) -> dict[str, str]:
    """The parts of a workbook other than its sheets."""

    def relations(targets: list[tuple[str, str]]) -> str:
        listed = "".join(
            f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{target}"/>'
            for number, (kind, target) in enumerate(targets, 1)
        )
        return f'<Relationships xmlns="{_PACKAGE}/relationships">{listed}</Relationships>'

    parts = [("worksheet", f"worksheets/sheet{number + 1}.xml") for number in range(len(sheets))]
    parts.append(("styles", "styles.xml"))
    types = "".join(
        f'<Override PartName="/xl/{target}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, target in [("sheet.main", "workbook.xml"), *parts]
    )
    tabs = "".join(
        f'<sheet name="{html.escape(name)}" sheetId="{number}" r:id="rId{number}"/>'
        for number, name in enumerate(sheets, 1)
    )
    custom = list(enumerate(_NUMBER_FORMATS[1:], 164))  # lower ids are built in
    formats = "".join(f'<numFmt numFmtId="{id}" formatCode="{code}"/>' for id, code in custom)
    styles = "".join(
        f'<xf numFmtId="{id}" fontId="{font}" fillId="0" borderId="0" xfId="0" '
        'applyNumberFormat="1" applyFont="1"/>'
        for id, font in [(0, 0), *((id, 0) for id, _ in custom), (0, 1)]
    )
    font = '<sz val="11"/><name val="Calibri"/>'
    return {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": relations([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": relations(parts),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATION}">'
        f"<bookViews><workbookView/></bookViews><sheets>{tabs}</sheets></workbook>",
        "xl/styles.xml": f'<styleSheet xmlns="{_MAIN}"><numFmts count="{len(custom)}">{formats}</numFmts>'
        f'<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        f'<cellXfs count="{_HEADER_STYLE + 1}">{styles}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
    }
