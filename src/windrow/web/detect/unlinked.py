"""Records that have no link where the others of their list do, such as a notice that was withdrawn."""

from windrow.web.detect.blocks import DATE, Block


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
