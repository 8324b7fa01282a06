"""How a file format is declared, by Windrow or by a plugin."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import polars as pl

from windrow.language import Text
from windrow.tables.files.encoders import Encoder
from windrow.tables.files.table import Reading, Table
from windrow.tables.operators.spool import Spool


@dataclass(frozen=True)
class Writing:
    """The options of `write_file`, and where to report. None is the format's own default."""

    encoding: str | None = None
    separator: str | None = None
    newline: str = "\n"
    header: bool = True
    quote: bool = True
    escape_formulas: bool = True
    sheet: str = "Sheet1"
    warn: Callable[[str], None] = lambda message: None
    count: Callable[[Text, int], None] = lambda label, amount: None


@dataclass(frozen=True)
class Format:
    """Give `read` or `tables` if it can be read, and `write` or `encoder` if it can be written."""

    name: str  # as in the option `format`
    extensions: Sequence[str] = ()  # with their dots

    # Yields a file's rows in batches, the same rows every time. A resumed run skips those that it has had.
    read: Callable[[Path, Reading], Iterable[pl.DataFrame]] | None = None
    # For a file with several sheets, rows that may fail, or a way to go on from the middle.
    tables: Callable[[Path, Reading], Sequence[Table]] | None = None
    costly_columns: bool = False  # finding a large file's columns costs as much as reading it
    # What `format: text` gives, if the file is no plain text.
    text: Callable[[Path, Reading], Sequence[Table]] | None = None
    # Starts other processes on a file that will be read soon. `check` leaves such a file unread.
    begin: Callable[[Path], None] | None = None

    # Writes a whole file, once all rows are there. The spool yields them in batches.
    write: Callable[[BinaryIO, Spool, Writing], None] | None = None
    # For text, whose encoding may refuse a row.
    encoder: Callable[[Writing], Encoder] | None = None
    by_line: bool = False  # the encoder's rows stand alone, so they are written as they come, or appended
    one_column: bool = False  # it holds no more
    path_fault: Callable[[Path], str | None] = lambda path: None  # why it cannot be written under a name
    check_width: Callable[[int], None] = lambda columns: None  # raises WindrowError for too many

    def __post_init__(self) -> None:
        if isinstance(self.extensions, str) or not all(each.startswith(".") for each in self.extensions):
            raise ValueError('extensions=[".abc", ...]')

    @property
    def readable(self) -> bool:
        return bool(self.read or self.tables)

    @property
    def writable(self) -> bool:
        return bool(self.write or self.encoder)

    def claims(self, path: Path) -> bool:
        """Whether a file has one of its extensions, in any letter case."""
        return path.name.lower().endswith(tuple(each.lower() for each in self.extensions))
