"""Booking what a spider reports, so that any checkpoint holds whole outcomes only."""

import pickle
from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from windrow.engine.spiders.messages import Items, Outcome, Report, StartMode, Wanted
from windrow.engine.spiders.store import Pending, Result, SpiderStore
from windrow.language import tr

# Reasons for closing that the project's settings ask for, each with the count that it limits.
LIMITS = {"closespider_itemcount": "items", "closespider_pagecount": "responses"}


class SpiderState(Struct):
    """The part that a checkpoint holds as JSON."""

    crawl: str = ""  # a digest of the options that say what is crawled
    launched: bool = False
    passed_on: int = 0  # the last result that went to the next step
    counts: dict[str, int] = {}  # towards `LIMITS`
    start_ended: bool = False
    start_failed: bool = False  # some output of it did
    seeds: int = 0
    closing: tuple[str, bool] | None = None  # the reason, and whether it is an error
    gave_up: bool = False  # it closed before its work was done
    ended: bool = False
    doubts: list[str] = []


class Books:
    def __init__(self, store: SpiderStore, state: SpiderState, warn: Callable[[str], None]) -> None:
        self.store, self.state, self.warn = store, state, warn
        self.counts: Counter[str] = Counter()  # not yet handed to the step's account
        self._has_new_starts = False

    def start_mode(self) -> StartMode:
        return "none" if self.state.closing else "first" if self.state.start_ended else "all"

    def book(self, report: Report, leased: dict[int, Pending]) -> None:
        """`leased` has the requests of the process that reports. Those that are done leave it."""
        for outcome in report.outcomes:
            if outcome.id:
                self.store.drop(outcome.id)
                self._book(outcome, leased.pop(outcome.id))
            elif outcome.start_key is None or self._is_new_start(outcome, outcome.start_key):
                self._book(outcome, None)
        self.store.remember(report.cookies, report.state)
        self.state.seeds = max(self.state.seeds, report.seeds)
        if report.start_ended and not self.state.start_ended:
            self.state.start_ended = True
            if self._has_new_starts and self.store.misses_starts():
                self.doubt(
                    tr(
                        "The spider started with other requests than before it was interrupted, "
                        "so items may be repeated.",
                        "爬虫的起始请求与中断之前不同，条目可能有重复。",
                    )
                )
        self.state.closing = self.state.closing or report.closing

    def doubt(self, message: str) -> None:
        if message not in self.state.doubts:
            self.state.doubts.append(message)

    def _is_new_start(self, outcome: Outcome, key: bytes) -> bool:
        if not self.store.is_new_start(key, failed=bool(outcome.failures)):
            return False
        if self.state.start_ended:
            for request in outcome.requests:
                self.warn(
                    tr(
                        f"The spider now starts with {request.url}. It was left out, since the run had all "
                        "its start requests already.",
                        f"爬虫现在从 {request.url} 开始。本次运行已取得全部起始请求，因此略过了它。",
                    )
                )
            return False
        self._has_new_starts = True
        self.state.start_failed |= bool(outcome.failures)
        return True

    def _book(self, outcome: Outcome, pending: Pending | None) -> None:
        self.counts.update(outcome.counts)
        totals = self.state.counts
        totals["responses"] = totals.get("responses", 0) + outcome.counts.get("responses", 0)
        totals["items"] = totals.get("items", 0) + (outcome.items.count if outcome.items else 0)
        led_to = pending.led_to if pending else []
        earlier = Counter(led_to)
        for request in outcome.requests:
            if earlier[request.key]:
                earlier[request.key] -= 1
            else:
                led_to.append(request.key)
                if self._admits(request):
                    self.store.put(Pending(request))
        if pending and outcome.successor and not outcome.failures:
            if self._follow(pending, outcome.successor):
                return
            if outcome.successor.key in (pending.request.key, *pending.trail):
                cause = tr(
                    "It was redirected to itself, or sent again without dont_filter, and so was dropped.",
                    "它被重定向到自身，或重发时未设 dont_filter，因而被丢弃。",
                )
                outcome.failures.append((pending.request.url, cause))
            else:
                self.counts["merged"] += 1
        items, redo = outcome.items, None
        if pending and (outcome.failures or outcome.closes):
            items = items or pending.items
            redo = Pending(pending.origin or pending.request, None, pending.trail, items, led_to)
        if items or redo or outcome.failures:
            self.store.put_result(Result(items, outcome.failures, redo, _inherited(items, pending)))

    def _follow(self, pending: Pending, successor: Wanted) -> bool:
        if not self._admits(successor):
            return False
        trail = [*pending.trail, successor.key] if successor.once else pending.trail
        origin = pending.origin or pending.request
        self.store.put(Pending(successor, origin, trail, pending.items, pending.led_to))
        return True

    def _admits(self, request: Wanted) -> bool:
        return not request.once or self.store.first_seen(request.key)

    def conclude(self, spider: str) -> None:
        """Once the spider has closed: fail it, unless it did all its work or stopped at a set limit."""
        assert self.state.closing
        (reason, is_error), left = self.state.closing, self.store.count_queued()
        self.state.ended = True
        told = tr(
            f'The spider closed with the reason "{reason}", and {left:,} request(s) left.',
            f"爬虫因“{reason}”关闭，还有 {left:,} 个请求未处理。",
        )
        if reason == "start_error" and self.state.start_failed:
            return
        if reason not in LIMITS and (left or is_error or not self.state.start_ended):
            self.state.gave_up = True
            self.store.put_result(Result(None, [(spider, told)]))
        elif reason != "finished":
            self.warn(told)

    def take_over(self, earlier: SpiderStore, then: SpiderState) -> None:
        """For a retry: keep what succeeded, and queue what failed or was left."""
        was_limited = then.closing is not None and then.closing[0] in LIMITS
        self.store.copy_knowledge(earlier)
        self.state.launched, self.state.doubts = True, then.doubts
        self.state.start_ended = was_limited or (then.start_ended and not then.start_failed)
        for pending in () if was_limited else earlier.queued():
            self.store.put(pending)
        for _, result in earlier.results():
            if result.redo and (result.failures or then.gave_up):
                self.store.unsee(result.redo.trail)
                result.redo.trail = []
                self.store.put(result.redo)
            elif result.items:
                self.store.put_result(Result(result.items, [], None, [True] * result.items.count))

    def replay(self, earlier: SpiderStore, then: SpiderState) -> None:
        """Give the earlier run's results again. All else is kept too, so that a retry can follow."""
        self.store.copy_knowledge(earlier)
        for pending in earlier.queued():
            self.store.put(pending)
        for _, result in earlier.results():
            self.store.put_result(result)
        for name in set(then.__struct_fields__) - {"passed_on"}:
            setattr(self.state, name, getattr(then, name))
        self.state.ended = True


def _inherited(items: Items | None, pending: Pending | None) -> list[bool]:
    """Which items a request had given before it failed in an earlier run. Empty if none."""
    if not (items and pending and pending.items):
        return []
    earlier = pickle.loads(pending.items.rows)
    return [row in earlier for row in pickle.loads(items.rows)]
