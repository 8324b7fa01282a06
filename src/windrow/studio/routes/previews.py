"""The rows at a step, where a cell came from, and what cleaning needs to know of all rows."""

from fastapi import APIRouter, Response

from windrow.engine.requests.page_cache import clear_page_cache
from windrow.errors import WindrowError
from windrow.language import language, tr
from windrow.studio.cells import Kind
from windrow.studio.edits import Export
from windrow.studio.preview.models import (
    CellChange,
    CellHistory,
    Corrected,
    Digits,
    DigitsQuestion,
    Forecast,
    Preview,
    PreviewRequest,
    Question,
    Similar,
    SimilarQuestion,
)
from windrow.studio.preview.orders import Order
from windrow.studio.state import Current, Studio
from windrow.tables.values.work import BadValue

router = APIRouter(prefix="/preview")


@router.post("", response_model=Preview)
def preview(
    studio: Current, request: PreviewRequest, recompute: bool = False, refetch: bool = False
) -> Response:
    """`recompute` reads the sources and runs each step anew. `refetch` also forgets the fetched pages."""
    if refetch:
        clear_page_cache(studio.workspace)
    return _answer(studio, request, None, recompute or refetch)


@router.post("/cell", response_model=CellHistory)
def cell_history(studio: Current, request: PreviewRequest, row: int, column: str) -> Response:
    return _answer(studio, request, (row, column), False)


@router.post("/similar", response_model=Similar)
def similar_values(studio: Current, request: PreviewRequest, question: SimilarQuestion) -> Response:
    return _ask(studio, request, question)


@router.post("/digits", response_model=Digits)
def digits_needed(studio: Current, request: PreviewRequest, question: DigitsQuestion) -> Response:
    return _ask(studio, request, question)


@router.post("/correction", response_model=Corrected)
def correction(studio: Current, request: PreviewRequest, question: CellChange) -> Response:
    return _ask(studio, request, question)


@router.post("/export", response_model=Forecast)
def forecast_export(studio: Current, request: PreviewRequest, export: Export) -> Response:
    order = Order(studio.library.approved(request.flow), request, language.get(), export=export)
    return Response(studio.previewer.ask(order), media_type="application/json")


@router.get("/bound")
def check_bound(kind: Kind, text: str) -> None:
    """Refuses a value with which a column of this kind cannot be compared."""
    from windrow.tables.values.typed import read_bound, read_days, read_number

    try:
        {"number": read_number, "date": read_days}.get(kind, read_bound)(text)
    except BadValue as fault:
        raise WindrowError(tr(f'"{text}" {fault}', f"“{text}”{fault}")) from None


@router.delete("")
def cancel_preview(studio: Current, flow: str, tab: str | None = None) -> None:
    studio.previewer.cancel(studio.library.load(flow).path, tab, "user")


def _ask(studio: Studio, request: PreviewRequest, question: Question) -> Response:
    order = Order(studio.library.approved(request.flow), request, language.get(), question=question)
    return Response(studio.previewer.ask(order), media_type="application/json")


def _answer(studio: Studio, request: PreviewRequest, cell: tuple[int, str] | None, forget: bool) -> Response:
    order = Order(studio.library.approved(request.flow), request, language.get(), cell, forget)
    return Response(studio.previewer.ask(order), media_type="application/json")
