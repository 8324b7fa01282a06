"""Stands before a sink that incremental steps feed.

A key comes again as long as any target lacks any of its rows. The gate keeps back those that this one has.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import orjson
import polars as pl

from windrow.engine.history.incremental import Memory
from windrow.engine.rerun.append_guard import STORED_BEFORE, appends, unmarked
from windrow.engine.rerun.digests import STABLE, digests_of
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.stages.base import Run
from windrow.steps.runtime import Outcome
from windrow.tables import frames
from windrow.tables.frames import KNOWN, ROW


class KeyGate:
    def __init__(self, run: Run, account: Account) -> None:
        self.run, self.account, self.sink = run, account, account.node

    @cached_property
    def steps(self) -> list[str]:
        """The steps before the sink that keep keys for its target."""
        keepers = (each for each in self.run.known.keepers if each.node is not self.sink)
        return list({each.node.id: 0 for each in keepers if any(sink is self.sink for sink in each.sinks)})

    def pass_to(self, push: Callable[[pl.DataFrame], Outcome], rows: pl.DataFrame) -> Outcome:
        """Push the rows that the target lacks. The others go on as if they had been stored now."""
        had = pl.repeat(False, rows.height, eager=True)
        for step in (step for step in self.steps if KNOWN + step in rows.columns):
            had |= self._had(step, rows)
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
        return list(zip(rows[KNOWN + step].to_list(), self._digests(rows), strict=True))

    def _digests(self, rows: pl.DataFrame) -> list[str]:
        if not appends(self.sink):
            return [""] * rows.height
        return digests_of(rows, self.sink, STABLE).to_series().cast(pl.String).to_list()

    def _had(self, step: str, rows: pl.DataFrame) -> pl.Series:
        memories = self.run.known.memories(step)
        ours = [each for each in memories if any(sink is self.sink for sink in each.keeper.sinks)]
        may_differ = len(memories) > 1 and any(each.lists for each in ours)
        had = pl.repeat(False, rows.height, eager=True)
        if self.run.settings.full or not (may_differ or self.run.rerun or any(each.parts for each in ours)):
            return had
        marks = self.marks_of(step, rows)
        answers = self.run.rerun_context.recall(
            f"{step}>{self.sink.id}",
            partial(_ask, ours),
            [f"{digest} {mark}" for mark, digest in marks],
            marked_as=(step, [orjson.loads(mark)[0] for mark, _ in marks]),
        )
        found = pl.Series([each is not None for each in answers], dtype=pl.Boolean)
        return had.scatter(rows[KNOWN + step].is_not_null().arg_true(), found)


def _ask(memories: list[Memory], rows: Sequence[str]) -> list[str | None]:
    """An empty text for each row, given as its digest and mark, that all these targets have."""
    split = [row.split(" ", 1) for row in rows]
    pairs = [orjson.loads(mark) for _, mark in split]
    had = [True] * len(rows)
    for memory in memories:
        entries = memory.entries([key for key, _ in pairs])
        for place, ((digest, mark), (key, version)) in enumerate(zip(split, pairs, strict=True)):
            stored = entries[key][0] if key in entries else None
            had[place] &= (stored is not None and version in ("", stored)) or (mark, digest) in memory.parts
    return ["" if each else None for each in had]
