"""What the steps that write to a database share."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.runtime import Context, Outcome, Writer
from windrow.steps.target import Target
from windrow.tables.databases.address import Address
from windrow.tables.databases.identity import whole_name
from windrow.tables.databases.names import digest
from windrow.tables.databases.store import POSITION, Receipt
from windrow.tables.frames import CAUSE

COUNTERS = {
    "new": Text("new", "新增"),
    "changed": Text("changed", "有变化"),
    "unchanged": Text("unchanged", "无变化"),
    "gone": Text("gone", "已消失"),
    "affected": Text("affected", "受影响"),
}


def token(context: Context) -> str:
    """What tells one step's tables, in one run, from all others."""
    return digest(
        f"{context.run_id} {context.started.isoformat()} {context.scratch.name} {context.step_id}", 12
    )


def table_target(address: Address, table: str) -> Target:
    file = Path(address.database).resolve() if address.kind == "sqlite" else None
    place, name = whole_name(address, table)
    return Target(
        f"{address.shown}: {table}", file, place + name, transactional=True, on_server=(address, name)
    )


class ReceiptWriter(Writer):
    """A writer whose database may be ahead of the run's checkpoint, and has receipts to say how far."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.state: dict[str, Any] = dict(context.saved or {"consumed": 0})
        # No resume goes back before `settled`. The latest save may not have reached the disk yet.
        self.settled = self._last_saved = self.consumed
        self.ahead: list[Receipt] = []

    @property
    def consumed(self) -> int:
        return int(self.state["consumed"])

    def recover(self, receipts: list[Receipt]) -> None:
        self.ahead = [receipt for receipt in receipts if receipt.end > self.consumed]

    @property
    def written(self) -> int:
        """The position of the first row that the database has not seen."""
        return self.ahead[-1].end if self.ahead else self.consumed

    def numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.int_range(self.consumed, self.consumed + rows.height).alias(POSITION))

    def settle(self, rows: pl.DataFrame, faults: Mapping[int, str]) -> Outcome:
        """Account for numbered rows by their receipts, whether these are from now or from before a kill."""
        self.state["consumed"] += rows.height
        causes, counts = dict(faults), Counter[str]()
        for receipt in self.ahead:
            causes |= receipt.rejected
            if receipt.end <= self.consumed:
                counts += receipt.counts
        self.recover(self.ahead)
        for name, label in COUNTERS.items():
            if counts[name]:
                self.context.count(label, counts[name])
        plain = rows.drop(POSITION)
        if not causes:
            return Outcome(plain)
        cause = rows[POSITION].replace_strict(causes, default=None, return_dtype=pl.String)
        return Outcome.checked(plain, plain.with_columns(cause.alias(CAUSE)))

    def save(self) -> Any:
        self.settled, self._last_saved = self._last_saved, self.consumed
        return dict(self.state)
