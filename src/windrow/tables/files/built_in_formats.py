"""The formats that Windrow reads and writes itself. Excel's libraries are imported only on use."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from windrow.language import tr
from windrow.tables.documents.formats import DOCX, PDF, PICTURE
from windrow.tables.files import content, decoding, encoders, parquet, paths
from windrow.tables.files.csv_start import TSV_EXTENSIONS, holds_table
from windrow.tables.files.formats import Format, Writing
from windrow.tables.files.read_csv import CsvTable
from windrow.tables.files.read_json import JSON_LINES_EXTENSIONS, open_json
from windrow.tables.files.read_plain import LinesTable, TextTable
from windrow.tables.files.read_xml import XmlTable
from windrow.tables.files.table import Reading, Table
from windrow.tables.operators.spool import Spool

_WORKBOOKS = (b"PK\x03\x04", content.OLE)


def unknown_tables(path: Path, reading: Reading) -> Sequence[Table]:
    """A file that no format claims is text: a table if it looks like one, and otherwise lines."""
    head = _text_head(path, reading)
    # Excel's "Unicode text" is a .txt with tabs.
    tabbed = len(tabs := {line.count(b"\t") for line in head.splitlines()[:2]}) == 1 and 0 not in tabs
    has_cells = tabbed or (reading.text_tables and holds_table(path, reading))
    return [(CsvTable if reading.separator or reading.header or has_cells else LinesTable)(path, reading)]


def _csv_tables(path: Path, reading: Reading) -> Sequence[Table]:
    if _is_workbook(path):  # people rename them to .csv
        return _excel_tables(path, reading)
    _text_head(path, reading)
    return [CsvTable(path, reading)]


def _tsv_tables(path: Path, reading: Reading) -> Sequence[Table]:
    _text_head(path, reading)
    if path.suffix.lower() != ".tsv":
        reading = replace(reading, separator=reading.separator or "\t")
    return [CsvTable(path, reading)]


def _excel_tables(path: Path, reading: Reading) -> Sequence[Table]:
    """Many systems export a web page or plain text as .xls."""
    kind = content.of(path, reading.encoding)
    if _is_workbook(path) or kind in content.XML_WORKBOOKS:
        from windrow.tables.files.read_excel import sheets

        return sheets(path, reading)
    if kind == content.MHTML or (head := _text_head(path, reading)).lstrip().startswith(b"<"):
        return _html_tables(path, reading)
    if not head:
        raise _no_known_format(path)
    return [CsvTable(path, reading)]


def _html_tables(path: Path, reading: Reading) -> Sequence[Table]:
    from windrow.tables.files.read_html import html_tables

    _mention_encoding(path, reading)
    return html_tables(path, reading)


def _text_tables(open: Callable[[Path, Reading], Table], path: Path, reading: Reading) -> Sequence[Table]:
    _refuse_binary(path)
    _mention_encoding(path, reading)
    head = next(decoding.utf8_blocks(path, reading.encoding, size=4096), b"")
    if not reading.encoding and len(re.findall(rb"[^\0]\0", head)) > 1:
        raise _no_known_format(path)
    return [open(path, reading)]


def _refuse_binary(path: Path) -> None:
    if kind := content.of_binary(path):
        raise paths.unreadable(path, tr(f"it is {kind.label}, not text.", f"它是{kind.label}，不是文本。"))


def _is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _WORKBOOKS


def _text_head(path: Path, reading: Reading) -> bytes:
    """The start of a text file, in UTF-8. Raises WindrowError if it is no text."""
    _mention_encoding(path, reading)
    head = next(decoding.utf8_blocks(path, reading.encoding, size=4096), b"")[:4096]
    if _is_workbook(path) or head.count(b"\0") > 8:
        raise _no_known_format(path)
    _refuse_binary(path)
    return head


def _no_known_format(path: Path) -> Exception:
    cause = tr(
        'it is not a table or text in a known format. For UTF-32, or UTF-16 with no BOM, set "encoding".',
        "它不是已知格式的表格或文本。如果是 UTF-32 或没有 BOM 的 UTF-16，请设置“encoding”。",
    )
    return paths.unreadable(path, cause)


def _mention_encoding(path: Path, reading: Reading) -> None:
    """Warn if a rare encoding was detected: damaged UTF-8, or very short GBK, can pass for one."""
    if reading.encoding:
        return
    with path.open("rb") as file:
        found = decoding.encoding_of(io.BytesIO(file.read(1 << 20)))
    if found and not found.startswith(("utf", "gb")):
        reading.warn(
            tr(
                f'{path.name} was read as {found}. If its text is garbled, set "encoding" to utf-8 or gbk.',
                f"{path.name} 已按 {found} 编码读取。如有乱码，请把“encoding”设为 utf-8 或 gbk。",
            )
        )


def _csv_encoder(separator: str, writing: Writing) -> encoders.Encoder:
    return encoders.Csv(
        writing.encoding or "utf-8-sig",
        writing.newline,
        quote=writing.quote,
        header=writing.header,
        separator=writing.separator or separator,
        guard=writing.escape_formulas,
        count=writing.count,
    )


def _plain_encoder(kind: type[encoders.Encoder], writing: Writing) -> encoders.Encoder:
    return kind(writing.encoding or "utf-8", writing.newline)


def _write_excel(file: BinaryIO, table: Spool, writing: Writing) -> None:
    from windrow.tables.files import write_excel

    write_excel.write(file, table, writing.sheet, writing.warn)


def _check_excel_width(columns: int) -> None:
    from windrow.tables.files import write_excel

    write_excel.check_width(columns)


def _excel_path_fault(path: Path) -> str | None:
    if path.suffix.lower() == ".xlsx":
        return None
    return tr("Excel files are written as .xlsx.", "Excel 文件只能写为 .xlsx。")


TEXT = Format(
    "text",
    tables=partial(_text_tables, TextTable),
    encoder=partial(_plain_encoder, encoders.Lines),
    by_line=True,
    one_column=True,
)
BUILT_IN = (
    Format("csv", [".csv"], tables=_csv_tables, encoder=partial(_csv_encoder, ","), by_line=True),
    Format("tsv", TSV_EXTENSIONS, tables=_tsv_tables, encoder=partial(_csv_encoder, "\t"), by_line=True),
    Format(
        "excel",
        [".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".et", ".xltx", ".xlt", ".ett"],
        tables=_excel_tables,
        costly_columns=True,
        write=_write_excel,
        path_fault=_excel_path_fault,
        check_width=_check_excel_width,
    ),
    Format(
        "json",
        [".json"],
        tables=partial(_text_tables, open_json),
        encoder=partial(_plain_encoder, encoders.JsonArray),
    ),
    Format(
        "jsonl",
        JSON_LINES_EXTENSIONS,
        tables=partial(_text_tables, open_json),
        encoder=partial(_plain_encoder, encoders.JsonLines),
        by_line=True,
    ),
    Format(
        "xml",
        [".xml"],
        tables=partial(_text_tables, XmlTable),
        encoder=lambda writing: encoders.Xml(writing.encoding or "utf-8", warn=writing.warn),
    ),
    Format(
        "parquet",
        [".parquet"],
        tables=lambda path, reading: [parquet.ParquetTable(path, reading)],
        write=lambda file, table, writing: parquet.write(file, table),
    ),
    Format("html", content.PAGE_EXTENSIONS, tables=_html_tables, costly_columns=True),
    Format("lines", tables=partial(_text_tables, LinesTable)),
    TEXT,
    PDF,
    DOCX,
    PICTURE,
)
