"""Reads a sheet: a grid of cells from a workbook, a web page or a document. Each column gets one type."""

import fnmatch
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from windrow.errors import WindrowError, did_you_mean
from windrow.flow.grid import Grid, Merge, filled_down, within_columns
from windrow.flow.headers.shapes import Line
from windrow.language import tr
from windrow.tables.files import cell_types, footnotes, layout
from windrow.tables.files.sections import Sections
from windrow.tables.files.subtotals import Subtotals
from windrow.tables.files.table import BATCH_ROWS, EMPTY_ROWS, NUMBER, Batch, Fault, Reading, Table

_CHUNK_CELLS = 20_000  # more would outgrow the processor's cache
_Chunk = tuple[list[int], list[list[Any]]]  # some rows' indexes, and their cells


class Sheet(Table):
    """Finds the table among the cells that a subclass gives."""

    sheet: str

    def __init__(self, path: Path, reading: Reading, name: str, visible: bool = True) -> None:
        super().__init__(path, reading)
        self.sheet, self.visible = name, visible

    def cells(self) -> Iterator[list[Any]]:
        """All rows from the first on, equally long. An empty cell is None."""
        raise NotImplementedError

    def places(self) -> Sequence[int]:
        """The sheet's column for each cell of a row in `cells`."""
        raise NotImplementedError

    def merges(self) -> Sequence[Merge]:
        raise NotImplementedError

    def unsaved(self) -> Mapping[int, int]:
        """By row, the sheet's column of a formula that has no saved result."""
        return {}

    def release(self) -> None:
        """The cells are no longer needed."""

    def is_empty(self) -> bool:
        return all(map(_is_blank, self.cells())) and not self.unsaved()

    def columns(self) -> tuple[list[str], bool]:
        header = self._header()
        return [name for name in header.names if name not in header.unnamed], bool(header.unnamed)

    def batches(self, position: Any) -> Iterator[Batch]:
        rows, faults = self._read()
        self.release()
        for start in range(position or 0, max(1, rows.height), BATCH_ROWS):
            yield Batch(rows.slice(start, BATCH_ROWS), start + BATCH_ROWS, [] if start else faults)

    @property
    def _place(self) -> str:
        return f"{self.path} [{self.sheet}]"

    def _header(self) -> layout.Header:
        rows = layout.sample(self.cells(), self.reading)
        blank: list[str | None] = [None] * len(rows[0]) if rows else []
        grid = [blank if row == blank else list(map(cell_types.text, row)) for row in rows]
        header = layout.find_header(grid, self.merges(), self.reading)
        header.check(self._place, len(grid) or header.end)
        return header

    def _read(self) -> tuple[pl.DataFrame, list[Fault]]:
        header = self._header()
        header.report(self.reading)
        pieces: list[list[pl.Series]] = [[] for _ in header.names]
        numbers: list[int] = []
        unsaved = {index: column for index, column in self.unsaved().items() if index >= header.end}
        texts: dict[int, str] = {}
        subtotals = Subtotals(header, self.reading)
        for chunk in self._records(header, unsaved):
            indexes, rows = subtotals.of_rows(*chunk)
            for index in set(chunk[0]).difference(indexes) if unsaved else ():
                unsaved.pop(index, None)
            if unsaved:
                pairs = list(zip(indexes, rows, strict=True))
                texts |= {
                    at: "\t".join(cell_types.text(c) or "" for c in row) for at, row in pairs if at in unsaved
                }
                indexes, rows = (
                    [at for at in indexes if at not in unsaved],
                    [row for at, row in pairs if at not in unsaved],
                )
            numbers += indexes
            for found, cells in zip(pieces, zip(*rows, strict=True), strict=False):
                found.append(cell_types.series(cells))
        columns = (
            cell_types.joined(found).alias(name) for name, found in zip(header.names, pieces, strict=True)
        )
        kept = (each for each in columns if each.name not in header.unnamed or each.count())
        faults = [
            Fault(at + 1, texts.get(at, "").encode(), no_result(at, unsaved[at])) for at in sorted(unsaved)
        ]
        return pl.DataFrame([*kept, pl.Series(NUMBER, numbers, pl.Int64) + 1]), faults

    def _records(self, header: layout.Header, unsaved: dict[int, int]) -> Iterator[_Chunk]:
        """Notes go before types are settled, or they would turn a column of numbers into text.

        A formula among them is taken out of `unsaved`.
        """
        size = max(footnotes.TAIL_ROWS, _CHUNK_CELLS // max(1, len(header.names)))
        chunks = self._used(header, size)
        if any(top < bottom for (top, _), (bottom, _) in self.merges() if bottom >= header.end):
            filled = filled_down(
                (pair for chunk in chunks for pair in zip(*chunk, strict=True)), self.merges()
            )
            chunks = (([index], [row]) for index, row in filled)
        indexes: list[int] = []
        rows: list[list[Any]] = []
        sections = Sections(header, self.reading, self._place)
        for more in chunks:
            sections.extend(indexes, rows, *more)
            if (ready := len(rows) - footnotes.TAIL_ROWS) >= size // 2:
                sections.check_rows(indexes[:ready], rows[:ready])
                yield indexes[:ready], rows[:ready]
                del indexes[:ready], rows[:ready]
        last = list(zip(indexes, rows, strict=True))[-footnotes.TAIL_ROWS :]
        tail = sections.as_written([Line(index, list(map(cell_types.text, row))) for index, row in last])
        if notes := footnotes.count_notes(tail, len(header.names), header.titles > 0, self.reading):
            for index in [index for index in unsaved if index >= indexes[-notes]]:
                del unsaved[index]
            del indexes[-notes:], rows[-notes:]
        sections.check_rows(indexes, rows)
        yield indexes, rows

    def _used(self, header: layout.Header, size: int) -> Iterator[_Chunk]:
        """The rows below the header, but not empty ones."""
        cells = islice(self.cells(), header.end, None)
        for first in count(header.end, size):
            if not (rows := list(islice(cells, size))):
                return
            # The first column alone settles nearly every chunk.
            starts = list(map(itemgetter(0), rows))
            kinds = set(map(type, starts))
            is_text = kinds == {str} and "" not in starts and not any(map(str.isspace, starts))
            if is_text or kinds.isdisjoint((str, type(None))):
                yield list(range(first, first + len(rows))), rows
                continue
            used = [(index, row) for index, row in enumerate(rows, first) if not _is_blank(row)]
            self.reading.tally(EMPTY_ROWS, len(rows) - len(used))
            yield [index for index, _ in used], [row for _, row in used]


class GridSheet(Sheet):
    """A sheet whose cells are at hand. They may be text, numbers, dates or booleans."""

    def __init__(
        self,
        path: Path,
        reading: Reading,
        name: str,
        grid: Grid[Any],
        visible: bool = True,
        unsaved: Mapping[int, int] | None = None,
    ) -> None:
        super().__init__(path, reading, name, visible)
        self.grid, self._unsaved = grid, unsaved or {}

    @cached_property
    def _columns(self) -> Sequence[int]:
        """From the first used to the last. Around a stray cell, only those that are used."""
        rows = self.grid.rows
        width = max(map(len, rows), default=0)
        if not cell_types.is_sparse(len(rows), width, sum(map(len, rows))):
            used = (at for at in range(width) if any(at < len(row) and row[at] is not None for row in rows))
            return range(next(used, 0), width)
        return sorted({at for row in rows for at, cell in enumerate(row) if cell is not None})

    def cells(self) -> Iterator[list[Any]]:
        columns = self._columns
        blank = [None] * len(columns)
        for row in self.grid.rows if columns else ():
            yield [row[at] if at < len(row) else None for at in columns] if row else blank

    def places(self) -> Sequence[int]:
        return self._columns

    def merges(self) -> Sequence[Merge]:
        return within_columns(self.grid.merges, self._columns)

    def unsaved(self) -> Mapping[int, int]:
        return self._unsaved


def chosen(path: Path, reading: Reading, sheets: Sequence[Sheet]) -> list[Table]:
    """The sheets that the option `sheet` names; by default the first that is visible and has cells."""
    if reading.sheets is None:
        used = (sheet for sheet in sheets if sheet.visible and not sheet.is_empty())
        first = list(islice(used, 1))
        if other := next(used, None):
            reading.warn(
                tr(
                    f'{path.name}: only the sheet "{first[0].sheet}" was read, not "{other.sheet}". '
                    'Name sheets with "sheet"; "*" reads them all.',
                    f"{path.name}：只读取了工作表“{first[0].sheet}”，未读取“{other.sheet}”。"
                    "可用“sheet”指定工作表，“*”表示全部。",
                )
            )
        return [*first]
    named: list[Table] = []
    for wanted in reading.sheets:
        pattern = wanted.strip().casefold()
        found = [each for each in sheets if each.sheet.strip().casefold() == pattern] or [
            each for each in sheets if each.visible and fnmatch.fnmatchcase(each.sheet.casefold(), pattern)
        ]
        if not found:
            missing = tr(f'{path} has no sheet "{wanted}".', f"{path} 中没有工作表“{wanted}”。")
            raise WindrowError(missing + did_you_mean(wanted, [each.sheet for each in sheets]))
        named += found
    return list(dict.fromkeys(named))


def no_result(row: int, column: int) -> str:
    cell = f"{cell_types.column_letters(column)}{row + 1}"
    return tr(
        f"the formula in {cell} has no saved result. Open the file in Excel or WPS, and save it.",
        f"{cell} 中的公式没有保存计算结果。请用 Excel 或 WPS 打开该文件并保存。",
    )


def _is_blank(row: list[Any]) -> bool:
    for cell in row:  # noqa: SIM110  A loop is the quickest, and this runs for every row.
        if cell is not None and (type(cell) is not str or cell.strip()):
            return False
    return True
