"""What would stop working if a flow, a connection or a secret were removed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from windrow.api.callers import callers_of
from windrow.engine.history.folders import place_of
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.finding import flow_files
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
    found = [_file(each, space) for each in callers_of(path.resolve(), space.folder) if each.path != path]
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


def _trees(space: Workspace) -> Iterator[tuple[Flow, dict[str, Any]]]:
    for path in (*sorted(flow_files(space.folder)), *sorted(flow_files(space.folder, jobs=True))):
        with suppress(FlowError):  # what cannot be read cannot run either
            flow = Flow.load(path)
            if isinstance(top := read_tree(flow.text, str(path)), dict):
                yield flow, top


def _databases(tree: Any) -> Iterator[str]:
    if isinstance(tree, dict):
        yield from texts_in(tree.get("db"))
        tree = list(tree.values())
    for child in tree if isinstance(tree, list) else ():
        yield from _databases(child)
