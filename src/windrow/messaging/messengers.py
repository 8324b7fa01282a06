"""Getting one message to one address: mail, a chat bot, a webhook, or any other service of Apprise's."""

import hmac
import json
import logging
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import unquote, urlsplit

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.messaging import bots, mail
from windrow.messaging.sending import (
    Attachment,
    fitted,
    for_apprise,
    no_address,
    post,
    quoted,
    utf8,
    without_login,
)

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


def recipients(address: str) -> str:
    """Whom the address reaches, as far as that can be shown."""
    if mail.is_mail(address):
        with _captured():
            return ", ".join(sorted(target for _, target in mail.Account(address).service.targets))
    return shown(address)


def is_webhook(address: str) -> bool:
    return _is_web(address) and not bots.at(address, None)


def takes_files(address: str) -> bool:
    if mail.is_mail(address):
        return True
    bot, service = _chat(address, None)
    return isinstance(bot, bots.WeCom) if bot else bool(service and service.attachment_support)


def size_check(address: str, secret: str | None) -> Callable[[str, str], bool]:
    """For a chat: tells whether a title and a text would arrive whole."""
    bot, service = _chat(address, secret)
    if bot:
        return lambda title, text: len(bot.counted(f"{title}\n{text}")) <= bot.most_bytes
    return lambda title, text: len(utf8(text)) <= _room(service, title)


def deliver(
    address: str,
    secret: str | None,
    title: str,
    text: str,
    facts: dict[str, Any],
    file: Attachment | None = None,
) -> None:
    """Raises WindrowError, with the service's own reason where it gave one."""
    if mail.is_mail(address):
        return mail.Account(address).send(title, text, files=[file] if file else [])
    bot, service = _chat(address, secret)
    if file and isinstance(bot, bots.WeCom):
        return bot.send_file(file)
    if bot:
        return bot.send(f"{title}\n{text}")
    if service:
        return _notify(service, address, title, text or title, file)
    now = str(int(time.time()))
    message = {"format": 1, "title": title, "text": text, **facts}
    body = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    signature = hmac.digest((secret or "").encode(), f"{now}.".encode() + body, "sha256").hex()
    post(address, body, {"Windrow-Timestamp": now, "Windrow-Signature": signature} if secret else {})
    return None


def _chat(address: str, secret: str | None) -> tuple[bots.Bot | None, Any]:
    """The bot at an address, and Apprise's service for it. A webhook has neither."""
    if _is_web(address):
        return bots.at(address, secret), None
    service = _service(address)
    return bots.of_service(service, secret), service


def _room(service: Any, title: str) -> int:
    """Services count bytes, characters or UTF-16 units, and some the title too. Bytes satisfy them all."""
    return int(service.body_maxlen) - len(utf8(title)) - 4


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


def _notify(service: Any, address: str, title: str, text: str, file: Attachment | None) -> None:
    import apprise

    text, attach = fitted(text, _room(service, title)), for_apprise([file]) if file else None
    with _captured() as log:
        if apprise.Apprise(service).notify(
            text, title=title, body_format=apprise.NotifyFormat.TEXT, attach=attach
        ):
            return
    reasons = [each.getMessage() for each in log if each.levelno >= logging.WARNING]
    answers = (each.args for each in log if str(each.msg).startswith("Response Details"))
    reasons += [
        quoted(part, unquote(address)) for args in answers for part in args or () if isinstance(part, bytes)
    ]
    raise WindrowError(" ".join(" ".join(reasons).split()))
