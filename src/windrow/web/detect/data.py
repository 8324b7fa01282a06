"""Lists in JSON: in a response, or in a page's scripts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from windrow.flow import json_text
from windrow.web.detect.blocks import is_lasting
from windrow.web.detect.json_fields import json_fields, leaves_of, path_step
from windrow.web.detect.listing import Listing
from windrow.web.pages import Page
from windrow.web.parse.html import Element

_DEEPEST = 12
_SAMPLE = 200
_ASSIGNED = re.compile(r"([\w$.]{3,60})\s*=\s*(?:[\[{]|JSON\.parse)")
_LIST_KEY = re.compile(r"(?:items|list|data|results?|rows|records|hits|edges|element)\[\*\]$", re.IGNORECASE)
_SIDE_KEY = re.compile(r"menu|nav|facet|filter|breadcrumb|banner|categories|columns|options", re.IGNORECASE)


@dataclass(frozen=True)
class Embedded:
    """JSON that a page carries in a script."""

    selector: str
    data: Any
    linked_data: bool  # JSON-LD


def find_embedded(page: Page) -> list[Embedded]:
    """JSON-LD, JSON scripts, and scripts that hold one literal, as in `window.state = {...}`."""
    found = []
    scripts = page.document.select("script")
    for number, script in enumerate(scripts, 1):
        kind, code = (script.attr("type") or "").lower(), script.text
        if "json" not in kind and not _ASSIGNED.search(code[:300]):
            continue
        try:
            data = json_text.parse(code)
        except ValueError:
            continue
        if data and isinstance(data, dict | list):
            selector = _script_selector(script, data, scripts) or f"(//script)[{number}]"
            found.append(Embedded(selector, data, "ld+json" in kind))
    return found


def _script_selector(script: Element, data: Any, scripts: list[Element]) -> str | None:
    if (id_ := script.attr("id")) and is_lasting(id_):
        return f"script#{id_}"
    assigned = _ASSIGNED.search(script.text[:300])
    mark = assigned[1] if assigned else data.get("@type") if isinstance(data, dict) else None
    plain = isinstance(mark, str) and re.fullmatch(r"[\w$.]+", mark)
    if plain and next((each for each in scripts if str(mark) in each.text), None) == script:
        return f'//script[contains(., "{mark}")]'
    kind = script.attr("type") or ""
    if (
        re.fullmatch(r"[\w/+]+", kind)
        and next(each for each in scripts if each.attr("type") == kind) == script
    ):
        return f'script[type="{kind}"]'
    return None


def find_json_lists(page: Page) -> list[Listing]:
    """The lists in a JSON response, the likeliest first."""
    return [listing.on(page) for listing in _lists(page.data)]


def find_embedded_lists(page: Page) -> list[Listing]:
    """The lists in an HTML page's scripts, the likeliest first."""
    found = [replace(one, script=each.selector) for each in find_embedded(page) for one in _lists(each.data)]
    return [listing.on(page) for listing in sorted(found, key=lambda listing: -listing.score)[:10]]


def json_record(page: Page) -> Listing | None:
    """A JSON response as one row."""
    fields = json_fields([page.data])
    return (
        Listing(None, fields, known=[*fields.values()]).on(page)
        if fields and isinstance(page.data, dict)
        else None
    )


def _lists(data: Any) -> list[Listing]:
    arrays: dict[str, list[Any]] = defaultdict(list)
    for path, items in _arrays(data, "$", 0):
        arrays[path] += items
    found = []
    for path, items in arrays.items():
        sample = items[:: len(items) // _SAMPLE + 1]
        fields = json_fields(items)
        nested = path.count("[*]") + path.count(".*") - 1
        texts = {str(value)[:80] for item in sample for _, _, value in leaves_of(item)}
        fullness = min(sum(map(len, texts)) / len(sample), 500) ** 0.5
        score = len(items) ** 0.65 * fullness * min(len(fields), 6) * 0.1**nested
        score *= 2 if _LIST_KEY.search(path) else 1
        if fields:
            link = next((name for name in fields if re.search(r"(?:^|_)(?:url|link|href)$", name)), None)
            marginal = bool(_SIDE_KEY.search(path))
            score *= 0.2 if marginal else 1
            found.append(
                Listing(path, fields, link, score=score, marginal=marginal, known=[*fields.values()])
            )
    return sorted(found, key=lambda listing: -listing.score)[:10]


def _arrays(node: Any, path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if depth > _DEEPEST:
        return
    if isinstance(node, list) and node:
        if not depth or isinstance(node[0], dict | list):
            yield f"{path}[*]", node
        for item in node[:_SAMPLE]:
            yield from _arrays(item, f"{path}[*]", depth + 1)
    elif isinstance(node, dict):
        values = list(node.values())
        # Records keyed by their ids.
        if len(values) > 2 and all(
            isinstance(each, dict) and each.keys() == values[0].keys() for each in values
        ):
            yield f"{path}.*", values
        else:
            for key, value in node.items():
                yield from _arrays(value, path + path_step(key), depth + 1)
