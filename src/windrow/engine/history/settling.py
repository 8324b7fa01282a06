"""Settling a run that is over: giving up what it staged, or taking what it has."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from msgspec.structs import replace

from windrow.engine.graph.build import Graph, Node, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.holding import held_sinks
from windrow.engine.history import copies
from windrow.engine.history.folders import History
from windrow.engine.history.incremental import KnownKeys
from windrow.engine.history.record import Record, Sequel
from windrow.engine.history.stopping import request_stop
from windrow.engine.history.stored_run import SCRATCH_FOLDER, StoredRun
from windrow.engine.rerun import append_guard
from windrow.engine.runtime.coordinator import Coordinator
from windrow.engine.runtime.execution import open_plan
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.remembering import KEYS_SETTLED, catch_up, remember_keys
from windrow.engine.runtime.stages.base import Settings
from windrow.engine.runtime.stages.held import HeldStage
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.errors import FlowError, WindrowError
from windrow.steps.base import Sink


def graph_as_it_was(history: History, record: Record) -> Graph:
    graph = build_graph(history.flow.with_text(record.source), record.params, history.workspace, record.due)
    with suppress(FlowError):  # its input may be gone, but only its sinks are needed
        check_graph(graph)
    return graph


@contextmanager
def reopened(history: History, run: StoredRun, record: Record) -> Iterator[Plan]:
    """An earlier run's plan, built from the flow as it then was, for looking at or discarding its rows."""
    with open_plan(
        graph_as_it_was(history, record), run, replace(record, publishing=True), Settings()
    ) as plan:
        yield plan


def finish_early_publishing(history: History, run: StoredRun, record: Record) -> None:
    """Finish the sinks that a run had begun to publish on its way, for steps that waited for them."""
    with reopened(history, run, record) as plan:
        coordinator = Coordinator(plan, record, None)
        due = coordinator.due_sinks()
        coordinator.publish([each for each in due if isinstance(each, HeldStage) and each.held.begun])


def sequel_of(history: History, graph: Graph, new: Record) -> Sequel | None:
    """What a new run must not append again, if the run before it was cut short when it had appended some."""
    sinks = [(node, node.step) for node in graph.nodes.values() if isinstance(node.step, Sink)]
    preparing = [(node, step) for node, step in sinks if append_guard.effect_of(node) == "prepare"]
    for run, _ in history.summaries():
        record = run.record()
        if record and (record.finished_late or record.left_rows):
            # Input that was moved away cannot come again, so equal rows are new ones.
            if record.finished and any(step.removes_input() for _, step in sinks):
                return None
            gated = [
                node.id
                for node, step in sinks
                if _may_repeat(graph, node)
                and append_guard.digests_file(run.folder, graph, node).exists()
                and not step.is_empty(node.site)
                and not any(each.may_empty(step.places(node.site), at.site) for at, each in preparing)
            ]
            then, now = record.signature, new.signature
            return Sequel(run.folder.name, gated, (then.inputs, then.params) == (now.inputs, now.params))
        if record and record.finished:
            break
    return None


def _may_repeat(graph: Graph, node: Node) -> bool:
    """Whether only digests can keep a sink from appending again what a run that was cut short has."""
    if node.id in held_sinks(graph):
        return append_guard.appends(node)
    return append_guard.streams(graph, node) and not (
        node.step.stops_early() or KnownKeys(graph).are_kept_for(node)
    )


def _note_left_rows(record: Record, plan: Plan) -> None:
    """Complete the digests of what an unfinished run has appended as it went, for `sequel_of`."""
    run = plan.run
    streaming = [each for each in plan.writers() if each.begun and not isinstance(each, HeldStage)]
    streaming = [each for each in streaming if _may_repeat(run.graph, each.account.node)]
    if record.left_rows or record.rerun or not streaming:
        return
    for stage in (each for each in streaming if each.deliveries is None):
        with suppress(WindrowError):
            assert isinstance(stage.writer, append_guard.GuardedWriter)
            stage.writer.note_rows_ahead()
    # It had yet to come to some of the rows that the run before it had left.
    if sequel := record.sequel:
        folders = (run.folder, run.folder.parent / sequel.appended_from)
        for node in (run.graph.nodes[id] for id in sequel.gated):
            append_guard.add_lacking_digests(
                *(append_guard.digests_file(each, run.graph, node) for each in folders)
            )
    record.left_rows = True
    run.ledger.put_record(record)
    run.ledger.commit()


def is_dropped(plan: Plan, writer: WriterStage) -> bool:
    """Whether a sink does nothing if its run is accepted as it stands: it has no rows, or relies on all."""
    if all(stage.done for stage in plan.stages):
        return False
    final = writer.sink.removes_input() or writer.sink.target_effect(writer.account.node.given) == "conclude"
    return final or not (writer.done or writer.account.counts.passed)


def cut_short(plan: Plan) -> None:
    """End an unfinished run's steps where they are, so that its sinks can publish what they have."""
    unfinished = [stage for stage in plan.stages if not stage.done]
    for stage in unfinished:
        for queue in (queue for queue in stage.inputs if len(queue)):
            stage.account.mark_keys(queue.between(queue.head, queue.tail), stored=False)
    for writer in [each for each in plan.writers() if each.deliveries is None and is_dropped(plan, each)]:
        if writer.begun:
            writer.discard()
        writer.deliver([])
    for stage in unfinished:
        stage.finish()


def supersede(history: History) -> None:
    """Give up the last run if it is unfinished, and remove what it staged. It stays in the history."""
    latest = history.latest()
    if not latest or latest.record.finished:
        return
    run, record = latest
    if run.stop_file.exists():
        request_stop(run.stop_file, "cancelled")  # it is paused no longer
    # Its database may be gone by now, which must not keep the flow from running.
    works = (catch_up, partial(_note_left_rows, record), partial(_give_up, record))
    for work in () if is_foreign(history, run, record) else works:
        with suppress(WindrowError), reopened(history, run, record) as plan:
            work(plan)
    shutil.rmtree(run.folder / SCRATCH_FOLDER, ignore_errors=True)


def drop_waiting(history: History) -> None:
    """Remove what the last run, which has finished, left waiting beside its targets."""
    latest = history.latest()
    if not latest or not latest.record.finished or is_foreign(history, *latest):
        return
    if (info := latest.run.info()) and info.held:
        with suppress(WindrowError), reopened(history, *latest) as plan:  # its database may be gone
            for stage in (each for each in plan.writers() if each.waits):
                stage.discard()


def _give_up(record: Record, plan: Plan) -> None:
    ledger = plan.run.ledger
    if not ledger.get(KEYS_SETTLED):
        remember_keys(plan, record, complete=False)
        ledger.put(KEYS_SETTLED, True)
        ledger.commit()
    for stage in (stage for stage in plan.writers() if stage.begun and stage.deliveries is None):
        # What is staged at a file that another run is writing is that run's by now.
        if plan.run.locks.take_if_free(each for each in stage.places if not each.transactional):
            stage.discard()
    ledger.forget_work()


def is_foreign(history: History, run: StoredRun, record: Record) -> bool:
    """Whether the run is a copy, whose original may yet need what it has staged in their common targets."""
    with suppress(WindrowError):
        return copies.is_copy(run, record, history.workspace) and copies.shares_targets(
            graph_as_it_was(history, record)
        )
    return False
