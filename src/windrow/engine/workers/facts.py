"""What a run has learned about its sites, kept so that each worker is told only what is new to it."""

from typing import Any

from msgspec import Struct, msgpack

# It begins with the name of the field of `web.messages.Knowledge` that the fact belongs in.
Key = tuple[Any, ...]


class Fact(Struct, array_like=True):
    number: int  # in order of arrival, from 1
    teller: str  # the id of the worker process that learned it, if one did
    content: Any


class Facts:
    """A later fact replaces an earlier one of the same key."""

    def __init__(self) -> None:
        self.known: dict[Key, Fact] = {}
        self.count = 0

    def note(self, key: Key, teller: str, content: Any) -> None:
        self.copy({key: Fact(self.count + 1, teller, content)})

    def copy(self, facts: dict[Key, Fact]) -> None:
        """Add what `after` gave elsewhere, leaving out what is here already."""
        for key, fact in facts.items():
            if fact.number > self.count:
                self.known.pop(key, None)
                self.known[key], self.count = fact, fact.number

    def after(self, number: int) -> dict[Key, Fact]:
        """The facts that came later than that one, oldest first."""
        fresh = []
        for key, fact in reversed(self.known.items()):
            if fact.number <= number:
                break
            fresh.append((key, fact))
        return dict(reversed(fresh))

    def news(self, number: int, listener: str) -> bytes:
        """The later facts as a packed `Knowledge`, without those that the listener itself told."""
        news: dict[str, list[Any]] = {}
        for key, fact in self.after(number).items():
            if fact.teller != listener:
                news.setdefault(key[0], []).append(fact.content)
        return msgpack.encode(news)
