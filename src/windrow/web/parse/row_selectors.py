"""Selectors that come from the row, written `{column}`, so that one step can read many sites."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from windrow.language import tr
from windrow.web.messages import FetchSpec
from windrow.web.parse.selectors import BadSelector

_COLUMN = re.compile(r"\s*\{([^{}]+)\}\s*")


def column_of(selector: str | None) -> str | None:
    found = _COLUMN.fullmatch(selector or "")
    return found[1] if found else None


def columns_of(selectors: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(column_of, selectors))))


def for_row(selector: str | None, cells: Mapping[str, Any]) -> str | None:
    """None if its cell is empty."""
    column = column_of(selector)
    return (str(cells[column] or "").strip() or None) if column else selector


def fields_for_row(fields: Mapping[str, str], cells: Mapping[str, Any]) -> dict[str, str]:
    """Those that the row has a selector for. Raises BadSelector if there are none."""
    given = {name: text for name, selector in fields.items() if (text := for_row(selector, cells))}
    if not given:
        raise BadSelector(tr("the row has no selector for any field", "该行没有给出任何字段的选择器"))
    return given


def widened(rows: list[list[Any]], given: Iterable[str], names: Iterable[str]) -> list[list[Any]]:
    """Rows of the `given` fields, with None for the others."""
    records = (dict(zip(given, row, strict=False)) for row in rows)
    return [[record.get(name) for name in names] if record else [] for record in records]


def spec_for_row(spec: FetchSpec, cells: Mapping[str, Any]) -> FetchSpec:
    """Raises BadSelector."""
    reader = spec.reader
    if reader and (fields := fields_of(spec)):
        each, _, *rest = reader[1]
        reader = reader[0], [for_row(each, cells), fields_for_row(fields, cells), *rest]
    following, total = for_row(spec.next, cells), for_row(spec.total, cells) or "auto"
    return replace(spec, reader=reader, next=following, total=total, selector_columns=[])


def fields_of(spec: FetchSpec) -> dict[str, str]:
    """The fields of the `extract` that reads the step's pages, if one does."""
    return spec.reader[1][1] if spec.reader and spec.reader[0].endswith(":FieldReader") else {}
