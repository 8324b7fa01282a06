"""Reads forms: tables in which each value stands beside its label, and not under a header."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from windrow.flow.grid import Grid, column_names
from windrow.flow.headers.shapes import NOTHING, TEXT, kind
from windrow.tables.documents.ink import UNSPACED, length_in_words
from windrow.tables.documents.slivers import tidy

Field = tuple[str, str | None]  # a label and its value

_UNLABELLED = "text"  # the column for a form's headings and free lines
_MOST_ROWS = 300
# Where all cells are words, only their meaning tells a label from a value. These are how labels end.
_LABEL_END = re.compile(
    r"(?i)(名称|[姓品户]名|[编账证型序]号|[代号编]码|日期|时间|期限|[工周效]期|[金总]额|[报总单标交制限]价|价格|预算"
    r"|(?<!\d)人|单位|机构|部门|供应商|经理|专家|名单|地[址点区]|区域|电话|手机|传真|邮[箱编]|方[式法]|类[型别]|内容|范围"
    r"|数量|规[格模]|标准|要求|性别|年龄|民族|学历|职[务称]|得分|结果|情况|信息|说明|备注|数?值"
    r"|\b(name|number|no\.|id|code|date|time|period|amount|price|value|total|address|(tele)?phone|e-?mail|contact"
    r"|type|status|title|description|details|remarks?|supplier|buyer|project))$"
)
_NAME = re.compile(r".{2,}(单位|机构|部门|地区|区域)")  # ends as a label does, but is as likely a value
_REMARK = re.compile(r"\s*[(（][^()（）]*[)）]$")
_INLINE = re.compile(r"([^\d:：\n]{2,20})(?:：|: )\s*(\S.*)", re.DOTALL)


@dataclass
class Form:
    fields: list[Field]
    listed: Grid[str] | None = None  # a table with a header, among the fields


class _Cell(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int
    text: str | None


_Row = list[_Cell]


def as_form(grid: Grid[str]) -> Form | None:
    """None if it is an ordinary table."""
    rows = _rows(Grid(grid.rows[:_MOST_ROWS], grid.merges))
    paired = len(list(takewhile(_holds_fields, rows)))
    is_whole = paired == len(rows) and len(grid.rows) <= _MOST_ROWS and _is_form(rows)
    # The rows of a list may pair up too, and then only its header tells.
    headers = (at for at in range(1, min(paired + 1, len(rows) - 1)) if not is_whole or _is_header(rows[at]))
    start = next((at for at in headers if _heads_list(rows[:at], rows[at], rows[at + 1])), None)
    if start is None:
        return Form(_fields(rows)) if is_whole else None
    above = rows[:start]
    rest = _rows(grid)[start:]
    below = list(takewhile(lambda row: _holds_fields(row) and len(row) != len(rest[0]), rest[:1:-1]))[::-1]
    below = below if any(map(_is_named, below)) else []
    cells = {
        ((cell.top, cell.left), (cell.bottom, cell.right)): cell.text
        for row in rest[: len(rest) - len(below)]
        for cell in row
    }
    piece, _ = tidy(cells)
    return Form(_fields(above + below), Grid(piece.rows, piece.merges))


def opens_with_fields(grid: Grid[str]) -> bool:
    """Whether its first row of several cells is plainly no header, be it a form or not."""
    wide = [row for row in _rows(Grid(grid.rows[:_MOST_ROWS], grid.merges)) if len(row) > 1]
    if not wide or not _is_named(first := wide[0]) or any(cell.top < cell.bottom for cell in first):
        return False
    endings = {_ending(label.text) for row in wide if _is_named(row) for label, _ in _pairs(row)}
    return len(wide) == 1 or (len(endings) > 1 and len(first) < max(map(len, wide)))


def _rows(grid: Grid[str]) -> list[_Row]:
    """Those with text. A merged cell is once in each of its rows."""
    ends = dict(grid.merges)
    rows: list[_Row] = []
    tall: dict[int, _Cell] = {}
    for top, texts in enumerate(grid.rows):
        row, left = [], 0
        while left < len(texts):
            cell = tall.get(left)
            if cell is None or cell.bottom < top:
                cell = tall[left] = _Cell(top, left, *ends.get((top, left), (top, left)), texts[left])
            row.append(cell)
            left = cell.right + 1
        if any(cell.text for cell in row):
            rows.append(row)
    return rows


def _is_lone(row: _Row) -> bool:
    return len(row) == 1


def _pairs(row: _Row) -> list[tuple[_Cell, _Cell]]:
    """Each label with its value; none if the cells do not pair up. A tall first cell may name a group."""
    cells = row[len(row) % 2 :] if row[0].top < row[0].bottom else row
    pairs = [(a, b) for a, b in zip(cells[::2], cells[1::2], strict=False) if a.text or b.text]
    if len(cells) % 2 and cells[-1].text:
        if not (pairs and _ending(pairs[-1][0].text) and any(cell.left < cell.right for cell in cells)):
            return []
        pairs.append((pairs[-1][0], cells[-1]))  # a label with two values
    return pairs if all(_may_be_label(label.text) for label, _ in pairs) else []


def _label(text: str | None) -> str:
    """Without its colon, and the spaces that stretch "联 系 人"."""
    (name,) = column_names([[text]])
    return ("".join(name.split()) if UNSPACED.match(name) else name).rstrip(":： ")


def _may_be_label(text: str | None) -> bool:
    name = _REMARK.sub("", _label(text))
    return any(map(str.isalpha, name)) and kind(name) == TEXT and length_in_words(name) < 9


def _ending(text: str | None) -> str | None:
    """What marks it as a label, if anything does."""
    if not text or not _may_be_label(text):
        return None
    found = _LABEL_END.search(_REMARK.sub("", _label(text)))
    return text if text.endswith((":", "：")) else found[0] if found else None


def _is_inline(row: _Row) -> bool:
    return all(_INLINE.fullmatch(cell.text) for cell in row if cell.text)


def _holds_fields(row: _Row) -> bool:
    return _is_lone(row) or _is_inline(row) or bool(_pairs(row))


def _is_named(row: _Row) -> bool:
    """Whether it is plainly labels and values."""
    pairs = _pairs(row)
    return bool(pairs) and all(_ending(label.text) for label, _ in pairs) and not _is_header(row)


def _is_header(row: _Row) -> bool:
    """Whether it has labels where the values would be."""
    values = [_REMARK.sub("", _label(value.text)) for _, value in _pairs(row)]
    return any(_ending(text) and length_in_words(text) < 3 and not _NAME.fullmatch(text) for text in values)


def _value_kind(text: str) -> str:
    found = kind(text)
    return "figure" if found in ("year", "code", "number") or (found == TEXT and text[0].isdigit()) else found


def _is_form(rows: Sequence[_Row]) -> bool:
    paired = [row for row in rows if not _is_inline(row) and _pairs(row)]
    if not paired:
        return sum(len(row) > 1 for row in rows) > 1  # all are "label: value"
    if _is_header(paired[0]) and not all(_ending(label.text) == label.text for label, _ in _pairs(paired[0])):
        return False
    endings: defaultdict[bool, list[str | None]] = defaultdict(list)  # of first labels, and of later ones
    kinds: defaultdict[int, list[str]] = defaultdict(list)  # of values, by their place in the row
    for row in paired:
        for place, (label, value) in enumerate(_pairs(row)):
            endings[place > 0].append(_ending(label.text))
            if value.text and (found := _value_kind(value.text)) != NOTHING:
                kinds[place].append(found)
    opens_with_value = any(value.text and _value_kind(value.text) != TEXT for _, value in _pairs(paired[0]))
    if len(paired) == 1:
        return _is_named(paired[0])  # or else it is a header with no rows
    if not endings[False][0] and len(kinds) == 1 and len(kinds[0]) > 2 and set(kinds[0][1:]) == {"figure"}:
        return False  # a header over figures
    is_named = len({each for found in endings.values() for each in found if each}) > 1 and all(
        2 * sum(map(bool, found)) >= len(found) + (len(found) == 2) for found in endings.values()
    )
    # Under a header, a column holds one kind of value.
    is_mixed = any(len(set(found[1:])) > 1 for found in kinds.values())
    labels = [label.text for row in paired for label, _ in _pairs(row)]
    opens_oddly = opens_with_value or len(paired[0]) < max(map(len, paired))
    has_groups = any(
        value.top < value.bottom or label.top < label.bottom for label, value in _pairs(paired[0])
    )
    return is_named or (is_mixed and opens_oddly and not has_groups and len(set(labels)) > 0.7 * len(labels))


def _heads_list(above: Sequence[_Row], header: _Row, record: _Row) -> bool:
    """Whether a row is the header of a list, and the rows above are fields and not more levels of it."""
    texts = [cell.text for cell in header if cell.text]
    if len(texts) < 2 or not all(map(_may_be_label, texts)) or _is_named(header) or len(record) < len(header):
        return False
    if _is_named(record):
        return False
    wide = [row for row in above if not _is_lone(row)]
    if not wide or any(cell.bottom >= header[0].top for cell in above[-1]) or _is_header(wide[0]):
        return False
    if len(wide) == 1 and all(sum(a.left <= b.left <= a.right for b in header) > 1 for a in wide[0]):
        return False
    is_apart = len(wide[0]) != len(header) or 2 * sum(bool(_ending(text)) for text in texts) > len(texts)
    lists_begun = any(_is_header(row) and len(row) == len(header) for row in wide)
    return is_apart and not lists_begun and 2 * sum(map(_is_named, wide)) >= len(wide)


def _fields(rows: Sequence[_Row]) -> list[Field]:
    fields: dict[_Cell, Field] = {}  # by the value's cell, which may be in several rows
    free = []
    for row in rows:
        if _is_inline(row):
            found = ((cell, _INLINE.fullmatch(cell.text or "")) for cell in row)
            fields |= {cell: (_label(each[1]), each[2]) for cell, each in found if each}
        elif _is_lone(row):
            free.append(row[0])
        else:
            group = f"{_label(row[0].text)}_" if len(row) % 2 and row[0].top < row[0].bottom else ""
            for label, value in _pairs(row):
                fields.setdefault(value, (group + _label(label.text), value.text))
    lines = "\n".join(cell.text or "" for cell in dict.fromkeys(free))
    return [*fields.values(), *([(_UNLABELLED, lines)] if lines else [])]
