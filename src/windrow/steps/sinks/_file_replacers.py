"""`write_file` without `append`: new rows take a file's place without harming it until they are whole."""

import io
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from windrow.errors import Refusal, WindrowError
from windrow.flow.held_files import delete
from windrow.flow.workspace import put_in_place
from windrow.language import tr
from windrow.steps.delivery import Change
from windrow.steps.runtime import Context, Delivery, Outcome
from windrow.steps.sinks._file_writers import FileWriter, Output, by_file, explained, require_writable
from windrow.tables import frames
from windrow.tables.files import paths
from windrow.tables.files.appending import size_of
from windrow.tables.files.encoders import Encoder
from windrow.tables.operators.differences import count_missing
from windrow.tables.operators.spool import Spool

_LISTED_FILES = 20
_SYNC_BYTES = 32 << 20


class _Replacer(FileWriter):
    """Rows stand in name.partial.ext, which takes the target's place in one rename."""

    def __init__(self, output: Output, context: Context) -> None:
        super().__init__(output, context)
        # Exists once the partial files are final; from then on a missing one has been put in place.
        self.sealed = context.scratch / "sealed"
        if context.saved is None:
            delete(self.sealed)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if rows.height and self.sealed.exists():
            raise RuntimeError(f"rows arrived after {self.label} was published")
        return super().push(rows, input)

    def targets(self) -> dict[Path, int]:
        """The files and their row counts."""
        return {self.label: self.rows}

    def finish(self) -> None:
        """Write each target's final content, to `_draft` of it or, if it is there already, to `partial`."""
        raise NotImplementedError

    def ready(self, *, alone: bool) -> None:
        self._seal()
        for target in self.targets() if self.rows and not alone else ():
            with explained(target):
                require_writable(target)

    def changes(self) -> list[Change] | None:
        had = lost = 0
        present = [target for target in self.targets() if target.exists()]
        try:
            for target in present:
                # An unfinished run's file is not whole, so none of its rows can be counted on.
                files = (_draft(target), paths.partial(target)) if self.sealed.exists() else ()
                staged = next((file for file in files if file.exists()), target if files else None)
                rows, gone = count_missing(
                    self.output.read(target), self.output.read(staged) if staged else ()
                )
                had, lost = had + rows, lost + gone
        except (WindrowError, OSError):
            return None
        modified = max((target.stat().st_mtime for target in present), default=None)
        return [Change(str(self.label), self.rows, lost, had if present else None, modified)]

    def hold(self) -> list[Delivery]:
        self._seal()
        return self._place(replace=False, create=False)

    def publish(self, complete: bool) -> list[Delivery]:
        self._seal()
        return self._place(replace=complete and self.rows > 0)

    def _seal(self) -> None:
        if not self.sealed.exists():
            with explained(self.label):
                try:
                    self.finish()
                except BaseException:
                    for target in self.targets():
                        delete(_draft(target))
                    raise
                self.context.scratch.mkdir(parents=True, exist_ok=True)
                self.sealed.touch()

    def accept(self) -> list[Delivery]:
        return self._place(replace=True)

    def discard(self) -> None:
        for target in self.targets():
            with explained(target):
                delete(_draft(target))
                delete(paths.partial(target))

    def _place(self, replace: bool, create: bool = True) -> list[Delivery]:
        done = []
        for target, rows in self.targets().items():
            staged = paths.partial(target)
            with explained(target):
                if _draft(target).exists():
                    put_in_place(_draft(target), staged)
                if staged.exists() and (replace or (create and not target.exists())):
                    _swap(staged, target)
            done.append(Delivery(str(target), rows, str(staged) if staged.exists() else None))
        if 0 < len(done) <= _LISTED_FILES:
            return done
        waiting = str(paths.partial(self.label)) if any(each.waiting for each in done) else None
        return [Delivery(str(self.label), self.rows, waiting)]


def _swap(staged: Path, target: Path) -> None:
    if target.exists():
        # A rename would get past a read-only mark, and would undo the file's permissions.
        require_writable(target)
        shutil.copymode(target, staged)
    if target.is_symlink():
        shutil.move(staged, target.resolve())
    else:
        put_in_place(staged, target)


def _draft(target: Path) -> Path:
    return target.with_name(f".{target.name}.draft")


@contextmanager
def _durable(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


class Streamed(_Replacer):
    """One text file, which grows as rows come and is cut back to the checkpoint on resume."""

    def __init__(self, output: Output, encoder: Encoder, context: Context) -> None:
        super().__init__(output, context)
        self.encoder, self.staged = encoder, paths.partial(self.label)
        self.size: int = self.state.get("size", 0)
        self.names: list[str] = list(self.state.get("names", ()))
        self.stretches: list[list[int]] = list(self.state.get("stretches", ()))  # offset, columns from there
        self.tail: str = self.state.get("tail", "")  # the last bytes, by which the file is known again
        self.file: BinaryIO | None = None
        self._synced = self.size
        # One batch is written while the steps before this one work on the next.
        self._thread = ThreadPoolExecutor(1)
        self._written: Future[None] | None = None

    def store(self, table: pl.DataFrame, files: pl.Series | None) -> None:
        self._catch_up()
        if table.height and table.width:
            self._written = self._thread.submit(copy_context().run, self._append, table)

    def _catch_up(self) -> None:
        with explained(self.label):
            if self._written:
                self._written.result()

    def _append(self, table: pl.DataFrame) -> None:
        known = set(self.names)
        if late := [name for name in table.columns if name not in known]:
            self.names = self.names + late
            self._begin()
            self.stretches = [*self.stretches, [self.size, len(self.names)]]
        schema = table.schema
        table = frames.conform(table, {name: schema.get(name, pl.String()) for name in self.names})
        with self._writing() as file:
            self.encoder.write(table, file)
        # Left to the checkpoint, all steps would wait while so much goes to disk.
        if self.size - self._synced >= _SYNC_BYTES:
            os.fsync(file.fileno())
            self._synced = self.size

    def save(self) -> Any:
        self._catch_up()
        if self.file:
            with explained(self.label):
                os.fsync(self.file.fileno())
        return {key: getattr(self, key) for key in ("rows", "size", "tail", "names", "stretches")}

    def close(self) -> None:
        self._thread.shutdown()
        if self.file:
            with suppress(OSError):  # what a full disk left in the buffer is past the checkpoint
                self.file.close()
            self.file = None

    def finish(self) -> None:
        self.names = self.names or self.expected
        self._begin()
        self.save()
        self.close()
        delete(_draft(self.label))
        if len(self.stretches) > 1:
            self._add_late_columns()

    def _begin(self) -> None:
        with self._writing() as file:
            file.write(b"" if self.size else self._head())

    def _head(self) -> bytes:
        return self.encoder.bom + self.encoder.encode(self.encoder.head(self.names))

    @contextmanager
    def _writing(self) -> Iterator[BinaryIO]:
        file = self.file = self.file or self._reopen()
        yield file
        file.flush()
        self.size = file.seek(0, os.SEEK_END)  # Polars writes past Python's own count
        self.tail = _tail(file, self.size)

    def _reopen(self) -> BinaryIO:
        self.staged.parent.mkdir(parents=True, exist_ok=True)
        if self.size and not self._is_intact():
            raise Refusal(
                tr(
                    f"{self.staged} was removed or changed since the run stopped. Run without --resume.",
                    f"{self.staged} 在运行中断后被删除或改动了。请不带 --resume 重新运行。",
                )
            )
        file = self.staged.open("r+b" if self.size else "w+b")
        if self.label.is_file():
            self.staged.chmod(self.label.stat().st_mode | 0o200)
        file.truncate(self.size)
        file.seek(self.size)
        return file

    def _is_intact(self) -> bool:
        if size_of(self.staged) < self.size:
            return False
        with self.staged.open("rb") as file:
            return _tail(file, self.size) == self.tail

    def _add_late_columns(self) -> None:
        codec = self.encoder.codec
        ends = [offset for offset, _ in self.stretches[1:]] + [self.size]
        with self.staged.open("rb") as source, _durable(_draft(self.label)) as file:
            file.write(self._head())
            for (start, width), end in zip(self.stretches, ends, strict=True):
                source.seek(start)
                lines = self.encoder.widen(_lines(source, end - start, codec), self.names[width:])
                file.writelines(line.encode(codec) for line in lines)


def _tail(file: BinaryIO, size: int) -> str:
    return file.read(size - file.seek(max(0, size - 64))).hex()


def _lines(source: BinaryIO, size: int, codec: str) -> Iterator[str]:
    text = io.TextIOWrapper(source, codec, newline="\n")
    try:
        while size > 0 and (line := text.readline()):
            size -= len(line.encode(codec))
            yield line
    finally:
        text.detach()


class Spooled(_Replacer):
    """Files that are made at the end: formats that need all the rows first, and a file per value."""

    def __init__(self, output: Output, context: Context) -> None:
        super().__init__(output, context)
        self.spool = Spool(context.scratch / "rows.spool", self.state.get("size", 0))

    def store(self, table: pl.DataFrame, files: pl.Series | None) -> None:
        if table.height:
            self.spool.append(table if files is None else table.with_columns(files))

    def save(self) -> Any:
        with explained(self.label):
            return {"rows": self.rows, "size": self.spool.save()}

    def targets(self) -> dict[Path, int]:
        if not self.output.path.columns:
            return super().targets()
        counts: dict[Path, int] = {}
        for target, rows in self._groups():
            counts[target] = counts.get(target, 0) + rows.height
        return counts

    def finish(self) -> None:
        tables: dict[Path, Spool] = {}
        if self.output.path.columns:
            for target, rows in self._groups():
                if target not in tables:
                    tables[target] = Spool(self.context.scratch / "files" / f"{len(tables)}.spool")
                tables[target].append(rows)
        else:
            self.spool.schema = self.spool.schema or dict.fromkeys(self.expected, pl.String())
            tables[self.label] = self.spool
        for target, table in tables.items():
            with _durable(_draft(target)) as file:
                self.output.render(file, table)
        shutil.rmtree(self.context.scratch / "files", ignore_errors=True)

    def left_over(self) -> list[str]:
        if not self.output.path.columns:
            return []
        pattern = self.output.path.render(dict.fromkeys(self.output.path.columns, "{}"))
        written = {str(target.resolve()).casefold() for target in self.targets()}
        found = (str(file.resolve()) for file in paths.made_from(self.context.path(pattern)))
        return [file for file in found if file.casefold() not in written]

    def _groups(self) -> Iterator[tuple[Path, pl.DataFrame]]:
        spelling: dict[str, str] = {}
        for rows in self.spool:
            for name, group in by_file(rows, spelling):
                yield self.context.path(name), group
