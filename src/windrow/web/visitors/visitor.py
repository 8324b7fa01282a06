"""A worker's part of a fetching step: fetch each page of a unit, judge it, read it and pack it."""

import asyncio
import copy
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web import urls
from windrow.web.browser.stand_in import browser_spec
from windrow.web.detect.no_results import refuses_form
from windrow.web.failure import FetchFailure, PageFault
from windrow.web.http import versions
from windrow.web.http.form_tokens import with_tokens
from windrow.web.http.hooks import hooked
from windrow.web.http.login import Doorkeeper
from windrow.web.http.request import Request, build, fill_url
from windrow.web.http.session import Memory, Session, status_failure
from windrow.web.http.tokens import TokenKeeper
from windrow.web.looks import Looks, looks_of_list, looks_of_record
from windrow.web.messages import FetchSpec, Report, Task, Unit, Visit, make
from windrow.web.pages import Page
from windrow.web.parse import blocks, row_selectors
from windrow.web.parse.paging import Pager, ValuePager
from windrow.web.parse.readers import FieldReader, PageReader, rows_of
from windrow.web.parse.selectors import BadSelector, Expectation, compile_selector
from windrow.web.scripts.files import ScriptFiles
from windrow.web.visitors.course import Course
from windrow.web.visitors.turning import PressingPager, clicks_of, is_past_end, turned
from windrow.web.visitors.witness import Witness


class Visitor:
    def __init__(self, spec: FetchSpec, memory: Memory) -> None:
        self.spec = spec
        self.memory = memory
        self.session = Session(spec, memory)
        keeper = TokenKeeper if spec.login and spec.login.token else Doorkeeper
        self.doorkeeper = keeper(spec.login, self.session) if spec.login else None
        self.expected = Expectation(spec.expect) if spec.expect else None
        self._same_request: Request | None = None
        self._in_browser: Visitor | None = None
        self._files = ScriptFiles(spec.delay)
        self._by_selectors: dict[tuple[Any, ...], Visitor] = {}
        if not spec.selector_columns:
            self._take_selectors()

    def _take_selectors(self) -> None:
        self.reader: PageReader | None = make(self.spec.reader) if self.spec.reader else None
        self.pager = self.new_pager()
        self._each = self.reader.each if isinstance(self.reader, FieldReader) else None
        self._reads_links = "::link" in str(self.spec.reader)

    def new_pager(self) -> Pager | None:
        if self.spec.paging:
            return ValuePager(self.spec)
        return PressingPager(self.spec, self._script_files) if self.spec.next else None

    async def _visit_by_row(self, task: Task) -> Visit:
        """By a copy that has the row's selectors, and shares this one's connections and login."""
        cells = task.values or {}
        selectors = tuple(cells[name] for name in self.spec.selector_columns)
        if not (visitor := self._by_selectors.get(selectors)):
            visitor = copy.copy(self)
            try:
                visitor.spec = row_selectors.spec_for_row(self.spec, cells)
                visitor._take_selectors()
                compile_selector(visitor.spec.total)
            except BadSelector as error:
                return Visit(task.row, task.number, task.url, error=str(error))
            self._by_selectors[selectors] = visitor
        visit = await visitor.visit(task)
        if visit.rows and (fields := row_selectors.fields_of(self.spec)):
            visit.rows = row_selectors.widened(visit.rows, row_selectors.fields_of(visitor.spec), fields)
        return visit

    async def work(self, unit: Unit) -> Report:
        """Tasks that get no visit in the report are handed back, as are successors."""
        if unit.knock:
            cause = await self.session.knock(unit.knock, unit.seconds)
            return self._report([Visit(0, 1, unit.knock, error=cause)], 0)
        started = time.monotonic()
        visits: list[Visit] = []
        pending = unit.tasks[::-1]
        while pending:
            task = pending.pop()
            try:
                visit = await (self._visit_by_row(task) if self.spec.selector_columns else self.visit(task))
            except (WindrowError, OSError) as error:
                return self._report([], 0, fatal=str(error))
            visits.append(visit)
            if (
                visit.pause is not None
                or len(visits) >= unit.pages
                or time.monotonic() - started > unit.seconds
            ):
                break
            if visit.successor and visit.successor.url.startswith(task.url[: task.url.index("/", 8) + 1]):
                pending.append(visit.successor)
        return self._report(visits, time.monotonic() - started)

    def _report(self, visits: list[Visit], seconds: float, fatal: str | None = None) -> Report:
        memory = self.memory
        report = Report(visits, seconds, memory.take_news(), memory.warnings[:], fatal, memory.request_log[:])
        memory.warnings.clear()
        memory.request_log.clear()
        return report

    async def visit(self, task: Task) -> Visit:
        visit = Visit(task.row, task.number, task.url)
        page = None
        try:
            if isinstance(self.pager, PressingPager) and clicks_of(task):
                if is_past_end(task):
                    return Visit(task.row, task.number, task.url, void=True, stop="last", trail=task.trail)
                spec = browser_spec(self.spec, task)
                self._in_browser = self._in_browser or make(spec.visitor, spec, self.memory)
                return await self._in_browser.visit(task)
            page = Page.unpack(task.kept) if task.kept else await self.fetch(task)
            page.number = task.number
            # Pages that came together are then parsed together, which keeps the parser in the CPU's cache.
            await asyncio.sleep(0)
            if self._reads_links:
                await self._files.keep_for_links(page, self._getter(task))
            if isinstance(self.pager, PressingPager):
                await self.pager.prepare(task, page)
            self.read(task, page, visit)
        except FetchFailure as failure:
            self.fail(task, visit, failure)
        except PageFault as fault:  # a selector of the fetch itself cannot read the page
            visit.error, visit.successor = str(fault), None
        if visit.error and task.trail and task.trail.probing:  # the list had ended, so nothing is lost
            visit = Visit(task.row, task.number, task.url, void=True, stop="last")
        if page:
            for secret, reference in self.spec.hidden.items():
                page.url = page.url.replace(secret, reference)
            visit.url, visit.fetched, visit.record = page.url, page.fetched, page.pack()
        return visit

    def fail(self, task: Task, visit: Visit, failure: FetchFailure) -> None:
        visit.error, visit.transient, visit.pause = str(failure), failure.transient, failure.pause
        visit.down, visit.successor = failure.down, None

    async def fetch(self, task: Task) -> Page:
        """Raises FetchFailure."""
        request = self._same_request or build(self.spec, task.values or {})
        if task.values is None:
            self._same_request = request
        if task.version:
            request = replace(request, headers=request.headers | versions.conditions(task.version))
        if task.turn:
            request = turned(request, task.turn)
        elif task.number > 1 and self.spec.next and self.spec.form is not None and self.spec.next[0] != "$":
            request = request.for_link()  # sending the form again would start the search over
        elif task.number == 1 and self.spec.form_page:
            request = with_tokens(request, await self._form_page(task, request), self.spec.form_tokens)
        followed = task.number > 1 and bool(self.spec.next or (self.spec.paging and self.spec.paging.cursor))
        return await self.send(task.url, request, first_hand=self.spec.first_hand and not followed)

    async def _form_page(self, task: Task, request: Request) -> Page:
        try:
            url = fill_url(self.spec.form_page, task.values or {})
        except urls.BadUrl as error:
            raise FetchFailure(str(error)) from None
        first_hand = self.spec.first_hand and urls.origin(url) == urls.origin(task.url)
        page = await self.send(url, request.for_link(), first_hand=first_hand)
        self.require_status(page)
        await asyncio.sleep(self.spec.delay)
        return page

    async def send(self, url: str, request: Request, *, first_hand: bool) -> Page:
        """Logged in, if the flow has a login."""
        if self.spec.hooks:
            fetch = partial((self.doorkeeper or self.session).fetch, first_hand=first_hand)
            return await hooked(self.spec.hooks, url, request, fetch)
        return await (self.doorkeeper or self.session).fetch(url, request, first_hand=first_hand)

    def _getter(self, task: Task) -> Callable[[str], Awaitable[Page]]:
        """For what the task's page refers to."""
        return partial(self.send, request=build(self.spec, task.values or {}).for_link(), first_hand=False)

    async def _script_files(self, task: Task, page: Page) -> dict[str, str]:
        return await self._files.of(page, self._getter(task))

    def read(self, task: Task, page: Page, visit: Visit) -> None:
        """Fill in the visit. Raises FetchFailure."""
        if task.version is not None:
            visit.version = versions.version_of(page)
            if versions.same(task.version, visit.version, page):
                visit.unchanged = True
                return
        pager, course = self.pager, self.course
        if course and task.number > 1 and course.ends_at_status(task, page, visit):
            return
        self.require_status(page)
        self._require_expected(page)
        successor = pager.successor(task, page) if pager else "last"
        if task.number == 1 and self.spec.next and isinstance(successor, Task) and self._found_nothing(page):
            successor = "last"  # many sites draw the pager under an empty list too
        if self.spec.paging:
            page.number = 1  # nothing promised this page, so it may well be empty
        else:
            page.has_next = isinstance(successor, Task)
        try:
            visit.rows = rows_of(self.reader, page) if self.reader else None
        except PageFault as fault:
            if blocks.blocked(page):
                raise FetchFailure(str(fault), pause=0.0) from None
            visit.fault = str(fault)
        sends_fields = self.spec.form or "?" in task.url
        if visit.rows == [] and task.number == 1 and sends_fields and refuses_form(page):
            finding = tr("the site refused the form as out of date", "网站认为表单已过期")
            raise FetchFailure(blocks.describe(page, finding), transient=True)
        if self.spec.with_text:
            visit.text = page.text
        if self.spec.compares and visit.rows is not None and task.number == 1:
            visit.looks = self._looks(task, page, visit.rows)
        if course:
            course.go_on(task, page, visit, successor)

    def _found_nothing(self, page: Page) -> bool:
        if self.reader:
            return isinstance(self.reader, FieldReader) and self.reader.found_nothing(page)
        from windrow.web.detect.lists import is_empty_search  # slow to load, and few runs need it

        return is_empty_search(page)

    def _looks(self, task: Task, page: Page, rows: list[list[Any]]) -> Looks | None:
        if self._each:
            return looks_of_list(page, has_records=bool(rows))
        return looks_of_record(page, rows[0], task.url) if len(rows) == 1 and not self.pager else None

    @cached_property
    def course(self) -> Course | None:
        """What follows the step's lists from page to page, if it has any."""
        if not self.spec.has_lists():
            return None
        witness = Witness(self.spec, self._each, self.memory.warnings)
        allow_empty = isinstance(self.reader, FieldReader) and self.reader.allow_empty
        return Course(self.pager or Pager(self.spec), witness, allow_empty=allow_empty)

    def require_status(self, page: Page) -> None:
        if page.status >= 300:
            raise status_failure(page)
        if (not page.body or page.body.isspace()) and page.status != 204 and self.spec.method != "HEAD":
            raise FetchFailure(tr("the page is blank", "页面为空白"), transient=True)

    def _require_expected(self, page: Page) -> None:
        if self.expected and not self.expected.met_by(page):
            finding = tr(f'"{self.spec.expect}" is not on the page', f"页面上没有“{self.spec.expect}”")
            raise FetchFailure(
                blocks.describe(page, finding), transient=True, pause=0.0 if blocks.blocked(page) else None
            )
