"""Following a request through the downloader, to a response, an error or another request."""

import asyncio
from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.core.downloader import Downloader
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from windrow.engine.spiders.inside.causes import describe
from windrow.engine.spiders.inside.session import Session
from windrow.engine.spiders.inside.tickets import Ticket, current_ticket, working_on

_TOO_MANY_REDIRECTS = "max redirections reached"


class Following(Downloader):
    """Mixed into the project's DOWNLOADER. No middleware sees every way in which a download can end."""

    def fetch(self, request: Request, spider: Any = None) -> "Deferred[Any]":
        session = Session.current
        ticket = session.handed_out.pop(request, None)
        if ticket is None:
            return super().fetch(request).addBoth(_note_side_request, request, current_ticket())
        before = working_on.set(ticket)
        try:
            return super().fetch(request).addBoth(_note_download, request, ticket)
        finally:
            working_on.reset(before)


def _note_any(result: object, request: Request) -> None:
    Session.current.permits.release(request)
    # A redirect's own response is not seen here.
    if request.cookies or not isinstance(result, Response) or b"Set-Cookie" in result.headers:
        Session.current.cookies.touched.add(request.meta.get("cookiejar"))


def _note_side_request(result: Any, request: Request, ticket: Ticket | None) -> Any:
    """For one that is not scheduled: robots.txt, an image, or a request that a callback awaits."""
    _note_any(result, request)
    failed = isinstance(result, Failure) or (isinstance(result, Response) and result.status >= 400)
    if ticket and failed and urlparse_cached(request).path != "/robots.txt":
        ticket.counts["downloads"] += 1
    return result


def _note_download(result: Any, request: Request, ticket: Ticket) -> Any:
    session = Session.current
    _note_any(result, request)
    if isinstance(result, Request):
        # The engine schedules it as soon as this returns, unless it is off the site.
        ticket.replaced_by, session.replacing[result] = result, ticket
        asyncio.get_running_loop().call_soon(_end_replaced, result, ticket)
        return result
    if isinstance(result, Response):
        ticket.counts["responses"] += 1
        session.downloaded.setdefault(result, []).append(ticket)
    elif isinstance(result.value, CloseSpider):
        session.close_for(result.value)
        return result  # the request stays in the queue
    else:
        _note_error(result.value, request, ticket)
        request.errback = _following_errback(request, request.errback, ticket)
    return session.when_free_to_scrape(result, ticket)


def _end_replaced(successor: Request, ticket: Ticket) -> None:
    Session.current.replacing.pop(successor, None)
    if not (ticket.successor or ticket.failures):
        ticket.counts["ignored"] += 1
    Session.current.finish(ticket)


def _note_error(error: BaseException, request: Request, ticket: Ticket) -> None:
    on_purpose = (
        isinstance(error, IgnoreRequest) and not error.__cause__ and str(error) != _TOO_MANY_REDIRECTS
    )
    is_forbidden = "robots.txt" in str(error)
    if on_purpose and not (is_forbidden and request.meta.get("is_start_request")):
        ticket.counts["forbidden" if is_forbidden else "ignored"] += 1
    else:
        ticket.trouble = describe(error)


def _following_errback(
    request: Request, errback: Callable[[Failure], Any] | None, ticket: Ticket
) -> Callable[[Failure], Any]:
    def follow(failure: Failure) -> Any:
        request.errback = errback
        Session.current.follow_task(ticket)
        return errback(failure) if errback else failure

    return follow


class PermitMiddleware:
    """The last downloader middleware, so that a response from the cache needs no permit."""

    async def process_request(self, request: Request) -> None:
        await Session.current.permits.take(request, Session.current.crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        Session.current.permits.release(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        Session.current.permits.release(request)
