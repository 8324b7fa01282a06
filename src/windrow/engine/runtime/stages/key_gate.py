"""Stands before a sink that incremental steps feed, or before the total that it gets.

A key comes again as long as any target lacks any of its rows. The gate keeps back those that this one has.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import orjson
import polars as pl

from windrow.engine.graph.build import Node
from windrow.engine.graph.marking import between
from windrow.engine.history.incremental import Memory
from windrow.engine.rerun.append_guard import STORED_BEFORE, appends, unmarked
from windrow.engine.rerun.digests import STABLE, digests_of, row_digests
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.stages.base import Run
from windrow.errors import Refusal
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.runtime import Outcome
from windrow.steps.versions import is_same, may_be_same
from windrow.tables import frames
from windrow.tables.frames import KNOWN, ROW, known_mark
from windrow.tables.keys import joint_key, without_address


def marks_into(total: Node, step: str) -> str:
    """The name under which the ledger has the mark and digest of each of a step's rows that a total took."""
    return f"{step}/into {total.id}"


class KeyGate:
    def __init__(self, run: Run, account: Account) -> None:
        self.run, self.account, self.node = run, account, account.node

    @cached_property
    def steps(self) -> list[str]:
        """The steps before the sink that keep keys for its target."""
        return list({each.node.id: 0 for each in self.run.known.keepers if each.is_taken_by(self.node)})

    @cached_property
    def _keeps_keys_for_others(self) -> bool:
        return any(each.node is self.node and each.follows_a_stop for each in self.run.known.keepers)

    def marked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A sink that stops at known keys passes some of them on, so the sinks after it need marks."""
        if not (isinstance(self.node.step, Sink) and self._keeps_keys_for_others):
            return rows
        names = self.node.step.identifying_columns() or frames.visible(rows.columns)
        keys = rows.select(joint_key(names, rows.schema)).to_series().to_list()
        return rows.with_columns(known_mark(self.node.id, keys, [""] * len(keys)))

    def pass_to_total(self, push: Callable[[pl.DataFrame], Outcome], rows: pl.DataFrame) -> Outcome:
        """Push the rows that are in none of the stored totals, and drop the others."""
        if not self.steps:
            return push(rows)
        new = rows.filter(~self._had(rows))
        self.account.mark_keys(rows, stored=True)
        for step in self.steps:
            taken = [orjson.dumps(each).decode() for each in self.marks_of(step, rows)]
            self.run.ledger.put_marks(marks_into(self.node, step), taken, stored=True)
        outcome = push(new) if new.height else Outcome()
        if dropped := rows.height - new.height:
            outcome.filtered += dropped
            self.account.count(STORED_BEFORE, dropped)
        return outcome

    def pass_to(self, push: Callable[[pl.DataFrame], Outcome], rows: pl.DataFrame) -> Outcome:
        """Push the rows that the target lacks. The others go on as if they had been stored now."""
        had = self._had(rows)
        if not had.any():
            return push(rows)
        outcome = Outcome() if had.all() else push(rows.filter(~had))
        self.account.count(STORED_BEFORE, int(had.sum()))
        stored = [] if outcome.rows is None else [outcome.rows]
        outcome.rows = frames.concat([unmarked(rows.filter(had)), *stored]).sort(ROW)
        return outcome

    def marks_of(self, step: str, rows: pl.DataFrame) -> list[tuple[str, str]]:
        """For the rows that came through a step, their marks and, if they are appended, their digests."""
        if KNOWN + step not in rows.columns:
            return []
        rows = rows.drop_nulls(KNOWN + step)
        return list(zip(rows[KNOWN + step].to_list(), self._digests(step, rows), strict=True))

    def _digests(self, step: str, rows: pl.DataFrame) -> list[str]:
        is_sink, graph = isinstance(self.node.step, Sink), self.run.graph
        if is_sink and not appends(self.node):
            return [""] * rows.height
        # The page on which a key is listed changes as the list grows. One that was fetched for it does not.
        if not any(each.step.makes_requests for each in between(graph, graph.nodes[step], self.node)):
            rows = without_address(rows)
        digests = digests_of(rows, self.node, STABLE) if is_sink else row_digests(rows, rows.columns)
        return digests.to_series().cast(pl.String).to_list()

    def _had(self, rows: pl.DataFrame) -> pl.Series:
        had = pl.repeat(False, rows.height, eager=True)
        for step in (step for step in self.steps if KNOWN + step in rows.columns):
            had |= self._had_from(step, rows)
        return had

    def _had_from(self, step: str, rows: pl.DataFrame) -> pl.Series:
        memories = self.run.known.memories(step)
        ours = [each for each in memories if each.keeper.is_taken_by(self.node)]
        # A row may also come only because other columns are compared than when it was stored.
        compares = rows[KNOWN + step].str.ends_with(',""]').not_().any()
        may_differ = (len(memories) > 1 or compares) and any(each.lists for each in ours)
        had = pl.repeat(False, rows.height, eager=True)
        if self.run.settings.full or not (may_differ or self.run.rerun or any(each.parts for each in ours)):
            return had
        marks = self.marks_of(step, rows)
        answers = self.run.rerun_context.recall(
            f"{step}>{self.node.id}",
            partial(self._ask, ours),
            [f"{digest} {mark}" for mark, digest in marks],
            marked_as=(step, [orjson.loads(mark)[0] for mark, _ in marks]),
        )
        found = pl.Series([each is not None for each in answers], dtype=pl.Boolean)
        return had.scatter(rows[KNOWN + step].is_not_null().arg_true(), found)

    def _ask(self, memories: list[Memory], rows: Sequence[str]) -> list[str | None]:
        """An empty text for each row, given as its digest and mark, that all these targets have."""
        answers = [_has(memory, rows) for memory in memories]
        for each in () if isinstance(self.node.step, Sink) else zip(*answers, strict=True):
            if any(each) and not all(each):
                raise self._disagreement(memories[each.index(True)], memories[each.index(False)])
        return ["" if all(each) else None for each in zip(*answers, strict=True)]

    def _disagreement(self, having: Memory, lacking: Memory) -> Refusal:
        has, lacks, id = having.keeper.target.shown, lacking.keeper.target.shown, self.node.id
        return Refusal(
            tr(
                f"{has} has results for some of these rows and {lacks} has not, so no one result suits both. "
                f'Give each a copy of "{id}" of its own, with "from: {self.node.inputs[0]}", or empty both.',
                f"{has} 已有其中一些行的结果，而 {lacks} 没有，同一份结果无法同时适用于两者。"
                f"请用“from: {self.node.inputs[0]}”给它们各配一个“{id}”步骤，或把两者都清空。",
            )
        )


def _has(memory: Memory, rows: Sequence[str]) -> list[bool]:
    split = [row.split(" ", 1) for row in rows]
    pairs = [orjson.loads(mark) for _, mark in split]
    # In doubt, a target that merges is brought up to date, and one that appends is spared a duplicate.
    alike = may_be_same if any(map(appends, memory.keeper.sinks)) else is_same
    entries, found = memory.entries([key for key, _ in pairs]), []
    for (digest, mark), (key, version) in zip(split, pairs, strict=True):
        stored = entries[key][0] if key in entries else None
        found.append((stored is not None and alike(stored, version)) or (mark, digest) in memory.parts)
    return found
