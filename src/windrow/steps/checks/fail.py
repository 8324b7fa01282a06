import polars as pl

from windrow.flow.template import Template
from windrow.language import Text
from windrow.steps.base import About, Example, Transform
from windrow.steps.code._expressions import SqlStep, SqlText, translate
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.tables.frames import CAUSE, HIDDEN

_MATCHED = f"{HIDDEN}matched"


class Fail(SqlStep, Transform):
    acts = True
    about = About(
        label=Text("Fail rows", "使行失败"),
        help=Text(
            'Fails the rows that meet a condition, with your message. "on_error: stop" makes it end the run.',
            "让满足条件的行以指定的原因失败。配合“on_error: stop”可终止运行。",
        ),
        main="message",
        example=Example(
            "fail: {where: staff < 0, message: 'The staff of {name} is negative.'}",
            before=[{"name": "青禾农业", "staff": 12}],
            after=[{"name": "青禾农业", "staff": 12}],
        ),
    )

    message: Template = option(
        "The cause, with {column} for a column.", "原因", "失败的原因，可用 {列名} 引用列。"
    )
    where: SqlText = option(
        "A condition as in MySQL's WHERE. By default every row fails.",
        "条件",
        "与 MySQL 的 WHERE 写法相同的条件。默认所有行都失败。",
        default="true",
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        self.expect(translate("where", {_MATCHED: self.where}, inputs[0], conditions=True).input.assumed)
        return inputs[0]

    def may_change_column(self, name: str) -> bool:
        return False

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        found = self.evaluate("where", {_MATCHED: self.where}, rows, context, conditions=True)
        places = found[_MATCHED].arg_true()
        messages = pl.Series(map(self.message.render, rows[places].iter_rows(named=True)), dtype=pl.String)
        return Outcome.checked(
            rows, rows.with_columns(found[CAUSE].cast(pl.String).scatter(places, messages))
        )
