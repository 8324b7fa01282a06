import time
from typing import Any

import polars as pl

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.tables.frames import CAUSE
from windrow.tables.operators.backlog import Backlog
from windrow.tables.operators.sequences import number

_NAP = 0.1  # seconds; between naps the run can be stopped


class Delay(Stateful, Predictable):
    about = About(
        label=Text("Delay", "延时"),
        help=Text(
            'Waits before passing on each row. To slow down requests, use "delay" under "http" instead.',
            "每放行一行之前先等待。如果只是想放慢请求，请改用“http”下的“delay”。",
        ),
        main="seconds",
        example=Example("delay: 0.01", before=[{"n": 1}, {"n": 2}], after=[{"n": 1}, {"n": 2}]),
    )

    seconds: Template = option("The wait per row, in seconds.", "秒数", "每行等待的秒数。")

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not self.seconds.columns:
            self.wait({})
        return inputs[0]

    def wait(self, row: dict[str, Any]) -> float:
        seconds = number("seconds", self.seconds.render(row))
        if seconds < 0:
            raise OptionError("seconds", tr('"seconds" cannot be negative.', "“seconds”不能为负数。"))
        return float(seconds)

    def remembers_across(self, column: str) -> bool:
        return False

    def start(self, context: Context) -> Operator:
        return _Pacer(self, Backlog(context.scratch / "held", context.saved))


class _Pacer(Operator):
    def __init__(self, step: Delay, held: Backlog) -> None:
        self.step, self.held = step, held
        self.due: float | None = None

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        causes = pl.Series(CAUSE, map(self._fault, rows.iter_rows(named=True)), pl.String)
        checked = Outcome.checked(rows, rows.with_columns(causes))
        self.held.rows = rows.filter(causes.is_null())
        return Outcome(failed=checked.failed, absorbed=self.held.rows.height)

    def pull(self) -> Outcome | None:
        if not self.held.rows.height:
            return None
        if self.due is None:
            self.due = time.monotonic() + self.step.wait(self.held.rows.row(0, named=True))
        time.sleep(min(_NAP, max(0, self.due - time.monotonic())))
        if time.monotonic() < self.due:
            return Outcome()
        self.due = None
        return Outcome(self.held.take(1))

    def save(self) -> Any:
        return self.held.save()

    def _fault(self, row: dict[str, Any]) -> str | None:
        try:
            self.step.wait(row)
        except OptionError as error:
            return str(error)
        return None
