"""A run that doubts itself: its counts beside those of the good runs before it."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, tee
from pathlib import Path
from typing import Any

import orjson

from windrow.engine.audit.kind_changes import Column, may_be_respelled, shifts, slips, turn
from windrow.engine.audit.kind_tally import counts_of
from windrow.engine.audit.vanishing import GONE, removals, vanishing_doubts
from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.mirroring import changes_are_read, followers_of_changes
from windrow.engine.history.record import Doubt, Repair, Signature
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.history.summary import Measure, RunInfo
from windrow.engine.runtime.checkpoint import ENGINE_STEP
from windrow.engine.runtime.plan import Plan
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.queue_source import QueueSource
from windrow.tables.frames import visible

BASELINES = 10  # more than a week of daily runs
FEWEST_ROWS = 20  # below which no run is a baseline
FEWEST_MISSING = 10
COLLAPSE = 0.5
_CHANCE_SIGMAS = 4


class DriftCheck:
    """Compares the rows that a run reads from pages, and those that go to its sinks, with earlier runs."""

    def __init__(
        self, plan: Plan, signature: Signature, earlier: Iterable[tuple[StoredRun, RunInfo]]
    ) -> None:
        """`earlier` is newest first, and is read only as far back as baselines are needed."""
        self.plan, self.graph, self.signature = plan, plan.run.graph, signature
        self._good_runs: Iterator[tuple[StoredRun, RunInfo]] = (
            (run, info) for run, info in earlier if info.good
        )
        graph = self.graph
        sinks = [node for node in graph.nodes.values() if isinstance(node.step, Sink) and node.inputs]
        self.replacing = {_feeder(graph, node) for node in sinks if node.step.needs_end()}
        watched = {_feeder(graph, node) for node in sinks}
        # How much changes, and what, may differ from day to day.
        watched -= {
            *followers_of_changes(graph),
            *(node.id for node in sinks if changes_are_read(graph, node)),
        }
        self.nodes = [node for node in graph.nodes.values() if node.id in watched or node.step.reads_pages]
        # By step, the folder of the latest run that it was compared with.
        self.baseline_runs: dict[str, Path] = {}
        for node in self.nodes:
            plan.accounts[node.id].watched = True
            if fields := _selectors(node)[1]:
                plan.accounts[node.id].kinds_of = list(fields), _page_column(node)
        self._changes: dict[str, list[tuple[Doubt, Repair | None]]] = {}

    def measures(self) -> dict[str, Measure]:
        """The rows and filled cells of each watched step that has ended, and what sinks removed."""
        removed = {
            _removal_name(id): Measure(self._recipe(self.graph.nodes[id]), "", each.had, {GONE: each.gone})
            for id, each in removals(self.plan).items()
        }
        return self._watched() | removed

    def _watched(self) -> dict[str, Measure]:
        done = {account.node.id for stage in self.plan.stages if stage.done for account in stage.accounts}
        return {node.id: self._measure(node) for node in self.nodes if node.id in done}

    def doubts(self) -> list[Doubt]:
        found: list[Doubt] = []
        for id, now in self._watched().items():
            node = self.graph.nodes[id]
            # A collapse is told where it begins.
            above = {each.id for each in self.graph.ancestors(node)}
            told = {each.column for each in found if each.step in above}
            found += [each for each in self._compare(node, now) if each.column not in told]
            if id not in self._changes:
                self._changes[id] = list(self._changes_of_kind(node))
            found += [doubt for doubt, _ in self._changes[id]]
        for id, removal in removals(self.plan).items():
            node = self.graph.nodes[id]
            before = (
                [then for _, then in self._alike(_removal_name(id), self._recipe(node))]
                if removal.gone
                else []
            )
            found += vanishing_doubts(self.plan, node, removal, before)
        return found

    def repairs(self, doubts: list[Doubt]) -> list[Repair]:
        found = [repair for changes in self._changes.values() for _, repair in changes if repair]
        mended = {(each.step, each.field) for each in found}
        broken = (
            each.step for each in doubts if not each.site and (each.step, each.column or "") not in mended
        )
        proposed = (repair for id in dict.fromkeys(broken) for repair in self._proposals(id))
        return found + [each for each in proposed if (each.step, each.field) not in mended]

    def _proposals(self, id: str) -> list[Repair]:
        if not (self.graph.nodes[id].step.reads_pages and id in self.baseline_runs):
            return []
        from windrow.engine.audit.repairs import propose

        return propose(self.graph, id, self.baseline_runs[id], self.plan.run.folder)

    def _changes_of_kind(self, node: Node) -> Iterator[tuple[Doubt, Repair | None]]:
        each, fields = _selectors(node)
        baselines = [then for _, then in self._alike(node.id, self._recipe(node))]
        tallies = self.plan.accounts[node.id].kinds.items()
        columns = [
            Column(node.id, name, each, fields[name], kinds)
            for name, kinds in tallies
            if kinds and name in fields
        ]
        for column in columns:
            name = column.name
            before = [then.kinds.get(name, {}) for then in baselines]
            if doubt := turn(column, before):
                repair = next((one for one in self._proposals(node.id) if one.field == name), None)
                if repair or not may_be_respelled(column):
                    yield doubt, repair
            else:
                pages, accepted = self.plan.run.pages, before[0] if before else {}
                found = chain(slips(column, pages, accepted), shifts(column, columns, pages, accepted))
                yield from islice(found, 1)

    def _line(self, node: Node) -> list[str]:
        return [each.id for each in (*self.graph.ancestors(node), node)]

    def _recipe(self, node: Node) -> str:
        return digest(self.signature.recipe(self._line(node)))

    def _alike(self, name: str, recipe: str) -> list[tuple[Path, Measure]]:
        """The folders and measures of the latest good runs that had the same recipe."""
        self._good_runs, good_runs = tee(self._good_runs)
        comparable = (
            (run.folder, then)
            for run, info in good_runs
            if (then := info.measures.get(name)) and then.recipe == recipe
        )
        return list(islice(comparable, BASELINES))

    def _measure(self, node: Node) -> Measure:
        filled = self.plan.accounts[node.id].filled
        columns = {name: filled[name] for name in visible(filled) if name}
        kinds = counts_of(self.plan.accounts[node.id].kinds)
        days = self.signature.days(self._line(node))
        inputs = [self.signature.inputs, days] if days else self.signature.inputs
        return Measure(self._recipe(node), digest(inputs), filled.get("", 0), columns, kinds)

    def _compare(self, node: Node, now: Measure) -> Iterator[Doubt]:
        """The ways in which a step's rows fall short of what the same recipe gave in recent good runs."""
        alike = self._alike(node.id, now.recipe)
        if not alike:
            return
        self.baseline_runs[node.id] = alike[0][0]
        baselines = [then for _, then in alike]
        for column, message in shortfalls(now, baselines, self._is_steady(node, now, baselines[0])):
            yield Doubt(node.id, column, f"{node.id}: {message}")

    def reads_all(self, node: Node) -> bool:
        """Whether no step stops early, or leaves out what earlier runs stored."""
        line = [*self.graph.ancestors(node), node]
        stopping = any(
            each.step.stops_early() and not each.step.stops_at_count() for each in self.graph.nodes.values()
        )
        return not (
            stopping or any(each.step.incremental() or isinstance(each.step, QueueSource) for each in line)
        )

    def has_fixed_sources(self, node: Node) -> bool:
        return all(each.step.repeatable() for each in (*self.graph.ancestors(node), node) if not each.inputs)

    def _is_steady(self, node: Node, now: Measure, then: Measure) -> bool:
        """Whether there is reason to expect about as many rows as before."""
        if not self.reads_all(node):
            return False
        if self.signature.days(self._line(node)) and now.inputs != then.inputs:
            return False  # a Sunday may have few orders
        # What is to replace a table is judged whatever it was made from: its input may have been cut short.
        replaces = any(
            node.id in (id, *(each.id for each in self.graph.ancestors(self.graph.nodes[id])))
            for id in self.replacing
        )
        fixed = now.inputs == then.inputs and self.has_fixed_sources(node)
        return replaces or (fixed and node.step.reads_pages)


def _removal_name(sink: str) -> str:
    return f"{sink}/removed"


def shortfalls(now: Measure, baselines: list[Measure], is_steady: bool) -> Iterator[tuple[str | None, str]]:
    """Each column that falls short of the baselines, or None for the number of rows, with a sentence."""
    # An earlier dip shows how low the count may go. The small beginnings of a growing one do not.
    dips = [later.rows for later, before in pairwise(baselines) if later.rows < before.rows]
    fewest = min([baselines[0].rows, *dips])
    if fewest >= FEWEST_ROWS and now.rows < COLLAPSE * fewest and is_steady:
        message = tr(
            f"{now.rows:,} rows, where a recent good run had {fewest:,}.",
            f"只有 {now.rows:,} 行，而近期正常的运行有 {fewest:,} 行。",
        )
        yield None, message
    # A small run shows that a column can be sparse, though not that it is always full.
    sized = [each for each in baselines if each.rows >= FEWEST_MISSING]
    for column in sized[0].filled if any(each.rows >= FEWEST_ROWS for each in sized) else ():
        usual, filled = (
            min(each.filled.get(column, 0) / each.rows for each in sized),
            now.filled.get(column, 0),
        )
        expected = usual * now.rows
        chance = _CHANCE_SIGMAS * math.sqrt(expected * (1 - usual))
        if (
            usual >= COLLAPSE
            and filled < COLLAPSE * expected
            and expected - filled >= max(FEWEST_MISSING, chance)
        ):
            message = tr(
                f'"{column}" is filled in {filled:,} of {now.rows:,} rows, '
                f"where recent good runs had {usual:.0%}.",
                f"{now.rows:,} 行中只有 {filled:,} 行的“{column}”有值，而最近正常的运行中有 {usual:.0%}。",
            )
            yield column, message


def _selectors(node: Node) -> tuple[str | None, dict[str, str]]:
    if not node.step.reads_pages:
        return None, {}
    from windrow.steps.web._page_step import PageStep  # a flow of files need not load it

    return node.step.selectors() if isinstance(node.step, PageStep) else (None, {})


def _page_column(node: Node) -> str:
    from windrow.steps.web._page_step import PageStep, page_column

    assert isinstance(node.step, PageStep)
    return page_column(node.step.column)


def _feeder(graph: Graph, sink: Node) -> str:
    """The step before a sink, passing over the engine's own."""
    node = graph.nodes[sink.inputs[0].node]
    return node.inputs[0].node if node.id.startswith(ENGINE_STEP) else node.id


def digest(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value)).hexdigest()[:16]
