"""What a flow would do to this computer and to others, and which of it the user has agreed to."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import typer

from windrow.engine.graph import MAX_STEPS
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.values import texts_in
from windrow.flow.workspace import require_format, write_atomically
from windrow.steps.registry import step_class, step_groups
from windrow.steps.web._request_step import RequestStep
from windrow.studio.job_powers import files_of
from windrow.studio.models import Model
from windrow.studio.outline import StepOutline, listed, outline, top_of

FORMAT = 1
Kind = Literal["script", "host", "path", "database", "secret"]

_SITE = re.compile(r"https?://[^/?#\s]+", re.IGNORECASE)
_REFERENCE = re.compile(r"\$\{\s*([^{}]*?)\s*\}")
_PASSWORD = re.compile(r"(://[^/:@\s]*:)[^/\s]*@")
_OPTIONS: dict[str, Kind] = {
    **dict.fromkeys(["script", "sql", "query", "actions"], "script"),
    **dict.fromkeys(["urls", "url", "proxy", "trust", "domains"], "host"),
    **dict.fromkeys(["path", "folder", "flow"], "path"),
    **dict.fromkeys(["db", "table"], "database"),
}


class Power(Model):
    kind: Kind
    text: str


def powers(flow: Flow, *, nested: bool = True) -> list[Power]:
    """Of a flow and, if `nested`, its sub-flows, read from their text."""
    found = dict.fromkeys(_powers(flow, {}, set() if nested else None))
    return [Power(kind=kind, text=_PASSWORD.sub(r"\1***@", text)) for kind, text in found]


def _powers(flow: Flow, given: dict[str, Any], seen: set[str] | None) -> Iterator[tuple[Kind, str]]:
    if flow.is_job:
        yield "script", flow.text
        for path, passed in files_of(flow) if seen is not None else ():
            with suppress(FlowError):
                if seen is not None and (call := f"{path} {passed}") not in seen and len(seen) < MAX_STEPS:
                    seen.add(call)
                    yield from _powers(Flow.load(path), passed, seen)
        return
    if flow.path.suffix.lower() not in (".yaml", ".yml"):  # a Kettle or Hop file that a flow calls
        yield "script", flow.text
    try:
        top, steps = top_of(flow.text), outline(flow.text)
    except FlowError:
        return  # it cannot run either
    params = {**(top["params"] if isinstance(top.get("params"), dict) else {}), **given}

    def filled(text: str) -> str:
        for _ in range(len(params)):
            if len(text) < 100_000:
                text = _REFERENCE.sub(lambda match: str(params.get(match[1]) or match[0]), text)
        return text

    for text in texts_in(top):
        names = _REFERENCE.findall(text)
        yield from (("secret", name) for name in names if name.startswith(("secret.", "env.")))
    yield from ((kind, filled(text)) for kind, text in _of_options(top.get("http")))
    for step in (step for step in steps if step.name):
        for kind, text in _of_step(step):
            site = _SITE.match(filled(text)) if kind == "host" else None
            yield kind, site[0] if site else filled(text)
        if step.name in ("call", "run_flow") and seen is not None:
            path = (flow.path.parent / Path(filled(str(step.options.get("flow")))).expanduser()).resolve()
            values = step.options.get("params")
            inner = (
                {key: filled(str(each)) for key, each in values.items()} if isinstance(values, dict) else {}
            )
            with suppress(FlowError):
                if (call := f"{path} {inner}") not in seen and len(seen) < MAX_STEPS:
                    seen.add(call)
                    yield from _powers(Flow.load(path), inner, seen)


def _of_step(step: StepOutline) -> Iterator[tuple[Kind, str]]:
    if issubclass(step_class(step.name), RequestStep) and "url" not in step.options:
        yield "host", "{url}"
    if step.name == "move_files" or step.options.get("is_file"):
        yield "path", str(step.options.get("to") or f"{{{step.options.get('column', 'path')}}}")
    inert = step.name == "sql" or step_groups()[step.name] == "values"  # a query of the rows; a JSON path
    yield from () if inert else _of_options(step.options)


def _of_options(options: Any) -> Iterator[tuple[Kind, str]]:
    """By the options' names, so that a new step is covered from the start."""
    if isinstance(options, dict):
        for key, kind in _OPTIONS.items():
            yield from ((kind, text) for text in listed(options.get(key)))
        yield from _of_options(options.get("login"))


class Approvals:
    """They are kept with the user's settings: a workspace may itself have come from elsewhere."""

    def __init__(self) -> None:
        self.path = Path(typer.get_app_dir("windrow")) / "approved.json"

    def pending(self, flow: Flow) -> list[Power]:
        wanted = powers(flow)
        known = set(self._read().get(str(flow.path), ())) if wanted else set()
        return [power for power in wanted if _digest(power) not in known]

    def approve(self, flow: Flow, chosen: list[Power]) -> None:
        stored = self._read()
        known = stored.get(str(flow.path), [])
        if new := [digest for digest in map(_digest, chosen) if digest not in known]:
            stored[str(flow.path)] = [*known, *new][-1000:]
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, json.dumps({"format": FORMAT, "flows": stored}), 0o600)

    def _read(self) -> dict[str, list[str]]:
        try:
            stored = json.loads(self.path.read_bytes())
            require_format(self.path, stored["format"], FORMAT)
            return dict(stored["flows"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}  # the user is asked again


def _digest(power: Power) -> str:
    return hashlib.sha256(f"{power.kind} {power.text}".encode()).hexdigest()[:32]
