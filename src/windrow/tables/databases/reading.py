"""A table, or a query's result, in batches."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import orjson
import polars as pl

from windrow.errors import did_you_mean
from windrow.flow.template import Template
from windrow.language import tr
from windrow.tables import frames
from windrow.tables.databases.address import Address
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.database import Database, Row
from windrow.tables.databases.schemas import NoSuchTable, enter_schema_of
from windrow.tables.databases.selection import EVERYTHING, Selection
from windrow.tables.databases.statements import Statement
from windrow.tables.databases.store import cell_fault
from windrow.tables.databases.types import DOCUMENTS_MARK, Odd, dtype_for
from windrow.tables.files.layout import unique

FIRST_BATCH_ROWS = 200
_BATCH_BYTES = 8 << 20
_MOST_ROWS = 20_000
_KNOWN = (str, int, float, bytes, Decimal, date, time, timedelta, dict, list, orjson.Fragment, type(None))


def next_height(batch: pl.DataFrame) -> int:
    """How many rows like these to fetch at once."""
    return int(max(1, min(_MOST_ROWS, _BATCH_BYTES * batch.height // max(batch.estimated_size(), 1))))


def no_such_table(address: Address, name: str, tables: Sequence[str]) -> Exception:
    cause = tr(f'there is no table "{name}".', f"没有表“{name}”。") + did_you_mean(name, tables)
    return NoSuchTable(str(address.error(cause)))


def find_table(db: Database, table: Template) -> str:
    """Enter the table's schema, and return its name there."""
    db.use_own_sql()
    name, tables = table.render().removeprefix(enter_schema_of(table, db)), db.tables()
    spelled = [each for each in tables if each.lower() == name.lower()]
    if name not in tables and len(spelled) != 1:
        raise no_such_table(db.address, name, tables)
    return name if name in tables else spelled[0]


def read_table(
    address: Address, table: Template, selection: Selection = EVERYTHING
) -> Iterator[pl.DataFrame]:
    with closing(connect(address, "read")) as db:
        name = find_table(db, table)
        dtypes = {column.name: dtype_for(column.type) for column in db.columns(name)}
        yield from read_batches(db, *selection.query(db, db.quote(name)), dtypes)


def read_query(address: Address, query: Statement) -> Iterator[pl.DataFrame]:
    with closing(connect(address, "read")) as db:
        yield from read_batches(db, query.sql, query.values({}, {}), {})


def read_batches(
    db: Database, sql: str, values: Row, dtypes: dict[str, pl.DataType | None]
) -> Iterator[pl.DataFrame]:
    """There is always a batch, if only to show the columns. One that has failed rows has `CAUSE`."""
    cursor = db.stream(sql, values)
    names = unique(db.names_in(cursor))  # a join may return one name twice
    if not names:
        raise db.address.error(tr("the query returns no columns.", "该查询没有返回任何列。"))
    height = FIRST_BATCH_ROWS
    while True:
        with db.translating():
            rows = cursor.fetchmany(height)
        columns: Iterable[Sequence[Any]] = zip(*rows, strict=True) if rows else [()] * len(names)
        made, marks, causes = [], [], dict[int, str]()
        for name, cells in zip(names, columns, strict=True):
            if odd := odd_cells(name, cells):
                cells, causes = [None if at in odd else cell for at, cell in enumerate(cells)], odd | causes
            made.append(typed(name, cells, dtypes.get(name)))
            if _has_scalar_documents(made[-1], cells, dtypes.get(name)):
                marks.append(pl.Series(DOCUMENTS_MARK + name, [True] * len(rows)))
        if causes:
            made.append(pl.Series(frames.CAUSE, list(map(causes.get, range(len(rows)))), pl.String))
        batch = pl.DataFrame(made + marks)
        yield batch
        if len(rows) < height:
            return
        height = next_height(batch)


def _has_scalar_documents(values: pl.Series, cells: Sequence[Any], declared: pl.DataType | None) -> bool:
    return (
        values.dtype == frames.JSON
        and (declared == frames.JSON or orjson.Fragment in map(type, cells))
        and frames.holds_scalars(values)
    )


def odd_cells(name: str, cells: Sequence[Any]) -> dict[int, str]:
    """Why each cell that the column's type cannot hold fails its row, by its place."""
    if {Odd, Decimal}.isdisjoint(map(type, cells)):
        return {}
    why = tr(
        "is no ordinary value of the column's type. To keep the row, have a query make it null or text",
        "不是该列类型的正常值。要保留该行，请在查询中把它转为空值或文本",
    )
    return {
        at: cell_fault(name, str(cell), why)
        for at, cell in enumerate(cells)
        if isinstance(cell, Odd) or (isinstance(cell, Decimal) and not cell.is_finite())
    }


def typed(name: str, cells: Sequence[Any], dtype: pl.DataType | None = None) -> pl.Series:
    """A driver's values as a column: of the declared type where that changes none of them."""
    kinds = set(map(type, cells)) - {type(None)}
    if not kinds:
        empty = pl.Series(name, cells, pl.String if dtype == frames.JSON else dtype or pl.Null)
        return empty.ext.to(frames.JSON) if dtype == frames.JSON else empty
    if dtype is not None and dtype != pl.String:
        with suppress(ValueError, TypeError, ArithmeticError):
            cells = _restored(cells, dtype, kinds)
            kinds = set(map(type, cells)) - {type(None)}
    if not all(issubclass(kind, _KNOWN) for kind in kinds):  # a UUID, a network address
        cells = [cell if isinstance(cell, _KNOWN) else str(cell) for cell in cells]
    if kinds == {Decimal} or (kinds == {int} and max(map(abs, filter(None, cells)), default=0) >= 2**63):
        return _decimals(name, cells, getattr(dtype, "scale", 0))
    return frames.series(name, cells)


def _restored(cells: Sequence[Any], dtype: pl.DataType, kinds: set[type]) -> Sequence[Any]:
    """Undo what a database without the type stores: a date as text, a boolean as a number."""
    restore: Any
    if dtype == frames.JSON and kinds <= {str, int, float}:
        restore = _document
    elif dtype == pl.Boolean and kinds == {int} and set(cells) <= {0, 1, None}:
        restore = bool
    elif dtype.is_decimal() and kinds != {Decimal}:
        restore = _decimal
    elif dtype.is_temporal() and kinds == {str}:
        restore = (date if dtype == pl.Date else time if dtype == pl.Time else datetime).fromisoformat
    else:
        return cells
    return [None if cell is None else restore(cell) for cell in cells]


def _document(stored: str | float) -> orjson.Fragment:
    """SQLite takes any text for a JSON column, and makes a number of one that looks like it."""
    json.loads(text := str(stored))
    return orjson.Fragment(text)


def _decimal(number: object) -> Decimal:
    return Decimal(str(number))


def _decimals(name: str, cells: Sequence[Any], scale: int) -> pl.Series:
    """Exact numbers. Those that outgrow 38 digits come as text, rather than rounded."""
    text = pl.Series(name, [None if cell is None else f"{Decimal(cell):f}" for cell in cells], pl.String)
    scale = max(scale, *text.str.extract(r"\.(\d+)").str.len_bytes().fill_null(0).unique())
    exact = text.cast(pl.Decimal(38, scale), strict=False) if scale <= 38 else None
    return exact if exact is not None and exact.null_count() == text.null_count() else text
