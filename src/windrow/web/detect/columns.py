"""Lines up the records of a list, so that the same field of each falls into one column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

from windrow.web.detect.blocks import CELLS, FORMATTING, HEADINGS, Block
from windrow.web.detect.gaps import places_of
from windrow.web.detect.groups import Group
from windrow.web.detect.locate import LOOKS

LABEL = re.compile(r"([^\W\d][\w /.&()（）-]{0,23}?)\s*(?:：|:(?!//|\d\d))")


@dataclass(eq=False)
class Slot:
    """One place in the records' common markup, and what each record has there."""

    tag: str = ""
    name: str = ""  # the class that marks it
    label: str = ""  # as in "Price: 12"
    beside: bool = False  # whether the label has an element of its own, just before this one
    index: int = 0  # among like siblings
    parent: "Slot | None" = None
    blocks: dict[Block, Block] = field(default_factory=dict)  # by the record's head
    children: dict[tuple[str, str, str, bool, int], "Slot"] = field(default_factory=dict)

    def lineage(self) -> Iterator["Slot"]:
        slot: Slot | None = self
        while slot:
            yield slot
            slot = slot.parent


@dataclass(eq=False)
class Column:
    slot: Slot
    kind: str  # "text", "own" (the text beside its child elements), "link" or "image"
    blocks: dict[Block, Block]


def find_columns(group: Group, sample: list[Block]) -> list[Column]:
    """In the order of the page."""
    aligner = _Aligner(group, sample)
    root, around = Slot(), Slot()
    for head in sample:
        aligner.add(root, head, head)
        aligner.add_children(around, head, group.followers.get(head, []))
    aligner.close_gaps(root)
    columns = list(_columns(root, len(sample), within=False))
    for slot in around.children.values():
        columns += _columns(slot, len(sample), within=False)
    return _merged(columns, len(sample))


class _Aligner:
    def __init__(self, group: Group, sample: list[Block]) -> None:
        records = [[block for part in group.parts(head) for block in part.walk()] for head in sample]
        self.classes = Counter(name for record in records for name in {n for b in record for n in b.classes})
        self.labels = {block: _label(block) for record in records for block in record}
        self.label_counts = Counter(
            label for record in records for label in {self.labels[block] for block in record}
        )
        self.records = len(sample)
        counts = (Counter(name for block in record for name in block.classes) for record in records)
        self.reused = {name for count in counts for name, times in count.items() if times > 1}
        self.common = max(2, 0.15 * len(sample))

    def add(self, slot: Slot, head: Block, block: Block) -> None:
        slot.blocks[head] = block
        self.add_children(slot, head, list(_unwrapped(block)))

    def add_children(self, slot: Slot, head: Block, children: list[Block]) -> None:
        seen: Counter[tuple[str, str, str, bool]] = Counter()
        for child in children:
            mark = self._mark(child)
            key = (*mark, seen[mark])
            seen[mark] += 1
            if key not in slot.children:
                slot.children[key] = Slot(*key, parent=slot)
            self.add(slot.children[key], head, child)

    def close_gaps(self, slot: Slot) -> None:
        """Moves the like siblings of a record that lacks one of them to the slots of their values."""
        for mark in [key[:4] for key in slot.children if key[4] == 1 and key[0] not in ("td", "tr")]:
            alike = [child for key, child in slot.children.items() if key[:4] == mark]
            rows = {
                head: [each.blocks[head] for each in alike if head in each.blocks] for head in alike[0].blocks
            }
            places = places_of(list(rows.values()))
            if any(way[-1] >= len(way) for way in places):
                for each in alike:
                    each.blocks, each.children = {}, {}
                for (head, blocks), way in zip(rows.items(), places, strict=True):
                    for block, at in zip(blocks, way, strict=True):
                        self.add(alike[at], head, block)
        for child in slot.children.values():
            self.close_gaps(child)

    def _mark(self, block: Block) -> tuple[str, str, str, bool]:
        if block.tag in CELLS:
            return "td", "", "", False
        names = [name for name in block.classes if self.classes[name] >= self.common or block.tag != "a"]
        name = max(names, key=lambda name: (not LOOKS.fullmatch(name), self.classes[name]), default="")
        label = self.labels[block]
        # Headlines have colons too, so a label must recur: often, unless the markup marks no field here.
        marked = (name or block.tag == "a") and (name not in self.reused or block.tag == "a")
        needed = max(2, self.records / 2) if marked else 2
        return block.tag, name, *(label if self.label_counts[label] >= needed else ("", False))


def _label(block: Block) -> tuple[str, bool]:
    """The label of a block's value, and whether it stands beside the block rather than in it."""
    parent = block.parent
    if not block.size or block.tag in HEADINGS or parent is None:
        return "", False
    index = parent.children.index(block) if len(parent.children) < 40 else 0
    before = parent.children[index - 1] if index else None
    if before and 0 < before.size < 30 and not before.links and not parent.own:
        text = before.text()
        found = LABEL.fullmatch(text.rstrip(":：") + ":" if before.tag == "dt" else text)
        if found:
            return found[1], True
    first = block.children[0] if block.children and block.children[0].start == block.start else None
    text = first.own if first and first.size and not first.links else block.own
    found = LABEL.match(text) if block.own and block.size < 300 else None
    if not found or (found.end() == len(block.own) and not block.children) or block.element.closest("a"):
        return "", False
    return found[1], False


def _unwrapped(block: Block) -> Iterator[Block]:
    """The children, looking through the bold or coloured wrappers that only some records have."""
    for child in block.children:
        if child.tag in FORMATTING and not child.classes and (child.links or child.images):
            yield from _unwrapped(child)
        else:
            yield child


def _columns(slot: Slot, records: int, *, within: bool) -> Iterator[Column]:
    """`within` says that an enclosing column already holds this slot's text."""
    blocks = slot.blocks
    if slot.parent and all(block.hidden for block in blocks.values()):
        return
    filled = {head: block for head, block in blocks.items() if block.size}
    children = list(slot.children.values())
    if slot.tag == "img":
        yield Column(slot, "image", blocks)
    if filled:
        worded = sum(any(map(str.isalnum, block.own)) for block in filled.values()) >= 0.25 * len(filled)
        steady = [child for child in children if _is_field(child, len(filled))]
        is_root = slot.parent is None
        repeats = _repeating(children)
        if worded and steady and not (within or slot.label) and _has_one_own_text(filled, steady):
            yield Column(slot, "own", filled)
        elif (worded or (repeats and not is_root) or _is_whole(slot, filled)) and (
            not within or _is_field(slot, records)
        ):
            yield Column(slot, "text", filled)
            within = True
        if within:
            children = [
                child
                for child in children
                if (child.tag, child.name) not in repeats or (not child.index and child.tag != "p")
            ]
    if all(block.tag == "a" for block in blocks.values()):
        yield Column(slot, "link", blocks)
    for child in children:
        if not within or len(child.blocks) >= 0.5 * len(blocks):
            yield from _columns(child, records, within=within)


def _is_field(slot: Slot, records: int) -> bool:
    """Whether a slot inside running text deserves a column of its own."""
    marked = slot.name or slot.tag in ("a", "time") or slot.tag in HEADINGS or slot.tag in ("span", "div")
    return bool(marked) and sum(block.size > 0 for block in slot.blocks.values()) >= 0.6 * records


def _is_whole(slot: Slot, filled: dict[Block, Block]) -> bool:
    """Whether the slot's text is one value, however it is wrapped inside."""
    if slot.parent is None and any(block.tag != "a" for block in filled.values()):
        return False
    inner = [child for child in slot.children.values() if any(block.size for block in child.blocks.values())]
    if not inner:
        return True
    if slot.label and not slot.beside:
        return len(inner) < 2
    if slot.name or slot.tag in ("a", "td") or slot.tag in HEADINGS:
        # The same value in different wrappers, or in wrappers that say nothing more.
        single = all(sum(bool(each.own) for each in block.walk()) == 1 for block in filled.values())
        return single and (
            len(inner) > 1
            or slot.tag == "td"
            or not any(each.name or each.tag in HEADINGS for each in _below(slot))
        )
    return False


def _below(slot: Slot) -> Iterator[Slot]:
    for child in slot.children.values():
        if any(block.size for block in child.blocks.values()):
            yield child
            yield from _below(child)


def _has_one_own_text(filled: dict[Block, Block], steady: list[Slot]) -> bool:
    """As in <li><a>Title</a> 2024-05-01</li>: the text stands to one side of the other fields."""
    for block in filled.values():
        if any(child.size and child.tag in FORMATTING and not child.classes for child in block.children):
            return False
        pieces = block.element.xpath("count(text()[normalize-space()])")
        if isinstance(pieces, float) and pieces > 1:
            return False
    # "12 <span>comments</span>" and "$<span>12</span>" are one value.
    return any(child.tag == "a" or max(block.size for block in child.blocks.values()) > 7 for child in steady)


def _repeating(children: list[Slot]) -> set[tuple[str, str]]:
    """Children of which records have any number, such as tags or paragraphs: together they are one value."""
    firsts = {(child.tag, child.name): child for child in children if child.index == 0 and not child.label}
    return {
        (child.tag, child.name)
        for child in children
        if child.index >= 2
        and child.tag not in ("td", "tr")
        and (first := firsts.get((child.tag, child.name)))
        and len(child.blocks) < (1 if child.tag == "a" else 0.7) * len(first.blocks)
        and any(block.size for block in child.blocks.values())
    }


def _merged(columns: list[Column], records: int) -> list[Column]:
    """Joins columns that no record has both of, and that are the same field in different markup."""
    partial = [column for column in columns if len(column.blocks) < records][:150]
    gone: set[Column] = set()
    for one, other in combinations(partial, 2):
        if (
            one in gone
            or other in gone
            or one.kind != other.kind
            or not one.blocks.keys().isdisjoint(other.blocks)
        ):
            continue
        if _same_field(one, other, records):
            if len(other.blocks) > len(one.blocks):
                one.slot = other.slot
            one.blocks = one.blocks | other.blocks
            gone.add(other)
    return [column for column in columns if column not in gone]


def _same_field(one: Column, other: Column, records: int) -> bool:
    a, b = one.slot, other.slot
    if a.label != b.label or cell_of(a) is not cell_of(b):
        return False
    if _nearest_name(a) == _nearest_name(b) and (a.name or b.name or a.tag == b.tag or a.parent is b.parent):
        return a.index == b.index
    if a.tag != b.tag:
        return False
    complete = len(one.blocks) + len(other.blocks) == records
    if a.tag == "a" and _in_heading(a) != _in_heading(b):
        return False
    return (_in_heading(a) and _in_heading(b)) or (complete and (a.parent is b.parent or a.name == b.name))


def _in_heading(slot: Slot) -> bool:
    return any(each.tag in HEADINGS for each in slot.lineage())


def _nearest_name(slot: Slot) -> str:
    return next((each.name for each in slot.lineage() if each.name), "")


def cell_of(slot: Slot) -> Slot | None:
    """The cell of the record's own row that a slot is in."""
    return next(
        (each for each in slot.lineage() if each.tag == "td" and each.parent and not each.parent.parent), None
    )
