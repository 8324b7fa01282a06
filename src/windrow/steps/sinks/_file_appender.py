"""`write_file` with `append`: rows join a file in its own encoding, separator and column order."""

import codecs
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from windrow.language import tr
from windrow.steps.runtime import Context, Delivery
from windrow.steps.sinks._file_writers import (
    FILE,
    LONG_NAME,
    FileWriter,
    Output,
    by_file,
    explained,
    require_writable,
)
from windrow.tables import frames
from windrow.tables.files import decoding
from windrow.tables.files.appending import Journal, size_of
from windrow.tables.files.encoders import Csv, Encoder
from windrow.tables.files.read_csv import CsvTable
from windrow.tables.files.reading import align
from windrow.tables.files.table import Reading
from windrow.tables.frames import HIDDEN, col

_HELD_BYTES = 8 << 20
_PLACE = f"{HIDDEN}place"


@dataclass
class _Target:
    path: Path
    encoder: Encoder
    names: list[str] | None  # the header, in a format that has one
    headed: bool  # whether the file has its header
    held: list[bytes] = field(default_factory=list)

    def matched(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.rename(align(table.columns, list(self.names or ())))

    def faults(self, table: pl.DataFrame) -> pl.Series:
        causes = [pl.repeat(None, table.height, dtype=pl.String)]
        if (unencodable := self.encoder.faults(table)) is not None:
            causes.append(pl.lit(unencodable))
        table = self.matched(table)
        for name in table.columns:
            if self.names is not None and name not in self.names:
                cause = tr(
                    f'{self.path.name} has no column "{name}". Add it to the header, or rename or drop it.',
                    f"{self.path.name} 没有列“{name}”。请在表头中加上该列，或将其改名、删除。",
                )
                causes.append(pl.when(col(name).is_not_null()).then(pl.lit(cause)))
        return table.select(pl.coalesce(causes)).to_series()

    def hold(self, table: pl.DataFrame) -> int:
        if self.names is not None:
            table = self.matched(table)
            schema = table.schema  # made anew each time that it is asked for
            table = frames.conform(table, {name: schema.get(name, pl.String()) for name in self.names})
        self.held.append(self.encoder.encode(self.encoder.body(table)))
        return len(self.held[-1])

    def take(self) -> bytes:
        """The held rows, after what the file needs before them."""
        encoder, size = self.encoder, size_of(self.path)
        lead = b"" if size else encoder.bom
        if size:
            newline = encoder.encode(b"\n")
            with self.path.open("rb") as file:
                file.seek(max(0, size - 8))
                last = file.read()
            if last != encoder.bom and not last.endswith(newline):
                lead = encoder.encode(encoder.newline.encode())
        if not (size and self.headed):
            lead += encoder.encode(encoder.head(self.names or []))
        data, self.held, self.headed = b"".join([lead, *self.held]), [], True
        return data


class Appender(FileWriter):
    def __init__(self, output: Output, encoder: Encoder, context: Context) -> None:
        super().__init__(output, context)
        self.encoder = encoder
        self.journal = Journal(context.scratch, context.warn)
        self.open: dict[str, _Target] = {}
        self.spelling: dict[str, str] = {}
        self.held = 0

    def faults(self, table: pl.DataFrame, files: pl.Series | None) -> pl.Series | None:
        self.journal.recover()
        if not table.height:
            return None
        if files is None:
            return self._target(self.output.path.render(), table.columns).faults(table)
        causes = pl.repeat(str(LONG_NAME), table.height, eager=True)
        named = table.with_row_index(_PLACE).with_columns(files).drop_nulls(FILE)
        for name, group in by_file(named, self.spelling):
            causes.scatter(group[_PLACE], self._target(name, table.columns).faults(group.drop(_PLACE)))
        return causes

    def store(self, table: pl.DataFrame, files: pl.Series | None) -> None:
        # The files may be ahead of the checkpoint from which this run resumed.
        skip = max(0, self.journal.rows - self.rows)
        if skip >= table.height:
            return
        if files is None:
            self.held += self.open[self.output.path.render()].hold(table.slice(skip))
        else:
            for name, group in by_file(table.with_columns(files).slice(skip), self.spelling):
                self.held += self.open[name].hold(group)
        if self.held >= _HELD_BYTES:
            self._flush(self.rows + table.height)

    def save(self) -> Any:
        with explained(self.label):
            self._flush(self.rows)
        return super().save()

    def ready(self, *, alone: bool) -> None:
        if not (self.output.path.columns or self.context.dry):
            with explained(self.label):
                self.label.parent.mkdir(parents=True, exist_ok=True)
                require_writable(self.label)

    def publish(self, complete: bool) -> list[Delivery]:
        with explained(self.label):
            if not (self.output.path.columns or self.context.dry or self.rows or self.label.exists()):
                self._target(self.output.path.render(), []).held.append(b"")
            self._flush(self.rows)
        return super().publish(complete)

    def rows_ahead(self) -> int:
        with explained(self.label):
            self.journal.recover()
        return max(0, self.journal.rows - self.rows)

    def discard(self) -> None:
        with explained(self.label):
            self.journal.abandon()

    def _flush(self, rows: int) -> None:
        self.journal.recover()
        pieces = {target.path: target.take() for target in self.open.values() if target.held}
        self.held = 0
        if pieces and not self.context.dry:
            self.journal.append(pieces, rows)

    def _target(self, name: str, columns: list[str]) -> _Target:
        if name not in self.open:
            path = self.context.path(name)
            encoder = _like(path, self.encoder) if size_of(path) else self.encoder
            names: list[str] | None = None
            headed = size_of(path) > 0
            if isinstance(encoder, Csv) and encoder.header:
                known = None if encoder.separator in ",\t" else encoder.separator
                start = (
                    CsvTable(path, Reading(encoder.encoding, known, headed=True)).start if headed else None
                )
                headed = bool(start and start.header.names)
                names = list(dict.fromkeys([*columns, *self.expected]))
                if start and headed:
                    names = start.header.names
                    if len(names) > 1:
                        encoder = replace(encoder, separator=start.dialect.separator.decode())
            self.open[name] = _Target(path, encoder, names, headed)
        return self.open[name]


def _like(path: Path, encoder: Encoder) -> Encoder:
    """The encoder, set to the encoding and line ends of a file that has text."""
    with path.open("rb") as file:
        encoding = decoding.encoding_of(file) or encoder.encoding
        file.seek(0)
        head = file.read(1 << 16)
    is_wide = encoder.encoding.startswith(("utf-16-", "utf-32")) and b"\0" in head
    if is_wide or not (encoding.startswith("utf") or encoder.encoding.startswith("utf")):
        encoding = encoder.encoding  # among code pages, and with no BOM, the user knows better than a guess
    if head.startswith(codecs.BOM_UTF16_BE):
        encoding = "utf-16-be"
    first = head.decode(encoding, "replace").partition("\n")[0]
    return replace(encoder, encoding=encoding, newline="\r\n" if first.endswith("\r") else "\n")
