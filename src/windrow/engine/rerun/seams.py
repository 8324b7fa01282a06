"""Where a retry goes on from a list's kept pages to fresh ones. The list may have moved in between."""

from windrow.engine.runtime.ledger import Ledger
from windrow.web.messages import Visit

_SEAMS = "/seams"


def has_seams(ledger: Ledger) -> bool:
    """Whether a run's lists were read at different times, so that a record may have slipped through."""
    return bool(ledger.get(_SEAMS))


class Seams:
    """Those of one step's pagers. A later rerun, which has all the pages kept, takes them over."""

    def __init__(self, step: str, ledger: Ledger, earlier: Ledger) -> None:
        self.name, self.ledger = step + _SEAMS, ledger
        self.pages: dict[int, set[int]] = {}  # by list, the first page after each seam
        for mark in earlier.failed_marks(self.name) | ledger.failed_marks(self.name):
            self._add(*map(int, mark.split()))

    def join(self, visit: Visit, *, is_last_kept: bool) -> None:
        """Take from a page the records that its list had before a seam."""
        successor = visit.successor
        trail = successor.trail if successor else visit.trail
        if not (trail and trail.has_records):
            return
        seams = self.pages.get(trail.key, ())
        # Records that look alike on one page may do so on the next as well.
        if visit.rows and not visit.void and len(set(trail.marks)) == sum(map(any, visit.rows)):
            part = sum(number <= visit.number for number in seams)
            in_list, in_part = (
                self.ledger.first_seen(self.name, (f"{visit.row} {scope} {mark}" for mark in trail.marks))
                for scope in ("", part)
            )
            is_new = (new or not first for new, first in zip(in_list, in_part, strict=True))
            rows = [row for row in visit.rows if not any(row) or next(is_new)]
            repeats = len(visit.rows) - len(rows)
            visit.rows, visit.void = rows, not rows
            trail.found, trail.excused = trail.found - repeats, trail.excused + repeats
        if successor and (is_last_kept or successor.number in seams):
            self._add(trail.key, successor.number)
            # A page that repeats a kept one is no sign that the list has ended.
            successor.recent, trail.marks, trail.front = [], [], []

    def _add(self, key: int, number: int) -> None:
        self.pages.setdefault(key, set()).add(number)
        self.ledger.put_marks(self.name, [f"{key} {number}"], stored=False)
        self.ledger.put(_SEAMS, True)
