"""The parts into which a search is split, where a site shows only its first pages."""

import re
from datetime import date, datetime
from decimal import Decimal

from msgspec import Struct

from windrow.language import tr
from windrow.web.trail import Trail

# One search: the value of each template name that the split fills in.
Part = dict[str, str]
_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,6})?")
_DATE = re.compile(r"(?:19|20)\d\d([-/.]?)(?:0[1-9]|1[0-2])\1[0-3]\d")


class Filter(Struct, tag=True):
    name: str
    values: list[str]

    def whole(self) -> Part:
        return {self.name: ""}

    def divide(self, part: Part) -> list[Part]:
        return [] if part[self.name] else [{self.name: value} for value in self.values]


class Span(Struct, tag=True):
    """Numbers or dates, spelt as its ends are."""

    name: str
    first: str
    last: str

    def whole(self) -> Part:
        return self._part(*self.ends())

    def ends(self) -> tuple[int, int]:
        """In days, or in the last decimal place. Raises ValueError."""
        try:
            if self._date_format() or (_NUMBER.fullmatch(self.first) and _NUMBER.fullmatch(self.last)):
                first, last = self._read(self.first), self._read(self.last)
                if first < last:
                    return first, last
        except ValueError:
            pass
        raise ValueError(
            tr(
                f'"{self.name}" needs two numbers, or two dates such as 2024-01-31, the lower one first.',
                f"“{self.name}”的起止须是两个数字，或两个形如 2024-01-31 的日期，且从小到大。",
            )
        )

    def divide(self, part: Part) -> list[Part]:
        """The halves share their border: a site may leave one end out, or have values between two units."""
        low, high = self._read(part[f"{self.name}_from"]), self._read(part[f"{self.name}_to"])
        if high - low < 2:
            return [self._part(low, low), self._part(high, high)] if low < high else []
        middle = (low + high) // 2
        return [self._part(low, middle), self._part(middle, high)]

    def _part(self, low: int, high: int) -> Part:
        return {f"{self.name}_from": self._spell(low), f"{self.name}_to": self._spell(high)}

    def _date_format(self) -> str | None:
        found = _DATE.fullmatch(self.first)
        return f"%Y{found[1]}%m{found[1]}%d" if found and _DATE.fullmatch(self.last) else None

    def _places(self) -> int:
        return max(len(each.partition(".")[2]) for each in (self.first, self.last))

    def _read(self, text: str) -> int:
        if spelling := self._date_format():
            return datetime.strptime(text, spelling).toordinal()
        return int(Decimal(text).scaleb(self._places()))

    def _spell(self, units: int) -> str:
        if spelling := self._date_format():
            return date.fromordinal(units).strftime(spelling)
        return f"{Decimal(units).scaleb(-self._places()):f}"


class Progress(Struct, array_like=True):
    """How far a split search has come. It travels with the tasks, as a trail does."""

    before: int = 0  # the pages read before the current part
    waiting: list[Part] = []  # the last one is next
    whole: Trail | None = None  # of the search as it was before any split
    cap: int = 0  # the most records that a search was seen to give, if one has been cut short
    opening: int = 0  # a digest of the current part's first page
    crowded: tuple[Part, int] | None = None  # the latest part that was too large to read, and its opening
    found: int = 0  # different records. Only the coordinator knows it


def whole_of(splits: list[Filter | Span]) -> Part:
    return {name: value for split in splits for name, value in split.whole().items()}


def divided(splits: list[Filter | Span], part: Part) -> list[Part]:
    """By the first of them that can still divide it."""
    return next(([part | each for each in pieces] for split in splits if (pieces := split.divide(part))), [])
