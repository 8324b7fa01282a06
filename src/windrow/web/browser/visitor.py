"""The `browse` step's part in a worker."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import orjson
from playwright.async_api import Browser, Error, Playwright, async_playwright

from windrow.language import tr
from windrow.web import urls
from windrow.web.browser import reading
from windrow.web.browser.actions import Action, act, is_usable, perform
from windrow.web.browser.program import gist, launch
from windrow.web.browser.relay import BrowserSession, Relay
from windrow.web.browser.tab import Tab
from windrow.web.detect.pager import find_next
from windrow.web.failure import FetchFailure, PageFault
from windrow.web.http.request import Request, build
from windrow.web.http.session import Memory
from windrow.web.messages import FetchSpec, Task, Turn, Visit
from windrow.web.pages import Page
from windrow.web.parse import blocks, html
from windrow.web.visitors.turning import CLICKS, ButtonFinder, cannot_turn, clicks_of, require_progress
from windrow.web.visitors.visitor import Visitor

MAX_TABS = 4
_MAX_IDLE_TABS = 8
# In a page's notes: the next button changed nothing.
_STAYED = "stayed"


class Script(msgspec.Struct):
    """What to do for one row. It is the spec's `json`, so that its templates are filled in as a body's."""

    url: str  # of use for its fragment, which a task's address lacks
    actions: list[Action]
    patience: float
    delay: float
    block: list[str]

    def for_later_pages(self) -> list[Action]:
        """The waits and scrolls at the end."""
        last = (index for index, each in enumerate(self.actions, 1) if each.kind in ("click", "type"))
        return self.actions[max(last, default=0) :]


class ButtonPager(ButtonFinder):
    """Follows a link like `fetch`, and clicks a button that is none."""

    def successor(self, task: Task, page: Page) -> Task | str:
        values = dict(task.values or {})
        clicks = values.pop(CLICKS, 0)
        link = None if self.selector else find_next(page.document, page.url)
        button = None if link else self.button(page.document, page.url, task.number)
        link = _link_of(button.element, page) if button else link
        if link and link.startswith(("http://", "https://")) and "#" not in link and link != page.url:
            return Task(task.row, link, values, task.number + 1)
        if button is None:
            return "last"
        if button.adds_to_page and not self.selector:
            raise cannot_turn(
                tr(
                    'its button adds to the page. Click it in "actions", with "times: all"',
                    "该按钮是在本页追加内容。请在“actions”中点击它，并设“times: all”",
                )
            )
        turn = Turn(page.url, promised=button.promised)
        return Task(task.row, task.url, {**values, CLICKS: clicks + 1}, task.number + 1, turn=turn)


def _link_of(button: html.Element, page: Page) -> str:
    anchor = button.closest("[href]") or button.select_one("[href]")
    href = (anchor.attr("href") or "").strip() if anchor and not anchor.attr("onclick") else ""
    return page.link(href) if href[:1] not in "#" else ""


class BrowserVisitor(Visitor):
    def __init__(self, spec: FetchSpec, memory: Memory) -> None:
        super().__init__(spec, memory)
        self._first = self  # its copies for other selectors use its browser
        self.traffic = BrowserSession(spec, memory, spec.json["block"])
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._room = asyncio.Semaphore(MAX_TABS)
        # Tabs in mid-pager, by row and address. One that is lost is made again by clicking from the start.
        self._idle: dict[tuple[int, str], Tab] = {}
        self._empty: list[Tab] = []

    def new_pager(self) -> ButtonPager | None:
        return ButtonPager(self.spec) if self.spec.next else None

    async def fetch(self, task: Task) -> Page:
        request = build(self.spec, task.values or {})
        script = msgspec.convert(orjson.loads(request.body or b""), Script)
        self._admit(task)
        keeper = self.doorkeeper
        if keeper is None:
            return await self._render(task, script, request)
        logged_in = 0.0
        for _ in range(2):
            await keeper.log_in(request, unless_after=logged_in)
            logged_in = self.memory.logins.get(keeper.login.url, 0)
            page = await self._render(task, script, keeper.signed(request))
            if not keeper.shut_out(task.url, page):
                return page
        raise FetchFailure(
            blocks.describe(page, tr("logging in did not help", "登录后仍无法访问")), transient=True
        )

    def read(self, task: Task, page: Page, visit: Visit) -> None:
        if page.notes.get(_STAYED):
            require_progress(task)
            visit.void, visit.stop = True, "loop"
        else:
            super().read(task, page, visit)

    async def _render(self, task: Task, script: Script, request: Request) -> Page:
        async with self._room:
            tab, page = self._idle.pop((task.row, task.url), None), None
            try:
                if tab and (tab.window.is_closed() or tab.clicks >= clicks_of(task)):
                    await tab.close()
                    tab = None
                fresh = tab is None
                tab = tab or await self._new_tab(task, request)
                page = await self._work(tab, task, script, fresh)
                return page
            except FetchFailure:
                if self.doorkeeper and tab and "HTTP 401" in map(str, tab.relay.troubles.values()):
                    return Page(task.url, b"", status=401)
                raise
            except Error as error:
                cause = gist(error)
                raise FetchFailure(
                    tr(f"the browser failed ({cause})", f"浏览器出错（{cause}）"), transient=True
                ) from None
            finally:
                if tab:
                    await self._put_away(tab, task, page)

    def _admit(self, task: Task) -> None:
        origin = urls.origin(task.url)
        if self.spec.first_hand and task.number == 1:
            self.memory.name(origin)
        in_address = any(kind == "secret" for kind, _ in self.spec.url)
        if in_address and origin not in self.memory.named:
            raise FetchFailure(
                tr(
                    f"the address holds a secret, and the flow does not name {origin.host}. "
                    'To open it, list the site under "trust" in "http"',
                    f"网址中含有密钥，而流程未指定 {origin.host}。如需打开，请把该网站列入“http”的“trust”",
                )
            )

    async def _new_tab(self, task: Task, request: Request) -> Tab:
        browser = await self._first._running_browser()
        # The browser's own headers stand, but for those that the flow sets.
        headers = {name: text for name, text in request.headers.items() if name in self.spec.headers}
        relay = Relay(self.traffic, urls.origin(task.url), replace(request, headers=headers))
        while self._empty:
            tab = self._empty.pop()
            if tab.suits(relay):
                await tab.renew(relay)
                return tab
            await tab.close()
        return await Tab.create(browser, relay)

    async def _running_browser(self) -> Browser:
        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                self._playwright = self._playwright or await async_playwright().start()
                self._browser = await launch(self._playwright)
            return self._browser

    async def _work(self, tab: Tab, task: Task, script: Script, fresh: bool) -> Page:
        if fresh:
            first = task.number == clicks_of(task) + 1
            await tab.open(task.url + ("".join(script.url.strip().partition("#")[1:]) if first else ""))
            if self.doorkeeper and self.doorkeeper.shut_out(task.url, opened := await tab.read()):
                return opened
            await _do(tab, script.actions if first else script.for_later_pages(), script)
        stayed = False
        while tab.clicks < clicks_of(task) and tab.shows_html():
            if not await self._turn(tab, script.patience, task.number - clicks_of(task) + tab.clicks):
                if tab.clicks + 1 < clicks_of(task):
                    raise tab.explain(
                        tr("the pager ended sooner than before", "翻页比先前提早结束"), transient=True
                    )
                stayed = True
                break
            tab.clicks += 1
            await _do(tab, script.for_later_pages(), script)
            if tab.clicks < clicks_of(task):
                await asyncio.sleep(script.delay)
        page = await tab.read()
        if stayed and tab.shows_html() and self._rows(page) != []:
            page.notes[_STAYED] = True
        if page.status < 400 and any(each.transient for each in tab.relay.troubles.values()):
            raise tab.explain(
                tr(
                    'the page is incomplete (a needless request can be listed in "block")',
                    "页面不完整（无关的请求可列入“block”）",
                )
            )
        if page.status < 400 and tab.relay.failed_since(set()) and self._rows(page) == []:
            raise tab.explain(tr("the page has no rows", "页面上没有数据"))
        return page

    async def _turn(self, tab: Tab, patience: float, number: int) -> bool:
        """Whether the next button of this page of the pager led to another."""
        assert self.pager
        pager, known = self.pager, set(tab.relay.troubles.values())

        async def look() -> int | None:
            try:
                page = await tab.read()
            except Error:  # between two documents
                return None
            rows = self._rows(page)
            return None if rows == [] else pager.identity(page, rows)

        async def changed() -> bool:
            return await look() not in (None, before)

        selector = await self._button(tab, number)
        if not selector or not await is_usable(tab, selector):
            return False
        before = await look()
        await act(tab, Action("click", selector))
        turned = await tab.within(patience, changed)
        if not turned and tab.relay.failed_since(known):
            raise tab.explain(tr("the next page could not be loaded", "无法加载下一页"))
        return turned

    async def _button(self, tab: Tab, number: int) -> str | None:
        """A selector of the next button, as the tab shows it now."""
        assert isinstance(self.pager, ButtonPager)
        if self.pager.selector and not self.pager.selector.names_value:
            return self.spec.next
        page = await tab.read(numbered=True)
        if (button := self.pager.button(page.document, page.url, number)) is None:
            return None
        await reading.mark(tab.window, button.element.attr("data-windrow") or "0--1")
        return f"select:has({reading.MARKED})" if button.element.tag == "option" else reading.MARKED

    def _rows(self, page: Page) -> list[list[Any]] | None:
        """None if no step reads the page right away."""
        try:
            return self.reader.rows(page) if self.reader else None
        except PageFault:
            return []

    async def _put_away(self, tab: Tab, task: Task, page: Page | None) -> None:
        following = None
        with suppress(FetchFailure):  # reading the page raises it again
            following = self.pager.successor(task, page) if self.pager and page else None
        if not (isinstance(following, Task) and clicks_of(following) == tab.clicks + 1):
            if page and await tab.empty():
                self._empty.append(tab)
            else:
                await tab.close()
            return
        self._idle[task.row, task.url] = tab
        if len(self._idle) > _MAX_IDLE_TABS:
            await self._idle.pop(next(iter(self._idle))).close()
        with suppress(Error):  # the next task finds the tab closed
            await tab.keep_cookies()


async def _do(tab: Tab, actions: list[Action], script: Script) -> None:
    for action in actions:
        if tab.shows_html():
            await perform(tab, action, script.patience, script.delay)
