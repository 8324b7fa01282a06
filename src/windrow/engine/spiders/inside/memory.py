"""What a spider remembers besides its queue: cookies, and `spider.state`."""

import pickle
from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

from windrow.engine.spiders.inside.packing import Packer
from windrow.engine.spiders.messages import CookieChanges

_Place = tuple[str, str, str]  # a cookie's domain, path and name


class CookieJars:
    def __init__(self, crawler: Crawler) -> None:
        middleware = crawler.get_downloader_middleware(CookiesMiddleware)
        self._jars = middleware.jars if middleware else None
        self._reported: dict[Any, dict[_Place, Cookie]] = {}
        self.touched: set[Any] = set()  # the jars that may have changed

    def changes(self) -> CookieChanges:
        changes: CookieChanges = {}
        while self.touched and self._jars is not None:
            jar = self.touched.pop()
            then = self._reported.get(jar, {})
            now = self._reported[jar] = {
                (each.domain, each.path, each.name): each for each in self._jars[jar]
            }
            for place in (place for place in then | now if then.get(place) is not now.get(place)):
                key = repr((jar, place)).encode()
                changes[key] = pickle.dumps((jar, place, now.get(place)))
        return changes

    def apply(self, changes: CookieChanges) -> None:
        if self._jars is None:
            return
        for jar, place, cookie in map(pickle.loads, changes.values()):
            reported = self._reported.setdefault(jar, {})
            if cookie:
                self._jars[jar].set_cookie(cookie)
                reported[place] = cookie
            elif reported.pop(place, None):
                with suppress(KeyError):
                    self._jars[jar].clear(*place)


class State:
    """`spider.state`, unless the spider uses that name for something else than a dict."""

    def __init__(self, crawler: Crawler, packer: Packer, saved: bytes | None) -> None:
        self._crawler, self._packer, self._reported = crawler, packer, saved
        if saved:
            packer.spider.state = pickle.loads(saved)
        elif not hasattr(packer.spider, "state"):
            packer.spider.state = {}

    @property
    def value(self) -> dict[str, Any] | None:
        state = getattr(self._packer.spider, "state", None)
        return state if isinstance(state, dict) else None

    def is_used(self) -> bool:
        return bool(self.value or self._reported)

    def collect(self) -> None:
        """Let the components that keep something there put it in."""
        if self.value is not None:
            self._crawler.signals.send_catch_log(signals.spider_state_saving, state=self.value)

    def change(self) -> bytes | None:
        packed = self._packer.dumps(self.value) if self.is_used() else None
        if packed == self._reported:
            return None
        self._reported = packed
        return packed
