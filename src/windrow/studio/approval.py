"""What a flow would do to this computer and to others, and which of it the user has agreed to."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import typer

from windrow.errors import FlowError
from windrow.flow.credentials import hide_passwords
from windrow.flow.document import Flow
from windrow.flow.values import texts_in
from windrow.flow.workspace import require_format, write_atomically
from windrow.steps.powers import Kind, Powers, powers_by_option_name
from windrow.steps.registry import step_class
from windrow.studio.called import REFERENCE, Called, reached
from windrow.studio.job_powers import job_powers, with_first_values
from windrow.studio.models import Model
from windrow.studio.outline import outline, top_of

FORMAT = 1

_SITE = re.compile(r"https?://[^/?#\s]+", re.IGNORECASE)


class Power(Model):
    kind: Kind
    text: str


def powers(flow: Flow, *, nested: bool = True) -> list[Power]:
    """What a flow and, if `nested`, its sub-flows would do, as read from their text."""
    return _shown(reached(flow) if nested else [Called(flow, {})])


def _shown(files: Iterable[Called]) -> list[Power]:
    found = dict.fromkeys(power for called in files for power in _powers(called))
    # In a script, what looks like a password may be code.
    return [Power(kind=kind, text=text if kind == "script" else hide_passwords(text)) for kind, text in found]


def _powers(called: Called) -> Powers:
    flow, filled = called.flow, called.filled
    yield from (("unseen", name) for name, _ in called.calls() if "{" in name)
    if flow.is_job:
        for kind, text in job_powers(called):
            yield kind, with_first_values(_narrowed(kind, text), called)
    try:
        top, steps = top_of(flow.text), [] if flow.is_job else outline(flow.text)
    except FlowError:
        return  # it cannot run either
    for text in texts_in(top):
        names = REFERENCE.findall(text)
        yield from (("secret", name) for name in names if name.startswith(("secret.", "env.")))
    yield from ((kind, filled(text)) for kind, text in powers_by_option_name(top.get("http")))
    for step in (step for step in steps if step.name):
        for kind, text in step_class(step.name).needed_powers(step.options):
            yield kind, _narrowed(kind, filled(text))


def _narrowed(kind: Kind, text: str) -> str:
    """Of an address, its site."""
    site = _SITE.match(text) if kind == "host" else None
    return site[0] if site else text


def _lacking(called: Called, agreed: Collection[str]) -> list[Power]:
    """The file's powers that are not among these digests."""
    wanted = _shown([called])
    # Earlier releases asked about a job's whole text, which covers all that its entries do.
    if called.flow.is_job and _digest(Power(kind="script", text=called.flow.text)) in agreed:
        wanted = [power for power in wanted if power.kind == "unseen"]
    return [power for power in wanted if _digest(power) not in agreed]


class Approvals:
    """The powers that the user has agreed to, by flow.

    They are kept with the user's settings, since a workspace may itself have come from elsewhere.
    """

    def __init__(self) -> None:
        self.path = Path(typer.get_app_dir("windrow")) / "approved.json"

    def pending(self, flow: Flow) -> list[Power]:
        """A job is not asked again for what was agreed to in its flows."""
        return self._not_agreed(flow) if not flow.is_job or self.has_foreign(flow) else []

    def _not_agreed(self, flow: Flow) -> list[Power]:
        known = set(self._read().get(str(flow.path), ()))
        lacking = (power for called in reached(flow) for power in _lacking(called, known))
        return list({_digest(power): power for power in lacking}.values())

    def has_foreign(self, flow: Flow) -> bool:
        """Whether a pending power was not agreed to in the sub-flow that has it, either."""
        pending, stored = set(map(_digest, self._not_agreed(flow))), self._read()
        return any(
            _digest(power) in pending
            for called in (reached(flow) if pending else ())
            for power in _lacking(called, stored.get(str(called.flow.path), ()))
        )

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
