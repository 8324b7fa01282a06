"""Counts the kinds of values, such as dates or phone numbers, in the columns that a step reads from pages."""

from dataclasses import dataclass, field

import polars as pl

from windrow.tables.frames import col
from windrow.web.detect.kinds import value_kind

_EXAMPLES = 3
# After so many rows, the first of each page stands for the rest.
_ALL_ROWS = 200
_LONGEST = 200


@dataclass
class Sighting:
    count: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)  # kept pages, each with a value on it


Kinds = dict[str, dict[str, Sighting]]  # by column and kind


def counts_of(kinds: Kinds) -> dict[str, dict[str, int]]:
    return {name: {kind: each.count for kind, each in seen.items()} for name, seen in kinds.items()}


def tally(kinds: Kinds, rows: pl.DataFrame, columns: list[str], page_column: str, before: int) -> None:
    """Adds a batch that follows `before` rows."""
    if page_column not in rows.columns:
        return
    if rows.height + before > _ALL_ROWS:
        rows = rows.filter(
            col(page_column).is_first_distinct() | (pl.int_range(pl.len()) < _ALL_ROWS - before)
        )
    pages = rows[page_column].to_list()
    for column in columns:
        seen = kinds.setdefault(column, {})
        for page, value in zip(pages, rows[column].to_list(), strict=True):
            if not value or page is None:
                continue
            value = value[:_LONGEST]
            sighting = seen.get(kind := value_kind(value)) or seen.setdefault(kind, Sighting())
            sighting.count += 1
            if len(sighting.examples) < _EXAMPLES:
                sighting.examples.append((page, value))
