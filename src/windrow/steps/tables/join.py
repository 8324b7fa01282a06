from collections.abc import Iterable, Iterator
from typing import Literal

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Site
from windrow.steps.tables._joining import SECOND_PLACE, UNMATCHED, TwoTables, marks_in
from windrow.steps.tables._names import SideBySide, expect
from windrow.steps.whole_table import TableStep
from windrow.tables import frames
from windrow.tables.frames import col
from windrow.tables.operators import spill
from windrow.tables.operators.matching import Index
from windrow.tables.operators.spill import KEY, PLACE
from windrow.tables.operators.spool import Spool


class Join(TwoTables, TableStep):
    about = About(
        label=Text("Join", "关联两表"),
        help=Text(
            'Pairs each row of the first table in "from" with every row of the second that has its key.',
            "把“from”中第一个表的每一行，与第二个表中匹配列相同的所有行配对。",
        ),
        main="on",
        example=Example(
            "{join: id, from: [input, phones]}",
            setup="[{id: phones, rows: [{id: 1, tel: 010-1}, {id: 1, tel: 010-2}]}]",
            before=[{"id": 1}, {"id": 2}],
            after=[{"id": 1, "tel": "010-1"}, {"id": 1, "tel": "010-2"}, {"id": 2, "tel": None}],
        ),
    )

    how: Literal["left", "inner", "right", "full", "semi", "anti"] = option(
        "Whose unmatched rows stay: the first table's (left), neither's (inner), the second's (right) or "
        "both (full). semi and anti add no columns, and keep the rows that have a match, or have none.",
        "方式",
        "保留哪些未匹配的行：第一个表的（left）、都不保留（inner）、第二个表的（right）、都保留（full）。"
        "semi 和 anti 不增加列，只保留有匹配或没有匹配的行。",
        default="left",
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0] if self.how in ("semi", "anti") else super().makes(inputs, site)

    def taken(self, names: Iterable[str]) -> list[str]:
        return [] if self.how in ("semi", "anti") else super().taken(names)

    def concludes_from(self, input: int) -> bool:
        return self.how in (("left", "full", "anti") if input else ("right", "full"))

    def makes_rows_anew(self) -> bool:
        return False

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        first, second = tables
        expect(first, self.keys)
        with spill.workbench(context.scratch) as bench:
            # Elsewhere the second table is what new rows are matched with, and must come whole in every run.
            is_stored = self.how in ("inner", "right") and not marks_in(first.schema)
            second = bench.spool(self.narrowed(second, marks_in(second.schema) if is_stored else ()))
            names = SideBySide([first.schema, self.taken(second.schema)])
            leftovers = bench.spool()
            result: Iterable[pl.DataFrame] = (
                rows
                for batches, index in self.partitioned(first, second, bench)
                for rows in self._matched(batches, index, names, leftovers, context)
            )
            if spill.parts_for(second) > 1:
                result = bench.ordered(result, [PLACE, SECOND_PLACE])
            for rows in result:
                yield self._keys_alike(rows.drop(PLACE, SECOND_PLACE), first, second)
            for rows in bench.ordered(leftovers, [SECOND_PLACE]):
                keys = rows.select(KEY, *(col(theirs).alias(ours) for ours, theirs in self.keys.items()))
                yield self._keys_alike(self.side_by_side(names, keys, rows).drop(SECOND_PLACE), first, second)

    def _matched(
        self,
        batches: Iterable[pl.DataFrame],
        index: Index,
        names: SideBySide,
        leftovers: Spool,
        context: Context,
    ) -> Iterator[pl.DataFrame]:
        """Also adds to `leftovers` the second table's rows that must stay though nothing matched them."""
        outer = self.how in ("right", "full")
        hit = pl.repeat(False, index.rows.height, eager=True)  # marks the first row of each matched key
        for rows in batches:
            found = index.find(rows[KEY])
            matched = found["count"] > 0
            context.count(UNMATCHED, rows.height - int(matched.sum()))
            if outer:
                hit = hit.scatter(found["first"].drop_nulls().unique(), True)
            if self.how not in ("left", "full"):
                kept = ~matched if self.how == "anti" else matched
                rows, found = rows.filter(kept), found.filter(kept)
            if self.how == "semi":
                found = found.with_columns(count=pl.lit(1, pl.Int64))
            for left, right in index.pairs(rows, found):
                yield self.side_by_side(names, left, right)
        if outer:
            leftovers.append(
                index.rows.filter(~hit.gather(index.find(index.rows[KEY])["first"]).fill_null(False))
            )

    def _keys_alike(self, rows: pl.DataFrame, first: Spool, second: Spool) -> pl.DataFrame:
        """Where keys come from both tables, one type must hold them all."""
        if self.how not in ("right", "full"):
            return rows
        types = {
            ours: frames.common_type(first.schema[ours], second.schema[theirs])
            for ours, theirs in self.keys.items()
        }
        return frames.conform(rows, frames.merge_schemas([first.schema, rows.schema, types]))
