"""Flows that move or delete their input: a file with a failed row stays, and its other rows go in once."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

import polars as pl

from windrow.engine.rerun.append_guard import appends, digests_file, effect_of
from windrow.engine.rerun.digests import STABLE
from windrow.engine.rerun.input_files import ANY_FILE, FILE, origins
from windrow.engine.rerun.left_files import LeftFiles, traced
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.held import HeldStage
from windrow.flow.held_files import delete
from windrow.flow.workspace import put_in_place
from windrow.language import tr
from windrow.tables.frames import ROW
from windrow.tables.keys import first_alike
from windrow.tables.operators.spool import Spool


class Inbox:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.run, self.files = plan, plan.run, plan.run.input_files

    @cached_property
    def _held(self) -> list[HeldStage]:
        return [each for each in self.plan.writers() if isinstance(each, HeldStage)]

    @cached_property
    def _appending(self) -> list[HeldStage]:
        from_files = (each for each in self._held if each.account.node.id in self.files.steps)
        return [each for each in from_files if appends(each.account.node)]

    def prepare(self, stage: HeldStage) -> None:
        """Tell a sink, before it loads, which rows it has had and which stand for files that must stay."""
        if stage.sink.removes_input() and not stage.held.begun and (failed := self.files.failed()):
            self._keep_files(stage, failed)
        if stage not in self._appending:
            return
        left = LeftFiles(self.run.graph, stage.account.node)
        if left.notes() and not stage.held.begun and stage.sink.is_empty(stage.account.node.site):
            left.forget_all()
        if left.notes() and not self.run.settings.full:
            rows = _by_file(stage, stage.spool, left.among(_files_of(stage)))
            had = [left.stored_before(*each) for each in rows]
            stage.stored_before = pl.concat(had) if had else None

    def remember(self) -> None:
        """Note what was appended from the files that stay. Call it after publishing; it is safe to repeat."""
        if not self._appending:
            return
        movers = (each for each in self._held if each.sink.removes_input())
        named_by = {each: set(self._removed_by(each)["file"].drop_nulls().unique()) for each in movers}
        named = set[str]().union(*named_by.values())
        failed_rows = self.files.failed_rows()
        staying = self.files.failed() | set(filter(self.files.exists, named))
        staying |= {ANY_FILE} if staying else set()
        for stage in self._appending:
            left = LeftFiles(self.run.graph, stage.account.node)
            if stage.held.begun and not stage.waits:
                # A file that is still there has yet to be moved, whatever became of its rows.
                done = staying - named_by[stage] - {ANY_FILE} if stage in named_by else staying
                for file, rows in _by_file(stage, stage.stored_rows(), done):
                    left.remember(file, rows, failed_rows)
                self._leave_out_of_retry(stage, named | staying)
                if left.notes():
                    left.forget(_files_of(stage) - staying)
            left.forget(named - staying)

    def _keep_files(self, mover: HeldStage, failed: set[str]) -> None:
        rows = self._removed_by(mover)
        if not (ANY_FILE in failed or self._needs_all_files()):
            rows = rows.filter(pl.col("file").is_in(list(failed)).fill_null(True))
        mover.held.left_out = rows[ROW].to_list()
        for file in rows["file"].drop_nulls().unique(maintain_order=True):
            why = tr("it has failed rows", "其中有失败的行")
            if file not in failed:
                why = tr("a retry needs it too", "重试时也需要它")
            self.run.warn(
                mover.account.node.id, tr(f"{file} stays where it is: {why}.", f"{file} 留在原处：{why}。")
            )

    def _needs_all_files(self) -> bool:
        """Whether some sink could not be completed from the files with failed rows alone."""
        for stage in self.plan.writers():
            node = stage.account.node
            if node.id not in self.files.steps or stage.sink.removes_input():
                continue
            if effect_of(node) == "replace" or (appends(node) and stage not in self._appending):
                return True
        return any(ANY_FILE in _files_of(each) for each in self._appending if not each.sink.removes_input())

    def _removed_by(self, mover: HeldStage) -> pl.DataFrame:
        """Each `ROW` with the `file` that it takes away, which is null if the sink does not say."""
        names, site = mover.sink.reads(0), mover.account.node.site
        found = [pl.DataFrame(schema={ROW: pl.Int64, "file": pl.String})]
        for rows in mover.spool.only([ROW, *names]):
            firsts = first_alike(rows, names)
            places = firsts.unique()
            paths = (mover.sink.removed_file(row, site) for row in rows[places].iter_rows(named=True))
            files = pl.Series([path and self.files.name(path) for path in paths], dtype=pl.String)
            found.append(rows.select(ROW, file=firsts.replace_strict(places, files)))
        return pl.concat(found)

    def _leave_out_of_retry(self, stage: HeldStage, inbox: set[str]) -> None:
        """A retry expects all that the run appended to come again, which the inbox's rows need not."""
        node = stage.account.node
        file = digests_file(self.run.folder, self.run.graph, node)
        others = Spool(file.with_suffix(".tmp"))
        for rows in stage.stored_rows() if _files_of(stage) - inbox else ():
            of_inbox = origins(rows).filter(pl.col("file").is_in(list(inbox)))["place"]
            rest = rows.filter(~pl.int_range(pl.len()).is_in(of_inbox.implode()))
            if rest.height:
                digests = traced(stage.masked(rest), node).unique(ROW)
                others.append(digests.select(pl.col("stored").alias(STABLE)))
        if others.save():
            put_in_place(others.path, file)
        else:
            delete(file)


def _files_of(stage: HeldStage) -> set[str]:
    labels = [name for name in stage.spool.schema if name.startswith(FILE)]
    batches = (
        rows.drop(ROW).unique() if labels else rows.head(1) for rows in stage.spool.only([ROW, *labels])
    )
    return {file for rows in batches for file in origins(rows)["file"].unique()}


def _by_file(
    stage: HeldStage, batches: Iterable[pl.DataFrame], files: Collection[str]
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Those of the files that have rows here, each with these as `traced`."""
    wanted = pl.col("file").is_in(list(files))
    node, batches = stage.account.node, batches if files else ()
    found = [traced(stage.masked(rows), node).filter(wanted) for rows in batches]
    for (file,), rows in pl.concat(found).partition_by("file", as_dict=True).items() if found else ():
        yield str(file), rows
