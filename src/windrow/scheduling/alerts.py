"""Who is told what about a run. An alert that cannot be sent never harms the run."""

import contextvars
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from windrow.engine.graph.entries import Place, expand, validate
from windrow.engine.history.states import STATES
from windrow.engine.history.summary import RunInfo, read_summary, totals
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import Map, read_tree
from windrow.language import tr
from windrow.scheduling import messengers
from windrow.scheduling.durations import Seconds
from windrow.steps.options import OneOrMore, Options

Event = Literal["failed", "incomplete", "interrupted", "complete"]
_TRIES = 3
_RETRY_SECONDS = 1.0
_SHOWN_PROBLEMS = 10
_FACTS = ("id", "flow", "state", "started", "params", "seconds", "pages", "rows", "failed", "problems")


class Recipient(Options):
    to: str
    on: OneOrMore[Event] = ["failed", "incomplete", "interrupted"]  # noqa: RUF012
    every: Seconds | None = None  # report on a run that goes on for this long, and again each time
    secret: str | None = None


def read_alerts(written: Any, variables: Variables, place: Place) -> list[Recipient]:
    """Addresses, or maps with more to say. Raises FlowError."""
    recipients = []
    for each in written if isinstance(written, list) else [written] if written else []:
        options = Map()
        options.update(each if isinstance(each, dict) else {"to": each})
        options.lines = getattr(each, "lines", None) or dict.fromkeys(options, place.line)
        recipient = validate(Recipient, expand(options, variables, place), place)
        try:
            messengers.require_address(recipient.to, recipient.secret)
        except (WindrowError, ValueError) as error:
            raise FlowError(place.problem(str(error))) from None
        recipients.append(recipient)
    return recipients


class Alerts:
    def __init__(self, name: str, recipients: list[Recipient]) -> None:
        self.name, self.recipients = name, recipients
        self.log: Callable[[str], None] = lambda message: None
        self._reported = [time.monotonic()] * len(recipients)
        self._sending: list[threading.Thread] = []

    def advanced(self, info: RunInfo) -> None:
        """Sends in the background, so that a slow chat service does not hold the run up."""
        for index, recipient in enumerate(self.recipients):
            if recipient.every and time.monotonic() > self._reported[index] + max(recipient.every, 1):
                self._reported[index] = time.monotonic()
                arguments = (self._send, [recipient], *self._message(info))
                thread = threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True)
                self._sending = [*(each for each in self._sending if each.is_alive()), thread]
                thread.start()

    def ended(self, run: Path | RunInfo) -> list[str]:
        """Returns what went wrong."""
        for thread in self._sending:
            thread.join()
        info = read_summary(run) if isinstance(run, Path) else run
        if info is None:
            return []
        return self._send([each for each in self.recipients if info.state in each.on], *self._message(info))

    def say(self, to: list[str] | None, title: str, text: str) -> list[str]:
        recipients = [Recipient(to=each) for each in to] if to else self.recipients
        if not recipients:
            return [
                tr('There is nobody to tell: give "to", or "alerts".', "没有收件人：请设置“to”或“alerts”。")
            ]
        return self._send(recipients, title, text, {})

    def _message(self, info: RunInfo) -> tuple[str, str, dict[str, Any]]:
        lines = [f"{info.flow} · {info.id}", totals(info), *info.problems[:_SHOWN_PROBLEMS]]
        if info.waiting_for:
            lines.append(tr(f"Waiting for {info.waiting_for}", f"正在等待{info.waiting_for}"))
        facts = {name: value for name, value in asdict(info).items() if name in _FACTS}
        # Problems quote pages, whose <at> tags would call everyone in a chat.
        text = "\n".join(line[:300] for line in lines).replace("<", "‹")
        return f"Windrow · {self.name}: {STATES[info.state]}", text, {"run": facts}

    def _send(self, recipients: list[Recipient], title: str, text: str, facts: dict[str, Any]) -> list[str]:
        faults = []
        for recipient in recipients:
            where = messengers.shown(recipient.to)
            for attempt in range(_TRIES):
                time.sleep(attempt * _RETRY_SECONDS)
                try:
                    messengers.deliver(recipient.to, recipient.secret, title, text, facts)
                except WindrowError as error:
                    cause = str(error)
                else:
                    self.log(tr(f"Sent an alert to {where}", f"已向 {where} 发送通知"))
                    break
            else:
                faults.append(
                    tr(f"The alert to {where} was not sent: {cause}", f"未能向 {where} 发送通知：{cause}")
                )
                self.log(faults[-1])
        return faults


def alerts_of(
    file: str,
    params: Mapping[str, str],
    addresses: list[str],
    workspace: Workspace,
    *,
    also_own: bool = False,
) -> Alerts:
    """A queued run's alerts. A job sends its own, unless it died or could not start."""
    path, variables = workspace.folder / file, Variables(params, workspace)
    written: list[Any] = list(addresses)
    with suppress(FlowError):
        top = read_tree(Flow.load(path).text, file) if also_own else None
        if isinstance(top, Map):
            own = top.get("alerts") or []
            written += own if isinstance(own, list) else [own]
            if isinstance(top.get("params"), Map):
                variables.params = {**top["params"], **params}
    recipients = []
    for each in written:
        with suppress(FlowError):  # one whose secret is gone must not silence the rest
            recipients += read_alerts([each], variables, Place(file, 1))
    return Alerts(path.stem, recipients)
