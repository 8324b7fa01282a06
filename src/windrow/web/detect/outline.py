"""A page's structure without its content, by which it can be told from a page of another kind."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from windrow.web.detect.surroundings import kind_of, outermost
from windrow.web.parse.html import Document, Element

_UNSEEN = frozenset({"script", "style", "link", "meta", "noscript", "template", "br"})
_CONTROLS = "input:not([type]), input[type=text i], input[type=password i]"
_MOST_ELEMENTS, _FRAME_PARTS = 3000, 12
# The fields in which an API says how a request went.
_STATUS = re.compile(
    r"(?:status|ret|err(?:or)?|result)?_?(?:code|no)|status|state|ret|success|ok", re.IGNORECASE
)
_MESSAGE = re.compile(r"(?:err(?:or)?|ret)?_?(?:msg|message)|info|reason", re.IGNORECASE)
_CONTROL_MARK = "?"


def markup_outline(document: Document) -> Iterator[str]:
    """Each kind of element within its parent's kind, and each kind of field to type into."""
    yield from _controls(document)
    yield from islice(_nestings(document, ()), _MOST_ELEMENTS)


def frame_of(document: Document, records: Sequence[Element]) -> list[str]:
    """The outermost parts of its outline, without the list's records."""
    skipped = {kind_of(each) for each in outermost(records)} if records else ()
    return [
        *_controls(document),
        *islice(dict.fromkeys(islice(_nestings(document, skipped, 3), 40)), _FRAME_PARTS),
    ]


def _controls(document: Document) -> set[str]:
    return {
        f"{_CONTROL_MARK}{each.attr('name') or each.attr('id') or ''}" for each in document.select(_CONTROLS)
    }


def _nestings(document: Document, skipped: Collection[str], alike: int | None = None) -> Iterator[str]:
    """From the outside in. After `alike` children of one kind in a row, the rest are taken to be such too."""
    body = document.select_one("body") or document.select_one("*")
    pending = deque([(body, "")] if body else [])
    while pending:
        parent, above = pending.popleft()
        latest, run = "", 0
        for child in parent.children:
            if not isinstance(child, Element) or child.tag in _UNSEEN:
                continue
            kind = kind_of(child)
            latest, run = kind, run + 1 if kind == latest else 1
            if above and run == alike:
                break
            if kind not in skipped:
                yield f"{above}>{kind}"
                pending.append((child, kind))


def is_control(part: str) -> bool:
    return part.startswith(_CONTROL_MARK)


def is_value(part: str) -> bool:
    return "=" in part or "~" in part


def has_lost(frame: Collection[str], outline: Collection[str]) -> bool:
    """Whether the outline has less than a third of the frame. A frame of next to nothing cannot be missed."""
    parts = [each for each in frame if not is_control(each)]
    return len(parts) >= 4 and 3 * sum(each in outline for each in parts) < len(parts)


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


def messages(outline: Collection[str]) -> str:
    """The words in the message fields of a JSON outline."""
    return " ".join(each.partition("~")[2] for each in sorted(outline) if "~" in each)


def compare_answers(usual: set[str], answer: set[str]) -> tuple[bool, bool]:
    """By their outlines: whether an answer is the usual one with an empty list, and whether it is strange."""
    lists, new = {each for each in usual if each.endswith("[]")}, answer - usual
    has_list = bool(lists & answer)
    changed = {sign for sign in "=~" for each in new if sign in each and each.partition(sign)[0] in usual}
    # A field that is new says nothing if the list's own is there beside it.
    names_list = has_list or any(each.removesuffix("[]") in answer for each in lists)
    unlike = "=" in changed or ("~" in changed and not has_list) or (bool(new) and not names_list)
    return has_list and not unlike, unlike
