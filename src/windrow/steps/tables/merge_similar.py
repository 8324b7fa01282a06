from collections.abc import Iterator

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Site
from windrow.steps.whole_table import TableStep
from windrow.tables.keys import text_of
from windrow.tables.operators.spool import Spool


class MergeSimilar(TableStep, Predictable):
    about = About(
        label=Text("Merge similar values", "合并相近的值"),
        help=Text(
            "Gives nearly equal values their commonest spelling. Different numbers stay apart.",
            "把相近的值统一成最常见的写法。所含数字不同的值不会合并。",
        ),
        main="column",
        example=Example(
            "merge_similar: name",
            before=[{"name": "青禾农业（苏州）有限公司"}, {"name": "青禾农业(苏州)有限公"}],
            after=[{"name": "青禾农业（苏州）有限公司"}, {"name": "青禾农业（苏州）有限公司"}],
        ),
    )

    column: Column = option("The column to work on.", "列", "要处理的列。")
    into: Name | None = option(
        "Where the result goes. By default the column is changed in place.",
        "输出列",
        "结果写入的列。默认直接修改原列。",
        default=None,
    )
    similarity: float = option(
        "The part of their letters that two values share. 1 ignores only case, width and punctuation.",
        "相似度",
        "两个值须共有的字符比例。1 表示只忽略大小写、全半角和标点的差别。",
        default=0.94,
        ge=0.5,
        le=1,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(self.into or self.column)

    def concludes_from(self, input: int) -> bool:
        return False

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        from windrow.tables.operators.fuzzy import count_values, merges

        (table,) = tables
        text = text_of(self.column, table.schema)
        changes = merges(count_values(table, self.column), self.similarity)
        context.count(Text("spellings merged", "合并的写法"), len(changes))
        old, new = (pl.Series(list(side), dtype=pl.String) for side in (changes, changes.values()))
        for rows in table:
            yield rows.with_columns(text.replace(old, new).alias(self.into or self.column))
