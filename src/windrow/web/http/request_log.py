"""A client that notes each request for the debug log, without headers and bodies, which hold credentials."""

import time
from collections.abc import Callable, Collection
from typing import Any

from windrow.web.failure import FetchFailure
from windrow.web.http.client import Client, Cookies, Response
from windrow.web.messages import FetchSpec


class LoggingClient(Client):
    def __init__(
        self, spec: FetchSpec, cookies: Cookies, named_hosts: Collection[str], log: Callable[[str], None]
    ) -> None:
        super().__init__(spec, cookies, named_hosts)
        self._log = log

    async def send(self, method: str, url: str, *arguments: Any, **options: Any) -> Response:
        started, outcome = time.monotonic(), "cancelled"
        try:
            response = await super().send(method, url, *arguments, **options)
            file = options.get("into")
            size = file.stat().st_size if file and file.exists() else len(response.body)
            outcome = f"{response.status}, {size} B"
            return response
        except FetchFailure as failure:
            outcome = str(failure)
            raise
        finally:
            self._log(f"{method} {url} -> {outcome}, {1000 * (time.monotonic() - started):.0f} ms")
