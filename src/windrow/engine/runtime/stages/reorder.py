"""Fetched pages arrive in any order and leave in source order. Those that wait go to the ledger."""

from collections.abc import Iterator
from operator import attrgetter

from msgspec import msgpack

from windrow.engine.runtime.ledger import Ledger
from windrow.web.messages import Visit

_POSITION = attrgetter("row", "number")
_DECODER = msgpack.Decoder(Visit)
_MOST_AT_ONCE = 5000


class Reorder:
    def __init__(self, step: str, ledger: Ledger) -> None:
        self.step, self.ledger = step, ledger
        self._fresh: list[Visit] = []
        self._stored = sum(1 for _ in ledger.visits(step))

    def __len__(self) -> int:
        return len(self._fresh) + self._stored

    def stored(self) -> Iterator[Visit]:
        return map(_DECODER.decode, self.ledger.visits(self.step))

    def add(self, visit: Visit) -> None:
        self._fresh.append(visit)

    def take(self, last_row: int) -> list[Visit]:
        """The earliest visits up to that row, in order; call again for more."""
        stored = []
        if self._stored:
            stored = [
                _DECODER.decode(data) for data in self.ledger.visits(self.step, last_row, _MOST_AT_ONCE)
            ]
        if stored:
            self.ledger.drop_visits(self.step, *_POSITION(stored[-1]))
            self._stored -= len(stored)
        bound = _POSITION(stored[-1]) if len(stored) == _MOST_AT_ONCE else (last_row + 1, 0)
        ready = [visit for visit in self._fresh if _POSITION(visit) < bound]
        if ready:
            self._fresh = [visit for visit in self._fresh if _POSITION(visit) >= bound]
        return sorted(stored + ready, key=_POSITION)

    def save(self) -> None:
        self.ledger.put_visits(
            self.step, ((each.row, each.number, msgpack.encode(each)) for each in self._fresh)
        )
        self._stored += len(self._fresh)
        self._fresh = []
