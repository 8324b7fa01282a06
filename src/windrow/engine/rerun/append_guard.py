"""Keeps a retry or a replay from appending again what its run has appended.

Every run notes a 64-bit digest of each row that such a sink takes. The rerun leaves out the rows that have
one. If a digest has no row, the rerun differs from what is stored, and is refused before it adds anything.
"""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import polars as pl

from windrow.engine.graph.build import Graph, Link, Node
from windrow.engine.graph.holding import held_sinks, is_fed_by_queue
from windrow.engine.graph.sites import mask_urls, url_secrets
from windrow.engine.history.stored_run import APPENDED_FOLDER, WROTE_FILE
from windrow.engine.requests.hiding import StandsForOutput
from windrow.engine.rerun.digests import (
    POLARS_HASH,
    can_reproduce,
    digests_of,
    open_digests,
    read_digests,
    scheme_of,
)
from windrow.engine.rerun.streamed_rows import StreamedRows
from windrow.errors import Refusal
from windrow.language import Text, tr
from windrow.steps.base import Effect, Predictable, Sink
from windrow.steps.runtime import Context, Delivery, Operator, Outcome, Writer
from windrow.tables import frames
from windrow.tables.frames import HIDDEN, ROW
from windrow.tables.operators.spool import Spool

GATE = "/gate:"  # starts an id that no step of a flow can have
STORED_BEFORE = Text("stored before", "此前已写入")
_SKIP = f"{HIDDEN}stored"
_MANY_ROWS = 5000
# What a gate does if some of the earlier rows do not come again.
OnChange = Literal["refuse", "skip the same", "skip none"]


def unmarked(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows without a gate's marks, which are for one sink alone."""
    return rows.drop(_SKIP, strict=False)


def marked_as_stored(rows: pl.DataFrame, numbers: pl.Series) -> pl.DataFrame:
    """Rows in which those with these `ROW`s are marked as a gate would, so that they are not appended."""
    stored = pl.col(ROW).is_in(numbers.implode())
    return rows.with_columns((stored | pl.col(_SKIP) if _SKIP in rows.columns else stored).alias(_SKIP))


def effect_of(node: Node) -> Effect | None:
    """What a step does to its target; None if it is no sink."""
    return node.step.target_effect(node.given) if isinstance(node.step, Sink) else None


def appends(node: Node) -> bool:
    """Whether the same rows, given again, would be stored twice or would stop the sink."""
    return effect_of(node) == "append"


def streams(graph: Graph, node: Node) -> bool:
    """Whether a sink appends as it goes rows that a new run would bring again."""
    if not (isinstance(node.step, Sink) and appends(node) and node.step.stores_rows(node.site)):
        return False
    return not (graph.never_ends() or node.id in held_sinks(graph) or is_fed_by_queue(graph, node))


def digests_file(folder: Path, graph: Graph, node: Node) -> Path:
    """Where a run keeps the digests of what a sink appended.

    The file is named after the target, so that a step may get another id, and another target starts empty.
    """

    def targets(each: Node) -> list[str]:
        assert isinstance(each.step, Sink)
        found = each.step.targets(each.site)
        return [each.name, *(target.replace(str(each.site.folder), "") for target in found)]

    alike = [each.id for each in graph.nodes.values() if appends(each) and targets(each) == targets(node)]
    name = hashlib.sha256(repr([targets(node), alike.index(node.id)]).encode()).hexdigest()[:16]
    return folder / APPENDED_FOLDER / f"{name}.spool"


def add_gate(graph: Graph, node: Node, earlier: Path, on_change: OnChange) -> None:
    """Put an `AppendGate` before a sink. `earlier` is the file of the digests that it has appended."""
    step = AppendGate(sink=node, earlier=earlier, on_change=on_change, secrets=url_secrets(graph))
    gate = Node(GATE + node.id, GATE, step, node.place, node.site, node.inputs, given=node.given)
    nodes = list(graph.nodes.values())
    nodes.insert(list(graph.nodes).index(node.id), gate)
    graph.nodes, node.inputs = {each.id: each for each in nodes}, [Link(gate.id)]


class AppendGate(StandsForOutput, Predictable):
    """Holds back all rows, checks that the earlier run's are among them, and marks those as stored."""

    earlier: Path
    on_change: OnChange
    secrets: dict[str, str]  # all that release 0.1.0 hid in the rows that it noted

    def reads(self, input: int) -> list[str]:
        return []

    def needs_end(self) -> bool:
        return True

    def start(self, context: Context) -> Operator:
        return _GateOperator(self, context)


class _GateOperator(Operator):
    def __init__(self, step: AppendGate, context: Context) -> None:
        self.step, self.hide = step, context.hide
        self.ended: bool
        self.given: int
        rows, digests, self.ended, self.given = context.saved or (0, 0, False, 0)
        self.rows, self.digests = (
            Spool(context.scratch / "rows", rows),
            Spool(context.scratch / "digests", digests),
        )
        self.earlier = open_digests(step.earlier)
        self._batches: Iterator[pl.DataFrame] | None = None

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.rows.append(rows)
        scheme, hidden = scheme_of(self.earlier), self.hide(rows)
        digests = digests_of(hidden, self.step.sink, scheme)
        if scheme == POLARS_HASH and hidden is not rows:
            then = digests_of(mask_urls(rows, self.step.secrets), self.step.sink, scheme).to_series()
            was_noted = then.is_in(read_digests(self.earlier).implode())
            digests = then.zip_with(was_noted, digests.to_series()).to_frame()
        self.digests.append(digests)
        return Outcome(absorbed=rows.height)

    def end(self, input: int) -> None:
        self.ended = True

    def pull(self) -> Outcome | None:
        if not self.ended:
            return None
        self._batches = self._batches or self._marked()
        rows = next(self._batches, None)
        if rows is None:
            return None
        self.given += rows.height
        return Outcome(rows)

    def save(self) -> Any:
        return self.rows.save(), self.digests.save(), self.ended, self.given

    def _digests_of(self, rows: pl.DataFrame) -> pl.DataFrame:
        return digests_of(self.hide(rows), self.step.sink, scheme_of(self.earlier))

    def _marked(self) -> Iterator[pl.DataFrame]:
        earlier = read_digests(self.earlier)
        skip = _among(self.digests.collect() if self.digests.height else earlier.clear().to_frame(), earlier)
        if self.rows.height and skip.sum() < len(earlier):
            # Rows that waited were noted with the types of the whole table, not those of their batches.
            whole = _among(pl.concat(map(self._digests_of, self.rows)), earlier)
            skip = whole if whole.sum() > skip.sum() else skip
        lacking = len(earlier) - int(skip.sum())
        if lacking and self.step.on_change == "skip none":
            skip &= False
        elif lacking and self.step.on_change == "refuse":
            _require_comparable(earlier.name)
            raise Refusal(
                tr(
                    f"{lacking:,} of the {len(earlier):,} rows that it appended before now come out "
                    "differently, or not at all, so going on could store them twice. Nothing was added. "
                    "Undo what changed, or use upsert or replace, or remove those rows and run anew.",
                    f"此前追加的 {len(earlier):,} 行中，有 {lacking:,} 行这次的结果不同或没有出现，"
                    "继续写入可能造成重复，因此未添加任何行。"
                    "请撤销改动，或改用 upsert、replace，或删除那些行后重新运行。",
                )
            )
        start = 0
        for rows in self.rows:
            if start + rows.height > self.given:
                marked = rows.with_columns(skip.slice(start, rows.height).alias(_SKIP))
                yield marked.slice(max(0, self.given - start))
            start += rows.height


def _among(digests: pl.DataFrame, earlier: pl.Series) -> pl.Series:
    """Which of the digests the earlier ones account for. Equal rows are told apart by their count."""
    counted = digests.join(earlier.value_counts(), earlier.name, "left", maintain_order="left")
    return counted.select(
        pl.int_range(pl.len()).over(earlier.name) < pl.col("count").fill_null(0)
    ).to_series()


def add_lacking_digests(file: Path, earlier: Path) -> None:
    """Give a file of digests those of the earlier one that it does not have."""
    spool = open_digests(file)
    ours, theirs = read_digests(spool), read_digests(open_digests(earlier))
    if len(theirs) and ours.name == theirs.name:
        spool.append(theirs.filter(~_among(theirs.to_frame(), ours)).to_frame())
        spool.save()


def _require_comparable(scheme: str) -> None:
    if not can_reproduce(scheme):
        raise Refusal(
            tr(
                "The earlier run noted its rows with another version of Polars, so they cannot be told from "
                "new ones. Nothing was added. Use upsert or replace, or remove those rows and run anew.",
                "此前的运行用另一个版本的 Polars 记录了已写入的行，无法与新行区分，因此未添加任何行。"
                "请改用 upsert、replace，或删除那些行后重新运行。",
            )
        )


class GuardedWriter(Writer):
    """Wraps an appending sink's writer: notes each row's digest, and keeps back rows that it had before."""

    def __init__(
        self,
        inner: Writer,
        node: Node,
        file: Path,
        earlier: Path | None,
        context: Context,
        *,
        streams: bool = False,
    ) -> None:
        self.inner, self.node, self.context = inner, node, context
        _, size, *streamed = context.saved or (None, 0, 0)
        self.spool = Spool(file, size)
        self.streamed = (
            StreamedRows(context.scratch / "streamed", *streamed) if streams and streamed else None
        )
        # A sink that stops at a known key has no gate, which would keep it from stopping the crawl.
        self.known: pl.Series | None = None
        if earlier and node.step.stops_early():
            self.known = read_digests(open_digests(earlier)).implode()
            _require_comparable(self.known.name)
        self.wrote = file.with_name(WROTE_FILE)

    def wants(self, ended: list[bool]) -> int | None:
        return self.inner.wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if self.known is not None:
            digests = digests_of(rows, self.node, self.known.name).to_series()
            rows = rows.with_columns(digests.is_in(self.known).alias(_SKIP))
        skipped = None
        if _SKIP in rows.columns:
            skipped, rows = rows.filter(_SKIP).drop(_SKIP), rows.filter(~pl.col(_SKIP)).drop(_SKIP)
        outcome = self._store(rows, input) if rows.height else Outcome()
        if skipped is not None and skipped.height:
            self.context.count(STORED_BEFORE, skipped.height)
            self.spool.append(self._digests(skipped))
            stored = [] if outcome.rows is None else [outcome.rows]
            outcome.rows = frames.concat([skipped, *stored]).sort(ROW)
        return outcome

    def _store(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.wrote.parent.mkdir(parents=True, exist_ok=True)
        self.wrote.touch()
        if self.streamed or rows.height < _MANY_ROWS:
            digests = self._digests(rows)
            if self.streamed:
                self.streamed.offer(digests.to_series())
            outcome = self.inner.push(rows, input)
        else:
            with ThreadPoolExecutor(1) as thread:  # while a server works on the rows
                coming = thread.submit(self._digests, rows)
                outcome = self.inner.push(rows, input)
            digests = coming.result()
        if outcome.rows is None or outcome.rows.height != rows.height:
            digests = digests.clear() if outcome.rows is None else self._digests(outcome.rows)
        if self.streamed:
            self.streamed.settle(digests.to_series())
        if digests.height:
            self.spool.append(digests)
        return outcome

    def note_rows_ahead(self) -> None:
        """For a run that is given up: leave the digests of all that its target has, and of nothing else."""
        if self.spool.path.exists():
            os.truncate(self.spool.path, self.spool.size)
        if self.streamed and len(ahead := self.streamed.ahead(self.inner.rows_ahead())):
            self.spool.append(ahead.to_frame())
            self.spool.save()

    def pull(self) -> Outcome | None:
        outcome = self.inner.pull()
        return outcome and self._noted(outcome)

    def end(self, input: int) -> None:
        self.inner.end(input)

    def save(self) -> Any:
        streamed = [self.streamed.stored] if self.streamed else []
        return self.inner.save(), self.spool.save(), *streamed

    def ready(self, *, alone: bool) -> None:
        self.inner.ready(alone=alone)

    def publish(self, complete: bool) -> list[Delivery]:
        if self.spool.path.exists():
            os.truncate(self.spool.path, self.spool.size)  # a kill may have left more
        return self.inner.publish(complete)

    def accept(self) -> list[Delivery]:
        return self.inner.accept()

    def discard(self) -> None:
        self.inner.discard()

    def close(self) -> None:
        self.inner.close()

    def _noted(self, outcome: Outcome) -> Outcome:
        if outcome.rows is not None and outcome.rows.height:
            self.spool.append(self._digests(outcome.rows))
        return outcome

    def _digests(self, rows: pl.DataFrame) -> pl.DataFrame:
        return digests_of(rows, self.node, scheme_of(self.spool))


class SkippedWriter(Writer):
    """Stands in for a sink that has done its work in the earlier run."""

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        return Outcome(rows)

    def publish(self, complete: bool) -> list[Delivery]:
        return []
