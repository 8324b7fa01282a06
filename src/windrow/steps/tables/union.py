from collections.abc import Iterator
from typing import Any, Literal

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.steps.tables._names import SideBySide, filled, side_by_side, stacked
from windrow.tables import frames
from windrow.tables.operators.backlog import Backlog, skipping
from windrow.tables.operators.spool import Spool

_BATCH_ROWS = 20_000


class Union(Stateful, Predictable):
    about = About(
        label=Text("Combine tables", "合并多表"),
        help=Text(
            'Combines the tables named in "from", matching their columns by name.',
            "合并“from”中列出的各表，列按名称对应。",
        ),
        main="how",
        example=Example(
            "{union: cross, from: [input, years]}",
            setup="[{id: years, rows: [{year: 2023}, {year: 2024}]}]",
            before=[{"city": "北京"}],
            after=[{"city": "北京", "year": 2023}, {"city": "北京", "year": 2024}],
        ),
    )

    how: Literal["append", "cross", "interleave", "zip"] = option(
        "append: one table after another. cross: every combination of rows. "
        "interleave: a row of each in turn. zip: side by side, row by row.",
        "方式",
        "append：纵向依次拼接。cross：所有行两两组合。interleave：各表轮流取一行。zip：按行横向拼接。",
        default="append",
    )
    length: Literal["longest", "first"] = option(
        "For zip and interleave: go on until the longest table ends, or stop with the first table.",
        "长度",
        "用于 zip 和 interleave：直到最长的表结束（longest），或随第一个表结束（first）。",
        default="longest",
        for_imports=True,
    )

    def arity(self) -> tuple[int, int | None]:
        return 1, None

    def stops_early(self) -> bool:
        return self.how in ("zip", "interleave") and self.length == "first"

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return side_by_side(inputs) if self.how in ("cross", "zip") else stacked(inputs)

    def follows_first_input(self) -> bool:
        return self.how == "cross"

    def start(self, context: Context) -> Operator:
        if self.how == "append":
            return _Appender(context)
        return _Crosser(context) if self.how == "cross" else _Zipper(self, context)


class _Appender(Operator):
    def __init__(self, context: Context) -> None:
        self.names: list[str] = context.saved or list(stacked(context.inputs).names)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        rows = filled(rows, self.names)
        self.names = frames.visible(rows.columns)
        return Outcome(rows)

    def save(self) -> Any:
        return self.names


class _Zipper(Operator):
    """Holds a batch of each input, and yields as many rounds as all of them can fill."""

    def __init__(self, step: Union, context: Context) -> None:
        count = len(context.inputs)
        saved = context.saved or {"held": [None] * count, "ended": [False] * count, "names": None}
        self.step = step
        self.held = [Backlog(context.scratch / str(i), state) for i, state in enumerate(saved["held"])]
        self.ended: list[bool] = list(saved["ended"])
        self.names = SideBySide([each.names for each in context.inputs], saved["names"])

    def wants(self, ended: list[bool]) -> int | None:
        if self._cut_short():
            return None
        return next((i for i, held in enumerate(self.held) if not (ended[i] or held.rows.height)), None)

    def needs_all_columns(self, input: int) -> bool:
        return self.step.how == "zip" and input < len(self.held) - 1

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.held[input].rows = rows
        return Outcome(absorbed=rows.height)

    def end(self, input: int) -> None:
        self.ended[input] = True

    def pull(self) -> Outcome | None:
        heights = [
            held.rows.height
            for held, ended in zip(self.held, self.ended, strict=True)
            if held.rows.height or not ended
        ]
        rounds = min(heights, default=0)
        if not rounds or self._cut_short():
            return None
        parts = [held.take(rounds) for held in self.held]
        if self.step.how == "zip":
            return Outcome(
                self.names.joined([part if part.height else _blank(part, rounds) for part in parts])
            )
        for input, part in enumerate(parts):
            self.names.note(input, part.columns)
        parts = [part for part in parts if part.height]
        turns = pl.int_range(rounds * len(parts), eager=True)
        mixed = frames.concat(parts)[turns % len(parts) * rounds + turns // len(parts)]
        return Outcome(filled(mixed, (name for names in self.names.names for name in names)))

    def save(self) -> Any:
        return {"held": [held.save() for held in self.held], "ended": self.ended, "names": self.names.names}

    def _cut_short(self) -> bool:
        return self.step.length == "first" and self.ended[0] and not self.held[0].rows.height


def _blank(like: pl.DataFrame, height: int) -> pl.DataFrame:
    return (like if like.width else pl.DataFrame(schema={frames.ROW: pl.Int64})).clear(height)


class _Crosser(Operator):
    """Parks every input but the first on disk, then streams the first."""

    def __init__(self, context: Context) -> None:
        saved = context.saved or {
            "sizes": [0] * (len(context.inputs) - 1),
            "held": None,
            "sent": 0,
            "names": None,
        }
        self.others = [Spool(context.scratch / f"{i}.spool", size) for i, size in enumerate(saved["sizes"])]
        self.held = Backlog(context.scratch / "first", saved["held"])
        self.sent: int = saved["sent"]
        self.names = SideBySide([each.names for each in context.inputs], saved["names"])
        self.result = self._unsent()

    def wants(self, ended: list[bool]) -> int | None:
        return next((i for i in (*range(1, len(ended)), 0) if not ended[i]), None)

    def needs_all_columns(self, input: int) -> bool:
        return input == 0

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if input:
            self.others[input - 1].append(rows)
        elif all(other.height for other in self.others):
            self.held.rows, self.sent, self.result = rows, 0, self._unsent()
        else:
            return Outcome(filtered=rows.height)
        return Outcome(absorbed=rows.height)

    def pull(self) -> Outcome | None:
        rows = next(self.result, None)
        if rows is None:
            self.held.rows = pl.DataFrame()
            return None
        self.sent += rows.height
        return Outcome(rows)

    def save(self) -> Any:
        sizes = [other.save() for other in self.others]
        return {"sizes": sizes, "held": self.held.save(), "sent": self.sent, "names": self.names.names}

    def _unsent(self) -> Iterator[pl.DataFrame]:
        yield from skipping(map(self.names.joined, _product([self.held.rows], self.others)), self.sent)


def _product(parts: list[pl.DataFrame], others: list[Spool]) -> Iterator[list[pl.DataFrame]]:
    """Each row of `parts`, which stand side by side, with every combination of rows from `others`."""
    if not others:
        yield parts
        return
    # Several rows go together only if the other table is one batch, which keeps the order.
    together = max(1, _BATCH_ROWS // max(1, others[0].height))
    whole = [others[0].collect()] if together > 1 and parts[0].height else None
    for first in range(0, parts[0].height, together):
        count = min(together, parts[0].height - first)
        for batch in whole or others[0]:
            pairs = pl.int_range(count * batch.height, eager=True)
            left = [part[pairs // batch.height + first] for part in parts]
            yield from _product([*left, batch[pairs % batch.height]], others[1:])
