from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, ColumnStep, Example, Predictable
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Site
from windrow.tables.frames import col


class Rename(ColumnStep, Predictable):
    about = About(
        label=Text("Rename columns", "修改列名"),
        help=Text("Gives columns new names. They keep their places.", "给列改名，列的位置不变。"),
        main="columns",
        example=Example("rename: {名称: name}", before=[{"名称": "青禾农业"}], after=[{"name": "青禾农业"}]),
    )

    columns: dict[Column, Name] = option("Each old name with its new one.", "列名", "原列名及其新列名。")

    ignore_case: bool = option(
        "Find the old names whatever their letter case.",
        "忽略大小写",
        "查找原列名时不区分大小写。",
        default=False,
        for_imports=True,
    )

    reserved: list[Name] = option(
        "Names that later steps make. The run stops if a column has one, rather than lose that column.",
        "保留名",
        "后面的步骤要生成的列名。若已有同名的列则终止运行，以免该列被覆盖。",
        default=[],
        for_imports=True,
    )

    def reads(self, input: int) -> list[str]:
        return [] if self.ignore_case else super().reads(input)

    @classmethod
    def options_to_rename(cls, options: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
        if not isinstance(columns := options.get("columns"), dict):
            return {}
        original = next((name for name, given in columns.items() if str(given) == old), old)
        return {"columns": columns | {original: new}}

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not (self.columns or self.reserved):
            raise OptionError("columns", tr("Name at least one column.", "请至少写出一列。"))
        if self.ignore_case:
            return inputs[0].only(*self._renamed(inputs[0].names)).plus(open=inputs[0].open)
        before = inputs[0].plus(*self.columns)
        return before.only(*self._renamed(before.names)).plus(open=before.open)

    def column_origin(self, name: str, given: Sequence[str]) -> str | None:
        origin = {new: str(old) for old, new in self.columns.items()}.get(name, name)
        return origin if origin in given else None

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        names = rows.collect_schema().names()
        return rows.select(col(old).alias(new) for old, new in zip(names, self._renamed(names), strict=True))

    def _renamed(self, names: Iterable[str]) -> list[str]:
        fold = str.casefold if self.ignore_case else str
        new = {fold(old): name for old, name in self.columns.items()}
        renamed = [new.get(fold(name), name) for name in names]
        taken = [name for name in renamed if fold(name) in map(fold, self.reserved)]
        for name, uses in Counter(renamed + taken).items():
            if uses > 1:
                raise OptionError(
                    "columns",
                    tr(
                        f'Two columns would be called "{name}". Drop one first, or choose another name.',
                        f"会有两列都叫“{name}”。请先删除其中一列，或换一个名字。",
                    ),
                )
        return renamed
