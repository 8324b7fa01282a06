import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Transform
from windrow.steps.code._expressions import SqlStep, SqlText, translate
from windrow.steps.options import Columns, OutputName, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.tables import frames
from windrow.tables.frames import CAUSE

_MATCHED = f"{frames.HIDDEN}matched"


class Route(SqlStep, Transform):
    about = About(
        label=Text("Route rows", "按条件分流"),
        help=Text(
            'Sends each row to the first output whose condition it meets, read as "from: id.name". '
            "The other rows go on to the next step.",
            "把每一行送往第一个满足条件的输出，用“from: 步骤id.名称”读取。其余的行继续进入下一步。",
        ),
        main="outputs",
        example=Example(
            "route: {large: staff >= 100}", before=[{"staff": "120"}, {"staff": "9"}], after=[{"staff": "9"}]
        ),
    )

    outputs: dict[OutputName, SqlText] = option(
        "Each output's name with its SQL condition, such as amount > 50000 or city = 'Leeds'.",
        "输出",
        "各输出的名称及其 SQL 条件，如 金额 > 50000 或 城市 = '杭州'。",
        min_length=1,
    )

    def named_outputs(self) -> list[str]:
        return list(self.outputs)

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        for condition in self.outputs.values():
            self.expect(translate("outputs", {_MATCHED: condition}, inputs[0], conditions=True).input.assumed)
        return inputs[0]

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        outputs, failed = {}, []
        for name, condition in self.outputs.items():
            # Only rows that no earlier condition took are tested, so one condition can guard the next.
            found = self.evaluate("outputs", {_MATCHED: condition}, rows, context, conditions=True)
            good, matched = found[CAUSE].is_null(), found[_MATCHED]
            failed.append(rows.with_columns(found[CAUSE]).filter(~good))
            outputs[name], rows = rows.filter(good & matched), rows.filter(good & ~matched)
        return Outcome(rows, pl.concat(failed).sort(frames.ROW), outputs=outputs)
