"""What a keyed `write_table` changed, as rows: for its output `changes`, and a sample for the run's page."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from windrow.steps.changes import CHANGES, OLD, SAMPLE_ROWS, change_name, old_name, sample_file
from windrow.steps.runtime import Context
from windrow.steps.sinks._table_options import TableOptions
from windrow.tables import frames
from windrow.tables.databases.journal import FATE, FATES, Journal
from windrow.tables.databases.store import POSITION
from windrow.tables.frames import ROW, col, visible
from windrow.tables.operators.spool import Spool


class Changes:
    def __init__(self, step: TableOptions, context: Context, saved: Mapping[str, Any]) -> None:
        self.step, self.is_read = step, CHANGES in context.read_outputs
        self.sample = Spool(sample_file(context.pages.parent, context.step_id), saved.get("size", 0))
        if self.sample.path.exists():
            os.truncate(self.sample.path, self.sample.size)  # readers take the whole file
        self.sampled = Counter[str](saved.get("sampled", {}))
        self.names: list[str] = list(saved.get("names", []))  # the columns that the run's rows have had

    def save(self) -> dict[str, Any]:
        return {"size": self.sample.save(), "sampled": dict(self.sampled), "names": list(self.names)}

    def ask(self, journal: Journal) -> None:
        """Have the next batch's changes noted, as far as they are wanted."""
        journal.allow(None if self.is_read else {fate: SAMPLE_ROWS - self.sampled[fate] for fate in FATES})

    def outputs(self, rows: pl.DataFrame, journal: Journal, refused: list[int]) -> dict[str, pl.DataFrame]:
        """The changes that these numbered rows made."""
        noted = journal.read(rows[POSITION][0], rows[POSITION][-1] + 1) if rows.height else []
        stored = _stored(self.step, rows)
        self.names += [name for name in (*stored, *self.step.table.columns) if name not in self.names]
        if not noted:
            return {}
        sources = {name: source for source, name in stored.items()}
        old = frames.concat(noted).filter(~pl.col(POSITION).is_in(refused))
        before = {name: sources.get(name, name) for name in visible(old.columns)}
        self.names += [name for name in before.values() if name not in self.names]
        old = old.rename({name: OLD + source for name, source in before.items()})
        changes = _shaped(self.step, self.names, rows.join(old, POSITION, maintain_order="left"))
        if not changes.height:
            return {}
        self._add_to_sample(changes.drop(ROW, strict=False))
        return {CHANGES: _named(changes)} if self.is_read else {}

    def _add_to_sample(self, changes: pl.DataFrame) -> None:
        room = pl.col(FATE).replace_strict({fate: SAMPLE_ROWS - self.sampled[fate] for fate in FATES})
        kept = changes.filter(pl.int_range(pl.len()).over(col(FATE)) < room)
        if kept.height:
            self.sampled.update(dict(kept[FATE].value_counts().iter_rows()))
            self.sample.append(kept)


def as_all_new(step: TableOptions, rows: pl.DataFrame) -> pl.DataFrame:
    """The changes that these rows would make to an empty table."""
    if not rows.width:
        return rows
    names = list(dict.fromkeys([*_stored(step, rows), *step.table.columns]))
    return _named(_shaped(step, names, rows.with_columns(pl.lit("new").alias(FATE))))


def _stored(step: TableOptions, rows: pl.DataFrame) -> dict[str, str]:
    if step.columns:
        return {str(source): name for source, name in step.columns.items()}
    return {name: name for name in visible(rows.columns)}


def _shaped(step: TableOptions, names: list[str], rows: pl.DataFrame) -> pl.DataFrame:
    """The kind of change, then each of these columns followed by its old value."""
    fixed, schema = {*(step.key or ()), *step.table.columns}, rows.schema
    wanted: dict[str, pl.DataType] = {name: schema[name] for name in (FATE, ROW) if name in schema}
    for name in names:
        old = OLD + name
        wanted[name] = schema.get(name, schema.get(old, pl.String()))
        if name not in fixed:
            wanted[old] = schema[old] if old in schema and rows[old].count() else wanted[name]
    return frames.conform(rows, wanted)


def _named(changes: pl.DataFrame) -> pl.DataFrame:
    """With the names that a flow sees."""
    names = visible(changes.columns)
    olds = {OLD + name: old_name(name, names) for name in names}
    return changes.rename({FATE: change_name(names), **olds}, strict=False)
