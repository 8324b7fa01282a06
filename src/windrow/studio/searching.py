"""From a search box on a page to the steps that send it each row's word."""

import re
from typing import Any
from urllib.parse import quote

from windrow.errors import WindrowError
from windrow.flow.credentials import CREDENTIAL, is_opaque
from windrow.flow.escaping import literal, literal_template
from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.models import Model
from windrow.web.detect.locate import selector_for
from windrow.web.detect.search_boxes import button_of
from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.scripts.sandbox import Asked, Sandbox

# Typed into the box, to see where a word goes and how it is encoded there.
_WORD = "windrow词word"
_PLAIN_NAME = re.compile(r"[\w$:.\[\]-]+")


class Search(Model):
    address: str  # where the words go
    steps: list[NewStep]


def search_by(page: Page, box: Element, column: str, *, in_browser: bool = False) -> Search:
    """The request that the box makes, or the typing in a browser if only that can tell."""
    if re.search("[{}]", column):
        raise WindrowError(
            tr(f'Rename the column "{column}": it has braces.', f"列名“{column}”含有花括号，请先修改列名。")
        )
    cell, button = f"{{{column}}}", button_of(box)
    if not in_browser:
        sandbox = Sandbox(page)
        sandbox.type(box, _WORD)
        effects = sandbox.press(button) if button else sandbox.send_form(box)
        if effects.request and not effects.failed and (search := _requested(page, effects.request, cell)):
            return search
    actions: list[dict[str, Any]] = [{"type": cell, "into": literal(selector_for(page.document, [box]))}]
    if button:
        actions.append({"click": literal(selector_for(page.document, [button]))})
    else:
        actions[0]["enter"] = True
    options = {"url": literal_template(page.url), "actions": actions}
    return Search(address=page.url, steps=[NewStep(name="browse", options=options)])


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
            name: f"{{{name}}}" if name in tokens else _template(value, _WORD, cell) for name, value in fields
        }
        options["headers"] = {"Referer": literal_template(page.url)}
        options["next"] = "auto"  # a preview sends no POST whose answer nothing reads
    if encoding != "utf-8":
        options["encoding"] = encoding
    steps = [*_reading(page, tokens), NewStep(name="fetch", options=options)]
    return Search(address=url.partition("?")[0].replace(in_url or _WORD, "…"), steps=steps)


def _template(text: str, word: str, cell: str) -> str:
    return cell.join(map(literal_template, text.split(word)))


def _field(name: str) -> str:
    return f'input[type=hidden i][name="{name}"]'


def _is_token(page: Page, name: str, value: str) -> bool:
    """Whether a hidden field may hold for one visit only."""
    field = page.document.select_one(_field(name)) if _PLAIN_NAME.fullmatch(name) else None
    is_secret = is_opaque(value) or CREDENTIAL.search(name) or "csrf" in name.lower()
    return bool(field and value and field.attr("value") == value and is_secret)


def _reading(page: Page, tokens: list[str]) -> list[NewStep]:
    """The steps that get the form anew for each word."""
    if not tokens:
        return []
    fields = {name: f"{_field(name)}::attr(value)" for name in tokens}
    return [
        NewStep(
            name="fetch",
            options={"url": literal_template(page.url), "headers": {"Cache-Control": "no-store"}},
        ),
        NewStep(name="extract", options={"fields": fields}),
    ]
