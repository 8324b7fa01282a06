"""What a request is logged under: all of it that comes from the row, and nothing that a new login changes."""

from typing import Any

import orjson

from windrow.engine.requests.tokens import Token, Tokens, digest
from windrow.engine.rerun.responses import REDACTED, ROW_PART
from windrow.flow.credentials import is_opaque
from windrow.steps.web._request_step import RequestStep
from windrow.web.messages import FetchSpec, Task
from windrow.web.parse.paging import digest as form_digest

_PART_KINDS = ("typed", "value", "secret", "cell")


class RequestKeys:
    """Makes the keys of one step's requests."""

    def __init__(self, step: RequestStep, spec: FetchSpec, tokens: Tokens) -> None:
        self.spec, self.tokens = spec, tokens
        self._start = f"{step.request_tag} {spec.method}"
        self._body = [each for each in (spec.form, spec.json, spec.body) if each is not None]
        self._token_columns = list(step.token_columns())
        # Each header that reads the row, with the column that it reads.
        self.header_cells = sorted(
            [name, text] for name, parts in spec.headers.items() for kind, text in parts if kind == "cell"
        )

    def whole(self, task: Task) -> str:
        """The method, address and body without tokens; then a digest of those and the headers."""
        if not (self.tokens.known or self.header_cells):
            return self.plain(task)
        values, of_row = dict(task.values or {}), []

        def set_aside(token: Token) -> str:
            of_row.append(token.alias)
            return REDACTED

        for name, column in self.header_cells:
            text = self.tokens.in_url(self.tokens.alias(str(values.get(column))), lambda token: token.alias)
            of_row += [name, text]
        for column in self._token_columns if self._body else ():
            if token := self.tokens.known.get(value := str(values.get(column))):
                values[column] = set_aside(token) if token.origin or is_opaque(value) else value
        stem = self._text(task, self.tokens.in_url(task.url, set_aside), values)
        return stem + ROW_PART + digest(repr(of_row)) if of_row else stem

    def plain(self, task: Task) -> str:
        """The method, address and body alone, as release 0.1.0 and exported runs have them."""
        return self._text(task, task.url, task.values or {})

    def _text(self, task: Task, url: str, values: dict[str, Any]) -> str:
        for secret in self.spec.hidden:
            url = url.replace(secret, REDACTED)
        body = orjson.dumps(_filled(self._body, values)).decode() if self._body else ""
        if task.turn:  # the pages of a postback all have one address
            body += f" page {task.number} {form_digest(task.turn.form)}"
        return f"{self._start} {url} {body}"


def _filled(node: Any, values: dict[str, Any]) -> Any:
    """A body's templates as text."""
    if isinstance(node, dict):
        return {name: _filled(child, values) for name, child in node.items()}
    if not isinstance(node, list):
        return node
    if not all(isinstance(part, tuple) and part[0] in _PART_KINDS for part in node):
        return [_filled(child, values) for child in node]
    return "".join(
        REDACTED if kind == "secret" else str(values.get(text)) if kind == "cell" else text
        for kind, text in node
    )
