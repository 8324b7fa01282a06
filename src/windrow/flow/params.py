"""`${name}`, `${env.NAME}`, `${secret.NAME}` and `${date.NAME}` in a flow's text."""

import re
from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cached_property

from windrow.errors import WindrowError, did_you_mean
from windrow.flow import dates
from windrow.flow.credentials import (
    SHORTEST_HIDDEN,
    hidden_form,
    hide_passwords,
    is_opaque,
    may_name_credential,
    names_credential,
    url_spellings,
)
from windrow.flow.values import Expanded, Substituted, parts_of
from windrow.flow.workspace import Workspace
from windrow.language import tr

_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")
_OUTSIDE = ("${secret.", "${env.")


class Variables:
    """The values that a flow's references stand for. Remembers the confidential ones that it handed out."""

    def __init__(self, params: Mapping[str, str], workspace: Workspace, due: datetime | None = None) -> None:
        """Dates count from `due`, in its time zone. By default that is now, in this machine's."""
        self.due = due or datetime.now().astimezone()
        self.params = dict(params)
        self.workspace = workspace
        self.confidential: dict[str, str] = {}
        self.tokens: Collection[str] = ()  # the spellings of the credentials in a run's rows

    @cached_property
    def _secrets(self) -> dict[str, str]:
        return self.workspace.read("secrets")

    def expand(self, text: str) -> str:
        """`$${` is a literal `${`. So is the start of `${1}`, which is a pattern's group."""
        if "${" not in text:
            return text
        parts: list[str | Substituted] = []
        position = 0
        for match in _REFERENCE.finditer(text):
            escaped, name = match.groups()
            literal = escaped or name.isdigit()
            values = [Substituted(f"${{{name}}}")] if literal else self._look_up(name.strip())
            parts += [text[position : match.start()], *values]
            position = match.end()
        return Expanded.of([part for part in (*parts, text[position:]) if part])

    def with_dates(self, given: Mapping[str, str]) -> dict[str, str]:
        """Parameters from outside, with the day in place of each that was typed as `${date.NAME}`."""
        return {
            name: self.expand(value)
            if dates.is_date_reference(value) and parts_of(value) == (value,)
            else value
            for name, value in given.items()
        }

    def redact(self, text: str) -> str:
        """The text with secrets, values named like credentials, tokens and URL passwords hidden."""
        return _hide(
            text, {form: hidden_form(form) for form in self.tokens if form in text} | self.confidential
        )

    def without_secrets(self, text: str) -> str:
        """For a stored key: only secrets, the environment's credentials and URL passwords are hidden."""
        return _hide(
            text, {form: shown for form, shown in self.confidential.items() if shown.startswith(_OUTSIDE)}
        )

    def _look_up(self, name: str) -> list[Substituted]:
        kind, _, key = name.partition(".")
        if kind == "secret" and key:
            value = self._secrets[key] if key in self._secrets else self.workspace.stand_in("secret", key)
            if value is None:
                raise WindrowError(
                    tr(
                        f'The secret "{key}" is not set. Set it with: windrow secret {key}',
                        f"密钥“{key}”尚未设置。请运行：windrow secret {key}",
                    )
                )
            return [self._confide(name, value)]
        if kind == "env" and key:
            environment = self.workspace.environment
            value = environment[key] if key in environment else self.workspace.stand_in("env", key)
            if value is None:
                raise WindrowError(
                    tr(f'The environment variable "{key}" is not set.', f"环境变量“{key}”尚未设置。")
                )
            credential = re.search(r"pass|pwd|secret|token|key|auth|cookie", key, re.IGNORECASE)
            return [self._confide(name, value) if credential else Substituted(value)]
        if kind == "date" and key and name not in self.params:  # a job's entry may have the id "date"
            return [Substituted(dates.date_text(key, self.due), date=f"${{{name}}}")]
        if name not in self.params:
            raise WindrowError(
                tr(f'The parameter "{name}" has no value.', f"参数“{name}”没有值。")
                + did_you_mean(name, self.params)
                + tr(
                    f' In a step, a column is written "{{{name}}}", without the $.',
                    f'在步骤中引用列时写作 "{{{name}}}"，不带 $。',
                )
            )
        parts = [Substituted(part) if isinstance(part, str) else part for part in parts_of(self.params[name])]
        for part in parts:  # a job may have handed a secret on
            self.confidential |= spellings(part)
        value = str(self.params[name])
        if names_credential(name) or (
            may_name_credential(name) and (is_opaque(value) or "pass" in name.lower())
        ):
            for form, shown in spellings(Substituted(value, f"${{{name}}}")).items():
                self.confidential.setdefault(form, shown)
        return parts

    def _confide(self, name: str, value: str) -> Substituted:
        secret = Substituted(value, f"${{{name}}}")
        self.confidential |= spellings(secret)
        return secret


def references_in(text: str) -> list[str]:
    """The names in its `${...}`."""
    return [name.strip() for escaped, name in _REFERENCE.findall(text) if not (escaped or name.isdigit())]


def _hide(text: str, shown: Mapping[str, str]) -> str:
    for value in sorted(shown, key=len, reverse=True):
        text = text.replace(value, shown[value])
    return hide_passwords(text)


def spellings(secret: Substituted) -> dict[str, str]:
    """The forms that a confidential value takes in messages and URLs, each with what to show instead."""
    if secret.reference is None or len(secret.text) < SHORTEST_HIDDEN:
        return {}
    return dict.fromkeys(url_spellings(secret.text), secret.reference)


def expand_stored(text: str, workspace: Workspace) -> str:
    """Expand a value that the workspace stores, such as a connection's URL."""
    return Variables({}, workspace).expand(text)
