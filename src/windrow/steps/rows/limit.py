from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Column, option
from windrow.steps.rows._per import Tally, per_option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import ROW


class Limit(Stateful, Predictable):
    about = About(
        label=Text("Skip and limit", "跳过与限制行数"),
        help=Text(
            "Passes so many rows, then stops the steps before it.", "只放行指定数量的行，随后停止前面的步骤。"
        ),
        main="rows",
        example=Example("limit: {skip: 1, rows: 1}", before=[{"n": 1}, {"n": 2}, {"n": 3}], after=[{"n": 2}]),
    )

    rows: int | None = option(
        "How many rows to pass. By default, all.", "行数", "放行的行数。默认全部放行。", default=None, ge=0
    )
    skip: int = option("How many rows to leave out first.", "跳过", "先跳过的行数。", default=0, ge=0)
    per: Column | None = per_option()

    def stops_early(self) -> bool:
        return self.rows is not None and not self.per

    def closes_groups(self) -> str | None:
        return None if self.rows is None else self.per

    def stops_at_count(self) -> bool:
        return self.stops_early()

    def may_change_column(self, name: str) -> bool:
        return False

    def remembers_across(self, column: str) -> bool:
        return self.per != column

    def start(self, context: Context) -> Operator:
        if self.per:
            return _GroupLimiter(self, Tally(self.per, context.saved))
        return _Limiter(self, context.saved or 0)


class _Limiter(Operator):
    def __init__(self, step: Limit, seen: int) -> None:
        self.first, self.seen = step.skip, seen
        self.stop = None if step.rows is None else step.skip + step.rows

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.stop is not None and self.seen >= self.stop else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        passed = rows[max(0, self.first - self.seen) : None if self.stop is None else self.stop - self.seen]
        self.seen += rows.height
        return Outcome(passed, filtered=rows.height - passed.height)

    def save(self) -> Any:
        return self.seen


class _GroupLimiter(Operator):
    def __init__(self, step: Limit, tally: Tally) -> None:
        self.step, self.tally = step, tally

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        places = self.tally.count(rows) - self.step.skip
        passed = rows.filter(places > 0 if self.step.rows is None else places.is_between(1, self.step.rows))
        closed = rows[ROW].filter(places == self.step.rows).to_list() if self.step.rows else []
        return Outcome(passed, filtered=rows.height - passed.height, closed=closed)

    def save(self) -> Any:
        return self.tally.save()
