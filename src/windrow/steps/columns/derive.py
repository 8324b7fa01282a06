from collections.abc import Sequence
from typing import Annotated

import polars as pl
from pydantic import Field

from windrow.language import Text
from windrow.steps.base import About, Example, Transform
from windrow.steps.code._expressions import SqlStep, SqlText, translate
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Context, Outcome, Site


class Derive(SqlStep, Transform):
    about = About(
        label=Text("Compute columns", "计算列"),
        help=Text(
            "Adds or replaces columns with MySQL expressions. Text that is used as a number or a date, "
            "and is none, fails its row.",
            "用 MySQL 表达式新增或替换列。文字被当作数字或日期使用却无法转换时，该行记为失败。",
        ),
        main="columns",
        example=Example(
            "derive:\n  city: substring_index(place, '-', -1)\n  letters: char_length(city)",
            before=[{"place": "山东省-聊城市"}],
            after=[{"place": "山东省-聊城市", "city": "聊城市", "letters": 3}],
        ),
    )

    columns: Annotated[dict[Name, SqlText], Field(min_length=1)] = option(
        "An expression for each column. Later ones see the results of earlier ones.",
        "列与表达式",
        "每一列对应一个表达式；后面的表达式可以使用前面的结果。",
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        self.expect(translate("columns", self.columns, inputs[0]).input.assumed)
        return inputs[0].plus(*self.columns)

    def column_origin(self, name: str, given: Sequence[str]) -> str | None:
        read = [each for each in given if each in self.columns.get(name, "")]
        return name if name in given else read[0] if len(read) == 1 else None

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        made = self.evaluate("columns", self.columns, rows, context)
        return Outcome.checked(rows, rows.with_columns(made.get_columns()))
