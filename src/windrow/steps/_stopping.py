"""Where a list that shows the newest first has nothing new left."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from windrow.tables.frames import PAGE

MOST_PINNED = 10


class KnownGround:
    """Finds the row at which to stop. One old row proves nothing, since lists pin some above the new ones.

    Rows from pages end with the page that completes a stretch of `MOST_PINNED` old ones. Others end at the
    first old row that follows a new one, or after such a stretch. Batches have no say in it.
    """

    def __init__(self, saved: Sequence[Any] | None) -> None:
        self.stretch: int  # of old rows, up to the last
        self.page: int | None
        self.had_new: bool
        self.stretch, self.page, self.had_new = saved or (0, None, False)

    def reached_at(self, rows: pl.DataFrame, old: Sequence[bool]) -> int | None:
        """The place of that row among these, if it is one of them."""
        pages = rows[PAGE].to_list() if PAGE in rows.columns else [None] * rows.height
        for place, (is_old, page) in enumerate(zip(old, pages, strict=True)):
            enough = self.stretch >= MOST_PINNED
            if is_old and ((enough or self.had_new) if page is None else (enough and page != self.page)):
                return place
            self.stretch, self.page = self.stretch + 1 if is_old else 0, page
            self.had_new |= not is_old
        return None

    def save(self) -> list[Any]:
        return [self.stretch, self.page, self.had_new]
