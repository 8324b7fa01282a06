"""Which sites a flow names, and which of its secrets may end up in an address."""

import re
from collections.abc import Iterable
from contextlib import suppress

import polars as pl

from windrow.engine.graph.build import Graph
from windrow.engine.runtime.ledger import Ledger
from windrow.flow.params import spellings
from windrow.flow.values import Substituted, parts_of, texts_in
from windrow.steps.registry import step_groups
from windrow.tables.frames import col

_SITE = re.compile(r"https?://[^/?#\s{}]+", re.IGNORECASE)
_LONGER_THAN_A_WORD = 12
_MOST_TOKENS = 1000  # more are the ids of records
_PASSWORD = re.compile(r"https?://[^/?#:@]*(:[^/?#]+@)", re.IGNORECASE)


def named_sites(graph: Graph) -> list[str]:
    """The sites in the addresses of web steps, as URLs, and those listed under `trust`."""
    from windrow.web import urls

    sites: list[str] = []
    for node in graph.nodes.values():
        sites += getattr(node.step, "trust", None) or ()
        if login := getattr(node.step, "login", None):
            sites.append(urls.normalise(login.url))
        written = (
            [node.options.get("urls"), node.options.get("url")]
            if step_groups().get(node.name) == "web"
            else []
        )
        for found in filter(None, map(_SITE.match, texts_in(written))):
            with suppress(urls.BadUrl):
                sites.append(urls.normalise(found[0]))
    return list(dict.fromkeys(sites))


def url_secrets(graph: Graph, *, passwords: bool = True) -> dict[str, str]:
    """How secrets in the options of web steps are spelt, each with what to show instead."""
    options = [node.options for node in graph.nodes.values() if step_groups().get(node.name) == "web"]
    addresses = list(texts_in([each.get(name) for each in options for name in ("url", "urls")]))
    typed = {found[1]: ":***@" for found in map(_PASSWORD.match, addresses) if found and passwords}
    # A site may put what it was sent into its links, where a short secret may also be just a word.
    echoed = {
        mark + form: mark + shown
        for form, shown in _spellings(texts_in(options)).items()
        for mark in ["=" if len(form) < _LONGER_THAN_A_WORD else ""]
    }
    return typed | echoed | _spellings(addresses)


def _spellings(texts: Iterable[str]) -> dict[str, str]:
    parts = (part for text in texts for part in parts_of(text) if isinstance(part, Substituted))
    return {form: shown for part in parts for form, shown in spellings(part).items()}


def note_tokens(ledger: Ledger, cells: pl.DataFrame) -> None:
    """Credentials that the run itself fetched or read, so that an export can leave them out."""
    noted = noted_tokens(ledger)
    if len(noted) < _MOST_TOKENS:
        found = {str(value) for column in cells for value in column.drop_nulls().unique()}
        if fresh := found.difference(noted):
            ledger.put("tokens", [*noted, *fresh])


def noted_tokens(ledger: Ledger) -> list[str]:
    return ledger.get("tokens") or []


def mask_urls(rows: pl.DataFrame, secrets: dict[str, str]) -> pl.DataFrame:
    """Rows fit to leave Windrow: with no secret in an address."""
    if not secrets:
        return rows
    texts = [col(name) for name, dtype in rows.schema.items() if dtype == pl.String]
    return rows.with_columns(
        pl.when(text.str.starts_with("http")).then(text.str.replace_many(secrets)).otherwise(text)
        for text in texts
    )
