"""The rows that a sink has appended from files that stayed in their inbox, and so will be read again."""

import os
from collections.abc import Collection
from pathlib import Path

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.history.folders import place_of
from windrow.engine.history.machine import short_digest
from windrow.engine.rerun.append_guard import digests_file
from windrow.engine.rerun.digests import STABLE, digests_of
from windrow.engine.rerun.input_files import ANY_FILE, origins
from windrow.flow.held_files import delete
from windrow.flow.workspace import put_in_place
from windrow.tables.frames import ROW

_FOLDER = "inbox-1"
_DIGESTS = ["read", "stored"]


def traced(rows: pl.DataFrame, sink: Node) -> pl.DataFrame:
    """For each row and its file: its `ROW`, and digests of it as it was `read` and as it is `stored`."""
    found = origins(rows)
    stored = digests_of(rows, sink, STABLE).to_series().alias("stored")
    return found.with_columns(rows[ROW].gather(found["place"]), stored.gather(found["place"])).drop("place")


class LeftFiles:
    """One sink's notes, in a file for each input file. They outlive runs, and follow no flow's name."""

    def __init__(self, graph: Graph, sink: Node) -> None:
        self.workspace = graph.variables.workspace
        self.folder, self.flow = self.workspace.state / _FOLDER, place_of(graph.flow.path, self.workspace)
        target = digests_file(self.folder, graph, sink).stem
        self.prefix = short_digest(f"{Path(self.flow).parent.as_posix()} {target}")

    def notes(self) -> set[Path]:
        return set(self.folder.glob(f"{self.prefix}-*.arrow"))

    def forget_all(self) -> None:
        for path in self.notes():
            delete(path)

    def forget(self, files: Collection[str]) -> None:
        for path in self.notes().intersection(map(self._path, files)):
            delete(path)

    def among(self, files: Collection[str]) -> list[str]:
        notes = self.notes()
        return [file for file in files if self._path(file) in notes]

    def stored_before(self, file: str, rows: pl.DataFrame) -> pl.Series:
        """The `ROW`s of those of a file's `traced` rows that the target has."""
        return rows.join(self._compare(file, rows)[0], ROW, "anti")[ROW]

    def remember(self, file: str, rows: pl.DataFrame, failed: pl.Series) -> None:
        """Add a file's `traced` rows, which the target has now. Safe to repeat."""
        notes = pl.concat([rows.select(_DIGESTS), self._compare(file, rows)[1]])
        # Of a row that became several, some may have failed. How it was read does not tell which.
        notes = notes.with_columns(pl.when(~pl.col("read").is_in(failed.implode())).then("read"))
        self.workspace.prepare()
        self.folder.mkdir(exist_ok=True)
        draft = self._path(file).with_suffix(".tmp")
        with draft.open("wb") as out:
            notes.write_ipc_stream(out)
            out.flush()
            os.fsync(out.fileno())
        put_in_place(draft, self._path(file))

    def _compare(self, file: str, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows that have no note, and the notes that have no row."""
        path, none = self._path(file), rows.select(_DIGESTS).clear()
        notes = pl.read_ipc_stream(path.read_bytes()) if path.exists() else none
        new, gone = rows, notes
        for digest in _DIGESTS:
            new, gone = _unmatched(new, gone, digest), _unmatched(gone, new, digest)
        # Another delivery may have the same name, and a few equal rows by chance.
        is_same_file = 2 * (rows.height - new.height) >= min(rows.height, notes.height)
        return (new, gone) if is_same_file else (rows, none)

    def _path(self, file: str) -> Path:
        return self.folder / f"{self.prefix}-{short_digest(self.flow if file == ANY_FILE else file)}.arrow"


def _unmatched(these: pl.DataFrame, those: pl.DataFrame, digest: str) -> pl.DataFrame:
    """Equal rows are told apart by their count."""
    nth = pl.int_range(pl.len()).over(digest).alias("nth")
    matches = those.select(digest, nth)
    return these.with_columns(nth).join(matches, [digest, "nth"], "anti", maintain_order="left").drop("nth")
