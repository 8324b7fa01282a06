"""Labels each row with the site that it began at, in a flow that may visit several."""

import re
from typing import Any

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.sites import fixed_site
from windrow.engine.history.machine import short_digest
from windrow.engine.runtime.ledger import Ledger
from windrow.flow.template import Template
from windrow.tables.frames import SITE, col

MOST_SITES = 5000
_SITES = "sites"
_ADDRESS = re.compile(r"\s*(?:\w+://)?(?:[^/?#]*@)?([^/?#]*)([^#]*)")


def selector_columns(graph: Graph) -> list[str]:
    """The columns from which any step takes selectors."""
    return list(dict.fromkeys(name for node in graph.nodes.values() for name in node.step.selector_columns()))


def labelling_steps(graph: Graph) -> dict[str, bool]:
    """The steps at which rows get their sites, each with whether a site is an address, or only a host."""
    columns, found = set(selector_columns(graph)), dict[str, bool]()
    for node in (node for node in graph.nodes.values() if node.step.makes_requests):
        above = graph.ancestors(node)
        first_hand = not any(each.step.makes_requests for each in above)
        if any(each.id in found for each in above):
            continue
        if columns and (node.given[0].open or columns.intersection(node.given[0].names)):
            found[node.id] = first_hand
        elif not columns and first_hand and not fixed_site(node):
            found[node.id] = False
    return found


def labelled_sites(ledger: Ledger) -> dict[str, str]:
    """The sites that the run has met, in order, each with a digest of its selectors."""
    return ledger.get(_SITES) or {}


def label_of(url: str, *, whole: bool) -> str:
    host, rest = _ADDRESS.match(url).groups()  # type: ignore[union-attr]
    return host.lower() + (rest.strip().removesuffix("/") if whole else "")


class SiteLabeller:
    def __init__(self, graph: Graph, node: Node, url: Template, ledger: Ledger, *, by_address: bool) -> None:
        self.url, self.ledger, self.by_address = url, ledger, by_address
        self.redact, self.selector_columns = graph.variables.redact, selector_columns(graph)
        self.tokens = node.step.token_columns()
        self.known = labelled_sites(ledger)

    def label(self, rows: pl.DataFrame) -> pl.DataFrame:
        wanted = dict.fromkeys([*self.url.columns, *self.selector_columns])
        read = rows.select(col(name) for name in wanted if name in rows.columns and name not in self.tokens)
        count = len(self.known)
        labels = [self._label(cells) for cells in read.to_dicts() or [{}] * rows.height]
        if len(self.known) > count:
            self.known = labelled_sites(self.ledger) | self.known  # another branch may have added some
            self.ledger.put(_SITES, self.known)
        return rows.with_columns(pl.Series(SITE, labels, pl.String))

    def _label(self, cells: dict[str, Any]) -> str | None:
        url = self.url.render(dict.fromkeys(self.url.columns) | cells)  # a pager's {page} is no cell
        label = label_of(url, whole=self.by_address)
        if label in self.known:
            return label
        label = self.redact(label)
        if not label or (label not in self.known and len(self.known) >= MOST_SITES):
            return None
        self.known.setdefault(label, short_digest(repr([cells.get(name) for name in self.selector_columns])))
        return label
