"""The functions that Kettle and Hop allow at a JSON path's end, as in $.items.length()."""

import re
from collections.abc import Callable
from decimal import Decimal
from statistics import fmean, pstdev
from typing import Any

from windrow.flow.json_paths import JsonPath
from windrow.language import tr

# A call stands outside brackets, which may hold a filter's own.
_CALL = re.compile(
    r"(?P<head>(?:[^\[]|\[(?:[^\[\]]|\[[^\]]*\])*\])*?)\.(?P<name>\w+)\((?P<arguments>.*)\)(?P<rest>.*)"
)
_TOTALS: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "min": min,
    "max": max,
    "avg": fmean,
    "stddev": pstdev,
}
_SIZES = ("length", "size")
_PLACES = {"first": "0", "last": "-1"}


class Call:
    """Raises ValueError for a call that is not supported."""

    def __init__(self, found: re.Match[str]) -> None:
        self.head, self.name, written = found["head"], found["name"], found["arguments"].strip()
        self.is_deep = ".." in self.head  # the function then takes all matches at once
        self.place = written if self.name == "index" else "" if written else _PLACES.get(self.name, "")
        self.arguments: list[JsonPath] = []
        if self.name in _TOTALS:
            listed = re.split(r",\s*(?=\$)", written) if written else []
            known = all(each.startswith("$") and not re.search(r"\)$|,[^\]]*$", each) for each in listed)
            self.arguments = [*map(JsonPath, listed)]
        elif self.place:
            known = not self.is_deep and bool(re.fullmatch(r"-?\d+", self.place))
        else:
            known = not written and (self.name in _SIZES or (self.name == "keys" and not self.is_deep))
        if not known or found["rest"].strip():
            raise ValueError(
                tr(
                    f'The function in the JSON path "{found[0]}" is not supported.',
                    f"不支持 JSON 路径“{found[0]}”中的函数。",
                )
            )

    def results(self, matches: list[Any], document: Any) -> list[Any]:
        """Given what the path before it finds. Empty if it has no result for any."""
        if self.is_deep and self.name in _SIZES:
            matches = [[item for each in matches if isinstance(each, dict | list) for item in each]]
        elif self.is_deep:
            matches = [matches]
        given = [item for path in self.arguments for item in path.items(document)]
        results = [self._result(each, given) for each in matches]
        return results if any(each is not None for each in results) else []

    def _result(self, value: Any, given: list[Any]) -> Any:
        items = value if isinstance(value, list) else []
        if self.name in _TOTALS:
            numbers = [float(each) for each in items + given if _is_number(each)]
            return Decimal(repr(_TOTALS[self.name](numbers))) if numbers else None
        if self.place:
            return items[int(self.place)] if -len(items) <= int(self.place) < len(items) else None
        if self.name == "keys":
            return f"[{', '.join(value)}]" if isinstance(value, dict) else None
        return len(value) if isinstance(value, dict | list) else None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def call_in(path: str) -> Call | None:
    return Call(found) if (found := _CALL.fullmatch(path)) else None
