"""Finds where a table starts, by its body: the run of records of one shape, and the row that names them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from windrow.flow.grid import DASHES, UNIT, Merge
from windrow.flow.headers import rivals, word_tables
from windrow.flow.headers.shapes import TEXT, Line, Shape
from windrow.flow.headers.totals import is_total

_JUDGED_RECORDS = 30
_PLAIN_TITLES = 11  # more bare lines than this, with nothing to mark them as titles, are a list
_LONGEST_SUMMARY = 8


@dataclass(frozen=True)
class Start:
    first: int  # the header's first row
    end: int  # rows before the data; equal to `first` if there is no header
    shape: Shape
    is_evident: bool = False  # names stand over values
    rival: str | None = None  # a message that names two readings, if neither is clearly right


class Finder:
    def __init__(self, lines: Sequence[Line], merges: Sequence[Merge]) -> None:
        """`lines` has one for each of the first rows, empty ones too."""
        self.lines, self.merges = lines, [merge for merge in merges if merge[0][0] < len(lines)]
        self.used = [line for line in lines if line.width]
        self.wide = [line for line in self.used if line.width > 1 and not line.is_dashes]
        self.rival: str | None = None

    def start(self, headed: bool) -> Start:
        """`headed` if the table is known to have a header."""
        if not self.used:
            return Start(0, min(1, len(self.lines)), Shape([]))
        top = self._top()
        end = self._header_end(top)
        body = self._body(end, lone=top.width == 1 and not self._is_list_with_index(top))
        if not headed and end == top.index + 1 and self._is_record(top, body):
            return Start(top.index, top.index, Shape([top, *body.records]), rival=self.rival)
        evident = top.width > 1 and body.fit(top).is_foreign
        return Start(top.index, end, body, evident, None if headed else self.rival)

    def _top(self) -> Line:
        """The table's first row, be it names or a record."""
        first = self.used[0]
        if not self.wide:
            titles = list(takewhile(self._is_merged_across, self.used[:-1]))
            return self.used[len(titles)]
        top = self.wide[0]
        above = [line for line in self.used if line.index < top.index]
        if above and self._is_list_with_index(above[-1]):
            return above[-1]
        while (better := self._later_header(top) or self._after_caption(top)) is not None:
            top = better
        if top.is_words:  # it may be a later section's header
            names = sorted(top.cells.values())
            top = next(line for line in self.wide if sorted(line.cells.values()) == names)
        if first.width == 1 and not self._is_table(top):
            self.rival = None
            return first
        return top

    def _is_list_with_index(self, line: Line) -> bool:
        """Whether it is ",value", the header of an index and one column."""
        below = [each for each in self.wide if each.index > line.index]
        is_narrow = bool(below) and all(max(each.cells) == 1 for each in below)
        return list(line.cells) == [1] and is_narrow and not self._is_merged_across(line)

    def _is_merged_across(self, line: Line) -> bool:
        return any(top == line.index and left < right for (top, left), (_, right) in self.merges)

    def _is_table(self, top: Line) -> bool:
        """Whether the lone cells above it are titles. In a list with a stray separator, they are the list."""
        above = self.lines[self.used[0].index : top.index]
        marked = any(not line.width or line.is_labelled or self._is_merged_across(line) for line in above)
        named = self._body(top.index + 1).fit(top).is_foreign
        rest = [line.width > 1 for line in self.used if line.index >= top.index]
        if len(rest) > 1 and sum(rest) > len(rest) / 2:
            return marked or named or len(above) <= _PLAIN_TITLES
        is_run = sum(1 for _ in takewhile(bool, rest)) > 2
        return (marked and (named or (top.width > 2 and top.is_words))) or (named and is_run)

    def _body(self, first: int, lone: bool = False) -> Shape:
        """The records from a row on, up to where notes or another table seem to begin."""
        body = Shape([])
        records = body.records
        for line in self.used if lone else self.wide:
            if line.index < first or is_total(line):
                continue
            if len(records) == _JUDGED_RECORDS:
                break
            if records and first and line.is_words and _is_reordered(line, self.lines[first - 1]):
                # The next section's header, and perhaps its account line.
                before = Shape(records[:-1])
                return before if before.fit(records[-1]).is_foreign else body
            if records and (line.is_words or line.is_labelled or line.index > records[-1].index + 1):
                fit = body.fit(line)
                if fit.is_foreign and (fit.unlike > 1 or line.index > records[-1].index + 1):
                    break
            body.add(line)
        return body

    def _after_caption(self, top: Line) -> Line | None:
        """The next row, if this one is too short to be either the header or a record."""
        end = self._header_end(top)
        body = self._body(end)
        if end > top.index + 1 or not body.records:
            return None
        usual = sorted(record.width for record in body.records)[len(body.records) // 2]
        has_value = any(each != TEXT and at not in body.typed for at, each in top.kinds.items())
        if (
            (top.is_labelled or (has_value and body.fit(top).is_foreign))
            and _unnamed(top, body)
            and not _starts_alike(top, body)
        ):
            return body.records[0]
        if top.width == 2 and usual > 3 and len(_unnamed(top, body)) > 1 and not _starts_alike(top, body):
            return body.records[0]
        return None

    def _later_header(self, top: Line) -> Line | None:
        """A row further down that names the records better, so that all above it is a preamble."""
        end = self._header_end(top)
        named = {at for line in self.lines[top.index : end] for at in line.cells}
        between: list[Line] = []
        names = set(top.cells.values()) if _may_name(top) else set()
        for line in self.wide:
            if line.index < end or line.cells == top.cells:
                continue
            if between and not names.isdisjoint(line.cells.values()) and _is_reordered(line, top):
                return None  # the next section of the same table
            if _may_name(line) and self._replaces(line, top, named, between):
                return line
            between.append(line)
        return None

    def _replaces(self, line: Line, top: Line, named: set[int], between: list[Line]) -> bool:
        apart = self.lines[line.index - 1].width < 2
        wider = line.width > max([len(named) + (0 not in named), *(each.width for each in between)])
        if between and not (apart or wider or len(between) <= _LONGEST_SUMMARY):
            return False
        body = self._body(self._header_end(line))
        fit = body.fit(line)
        if fit.alike:
            return False
        plain = _may_name(top)
        if wider and (len(_unnamed(top, body)) > 0 or not body.records):
            if fit.unlike and not (plain and between):
                return True
            if not fit.unlike:  # all is words, so only the lines above can tell
                few = len(between) <= _LONGEST_SUMMARY and 2 * len(named) <= line.width
                return top.is_labelled or (line.width > 2 and apart and (few or not plain))
        if not fit.unlike:
            return False
        if not plain:  # account lines, unless they are records themselves
            alike = _starts_alike(top, body) or (body.fit(top).is_record and not body.clashes(Shape([top])))
            return top.is_labelled or (not alike and (wider or apart or fit.unlike > 1 or not between))
        distinct = len(set(line.cells.values())) == line.width
        if not distinct or (line.width < 3 and not wider and not (apart and between and fit.unlike == 2)):
            return False
        if between:
            clashes = Shape(between).clashes(body)
            is_other = wider or clashes > (0 if apart else 1)
            return is_other and self._outweighs(line, top, between)
        if fit.unlike < 2 or line.width < len(named) or any(TEXT in body.kinds[at] for at in body.typed):
            return False
        if apart and all(b.index == a.index + 1 for a, b in pairwise(body.records)):
            return True
        # A record may have words for a figure or two, but hardly for its date or for all figures.
        if len(body.records) > 1 and (fit.unlike > 2 or 0 in body.typed or {"date"} in body.kinds.values()):
            self.rival = rivals.two_headers(top, line)
        return False

    def _outweighs(self, line: Line, top: Line, above: list[Line]) -> bool:
        """Of two tables, one below the other: whether the first is only a summary of the second."""
        below = sum(each.index > line.index for each in self.wide)
        if len(above) <= _LONGEST_SUMMARY and below >= 3 * len(above):
            return True
        if len(above) == 1:
            return below * line.width > top.width
        if line.width >= 2 * top.width == 4:  # labels and their values, one pair to a row
            return True
        if below > 1 and (below > _LONGEST_SUMMARY or 3 * below > len(above)):
            self.rival = self.rival or rivals.two_tables(top, line)
        return False

    def _header_end(self, top: Line) -> int:
        end = top.index + 1
        while end < len(self.lines) and self._continues(top, self.lines[end - 1], self.lines[end]):
            end += 1
        return end

    def _continues(self, top: Line, upper: Line, line: Line) -> bool:
        """Whether the row is a further level of the header."""
        if any(top.index <= first < line.index <= last for (first, _), (last, _) in self.merges):
            return True
        above, cells = upper.cells, line.cells
        if not cells or top.is_labelled or not set(line.kinds.values()).isdisjoint({"number", "date"}):
            return False
        if line.is_dashes:
            return line.width > 1 and _may_name(top)
        texts = {at: text for at, text in cells.items() if not DASHES.fullmatch(text)}
        if 0 not in texts and all(map(UNIT.fullmatch, texts.values())):
            return True
        groups = [range(a, b + 1) for (row, a), (_, b) in self.merges if row == upper.index and a < b]
        if groups:
            return _may_name(top) and all(sum(at in cells for at in group) > 1 for group in groups)
        # Saved as CSV, a merged cell is a name followed by blanks. A name that spans two rows has a blank
        # below it, and groups repeat the names in them.
        gaps = [at for at in cells if at not in above and at > min(above, default=at)]
        if not gaps or any(at - 1 not in cells for at in gaps):
            return False
        if any(at not in above and at not in cells for at in range(min(above), gaps[-1])):
            return False
        starts = [cells.get(at) for at in above if at + 1 in gaps]
        if len(starts) > 1 and len(set(starts)) == 1 and len({cells[at] for at in gaps}) < len(gaps):
            return self._body(line.index + 1).fit(line).is_foreign
        return min(cells) >= min(above) and any(at not in cells for at in above if at < gaps[0])

    def _is_record(self, top: Line, body: Shape) -> bool:
        """Whether the table has no header."""
        kinds = set(top.kinds.values())
        if not body.records:
            return {"date", "number"} <= kinds or (
                "number" in kinds and not _scale(top) and _has_fraction(top)
            )
        fit = body.fit(top)
        if not fit.alike:
            if not body.typed and word_tables.recurs(top, body):
                self.rival = rivals.header_or_record(top)
                return False
            return not fit.unlike and (
                word_tables.ends_alike(top, body) or word_tables.names_a_person(top, body)
            )
        if scale := _scale(top):
            below = list(map(_scale, body.records))
            if (
                len(_steps(scale)) == 1
                and (len(scale) > 2 or "year" in kinds)
                and _steps(scale) not in map(_steps, below)
            ):
                return False
            if not any(below) and (len(scale) > 2 or scale in ([0, 1], [1, 2])):
                self.rival = rivals.header_or_record(top)
        if fit.is_record or (fit.alike > fit.unlike and (_starts_alike(top, body) or "date" in kinds)):
            return True
        if fit.alike > fit.unlike:
            self.rival = rivals.header_or_record(top)
        return False


def _may_name(line: Line) -> bool:
    """Whether its cells could be the names of columns: words, or a series of periods."""
    if line.has_any(("number", "address", "code")):
        return False
    values = [each for each in line.kinds.values() if each != TEXT]
    is_series = len(values) > 1 and set(values) in ({"year"}, {"date"}) and line.kinds.get(0, TEXT) == TEXT
    return (line.is_words or is_series or values == ["year"]) and not line.is_labelled


def _is_reordered(line: Line, top: Line) -> bool:
    """Whether the two have most of their names in common."""
    return 3 * len(set(line.cells.values()) & set(top.cells.values())) > 2 * max(line.width, top.width)


def _unnamed(top: Line, body: Shape) -> list[int]:
    """The columns that most records fill and the row does not. The first often has no name."""
    columns = (at for at in body.kinds if at and at not in top.cells)
    return [at for at in columns if 2 * sum(at in each.cells for each in body.records) > len(body.records)]


def _starts_alike(line: Line, body: Shape) -> bool:
    """Whether it starts with a value, such as a date, as the records do."""
    at = next(iter(line.cells))
    return at in body.typed and line.kinds.get(at, TEXT) in body.kinds[at] - {TEXT}


def _scale(line: Line) -> list[int]:
    """Its values, if they are whole numbers side by side that rise, or years that fall."""
    places = [at for at, each in line.kinds.items() if each != TEXT]
    texts = [line.cells[at] for at in places]
    if len(places) < 2 or places[-1] - places[0] >= len(places) or not all(map(str.isdecimal, texts)):
        return []
    numbers = list(map(int, texts))
    numbers = numbers[::-1] if line.kinds[places[0]] == "year" and numbers[0] > numbers[1] else numbers
    return numbers if all(a < b for a, b in pairwise(numbers)) else []


def _steps(numbers: list[int]) -> set[int]:
    return {b - a for a, b in pairwise(numbers)}


def _has_fraction(line: Line) -> bool:
    return any(re.search(r"\.\d\d$", line.cells[at]) for at, each in line.kinds.items() if each == "number")
