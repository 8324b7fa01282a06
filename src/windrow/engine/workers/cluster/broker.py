"""The URL that `--broker` gives."""

import re
import ssl
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from windrow.errors import FlowError
from windrow.flow.credentials import LOGIN_AND_HOST, hide_passwords
from windrow.language import tr
from windrow.tables.redis.server import TLS_FILES

_URL = re.compile(
    rf"(?P<scheme>[a-z]+)://{LOGIN_AND_HOST}(?:/(?P<path>[^?@]*))?(?:\?(?P<query>[^@]*))?", re.I
)


class _Scheme(NamedTuple):
    product: str
    port: int
    options: tuple[str, ...] = ()


_SCHEMES = {
    "redis": _Scheme("Redis", 6379),
    "rediss": _Scheme("Redis", 6379, TLS_FILES),
    "sentinel": _Scheme("Redis", 26379, ("master_name", "sentinel_password")),
    "amqp": _Scheme("RabbitMQ", 5672),
    "amqps": _Scheme("RabbitMQ", 5671, TLS_FILES),
}


class Broker:
    """A checked URL, as the arguments of a kombu connection. Raises FlowError."""

    def __init__(self, url: str) -> None:
        servers = [_parsed(each) for each in re.split(r"(?i);(?=sentinel://)", url.strip())]
        scheme = servers[0]["scheme"].lower()
        self.product, port, allowed = _SCHEMES[scheme]
        # With several Sentinels, each of these may be written at any one of them.
        user, password, path, query = (
            next(filter(None, (each[part] for each in servers)), "")
            for part in ("user", "password", "path", "query")
        )
        options = dict(parse_qsl(query))
        if not set(options) <= set(allowed):
            names = ", ".join(allowed) or tr("none", "无")
            raise FlowError(
                "--broker: "
                + tr(f"The options of a {scheme}:// URL are: {names}.", f"{scheme}:// 可带的选项：{names}。")
            )
        if self.product == "Redis":
            path = path or "0"
            if not path.isdecimal():
                raise _no_url()
        places = [f"{each['host']}:{each['port'] or port}/{path}" for each in servers]
        login = ":".join(quote(unquote(part), safe="") for part in (user, password)) + "@" if password else ""
        self.shown = ";".join(f"{scheme}://{place}" for place in places)
        self.url = ";".join(f"{scheme}://{login}{place}" for place in places)
        self.tls = _tls(scheme, servers[0]["host"], options)
        self.transport_options = _sentinel(options) if scheme == "sentinel" else {}

    def trouble(self, error: BaseException) -> str:
        """The error as users read it."""
        return f"{self.product} {self.shown}: {hide_passwords(str(error)) or type(error).__name__}"


def _parsed(url: str) -> re.Match[str]:
    found = _URL.fullmatch(url)
    if not found or found["scheme"].lower() not in _SCHEMES or int(found["port"] or 0) > 65535:
        raise _no_url()
    return found


def _no_url() -> FlowError:
    return FlowError(
        "--broker: "
        + tr(
            "This is no broker's URL. One looks like redis://:password@host:6379/0, "
            "amqp://user:password@host:5672/ or sentinel://host:26379/0?master_name=mymaster",
            "这不是 broker 的 URL。正确的形式如 redis://:密码@主机:6379/0、"
            "amqp://用户:密码@主机:5672/ 或 sentinel://主机:26379/0?master_name=mymaster",
        )
    )


def _tls(scheme: str, host: str, files: dict[str, str]) -> dict[str, Any] | None:
    """Neither driver verifies the server unless it is told to, and each has its own words for it."""
    if scheme == "rediss":
        return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True, **files}
    if scheme == "amqps":
        named = {name.removeprefix("ssl_"): file for name, file in files.items()}
        return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": host.strip("[]"), **named}
    return None


def _sentinel(options: dict[str, str]) -> dict[str, Any]:
    asking = {"password": options.get("sentinel_password"), "socket_timeout": 2, "socket_connect_timeout": 2}
    return {"master_name": options.get("master_name", "mymaster"), "sentinel_kwargs": asking}
