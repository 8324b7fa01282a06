"""Finds the sets of elements that repeat on a page."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from windrow.web.detect.blocks import (
    CELLS,
    DATE,
    FORMATTING,
    HEADINGS,
    PAGER_TEXT,
    Block,
    likeness,
    stacked_header,
)
from windrow.web.detect.locate import LOOKS
from windrow.web.detect.unlinked import with_unlinked

_ALIKE = 0.55
_MOST_KINDS = 24  # of children under one parent
_MOST_FOLLOWERS = 6
_NO_RECORDS = FORMATTING | {"img", "thead", "label", "button", "th"}


@dataclass(eq=False)
class Group:
    """Records that look alike. Each is one element, and perhaps some siblings that follow it."""

    heads: list[Block]
    followers: dict[Block, list[Block]] = field(default_factory=dict)
    header: Block | None = None
    names: list[str] = field(default_factory=list)  # of its table's columns, if they are known

    def parts(self, head: Block) -> list[Block]:
        return [head, *self.followers.get(head, ())]

    def sample(self, most: int) -> list[Block]:
        """Heads from all over the list."""
        count = len(self.heads)
        return self.heads if count <= most else [self.heads[i * count // most] for i in range(most)]


def find_groups(body: Block) -> list[Group]:
    """Like siblings, and unions of those whose parents are alike: rows of a grid, sections of a list."""
    groups = []
    cousins: dict[tuple[object, ...], list[list[Group]]] = defaultdict(list)
    for parent in body.walk():
        # What stands in a link is part of a record, unless the link was never closed.
        if (
            not parent.children
            or (parent.tag == "a" and parent.size < 500)
            or not (parent.size or parent.images)
        ):
            continue
        for group in _sibling_groups(parent):
            if len(group.heads) > 1:
                groups.append(group)
            for place in _places(group.heads[0], parent):
                families = cousins[place]
                for family in families[:_MOST_KINDS]:
                    if _belongs(group, family):
                        family.append(group)
                        break
                else:
                    families.append([group])
    known = set()
    for families in cousins.values():
        for family in families:
            heads = sorted((head for group in family for head in group.heads), key=lambda head: head.start)
            nested = any(inner.start < outer.start + outer.size for outer, inner in pairwise(heads))
            if 1 < len(family) < len(heads) and not nested and (key := tuple(heads)) not in known:
                known.add(key)
                if len(heads) > 4 and (
                    _is_stray(heads[0], heads[1:21]) or _is_stray(heads[-1], heads[-21:-1])
                ):
                    continue
                followers = {head: rest for group in family for head, rest in group.followers.items()}
                groups.append(Group(heads, followers, family[0].header))
    return groups


def unwrapped(group: Group) -> Group:
    """The cards themselves, where each stands alone in a cell of a grid."""
    while not group.followers and all(len(head.children) == 1 and not head.own for head in group.heads):
        inner = [head.children[0] for head in group.heads]
        if not _is_grid_cell(group.heads[0]):
            break
        if not inner[0].classes or any(each.classes != inner[0].classes for each in inner):
            break
        group = Group(inner, header=group.header)
    return group


def _is_grid_cell(block: Block) -> bool:
    return (block.tag == "div" or (block.tag == "li" and bool(block.classes))) and all(
        map(LOOKS.fullmatch, block.classes)
    )


def _belongs(group: Group, family: list[Group]) -> bool:
    if family[-1].heads[0].parent is group.heads[0].parent:
        return False
    one, other = _typical(family[0]), _typical(group)
    if one.tag == "tr" and len(one.children) != len(other.children):
        return False
    if len(group.heads) > 1 and len(family[0].heads) > 1:
        return likeness(one, other) >= 0.7
    # A lone element has no siblings to vouch for it.
    few, many = sorted((one.links, other.links))
    return likeness(one, other) >= 0.85 and (bool(one.classes) or many <= 2 * few + 2)


def _typical(group: Group) -> Block:
    return group.heads[len(group.heads) // 2]


def _places(head: Block, parent: Block) -> Iterator[tuple[object, ...]]:
    """Keys that the parts of one list share."""
    above = list(parent.lineage())
    for level, ancestor in enumerate(above[1:5], 1):
        path = tuple((block.tag, block.classes[:1]) for block in above[:level])
        yield head.tag, ancestor, path
    if head.classes and len(head.shape) > 2:
        yield head.tag, head.classes[0]


def _sibling_groups(parent: Block) -> Iterator[Group]:
    children = [child for child in parent.children if child.size or child.images]
    if parent.tag == "tr" and not all(len(cell.shape) > 2 and cell.links for cell in children):
        return  # cells are fields, unless each holds a whole card
    kinds: list[tuple[list[Block], list[Block]]] = []  # members, and one of each shape among them
    for child in children:
        if child.tag in _NO_RECORDS or (len(children) == 1 and not child.children):
            continue
        for members, models in kinds:
            best = max(likeness(child, model) for model in models)
            if best >= _needed(child, models[0]):
                members.append(child)
                if best < 1 and len(models) < 6:
                    models.append(child)
                break
        else:
            if len(kinds) == _MOST_KINDS:
                kinds.remove(min(kinds, key=lambda kind: len(kind[0])))
            kinds.append(([child], [child]))
    places = {child: index for index, child in enumerate(children)}
    taken: set[Block] = set()
    for members in (phase for kind, _ in kinds for phase in _phases(kind)):
        if len(taken.intersection(members)) >= 0.75 * len(members):
            continue
        group = _trimmed(members)
        group.heads = with_unlinked(group.heads, children)
        group.followers = _followers(group.heads, children, places)
        taken.update(block for rest in group.followers.values() if len(rest) < 3 for block in rest)
        yield group


def _needed(child: Block, model: Block) -> float:
    """How alike two siblings must be. Little is asked of those that the markup calls by one name."""
    if child.tag in CELLS:
        return 0.85
    named = child.classes == model.classes and not all(map(LOOKS.fullmatch, child.classes))
    return 0.35 if named and child.tag != "tr" else _ALIKE


def _phases(members: list[Block]) -> list[list[Block]]:
    """Splits elements that take turns, as a title row and a details row do."""
    if len(members) < 6:
        return [members]
    one, other = _outline(members[0]), _outline(members[1])
    # With an optional field, one record has all that the other has.
    if one <= other or other <= one or (members[0].tag != "tr" and likeness(*members[:2]) > 0.5):
        return [members]
    leads = [len((outline := _outline(member)) ^ one) < len(outline ^ other) for member in members]
    followed = sum(lead and not after for lead, after in pairwise(leads))
    if followed < max(3, 0.9 * (sum(leads) - 1), len(members) / 3.5):
        return [members]
    return [
        [member for member, lead in zip(members, leads, strict=True) if lead == side]
        for side in (True, False)
    ]


def _outline(block: Block) -> set[object]:
    if block.tag != "tr":
        return {mark for mark in block.shape if not mark.startswith(".")}
    cells = enumerate(block.children)
    return {(at, cell.links > 0, cell.size > cell.link_size) for at, cell in cells if cell.size}


def _trimmed(members: list[Block]) -> Group:
    """Without the header row and the pager, which are often marked up like the records."""
    stacked = stacked_header(members[0])
    members = [member for member in members if member not in stacked] or members
    if len(members) > 3 and _is_footer(members[-1], members[-21:-1]):
        members = members[:-1]
    if len(members) > 4 and _is_stray(members[0], members[1:21]) and not is_header(members[0], members[1:21]):
        members = members[1:]
    first = members[0]
    if len(members) < 3 or not is_header(first, members[1:20]):
        return Group(members)
    # Long tables repeat it.
    text = first.text()
    rest = [member for member in members if member.size != first.size or member.text() != text]
    return Group(rest, header=first) if rest else Group(members)


def _is_stray(block: Block, rest: list[Block]) -> bool:
    """Whether a member at either end, such as a caption, lacks the link or date of all others."""
    if block.size >= fmean(each.size for each in rest) or DATE.search(block.text()):
        return False
    if not block.links and block.tag != "tr" and all(each.links for each in rest):
        return 2 * block.size < min(each.size for each in rest) and all(
            block.shape != each.shape for each in rest
        )
    simpler = sum(1 for _ in block.walk()) < min(sum(1 for _ in each.walk()) for each in rest)
    return simpler and all(DATE.search(each.text()) for each in rest)


def _is_footer(last: Block, rest: list[Block]) -> bool:
    if _is_stray(last, rest):
        return True
    if last.tag == "tr" and len(last.children) < min(len(row.children) for row in rest):
        return any(cell.element.attr("colspan") for cell in last.children) and len(last.children) <= 2
    return last.size < 200 and holds_pager(last) and not any(map(holds_pager, rest))


def holds_pager(block: Block) -> bool:
    return any(PAGER_TEXT.fullmatch(inner.own) for inner in block.walk())


def is_header(first: Block, rest: list[Block]) -> bool:
    if first.tag == "tr" and all(cell.tag == "th" for cell in first.children):
        return True
    if first.children and first.children[0].tag == "th":
        return False  # a label and its value
    labels = [block.own for block in first.walk() if block.own]
    if len(labels) < 2 or first.images > len(labels) or any(len(label) > 30 for label in labels):
        return False
    if not first.links and all(block.links for block in rest):
        return not any(map(str.isdigit, "".join(labels)))
    if first.tag != "tr" and not any("head" in name or "tit" in name for name in first.classes):
        return False
    if _is_bold(first) and not any(map(_is_bold, rest)):
        return True
    numeric = [any(map(str.isdigit, block.text())) for block in rest]
    if not any(map(str.isdigit, "".join(labels))) and sum(numeric) >= 0.9 * len(rest):
        return True
    looks = set(map(_look, rest))
    return (
        len(rest) > 3 and len(looks) <= 2 and _look(first) not in looks and not any(map(str.isdigit, labels))
    )


def _is_bold(row: Block) -> bool:
    return sum(block.size for block in row.walk() if block.tag in ("b", "strong")) >= row.size


def _look(row: Block) -> tuple[object, ...]:
    return row.classes, row.element.attr("bgcolor"), row.children[0].classes if row.children else ()


def _followers(
    heads: list[Block], siblings: list[Block], places: dict[Block, int]
) -> dict[Block, list[Block]]:
    """What stands between one head and the next, if that is the rule in this list."""
    if len(heads) < 2:
        return {}
    gaps = [siblings[places[head] + 1 : places[following]] for head, following in pairwise(heads)]
    filled = [gap for gap in gaps if gap]
    if len(filled) < 0.6 * len(gaps):
        return {}
    longest = max(map(len, filled))
    if sorted(map(len, filled))[len(filled) // 2] > _MOST_FOLLOWERS:
        return {}
    # Many like elements after each head are a section's own records.
    if longest > 2 and not (
        heads[0].tag in HEADINGS or heads[0].tag == "dt" or len(set(map(len, filled))) < 3
    ):
        return {}
    tags = {block.tag for gap in filled for block in gap}
    after = places[heads[-1]] + 1
    gaps.append([block for block in siblings[after : after + longest] if block.tag in tags])
    return {head: gap[:_MOST_FOLLOWERS] for head, gap in zip(heads, gaps, strict=True) if gap}
