"""What a run notes for a later retry or replay, and what it takes over if it is one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from windrow.engine.graph.build import Graph, Node
from windrow.engine.history.record import Rerun
from windrow.engine.rerun import append_guard
from windrow.engine.rerun.responses import RecordedResponses
from windrow.engine.runtime.ledger import Ledger
from windrow.steps.base import Stateful
from windrow.steps.runtime import Context, Operator, Writer


class RerunContext:
    def __init__(
        self, graph: Graph, folder: Path, ledger: Ledger, rerun: Rerun | None, *, notes_appends: bool
    ) -> None:
        """With `notes_appends`, the run keeps a digest of each row that it appends."""
        self.graph, self.folder, self.ledger = graph, folder, ledger
        self.rerun, self.notes_appends = rerun, notes_appends
        self.offline = rerun is not None and rerun.action == "replay"
        self.responses: RecordedResponses | None = None
        self.refused_pages: set[int] = set()  # fetched well, but of no use to the step that read them
        ledger.create_request_log()
        if rerun is None:
            return
        for node in [graph.nodes[id] for id in rerun.gated]:
            append_guard.add_gate(graph, node, self._earlier_digests(rerun, node))
        if rerun.pages_from:
            self.responses = RecordedResponses(folder.parent / rerun.pages_from)
            self.refused_pages = self.responses.ledger.failed_pages(rerun.readers)

    def start(self, node: Node, context: Context) -> Operator:
        """Start a stateful step. A sink is wrapped or left out, so that no rerun stores a row twice."""
        assert isinstance(node.step, Stateful)
        if self.rerun and node.id in self.rerun.left_out:
            return append_guard.SkippedWriter()
        if not (self.notes_appends and append_guard.appends(node)):
            return node.step.start(context)
        writer = node.step.start(replace(context, saved=context.saved and context.saved[0]))
        assert isinstance(writer, Writer)
        earlier = self._earlier_digests(self.rerun, node) if self.rerun else None
        return append_guard.GuardedWriter(
            writer, node, append_guard.digests_file(self.folder, self.graph, node), earlier, context
        )

    def recall(
        self, step: str, ask: Callable[[Sequence[str]], list[str | None]], keys: Sequence[str]
    ) -> list[str | None]:
        """The versions under which an incremental step knows these keys, which `ask` tells a plain run.

        A rerun gets the earlier run's answers: it must skip the same rows, though more are known by now.
        """
        versions = self.responses.ledger.known_versions(step, keys) if self.responses else ask(keys)
        self.ledger.log_known_keys(
            (step, key, version) for key, version in zip(keys, versions, strict=True) if version is not None
        )
        return versions

    def close(self) -> None:
        if self.responses:
            self.responses.close()

    def _earlier_digests(self, rerun: Rerun, node: Node) -> Path:
        return append_guard.digests_file(self.folder.parent / rerun.appended_from, self.graph, node)
