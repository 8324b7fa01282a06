"""Writing by key. The rows go to a scratch table in bulk, and the server compares and merges them.

Where there can be no scratch table, they are spelled out in the statements instead.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from windrow.tables.databases.database import Denied, Incoming
from windrow.tables.databases.fitting import fit
from windrow.tables.databases.names import digest
from windrow.tables.databases.store import POSITION
from windrow.tables.databases.table import Table
from windrow.tables.databases.types import INTEGER, Column
from windrow.tables.frames import col

AT = "windrow_position"
_MOST_INLINE_ROWS = 400
_TRIED_FIRST = 100  # keys, among which a later load nearly always has a known one


class Merger:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.db = table.db
        self.scratch = f"_windrow_rows_{digest(table.name)}{table.job.token}"
        self.columns: list[Column] = []
        self.all_new = True
        self.has_scratch = True
        self.planned: pl.DataFrame | None = None  # for a plan: hashes of each key so far, and of its last row

    def get_ready(self) -> None:
        """Give the scratch table the columns that are being written. Not for use within a transaction."""
        table = self.table
        real = {**table.columns, **table.imagined}
        columns = [column for name in table.notes.columns.values() if (column := real[name])]
        if columns != self.columns and columns and self.has_scratch:
            try:
                self.db.drop_scratch(self.scratch)
                self.db.create_scratch(self.scratch, table.name, [column.name for column in columns], AT)
            except Denied:
                self.has_scratch = self.all_new = False
        self.columns = columns

    def close(self) -> None:
        if self.columns and self.has_scratch:
            self.db.drop_scratch(self.scratch)

    def merge(self, rows: pl.DataFrame) -> Counter[str]:
        """Write the rows with the effect, and the counts, of writing them one at a time."""
        first = self._is_first(rows)
        if first.all():
            return self._merge_distinct(rows)
        counts = self._merge_distinct(rows.filter(first))
        if self.table.job.mode == "insert_new":
            return counts + Counter(unchanged=int((~first).sum()))
        key = pl.struct(map(col, self.table.key))
        content = pl.struct(map(col, rows.drop(POSITION).columns))
        changes = rows.filter(~first & content.ne_missing(content.shift().over(key)))
        if self.table.ours:
            waves = [changes.filter(key.is_last_distinct())]
        else:  # its constraints and triggers must see every version of a row
            numbered = changes.with_columns(pl.int_range(pl.len()).over(key).alias(AT))
            waves = numbered.partition_by(AT, include_key=False)
        for wave in waves:
            if wave.height:
                self._merge_distinct(wave)
        return counts + Counter(changed=changes.height, unchanged=int((~first).sum()) - changes.height)

    def plan(self, rows: pl.DataFrame) -> Counter[str]:
        """The counts that `merge` would give, had it been given all earlier rows too."""
        # Nulls add nothing to a row's hash, so a column that comes late does not alter earlier hashes.
        cells = [
            col(name).hash(seed) * col(name).is_not_null()
            for seed, name in enumerate(rows.drop(POSITION).columns)
        ]
        hashes = rows.select(key=pl.struct(map(col, self.table.key)).hash(), row=pl.sum_horizontal(cells))
        history = hashes if self.planned is None else pl.concat([self.planned, hashes])
        before = history.select(pl.col("row").shift().over("key")).to_series().tail(rows.height)
        self.planned = history.unique("key", keep="last")
        counts = Counter(
            changed=int((before != hashes["row"]).sum()), unchanged=int((before == hashes["row"]).sum())
        )
        rows = rows.filter(before.is_null())
        new, changed = rows.height, 0
        if self._can_compare():
            rows, novel = self._as_table_stands(rows)
            unknown, differing = self._compare(rows)
            known = ~rows[POSITION].is_in(unknown[POSITION].implode())
            new, changed = unknown.height, int((known & (novel | rows[POSITION].is_in(differing))).sum())
        counts += Counter(new=new, changed=changed, unchanged=rows.height - new - changed)
        if self.table.job.mode == "insert_new":
            counts["unchanged"] += counts.pop("changed", 0)
        return counts

    def known(self, rows: pl.DataFrame) -> list[int]:
        known = ~self._is_first(rows)
        if self._can_compare():
            unknown, _ = self._compare(self._as_table_stands(rows)[0])
            known |= ~rows[POSITION].is_in(unknown[POSITION].implode())
        return rows[POSITION].filter(known).to_list()

    def _as_table_stands(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
        """For a plan: the rows less the values that need the table altered, and which rows had some."""
        novel = pl.repeat(False, rows.height, eager=True)
        for name, real in self.table.imagined.items():
            if real is None:
                novel |= rows[name].is_not_null()
                continue
            fitted = fit(rows[name], real, self.db, self.table.ours)
            unfit = novel & False if fitted.faults is None else fitted.faults.is_not_null()
            rows, novel = rows.with_columns(pl.when(~unfit).then(fitted.values).alias(name)), novel | unfit
        return rows, novel

    def _can_compare(self) -> bool:
        return {column.name for column in self.columns} >= set(self.table.key)

    def _is_first(self, rows: pl.DataFrame) -> pl.Series:
        key = self.table.key
        return rows.select(
            (pl.struct(map(col, key)) if key[1:] else col(key[0])).is_first_distinct()
        ).to_series()

    def _merge_distinct(self, rows: pl.DataFrame) -> Counter[str]:
        new, changed = self._compare(rows)
        self._apply(rows, new, changed)
        return Counter(
            new=new.height, changed=len(changed), unchanged=rows.height - new.height - len(changed)
        )

    def _apply(self, rows: pl.DataFrame, new: pl.DataFrame, changed: list[int]) -> None:
        db, table = self.db, self.table
        if changed:
            values = self._values()
            # Sending the changed rows again is quicker than having the server pick them from the others.
            if self.has_scratch and len(changed) + new.height == rows.height:
                sent = iter([Incoming(db.quote(self.scratch))])
            else:
                sent = self._send(rows.filter(pl.col(POSITION).is_in(changed)), self.columns)
            for incoming in sent:
                db.update_from(table.name, incoming, values, table.key, self._same_key())
        if new.height:
            table.insert(new)

    def _values(self) -> list[Column]:
        """The columns that are compared."""
        return [column for column in self.columns if column.name not in self.table.key]

    def _compare(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[int]]:
        """The rows whose key the table lacks, and the positions of those that differ from the table's."""
        if rows.is_empty():
            return rows, []
        db, key = self.db, self.table.key
        keys = [each for each in self.columns if each.name in key]
        target = f"{db.quote(self.table.name)} t ON {self._same_key()}"
        # On a first load all is new. The keys alone show that, and the rows need be sent only once.
        if self.all_new:
            self.all_new = not any(
                db.run(f"SELECT COUNT(*) FROM {incoming.sql} s JOIN {target}")[0][0]
                for some in (rows[:_TRIED_FIRST], rows[_TRIED_FIRST:])
                if some.height
                for incoming in self._send(some, keys)
            )
            if self.all_new:
                return rows, []
        unknown = f"t.{db.quote(key[0])} IS NULL"
        found = [
            (int(at), is_new)
            for incoming in self._send(rows, keys if self.table.job.mode == "insert_new" else self.columns)
            for at, is_new in db.run(
                f"SELECT s.{AT}, CASE WHEN {unknown} THEN 1 ELSE 0 END "
                f"FROM {incoming.sql} s LEFT JOIN {target} WHERE {unknown} OR {self._differs()}",
                *incoming.values,
            )
        ]
        new = rows.filter(pl.col(POSITION).is_in([at for at, is_new in found if is_new]))
        return new, list({at for at, is_new in found if not is_new})

    def _send(self, rows: pl.DataFrame, columns: Sequence[Column]) -> Iterator[Incoming]:
        """Put these columns of the rows where a statement can join them, a piece at a time."""
        db = self.db
        rows = rows.select(pl.col(POSITION).alias(AT), *(col(each.name) for each in columns))
        if not self.has_scratch:
            texts = rows.select(pl.selectors.string().cast(pl.Binary), pl.selectors.binary())
            longest = sum(max(each.bin.size().fill_null(0)) for each in texts) + 50 * rows.width
            height = min(
                _MOST_INLINE_ROWS, db.most_bound_values // rows.width, db.most_bound_bytes // longest
            )
            yield from (db.inline(piece, self.table.name, columns) for piece in rows.iter_slices(height or 1))
            return
        if not self.table.ours:  # a copy of a required column takes null, but in MySQL has no default
            left_out = [each.name for each in self.columns if each not in columns]
            rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in left_out)
        db.clear_scratch(self.scratch)
        db.insert(self.scratch, rows, {AT: INTEGER} | {each.name: each.type for each in self.columns})
        yield Incoming(db.quote(self.scratch))

    def _sides(self, column: Column) -> tuple[str, str]:
        name = self.db.quote(column.name)
        return self.db.exactly(f"t.{name}", column), self.db.exactly(f"s.{name}", column)

    def _same_key(self) -> str:
        tests = []
        for name in self.table.key:
            # The first test can use the index; the second tells "a" from "A" and "a ".
            tests.append(f"t.{self.db.quote(name)} = s.{self.db.quote(name)}")
            tests.append(" = ".join(self._sides(self.table.columns[name])))
        return " AND ".join(tests)

    def _differs(self) -> str:
        values = self._values()
        if self.table.job.mode == "insert_new" or not values:
            return "1 = 0"
        return _any([self.db.differ(*self._sides(column), column) for column in values])


def _any(tests: list[str]) -> str:
    """Nested in halves, because SQLite limits how deep an expression goes."""
    half = len(tests) // 2
    return f"({_any(tests[:half])} OR {_any(tests[half:])})" if half else tests[0]
