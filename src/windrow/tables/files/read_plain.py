"""Reads text that has no columns: a row per line, or one row for the whole file."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from windrow.tables.files import decoding, paths
from windrow.tables.files.table import EMPTY_ROWS, NUMBER, Batch, Fault, Table, bad_encoding, numbered


class LinesTable(Table):
    def columns(self) -> tuple[list[str], bool]:
        return ["line"], False

    def batches(self, position: Any) -> Iterator[Batch]:
        offset, first = position or (0, 1)
        for block in decoding.line_blocks(self.path, self.reading.encoding, offset):
            lines, faults = block.splitlines(), []
            texts, numbers = [], []
            for number, line in enumerate(lines, first):
                try:
                    if (text := line.decode()).strip():
                        texts.append(text)
                        numbers.append(number)
                except UnicodeDecodeError:
                    faults.append(Fault(number, line, bad_encoding()))
            self.reading.tally(EMPTY_ROWS, len(lines) - len(texts) - len(faults))
            offset, first = offset + len(block), first + len(lines)
            rows = pl.DataFrame({"line": texts, NUMBER: numbers}, {"line": pl.String, NUMBER: pl.Int64})
            yield Batch(rows, [offset, first], faults)


class TextTable(Table):
    def columns(self) -> tuple[list[str], bool]:
        return ["text"], False

    def batches(self, position: Any) -> Iterator[Batch]:
        if position is None:
            try:
                text = b"".join(decoding.utf8_blocks(self.path, self.reading.encoding)).decode()
            except UnicodeDecodeError as error:
                raise paths.unreadable(self.path, bad_encoding()) from error
            yield Batch(numbered(pl.DataFrame({"text": [text]}), 1), 1)
