"""Steps with state, and sinks. They run in the coordinator, one batch after another."""

from collections.abc import Iterable
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import polars as pl
from msgspec import convert

from windrow.engine.graph.holding import is_fed_by_queue
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.checkpoint import OperatorState
from windrow.engine.runtime.left_overs import report_left_overs
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run, Stage, Stopwatch
from windrow.engine.runtime.stages.key_gate import KeyGate
from windrow.steps.base import Sink
from windrow.steps.delivery import Change
from windrow.steps.runtime import Delivery, Operator, Outcome, Writer
from windrow.steps.target import Target
from windrow.tables.frames import ROW, conform


class OperatorStage(Stage):
    state: OperatorState
    may_wait = False  # for an input to end, at no cost but the wait

    def __init__(self, run: Run, accounts: list[Account], inputs: list[Queue], saved: Any) -> None:
        super().__init__(run, accounts, inputs, saved)
        self.state = (
            convert(self.state, OperatorState) if self.state else OperatorState(ended=[False] * len(inputs))
        )
        self._operator: Operator | None = None
        self.ended = self.state.ended
        # The steps before it that work for it alone. Their failures past the row where it stops do not count.
        self.feeders: list[Account] = []
        self.passed_on = [0] * len(inputs)  # where each input stood when the operator last held nothing back
        self._all_columns: dict[int, dict[str, pl.DataType] | None] = {}  # by input, once it is known

    @property
    def operator(self) -> Operator:
        """Started on first use, since a step that waits for another must not open its target before."""
        if self._operator is None:
            context = self.run.context(self.account, self.state.operator)
            self._operator = self.run.rerun_context.start(self.account.node, context)
        return self._operator

    @cached_property
    def gate(self) -> KeyGate:
        return KeyGate(self.run, self.account)

    def wants(self) -> Queue | None:
        index = self.operator.wants(list(self.ended))
        return None if index is None else self.inputs[index]

    def advance(self) -> bool:
        with Stopwatch(self.account):
            if self._pull():
                return True
            index = self.operator.wants(list(self.ended))
            if index is None:
                self._stop()
            elif self.inputs[index].drained:
                self.ended[index] = True
                if all(self.ended):
                    self.account.require_columns()
                    self.run.wants_commit |= self.account.node.step.needs_end()
                self.operator.end(index)
            elif self._available(self.inputs[index]) and not self._gathers(index):
                self._push(index)
                self._pull()
            else:
                return False
        return True

    def save(self) -> Any:
        if self._operator is not None:
            self.state.operator = self.operator.save()
        return self.state

    def close(self) -> None:
        if self._operator is not None:
            self.operator.close()

    def restart(self) -> None:
        """Forget all that the operator has had."""
        self.close()
        self._operator = self.state.operator = None

    def congested(self, queue: Queue) -> bool:
        return queue.full and not self._gathers(self.inputs.index(queue))

    def _gathers(self, index: int) -> bool:
        """Whether an input's rows are left in their queue, until all of its columns are known."""
        if index in self._all_columns or not self.may_wait:
            return False
        if not (self.account.node.given[index].open and self.operator.needs_all_columns(index)):
            self._all_columns[index] = None
        elif self.inputs[index].ended:
            self._all_columns[index] = self.inputs[index].schema()
        return index not in self._all_columns

    def _available(self, queue: Queue) -> int:
        return len(queue)

    def _pull(self) -> bool:
        outcome = self.operator.pull()
        if outcome is not None:
            self.account.settle(0, outcome)
        else:
            self.passed_on = [queue.head for queue in self.inputs]
        return outcome is not None

    def _push(self, index: int) -> None:
        queue = self.inputs[index]
        most = min(self._available(queue), self.run.settings.batch_rows)
        rows = queue.peek(queue.head, queue.head + most)
        if columns := self._all_columns.get(index):
            rows = conform(rows, columns | dict(rows.schema))
        rows = self.gate.marked(self.account.admit(rows, queue.head, index))
        outcome = self._process(rows, index)
        queue.release(queue.head + rows.height)
        self.account.settle(rows.height, outcome)
        if self.account.node.step.stops_early() and self.operator.wants(list(self.ended)) is None:
            self._note_stop(rows, outcome)

    def _process(self, rows: pl.DataFrame, index: int) -> Outcome:
        if self.account.node.step.makes_rows_anew():
            return self.gate.pass_to_total(lambda new: self.operator.push(new, index), rows)
        return self.operator.push(rows, index)

    def _note_stop(self, rows: pl.DataFrame, outcome: Outcome) -> None:
        """Remember at which of its own rows, and of each feeder's, the step closed its input."""
        passed = outcome.rows is not None and outcome.rows.height and outcome.rows[ROW][-1]
        last = rows.row((outcome.stopped_at or passed or rows[ROW][0]) - rows[ROW][0], named=True)
        self.state.stop = {each.node.id: last.get(each.stamp or "") for each in self.feeders}
        self.state.stop[self.account.node.id] = last[ROW]
        # A page whose rows were cut off here must not count as stored.
        self.account.mark_keys(rows.filter(pl.col(ROW) > passed), stored=False)

    def _stop(self) -> None:
        self.account.capped = self.account.node.step.stops_early() and not all(self.ended)
        for feeder in self.feeders:
            if first_unwanted := (self.state.stop or {}).get(feeder.node.id):
                feeder.discount_failures(first_unwanted)
        self.finish()


class WriterStage(OperatorStage):
    runs_unread = True

    # Whether a resumed run may get other rows, which makes us write only rows that are in the ledger.
    committed_only = False

    @property
    def writer(self) -> Writer:
        assert isinstance(self.operator, Writer)
        return self.operator

    @property
    def deliveries(self) -> list[Delivery] | None:
        return self.state.deliveries

    @property
    def begun(self) -> bool:
        """Whether a checkpoint holds the writer's first state."""
        return self.state.begun

    @property
    def sink(self) -> Sink:
        assert isinstance(self.account.node.step, Sink)
        return self.account.node.step

    @property
    def waits(self) -> bool:
        """Whether its rows were held back."""
        return any(each.waiting for each in self.deliveries or ())

    @cached_property
    def places(self) -> list[Target]:
        return self.sink.locked_places(self.account.node.site, self.account.node.given)

    @cached_property
    def alternates(self) -> bool:
        """Whether it has its target for a batch at a time: several readers of a queue may fill one table."""
        queued = is_fed_by_queue(self.run.graph, self.account.node)
        ongoing = (self.run.endless or queued) and not (self.run.settings.dry or self.sink.needs_end())
        return ongoing and all(each.transactional for each in self.places)

    def has_rows_to_write(self) -> bool:
        return self._available(self.inputs[0]) > 0

    def ready(self, *, alone: bool) -> None:
        self.writer.ready(alone=alone)

    def changes(self) -> list[Change]:
        """What publishing now would do to its targets."""
        node = self.account.node
        if self.sink.target_effect(node.given) not in ("replace", "conclude"):
            return []  # it has done its work already
        found = self.writer.changes()
        unknown = Change(self.sink.destination(node.site), self.account.counts.passed, None)
        return [unknown] if found is None else found

    def is_as_left(self, rows: Iterable[pl.DataFrame]) -> bool:
        """Whether its target is known to have these rows of an earlier run as they were."""
        return self.writer.is_as_left(map(self.masked, rows))

    def hold(self) -> list[Delivery]:
        return self.writer.hold()

    def accept(self) -> list[Delivery]:
        return self.writer.accept()

    def discard(self) -> None:
        self.writer.discard()

    def masked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows as a writer may see them, with no credentials."""
        return self.run.hider.for_output(rows, self.account.node)

    def needs_commit(self) -> bool:
        """Whether rows are waiting that it may write only after a checkpoint."""
        return not self.done and len(self.inputs[0]) > 0 and not self._available(self.inputs[0])

    def deliver(self, deliveries: list[Delivery]) -> None:
        self.state.deliveries = deliveries
        if not any(each.waiting for each in deliveries):
            report_left_overs(self.run.graph, self.account, self.writer.left_over())

    def save(self) -> Any:
        self.state.begun = self.begun or self._operator is not None
        return super().save()

    def _available(self, queue: Queue) -> int:
        if not self.begun:
            return 0
        return queue.committed - queue.head if self.committed_only else len(queue)

    def _process(self, rows: pl.DataFrame, index: int) -> Outcome:
        masked = self.masked(rows)
        with self.run.locks.briefly(self.places) if self.alternates else nullcontext():
            outcome = self.gate.pass_to(lambda new: self.writer.push(new, index), masked)
        if outcome.rows is not None:
            self.account.mark_keys(outcome.rows, stored=True)
            for step in () if self.state.held else self.gate.steps:
                self.run.ledger.put_taken(self.account.node.id, step, self.gate.marks_of(step, outcome.rows))
        if masked is not rows and outcome.rows is not None:
            outcome.rows = rows.filter(pl.col(ROW).is_in(outcome.rows[ROW].implode()))
        return outcome
