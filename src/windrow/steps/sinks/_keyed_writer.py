"""A `write_table` at work by key: it tells what changed, and may remove what is gone."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from windrow.flow.workspace import require_format, write_atomically
from windrow.language import tr
from windrow.steps.delivery import Removal
from windrow.steps.runtime import Context, Outcome, Survey
from windrow.steps.sinks._changes import Changes
from windrow.steps.sinks._database import COUNTERS
from windrow.steps.sinks._table_options import TableOptions
from windrow.steps.sinks._table_writer import TableWriter
from windrow.tables import frames
from windrow.tables.databases.census import Census
from windrow.tables.databases.store import FORMAT, GONE, POSITION
from windrow.tables.frames import CAUSE, ROW, col
from windrow.tables.operators.spool import Spool


class KeyedWriter(TableWriter):
    def __init__(self, step: TableOptions, context: Context) -> None:
        super().__init__(step, context)
        self.changed = None if context.dry else Changes(step, context, self.state.get("changes", {}))
        self._survey_file = context.scratch / "survey" / "survey.json"
        self._key_sources = {step.stored_names([name])[0]: str(name) for name in step.key or ()}
        self._naming_cells: dict[str, list[pl.Series]] = {}  # by table, the cells that its name is made of
        self._removing: Iterator[Outcome] = iter(())
        self._put_off = Spool(context.scratch / "put-off.spool", self.state.get("put_off", 0))

    @cached_property
    def census(self) -> Census:
        """Only for a writer that changes nothing."""
        return Census(self.store, self.step.part())

    @cached_property
    def surveyed(self) -> dict[str, Any]:
        """The `ROW`s that later ones outdate, and by table the size of a spool of the keys that are gone."""
        if not self._survey_file.exists():
            return {"outdated": [], "gone": {}}
        stored: dict[str, Any] = json.loads(self._survey_file.read_bytes())
        require_format(self._survey_file, stored["format"], FORMAT)
        return stored

    def survey(self, batches: Iterable[pl.DataFrame]) -> Survey:
        folder = self._survey_file.parent
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        context = replace(self.context, dry=True, saved=None, scratch=folder, warn=lambda message: None)
        with closing(KeyedWriter(self.step, context)) as trial:
            failed = [trial._count_in(rows.with_columns(pl.col(ROW).alias(POSITION))) for rows in batches]
            sizes, gone = {}, 0
            for number, wanted in enumerate(trial._mirrored()):
                spool = Spool(folder / f"{number}.spool")
                for keys in trial.census.gone(wanted):
                    cells = trial._naming_cells.get(wanted, ())
                    spool.append(
                        keys.rename(self._key_sources).with_columns(pl.lit(each).first() for each in cells)
                    )
                sizes[wanted], gone = spool.save(), gone + spool.height
            stored = {"format": FORMAT, "outdated": trial.census.outdated(), "gone": sizes}
        write_atomically(self._survey_file, json.dumps(stored))
        vars(self).pop("surveyed", None)
        removal = Removal(trial.census.had, gone, trial.census.outside > 0 and not trial.census.inside)
        if removal.elsewhere and not removal.had:
            self.context.warn(
                tr(
                    'No row has the values in "within", so none can be found gone. Check their spelling.',
                    "没有一行符合“within”的值，因此无法发现消失的行。请检查这些值的写法。",
                )
            )
        return Survey(frames.concat([each for each in failed if each.height]), removal)

    def _count_in(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Enter numbered rows in the census. Returns those that their table cannot take, with the cause."""
        self._check()
        tables, faults = self._route(rows)
        for wanted, part in self._parts(rows, tables, ~rows[POSITION].is_in(list(faults))).items():
            faults |= self.census.note(wanted, part)
            if wanted not in self._naming_cells:
                first = (tables == wanted).arg_true().head(1)
                self._naming_cells[wanted] = [rows[name].gather(first) for name in {*self.step.table.columns}]
        failed = rows.filter(pl.col(POSITION).is_in(list(faults)))
        causes = pl.Series(CAUSE, [faults[at] for at in failed[POSITION]], pl.String)
        return failed.drop(POSITION).with_columns(causes)

    def _mirrored(self) -> list[str]:
        """The tables in which rows can be gone. Of those that are named by a cell, only the run's own."""
        if not self.step.mirrors():
            return []
        self._check()
        if self.step.table.columns:
            return list(self.store.notes)
        return [self.step.table.render().removeprefix(self.schema)]

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if self.context.dry and self.step.mirrors():
            self._count_in(self.numbered(rows))
        outcome = super().push(rows, input)
        if outcome.failed is not None and self._will_remove():
            # A key that is gone may still hold a value which a unique index lets only one row have.
            self._put_off.append(outcome.failed.drop(CAUSE))
            outcome.failed = None
        return outcome

    def _will_remove(self) -> bool:
        return not (self.context.dry or self.state.get("spares")) and any(self.surveyed["gone"].values())

    def _to_write(self, rows: pl.DataFrame, fresh: pl.Series) -> pl.Series:
        self._ask_for_changes()
        outdated = self.surveyed["outdated"]
        return fresh & ~rows[ROW].is_in(outdated) if outdated else fresh

    def _ask_for_changes(self) -> None:
        if self.changed:
            self.changed.ask(self.store.journal)

    def _outputs(self, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
        if not self.changed:
            return {}
        self.store.journal.forget(self.settled)
        refused = [at for receipt in self.ahead for at in receipt.rejected]
        return self.changed.outputs(rows, self.store.journal, refused)

    def end(self, input: int) -> None:
        super().end(input)
        if not self.context.dry:
            self._removing = self._remove_gone()
        elif gone := sum(keys.height for wanted in self._mirrored() for keys in self.census.gone(wanted)):
            self.context.count(COUNTERS["gone"], gone)

    def spare(self) -> None:
        self.state["spares"] = True

    def pull(self) -> Outcome | None:
        return next(self._removing, None)

    def _remove_gone(self) -> Iterator[Outcome]:
        """The rows that the table had refused then get a second try."""
        if self._will_remove():
            for number, (wanted, size) in enumerate(self.surveyed["gone"].items()):
                keys = Spool(self._survey_file.with_name(f"{number}.spool"), size)
                yield from (self._remove(wanted, self.numbered(rows)) for rows in keys)
        for rows in self._put_off:
            yield super().push(rows, 0)

    def _remove(self, wanted: str, rows: pl.DataFrame) -> Outcome:
        """The keys that are gone take the positions after the run's rows, so they too have receipts."""
        self._check()
        self._ask_for_changes()
        keys = (col(source).alias(name) for name, source in self._key_sources.items())
        fresh = rows.filter(pl.col(POSITION) >= self.written)
        if fresh.height:
            part = {wanted: fresh.select(POSITION, *keys, pl.lit(True).alias(GONE))}
            self.ahead += self.store.write(part, self.written, self.consumed + rows.height, self.settled)
        outputs, failed = self._outputs(rows), self.settle(rows, {}).failed
        if failed is not None:
            why = tr("It is gone, but cannot be removed. ", "该行已消失，但无法删除。")
            failed = failed.with_columns(pl.concat_str(pl.lit(why), CAUSE).alias(CAUSE))
        return Outcome(failed=failed, outputs=outputs)

    def save(self) -> Any:
        if self.changed:
            self.state["changes"] = self.changed.save()
        self.state["put_off"] = self._put_off.save()
        return super().save()
