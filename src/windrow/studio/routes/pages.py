"""Kept pages: showing them, and making selectors from what is pointed at."""

import struct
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
from windrow.studio.details import Readers, readers_for
from windrow.studio.models import Missing
from windrow.studio.page_assets import proxies_of
from windrow.studio.page_view import Matches, PageContent, View, view_of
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


@router.get("")
def read_page(studio: Current, flow: str, view: Shown) -> PageContent:
    variables, loaded = Variables({}, studio.workspace), studio.library.load(flow)
    for power in powers(loaded):
        if power.kind == "secret":
            with suppress(WindrowError):
                variables.expand(f"${{{power.text}}}")
    proxies = proxies_of(loaded, studio.workspace)
    content = view.content([] if proxies and studio.library.approvals.pending(loaded) else proxies)
    content.url = variables.redact(content.url)
    return content


@router.get("/lists")
def detect_lists(view: Shown) -> picking.Detection:
    return picking.detect(view)


@router.post("/details")
def detect_details(
    studio: Current, flow: str, page: Annotated[list[str], Query()], taken: list[str]
) -> Readers:
    return readers_for([_view(studio, each, flow).page for each in page], taken)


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
