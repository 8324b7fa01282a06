"""What a page's own styles say about how its text is shown."""

import re
from functools import lru_cache
from typing import Literal

Look = Literal["hidden", "block", "inline", "raised", "lowered"]

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_BRACE = re.compile(r"([{}])")
_PLAIN_SELECTOR = re.compile(r"[a-zA-Z]*([.#][a-zA-Z_][\w-]*)")
_NAME = re.compile(r"[.#][\w-]+")
_SHOWING = re.compile(r"(?<![\w-])(?:display|visibility)\s*:", re.IGNORECASE)


@lru_cache(maxsize=1024)
def look_of(style: str) -> Look | None:
    """By a list of CSS declarations. None if they leave it to the tag."""
    pairs = (each.partition(":") for each in style.lower().replace("!important", "").split(";"))
    said = {name.strip(): value.strip() for name, _, value in pairs}
    display, alignment = said.get("display", ""), said.get("vertical-align")
    if display == "none" or said.get("visibility") in ("hidden", "collapse"):
        return "hidden"
    if display in ("block", "flex", "grid", "list-item"):
        return "block"
    if alignment in ("super", "sub"):
        return "raised" if alignment == "super" else "lowered"
    return "inline" if display.startswith("inline") else None


@lru_cache(maxsize=16)  # a site's pages share their styles
def always_hidden(sheet: str) -> str:
    """A selector for the classes and ids that a style sheet hides, and that none of its rules shows."""
    hidden: dict[str, str] = {}
    shown: set[str] = set()
    opened: list[str] = []
    parts = _BRACE.split(_COMMENT.sub("", sheet))
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        if brace == "{":
            opened.append(text.rpartition(";")[2])
        elif opened:
            selectors = opened.pop()
            if not _SHOWING.search(text):
                continue
            if look_of(text) != "hidden":
                shown.update(_NAME.findall(selectors))
            elif not opened:  # a rule inside @media holds only on some screens
                plain = (_PLAIN_SELECTOR.fullmatch(each.strip()) for each in selectors.split(","))
                hidden.update((found[0], found[1]) for found in plain if found)
    return ", ".join(selector for selector, name in hidden.items() if name not in shown)
