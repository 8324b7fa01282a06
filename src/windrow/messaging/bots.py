"""The group bots of DingTalk, WeCom and Feishu.

Apprise knows them too, but drops their reasons for a refusal and cannot sign for Feishu.
"""

import json
import secrets
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from hmac import digest
from typing import Any, ClassVar
from urllib.parse import urlencode, urlsplit

from windrow.errors import WindrowError
from windrow.messaging.sending import FILE_SECONDS, Attachment, fitted, post, quoted, utf8, without_login


@dataclass
class Bot:
    signs: ClassVar[bool] = True
    most_bytes: ClassVar[int] = 20_000  # of what `counted` gives

    url: str = field(repr=False)
    secret: str | None = field(repr=False)
    phones: list[str] = field(default_factory=list)  # of the members to call

    def message(self, text: str) -> dict[str, Any]:
        return {"msgtype": "text", "text": {"content": text}}

    def address(self) -> str:
        return self.url

    def body(self, text: str) -> bytes:
        return utf8(json.dumps(self.message(text), ensure_ascii=False))

    def counted(self, text: str) -> bytes:
        return self.body(text)

    def send(self, text: str) -> None:
        """Raises WindrowError."""
        self.accepted(post(self.address(), self.body(fitted(text, self.most_bytes, self.counted)), {}))

    def accepted(self, answer: bytes) -> dict[str, Any]:
        """A bot refuses with a 200 too."""
        with suppress(ValueError, AttributeError):
            said = json.loads(answer)
            code = said.get("errcode", said.get("code", said.get("StatusCode")))
            if code in (0, "0"):
                return dict(said)
            if reason := said.get("errmsg") or said.get("msg"):
                answer = utf8(f"{reason} ({code})")
        raise WindrowError(quoted(answer, self.url) or "HTTP 200")


class DingTalk(Bot):
    def message(self, text: str) -> dict[str, Any]:
        return super().message(text) | {"at": {"atMobiles": self.phones}}

    def address(self) -> str:
        if not self.secret:
            return self.url
        now = int(time.time() * 1000)
        sign = b64encode(digest(utf8(self.secret), utf8(f"{now}\n{self.secret}"), "sha256"))
        return f"{self.url}&{urlencode({'timestamp': now, 'sign': sign})}"


class WeCom(Bot):
    signs = False
    most_bytes = 2048

    def counted(self, text: str) -> bytes:
        return utf8(text)

    def send_file(self, file: Attachment) -> None:
        """It is uploaded first, and a message then names it. Raises WindrowError."""
        boundary = secrets.token_hex(16)
        head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="media"; filename="{file.name}"; '
            f"filelength={len(file.data)}\r\nContent-Type: application/octet-stream\r\n\r\n"
        )
        body = utf8(head) + file.data + utf8(f"\r\n--{boundary}--\r\n")
        upload = self.url.replace("/webhook/send", "/webhook/upload_media", 1) + "&type=file"
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        media = self.accepted(post(upload, body, kind, seconds=FILE_SECONDS)).get("media_id")
        self.accepted(post(self.url, utf8(json.dumps({"msgtype": "file", "file": {"media_id": media}})), {}))


class Feishu(Bot):
    def message(self, text: str) -> dict[str, Any]:
        message, now = {"msg_type": "text", "content": {"text": text}}, str(int(time.time()))
        if not self.secret:
            return message
        sign = b64encode(digest(utf8(f"{now}\n{self.secret}"), b"", "sha256")).decode()
        return {"timestamp": now, "sign": sign, **message}


_BY_PATH = {"/robot/send": DingTalk, "/cgi-bin/webhook/send": WeCom, "/open-apis/bot/v2/hook": Feishu}


def at(url: str, secret: str | None) -> Bot | None:
    """The bot whose URL this is. The host may be a company's own gateway, so the path tells."""
    path = urlsplit(without_login(url)[0]).path + "/"
    return next((kind(url, secret) for mark, kind in _BY_PATH.items() if f"{mark}/" in path), None)


def of_service(service: Any, secret: str | None) -> Bot | None:
    """The bot behind an address such as dingtalk://token, once Apprise has read it."""
    match type(service).__name__:
        case "NotifyDingTalk":
            url = service.notify_url.format(token=service.token)
            return DingTalk(url, secret or service.secret, service.targets)
        case "NotifyWeComBot":
            return WeCom(service.api_url, secret)
        case "NotifyFeishu":
            return Feishu(service.notify_url.format(token=service.token), secret)
        case "NotifyLark":
            return Feishu(service.webhook_url, secret)
    return None
