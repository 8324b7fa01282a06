"""Tells a queue source which of its rows have reached the sinks.

A checkpoint is not enough: its rows may still wait in the ledger, which is dropped if the user starts over.
So a marker follows them from stage to stage, and the source hears of it once it has passed the last.
"""

from typing import Any

from windrow.engine.runtime.markers import Marker
from windrow.engine.runtime.stages.base import Stage
from windrow.engine.runtime.stages.operators import OperatorStage, WriterStage
from windrow.steps.queue_source import QueueSource


class Acknowledger:
    def __init__(self, source: Stage, stages: list[Stage]) -> None:
        assert isinstance(source.account.node.step, QueueSource)
        self.source, self.step = source, source.account.node.step
        self.context = source.run.context(source.account)
        self.below: list[Stage] = []
        queues = set(source.outputs)
        for stage in stages:
            if queues.intersection(stage.inputs):
                self.below.append(stage)
                queues.update(stage.outputs)
        self._only_at_end = not any(isinstance(each, WriterStage) for each in self.below) or any(
            account.node.step.needs_end() for each in self.below for account in each.accounts
        )
        self._marker: Marker | None = None
        self._acknowledged: Any = None

    def after_commit(self) -> None:
        if self._only_at_end or not self._is_used(self.source):
            return
        while self._acknowledged != self.source.state:
            self._marker = self._marker or Marker(self.source.state, list(self.below))
            if not self._marker.has_passed_all():
                return
            self.step.acknowledge(self.context, self._marker.cursor)
            self._acknowledged, self._marker = self._marker.cursor, None

    def after_publishing(self) -> None:
        read = self.source.account.counts.emitted
        used = read if self._is_used(self.source) else self._rows_until_stop()
        self.step.leave(self.context, self.source.state, read - used)

    def _is_used(self, stage: Stage) -> bool:
        """Whether a stage's rows can reach a sink, or the end, past no step that has stopped reading."""
        readers = (each for each in self.below if set(each.inputs) & set(stage.outputs))
        return any(
            not _stopped_early(each)
            and (isinstance(each, WriterStage) or not each.outputs or self._is_used(each))
            for each in readers
        )

    def _rows_until_stop(self) -> int:
        """How many rows were needed before a step stopped early. In doubt none: better twice than never."""
        for stage in self.below:
            if isinstance(stage, OperatorStage) and stage.state.stop:
                first = [stage.account, *stage.feeders][-1].node
                if [link.node for link in first.inputs] == [self.source.account.node.id]:
                    return stage.state.stop.get(first.id) or 0
        return 0


def acknowledgers(stages: list[Stage]) -> list[Acknowledger]:
    sources = (each for each in stages if isinstance(each.accounts[0].node.step, QueueSource))
    return [Acknowledger(each, stages) for each in sources if not (each.run.preview or each.run.settings.dry)]


def _stopped_early(stage: Stage) -> bool:
    if isinstance(stage, OperatorStage):
        return stage.done and not all(stage.ended)
    return stage.done and stage.accounts[0].counts.rows_in < stage.inputs[0].tail
