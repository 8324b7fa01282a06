"""What may be a label, and the elements that are labels by their markup alone, with no colon."""

import re
from collections import defaultdict
from collections.abc import Iterator

from windrow.web.detect.blocks import CELLS, Block
from windrow.web.detect.ranking import names_of
from windrow.web.detect.record.content import Content
from windrow.web.parse.html import Element

_NUMBERING = r"(?:[(（]?(?:\d{1,2}(?:\.\d{1,2})*|[一二三四五六七八九十]{1,3})\s*[、.．)）]|[^\w\s(（])\s*"
_LABEL = re.compile(
    rf"\s*(?:{_NUMBERING})?(?P<name>(?:\d[A-Z])?[^\W\d_][\w\s/.&()（）%²³'’+、-]*?)\s*[】\]]?\s*"
)
_PADDING = re.compile(r"(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff])")
_KEY_CLASS = re.compile(r"\b(?:label|key|term)\b")


def label_name(text: str) -> str | None:
    """The text as a column's name, if it is short and plain enough for a label."""
    found = _LABEL.fullmatch(text) if len(text) < 80 else None
    if not found:
        return None
    name = _PADDING.sub("", " ".join(found["name"].split()))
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
            if child.tag == "dt" or (child.size < 60 and _KEY_CLASS.search(names_of(child))):
                if not child.links and self.spans[child].end < self.spans[parent].end:
                    yield child
            elif key := self._first_of_two(child):
                rows[child.tag, key.tag, key.classes[:1]].append(key)
        for keys in rows.values():
            names = {label_name(self.content.of(self.spans[key])) for key in keys} - {None}
            if len(names) >= max(2 if keys[0].classes else 3, 0.7 * len(keys)):
                yield from keys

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
