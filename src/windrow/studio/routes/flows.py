"""Flow files, and the steps that they can be made of."""

from typing import Annotated

from fastapi import APIRouter, Query

from windrow.flow import parameter_sets
from windrow.language import language, tr
from windrow.studio.approval import Power
from windrow.studio.catalog import Catalog, catalog
from windrow.studio.editing.chart import Chart
from windrow.studio.editing.destinations import destinations, destinations_of
from windrow.studio.edits import Edit, Port, outlet_at
from windrow.studio.library import Document, FlowFile
from windrow.studio.models import Conflict, Model
from windrow.studio.opening import Questions, questions
from windrow.studio.runs import is_active
from windrow.studio.starters import Start, start_flow
from windrow.studio.state import Current, Studio

router = APIRouter()


class Change(Model):
    version: str  # of the text that the edits were made for
    edits: list[Edit]


class Approval(Model):
    version: str
    powers: list[Power]


class Destination(Model):
    step: int
    is_own: bool  # it writes the same table, and not another branch's


class Title(Model):
    title: str


@router.get("/steps")
def list_steps() -> Catalog:
    return catalog(language.get())


@router.get("/flows")
def list_flows(studio: Current) -> list[FlowFile]:
    return studio.library.files()


@router.post("/flows")
def create_flow(studio: Current, start: Start) -> Document:
    return start_flow(studio, start)


@router.get("/flows/questions")
def ask_before_importing(studio: Current, value: str) -> Questions | None:
    return questions(value, studio.workspace)


@router.get("/flow")
def read_flow(studio: Current, flow: str) -> Document:
    return studio.library.document(studio.library.load(flow))


@router.patch("/flow")
def edit_flow(studio: Current, flow: str, change: Change) -> Document:
    return studio.library.edit(flow, change.version, change.edits)


@router.delete("/flow")
def delete_flow(studio: Current, flow: str) -> None:
    _require_idle(studio, flow)
    studio.library.discard(flow)


@router.post("/flow/approval")
def approve_flow(studio: Current, flow: str, approval: Approval) -> Document:
    return studio.library.document(studio.library.approve(flow, approval.version, approval.powers))


@router.get("/flow/steps")
def copy_steps(studio: Current, flow: str, index: Annotated[list[int], Query()]) -> str:
    return studio.library.copy(flow, index)


@router.get("/flow/destinations")
def list_destinations(studio: Current, flow: str, step: int, output: str = "") -> list[Destination]:
    """All that the flow has, for one who is about to export this output of a step."""
    chart = Chart(studio.library.load(flow).text)
    own = destinations_of(chart, outlet_at(chart, Port(step=step, output=output)))
    return [Destination(step=chart.boxes.index(box), is_own=box in own) for box in destinations(chart)]


@router.post("/flow/copy")
def copy_flow(studio: Current, flow: str, title: Title) -> Document:
    return studio.library.document(studio.library.duplicate(flow, title.title))


@router.post("/flow/name")
def rename_flow(studio: Current, flow: str, title: Title) -> Document:
    """Its runs and its parameter sets go with it."""
    _require_idle(studio, flow)
    return studio.library.document(studio.library.rename(flow, title.title))


@router.get("/flow/parameter-sets")
def read_parameter_sets(studio: Current, flow: str) -> parameter_sets.Sets:
    return parameter_sets.read_sets(studio.workspace, flow)


@router.put("/flow/parameter-sets")
def write_parameter_sets(studio: Current, flow: str, sets: parameter_sets.Sets) -> None:
    parameter_sets.write_sets(studio.workspace, flow, sets)


def _require_idle(studio: Studio, flow: str) -> None:
    if is_active(studio, flow):
        raise Conflict(tr("This flow is running. Stop it first.", "此流程正在运行，请先停止。"))
