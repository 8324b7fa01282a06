"""Who is told what about a run. An alert that cannot be sent never harms the run."""

import contextvars
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

from windrow.engine.graph.entries import Place, expand, validate
from windrow.engine.history.states import FINISHED, STATES
from windrow.engine.history.summary import RunInfo, read_summary, totals
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import Map, read_tree
from windrow.language import readers_time, tr
from windrow.messaging import messengers
from windrow.messaging.sending import with_tries
from windrow.scheduling.durations import Seconds
from windrow.scheduling.outages import Outage, Told
from windrow.scheduling.queue import Ticket
from windrow.scheduling.troubles import Trouble, trouble_of
from windrow.steps.options import OneOrMore, Options

Event = Literal["failed", "incomplete", "interrupted", "complete"]
_SHOWN_PROBLEMS = 10
_LINE_LENGTH = 400
_FACTS = ("id", "flow", "state", "started", "params", "seconds", "pages", "rows", "failed")


class Recipient(Options):
    to: str
    on: OneOrMore[Event] = ["failed", "incomplete", "interrupted"]  # noqa: RUF012
    every: Seconds | None = None  # report on a run that goes on for this long, and again each time
    secret: str | None = None
    repeat: bool = False  # report every bad run, not only the first of an outage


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
    def __init__(self, name: str, recipients: list[Recipient], workspace: Workspace) -> None:
        self.name, self.recipients, self.workspace = name, recipients, workspace
        self.log: Callable[[str], None] = lambda message: None
        self._reported = [time.monotonic()] * len(recipients)
        self._sending: list[threading.Thread] = []

    def advanced(self, info: RunInfo) -> None:
        """Sends in the background, so that a slow chat service does not hold the run up."""
        for index, recipient in enumerate(self.recipients):
            if recipient.every and time.monotonic() > self._reported[index] + max(recipient.every, 1):
                self._reported[index] = time.monotonic()
                arguments = (self._send, [recipient], *self._message(info, trouble_of(info, self.workspace)))
                thread = threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True)
                self._sending = [*(each for each in self._sending if each.is_alive()), thread]
                thread.start()

    def ended(self, run: Path | RunInfo) -> list[str]:
        """Returns what went wrong."""
        for thread in self._sending:
            thread.join()
        info = read_summary(run) if isinstance(run, Path) else run
        if info is None or not self.recipients:
            return []
        trouble = trouble_of(info, self.workspace)
        return [fault for each in self.recipients for fault in self._conclude(each, info, trouble)]

    def say(self, to: list[str] | None, title: str, text: str) -> list[str]:
        recipients = [Recipient(to=each) for each in to] if to else self.recipients
        if not recipients:
            return [
                tr('There is nobody to tell: give "to", or "alerts".', "没有收件人：请设置“to”或“alerts”。")
            ]
        return self._send(recipients, title, text, {})

    def _conclude(self, recipient: Recipient, info: RunInfo, trouble: Trouble) -> list[str]:
        """Tell what is news to this recipient. What could not be sent is still news after the next run."""
        told = Told(self.workspace, info, recipient.to)
        outage = None if recipient.repeat else told.read()
        bad = info.state in recipient.on and info.state != "complete"
        if bad and outage and outage.covers(trouble):
            where = messengers.shown(recipient.to)
            self.log(tr(f"{where} has been told of this already", f"此前已就此通知过 {where}"))
            return []
        over = outage is not None and not bad and info.state in FINISHED
        if not (over or info.state in recipient.on):
            return []
        better = outage if outage and (over or outage.has_eased(trouble)) else None
        faults = self._send([recipient], *self._message(info, trouble, better))
        if not faults and (over or (bad and not recipient.repeat)):
            told.write(None if over else (outage or Outage(info.started)).including(trouble))
        return faults

    def _message(
        self, info: RunInfo, trouble: Trouble, recovered_from: Outage | None = None
    ) -> tuple[str, str, dict[str, Any]]:
        """What matters most comes first, since a chat service may get only the beginning."""
        state, lines = str(STATES[info.state]), [f"{info.flow} · {info.id}", totals(info)]
        if recovered_from:
            since = f"{readers_time(datetime.fromisoformat(recovered_from.since)):%Y-%m-%d %H:%M}"
            lines.append(tr(f"The trouble began at {since}.", f"故障始于 {since}。"))
            whole = info.state == "complete"
            state = tr("recovered", "已恢复") if whole else tr("partly recovered", "已部分恢复")
        lines += [*trouble.problems[:1], *trouble.causes, *trouble.problems[1:_SHOWN_PROBLEMS]]
        if info.waiting_for:
            lines.append(tr(f"Waiting for {info.waiting_for}", f"正在等待{info.waiting_for}"))
        facts = {name: getattr(info, name) for name in _FACTS}
        facts |= {"problems": trouble.problems, "causes": trouble.causes, "recovered": bool(recovered_from)}
        # Problems quote pages, whose <at> tags would call everyone in a chat.
        text = "\n".join(map(_shortened, lines)).replace("<", "‹")
        return f"Windrow · {self.name}: {state}", text, {"run": facts}

    def _send(self, recipients: list[Recipient], title: str, text: str, facts: dict[str, Any]) -> list[str]:
        faults = []
        for recipient in recipients:
            where = messengers.shown(recipient.to)
            try:
                with_tries(partial(messengers.deliver, recipient.to, recipient.secret, title, text, facts))
            except WindrowError as cause:
                faults.append(
                    tr(f"The alert to {where} was not sent: {cause}", f"未能向 {where} 发送通知：{cause}")
                )
                self.log(faults[-1])
            else:
                self.log(tr(f"Sent an alert to {where}", f"已向 {where} 发送通知"))
        return faults


def _shortened(line: str) -> str:
    """In the middle, since a cause follows its address."""
    half = _LINE_LENGTH // 2
    return line if len(line) <= _LINE_LENGTH else f"{line[:half]}…{line[-half:]}"


def alerts_of(ticket: Ticket, workspace: Workspace, *, also_own: bool = False) -> Alerts:
    """A queued run's alerts. A job sends its own, unless it died or could not start."""
    file, params = ticket.flow, ticket.params
    path, variables = workspace.folder / file, Variables(params, workspace)
    written: list[Any] = list(ticket.alerts)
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
    return Alerts(path.stem, recipients, workspace)
