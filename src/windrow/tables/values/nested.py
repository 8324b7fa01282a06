"""JSON cells to columns and rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import orjson
import polars as pl

from windrow.errors import WindrowError
from windrow.flow import json_paths
from windrow.language import tr
from windrow.tables import frames
from windrow.tables.values.work import BadValue

MOST_COLUMNS = 2000
SOURCE = f"{frames.HIDDEN}source"
FAULT = f"{frames.HIDDEN}fault"

Record = Mapping[str, Any]


def records(
    texts: Sequence[str | None], marker: str | None, read: Callable[[Any], Sequence[Record]]
) -> pl.DataFrame:
    """The records that `read` makes of each text, or else a `FAULT`. `SOURCE` is the text's index."""
    columns: dict[str, list[Any]] = {SOURCE: [], FAULT: []}
    height = 0
    for index, text in enumerate(texts):
        try:
            found = [_cells(record) for record in read(text and json_paths.parse(text, marker))]
        except (ValueError, BadValue) as fault:
            found = [{FAULT: str(fault)}]
        except (RecursionError, orjson.JSONEncodeError):
            found = [{FAULT: tr("is nested too deeply.", "的嵌套层数过多。")}]
        for record in found:
            record[SOURCE] = index
            for name, cell in record.items():
                column = columns.setdefault(name, [])
                if len(column) < height:
                    column += [None] * (height - len(column))
                column.append(cell)
            height += 1
            if len(columns) > MOST_COLUMNS + 2:
                raise WindrowError(
                    tr(
                        f"The JSON has more than {MOST_COLUMNS} different keys. If its keys are data, "
                        'such as ids, use "explode" with the path "$.*".',
                        f"JSON 中不同的键超过 {MOST_COLUMNS} 个。如果键本身是数据（如编号），"
                        "请用“explode”并把路径设为“$.*”。",
                    )
                )
    return pl.DataFrame(
        [_series(name, cells + [None] * (height - len(cells))) for name, cells in columns.items()]
    )


def _cells(record: Record) -> dict[str, Any]:
    """Text, or bytes of JSON for a list or an object."""
    return {
        name: frames.dump_json(value).encode()
        if isinstance(value, dict | list)
        else json_paths.as_cell(value)
        for name, value in record.items()
    }


def _series(name: str, cells: list[Any]) -> pl.Series:
    if name == SOURCE:
        return pl.Series(name, cells, pl.UInt32)
    if bytes not in set(map(type, cells)):
        return pl.Series(name, cells, pl.String)
    texts = [
        None if cell is None else (cell if isinstance(cell, bytes) else orjson.dumps(cell)).decode()
        for cell in cells
    ]
    return pl.Series(name, texts, pl.String).ext.to(frames.JSON)


def flattened(value: Any, prefix: str, separator: str, depth: int | None) -> Record:
    """An object's values by their joined keys. Lists stay whole."""
    if not isinstance(value, dict):
        raise BadValue(
            tr(
                'holds something other than a JSON object. For a list, use "explode".',
                "的内容不是 JSON 对象。如果是列表，请用“explode”。",
            )
        )
    record = {}
    for name, leaf in _leaves(value, prefix, separator, depth):
        if name in record or not name or name.startswith(frames.HIDDEN):
            raise BadValue(
                tr(
                    f'gives the column name "{name}", which is empty or taken.',
                    f"产生的列名“{name}”为空或已被占用。",
                )
            )
        record[name] = leaf
    return record


def _leaves(
    value: dict[str, Any], prefix: str, separator: str, depth: int | None
) -> Iterator[tuple[str, Any]]:
    for key, item in value.items():
        if isinstance(item, dict) and item and depth != 1:
            yield from _leaves(item, prefix + key + separator, separator, depth and depth - 1)
        else:
            yield prefix + key, item
