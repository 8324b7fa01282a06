import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.columns._choice import ColumnChoice, chosen
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Site
from windrow.tables.frames import col, visible


class Drop(ColumnChoice):
    about = About(
        label=Text("Drop columns", "删除列"),
        help=Text("Removes these columns.", "删除这些列。"),
        main="columns",
        example=Example(
            "drop: fax", before=[{"name": "青禾农业", "fax": "010-2"}], after=[{"name": "青禾农业"}]
        ),
    )

    optional: bool = option(
        "A column that is not there is no mistake.",
        "允许不存在",
        "列不存在时不报错。",
        default=False,
        for_imports=True,
    )

    def reads(self, input: int) -> list[str]:
        return [] if self.optional else super().reads(input)

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].minus(*chosen(self.columns, inputs[0].names))

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        names = rows.collect_schema().names()
        unwanted = set(chosen(self.columns, visible(names)))
        return rows.select(col(name) for name in names if name not in unwanted)
