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
from windrow.flow.plain_values import SIMPLE

_Place = tuple[str, str, str]  # a cookie's domain, path and name
_SET_FOR_SEEDS = ("spider_idle_start_time", "max_idle_time")  # scrapy-redis's clock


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
    """`spider.state` if it is a dict, and the numbers and texts that callbacks put on the spider itself.

    Many spiders turn pages by `self.page += 1`. Begun anew, they would ask for a seen page and end there.
    """

    def __init__(self, crawler: Crawler, packer: Packer, saved: bytes | None) -> None:
        self._crawler, self._packer, self._reported = crawler, packer, saved
        state, attributes = pickle.loads(saved) if saved else (None, {})
        self._restored: dict[str, Any] = attributes
        self._as_set_up: dict[str, Any] | None = None
        self._sizes: dict[str, int] = {}  # of its lists, sets and dicts, as set up
        self._not_kept = set(_SET_FOR_SEEDS)
        if state is not None or not hasattr(packer.spider, "state"):
            packer.spider.state = state or {}

    @property
    def value(self) -> dict[str, Any] | None:
        state = getattr(self._packer.spider, "state", None)
        return state if isinstance(state, dict) else None

    @property
    def is_set_up(self) -> bool:
        return self._as_set_up is not None

    def end_setting_up(self) -> None:
        """Once `start` has given its first output: put back what callbacks had changed since then."""
        if self._as_set_up is None:
            self._as_set_up, self._sizes = self.scalars(), self._collection_sizes()
            vars(self._packer.spider).update(self._restored)

    def leave_to_start(self, before: dict[str, Any]) -> None:
        """`start` runs again on a resume, so what it has changed since `before` must begin anew too."""
        self._not_kept.update(name for name, _ in self.scalars().items() - before.items())

    def scalars(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self._packer.spider).items() if type(value) in SIMPLE}

    def attributes(self) -> dict[str, Any]:
        if self._as_set_up is None:
            return self._restored
        changed = self.scalars().items() - self._as_set_up.items()
        return {name: value for name, value in sorted(changed) if name not in self._not_kept}

    def _collection_sizes(self) -> dict[str, int]:
        spider = self._packer.spider
        owners = [*reversed(type(spider).__mro__), spider]
        members = {name: value for owner in owners for name, value in vars(owner).items()}
        return {name: len(value) for name, value in members.items() if isinstance(value, list | set | dict)}

    def changed_names(self) -> set[str]:
        """The attributes in which callbacks remember something, whether or not it can be kept."""
        sizes = self._collection_sizes() if self.is_set_up else {}
        resized = (name for name, size in sizes.items() if size != self._sizes.get(name, 0))
        return {*self.attributes(), *(name for name in resized if not name.startswith("__"))}

    def is_used(self) -> bool:
        return bool(self._reported or self.value or self.attributes())

    def collect(self) -> None:
        """Let the components that keep something there put it in."""
        if self.value is not None:
            self._crawler.signals.send_catch_log(signals.spider_state_saving, state=self.value)

    def change(self) -> bytes | None:
        packed = self._packer.dumps((self.value, self.attributes()))
        if packed == self._reported:
            return None
        self._reported = packed
        return packed
