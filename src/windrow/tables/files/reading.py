"""Reads many files and sheets as one table, matching their columns by name."""

import io
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from windrow.language import tr
from windrow.tables.files import decoding, paths
from windrow.tables.files.parquet import ParquetTable
from windrow.tables.files.read_csv import CsvTable
from windrow.tables.files.read_json import open_json
from windrow.tables.files.read_plain import LinesTable, TextTable
from windrow.tables.files.read_xml import XmlTable
from windrow.tables.files.table import Reading, Table

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def tables(path: Path, format: str | None, reading: Reading) -> list[Table]:
    with path.open("rb") as file:
        magic = file.read(4)
    format = format or paths.FORMATS.get(path.suffix.lower())
    # Many systems export text as .xls, and people rename workbooks to .csv.
    if magic in _WORKBOOKS and format in ("excel", "csv"):
        from windrow.tables.files.read_excel import sheets

        return sheets(path, reading)
    if format == "parquet":
        return [ParquetTable(path, reading)]
    if not reading.encoding:
        _mention_encoding(path, reading)
    if format in ("json", "jsonl"):
        return [open_json(path, reading)]
    if format == "xml":
        return [XmlTable(path, reading)]
    if format in ("lines", "text"):
        return [(LinesTable if format == "lines" else TextTable)(path, reading)]
    head = next(decoding.utf8_blocks(path, reading.encoding, size=4096), b"")[:4096]
    if magic in _WORKBOOKS or head.count(b"\0") > 8 or (format == "excel" and not head):
        cause = tr("it is not a table or text in a known format.", "它不是已知格式的表格或文本。")
        raise paths.unreadable(path, cause)
    if format == "excel" and head.lstrip().startswith(b"<"):
        cause = tr(
            "it is a web page or XML with Excel's extension. Open it in Excel and save it as xlsx.",
            "它其实是网页或 XML，只是用了 Excel 的扩展名。请用 Excel 打开并另存为 xlsx。",
        )
        raise paths.unreadable(path, cause)
    if format == "tsv" and path.suffix.lower() != ".tsv":
        reading = replace(reading, separator=reading.separator or "\t")
    # Excel's "Unicode text" is a .txt with tabs.
    tabbed = len(tabs := {line.count(b"\t") for line in head.splitlines()[:2]}) == 1 and 0 not in tabs
    is_table = format or reading.separator or reading.header or tabbed
    return [(CsvTable if is_table else LinesTable)(path, reading)]


def _mention_encoding(path: Path, reading: Reading) -> None:
    """A damaged UTF-8 file, or a very short GBK one, can pass for one of the rarer encodings."""
    with path.open("rb") as file:
        found = decoding.encoding_of(io.BytesIO(file.read(1 << 20)))
    if found and not found.startswith(("utf", "gb")):
        reading.warn(
            tr(
                f'{path.name} was read as {found}. If its text is garbled, set "encoding" to utf-8 or gbk.',
                f"{path.name} 已按 {found} 编码读取。如有乱码，请把“encoding”设为 utf-8 或 gbk。",
            )
        )


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Errors of the system and of libraries, as messages that name the file."""
    try:
        yield
    except OSError as error:
        raise paths.unreadable(path, error.strerror or error) from error
    except pl.exceptions.PolarsError as error:
        raise paths.unreadable(path, error) from error


def align(names: Sequence[str], known: list[str]) -> dict[str, str]:
    """New names for columns that earlier tables spelled with another case, width or spacing.

    Adds the columns that are new to `known`.
    """
    there, earlier = set(known), {_loose(name): name for name in reversed(known)}
    rivals = Counter(map(_loose, names))
    renamed = {
        name: earlier[key]
        for name in names
        if name not in there and (key := _loose(name)) in earlier and rivals[key] == 1
    }
    known += [name for name in names if name not in there and name not in renamed]
    return renamed


def _loose(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
