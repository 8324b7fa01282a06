"""Records that have no link where the others of their list do, such as a notice that was withdrawn."""

from collections.abc import Sequence

from windrow.web.detect.blocks import DATE, Block
from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.parse.selectors import OR, compile_selector

_OWN_TEXT = "./text()[normalize-space()]"


def with_unlinked(members: list[Block], siblings: list[Block]) -> list[Block]:
    """The members, and the siblings that differ from them only in having plain text for a link."""
    model, known = members[len(members) // 2], set(members)
    if len(members) < 3 or model.tag == "tr" or not all(member.links for member in members):
        return members
    rest = {mark for mark in model.shape if mark != "#text" and "a" not in mark.split("/")}

    def is_record(block: Block) -> bool:
        if (
            block.links
            or (block.tag, block.classes) != (model.tag, model.classes)
            or "#text" not in block.shape
        ):
            return False
        # At either end it may be a header or a remark.
        is_inside = members[0].start < block.start < members[-1].start
        return bool(rest and block.shape - {"#text"} == rest and (is_inside or DATE.search(block.text())))

    return [block for block in siblings if block in known or is_record(block)]


def or_own_text(selector: str, records: Sequence[tuple[Element, Page]]) -> str:
    """The selector of a linked title, made to take the bare text of the records that have no link."""
    title, own = (compile_selector(each, within_record=True) for each in (selector, _OWN_TEXT))
    lacking = [(record, page) for record, page in records if title.first(record, page) is None]
    is_bare = all(not record.select_one("a") and own.first(record, page) for record, page in lacking)
    return selector + OR + _OWN_TEXT if is_bare and 0 < len(lacking) < len(records) / 2 else selector
