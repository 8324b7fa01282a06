"""Following links. The frontier and the set of seen requests live in the ledger, so memory stays flat."""

import sys
import time
from typing import Any, NamedTuple

import polars as pl

from windrow.engine.requests.hosts import Hosts
from windrow.engine.requests.scheduler import URGENT
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run
from windrow.engine.runtime.stages.visits import VisitStage
from windrow.language import Text, tr
from windrow.steps.web._crawl_step import CrawlStep
from windrow.tables import frames
from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.request import build
from windrow.web.messages import Task, Visit
from windrow.web.visitors.crawling import DEPTH, Patterns

KNOWN = Text("known pages skipped", "跳过的已有页面")
FORBIDDEN = Text("links that robots.txt forbids", "robots.txt 禁止抓取的链接")
_ENTRIES_AT_ONCE = 1000
_RECENT_LINKS = 100_000
# Detail pages that are sent list by list keep few connections busy, at more cost for each page.
_GATHER_SECONDS = 0.1


class _Link(NamedTuple):
    id: int
    row: int  # the entry that it descends from
    depth: int
    url: str


class CrawlStage(VisitStage):
    """Takes its input a batch of entries at a time. It counts pages, as a source counts rows."""

    def __init__(
        self, run: Run, accounts: list[Account], inputs: list[Queue], saved: Any, hosts: Hosts
    ) -> None:
        super().__init__(run, accounts, inputs, saved, hosts)
        assert isinstance(self.step, CrawlStep)
        self.crawl, self.id, self.patterns = self.step, self.account.node.id, Patterns(*self.step.patterns())
        self.state = self.state or {"entries": 0, "pages": 0, "domains": {}}
        self.entries = pl.DataFrame()
        self.values: list[dict[str, Any]] = []
        self.taken: dict[int, _Link] = {}
        # List pages go first, since each may be the only way to the next. A limit wants the plain order.
        self.lists_first = bool(self.crawl.follow) and not (
            self.crawl.depth or self.crawl.max_pages or run.preview
        )
        self.last_taken = {f"{self.id}/lists": 0, self.id: 0}  # by part of the frontier
        self.exhausted: set[str] = set()  # the parts that have no link left to take
        self.gather_until = 0.0
        self.found: list[tuple[int, int, str]] = []
        self.visits: list[Visit] = []
        self.recent: set[str] = set()  # spares the ledger the links that every page has

    def advance(self) -> bool:
        if self.queue.drained:
            self.complete()
            return True
        if not self.entries.height:
            return len(self.queue) > 0 and self._begin()
        progressed = False
        if self.found:
            found, self.found = self.found, []
            self._enqueue(found, [url for _, _, url in found])
        if not self.run.stopping:
            progressed = self._request_links()
            progressed |= self.requests.dispatch(sys.maxsize)
        if self.time_to_release():
            return self._release()
        if not (self.taken or self.run.stopping):
            self.queue.release(self.queue.head + self.entries.height)
            self.entries = pl.DataFrame()
            self.state |= {"entries": 0, "domains": {}}
            return True
        return progressed

    def accept(self, visit: Visit) -> bool:
        link = self.taken[visit.row]
        self.note_failure(visit, link.row)
        self.found += self._links_in_scope(link, visit)
        self.visits.append(visit)
        self.releasable = True
        return False

    def has_mixed_pages(self) -> bool:
        assert isinstance(self.step, CrawlStep)
        _, detail, _ = self.step.patterns()
        return not detail

    def _begin(self) -> bool:
        """Take the next batch of entries from the input, and put their addresses in the frontier."""
        head, resumed = self.queue.head, self.state["entries"]
        self.state["entries"] = count = resumed or min(len(self.queue), _ENTRIES_AT_ONCE)
        self.entries = self.account.admit(self.queue.between(head, head + count), head)
        self.values = self.cells(self.entries)
        if resumed:
            return True
        links, identities = [], []
        for index, values in enumerate(self.values):
            try:
                url, request = self.address(values), build(self.spec, values)
            except (urls.BadUrl, FetchFailure) as error:
                self.account.tally(1, failed=1)
                self.pass_on(self.entries[index], [Visit(0, 1, "", error=str(error))])
                continue
            links.append((head + index, 0, url))
            identities.append(
                url
                if request.method == "GET" and not request.body
                else f"{request.method} {url} {request.body!r}"
            )
        self._enqueue(links, identities)
        return True

    def _request_links(self) -> bool:
        before = len(self.taken)
        for part in self.last_taken:
            self._request_links_of(part)
        return len(self.taken) > before

    def _request_links_of(self, part: str) -> None:
        urgent = part != self.id
        most = min(self.requests.wanted_backlog(), self.run.settings.preview_rows or sys.maxsize)
        if part in self.exhausted or len(self.taken) > (3 if urgent else 1) * most:
            return
        if not urgent and self.requests.active and time.monotonic() < self.gather_until:
            return
        links = [_Link(*each) for each in self.run.ledger.links(part, self.last_taken[part], most)]
        if len(links) < most and self.crawl.depth is None:
            self.exhausted.add(part)
            if self.lists_first and not urgent:
                self.gather_until = time.monotonic() + _GATHER_SECONDS
        if self.crawl.depth is not None and links:
            # Level by level, so that a page's depth is its shortest path whichever response comes first.
            level = next(iter(self.taken.values()), links[0]).depth
            links = [link for link in links if link.depth == level]
        for link in links:
            number = link.id + URGENT * urgent
            self.taken[number], self.last_taken[part] = link, link.id
            values = {**self.values[link.row - self.queue.head], DEPTH: link.depth}
            self.requests.add(Task(number, link.url, values))

    def _release(self) -> bool:
        visits, self.visits, self.releasable = self.visits, [], False
        self.siblings.settle(visits)
        sources = [self.taken.pop(visit.row) for visit in visits]
        self.run.ledger.drop_links(link.id for link in sources)
        for link, visit in zip(sources, visits, strict=True):
            # A page that was reached by a redirect has been, or will be, fetched under its own address.
            moved = visit.url != link.url and not (visit.error or visit.fault)
            if moved and not self.context.first_seen([visit.url])[0]:
                visit.void = True
        rows = self.entries[pl.Series([link.row - self.queue.head for link in sources], dtype=pl.UInt32)]
        if self.crawl.only_new or self.context.remembers:
            keys = [self.run.graph.variables.without_secrets(link.url) for link in sources]
            rows = rows.with_columns(frames.known_mark(self.id, keys, [""] * len(keys)))
        failed = sum(bool(visit.error) for visit in visits)
        self.account.tally(len(visits), sum(visit.void and not visit.error for visit in visits), failed)
        if forbidden := sum(visit.stop == "robots" for visit in visits):
            self.account.count(FORBIDDEN, forbidden)
        self.pass_on(rows, visits)
        return True

    def _links_in_scope(self, link: _Link, visit: Visit) -> list[tuple[int, int, str]]:
        if not link.depth and visit.links:  # where an entry redirects to is in scope too
            self.state["domains"][str(link.row)] = [_domain(link.url), _domain(visit.url)]
        if link.depth == self.crawl.depth or not visit.links:
            return []
        if len(self.recent) > _RECENT_LINKS:
            self.recent.clear()
        domains = tuple(f".{each}" for each in self.crawl.domains or self.state["domains"][str(link.row)])
        fresh = [
            url
            for url in visit.links
            if url not in self.recent and f".{urls.origin(url).host}".endswith(domains)
        ]
        self.recent.update(fresh)
        return [(link.row, link.depth + 1, url) for url in fresh]

    def _enqueue(self, links: list[tuple[int, int, str]], identities: list[str]) -> None:
        if not links:
            return
        self.exhausted.clear()
        unseen = self.context.first_seen(identities).to_list()
        links = [link for link, new in zip(links, unseen, strict=True) if new]
        if self.crawl.only_new or self.context.remembers:
            links = self._without_known(links)
        room = (self.crawl.max_pages or sys.maxsize) - self.state["pages"]
        if len(links) > room:
            self.accounts[0].capped = True
            self.context.warn(tr("The crawl stopped at max_pages.", "已达到 max_pages，停止遍历。"))
        lists = {link for link in links if self.lists_first and self.patterns.gives_links(link[2])}
        self.run.ledger.put_links(f"{self.id}/lists", (link for link in links if link in lists))
        self.run.ledger.put_links(self.id, (link for link in links[:room] if link not in lists))
        self.state["pages"] += len(links[:room])

    def _without_known(self, links: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
        """Drop the detail pages that an earlier run stored. Entries and lists stay: they lead to new ones."""
        stored = self.context.recall([self.run.graph.variables.without_secrets(url) for _, _, url in links])
        kept = [
            link
            for link, version in zip(links, stored, strict=True)
            if version is None or not link[1] or (self.crawl.follow and self.patterns.gives_links(link[2]))
        ]
        if len(kept) < len(links):
            self.account.count(KNOWN, len(links) - len(kept))
        return kept


def _domain(url: str) -> str:
    return urls.origin(url).host.removeprefix("www.")
