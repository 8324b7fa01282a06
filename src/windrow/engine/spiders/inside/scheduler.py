"""The scheduler: it passes the spider's requests to the ledger, and gives the engine those it was leased."""

import asyncio
from functools import partial
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object

from windrow.engine.spiders.inside.causes import describe
from windrow.engine.spiders.inside.session import REPORT_OUTCOMES, Session
from windrow.engine.spiders.inside.tickets import Ticket, working_on, yielded
from windrow.engine.spiders.messages import Opened, Wanted
from windrow.errors import WindrowError
from windrow.language import tr

_RECENT_KEYS = 200_000
# Work that goes on for so long after it gave `engine.crawl` a request is taken to await the response.
_AWAITING_SECONDS = 0.25
_LIMITS = ("closespider_itemcount", "closespider_pagecount")


class LedgerScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.session = crawler, Session.current
        self._newest_first = "fifo" not in str(crawler.settings["SCHEDULER_MEMORY_QUEUE"]).lower()
        self._recent: set[bytes] = set()  # spares the ledger the links that every page has
        kind = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._filters = kind is not BaseDupeFilter
        # Those of Scrapy and scrapy-redis remember fingerprints, which the ledger now does.
        is_stock = kind.__module__ in (RFPDupeFilter.__module__, "scrapy_redis.dupefilter")
        self._own_filter: Any = None if is_stock else build_from_crawler(kind, crawler)
        if self._own_filter and self.session.launch.processes > 1:
            raise WindrowError(
                tr(
                    f"Processes cannot share the project's {kind.__name__}. Set processes: 1.",
                    f"多个进程无法共用项目的 {kind.__name__}。请设置 processes: 1。",
                )
            )

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Any:
        self.session.open()
        settings, at_once = self.crawler.settings, self.session.concurrency
        # With one request at a time, a spider may count on their order.
        in_order = at_once == 1 and self.session.launch.processes == 1
        window = 1 if in_order else 2 * (at_once + REPORT_OUTCOMES)
        limits = {reason: settings.getint(reason.upper()) for reason in _LIMITS}
        own_filter = self._own_filter and type(self._own_filter).__name__
        self.session.line.send(Opened(window, limits, self.session.has_feeds, own_filter))
        return self._own_filter and self._own_filter.open()

    def close(self, reason: str) -> Any:
        return self._own_filter and self._own_filter.close(reason)

    def has_pending_requests(self) -> bool:
        return not self.session.is_drained()

    def next_request(self) -> Request | None:
        working_on.set(None)  # the engine's turn has the context of whatever woke it
        return self.session.next_request()

    def enqueue_request(self, request: Request) -> bool:
        with self.session.ticket(request) as ticket:
            try:
                wanted = self._wanted(request, ticket)
            except Exception as error:  # in the project's fingerprinter or filter
                wanted = None
                ticket.fail(describe(error), request.url)
            if wanted:
                self._route(request, wanted, ticket)
        self.crawler.stats.inc_value("scheduler/enqueued" if wanted else "dupefilter/filtered")
        return wanted is not None

    def _route(self, request: Request, wanted: Wanted, ticket: Ticket) -> None:
        """The ledger gets a request when its ticket is done, which is never if the work awaits it."""
        is_successor = request is ticket.replaced_by
        if is_successor and ticket.parent:
            ticket.successor = wanted
            self.session.send_for(ticket.parent, request)
        elif is_successor or request is yielded.get() or not ticket.id:
            self._queue(request, wanted, ticket)
        else:
            ticket.undecided[request] = asyncio.current_task(), partial(self._queue, request, wanted, ticket)
            asyncio.get_running_loop().call_later(_AWAITING_SECONDS, self._send_if_awaited, request, ticket)

    def _send_if_awaited(self, request: Request, ticket: Ticket) -> None:
        if request not in ticket.undecided:
            return
        task, queue = ticket.undecided.pop(request)
        if task and task.done():
            queue()
        else:
            self.session.send_for(ticket, request)

    def _queue(self, request: Request, wanted: Wanted, ticket: Ticket) -> None:
        try:
            wanted.data = self.session.packer.pack(request)
        except Exception as error:
            part = self.session.packer.unstorable_part(request)
            cause = tr(
                f"The request cannot be stored because of its {part}: ", f"请求因其 {part} 而无法保存："
            )
            ticket.fail(cause + describe(error), request.url)
            return
        if request is ticket.replaced_by:
            ticket.successor = wanted
        else:
            ticket.requests.append(wanted)

    def _wanted(self, request: Request, ticket: Ticket) -> Wanted | None:
        exempt = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        once = self._filters and not exempt
        key = self.crawler.request_fingerprinter.fingerprint(request)
        if once and self._own_filter:
            if self._own_filter.request_seen(request):
                return None
            # It may let a request pass twice, and the ledger must know them apart after a resume.
            while key in self._recent:
                key += b"+"
        elif once and key in self._recent and not (ticket.is_start or request is ticket.replaced_by):
            return None
        if once:
            if len(self._recent) > _RECENT_KEYS and not self._own_filter:
                self._recent.clear()
            self._recent.add(key)
        newest_first = self._newest_first and not request.meta.get("is_start_request")
        return Wanted(request.url, key, once, request.priority, newest_first, b"")
