"""The rows at a step, and where a cell came from."""

from fastapi import APIRouter, Response

from windrow.engine.requests.page_cache import clear_page_cache
from windrow.language import language
from windrow.studio.preview.models import CellHistory, Preview, PreviewRequest
from windrow.studio.preview.orders import Order
from windrow.studio.state import Current, Studio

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


@router.delete("")
def cancel_preview(studio: Current, flow: str) -> None:
    studio.previewer.cancel(studio.library.load(flow).path, "user")


def _answer(studio: Studio, request: PreviewRequest, cell: tuple[int, str] | None, forget: bool) -> Response:
    order = Order(studio.library.approved(request.flow), request, language.get(), cell, forget)
    return Response(studio.previewer.ask(order), media_type="application/json")
