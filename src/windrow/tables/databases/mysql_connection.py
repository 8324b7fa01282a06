"""Logging in to MySQL or MariaDB, by the options of the URL."""

import ssl
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any
from urllib.parse import urlsplit

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.converters import conversions

from windrow.errors import did_you_mean
from windrow.language import tr
from windrow.tables.databases.address import Address
from windrow.tables.databases.types import Odd

_FILES = ("ssl_ca", "ssl_cert", "ssl_key")
_SWITCHES = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
# "charset" is ignored: the server converts between UTF-8 and each column's own.
_OPTIONS = (*_FILES, *_SWITCHES, "unix_socket", "charset")
_TRUTHS = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(["0", "false", "no", "off"], False)


def _or_odd(read: Callable[[str], object]) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return read(text)
        except ValueError:
            return Odd(text)

    return convert


def _time_of_day(text: str) -> time | Odd:
    """TIME also holds spans, from -838 to 838 hours."""
    return time.fromisoformat(text) if text[2] == ":" and "00" <= text < "24" else Odd(text)


_CONVERSIONS: dict[Any, Any] = {
    **conversions,
    FIELD_TYPE.BIT: int.from_bytes,
    FIELD_TYPE.DATE: _or_odd(date.fromisoformat),
    FIELD_TYPE.DATETIME: _or_odd(datetime.fromisoformat),
    FIELD_TYPE.TIMESTAMP: _or_odd(datetime.fromisoformat),
    FIELD_TYPE.TIME: _time_of_day,
}


class _Connection(pymysql.Connection):
    def _create_ssl_ctx(self, given: Any) -> ssl.SSLContext:
        """The driver would spend 25 ms on the system's certificates, also where it verifies nothing."""
        if isinstance(given, ssl.SSLContext):
            return given
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context


def connect(address: Address) -> Any:
    for name in (name for name in address.options if name not in _OPTIONS):
        hint = did_you_mean(name, _OPTIONS)
        raise address.error(tr(f'unknown option "{name}".', f"未知的选项“{name}”。") + hint)
    server = urlsplit(f"//{address.server}")
    try:
        port = server.port or 3306
    except ValueError:
        raise address.error(tr("the port is not a number.", "端口不是数字。")) from None
    return _Connection(
        host=server.hostname,
        port=port,
        unix_socket=address.options.get("unix_socket"),
        user=address.user or None,
        password=address.password.encode(),
        database=address.database,
        charset="utf8mb4",
        autocommit=True,
        conv=_CONVERSIONS,
        ssl=_tls(address),
        ssl_disabled=_switch(address, "ssl_disabled"),
    )


def _tls(address: Address) -> ssl.SSLContext | None:
    """None leaves it to the driver, which encrypts if the server offers to.

    Its own options verify nothing by `ssl_ca` alone, and no host name without it.
    """
    files = {name: address.folder / address.options[name] for name in _FILES if name in address.options}
    identity = _switch(address, "ssl_verify_identity")
    verify = identity or _switch(address, "ssl_verify_cert", default="ssl_ca" in files)
    if not (files or verify):
        return None
    try:
        context = ssl.create_default_context(cafile=files.get("ssl_ca"))
        if "ssl_cert" in files:
            context.load_cert_chain(files["ssl_cert"], files.get("ssl_key"))
    except OSError as error:
        raise address.error(f"{', '.join(map(str, files.values()))}: {error.strerror}") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the certificates that MySQL makes itself would fail
    context.check_hostname = identity
    context.verify_mode = ssl.CERT_REQUIRED if verify else ssl.CERT_NONE
    return context


def _switch(address: Address, name: str, default: bool = False) -> bool:
    value = _TRUTHS.get(address.options.get(name, str(default)).lower())
    if value is None:
        raise address.error(tr(f'"{name}" is true or false.', f"“{name}”只能是 true 或 false。"))
    return value
