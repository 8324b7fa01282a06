"""What a run notes for a later retry or replay, and what it takes over if it is one."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.mirroring import followers_of_changes
from windrow.engine.history.record import Rerun, Sequel
from windrow.engine.rerun import append_guard
from windrow.engine.rerun.responses import RecordedResponses
from windrow.engine.runtime.ledger import Ledger
from windrow.steps.base import Sink, Stateful
from windrow.steps.runtime import Context, Operator, Writer


class RerunContext:
    def __init__(
        self,
        graph: Graph,
        folder: Path,
        ledger: Ledger,
        rerun: Rerun | None,
        sequel: Sequel | None,
        *,
        notes_appends: bool,
    ) -> None:
        """With `notes_appends`, the run keeps a digest of each row that it appends."""
        self.graph, self.folder, self.ledger = graph, folder, ledger
        self.rerun, self.notes_appends = rerun, notes_appends
        self.offline = rerun is not None and rerun.action == "replay"
        self.responses: RecordedResponses | None = None
        self.refused_pages: set[int] = set()  # fetched well, but of no use to the step that read them
        ledger.create_request_log()
        self.earlier = rerun or sequel  # says which rows are stored already
        self._emptied = set(rerun.emptied if rerun else ())
        # What these steps knew at the time no longer holds. A replay has no pages for the rows they skipped.
        self._asking_anew = {
            each.id for id in self._emptied if not self.offline for each in graph.ancestors(graph.nodes[id])
        }
        on_change: append_guard.OnChange = "refuse"
        if sequel:
            on_change = "skip the same" if sequel.same_input else "skip none"
        for node in [graph.nodes[id] for id in self.earlier.gated] if self.earlier else ():
            if (digests := self._earlier_digests(node)) and not node.step.stops_early():
                append_guard.add_gate(graph, node, digests, on_change)
        if rerun and rerun.pages_from:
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
        file = append_guard.digests_file(self.folder, self.graph, node)
        earlier, streams = self._earlier_digests(node), append_guard.streams(self.graph, node)
        return append_guard.GuardedWriter(writer, node, file, earlier, context, streams=streams)

    def rehearse(self, node: Node, context: Context) -> Writer | None:
        """A sink's writer that changes nothing, and passes over the same rows as the real one would."""
        assert isinstance(node.step, Sink)
        writer = node.step.rehearse(context)
        if writer and append_guard.appends(node) and (earlier := self._earlier_digests(node)):
            return append_guard.GuardedWriter(writer, node, context.scratch / "digests", earlier, context)
        return writer

    def carry_over_digests(self, node: Node) -> None:
        """For a sink that is held back: the next rerun asks this run what has been appended so far."""
        if append_guard.appends(node) and (earlier := self._earlier_digests(node)) and earlier.exists():
            file = append_guard.digests_file(self.folder, self.graph, node)
            file.parent.mkdir(exist_ok=True)
            shutil.copyfile(earlier, file)

    def recall(
        self,
        step: str,
        ask: Callable[[Sequence[str]], list[str | None]],
        keys: Sequence[str],
        marked_as: tuple[str, Sequence[str]] | None = None,
    ) -> list[str | None]:
        """The versions under which an incremental step knows these keys, which `ask` tells a plain run.

        A rerun gets the earlier run's answers: it must skip the same rows, though more are known by now.
        It asks only about keys that that run did not reach. `marked_as` gives the step and the keys of that
        run's marks, where they are not these.
        """
        versions = ask(keys)
        if self.responses and not self._is_outdated(step):
            earlier, (marker, marked) = self.responses.ledger, marked_as or (step, keys)
            for place, logged in enumerate(earlier.known_versions(step, keys)):
                if logged is not None or earlier.has_marked(marker, marked[place]):
                    versions[place] = logged
        self.ledger.log_known_keys(
            (step, key, version) for key, version in zip(keys, versions, strict=True) if version is not None
        )
        return versions

    def close(self) -> None:
        if self.responses:
            self.responses.close()

    def _is_outdated(self, question: str) -> bool:
        """Whether the earlier run's answers were about a target that has been emptied since."""
        step, _, sink = question.partition(">")
        if sink:
            return sink in self._emptied
        return bool({step, step.rpartition("/")[0]} & (self._asking_anew | self._emptied))

    def _earlier_digests(self, node: Node) -> Path | None:
        # What a sink changes in this run, it has changed in no other.
        if node.id in self._emptied or node.id in followers_of_changes(self.graph):
            return None
        if not self.earlier or not (self.rerun or node.id in self.earlier.gated):
            return None
        return append_guard.digests_file(self.folder.parent / self.earlier.appended_from, self.graph, node)
