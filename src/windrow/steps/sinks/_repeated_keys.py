"""Counts the rows whose key an earlier row of the same run had."""

from collections.abc import Sequence

import polars as pl

from windrow.language import Text, tr
from windrow.steps.runtime import Context, Notice
from windrow.tables.databases.fitting import text_of
from windrow.tables.operators.spool import Spool

REPEATED = Text("repeated keys", "重复的键")
_HASHES_AT_ONCE = 4_000_000


class RepeatedKeys:
    """Notes eight bytes for each row on disk, and counts once they are all there."""

    def __init__(self, context: Context, key: Sequence[str], size: int) -> None:
        """`size` is what `save` returned."""
        self.context, self.key = context, key
        self.hashes = Spool(context.scratch / "keys.spool", size)

    def note(self, rows: pl.DataFrame, tables: pl.Series | None) -> None:
        """`tables` has each row's table, if there are several."""
        if rows.height:
            cells = [text_of(rows[name]) for name in self.key] + ([] if tables is None else [tables])
            hashes = pl.DataFrame({str(at): values for at, values in enumerate(cells)}).hash_rows()
            self.hashes.append(hashes.to_frame("hash"))

    def save(self) -> int:
        return self.hashes.save()

    def report(self, *, overwriting: bool) -> None:
        parts = -(-self.hashes.height // _HASHES_AT_ONCE)
        distinct = sum(
            pl.concat(rows.filter(pl.col("hash") % parts == part) for rows in self.hashes)["hash"].n_unique()
            for part in range(parts)
        )
        if repeated := self.hashes.height - distinct:
            self.context.count(Notice.of(REPEATED, self._sentence(overwriting)), repeated)

    def _sentence(self, overwriting: bool) -> str:
        key = ", ".join(self.key)
        kept = tr("last", "最后") if overwriting else tr("first", "最先出现的")
        return tr(
            f"{{count}} row(s) had the same key ({key}) as an earlier row of this run, "
            f"and the table keeps only the {kept} for each. "
            'If they are different records, add a column that tells them apart to "key".',
            f"有 {{count}} 行的键（{key}）与本次运行中前面的行相同，每个键在表中只保留{kept}一行。"
            "如果它们是不同的记录，请在“key”中加上能区分它们的列。",
        )
