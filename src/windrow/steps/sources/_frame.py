"""`rows` when it is given a pandas, Polars or Arrow frame."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import polars as pl
from pydantic import Field, field_validator

from windrow.flow.attached import Attached, Kind, not_at_hand
from windrow.steps.base import Predictable, Source
from windrow.steps.code._given import categories_of, rows_of
from windrow.steps.options import Columns
from windrow.steps.runtime import Chunk, Context, Site
from windrow.tables.categories import Categories
from windrow.tables.files.table import BATCH_ROWS
from windrow.tables.frames import Schema


class _Frame(NamedTuple):
    rows: pl.DataFrame
    categories: dict[str, Categories]


class FrameRows(Source, Predictable):
    attached_kind: ClassVar[Kind] = "frame"

    frame: Any = Field(alias="rows", repr=False)

    @field_validator("frame")
    @classmethod
    def _as_rows(cls, given: Attached) -> _Frame | None:
        return None if given.value is None else _Frame(rows_of(given.value), categories_of(given.value))

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        names = self._rows().columns
        return Columns(tuple(names), open=not names)

    def column_types(self) -> Schema:
        return self._rows().schema

    def categories(self) -> dict[str, Categories]:
        return self.frame.categories if self.frame else {}

    def may_change_column(self, name: str) -> bool:
        return True

    def is_self_contained(self) -> bool:
        return True

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        # An empty frame gives one chunk too, which tells its types.
        for start in range(cursor or 0, self._rows().height or 1, BATCH_ROWS):
            rows = self._rows().slice(start, BATCH_ROWS)
            yield Chunk(rows, start + rows.height)

    def _rows(self) -> pl.DataFrame:
        if self.frame is None:
            raise not_at_hand()
        rows: pl.DataFrame = self.frame.rows
        return rows
