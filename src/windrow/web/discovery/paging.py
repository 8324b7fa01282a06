"""Recognises the parameter by which an API pages."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from windrow.web.detect.lists import is_json
from windrow.web.pages import Page

_NUMBER = re.compile(r"(?:cur|curr|current)?page(?:no|num|number|index|idx)?|p|pn|pg|current")
_OFFSET = re.compile(r"(?:page)?(?:offset|start)(?:index|row)?|from|skip|begin")
_SIZE = re.compile(r"(?:page)?(?:size|limit)|perpage|count|rows|length|num|rn|ps|pz|take")
_CURSOR = re.compile(r"\w*cursor|after|(?:next|page|nextpage|continuation)token|(?:max|last|since|scroll)id")
_NEXT = re.compile(r"(?:next|end)\w*(?:cursor|token|id)|next|cursor")
_MORE = re.compile(r"has(?:more|next|nextpage)")


def _bare(name: str) -> str:
    """pageNo, page_no and page[no] are alike."""
    return re.sub(r"[\W_]", "", name).lower()


def is_cursor(name: str) -> bool:
    return bool(_CURSOR.fullmatch(_bare(name)))


def propose_paging(
    parameters: Mapping[str, str], response: Page | None, rows: int
) -> tuple[str, dict[str, Any]] | None:
    """The parameter that takes {page}, and the `paging` that begins at the first page."""
    keys = list(_keys(response.data, "$")) if response and is_json(response) else []
    more = next(({"more": path} for key, path in keys if _MORE.fullmatch(key)), {})
    for name in filter(is_cursor, parameters):
        same = (path for key, path in keys if key == _bare(name))
        following = [path for key, path in keys if _NEXT.fullmatch(key)]
        if path := next((each for each in following if re.search("next|end", each, re.I)), None) or next(
            same, None
        ):
            return name, {"cursor": path, **({"start": 0} if parameters[name] == "0" else {}), **more}
    numbers = {name: int(text) for name, text in parameters.items() if re.fullmatch(r"[0-9]{1,7}", text)}
    size = next((number for name, number in numbers.items() if _SIZE.fullmatch(_bare(name))), 0)
    # A longer name is the surer sign: "p" may mean anything.
    for name in sorted(numbers, key=len, reverse=True):
        if _NUMBER.fullmatch(_bare(name)):
            return name, {"start": min(numbers[name], 1), **more}
    for name, number in numbers.items():
        # A server may give fewer rows than were asked for, which only its first page shows.
        step = (rows or size) if number <= 1 else (size or rows)
        if _OFFSET.fullmatch(_bare(name)) and step and number % step <= 1:
            return name, {"start": number % step if step > 1 else min(number, 1), "step": step, **more}
    return None


def _keys(node: Any, path: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """The single values outside lists: each one's bare name, and its path."""
    for key, value in node.items() if isinstance(node, dict) and depth < 6 else ():
        if not re.fullmatch(r"[^\W\d][\w-]*", key) or isinstance(value, list):
            continue
        if isinstance(value, dict):
            yield from _keys(value, f"{path}.{key}", depth + 1)
        else:
            yield _bare(key), f"{path}.{key}"
