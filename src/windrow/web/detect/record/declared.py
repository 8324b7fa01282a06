"""What a page declares about its subject, in JSON-LD, microdata or Open Graph."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from windrow.flow import json_text
from windrow.web.detect.record.content import Value
from windrow.web.parse.html import Document, Element, parse, text_of

Item = dict[str, Any]

# Types that describe the site, the page or a part of it.
_NO_SUBJECT = re.compile(
    r"Web(?:Site|Page\w*)|WP\w+|\w+Page|\w*List(?:Item)?|Breadcrumb|\w+Action|(?:Image|Video)Object|Blog|Thing"
    r"|SiteNavigationElement|Comment|UserComments|Review|\w*Rating|\w*Offer|Brand|PostalAddress|ContactPoint"
    r"|Question|Answer|DiscussionForumPosting|CreativeWork|"
)
# Those that a site puts on each of its pages, for its owner or its writers.
_OWNER = re.compile(r"\w*(?:Organization|Business|Store)|Corporation|Person|Restaurant|\w*Application")
_WRITING = re.compile(r"\w*Article|BlogPosting")
_NOT_ITS_OWN = frozenset(
    {"review", "reviews", "comment", "isRelatedTo", "isSimilarTo", "potentialAction", "mainEntityOfPage"}
    | {
        "isPartOf",
        "breadcrumb",
        "itemListElement",
        "hasVariant",
        "video",
        "logo",
        "sameAs",
        "url",
        "articleBody",
    }
)
# Their properties are the subject's own: an offer's price is the product's.
_PARTS = frozenset({"offers", "priceSpecification", "aggregateRating", "nutrition"})
_RENAMED = {"lowPrice": "price", "priceCurrency": "currency", "ratingValue": "rating", "headline": "name"}
_META = {
    "price": ("product:price:amount", "og:price:amount"),
    "currency": ("product:price:currency", "og:price:currency"),
    "brand": ("product:brand", "og:brand"),
    "sku": ("product:retailer_item_id",),
    "author": ("author", "og:novel:author", "book:author"),
    "isbn": ("book:isbn",),
    "image": ("og:image",),
}
_DEEPEST = 4


@dataclass
class Declared:
    kind: str = ""  # "thing", "article", or "" if the page does not say that it is about one
    values: dict[str, Value] = field(default_factory=dict)


def find_declared(document: Document, titles: list[str]) -> Declared:
    """`titles` are the page's headline and the like, which tell its subject from the things it suggests."""
    linked = list(_linked_items(document))
    by_id = {item["@id"]: item for item in linked if isinstance(item.get("@id"), str)}
    scopes = document.select("[itemscope]:is(:not([itemprop]), [itemprop^=mainEntity], :not([itemscope] *))")
    subjects = [*_subjects(linked, titles), *_subjects(list(map(_microdata, scopes[:200])), titles)]
    subjects.sort(key=lambda item: bool(_WRITING.fullmatch(_type(item))))
    declared = Declared()
    for item in subjects:
        declared.kind = declared.kind or ("article" if _WRITING.fullmatch(_type(item)) else "thing")
        for name, text in _properties(item, by_id, "", 0):
            declared.values.setdefault(name, Value(text, is_address=name == "image"))
    metas = {
        (each.attr("property") or each.attr("name") or "").lower(): (each.attr("content") or "").strip()
        for each in reversed(document.select("meta[content]"))
    }
    if re.search(r"(?:product(?:\.item)?|book|novel|movie)$", metas.get("og:type", "")):
        declared.kind = "thing"
    for name, keys in _META.items() if declared.kind else ():
        if content := next(filter(None, map(metas.get, keys)), None):
            declared.values.setdefault(name, Value(content, is_address=name == "image"))
    return declared


def _linked_items(document: Document) -> Iterator[Item]:
    for script in document.select('script[type*="ld+json" i]'):
        with suppress(ValueError):
            for top in _objects(json_text.parse(script.text)):
                for item in (top, *_objects(top.get("@graph"))):
                    yield from (item, *_objects(item.get("mainEntity")))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: Any) -> list[Item]:
    return [each for each in _listed(value) if isinstance(each, dict)]


def _type(item: Item) -> str:
    return str(next(iter(_listed(item.get("@type") or "")), "")).rstrip("/").rpartition("/")[2]


def _microdata(scope: Element, depth: int = 0) -> Item:
    item: Item = {"@type": scope.attr("itemtype")}
    for element in scope.select("[itemprop]") if depth < _DEEPEST else ():
        if isinstance(parent := element.parent, Element) and parent.closest("[itemscope]") == scope:
            for name in set((element.attr("itemprop") or "").split()) - _NOT_ITS_OWN:
                item.setdefault(name, []).append(_property(element, depth))
    # The same property twice is mostly the same value, once for each size of screen.
    return {name: each[:1] if name in ("name", "price", "sku") else each for name, each in item.items()}


def _property(element: Element, depth: int) -> Any:
    if element.attr("itemscope") is not None:
        return _microdata(element, depth + 1)
    source = {"img": "src", "link": "href", "time": "datetime", "data": "value"}.get(element.tag, "content")
    return element.attr("content") or element.attr(source) or text_of(element)


def _subjects(items: list[Item], titles: list[str]) -> Iterator[Item]:
    """Of each type, the item that the page is named after, or else the only one."""
    kinds: dict[str, list[Item]] = {}
    for item in items:
        kinds.setdefault(_type(item), []).append(item)
    for kind, alike in kinds.items():
        if _NO_SUBJECT.fullmatch(kind):
            continue
        names = [_plain(_text(each.get("name") or each.get("headline"), {})) for each in alike]
        if _OWNER.fullmatch(kind):
            yield from [
                each for each, name in zip(alike, names, strict=True) if name == _plain(titles[0]) != ""
            ][:1]
        elif len(set(names)) == 1:
            yield from alike[:3]
        else:
            named = (each for each, name in zip(alike, names, strict=True) if name and _echoes(name, titles))
            yield from [max(named, key=len, default={})][
                : any(name and _echoes(name, titles) for name in names)
            ]


def _plain(text: str) -> str:
    return re.sub(r"\W+", "", text).casefold()


def _echoes(name: str, titles: list[str]) -> bool:
    return any(name in title and 2 * len(name) > len(title) for title in map(_plain, titles))


def _properties(item: Item, by_id: dict[str, Item], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in item.items():
        if key.startswith("@") or key in _NOT_ITS_OWN or depth > _DEEPEST:
            continue
        name, objects = prefix + _RENAMED.get(key, key), _objects(value)
        if key == "additionalProperty":
            pairs = ((_text(each.get("name"), {}), _text(each.get("value"), {})) for each in objects)
            yield from (pair for pair in pairs if all(pair))
        elif key in _PARTS and objects:
            yield from (
                pair for pair in _properties(objects[0], by_id, prefix, depth + 1) if pair[0] != "name"
            )
        elif key == "image":
            first = next(iter(_listed(value)), None)
            first = by_id.get(str(first.get("@id")), first) if isinstance(first, dict) else {"url": first}
            yield from ((name, text) for text in [_text(first.get("url"), {})] if text)
        elif text := _text(value, by_id):
            yield name, text
        elif objects:
            yield from _properties(objects[0], by_id, f"{name}_", depth + 1)


def _text(value: Any, by_id: dict[str, Item], depth: int = 0) -> str:
    """A list has a line for each item, and an object is known by its text or its name."""
    if value is None or depth > _DEEPEST:
        return ""
    if isinstance(value, list):
        return "\n".join(dict.fromkeys(filter(None, (_text(each, by_id, depth + 1) for each in value))))
    if isinstance(value, dict):
        item = by_id.get(str(value.get("@id")), {}) | value
        return _text(item.get("itemListElement") or item.get("text") or item.get("name"), by_id, depth + 1)
    text = html.unescape(str(value).lower() if isinstance(value, bool) else str(value))
    text = text_of(parse(text)) if re.search(r"</\w+>|<br", text) else text.strip()
    return re.sub(r"^https?://schema\.org/", "", text)
