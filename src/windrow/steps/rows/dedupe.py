import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Column, OneOrMore, option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import known_mark, visible
from windrow.tables.keys import has_value, joint_key, row_key
from windrow.tables.operators.seen import SeenKeys

KEYLESS = Text("kept for having no value", "因没有值而保留")


class Dedupe(Stateful, Predictable):
    about = About(
        label=Text("Remove duplicates", "删除重复行"),
        help=Text("Keeps the first of the rows that are equal.", "相同的行只保留第一行。"),
        main="columns",
        example=Example(
            "dedupe: code",
            before=[{"code": "A1", "n": 1}, {"code": "a1", "n": 2}, {"code": "A1", "n": 3}],
            after=[{"code": "A1", "n": 1}, {"code": "a1", "n": 2}],
        ),
    )

    columns: OneOrMore[Column] | None = option(
        "The columns to compare. By default, the whole row.",
        "比较的列",
        "用来比较的列。默认比较整行。",
        default=None,
    )
    empty_matches: bool = option(
        "Take rows with no value in any of these columns for duplicates too. By default, all of them stay.",
        "空值视为相同",
        "这些列全都没有值的行也算作重复。默认全部保留。",
        default=False,
    )

    def may_change_column(self, name: str) -> bool:
        return False

    def skips_repeats(self) -> bool:
        return True

    def start(self, context: Context) -> Operator:
        return _Deduper(self, context)


class _Deduper(Operator):
    def __init__(self, step: Dedupe, context: Context) -> None:
        self.step, self.context = step, context
        self.seen = SeenKeys(context.scratch / "keys.spool", context.saved, context.first_seen)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        columns, schema = self.step.columns, rows.schema
        key = joint_key(columns, schema) if columns else row_key(visible(schema), schema)
        keys = rows.select(key).to_series()
        kept = self.seen.add(keys)
        if columns and not self.step.empty_matches:
            keyless = rows.select(~has_value(columns, schema)).to_series()
            if keyless.any():
                self.context.count(KEYLESS, int(keyless.sum()))
                kept, keys = kept | keyless, keys.set(keyless, None)
        first = rows.filter(kept)
        if self.context.remembers and first.height:
            first = self._unknown(first, keys.filter(kept))
        return Outcome(first, filtered=rows.height - first.height)

    def _unknown(self, rows: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
        """Those whose keys no earlier run stored, marked for later ones. A row with no key has no mark."""
        texts, step = keys.fill_null("").to_list(), self.context.step_id
        marks = known_mark(step, texts, [""] * len(texts)).set(keys.is_null(), None)
        new = pl.Series([version is None for version in self.context.recall(texts)], dtype=pl.Boolean)
        return rows.with_columns(marks).filter(new | keys.is_null())

    def save(self) -> int:
        return self.seen.save()
