"""The credentials that travel in a run's rows: tokens that it fetched, and passwords from its input.

They are noted as soon as a step emits them, so that they can be hidden wherever they go next. A fetched
token is known by the request that gave it, so a retry can get a fresh one and still find its kept pages.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote, unquote

import polars as pl
from msgspec import Struct, convert, structs

from windrow.engine.graph.build import Graph, Node
from windrow.engine.runtime.ledger import Ledger
from windrow.errors import WindrowError
from windrow.flow.credentials import HIDDEN_VALUE, SHORTEST_HIDDEN, is_opaque, url_spellings
from windrow.tables import frames
from windrow.web.pages import PageStore

MOST_TOKENS = 5000  # beyond which the oldest are forgotten
_FACT = "tokens_in_rows"
_URL_VALUE = re.compile(r"(?<==)[^&#]+|[^/?&=#]+")


class Token(Struct):
    alias: str  # stands for it in a request's key; the same for a fresh token from the same request
    column: str
    own: bool = False  # it is from the user's input, so a sink may store it
    origin: str | None = None  # the request whose page gave it and no other
    failed: bool = False  # a row that held it failed
    inherited: bool = False  # from the run that is being redone, and not met again so far


class _Saved(Struct):
    known: dict[str, Token] = {}
    makers: dict[str, str] = {}


class Tokens:
    def __init__(self, graph: Graph, ledger: Ledger, pages: PageStore, earlier: Ledger | None) -> None:
        """`earlier` is the ledger of the run that is being redone, whose kept pages hold its tokens."""
        self.graph, self.ledger, self.pages = graph, ledger, pages
        self._carriers = _carriers(graph)
        self.known: dict[str, Token] = {}  # by value, oldest first
        self.spellings: dict[str, Token] = {}  # the forms in which they can be told from other text
        self._current: dict[str, str] = {}  # by alias, the value that this run has met
        graph.variables.tokens = self.spellings
        before = convert((earlier and earlier.get(_FACT)) or {}, _Saved).known
        self.expired = _worth_renewing(list(before.values()))
        saved = convert(ledger.get(_FACT) or {}, _Saved)
        self._makers = saved.makers  # by column, the first step that emitted it
        inherited = {
            value: structs.replace(each, inherited=True, failed=False) for value, each in before.items()
        }
        for value, token in (saved.known or inherited).items():
            self._add(value, token)
        self._changed = bool(self.known)

    def note(self, node: Node, rows: pl.DataFrame, *, failed: bool = False) -> None:
        """Note the credentials in rows that leave a step."""
        for column, certain in self._carriers.get(node.id, {}).items():
            if column not in rows.columns:
                continue
            pages = [name for name in rows.columns if name.startswith(frames.PAGE)]
            cells = rows.select(
                frames.as_text(frames.col(column), rows.schema[column]).alias("value"), *pages
            )
            cells = cells.drop_nulls("value").unique(maintain_order=True)
            if cells.height and not failed and self._makes(node, column):
                self._note_made(node, column, cells, certain=certain)
            for value in cells["value"].unique(maintain_order=True).tail(MOST_TOKENS):
                if certain and value not in self.known:
                    self._add(value, Token(digest(value), column, self._is_own(column, value)))
                if failed and value in self.known:
                    self.known[value].failed = self._changed = True

    def alias(self, value: str) -> str:
        return self.known[value].alias if value in self.known else value

    def in_url(self, url: str, change: Callable[[Token], str | None]) -> str:
        """The address with each token in it replaced by what `change` gives, unless that is None."""

        def changed(found: re.Match[str]) -> str:
            token = self.known.get(value := unquote(found[0]))
            return (token and is_opaque(value) and change(token)) or found[0]

        return _URL_VALUE.sub(changed, url) if self.known else url

    def renewed(self, url: str) -> str:
        """An address from a kept page, with the fresh tokens in place of those that the site put in it."""
        return self.in_url(
            url, lambda old: quote(self._current.get(old.alias, ""), safe="") if old.inherited else None
        )

    def save(self) -> None:
        if self._changed:
            self.ledger.put(_FACT, _Saved(self.known, self._makers))
            self._changed = False

    def _makes(self, node: Node, column: str) -> bool:
        if column not in self._makers:
            self._makers[column], self._changed = node.id, True
        return self._makers[column] == node.id or (
            node.step.reads_pages and node.step.may_change_column(column)
        )

    def _note_made(self, node: Node, column: str, cells: pl.DataFrame, *, certain: bool) -> None:
        """Note the values that a page gave one at a time. One of many is a record's, if its name allows."""
        alone: dict[str, int] = {}
        for name in cells.columns[1:]:
            pairs = cells.select("value", name).drop_nulls().unique(maintain_order=True)
            for value, page in pairs.filter(pl.col(name).is_unique()).iter_rows():
                is_new = value not in alone and (value not in self.known or self.known[value].inherited)
                if is_new and (certain or is_opaque(value)) and self._is_on_page(value, page):
                    alone[value] = page
        origins = self.ledger.requests_of_pages(list(alone.values())) if alone else {}
        for value, page in alone.items():
            origin = origins.get(page)
            self._add(value, Token(digest(f"{column} {origin}" if origin else value), column, origin=origin))
        secrets = self.graph.variables.confidential
        for value in cells["value"].filter(cells["value"].is_in(list(secrets))).unique():
            self._add(value, Token(digest(secrets[value]), column))

    def _is_on_page(self, value: str, page: int) -> bool:
        """By its longest run of letters and digits, which no escaping changes."""
        with suppress(WindrowError):
            return max(re.findall(r"[^\W_]+", value), key=len, default=value) in self.pages.page(page).text
        return False

    def _is_own(self, column: str, value: str) -> bool:
        maker = self.graph.nodes.get(self._makers.get(column, ""))
        fetched = maker and any(each.step.makes_requests for each in (*self.graph.ancestors(maker), maker))
        return not fetched and value not in self.graph.variables.confidential

    def _add(self, value: str, token: Token) -> None:
        self.known.pop(value, None)
        self.known[value], self._changed = token, True
        self.spellings.update(dict.fromkeys(_spellings(value), token))
        if not token.inherited:
            self._current[token.alias] = value
        if len(self.known) > MOST_TOKENS:
            oldest = next(iter(self.known))
            self._current.pop(self.known.pop(oldest).alias, None)
            for form in _spellings(oldest):
                self.spellings.pop(form, None)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _spellings(value: str) -> list[str]:
    """A value that may also be just a word counts only after "=". "Bearer x" counts by its parts too."""
    if len(value) < SHORTEST_HIDDEN or value == HIDDEN_VALUE:
        return []
    parts = [part for part in re.split(r"[\s;]+(?:[\w-]+=)?", value) if is_opaque(part)]
    forms = [form for part in parts for form in url_spellings(part)]
    return [*forms, *(form if value in parts else f"={form}" for form in url_spellings(value))]


def _carriers(graph: Graph) -> dict[str, dict[str, bool]]:
    """By step, the columns that it or a later step sends as credentials, and whether that is certain."""
    carriers: dict[str, dict[str, bool]] = {}
    for node in graph.nodes.values():
        for column, certain in node.step.token_columns().items():
            for each in (*graph.ancestors(node), node):
                columns = carriers.setdefault(each.id, {})
                columns[column] = certain or columns.get(column, False)
    return carriers


def _worth_renewing(tokens: list[Token]) -> set[str]:
    """The requests to send again for their tokens: a column's only one, and those of failed rows."""
    origins = Counter(column for column, _ in {(each.column, each.origin) for each in tokens if each.origin})
    return {each.origin for each in tokens if each.origin and (each.failed or origins[each.column] == 1)}
