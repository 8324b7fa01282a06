"""Where each step's rows go, and the count that shows that none went missing."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import polars as pl

from windrow.engine.graph.build import ERRORS, Node
from windrow.engine.graph.check import ERROR_COLUMN, missing_column
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.runtime.queues import Queue
from windrow.errors import WindrowError
from windrow.language import Text, tr
from windrow.steps.runtime import Outcome
from windrow.tables import frames
from windrow.tables.frames import CAUSE, HIDDEN, PAGE, ROW


@dataclass
class Counts:
    """`rows_in` is always `passed + filtered + failed`. A source's `rows_in` is what it read."""

    rows_in: int = 0
    passed: int = 0
    filtered: int = 0
    failed: int = 0
    emitted: int = 0
    routed: int = 0  # failed rows that the flow itself took care of
    seconds: float = 0.0
    counters: dict[str, int] = field(default_factory=dict)  # the step's own, by their English labels
    labels: dict[str, str] = field(default_factory=dict)  # their Chinese labels


class Account:
    def __init__(self, node: Node, ledger: Ledger, saved: Any, redact: Callable[[str], str]) -> None:
        self.node, self.ledger, self.redact = node, ledger, redact
        self.counts = Counts(**saved["counts"]) if saved else Counts()
        self.outputs: dict[str, list[Queue]] = defaultdict(list)
        # Set when a later step may stop early: the column that tells it which of our rows it stopped at.
        self.stamp: str | None = None
        # If watched: by column, the cells of the main output that are not null; under "", its rows.
        self.watched = False
        self.filled: Counter[str] = Counter(saved["filled"] if saved else {})
        self._reads = [node.step.reads(index) for index in range(len(node.inputs))]
        # Columns that the step reads and no batch has had yet, with those that there were instead.
        self._absent: dict[str, list[str] | None] = saved["absent"] if saved else {}

    def admit(self, rows: pl.DataFrame, first: int, input: int = 0) -> pl.DataFrame:
        """A batch as the step gets it, numbered from `first + 1`."""
        numbers = pl.int_range(first + 1, first + 1 + rows.height, dtype=pl.Int64, eager=True)
        added = [numbers.alias(name) for name in (ROW, self.stamp) if name]
        return rows.with_columns(*added, *self.late_columns(rows.columns, input))

    def late_columns(self, names: list[str], input: int = 0) -> list[pl.Expr]:
        """The columns that the step reads and these rows lack. They are null for now, and may yet come."""
        lacking = []
        for name in self._reads[input]:
            if name in names:
                self._absent[name] = None
            else:
                self._absent.setdefault(name, frames.visible(names))
                lacking.append(pl.lit(None, pl.String).alias(name))
        return lacking

    def settle(self, height: int, outcome: Outcome) -> None:
        """Book what became of `height` input rows; 0 for rows that the step had absorbed."""
        made = [
            rows for rows in (outcome.rows, *outcome.outputs.values()) if rows is not None and rows.height
        ]
        failed = 0 if outcome.failed is None else outcome.failed.height
        if height:
            numbers = pl.concat([rows[ROW].cast(pl.Int64) for rows in made]).n_unique() if made else 0
            if numbers + outcome.absorbed + outcome.filtered + failed != height:
                raise RuntimeError(f"step {self.node.id} did not account for each of {height} rows")
        self.tally(height, outcome.filtered, failed)
        self.fail(outcome.failed)
        self.emit(outcome.rows)
        for name, rows in outcome.outputs.items():
            self.emit(rows, name)

    def tally(self, rows_in: int, filtered: int = 0, failed: int = 0) -> None:
        counts = self.counts
        counts.rows_in += rows_in
        counts.filtered += filtered
        counts.failed += failed
        counts.passed += rows_in - filtered - failed
        if counts.passed < 0:  # one absorbed row can give several that fail
            counts.rows_in, counts.passed = counts.rows_in - counts.passed, 0

    def emit(self, rows: pl.DataFrame | None, output: str = "") -> None:
        if rows is None or not rows.height:
            return
        if output != ERRORS:
            self.counts.emitted += rows.height
        if self.watched and not output:
            self.filled.update({each.name: each.count() for each in rows.iter_columns()} | {"": rows.height})
        for queue in self.outputs.get(output, ()):
            queue.put(rows)

    def fail(self, rows: pl.DataFrame | None) -> None:
        if rows is None or not rows.height:
            return
        causes = [self.redact(cause) for cause in rows[CAUSE]]
        nothing = [None] * rows.height
        numbers = rows[ROW].to_list() if ROW in rows.columns else nothing
        if self.node.on_error == "stop":
            raise self.stop_at(numbers[0], causes[0])
        if self.node.on_error == "route":
            self.counts.routed += rows.height
            self.emit(rows.drop(CAUSE).with_columns(pl.Series(ERROR_COLUMN, causes)), ERRORS)
            return
        inputs = [self.redact(frames.dump_json(row)) for row in frames.to_dicts(rows) or [{}] * rows.height]
        pages = rows[PAGE].to_list() if PAGE in rows.columns else nothing
        self.ledger.put_marks(rows, stored=False)
        steps = [self.node.id] * rows.height
        self.ledger.put_failures(zip(steps, numbers, causes, inputs, pages, strict=True))

    def stop_at(self, row: int | None, cause: str) -> WindrowError:
        return WindrowError(tr(f"row {row}: {cause}", f"第 {row} 行：{cause}") if row else cause)

    def forgive(self, first_row: int, group: tuple[str, int] | None = None) -> None:
        """Rows from here on, of a `group` (column, value) if given, were never wanted: none has failed."""
        if group:
            dropped = self.ledger.drop_group_failures(self.node.id, first_row, *group)
        else:
            dropped = self.ledger.drop_failures(self.node.id, first_row)
        self.counts.failed -= dropped
        self.counts.filtered += dropped

    def count(self, label: Text, amount: int) -> None:
        self.counts.counters[label.en] = self.counts.counters.get(label.en, 0) + amount
        self.counts.labels[label.en] = label.zh

    def queues(self) -> list[Queue]:
        return [queue for queues in self.outputs.values() for queue in queues]

    def require_columns(self) -> None:
        """Once the input has ended."""
        for name, instead in self._absent.items():
            if instead is not None:
                raise WindrowError(missing_column(name, instead))

    def save(self) -> Any:
        return {"counts": asdict(self.counts), "absent": self._absent, "filled": self.filled}


def stamp_column(id: str) -> str:
    return f"{HIDDEN}at:{id}"
