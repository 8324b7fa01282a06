"""This process's side of the work: the requests that it holds, and reports of what came of them."""

import asyncio
import heapq
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import ClassVar, NoReturn

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.internet.defer import Deferred

from windrow.engine.spiders import messages
from windrow.engine.spiders.inside.causes import describe
from windrow.engine.spiders.inside.line import Line
from windrow.engine.spiders.inside.memory import CookieJars, State
from windrow.engine.spiders.inside.packing import Packer
from windrow.engine.spiders.inside.permits import Permits
from windrow.engine.spiders.inside.tickets import Ticket, current_ticket, working_on
from windrow.engine.spiders.messages import Launch, Order, Outcome
from windrow.language import tr

# A report costs the coordinator as much as several outcomes. The window has twice so many to spare.
REPORT_OUTCOMES = 32
_REPORT_SECONDS = 0.1
_UNLIMITED = 1000


class Session:
    # Scrapy builds our components itself, and they meet here.
    current: ClassVar["Session"]

    def __init__(self, line: Line, launch: Launch, crawler: Crawler) -> None:
        self.line, self.launch, self.crawler = line, launch, crawler
        self.permits = Permits(line)
        self.has_feeds = False
        self.handed_out: dict[Request, Ticket] = {}  # until the downloader has them
        self.downloaded: dict[Response, list[Ticket]] = {}  # until the spider's middlewares have them
        self.replacing: dict[Request, Ticket] = {}  # redirects and further tries, until they are scheduled
        self.start_ended = False
        self.start_items = 0  # in the pipelines
        self.seeds = launch.seeds[2] if launch.seeds else 0
        self.closing: tuple[str, bool] | None = None
        self._leased: list[tuple[int, int, int, bytes]] = []  # a heap
        self._awaited: deque[tuple[Request, Ticket]] = deque()
        self._outcomes: list[Outcome] = []
        self._reports = 0
        self._drained_after: int | None = None
        self._timer: asyncio.Handle | None = None
        self._timer_due = 0.0  # uvloop's handles may not tell it
        self._state_due = 0.0
        self._unshared: set[str] = set()  # attributes that the user has been told of
        self._under_way = 0  # requests that the engine has taken
        self._scraping: set[Ticket] = set()  # those that are with the spider or its pipelines
        self._held_up: list[Deferred[None]] | None = None  # while a report waits for those to end
        self._closer: asyncio.Task[None] | None = None

    def open(self) -> None:
        assert self.crawler.spider
        self.concurrency = self.crawler.settings.getint("CONCURRENT_REQUESTS") or _UNLIMITED
        self.packer = Packer(self.crawler.spider)
        self.cookies = CookieJars(self.crawler)
        self.cookies.apply(self.launch.cookies)
        self.state = State(self.crawler, self.packer, self.launch.state)
        self.feeds: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self.crawler.signals.connect(self._load_state, signals.spider_opened)
        self.line.deliver_to(self._obey)

    async def _load_state(self) -> None:
        if (state := self.state.value) is not None:
            await self.crawler.signals.send_catch_log_async(signals.spider_state_loaded, state=state)

    def remark(self, text: str) -> None:
        self.line.send(messages.Remark(text))

    def crash(self, cause: str) -> NoReturn:
        """End the run. Scrapy would log an exception and go on."""
        self.line.send(messages.Crash(cause))
        os._exit(1)

    def wake(self) -> None:
        """Have the engine ask the scheduler now. Its public methods would leave that for up to 5 seconds."""
        if slot := self.crawler.engine._slot:
            slot.nextcall.schedule()

    def is_drained(self) -> bool:
        return self._drained_after == self._reports and not self._outcomes

    def send_for(self, parent: Ticket, request: Request) -> None:
        """Send a request without the ledger, as a part of the work that awaits it."""
        parent.unfinished += 1
        self._awaited.append((request, Ticket(parent.id, request.url, parent)))
        self.wake()

    def next_request(self) -> Request | None:
        if self._awaited:
            request, ticket = self._awaited.popleft()
            self.handed_out[request] = ticket
            return request
        if not self._leased or self.closing or not self.state.is_set_up:
            return None
        _, _, id, data = heapq.heappop(self._leased)
        try:
            request = self.packer.unpack(data)
        except Exception as error:
            self.crash(
                tr("A stored request does not fit the project any more: ", "已保存的请求与项目不再相符：")
                + describe(error)
            )
        self.handed_out[request] = Ticket(id, request.url)
        self._under_way += 1
        return request

    @contextmanager
    def ticket(self, request: Request | None = None) -> Iterator[Ticket]:
        """That of the request being worked on. What comes without one is reported on its own."""
        found = (request and self.replacing.get(request)) or current_ticket()
        if found and found.id:
            yield found
            return
        alone = Ticket(0, self.launch.spider)
        # What is requested as the spider opens comes again after a resume, as the output of `start` does.
        alone.is_start = found is not None or not self.crawler.engine.running
        yield alone
        if not (alone.is_start and self.launch.start == "none"):
            self.finish(alone)

    def when_free_to_scrape(self, result: object, ticket: Ticket) -> object:
        """A download's result for the spider: at once, or as a Deferred while a report waits."""
        if ticket.parent:
            return result
        if self._held_up is None:
            self._scraping.add(ticket)
            return result
        turn: Deferred[None] = Deferred()
        self._held_up.append(turn)
        return turn.addCallback(lambda _: self.when_free_to_scrape(result, ticket))

    def close_for(self, error: CloseSpider) -> None:
        """The reason is reported with the request that gave it, so a resumed run closes too."""
        self.closing = self.closing or (str(error.reason or "cancelled"), error.error)

    def follow_task(self, ticket: Ticket) -> None:
        """The ticket is done when the running task is: that awaits the callback and the pipelines."""
        working_on.set(ticket)
        task = asyncio.current_task()
        assert task
        task.add_done_callback(partial(self._end_scraping, ticket))

    def _end_scraping(self, ticket: Ticket, task: "asyncio.Task[object]") -> None:
        if not task.cancelled():
            self.finish(ticket)

    def finish(self, ticket: Ticket) -> None:
        ticket.queue_undecided()
        self._end_part(ticket)

    def _end_part(self, ticket: Ticket) -> None:
        ticket.unfinished -= 1
        if ticket.unfinished:
            return
        ticket.end()
        if ticket.parent:
            ticket.parent.take_in(ticket)
            self._end_part(ticket.parent)
        else:
            self._hand_in(ticket)

    def _hand_in(self, ticket: Ticket) -> None:
        self._outcomes.append(ticket.outcome())
        self._under_way -= bool(ticket.id)
        is_last = self._held_up is not None and self._scraping == {ticket}
        self._scraping.discard(ticket)
        if is_last:
            self.report()
            return
        # Reports are gathered, unless the engine would soon have room for more than it holds.
        if ticket.requests or ticket.successor:
            runs_dry = len(self._leased) < self.concurrency
        else:
            runs_dry = not (self._leased or self._under_way)
        self.report_soon(urgent=runs_dry or len(self._outcomes) >= REPORT_OUTCOMES)

    def report_soon(self, *, urgent: bool) -> None:
        loop = asyncio.get_running_loop()
        due = max(loop.time() + (0 if urgent else _REPORT_SECONDS), self._state_due)
        if self._timer and self._timer_due <= due:
            return
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_due = loop.call_at(due, self.report), due

    def report(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self.state.collect()
        if self._scraping and self._keeps_state():
            # The state must show just the requests that are reported, so those under way end first.
            self._held_up = self._held_up or []
            return
        state, ended = self._changed_state(), self.start_ended and not self.start_items
        outcomes, self._outcomes = self._outcomes, []
        self._reports += 1
        self.line.send(
            messages.Report(outcomes, state, self.cookies.changes(), ended, self.seeds, self.closing)
        )
        held_up, self._held_up = self._held_up, None
        for turn in held_up or ():
            turn.callback(None)

    def _keeps_state(self) -> bool:
        return self.launch.processes == 1 and self.state.is_used()

    def _object_to_state(self) -> None:
        if self.state.value:
            self.crash(
                tr(
                    "The spider keeps spider.state, which processes cannot share. Set processes: 1.",
                    "此爬虫使用 spider.state，多个进程无法共用它。请设置 processes: 1。",
                )
            )
        for name in self.state.changed_names() - self._unshared:
            self._unshared.add(name)
            self.remark(
                tr(
                    f"Each process has its own self.{name}. If results depend on it, set processes: 1.",
                    f"每个进程各有一份 self.{name}。如果结果依赖它，请设置 processes: 1。",
                )
            )

    def _changed_state(self) -> bytes | None:
        if self.launch.processes > 1:
            self._object_to_state()
        if not self._keeps_state():
            return None
        clock = asyncio.get_running_loop().time
        begun = clock()
        try:
            state = self.state.change()
        except Exception as error:
            self.crash(tr("spider.state cannot be stored: ", "无法保存 spider.state：") + describe(error))
        self._state_due = begun + 20 * (clock() - begun)  # a large one takes a twentieth of the time
        return state

    def _obey(self, order: Order) -> None:
        match order:
            case messages.Lease():
                for id, priority, rank, data in order.requests:
                    heapq.heappush(self._leased, (-priority, rank, id, data))
                self._drained_after = None
                self.wake()
            case messages.Drained():
                self._drained_after = order.reports
                self.wake()
            case messages.Cookies():
                self.cookies.apply(order.changes)
            case messages.Permit():
                self.permits.grant(order.number)
            case messages.Feeds():
                self.feeds.set_result(order.path)
            case messages.Close():
                if order.at_once:
                    self.permits.abandon()
                    if not self.feeds.done():
                        self.feeds.set_result(None)
                self._closer = asyncio.create_task(
                    self.crawler.engine.close_spider_async(
                        reason=order.reason, mode="fast" if order.at_once else "graceful"
                    )
                )
