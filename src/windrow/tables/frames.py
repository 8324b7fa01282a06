"""Conventions for the Polars frames that carry rows between steps.

Columns whose names start with `HIDDEN` are the engine's. Steps pass them along untouched and sinks
leave them out. Nested values, and columns of mixed types, have the type `JSON`: JSON text per cell.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import orjson
import polars as pl

HIDDEN = "__windrow_"
ROW = f"{HIDDEN}row"  # the row's number in the current step's input, from 1
CAUSE = f"{HIDDEN}cause"  # why the row failed; null for a good row
PAGE = f"{HIDDEN}page"  # reference to the latest page fetched for the row
PAGE_BEFORE = f"{HIDDEN}before:"  # then a request step's id: the page that the row had until then
FETCHED = f"{HIDDEN}fetched"  # when that page was fetched: Datetime, UTC
SITE = f"{HIDDEN}site"  # the site that the row began at, in a flow that may visit several
FILE = f"{HIDDEN}from_file"  # the file, and sheet, that the row was read from
FILE_ROW = f"{HIDDEN}from_row"  # its number there, as Excel or an editor shows it
QUOTE = f"{HIDDEN}quote:"  # then a column's name: the passage that its value was taken from
KNOWN = f"{HIDDEN}known:"  # then an incremental step's id: the key and version to remember for the row

JSON = pl.Extension("windrow.json", pl.String)

Schema = Mapping[str, pl.DataType]


def visible(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(HIDDEN)]


def hidden(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(HIDDEN)]


def page_columns(names: Iterable[str]) -> list[str]:
    """The hidden columns that a run's result keeps, to tell where its cells came from."""
    return [name for name in names if name == PAGE or name.startswith(PAGE_BEFORE)]


def known_mark(step: str, keys: Sequence[str], versions: Sequence[str]) -> pl.Series:
    """Each key with its version, as a JSON array."""
    key, version = pl.Series(keys, dtype=pl.String), pl.Series(versions, dtype=pl.String)
    marks = '["' + key + '","' + version + '"]'
    escaped = (key + version).str.contains(r'["\\\x00-\x1f]').arg_true().to_list()
    if escaped:
        marks.scatter(escaped, [orjson.dumps((keys[at], versions[at])).decode() for at in escaped])
    return marks.alias(KNOWN + step)


def as_text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A value of any type as users read it. A JSON string loses its quotes."""
    if dtype == pl.String:
        return value
    if dtype == JSON:
        text = value.ext.storage()
        return pl.when(text.str.starts_with('"')).then(text.str.json_path_match("$")).otherwise(text)
    if isinstance(dtype, pl.Datetime):
        return value.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
    if dtype == pl.Time:
        return value.dt.to_string("%H:%M:%S%.f")
    if isinstance(dtype, pl.Duration):
        return value.dt.to_string("iso")
    if dtype == pl.Binary:
        return value.bin.encode("hex")
    return value.cast(pl.String)


def as_json(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A value of any type as a `JSON` cell."""
    if dtype == JSON:
        return value
    native = dtype.is_numeric() or dtype.is_nested() or dtype == pl.Boolean
    if dtype.is_decimal():
        return value.cast(pl.String).ext.to(JSON)
    wrapped = pl.struct((value if native else as_text(value, dtype)).alias("v")).struct.json_encode()
    text = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
    return pl.when(value.is_not_null()).then(text).ext.to(JSON)


def scalars_of(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """The `JSON` cells that are text, whole numbers, fractions or truths, as that type. Others are null."""
    text = value.ext.storage()
    if dtype == pl.String:
        return pl.when(text.str.starts_with('"')).then(text.str.json_path_match("$"))
    if dtype == pl.Boolean:
        return pl.when(text.is_in(["true", "false"])).then(text == "true")
    if dtype == pl.Float64:
        return pl.when(text.str.contains("[.eE]")).then(text.cast(dtype, strict=False))
    return (
        text.cast(dtype, strict=False)
        if dtype == pl.Int64
        else pl.when(text.is_null()).then(pl.lit(None, dtype))
    )


def holds_scalars(values: pl.Series) -> bool:
    """Whether a `JSON` column has cells that are not nested. A table stores such a column as text."""
    return not values.ext.storage().str.contains(r"^\s*(?:[\[{]|null\s*$)").all()


def common_type(first: pl.DataType, second: pl.DataType) -> pl.DataType:
    """The type that holds both without changing a value; the same in whatever order types meet."""
    if first == second or second == pl.Null:
        return first
    if first == pl.Null:
        return second
    if first.is_integer() and second.is_integer() and pl.UInt64 not in (first, second):
        return pl.Int64()
    if first.is_float() and second.is_float():
        return pl.Float64()
    if isinstance(first, pl.Decimal) and isinstance(second, pl.Decimal):
        return pl.Decimal(38, max(first.scale, second.scale))
    return JSON


def merge_schemas(schemas: Iterable[Schema]) -> dict[str, pl.DataType]:
    merged: dict[str, pl.DataType] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            merged[name] = common_type(merged.get(name, dtype), dtype)
    return merged


class Survey:
    """The columns of frames that are to be stacked. One with no value yet has no say in its type."""

    def __init__(self, frames: Iterable[pl.DataFrame] = ()) -> None:
        self.schema: dict[str, pl.DataType] = {}
        self._filled: set[str] = set()
        for frame in frames:
            self.add(frame)

    def add(self, frame: pl.DataFrame) -> None:
        for values in frame.iter_columns():
            name, dtype = values.name, values.dtype
            if values.null_count() < frame.height:
                self.schema[name] = common_type(self.schema[name], dtype) if name in self._filled else dtype
                self._filled.add(name)
            elif name not in self._filled:
                # Text is what a column is taken for while nothing is known of it.
                known = self.schema.get(name, pl.Null())
                self.schema[name] = (
                    dtype if known == pl.Null or (known == pl.String and dtype != pl.Null) else known
                )


def conform(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """The frame with exactly these columns and types. A column that it lacks is null."""
    present = frame.schema
    if list(present.items()) == list(schema.items()):
        return frame

    def column(name: str, wanted: pl.DataType) -> pl.Expr:
        dtype = present.get(name, pl.Null())
        value = col(name) if name in present else pl.repeat(None, frame.height)
        if dtype == wanted:
            return value
        if name not in present or frame[name].null_count() == frame.height:
            nulls = pl.repeat(None, frame.height, dtype=pl.String if wanted == JSON else wanted)
            return nulls.ext.to(JSON) if wanted == JSON else nulls
        return as_json(value, dtype) if wanted == JSON else value.cast(wanted)

    return frame.select(column(name, wanted).alias(name) for name, wanted in schema.items())


def concat(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Stack frames, matching columns by name."""
    if len(frames) <= 1:
        return frames[0] if frames else pl.DataFrame()
    first = frames[0].schema
    schema = first if all(frame.schema == first for frame in frames) else Survey(frames).schema
    return pl.concat([conform(frame, schema) for frame in frames])


def col(name: str) -> pl.Expr:
    """The column of this very name. `pl.col` would read "*" and "^...$" as patterns."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


def dump_json(value: Any) -> str:
    return orjson.dumps(_with_big_integers(value), default=str, option=orjson.OPT_NON_STR_KEYS).decode()


def _with_big_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_big_integers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_big_integers(item) for item in value]
    if isinstance(value, Decimal) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        return orjson.Fragment(str(value))
    return value


def series(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values as a column. Nested values and mixed types become `JSON`."""
    kinds = set(map(type, values)) - {type(None)}
    if all(issubclass(kind, str) for kind in kinds):
        return pl.Series(name, values, dtype=pl.String if kinds else pl.Null)
    if kinds == {int}:
        if all(value is None or -(2**63) <= value < 2**63 for value in values):
            return pl.Series(name, values, dtype=pl.Int64)
    elif len(kinds) == 1 and issubclass(
        kinds.pop(), float | bool | bytes | Decimal | date | time | timedelta
    ):
        made = pl.Series(name, values)
        # Polars would drop digits that do not fit, and shift times when only some have a zone.
        rounded = made.dtype.is_decimal() and made.to_list() != list(values)
        shifted = made.dtype == pl.Datetime and len({each.tzinfo is None for each in values if each}) > 1
        if not (rounded or shifted):
            return made
    texts = [None if value is None else _json_cell(value) for value in values]
    return pl.Series(name, texts, dtype=pl.String).ext.to(JSON)


def _json_cell(value: Any) -> str:
    """Spelled as it is when a column of its own type meets another."""
    if isinstance(value, datetime | time | timedelta | bytes):
        alone = pl.Series([value])
        return str(alone.to_frame().select(as_json(pl.first(), alone.dtype).ext.storage()).item())
    return dump_json(value)


def from_dicts(rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame([series(name, [row.get(name) for row in rows]) for name in names])


def to_dicts(frame: pl.DataFrame, *, exact: bool = False) -> list[dict[str, Any]]:
    """The visible columns as Python values, with `JSON` cells parsed.

    With `exact`, a number in such a cell is a Decimal if a float would lose some of its digits.
    """
    shown = frame.drop(names) if (names := hidden(frame.columns)) else frame
    rows = shown.to_dicts()
    for name in (name for name, dtype in shown.schema.items() if dtype == JSON):
        is_long = exact and shown[name].ext.storage().str.contains("[0-9.]{17}").any()
        parse = _EXACT.decode if is_long else json.loads  # orjson would round integers past 64 bits
        for row in rows:
            if row[name] is not None:
                row[name] = parse(row[name])
    return rows


def _exact_number(text: str) -> float | Decimal:
    number, exact = float(text), Decimal(text)
    # Programs write a float in its shortest form, or with 17 digits.
    return number if exact in (Decimal(repr(number)), Decimal(f"{number:.17g}")) else exact


_EXACT = json.JSONDecoder(parse_float=_exact_number)


def to_bytes(frame: pl.DataFrame) -> bytes:
    return frame.write_ipc_stream(None).getvalue()


def from_bytes(data: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(data)
