"""A page's structure without its content, by which it can be told from a page of another kind."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from windrow.web.detect.surroundings import kind_of
from windrow.web.parse.html import Document, Element

_UNSEEN = frozenset({"script", "style", "link", "meta", "noscript", "template", "br"})
_CONTROLS = "input:not([type=hidden]), textarea"
# The fields in which an API says how a request went.
_STATUS = re.compile(
    r"(?:status|ret|err(?:or)?|result)?_?(?:code|no)|status|state|ret|success|ok", re.IGNORECASE
)
_MESSAGE = re.compile(r"(?:err(?:or)?|ret)?_?(?:msg|message)|info|reason", re.IGNORECASE)
_CONTROL_MARK = "?"


def markup_outline(document: Document, most: int = 5000) -> Iterator[str]:
    """Each kind of element within its parent's kind, from the outside in, and each kind of form field."""
    for control in document.select(_CONTROLS)[:most]:
        yield f"{_CONTROL_MARK}{control.attr('type') or 'text'}"
    yield from islice(_nestings(document), most)


def _nestings(document: Document) -> Iterator[str]:
    body = document.select_one("body") or document.select_one("*")
    pending = deque([(body, "")] if body else [])
    while pending:
        parent, above = pending.popleft()
        kinds = set()
        for child in parent.children:
            if (
                isinstance(child, Element)
                and child.tag not in _UNSEEN
                and (kind := kind_of(child)) not in kinds
            ):
                kinds.add(kind)
                yield f"{above}>{kind}"
                pending.append((child, kind))


def is_control(part: str) -> bool:
    return part.startswith(_CONTROL_MARK)


def share_kept(frame: Collection[str], outline: Collection[str]) -> float:
    """How much of the frame the outline has. A frame of next to nothing cannot be missed."""
    parts = [each for each in frame if not is_control(each)]
    return sum(each in outline for each in parts) / len(parts) if len(parts) >= 3 else 1.0


def json_outline(data: Any, above: str = "", depth: int = 3) -> Iterator[str]:
    """The fields around an answer's lists, and the values of those that tell its status."""
    if isinstance(data, list):
        yield f"{above}[]"
    for name, value in islice(data.items(), 50) if isinstance(data, dict) and depth else ():
        yield f"{above}.{name}"
        if isinstance(value, dict | list):
            yield from json_outline(value, f"{above}.{name}", depth - 1)
        elif _STATUS.fullmatch(name):
            yield f"{above}.{name}={str(value)[:40]}"
        elif _MESSAGE.fullmatch(name):
            yield f"{above}.{name}~{str(value)[:40]}"


def compare_answers(usual: set[str], answer: set[str]) -> tuple[bool, bool]:
    """By their outlines: whether an answer is the usual one with an empty list, and whether it is strange."""
    lists, new = {each for each in usual if each.endswith("[]")}, answer - usual
    has_list = bool(lists & answer)
    changed = {sign for sign in "=~" for each in new if sign in each and each.partition(sign)[0] in usual}
    # A field that is new says nothing if the list's own is there beside it.
    names_list = has_list or any(each.removesuffix("[]") in answer for each in lists)
    unlike = "=" in changed or ("~" in changed and not has_list) or (bool(new) and not names_list)
    return has_list and not unlike, unlike
