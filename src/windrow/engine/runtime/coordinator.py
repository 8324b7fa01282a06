"""Advances a plan's stages in turn, and commits their state together."""

import time
from collections import deque
from queue import Empty

from windrow.engine.audit.verdict import Finding
from windrow.engine.history.record import Record
from windrow.engine.history.stopping import STOP_FILE
from windrow.engine.runtime.acknowledging import acknowledgers
from windrow.engine.runtime.checkpoint import ENGINE_STEP
from windrow.engine.runtime.gates import Gates
from windrow.engine.runtime.page_eviction import PageEvictor
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.progress import Progress, Report
from windrow.engine.runtime.publishing import Publisher
from windrow.engine.runtime.stages.base import Stage
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.engine.runtime.stages.source import SourceStage
from windrow.engine.runtime.turns import take_turn, take_turn_at_start
from windrow.errors import WindrowError
from windrow.flow.full_disk import DiskFull, full_disk, is_full_disk
from windrow.language import tr

# Checkpoints take a tenth of the time at most, within these bounds in seconds.
_COMMIT_EVERY = (0.1, 2.0)
# Batches from a file pass in one round, so a checkpoint waits a little rather than copy them.
_PASSING_BYTES = 4 << 20
_PROGRESS_SECONDS = 0.25
_GRACE_SECONDS = 2.0
# A stop waits this long for a step to reach a point at which its state can be saved.
_PATIENCE_SECONDS = 1.0


class Stopped(Exception):
    """The run was asked to stop, and has saved all that it did."""


class Coordinator:
    def __init__(self, plan: Plan, record: Record, report: Report) -> None:
        assert plan.run.graph.result
        self.plan, self.run, self.record, self.report = plan, plan.run, record, report
        self.last = plan.accounts[plan.run.graph.result.node]
        self.publisher = Publisher(plan, record, self.findings)
        self._gates = Gates(plan)
        self._left_out: set[Stage] = set()  # they wait for a sink that was held back
        self._publishing = False
        self.current: Stage | None = None  # the stage at work, for naming the step in an error
        self._readers = {queue: stage for stage in plan.stages for queue in stage.inputs}
        self._awaited = {other for stage in plan.stages for other in stage.awaits}
        self._started = self._committed = time.monotonic()
        self._samples = deque([(self._started, self.run.pages.count or self.last.counts.emitted)], maxlen=20)
        self._interval = _COMMIT_EVERY[0]
        self._dirty = False
        self._acknowledgers = acknowledgers(plan.stages)
        self._evictor = PageEvictor(plan) if self.run.graph.never_ends() and not self.run.preview else None
        self._looked, self._round_began = 0.0, self._started

    def drive(self) -> None:
        """Advance the stages until all are done. Raises Stopped if the run is asked to stop."""
        deadline, stages = None, self.plan.stages
        take_turn_at_start(self.plan)
        self._publish_gates()
        if isinstance(stages[0], SourceStage) and not self._gates.sinks:
            stages[0].read_ahead()
        while not self._has_ended():
            self._round_began = time.monotonic()
            progressed = self._receive(0)
            ready = self._ready_stages()
            if any(isinstance(stage, WriterStage) and not stage.begun for stage in ready):
                self.commit()
            for stage in ready:
                self.current = stage
                progressed |= stage.advance()
            self.current = None
            progressed |= self._publish_gates()
            self._dirty |= progressed
            now = time.monotonic()
            self._look_for_stop(now)
            if self.run.stopping:
                deadline = deadline or now + _GRACE_SECONDS
                if now > deadline or not any(stage.busy() for stage in stages):
                    self.commit()
                    raise Stopped
            if self._commit_due(now, progressed):
                self.commit()
            elif not progressed and ready == self._ready_stages():
                times = [stage.due() for stage in ready] + [now + _COMMIT_EVERY[0]]
                self._dirty |= self._receive(min(filter(None, times)) - now)
            self._report(ready)
        self.commit()

    def pulse(self) -> None:
        """Report progress and heed a stop while a step is at long work, which calls this now and then.

        No checkpoint can be taken there, so a stop drops what came since the last one.
        """
        now = time.monotonic()
        self._look_for_stop(now)
        if now > self._round_began + _PATIENCE_SECONDS:
            if self.run.stopping and not self._publishing:
                raise KeyboardInterrupt
            self._report([], self.current.account.node.id if self.current else None)

    def commit(self) -> None:
        start = time.monotonic()
        self.plan.save()
        self.run.ledger.commit()
        for acknowledger in self._acknowledgers:
            acknowledger.after_commit()
        if self._evictor:
            self._evictor.after_commit()
        self._committed, self._dirty, self.run.wants_commit = time.monotonic(), False, False
        self._interval = min(max(_COMMIT_EVERY[0], 10 * (self._committed - start)), _COMMIT_EVERY[1])

    def due_sinks(self) -> list[WriterStage]:
        return list(filter(self.publisher.is_due, self.plan.writers()))

    def publish(self, stages: list[WriterStage], *, last: bool = False) -> None:
        """Make the sinks ready, then publish or hold back each. Once that has begun, a stop waits for it."""
        take_turn(self.plan, stages)
        for stage in self.publisher.make_ready(stages):
            self.current = stage
            self._look_for_stop(time.monotonic())
        self.current = None
        self.run.ledger.put_record(self.record)
        if last and not self.record.publishing:
            if self.run.stopping and stages:
                raise Stopped
            self.record.publishing = True
            self.run.ledger.put_record(self.record)
            self.commit()
        self._publishing = True
        for stage in self.publisher.publish(stages):
            self.current = stage
            self.run.wants_commit |= time.monotonic() > self._committed + _COMMIT_EVERY[1]
            if self.run.wants_commit:
                self.commit()
            self.pulse()
        self.current, self._publishing = None, False

    def leave_queues(self) -> None:
        """Tell the queue sources that the run is over. Call it once every sink has published."""
        for acknowledger in self._acknowledgers:
            acknowledger.after_publishing()

    def failed_rows(self) -> int:
        return sum(each.counts.unhandled for each in self.plan.accounts.values())

    def findings(self) -> list[Finding]:
        """Why the run is not complete, as far as it has come."""
        found = []
        if failed := self.failed_rows():
            steps = tuple(id for id, each in self.plan.accounts.items() if each.counts.unhandled)
            found.append(Finding("missing", tr(f"{failed:,} row(s) failed.", f"{failed:,} 行失败。"), steps))
        for id, coverage in self.run.ledger.listings.coverage().items():
            found += [Finding("missing", f"{id}: {each}", (id,)) for each in coverage.shortfalls()]
        if self.record.cut_short:
            return [*found, Finding("missing", tr("The run did not reach its end.", "运行未进行到结束。"))]
        for stage in (stage for stage in self.plan.stages if stage.done):
            found += stage.findings()
            for account in stage.accounts:
                counts, step = account.counts, account.node.step
                gave_none = counts.filtered and not counts.emitted
                if (
                    doubt := step.doubt()
                    if gave_none
                    else step.doubt_of_counts(counts.rows_in, counts.counters)
                ):
                    found.append(Finding("missing", f"{account.node.id}: {doubt}", (account.node.id,)))
        return found

    def _look_for_stop(self, now: float) -> None:
        if now > self._looked + _PROGRESS_SECONDS:
            self._looked = now
            if (self.run.folder / STOP_FILE).exists():
                self.run.stopping = True

    def _ready_stages(self) -> list[Stage]:
        """The stages that some sink is waiting on, and that no full queue holds back.

        An input that is not being read holds nothing back: it spills to disk, so a diamond cannot deadlock.
        """
        ready = []
        for stage in reversed(self.plan.stages):
            self.current = stage
            if stage.done or stage in self._left_out:
                for queue in stage.inputs:
                    queue.wanted = False
                continue
            open_outputs = [queue for queue in stage.outputs if not queue.closed]
            runs_unread = self._runs_unread(stage)
            if not (open_outputs or runs_unread):
                stage.finish()
                continue
            wanted = [queue for queue in open_outputs if queue.wanted]
            demanded = (runs_unread or bool(wanted)) and all(map(self._settled, stage.awaits))
            reading = stage.wants() if demanded else None
            for queue in stage.inputs:
                queue.wanted = queue is reading
            if demanded and not any(self._readers[queue].congested(queue) for queue in wanted):
                ready.append(stage)
        self.current = None
        return ready[::-1]

    def _settled(self, stage: Stage) -> bool:
        """Whether the stage has ended and, if it is a sink, has published."""
        return stage.done and not (isinstance(stage, WriterStage) and stage.deliveries is None)

    def _runs_unread(self, stage: Stage) -> bool:
        return stage.runs_unread or stage in self._awaited or not stage.outputs

    def _has_ended(self) -> bool:
        """Stages that are left out stay as they are, as do those that feed them, for `accept` to go on."""
        unfinished = (each for each in self.plan.stages if not (each.done or each in self._left_out))
        return not any(self._runs_unread(each) or not self._left_out for each in unfinished)

    def _publish_gates(self) -> bool:
        """Publish the sinks that other steps wait for if it is time, and tell whether it was."""
        if not self._gates.sinks:
            return False
        if due := self._gates.to_publish(self.due_sinks()):
            self.commit()
            self.publish(due)
        self._left_out = self._gates.behind(self._gates.held_back())
        return bool(due)

    def left_out(self) -> list[str]:
        """A sentence for each sink that was held back, and kept steps from running."""
        found = []
        for gate in self._gates.held_back():
            ids = (
                each.accounts[0].node.id for each in self.plan.stages if each in self._gates.behind([gate])
            )
            name, steps = gate.account.node.id, ", ".join(id for id in ids if not id.startswith(ENGINE_STEP))
            if steps:
                found.append(
                    tr(
                        f"{steps}: Left out, since {name} was held back.",
                        f"{steps}：因 {name} 暂未写入而未运行。",
                    )
                )
        return found

    def _commit_due(self, now: float, progressed: bool) -> bool:
        waiting = [stage for stage in self.plan.writers() if stage.needs_commit() and stage.inputs[0].wanted]
        if self.run.wants_commit or any(stage.inputs[0].full or stage.inputs[0].ended for stage in waiting):
            return True
        if not self._dirty or now < self._committed + self._interval:
            return False
        passing = sum(queue.unsaved_bytes for queue in self._readers) > _PASSING_BYTES
        return not (passing and progressed) or now > self._committed + 2 * _COMMIT_EVERY[1]

    def _receive(self, seconds: float) -> bool:
        """Act on what other threads have sent, waiting that long for the first."""
        received = False
        try:
            while True:
                action = self.run.inbox.get(block=seconds > 0 and not received, timeout=max(seconds, 0))
                received = True
                if action:
                    action()
        except Empty:
            return received

    def _report(self, ready: list[Stage], working: str | None = None) -> None:
        now = time.monotonic()
        if not self.report or now < self._samples[-1][0] + _PROGRESS_SECONDS:
            return
        pages, rows = self.run.pages.count, self.last.counts.emitted
        then, before = self._samples[0]
        self._samples.append((now, pages or rows))
        rate = ((pages or rows) - before) / (now - then)
        waiting = next(
            filter(None, (stage.waiting_for() for stage in reversed(ready) if not stage.done)), None
        )
        if working and self._publishing:
            waiting = tr(f"step {working} to publish its rows", f"步骤 {working} 写入各行")
        elif working:
            waiting = tr(f"step {working}", f"步骤 {working}")
        waiting = self.run.locks.waiting_for or waiting
        self.report(Progress(now - self._started, pages, rows, rate, self.failed_rows(), waiting))


def explain(error: BaseException, stage: Stage | None) -> str:
    """A run's error for its user. Faults of the machine get plain words."""
    text = str(error)
    if is_full_disk(error) and not isinstance(error, DiskFull):
        text = full_disk(error)
    elif not isinstance(error, WindrowError):
        text = f"{type(error).__name__}: {text}"
    return str(stage.account.node.place.problem(text)) if stage else text
