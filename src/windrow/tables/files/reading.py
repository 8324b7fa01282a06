"""Reads many files and sheets as one table, matching their columns by name."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from windrow.language import tr
from windrow.tables.files import paths
from windrow.tables.files.built_in_formats import unknown_tables
from windrow.tables.files.formats import Format
from windrow.tables.files.table import BATCH_ROWS, Batch, Reading, Table, numbered, with_plain_types
from windrow.tables.operators.backlog import skipping


def tables(path: Path, format: Format | None, reading: Reading) -> Sequence[Table]:
    """The tables in a file, whose `format` is None if no format claims it."""
    if format is None:
        return unknown_tables(path, reading)
    if format.tables:
        return format.tables(path, reading)
    if format.read:
        return [_CountedTable(path, reading, format.read)]
    cause = tr(f'the format "{format.name}" is for writing only.', f"格式“{format.name}”只能写入。")
    raise paths.unreadable(path, cause)


class _CountedTable(Table):
    """The rows that a format's `read` yields. To go on from the middle, it reads again and skips."""

    def __init__(
        self, path: Path, reading: Reading, read: Callable[[Path, Reading], Iterable[pl.DataFrame]]
    ) -> None:
        super().__init__(path, reading)
        self.read = read

    def batches(self, position: Any) -> Iterator[Batch]:
        done = position or 0
        for rows in skipping(iter(self.read(self.path, self.reading)), done):
            for some in with_plain_types(rows.lazy()).collect().iter_slices(BATCH_ROWS):
                yield Batch(numbered(some, done + 1), done + some.height)
                done += some.height


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Errors of the system and of libraries, as messages that name the file."""
    try:
        yield
    except OSError as error:
        raise paths.unreadable(path, error.strerror or error) from error
    except pl.exceptions.PolarsError as error:
        raise paths.unreadable(path, error) from error


def align(names: Sequence[str], known: list[str]) -> dict[str, str]:
    """New names for columns that earlier tables spelled with another case, width or spacing.

    Adds the columns that are new to `known`.
    """
    there, earlier = set(known), {_loose(name): name for name in reversed(known)}
    rivals = Counter(map(_loose, names))
    renamed = {
        name: earlier[key]
        for name in names
        if name not in there and (key := _loose(name)) in earlier and rivals[key] == 1
    }
    known += [name for name in names if name not in there and name not in renamed]
    return renamed


def _loose(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
