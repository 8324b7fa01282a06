"""A sink that waits for the run's verdict: its rows go to a spool, and from there to its writer."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import polars as pl

from windrow.engine.graph.mirroring import changes_are_read
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.rerun.append_guard import marked_as_stored, unmarked
from windrow.engine.runtime.accounts import Account, stamp_column
from windrow.engine.runtime.checkpoint import HeldState
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run, Stopwatch
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.steps.delivery import Change
from windrow.steps.runtime import Delivery, Operator, Outcome, Writer
from windrow.tables.frames import CAUSE, ROW, col
from windrow.tables.operators.backlog import skipping
from windrow.tables.operators.spool import Spool

_MEMORY_BYTES = 256 << 20  # of the spool, which need not be read back


class HeldStage(WriterStage):
    """The rows go on to the next steps at once, unless `stores_first`. The writer starts only to publish."""

    stores_first = False
    before: tuple["HeldStage", ...] = ()  # the held sinks that its rows came through
    stored_before: pl.Series | None = None  # the `ROW`s that it has had from files that stayed

    def __init__(self, run: Run, accounts: list[Account], inputs: list[Queue], saved: Any) -> None:
        super().__init__(run, accounts, inputs, saved)
        self.held = self.state.held = self.state.held or HeldState()
        self._writer: Writer | None = None
        self._spool: Spool | None = None

    @property
    def spool(self) -> Spool:
        if self._spool is None:
            self._spool = Spool(
                StoredRun(self.run.folder).held_file(self.account.node.id),
                self.held.size,
                memory=_MEMORY_BYTES,
            )
        return self._spool

    @property
    def operator(self) -> Operator:
        if self._operator is None:
            self._operator = _Holder(self)
        return self._operator

    @property
    def writer(self) -> Writer:
        if self._writer is None:
            context = self.run.context(self.account, self.held.writer)
            writer = self.run.rerun_context.start(self.account.node, context)
            assert isinstance(writer, Writer)
            self._writer = writer
        return self._writer

    def rehearsal(self, counts: dict[str, int] | None = None) -> Writer | None:
        """A writer that changes nothing, if the sink has one. What it counts goes into `counts`."""
        if self.before and not self.sink.targets(self.account.node.site):
            return None  # it may need a table that those have yet to create
        context = self.run.context(self.account)
        scratch = context.scratch / "rehearsal"
        shutil.rmtree(scratch, ignore_errors=True)
        totals = {} if counts is None else counts
        context = replace(
            context,
            dry=True,
            scratch=scratch,
            warn=lambda message: None,
            count=lambda label, amount: totals.update({label.en: totals.get(label.en, 0) + amount}),
        )
        return self.run.rerun_context.rehearse(self.account.node, context)

    def survey(self) -> None:
        """Show the writer all its rows, if it needs that. Those that it would refuse fail now."""
        node, held = self.account.node, self.held
        if not (self.sink.removes_absent() or changes_are_read(self.run.graph, node)):
            return
        with Stopwatch(self.account):
            found = self.writer.survey(map(self.masked, self._fit(self.spool)))
        held.removal = found.removal if self.sink.removes_absent() else None
        if found.failed is not None and found.failed.height:
            self._book(Outcome(failed=found.failed))
            held.unfit = held.unfit + found.failed[ROW].to_list()

    def _fit(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        return (_without(rows, {ROW: self.held.unfit}) for rows in batches)

    def ready(self, *, alone: bool) -> None:
        """Try the target as it is now: with a row, or with all if a single bad one is to stop the run."""
        if self.held.begun:
            return
        if rehearsal := self.rehearsal():
            with closing(rehearsal):
                if self.account.node.on_error == "stop":
                    for rows in self.spool:
                        failed = rehearsal.try_out(self.masked(rows)).failed
                        if failed is not None and failed.height:
                            raise self.account.stop_at(
                                failed.row(0, named=True), self.account.redact(failed[CAUSE][0])
                            )
                elif self.spool.height:
                    rehearsal.push(self.masked(self.spool.first_row()), 0)
        self.writer.ready(alone=alone)

    def start_over_if_emptied(self) -> None:
        """Forget what the writer has had, if somebody has emptied the target since."""
        node, counts, held = self.account.node, self.account.counts, self.held
        if not held.begun or self.stores_first or not self.sink.is_empty(node.site):
            return
        self.writer.discard()
        self.writer.close()
        shutil.rmtree(self.run.context(self.account).scratch, ignore_errors=True)
        self._writer, held.writer, held.loaded, held.ended = None, None, 0, False
        self.run.ledger.drop_failures(node.id, 0)
        counts.passed = counts.emitted = held.rows
        counts.failed, counts.filtered, counts.counters = 0, counts.rows_in - held.rows, {}
        held.unfit = []
        self.survey()

    def load(self) -> Iterator[None]:
        """Give the writer the rows that it has not had. At each yield, the state is fit to be saved."""
        held, writer = self.held, self.writer
        if not (held.begun and held.loaded):
            held.begun = True
            self.run.wants_commit = True  # the writer's first state
            yield
        unwanted = self._unwanted() | {ROW: held.left_out}
        self._drain()
        most = self.run.settings.batch_rows
        for rows in (
            part for each in skipping(self.spool.hand_over(), held.loaded) for part in each.iter_slices(most)
        ):
            with Stopwatch(self.account):
                (fit,) = self._fit([rows])
                wanted = _without(fit, unwanted)
                if self.stored_before is not None:
                    wanted = marked_as_stored(wanted, self.stored_before)
                is_open = wanted.height and writer.wants([False]) is not None
                outcome = super()._process(wanted, 0) if is_open else Outcome(filtered=wanted.height)
                outcome.filtered += fit.height - wanted.height
                held.loaded += rows.height
                self._book(outcome)
                self._drain()
            yield
        if not held.ended:
            held.ended = True
            writer.end(0)
            self._drain()
        self.run.wants_commit = True  # the writer may forget its receipts next
        yield

    def stored_rows(self) -> Iterator[pl.DataFrame]:
        """The rows that it let go on, less those that were then refused."""
        unwanted = self._unwanted() | {ROW: self.refused()}
        return (_without(rows, unwanted) for rows in self.spool)

    def refused(self) -> list[int]:
        return self.run.ledger.failed_row_numbers(self.account.node.id) + self.held.left_out

    def _unwanted(self) -> dict[str, list[int]]:
        """By the column that numbers them, the rows that earlier sinks refused after letting them go on."""
        return {stamp_column(each.account.node.id): self._refused_by(each) for each in self.before}

    def _refused_by(self, earlier: "HeldStage") -> list[int]:
        numbers, names = earlier.refused(), self.sink.reads(0)
        if not (numbers and self.sink.removes_input() and names and {*names} <= earlier.spool.schema.keys()):
            return numbers
        # A row here stands for all of its file. If some of those were stored, the file must not come again.
        stored = pl.concat(rows.select(map(col, names)).unique() for rows in earlier.stored_rows())
        refused = pl.concat(rows.filter(pl.col(ROW).is_in(numbers)) for rows in earlier.spool)
        return refused.join(stored, [*map(col, names)], "anti")[ROW].to_list()

    def changes(self) -> list[Change]:
        rows, lost = self.spool.height - self.held.loaded, None
        if self.sink.target_effect(self.account.node.given) == "merge":
            lost = self._overwritten(self.spool)
            if self.sink.removes_absent() and self.done and not self.held.begun:
                self.survey()
        elif self.sink.only_adds():
            lost = 0
        gone = self.held.removal.gone if self.held.removal else 0
        return [Change(self.waiting(rows).target, rows, lost if rows else 0, gone=gone)]

    def is_as_left(self, rows: Iterable[pl.DataFrame]) -> bool:
        return self._overwritten(each.with_row_index(ROW, 1) for each in rows) == 0

    def _overwritten(self, batches: Iterable[pl.DataFrame]) -> int | None:
        counts: dict[str, int] = {}
        if not (rehearsal := self.rehearsal(counts)):
            return None
        with closing(rehearsal):
            for rows in batches:
                rehearsal.push(self.masked(rows), 0)
        return counts.get("changed", 0)

    def hold(self) -> list[Delivery]:
        self.run.rerun_context.carry_over_digests(self.account.node)
        return [self.waiting(self.held.rows - len(self.held.unfit))]

    def waiting(self, rows: int) -> Delivery:
        return Delivery(self.sink.destination(self.account.node.site), rows, Delivery.IN_RUN)

    def accept(self) -> list[Delivery]:
        return self.writer.publish(complete=True)

    def discard(self) -> None:
        if self.held.begun:
            self.writer.discard()

    def deliver(self, deliveries: list[Delivery]) -> None:
        super().deliver(deliveries)
        if not self.waits:
            super().finish()

    def finish(self) -> None:
        still_open = [queue for queue in self.outputs if self.stores_first and not queue.ended]
        super().finish()
        for queue in still_open:
            queue.ended = False

    def save(self) -> Any:
        if self._spool is not None:
            self.held.size, self.held.rows = self.spool.save(), self.spool.height
        if self._writer is not None and self.held.begun:
            self.held.writer = self.writer.save()
        return super().save()

    def close(self) -> None:
        super().close()
        if self._writer is not None:
            self.writer.close()

    def _process(self, rows: pl.DataFrame, index: int) -> Outcome:
        return self.operator.push(rows, index)

    def _drain(self) -> None:
        while (outcome := self.writer.pull()) is not None:
            self._book(outcome)

    def _book(self, outcome: Outcome) -> None:
        """Correct the account, in which all held rows have passed, by what the writer made of them."""
        failed = 0 if outcome.failed is None else outcome.failed.height
        counts = self.account.counts
        if failed and outcome.failed is not None and ROW not in outcome.failed.columns:
            self.account.tally(failed)  # they are the target's own rows, which it could not remove
            counts.emitted += 0 if self.stores_first else failed
        counts.passed -= failed + outcome.filtered
        counts.failed += failed
        counts.filtered += outcome.filtered
        self.account.fail(outcome.failed)
        if self.stores_first:
            self.account.emit(outcome.rows)
            for name, rows in outcome.outputs.items():
                self.account.emit(rows, name)
        else:
            counts.emitted -= failed + outcome.filtered


class _Holder(Operator):
    """Spools the rows. A rehearsal shows early what would stop the sink: a fault, or a key that it knows."""

    def __init__(self, stage: HeldStage) -> None:
        self.stage = stage
        # Before any source has started, which might take a pooler's only connection.
        self.rehearsal = None if stage.held.stopped else stage.rehearsal()

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.stage.held.stopped else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        stage, filtered, stopped_at = self.stage, 0, None
        if self.rehearsal and stage.account.node.step.stops_early():
            outcome = self.rehearsal.push(stage.masked(rows), 0)
            stage.held.stopped = self.rehearsal.wants([False]) is None
            stopped_at = outcome.stopped_at
            if filtered := outcome.filtered:
                taken = [each[ROW] for each in (outcome.rows, outcome.failed) if each is not None]
                rows = rows.filter(pl.col(ROW).is_in(pl.concat([rows[ROW].clear(), *taken]).implode()))
        elif self.rehearsal:
            self.rehearsal.push(stage.masked(rows.head(1)), 0)
            self.close()
        if rows.height:
            stage.spool.append(rows)
        if stage.stores_first:
            return Outcome(absorbed=rows.height, filtered=filtered, stopped_at=stopped_at)
        return Outcome(unmarked(rows), filtered=filtered, stopped_at=stopped_at)

    def close(self) -> None:
        if self.rehearsal:
            self.rehearsal.close()
            self.rehearsal = None


def _without(rows: pl.DataFrame, refused: dict[str, list[int]]) -> pl.DataFrame:
    for stamp, numbers in refused.items():
        if numbers and stamp in rows.columns:
            rows = rows.filter(~pl.col(stamp).is_in(numbers).fill_null(False))
    return rows
