"""What a page's own styles say about how its text is shown."""

import re
from functools import lru_cache
from typing import Literal

Look = Literal["hidden", "block", "inline", "raised", "lowered"]

_BLOCKS = (
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption figure footer "
    "form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option p pre section summary table tr ul"
)
# How browsers show a tag, unless a style says otherwise.
LOOKS: dict[str, str] = {
    **dict.fromkeys(_BLOCKS.split(), "block"),
    **dict.fromkeys(("script", "style", "template", "noscript", "iframe", "datalist", "rt", "rp"), "hidden"),
    **{"td": "cell", "th": "cell", "br": "break", "sup": "raised", "sub": "lowered"},
}
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_BRACE = re.compile(r"([{}])")
_PLAIN_SELECTOR = re.compile(r"[a-zA-Z]*([.#][a-zA-Z_][\w-]*)")
_NAME = re.compile(r"[.#][\w-]+")
_NOT_DISPLAYED = re.compile(r"(?<![\w-])display\s*:\s*none", re.IGNORECASE)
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


def takes_no_room(hidden: str | None, style: str | None) -> bool:
    """By an element's attributes of those names. The cells after such a cell move up."""
    return hidden is not None or bool(style and _NOT_DISPLAYED.search(style))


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
