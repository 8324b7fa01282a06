"""What earlier runs stored in each target, for the steps that skip it.

A target's keys are in a file of the workspace. The machine notes which workspaces have one for it, so that
a flow finds its keys after it has moved, and copies of a flow learn from each other.
"""

import json
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from windrow.engine.graph.build import Graph, Node
from windrow.engine.history.contents import begins_with, content_of, size_of
from windrow.engine.history.folders import place_of
from windrow.engine.history.key_owners import Keeper, first_format_lists, former_key, keepers, match
from windrow.engine.history.key_store import Entry, KeyList, KeyStore, ListUpdate
from windrow.engine.history.machine import shared_file, short_digest
from windrow.flow.workspace import Workspace, write_atomically
from windrow.steps.base import Sink
from windrow.steps.target import Target

_FOLDER = "known"


def key_stores(workspace: Workspace) -> list[KeyStore]:
    return list(map(KeyStore, (workspace.state / _FOLDER).glob("*.db")))


@dataclass
class Memory:
    """What one step knows of one target."""

    keeper: Keeper
    stores: "_Stores"
    own: KeyList | None
    others: list[KeyList]  # from which it has yet to learn, the oldest first
    outdated: KeyList | None = None  # the list that it had while its key was of other columns

    @property
    def lists(self) -> list[KeyList]:
        return [*([self.own] if self.own else []), *self.others]

    def entries(self, keys: Sequence[str]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for each in self.lists:
            more = each.entries(keys)
            for key in more.keys() & found.keys():
                (old, was_sure), (new, sure) = found[key], more[key]
                more[key] = old if new is None else new, sure or was_sure
            found |= more
        return found

    @cached_property
    def parts(self) -> set[tuple[str, str]]:
        return {part for each in self.lists for part in each.parts()}

    @contextmanager
    def updating(self) -> Iterator[ListUpdate]:
        # A clock that was set back must not make the list look older than those that it has learned from.
        now = max([time.time(), *(each.updated + 0.001 for each in self.lists)])
        self.stores.workspace.prepare()
        parts = self.parts
        # Those in the same file are read first, or they would wait for the transaction below.
        learned = [
            list(each.all_entries()) if each.store is self.stores.own else each.all_entries()
            for each in self.others
        ]
        replaced = self.own or (
            self.outdated if self.outdated and self.outdated.store is self.stores.own else None
        )
        with self.stores.own.updating(replaced.id if replaced else None, self.keeper.owner, now) as update:
            if not self.own:
                update.clear()
            for entries in learned:
                update.add(entries)
            update.add_parts(parts)
            yield update
            update.drop_finished_parts()
        if self.keeper.is_place:
            self.stores.announce()

    @property
    def purpose(self) -> str:
        """While this stays, rows that were not meant for the target still are not."""
        return "totals" if self.keeper.totals else self.keeper.owner.recipe

    def note_run(self, started: float, *, filled: bool) -> None:
        """Note how a run left the target. One that has had no row yet must not be taken for emptied."""
        if filled:
            facts = dict.fromkeys([*self._unfilled(), "still empty"], "")
        else:  # it may have been emptied only since the run began
            facts = {f"unfilled {self.purpose}": self.stores.own.facts().get("still empty", "")}
        file = self.stores.file
        self.stores.own.note(
            **facts, started=str(started), content=content_of(file) if file and filled else ""
        )

    def is_unfilled(self) -> bool:
        return bool(self.own) and f"unfilled {self.purpose}" in self._unfilled()

    def _unfilled(self) -> list[str]:
        return [
            name for name, value in self.stores.own.facts().items() if value and name.startswith("unfilled ")
        ]


def _awaits_first_row(memories: list[Memory]) -> bool:
    return bool(memories) and all(each.is_unfilled() for each in memories)


class KnownKeys:
    """The keys of one flow's steps. Nothing is written before `forget_emptied` or `Memory.updating`."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.workspace = graph, graph.variables.workspace
        self._emptied: set[str] = set()  # the addresses of targets whose keys no longer count
        self._memories: list[Memory] | None = None

    @cached_property
    def keepers(self) -> list[Keeper]:
        return keepers(self.graph)

    def are_kept_for(self, sink: Node) -> bool:
        return any(each is sink for keeper in self.keepers for each in keeper.sinks)

    def memories(self, step: str | None = None) -> list[Memory]:
        """One for each target of that step, or of all steps."""
        if self._memories is None:
            by_target: dict[str, list[Keeper]] = {}
            for keeper in self.keepers:
                by_target.setdefault(keeper.target.address(), []).append(keeper)
            self._memories = [each for wanted in by_target.values() for each in self._find(wanted)]
        return [each for each in self._memories if step in (None, each.keeper.node.id)]

    def is_emptied(self, target: Target) -> bool:
        return target.address() in self._emptied

    def refresh(self) -> None:
        self._memories = None

    def recall(self, step: str, keys: Sequence[str]) -> list[str | None]:
        """The version with which all the step's targets have each key, or None if one lacks it."""
        answers: list[list[str | None]] = [
            [entry[0] if (entry := found.get(key)) else None for key in keys] if found else [None] * len(keys)
            for found in (memory.entries(keys) for memory in self.memories(step))
        ]
        if len(answers) == 1:
            return answers[0]
        agreed = (each[0] if len(set(each)) == 1 else None for each in zip(*answers, strict=True))
        return list(agreed) if answers else [None] * len(keys)

    def met(self, step: str, keys: Sequence[str]) -> list[bool | None]:
        """See `Context.met`. The least certain of the step's targets decides."""
        # A sink sees for itself what its own target has, but not what later ones lack.
        found = [
            (memory.entries(keys), False if memory.keeper.follows_a_stop else None)
            for memory in self.memories(step)
        ]
        answers = ({bool(each[key][1]) if key in each else unmet for each, unmet in found} for key in keys)
        return [False if False in each else True if each == {True} else None for each in answers]

    def forget_emptied(self, sinks: Sequence[Node], *, lastingly: bool = True) -> None:
        """Forget all that is known of those targets that have no rows, whichever flow stored it."""
        for sink in sinks:
            assert isinstance(sink.step, Sink)
            for target in sink.step.places(sink.site):
                stores = _Stores(target, self.workspace)
                filled = [each for each in stores.at_address() if each.lists()]
                ours = [each for each in self.memories() if each.keeper.target == target]
                if (filled or ours) and not _awaits_first_row(ours) and sink.step.is_empty(sink.site):
                    self._emptied.add(target.address())
                    self.refresh()
                    for store in [stores.own, *filled] if lastingly else ():
                        with suppress(OSError):
                            store.forget()

    def _find(self, wanted: list[Keeper]) -> Iterator[Memory]:
        target = wanted[0].target
        stores = _Stores(target, self.workspace)
        if self.is_emptied(target):
            yield from (Memory(keeper, stores, None, []) for keeper in wanted)
            return
        lists = own = stores.own.lists()
        if wanted[0].is_place:
            lists = [*own, *stores.lists_elsewhere(by_inode=not own)]
        current = {each.target.address() for each in self.keepers}
        renamed = match(wanted, list(stores.lists_by_content(current)), self.workspace)
        matched = renamed | match(wanted, lists, self.workspace)
        if len(matched) < len(wanted) and not stores.own.facts().get("emptied"):
            first = [
                each
                for at, each in self._first_format
                if at.address() == target.address() and (not own or each.owner.flow == wanted[0].owner.flow)
            ]
            left = [keeper for keeper in wanted if keeper.node.id not in matched]
            matched |= match(left, first, self.workspace)
        for keeper in wanted:
            found = matched.get(keeper.node.id)
            outdated = found if found and former_key(found.owner, keeper.node) else None
            found = None if outdated else found
            mine = found if found in own else None
            twins = [
                each
                for each in lists
                if (each.owner.step, each.owner.recipe) == (keeper.owner.step, keeper.owner.recipe)
                and each not in matched.values()
                and not (mine and each.updated < mine.updated)
            ]
            later = renamed.get(keeper.node.id)
            if later and later != found and not former_key(later.owner, keeper.node):
                twins.append(later)
            others = sorted([*twins, *([found] if found and not mine else [])], key=lambda each: each.updated)
            yield Memory(keeper, stores, mine, others, outdated)

    @cached_property
    def _first_format(self) -> list[tuple[Target, KeyList]]:
        return list(first_format_lists(self.graph))


class _Stores:
    """A target's file in this workspace, and those in others."""

    def __init__(self, target: Target, workspace: Workspace) -> None:
        self.target, self.workspace = target, workspace
        self.own = KeyStore(
            workspace.state / _FOLDER / f"{short_digest(target.address(workspace.folder))}.db"
        )

    @property
    def file(self) -> Path | None:
        """The target, if it is a file and no table in one."""
        return None if self.target.name else self.target.file

    def lists_by_content(self, current: Collection[str]) -> Iterator[KeyList]:
        """Those of files that this one begins with, since it was renamed or copied. None is `current`."""
        noted = self.own.facts().get("content", "")
        if not (self.file and self.file.is_file()) or content_of(self.file) == noted:
            return
        for store in key_stores(self.workspace):
            facts = store.facts()
            content = facts.get("content", "")
            is_later = size_of(content) > size_of(noted) and store.path != self.own.path
            if is_later and facts.get("address") not in current and begins_with(self.file, content):
                yield from store.lists()

    def at_address(self) -> list[KeyStore]:
        return [self.own, *self._elsewhere("address")]

    def lists_elsewhere(self, *, by_inode: bool) -> Iterator[KeyList]:
        """With `by_inode`, also those from before the target's file was moved here."""
        # A file that a run has made may have got the inode of one that was deleted.
        by_inode = by_inode and not self.own.facts().get("emptied")
        for store in self._elsewhere("address") or (self._elsewhere("inode") if by_inode else []):
            for each in store.lists():
                flow = place_of(store.path.parents[2] / each.owner.flow, self.workspace)
                yield replace(each, owner=replace(each.owner, flow=flow))

    def announce(self) -> None:
        """Let other workspaces find our file."""
        names = self._names()
        self.own.note(**names, shown=self.target.shown)
        for name in filter(None, names.values()):
            if self.own.path not in (paths := self._announced(name)):
                with suppress(OSError):
                    listed = json.dumps([str(each) for each in (*paths, self.own.path)])
                    write_atomically(shared_file(self.workspace, name, ".json"), listed)

    def _names(self) -> dict[str, str]:
        """What the target is known by on this machine. A file keeps its inode when it is moved."""
        file, inode = self.target.file, ""
        if file and file.is_file() and (status := file.stat()).st_ino:
            inode = f"{status.st_dev} {status.st_ino} {self.target.name or self.target.address(file.parent)}"
        return {"address": self.target.address(), "inode": inode}

    def _announced(self, name: str) -> list[Path]:
        with suppress(OSError, ValueError):
            listed = json.loads(shared_file(self.workspace, name, ".json").read_bytes())
            return [path for path in map(Path, listed) if path.exists()]
        return []

    def _elsewhere(self, kind: str) -> list[KeyStore]:
        name = self._names()[kind]
        stores = [KeyStore(path) for path in self._announced(name) if path != self.own.path] if name else []
        return [each for each in stores if each.facts().get(kind) == name]
