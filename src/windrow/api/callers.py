"""The flows and jobs that run a given file, and changing the name by which they do."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from windrow.engine.graph.entries import STEPS, Place, split_entry
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.finding import KETTLE_SUFFIXES, flow_files
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import Items, Map, read_tree, with_text_replaced
from windrow.jobs.registry import ENTRIES

_REFERENCE = re.compile(r"\$\{\s*([^{}]*?)\s*\}")


def read_flow(path: Path, params: Mapping[str, str], workspace: Workspace) -> Flow:
    """A Kettle or Hop file comes as its translation. Nothing is stored. Raises FlowError."""
    if path.suffix.lower() not in KETTLE_SUFFIXES:
        return Flow.load(path)
    from windrow.importers import translate
    from windrow.importers.translation import Request
    from windrow.importers.yaml_text import to_yaml

    translation = translate(Request(path, path.parent, workspace, params, in_place=True))
    return Flow(to_yaml(next(iter(translation.flows.values()))), path)


def files_called_by(flow: Flow) -> list[Path]:
    return [path for path, _ in _all_calls(flow)]


def callers_of(file: Path, folder: Path) -> list[Flow]:
    """Those in the folder that name the file, in full or with their parameters' defaults."""
    found = []
    for path in (*flow_files(folder), *flow_files(folder, jobs=True)):
        with suppress(FlowError):  # what cannot be read cannot run either
            if any(_calls(flow := Flow.load(path), file)):
                found.append(flow)
    return found


def called_files(flow: Flow) -> list[Flow]:
    """The file, and those that it runs at any depth, as far as they can be told and read."""
    found = {flow.path.resolve(): flow}
    pending = [flow]
    while pending:
        for path, _ in _all_calls(pending.pop()):
            if path not in found:
                with suppress(FlowError):
                    found[path] = Flow.load(path)
                    pending.append(found[path])
    return list(found.values())


def redirect(caller: Flow, old: Path, new: Path) -> bool:
    """Give a caller's text the new name of a file in the same folder. False if it still calls the old one."""
    for _ in list(_calls(caller, old)):
        for line, written in (each for call in _calls(caller, old) for each in call):
            folder, name = re.split(r"(?=[^/\\]*$)", written, maxsplit=1)
            if Path(name) == Path(old.name):
                caller.text = with_text_replaced(caller.text, line, written, folder + new.name)
                break
    return not any(_calls(caller, old))


def _calls(flow: Flow, file: Path) -> Iterator[list[tuple[int, str]]]:
    """For each call of the file, the line and text of its option and of each default that this refers to."""
    return (places for path, places in _all_calls(flow) if path == file)


def _all_calls(flow: Flow) -> Iterator[tuple[Path, list[tuple[int, str]]]]:
    top = read_tree(flow.text, str(flow.path))
    if not isinstance(top, Map):
        return
    items, vocabulary = (top.get("entries"), ENTRIES) if flow.is_job else (top.get("steps"), STEPS)
    params = top["params"] if isinstance(top.get("params"), Map) else Map()
    defaults = {name: value for name, value in params.items() if isinstance(value, str)}
    for item in items if isinstance(items, Items) else ():
        try:
            name, options, _ = split_entry(item, Place(str(flow.path), 1), vocabulary)
        except FlowError:
            continue
        option = vocabulary.declaration(name).flow_option
        if option and isinstance(written := options.get(option), str):
            filled = _REFERENCE.sub(lambda found: defaults.get(found[1], found[0]), written)
            used = [each for each in _REFERENCE.findall(written) if each in defaults]
            places = [
                (options.lines[option], written),
                *((params.lines[each], params[each]) for each in used),
            ]
            yield (flow.path.parent / Path(filled).expanduser()).resolve(), places
