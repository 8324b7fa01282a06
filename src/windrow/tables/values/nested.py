"""JSON cells to columns and rows."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson
import polars as pl

from windrow.errors import WindrowError
from windrow.flow import json_text
from windrow.language import tr
from windrow.tables import frames, late_columns
from windrow.tables.values.work import BadValue

MOST_COLUMNS = 2000
_SAFE_DEPTH = 200  # JSON with no more brackets than this can be written again
SOURCE = f"{frames.HIDDEN}source"
FAULT = f"{frames.HIDDEN}fault"

Record = Mapping[str, Any]


def records(
    texts: Sequence[str | None],
    marker: str | None,
    read: Callable[[Any], Sequence[Record]],
    given: Collection[str] | None = None,
) -> pl.DataFrame:
    """The records that `read` makes of each text, or else a `FAULT`. `SOURCE` is the text's index.

    If the keys come from the data, `given` are the columns that the rows have, and `WRITTEN` is added.
    """
    found: list[Record] = []
    counts = []
    for text in texts:
        try:
            some = read(text and json_text.parse(text, marker))
            if text and len(text) > 2 * _SAFE_DEPTH and text.count("[") + text.count("{") > _SAFE_DEPTH:
                frames.dump_json(some)
        except (ValueError, BadValue) as fault:
            some = [{FAULT: str(fault)}]
        except (RecursionError, orjson.JSONEncodeError):
            some = [{FAULT: tr("is nested too deeply.", "的嵌套层数过多。")}]
        found += some
        counts.append(len(some))
    names = dict.fromkeys(chain([FAULT], chain.from_iterable(found)))
    if len(names) > MOST_COLUMNS + 1:
        raise WindrowError(
            tr(
                f"The JSON has more than {MOST_COLUMNS} different keys. If its keys are data, "
                'such as ids, use "explode" with the path "$.*".',
                f"JSON 中不同的键超过 {MOST_COLUMNS} 个。如果键本身是数据（如编号），"
                "请用“explode”并把路径设为“$.*”。",
            )
        )
    sources = pl.select(
        pl.int_range(len(texts), dtype=pl.UInt32).repeat_by(pl.Series(counts, dtype=pl.UInt32)).alias(SOURCE)
    ).explode(SOURCE, empty_as_null=False)
    marks = [] if given is None else [_written(found, set(names) - {FAULT}, given)]
    return sources.hstack(
        [*(_column(name, [record.get(name) for record in found]) for name in names), *marks]
    )


def _written(found: list[Record], names: set[str], given: Collection[str]) -> pl.Series:
    """Once each key has appeared, later records add nothing, unless a clash may yet fail the earlier ones."""
    needed = len(found)
    if names.isdisjoint(given):
        needed = 0
        while names:
            names.difference_update(found[needed])
            needed += 1
    return late_columns.written(found[:needed], given, text=True).extend_constant(None, len(found) - needed)


def _column(name: str, values: list[Any]) -> pl.Series:
    """Scalars as text. With a list or an object among them, all are JSON."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {dict, list}:
        texts = [None if value is None else frames.dump_json(json_text.as_cell(value)) for value in values]
        return pl.Series(name, texts, pl.String).ext.to(frames.JSON)
    if bool in kinds:
        values = list(map(json_text.as_cell, values))
    elif kinds - {str}:
        values = [None if value is None else str(value) for value in values]
    return pl.Series(name, values, pl.String)


def flattened(value: Any, prefix: str, separator: str, depth: int | None) -> Record:
    """An object's values by their joined keys. Lists stay whole."""
    if not isinstance(value, dict):
        raise BadValue(
            tr(
                'holds something other than a JSON object. For a list, use "explode".',
                "的内容不是 JSON 对象。如果是列表，请用“explode”。",
            )
        )
    record: dict[str, Any] = {}
    _add_leaves(record, value, prefix, separator, depth)
    return record


def _add_leaves(
    record: dict[str, Any], value: dict[str, Any], prefix: str, separator: str, depth: int | None
) -> None:
    for key, item in value.items():
        name = prefix + key
        if type(item) is dict and item and depth != 1:
            _add_leaves(record, item, name + separator, separator, depth and depth - 1)
        elif name in record or not name or frames.HIDDEN in name:
            raise BadValue(
                tr(
                    f'gives the column name "{name}", which is empty or taken.',
                    f"产生的列名“{name}”为空或已被占用。",
                )
            )
        else:
            record[name] = item
