"""Reads CSV in large blocks that end where a record does.

Polars parses a block. If it is irregular, the block is parsed record by record instead, so that a
malformed line fails alone.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl

from windrow.flow.headers.shapes import Line
from windrow.language import tr
from windrow.tables.files import decoding, footnotes, formulas, layout
from windrow.tables.files.csv_start import CsvStart, bad_quotes, find_start
from windrow.tables.files.dialect import Record
from windrow.tables.files.sections import Sections
from windrow.tables.files.subtotals import Subtotals
from windrow.tables.files.table import NUMBER, Batch, Fault, Table, bad_encoding, numbered
from windrow.tables.frames import col

_TAIL = 1 << 16  # always left for the last block, which is searched for footnotes
_TITLE_LINES = 12


class CsvTable(Table):
    has_warned = False
    short_row = 0  # the last block's first row with too few cells

    def columns(self) -> tuple[list[str], bool]:
        start = self.start
        return [name for name in start.header.names if name not in start.spare], bool(start.spare)

    @cached_property
    def start(self) -> CsvStart:
        return find_start(self.path, self.reading)

    def batches(self, position: Any) -> Iterator[Batch]:
        start = self.start
        if not start.header.names:
            return
        if position is None:
            start.header.report(self.reading)
        offset, number, *order = position or (start.offset, start.header.end + 1)
        sections = Sections(start.header, self.reading, self.path, order or None)
        subtotals = Subtotals(start.header, self.reading)
        blocks = decoding.utf8_blocks(self.path, self.reading.encoding, offset)
        data, final = next(blocks, b""), False
        while not final:
            block = next(blocks, None)
            final = block is None
            if block is not None and len(block) < _TAIL:
                data += block
                continue
            whole = data if final else self._before_titles(data)
            parsed = self._regular(whole, number, final) or self._irregular(whole, number, final)
            rows, faults, size, count = parsed
            offset, number = offset + size, number + count
            if size or (final and position is None):
                for fault in faults[: footnotes.TAIL_ROWS]:  # a header with more columns is among them
                    sections.opens(_line(fault.number - 1, fault.text.split(start.dialect.separator)), False)
                rows = sections.of_frame(self._tidy(rows, data))
                if final:
                    rows, faults = self._without_notes(rows, faults, sections)
                sections.check_frame(rows)
                rows = subtotals.of_frame(rows)
                self._mention_short(rows)
                spare = (name for name in start.spare if rows[name].null_count() == rows.height)
                yield Batch(rows.drop(spare), [offset, number, *(sections.order or ())], faults)
            data = data[size:] + (block or b"")

    def _before_titles(self, data: bytes) -> bytes:
        """A block without its last lines, if they may belong to a header at the start of the next."""
        end = last = data.rfind(b"\n") + 1
        for _ in range(_TITLE_LINES):
            begin = data.rfind(b"\n", 0, max(0, end - 1)) + 1
            line = _line(0, data[begin:end].split(self.start.dialect.separator))
            if 2 * line.width > len(self.start.header.names) and not (line.is_labelled or line.is_words):
                return data if end == last else data[:end]
            if not begin:
                return b""
            end = begin
        return data

    def _regular(
        self, data: bytes, number: int, final: bool
    ) -> tuple[pl.DataFrame, list[Fault], int, int] | None:
        """The rows, the faults, and the bytes and records used up; None if Polars cannot be trusted."""
        dialect, names = self.start.dialect, self.start.header.names
        if not (end := dialect.regular_size(data, final)):
            return None
        try:
            rows = pl.read_csv(
                block := data[:end],
                has_header=False,
                separator=dialect.separator.decode(),
                schema=dict.fromkeys(names, pl.String),
            )
        except pl.exceptions.PolarsError:
            return None
        if not self.has_warned and rows[names[-1]].null_count():
            # Polars pads short rows without a word. Empty lines and notes do not count as such.
            full = rows.select(pl.sum_horizontal(pl.all().is_not_null()).gt(1).sum()).item()
            if data.count(dialect.separator, 0, end) < full * (len(names) - 1):
                return None
        if b'"' in data and _count_lines(block) > rows.height and self._has_fused(rows):
            return None
        return numbered(rows, number), [], end, rows.height

    def _has_fused(self, rows: pl.DataFrame) -> bool:
        """Whether two stray quotes have made one cell of several records."""
        separator = self.start.dialect.separator.decode()
        breaks, marks = (pl.all().str.count_matches(each, literal=True) for each in ("\n", separator))
        lines = pl.sum_horizontal(breaks)
        suspects = rows.filter(lines > 0).filter(pl.sum_horizontal(marks) == lines * (rows.width - 1))
        texts = suspects.select(pl.concat_str(pl.all().fill_null(""), separator=separator)).to_series()
        return any(self._as_records(text.encode().splitlines()) for text in texts)

    def _irregular(self, data: bytes, first: int, final: bool) -> tuple[pl.DataFrame, list[Fault], int, int]:
        names = self.start.header.names
        width, size, number = len(names), 0, first - 1
        good, numbers, faults, self.short_row = [], [], [], 0
        for number, (cells, start, size) in enumerate(self._records(data, final), first):
            text = data[start:size]
            if cells is None:
                cause = bad_quotes()
            elif len(cells) > width and self._is_shifted(cells):
                cause = tr(
                    f"it has {len(cells)} cells and the header has {width}. "
                    "A value that holds the separator needs quotes around it.",
                    f"该行有 {len(cells)} 个单元格，而表头只有 {width} 个。含分隔符的值须加引号。",
                )
            elif not _is_utf8(text):
                cause = bad_encoding()
            else:
                good.append(cells[:width] + [None] * (width - len(cells)))
                numbers.append(number)
                if 1 < len(cells) < width - len(self.start.spare):
                    self.short_row = self.short_row or number
                continue
            faults.append(Fault(number, text, cause))
        columns = zip(names, zip(*good, strict=True) if good else [()] * width, strict=True)
        rows = pl.DataFrame([pl.Series(name, cells, pl.Binary).cast(pl.String) for name, cells in columns])
        return rows.with_columns(pl.Series(NUMBER, numbers, pl.Int64)), faults, size, number + 1 - first

    def _is_shifted(self, cells: list[bytes | None]) -> bool:
        """Of a line with surplus cells. Where they are empty, a stray separator may have pushed them out."""
        start = self.start
        if any(cells[len(start.header.names) :]):
            return True
        if len(cells) <= start.usual_cells:
            return False
        line = _line(0, [cell or b"" for cell in cells])
        if line.width < 2:
            return False
        # Only a last value that is in its place shows that nothing before it has moved.
        return max(line.cells) != start.closing or start.header.start.shape.fit(line).unlike > 0

    def _records(self, data: bytes, final: bool) -> Iterator[Record]:
        """A quote is plain text where it would swallow whole records, or break a line of a TSV."""
        is_tsv = self.start.dialect.separator == b"\t"
        for record in self.start.dialect.records(data, final):
            start = record.start
            if (record.cells is None and is_tsv) or data.find(b"\n", start, record.end - 1) >= 0:
                lines = data[start : record.end].splitlines(True)
                if split := self._as_records(lines):
                    for line, cells in zip(lines, split, strict=True):
                        yield Record([cell or None for cell in cells], start, start + len(line))
                        start += len(line)
                    continue
            yield record

    def _as_records(self, lines: list[bytes]) -> list[list[bytes]]:
        """Their cells, if each line is a whole record once quotes are taken as text."""
        separator, header = self.start.dialect.separator, self.start.header
        split = [line.rstrip(b"\r\n").split(separator) for line in lines]
        if len(header.names) < 2 or any(len(cells) != len(header.names) for cells in split):
            return []
        if header.start.shape.typed:
            return split if all(header.start.shape.fit(_line(0, cells)).is_record for cells in split) else []
        return split if separator == b"\t" and len(lines) != 2 else []

    def _tidy(self, rows: pl.DataFrame, data: bytes) -> pl.DataFrame:
        start, cells = self.start, pl.col(pl.String)
        if start.padded:
            rows = rows.with_columns(cells.str.strip_chars(" \t"))
        elif start.spaced:
            rows = rows.with_columns(cells.str.strip_prefix(" "))
        if start.ticked:
            rows = rows.with_columns(cells.str.strip_prefix("`"))
        if start.all_quoted or start.spaced or start.padded or start.ticked:
            rows = rows.with_columns(cells.replace("", None))
        rows = formulas.unwrap(rows) if b"=" in data and b'="' in data else rows
        rows = formulas.unescape(rows) if b"'" in data else rows
        return layout.without_empty_rows(rows, self.reading)

    def _without_notes(
        self, rows: pl.DataFrame, faults: list[Fault], sections: Sections
    ) -> tuple[pl.DataFrame, list[Fault]]:
        """A sentence with more commas than the table has columns is a note too, not a failed row."""
        header, separator = self.start.header, self.start.dialect.separator
        tail = [Line(number, cells) for *cells, number in rows.tail(footnotes.TAIL_ROWS).iter_rows()]
        tail = sections.as_written(tail)
        if self.reading.footer is None and tail:
            tail += [
                _line(each.number, each.text.split(separator))
                for each in faults
                if each.number > tail[0].index
            ]
        tail = sorted(
            (line for line in tail if line.width or self.reading.footer), key=lambda line: line.index
        )
        if notes := footnotes.count_notes(tail, len(header.names), header.titles > 0, self.reading):
            first = tail[-notes].index
            rows = rows.filter(col(NUMBER) < first)
            if self.reading.footer is None:
                faults = [fault for fault in faults if fault.number < first]
        return rows, faults

    def _mention_short(self, rows: pl.DataFrame) -> None:
        if (short := self.short_row) and not self.has_warned and short in rows[NUMBER]:
            self.has_warned = True
            self.reading.warn(
                tr(
                    f"{self.path.name}: some rows, such as row {short}, have fewer cells than the header. "
                    "Their last columns are empty.",
                    f"{self.path.name}：有些行（如第 {short} 行）的单元格比表头少，其末尾各列为空。",
                )
            )


def _count_lines(data: bytes) -> int:
    """Several times as quick as `bytes.count`."""
    lines = pl.scan_csv(
        data, has_header=False, quote_char=None, schema={"line": pl.String}, truncate_ragged_lines=True
    )
    return int(lines.select(pl.len()).collect().item())


def _line(index: int, cells: list[bytes]) -> Line:
    return Line(index, [cell.decode(errors="replace") for cell in cells])


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True
