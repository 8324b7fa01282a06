"""Leaves out the rows among a table's records that add up a page or a group of them, and typed rules."""

import re
from itertools import compress
from typing import Any

import polars as pl

from windrow.flow.headers import totals
from windrow.flow.headers.shapes import Line
from windrow.language import Text, tr
from windrow.tables.files import cell_types
from windrow.tables.files.layout import Header
from windrow.tables.files.table import Reading
from windrow.tables.frames import col

SUBTOTALS = Text("subtotal rows left out", "略去的小计行")
RULES = Text("lines of dashes left out", "略去的分隔线")
_RULE = "---|===|———|───"  # fewer dashes may stand for a missing value
_SIGN = re.compile(f"{totals.SIGN}|{_RULE}")
_LABEL_COLUMNS = 4


class Subtotals:
    """With the option `footer`, the user has said which rows go, so all of these stay."""

    def __init__(self, header: Header, reading: Reading) -> None:
        self.header, self.reading = header, reading
        self.applies = reading.footer is None and len(header.names) > 1
        self.has_warned = False

    def of_frame(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For the header's columns as text, then NUMBER."""
        if not self.applies:
            return rows
        label = pl.coalesce(map(col, self.header.names[:_LABEL_COLUMNS]))
        places = rows.select(label.str.contains(_SIGN.pattern).arg_true()).to_series()
        suspects = zip(places, rows[places].iter_rows(), strict=True)
        gone = [at for at, row in suspects if self._goes(Line(at, row[:-1]))]
        return rows.filter(~pl.int_range(pl.len()).is_in(gone)) if gone else rows

    def of_rows(self, indexes: list[int], rows: list[list[Any]]) -> tuple[list[int], list[list[Any]]]:
        """For a sheet's rows and their indexes."""
        if not self.applies:
            return indexes, rows
        labels = [row[0] or next(filter(None, row[:_LABEL_COLUMNS]), None) for row in rows]
        if not _SIGN.search("\n".join([label for label in labels if type(label) is str])):
            return indexes, rows
        kept = [
            not (type(label) is str and _SIGN.search(label) and self._goes(Line(0, _texts(row))))
            for label, row in zip(labels, rows, strict=True)
        ]
        return list(compress(indexes, kept)), list(compress(rows, kept))

    def _goes(self, line: Line) -> bool:
        if line.is_dashes and re.search(_RULE, line.first):
            self.reading.tally(RULES, 1)
            return True
        if not totals.is_subtotal(line, self.header.start.shape):
            return False
        self.reading.tally(SUBTOTALS, 1)
        if not self.has_warned:
            self.has_warned = True
            self.reading.warn(
                tr(
                    f'Rows such as "{line.first}" were left out as subtotals. To keep them, set footer: 0.',
                    f"“{line.first}”等行已作为小计略去。若要保留，请设置 footer: 0。",
                )
            )
        return True


def _texts(row: list[Any]) -> list[str | None]:
    return list(map(cell_types.text, row))
