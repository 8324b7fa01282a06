"""What a page says about its subject, as one text with a line for each block."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from windrow.flow.raised import RAISED
from windrow.web.detect.blocks import Block
from windrow.web.detect.record.controls import CONTROLS, is_unticked, shown_in
from windrow.web.parse.html import BLOCK_TAGS, Element, Text

# No-break and full-width spaces stay, since they pad labels and set pairs apart.
_SPACE = re.compile(r"[ \t\r\n\f]+")


class Value(NamedTuple):
    text: str
    element: Element | None = None  # that shows it
    is_address: bool = False  # each line is one, and may be relative


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class Cover:
    """Tells quickly whether a place is within any of some spans."""

    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans)
        self._starts = [span.start for span in ordered]
        self._reach = list(accumulate((span.end for span in ordered), max))

    def __contains__(self, position: int) -> bool:
        index = bisect_right(self._starts, position)
        return index > 0 and position < self._reach[index - 1]


def size_of(text: str) -> int:
    """As `Block.size` counts."""
    return (len(text) + len(text.encode(errors="replace"))) // 2


class Content:
    """A table's cells are set apart by tabs. A block's span has no white space at its ends."""

    def __init__(self, root: Block, left_out: Collection[Block] = ()) -> None:
        self.root, self._left_out = root, left_out
        self.spans: dict[Block, Span] = {}
        self._pieces: list[str] = []
        self._starts: list[int] = []
        self._holders: list[Block] = []
        self._words: list[tuple[int, int]] = []  # where each piece of text stands, less its white space
        self._length = 0
        self._next: dict[Block, Block] = {}
        self._add(root)
        self.text = "".join(self._pieces)

    def _add(self, block: Block) -> None:
        edge = "\t" if block.tag in ("td", "th") else "\n" if block.tag in BLOCK_TAGS else ""
        self._write(edge, block)
        words_before = len(self._words)
        children = {child.element: child for child in block.children}
        is_declined = False
        for node in block.element.children:
            if isinstance(node, Text):
                text = node.data
                if is_declined and text.strip():
                    is_declined = False
                else:
                    self._write_text(text.translate(RAISED) if block.tag == "sup" else text, block)
            elif isinstance(node, Element):
                child, tag = children.get(node), node.tag
                if tag in CONTROLS:
                    self._write_text(shown_in(node), block)
                    is_declined = is_unticked(node)
                elif tag == "br" or (child in self._left_out and tag in BLOCK_TAGS):
                    self._write("\n", block)
                elif is_declined and tag in ("label", "span"):
                    is_declined = False
                elif child and child not in self._left_out:
                    self._add(child)
        if len(self._words) > words_before:
            self.spans[block] = Span(self._words[words_before][0], self._words[-1][1])
        else:
            self.spans[block] = Span(self._length, self._length)
        if len(children) > 1:
            self._next.update(pairwise(self.children(block)))
        self._write(edge, block)

    def _write_text(self, text: str, holder: Block) -> None:
        if text.isspace() and text.isascii():
            text = " "
        elif words := (text := _SPACE.sub(" ", text)).strip():
            start = self._length + text.index(words[0])
            self._words.append((start, start + len(words)))
        self._write(text, holder)

    def _write(self, text: str, holder: Block) -> None:
        if text:
            self._pieces.append(text)
            self._starts.append(self._length)
            self._holders.append(holder)
            self._length += len(text)

    def trimmed(self, start: int, end: int) -> Span:
        text = self.text[start:end]
        start += len(text) - len(text.lstrip())
        return Span(start, start + len(text.strip()))

    def block_at(self, position: int) -> Block:
        return self._holders[bisect_right(self._starts, position) - 1]

    def holder(self, span: Span) -> Block:
        """The smallest block around a span."""
        around = self.block_at(span.start).lineage()
        return next(each for each in around if each is self.root or self.spans[each].holds(span))

    def outermost(self, block: Block) -> Block:
        """The largest block with no other text than this one's, within a table's cell."""
        while block is not self.root and block.tag not in ("td", "th", "dt") and block.parent:
            if self.spans[block.parent] != self.spans[block]:
                break
            block = block.parent
        return block

    def children(self, block: Block) -> list[Block]:
        return [child for child in block.children if child in self.spans]

    def following(self, block: Block) -> Iterator[Block]:
        """Its later siblings."""
        while block in self._next:
            yield (block := self._next[block])

    def lines(self, within: Span | None = None, pattern: str = r"\S[^\n]*") -> Iterator[Span]:
        for found in re.compile(pattern).finditer(self.text, *(within or (0, len(self.text)))):
            yield self.trimmed(*found.span())

    def linked(self, span: Span) -> float:
        """The share of a span that is links."""
        first, last = (max(0, bisect_right(self._starts, each) - 1) for each in (span.start, span.end - 1))
        letters, linked = self._running_totals
        return (linked[last + 1] - linked[first]) / (letters[last + 1] - letters[first] or 1)

    @cached_property
    def _running_totals(self) -> tuple[list[int], list[int]]:
        """How much text stands before each piece, and how much of that is in links."""
        links = [each for each in self.spans if each.tag == "a" and "href" in each.element.attrs]
        roots = [self.root] if self.root.element.closest("a[href]") else links
        inside = {block for link in roots for block in link.walk()}
        lengths = [len(piece.strip()) for piece in self._pieces]
        linked = (length * (block in inside) for length, block in zip(lengths, self._holders, strict=True))
        return list(accumulate(lengths, initial=0)), list(accumulate(linked, initial=0))

    def of(self, span: Span) -> str:
        text = self.text[span.start : span.end]
        if "\n" not in text and "\t" not in text:
            return " ".join(text.split())
        lines = (line.split("\t") for line in text.split("\n"))
        rows = ("\t".join(" ".join(cell.split()) for cell in cells if cell.strip()) for cells in lines)
        return "\n".join(filter(None, rows))

    def value(self, span: Span) -> Value:
        return Value(self.of(span), self.holder(span).element)
