"""What a run notes for a later retry or replay, and what it takes over if it is one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from windrow.engine.graph.build import Graph, Node
from windrow.engine.rerun import append_guard, responses
from windrow.engine.runtime.ledger import Ledger
from windrow.steps.base import Stateful
from windrow.steps.runtime import Context, Operator, Writer


class Past:
    def __init__(
        self, graph: Graph, folder: Path, ledger: Ledger, redo: dict[str, Any] | None, *, notes: bool
    ) -> None:
        """`redo` is that part of the run's record; its folders are siblings of this one, or absolute."""
        self.graph, self.folder, self.ledger, self.notes = graph, folder, ledger, notes
        self.redo = redo or {}
        self.offline = self.redo.get("action") == "replay"
        self.pages: responses.KeptRun | None = None
        self.refused_pages: set[int] = set()  # fetched well, but of no use to the step that read them
        responses.prepare(ledger.db)
        for id in self.redo.get("gated", ()):
            append_guard.add_gate(graph, graph.nodes[id], self._earlier_digests(graph.nodes[id]))
        if "pages" in self.redo:
            self.pages = responses.KeptRun(self.folder.parent / self.redo["pages"])
            self.refused_pages = self.pages.failed_pages(self.redo.get("readers", ()))

    def start(self, node: Node, context: Context) -> Operator:
        assert isinstance(node.step, Stateful)
        if node.id in self.redo.get("left_out", ()):
            return append_guard.LeftOut()
        if not (self.notes and append_guard.appends(node)):
            return node.step.start(context)
        writer = node.step.start(replace(context, saved=context.saved and context.saved[0]))
        assert isinstance(writer, Writer)
        earlier = self._earlier_digests(node) if self.redo else None
        return append_guard.Noting(
            writer, node, append_guard.digests_file(self.folder, self.graph, node), earlier, context
        )

    def recall(
        self, step: str, ask: Callable[[Sequence[str]], list[str | None]], keys: Sequence[str]
    ) -> list[str | None]:
        """An incremental step must skip the same rows again, though more are known by now."""
        versions = self.pages.recalled(step, keys) if self.pages else ask(keys)
        known = (
            (step, key, version) for key, version in zip(keys, versions, strict=True) if version is not None
        )
        self.ledger.db.executemany("insert into recalled values (?, ?, ?)", known)
        return versions

    def close(self) -> None:
        if self.pages:
            self.pages.close()

    def _earlier_digests(self, node: Node) -> Path:
        return append_guard.digests_file(self.folder.parent / self.redo["stored"], self.graph, node)
