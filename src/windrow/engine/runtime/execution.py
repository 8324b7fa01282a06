"""One sitting of a run: from its ledger to its result."""

import math
import secrets
import shutil
import signal
import sqlite3
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from polars.exceptions import PanicException

from windrow.engine.audit.drift import Judge
from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.sites import url_secrets
from windrow.engine.history.folders import LEDGER_FILE, PAGES_FOLDER
from windrow.engine.history.incremental import remember_stored
from windrow.engine.history.result import ROWS_FILE, Result, Status
from windrow.engine.history.summary import Doubt, RunInfo, shown_params
from windrow.engine.requests.shared_pace import leave
from windrow.engine.rerun.append_guard import GATE
from windrow.engine.rerun.responses import reused_pages
from windrow.engine.runtime.accounts import Counts
from windrow.engine.runtime.coordinator import Coordinator, Progress, Stopped, explain
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.result_rows import KEEPER, Keep
from windrow.engine.runtime.stages.base import Run, Settings
from windrow.errors import WindrowError
from windrow.flow.full_disk import is_full_disk
from windrow.flow.values import to_wire
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.runtime import Delivery
from windrow.tables.progress import listening
from windrow.web.pages import PageStore

# A flow that has sinks keeps its rows as well, as long as they are no more than this.
KEPT_ROW_BYTES = 32_000_000


def new_record(graph: Graph, settings: Settings) -> dict[str, Any]:
    return {
        "status": "running",
        "started": datetime.now().astimezone().isoformat(),
        "seed": secrets.randbits(32),
        "flow": graph.flow.text,
        "params": shown_params(graph.params),
        "given": to_wire(graph.params),
        "keep_rows": settings.keep_rows,
        "seconds": 0.0,
    }


@contextmanager
def open_plan(graph: Graph, folder: Path, record: dict[str, Any], settings: Settings) -> Iterator[Plan]:
    """The run in `folder` as of its last checkpoint. What is not committed inside the block is dropped."""
    _add_keeper(graph, record["keep_rows"])
    with ExitStack() as stack:
        durable = settings.preview_rows is None and not settings.dry
        ledger = stack.enter_context(closing(Ledger(folder / LEDGER_FILE, durable=durable)))
        saved = ledger.get("checkpoint") or {"pages": [], "warnings": []}
        pages = PageStore(folder / PAGES_FOLDER, *saved["pages"])
        started = datetime.fromisoformat(record["started"])
        run = Run(
            folder.name,
            folder,
            graph,
            ledger,
            settings,
            started,
            record["seed"],
            pages,
            saved["warnings"],
            redo=record.get("redo"),
        )
        stack.callback(_release, run)
        yield stack.enter_context(closing(Plan(run)))


def _release(run: Run) -> None:
    run.past.close()
    leave(run)
    for pool in run.pools.values():
        pool.close()
    with suppress(OSError):  # on a full disk, pages past the checkpoint cannot be flushed
        run.pages.close()


def _add_keeper(graph: Graph, keep_rows: bool | None) -> None:
    assert graph.result
    last = graph.nodes[graph.result.node]
    has_sink = any(isinstance(node.step, Sink) for node in graph.nodes.values())
    most = math.inf if keep_rows or not has_sink else KEPT_ROW_BYTES if keep_rows is None else -1
    step = Keep(most_bytes=most, secrets=url_secrets(graph))
    graph.nodes[KEEPER] = Node(
        KEEPER, KEEPER, step, last.place, last.site, [graph.result], given=[last.columns]
    )


class _Doubting(Coordinator):
    """A doubt holds a result back as a failed row does."""

    judge: Judge | None = None

    def shortfalls(self) -> list[str]:
        return super().shortfalls() + [each.message for each in (self.judge.doubts() if self.judge else ())]


def execute(
    graph: Graph,
    folder: Path,
    record: dict[str, Any],
    settings: Settings,
    progress: Callable[[Progress], None] | None = None,
    earlier: Iterable[tuple[Path, RunInfo]] | None = None,
    info: RunInfo | None = None,
) -> Result:
    """The run is compared with the `earlier` ones, and its own measures go into `info`."""
    assert graph.result
    begun = time.monotonic()
    with open_plan(graph, folder, record, settings) as plan:
        ledger = plan.run.ledger
        coordinator = _Doubting(plan, graph.result.node, progress)
        judge = coordinator.judge = None if earlier is None else Judge(plan, record["signature"], earlier)
        doubts: list[Doubt] = []
        status: Status
        try:
            ledger.put("run", record | {"status": "running"})
            ledger.commit()
            with _stop_on_interrupt(plan.run), listening(coordinator.pulse):
                coordinator.drive()
                for stage in plan.writers():
                    coordinator.publish(stage)
                coordinator.leave_queues()
                if not (settings.dry or plan.run.preview):
                    remember_stored(graph, ledger)
            problems = coordinator.shortfalls() + _held_back(plan)
            if judge and info:
                doubts, info.measures = judge.doubts(), judge.measures()
            status = "incomplete" if problems else "complete"
        except (Stopped, KeyboardInterrupt):
            status, problems = "interrupted", [tr("The run was stopped.", "运行已停止。")]
        except (Exception, PanicException) as error:  # a panic in Polars is no Exception
            status, problems = "failed", [graph.variables.redact(explain(error, coordinator.current))]
            if not (
                isinstance(error, WindrowError | OSError | sqlite3.OperationalError) or is_full_disk(error)
            ):
                _log_fault(folder, graph.variables.redact(traceback.format_exc()), problems)
        record["seconds"] += time.monotonic() - begun
        ledger.rollback()
        result = _result(plan, status, problems, record["seconds"])
        if judge and doubts:
            result.doubts, result.repairs = doubts, judge.repairs(doubts)
            problems += map(str, result.repairs)
        with suppress(sqlite3.OperationalError):  # the disk may be full; the run then counts as interrupted
            ledger.put("run", record | {"status": status, "result": result.to_json()})
            ledger.commit()
            if status in ("complete", "incomplete"):
                _tidy(plan, result)
        return result


def _held_back(plan: Plan) -> list[str]:
    return [
        tr(
            f"{each.target} was left as it was. The new result ({each.rows:,} rows) waits in {each.waiting}.",
            f"{each.target} 保持原样。新的结果（{each.rows:,} 行）暂存于 {each.waiting}。",
        )
        for each in _deliveries(plan)
        if each.waiting
    ]


def _deliveries(plan: Plan) -> list[Delivery]:
    return [each for stage in plan.writers() for each in stage.deliveries or ()]


def _result(plan: Plan, status: Status, problems: list[str], seconds: float) -> Result:
    """As the ledger has it: what came after the last checkpoint of a failed run did not happen."""
    run = plan.run
    assert run.graph.result
    saved = run.ledger.get("checkpoint") or {"accounts": {}, "stages": {}, "pages": [0, 0]}
    steps = {
        id: Counts(**saved["accounts"][id]["counts"]) if id in saved["accounts"] else Counts()
        for id in run.graph.nodes
        if id != KEEPER and not id.startswith(GATE)
    }
    kept, size = (KEEPER in saved["stages"] and saved["stages"][KEEPER]["state"]["operator"]) or (True, 0)
    return Result(
        run_id=run.id,
        status=status,
        seconds=seconds,
        pages=saved["pages"][1],
        rows=steps[run.graph.result.node].emitted,
        failed=sum(counts.failed - counts.routed for counts in steps.values()),
        steps=steps,
        deliveries=_deliveries(plan),
        warnings=run.warnings,
        problems=problems,
        columns=list(run.graph.nodes[run.graph.result.node].columns.names),
        kept_bytes=size if kept else None,
        folder=run.folder,
        reused=reused_pages(run.ledger.db) if run.redo else 0,
    )


def _tidy(plan: Plan, result: Result) -> None:
    plan.run.ledger.forget_work()
    if result.kept_bytes is None:
        (plan.run.folder / ROWS_FILE).unlink(missing_ok=True)
    if not any(each.waiting for each in result.deliveries):
        shutil.rmtree(plan.run.folder / "steps", ignore_errors=True)


def _log_fault(folder: Path, details: str, problems: list[str]) -> None:
    path = folder / "error.txt"
    with suppress(OSError):
        path.write_text(details, encoding="utf-8")
        problems.append(
            tr(f"This is a fault in Windrow. Details: {path}", f"这是 Windrow 自身的错误。详情见 {path}")
        )


@contextmanager
def _stop_on_interrupt(run: Run) -> Iterator[None]:
    """The first Ctrl-C lets the work in flight land; a second does not wait."""

    def stop(number: int, frame: object) -> None:
        if run.stopping:
            raise KeyboardInterrupt
        run.stopping = True
        run.inbox.put(None)

    in_main = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM) if in_main}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
