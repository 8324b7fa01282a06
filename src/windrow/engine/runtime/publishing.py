"""Putting a run's rows in place, or holding them back, by its verdict.

All sinks are made ready first. From then on there is no way back: whatever ends the process, the next one
that works on the flow finishes what was begun.
"""

from collections.abc import Callable, Iterator
from typing import Literal

from windrow.engine.audit.verdict import Finding, verdict_of
from windrow.engine.graph.build import Node
from windrow.engine.graph.holding import concluding_step
from windrow.engine.graph.mirroring import followers_of_changes
from windrow.engine.history.record import Record
from windrow.engine.rerun.overwriting import objections
from windrow.engine.runtime.inbox import Inbox
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.held import HeldStage
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.language import tr

# "if new": only where there is no old target to lose.
Decision = Literal["publish", "if new", "hold"]


class Publisher:
    def __init__(self, plan: Plan, record: Record, findings: Callable[[], list[Finding]]) -> None:
        self.plan, self.record, self.findings = plan, record, findings
        self.graph, self.inbox = plan.run.graph, Inbox(plan)
        self._followers = followers_of_changes(self.graph)

    def is_due(self, stage: WriterStage) -> bool:
        return stage.done and (stage.deliveries is None or (self.record.accepted and stage.waits))

    def make_ready(self, stages: list[WriterStage]) -> Iterator[WriterStage]:
        """Find what would stop a sink, before any has changed its target. Yields each before its turn."""
        yield from self._survey() if stages else ()
        found: list[str] = []
        for stage in stages:
            if self._decide(stage)[0] == "publish":
                yield stage
                if self.record.finished_late and isinstance(stage, HeldStage):
                    stage.start_over_if_emptied()
                stage.ready(alone=len(stages) == 1)
                rerun = self.record.rerun
                if rerun and rerun.action == "replay" and not (rerun.confirmed or self._is_settled(stage)):
                    found += objections(stage, rerun)
        self.record.objections += found

    def _survey(self) -> Iterator[WriterStage]:
        """What one sink would remove bears on the verdict of all, also of those that publish before it."""
        for stage in filter(self.is_due, self.plan.writers()):
            if isinstance(stage, HeldStage) and not stage.held.begun:
                yield stage
                stage.survey()
                if self.record.cut_short and stage.sink.removes_absent():
                    stage.writer.spare()

    def publish(self, stages: list[WriterStage]) -> Iterator[WriterStage]:
        """Yields the stage at work, wherever a checkpoint may be taken."""
        for stage in sorted(stages, key=_turn):
            yield stage
            decision, reason = self._decide(stage)
            if decision == "hold":
                deliveries = stage.hold()
            else:
                if isinstance(stage, HeldStage):
                    self.inbox.prepare(stage)
                    yield from (stage for _ in stage.load())
                complete = decision == "publish"
                deliveries = stage.accept() if stage.waits else stage.writer.publish(complete=complete)
                # That nothing changed is a result too.
                if (
                    complete
                    and stage.account.node.id in self._followers
                    and any(each.waiting for each in deliveries)
                ):
                    deliveries = stage.accept()
            stage.deliver([each.because(reason) for each in deliveries])
            self.plan.run.wants_commit = True
            yield stage

    def _is_settled(self, stage: WriterStage) -> bool:
        """Whether it is too late to ask."""
        return (
            self.record.accepted
            or self.record.publishing
            or (isinstance(stage, HeldStage) and stage.held.begun)
        )

    def _findings_for(self, sink: Node) -> list[Finding]:
        """What another sink changed is whole, whatever rows that one was missing."""
        if sink.id not in self._followers:
            return self.findings()
        changer = self.graph.nodes[self._followers[sink.id]]
        before = {each.id for each in (changer, *self.graph.ancestors(changer))}
        return [each for each in self.findings() if not (each.steps and before.issuperset(each.steps))]

    def _decide(self, stage: WriterStage) -> tuple[Decision, str]:
        """What a sink may do, and why it may not publish."""
        if self.record.accepted or (isinstance(stage, HeldStage) and stage.held.begun):
            return "publish", ""
        if self.record.objections:
            return "hold", tr("the replay would remove or overwrite rows", "重放会删除或覆盖现有的行")
        node = stage.account.node
        findings = self._findings_for(node)
        if verdict_of(findings) == "wrong":
            return "hold", tr("the new rows may be wrong", "新的行可能有误")
        for finding in findings:
            if concluder := concluding_step(self.graph, node, finding.steps):
                return "hold", tr(
                    f'rows are missing, and "{concluder.id}" needs them all to be right',
                    f"有行缺失，而“{concluder.id}”须有全部的行才能算对",
                )
        missing = tr("rows are missing", "有行缺失")
        # Changes that a table has published would not come again, so their digest waits for no other sink.
        comes_last = stage.sink.removes_input() or (stage.sink.announces() and node.id not in self._followers)
        if comes_last and any(other.waits for other in self.plan.writers() if other is not stage):
            return "hold", tr("the rows were not all published", "各行尚未全部写入")
        if stage.sink.removes_input():
            # A row that failed on its own way here keeps just its file. One on another branch keeps all.
            before = {each.id for each in self.graph.ancestors(node)}
            if any(not before.issuperset(each.steps or ()) for each in findings):
                return "hold", missing
        if findings and isinstance(stage, HeldStage) and stage.held.removal and stage.held.removal.had:
            return "hold", missing
        if findings and not (isinstance(stage, HeldStage) or stage.sink.announces()):
            return "if new", missing
        return "publish", tr("there are no new rows", "本次没有任何行")


def _turn(stage: WriterStage) -> int:
    """Sinks that may yet refuse rows go first, since that bears on the rest. Input is removed last."""
    if stage.sink.removes_input():
        return 3
    return 2 if stage.sink.announces() else 0 if isinstance(stage, HeldStage) else 1
