"""`rows` when it is given a pandas, Polars or Arrow frame."""

from collections.abc import Iterator
from typing import Any, ClassVar

import polars as pl
from pydantic import Field, field_validator

from windrow.flow.attached import Attached, Kind, is_pandas, not_at_hand
from windrow.language import tr
from windrow.steps.base import Predictable, Source
from windrow.steps.code._results import without_gaps
from windrow.steps.options import Columns
from windrow.steps.runtime import Chunk, Context, Site
from windrow.tables import frames
from windrow.tables.files.table import BATCH_ROWS, with_plain_types
from windrow.tables.pandas_frames import from_pandas


class FrameRows(Source, Predictable):
    attached_kind: ClassVar[Kind] = "frame"

    frame: Any = Field(alias="rows", repr=False)

    @field_validator("frame")
    @classmethod
    def _as_rows(cls, given: Attached) -> pl.DataFrame | None:
        if given.value is None:
            return None
        rows = from_pandas(given.value, _of_objects) if is_pandas(given.value) else given.value
        objects = [values for values in rows.iter_columns() if values.dtype == pl.Object]
        rows = rows.with_columns(_of_objects(values.name, values.to_list()) for values in objects)
        return with_plain_types(rows.lazy().with_columns(pl.selectors.float().fill_nan(None))).collect()

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if self.frame is None:
            raise not_at_hand()
        return Columns(tuple(self.frame.columns), open=not self.frame.width)

    def may_change_column(self, name: str) -> bool:
        return True

    def is_self_contained(self) -> bool:
        return True

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        if self.frame is None:
            raise not_at_hand()
        for start in range(cursor or 0, self.frame.height, BATCH_ROWS):
            rows = self.frame.slice(start, BATCH_ROWS)
            yield Chunk(rows, start + rows.height)


def _of_objects(name: str, values: list[Any]) -> pl.Series:
    try:
        return frames.series(name, [value if type(value) is str else without_gaps(value) for value in values])
    except TypeError as error:
        raise ValueError(tr(f'column "{name}": {error}', f"列“{name}”：{error}")) from None
