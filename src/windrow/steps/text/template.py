import polars as pl

from windrow.flow.template import Cell, Template
from windrow.language import Text
from windrow.steps.base import About, ColumnStep, Example, Predictable
from windrow.steps.options import Column, Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Site
from windrow.tables.frames import as_text, col


class FromTemplate(ColumnStep, Predictable):
    about = About(
        label=Text("Template", "合并多列"),
        help=Text(
            "Builds a text from columns and fixed text, or adds a constant. Null counts as empty.",
            "用若干列和固定文字拼成一段文字，也可以添加常量列。空值按空文字处理。",
        ),
        example=Example(
            'template: {text: "{city}{street}（{code}）", into: address}',
            before=[{"city": "杭州市", "street": "文一路", "code": 7}],
            after=[{"city": "杭州市", "street": "文一路", "code": 7, "address": "杭州市文一路（7）"}],
        ),
    )

    text: Template = option("The text, with {column} for a column.", "模板", "文字，用 {列名} 引用列。")
    into: Name = option("The column for the result.", "输出列", "结果写入的列。")
    requires: OneOrMore[Column] | None = option(
        "Where one of these columns is null, so is the result.",
        "必需的列",
        "这些列中有空值时，结果也为空值。",
        default=None,
        for_imports=True,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(self.into)

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        parts = [
            as_text(col(part.column), schema[part.column])
            if isinstance(part, Cell)
            else pl.lit(part if isinstance(part, str) else part.text)
            for part in self.text.parts or [""]
        ]
        text = pl.concat_str(parts, ignore_nulls=True)
        if self.requires:
            text = pl.when(col(name).is_not_null() for name in self.requires).then(text)
        return rows.with_columns(text.alias(self.into))
