"""Books each pager that has ended, and recalls how it went last time."""

import sqlite3
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from windrow.engine.audit.coverage import Listing
from windrow.engine.history.folders import History
from windrow.engine.history.states import FINISHED
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.ledger import LEDGER_FILE, Ledger
from windrow.engine.runtime.listing_log import Ended
from windrow.engine.runtime.stages.base import Run
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web.messages import FetchSpec, Visit
from windrow.web.parse.paging import digest
from windrow.web.trail import TOLD_OF_MORE, Trail


class Listings:
    """The pagers of one step."""

    def __init__(self, run: Run, accounts: list[Account], spec: FetchSpec, tokens: Collection[str]) -> None:
        """`tokens` are the columns whose values differ from run to run for the same list."""
        self.run, self.step, self.tokens = run, accounts[0].node.id, tokens
        self._account = accounts[0]
        self._unchecked = spec.total == "none"
        self._redact = run.graph.variables.redact
        self._routes_failures = any(each.node.on_error == "route" for each in accounts)
        self._request = self._redact(
            repr([spec.form, spec.json, spec.body, spec.reader and spec.reader[1][:1]])
        )
        self._last_run = None if run.preview else _last_run(run)
        run.ledger.listings.create()

    def begin(self, url: str, cells: dict[str, Any]) -> Trail:
        """The trail for a pager's first task."""
        url = self._redact(url)
        key = digest(
            [self._request, url, [value for name, value in cells.items() if name not in self.tokens]]
        )
        trail = Trail(url=url, key=key)
        if self._last_run:
            ledger, accepted = self._last_run
            trail.usual = ledger.listings.usual(self.step, key, accepted=accepted)
        return trail

    def end(self, visit: Visit) -> None:
        """Book the pager whose last visit this is."""
        trail = visit.trail
        if trail is None or not (trail.pages or trail.usual):
            return
        trail.partial |= visit.stop == "limit"
        self._account.capped |= trail.partial
        failed = trail.failed or bool(visit.error or (visit.fault and not visit.void))
        reason = visit.shortfall or trail.gap
        short = bool(reason) or (trail.lacks_some and not (failed and self._routes_failures))
        if short and not (reason or trail.lacks_records or trail.lacks_pages):
            reason = str(TOLD_OF_MORE)
        listed = None if trail.lacks_pages else trail.listed
        listed_pages = trail.least_pages if trail.lacks_pages else trail.count.pages
        found = trail.found if listed is None else trail.counted
        listing = Listing(
            trail.url,
            trail.pages - trail.refused,
            found if trail.has_records else None,
            listed,
            listed_pages if trail.pages <= (listed_pages or 0) else None,
            trail.count.rough,
            short,
            reason and self._redact(reason),
            max(trail.rows, trail.found) - found,
            self._unchecked,
        )
        now = trail.found, trail.ending
        usual = trail.usual if short or failed or trail.partial else now
        # A page that failed is asked for again in any case.
        again_from = (trail.doubtful or (None if failed else trail.pages)) if short else None
        self.run.ledger.listings.put(Ended(self.step, visit.row, trail.key, listing, now, usual, again_from))
        if trail.fell and not short:
            self.run.warn(
                self.step,
                tr(
                    f"{trail.url} shrank while it was read, so a record may have slipped between two pages.",
                    f"抓取期间 {trail.url} 有记录被删除，其他记录可能因前移而被漏掉。",
                ),
            )

    def close(self) -> None:
        if self._last_run:
            self._last_run[0].close()


def _last_run(run: Run) -> tuple[Ledger, bool] | None:
    """The ledger of the flow's latest finished run, and whether the user accepted that run."""
    with suppress(WindrowError, OSError, sqlite3.Error):  # a damaged run is no reason to fail this one
        for other, info in History(run.graph.flow, run.graph.variables.workspace).summaries():
            if info.state in FINISHED and other.folder != run.folder:
                return Ledger(other.folder / LEDGER_FILE), info.accepted
    return None
