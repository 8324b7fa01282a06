"""Runs one step on the column "a", without the engine, so that a table of cases takes milliseconds."""

from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import polars as pl

from windrow.steps.base import Stateful
from windrow.steps.options import Columns
from windrow.steps.registry import step_class
from windrow.tables import frames

STARTED = datetime(2024, 3, 10, 15, 0, tzinfo=ZoneInfo("Asia/Shanghai"))


def apply(name, cells, **options):
    """`cells` is a list of values or a whole frame. A trailing underscore frees `as_` and `with_`."""
    rows = cells if isinstance(cells, pl.DataFrame) else frames.series("a", cells).to_frame()
    options = {"column": "a"} | {key.rstrip("_"): value for key, value in options.items()}
    step = step_class(name).model_validate(options)
    step.makes([Columns(tuple(rows.columns))], None)
    rows, context = rows.with_row_index(frames.ROW, 1), SimpleNamespace(started=STARTED, saved=None)
    return step.start(context).push(rows, 0) if isinstance(step, Stateful) else step.apply(rows, context)


def rows(name, cells, **options):
    outcome = apply(name, cells, **options)
    assert outcome.failed is None, outcome.failed[frames.CAUSE].to_list()
    return frames.to_dicts(outcome.rows)


def values(name, cells, /, **options):
    return [row["a"] for row in rows(name, cells, **options)]


def made(name, cell, **options):
    """The values of the new columns, for one cell."""
    (row,) = rows(name, [cell], **options)
    return [value for column, value in row.items() if column != "a"]


def cause(name, cell, **options):
    outcome = apply(name, [cell], **options)
    assert outcome.rows.is_empty(), outcome.rows
    return outcome.failed[frames.CAUSE].item()
