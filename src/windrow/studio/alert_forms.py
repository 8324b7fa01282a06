"""Alerts as their form shows and changes them. A token, a password or a key goes in, and never comes out."""

from contextlib import suppress
from typing import Any

from windrow.errors import WindrowError
from windrow.flow.params import Variables, references_in
from windrow.flow.workspace import Workspace
from windrow.importers.translation import unique
from windrow.language import tr
from windrow.messaging import mail, messengers
from windrow.scheduling.alerts import Event, Recipient
from windrow.scheduling.queue import WrittenAlert
from windrow.scheduling.schedules import shown_alert
from windrow.studio.models import Conflict, Model
from windrow.studio.outline import listed

_USUAL_EVENTS = Recipient.model_fields["on"].default


class _Occasions(Model):
    on: list[Event] | None = None
    every: str | None = None  # empty to report progress no more
    repeat: bool | None = None


class NewAlert(_Occasions):
    to: str
    secret: str | None = None  # the key to sign with


class KeptAlert(_Occasions):
    """A stored alert, with what is to change. A mail address with no password keeps the stored one."""

    kept: int  # its place among the stored ones
    to: str | None = None
    secret: str | None = None  # empty to sign no more


class MailForm(Model):
    login: str
    server: str
    to: str
    is_encrypted: bool


class AlertForm(Model):
    shown: str
    mail: MailForm | None = None
    is_signed: bool
    on: list[str]
    every: str
    repeat: bool


def form_of(alert: WrittenAlert, variables: Variables) -> AlertForm:
    options = _options(alert)
    form = AlertForm(
        shown=shown_alert(options),
        is_signed=bool(options.get("secret")),
        on=listed(options.get("on", _USUAL_EVENTS)),
        every=str(options.get("every") or ""),
        repeat=str(options.get("repeat")).lower() in ("true", "yes", "on", "1"),
    )
    with suppress(WindrowError):  # its secret may be gone
        address = str(variables.expand(options["to"]))
        form.shown = shown_alert(options | {"to": address})
        if mail.is_mail(address):
            account, form.shown = mail.Account(address), messengers.recipients(address)
            form.mail = MailForm(
                login=account.login,
                server=account.server,
                to=form.shown,
                is_encrypted=address.lower().startswith("mailtos:"),
            )
    return form


def written(
    alert: str | NewAlert | KeptAlert, stored: list[WrittenAlert], variables: Variables
) -> WrittenAlert:
    if isinstance(alert, str):
        return alert
    changes = alert.model_dump(exclude={"kept"}, exclude_none=True)
    options: dict[str, Any] = {}
    if isinstance(alert, KeptAlert):
        if not 0 <= alert.kept < len(stored):
            raise Conflict(tr("It was changed elsewhere. Open it again.", "它已在别处被修改，请重新打开。"))
        options = _options(stored[alert.kept])
        if alert.to and mail.is_mail(alert.to):
            old = options["to"] if mail.is_mail(options["to"]) else str(variables.expand(options["to"]))
            changes["to"] = mail.completed(alert.to, old) if mail.is_mail(old) else alert.to
    options = {name: value for name, value in (options | changes).items() if value not in ("", False)}
    if set(listed(options.get("on"))) == set(_USUAL_EVENTS):
        del options["on"]
    return options["to"] if list(options) == ["to"] else options


def with_secrets_stored(alert: WrittenAlert, stored: list[WrittenAlert], space: Workspace) -> WrittenAlert:
    """For a file, which may be shared: what is new of its address and key goes to the workspace's secrets."""
    options = _options(alert)
    for key in ("to", "secret"):
        value = options.get(key)
        if value and not references_in(value) and all(_options(each).get(key) != value for each in stored):
            name = unique("ALERT", [name for name, held in space.read("secrets").items() if held != value])
            space.write("secrets", name, value)
            options[key] = f"${{secret.{name}}}"
    return options["to"] if list(options) == ["to"] else options


def _options(alert: WrittenAlert) -> dict[str, Any]:
    return {"to": "", **alert} if isinstance(alert, dict) else {"to": str(alert)}
