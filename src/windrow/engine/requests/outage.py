"""A host that has stopped answering: its tasks wait a while for it, and then fail together.

Pages that fail say little of their host. So after a few, a worker knocks, with a request for robots.txt,
and only that request's fate tells whether the host is down.
"""

import time
from dataclasses import dataclass

from windrow.language import tr

PATIENCE_SECONDS = 15.0
_FAILURES_IN_A_ROW = 3
# Fewer tasks than this use up their own tries sooner than an outage would end them.
_WORTH_A_KNOCK = 5
_LONGEST_GAP = 2.0
_VERDICT_SECONDS = 5.0  # tasks that come later wait for one more knock
KNOCK_SECONDS = 5.0  # the least that a knock waits for its answer


@dataclass(slots=True)
class Outage:
    """What has happened since a host last answered."""

    since: float = 0.0  # when the request was sent that made it suspected
    failures: int = 0  # of pages
    suspected: bool = False  # no task is sent until a knock is answered
    cause: str | None = None  # why the last knock failed
    knocking: bool = False
    next_knock: float = 0.0
    given_up_until: float = 0.0

    def page_failed(self, sent: float, waiting: int, *, has_served: bool) -> None:
        """`waiting` counts the host's other tasks. `has_served` is whether it gave this run any page."""
        self.failures += 1
        enough = self.failures >= _FAILURES_IN_A_ROW if has_served else waiting >= _WORTH_A_KNOCK
        # One that hung has cost as much time as several that were refused.
        enough |= time.monotonic() - sent >= PATIENCE_SECONDS
        if enough and not self.suspected:
            self.suspected, self.since = True, sent

    def knock_failed(self, cause: str, now: float, patience: float) -> None:
        self.cause, lasted = cause, now - self.since
        self.next_knock = now + min(max(0.25, lasted / 2), _LONGEST_GAP)
        if lasted >= patience:
            self.given_up_until = self.next_knock = now + _VERDICT_SECONDS

    def verdict(self, now: float) -> str:
        """Why a task fails without being sent."""
        lasted = f"{now - self.since:.0f}"
        return tr(
            f"{self.cause} (the site has been down for {lasted} s)",
            f"{self.cause}（网站已 {lasted} 秒无法访问）",
        )
