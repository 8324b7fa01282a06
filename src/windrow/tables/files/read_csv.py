"""Reads CSV in large blocks that end where a record does.

Polars parses a block. If it is irregular, the block is parsed record by record instead, so that a
malformed line fails alone.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile, islice
from typing import Any, NamedTuple

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.files import decoding, formulas, layout, paths
from windrow.tables.files.table import NUMBER, Batch, Fault, Table, bad_encoding, numbered

TSV_EXTENSIONS = (".tsv", ".tab")
MAX_RECORD = 64 << 20
_HEAD = 1 << 18
_TAIL = 1 << 16  # always left for the last block, which is searched for footnotes
_LINE = re.compile(rb"[^\r\n]*+(?:\r*\n|\r|\Z)")


class _Record(NamedTuple):
    cells: list[bytes | None] | None  # None if its quotes do not pair up
    start: int
    end: int


class Dialect:
    def __init__(self, separator: str) -> None:
        self.separator = separator.encode()
        mark = re.escape(self.separator)
        quoted, bare = rb'[^"]*+(?:""[^"]*+)*+', rb'(?! *")[^%b\r\n]*+' % mark
        if len(self.separator) > 1:
            bare = rb'(?! *")(?:(?!%b)[^\r\n])*+' % mark
        pad = b"" if separator == " " else b" *+"
        cell = rb'(?:%b"%b"%b|%b)' % (pad, quoted, pad, bare)
        self._record = re.compile(rb"(%b(?:%b%b)*+)(?:\r*\n|\r|\Z)" % (cell, mark, cell))
        self._unfinished = re.compile(rb'(?:%b%b)*+%b"%b\Z' % (cell, mark, pad, quoted))
        self._cells = re.compile(rb'%b(?:%b(")(%b)"%b|(%b))' % (mark, pad, quoted, pad, bare))
        self._well_quoted = re.compile(rb'(?:[^"]*+(?<![^%b\n])"%b"(?![^%b\r\n]))*+' % (mark, quoted, mark))
        self._open_quote = re.compile(rb'(?<![^%b\n])"%b\Z' % (mark, quoted))

    def regular_size(self, data: bytes, final: bool) -> int:
        """The bytes of whole records in `data`; 0 if any has a stray quote, which Polars would drop."""
        if len(self.separator) > 1 or (b"\r" in data and re.search(rb"\r[^\n]", data)):
            return 0
        end = len(data)
        if b'"' in data and (stop := data.find(b'"', _end(self._well_quoted, data))) >= 0:
            if final or not self._open_quote.match(data, stop):
                return 0
            end = stop
        quotes = 0
        while end and not final:
            newline = data.rfind(b"\n", 0, end)
            quotes += data.count(b'"', newline + 1, end)
            if quotes % 2 == 0:
                return newline + 1
            end = max(0, newline)
        return end

    def records(self, data: bytes, final: bool) -> Iterator[_Record]:
        """Unless `final`, stops before a record that may go on after `data`."""
        start = 0
        while start < len(data):
            found = self._record.match(data, start)
            may_go_on = not (found or final) and len(data) - start < MAX_RECORD
            if may_go_on and self._unfinished.match(data, start):
                return
            end = found.end() if found else _end(_LINE, data, start)
            if end == len(data) and not final:
                return
            yield _Record(self._split(found[1]) if found else None, start, end)
            start = end

    def _split(self, record: bytes) -> list[bytes | None]:
        if b'"' not in record:
            return [cell or None for cell in record.split(self.separator)]
        return [
            inner.replace(b'""', b'"') if quote else bare or None
            for quote, inner, bare in self._cells.findall(self.separator + record)
        ]


def _end(pattern: re.Pattern[bytes], data: bytes, start: int = 0) -> int:
    found = pattern.match(data, start)
    return found.end() if found else start


class _Start(NamedTuple):
    dialect: Dialect
    header: layout.Header
    offset: int
    spare: list[str]  # columns with no name, and no value in the first rows
    all_quoted: bool  # then "" is all that the file has for "no value"
    spaced: bool  # "a, b, c"


class CsvTable(Table):
    has_warned = False

    def columns(self) -> tuple[list[str], bool]:
        start = self.start
        return [name for name in start.header.names if name not in start.spare], bool(start.spare)

    @cached_property
    def start(self) -> _Start:
        """What the first rows tell."""
        data, final = b"", True
        for block in decoding.utf8_blocks(self.path, self.reading.encoding, size=_HEAD):
            if len(data) >= _HEAD and (data.count(b"\n") > 20 or len(data) > MAX_RECORD):
                final = False
                break
            data += block
        hint = re.match(rb'"?sep=([\t -~])"?\r?\n', data)  # Excel's way to name the separator
        skipped = hint.end() if hint else 0
        data = data[skipped:]
        dialect = Dialect(self.reading.separator or (hint[1].decode() if hint else self._separator(data)))
        wanted = layout.SAMPLE_ROWS + max(self.reading.header or [0])
        records = list(islice(dialect.records(data, final), wanted))
        grid = [[(cell and cell.decode(errors="replace")) or None for cell in r.cells or ()] for r in records]
        header = layout.find_header(_unescaped(grid), [], self.reading.header)
        if self.reading.header and header.end > len(records):
            raise WindrowError(layout.no_such_header(self.path, header.end))
        above = records[: header.end]
        if self.reading.header is None and any(record.cells is None for record in above):
            raise paths.unreadable(self.path, tr("in the header, ", "表头中，") + _bad_quotes())
        line = data[above[-1].start : above[-1].end].rstrip(b"\r\n") if above else b""
        if "\ufffd" in "".join(header.names):
            raise paths.unreadable(self.path, bad_encoding())
        used = {index for row in grid[header.end :] for index, cell in enumerate(row) if cell}
        mark = dialect.separator
        return _Start(
            dialect,
            header,
            skipped + (above[-1].end if above else 0),
            [name for at, name in enumerate(header.names) if name in header.unnamed and at not in used],
            all_quoted=line.startswith(b'"') and line.count(b'"') >= 2 * len(header.names),
            spaced=0 < line.count(mark) == line.count(mark + b" "),
        )

    def _separator(self, data: bytes) -> str:
        """The one that cuts most of the first rows, and one of the very first, into the same many cells."""
        usual = "\t" if self.path.suffix.lower() in TSV_EXTENSIONS else ","

        with self.path.open("rb") as file:
            marked = file.read(3) == codecs.BOM_UTF8

        def score(separator: str) -> tuple[int, bool]:
            records = islice(Dialect(separator).records(data[:_HEAD], True), layout.SAMPLE_ROWS)
            widths = [len(record.cells) for record in records if record.cells and any(record.cells)]
            width, rows = max(Counter(widths).items(), key=lambda item: item[::-1], default=(1, 0))
            if separator == usual:
                return (rows if width > 1 else 0) or sum(each > 1 for each in widths[:1]), True
            if width < 2 or widths[0] > 1 or self.reading.header is not None:
                return (rows if width > 1 else 0), False
            # A lone first cell is a title above a table, or the header of a list whose values hold ";".
            # Excel, whose files have a BOM, fills a title's row with separators.
            plain = width > 2 or separator == "\t" or re.match(rb".*\n\r?\n", data)
            rest = list(dropwhile(lambda each: each == 1, widths))
            is_table = plain and not marked and rows > 1 and rows >= 0.75 * len(rest) and rest[0] == width
            return (rows if is_table else 0), False

        return max(",\t;|", key=score)

    def batches(self, position: Any) -> Iterator[Batch]:
        start = self.start
        if not start.header.names:
            return
        if position is None:
            start.header.report(self.reading)
        offset, number = position or (start.offset, start.header.end + 1)
        blocks = decoding.utf8_blocks(self.path, self.reading.encoding, offset)
        data, final = next(blocks, b""), False
        while not final:
            block = next(blocks, None)
            final = block is None
            if block is not None and len(block) < _TAIL:
                data += block
                continue
            rows, faults, size, count = self._regular(data, number, final) or self._irregular(
                data, number, final
            )
            offset, number = offset + size, number + count
            if size or (final and position is None):
                rows = formulas.unescape(rows) if b"'" in data else rows
                yield Batch(self._tidy(rows, final), [offset, number], faults)
            data = data[size:] + (block or b"")

    def _regular(
        self, data: bytes, number: int, final: bool
    ) -> tuple[pl.DataFrame, list[Fault], int, int] | None:
        """The rows, the faults, and the bytes and records used up; None if Polars cannot be trusted."""
        dialect, names = self.start.dialect, self.start.header.names
        if not (end := dialect.regular_size(data, final)):
            return None
        try:
            rows = pl.read_csv(
                data[:end],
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
        return numbered(rows, number), [], end, rows.height

    def _irregular(self, data: bytes, first: int, final: bool) -> tuple[pl.DataFrame, list[Fault], int, int]:
        names = self.start.header.names
        width, size, number = len(names), 0, first - 1
        good, numbers, faults, short = [], [], [], 0
        for number, (cells, start, size) in enumerate(self.start.dialect.records(data, final), first):
            text = data[start:size]
            if cells is None:
                cause = _bad_quotes()
            elif any(cells[width:]):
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
                    short = short or number
                continue
            faults.append(Fault(number, text, cause))
        if short and not self.has_warned:
            self.has_warned = True
            self.reading.warn(
                tr(
                    f"{self.path.name}: some rows, such as row {short}, have fewer cells than the header. "
                    "Their last columns are empty.",
                    f"{self.path.name}：有些行（如第 {short} 行）的单元格比表头少，其末尾各列为空。",
                )
            )
        columns = zip(names, zip(*good, strict=True) if good else [()] * width, strict=True)
        rows = pl.DataFrame([pl.Series(name, cells, pl.Binary).cast(pl.String) for name, cells in columns])
        return rows.with_columns(pl.Series(NUMBER, numbers, pl.Int64)), faults, size, number + 1 - first

    def _tidy(self, rows: pl.DataFrame, final: bool) -> pl.DataFrame:
        start, cells = self.start, pl.col(pl.String)
        if start.spaced:
            rows = rows.with_columns(cells.str.strip_prefix(" "))
        if start.all_quoted or start.spaced:
            rows = rows.with_columns(cells.replace("", None))
        rows = layout.without_empty_rows(rows, self.reading)
        if final:
            rows = layout.without_notes(rows, start.header, self.reading)
        return rows.drop(name for name in start.spare if rows[name].null_count() == rows.height)


def _unescaped(grid: list[list[str | None]]) -> list[list[str | None]]:
    return [
        formulas.unescape(pl.DataFrame({"cell": row}, {"cell": pl.String}))["cell"].to_list()
        if any(cell and cell.startswith("'") for cell in row)
        else row
        for row in grid
    ]


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


def _bad_quotes() -> str:
    return tr(
        'the quotes do not pair up. Inside a quoted value, a quote is written twice: "".',
        '引号没有配对。加引号的值里，引号本身须写两次：""。',
    )
