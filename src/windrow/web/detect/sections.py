"""The headings that divide a list, such as days or departments."""

from itertools import islice

from windrow.web.detect.blocks import HEADINGS, Block
from windrow.web.detect.groups import Group
from windrow.web.pages import Page
from windrow.web.parse.selectors import compile_selector

_LONGEST = 80


def section_selector(group: Group, page: Page) -> str | None:
    """The XPath from a record to the heading that it stands under, if the list has several."""
    parts = {part for head in group.heads for part in group.parts(head)}
    for up, block in enumerate(islice(group.heads[-1].lineage(), 4)):
        if block.parent is None:
            break
        before = block.parent.children[: block.parent.children.index(block)]
        step = next((step for each in reversed(before) if each not in parts and (step := _step(each))), None)
        if step:
            selector = compile_selector(f"./{'../' * up}preceding-sibling::{step}[1]")
            values = [selector.first(head.element, page) for head in group.sample(50)]
            return selector.text if all(values) and 1 < len(set(values)) <= len(values) / 1.5 else None
    return None


def _step(block: Block) -> str | None:
    if not 0 < block.size <= _LONGEST:
        return None
    if block.tag == "tr":
        return "tr[count(*) = 1][normalize-space()]" if len(block.children) == 1 else None
    return block.tag if block.tag in HEADINGS or block.tag == "dt" else None
