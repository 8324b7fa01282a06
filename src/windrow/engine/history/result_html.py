"""A result as a notebook shows it. Text from pages and files stays text."""

from collections.abc import Iterable
from html import escape

import polars as pl

from windrow.tables import frames

SHOWN_ROWS = 10
_CELL_LENGTH = 200
# Jupyter would otherwise set what stands between two dollar signs as a formula.
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


def page(lines: Iterable[str], tables: Iterable[pl.DataFrame]) -> str:
    parts = [f"<div>{_text(line)}</div>" for line in lines]
    parts += [_table(rows) for rows in tables if rows.height]
    return f'<div class="{_NO_FORMULAS}">{"".join(parts)}</div>'


def _table(rows: pl.DataFrame) -> str:
    texts = rows.select(
        frames.as_text(frames.col(name), dtype).alias(name) for name, dtype in rows.schema.items()
    )
    head = "".join(f"<th>{_text(name)}</th>" for name in rows.columns)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in texts.iter_rows())
    return f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def _cell(value: str | None) -> str:
    if value is None:
        return "<td><i>null</i></td>"
    return f"<td>{_text(value[:_CELL_LENGTH] + '…' * (len(value) > _CELL_LENGTH))}</td>"


def _text(text: str) -> str:
    # JupyterLab ignores the classes above, but looks for no formula across elements.
    return escape(text).replace("$", "<span>$</span>")
