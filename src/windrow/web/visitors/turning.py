"""Pagers whose next button is no link: turned over plain HTTP where that can be, else by the browser."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from windrow.language import tr
from windrow.web.failure import FetchFailure
from windrow.web.http.request import Request
from windrow.web.messages import FetchSpec, Task, Turn
from windrow.web.pages import Page
from windrow.web.parse import html
from windrow.web.parse.paging import Pager, digest

if TYPE_CHECKING:  # a crawl that only follows links loads neither
    from windrow.web.detect.buttons import Button
    from windrow.web.scripts.turns import Way

# In a task's values: how often a browser clicks the next button after opening the task's address.
CLICKS = "\0clicks"
# In a page's notes: where its button leads.
WAY = "way"


def clicks_of(task: Task) -> int:
    return int((task.values or {}).get(CLICKS, 0))


def is_past_end(task: Task) -> bool:
    """Whether the pages so far show that a button which could not be pressed has no page to lead to."""
    trail = task.trail
    if trail is None or (task.turn and task.turn.promised):
        return False
    return trail.has_all or (trail.ends_short and not trail.lacks_some)


def turned(request: Request, turn: Turn) -> Request:
    """The request that the button makes, with the headers of the flow's own."""
    request = request.for_link()
    headers = {"referer": turn.referer} | request.headers
    if turn.form is None:
        return replace(request, headers=headers)
    headers["content-type"] = "application/x-www-form-urlencoded"
    return replace(request, method="POST", headers=headers, body=turn.form.encode())


def cannot_turn(reason: str) -> FetchFailure:
    return FetchFailure(
        tr(
            f"the list has a next page, which could not be reached: {reason}",
            f"列表还有下一页，但无法翻页：{reason}",
        )
    )


def require_progress(task: Task) -> None:
    """For a page that repeats an earlier one. Raises FetchFailure if the pager showed a further page."""
    if task.turn and task.turn.promised:
        raise cannot_turn(
            tr(
                'its button gave the same records again. Try "browse", or: windrow discover',
                "点击按钮后得到的仍是相同的记录。可改用“browse”，或运行 windrow discover",
            )
        )


class ButtonFinder(Pager):
    """What `fetch` and `browse` share."""

    def identity(self, page: Page, rows: list[list[Any]] | None) -> int:
        return digest(rows or html.all_text(page.document))

    def button(self, document: html.Document, url: str, number: int) -> "Button | None":
        from windrow.web.detect.buttons import Button, find_next_button, shows_later_page

        if self.selector is None:
            return find_next_button(document, url, number)
        found = (node for node in self.selector.nodes(document) if isinstance(node, html.Element))
        if (element := next(found, None)) is None or _is_disabled(element):
            return None
        inner = None if element.closest("a, button") else element.select_one("a, button, input, [onclick]")
        return Button(inner or element, shows_later_page(document, url))


def _is_disabled(button: html.Element) -> bool:
    for each in (button, button.parent):
        if isinstance(each, html.Element):
            # "disabled:opacity-50" only says how it would look.
            marked = any(name.endswith("disabled") for name in (each.attr("class") or "").lower().split())
            if marked or each.matches("[disabled], [aria-disabled=true]"):
                return True
    return False


class PressingPager(ButtonFinder):
    """Follows `next` links and, where a page has none, presses its button."""

    def __init__(self, spec: FetchSpec, files: Callable[[Task, Page], Awaitable[dict[str, str]]]) -> None:
        super().__init__(spec)
        self._files = files
        self._prepared: tuple[Page, Task | str, bool] | None = None  # its successor; whether buttons turn it

    async def prepare(self, task: Task, page: Page) -> None:
        """Work out the page's successor, which may take requests for its scripts. Raises FetchFailure."""
        if page.status >= 300 or (self.spec.next or "").startswith("$"):
            return
        following = super().successor(task, page)
        if isinstance(following, str) and following != "loop" and (way := await self._way(task, page)):
            following = self._task(task, page, way)
        self._prepared = page, following, bool(task.turn or (isinstance(following, Task) and following.turn))

    def successor(self, task: Task, page: Page) -> Task | str:
        return (
            self._prepared[1]
            if self._prepared and self._prepared[0] is page
            else super().successor(task, page)
        )

    def identity(self, page: Page, rows: list[list[Any]] | None) -> int:
        # The pages of a postback all have one address.
        by_button = self._prepared and self._prepared[0] is page and self._prepared[2]
        return super().identity(page, rows) if by_button else Pager.identity(self, page, rows)

    async def _way(self, task: Task, page: Page) -> "Way | None":
        from windrow.web.scripts.turns import Way, press_button, press_drawn

        if WAY in page.notes:
            return Way(*page.notes[WAY]) if page.notes[WAY] else None
        used_files = False

        async def fetch_files() -> dict[str, str]:
            nonlocal used_files
            files = await self._files(task, page)
            used_files = bool(files)
            return files

        if button := self.button(page.document, page.url, task.number):
            # Where links led this far, a button with nothing in its markup is the last page's greyed one.
            doubted = task.number > 1 and not (task.turn or button.promised)
            way = (
                None
                if doubted and not button.has_own_action
                else await press_button(page, button, fetch_files)
            )
            way = None if doubted and way and way.url is None else way
        else:
            way = None if self.selector else await press_drawn(page, task.number, fetch_files)
        if used_files:
            page.notes[WAY] = list(way or ())  # so that a replay needs no request
        return way

    def _task(self, task: Task, page: Page, way: "Way") -> Task:
        turn, values, url = Turn(page.url.partition("#")[0], way.form, way.promised), task.values, way.url
        if url is None:
            posted = (
                task.turn.form is not None if task.turn else task.number == 1 and self.spec.method != "GET"
            )
            if way.adds_to_page or posted:
                turn.hopeless = True
            url, values = task.url, {**(values or {}), CLICKS: 1}
        return Task(task.row, url, values, task.number + 1, turn=turn)
