"""What relative dates count from."""

from datetime import UTC

import polars as pl

from windrow.steps.runtime import Context
from windrow.tables.frames import FETCHED
from windrow.tables.values.work import Work


def now(work: Work, context: Context) -> pl.Expr:
    """When the row's page was fetched, or else when the run started."""
    dtype = pl.Datetime("us", "UTC")
    started = pl.lit(context.started.astimezone(UTC), dtype)
    if FETCHED not in work.rows.collect_schema():
        return started
    return pl.col(FETCHED).cast(dtype).fill_null(started)
