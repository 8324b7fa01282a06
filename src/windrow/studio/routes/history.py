"""The history and the queue. This is also the HTTP API by which other programs start runs and get rows."""

import threading
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from windrow.api import history, reruns
from windrow.api.checking import check
from windrow.api.run import accept, effect_of_accepting
from windrow.engine.history.accepting import NeedsApproval
from windrow.engine.history.summary import RunInfo
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.language import tr
from windrow.studio.models import Cell, Conflict, Model
from windrow.studio.runs import Run, RunDetail, RunLine, detail_of, is_active, line_of, lines_of
from windrow.studio.state import Current, Studio

router = APIRouter(prefix="/history")
_SHOWN_ROWS = 200
_submitting = threading.Lock()


class Submission(Model):
    flow: str
    params: dict[str, str | int | float | bool] = {}
    full: bool = False  # incremental steps skip nothing
    # A person starts it, who would not want a second run of a flow that is queued or running already.
    interactive: bool = False


class Effect(Model):
    target: str
    destroys: bool
    message: str


class RowDifference(Model):
    same: int
    changed: int
    added: int
    removed: int
    problems: list[str]
    changes: list[dict[str, Cell]]
    added_rows: list[dict[str, Cell]]
    removed_rows: list[dict[str, Cell]]
    refusal: str | None  # why these rows cannot be loaded
    is_latest: bool  # or else its targets may have newer rows


@router.get("")
def list_history(
    studio: Current, flow: str | None = None, limit: Annotated[int, Query(ge=1)] = 200, latest: bool = False
) -> list[RunLine]:
    """Newest first, queued runs included. With `latest`, one for each flow: the running one, or its last."""
    folder = studio.workspace.folder
    path = folder / flow if flow else None
    if latest:
        return [line_of(info) for info in history.latest_runs(path, workspace=folder)[:limit]]
    return lines_of(history.runs(path, limit=limit, workspace=folder), folder)


@router.post("", status_code=202)
def submit_run(studio: Current, request: Submission) -> RunLine:
    """Queue a run of a flow or a job."""
    flow, folder = studio.runnable(request.flow), studio.workspace.folder
    if problems := check(flow, request.params, workspace=folder):
        if request.interactive:  # the editor shows steps, not lines
            raise FlowError(*(f"{each.step}: {each.message}" if each.step else each for each in problems))
        raise FlowError(*map(str, problems))
    with _submitting:
        if request.interactive and is_active(studio, request.flow):
            raise Conflict(tr("This flow is already running.", "此流程正在运行。"))
        by = "" if request.interactive else "api"
        return line_of(history.submit(flow.path, request.params, full=request.full, by=by, workspace=folder))


@router.get("/{id}")
def read_run(studio: Current, run: Run, wait: Annotated[float, Query(ge=0, le=30)] = 0) -> RunDetail:
    """With `wait`, the answer comes once the run has ended, or after that many seconds."""
    folder = studio.workspace.folder
    return detail_of(history.wait(run.id, seconds=wait, workspace=folder) if wait else run, folder)


@router.delete("/{id}")
def remove_run(studio: Current, run: Run) -> None:
    history.remove_run(run.id, workspace=studio.workspace.folder)


@router.post("/{id}/replay")
def replay_run(studio: Current, run: Run) -> RowDifference:
    """What the flow as it is now makes of the run's pages. Nothing is requested or written."""
    flow, folder = studio.runnable(run.flow), studio.workspace.folder
    replayed = reruns.replay(run.id, workspace=folder)
    found = replayed.difference
    return RowDifference(
        same=found.same,
        changed=found.changed,
        added=found.added.height,
        removed=found.removed.height,
        problems=replayed.result.problems + [each.cause for each in replayed.result.failures(3)],
        changes=found.changes.head(_SHOWN_ROWS).cast({"row": str}).to_dicts(),
        added_rows=found.added.head(_SHOWN_ROWS).to_dicts(),
        removed_rows=found.removed.head(_SHOWN_ROWS).to_dicts(),
        refusal=reruns.why_not_load(run.id, found, workspace=folder),
        is_latest=history.locate(flow.path, folder).info.id == run.id,
    )


@router.get("/{id}/effect")
def read_effect(studio: Current, run: Run) -> list[Effect]:
    """What `accept` would do to each target as it is now."""
    changes = effect_of_accepting(_latest_flow(studio, run), workspace=studio.workspace.folder)
    return [Effect(target=each.target, destroys=each.destroys, message=str(each)) for each in changes]


def _latest_flow(studio: Studio, run: RunInfo) -> Flow:
    flow = studio.runnable(run.flow)
    if history.locate(flow.path, studio.workspace.folder).info.id != run.id:
        raise Conflict(tr("A later run has taken its place.", "它已被之后的运行取代。"))
    return flow


@router.post("/{id}/{action}")
def act_on_run(
    studio: Current,
    run: Run,
    action: Literal["pause", "cancel", "resume", "retry", "load", "accept", "repair"],
    yes: bool = False,
) -> RunLine:
    """`retry` and `load`, which loads a replay, answer with the new run.

    Without `yes`, an `accept` that would remove or overwrite rows is refused with 409, and says which.
    """
    folder = studio.workspace.folder
    if action in ("pause", "cancel"):
        (history.pause if action == "pause" else history.cancel)(run.id, workspace=folder)
        return line_of(history.run_info(run.id, workspace=folder))
    studio.runnable(run.flow)
    if action == "repair":
        reruns.repair(run.id, workspace=folder)
    elif action == "accept":
        try:
            accept(_latest_flow(studio, run), yes=yes, workspace=folder)
        except NeedsApproval as error:
            advice = tr("To go ahead, add ?yes=true.", "如确认，请加上 ?yes=true。")
            raise Conflict("\n".join([*map(str, error.changes), advice])) from None
    else:
        return line_of(
            history.submit_again(run.id, "replay" if action == "load" else action, by="api", workspace=folder)
        )
    return line_of(history.run_info(run.id, workspace=folder))
