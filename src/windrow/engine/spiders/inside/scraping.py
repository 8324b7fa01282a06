"""Following a response through the spider and the pipelines: two spider middlewares, and signals."""

import asyncio
from collections.abc import AsyncIterator
from contextvars import ContextVar
from itertools import count, islice
from typing import Any, Self

from scrapy import Item, Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from windrow.engine.spiders.inside.causes import describe
from windrow.engine.spiders.inside.packing import as_row
from windrow.engine.spiders.inside.session import Session
from windrow.engine.spiders.inside.tickets import Ticket, current_ticket, working_on, yielded
from windrow.language import tr

_TURN_EVERY = 200  # outputs of `start`
_START_OUTPUTS = {"all": None, "first": 1, "none": 0}
_END = object()
_entered: ContextVar[Any] = ContextVar("entered")
_fields_as_yielded: ContextVar[dict[str, Any]] = ContextVar("fields_as_yielded")


class FirstPipeline:
    """Notes each item, for projects whose last pipeline stores it and returns None."""

    def process_item(self, item: Any) -> Any:
        item = _as_yielded(item)
        _entered.set(item)
        return item


def _as_yielded(item: Any) -> Any:
    """Many callbacks fill one item again and again. Scrapy runs them ahead of the pipelines, as older
    releases did not, and would give the last values each time."""
    if not (isinstance(item, dict | Item) and item is yielded.get()):
        return item
    fields = _fields_as_yielded.get()
    if len(item) == len(fields) and all(item.get(name) is value for name, value in fields.items()):
        return item
    item = item.copy()
    item.clear()
    item.update(fields)
    return item


class NextToEngine:
    """The first spider middleware."""

    def __init__(self) -> None:
        self.session = Session.current

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        made = cls()
        crawler.signals.connect(made.item_scraped, signals.item_scraped)
        crawler.signals.connect(made.item_dropped, signals.item_dropped)
        crawler.signals.connect(made.item_error, signals.item_error)
        crawler.signals.connect(made.spider_error, signals.spider_error)
        return made

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        session, mode = self.session, self.session.launch.start
        working_on.set(Ticket(0, session.launch.spider))
        try:
            for number in islice(count(1), _START_OUTPUTS[mode]):
                if (output := await self._next_of(start)) is _END:
                    break
                if isinstance(output, Request):
                    yield output
                elif mode == "all":
                    session.start_items += 1
                    yield output
                if not number % _TURN_EVERY:
                    await asyncio.sleep(0)  # a busy engine would take them all before any is reported
        finally:
            session.state.end_setting_up()
        if mode != "none":
            session.start_ended = True
            session.report_soon(urgent=True)

    async def _next_of(self, start: AsyncIterator[Any]) -> Any:
        state, loop = self.session.state, asyncio.get_running_loop()
        before, turn = state.scalars(), loop.create_future()
        loop.call_soon(turn.set_result, None)
        output = await anext(start, _END)
        if state.is_set_up and not turn.done():  # it awaited nothing, so no callback has run meanwhile
            state.leave_to_start(before)
        state.end_setting_up()
        return output

    def process_spider_input(self, response: Response) -> None:
        tickets = self.session.downloaded[response]
        ticket = tickets.pop(0)
        if not tickets:
            del self.session.downloaded[response]
        self.session.follow_task(ticket)
        # This stands unless the response reaches `NextToSpider`.
        ticket.trouble = (
            tr("A spider middleware refused the response.", "响应被爬虫中间件拒绝。")
            if 200 <= response.status < 300
            else f"HTTP {response.status}"
        )

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        ticket = current_ticket()
        async for output in result:
            if ticket and output is not None:
                ticket.recover()
            yielded.set(output)
            if isinstance(output, dict | Item):
                _fields_as_yielded.set(dict(output))
            yield output
        if ticket:
            ticket.queue_undecided(of=asyncio.current_task())

    def item_scraped(self, item: Any, response: object) -> None:
        with self.session.ticket() as ticket:
            try:
                self._keep(_entered.get() if item is None else item, ticket)
            except Exception as error:
                ticket.fail(tr("An item cannot be stored: ", "无法保存条目：") + describe(error))
        self._count_out(ticket, response)

    def _keep(self, item: Any, ticket: Ticket) -> None:
        if not (row := as_row(item)):
            ticket.counts["empty"] += 1
            return
        ticket.rows.append(row)
        if self.session.has_feeds:
            try:
                ticket.originals.append(self.session.packer.dumps(item))
            except Exception:  # its class was made on the fly
                ticket.originals.append(self.session.packer.dumps(row))

    def item_dropped(self, response: object) -> None:
        with self.session.ticket() as ticket:
            ticket.counts["dropped"] += 1
        self._count_out(ticket, response)

    def item_error(self, response: object, failure: Failure) -> None:
        with self.session.ticket() as ticket:
            ticket.fail(tr("A pipeline failed: ", "管道出错：") + _cause(failure))
        self._count_out(ticket, response)

    def spider_error(self, failure: Failure) -> None:
        with self.session.ticket() as ticket:
            ticket.trouble = None
            ticket.fail(_cause(failure))

    def _count_out(self, ticket: Ticket, response: object) -> None:
        if ticket.is_start and response is None:
            self.session.start_items -= 1


class NextToSpider:
    """The last spider middleware."""

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        spider: Any = Session.current.crawler.spider
        if _has_only_start_requests(spider):
            for output in spider.start_requests() or ():
                yield output
        else:
            async for output in start:
                yield output

    def process_spider_input(self, response: Response) -> None:
        if ticket := current_ticket():
            ticket.trouble = None

    def process_spider_exception(self, response: Response | None, exception: Exception) -> None:
        ticket = current_ticket()
        if ticket and isinstance(exception, CloseSpider):
            Session.current.close_for(exception)
            ticket.closes = True
        elif ticket:
            ticket.trouble = ticket.trouble or describe(exception)


def _has_only_start_requests(spider: Spider) -> bool:
    """Projects for older releases do. Scrapy now passes that method over, and would crawl nothing."""
    names = next(vars(each) for each in type(spider).__mro__ if {"start", "start_requests"} & set(vars(each)))
    return "start" not in names


def _cause(failure: Failure) -> str:
    assert failure.value
    return describe(failure.value.with_traceback(failure.value.__traceback__ or failure.tb))
