"""Doubts about a column whose values change kind, as when an address holds fax numbers.

Many healthy columns are mixed, so a change alone raises none. The pages must show that it is another field.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from windrow.engine.audit.kind_tally import Sighting
from windrow.engine.history.record import Doubt, Repair
from windrow.errors import WindrowError
from windrow.language import Text, tr
from windrow.web.detect.kinds import TEXT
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


def _stands(column: Column, kind: str, pages: PageStore) -> list[_Stand]:
    """Those of a kind's examples that have a label."""
    from windrow.web.detect.record.reading import labels_in
    from windrow.web.parse.selectors import Extractor

    extractor, found = Extractor(column.each, {column.name: column.selector}), []
    for reference, value in column.kinds[kind].examples:
        with suppress(WindrowError, PageFault):  # a run that never ends drops its oldest pages
            page = pages.page(reference)
            for record, (cell,) in zip(extractor.records(page), extractor.rows(page), strict=True):
                if (cell or "").startswith(value):
                    values = {name: each.text for name, each in labels_in(record).items()}
                    labels = [name for name, text in values.items() if _shows(cell, name, text)]
                    found += [_Stand(labels[0], values)] if len(labels) == 1 else []
                    break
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
