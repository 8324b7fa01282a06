"""When a run has its targets to itself."""

from windrow.engine.history.key_doubts import reasons_to_refuse
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.remembering import KEYS_SETTLED
from windrow.engine.runtime.stages.held import HeldStage
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.errors import Refusal


def take_turn_at_start(plan: Plan) -> None:
    """A run that touches its targets only to publish leaves them to others until then."""
    run = plan.run
    stages = [each for each in plan.writers() if not each.alternates]
    waits = any(node.after for node in run.graph.nodes.values())
    if waits or any(
        run.known.are_kept_for(each.account.node) or _needs_it_throughout(each) for each in stages
    ):
        take_turn(plan, stages)
    if not run.preview:
        sinks = [each.account.node for each in plan.writers() if each.alternates]
        run.known.forget_emptied(sinks, lastingly=not run.settings.dry)
        _require_certain_keys(plan)


def _require_certain_keys(plan: Plan) -> None:
    run = plan.run
    if run.settings.full or any(each.begun for each in plan.writers()):
        return
    reason = next(reasons_to_refuse(run.known), None)
    if reason or run.ledger.get(KEYS_SETTLED):
        # A refused run must leave no list behind, or the next one would see no reason.
        run.ledger.put(KEYS_SETTLED, bool(reason))
        run.ledger.commit()
    if reason:
        raise Refusal(reason)


def take_turn(plan: Plan, stages: list[WriterStage]) -> None:
    """Have these sinks' targets from now on, and see which have been emptied."""
    run = plan.run
    if run.preview:
        return
    if not run.settings.dry:
        run.locks.take((target for each in stages for target in each.places), endless=run.endless)
    run.known.refresh()
    run.known.forget_emptied([each.account.node for each in stages], lastingly=not run.settings.dry)


def _needs_it_throughout(stage: WriterStage) -> bool:
    if isinstance(stage, HeldStage):
        return stage.stores_first
    if stage.sink.target_effect(stage.account.node.given) == "conclude":
        return False
    # A table's new rows are staged under the run's own name.
    return any(not (stage.sink.needs_end() and each.transactional) for each in stage.places)
