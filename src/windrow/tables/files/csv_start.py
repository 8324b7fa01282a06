"""What the first rows of a CSV tell: its separator, its header, and how its cells are dressed."""

import codecs
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from windrow.flow.headers import rivals
from windrow.flow.headers.shapes import NOTHING, TEXT, Line, Shape, kind
from windrow.language import tr
from windrow.tables.files import content, decoding, formulas, layout, paths
from windrow.tables.files.dialect import MAX_RECORD, Dialect, Record
from windrow.tables.files.table import Reading, bad_encoding

TSV_EXTENSIONS = (".tsv", ".tab")
_UNTELLING = (".txt", ".dat", ".psv", ".del", ".unl", "")
_HEAD = 1 << 18
_SEPARATORS = ",\t;|"
# Banks pick marks that no value holds, often several in a row.
_RARE_SEPARATOR = re.compile(r"[\^~|@#$!&*\x01-\x08\x1c-\x1f¦｜，；]+")
_NEVER_TEXT = re.compile(r"[\^\x01-\x1f¦]|[|@#$~].*[|@#$~]")


class CsvStart(NamedTuple):
    dialect: Dialect
    header: layout.Header
    offset: int
    spare: list[str]  # columns with no name, and no value in the first rows
    usual_cells: int  # in a line; more than the header has if the records end in a separator
    closing: int | None  # the last column, if the first rows show that it is never empty
    all_quoted: bool  # then "" is all that the file has for "no value"
    spaced: bool  # "a, b, c"
    padded: bool  # with spaces that line its columns up, or tabs that keep Excel off its numbers
    ticked: bool  # every cell starts with `, for the same reason


class _Trial:
    """The first rows, cut at one separator."""

    def __init__(self, separator: str, data: bytes, final: bool, reading: Reading) -> None:
        self.separator, self.dialect = separator, Dialect(separator)
        self.records: list[Record] = []
        self.grid = layout.sample(map(self._texts, self.dialect.records(data, final)), reading)
        self.header = layout.find_header(self.grid, [], reading)
        self.body = [row for row in self.grid[self.header.end :] if any(row)]

    def _texts(self, record: Record) -> list[str | None]:
        self.records.append(record)
        row = [(cell and cell.decode(errors="replace")) or None for cell in record.cells or ()]
        if any(cell and cell.startswith(("'", '="')) for cell in row):
            cells = pl.DataFrame({"cell": row}, {"cell": pl.String})
            return formulas.unescape(formulas.unwrap(cells))["cell"].to_list()
        return row

    def score(self) -> tuple[bool, int, float]:
        """Whether names stand over values, how many rows fit the header, and how many cells are values."""
        start, width = self.header.start, len(self.header.names)
        if width < 2:
            return False, 0, 0
        fitting = sum(len(row) > max(1, width / 2) and not any(row[width:]) for row in self.body)
        kinds = [each for record in start.shape.records for each in record.kinds.values()]
        values = 1 - kinds.count(TEXT) / len(kinds) if kinds else 0
        return (
            start.is_evident and 2 * fitting > len(start.shape.records),
            fitting + start.end - start.first,
            values,
        )

    def is_even(self) -> bool:
        """Whether nearly all the records have just as many cells as the header."""
        width, rows = len(self.header.names), [row for row in self.body if len(row) > 1]
        even = sum(len(row) >= width and not any(row[width:]) for row in rows)
        return width > 1 and even >= 0.8 * len(rows) and 2 * even > len(self.body)

    def is_list(self, data: bytes, from_excel: bool) -> bool:
        """Whether a lone first cell is the header of a list whose values hold the separator, not a title."""
        first = next((row for row in self.grid if any(row)), [])
        evident, fitting, _ = self.score()
        if len(first) > 1 or evident:
            return False
        # Excel fills a title's row with separators.
        plain = len(self.header.names) > 2 or self.separator == "\t" or re.match(rb".*\n\r?\n", data)
        return not plain or from_excel or fitting < max(2, 0.75 * len(self.body))


def find_start(path: Path, reading: Reading) -> CsvStart:
    data, final = b"", True
    for block in decoding.utf8_blocks(path, reading.encoding, size=_HEAD):
        if len(data) >= _HEAD and (data.lstrip().count(b"\n") > 20 or len(data) > MAX_RECORD):
            final = False
            break
        data += block
    hint = re.match(rb'"?sep=([\t -~])"?\r?\n', data)  # Excel's way to name the separator
    skipped = hint.end() if hint else 0
    data = data[skipped:]
    if separator := reading.separator or (hint and hint[1].decode()):
        trial = _Trial(separator, data, final, reading)
    else:
        trial = _best_trial(path, data, final, reading)
    header, mark = trial.header, trial.dialect.separator
    header.check(path, len(trial.records))
    above = trial.records[: header.end]
    # The line that cannot be cut may be the true header.
    sure = header.start.is_evident and all(record.cells for record in above[header.start.first :])
    if reading.header is None and not sure and any(record.cells is None for record in above):
        raise paths.unreadable(path, tr("in the header, ", "表头中，") + bad_quotes())
    if "\ufffd" in "".join(header.names):
        raise paths.unreadable(path, bad_encoding())
    named = header.end > header.start.first
    model = above[-1:] if named else trial.records[header.end : header.end + (reading.header is None)]
    line = data[model[0].start : model[0].end].rstrip(b"\r\n") if model else b""
    records = header.start.shape.records
    usual = _usual_cells(trial)
    regular = [record for record in records if len(trial.grid[record.index]) <= usual]
    used = {at for record in regular for at in record.cells}
    spare = [name for at, name in enumerate(header.names) if name in header.unnamed and at not in used]
    return CsvStart(
        trial.dialect,
        header,
        skipped + (above[-1].end if above else 0),
        spare,
        usual,
        _closing_column(regular),
        all_quoted=line.startswith(b'"') and line.count(b'"') >= 2 * len(header.names),
        spaced=0 < line.count(mark) == line.count(mark + b" "),
        padded=_is_padded(trial),
        ticked=bool(records)
        and all(len(r.cells) > 1 and all(c[0] == "`" for c in r.cells.values()) for r in records),
    )


def _best_trial(path: Path, data: bytes, final: bool, reading: Reading) -> _Trial:
    usual = "\t" if path.suffix.lower() in TSV_EXTENSIONS else ","
    best = _Trial(usual, data, final, reading)
    if best.score()[0] and not best.header.titles:
        return best
    with path.open("rb") as file:
        from_excel = file.read(3) == codecs.BOM_UTF8
    others = [
        _Trial(each, data, final, reading) for each in _SEPARATORS if each != usual and each.encode() in data
    ]
    rare = (_Trial(each, data, final, reading) for each in _rare_separators(data))
    others += [
        each for each in rare if each.score()[0] or (_NEVER_TEXT.search(each.separator) and each.is_even())
    ]
    others = [each for each in others if reading.header is not None or not each.is_list(data, from_excel)]
    # Where "|@|" is the separator, "|" seems to be one too.
    longer = [each.separator for each in others if len(each.separator) > 1 and each.is_even()]
    others = [each for each in others if not any(each.separator in m and each.separator != m for m in longer)]
    best, *rest = sorted([best, *others], key=_Trial.score, reverse=True)
    if best.separator != usual and rest[0].score() == best.score():
        rival = rivals.two_separators(best.separator, rest[0].separator)
        best.header = replace(best.header, start=replace(best.header.start, rival=rival))
    return best


def _rare_separators(data: bytes) -> list[str]:
    """The marks that many of the first lines have equally often."""
    lines = [line for line in data[: 1 << 16].decode(errors="replace").split("\n") if line.strip()]
    seen = Counter(pair for line in lines for pair in Counter(_RARE_SEPARATOR.findall(line)).items())
    marks = [mark for (mark, _), times in seen.most_common(4) if times > max(1, len(lines) / 5)]
    # A mark twice over is an empty cell, unless it never stands alone.
    by_length = sorted({mark for mark, _ in seen}, key=len)
    marks = [next(each for each in by_length if not mark.replace(each, "")) for mark in marks]
    return [mark for mark in dict.fromkeys(marks) if len(mark) < 5 and mark not in _SEPARATORS]


def _usual_cells(trial: _Trial) -> int:
    width = len(trial.header.names)
    counts = sorted(len(row) for row in trial.body if len(row) >= width and not any(row[width:]))
    if not counts or (len(counts) < 3 and trial.header.names[-1] in trial.header.unnamed):
        return width
    return counts[(len(counts) - 1) // 2]


def _closing_column(records: list[Line]) -> int | None:
    lasts = {max(record.cells) for record in records}
    return max(lasts) if len(lasts) == 1 and (len(records) > 9 or lasts <= Shape(records).typed) else None


def _is_padded(trial: _Trial) -> bool:
    start = trial.header.start
    names = [cell for row in trial.grid[start.first : start.end] for cell in row if cell]
    if sum(name.endswith(" ") for name in names) > max(1, len(names) / 2):
        return True
    guarded = [
        any(
            cell and "\t" in (cell[0], cell[-1]) and kind(cell.strip()) not in (TEXT, NOTHING)
            for cell in trial.grid[record.index]
        )
        for record in start.shape.records
    ]
    return 4 * sum(guarded) > len(guarded)


def bad_quotes() -> str:
    return tr(
        'the quotes do not pair up. Inside a quoted value, a quote is written twice: "".',
        '引号没有配对。加引号的值里，引号本身须写两次：""。',
    )


def holds_table(path: Path, reading: Reading) -> bool:
    """Whether a file whose name does not tell, such as a .txt, is lines of cells and no read-me."""
    if path.suffix.lower() not in _UNTELLING or content.of(path, reading.encoding):
        return False
    data = next(decoding.utf8_blocks(path, reading.encoding, size=_HEAD), b"")
    if b"\0" in data:
        return False
    final = path.stat().st_size <= _HEAD
    if reading.separator:
        trial = _Trial(reading.separator, data, final, reading)
    else:
        trial = _best_trial(path, data, final, reading)
    # Sentences have commas too.
    is_plain = trial.separator not in ",;，；" and not trial.header.titles
    return trial.is_even() and (is_plain or trial.score()[0] or len(trial.header.start.shape.typed) > 1)
