"""Doubts about a column whose values change kind, as when an address holds fax numbers.

Many healthy columns are mixed, so a change alone raises none. The pages must show that it is another field.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from windrow.engine.audit.kind_tally import Sighting
from windrow.engine.history.record import Doubt, Repair
from windrow.errors import WindrowError
from windrow.language import Text, tr
from windrow.web.detect.kinds import TEXT, value_kind
from windrow.web.failure import PageFault
from windrow.web.pages import PageStore

_WORDS = {
    "link": Text("links", "链接"),
    "email": Text("mail addresses", "邮箱"),
    "date": Text("dates", "日期"),
    "phone": Text("phone numbers", "电话号码"),
    "salary": Text("salaries", "薪资"),
    "experience": Text("years of experience", "工作经验"),
    "degree": Text("degrees", "学历"),
    "number": Text("numbers", "数字"),
    TEXT: Text("text", "文字"),
}
_BY_POSITION = re.compile(r":nth-(?!col)|:(?:first|last)-|\[\d+\]| ~ |^[a-z]+$")
_FEWEST = 10
_ALWAYS, _MOSTLY = 0.9, 0.7


class Column(NamedTuple):
    step: str
    name: str
    each: str | None
    selector: str
    kinds: dict[str, Sighting]

    @property
    def usual(self) -> str:
        return max(self.kinds, key=lambda kind: self.kinds[kind].count)


class _Stand(NamedTuple):
    """Where a value stands in its record."""

    label: str
    record: dict[str, str]  # all labelled values


def slips(column: Column, pages: PageStore, accepted: Mapping[str, int]) -> Iterator[tuple[Doubt, Repair]]:
    """Where values of a rarer kind stand beside another label. The last good run had the `accepted` kinds."""
    odd_kinds = [kind for kind in column.kinds if kind != column.usual and kind not in accepted]
    if not odd_kinds or column.selector.startswith(("::", "$")):
        return
    usual = _stands(column, column.usual, pages)
    if len(usual) < len(column.kinds[column.usual].examples) or len({each.label for each in usual}) != 1:
        return
    label = usual[0].label
    for kind in odd_kinds:
        for odd in _stands(column, kind, pages):
            # Two labels that no record has both of may be two names for one field.
            together = (label in each.record and odd.label in each.record for each in (odd, *usual))
            if odd.label == label or not any(together):
                continue
            value = odd.record[odd.label][:40]
            message = tr(
                f'"{column.name}" mostly has what stands beside "{label}", but also {_WORDS[kind]} '
                f'from beside "{odd.label}", such as "{value}".',
                f"“{column.name}”的值大多来自“{label}”，但也混入了来自“{odd.label}”的{_WORDS[kind]}，如“{value}”。",
            )
            samples = [each.record[label] for each in (odd, *usual) if label in each.record][:3]
            repair = Repair(column.step, column.name, column.selector, f"::label({label})", samples)
            yield Doubt(column.step, column.name, f"{column.step}: {message}"), repair
            return


def shifts(
    column: Column, others: Sequence[Column], pages: PageStore, accepted: Mapping[str, int]
) -> Iterator[tuple[Doubt, None]]:
    """Where a column that goes by position has the kind of another, which in that record lacks it."""
    if not _BY_POSITION.search(column.selector):
        return
    for other in (each for each in others if _BY_POSITION.search(each.selector)):
        kind = other.usual
        if kind in (TEXT, column.usual) or kind in accepted or kind not in column.kinds:
            continue
        for _, (value, beside) in _records([column, other], column.kinds[kind], pages):
            # A remark may be a date, where the date is left out.
            if value_kind(beside) == kind or (not beside and column.usual == TEXT):
                continue
            message = tr(
                f'"{column.name}" holds {_WORDS[kind]} that belong in "{other.name}", '
                f'such as "{value[:40]}". Some records have a part more or less than the others.',
                f"“{column.name}”中混入了本属于“{other.name}”的{_WORDS[kind]}，如“{value[:40]}”。"
                "有些记录比其他记录多了或少了一项。",
            )
            # No repair: to mend one of the shifted columns would hide that the others are wrong.
            yield Doubt(column.step, column.name, f"{column.step}: {message}"), None
            return


def _records(columns: list[Column], sighting: Sighting, pages: PageStore) -> Iterator[tuple[Any, list[str]]]:
    """The records in which the first column has a sighting's examples, with the columns' values."""
    from windrow.web.parse.selectors import Extractor

    extractor = Extractor(columns[0].each, {each.name: each.selector for each in columns})
    for reference, value in sighting.examples:
        with suppress(WindrowError, PageFault):  # a run that never ends drops its oldest pages
            page = pages.page(reference)
            for record, row in zip(extractor.records(page), extractor.rows(page), strict=True):
                if (row[0] or "").startswith(value):
                    yield record, [cell or "" for cell in row]
                    break


def _stands(column: Column, kind: str, pages: PageStore) -> list[_Stand]:
    """Those of a kind's examples that have a label."""
    from windrow.web.detect.record.reading import labels_in

    found = []
    for record, (cell,) in _records([column], column.kinds[kind], pages):
        values = {name: each.text for name, each in labels_in(record).items()}
        labels = [name for name, text in values.items() if _shows(cell, name, text)]
        found += [_Stand(labels[0], values)] if len(labels) == 1 else []
    return found


def _shows(cell: str, label: str, value: str) -> bool:
    """A cell may hold the label too."""
    cell, label, value = ("".join(each.split()) for each in (cell, label, value))
    return cell == value or cell.removeprefix(label).lstrip(":：") == value


def turn(column: Column, before: Sequence[Mapping[str, int]]) -> Doubt | None:
    """If most values are of another kind than nearly all were in the good runs `before`."""
    sized = [each for each in before if sum(each.values()) >= _FEWEST]
    total = sum(each.count for each in column.kinds.values())
    if not sized or total < _FEWEST or column.kinds[column.usual].count < _MOSTLY * total:
        return None
    then, now = max(sized[0], key=sized[0].__getitem__), column.usual
    if then == now or any(each.get(then, 0) < _ALWAYS * sum(each.values()) for each in sized):
        return None
    value = column.kinds[now].examples[0][1][:40]
    message = tr(
        f'"{column.name}" holds {_WORDS[now]}, such as "{value}", where recent good runs had {_WORDS[then]}.',
        f"“{column.name}”现在是{_WORDS[now]}（如“{value}”），而最近正常的运行中是{_WORDS[then]}。",
    )
    return Doubt(column.step, column.name, f"{column.step}: {message}")


def may_be_respelled(column: Column) -> bool:
    """Whether its new kind may be the old values in other words, as "3 hours ago" is a date."""
    return column.usual in (TEXT, "number")
