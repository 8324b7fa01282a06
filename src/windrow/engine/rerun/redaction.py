"""Finding a run's credentials, and taking them out of whatever leaves the machine."""

import html
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from windrow.engine.rerun.responses import REDACTED
from windrow.errors import WindrowError
from windrow.flow.credentials import CREDENTIAL, IN_TEXT
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.values import Substituted, parts_of
from windrow.flow.workspace import Workspace
from windrow.web.http.request import PUBLIC_HEADER

# Replacing shorter ones wherever they occur would garble the pages. Cookies hold words such as "zh-CN" too.
_SHORTEST, _SHORTEST_COOKIE = 4, 8
_JSON_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"')
_OUTSIDE = re.compile(r"(?<!\$)\$\{\s*(?:secret|env)\.[^{}]*\}")


class Scrubber:
    def __init__(
        self,
        flow: Flow,
        params: Mapping[str, str],
        cookies: Iterable[str],
        tokens: Iterable[str],
        workspace: Workspace,
    ) -> None:
        """`cookies` are the Set-Cookie headers that the run received, and `tokens` the cells that it sent."""
        self._values: set[str] = set()
        self._variables = Variables(params, workspace)
        for name, default in (flow.tree().get("params") or {}).items():
            self._variables.params.setdefault(name, self._expanded(default or ""))
        for value in workspace.read("secrets").values():
            self._note(value)
        for header in cookies:
            self._note_cookies(header.partition(";")[0])
        for token in tokens:
            self._note(token, _SHORTEST_COOKIE)
        clean = Flow(flow.text, flow.path)
        with clean.edit() as document:
            self._clean(document, ())
        given = self._clean(dict(params), ("params",))
        forms = {form for value in self._values for form in _spellings(value)}
        encoded = {form.encode(codec, "replace") for form in forms for codec in ("utf-8", "gb18030")}
        longest_first = sorted(encoded, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)) or b"(?!)")
        self._texts = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)")
        self.flow: str = _COMMENT.sub(lambda found: self.text(found[0]), self._again(clean))
        self.params: dict[str, str] = self.tree(given)

    def data(self, data: bytes) -> bytes:
        return self._pattern.sub(REDACTED.encode(), data)

    def text(self, text: str) -> str:
        return _OUTSIDE.sub(REDACTED, self._texts.sub(REDACTED, text))

    def json(self, text: str) -> str:
        """Only its texts are changed, since a password may also be the digits of a number."""
        return _JSON_TEXT.sub(lambda found: self._texts.sub(REDACTED, found[0]), text)

    def tree(self, value: Any) -> Any:
        """Maps and lists are changed in place, which keeps a document's comments."""
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                value[key] = self.tree(value[key])
        elif isinstance(value, str) and (clean := self.text(value)) != value:
            return clean
        return value

    def _again(self, flow: Flow) -> str:
        with flow.edit() as document:
            self.tree(document)
        return flow.text

    def _clean(self, value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            # What is typed into a password field stands beside its selector.
            typed = "actions" in path and CREDENTIAL.search(str(value.get("into", "")))
            for key in value:
                name = "password" if (typed and key == "type") or "hooks" in path else str(key)
                value[key] = self._clean(value[key], (*path, name))
            if "fields" not in path:
                value.pop("hooks", None)  # the kept pages have been through them
            return value
        if isinstance(value, list):
            value[:] = [self._clean(each, path) for each in value]
            return value
        if value is None or not path:
            return value
        text, name = self._expanded(value if isinstance(value, str) else str(value)), path[-1]
        if "cookies" in path or (name.lower() == "cookie" and "headers" in path):
            whole = name.lower() in ("cookies", "cookie")
            self._note_cookies(text if whole else f"={text}")
            return f"cookie={REDACTED}" if whole else REDACTED
        if path[-2:-1] == ("headers",) and not PUBLIC_HEADER.fullmatch(name.lower()):
            self._note(text.rpartition(" ")[2], _SHORTEST_COOKIE)
            return REDACTED
        if (
            CREDENTIAL.search(name)
            and {"form", "json", "params", "actions", "hooks"} & set(path)
            and "{" not in text
        ):
            self._note(text)
            return REDACTED
        if "login" in path and "form" in path:
            return REDACTED
        return self._clean_text(value) if isinstance(value, str) else value

    def _clean_text(self, written: str) -> str:
        def hide(found: re.Match[str]) -> str:
            self._note(unquote(self._expanded(found[2])))
            return found[1] + REDACTED

        # Whoever replays the run has another environment, so harmless values go along.
        text = _OUTSIDE.sub(lambda found: self._shown(self._expanded(found[0])), self._shown(written))
        for pattern in IN_TEXT:
            text = pattern.sub(hide, text)
        return written if text == written else text

    def _shown(self, text: str) -> str:
        parts = [Substituted(part) if isinstance(part, str) else part for part in parts_of(text)]
        for part in (part for part in parts if part.reference):
            self._note(part.text)
        return "".join(REDACTED if part.reference else part.text for part in parts)

    def _expanded(self, text: str) -> str:
        with suppress(WindrowError):
            return self._variables.expand(text)
        return REDACTED

    def _note_cookies(self, text: str) -> None:
        for pair in text.split(";"):
            self._note(pair.partition("=")[2].strip(' "'), _SHORTEST_COOKIE)

    def _note(self, value: str, shortest: int = _SHORTEST) -> None:
        if len(value) >= shortest and value not in REDACTED:
            self._values.add(str(value))


_COMMENT = re.compile(r"(?:^|\s)#.*")


def _spellings(value: str) -> set[str]:
    escaped = (json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], html.escape(value))
    return {value, quote(value), quote(value, safe=""), quote_plus(value), *escaped}
