"""What the readers of all formats have in common."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from windrow.language import Text, tr
from windrow.tables.frames import CAUSE, HIDDEN, as_json, col

NUMBER = f"{HIDDEN}file_row"  # the row's number as Excel or an editor shows it
BATCH_ROWS = 50_000
SMALL_WORKBOOK_BYTES = 4 << 20
EMPTY_ROWS = Text("empty rows left out", "略去的空行")


@dataclass(frozen=True)
class Reading:
    """The user's choices, and where to report. None is "find out"."""

    encoding: str | None = None
    separator: str | None = None
    header: Sequence[int] | None = None
    footer: int | None = None
    sheets: Sequence[str] | None = None
    records: str | None = None
    headed: bool = False  # the table is known to have a header, however much it looks like a record
    among_others: bool = False  # the file came with its folder or archive, so it need hold no table
    text_tables: bool = False  # a .txt whose lines have cells is a table
    codes: bool = True  # a number with a format such as 000000 is the text that it shows
    sample: bool = False  # only the first rows will be wanted
    warn: Callable[[str], None] = lambda message: None
    count: Callable[[Text, int], None] = lambda label, amount: None

    def tally(self, label: Text, amount: int) -> None:
        if amount:
            self.count(label, amount)


@dataclass(frozen=True)
class Fault:
    """A row that could not be read."""

    number: int  # 0 if it is a whole file, or part of one
    text: bytes
    cause: str


@dataclass
class Batch:
    rows: pl.DataFrame  # with NUMBER
    position: Any  # a JSON value; reading from it continues after this batch
    faults: list[Fault] = field(default_factory=list)


class Table:
    """A file, or one sheet of it."""

    sheet: str | None = None

    def __init__(self, path: Path, reading: Reading) -> None:
        self.path, self.reading = path, reading

    def columns(self) -> tuple[list[str], bool]:
        """The names known without reading it all, and whether there may be more."""
        return [], True

    def batches(self, position: Any) -> Iterator[Batch]:
        raise NotImplementedError


def numbered(rows: pl.DataFrame, first: int) -> pl.DataFrame:
    return rows.with_columns(pl.int_range(first, first + rows.height, eager=True).alias(NUMBER))


def with_plain_types(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Nested values as JSON and categories as text, which is how rows carry them."""

    def plain(name: str, dtype: pl.DataType) -> pl.Expr:
        if dtype.is_nested():
            return as_json(col(name), dtype).alias(name)
        return col(name).cast(pl.String) if isinstance(dtype, pl.Categorical | pl.Enum) else col(name)

    return rows.select(plain(name, dtype) for name, dtype in rows.collect_schema().items())


def failed_rows(faults: list[Fault], place: str) -> pl.DataFrame | None:
    if not faults:
        return None
    return pl.DataFrame(
        {
            "text": [fault.text.decode(errors="replace").rstrip("\r\n") for fault in faults],
            CAUSE: [
                (
                    tr(f"{place}, row {f.number}: ", f"{place} 第 {f.number} 行：")
                    if f.number
                    else tr(f"{place}: ", f"{place}：")
                )
                + f.cause
                for f in faults
            ],
        }
    )


def bad_encoding() -> str:
    return tr(
        'some bytes are not text in the file\'s encoding. If many rows fail, set "encoding".',
        "有些字节不符合文件的编码。如果很多行都如此，请设置“encoding”。",
    )
