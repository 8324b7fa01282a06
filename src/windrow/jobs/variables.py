"""A job's variables, which are all text."""

from typing import Any

from windrow.tables.frames import dump_json

# Under `for_each` over handed rows: the place of the current row, from 0.
ROW_NUMBER = "row.#"
# What each entry leaves in variables, after its id and a dot.
ENTRY_FACTS = ("status", "error", "rows", "pages", "failed", "rows_file")


def as_variable(value: Any) -> str:
    """A cell's value as text: null is empty, 2.0 is "2", and nested values are JSON."""
    if isinstance(value, dict | list | bool):
        return dump_json(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
