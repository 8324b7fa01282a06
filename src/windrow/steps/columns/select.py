import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.columns._choice import ColumnChoice, chosen
from windrow.steps.options import Columns
from windrow.steps.runtime import Context, Site
from windrow.tables.frames import col, hidden, visible


class Select(ColumnChoice):
    about = About(
        label=Text("Select columns", "选择列"),
        help=Text("Keeps only these columns, in this order.", "只保留这些列，并按此顺序排列。"),
        main="columns",
        example=Example(
            "select: [name, tel_*]",
            before=[{"tel_1": "010-1", "fax": "010-2", "name": "青禾农业"}],
            after=[{"name": "青禾农业", "tel_1": "010-1"}],
        ),
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        names = chosen(self.columns, inputs[0].names)
        if not names and not inputs[0].open:
            raise OptionError("columns", tr("No column matches.", "没有匹配的列。"))
        return inputs[0].only(*names).plus(open=inputs[0].open and self.reads(0) != self.columns)

    def may_change_column(self, name: str) -> bool:
        return False

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        names = rows.collect_schema().names()
        return rows.select(map(col, [*chosen(self.columns, visible(names)), *hidden(names)]))
