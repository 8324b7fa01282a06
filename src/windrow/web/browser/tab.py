"""One page in the browser: opening it, knowing when it has settled, and reading it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Self

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Locator
from playwright.async_api import Page as Window

from windrow.language import tr
from windrow.web.browser import cookies, reading
from windrow.web.browser.program import gist
from windrow.web.browser.relay import Relay, refusal_of
from windrow.web.failure import FetchFailure
from windrow.web.pages import Page
from windrow.web.parse.selectors import is_xpath

QUIET_SECONDS = 0.4
# A page with a clock or a ticker is never quiet.
RESTLESS_SECONDS = 5
_POLL_SECONDS = 0.08
# A tab is emptied for the next row, which costs far less than a new one. But browsers leak.
_MOST_ROWS = 100
_EMPTYING_SECONDS = 5
_STATE = f"""() => {{
  let hash = 0, elements = 0;
  for (const tree of {reading.TREES}) {{
    elements += tree.querySelectorAll('*').length;
    for (const letter of (tree.body ?? tree).textContent ?? '') hash = (hash * 31 + letter.charCodeAt(0)) | 0;
  }}
  return [document.readyState, elements, hash];
}}"""
# Some frameworks copy what was typed into the markup, and pages are kept on disk.
_FORGET_PASSWORDS = (
    "document.querySelectorAll('input[type=password]').forEach(e => e.removeAttribute('value'))"
)


class Tab:
    """It has cookies and storage of its own, so that rows do not affect each other."""

    def __init__(self, context: BrowserContext, window: Window, devtools: CDPSession, relay: Relay) -> None:
        self.context, self.window, self.relay = context, window, relay
        self.timeout = relay.session.spec.timeout
        self.clicks = 0  # of the next button
        self._cookies = relay.given
        self._answers: set[asyncio.Task[None]] = set()
        self._devtools = devtools
        self._rows_left = _MOST_ROWS
        self._is_blank = False  # between two rows
        self._storing: set[str] = set()  # the origins of its documents

    @classmethod
    async def create(cls, browser: Browser, relay: Relay) -> Self:
        context = await browser.new_context(
            service_workers="block",
            accept_downloads=False,
            locale="zh-CN",
            user_agent=relay.request.headers.get("user-agent"),
        )
        await context.add_init_script(reading.OPEN_SHADOWS)
        window = await context.new_page()
        tab = cls(context, window, await context.new_cdp_session(window), relay)
        context.set_default_timeout(tab.timeout * 1000)
        await tab._give_cookies()
        await tab._intercept()
        return tab

    async def _give_cookies(self) -> None:
        for cookie in self.relay.given:
            with suppress(Error):  # one that a browser would not have accepted from the site either
                await self.context.add_cookies([cookie])  # type: ignore[list-item]

    async def _intercept(self) -> None:
        """Playwright's own routing does not see where a redirect leads."""
        devtools = self._devtools
        frame = (await devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]

        async def answer(event: dict[str, Any]) -> None:
            top = event["resourceType"] == "Document" and event["frameId"] == frame
            if event["resourceType"] == "Document":
                self._storing.add("/".join(event["request"]["url"].split("/")[:3]))
            command = refusal_of(event) if self._is_blank else await self.relay.answer(event, top=top)
            with suppress(Error):  # the page has given up on it
                await devtools.send(*command)

        def paused(event: dict[str, Any]) -> None:
            task = asyncio.ensure_future(answer(event))
            self._answers.add(task)
            task.add_done_callback(self._answers.discard)

        devtools.on("Fetch.requestPaused", paused)
        await devtools.send("Fetch.enable")

    async def open(self, url: str) -> None:
        try:
            # The relay's own timeout comes first, and says more.
            await self.window.goto(url, wait_until="commit", timeout=(self.timeout + 5) * 1000)
        except Error as error:
            if self.shows_html():
                raise FetchFailure(gist(error), transient=True) from None
        else:
            await self.settle()

    def document(self) -> Page:
        """The latest document, as the server sent it. Raises FetchFailure if it could not be had."""
        sent = self.relay.document
        if isinstance(sent, Page):
            return sent
        raise sent or FetchFailure(tr("the browser did not open it", "浏览器未能打开该页面"), transient=True)

    def shows_html(self) -> bool:
        sent = self.document()
        return sent.status < 300 and bool(sent.body) and "html" in (sent.content_type or "html")

    async def read(self, *, numbered: bool = False) -> Page:
        sent = self.document()
        page = Page(sent.url, sent.body, sent.content_type, sent.status, time.time(), header=sent.header)
        if self.shows_html():
            await self.evaluate(_FORGET_PASSWORDS)
            page.url, page.content_type = self.window.url, "text/html; charset=utf-8"
            markup = await self._bounded(reading.markup_of(self.window, numbered=numbered))
            page.body = markup.encode(errors="replace")
        if len(page.body) > self.relay.session.spec.max_bytes:
            raise FetchFailure(
                tr('the page has grown past "max_mb" in "http"', "页面大小已超过“http”中“max_mb”的上限")
            )
        return page

    async def evaluate(self, script: str) -> Any:
        """None while one document gives way to the next."""
        try:
            return await self._bounded(self.window.evaluate(script))
        except Error as error:
            if "context was destroyed" not in str(error):
                raise
            return None

    async def in_frames(self, script: str) -> list[Any]:
        """Its result in each frame, the top one first. Empty while one document gives way to the next."""
        results = [await self.evaluate(script)]
        for frame in reading.frames_of(self.window)[1:]:
            with suppress(Error):  # it went away
                results.append(await self._bounded(frame.evaluate(script)))
        return [] if results[0] is None else results

    async def find(self, selector: str, seconds: float = 0) -> Locator | None:
        """The first visible match in any frame, if there is one within that time."""
        kind, deadline = "xpath" if is_xpath(selector) else "css", time.monotonic() + seconds
        while True:
            for frame in reading.frames_of(self.window):
                match = frame.locator(f"{kind}={selector}").locator("visible=true").first
                try:
                    if await self._bounded(match.count()):
                        return match
                except Error as error:
                    if not re.search("context was destroyed|detached", str(error)):
                        raise
            if time.monotonic() >= deadline:
                return None
            await asyncio.sleep(_POLL_SECONDS)

    async def settle(self) -> None:
        """Wait until no request is under way and the page has stopped changing."""
        state, quiet_polls = None, 0
        restless = time.monotonic() + RESTLESS_SECONDS
        # Polls are counted, not seconds: on a busy machine they slow down as the page does.
        while quiet_polls < round(QUIET_SECONDS / _POLL_SECONDS):
            await asyncio.sleep(_POLL_SECONDS)
            before, state, now = state, await self.in_frames(_STATE), time.monotonic()
            loading = (not state or state[0][0] == "loading") and now < restless + self.timeout
            is_active = loading or self.relay.busy(restless) or (state != before and now < restless)
            quiet_polls = 0 if is_active else quiet_polls + 1

    async def within(self, seconds: float, happened: Callable[[], Awaitable[bool]]) -> bool:
        """Whether something happens in time, and then lets the page settle. Requests stop the clock."""
        started = time.monotonic()
        deadline = started + seconds
        while not await happened():
            if self.relay.busy(started + seconds):
                deadline = time.monotonic() + seconds
            elif time.monotonic() > deadline:
                return False
            await asyncio.sleep(_POLL_SECONDS)
        await self.settle()
        return True

    def explain(self, finding: str, *, transient: bool = False) -> FetchFailure:
        """A failure that also names a request of the page that went wrong."""
        for (_, url), trouble in sorted(self.relay.troubles.items(), key=lambda item: not item[1].transient):
            url = url.partition("?")[0]
            cause = tr(f"; the page asked for {url}: {trouble}", f"；页面请求了 {url}：{trouble}")
            return FetchFailure(
                finding + cause, transient=transient or trouble.transient, pause=trouble.pause
            )
        return FetchFailure(finding, transient=transient)

    async def keep_cookies(self) -> None:
        now = [dict(each) for each in await self.context.cookies()]
        cookies.keep_changes(self.relay.session.memory, self._cookies, now, list(self.relay.origins))
        self._cookies = now

    async def empty(self) -> bool:
        """Leave nothing of this row in the tab, and tell whether it may serve another. If not, close it."""
        self._rows_left -= 1
        if not self._rows_left or len(self.context.pages) > 1:
            return False
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_EMPTYING_SECONDS):
                await self.keep_cookies()
                self._is_blank = True
                for task in self._answers:
                    task.cancel()
                await self.window.goto("about:blank")
                await self._forget()
                return True
        return False

    async def _forget(self) -> None:
        send = self._devtools.send
        await self.window.evaluate("window.name = ''")
        while self._storing:
            await send("Storage.clearDataForOrigin", {"origin": self._storing.pop(), "storageTypes": "all"})
        await send("Network.clearBrowserCache")
        await send("Page.resetNavigationHistory")
        await self.context.clear_cookies()

    def suits(self, relay: Relay) -> bool:
        """Whether this empty tab can be given that traffic."""
        agents = {each.request.headers.get("user-agent") for each in (self.relay, relay)}
        return len(agents) == 1 and not self.window.is_closed()

    async def renew(self, relay: Relay) -> None:
        self.relay, self._cookies, self.clicks, self._is_blank = relay, relay.given, 0, False
        await self._give_cookies()

    async def close(self) -> None:
        for task in self._answers:
            task.cancel()
        with suppress(Error):
            if not self._is_blank:
                await self.keep_cookies()
            await self.context.close()

    async def _bounded(self, work: Awaitable[Any]) -> Any:
        try:
            return await asyncio.wait_for(work, self.timeout)
        except TimeoutError:
            raise FetchFailure(
                tr(
                    f"a script kept the page busy for {self.timeout:g} s",
                    f"脚本使页面卡住了 {self.timeout:g} 秒",
                )
            ) from None
