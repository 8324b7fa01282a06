"""Finds where a table ends: the notes, disclaimers and totals below its last record."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from windrow.flow.headers.shapes import TEXT, Line, Shape
from windrow.flow.headers.totals import is_subtotal, is_total
from windrow.language import Text, tr
from windrow.tables.files.table import Reading

TAIL_ROWS = 200
_JUDGED_ROWS = 60
_MOST_CLOSING_LINES = 20
NOTE_ROWS = Text("footnote rows left out", "略去的脚注行")

_NOTE = re.compile(
    r"(?i)[(（]?([附备]?\s*注释?|说\s*明|(资料|数据)?来源|制表人?|填表人|notes?|(data )?sources?)"
    r"\s*\d*\s*[:：]"
    r"|(```|\x1a)$"  # the end of pasted Markdown, and of a DOS file
)
# What no record starts with, but a closing line does.
_CLOSING = re.compile(
    r"(?i)[-=*_—]{3}|[#※©*]|共\s*[:：]?\s*\d+\s*[笔条项行页]|第\s*\d+\s*页|\(?\d+ (rows?|records?)\b|page \d"
    r"|\W*(以下空白|end of )|(资料|数据)来[源自]"
    r"|(本|以上|上述)(表|明细|账单|回单|数据|信息)|.*(仅供|只作)参考"
    r"|.{0,4}(声明|提示|时间|日期|单位|电话)\s*[:：]|(generated|printed|exported|updated) (by|on|at)\b"
    r"|disclaimer|copyright\b|(all |these )?(figures|data|amounts|prices) (are|is)\b"
)
_MARKED = re.compile(r"[#*]")  # as a note is, but also a ticket's number or a masked name
_SENTENCE = re.compile(r"[，。；：！]|: |(\S+ ){5}")


def count_notes(tail: Sequence[Line], width: int, titled: bool, reading: Reading) -> int:
    """How many of a table's last rows, none of them empty, are not records.

    `width` is the number of its columns, and `titled` whether it has lines above its header.
    """
    if reading.footer is not None:
        notes = min(reading.footer, len(tail))
        reading.tally(NOTE_ROWS, notes)
        return notes
    if titled and _has_no_record(tail, width):
        notes = len(tail)
    else:
        notes = trailing_notes(tail, titled) if width > 1 else 0
    reading.tally(NOTE_ROWS, notes)
    mention(tail[len(tail) - notes :], titled, reading)
    if notes < len(tail) and is_total(last := tail[-notes - 1]):
        reading.warn(
            tr(
                f'The last row, "{last.first}", was read as data. To leave it out, set footer: {notes + 1}.',
                f"末行“{last.first}”已作为数据读入。若要略去，请设置 footer: {notes + 1}。",
            )
        )
    return notes


def _has_no_record(tail: Sequence[Line], width: int) -> bool:
    """Whether closing lines follow the header at once, as in the bill of a month with no payments."""

    def closes(line: Line) -> bool:
        return bool(_CLOSING.match(line.first[:200])) or is_total(line)

    return (
        0 < len(tail) <= _MOST_CLOSING_LINES
        and closes(tail[0])
        and (tail[0].width == 1 or not _MARKED.match(tail[0].first))
        and all(2 * line.width <= width for line in tail)
        and all(closes(line) or line.is_labelled or (line.width == 1 and line.is_words) for line in tail)
    )


def trailing_notes(tail: Sequence[Line], titled: bool) -> int:
    return _Ending(tail, titled).count()


def mention(notes: Sequence[Line], titled: bool, reading: Reading) -> bool:
    """Warns of rows that were left out, and says whether it did. Below a title, notes are to be expected."""
    if not notes or (titled and all(line.width == 1 or line.is_labelled for line in notes)):
        return False
    text = notes[0].first[:40]
    reading.warn(
        tr(
            f'The rows from "{text}" on were left out as footnotes. To keep them, set footer: 0.',
            f"从“{text}”起的各行已作为脚注略去。若要保留，请设置 footer: 0。",
        )
    )
    return True


def _is_plain(line: Line) -> bool:
    return line.width > 1 and not (is_total(line) or line.is_dashes)


class _Ending:
    """Judges the last rows by the records before them."""

    def __init__(self, tail: Sequence[Line], titled: bool) -> None:
        self.tail, self.titled = tail, titled
        unlabelled = (line for line in reversed(tail) if _is_plain(line) and not line.is_labelled)
        plain = list(islice(unlabelled, _JUDGED_ROWS))[::-1]
        plain = plain or list(filter(_is_plain, tail))[-_JUDGED_ROWS - 1 : -1]
        records = plain[: max(1, len(plain) // 2)]
        first = Shape(records)
        for line in plain[len(records) :]:
            if first.fit(line).unlike:
                break
            records.append(line)
        self.shape = Shape(records)
        self.narrowest = min((line.width for line in records), default=0)
        self.has_gaps = any(b.index > a.index + 1 for a, b in pairwise(records))
        last = records[-1].index if records else -1
        self.lone_records = [line for line in tail if line.width == 1 and line.index < last]

    def count(self) -> int:
        notes = 0
        for place in reversed(range(len(self.tail))):
            line = self.tail[place]
            apart = place > 0 and not self.has_gaps and line.index > self.tail[place - 1].index + 1
            if self._begins_notes(line, apart, self.tail[place + 1 :]):
                notes = len(self.tail) - place
            elif self._may_be_record(line):
                break
        return notes

    def _may_be_record(self, line: Line) -> bool:
        fit = self.shape.fit(line)
        if line.width == 1:
            return fit.is_record
        return not fit.unlike or (fit.alike > fit.unlike and not self._starts_oddly(line))

    def _starts_oddly(self, line: Line) -> bool:
        """Whether it starts with words where the records have values, or with a number for a date."""
        at = next(iter(line.cells))
        kind, kinds = line.kinds.get(at), self.shape.kinds.get(at, {TEXT})
        return (kind == TEXT and TEXT not in kinds) or (kind == "number" and kinds == {"date"})

    def _begins_notes(self, line: Line, apart: bool, below: Sequence[Line]) -> bool:
        if all(map(_NOTE.match, line.cells.values())):
            return True
        records = self.shape.records
        if not records:
            return self.titled and line.width == 1 and bool(_CLOSING.match(line.first))
        fit, odd = self.shape.fit(line), self._starts_oddly(line)
        if is_subtotal(line, self.shape):
            return True
        if is_total(line):  # among names, as of regions, a total is one more row of the table
            return odd or apart or self._lacks_key(line) or (line.width == 1 and line.is_labelled)
        if line.width == 1:
            return self._is_lone_note(line, apart, odd)
        if _NOTE.match(line.first) and not fit.alike and (fit.unlike or line.width < self.narrowest):
            return True
        if line.is_labelled and not any(each.is_labelled for each in records):
            is_short = line.width < self.narrowest and (apart or self.titled or line.labels == line.width)
            return odd or (not fit.alike and (fit.unlike > 0 or is_short))
        if odd and (apart or (not fit.alike and _is_prose(line.first))):
            return not fit.alike or line.width < self.narrowest or fit.unlike > 1
        # The header of a summary, whose own rows were found not to be records.
        has_rows = bool(below) and below[0].width > 1 and not below[0].is_words
        return line.is_words and has_rows and fit.is_foreign and (apart or fit.unlike > 1)

    def _lacks_key(self, line: Line) -> bool:
        """Whether it lacks the date or number that every record starts with."""
        at = min(self.shape.kinds, default=0)
        return at in self.shape.typed and at not in line.cells

    def _is_lone_note(self, line: Line, apart: bool, odd: bool) -> bool:
        at, text, records = next(iter(line.cells)), line.first, self.shape.records
        column = [each.cells[at] for each in (*records, *self.lone_records) if at in each.cells]
        if not column:
            return apart or line.is_labelled
        if line.kinds.get(at) != TEXT:
            return bool(_CLOSING.match(text)) and len(text) > 2
        is_words = " " in text or not text.isascii()
        is_expected = apart or (self.titled and at == min(self.shape.kinds, default=0))
        if odd:
            is_long = is_words and len(text.encode()) > 15
            return _is_prose(text) or (len(records) > 1 and (is_expected or is_long))
        if any(map(_is_prose, column)):
            return apart and _is_prose(text) and not self.lone_records
        if _CLOSING.match(text[:200]) or (is_expected and _is_prose(text)):
            return True
        if at in self.shape.typed or at > min(self.shape.kinds, default=0) or self.lone_records:
            return False
        # Among names, only what is far too long for one, or a whole sentence.
        longest = max(map(len, column))
        if _is_prose(text):
            return text.endswith(("。", "；", "！")) or (
                len(text.encode()) > 24 and len(text) > 1.5 * longest
            )
        return is_words and len(text) > max(12 if apart else 24, 2 * longest)


def _is_prose(text: str) -> bool:
    return bool(_CLOSING.match(text[:200]) or _SENTENCE.search(text[:200]))
