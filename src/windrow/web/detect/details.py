"""The labelled values of a page about one thing."""

import re
from collections.abc import Iterator

from windrow.web.detect.article import find_headline
from windrow.web.detect.blocks import CELLS, FORMATTING, HEADINGS, Block, measure
from windrow.web.detect.listing import Listing
from windrow.web.detect.locate import selector_for, tag_of
from windrow.web.detect.names import unique
from windrow.web.detect.paths import after_label
from windrow.web.detect.ranking import Judge
from windrow.web.pages import Page
from windrow.web.parse.html import Element, Text
from windrow.web.parse.selectors import compile_selector

# Chinese labels are padded to one width, as in "电　　话：".
_LABEL = re.compile(r"\s*([^\W\d][\w\s/.&()（）-]{0,29}?)\s*(：|:(?!//|\d\d)|$)")
_MOST = 200


def find_details(page: Page) -> Listing | None:
    """One row: the page's title and a field for each label. Selectors go by the label, not by position."""
    fields: dict[str, str] = {}
    if headline := find_headline(page.document):
        fields["title"] = selector_for(page.document, [headline])
    seen = set()
    for name, selector in labelled_values(page):
        if name not in seen and len(fields) < _MOST:
            seen.add(name)
            fields[unique(name, fields)] = selector
    return Listing(None, fields).on(page) if seen else None


def labelled_values(page: Page) -> Iterator[tuple[str, str]]:
    """Each label outside the page's margins, with the selector of its value."""
    body = measure(page.document)
    judge = Judge(body, None)
    tried: set[str] = set()
    for block in body.walk():
        if not block.own or block.tag == "a" or block.size > 2000 or judge.standing(block) < 0.4:
            continue
        for text in (node.data for node in block.element.children if isinstance(node, Text)):
            # XPath collapses only ASCII white space, so the label is spelled as the page has it.
            spelled = re.sub(r"[ \t\r\n\f]+", " ", text).strip(" ")
            found = _LABEL.match(spelled)
            if not found or found[1] in tried or len(tried) > 2 * _MOST:
                continue
            for selector in _selectors(block, found):
                tried.add(found[1])
                if compile_selector(selector).first(page.document, page):
                    yield (
                        re.sub(r"(?<=[^\x00-\x7f])\s+(?=[^\x00-\x7f])", "", " ".join(found[1].split())),
                        selector,
                    )
                    break


def _selectors(block: Block, found: re.Match[str]) -> Iterator[str]:
    label, colon, tag = found[0], found[2], tag_of(block.element)
    starts = f'[starts-with(normalize-space(), "{label}")]'
    if found.string[found.end() :].strip():
        plain = not block.children and not block.element.select_one("br")
        yield after_label(f"//{tag}[not(*)]{starts}" if plain else f"//{tag}/text(){starts}", colon)
        return
    holder = block
    while holder.parent and holder.parent.size == block.size and holder.tag not in CELLS:
        holder = holder.parent
    if any(child.size for child in block.children) or len(block.own) > len(label):
        if colon:  # <p>Label: <b>value</b></p>
            yield f"//{tag}/text(){starts}/following-sibling::node()[1]"
        return
    if not colon and not _is_label(holder):
        return
    start = f'//{tag_of(holder.element)}[normalize-space() = "{label}"]'
    after = next((node for node in holder.element.next_siblings if node.text.strip()), None)
    if isinstance(after, Element):
        yield f"{start}/following-sibling::*[1]"
    elif after and holder.parent and len(holder.parent.children) > 1 and _alone_in_line(holder):
        yield after_label(f"{start}/..", label)
    elif after:
        yield f"{start}/following-sibling::node()[1]"


def _alone_in_line(label: Block) -> bool:
    """Whether all that follows a label in its parent is its value."""
    assert label.parent
    others = (child for child in label.parent.children if child is not label)
    return not label.parent.element.select_one("br") and all(child.tag != label.tag for child in others)


def _is_label(block: Block) -> bool:
    """Whether an element with no colon is a label all the same."""
    parent = block.parent
    if parent is None or block.links or block.tag in HEADINGS:
        return False
    if block.tag in CELLS:
        cells = parent.children
        if (
            len(cells) % 2
            or len(cells) > 6
            or cells.index(block) % 2
            or any(c.tag == "th" for c in cells[1::2])
        ):
            return False
        table = block.element.closest("table")
        if table is None or table.select_one("thead, th + th"):
            return False
        value = cells[cells.index(block) + 1]
        stands_out = block.classes != value.classes or block.element.attr("bgcolor") != value.element.attr(
            "bgcolor"
        )
        return block.tag == "th" or stands_out or any(child.tag in FORMATTING for child in block.children)
    return block.tag in ("dt", "label") or any(re.search("label|key", name) for name in block.classes)
