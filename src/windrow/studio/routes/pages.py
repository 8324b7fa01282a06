"""Kept pages: showing them, and making selectors from what is pointed at."""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from windrow.engine.history.folders import History
from windrow.engine.history.stored_run import PAGES_FOLDER
from windrow.errors import WindrowError
from windrow.flow.params import Variables
from windrow.language import tr
from windrow.studio import picking, pointing
from windrow.studio.approval import powers
from windrow.studio.details import Reading, reader_for
from windrow.studio.edits import NewStep
from windrow.studio.models import Missing, Origin
from windrow.studio.next_button import leads_on
from windrow.studio.page_assets import proxies_of
from windrow.studio.page_view import Matches, PageContent, View, view_of
from windrow.studio.refining import refined
from windrow.studio.searching import Search, search_by
from windrow.studio.site_count import SiteCount, site_count
from windrow.studio.spots import Spot, spot_of
from windrow.studio.state import Current
from windrow.web.detect.examples import find_text
from windrow.web.detect.lists import is_json

_MOST_PAGES = 30

router = APIRouter(prefix="/page")


def _view(studio: Current, page: str, flow: str) -> View:
    id, _, reference = page.partition(":")
    run = History(studio.library.load(flow), studio.workspace).find(id) if id else None
    if run or not id:
        with suppress(ValueError, struct.error):
            return view_of(run.folder / PAGES_FOLDER if run else studio.previewer.pages, int(reference))
    raise Missing(tr("This page is no longer kept.", "该页面已不再保留。"))


Shown = Annotated[View, Depends(_view)]


def _views(studio: Current, flow: str, page: Annotated[list[str], Query()]) -> list[View]:
    return [_view(studio, each, flow) for each in page[:_MOST_PAGES]]


Sampled = Annotated[list[View], Depends(_views)]
Names = Annotated[list[str], Query(default_factory=list)]


def _redactor(studio: Current, flow: str) -> Callable[[str], str]:
    """Hides the flow's secrets, which a page's address may hold."""
    variables = Variables({}, studio.workspace)
    for power in powers(studio.library.load(flow)):
        if power.kind == "secret":
            with suppress(WindrowError):
                variables.expand(f"${{{power.text}}}")
    return variables.redact


@router.get("")
def read_page(studio: Current, flow: str, view: Shown) -> PageContent:
    loaded = studio.library.load(flow)
    proxies = proxies_of(loaded, studio.workspace)
    content = view.content([] if proxies and studio.library.approvals.pending(loaded) else proxies)
    content.url = _redactor(studio, flow)(content.url)
    return content


@router.get("/lists")
def detect_lists(views: Sampled, taken: Names, each: str | None = None) -> picking.Detection:
    """Of the first page that tells."""
    found = picking.detect(picking.telling_view(views) if views[1:] else views[0], taken, each)
    found.has_next |= any(leads_on(view.page) for view in views[1:] if not is_json(view.page))
    return found


@router.post("/details")
def detect_details(views: Sampled, taken: list[str], reading: Reading = "labels") -> NewStep | None:
    return reader_for([view.page for view in views], taken, reading)


@router.post("/search")
def plan_search(
    studio: Current,
    flow: str,
    view: Shown,
    box: int,
    column: str,
    values: dict[int, str],
    in_browser: bool = False,
) -> Search:
    search = search_by(view, view.element(box), column, values, in_browser=in_browser)
    if _redactor(studio, flow)(written := search.model_dump_json(exclude={"fields"})) != written:
        raise WindrowError(
            tr(
                "This search would write a secret into the flow. Fill in its fetch step by hand.",
                "这个搜索会把流程的密钥明文写入流程文件。请手动填写抓取步骤。",
            )
        )
    return search


@router.post("/refine")
def refine_fields(views: Sampled, selection: picking.Selection) -> dict[str, str]:
    pages = [view.page for view in views]
    if not selection.each or any(map(is_json, pages)):
        return selection.fields
    return refined(pages, selection.each, selection.fields)


@router.get("/count")
def count_records(views: Sampled, each: str, total: str = "auto") -> SiteCount | None:
    return site_count([view.page for view in views], each, total)


@router.post("/spot")
def find_spot(studio: Current, flow: str, origin: Origin) -> Spot:
    return spot_of(_view(studio, origin.page, flow), origin)


@router.get("/paging")
def detect_paging(view: Shown, url: str) -> dict[str, Any] | None:
    return picking.numbered_paging(view, url)


@router.get("/text")
def search_page(view: Shown, text: str) -> list[int]:
    places = find_text(view.page, text, most=50)
    seen = (place.element for place in places if not place.element.closest("head, script, style"))
    return sorted({view.numbers[element] for element in seen})


@router.post("/matches")
def match_selectors(view: Shown, selection: picking.Selection) -> Matches:
    return view.matches(selection.each, selection.fields)


@router.post("/pick")
def pick_element(studio: Current, flow: str, view: Shown, pick: pointing.Pick) -> pointing.Picked:
    others = {}
    for page in list(dict.fromkeys([*(click.page for click in pick.earlier), *pick.pages]))[:_MOST_PAGES]:
        with suppress(Missing):
            others[page] = _view(studio, page, flow)
    return pointing.pick(view, pick, {page: each for page, each in others.items() if not is_json(each.page)})
