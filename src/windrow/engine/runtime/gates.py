"""Sinks that must publish in mid-run, because other steps wait for them."""

from collections.abc import Collection

from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.base import Stage
from windrow.engine.runtime.stages.held import HeldStage
from windrow.engine.runtime.stages.operators import WriterStage


class Gates:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        awaited = {other for stage in plan.stages for other in stage.awaits}
        self.sinks = [each for each in plan.writers() if each in awaited or _stores_first(each)]

    def behind(self, gates: Collection[Stage]) -> set[Stage]:
        """The stages that cannot end before these sinks have published."""
        found: set[Stage] = set()
        stuck = {queue for gate in gates if _stores_first(gate) for queue in gate.outputs}
        for stage in self.plan.stages if gates else ():
            if stuck.intersection(stage.inputs) or any(
                each in gates or each in found for each in stage.awaits
            ):
                found.add(stage)
                stuck.update(stage.outputs)
        return found

    def held_back(self) -> list[WriterStage]:
        return [each for each in self.sinks if each.waits]

    def to_publish(self, due: list[WriterStage]) -> list[WriterStage]:
        """Of the sinks that are `due`, those to publish now: as late as can be, for a whole verdict."""
        gates = [each for each in self.sinks if each in due]
        if not gates:
            return []
        later = self.behind([each for each in self.sinks if each.deliveries is None or each.waits])
        if not (self.plan.run.endless or all(each.done or each in later for each in self.plan.writers())):
            return [each for each in gates if _has_acted(each)]
        if any(each.sink.removes_input() for each in gates):
            return due
        before = {other for each in gates if isinstance(each, HeldStage) for other in each.before}
        return [each for each in due if each in gates or each in before]


def _stores_first(stage: Stage) -> bool:
    return isinstance(stage, HeldStage) and stage.stores_first


def _has_acted(stage: WriterStage) -> bool:
    """Whether its target has changed already, so that waiting would protect nothing."""
    effect = stage.sink.target_effect(stage.account.node.given)
    return not isinstance(stage, HeldStage) and effect not in ("replace", "conclude")
