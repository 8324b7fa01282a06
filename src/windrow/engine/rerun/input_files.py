"""Which file each row came from, in a flow that moves or deletes its input."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.rerun.digests import row_digests
from windrow.engine.runtime.ledger import Ledger
from windrow.steps.base import Sink
from windrow.tables.frames import HIDDEN

# Each is followed by the id of the step that read the row.
FILE = f"{HIDDEN}file:"
READ_AS = f"{HIDDEN}read:"  # a digest of its cells as they were read, which no edit of the flow changes
ANY_FILE = ""  # for a row that has lost its label, as in a total
_FAILED, _FAILED_ROWS = "/files", "/file rows"  # names of the ledger's marks


class InputFiles:
    def __init__(self, graph: Graph, ledger: Ledger) -> None:
        self.ledger, self.root = ledger, graph.variables.workspace.folder.resolve()
        nodes = graph.nodes.values()
        self.movers = {each.id for each in nodes if isinstance(each.step, Sink) and each.step.removes_input()}
        readers = [each for each in nodes if self.movers and each.step.traces_files()]
        # The steps whose rows come from files.
        self.steps = {each.id for reader in readers for each in (reader, *graph.descendants(reader))}

    def name(self, file: Path) -> str:
        """The same however the path is spelled, and after the workspace has moved."""
        file = file.resolve()
        return os.path.normcase(file.relative_to(self.root) if file.is_relative_to(self.root) else file)

    def exists(self, name: str) -> bool:
        return (self.root / name).is_file()

    def trace(self, step: str, rows: pl.DataFrame, origin: Path | Sequence[Path]) -> pl.DataFrame:
        """See `Context.trace`."""
        if step not in self.steps:
            return rows
        if not isinstance(origin, Path):
            return rows.with_columns(pl.Series(FILE + step, list(map(self.name, origin)), pl.String))
        digests = row_digests(rows, rows.columns).to_series().alias(READ_AS + step)
        return rows.with_columns(pl.lit(self.name(origin)).alias(FILE + step), digests)

    def note_failed(self, node: Node, rows: pl.DataFrame) -> None:
        if node.id in self.steps and node.id not in self.movers:
            found = origins(rows)
            for name, marks in ((_FAILED, found["file"]), (_FAILED_ROWS, found["read"].cast(pl.String))):
                self.ledger.put_marks(name, marks.drop_nulls().unique().to_list(), stored=False)

    def failed_rows(self) -> pl.Series:
        """How the rows that failed were read."""
        return pl.Series(list(map(int, self.ledger.failed_marks(_FAILED_ROWS))), dtype=pl.UInt64)

    def failed(self) -> set[str]:
        """The files of which a row has failed."""
        return self.ledger.failed_marks(_FAILED) if self.steps else set()


def origins(rows: pl.DataFrame) -> pl.DataFrame:
    """For each file of each row: the row's `place` in the batch, the `file` and how it was `read`."""
    steps = [name.removeprefix(FILE) for name in rows.columns if name.startswith(FILE)]
    places = pl.int_range(rows.height, eager=True).alias("place").to_frame()
    unread = pl.lit(None, pl.UInt64).alias("read")
    found = pl.concat(
        [
            places.clear().with_columns(pl.lit(None, pl.String).alias("file"), unread),
            *(
                places.with_columns(
                    rows[FILE + step].cast(pl.String).alias("file"),
                    rows[READ_AS + step].cast(pl.UInt64).alias("read")
                    if READ_AS + step in rows.columns
                    else unread,
                ).drop_nulls("file")
                for step in steps
            ),
        ]
    )
    if len(steps) > 1:  # one step may list the file that another reads
        found = found.group_by("place", "file").agg(pl.col("read").max())
    rest = places.join(found, "place", "anti").with_columns(pl.lit(ANY_FILE).alias("file"), unread)
    return pl.concat([found, rest]).sort("place")
