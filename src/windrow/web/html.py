"""HTML as a browser decodes and parses it. The only module that imports turbohtml."""

import codecs
import re
from contextlib import suppress
from html import escape

import turbohtml
from turbohtml import Document, Element, HTMLParseError, Node, Text, XPath
from turbohtml.convert import css_to_xpath
from turbohtml.detect import detect

__all__ = [
    "Document",
    "Element",
    "Node",
    "Text",
    "XPath",
    "css_to_xpath",
    "decode",
    "parse",
    "parse_xml",
    "text_of",
]

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_DEFAULT_NAMESPACE = re.compile(r"""(<[^<>]*?)\sxmlns\s*=\s*(?:"[^"<]*"|'[^'<]*')""")
_UNSEEN = "script, style, template"


def parse(markup: bytes | str, content_type: str = "") -> Document:
    """Bytes are decoded by their BOM, the header's charset, the page's own, or else their content."""
    return turbohtml.parse(markup, encoding=_label(content_type), detect_encoding=True, positions=False)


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


def _label(content_type: str) -> str | None:
    """The header's charset. A browser ignores one that it does not know, such as cp936."""
    if match := _CHARSET.search(content_type):
        with suppress(LookupError):
            codecs.lookup(f"whatwg-{match[1]}")
            return match[1]
    return None


def text_of(node: Node) -> str:
    """What a reader sees of a node, trimmed: no scripts or styles inside it, and a line break for <br>."""
    if node.select_one(f"br, {_UNSEEN}") is None:
        return node.text.strip()
    pieces: list[str] = []
    pending = list(reversed(node.children))
    while pending:
        child = pending.pop()
        if isinstance(child, Text):
            pieces.append(child.data)
        elif isinstance(child, Element) and child.tag == "br":
            pieces.append("\n")
        elif isinstance(child, Element) and not child.matches(_UNSEEN):
            pending += reversed(child.children)
    return "".join(pieces).strip()
