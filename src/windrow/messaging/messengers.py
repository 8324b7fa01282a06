"""Getting one message to one address: mail, a chat bot, a webhook, or any other service of Apprise's."""

import hmac
import json
import logging
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import unquote, urlsplit

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.messaging import bots, mail
from windrow.messaging.sending import fitted, no_address, post, quoted, without_login

_apprise_log = threading.Lock()


def shown(address: str) -> str:
    """The rest of an address is a credential, and so is what stands for the host in dingtalk://token."""
    start = re.match(r"(https?://)(?:[^/]*@)?([^/:?#]*)|(\w+://)", without_login(address)[0])
    return "".join(start.groups("") if start else ()) + "…"


def require_address(address: str, secret: str | None) -> None:
    """Raises WindrowError or ValueError."""
    if _is_web(address):
        if not urlsplit(without_login(address)[0]).hostname:
            raise no_address()
        bot = bots.at(address, secret)
    else:
        with _captured():
            bot = bots.of_service(
                mail.Account(address).service if mail.is_mail(address) else _service(address), secret
            )
    if secret and not (bot.signs if bot else _is_web(address)):
        raise WindrowError(
            tr(
                '"secret" signs only for DingTalk, Feishu and webhooks.',
                "“secret”只用于钉钉、飞书和 Webhook。",
            )
        )


def deliver(address: str, secret: str | None, title: str, text: str, facts: dict[str, Any]) -> None:
    """Raises WindrowError, with the service's own reason where it gave one."""
    if mail.is_mail(address):
        return mail.Account(address).send(title, text)
    service = None if _is_web(address) else _service(address)
    if bot := bots.of_service(service, secret) if service else bots.at(address, secret):
        return bot.send(f"{title}\n{text}")
    if service:
        return _notify(service, address, title, text)
    now = str(int(time.time()))
    message = {"format": 1, "title": title, "text": text, **facts}
    body = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    signature = hmac.digest((secret or "").encode(), f"{now}.".encode() + body, "sha256").hex()
    post(address, body, {"Windrow-Timestamp": now, "Windrow-Signature": signature} if secret else {})
    return None


def _is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def _service(address: str) -> Any:
    import apprise

    service = apprise.Apprise.instantiate(address)
    if service is None:
        raise no_address()
    return service


@contextmanager
def _captured() -> Iterator[list[logging.LogRecord]]:
    """Apprise tells what went wrong only in its log, which also holds addresses and so goes no further."""
    logger, handler = logging.getLogger("apprise"), BufferingHandler(10_000)
    with _apprise_log:
        level, propagates = logger.level, logger.propagate
        logger.addHandler(handler)
        logger.setLevel(logging.DEBUG)
        logger.propagate = False
        try:
            yield handler.buffer
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)
            logger.propagate = propagates


def _notify(service: Any, address: str, title: str, text: str) -> None:
    import apprise

    # Services count bytes, characters or UTF-16 units, and some the title too. Bytes satisfy them all.
    text = fitted(text, service.body_maxlen - len(title.encode(errors="replace")) - 4)
    with _captured() as log:
        if apprise.Apprise(service).notify(text, title=title, body_format=apprise.NotifyFormat.TEXT):
            return
    reasons = [each.getMessage() for each in log if each.levelno >= logging.WARNING]
    answers = (each.args for each in log if str(each.msg).startswith("Response Details"))
    reasons += [
        quoted(part, unquote(address)) for args in answers for part in args or () if isinstance(part, bytes)
    ]
    raise WindrowError(" ".join(" ".join(reasons).split()))
