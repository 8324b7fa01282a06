"""Making the keys of a run's stored rows known to later runs, target by target."""

from collections.abc import Iterable, Iterator

import orjson

from windrow.engine.history.key_owners import Keeper
from windrow.engine.history.key_store import ListUpdate
from windrow.engine.history.record import Record
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.base import BOOKMARK, MET, Stage
from windrow.engine.runtime.stages.held import HeldStage
from windrow.engine.runtime.stages.key_gate import marks_into
from windrow.engine.runtime.stages.operators import OperatorStage, WriterStage
from windrow.tables.frames import KNOWN

# Noted in the ledger of a run that was given up, before the rows that waited in it are removed.
KEYS_SETTLED = "keys settled"


def remember_keys(plan: Plan, record: Record, *, complete: bool) -> None:
    """Safe to repeat, and right also for a run that did not end."""
    # Then no row of any key is still on its way.
    ended = all(stage.done for stage in plan.stages) and not record.cut_short
    run, ledger = plan.run, plan.run.ledger
    writers = {stage.account.node.id: stage for stage in plan.writers()}
    # A row that went to a file of rejects may be mended, and must not lie behind the point of stopping then.
    complete &= not any(each.gives_up_routed and each.counts.routed for each in plan.accounts.values())
    run.known.refresh()
    for memory in run.known.memories():
        step = memory.keeper.node.id
        stages = [writers[sink.id] for sink in memory.keeper.sinks]
        stored = [each for each in stages if _has_stored(each)]
        with memory.updating() as update:
            if ended and stored == stages:
                update.add((key, version, 0) for key, version in ledger.stored_marks(step))
                if complete:
                    update.add((*pair, False) for pair in ledger.stored_marks(step + BOOKMARK))
            for stage in stored:
                _add_taken(update, plan, stage, step, all_keys=not ended and stored == stages)
            if stored == stages and all(each.done for each in stages) and not record.cut_short:
                _add_totalled(update, plan, memory.keeper)
            update.add((key, None, complete) for key, _ in ledger.stored_marks(step + MET))
        had_rows = any(each.account.counts.passed for each in stored)
        filled = had_rows or not stages[0].sink.is_empty(stages[0].account.node.site)
        memory.note_run(run.started.timestamp(), filled=filled)
    run.known.refresh()


def catch_up(plan: Plan) -> None:
    """Bring an unfinished run's notes level with the sinks that wrote as they went.

    Those may be ahead of the checkpoint, but only by rows that wait in it. So they are given these.
    """
    run = plan.run
    for stage in () if run.ledger.get(KEYS_SETTLED) else plan.writers():
        node = stage.account.node
        if isinstance(stage, HeldStage) or not (stage.begun and run.known.are_kept_for(node)):
            continue
        run.locks.take(stage.places)
        # Of a target that is empty, nothing arrived or all was removed.
        if stage.sink.is_empty(node.site):
            run.ledger.drop_taken(node.id)
        else:
            while not stage.done and stage.has_rows_to_write():
                stage.advance()
        plan.save()
        run.ledger.commit()


def _has_stored(stage: WriterStage) -> bool:
    return not stage.waits and (stage.deliveries is not None or not isinstance(stage, HeldStage))


def _add_taken(update: ListUpdate, plan: Plan, stage: WriterStage, step: str, *, all_keys: bool) -> None:
    """Note a sink's rows of the keys that it has only in part; with `all_keys`, the whole keys too."""
    unfinished = plan.run.ledger.failed_marks(step)
    if all_keys:
        unfinished |= _marks_under_way(plan, stage, step)
    elif not unfinished:
        return
    for taken in _taken(stage, step):
        update.add_parts((mark, digest) for mark, digest in taken if digest and mark in unfinished)
        if all_keys:
            update.add((*orjson.loads(mark), False) for mark, _ in taken if mark not in unfinished)


def _add_totalled(update: ListUpdate, plan: Plan, keeper: Keeper) -> None:
    """Note the rows that went into the totals which a target now has."""
    ledger, step = plan.run.ledger, keeper.node.id
    for total in keeper.totals:
        unfinished, name = ledger.failed_marks(step), marks_into(total, step)
        update.add_parts(each for each in ledger.stored_marks(name) if each[0] in unfinished)
        marks = (mark for mark, _ in ledger.stored_marks(name) if mark not in unfinished)
        update.add((*orjson.loads(mark), False) for mark in marks)


def _taken(stage: WriterStage, step: str) -> Iterable[list[tuple[str, str]]]:
    if isinstance(stage, HeldStage):
        return (stage.gate.marks_of(step, stage.masked(rows)) for rows in stage.stored_rows())
    return stage.run.ledger.taken(stage.account.node.id, step)


def _marks_under_way(plan: Plan, sink: WriterStage, step: str) -> set[str]:
    """Those of rows between the step and the sink when the run ended."""
    graph = plan.run.graph
    line = [*graph.ancestors(sink.account.node), sink.account.node]
    between = {node.id for node in line if any(each.id == step for each in graph.ancestors(node))}
    stages = [each for each in plan.stages if any(account.node.id in between for account in each.accounts)]
    marks = {mark for stage in stages for mark in _queued(stage, step)}
    # A step with state may hold rows too. They keep their order, so only the last key can be divided.
    multiplied = any(plan.accounts[id].counts.emitted > plan.accounts[id].counts.passed for id in between)
    if multiplied and any(type(each) is OperatorStage for each in stages):
        last = [taken[-1][0] for taken in _taken(sink, step) if taken]
        marks.update(last[-1:])
    return marks


def _queued(stage: Stage, step: str) -> Iterator[str]:
    for queue in (queue for queue in stage.inputs if len(queue)):
        rows = queue.between(queue.head, queue.tail)
        yield from rows[KNOWN + step].drop_nulls() if KNOWN + step in rows.columns else ()
