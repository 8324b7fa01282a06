"""Rows, counts and failures as the front end shows them."""

from collections import Counter
from typing import Literal

import polars as pl

from windrow.engine.runtime.checkpoint import Counts
from windrow.engine.runtime.ledger import Failure
from windrow.language import tr
from windrow.studio.models import Cell, FailedRow, Model, StepCounts
from windrow.tables import frames

SHOWN_CHARACTERS = 200
_TOP_VALUES = 8

Kind = Literal["text", "number", "date", "boolean", "json"]


class Common(Model):
    value: str
    times: int


class Column(Model):
    name: str
    kind: Kind
    filled: int = 0
    distinct: int = 0
    top: list[Common] = []
    longest: str = ""  # of its first values, to size it by


def kind_of(dtype: pl.DataType) -> Kind:
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "date"
    return "boolean" if dtype == pl.Boolean else "json" if dtype == frames.JSON else "text"


def as_texts(rows: pl.DataFrame) -> pl.DataFrame:
    """The visible columns, as text."""
    schema = rows.schema
    names = frames.visible(schema)
    if all(schema[name] == pl.String for name in names):
        return rows.drop(frames.hidden(schema))
    return rows.select(frames.as_text(frames.col(name), schema[name]).alias(name) for name in names)


def shortened(texts: pl.DataFrame) -> list[list[Cell]]:
    """Each column's values, cut to what a cell of the grid could show."""
    return [column.str.slice(0, SHOWN_CHARACTERS).to_list() for column in texts]


def describe(name: str, dtype: pl.DataType, values: list[Cell]) -> Column:
    counts = Counter(filter(None, values))
    top = [Common(value=value, times=times) for value, times in counts.most_common(_TOP_VALUES)]
    longest = max(filter(None, values[:100]), key=lambda value: len(value.encode()), default="")
    return Column(
        name=name, longest=longest, kind=kind_of(dtype), filled=counts.total(), distinct=len(counts), top=top
    )


def step_counts(counts: Counts) -> StepCounts:
    counters = {tr(label, counts.labels.get(label, label)): n for label, n in counts.counters.items()}
    shown = {"counters": counters, "rows_in": counts.rows_in - counts.consulted}
    return StepCounts.model_validate(vars(counts) | shown)


def failed_row(failure: Failure, run: str = "") -> FailedRow:
    cells = {
        name: value if value is None or isinstance(value, str) else frames.dump_json(value)
        for name, value in failure.input.items()
    }
    return FailedRow(
        step=failure.step,
        row=failure.row,
        place=failure.place,
        cause=failure.cause,
        input=cells,
        page=page_id(failure.page, run),
    )


def page_id(reference: int | None, run: str = "") -> str | None:
    """A kept page's name in the API. Without a run, it is a preview's."""
    return None if reference is None else f"{run}:{reference}"
