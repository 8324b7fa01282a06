"""Mail. Apprise reads the address's options and writes the message.

The connection is made here: Apprise must be told which kind of TLS a port has, logs in only with ASCII,
and drops the server's reason for a refusal.
"""

import re
import smtplib
import socket
import ssl
from base64 import b64encode
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote, unquote

from windrow.errors import WindrowError
from windrow.flow.credentials import HOST_AND_PORT, LOGIN_AND_HOST
from windrow.language import tr
from windrow.messaging.sending import (
    FILE_SECONDS,
    TIMEOUT_SECONDS,
    Attachment,
    Refused,
    for_apprise,
    no_address,
    quoted,
    tls_context,
    utf8,
)

_TLS_PORTS = (465, 994)
_STARTTLS_PORTS = (25, 587)
_OPTIONS = re.compile(
    r"\?(?=(?:from|to|b?cc|reply|name|smtp|mode|user|pass|verify|format|[cr]to|pgp\w*|\+[\w-]+)=)"
)
_WITH_TO = re.compile(rf"{LOGIN_AND_HOST}(?P<path>/?|/?\?[^@]*)", re.DOTALL)
_WITH_RECIPIENTS = re.compile(
    rf"(?:(?P<login>.*?)@)??(?=[\w-]+\.|localhost){HOST_AND_PORT}(?P<path>(?:/[\w.+-]+(?:@|%40)[\w.-]+)+/?)"
)


class PartlySent(Refused):
    """Some recipients have the mail, and the server refused others."""


def is_mail(address: str) -> bool:
    return address.lower().startswith(("mailto://", "mailtos://"))


def completed(new: str, old: str) -> str:
    """A form's address, with the old one's other options and, if it has none, password."""
    (scheme, parts, options), (old_scheme, before, others) = _parsed(new), _parsed(old)
    user, _, password = (parts["login"] or "").partition(":")
    password = password or (before["login"] or "").partition(":")[2]
    dropped = ("to=",) if scheme == old_scheme.lower() else ("to=", "mode=")
    kept = [each for each in others.split("&") if each and not each.startswith(dropped)]
    login = f"{user}:{password}@" if password else f"{user}@" if user else ""
    return f"{scheme}://{login}{parts.string[parts.start('host') :]}?{'&'.join([options, *kept])}"


def _parsed(address: str) -> tuple[str, re.Match[str], str]:
    """Its scheme, its login and server, and its options."""
    scheme, _, rest = address.strip().partition("://")
    place, options = [*_OPTIONS.split(rest, maxsplit=1), ""][:2]
    has_to = re.search(r"(?:^|&)to=", options)
    parts = (not has_to and _WITH_RECIPIENTS.fullmatch(place)) or _WITH_TO.fullmatch(place)
    if not parts or int(parts["port"] or 0) > 65535:
        raise no_address()
    return scheme, parts, options


class Account:
    def __init__(self, address: str) -> None:
        """Raises WindrowError."""
        import apprise

        scheme, parts, options = _parsed(address)
        place, named = parts.string, set(re.findall(r"(?:^|&)(\w+)=", options))
        user, _, password = (parts["login"] or "").partition(":")
        user, host = unquote(user), parts["host"]
        # QQ, 163 and most others send only in the login's own name.
        sender = user if "@" in user else f"{user}@{host[5:]}" if user and host.startswith("smtp.") else ""
        if sender and "from" not in named:
            options += f"&from={quote(sender)}"
        login = f"{quote(user, safe='')}@" if user else ""
        url = f"{scheme}://{login}{place[parts.start('host') :]}"
        service: Any = apprise.Apprise.instantiate(f"{url}{'&' if '?' in url else '?'}{options.lstrip('&')}")
        if service is None or not (service.smtp_host and service.targets):
            raise WindrowError(
                tr(
                    "The mail address needs a server, a sender and a recipient, as in "
                    "mailtos://me@example.com:password@smtp.example.com:465?to=ops@example.com.",
                    "邮件地址中须有服务器、发件人和收件人，如 "
                    "mailtos://me@example.com:密码@smtp.example.com:465?to=ops@example.com。",
                )
            )
        self.service, self.login = service, user
        self.server = place[parts.start("host") : parts.start("path")]
        # "%41" may be an escape or the password's own characters.
        written = [unquote(password), password] if password else [self.service.password]
        self._passwords = list(dict.fromkeys(filter(None, written)))
        self._port_given, self._mode_given = bool(parts["port"]), "mode" in named

    def send(self, title: str, text: str, *, html: bool = False, files: Sequence[Attachment] = ()) -> None:
        """Raises WindrowError."""
        from apprise import NotifyFormat
        from apprise.exception import AppriseException

        service = self.service
        shared = ("from_addr", "cc", "bcc", "reply_to", "smtp_host", "headers", "names", "pgp", "pgp_mode")
        given = {name: getattr(service, name) for name in shared}
        given |= {"notify_format": NotifyFormat.HTML if html else NotifyFormat.TEXT}
        given |= {"attach": for_apprise(files) if files else None}
        reached: set[str] = set()
        try:
            letters = service.prepare_emails(title, text, to=service.targets, **given)
            with closing(self._logged_in()) as server:
                refused: dict[str, tuple[int, bytes]] = {}
                if files and server.sock:
                    server.sock.settimeout(FILE_SECONDS)
                for letter in letters:
                    try:
                        refused |= server.sendmail(service.from_addr[1], letter.to_addrs, letter.body)
                        reached |= set(letter.to_addrs) - refused.keys()
                    except smtplib.SMTPRecipientsRefused as error:
                        refused |= error.recipients
                with suppress(OSError):
                    server.quit()
        except smtplib.SMTPResponseException as error:
            raise self._refusal(error.smtp_code, error.smtp_error) from None
        except (OSError, UnicodeError, AppriseException) as error:
            raise WindrowError(f"{service.smtp_host}: {error}") from None
        for recipient, (code, reason) in refused.items():
            refusal = self._refusal(code, reason, f" ({recipient})")
            raise PartlySent(str(refusal)) if reached and code >= 500 else refusal

    def _refusal(self, code: int, reason: bytes | str, about: str = "") -> WindrowError:
        words = quoted(reason if isinstance(reason, bytes) else utf8(reason))
        for password in self._passwords:
            words = words.replace(password, "***")
        if code == 535:
            about = tr(
                ". QQ, 163 and many others want an authorisation code in place of the password",
                "。QQ、163 等邮箱须用授权码代替密码",
            )
        return (Refused if code >= 500 else WindrowError)(f"{self.service.smtp_host}: {code} {words}{about}")

    def _ways(self) -> list[tuple[int, str]]:
        """Ports with Apprise's modes, to try in turn. None is weaker than the address asks."""
        port, mode = self.service.port, self.service.secure_mode
        if self._mode_given:
            return [(port, mode)]
        if port in _TLS_PORTS:
            return [(port, "ssl")]
        if mode == "insecure":
            return [(port, mode)]
        if not self._port_given:
            return [(port, mode), (_TLS_PORTS[0], "ssl")]
        # A wrong guess of TLS fails at once, and one of STARTTLS only by a timeout.
        return [(port, "starttls"), (port, "ssl")][:: 1 if port in _STARTTLS_PORTS else -1]

    def _connect(self) -> smtplib.SMTP:
        context, failures = tls_context(), []
        if not self.service.verify_certificate:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        # smtplib cannot greet with a computer's name in Chinese.
        host, own = self.service.smtp_host.strip("[]"), None if socket.getfqdn().isascii() else "localhost"
        for port, mode in self._ways():
            try:
                if mode == "ssl":
                    return smtplib.SMTP_SSL(host, port, own, timeout=TIMEOUT_SECONDS, context=context)
                server = smtplib.SMTP(host, port, own, timeout=TIMEOUT_SECONDS)
            except (ssl.SSLCertVerificationError, smtplib.SMTPResponseException):
                raise
            except OSError as error:
                failures.append(tr(f"port {port}, {mode}: {error}", f"端口 {port}，{mode}：{error}"))
                continue
            try:
                if mode == "starttls":
                    server.starttls(context=context)
            except smtplib.SMTPNotSupportedError:
                server.close()
                raise OSError(
                    tr("The server offers no encryption (STARTTLS).", "该服务器不支持加密（STARTTLS）。")
                ) from None
            except OSError:
                server.close()
                raise
            return server
        raise OSError("; ".join(failures))

    def _logged_in(self) -> smtplib.SMTP:
        """A server may hang up on a wrong password, so each gets a connection of its own."""
        for password in self._passwords[:-1]:
            with suppress(smtplib.SMTPAuthenticationError):
                return self._log_in(password)
        return self._log_in(self._passwords[-1] if self._passwords else None)

    def _log_in(self, password: str | None) -> smtplib.SMTP:
        server = self._connect()
        try:
            if self.service.user and password:
                _authenticate(server, self.service.user, password)
        except OSError:
            server.close()
            raise
        return server


def _authenticate(server: smtplib.SMTP, user: str, password: str) -> None:
    """In UTF-8, and by one method only: smtplib's next try would hide the reason for the first refusal."""
    server.ehlo_or_helo_if_needed()
    methods = server.esmtp_features.get("auth", "").upper().split()
    if "PLAIN" in methods:
        method, answers = "PLAIN", [f"\0{user}\0{password}"]
    elif "LOGIN" in methods:
        method, answers = "LOGIN", [user, password]
    else:
        server.login(user, password)
        return
    lines = [b64encode(utf8(each)).decode() for each in answers]
    code, reason = server.docmd("AUTH", f"PLAIN {lines.pop()}" if method == "PLAIN" else method)
    while code == 334 and lines:
        code, reason = server.docmd(lines.pop(0))
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reason)
