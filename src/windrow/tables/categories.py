"""A frame's categories. Rows carry plain values, and a result's columns get their categories back."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from windrow.tables import frames


class Categories(NamedTuple):
    values: pl.Series
    ordered: bool

    def places(self, cells: pl.Series) -> pl.Series | None:
        """Each cell's place among the categories, or None if the cells have become something else."""
        if cells.dtype != self.values.dtype or not cells.is_in(self.values.implode()).all():
            return None
        numbers = pl.int_range(len(self.values), eager=True)
        return cells.replace_strict(self.values, numbers, default=None, return_dtype=pl.Int64)


def of_polars(frame: pl.DataFrame) -> dict[str, Categories]:
    found = {}
    for cells in frame.iter_columns():
        if isinstance(cells.dtype, pl.Enum):
            found[cells.name] = Categories(cells.dtype.categories, ordered=True)
        elif cells.dtype == pl.Categorical:
            found[cells.name] = Categories(cells.drop_nulls().unique().cast(pl.String).sort(), ordered=False)
    return found


def restored(rows: pl.DataFrame, categories: Mapping[str, Categories]) -> pl.DataFrame:
    """Polars has categories of text only."""
    return rows.with_columns(
        rows[name].cast(pl.Enum(each.values) if each.ordered else pl.Categorical)
        for name, each in categories.items()
        if rows.schema.get(name) == pl.String and each.places(rows[name]) is not None
    )


def to_bytes(categories: Mapping[str, Categories]) -> bytes:
    columns = [
        pl.DataFrame({"values": each.values.implode(), "ordered": [each.ordered]}).to_struct(name)
        for name, each in categories.items()
    ]
    return frames.to_bytes(pl.DataFrame(columns))


def from_bytes(data: bytes) -> dict[str, Categories]:
    return {
        each.name: Categories(each.struct["values"][0], each.struct["ordered"][0])
        for each in frames.from_bytes(data).iter_columns()
    }
