"""What the steps that read and write Redis lists share."""

import time
from collections.abc import Callable
from typing import Annotated, TypeVar

from pydantic import AfterValidator

from windrow.steps.options import Name, Options, option
from windrow.tables.databases.address import Url, with_login_encoded
from windrow.tables.redis.server import Outage, RedisServer

T = TypeVar("T")

PATIENCE_SECONDS = 60.0
_RETRY_SECONDS = 0.25


def _checked(url: str) -> str:
    url = with_login_encoded(url)
    RedisServer(url)
    return url


class RedisListOptions(Options):
    url: Annotated[Url, AfterValidator(_checked)] = option(
        "The server, as redis://:password@host:6379/0.",
        "Redis 地址",
        "服务器地址，如 redis://:密码@主机:6379/0。",
    )
    key: Name = option("The list's key.", "键", "列表的键名。")


def patiently(action: Callable[[], T]) -> T:
    """Sit out a restart of the server."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return action()
        except Outage:
            if time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)
