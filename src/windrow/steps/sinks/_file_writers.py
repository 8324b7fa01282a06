"""What every way of writing a file shares: which file a row goes to, and which rows cannot go."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.full_disk import DiskFull, is_full_disk
from windrow.flow.held_files import patiently
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.delivery import REPLACED
from windrow.steps.runtime import Context, Delivery, Outcome, Writer
from windrow.tables import frames
from windrow.tables.files import paths
from windrow.tables.files.encoders import Encoder
from windrow.tables.frames import CAUSE, HIDDEN, as_text, col
from windrow.tables.operators.spool import Spool

FILE = f"{HIDDEN}target"  # the row's file, as the flow would spell it
LONG_NAME = Text("its file name would be too long.", "该行对应的文件名过长。")
_MAX_NAME = 230  # bytes; leaves room for ".partial" within the usual 255


@dataclass(frozen=True)
class Output:
    """What `write_file` was asked for."""

    path: Template
    columns: list[str] | None  # None is all
    encoder: Encoder | None  # None for a binary format
    render: Callable[[BinaryIO, Spool], None]
    check_width: Callable[[int], None]
    whole_path: bool
    read: Callable[[Path], Iterator[pl.DataFrame]]  # the rows of a file like those that it writes


@contextmanager
def explained(target: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_full_disk(error):
            cause = tr("the disk is full. Free some space", "磁盘已满。请腾出空间")
        elif isinstance(error, PermissionError):
            cause = tr(
                "it is open in another program, such as Excel, or is read-only. Close or unlock it",
                "文件正被 Excel 等程序占用，或是只读的。请关闭或解除只读",
            )
        else:
            cause = tr(f"{error.strerror or error}. Put that right", f"{error.strerror or error}。请排除问题")
        raise (DiskFull if is_full_disk(error) else WindrowError)(
            tr(
                f"Cannot write {target}: {cause}, then run again with --resume. Nothing is lost.",
                f"无法写入 {target}：{cause}，然后加 --resume 继续运行。数据没有丢失。",
            )
        ) from error


def require_writable(target: Path) -> None:
    """Raises OSError if the file is there, and locked or read-only."""
    if target.exists():
        patiently(lambda: target.open("r+b")).close()


class FileWriter(Writer):
    """Sorts out the rows that cannot be written. It stores nothing itself."""

    def __init__(self, output: Output, context: Context) -> None:
        self.output, self.context = output, context
        self.state: dict[str, Any] = dict(context.saved or {})
        self.rows: int = self.state.get("rows", 0)
        self.label = context.path(output.path.text if output.path.columns else output.path.render())
        self.expected = output.columns or list(context.inputs[0].names)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        schema = {name: rows.schema.get(name, pl.Null()) for name in self.output.columns or ()}
        table = frames.conform(rows, schema) if schema else rows.drop(frames.hidden(rows.columns))
        self.output.check_width(table.width)
        with explained(self.label):
            files = self._files(rows) if self.output.path.columns and rows.height else None
            causes = self.faults(table, files)
            outcome = Outcome(rows)
            if causes is not None and causes.count():
                outcome = Outcome.checked(rows, rows.with_columns(causes.alias(CAUSE)))
                good = causes.is_null()
                table, files = table.filter(good), None if files is None else files.filter(good)
            self.store(table, files)
        self.rows += table.height
        return outcome

    def faults(self, table: pl.DataFrame, files: pl.Series | None) -> pl.Series | None:
        causes = self.output.encoder.faults(table) if self.output.encoder else None
        if files is None:
            return causes
        unnamed = pl.select(pl.when(files.is_null()).then(pl.lit(str(LONG_NAME)))).to_series()
        return unnamed if causes is None else unnamed.fill_null(causes)

    def store(self, table: pl.DataFrame, files: pl.Series | None) -> None:
        pass

    def save(self) -> Any:
        return {"rows": self.rows}

    def publish(self, complete: bool) -> list[Delivery]:
        return [Delivery(str(self.label), self.rows)]

    def accept(self) -> list[Delivery]:
        return self.publish(True)

    def _files(self, rows: pl.DataFrame) -> pl.Series:
        path, schema = self.output.path, rows.schema
        values = rows.select(
            (as_text(col(name), schema[name]) if name in schema else pl.repeat(None, rows.height)).alias(name)
            for name in path.columns
        )
        names: dict[tuple[Any, ...], str | None] = {}
        spell = (lambda value: value or "_") if self.output.whole_path else paths.safe_name
        for key in values.unique().iter_rows():
            name = path.render(dict(zip(path.columns, map(spell, key), strict=True)))
            names[key] = name if all(len(part.encode()) <= _MAX_NAME for part in Path(name).parts) else None
        return pl.Series(FILE, [names[key] for key in values.iter_rows()], pl.String)


def by_file(rows: pl.DataFrame, spelling: dict[str, str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Names that differ only by case are one file on Windows, so they are everywhere: the first spelling."""
    names = {
        name: spelling.setdefault(name.casefold(), name) for name in rows[FILE].unique(maintain_order=True)
    }
    groups = rows.with_columns(pl.col(FILE).replace(names)).partition_by(
        FILE, as_dict=True, include_key=False
    )
    return ((name, group) for (name,), group in groups.items())


class Planned(FileWriter):
    """The writer of a dry run that would replace a file."""

    def publish(self, complete: bool) -> list[Delivery]:
        if not self.output.path.columns and self.label.is_file():
            with suppress(WindrowError, OSError):  # a file that cannot be read can still be replaced
                self.context.count(REPLACED, sum(rows.height for rows in self.output.read(self.label)))
        return super().publish(complete)
