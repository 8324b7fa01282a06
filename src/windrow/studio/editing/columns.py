"""Where a step's options, as they are written, name a column. The options need not be right yet."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from windrow.steps.base import Step
from windrow.steps.registry import step_class
from windrow.studio.catalog import Schema, schema_of
from windrow.studio.outline import StepOutline

# Doubled braces and parameters come first, so that they are not taken for cells.
_CELL = re.compile(r"\{\{|\}\}|(?<!\$)\$\{[^{}]*\}|\{([^{}]+)\}")

Renamer = Callable[[str], str]


def named_columns(step: StepOutline) -> list[str]:
    """Those in options that are declared as columns or templates. A script or a query may read others."""
    found: list[str] = []

    def note(name: str) -> str:
        found.append(name)
        return name

    _mapped(step.options, _options_of(step_class(step.name)), note)
    return found


def with_column_renamed(step: StepOutline, old: str, new: str) -> dict[str, Any]:
    """All its options, reading the column under the new name."""
    schema = _options_of(step_class(step.name))
    options: dict[str, Any] = _mapped(step.options, schema, lambda name: new if name == old else name)
    return options


@cache
def _options_of(declared: type[Step]) -> Schema:
    return schema_of(declared)


def _mapped(value: Any, schema: Any, rename: Renamer) -> Any:
    if not isinstance(schema, dict):
        return value
    for choice in schema.get("anyOf", ()):
        if (changed := _mapped(value, choice, rename)) != value:
            return changed
    if schema.get("type") == "array":
        if not isinstance(value, list):  # one item may stand for a list
            return _mapped(value, schema.get("items"), rename)
        return [_mapped(item, schema.get("items"), rename) for item in value]
    keys, known = schema.get("propertyNames"), schema.get("properties", {})
    if isinstance(value, dict):
        return {
            _mapped(key, keys, rename): _mapped(
                item, known.get(key, schema.get("additionalProperties")), rename
            )
            for key, item in value.items()
        }
    if isinstance(value, list):  # a map by column may be written as just its columns
        return [_mapped(item, keys, rename) for item in value]
    if value is None or schema.get("x-kind") not in ("column", "template"):
        return value
    if schema["x-kind"] == "column":
        renamed = rename(str(value))
    else:
        renamed = _CELL.sub(lambda cell: f"{{{rename(cell[1])}}}" if cell[1] else cell[0], str(value))
    return value if renamed == str(value) else renamed
