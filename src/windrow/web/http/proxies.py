"""A pool of proxies, taken in turn. Their own traffic is the health check."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from windrow.language import tr

_FIRST_REST, _LONGEST_REST = 5.0, 600.0


@dataclass
class _Health:
    failures: int = 0
    resting_until: float = 0.0


class Proxies:
    def __init__(self, urls: list[str], warn: Callable[[str], None]) -> None:
        self._health = {url: _Health() for url in urls}
        self._warn = warn
        self._turn = 0

    def choose(self) -> str | None:
        """If all are resting, the one that is due back first: a request never goes out without a proxy."""
        if not self._health:
            return None
        self._turn += 1
        fit = self._fit()
        return (
            fit[self._turn % len(fit)]
            if fit
            else min(self._health, key=lambda url: self._health[url].resting_until)
        )

    def any_fit(self) -> bool:
        return bool(self._fit())

    def rest(self, proxy: str | None, cause: str) -> None:
        """Leave a proxy out for a while, twice as long each time; its next request then tests it."""
        if proxy not in self._fit():
            return
        assert proxy
        health = self._health[proxy]
        health.resting_until = time.monotonic() + min(
            _FIRST_REST * 2 ** min(health.failures, 10), _LONGEST_REST
        )
        health.failures += 1
        if len(self._health) > 1:
            name = proxy.rpartition("@")[2]
            self._warn(tr(f"The proxy {name} was rested: {cause}", f"代理 {name} 已暂停使用：{cause}"))

    def worked(self, proxy: str | None) -> None:
        if proxy:
            self._health[proxy] = _Health()

    def _fit(self) -> list[str]:
        now = time.monotonic()
        return [url for url, health in self._health.items() if health.resting_until <= now]
