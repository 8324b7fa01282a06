"""What people call a job's entries. An id that Windrow made up, such as flow_2, would tell them nothing."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any, Protocol

from windrow.jobs.registry import entry_class


class Listed(Protocol):
    """An entry, whether or not it is sound."""

    @property
    def id(self) -> str: ...

    @property
    def name(self) -> str:
        """Of its kind. Empty if there is no such kind."""

    @property
    def options(self) -> Mapping[str, Any]: ...


def file_of(entry: Listed) -> str | None:
    option = entry.name and entry_class(entry.name).flow_option
    return str(entry.options[option]) if option and entry.options.get(option) else None


def usual_name(entry: Listed) -> str:
    """That of its file, or else of its kind."""
    if file := file_of(entry):
        return PureWindowsPath(file).stem
    return str(entry_class(entry.name).about.label) if entry.name else "?"


def is_unnamed(entry: Listed) -> bool:
    """Whether its id is one such as flow_2."""
    return bool(re.fullmatch(rf"{entry.name}(_\d+)?", entry.id))


def numbered(name: str, taken: Collection[str]) -> str:
    names = (f"{name} {number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def names_by_id(entries: Sequence[Listed]) -> dict[str, str]:
    """No two are the same."""
    names = {each.id: each.id for each in entries if not is_unnamed(each)}
    for entry in filter(is_unnamed, entries):
        names[entry.id] = numbered(usual_name(entry), names.values())
    return names
