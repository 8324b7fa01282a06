"""Steps that need all their rows before they can yield any. The rows wait on disk."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import Stateful
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import CAUSE
from windrow.tables.operators.backlog import skipping
from windrow.tables.operators.spool import Spool


class TableStep(Stateful):
    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        """Yield the result in batches, given a spool per input. A non-null `CAUSE` fails its row.

        A resumed run computes it again and skips what was passed on, so the order must be fixed.
        """
        raise NotImplementedError

    def needs_end(self) -> bool:
        return True

    def concludes_from(self, input: int) -> bool:
        return self.needs_end()

    def makes_rows_anew(self) -> bool:
        return self.needs_end() and self.concludes_from(0)

    def start(self, context: Context) -> Operator:
        return _Gatherer(self, context)


class _Gatherer(Operator):
    def __init__(self, step: TableStep, context: Context) -> None:
        saved = context.saved or {"sizes": [0] * len(context.inputs), "ended": 0, "sent": 0, "counted": {}}
        self.tables = [Spool(context.scratch / f"{i}.spool", size) for i, size in enumerate(saved["sizes"])]
        self.ended: int = saved["ended"]
        self.sent: int = saved["sent"]
        self.counted: Counter[str] = Counter(saved["counted"])
        self.result = self._unsent(step, context)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.tables[input].append(rows)
        return Outcome(absorbed=rows.height)

    def end(self, input: int) -> None:
        self.ended += 1

    def pull(self) -> Outcome | None:
        rows = next(self.result, None) if self.ended == len(self.tables) else None
        if rows is None:
            return None
        self.sent += rows.height
        return Outcome.checked(rows.drop(CAUSE, strict=False), rows)

    def save(self) -> Any:
        sizes = [table.save() for table in self.tables]
        return {"sizes": sizes, "ended": self.ended, "sent": self.sent, "counted": self.counted}

    def _unsent(self, step: TableStep, context: Context) -> Iterator[pl.DataFrame]:
        for table, columns in zip(self.tables, context.inputs, strict=True):
            table.schema = table.schema or dict.fromkeys(columns.names, pl.String())
        totals: Counter[str] = Counter()

        def count_once(label: Text, amount: int) -> None:
            totals[label.en] += amount
            context.count(label, max(0, totals[label.en] - self.counted[label.en]))
            self.counted |= totals

        counting = copy(context)
        counting.count = count_once
        yield from skipping(step.compute(self.tables, counting), self.sent)
