"""A document as `read_file` sees it: its tables are sheets named 1, 2, 3, and what cannot be read fails."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.language import Text, tr
from windrow.tables.documents import document
from windrow.tables.documents.content import Kind
from windrow.tables.documents.document import Document
from windrow.tables.files.sheets import GridSheet, chosen
from windrow.tables.files.table import Batch, Fault, Reading, Table, numbered

REPEATED_HEADERS = Text("repeated header rows left out", "略去的重复表头行")
PICTURES = Text("pictures not read", "未识别的图片")
RECOGNISED = Text("pages read by OCR", "经 OCR 识别的页面")
WITHOUT_TABLES = Text("documents without a table", "没有表格的文档")


def tables(path: Path, kind: Kind, reading: Reading) -> Sequence[Table]:
    found = _read(path, kind, reading, for_text=False)
    reading.tally(REPEATED_HEADERS, found.repeated_headers)
    sheets = [_DocumentSheet(path, reading, str(number), grid) for number, grid in enumerate(found.tables, 1)]
    causes, wanted = list(found.faults), []
    none = tr(
        'it has no table. "format: text" gives its text.', "其中没有表格。用“format: text”可读取其文字。"
    )
    if sheets:
        try:
            wanted = chosen(path, reading, sheets)
        except WindrowError as error:
            causes.append(str(error))
    elif not causes and (reading.among_others or list(reading.sheets or ()) == ["*"]):
        reading.tally(WITHOUT_TABLES, 1)
        reading.warn(f"{path.name}{tr(': ', '：')}{none}")
    elif not causes:
        causes.append(none)
    return [*wanted, *_missing(path, reading, causes)]


def text(path: Path, kind: Kind, reading: Reading) -> Sequence[Table]:
    found = _read(path, kind, reading, for_text=True)
    if found.faults:  # a text with holes would pass for the whole
        return _missing(path, reading, found.faults)
    whole = "\n\n".join(page.text for page in found.pages if page.text)
    return [_OneBatch(path, reading, Batch(numbered(pl.DataFrame({"text": [whole]}), 1), 1))]


def _read(path: Path, kind: Kind, reading: Reading, *, for_text: bool) -> Document:
    try:
        found = document.read(path, kind, for_text=for_text, sample=reading.sample)
    except WindrowError as error:
        return Document(faults=[str(error)])
    reading.tally(RECOGNISED, found.recognised)
    reading.tally(PICTURES, sum(page.pictures for page in found.pages))
    return found


def _missing(path: Path, reading: Reading, causes: list[str]) -> list[Table]:
    """A failed row for each cause, so that the other documents are still read."""
    batch = Batch(numbered(pl.DataFrame(), 1), 1, [Fault(0, b"", cause) for cause in causes])
    return [_OneBatch(path, reading, batch)] if causes else []


class _DocumentSheet(GridSheet):
    def batches(self, position: Any) -> Iterator[Batch]:
        """A table whose header is in doubt fails alone."""
        try:
            yield from super().batches(position)
        except WindrowError as error:
            yield from _missing(self.path, self.reading, [str(error)])[0].batches(position)


class _OneBatch(Table):
    def __init__(self, path: Path, reading: Reading, batch: Batch) -> None:
        super().__init__(path, reading)
        self.batch = batch

    def batches(self, position: Any) -> Iterator[Batch]:
        if position is None:
            yield self.batch
