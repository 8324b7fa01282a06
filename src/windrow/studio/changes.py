"""What a run changed in its tables, and how one row has changed over time."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice, zip_longest
from typing import Any

import polars as pl

from windrow.engine.history.folders import History
from windrow.engine.history.states import FINISHED
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.runtime.checkpoint import Counts
from windrow.flow.escaping import double_braces
from windrow.flow.template import Template
from windrow.steps.changes import OLD, sample_file
from windrow.steps.options import Column
from windrow.steps.runtime import Site
from windrow.steps.sinks._table_options import TableOptions
from windrow.studio import cells
from windrow.studio.models import Cell, Model
from windrow.tables import frames
from windrow.tables.databases import reading
from windrow.tables.databases.address import locate
from windrow.tables.databases.journal import FATE, FATES, Fate
from windrow.tables.databases.selection import Selection
from windrow.tables.databases.versions import VALID_FROM, VALID_TO
from windrow.tables.keys import key_of
from windrow.tables.operators.spool import Spool

_MOST_VERSIONS = 400
_MOST_RUNS = 100


class ChangedRow(Model):
    change: Fate
    new: list[Cell]
    old: list[Cell]
    differs: list[bool]  # 1.50 is 1.5, and long texts may differ past what is shown


class SinkChanges(Model):
    step: str
    totals: dict[Fate, int]
    columns: list[str]
    key: list[str]
    rows: list[ChangedRow]  # the first of each kind


class Version(Model):
    since: datetime | None  # None if that is not known
    values: dict[str, Cell] | None  # None while the row was gone


class RowHistory(Model):
    versions: list[Version]
    whole: bool  # it is from a table that keeps every version, not from the runs' samples


def sample_of(run: StoredRun, sink: str) -> pl.DataFrame:
    file = sample_file(run.folder, sink)
    return Spool(file, file.stat().st_size if file.exists() else 0).collect()


def changes_of(sink: str, counts: Counts, sample: pl.DataFrame) -> SinkChanges:
    names = frames.visible(sample.columns)
    new, old = (zip(*cells.shortened(_texts(sample, prefix)), strict=True) for prefix in ("", OLD))
    return SinkChanges(
        step=sink,
        totals={fate: int(counts.counters.get(fate, 0)) for fate in FATES},
        columns=names,
        key=_key(sample),
        rows=[
            ChangedRow(change=fate, new=list(now), old=list(before), differs=list(differs))
            for fate, now, before, differs in zip(sample[FATE], new, old, _differences(sample), strict=True)
        ],
    )


def history_in_runs(history: History, sink: str, row: pl.DataFrame) -> RowHistory:
    """From the samples that the flow's runs have kept."""
    runs = [(run, info) for run, info in islice(history.summaries(), _MOST_RUNS) if info.state in FINISHED]
    versions: list[Version] = []
    for run, info in reversed(runs):
        for change in _alike(sample_of(run, sink), row, _key(row)).iter_slices(1):
            new, old = (_texts(change, prefix).row(0, named=True) for prefix in ("", OLD))
            if not versions and change[FATE][0] != "new":
                versions.append(Version(since=None, values=old))
            values = None if change[FATE][0] == "gone" else new
            versions.append(Version(since=datetime.fromisoformat(info.started), values=values))
    return RowHistory(versions=versions, whole=False)


def history_in_table(step: TableOptions, site: Site, row: pl.DataFrame) -> RowHistory:
    sources = {step.stored_names([Column(name)])[0]: name for name in frames.visible(row.columns)}
    found = frames.concat([each.rename(sources, strict=False) for each in _stored(step, site, row)])
    found = _alike(found, row, list(step.key or ()))
    if not found.height:
        return RowHistory(versions=[], whole=True)
    found = found.sort(VALID_FROM).tail(_MOST_VERSIONS)
    shown = cells.as_texts(found.select(frames.col(name) for name in sources.values() if name in found))
    starts, ends = found[VALID_FROM].to_list(), found[VALID_TO].to_list()
    versions = []
    for values, start, end, following in zip_longest(shown.to_dicts(), starts, ends, starts[1:]):
        versions.append(Version(since=start, values=values))
        if end is not None and end != following:
            versions.append(Version(since=end, values=None))
    return RowHistory(versions=versions, whole=True)


def _stored(step: TableOptions, site: Site, row: pl.DataFrame) -> Iterator[pl.DataFrame]:
    values: dict[str, Any] = frames.to_dicts(row)[0]
    address = locate(step.db, site.folder, site.workspace)
    table = step.table.render(cells.as_texts(row).row(0, named=True))
    selection = Selection(among={step.stored_names([name])[0]: [values[name]] for name in step.key or ()})
    if address.kind == "mongodb":
        from windrow.tables.databases import mongo

        return mongo.read_collection(address, table, mongo.matching(selection))
    return reading.read_table(address, Template(double_braces(table)), selection)


def _differences(sample: pl.DataFrame) -> list[tuple[bool, ...]]:
    def differs(name: str) -> pl.Expr:
        old = OLD + name if OLD + name in sample.columns else name
        return key_of(name, sample.schema).ne_missing(key_of(old, sample.schema)).alias(name)

    return sample.select(map(differs, frames.visible(sample.columns))).rows()


def _key(sample: pl.DataFrame) -> list[str]:
    return [name for name in frames.visible(sample.columns) if OLD + name not in sample.columns]


def _alike(rows: pl.DataFrame, row: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """The rows that have this one's key."""
    for name in key if rows.height else ():
        rows = rows.filter(key_of(name, rows.schema) == row.select(key_of(name, row.schema)).item())
    return rows


def _texts(sample: pl.DataFrame, prefix: str) -> pl.DataFrame:
    """The new values or, with `OLD`, the old ones. A key is both."""
    names = frames.visible(sample.columns)
    return cells.as_texts(
        pl.DataFrame([sample.get_column(prefix + name, default=sample[name]).alias(name) for name in names])
    )
