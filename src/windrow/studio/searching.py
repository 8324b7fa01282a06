"""From a search box on a page to the step that sends it each row's word."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from windrow.errors import WindrowError
from windrow.flow.credentials import CREDENTIAL, is_opaque
from windrow.flow.escaping import literal, literal_template
from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.form_fields import FormField, form_fields
from windrow.studio.models import Model
from windrow.studio.page_view import View
from windrow.web.detect.locate import selector_for
from windrow.web.detect.search_boxes import button_of
from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.scripts.sandbox import Asked, Sandbox

# Typed into the box, to see where a word goes and how it is encoded there.
_WORD = "windrow词word"
_PLAIN_NAME = re.compile(r"[\w$:.\[\]-]+")
# An element, and what is typed into it; None for a click.
_Setting = tuple[Element, str | None]


class Search(Model):
    address: str  # where the words go
    step: NewStep
    fields: list[FormField] = []


def search_by(
    view: View,
    box: Element,
    column: str,
    values: Mapping[int, str] | None = None,
    *,
    in_browser: bool = False,
) -> Search:
    """`values` are for the form's other fields, by their elements."""
    fields = list(form_fields(view, box))
    search = _search(view.page, box, column, list(_settings(view, fields, values or {})), in_browser)
    search.fields = fields
    return search


def _search(page: Page, box: Element, column: str, settings: list[_Setting], in_browser: bool) -> Search:
    """The request that the box makes, or the typing in a browser if only that can tell."""
    if re.search("[{}]", column):
        raise WindrowError(
            tr(f'Rename the column "{column}": it has braces.', f"列名“{column}”含有花括号，请先修改列名。")
        )
    cell, button = f"{{{column}}}", button_of(box)
    if not in_browser:
        sandbox = Sandbox(page)
        for element, text in settings:
            if text is None:
                sandbox.press(element)
            else:
                sandbox.type(element, text)
        sandbox.type(box, _WORD)
        effects = sandbox.press(button) if button else sandbox.send_form(box)
        if effects.request and not effects.failed and (search := _requested(page, effects.request, cell)):
            return search
    actions = [_action(page, *each) for each in settings]
    actions.append({"type": cell, "into": literal(selector_for(page.document, [box]))})
    if button:
        actions.append(_action(page, button, None))
    else:
        actions[-1]["enter"] = True
    options = {"url": literal_template(page.url), "actions": actions}
    return Search(address=page.url, step=NewStep(name="browse", options=options))


def _requested(page: Page, asked: Asked, cell: str) -> Search | None:
    """None if the word is not sent as it was typed."""
    url, body = asked.resolved(page)
    fields = (asked.fields or []) if body is not None else []
    if len(dict(fields)) < len(fields) or not url.startswith(("http://", "https://")):
        return None
    own = asked.encoding(page)
    # A script may have encoded the word itself, which is then UTF-8 on any page.
    spellings = {_WORD: own, quote(_WORD): "utf-8", quote(_WORD, encoding=own, errors="replace"): own}
    in_url = next((each for each in spellings if each in url), None)
    in_form = any(_WORD in value for _, value in fields)
    encoding = spellings[in_url] if in_url else own
    if not (in_url or in_form) or (fields and encoding != own):
        return None
    options: dict[str, Any] = {"url": _template(url, in_url or _WORD, cell)}
    tokens = [name for name, value in fields if _is_token(page, name, value)]
    if body is not None:
        options["form"] = {
            name: _template(value, _WORD, cell) for name, value in fields if name not in tokens
        }
        if tokens:
            options |= {"form_page": literal_template(page.url), "form_tokens": tokens}
        options["headers"] = {"Referer": literal_template(page.url)}
        options["next"] = "auto"  # a preview sends no POST whose answer nothing reads
    if encoding != "utf-8":
        options["encoding"] = encoding
    step = NewStep(name="fetch", options=options)
    return Search(address=url.partition("?")[0].replace(in_url or _WORD, "…"), step=step)


def _template(text: str, word: str, cell: str) -> str:
    return cell.join(map(literal_template, text.split(word)))


def _is_token(page: Page, name: str, value: str) -> bool:
    """Whether a hidden field may hold for one visit only."""
    hidden = f'input[type=hidden i][name="{name}"]'
    field = page.document.select_one(hidden) if _PLAIN_NAME.fullmatch(name) else None
    is_secret = is_opaque(value) or CREDENTIAL.search(name) or "csrf" in name.lower()
    return bool(field and value and field.attr("value") == value and is_secret)


def _settings(view: View, fields: list[FormField], values: Mapping[int, str]) -> Iterator[_Setting]:
    """What the user does to the form to give it these values."""
    for field in fields:
        value = values.get(field.element, field.value)
        if value == field.value:
            continue
        element = view.element(field.element)
        if field.kind != "choice":
            yield element, value if field.kind == "text" else None
        for choice in (each for each in field.choices if str(each.element) == value):
            yield view.element(choice.element), None


def _action(page: Page, element: Element, text: str | None) -> dict[str, Any]:
    if menu := element.closest("select"):
        element, text = menu, element.text.strip()
    selector = literal(selector_for(page.document, [element]))
    return {"click": selector} if text is None else {"type": literal_template(text), "into": selector}
