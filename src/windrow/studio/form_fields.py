"""The other fields of a search's form, such as a region or a date, as the user may set them."""

from collections.abc import Iterator
from typing import Literal

from windrow.studio.models import Model
from windrow.studio.page_view import View
from windrow.web.detect.search_boxes import fields_beside
from windrow.web.detect.surroundings import readable
from windrow.web.parse.html import Element

_LONGEST_LABEL = 20


class Choice(Model):
    element: int
    label: str


class FormField(Model):
    element: int
    kind: Literal["text", "choice", "tick"]
    label: str
    value: str  # as the page has it: a text, the number of a choice, or "on"
    choices: list[Choice] = []


def form_fields(view: View, box: Element) -> Iterator[FormField]:
    fields = fields_beside(box)
    for field in fields:
        number = view.numbers[field]
        if field.matches("[type=checkbox i]"):
            value = "on" if field.matches("[checked]") else ""
            yield FormField(element=number, kind="tick", label=_caption(view, field), value=value)
            continue
        if field.tag == "select":
            among = field.select("option:not([disabled])")
        elif field.matches("[type=radio i]"):
            among = [each for each in fields if each.attr("name") == field.attr("name")]
            if among[0] != field:
                continue
        else:
            value = field.attr("value") or ""
            yield FormField(element=number, kind="text", label=_label(view, field), value=value)
            continue
        choices = [Choice(element=view.numbers[each], label=_caption(view, each)) for each in among]
        chosen = [each for each in among if each.matches("[selected], [checked]")]
        chosen = chosen or (among[:1] if field.tag == "select" else [])
        value = str(view.numbers[chosen[-1]]) if chosen else ""
        yield FormField(
            element=number, kind="choice", label=_label(view, field), value=value, choices=choices
        )


def _label(view: View, field: Element) -> str:
    """What the field is for: its own label, or the words before it."""
    own = "" if field.matches("[type=radio i]") else _own_label(view, field)
    levels = (field, *list(field.ancestors)[:2])
    before = (readable(node).strip() for level in levels for node in level.previous_siblings)
    near = next(filter(None, before), "")
    named = field.attr("placeholder") or field.attr("name") or ""
    return (own or (near if 0 < len(near) <= _LONGEST_LABEL else named)).rstrip(":： ")


def _caption(view: View, field: Element) -> str:
    """What an option or a box to tick stands for."""
    if field.tag == "option":
        return field.text.strip()
    after = next(filter(None, (readable(node).strip() for node in field.next_siblings)), "")
    return _own_label(view, field) or after[:_LONGEST_LABEL] or field.attr("value") or ""


def _own_label(view: View, field: Element) -> str:
    labels = (
        each for each in view.page.document.select("label[for]") if each.attr("for") == field.attr("id")
    )
    label = next(labels, None) or field.closest("label")
    return readable(label).strip() if label else ""
