"""Lengths of time as people type them."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from windrow.language import tr

_UNITS = {"s": 1, "秒": 1, "m": 60, "分": 60, "h": 3600, "小": 3600, "d": 86400, "天": 86400}
_PART = (
    r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|秒|分钟?|小时|天)\s*"
)
_LONGEST = 366 * 86400


def seconds(given: Any) -> float:
    """90, "90s", "1h30m" or "2 小时". Raises ValueError."""
    text = str(given).strip().lower()
    text += "s" if text[-1:].isdigit() else ""
    total = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))
    if not re.fullmatch(f"(?:{_PART})+", text) or total > _LONGEST:
        raise ValueError(
            tr(
                f'"{given}" is no length of time up to a year, such as 30s, 5m, 2h or 1d.',
                f"“{given}”不是一年以内的时长，应写成 30s、5m、2h 或 1d 等。",
            )
        )
    return total


def as_length(total: float) -> str:
    unit = next((unit for unit in "dhm" if total % _UNITS[unit] == 0), "s")
    return f"{total / _UNITS[unit]:g}{unit}"


Seconds = Annotated[float, BeforeValidator(seconds, json_schema_input_type=str)]
