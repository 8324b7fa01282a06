"""Prices behind a rate limit: whoever asks too often gets a 429 with Retry-After."""

import threading
import time
from collections import defaultdict, deque

from windrow.practice.pages import Reply, Request, Route, page
from windrow.practice.products import product

COUNT = 12
PER_SECOND = 5

_lock = threading.Lock()
# By address, since one process may serve the site several times.
_served: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=PER_SECOND))


def _admit(request: Request) -> bool:
    with _lock:
        times, now = _served[request.site], time.monotonic()
        if len(times) == PER_SECOND and now - times[0] < 1:
            return False
        times.append(now)
        return True


def _index(request: Request) -> Reply:
    links = (f'<li><a href="{n}">{product(n)["name"]}</a></li>' for n in range(1, COUNT + 1))
    return page("今日报价", f'<ul class="quotes">{"".join(links)}</ul>')


def _quote(request: Request, text: str) -> Reply | None:
    if not 1 <= int(text) <= COUNT:
        return None
    if not _admit(request):
        refusal = page("429", "<p>请求过于频繁。Too many requests.</p>", status=429)
        refusal.headers["Retry-After"] = "1"
        return refusal
    found = product(int(text))
    return page(found["name"], f'<p class="price">{found["price"]}</p>')


ENTRANCES = [("/quotes/", f"限速：每秒 {PER_SECOND} 次 · a rate limit")]
ROUTES: list[Route] = [("/quotes/", _index), (r"/quotes/(\d{1,9})", _quote)]
