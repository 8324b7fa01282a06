"""Text files and sheets read by position, exactly as laid out by the user. Nothing is guessed."""

import csv
import gzip
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from windrow.errors import did_you_mean
from windrow.language import tr
from windrow.tables.files import decoding, paths
from windrow.tables.files.dialect import Dialect
from windrow.tables.files.table import BATCH_ROWS, Reading, numbered

MAX_UNPACKED = 2 << 30


@dataclass(frozen=True)
class TextLayout:
    names: list[str]
    encoding: str | None
    separator: str
    quote: str
    escape: str
    spans: list[tuple[int, int]] | None
    skip: int
    footer: int
    blank_rows: bool
    only: str | None  # a pattern that lines must have

    def batches(self, path: Path) -> Iterator[pl.DataFrame]:
        """Text cells, with NUMBER counting the rows. Surplus cells are left out, and missing ones null."""
        blocks, number = _without_ends(self._blocks(path), self.skip, self.footer), 1
        for block in blocks:
            rows = self._regular(block)
            # A quoted cell may run into the next block, so the rest of the file goes record by record.
            for batch in [rows] if rows is not None else self._irregular(chain([block], blocks), path):
                yield numbered(batch, number)
                number += batch.height

    def _blocks(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PK\x03\x04":
            with zipfile.ZipFile(path) as archive:
                for member in (each for each in archive.infolist() if not each.is_dir()):
                    yield self._unpacked(archive.open(member), path)
        elif magic.startswith(b"\x1f\x8b"):
            yield self._unpacked(gzip.open(path), path)  # noqa: SIM115
        else:
            yield from decoding.line_blocks(path, self.encoding)

    def _unpacked(self, file: Any, path: Path) -> bytes:
        with file:
            data: bytes = file.read(MAX_UNPACKED + 1)
        if len(data) > MAX_UNPACKED:
            raise paths.unreadable(path, tr("it unpacks to more than 2 GB.", "解压后超过 2 GB。"))
        return decoding.utf8(data, self.encoding)

    def _regular(self, block: bytes) -> pl.DataFrame | None:
        if self.spans or self.escape or self.only or self.quote != '"' or not self.separator:
            return None
        if Dialect(self.separator).regular_size(block, True) != len(block):
            return None
        try:
            rows = pl.read_csv(
                block,
                has_header=False,
                separator=self.separator,
                schema=dict.fromkeys(self.names, pl.String),
                null_values=[""],
            )
        except pl.exceptions.PolarsError:
            return None
        maybe_blank = (
            rows[:, 0].null_count() and rows.select(pl.all_horizontal(pl.all().is_null()).any()).item()
        )
        return None if maybe_blank else rows

    def _irregular(self, blocks: Iterable[bytes], path: Path) -> Iterator[pl.DataFrame]:
        lines: Iterable[str] = (line.decode() for block in blocks for line in block.splitlines(True))
        if self.only:
            lines = filter(re.compile(self.only).search, lines)
        width = len(self.names)
        records = (cells for cells in self._records(lines) if cells or self.blank_rows)
        try:
            while batch := list(islice(records, BATCH_ROWS)):
                cells = [
                    [cell or None for cell in row[:width]] + [None] * (width - len(row)) for row in batch
                ]
                yield pl.DataFrame(cells, dict.fromkeys(self.names, pl.String), orient="row")
        except csv.Error as error:
            cause = tr(f"its quotes do not pair up ({error}).", f"引号没有配对（{error}）。")
            raise paths.unreadable(path, cause) from None

    def _records(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.spans or not self.separator:
            spans = self.spans or [(0, 2**40)]
            for line in (line.rstrip("\r\n") for line in lines):
                yield [line[start : start + size] for start, size in spans] if line else []
            return
        mark, separator = "\ue000", self.separator  # the csv module takes only one character
        if self.escape:  # it escapes only a quote, a separator or itself
            others = "|".join(map(re.escape, filter(None, (self.quote, separator, self.escape))))
            lone = re.compile(rf"({re.escape(self.escape)}(?:{others}))|{re.escape(self.escape)}")
            lines = (lone.sub(lambda found: found[1] or found[0] * 2, line) for line in lines)
        csv.field_size_limit(64 << 20)
        for cells in csv.reader(
            (line.replace(separator, mark) for line in lines),
            delimiter=mark,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape if self.escape not in ("", self.quote) else None,
            strict=True,
        ):
            yield [cell.replace(mark, separator) for cell in cells]


def _without_ends(blocks: Iterable[bytes], skip: int, footer: int) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        start = 0
        while skip and start < len(block):
            end = re.compile(rb"\r\n?|\n|\Z").search(block, start)
            skip, start = skip - 1, end.end() if end else len(block)
        block = held + block[start:]
        if footer:
            lines = block.splitlines(True)
            block, held = b"".join(lines[:-footer]), b"".join(lines[-footer:])
        if block:
            yield block


def sheet_rows(
    path: Path, wanted: str | None, pattern: bool, skip: int, first_column: int, width: int
) -> Iterator[tuple[str, list[list[Any]], dict[int, str]]]:
    """Each matching sheet's name, its rows, and by row number why some are unfit. By default, all sheets."""
    from python_calamine import CellError

    from windrow.tables.files.read_excel import all_sheets
    from windrow.tables.files.sheets import no_result

    sheets = all_sheets(path, Reading(codes=False))
    match = re.compile((wanted if pattern else re.escape(wanted)) if wanted else ".*", re.IGNORECASE)
    if not (matching := [sheet for sheet in sheets if match.fullmatch(sheet.sheet)]):
        cause = tr(f'it has no sheet "{wanted}".', f"其中没有工作表“{wanted}”。")
        raise paths.unreadable(path, cause + did_you_mean(wanted or "", [each.sheet for each in sheets]))
    columns = range(first_column, first_column + width)
    for sheet in matching:
        places = {column: at for at, column in enumerate(sheet.places())}
        picked = list(map(places.get, columns))
        rows = [
            [None if at is None or row[at] == "" or type(row[at]) is CellError else row[at] for at in picked]
            for row in islice(sheet.cells(), skip, None)
        ]
        unsaved = {row: at for row, at in sheet.unsaved().items() if row >= skip and at in columns}
        rows += ([None] * width for _ in range(skip + len(rows), max(unsaved, default=-1) + 1))
        sheet.release()
        yield sheet.sheet, rows, {row + 1: no_result(row, at) for row, at in unsaved.items()}
