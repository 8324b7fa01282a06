"""A job as its canvas shows it: the entries by the names that people know, and the paths between them."""

import re
from collections.abc import Collection
from pathlib import PureWindowsPath

from windrow.jobs.document import END
from windrow.jobs.registry import entry_class
from windrow.studio.models import Model
from windrow.studio.outline import StepOutline, entry_outline, listed


class EntryLinks(Model):
    """An entry's place in the job. Others are given by their indexes."""

    name: str
    file: str | None  # the flow or job that it runs
    success: list[int]
    failure: list[int]
    ends_on_failure: bool  # its failure has a path, to the end
    is_reached: bool


def paths_of(entries: list[StepOutline]) -> list[tuple[list[str], list[str]]]:
    """For each, the ids that follow success and failure. Only the latter may be `end`."""
    paths = []
    for index, entry in enumerate(entries):
        success, failure = entry.wiring.get("on_success"), entry.wiring.get("on_failure")
        named = [each.id for each in entries[index + 1 : index + 2]] if success is None else listed(success)
        paths.append(([id for id in named if id != END], [END] if failure == [] else listed(failure)))
    return paths


def file_of(entry: StepOutline) -> str | None:
    option = entry.name and entry_class(entry.name).flow_option
    return str(entry.options[option]) if option and entry.options.get(option) else None


def usual_name(entry: StepOutline) -> str:
    """That of its file, or else of its kind."""
    if file := file_of(entry):
        return PureWindowsPath(file).stem
    return str(entry_class(entry.name).about.label) if entry.name else "?"


def is_unnamed(entry: StepOutline) -> bool:
    """Whether its id is one such as flow_2."""
    return bool(re.fullmatch(rf"{entry.name}(_\d+)?", entry.id))


def numbered(name: str, taken: Collection[str]) -> str:
    names = (f"{name} {number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def entry_names(entries: list[StepOutline]) -> dict[str, str]:
    """By id. No two are the same."""
    names = {each.id: each.id for each in entries if not is_unnamed(each)}
    for entry in filter(is_unnamed, entries):
        names[entry.id] = numbered(usual_name(entry), names.values())
    return names


def entry_links(text: str) -> list[EntryLinks]:
    entries = entry_outline(text)
    places, names = {each.id: index for index, each in enumerate(entries)}, entry_names(entries)
    links = [
        EntryLinks(
            name=names[entry.id],
            file=file_of(entry),
            success=[places[id] for id in success if id in places],
            failure=[places[id] for id in failure if id in places],
            ends_on_failure=failure == [END],
            is_reached=False,
        )
        for entry, (success, failure) in zip(entries, paths_of(entries), strict=True)
    ]
    waiting = links[:1]
    while waiting:
        if not (link := waiting.pop()).is_reached:
            link.is_reached = True
            waiting += [links[index] for index in (*link.success, *link.failure)]
    return links
