"""A digest's rows as a mail's table or a chat's lines. A cell never becomes markup, a line or a mention."""

import re
from collections.abc import Sequence
from html import escape

Row = Sequence[str | None]

_LONGEST_CELL = 300
_LINK = re.compile(r"https?://[^\s<>\"]{1,2000}")
_CELL = "border:1px solid #ccc;padding:4px 8px;text-align:left;vertical-align:top"


def one_line(text: str) -> str:
    return " ".join(text.split())


def unmarked(text: str) -> str:
    """Chats read <at>, <@id>, <!here> and @all as calls, and <a> as a link."""
    return re.sub(
        r"@(?=all\b|everyone\b|here\b|channel\b|所有人)", "＠", re.sub(r"<(?=[A-Za-z/@!#])", "‹", text)
    )


def chat_entry(names: Sequence[str], row: Row) -> str:
    """A line for each cell that has a value, since no table lines up on a telephone."""
    lines = (f"{one_line(name)}: {_short(cell)}" for name, cell in zip(names, row, strict=True) if cell)
    return unmarked("\n".join(lines)) or "-"


def html_table(names: Sequence[str], rows: Sequence[Row]) -> str:
    head = "".join(f'<th style="{_CELL};background:#f2f2f2">{escape(name)}</th>' for name in names)
    lines = ("".join(f'<td style="{_CELL}">{_html_cell(cell or "")}</td>' for cell in row) for row in rows)
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table style="border-collapse:collapse;font-size:14px">\n<tr>{head}</tr>\n{body}\n</table>'


def _html_cell(text: str) -> str:
    shown = escape(text).replace("\n", "<br>")
    return f'<a href="{shown}">{shown}</a>' if _LINK.fullmatch(text) else shown


def _short(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _LONGEST_CELL or _LINK.fullmatch(line) else f"{line[:_LONGEST_CELL]}…"
