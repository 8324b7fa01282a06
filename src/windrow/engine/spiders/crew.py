"""A spider's processes at work: leasing them requests, booking their reports, and closing them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from windrow.engine.spiders import messages
from windrow.engine.spiders.books import LIMITS, Books
from windrow.engine.spiders.messages import Launch, News
from windrow.engine.spiders.pace import Pace
from windrow.engine.spiders.process import SpiderProcess
from windrow.errors import WindrowError
from windrow.language import tr


class Crew:
    def __init__(self, books: Books, launches: list[Launch], wake: Callable[[], None]) -> None:
        self.books, self.log, self.pace = books, launches[0].log, Pace()
        self.processes = [SpiderProcess(launch, wake) for launch in launches]
        self.first = self.processes[0]
        self.awaits_feeds = False
        self._continued = launches[0].continued
        self._limits: dict[str, int] = {}
        self._stopping = False
        self._may_have_queued = True

    def listen(self, *, stopping: bool) -> bool:
        """Take in the news, and tell whether there was any."""
        self._stopping |= stopping
        heard = False
        for process in self.processes:
            heard |= process.has_news()
            for message in process.news():
                self._hear(process, message)
            if process.exited and not (process.closed or self._stopping):
                status = process.exit_status()
                raise self._fault(
                    tr(f"The spider's process ended with status {status}.", f"爬虫进程以状态 {status} 退出。")
                )
        return heard

    def direct(self) -> None:
        """Give each process requests, or have it close."""
        state = self.books.state
        for reason, most in self._limits.items():
            if most and state.counts.get(LIMITS[reason], 0) >= most:
                state.closing = state.closing or (reason, False)
        working = [each for each in self.processes if each.window and not each.told_to_close]
        if state.closing or self._stopping:
            for process in working:
                process.told_to_close = True
                process.tell(messages.Close(state.closing[0] if state.closing else "shutdown"))
        elif self._may_have_queued and working:
            self._lease(working)
        self.pace.grant()

    def is_newly_drained(self) -> bool:
        """Whether no request is left, and the first process, which decides what then, has not been told."""
        busy = self._may_have_queued or any(each.leased for each in self.processes)
        return not (busy or self.first.told_to_close) and self.first.told_drained != self.first.reports

    def tell_drained(self) -> None:
        self.first.told_drained = self.first.reports
        self.first.tell(messages.Drained(self.first.reports))

    def all_closed(self) -> bool:
        return all(each.closed for each in self.processes)

    def all_exited(self) -> bool:
        return all(each.exited for each in self.processes)

    def export(self, items: Path | None) -> None:
        self.awaits_feeds = False
        self.first.tell(messages.Feeds(str(items) if items else None))

    def dismiss(self) -> None:
        for process in self.processes:
            process.abandon()
        for process in self.processes:
            process.reap()

    def _lease(self, processes: list[SpiderProcess]) -> None:
        room = sum(each.window - len(each.leased) for each in processes)
        found = self.books.store.lease(room)
        self._may_have_queued = len(found) == room
        leases = {each: messages.Lease([]) for each in processes}
        for id, rank, pending in found:
            process = min(processes, key=lambda each: len(each.leased) / each.window)
            process.leased[id] = pending
            leases[process].requests.append((id, pending.request.priority, rank, pending.request.data))
        for process, lease in leases.items():
            if lease.requests:
                process.tell(lease)

    def _hear(self, process: SpiderProcess, message: News) -> None:
        match message:
            case messages.Report():
                if self._stopping and message.closing and message.closing[0] == "shutdown":
                    message.closing = None
                process.reports += 1
                self.books.book(message, process.leased)
                self._may_have_queued = True
                for other in self.processes if message.cookies else ():
                    if other is not process:
                        other.tell(messages.Cookies(message.cookies))
            case messages.Ask():
                self.pace.ask(message, partial(process.tell, messages.Permit(message.number)))
            case messages.Release():
                self.pace.release(message.host)
            case messages.Opened():
                process.window, self._limits = message.window, message.limits
                self.awaits_feeds |= message.has_feeds
                if message.own_filter and self._continued:
                    self.books.doubt(_unkept_filter(message.own_filter))
            case messages.Remark():
                self.books.warn(message.text)
            case messages.Closed():
                process.closed = process.told_to_close = True
            case messages.Crash():
                raise self._fault(message.cause)

    def _fault(self, cause: str) -> WindrowError:
        return WindrowError(cause + tr(f" Scrapy's log: {self.log}", f" Scrapy 的日志：{self.log}"))


def _unkept_filter(name: str) -> str:
    return tr(
        f"The run does not keep what {name} has seen, so since it was continued, requests may have been "
        "repeated or left out.",
        f"运行不保存 {name} 见过的请求，因此继续运行之后，请求可能有重复或遗漏。",
    )
