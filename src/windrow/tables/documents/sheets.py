"""A document as `read_file` sees it: its tables are sheets named 1, 2, 3, and what cannot be read fails."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.grid import Grid
from windrow.flow.headers.shapes import Line
from windrow.language import Text, tr
from windrow.tables.documents import document
from windrow.tables.documents.content import Kind
from windrow.tables.documents.document import Document
from windrow.tables.documents.forms import Field, as_form, opens_with_fields
from windrow.tables.documents.stray_columns import pages_of_stray_columns
from windrow.tables.files import layout
from windrow.tables.files.sheets import GridSheet, chosen
from windrow.tables.files.table import Batch, Fault, Reading, Table, numbered

REPEATED_HEADERS = Text("repeated header rows left out", "略去的重复表头行")
PICTURES = Text("pictures not read", "未识别的图片")
RECOGNISED = Text("pages read by OCR", "经 OCR 识别的页面")
WITHOUT_TABLES = Text("documents without a table", "没有表格的文档")


def tables(path: Path, kind: Kind, reading: Reading) -> Sequence[Table]:
    found = _read(path, kind, reading, for_text=False)
    reading.tally(REPEATED_HEADERS, found.repeated_headers)
    if strays := pages_of_stray_columns(found.pages):
        reading.warn(
            tr(
                f"{path.name}: {len(strays)} page(s), from page {strays[0]}, seem to hold a column of a "
                "table that was too wide for the paper. It was not read. Print it one page wide, or use "
                '"format: text".',
                f"{path.name}：从第 {strays[0]} 页起，有 {len(strays)} 页像是表格超出纸宽的一列，未被读取。"
                "请将表格调整为一页宽后重新打印，或使用“format: text”。",
            )
        )
    sheets = [_sheet(path, reading, str(number), grid) for number, grid in enumerate(found.tables, 1)]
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


def _sheet(path: Path, reading: Reading, name: str, grid: Grid[str]) -> GridSheet:
    form = as_form(grid) if reading.header is None else None
    if form is None:
        return _DocumentSheet(path, reading, name, grid)
    if form.listed:
        return _DocumentSheet(path, reading, name, form.listed, form.fields)
    record = Grid([list(each) for each in zip(*form.fields, strict=True)])
    return _DocumentSheet(path, replace(reading, header=[1], footer=0), name, record)


class _DocumentSheet(GridSheet):
    def __init__(
        self, path: Path, reading: Reading, name: str, grid: Grid[str], fields: Sequence[Field] = ()
    ) -> None:
        """`fields` stand around the table in its frame, and go on each of its rows."""
        super().__init__(path, reading, name, grid)
        self.fields = fields

    def columns(self) -> tuple[list[str], bool]:
        names, more = super().columns()
        return [*names, *self._beside(names)], more

    def _beside(self, names: list[str]) -> dict[str, str | None]:
        labels = layout.unique([*names, *(label for label, _ in self.fields)])[len(names) :]
        return {label: value for label, (_, value) in zip(labels, self.fields, strict=True)}

    def _header(self) -> layout.Header:
        """A document's titles stand outside its tables, so rows of several cells are not dropped as such."""
        header = super()._header()
        above = (Line(at, row) for at, row in enumerate(self.grid.rows[: header.start.first]))
        # One whose first cell is empty is an upper level of the header.
        has_data = any(line.width > 1 and 0 in line.cells and not line.is_labelled for line in above)
        if self.reading.header is None and (has_data or opens_with_fields(self.grid)):
            self.reading = replace(self.reading, header=[0], footer=self.reading.footer or 0)
            self.reading.warn(
                tr(
                    f"{self.path.name} [{self.sheet}]: no header fits all rows, so the columns were named by "
                    'position. If a row is the header, set "header" to its number.',
                    f"{self.path.name} [{self.sheet}]：没有适合所有行的表头，因此各列按位置命名。"
                    "如果某一行是表头，请将“header”设为其行号。",
                )
            )
            return super()._header()
        return header

    def batches(self, position: Any) -> Iterator[Batch]:
        """A table whose header is in doubt fails alone."""
        try:
            for batch in super().batches(position):
                fields = self._beside(batch.rows.columns).items()
                batch.rows = batch.rows.with_columns(
                    pl.lit(text, pl.String).alias(name) for name, text in fields
                )
                yield batch
        except WindrowError as error:
            yield from _missing(self.path, self.reading, [str(error)])[0].batches(position)


class _OneBatch(Table):
    def __init__(self, path: Path, reading: Reading, batch: Batch) -> None:
        super().__init__(path, reading)
        self.batch = batch

    def batches(self, position: Any) -> Iterator[Batch]:
        if position is None:
            yield self.batch
