"""Columns chosen by name or by pattern."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from windrow.steps.base import ColumnStep, Predictable
from windrow.steps.options import Column, OneOrMore, option


class ColumnChoice(ColumnStep, Predictable):
    columns: OneOrMore[Column] = option(
        "Column names. In a name, * stands for any text, as in price_*.",
        "列",
        "列名。列名中的 * 代表任意文字，例如 price_*。",
    )

    def reads(self, input: int) -> list[str]:
        return exact(self.columns)


def exact(entries: Iterable[str]) -> list[str]:
    """The entries that are no patterns."""
    return [str(name) for name in entries if "*" not in name]


def chosen(entries: Iterable[str], names: Iterable[str]) -> list[str]:
    """In the order of the entries; a pattern's matches come in the table's order."""
    present = list(names)
    return list(dict.fromkeys(name for entry in entries for name in _matches(entry, present)))


def _matches(entry: str, names: list[str]) -> list[str]:
    # A column that is really called "*姓名", as forms mark required fields, is no pattern.
    if "*" not in entry or (entry in names and entry != "*"):
        return [str(entry)]
    pattern = entry.replace("[", "[[]").replace("?", "[?]")
    return [name for name in names if fnmatchcase(name, pattern)]
