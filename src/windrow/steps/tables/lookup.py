from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

import polars as pl

from windrow.language import Text, tr
from windrow.steps.base import About, Example, cell_cause
from windrow.steps.options import option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.steps.tables._joining import SECOND_PLACE, UNMATCHED, TwoTables, unmatched
from windrow.steps.tables._names import SideBySide
from windrow.tables.frames import CAUSE, to_dicts
from windrow.tables.operators import spill
from windrow.tables.operators.backlog import skipping
from windrow.tables.operators.matching import Index
from windrow.tables.operators.spill import KEY, PLACE
from windrow.tables.operators.spool import Spool


class Lookup(TwoTables):
    about = About(
        label=Text("Look up", "查表匹配"),
        help=Text(
            'Adds to each row the columns of its first match in the second table of "from", like VLOOKUP.',
            "在“from”的第二个表中查找第一条匹配的行，把它的列加到当前行，类似 VLOOKUP。",
        ),
        main="on",
        example=Example(
            "{lookup: {on: {area: code}}, from: [input, areas]}",
            setup="[{id: areas, rows: [{code: 010, city: 北京}]}]",
            before=[{"area": "010"}, {"area": "10"}],
            after=[{"area": "010", "city": "北京"}, {"area": "10", "city": None}],
        ),
    )

    missing: Literal["keep", "fail"] = option(
        "A row with no match: keep it with nulls, or fail it.",
        "找不到时",
        "没有匹配的行：保留并填空值（keep），或算作失败（fail）。",
        default="keep",
    )

    def concludes_from(self, input: int) -> bool:
        return input == 1 and self.missing == "keep"

    def start(self, context: Context) -> Operator:
        return _Finder(self, context)


class _Finder(Operator):
    """Reads the second table, then streams the first, or parks it if the second outgrows memory."""

    def __init__(self, step: Lookup, context: Context) -> None:
        saved = context.saved or {"sizes": [0, 0], "ended": False, "sent": 0, "names": None}
        self.step, self.context = step, context
        self.waiting, self.second = (
            Spool(context.scratch / f"{i}.spool", n) for i, n in enumerate(saved["sizes"])
        )
        self.ended: bool = saved["ended"]
        self.sent: int = saved["sent"]
        known = [context.inputs[0].names, step.taken(context.inputs[1].names)]
        self.names = SideBySide(known, saved["names"])
        self.late = skipping(self._from_disk(), self.sent)

    @cached_property
    def index(self) -> Index | None:
        parts, size = [], 0
        for rows in self.step.narrowed(self.second):
            parts.append(rows)
            if (size := size + spill.size_of(rows)) > 4 * spill.MEMORY:
                return None
        return Index(pl.concat(parts))

    def wants(self, ended: list[bool]) -> int | None:
        return next((input for input in (1, 0) if not ended[input]), None)

    def needs_all_columns(self, input: int) -> bool:
        return input == 0

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if input or self.waiting.height or self.index is None:
            (self.second if input else self.waiting).append(rows)
            return Outcome(absorbed=rows.height, consulted=rows.height if input else 0)
        return Outcome.checked(rows, self._found(self.step.keyed(rows, 0), self.index))

    def end(self, input: int) -> None:
        self.ended = input == 0

    def pull(self) -> Outcome | None:
        rows = next(self.late, None) if self.ended and self.waiting.height else None
        if rows is None:
            return None
        self.sent += rows.height
        return Outcome.checked(rows.drop(self.names.names[1].values()), rows)

    def save(self) -> Any:
        sizes = [self.waiting.save(), self.second.save()]
        return {"sizes": sizes, "ended": self.ended, "sent": self.sent, "names": self.names.names}

    def _found(self, rows: pl.DataFrame, index: Index) -> pl.DataFrame:
        found = index.find(rows[KEY])
        self._count_unmatched(rows.filter(found["first"].is_null()))
        if (found["count"] > 1).any():
            self.context.warn(
                tr(
                    'Some keys have several matches, and the first was used. "join" yields them all.',
                    "有些行有多条匹配，已取第一条。要得到全部匹配，请用“join”。",
                )
            )
        joined = self.step.side_by_side(self.names, rows, index.rows.gather(found["first"]))
        if self.step.missing == "fail":
            fault = pl.when(pl.col(SECOND_PLACE).is_null()).then(pl.lit(tr("has no match", "找不到匹配的行")))
            joined = joined.with_columns(
                cell_cause(next(iter(self.step.keys)), joined.schema, fault).alias(CAUSE)
            )
        return joined.drop(SECOND_PLACE)

    def _count_unmatched(self, rows: pl.DataFrame) -> None:
        label: Text = UNMATCHED
        if rows.height and self.step.missing == "keep":
            (first,) = to_dicts(rows.head(1))
            label = unmatched({name: first[name] for name in self.step.keys})
        self.context.count(label, rows.height)

    def _from_disk(self) -> Iterator[pl.DataFrame]:
        with spill.workbench(self.context.scratch) as bench:
            parts = self.step.partitioned(self.waiting, bench.spool(self.step.narrowed(self.second)), bench)
            found = (self._found(rows, index) for batches, index in parts for rows in batches)
            for rows in bench.ordered(found, [PLACE]):
                yield rows.drop(PLACE)
