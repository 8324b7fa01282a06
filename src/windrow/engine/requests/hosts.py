"""What a run knows about the sites that it visits: how fast it may go, and what workers have learned."""

import time
from dataclasses import dataclass
from typing import Any

from windrow.engine.requests.outage import Outage
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.workers.facts import Facts
from windrow.engine.workers.pool import Worker
from windrow.web import urls
from windrow.web.http.robots import crawl_delay
from windrow.web.messages import Knowledge
from windrow.web.urls import Origin

MAX_NAMED = 10_000
# After this many complaints in a row we are shut out, and trying each page again would only add to them.
_MOST_COMPLAINTS = 10
_SAVED = ("named", "cookies", "logins")


@dataclass(slots=True)
class Host:
    active: int = 0  # units in flight
    # One request goes first, so that the rest know the robots.txt and the session's cookie.
    permits: float = 1
    has_answered: bool = False
    not_before: float = 0.0
    crawl_delay: float = 0.0
    penalty: float = 0.0  # extra seconds between requests, since the host complained
    slowed: float = 0.0  # when it last did
    complaints: int = 0  # since the last success
    seconds: float | None = None  # per page, lately
    outage: Outage | None = None

    def gap(self, delay: float) -> float:
        return max(delay, self.crawl_delay, self.penalty)

    @property
    def shuts_us_out(self) -> bool:
        return self.complaints >= _MOST_COMPLAINTS

    @property
    def seems_down(self) -> bool:
        return self.outage is not None and self.outage.suspected

    def heard(self, down: bool, sent: float, waiting: int) -> None:
        """Note whether a request failed as if the host were `down`. `waiting` counts its other tasks."""
        self.outage = (self.outage or Outage()) if down else None
        if self.outage:
            self.outage.page_failed(sent, waiting, has_served=self.seconds is not None)

    def succeeded(self, pages: int, seconds: float) -> None:
        each = seconds / pages
        self.seconds = each if self.seconds is None else 0.7 * self.seconds + 0.3 * each
        self.permits += pages / self.permits / 4
        self.penalty = self.penalty * 0.95**pages if self.penalty > 0.005 else 0.0
        self.complaints = 0

    def complained(self, pause: float, sent: float, limit: int, longest: float) -> bool:
        """Slow down after a host asked for a `pause`. Tells whether our own pace may have been to blame."""
        now = time.monotonic()
        crowded = min(self.permits, limit) >= 2 or sent < self.slowed
        if sent >= self.slowed:  # requests that were already on their way say nothing new
            self.permits = max(1, min(self.permits, limit) / 2)
            self.penalty = min(max(0.02, self.penalty * 2), longest)
            self.complaints += 1
            self.slowed = now
        self.not_before = max(self.not_before, now + max(pause, self.penalty))
        return crowded


class Hosts:
    """Each host's pace, and the cookies, logins and robots.txt that a run's workers must know."""

    def __init__(self, ledger: Ledger, sites: list[str], login: str) -> None:
        """`login` is a digest of the flow's own cookies. If it changes, those that sites set are dropped."""
        self.ledger, self.login = ledger, login
        self.active = 0
        self._hosts: dict[Origin, Host] = {}
        self.facts = Facts()
        self._named = 0
        self._changed = False
        saved = ledger.get("hosts") or {"named": [], "login": login, "cookies": []}
        for origin in (*map(urls.origin, sites), *(Origin(*each) for each in saved["named"])):
            self.name(origin)
        if saved["login"] == login:
            cookies = [(url, header) for url, header in saved["cookies"]]
            logins = [(url, when) for url, when in saved.get("logins", ())]
            self.learn(Knowledge(cookies=cookies, logins=logins), None)

    def __getitem__(self, origin: Origin) -> Host:
        if origin not in self._hosts:
            self._hosts[origin] = Host()
        return self._hosts[origin]

    def name(self, origin: Origin) -> None:
        """Count a site as named by the flow, so that it may be private and gets credentials."""
        if self._named < MAX_NAMED and ("named", origin) not in self.facts.known:
            self._named += 1
            self._note(("named", origin), None, origin)

    def learn(self, news: Knowledge, worker: Worker | None) -> None:
        for origin, text in news.robots:
            self._note(("robots", origin), worker, (origin, text))
            if "delay" in text.lower():
                host = self[origin]
                host.crawl_delay = crawl_delay(text)
                host.not_before = max(host.not_before, time.monotonic() + host.crawl_delay)
        for origin in news.closing:
            self._note(("closing", origin), worker, origin)
        for url, when in news.logins:
            self._note(("logins", url), worker, (url, when))
        for token in news.tokens:
            known = self.facts.known.get(("tokens", token.url))
            if known is None or known.content.issued < token.issued:
                self._note(("tokens", token.url), worker, token)
        for url, header in news.cookies:
            name, *attributes = header.split(";")
            scope = [each for each in attributes if each.strip().lower().startswith(("path", "domain"))]
            self._note(("cookies", urls.origin(url), name.partition("=")[0], *scope), worker, (url, header))

    def save(self) -> None:
        if self._changed:
            facts = self.facts.known.items()
            kept = {kind: [tuple(fact.content) for key, fact in facts if key[0] == kind] for kind in _SAVED}
            self.ledger.put("hosts", {**kept, "login": self.login})
            self._changed = False

    def _note(self, key: tuple[Any, ...], teller: Worker | None, content: Any) -> None:
        self.facts.note(key, teller.id if teller else "", content)
        self._changed |= key[0] in _SAVED
