"""Getting one message to one address. Apprise speaks mail and the chat services."""

import base64
import hmac
import json
import logging
import time
from http.client import HTTPException
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from windrow.errors import WindrowError
from windrow.language import tr

_TIMEOUT_SECONDS = 10
_FEISHU_PATH = "/open-apis/bot/v2/hook/"


def shown(address: str) -> str:
    """The rest of an address is a credential, and so is what stands for the host in dingtalk://token."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.hostname if parts.scheme.startswith('http') else ''}…"


def require_address(address: str, secret: str | None) -> None:
    if _service(address, secret) is None and not urlsplit(address).hostname:
        raise _no_address()


def deliver(address: str, secret: str | None, title: str, text: str, facts: dict[str, Any]) -> None:
    """Raises WindrowError."""
    if service := _service(address, secret):
        return _notify(service, title, text)
    now = str(int(time.time()))
    if secret and _FEISHU_PATH in address:  # Apprise cannot sign for Feishu
        sign = base64.b64encode(hmac.digest(f"{now}\n{secret}".encode(), b"", "sha256")).decode()
        message = {
            "timestamp": now,
            "sign": sign,
            "msg_type": "text",
            "content": {"text": f"{title}\n{text}"},
        }
        answer = _post(address, json.dumps(message).encode(), {})
        if b'"code":0' not in answer.replace(b" ", b""):
            raise WindrowError(answer[:200].decode("utf-8", "replace"))
        return None
    body = json.dumps({"format": 1, "title": title, "text": text, **facts}, ensure_ascii=False).encode()
    signature = hmac.digest((secret or "").encode(), f"{now}.".encode() + body, "sha256").hex()
    _post(address, body, {"Windrow-Timestamp": now, "Windrow-Signature": signature} if secret else {})
    return None


def _service(address: str, secret: str | None) -> Any:
    """Apprise's client, or None for an address to which we post ourselves."""
    parts = urlsplit(address)
    query = {name: quote(values[0], safe="") for name, values in parse_qs(parts.query).items()}
    pasted = parts.scheme in ("http", "https")
    if not pasted:
        known = address
    elif parts.path == "/robot/send":
        known = f"dingtalk://{query.get('access_token')}"
    elif parts.path == "/cgi-bin/webhook/send":
        known = f"wecombot://{query.get('key')}"
    elif _FEISHU_PATH in parts.path and not secret:
        known = f"feishu://{parts.path.strip('/').rpartition('/')[2]}"
    else:
        return None
    import apprise

    with _captured():
        service: Any = apprise.Apprise.instantiate(known)
    if service is None:
        raise _no_address()
    if secret and not known.startswith("dingtalk:"):
        raise WindrowError(
            tr(
                '"secret" signs for DingTalk, and for the https:// address of a Feishu bot or a webhook.',
                "“secret”只用于钉钉，以及飞书机器人或 Webhook 的 https:// 地址。",
            )
        )
    if secret:
        service.secret = secret
    if pasted:  # a company may have its own gateway
        service.api_url, service.notify_url = address, address.replace("{", "{{").replace("}", "}}")
    return service


def _captured() -> Any:
    """Apprise tells what went wrong only in its log."""
    import apprise

    return apprise.LogCapture(level=logging.WARNING, fmt="%(message)s")  # type: ignore[no-untyped-call]


def _no_address() -> WindrowError:
    return WindrowError(
        tr(
            "This is no address for alerts. Give a webhook's or a chat bot's URL, or mailtos://user:password@host.",
            "这不是有效的通知地址。请填写 Webhook 或群机器人的网址，或 mailtos://用户:密码@主机。",
        )
    )


def _notify(service: Any, title: str, text: str) -> None:
    import apprise

    with _captured() as log:
        if not apprise.Apprise(service).notify(text, title=title, body_format=apprise.NotifyFormat.TEXT):
            raise WindrowError(" ".join(log.getvalue().split()))


class _NoRedirect(HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and lose the message unnoticed."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def _post(address: str, body: bytes, headers: dict[str, str]) -> bytes:
    try:
        request = Request(address, body, {"Content-Type": "application/json", **headers})
        with build_opener(_NoRedirect).open(request, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(10_000))
    except OSError as error:
        raise WindrowError(str(error)) from None
    except (HTTPException, ValueError) as error:  # their text may quote the address
        raise WindrowError(type(error).__name__) from None
