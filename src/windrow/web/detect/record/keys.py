"""What may be a label, and the elements that are labels by their markup alone, with no colon."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from windrow.web.detect.blocks import CELLS, DATE, Block
from windrow.web.detect.ranking import names_of
from windrow.web.detect.record.content import Content
from windrow.web.parse.html import Element

_NUMBERING = r"(?:[(（]?(?:\d{1,2}(?:\.\d{1,2})*|[一二三四五六七八九十]{1,3})\s*[、.．)）]|[^\w\s(（])\s*"
_LABEL = re.compile(
    rf"\s*(?:{_NUMBERING})?(?P<name>(?:\d[A-Z])?[^\W\d_][\w\s/.&()（）%²³'’+、-]*?)\s*[】\]]?\s*"
)
_PADDING = re.compile(r"(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff])")
# A notice names its parties so, as in "采购人信息".
PARTY = re.compile(r"单位|机构|部门|代理|[购标让卖租托请]人|[甲乙丙买卖]方|供应商")
PARTY_ENDING = re.compile(r"的?(?:信息|名称|联系方式|情况)$")
_KEY_CLASS = re.compile(r"\b(?:label|key|term)\b")
_FIELDS = ":is(input, select, textarea):is([readonly], [disabled]):not([type=radio], [type=checkbox])"
_MOST_FIGURES, _LONGEST_CAPTION, _LONGEST_FIGURE = 8, 16, 24


def unpadded(text: str) -> str:
    """Chinese labels are padded to one width, as in "电　　话"."""
    return _PADDING.sub("", " ".join(text.split()))


@lru_cache(maxsize=4096)
def names_a_label(names: str) -> bool:
    """Whether the words of an element's classes do."""
    return bool(_KEY_CLASS.search(names))


def label_name(text: str) -> str | None:
    """The text as a column's name, if it is short and plain enough for a label."""
    found = _LABEL.fullmatch(text) if len(text) < 80 else None
    if not found:
        return None
    name = unpadded(found["name"])
    bare = re.sub(r"[(（].*[)）]", "", name)
    is_short = len(bare.split()) <= 5 and len(bare) <= (12 if re.search("[\u4e00-\u9fff]", bare) else 40)
    return name if is_short and not re.search(r"\d\d|\. \w", bare) else None


class Keys:
    def __init__(self, content: Content) -> None:
        self.content, self.spans = content, content.spans
        self._tables: dict[Element | None, bool] = {}

    def __iter__(self) -> Iterator[Block]:
        for parent in self.spans:
            if parent.size and parent.children:
                yield from self._keys_in(parent)

    def _keys_in(self, parent: Block) -> Iterator[Block]:
        """The labels with no colon among its children, or at the start of each."""
        children = self.content.children(parent)
        if parent.tag == "tr":
            yield from self._key_cells(children)
            return
        rows = defaultdict(list)
        for child in children:
            if not child.size or child.tag in CELLS or child.tag == "tr":
                continue
            if child.tag == "dt" or (
                child.size < 60 and (names_a_label(names_of(child)) or _names_field(child))
            ):
                if not child.links and self.spans[child].end < self.spans[parent].end:
                    yield child
            elif key := self._first_of_two(child):
                rows[child.tag, key.tag, key.classes[:1]].append(key)
        for keys in rows.values():
            names = {label_name(self.content.of(self.spans[key])) for key in keys} - {None}
            if len(names) >= max(2 if keys[0].classes else 3, 0.7 * len(keys)):
                yield from keys

    def captions(self) -> Iterator[tuple[Block, Block]]:
        """Labels that stand below their values, each with its value, as in a row of key figures."""
        for parent in self.spans:
            if not 1 < len(parent.children) <= 2 * _MOST_FIGURES or parent.size > 300 or parent.links:
                continue
            tiles = [self._parts(each) for each in self.content.children(parent) if each.size]
            if len(tiles) > 1 and all(len(parts) == 2 for parts in tiles) and self._are_figures(tiles):
                yield from ((label, value) for value, label in tiles)

    def _parts(self, tile: Block) -> list[Block]:
        parts = (
            []
            if tile.own or tile.tag == "tr"
            else [each for each in self.content.children(tile) if each.size]
        )
        return self._parts(parts[0]) if len(parts) == 1 else parts

    def _are_figures(self, tiles: list[list[Block]]) -> bool:
        """Rather than labels before their values, numbered steps or dated events."""
        if any(value.size > _LONGEST_FIGURE or label.size > _LONGEST_CAPTION for value, label in tiles):
            return False
        values, labels = ([self.content.of(self.spans[parts[at]]) for parts in tiles] for at in (0, 1))
        if len(set(map(label_name, labels)) - {None}) < len(tiles) or re.search("[:：]", "".join(values)):
            return False
        numbers = [int(found[0]) for value in values if (found := re.search(r"\d{1,9}", value))]
        counts_up = numbers == list(range(1, len(tiles) + 1))
        are_dates = all(DATE.search(value) or re.fullmatch(r"(?:19|20)\d\d年?", value) for value in values)
        return 2 * len(numbers) > len(tiles) and not counts_up and not are_dates

    def _first_of_two(self, row: Block) -> Block | None:
        """As in <li><span>户型</span>三室</li>."""
        parts = [each for each in self.content.children(row) if each.size]
        while len(parts) == 1 and not row.own:
            row, parts = parts[0], [each for each in self.content.children(parts[0]) if each.size]
        if row.own:
            parts = parts[:1] + [each for each in parts[1:] if each.tag not in ("sup", "sub", "a", "i", "em")]
        if len(parts) + bool(row.own) != 2 or row.size > 300 or row.tag in ("a", "tr", "table", "tbody"):
            return None
        key = parts[0]
        is_first = self.spans[key].start == self.spans[row].start and not key.links
        is_emphasis = row.own and row.size > 100
        return key if is_first and key.tag not in ("a", "h1", "h2") and not is_emphasis else None

    def _key_cells(self, cells: list[Block]) -> list[Block]:
        if len(cells) % 2 and len(cells) > 2 and (cells[0].element.attr("rowspan") or not cells[-1].size):
            cells = cells[1:] if cells[0].element.attr("rowspan") else cells[:-1]  # a group's name, a photo
        keys, values = cells[::2], cells[1::2]
        if not cells or len(cells) % 2 or len(cells) > 8 or any(each.tag == "th" for each in values):
            return []
        keys = [key for key in keys if key.size and not key.links]
        if all(key.tag == "th" for key in keys):
            return keys
        table = cells[0].element.closest("table")
        if table not in self._tables:
            self._tables[table] = table is not None and _holds_pairs(table)
        return keys if self._tables[table] else []


def _names_field(block: Block) -> bool:
    """A <label> before a form's field. One beside a box to tick is a choice."""
    if block.tag != "label":
        return False
    after = next((each for each in block.element.next_siblings if isinstance(each, Element)), None)
    return after is not None and (after.matches(_FIELDS) or after.select_one(_FIELDS) is not None)


def _holds_pairs(table: Element) -> bool:
    """Whether a table with no <th> for its labels has them in every other cell."""
    if table.select_one("table, th + th"):
        return False
    if not table.select_one("td:nth-child(3)"):
        return True
    # In a table of data the first row is all names, and the cells of a column are alike.
    first = table.select("tr")[0].select("td")
    keys = [cell for cell in table.select("td:nth-child(odd):not(:last-child)")[:40] if cell.text.strip()]
    last = table.select("tr:has(> td:nth-child(4))")[-1:]
    stands_out = any(len(set(map(_looks, row.select("td")[:2]))) > 1 for row in last)
    names = {label_name(cell.text.strip().rstrip(":：")) for cell in keys} - {None}
    return len(names) >= 0.9 * len(keys) and (stands_out or not all(label_name(cell.text) for cell in first))


def _looks(cell: Element) -> tuple[object, ...]:
    return cell.select_one("b, strong") is None, *map(cell.attr, ("class", "bgcolor", "align"))
