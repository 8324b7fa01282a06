"""The field in which an API says whether its list goes on, such as `hasMore` or `is_last`."""

import re
from typing import Any

from windrow.web.detect.counts import fields_around

_GOES_ON = re.compile(r"(?:has|have|is)_?(?:more|next)_?(?:pages?|data|results|items)?|more", re.IGNORECASE)
_ENDS = re.compile(r"is_?(?:last|end)_?(?:page)?|no_?more", re.IGNORECASE)
# With a number, these name a page.
_ENDS_IF_BOOLEAN = re.compile(r"(?:last|end)_?(?:page)?", re.IGNORECASE)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def find_flag(data: Any, records: int) -> list[str]:
    """The path of the flag that says that more follows the list of that many records, or an empty one."""
    for fields in fields_around(data, records):
        for name, value in fields.items():
            if _meaning(name, value):
                return [*(_path_to(fields, data) or ()), name]
    return []


def says_more(data: Any, flag: list[str]) -> bool | None:
    """None if the answer lacks the flag."""
    for name in flag:
        data = data.get(name) if isinstance(data, dict) else None
    return _meaning(flag[-1], data)


def _meaning(name: str, value: Any) -> bool | None:
    truth = _TRUTHS.get(str(value).lower()) if isinstance(value, int | str) else None
    if truth is None or _GOES_ON.fullmatch(name):
        return truth
    ends = _ENDS.fullmatch(name) or (isinstance(value, bool) and _ENDS_IF_BOOLEAN.fullmatch(name))
    return not truth if ends else None


def _path_to(fields: dict[str, Any], data: Any) -> list[str] | None:
    if data is fields:
        return []
    for name, value in data.items() if isinstance(data, dict) else ():
        if (rest := _path_to(fields, value)) is not None:
            return [name, *rest]
    return None
