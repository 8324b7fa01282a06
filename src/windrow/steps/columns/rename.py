from collections import Counter
from collections.abc import Iterable

import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, ColumnStep, Example
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Site
from windrow.tables.frames import col


class Rename(ColumnStep):
    about = About(
        label=Text("Rename columns", "修改列名"),
        help=Text("Gives columns new names. They keep their places.", "给列改名，列的位置不变。"),
        main="columns",
        example=Example("rename: {名称: name}", before=[{"名称": "青禾农业"}], after=[{"name": "青禾农业"}]),
    )

    columns: dict[Column, Name] = option(
        "Each old name with its new one.", "列名", "原列名及其新列名。", min_length=1
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        before = inputs[0].plus(*self.columns)
        return before.only(*self._renamed(before.names)).plus(open=before.open)

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        names = rows.collect_schema().names()
        return rows.select(col(old).alias(new) for old, new in zip(names, self._renamed(names), strict=True))

    def _renamed(self, names: Iterable[str]) -> list[str]:
        renamed = [self.columns.get(Column(name), name) for name in names]
        for name, uses in Counter(renamed).items():
            if uses > 1:
                raise OptionError(
                    "columns",
                    tr(
                        f'Two columns would be called "{name}". Drop one first, or choose another name.',
                        f"会有两列都叫“{name}”。请先删除其中一列，或换一个名字。",
                    ),
                )
        return renamed
