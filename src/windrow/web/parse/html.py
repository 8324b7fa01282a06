"""HTML as a browser decodes and parses it. The only module that imports turbohtml."""

import codecs
import copy
import re
from contextlib import suppress
from functools import lru_cache
from html import escape

import turbohtml
from turbohtml import Document, Element, HTMLParseError, Node, Text, XPath, XPathString
from turbohtml.convert import css_to_xpath
from turbohtml.detect import detect

from windrow.flow import raised, styles

__all__ = [
    "Document",
    "Element",
    "Node",
    "Text",
    "XPath",
    "XPathString",
    "css_to_xpath",
    "decode",
    "parse",
    "parse_xml",
    "text_of",
]

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_DEFAULT_NAMESPACE = re.compile(r"""(<[^<>]*?)\sxmlns\s*=\s*(?:"[^"<]*"|'[^'<]*')""")
_TABLE_PART = re.compile(r"\s*<(?:t[rdh]|tbody|thead|tfoot|caption)[\s>]", re.IGNORECASE)
_UNSEEN = "script, style, template"
BLOCK_TAGS = frozenset(tag for tag, look in styles.LOOKS.items() if look == "block")
_NOT_PLAIN = ", ".join([*styles.LOOKS, "[hidden]", "[style]"])
# Marks for the edges of blocks and cells, and for <br>. Unicode sets these aside for a program's own use.
_BLOCK, _CELL, _BREAK = "\ufdd0", "\ufdd1", "\ufdd2"
_EDGES = re.compile(f"([{_BLOCK}{_CELL}{_BREAK}][\\s{_BLOCK}{_CELL}{_BREAK}]*)")


def parse(markup: bytes | str, content_type: str = "") -> Document:
    """Bytes are decoded by their BOM, the header's charset, the page's own, or else their content."""
    return turbohtml.parse(markup, encoding=_label(content_type), detect_encoding=True, positions=False)


def parse_located(markup: str) -> Document:
    """Slower than `parse`, and fit for `source_of`."""
    return turbohtml.parse(markup, source_locations=True)


def whole(markup: str) -> str:
    """Rows or cells cut out of a table are put back in one, since a browser ignores their tags elsewhere."""
    return f"<table>{markup}</table>" if _TABLE_PART.match(markup) else markup


def source_of(element: Element, source: str, *, outer: bool) -> str:
    """An element's markup with the source's own quotes, letter case and entities."""
    place = element.source_location
    if place is None or place.end_tag is None:
        markup = element.to_source()
        start = (
            len(f"<{element.tag}>")
            if place is None
            else place.start_tag.end_offset - place.start_tag.start_offset
        )
        return markup if outer else markup[start:].removesuffix(f"</{element.tag}>")
    if outer:
        return source[place.start_tag.start_offset : place.end_tag.end_offset]
    return source[place.start_tag.end_offset : place.end_tag.start_offset]


def spaced_text(node: Node) -> str:
    """Each piece of text, trimmed, with one space between them."""
    if isinstance(node, turbohtml.Comment):
        return node.data.strip()
    pieces: list[str] = []
    pending = list(reversed(node.children))
    while pending:
        child = pending.pop()
        if isinstance(child, Text):
            pieces.append(child.data.strip())
        elif isinstance(child, Element) and child.tag not in ("script", "style", "noscript"):
            pending += reversed(child.children)
    return " ".join(filter(None, pieces))


def parse_xml(markup: str) -> Document:
    """Entities are never expanded. Raises ValueError."""
    # So that text is found wherever it stands, and "//item" matches without a namespace.
    markup = _CDATA.sub(lambda found: escape(found[1]), markup.strip())
    try:
        return turbohtml.parse_xml(_DEFAULT_NAMESPACE.sub(r"\1", markup))
    except HTMLParseError as error:
        raise ValueError(error) from None


def decode(body: bytes, content_type: str = "") -> str:
    """The text of a response, by the same rules as `parse`."""
    label = _label(content_type)
    codec = f"whatwg-{label}" if label else detect(body).codec or "utf-8"
    return body.decode(codec).removeprefix("\ufeff")


@lru_cache(maxsize=256)
def _label(content_type: str) -> str | None:
    """The header's charset. A browser ignores one that it does not know, such as cp936."""
    if match := _CHARSET.search(content_type):
        with suppress(LookupError):
            codecs.lookup(f"whatwg-{match[1]}")
            return match[1]
    return None


def codec_of(label: str) -> str | None:
    """The Python codec in which a browser sends a form's fields, by a charset's name."""
    with suppress(LookupError):
        name = codecs.lookup(label).name
        return {"gb2312": "gbk", "iso8859-1": "cp1252"}.get(name, "utf-8" if name.startswith("utf") else name)
    return None


def all_text(node: Node) -> str:
    """Hidden text too, since a script may show it. For judging a whole page; values take `text_of`."""
    if node.select_one(f"br, {_UNSEEN}") is None:
        return node.text.strip()
    bare = copy.deepcopy(node).remove(_UNSEEN)
    for line_break in bare.select("br"):
        line_break.replace_with(Text("\n"))
    return bare.text.strip()


def text_of(node: Node) -> str:
    """What a reader sees of a node, trimmed. A hidden node that is asked for itself gives its text."""
    if node.select_one("*") is None:
        return node.text.strip()
    hidden = _hidden_by_sheets(node.closest("html"))
    if node.select_one(_NOT_PLAIN) is None and not (hidden and node.select_one(hidden)):
        return node.text.strip()
    parts = _EDGES.split(_marked_text(node, hidden))
    parts[::2] = map(str.rstrip, parts[::2])
    parts[1::2] = map(_separator, parts[1::2])
    return "".join(parts).strip()


def is_hidden(element: Element) -> bool:
    """By its own attributes or the page's <style>, whatever holds for the elements around it."""
    return _look(element, _hidden_by_sheets(element.closest("html"))) == "hidden"


@lru_cache(maxsize=2)
def _hidden_by_sheets(root: Element | None) -> str:
    sheets = root.select("style:not([media*=print], [media*='('], noscript *)") if root else []
    return styles.always_hidden("".join(sheet.text for sheet in sheets))


def _look(element: Element, hidden: str) -> str | None:
    usual, attributes = styles.LOOKS.get(element.tag), element.attrs
    if not attributes or usual == "hidden":
        return usual
    if "style" in attributes and (look := styles.look_of(element.attr("style") or "")):
        return usual if look == "inline" and usual != "block" else look
    return "hidden" if "hidden" in attributes or (hidden and element.matches(hidden)) else usual


def _marked_text(node: Node, hidden: str) -> str:
    pieces: list[str] = []
    pending: list[Node | str] = list(reversed(node.children))
    while pending:
        child = pending.pop()
        if isinstance(child, Text):
            pieces.append(child.data)
        elif isinstance(child, str):
            pieces.append(child)
        elif isinstance(child, Element) and (look := _look(child, hidden)) != "hidden":
            if look == "break":
                pieces.append(_BREAK)
            elif look in ("block", "cell"):
                pieces.append(_BLOCK if look == "block" else _CELL)
                pending.append(pieces[-1])
            elif look in ("raised", "lowered"):
                shifted = raised.shifted(child.text, look, "".join(pieces[-1:]))
                if shifted and child.text.strip() != node.text.strip():
                    pieces.append(shifted)
                    continue
            pending += reversed(child.children)
    return "".join(pieces)


def _separator(edges: str) -> str:
    if _BREAK in edges:
        return "\n" * edges.count(_BREAK)
    return "\n" if _BLOCK in edges else "\t"
