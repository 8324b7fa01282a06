"""How two tables differ, whatever the order of their rows."""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import polars as pl

from windrow.tables import frames

_NUMBER, _NTH = f"{frames.HIDDEN}number", f"{frames.HIDDEN}nth"


@dataclass
class Difference:
    """Values are compared as text."""

    same: int
    added: pl.DataFrame
    removed: pl.DataFrame
    changes: pl.DataFrame  # a line for each cell: row (in the new table, from 1), column, before, after
    columns_added: list[str]
    columns_removed: list[str]

    @property
    def changed(self) -> int:
        """How many rows."""
        return self.changes.to_series().n_unique()


def compare(before: pl.DataFrame, after: pl.DataFrame) -> Difference:
    names = list(dict.fromkeys([*after.columns, *before.columns])) or [""]
    old, new = (_as_text(rows, names) for rows in (before, after))
    on = [frames.col(name) for name in (*names, _NTH)]
    old, new = (
        first.join(second, on=on, how="anti", nulls_equal=True, maintain_order="left")
        for first, second in ((old, new), (new, old))
    )
    same, (left, right) = after.height - new.height, _pairs(old, new, names)
    cells = (
        pl.DataFrame({"row": right[_NUMBER], "before": left[name], "after": right[name]})
        .filter(pl.col("before").ne_missing(pl.col("after")))
        .select("row", pl.lit(name).alias("column"), "before", "after")
        for name in names
    )
    return Difference(
        same,
        new.filter(~new[_NUMBER].is_in(right[_NUMBER].implode()))[after.columns],
        old.filter(~old[_NUMBER].is_in(left[_NUMBER].implode()))[before.columns],
        pl.concat(cells).sort("row", maintain_order=True),
        [name for name in after.columns if name not in before.columns],
        [name for name in before.columns if name not in after.columns],
    )


def _as_text(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    texts = rows.select(
        frames.as_text(frames.col(name), dtype).alias(name) for name, dtype in rows.schema.items()
    )
    texts = frames.conform(texts, dict.fromkeys(names, pl.String())).with_row_index(_NUMBER, 1)
    return texts.with_columns(pl.int_range(pl.len()).over([frames.col(name) for name in names]).alias(_NTH))


def _pairs(old: pl.DataFrame, new: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that seem to be versions of each other: by the column that tells most apart, or by place."""
    unique = [
        name
        for name in names
        if all(rows[name].drop_nulls().n_unique() == rows.height for rows in (old, new))
    ]
    shared = {name: int(new[name].is_in(old[name].implode()).sum()) for name in unique}
    key = max(shared, key=lambda name: shared[name], default=None)
    if key is None or not shared[key]:
        return (old, new) if old.height == new.height else (old.clear(), new.clear())
    left, right = (
        first.filter(first[key].is_in(second[key].implode())).sort(frames.col(key))
        for first, second in ((old, new), (new, old))
    )
    return left, right


def count_missing(
    old: Iterable[pl.DataFrame], new: Iterable[pl.DataFrame], names: Collection[str] | None = None
) -> tuple[int, int]:
    """How many rows `old` has, and how many of them `new` lacks. Takes 8 bytes of memory for a row.

    Cells are compared as text, in the columns `names`, by default those of `old`.
    """
    seen: set[str] = set()

    def digests(batches: Iterable[pl.DataFrame], wanted: Collection[str] | None) -> pl.Series:
        found = [pl.Series("digest", [], pl.UInt64)]
        for rows in batches:
            shown = [name for name in frames.visible(rows.columns) if wanted is None or name in wanted]
            seen.update(shown)
            total = pl.repeat(0, rows.height, dtype=pl.UInt64, eager=True).alias("digest")
            for name in shown:
                text = rows.select(frames.as_text(frames.col(name), rows.schema[name])).to_series()
                total += text.hash(zlib.crc32(name.encode())).hash() * text.is_not_null().cast(pl.UInt64)
            found.append(total)
        return pl.concat(found)

    before = digests(old, names)
    after = digests(new, set(seen))
    counts = before.value_counts().join(after.value_counts(name="kept"), "digest", "left")
    lacking = pl.col("count").cast(pl.Int64) - pl.col("kept").fill_null(0)
    return len(before), counts.select(lacking.clip(0).sum()).item()
