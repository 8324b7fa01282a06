"""The boxes into which a reader types a search, and their buttons."""

import re
from itertools import islice

from windrow.web.parse.html import Document, Element, is_hidden

_TYPED = "input:is(:not([type]), [type=text i], [type=search i]):not([readonly], [disabled])"
_SET = (
    "select:not([multiple]), input:is(:not([type]), [type=text i], [type=search i], [type=date i],"
    " [type=month i], [type=number i], [type=radio i], [type=checkbox i])"
)
_SENDING = "input:is([type=submit i], [type=image i]), button:not([type=button i], [type=reset i])"
_PRESSED = f"{_SENDING}, input[type=button i], button, a, [onclick], [role=button]"
_SAYS_SEARCH = re.compile(r"搜|查\s*[询找]|检\s*索|search|query|find|such|\bgo\b", re.IGNORECASE)
_SAYS_OTHER = re.compile(r"高级|重置|清[空除]|advanced|reset|clear", re.IGNORECASE)
_LEVELS = 5


def search_boxes(document: Document) -> list[Element]:
    """The fields that could take a word. A login's are none."""
    return [box for box in document.select(_TYPED) if not (is_hidden(box) or _is_of_login(box))]


def box_meant(document: Document, element: Element) -> Element | None:
    """The box that was pointed at, or the one whose button or other field was."""
    boxes, pressed = search_boxes(document), element.closest(_PRESSED)
    if element in boxes:
        return element
    field = element.closest(_SET)
    if field and (box := next((each for each in boxes if field in fields_beside(each)), None)):
        return box
    is_button = pressed is not None and _SAYS_SEARCH.search(_words(pressed))
    return next((box for box in boxes if is_button and button_of(box) == pressed), None)


def fields_beside(box: Element) -> list[Element]:
    """The other fields of the box's form, or of what holds both it and its button."""
    button = button_of(box)
    around = box.closest("form") or next(
        (each for each in box.ancestors if button and each in button.ancestors), None
    )
    return [
        field
        for field in (around.select(_SET) if around else ())
        if field != box and not (field.matches("[disabled]") or is_hidden(field) or _is_of_login(field))
    ]


def button_of(box: Element) -> Element | None:
    """The nearest one that says so, or that sends the form. A whole page may be one form with many."""
    for around in islice(box.ancestors, _LEVELS):
        near = [each for each in around.select(_PRESSED) if _may_search(each, box)]
        saying = [each for each in near if _SAYS_SEARCH.search(_words(each))]
        if found := saying or [each for each in near if each.matches(_SENDING)]:
            return found[0]
        if isinstance(around, Element) and around.tag == "form":
            break
    return None


def _may_search(control: Element, box: Element) -> bool:
    is_link = not control.attr("onclick") and not (control.attr("href") or "#").startswith(
        ("#", "javascript:")
    )
    return not (control == box or is_link or is_hidden(control) or _SAYS_OTHER.search(_words(control)))


def _words(control: Element) -> str:
    marks = (control.attr(name) or "" for name in ("value", "alt", "title", "id", "class", "onclick", "href"))
    return " ".join([control.text[:40], *marks])


def _is_of_login(box: Element) -> bool:
    """Whether the nearest other field is for a password."""
    for around in islice(box.ancestors, _LEVELS):
        if around.select_one("input[type=password i]"):
            return True
        if len(around.select(f"{_TYPED}, {_SENDING}")) > 1:
            break
    return False
