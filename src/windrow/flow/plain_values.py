"""From the objects that users' code gives to values that a cell can hold."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from windrow.language import tr

# Values of these types can be stored as they are, with no closer look.
SIMPLE = frozenset({str, int, float, bool, type(None), date, datetime, time, timedelta, bytes})


def stored(value: Any) -> Any:
    """A copy made of plain values, which later rows cannot change. Raises TypeError if there is none."""
    if type(value) in SIMPLE:
        return value
    if isinstance(value, Decimal) and value.is_finite():
        return value
    if isinstance(value, Enum):
        return stored(value.value)
    for kind in (str, int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, date | time | timedelta):
        return value
    if isinstance(value, Mapping):
        return {str(key): stored(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(stored, value), key=lambda item: (type(item).__name__, item))
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return stored(value.tolist())
    if isinstance(value, Iterable):
        return [stored(item) for item in value]
    shown = repr(value)[:100]
    raise TypeError(tr(f"{shown} cannot be stored in a cell", f"{shown} 无法存入单元格"))
