"""The visible elements of a page, measured once so that detection can compare them cheaply."""

import re
from collections.abc import Iterator
from functools import lru_cache

from windrow.flow.grid import html_span
from windrow.web.parse.html import Document, Element, Text, is_hidden

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
CELLS = frozenset({"td", "th"})
# Tags that only change how text looks.
FORMATTING = frozenset({"b", "strong", "em", "i", "u", "font", "mark", "big", "nobr", "center", "sup", "sub"})
DATE = re.compile(
    r"(?:19|20)\d\d\s*[-/.年]\s*\d\d?(?:\s*[-/.月]\s*\d\d?)?|\b\d\d?([-/.])\d\d?\1(?:19|20)?\d\d\b"
    r"|(?<![\d.])[01]\d[-/][0-3]\d(?![\d.千万元年岁人%]|k\b)"
    r"|\d月\d\d?日|\d\s*(?:秒|分钟|小时|天|周|个月)前|\bago\b"
    r"|\b\d\d?\.?[ -][^\W\d]{3,9}\.?,?[ -](?:19|20)\d\d\b"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?,? \d",
    re.IGNORECASE,
)
PRICE = re.compile(r"[$€£¥￥₹₽]\s*\d|\d\s*(?:[€£₽]|万?元|円|(?:USD|EUR|zł|kr|руб)\b)")
PAGER_TEXT = re.compile(
    r"\W{0,4}(?:[上下后後]一?[页頁]|[尾末][页頁]|next page|older \w+"
    r"|page \d+ of \d+|共\s*\d+\s*[页条].*)\W{0,4}",
    re.IGNORECASE,
)

_UNSEEN = frozenset(
    {"script", "style", "template", "noscript", "svg", "select", "textarea", "iframe", "head", "br", "input"}
)
# Tags that mean the same however deeply a record wraps them.
_LANDMARKS = HEADINGS | {"p", "time"}
_IDENTIFIER = re.compile(r"-?[^\W\d][\w-]*")
# Classes that tell one record from its neighbours, or that change from one page to the next.
_PASSING = re.compile(
    r"\d{3}|(?:^|[-_])(?:odd|even|first|last|alt|active|current|selected|hover|visited|clearfix|cf|clear)\d?$"
    r"|^(?:tag|category|product_cat|product_tag|author)-(?!name|list|link|item|product)",
    re.IGNORECASE,
)
# No real page keeps its records deeper than this.
_DEEPEST = 150


class Block:
    """An element. Sizes count characters, a Chinese one as two."""

    __slots__ = (
        "_shape", "children", "classes", "element", "hidden", "images", "link_size", "links", "own",
        "parent", "size", "start", "tag",
    )  # fmt: skip

    def __init__(self, element: Element, parent: "Block | None", start: int, depth: int) -> None:
        self.element, self.parent, self.tag = element, parent, element.tag
        self.start = start  # the size of all text before it
        self.classes = lasting_classes(element.attr("class"))
        self.hidden = is_hidden(element)
        self.children: list[Block] = []
        self._shape: frozenset[str] | None = None
        own: list[str] = []
        size = link_size = links = 0
        images = int(self.tag == "img")
        for node in element.children:
            if isinstance(node, Text):
                if words := node.data.split():
                    text = " ".join(words)
                    own.append(text)
                    size += len(text) if text.isascii() else (len(text) + len(text.encode())) // 2
            elif isinstance(node, Element) and node.tag not in _UNSEEN and depth < _DEEPEST:
                child = Block(node, self, start + size, depth + 1)
                self.children.append(child)
                size += child.size
                link_size += child.link_size
                links += child.links
                images += child.images
        if self.tag == "a" and (element.attr("href") is not None or element.attr("name") is None):
            link_size, links = size, 1
        self.own = " ".join(own)  # the text that stands directly in it
        self.size: int = size
        self.link_size: int = link_size
        self.links: int = links
        self.images: int = images

    @property
    def shape(self) -> frozenset[str]:
        """The tags and classes of the three levels below it."""
        if self._shape is None:
            marks = {"#text"} if self.own else set()
            level = [(self, "")]
            for _ in range(3):
                level = [
                    (child, path if child.tag in FORMATTING else f"{path}/{child.tag}")
                    for block, path in level
                    for child in _rows(block)[:30]
                ]
                for block, path in level:
                    marks.add(path or "#text")
                    if block.tag in _LANDMARKS:
                        marks.add(block.tag)
                    if block.classes:
                        marks.add("." + block.classes[0].rstrip("0123456789"))
            self._shape = frozenset(marks)
        return self._shape

    def walk(self) -> Iterator["Block"]:
        pending = [self]
        while pending:
            block = pending.pop()
            yield block
            pending += reversed(block.children)

    def lineage(self) -> Iterator["Block"]:
        """Itself, then its ancestors."""
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    def text(self) -> str:
        return " ".join(block.own for block in self.walk() if block.own)


def _rows(block: Block) -> list[Block]:
    """The children, without the tbody that the parser adds to every table."""
    return (
        [row for part in block.children for row in part.children] if block.tag == "table" else block.children
    )


@lru_cache(maxsize=1)  # its lists and its record are looked for in turn
def measure(document: Document) -> Block:
    body = document.select_one("body") or document.root
    assert body is not None  # the parser always supplies a root
    return Block(body, None, 0, 0)


@lru_cache(maxsize=4096)
def lasting_classes(attribute: str | None) -> tuple[str, ...]:
    """The classes that are fit for a selector."""
    return tuple(name for name in (attribute or "").split() if is_lasting(name))


def is_lasting(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name)) and not _PASSING.search(name)


def likeness(one: Block, other: Block) -> float:
    """From 0, nothing in common, to 1, the same markup."""
    if one.tag != other.tag:
        return 0.0
    a, b = one.shape, other.shape
    inside = 1.0 if a == b else 2 * len(a & b) / (len(a) + len(b))
    if one.tag == "tr":
        few, many = sorted((len(one.children), len(other.children)))
        if few <= many / 2:
            return inside * 0.4
        return min(1.0, inside + 0.2) if few == many > 2 else inside
    if one.classes and not set(one.classes).isdisjoint(other.classes):
        return min(1.0, inside + 0.25)
    if one.classes != other.classes and len(a) <= 2 and one.tag != "li":
        # With so little inside them, elements differ by their classes alone.
        return inside * 0.5
    return inside


def span_of(cell: Block, name: str) -> int:
    """Its rowspan or colspan."""
    down, across = html_span(cell.element.attr("rowspan"), cell.element.attr("colspan"))
    return down if name == "rowspan" else across


def stacked_header(row: Block) -> list[Block]:
    """The first rows beside this one, if cells merged both ways make them a header."""
    rows = row.parent.children[:8] if row.tag == "tr" and row.parent else []
    start = next((index for index, each in enumerate(rows) if len(each.children) > 1), None)
    if start is None or rows[start].links:
        return []
    cells = rows[start].children
    if (
        (section := row.parent)
        and section.parent
        and cells[0].tag == "td"
        and any(part.tag == "thead" and part.size for part in section.parent.children if part is not section)
    ):
        return []
    tall = [cell for cell in cells if span_of(cell, "rowspan") > 1]
    if any(char.isdigit() for cell in tall[:1] for char in cell.text()):
        return []
    height = max((span_of(cell, "rowspan") for cell in tall), default=0)
    wide = any(span_of(cell, "colspan") > 1 for cell in cells)
    return rows[start : start + height] if wide and height <= 4 else []
