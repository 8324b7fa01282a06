"""What the coordinator and a spider's processes tell each other.

Requests, cookies and state are pickles of the project's own classes, so only those processes open them.
"""

from typing import Any, BinaryIO, Literal, TypeVar

from msgspec import Struct, msgpack

from windrow.engine.workers import wire

# What to do with the spider's `start`. Its first output shows that any setting up before it has been done.
StartMode = Literal["all", "first", "none"]
# Each cookie's jar, domain, path and name as one key, and a pickle that sets or removes it.
CookieChanges = dict[bytes, bytes]

Body = TypeVar("Body")


class Message(Struct, array_like=True, tag=True):
    pass


class Wanted(Struct, array_like=True):
    """A request that the spider made."""

    url: str
    key: bytes  # its fingerprint
    once: bool  # it is dropped if that key has been seen
    priority: int
    newest_first: bool  # among those of its priority
    data: bytes


class Items(Struct, array_like=True):
    count: int
    rows: bytes  # a pickled list of dicts with plain values
    originals: bytes  # for the project's feeds: each item's own pickle, one after another


class Outcome(Struct, array_like=True):
    """All that came of one request. It is committed whole or not at all."""

    id: int  # of the request in the queue; 0 for what the spider made without one
    items: Items | None = None
    requests: list[Wanted] = []
    successor: Wanted | None = None  # the redirect or further try that takes its place
    failures: list[tuple[str, str]] = []  # each an address and a cause
    counts: dict[str, int] = {}  # by the names in `counters`
    start_key: bytes | None = None  # for an output of `start`, which a resumed run must know again
    closes: bool = False  # its callback raised CloseSpider


# To a spider's process.


class Launch(Message):
    project: str
    spider: str
    args: dict[str, str]
    settings: dict[str, Any]
    log: str
    index: int  # the first process alone runs `start`, takes seeds and writes feeds
    processes: int
    looking: bool  # a preview or a plan, which must store nothing
    endless: bool
    continued: bool  # an earlier process has done part of the crawl
    start: StartMode
    state: bytes | None
    cookies: CookieChanges
    seeds: tuple[str, str, int] | None  # the reader, run and position of a `Taker`; None to take none


class Lease(Message):
    requests: list[tuple[int, int, int, bytes]]  # each with its id, priority, rank and data


class Cookies(Message):
    changes: CookieChanges


class Drained(Message):
    """No request is left anywhere, and the process's first so many reports are committed."""

    reports: int


class Permit(Message):
    number: int


class Close(Message):
    reason: str
    at_once: bool = False


class Feeds(Message):
    path: str | None  # a file of the items to export; None to leave the feeds alone


Order = Launch | Lease | Cookies | Drained | Permit | Close | Feeds


# From it.


class Opened(Message):
    window: int  # how many requests it wants to have at a time
    limits: dict[str, int]  # CLOSESPIDER_ITEMCOUNT and _PAGECOUNT, by the reason that they close with
    has_feeds: bool
    own_filter: str | None  # the name of a duplicate filter whose memory the ledger does not hold


class Report(Message):
    outcomes: list[Outcome]
    state: bytes | None  # if it has changed
    cookies: CookieChanges
    start_ended: bool
    seeds: int
    closing: tuple[str, bool] | None  # the reason, and whether it is an error


class Ask(Message):
    """For the right to send a request to a host."""

    number: int
    host: str
    delay: float
    concurrency: int


class Release(Message):
    host: str


class Remark(Message):
    text: str


class Closed(Message):
    pass


class Crash(Message):
    cause: str


News = Opened | Report | Ask | Release | Remark | Closed | Crash


def send(stream: BinaryIO, message: Message) -> None:
    wire.send(stream, wire.NEWS, 0, msgpack.encode(message))


def receive(stream: BinaryIO, decoder: "msgpack.Decoder[Body]") -> Body | None:
    """None once the other side is gone."""
    message = wire.receive(stream)
    return None if message is None else decoder.decode(message[2])
