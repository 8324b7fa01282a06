"""The selector for a list's records, where they are the rows of a table with a header."""

from collections.abc import Iterator

from windrow.web.detect.groups import Group
from windrow.web.detect.locate import selector_for
from windrow.web.parse.html import Document, Element
from windrow.web.parse.selectors import compile_selector

# The next page may merge other cells, so a row is not told by which cells it has.
_BY_CELLS = (":nth-", "th)", "colspan", "rowspan")


def rows_selector(document: Document, group: Group) -> str:
    rows = [head.element for head in group.heads]
    usual = selector_for(document, rows)
    if not group.names:
        return usual
    exact = (
        text for text in _candidates(document, rows, usual) if compile_selector(text).nodes(document) == rows
    )
    return next(exact, usual)


def _candidates(document: Document, rows: list[Element], usual: str) -> Iterator[str]:
    if not any(mark in usual for mark in _BY_CELLS):
        yield usual
    tables = list(dict.fromkeys(filter(None, (row.closest("table") for row in rows))))
    if ":nth-" not in (table := selector_for(document, tables)):
        above = sum(isinstance(each, Element) for each in rows[0].previous_siblings)
        for condition in ("", ":has(> td)", f":nth-child(n+{above + 1})"):
            yield f"{table} > tbody > tr{condition}"
    if by_header := _by_header(tables, rows):
        yield by_header


def _by_header(tables: list[Element], records: list[Element]) -> str | None:
    """XPath that tells the tables by their header's text, and leaves other rows out by their first cell."""
    rows = [row for table in tables for row in table.select(":scope > * > tr")]
    wanted = set(records)
    header = [_spaced(row, ".") for row in rows[: rows.index(records[0])] if len(row.select("td, th")) > 1]
    conditions = []
    for row in rows:
        if row in wanted:
            continue
        if _spaced(row, ".") in header or not _spaced(row, "."):
            conditions.append(f'[normalize-space() != "{_spaced(row, ".")}"]')
        elif row.xpath("count(*) = 1"):
            conditions.append("[*[2] or not(*/@colspan)]")
        else:
            conditions.append(f'[normalize-space(*[1]) != "{_spaced(row, "*[1]")}"]')
    if not header or any(each.count('"') > 2 for each in conditions):
        return None
    marks = "".join(f'[*/tr[normalize-space() = "{text}"]]' for text in header)
    return f"//table{marks}/*/tr{''.join(dict.fromkeys(conditions))}"


def _spaced(row: Element, path: str) -> str:
    return str(row.xpath(f"normalize-space({path})"))
