"""A job file: entries, and the paths that lead from each on success and on failure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Annotated, Any, get_origin

from pydantic import BeforeValidator, Field

from windrow.engine.graph.entries import Place, expand, option_names, validate
from windrow.errors import FlowError, did_you_mean
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.values import texts_in
from windrow.flow.yaml_tree import Items, Map, read_tree
from windrow.jobs.entry import Entry, entry_class, entry_names
from windrow.language import tr
from windrow.steps.options import Options

JOB_FORMAT = 1
END = "end"
_TOP_KEYS = ("windrow", "name", "note", "params", "alerts", "entries")

_Ids = Annotated[list[str], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class Paths(Options):
    """What every entry takes."""

    id: Annotated[str, Field(min_length=1)] | None = None
    on_success: _Ids | None = None  # by default the entry below
    on_failure: _Ids | None = None  # by default the job ends there
    for_each: str | None = None
    enabled: bool = True
    note: str | None = None


@dataclass
class Item:
    id: str
    name: str
    written: Map
    paths: Paths
    place: Place
    following: str | None = None

    def entry(self, variables: Variables) -> Entry:
        return validate(entry_class(self.name), expand(self.written, variables, self.place), self.place)

    def next(self, *, success: bool) -> list[str]:
        named = self.paths.on_success if success else self.paths.on_failure or []
        return [id for id in ([self.following] if named is None else named) if id and id != END]


class Job:
    """Raises FlowError. Options are checked later, since they may read variables."""

    def __init__(self, source: Flow) -> None:
        self.source, self.file = source, str(source.path)
        self.top = read_tree(source.text, self.file)
        self._require_top()
        self.name = str(self.top.get("name") or source.path.stem)
        self.params: Map = self.top.get("params") or Map()
        self.items = {item.id: item for item in self._read_items()}
        for item, following in zip(self.items.values(), list(self.items)[1:], strict=False):
            item.following = following
        for item in self.items.values():
            self._require_targets(item)

    def place(self, key: str) -> Place:
        return Place(self.file, self.top.lines.get(key, 1), tree=self.top.get(key))

    def wants_rows(self, id: str) -> bool:
        return f"{id}.rows_file" in self.source.text or any(
            item.paths.for_each == id for item in self.items.values()
        )

    def _require_top(self) -> None:
        top = self.top
        if not isinstance(top, Map) or top.get("windrow") != str(JOB_FORMAT):
            message = tr(
                f'This Windrow reads jobs that start with "windrow: {JOB_FORMAT}".',
                f"当前 Windrow 只能读取以“windrow: {JOB_FORMAT}”开头的作业。",
            )
            raise FlowError(Place(self.file, 1).problem(message))
        for key in (key for key in top if key not in _TOP_KEYS):
            message = tr(f'"{key}" is no part of a job.', f"作业中没有“{key}”这一项。")
            raise FlowError(self.place(key).problem(message + did_you_mean(key, _TOP_KEYS)))
        if not isinstance(top.get("entries"), Items) or not top["entries"]:
            message = tr('"entries" must list at least one entry.', "“entries”须列出至少一个作业项。")
            raise FlowError(self.place("entries").problem(message))
        params = top.get("params") or Map()
        if not isinstance(params, Map) or not all(isinstance(each, str | None) for each in params.values()):
            message = tr('"params" must be a map, as in {name: value}.', "“params”须写成 {名称: 值} 的形式。")
            raise FlowError(self.place("params").problem(message))

    def _read_items(self) -> Iterator[Item]:
        entries = self.top["entries"]
        read = [_split(entry, Place(self.file, entries.lines[at])) for at, entry in enumerate(entries)]
        named, taken = {paths.id for _, _, paths, _ in read}, {END}
        for name, written, paths, place in read:
            numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
            id = paths.id or next(id for id in numbered if id not in named and id not in taken)
            if id in taken:
                raise FlowError(place.problem(tr(f'The id "{id}" is taken.', f"标识“{id}”已被使用。")))
            taken.add(id)
            yield Item(id, name, written, paths, Place(self.file, place.line, id, written))

    def _require_targets(self, item: Item) -> None:
        named = [*item.next(success=True), *item.next(success=False), item.paths.for_each]
        for id in (id for id in named if id and id not in self.items):
            message = tr(f'No entry has the id "{id}".', f"没有标识为“{id}”的作业项。")
            raise FlowError(item.place.problem(message + did_you_mean(id, self.items)))


def _split(entry: Any, place: Place) -> tuple[str, Map, Paths, Place]:
    """The kind, its options, and the paths, which stand beside the kind or among its options."""
    shared = option_names(Paths)
    names = [str(entry)] if isinstance(entry, str) else [key for key in entry or () if key not in shared]
    if len(names) != 1 or isinstance(entry, Items):
        message = tr(
            'An entry is written "- kind: options", with the options indented further than the kind.',
            "作业项的写法是“- 类型: 选项”，选项须比类型多缩进。",
        )
        raise FlowError(place.problem(message))
    (name,) = names
    if name not in entry_names():
        message = tr(f'There is no kind of entry "{name}".', f"没有“{name}”这种作业项。")
        raise FlowError(place.problem(message + did_you_mean(name, entry_names())))
    entry = entry if isinstance(entry, Map) else Map()
    declared, given = entry_class(name), entry.get(name)
    written, paths = Map(), {key: value for key, value in entry.items() if key != name}
    main = declared.main
    takes_map = main and get_origin(declared.model_fields[main].annotation) is dict
    if isinstance(given, Map) and not (takes_map and not isinstance(given.get(main or ""), Map)):
        written.update((key, value) for key, value in given.items() if key not in shared)
        written.lines = given.lines
        paths |= {key: value for key, value in given.items() if key in shared}
    elif given is not None:
        written[main or name], written.lines[main or name] = given, entry.lines[name]
    return name, written, validate(Paths, paths, place), place


def has_references(item: Item) -> bool:
    """Whether the entry reads a variable."""
    return any(re.search(r"\$\{(?!secret\.|env\.)", text) for text in texts_in(item.written))
