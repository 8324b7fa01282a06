from collections import Counter
from collections.abc import Iterator

import polars as pl

from windrow.errors import Refusal
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Site
from windrow.steps.whole_table import TableStep
from windrow.tables.keys import text_of
from windrow.tables.operators.spool import Spool

_MOST_VALUES = 500_000
_MOST_LETTERS = 20_000_000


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
        from windrow.tables.operators.fuzzy import merges

        (table,) = tables
        text = text_of(self.column, table.schema)
        changes = merges(self._counts(table, text), self.similarity)
        context.count(Text("spellings merged", "合并的写法"), len(changes))
        old, new = (pl.Series(list(side), dtype=pl.String) for side in (changes, changes.values()))
        for rows in table:
            yield rows.with_columns(text.replace(old, new).alias(self.into or self.column))

    def _counts(self, table: Spool, text: pl.Expr) -> Counter[str]:
        counts: Counter[str] = Counter()
        for rows in table:
            counts.update(rows.select(text=text).to_series().drop_nulls().to_list())
            if len(counts) > _MOST_VALUES or sum(map(len, counts)) > _MOST_LETTERS:
                raise Refusal(
                    tr(
                        f'Column "{self.column}" is too varied to compare: the limit is {_MOST_VALUES:,} '
                        f"distinct values with {_MOST_LETTERS:,} letters in all.",
                        f"列“{self.column}”的不同取值太多，无法比较：上限为 {_MOST_VALUES:,} 个不同的值，"
                        f"共 {_MOST_LETTERS:,} 个字符。",
                    )
                )
        return counts
