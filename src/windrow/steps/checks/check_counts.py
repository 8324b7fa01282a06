from typing import Any

import polars as pl

from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.checks._gate import Action, Gate, held_back
from windrow.steps.options import option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import CAUSE


class CheckCounts(Stateful, Predictable):
    acts = True
    about = About(
        label=Text("Check row counts", "核对行数"),
        help=Text(
            'Tests that all the stages in "from" have the same number of rows, and passes on the first.',
            "核对“from”中各阶段的行数是否相同，并放行第一个表。",
        ),
        main="action",
        example=Example(
            "{check_counts: hold, from: [input, raw]}",
            setup="[{id: raw, rows: [{name: ' 青禾农业'}]}]",
            before=[{"name": "青禾农业"}],
            after=[{"name": "青禾农业"}],
        ),
    )

    action: Action = option(
        "When the counts differ: warn, fail every row, or hold back every row and fail the run.",
        "行数不同时",
        "warn：警告并放行。fail：所有行失败。hold：拦下所有行，本次运行失败。",
        default="hold",
    )

    def arity(self) -> tuple[int, int | None]:
        return 2, None

    def needs_end(self) -> bool:
        return True

    def start(self, context: Context) -> Operator:
        return _Tally(self.action, context)


class _Tally(Operator):
    def __init__(self, action: Action, context: Context) -> None:
        saved = context.saved or {"counts": [0] * len(context.inputs), "ended": 0, "gate": None}
        # A preview sees only a sample of each stage.
        self.action, self.context = "warn" if context.preview else action, context
        self.counts: list[int] = list(saved["counts"])
        self.ended: int = saved["ended"]
        self.gate = Gate(context, saved["gate"])

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.counts[input] += rows.height
        if input == 0 and self.action == "warn":
            return Outcome(rows)
        if input == 0:
            self.gate.rows.append(rows)
        return Outcome(absorbed=rows.height)

    def end(self, input: int) -> None:
        self.ended += 1

    def pull(self) -> Outcome | None:
        if self.ended < len(self.counts):
            return None
        difference = self._difference()
        if difference and self.action == "hold":
            raise held_back(difference)
        rows = self.gate.release()
        if difference and rows is None:
            self.context.warn(difference)
        if rows is None:
            return None
        return (
            Outcome(failed=rows.with_columns(pl.lit(difference).alias(CAUSE)))
            if difference
            else Outcome(rows)
        )

    def save(self) -> Any:
        return {"counts": self.counts, "ended": self.ended, "gate": self.gate.save()}

    def _difference(self) -> str | None:
        if len(set(self.counts)) == 1:
            return None
        stages = zip(self.context.inputs, self.counts, strict=True)
        listed = "; ".join(f"{stage.source} {count:,}" for stage, count in stages)
        return tr(f"The row counts differ: {listed}.", f"各阶段的行数不同：{listed}。")
