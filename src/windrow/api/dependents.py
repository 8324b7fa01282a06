"""What would stop working if a flow, a connection or a secret were removed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from windrow.api.callers import files_called_by, read_flow
from windrow.engine.history.folders import History, place_of
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.finding import KETTLE_SUFFIXES, flow_files, folders_in
from windrow.flow.params import references_in
from windrow.flow.values import texts_in
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import read_tree
from windrow.scheduling.backfills import Backfill
from windrow.scheduling.schedules import Schedule
from windrow.scheduling.store import transaction


@dataclass
class Dependent:
    kind: Literal["flow", "job", "schedule", "backfill", "connection", "setting"]
    name: str


def of_flow(path: Path, space: Workspace) -> list[Dependent]:
    place = place_of(path, space)
    callers = [each for each in _files(space) if path.resolve() in files_called_by(each)]
    found = [_file(each, space) for each in callers if each.path != path]
    found += [Dependent("schedule", each.name) for each in _schedules(space) if each.flow == place]
    with transaction(space) as store:
        unfinished = [each for each in store.all(Backfill) if each.flow == place and each.left]
    return found + [Dependent("backfill", f"{each.first} – {each.last}") for each in unfinished]


def of_connection(name: str, space: Workspace) -> list[Dependent]:
    """Those that name it in a `db` option, or in a parameter that one reads."""
    found, parameters = [], {}
    for flow, top in _trees(space):
        written = list(_databases(top))
        read = parameters[place_of(flow.path, space)] = {key for db in written for key in references_in(db)}
        defaults = top["params"] if isinstance(top.get("params"), dict) else {}
        if name in (*written, *map(defaults.get, read)):
            found.append(_file(flow, space))
    for each in _schedules(space):
        if name in map(each.params.get, parameters.get(each.flow, ())):
            found.append(Dependent("schedule", each.name))
    return found


def of_secret(name: str, space: Workspace) -> list[Dependent]:
    holders: list[tuple[Dependent, Any]] = [(_file(flow, space), top) for flow, top in _trees(space)]
    holders += [(Dependent("schedule", each.name), [each.params, each.alerts]) for each in _schedules(space)]
    holders += [(Dependent("connection", key), url) for key, url in space.read("connections").items()]
    holders += [(Dependent("setting", key), value) for key, value in space.read("settings").items()]
    return [
        holder
        for holder, tree in holders
        if any(f"secret.{name}" in references_in(text) for text in texts_in(tree))
    ]


def _file(flow: Flow, space: Workspace) -> Dependent:
    return Dependent("job" if flow.is_job else "flow", place_of(flow.path, space))


def _schedules(space: Workspace) -> list[Schedule]:
    with transaction(space) as store:
        return store.all(Schedule)


def _files(space: Workspace) -> Iterator[Flow]:
    """Its flows and jobs, and the Kettle files that are run as they are: scheduled, called, or run before."""
    kettle = [space.folder / each.flow for each in _schedules(space)]
    for folder, names in folders_in(space.folder):
        kettle += [each for each in (folder / name for name in names) if _has_run_directly(each, space)]
    waiting = [*sorted(flow_files(space.folder)), *sorted(flow_files(space.folder, jobs=True))]
    waiting += filter(_is_kettle, kettle)
    seen = set()
    while waiting:
        if (file := (path := waiting.pop(0)).resolve()) not in seen:
            seen.add(file)
            with suppress(WindrowError):  # what cannot be read cannot run either
                flow = read_flow(path, {}, space)
                waiting += filter(_is_kettle, files_called_by(flow))
                yield flow


def _is_kettle(path: Path) -> bool:
    return path.suffix.lower() in KETTLE_SUFFIXES


def _has_run_directly(path: Path, space: Workspace) -> bool:
    return _is_kettle(path) and History.at(path, space).folder.exists()


def _trees(space: Workspace) -> Iterator[tuple[Flow, dict[str, Any]]]:
    for flow in _files(space):
        if isinstance(top := read_tree(flow.text, str(flow.path)), dict):
            yield flow, top


def _databases(tree: Any) -> Iterator[str]:
    if isinstance(tree, dict):
        yield from texts_in(tree.get("db"))
        tree = list(tree.values())
    for child in tree if isinstance(tree, list) else ():
        yield from _databases(child)
