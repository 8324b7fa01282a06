"""A job as its canvas shows it: the entries by the names that people know, and the paths between them."""

from windrow.jobs.document import END
from windrow.jobs.names import file_of, names_by_id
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


def entry_links(text: str) -> list[EntryLinks]:
    entries = entry_outline(text)
    places, names = {each.id: index for index, each in enumerate(entries)}, names_by_id(entries)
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
