"""Which sites a flow names, and which of its secrets may end up in an address."""

import re
from collections.abc import Iterable
from contextlib import suppress

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.runtime.ledger import Ledger
from windrow.flow.credentials import is_opaque, url_spellings
from windrow.flow.params import spellings
from windrow.flow.values import Substituted, parts_of, texts_in
from windrow.steps.base import Predictable
from windrow.tables.frames import col

_SITE = re.compile(r"https?://[^/?#\s{}]+", re.IGNORECASE)
_NO_SITE = re.compile(r"(?!https?:)[a-z][a-z\d+]*://", re.IGNORECASE)
_LONGER_THAN_A_WORD = 12
_MOST_TOKENS = 1000  # more are the ids of records
_PASSWORD = re.compile(r"https?://[^/?#:@]*(:[^/?#]+@)", re.IGNORECASE)


def named_sites(graph: Graph) -> list[str]:
    """The sites that the flow names or trusts. Only these may be private, or get its credentials."""
    from windrow.web import urls

    sites: list[str] = []
    for node in graph.nodes.values():
        sites += node.step.trusted_sites()
        for found in filter(None, map(_SITE.match, _addresses(node))):
            with suppress(urls.BadUrl):
                sites.append(urls.normalise(found[0]))
    return list(dict.fromkeys(sites))


def fixed_site(node: Node) -> str | None:
    """The site that all of a step's requests go to, if its address says."""
    return next((found[0].lower() for found in map(_SITE.match, _addresses(node)) if found), None)


def url_secrets(graph: Graph, *, passwords: bool = True) -> dict[str, str]:
    """Each spelling of the secrets that may turn up in an address, with what to show instead."""
    options = [node.options for node in graph.nodes.values() if node.declared.address_options]
    addresses = [text for node in graph.nodes.values() for text in _addresses(node) or _undeclared(node)]
    typed = {found[1]: ":***@" for found in map(_PASSWORD.match, addresses) if found and passwords}
    # A site may put what it was sent into its links, where a short secret may also be just a word.
    echoed = {
        mark + form: mark + shown
        for form, shown in _spellings(texts_in(options)).items()
        for mark in ["=" if len(form) < _LONGER_THAN_A_WORD else ""]
    }
    return typed | echoed | _spellings(addresses)


def secrets_in_cells(graph: Graph) -> dict[str, str]:
    """`url_secrets`, and the secrets and passwords that any other step may have put in an address."""
    found: dict[str, str] = {}
    for text in texts_in([node.options for node in graph.nodes.values()]):
        before = ""
        for part in () if _NO_SITE.match(text) else parts_of(text):
            if isinstance(part, Substituted) and (shown := graph.variables.confidential.get(part.text)):
                # A short one may also be just a word, so it counts only where a value would stand.
                marks = [""] if is_opaque(part.text) else ["=", *before[-1:]]
                found |= {mark + form: mark + shown for form in url_spellings(part.text) for mark in marks}
            before = part if isinstance(part, str) else part.text
    return found | url_secrets(graph)


def _addresses(node: Node) -> list[str]:
    return list(texts_in([node.options.get(name) for name in node.declared.address_options]))


def _undeclared(node: Node) -> list[str]:
    """Options that look like addresses, in a step that does not say what it does with them."""
    return [] if isinstance(node.declared, Predictable) else list(filter(_SITE.match, texts_in(node.options)))


def _spellings(texts: Iterable[str]) -> dict[str, str]:
    parts = (part for text in texts for part in parts_of(text) if isinstance(part, Substituted))
    return {form: shown for part in parts for form, shown in spellings(part).items()}


def note_tokens(ledger: Ledger, cells: pl.DataFrame) -> None:
    """Note cells that the run sends as credentials, so that an export can leave them out."""
    noted = noted_tokens(ledger)
    if len(noted) < _MOST_TOKENS:
        found = {str(value) for column in cells for value in column.drop_nulls().unique()}
        if fresh := found.difference(noted):
            ledger.put("tokens", [*noted, *fresh])


def noted_tokens(ledger: Ledger) -> list[str]:
    return ledger.get("tokens") or []


def mask_urls(rows: pl.DataFrame, secrets: dict[str, str]) -> pl.DataFrame:
    """The rows with `url_secrets` hidden in every cell that is an address."""
    if not secrets:
        return rows
    texts = [col(name) for name, dtype in rows.schema.items() if dtype == pl.String]
    return rows.with_columns(
        pl.when(text.str.starts_with("http")).then(text.str.replace_many(secrets)).otherwise(text)
        for text in texts
    )
