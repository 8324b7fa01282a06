import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Column, OneOrMore, option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import visible
from windrow.tables.keys import joint_key, row_key
from windrow.tables.operators.seen import SeenKeys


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

    def may_change_column(self, name: str) -> bool:
        return False

    def start(self, context: Context) -> Operator:
        return _Deduper(self, context)


class _Deduper(Operator):
    def __init__(self, step: Dedupe, context: Context) -> None:
        self.columns = step.columns
        self.seen = SeenKeys(context.scratch / "keys.spool", context.saved, context.first_seen)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        schema = rows.schema
        key = joint_key(self.columns, schema) if self.columns else row_key(visible(schema), schema)
        first = rows.filter(self.seen.add(rows.select(key).to_series()))
        return Outcome(first, filtered=rows.height - first.height)

    def save(self) -> int:
        return self.seen.save()
