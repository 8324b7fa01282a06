"""The fields of JSON records: a column for each value, with objects flattened."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from windrow.web.detect.names import unique

_MOST_FIELDS = 200
_PLAIN_KEY = re.compile(r"[^\W\d][\w-]*|@\w+")


def path_step(key: str) -> str:
    if _PLAIN_KEY.fullmatch(key):
        return f".{key}"
    escaped = key.replace("\\", "\\\\").replace("'", "\\'")
    return f"['{escaped}']"


def leaves_of(
    node: Any, path: str = "$", keys: tuple[str, ...] = (), depth: int = 0
) -> Iterator[tuple[str, tuple[str, ...], Any]]:
    """Objects are flattened. A list stays one value, unless it is the record itself."""
    if isinstance(node, dict) and depth < 4:
        for key, value in node.items():
            yield from leaves_of(value, path + path_step(key), (*keys, key), depth + 1)
    elif isinstance(node, list) and not depth:
        for index, value in enumerate(node[:_MOST_FIELDS]):
            yield f"$[{index}]", (f"column_{index + 1}",), value
    else:
        yield path, keys, node


def json_fields(items: list[Any]) -> dict[str, str]:
    paths: dict[str, tuple[str, ...]] = {}
    filled: Counter[str] = Counter()
    for item in items:
        for path, keys, value in leaves_of(item):
            paths.setdefault(path, keys)
            filled[path] += value is not None
    objects = {keys[:length] for keys in paths.values() for length in range(1, len(keys))}
    fields: dict[str, str] = {}
    for path, keys in list(paths.items())[:_MOST_FIELDS]:
        if filled[path] or keys not in objects:  # else it is only the null that stands for a missing object
            fields[unique(name_of(keys), fields)] = path
    return fields


def name_of(keys: tuple[str, ...]) -> str:
    return "_".join(key.lstrip("@") for key in keys) or "value"
