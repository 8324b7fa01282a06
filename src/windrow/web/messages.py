"""What the coordinator and the workers tell each other about requests."""

import importlib
from typing import Any

from msgspec import Struct

from windrow.flow.plugins import Plugin
from windrow.web.looks import Looks
from windrow.web.splits import Filter, Progress, Span
from windrow.web.trail import Trail
from windrow.web.urls import Origin

# A template as plain data: ("typed" | "value" | "secret" | "cell", text) in order.
Parts = list[tuple[str, str]]
# How a worker makes an object: "module:class", and its arguments as plain data.
Recipe = tuple[str, list[Any]]


def make(recipe: Recipe, *first: Any) -> Any:
    module, _, name = recipe[0].partition(":")
    return getattr(importlib.import_module(module), name)(*first, *recipe[1])


class Paging(Struct):
    """Paging by a value, `{page}`, that the request's templates read."""

    first: str | int
    step: int
    cursor: str | None
    more: str | None


class Login(Struct):
    url: str
    form: dict[str, str]
    expect: str | None
    # The rest is for an API that gives a token.
    token: str | None = None  # its selector in the answer
    send: str = ""
    json: Any = None
    headers: dict[str, str] = {}


class Token(Struct, array_like=True):
    url: str  # where it was had
    value: str
    issued: float
    stale: float  # when to get another


class FetchSpec(Struct):
    """A fetching step's options, as far as workers need them."""

    url: Parts
    headers: dict[str, Parts]
    cookies: dict[str, str]
    proxies: list[str]
    timeout: float
    max_bytes: int
    robots: bool
    verify: bool
    old_tls: bool = False
    login: Login | None = None
    hooks: list[tuple[Plugin, dict[str, str]]] = []  # each with its options
    method: str = "GET"
    form: dict[str, Parts] | None = None
    form_page: Parts = []  # opened before each row's request, for the values of `form_tokens`
    form_tokens: list[str] = []
    json: Any = None  # maps and lists; a template is {"$parts": Parts}
    body: Parts | None = None
    encoding: str | None = None
    redirects: bool = True
    next: str | None = None
    paging: Paging | None = None
    max_pages: int | None = None
    split: list[Filter | Span] = []
    delay: float = 0.0  # between the requests or clicks that turning one page takes
    total: str = "auto"  # or "none", or a selector of the list's count
    expect: str | None = None
    with_text: bool = False
    streams: bool = False  # bodies go to files, and may take as long as they keep coming
    incremental: bool = False  # what an earlier run stored is skipped
    # The `Visitor` that does the tasks. It gets this spec and the worker's memory, then these arguments.
    visitor: Recipe = ("windrow.web.visitors.visitor:Visitor", [])
    at_home: bool = False  # the visitor needs the coordinator's files, so no other machine may run it
    # The rest is the engine's to fill in.
    first_hand: bool = False  # the addresses come from the user, not from a page
    hidden: dict[str, str] = {}  # secrets in URLs, and what to show instead
    reader: Recipe | None = None  # the `PageReader` of the step that follows
    compares: bool = False  # each page with its siblings
    logs_requests: bool = False
    selector_columns: list[str] = []  # the cells from which this step and its reader take selectors

    def has_lists(self) -> bool:
        """Whether each row leads to a list, which is held against the site's count."""
        return bool(self.next or self.paging or self.split) or self.total not in ("auto", "none")


class Turn(Struct, array_like=True):
    """How a pager's button, as opposed to a link, leads to the next page."""

    referer: str
    form: str | None = None  # the fields to POST, encoded
    promised: bool = False  # the pager shows a higher page number, so there is such a page
    hopeless: bool = False  # not even a browser could press it


class Task(Struct, array_like=True):
    """One page to fetch."""

    row: int
    url: str
    values: dict[str, Any] | None = None  # the cells that templates read
    number: int = 1  # its place in a pager
    recent: list[int] = []  # digests of the pager's latest pages
    attempts: int = 0
    kept: bytes | None = None  # the packed page, if it need not be fetched
    version: str | None = None  # of the page when it was last stored; "" if it never was
    holes: int = 0  # the pages in a row before it that the reader refused
    turn: Turn | None = None
    trail: Trail | None = None  # of its pager, up to the page before
    progress: Progress | None = None  # of a split search


class Visit(Struct, array_like=True):
    """What came of a task."""

    row: int
    number: int
    url: str
    record: bytes | None = None  # the packed page, on its way to the coordinator
    page: int | None = None  # its reference, once it is kept
    fetched: float = 0.0
    text: str | None = None
    rows: list[list[Any]] | None = None  # the reader's
    fault: str | None = None  # why the reader refused the page
    error: str | None = None  # why the fetch failed
    transient: bool = False  # it is worth another try
    pause: float | None = None  # the host asks us to slow down, and to wait this many seconds
    identity: int = 0  # equal for pages that a pager must not visit twice
    successor: Task | None = None
    stop: str | None = None  # why the pager ends here
    void: bool = False  # the pager had already ended: this page yields no row
    unchanged: bool = False  # since it was last stored, so it yields no row
    version: str | None = None
    links: list[str] = []  # for a crawl
    down: bool = False  # it failed as it would if its host were down
    # On a pager's last visit: its records beside the site's count, and "it is incomplete, because …".
    trail: Trail | None = None
    shortfall: str | None = None
    looks: Looks | None = None  # if the page is to be compared with its siblings


class Knowledge(Struct):
    """What one worker learns and all must know."""

    named: list[Origin] = []  # sites that the user named
    robots: list[tuple[Origin, str]] = []
    cookies: list[tuple[str, str]] = []  # the URL that set it, and the Set-Cookie header
    logins: list[tuple[str, float]] = []  # the login page, and when
    tokens: list[Token] = []  # never stored
    closing: list[Origin] = []  # sites whose pages end with </body> or </html>


class Unit(Struct):
    """Tasks for one host, to be done one at a time: a unit holds one of the host's permits."""

    tasks: list[Task]
    seconds: float  # what is not begun by then is handed back; for a knock, how long it waits
    pages: int  # likewise
    knock: str | None = None  # in place of tasks: an address, to learn whether its host answers at all


class Report(Struct):
    visits: list[Visit]
    seconds: float
    news: Knowledge
    warnings: list[str] = []
    fatal: str | None = None  # why the run cannot go on
    request_log: list[str] = []  # a line for each request, if the spec asks
