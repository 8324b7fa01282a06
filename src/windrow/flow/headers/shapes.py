"""What kind of value a cell holds, and what the records of a table have in common."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from windrow.flow.grid import DASHES

Row = Sequence[str | None]

TEXT, NOTHING = "text", "nothing"
_JUDGED_COLUMNS = 64
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|[+-]\d\d:?\d\d))?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    r"(?:19|20)\d\d(?:[-/.]\d\d?[-/.]\d\d?|[-/]\d\d?|年\d\d?月(?:\d\d?日)?)|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|\d\d?/\d\d|\d\d?月\d\d?日|\d\d?[ -]?{_MONTH}[ -]?\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_KIND = re.compile(
    r"[`']?(?:(?P<nothing>[-—–/.…*?]{1,3}|#?n/?a|nan|null|none|#[a-z/0]+[!?]|暂?无"
    rf"|未知|未填写?|未提供|不详|{DASHES.pattern})"
    rf"|(?P<date>(?:{_DAY})(?:[ t]+{_CLOCK})?|{_CLOCK})"
    r"|(?P<year>(?:19|20)\d\d(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?)"  # also 202403 and 20240301
    r"|(?P<number>\(?[-+−]?[¥￥$€£]? ?[-+]?(?:\d[\d,. ]*|\.\d+)(?:e[-+]?\d+)?[%元€]?\)?)"
    r"|(?P<address>https?://\S+|[\w.+-]+@[\w-]+\.[\w.]+)"
    r"|(?P<code>(?=(?:[a-z_*-]*\d){3})[a-z\d_*-]+))'?",
    re.IGNORECASE,
)
# "Account: 123", or a label whose value is in the next cell.
_LABEL = re.compile(r"#|[^\d:：]{1,30}(?:：|:(?![A-Za-z/]))")


def kind(cell: str) -> str:
    """TEXT, NOTHING for a mark such as "n/a", or else the kind of value."""
    return _short_kind(cell) if len(cell) < 200 else TEXT


@lru_cache(maxsize=4096)
def _short_kind(cell: str) -> str:
    found = _KIND.fullmatch(cell)
    return (found and found.lastgroup) or TEXT


class Line:
    """A row of a grid, with the texts of its cells by their columns."""

    def __init__(self, index: int, row: Row) -> None:
        self.index = index
        self.cells = {at: text for at, cell in enumerate(row) if cell and (text := cell.strip())}
        self.width = len(self.cells)

    @cached_property
    def kinds(self) -> dict[int, str]:
        judged = islice(self.cells.items(), _JUDGED_COLUMNS)
        return {at: found for at, text in judged if (found := kind(text)) != NOTHING}

    def has_any(self, kinds: Container[str]) -> bool:
        """Stops at the first such cell, where `kinds` would judge them all."""
        return any(map(kinds.__contains__, map(kind, islice(self.cells.values(), _JUDGED_COLUMNS))))

    @property
    def first(self) -> str:
        return next(iter(self.cells.values()))

    @cached_property
    def is_words(self) -> bool:
        return set(self.kinds.values()) == {TEXT}

    @property
    def is_dashes(self) -> bool:
        return self.width > 0 and all(map(DASHES.fullmatch, self.cells.values()))

    @cached_property
    def labels(self) -> int:
        """How many cells are a label with its value."""
        return sum(map(bool, map(_LABEL.match, self.cells.values())))

    @property
    def is_labelled(self) -> bool:
        """Whether it is made of those, as the lines around a bank's table are."""
        return 2 * self.labels >= self.width


class Fit(NamedTuple):
    """How many of a row's cells are of their columns' kinds, and how many are not."""

    alike: int
    unlike: int

    @property
    def is_record(self) -> bool:
        return self.alike > 0 and not self.unlike

    @property
    def is_foreign(self) -> bool:
        return self.unlike > 0 and not self.alike


class Shape:
    """The columns in which some records hold values rather than words."""

    def __init__(self, records: Iterable[Line]) -> None:
        self.records: list[Line] = []
        self.kinds: dict[int, set[str]] = {}
        self.typed: set[int] = set()  # over three quarters of their cells are values
        self._balance: dict[int, int] = {}
        for record in records:
            self.add(record)

    def add(self, record: Line) -> None:
        self.records.append(record)
        for at, each in record.kinds.items():
            self.kinds.setdefault(at, set()).add(each)
            balance = self._balance[at] = self._balance.get(at, 0) + (-3 if each == TEXT else 1)
            if balance > 0:
                self.typed.add(at)
            else:
                self.typed.discard(at)

    def fit(self, line: Line) -> Fit:
        alike = unlike = years = 0
        for at, each in line.kinds.items():
            if at not in self.typed:
                continue
            kinds = self.kinds[at]
            if each == TEXT:
                unlike += 1
            elif each in kinds or (each == "number" and kinds & {"year", "code"}):
                alike += 1
            elif each == "year":
                years += 1
            else:
                unlike += 1
        # 2000 among other values is an amount. Alone, or beside 2001, it is more likely a column's name.
        return Fit(alike, unlike + (years if years > 1 or not alike else 0))

    def clashes(self, other: "Shape") -> int:
        """In how many columns the two hold different things."""
        shared = self.kinds.keys() & other.kinds.keys()
        return sum(_family(self.kinds[at]).isdisjoint(_family(other.kinds[at])) for at in shared)


def _family(kinds: set[str]) -> set[str]:
    return {"number" if each in ("year", "code") else each for each in kinds}
