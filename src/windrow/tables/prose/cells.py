"""A table's cells as lines of "label：value", so that they read as the text around them does."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from windrow.tables.prose.synonyms import KNOWN
from windrow.tables.prose.values import folded

_HEADING = re.compile(
    r"\D{0,10}(?:名称|地址|金额|总价|单价|[报限]价|价格|时间|日期|期限|[编序型包]号|代码|数量|单位|电话|得分|排名|备注|内容"
    r"|品牌|负责人|联系人|经理|标段|类型|方式)"
)
_LONGEST_LABEL = 30
_RULE = re.compile(r"^\|[-:| ]*-[-:| ]*\r?\n", re.MULTILINE)
_BARRED_ROW = re.compile(r"^\|(.+\|.+)\|[ \r]*$", re.MULTILINE)

Row = Sequence[str]


def table_lines(rows: Sequence[Row], labels: Sequence[str] = ()) -> Iterator[str]:
    """A cell's label is the heading above it, or else the cell before it. `labels` are known to be such."""
    headings: Row = ()
    for row in rows:
        filled = [cell for cell in row if cell]
        if len(filled) > 1 and is_header(filled, labels):
            headings = row
            yield " | ".join(map(_bare, filled))
        elif headings and len(row) == len(headings) and len(filled) > 1 and not _is_pairs(filled, labels):
            yield from (f"{_bare(name)}：{cell}" for name, cell in zip(headings, row, strict=True) if cell)
        else:
            headings = ()
            yield from _pairs(row)


def with_tables_as_lines(text: str, labels: Sequence[str]) -> str:
    """For a text whose tables have a tab between their cells, as those of documents do, or a bar."""
    text = _RULE.sub("", text)
    text = _BARRED_ROW.sub(lambda row: row[1].replace("|", "\t"), text)
    if "\t" not in text:
        return text
    lines: list[str] = []
    for is_table, run in groupby(text.splitlines(), key=lambda line: "\t" in line.strip()):
        rows = [[cell.strip() for cell in line.split("\t")] for line in run]
        lines += table_lines(rows, labels) if is_table else ("".join(row) for row in rows)
    return "\n".join(lines)


def is_label(cell: str, labels: Sequence[str] = ()) -> bool:
    name = re.sub(r"[(（][^)）]*[)）]|[\s:：]", "", folded(cell))
    known = name in KNOWN or name in labels or " ".join(cell.casefold().split()) in (*KNOWN, *labels)
    return known or bool(_HEADING.fullmatch(name))


def is_header(filled: Row, labels: Sequence[str]) -> bool:
    """Its second cell, or its fourth, would be a value in a row of pairs."""
    short = all(len(cell) <= _LONGEST_LABEL and not re.search(r"\d{3}|[:：]$", cell) for cell in filled)
    names_a_party = filled[0] in KNOWN and filled[1] == "名称"
    return short and not names_a_party and any(is_label(cell, labels) for cell in filled[1::2])


def _is_pairs(filled: Row, labels: Sequence[str]) -> bool:
    return all(is_label(cell, labels) for cell in filled[::2])


def _pairs(row: Row) -> Iterator[str]:
    cells = list(row)
    while cells:
        cell = cells.pop(0)
        if cells and 0 < len(cell) <= _LONGEST_LABEL and not re.search(r"[:：].|^\d+$", cell):
            if len(cells) > 1 and cells[0] == "名称":  # as beside a label that spans rows
                cells.pop(0)
            yield f"{_bare(cell)}：{cells.pop(0) or '/'}"
        elif cell:
            yield cell


def _bare(label: str) -> str:
    return " ".join(label.split()).rstrip(":： ")
