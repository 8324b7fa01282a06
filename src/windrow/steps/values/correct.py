import polars as pl

from windrow.errors import Refusal
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Transform
from windrow.steps.options import Column, OneOrMore, Options, option
from windrow.steps.runtime import Context, Outcome
from windrow.tables.frames import col
from windrow.tables.values.typed import cell_of, is_among
from windrow.tables.values.work import BadValue

_CORRECTED = Text("cells corrected", "修正的单元格")


class Correction(Options):
    column: Column = option("The cell's column.", "列", "单元格所在的列。")
    old: str = option("The wrong value. By default, none.", "原值", "有误的值。默认为空。", default="")
    new: str = option("The right value. By default, none.", "新值", "正确的值。默认为空。", default="")
    row: dict[Column, str] = option(
        "What other cells of its row hold. Without this, every cell with the old value is corrected.",
        "所在行",
        "同一行其他列的值。不填则修正所有等于原值的单元格。",
        default={},
    )

    def cell(self, dtype: pl.DataType) -> pl.Series:
        try:
            return cell_of(self.new, dtype)
        except BadValue as fault:
            raise Refusal(
                tr(f'column "{self.column}": "{self.new}" {fault}', f"列“{self.column}”：“{self.new}”{fault}")
            ) from None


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
        for each in self.cells:
            wanted = [(each.column, each.old), *each.row.items()]
            tests = (is_among(name, rows.schema, [text]) for name, text in wanted)
            found = rows.select(pl.all_horizontal(tests)).to_series()
            context.count(_CORRECTED, int(found.sum()))
            if found.any():
                cell = pl.lit(each.cell(rows.schema[each.column])).first()
                rows = rows.with_columns(
                    pl.when(found).then(cell).otherwise(col(each.column)).alias(each.column)
                )
        return Outcome(rows)
