"""Holding rows back until a check has seen them all."""

from collections.abc import Iterator
from typing import Any, Literal

import polars as pl

from windrow.errors import Refusal
from windrow.language import tr
from windrow.steps.runtime import Context
from windrow.tables.operators.backlog import skipping
from windrow.tables.operators.spool import Spool

Action = Literal["warn", "fail", "hold"]


class Gate:
    """Rows on disk, which are released in order. A resumed run releases only the rest."""

    def __init__(self, context: Context, saved: Any) -> None:
        size, sent = saved or (0, 0)
        self._sent: int = sent
        self.rows = Spool(context.scratch / "held.spool", size)
        self._unsent: Iterator[pl.DataFrame] = skipping(self.rows, self._sent)

    def release(self) -> pl.DataFrame | None:
        rows = next(self._unsent, None)
        self._sent += 0 if rows is None else rows.height
        return rows

    def save(self) -> Any:
        return [self.rows.save(), self._sent]


def held_back(reason: str) -> Refusal:
    return Refusal(
        tr(
            f"The load was held back, and no row went on. {reason}",
            f"已拦下本次加载，没有放行任何行。{reason}",
        )
    )
