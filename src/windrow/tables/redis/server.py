"""Reaching a Redis server, and telling an outage, which is waited out, from a refusal."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, unquote

from windrow.errors import WindrowError
from windrow.flow.credentials import LOGIN_AND_HOST
from windrow.language import tr

if TYPE_CHECKING:
    from redis import Redis

SOCKET_SECONDS = 10.0
_URL = re.compile(rf"(?P<scheme>rediss?)://{LOGIN_AND_HOST}(?:/(?P<db>\d*))?(?:\?(?P<query>[^@]*))?", re.I)
TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


class Outage(WindrowError):
    """The server cannot be reached now, or takes no writes."""


class RedisServer:
    """Raises ValueError for a bad URL. Connects on first use."""

    def __init__(self, url: str) -> None:
        found = _URL.fullmatch(url.strip())
        if not found or int(found["port"] or 0) > 65535:
            raise ValueError(
                tr(
                    "This is no Redis URL. One looks like redis://:password@host:6379/0",
                    "这不是 Redis URL。正确的形式如 redis://:密码@主机:6379/0",
                )
            )
        scheme, files = found["scheme"].lower(), dict(parse_qsl(found["query"] or ""))
        if not set(files) <= set(TLS_FILES if scheme == "rediss" else ()):
            names = ", ".join(TLS_FILES)
            raise ValueError(
                tr(
                    f"Only a rediss:// URL takes options, and only these: {names}.",
                    f"只有 rediss:// 形式的 URL 可带选项，且仅限：{names}。",
                )
            )
        place = f"{found['host']}:{found['port'] or 6379}/{found['db'] or 0}"
        user, password = (quote(unquote(found[name] or ""), safe="") for name in ("user", "password"))
        self.shown = f"{scheme}://{place}"
        self.url = f"{scheme}://{user}:{password}@{place}" if password else self.shown
        verified = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        self.tls: dict[str, Any] = verified | files if scheme == "rediss" else {}

    @cached_property
    def _client(self) -> "Redis":
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        return Redis.from_url(
            self.url, socket_timeout=SOCKET_SECONDS, retry=Retry(NoBackoff(), 0), protocol=2, **self.tls
        )

    @contextmanager
    def talking(self) -> Iterator[Any]:
        """A client, for any thread. Raises Outage, or WindrowError for what waiting will not mend."""
        from redis import exceptions

        try:
            yield self._client
        except exceptions.RedisError as error:
            lasting = isinstance(error, exceptions.AuthenticationError) or isinstance(
                error.__context__, ssl.SSLCertVerificationError | FileNotFoundError
            )
            passing = isinstance(
                error,
                exceptions.ConnectionError
                | exceptions.TimeoutError
                | exceptions.OutOfMemoryError
                | exceptions.ReadOnlyError,
            )
            kind = Outage if passing and not lasting else WindrowError
            raise kind(f"Redis {self.shown}: {error}") from None

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()
