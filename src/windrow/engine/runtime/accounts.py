"""Where each step's rows go, and the count that shows that none went missing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from windrow.engine.audit.kind_tally import tally
from windrow.engine.graph.build import ERRORS, Node
from windrow.engine.graph.check import ERROR_COLUMN
from windrow.engine.requests.hiding import Hider
from windrow.engine.runtime.checkpoint import AccountState
from windrow.engine.runtime.ledger import Failure, Ledger
from windrow.engine.runtime.queues import Queue
from windrow.errors import Refusal, WindrowError, missing_column
from windrow.language import Text, tr
from windrow.steps.base import Sink
from windrow.steps.runtime import Notice, Outcome
from windrow.tables import frames
from windrow.tables.frames import CAUSE, FILE, FILE_ROW, HIDDEN, KNOWN, PAGE, ROW, SITE
from windrow.tables.late_columns import FURTHER, WRITTEN, LateColumns


class Account:
    """Counts what becomes of one step's rows, and sends them on to its queues or to the failed rows."""

    def __init__(self, node: Node, ledger: Ledger, saved: AccountState | None, hider: Hider) -> None:
        saved = saved or AccountState()
        self.node, self.ledger, self.hider = node, ledger, hider
        self.redact = hider.tokens.graph.variables.redact
        self.counts = saved.counts
        self.outputs: dict[str, list[Queue]] = defaultdict(list)
        # Set when a later step may stop early: the column that tells it which of our rows it stopped at.
        self.stamp: str | None = None
        self.note_failed: Callable[[Node, pl.DataFrame], None] = lambda node, rows: None
        # If watched: by column, the cells of the main output that are not null; under "", its rows.
        self.watched = False
        self.filled: Counter[str] = Counter(saved.filled)
        # The same for each site, if its rows are labelled. Their number is noted even if it is not watched.
        self.by_site = {site: Counter(filled) for site, filled in saved.by_site.items()}
        # If set: the columns whose kinds of values are counted, and the one that holds their page.
        self.kinds_of: tuple[list[str], str] | None = None
        self.kinds = saved.kinds
        # In their place, if rows bring their own selectors: a column's kind may then differ by site.
        self.site_kinds, self._kinds_by_site = saved.site_kinds, bool(node.step.selector_columns())
        self._reads = [node.step.reads(index) for index in range(len(node.inputs))]
        # Columns that the step reads and no batch has had yet, with those that there were instead.
        self._absent: dict[str, list[str] | None] = saved.absent
        self._late = LateColumns(saved.late)
        # Whether a batch is cut where a column appears. Not where a sink could use a look ahead instead.
        self.cuts_batches = True
        # Whether rows that it routes to other steps still count as failed for their keys.
        self.gives_up_routed = False
        self.capped = saved.capped  # it reached a set number of rows or pages, so there may have been more
        self._notices = saved.notices  # by counter, the sentence that tells of it

    def admit(self, rows: pl.DataFrame, first: int, input: int = 0) -> pl.DataFrame:
        """A batch as the step gets it, numbered from `first + 1`."""
        numbers = pl.int_range(first + 1, first + 1 + rows.height, dtype=pl.Int64, eager=True)
        added = [numbers.alias(name) for name in (ROW, self.stamp) if name]
        return rows.with_columns(*added, *self.late_columns(rows.columns, input))

    def late_columns(self, names: list[str], input: int = 0) -> list[pl.Expr]:
        """The columns that the step reads and these rows lack. They are null for now, and may yet come."""
        lacking = []
        for name in self._reads[input]:
            if name in names:
                self._absent[name] = None
            else:
                self._absent.setdefault(name, frames.visible(names))
                lacking.append(pl.lit(None, pl.String).alias(name))
        return lacking

    def settle(self, height: int, outcome: Outcome) -> None:
        """Book what became of `height` input rows; 0 for rows that the step had absorbed."""
        made = [
            rows for rows in (outcome.rows, *outcome.outputs.values()) if rows is not None and rows.height
        ]
        failed = 0 if outcome.failed is None else outcome.failed.height
        if height:
            numbers = pl.concat([rows[ROW].cast(pl.Int64) for rows in made]).n_unique() if made else 0
            if numbers + outcome.absorbed + outcome.filtered + failed != height:
                raise RuntimeError(f"step {self.node.id} did not account for each of {height} rows")
        self.tally(height, outcome.filtered, failed)
        self.counts.consulted += outcome.consulted
        self.fail(outcome.failed)
        self.emit(outcome.rows)
        for name, rows in outcome.outputs.items():
            self.emit(rows, name)

    def tally(self, rows_in: int, filtered: int = 0, failed: int = 0) -> None:
        counts = self.counts
        counts.rows_in += rows_in
        counts.filtered += filtered
        counts.failed += failed
        counts.passed += rows_in - filtered - failed
        if counts.passed < 0:  # one absorbed row can give several that fail
            counts.rows_in, counts.passed = counts.rows_in - counts.passed, 0

    def emit(self, rows: pl.DataFrame | None, output: str = "") -> None:
        if rows is None or not rows.height:
            return
        if FURTHER in rows.columns:
            rows = self._late.spread(rows)
        if WRITTEN in rows.columns:
            for piece in self._late.pieces(rows, exact=self.cuts_batches):
                self.emit(piece, output)
            return
        self.hider.tokens.note(self.node, rows)
        if output != ERRORS and not self.node.step.tells_changes(output):
            self.counts.emitted += rows.height
        if self.kinds_of and not (output or self._kinds_by_site):
            tally(self.kinds, rows, *self.kinds_of, before=self.filled[""])
        if self.watched and not output:
            self.filled.update({each.name: each.count() for each in rows.iter_columns()} | {"": rows.height})
        if SITE in rows.columns and not output:
            self._count_sites(rows)
        for queue in self.outputs.get(output, ()):
            queue.put(rows)

    def _count_sites(self, rows: pl.DataFrame) -> None:
        names = frames.visible(rows.columns) if self.watched else []
        for (site,), part in rows.partition_by(SITE, as_dict=True).items():
            if site and self.kinds_of and self._kinds_by_site:
                before = self.by_site.get(site, Counter())[""]
                tally(self.site_kinds.setdefault(site, {}), part, *self.kinds_of, before=before)
            if site:
                filled = {name: part[name].count() for name in names} | {"": part.height}
                self.by_site.setdefault(site, Counter()).update(filled)

    def fail(self, rows: pl.DataFrame | None) -> None:
        if rows is None or not rows.height:
            return
        self.hider.tokens.note(self.node, rows, failed=True)
        causes = [self.redact(cause) for cause in rows[CAUSE]]
        nothing = [None] * rows.height
        numbers = rows[ROW].to_list() if ROW in rows.columns else nothing
        if self.node.on_error == "stop":
            raise self.stop_at(rows.row(0, named=True), causes[0])
        if self.node.on_error == "route":
            self.counts.routed += rows.height
            if self.gives_up_routed:
                self.mark_keys(rows, stored=False)
            self.emit(rows.drop(CAUSE).with_columns(pl.Series(ERROR_COLUMN, causes)), ERRORS)
            return
        shown = frames.to_dicts(self.hider.for_report(rows))
        shown = shown or [{}] * rows.height
        for name in (name for name in (SITE, FILE, FILE_ROW) if name in rows.columns):
            shown = [row | {name: label} for row, label in zip(shown, rows[name], strict=True)]
        inputs = [self.redact(frames.dump_json(row)) for row in shown]
        pages = rows[PAGE].to_list() if PAGE in rows.columns else nothing
        self.mark_keys(rows, stored=False)
        self.note_failed(self.node, rows)
        steps = [self.node.id] * rows.height
        self.ledger.put_failures(zip(steps, numbers, causes, inputs, pages, strict=True))

    def mark_keys(self, rows: pl.DataFrame, *, stored: bool) -> None:
        """Note, for the incremental steps that these rows came through, whether they were stored."""
        for name in (name for name in rows.columns if name.startswith(KNOWN)):
            marks = rows[name].drop_nulls().to_list()
            self.ledger.put_marks(name.removeprefix(KNOWN), marks, stored=stored)

    def stop_at(self, row: Mapping[str, Any], cause: str) -> WindrowError:
        place = Failure("", row.get(ROW), cause, {}, file=row.get(FILE), file_row=row.get(FILE_ROW)).place
        # A target or a site may be mended meanwhile. Other steps would fail the same row again.
        is_certain = self.node.step.repeatable() and not isinstance(self.node.step, Sink)
        return (Refusal if is_certain else WindrowError)(
            tr(f"{place}: {cause}", f"{place}：{cause}") if place else cause
        )

    def discount_failures(self, first_row: int, group: tuple[str, int] | None = None) -> None:
        """Count the failed rows from `first_row` on as filtered, since a later step never wanted them.

        With `group`, a column and a value, this applies to the rows of that group alone.
        """
        if group:
            dropped = self.ledger.drop_group_failures(self.node.id, first_row, *group)
            self.ledger.listings.forgive(self.node.id, first_row - 1, first_row - 1)
        else:
            dropped = self.ledger.drop_failures(self.node.id, first_row)
            self.ledger.listings.forgive(self.node.id, first_row - 1)
        self.counts.failed -= dropped
        self.counts.filtered += dropped

    def count(self, label: Text, amount: int) -> None:
        if isinstance(label, Notice):  # its words may quote the flow
            label = Notice.of(Text(*map(self.redact, label)), self.redact(label.sentence))
        self.counts.counters[label.en] = self.counts.counters.get(label.en, 0) + amount
        self.counts.labels[label.en] = label.zh
        if amount and isinstance(label, Notice):
            self._notices.setdefault(label.en, label.sentence)
            if not self.counts.counters[label.en]:  # it was taken back
                del self._notices[label.en], self.counts.counters[label.en], self.counts.labels[label.en]

    def queues(self) -> list[Queue]:
        return [queue for queues in self.outputs.values() for queue in queues]

    def require_columns(self) -> None:
        """Raise if a column that the step reads was in none of its batches. Call it at the input's end."""
        for name, instead in self._absent.items():
            if instead is not None:
                raise Refusal(missing_column(name, instead))

    def save(self) -> AccountState:
        by_site: dict[str, dict[str, int]] = dict(self.by_site)
        return AccountState(
            self.counts,
            self._absent,
            self.filled,
            self._late.save(),
            self._notices,
            by_site,
            self.kinds,
            self.capped,
            self.site_kinds,
        )


def stamp_column(id: str) -> str:
    return f"{HIDDEN}at:{id}"
