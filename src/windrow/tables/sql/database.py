"""DuckDB, shut off from files, extensions and the network, and the way frames get in and out of it."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import duckdb
import polars as pl

from windrow.language import tr
from windrow.tables.frames import JSON
from windrow.tables.sql.errors import SqlError
from windrow.tables.sql.values import Kind, Value

Database = duckdb.DuckDBPyConnection
MEMORY_LIMIT = "512MB"  # past this, a query over whole tables works on disk
_ROWS_PER_THREAD = 10_000


def connect(spill: Path | None = None, serial: bool = False) -> Database:
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "allowed_configs": ["memory_limit"],
            "temp_directory": str(spill or ""),
            # Each thread needs its own share of the memory limit.
            **({"memory_limit": MEMORY_LIMIT, "threads": min(4, pl.thread_pool_size())} if spill else {}),
            **({"threads": 1} if serial else {}),
        }
    )
    database.execute(
        "SET GLOBAL error_on_division_by_zero = false; SET enable_progress_bar = false;"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return database


@cache
def _shared() -> Database:
    return connect()


def session() -> Database:
    """For work on one batch. It is far quicker to open than a database, and sees only its own views."""
    return _shared().cursor()


class _Stream:
    """Shows DuckDB nothing but the Arrow C interface. Given a Polars frame, it would import pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__()


def offer(
    database: Database, name: str, rows: pl.DataFrame, fields: dict[str, str], order: pl.Series
) -> None:
    """Make the columns that `fields` names a view. `order` numbers the rows, and is its `o`."""
    columns = [_for_duckdb(rows[column]).alias(field) for field, column in fields.items()]
    database.register(name, _Stream(pl.DataFrame([order.cast(pl.Int64).alias("o"), *columns])))


def _for_duckdb(column: pl.Series) -> pl.Series:
    if column.dtype == JSON:
        return column.ext.storage()
    if isinstance(column.dtype, pl.Duration):
        return column.dt.total_microseconds()
    if column.dtype in (pl.Null, pl.Categorical, pl.Enum, pl.Int128):
        return column.cast(pl.String)
    return column


def fetch(database: Database, sql: str) -> pl.DataFrame:
    return pl.DataFrame(database.sql(sql).materialize())


def row_by_row(
    sql: str, name: str, rows: pl.DataFrame, fields: dict[str, str], order: pl.Series
) -> pl.DataFrame:
    """The result, sorted by `o`, of a query that treats each of the rows alone."""

    shared = _shared()

    def part(start: int) -> pl.DataFrame:
        with shared.cursor() as database:
            offer(database, name, rows.slice(start, size), fields, order.slice(start, size))
            found = fetch(database, sql)
        return found if found["o"].is_sorted() else found.sort("o")

    # DuckDB reads a frame with one thread, however many cores there are. One is left to the other steps.
    size = max(_ROWS_PER_THREAD, rows.height // max(1, pl.thread_pool_size() - 1) + 1)
    if rows.height <= size:
        return part(0)
    with ThreadPoolExecutor() as threads:
        return pl.concat(threads.map(part, range(0, rows.height, size)))


def restored(column: pl.Series, value: Value) -> pl.Series:
    """A column of a result, in the type that its value stands for."""
    dtype = value.stored[1] if value.stored else {Kind.JSON: JSON, Kind.NULL: pl.Null()}.get(value.kind)
    if dtype == JSON:
        return column.cast(pl.String).ext.to(JSON)
    if dtype == pl.Null:
        return pl.repeat(None, len(column), eager=True)
    if isinstance(dtype, pl.Duration):
        column = column.cast(pl.Duration("us"))
    return column if dtype is None else column.cast(dtype)


def untyped_nulls(made: list[pl.Series], rows: pl.DataFrame) -> list[pl.Series]:
    """A batch may be too small to show the type of a column. Nulls made from it then claim none either."""
    if pl.Null not in rows.dtypes:
        return made
    nulls = pl.repeat(None, len(made[0]) if made else 0, eager=True)
    return [nulls.alias(each.name) if each.null_count() == len(each) else each for each in made]


def failure(error: duckdb.Error) -> SqlError:
    reason = str(error).partition("\n")[0]
    if "More than one row" in reason:
        return SqlError(tr("A subquery gave more than one row.", "子查询返回了不止一行。"))
    if isinstance(error, duckdb.OutOfRangeException | duckdb.ConversionException):
        return SqlError(tr(f"A value is out of range. {reason}", f"数值超出范围。{reason}"))
    return SqlError(tr(f"The SQL could not be computed. {reason}", f"SQL 无法计算。{reason}"))
