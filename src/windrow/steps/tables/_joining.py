"""What `join` and `lookup` share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated

import polars as pl
from pydantic import Field

from windrow.language import Text, tr
from windrow.steps.base import Predictable, Stateful
from windrow.steps.options import Columns, Name, OneOrMore, option
from windrow.steps.runtime import Notice, Site
from windrow.steps.tables._names import SideBySide, expect, side_by_side
from windrow.tables import frames
from windrow.tables.frames import HIDDEN, col
from windrow.tables.keys import joint_key
from windrow.tables.operators import spill
from windrow.tables.operators.matching import Index
from windrow.tables.operators.spill import KEY, PLACE, Workbench
from windrow.tables.operators.spool import Spool

SECOND_PLACE = f"{HIDDEN}second_place"
UNMATCHED = Text("without a match", "未匹配")


def unmatched(key: Mapping[str, object]) -> Notice:
    """For rows that a lookup passes on with nulls. `key` has the cells by which one of them was sought."""
    shown = ", ".join(f"{name} = {frames.dump_json(value)[:80]}" for name, value in key.items())
    return Notice.of(
        UNMATCHED,
        tr(
            f"{{count}} row(s) had no match, so the columns looked up are empty in them. The first: {shown}",
            f"有 {{count}} 行找不到匹配，查得的列在这些行中为空。第一个是：{shown}",
        ),
    )


def marks_in(names: Iterable[str]) -> list[str]:
    """The hidden columns by which incremental steps learn that their rows were stored."""
    return [name for name in names if name.startswith(frames.KNOWN)]


class TwoTables(Stateful, Predictable):
    on: OneOrMore[Name | Annotated[dict[Name, Name], Field(min_length=1)]] = option(
        "The key columns, or {first table's column: second table's column}. A null key matches nothing.",
        "匹配列",
        "用来匹配的列，或 {第一个表的列: 第二个表的列}。空值不与任何值匹配。",
    )
    columns: OneOrMore[Name] | None = option(
        "The columns to take from the second table. By default, all. A name that is taken gets _2.",
        "取用的列",
        "要从第二个表取用的列。默认全部取用。重名的列加上 _2。",
        default=None,
    )

    nulls_match: bool = option(
        "Let a null key match a null key.",
        "空值互相匹配",
        "让空值与空值匹配。",
        default=False,
        for_imports=True,
    )

    @property
    def keys(self) -> dict[str, str]:
        """Each key column of the first table, with its partner in the second."""
        pairs = ({item: item} if isinstance(item, str) else item for item in self.on)
        return {ours: theirs for pair in pairs for ours, theirs in pair.items()}

    def arity(self) -> tuple[int, int | None]:
        return 2, 2

    def reads(self, input: int) -> list[str]:
        return list(dict.fromkeys([*self.keys.values(), *(self.columns or ())] if input else self.keys))

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        first, second = inputs
        return side_by_side(
            [first, Columns(tuple(self.taken(second.names)), second.open and not self.columns)]
        )

    def taken(self, names: Iterable[str]) -> list[str]:
        others = (name for name in frames.visible(names) if name not in self.keys.values())
        return list(dict.fromkeys(self.columns or others))

    def keyed(self, rows: pl.DataFrame, input: int) -> pl.DataFrame:
        key = joint_key(self.keys.values() if input else self.keys, rows.schema, nulls_match=self.nulls_match)
        return rows.with_columns(key.alias(KEY))

    def narrowed(self, second: Spool, marks: Iterable[str] = ()) -> Iterator[pl.DataFrame]:
        """The second table's needed columns, with `KEY` and `SECOND_PLACE`. There is always a batch."""
        expect(second, self.reads(1))
        names = dict.fromkeys([*self.taken(second.schema), *self.keys.values(), *marks])
        for rows in spill.placed(second if second.height else [second.collect()]):
            yield self.keyed(rows.select(*map(col, names), col(PLACE).alias(SECOND_PLACE)), 1)

    def side_by_side(self, names: SideBySide, first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
        taken = second.select(
            map(col, [*self.taken(second.columns), *marks_in(second.columns), SECOND_PLACE])
        )
        return names.joined([first.drop(KEY), taken])

    def partitioned(
        self, first: Spool, second: Spool, bench: Workbench
    ) -> Iterator[tuple[Iterable[pl.DataFrame], Index]]:
        """The first table and the narrowed second, in parts such that each of the second fits in memory."""
        keyed = (self.keyed(rows, 0) for rows in spill.placed(first))
        parts = spill.parts_for(second)
        if parts == 1:
            yield keyed, Index(second.collect())
            return
        # Null keys match nothing, so need not crowd into one part.
        hashed = pl.when(col(KEY).is_null()).then(col(SECOND_PLACE).hash()).otherwise(col(KEY).hash())
        firsts, seconds = (
            bench.partition(keyed, parts, col(KEY).hash()),
            bench.partition(second, parts, hashed),
        )
        for left, right in zip(firsts, seconds, strict=True):
            right.schema = second.schema
            yield left, Index(right.collect())
