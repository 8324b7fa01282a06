"""A Transform whose batches go to worker processes, and come back in order."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from msgspec import msgpack

from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run, Stage
from windrow.engine.workers import transform_job
from windrow.engine.workers.pool import Order
from windrow.language import tr
from windrow.steps.base import Transform

_UNIT_SECONDS = 0.3
_MOST_ROWS = 50_000


@dataclass
class _Sent:
    height: int
    answer: transform_job.Answer | None = None


class BatchStage(Stage):
    def __init__(self, run: Run, accounts: list[Account], inputs: list[Queue], saved: Any) -> None:
        super().__init__(run, accounts, inputs, saved)
        node = self.account.node
        assert isinstance(node.step, Transform)
        self.context = run.context(self.account)
        self.job = transform_job.describe(node.name, node.options | node.implied, self.context)
        self.pool = run.pool("apply")
        self.window = 1 if node.step.carries_state() else 2 * self.pool.size
        self.sent: deque[_Sent] = deque()
        self.rows = 4  # per unit; grows until a unit takes _UNIT_SECONDS
        if not self.done:
            self.pool.warm()

    def advance(self) -> bool:
        (queue,) = self.inputs
        if queue.drained:
            self.complete()
            return True
        return self._accept(queue) | self._send(queue)

    def busy(self) -> bool:
        return not self.done and any(each.answer is None for each in self.sent)

    def waiting_for(self) -> str | None:
        return tr(f"step {self.account.node.id}", f"步骤 {self.account.node.id}") if self.sent else None

    def _accept(self, queue: Queue) -> bool:
        answer = self.sent[0].answer if self.sent else None
        if answer is None:
            return False
        height = self.sent.popleft().height
        outcome = answer.outcome(self.context)
        self.account.counts.seconds += answer.seconds
        self.account.settle(height, outcome)
        queue.release(queue.head + height)
        self.state = outcome.state
        fitting = int(height * _UNIT_SECONDS / max(answer.seconds, 1e-6))
        self.rows = max(1, min(fitting, self.rows * 8, _MOST_ROWS))
        return True

    def _send(self, queue: Queue) -> bool:
        start = queue.head + sum(each.height for each in self.sent)
        if start == queue.tail or len(self.sent) >= self.window or self.run.stopping:
            return False
        most = min(self.rows, self.run.settings.batch_rows, self.run.settings.preview_rows or _MOST_ROWS)
        rows = self.account.admit(queue.peek(start, start + most), start)
        sent, payload = _Sent(rows.height), transform_job.request(rows, self.state)

        def accept(body: bytes, worker: object) -> None:
            sent.answer = msgpack.decode(body, type=transform_job.Answer)

        self.sent.append(sent)
        self.pool.submit(Order(self.job, payload, accept))
        return True
