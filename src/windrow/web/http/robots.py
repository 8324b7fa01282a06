"""robots.txt."""

from protego import Protego

AGENT = "windrow"


class Rules:
    def __init__(self, text: str) -> None:
        self._parsed = Protego.parse(text) if text else None

    def allow(self, url: str) -> bool:
        return self._parsed is None or self._parsed.can_fetch(url, AGENT)


def crawl_delay(text: str) -> float:
    return Protego.parse(text).crawl_delay(AGENT) or 0.0
