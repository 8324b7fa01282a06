"""A job file: entries, and the paths that lead from each on success and on failure."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from windrow.engine.graph.entries import Place, assign_ids, expand, split_entry, validate
from windrow.errors import FlowError, did_you_mean
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.values import texts_in
from windrow.flow.yaml_tree import Items, Map, read_tree
from windrow.jobs.entry import Entry
from windrow.jobs.registry import ENTRIES, EntryWiring, entry_class
from windrow.language import tr

JOB_FORMAT = 1
END = "end"
_TOP_KEYS = ("windrow", "name", "note", "params", "alerts", "entries")


@dataclass
class WrittenEntry:
    """An entry as it stands in the file, with its `${...}` not yet filled in."""

    id: str
    name: str  # of its kind
    kind: type[Entry]
    options: Map
    wiring: EntryWiring
    place: Place
    below: str | None  # the id of the next entry in the file

    def validated(self, variables: Variables) -> Entry:
        """The entry, with the variables' present values. Raises FlowError."""
        return validate(self.kind, expand(self.options, variables, self.place), self.place, EntryWiring)

    def next_ids(self, *, success: bool) -> list[str]:
        """The entries to run after this one has succeeded, or failed."""
        named = self.wiring.on_success if success else self.wiring.on_failure or []
        return [id for id in ([self.below] if named is None else named) if id and id != END]

    def reads_variables(self) -> bool:
        return any(re.search(r"\$\{(?!secret\.|env\.)", text) for text in texts_in(self.options))


class Job:
    """A parsed job file. Raises FlowError. Options are checked later, since they may read variables."""

    def __init__(self, source: Flow) -> None:
        self.source, self.file = source, str(source.path)
        self.top = read_tree(source.text, self.file)
        self._require_top()
        self.name = str(self.top.get("name") or source.path.stem)
        self.params: Map = self.top.get("params") or Map()
        self.entries = self._read_entries()
        for entry in self.entries.values():
            self._require_targets(entry)

    @property
    def folder(self) -> Path:
        return self.source.path.resolve().parent

    def place(self, key: str) -> Place:
        """Where a top-level key stands."""
        return Place(self.file, self.top.lines.get(key, 1), tree=self.top.get(key))

    def reads_rows_of(self, id: str) -> bool:
        """Whether any entry uses this one's rows, which are otherwise not kept."""
        return f"{id}.rows_file" in self.source.text or any(
            entry.wiring.for_each == id for entry in self.entries.values()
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

    def _read_entries(self) -> dict[str, WrittenEntry]:
        listed, read = self.top["entries"], []
        for at, item in enumerate(listed):
            place = Place(self.file, listed.lines[at])
            name, options, place.tree = split_entry(item, place, ENTRIES)
            read.append((name, options, validate(EntryWiring, place.tree, place, EntryWiring), place))
        ids = assign_ids([(name, wiring.id) for name, _, wiring, _ in read])
        entries: dict[str, WrittenEntry] = {}
        for id, below, (name, options, wiring, place) in zip(ids, [*ids[1:], None], read, strict=True):
            if id in entries or id == END:
                raise FlowError(place.problem(tr(f'The id "{id}" is taken.', f"标识“{id}”已被使用。")))
            place = Place(self.file, place.line, id, options)
            entries[id] = WrittenEntry(id, name, entry_class(name), options, wiring, place, below)
        return entries

    def _require_targets(self, entry: WrittenEntry) -> None:
        named = [*entry.next_ids(success=True), *entry.next_ids(success=False), entry.wiring.for_each]
        for id in (id for id in named if id and id not in self.entries):
            message = tr(f'No entry has the id "{id}".', f"没有标识为“{id}”的作业项。")
            raise FlowError(entry.place.problem(message + did_you_mean(id, self.entries)))


def declared_params(source: Flow) -> Collection[str]:
    """The names of a flow's or a job's parameters. Raises FlowError if the file has the form of neither."""
    return Job(source).params if source.is_job else source.tree().get("params") or ()
