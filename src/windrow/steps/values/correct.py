import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Transform
from windrow.steps.options import OneOrMore, option
from windrow.steps.runtime import Context, Outcome
from windrow.steps.values._correction import Correction
from windrow.tables.frames import col
from windrow.tables.values.typed import is_among

_CORRECTED = Text("cells corrected", "修正的单元格")


class Correct(Transform, Predictable):
    about = About(
        label=Text("Correct cells", "修正单元格"),
        help=Text(
            "Changes single cells, or all that hold a value. The column keeps its type.",
            "修改个别单元格，或所有等于某个值的单元格。列的类型不变。",
        ),
        main="cells",
        example=Example(
            "correct: [{column: city, old: 青洲, new: 青州, row: {shop: 东店}}]",
            before=[{"shop": "东店", "city": "青洲"}, {"shop": "西店", "city": "青洲"}],
            after=[{"shop": "东店", "city": "青州"}, {"shop": "西店", "city": "青洲"}],
        ),
    )

    cells: OneOrMore[Correction] = option(
        "The corrections. Later ones see the results of earlier ones.",
        "修正",
        "各项修正。后面的修正作用于前面修正后的结果。",
    )

    def reads(self, input: int) -> list[str]:
        return list(dict.fromkeys(str(name) for each in self.cells for name in (each.column, *each.row)))

    def may_change_column(self, name: str) -> bool:
        return any(each.column == name for each in self.cells)

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        for number, each in enumerate(self.cells):
            wanted = [(each.column, each.old), *each.row.items()]
            tests = (is_among(name, rows.schema, [text]) for name, text in wanted)
            found = rows.select(pl.all_horizontal(tests)).to_series()
            context.count(_CORRECTED, int(found.sum()))
            # It counts as unused from the first batch until a row turns up for it.
            if rows.height and context.first_seen([f"sought {number}"]).item():
                context.count(each.unused(), 1)
            if found.any():
                if context.first_seen([f"found {number}"]).item():
                    context.count(each.unused(), -1)
                cell = pl.lit(each.cell(rows.schema[each.column])).first()
                rows = rows.with_columns(
                    pl.when(found).then(cell).otherwise(col(each.column)).alias(each.column)
                )
        return Outcome(rows)
