"""Works out what a pager's button would do, by pressing it in the sandbox."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from windrow.web import urls
from windrow.web.detect.buttons import Button, draws_pager, find_next_button, may_draw_pager
from windrow.web.detect.pager import find_next, same_page
from windrow.web.pages import Page
from windrow.web.scripts.sandbox import Effects, Sandbox

Files = dict[str, str]
FetchFiles = Callable[[], Awaitable[Files]]
# Showing or hiding this many elements is a pager whose records are all in the page already.
_MANY_TOGGLED = 6


class Way(NamedTuple):
    """How to get to the next page."""

    url: str | None  # None if only a browser can press the button
    form: str | None = None
    promised: bool = False
    adds_to_page: bool = False


async def press_button(page: Page, button: Button, fetch_files: FetchFiles) -> Way | None:
    """None on the last page."""
    element = button.element
    may_be_bound = element.tag in ("a", "button") or element.attr("id") or element.attr("class")
    # Bare words, where no page number follows, are how a last page greys its button out.
    if not (button.promised or button.has_own_action or may_be_bound):
        return None
    return await _with_files_if_needed(
        lambda files: _outcome(page, button, Sandbox(page, files).press(element)), fetch_files
    )


async def press_drawn(page: Page, number: int, fetch_files: FetchFiles) -> Way | None:
    """For a page with no pager in its markup: one that its scripts draw, if they do."""

    def attempt(files: Files) -> Way | None:
        sandbox = Sandbox(page, files)
        if sandbox.loading.drew:
            drawn = sandbox.drawn()
            if link := find_next(drawn, page.url):
                return _way_to(link, None, promised=False)
            if button := find_next_button(drawn, page.url, number):
                return _outcome(page, button, sandbox.press(button.element))
        unfinished = sandbox.loading.failed or sandbox.loading.asked
        # Past the first page, the way that led here would have worked again.
        hidden = (
            unfinished
            and number == 1
            and draws_pager(sandbox.drawn() if sandbox.loading.drew else page.document)
        )
        return Way(None) if hidden else None

    return await _with_files_if_needed(attempt, fetch_files) if may_draw_pager(page.document) else None


async def _with_files_if_needed(
    attempt: Callable[[Files], Way | None], fetch_files: FetchFiles
) -> Way | None:
    way = attempt({})
    return attempt(files) if (way is None or way.url is None) and (files := await fetch_files()) else way


def _outcome(page: Page, button: Button, effects: Effects) -> Way | None:
    stuck = Way(None, None, button.promised, button.adds_to_page)
    if effects.request and not effects.failed:
        url, form = effects.request.resolved(page)
        if form is None and same_page(url, page.url):
            # It may have set a cookie first, which only a browser would send.
            return stuck if button.promised else None
        way = _way_to(url, form, button.promised)
        # Another site's form would be sent with whatever credentials that site gets from us.
        elsewhere = way and way.url and form is not None and _host(way.url) != _host(page.url)
        return way if way and not elsewhere else stuck
    # A listener of the whole page, such as one that closes menus, says nothing of this button.
    if effects.asked or (effects.failed and effects.handled):
        return stuck
    if effects.toggled >= _MANY_TOGGLED:
        return None
    unseen_handler = (
        not effects.handled and button.element.tag == "button" and not button.element.closest("[disabled]")
    )
    return stuck if button.promised or (effects.drew and effects.handled) or unseen_handler else None


def _way_to(link: str, form: str | None, promised: bool) -> Way | None:
    try:
        return Way(urls.normalise(link), form, promised)
    except urls.BadUrl:
        return None


def _host(url: str) -> tuple[str, int]:
    origin = urls.origin(url)
    return origin.host, 443 if origin.port == 80 else origin.port
