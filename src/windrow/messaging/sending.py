"""What the ways of sending a message share."""

import re
import ssl
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable
from http.client import HTTPException
from typing import Any, NamedTuple, TypeVar
from urllib.error import HTTPError
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

import certifi

from windrow.errors import WindrowError
from windrow.flow.credentials import HOST_AND_PORT, basic_authorization
from windrow.language import tr

Answer = TypeVar("Answer")

TIMEOUT_SECONDS = 10
FILE_SECONDS = 180
_TRIES = 3
_RETRY_SECONDS = 1.0
_ANSWER_BYTES = 10_000
_QUOTED_LENGTH = 300
# A web address's path may hold an @ too, so its login ends at the first one that a host follows.
# Digits after the colon and before a path are a port.
_LOGIN = re.compile(rf"(?<=://)([^/:?#\[]*)(?::(?!\d*[/?])(.*?))?@(?={HOST_AND_PORT}(?:[/?]|$))", re.DOTALL)


class Refused(WindrowError):
    """Trying again would not help, and might get the account locked."""


class TimedOut(WindrowError):
    """The request was sent, and may yet be carried out."""


class BadStatus(WindrowError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"HTTP {status} {reason}".strip())
        self.status = status


class Attachment(NamedTuple):
    name: str
    data: bytes
    kind: str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def for_apprise(files: Iterable[Attachment]) -> Any:
    from apprise import AppriseAttachment
    from apprise.attachment.memory import AttachMemory

    class Present(AttachMemory):
        def exists(self, retrieve_if_missing: bool = True) -> bool:
            return True  # Apprise takes an empty file for a missing one

    return AppriseAttachment([Present(each.data, each.name, each.kind) for each in files])


def with_tries(send: Callable[[], Answer]) -> Answer:
    for attempt in range(1, _TRIES):
        try:
            return send()
        except Refused:
            raise
        except WindrowError:
            time.sleep(attempt * _RETRY_SECONDS)
    return send()


def no_address() -> WindrowError:
    return WindrowError(
        tr(
            "This is no address for alerts or digests. Give a webhook's or a chat bot's URL, or mailtos://user:password@host.",
            "这不是有效的通知地址。请填写 Webhook 或群机器人的网址，或 mailtos://用户:密码@主机。",
        )
    )


def tls_context() -> ssl.SSLContext:
    """Trusts Mozilla's roots and the system's, as requests to sites do."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def fitted(text: str, most_bytes: int, as_sent: Callable[[str], bytes] = utf8) -> str:
    """As much of the text as a service takes, with a note if that is not all."""
    if len(as_sent(text)) <= most_bytes:
        return text
    note = tr("… (shortened)", "…（已截断）")
    lengths = range(1, min(len(text), most_bytes))
    return text[: bisect_right(lengths, most_bytes, key=lambda end: len(as_sent(text[:end] + note)))] + note


def quoted(answer: bytes, address: str = "") -> str:
    """A service's words on one line, without any token of the address that they repeat."""
    from windrow.web.parse import html

    text = " ".join(html.decode(answer).split())
    for token in re.findall(r"(?<=[/=:])[\w-]{8,}(?![\w.=-])", address):
        text = text.replace(token, "***")
    return text[:_QUOTED_LENGTH]


class _NoRedirect(HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and lose the message unnoticed."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def without_login(address: str) -> tuple[str, dict[str, str]]:
    """A web address as it is requested, and the header that carries its login."""
    login = _LOGIN.match(address, address.find("://") + 3)
    if not login:
        return address, {}
    pair = unquote_to_bytes(f"{login[1]}:{login[2] or ''}")
    bare = address[: login.start()] + address[login.end() :]
    return bare, {"Authorization": basic_authorization(pair)}


def _is_this_machine(url: str) -> bool:
    """What is meant for this machine must not leave it by way of the system's proxy."""
    return bool(re.fullmatch(r"localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1", urlsplit(url).hostname or ""))


def post(
    address: str,
    body: bytes,
    headers: dict[str, str],
    *,
    seconds: float = TIMEOUT_SECONDS,
    most_bytes: int = _ANSWER_BYTES,
) -> bytes:
    """Post JSON, and return the answer. Raises WindrowError."""
    url, login = without_login(address)
    try:
        request = Request(url, body, {"Content-Type": "application/json; charset=utf-8", **login, **headers})
        secure = [HTTPSHandler(context=tls_context())] if request.type == "https" else []
        opener = build_opener(_NoRedirect, *secure, *([ProxyHandler({})] if _is_this_machine(url) else []))
        try:
            with opener.open(request, timeout=seconds) as response:
                return bytes(response.read(most_bytes))
        except HTTPError as error:
            with error:
                reason = quoted(error.read(_ANSWER_BYTES), address)
            raise BadStatus(error.code, reason) from None
    except TimeoutError as error:  # one in connecting comes as a URLError
        raise TimedOut(str(error)) from None
    except OSError as error:
        raise WindrowError(str(getattr(error, "reason", error))) from None
    except (HTTPException, ValueError) as error:  # their text may quote the address
        raise WindrowError(type(error).__name__) from None
