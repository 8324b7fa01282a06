import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Site
from windrow.steps.text._pieces import PiecesStep
from windrow.tables.values.patterns import compiled
from windrow.tables.values.work import Work


class Between(PiecesStep):
    about = About(
        label=Text("Text between", "首尾抽取"),
        help=Text(
            "Takes the text between one marker and the next. If either is missing, the result is null.",
            "提取两个标记之间的文字。找不到标记时为空。",
        ),
        example=Example(
            "between: {column: title, start: 《, end: 》}",
            before=[{"title": "关于《种子法》的通知"}],
            after=[{"title": "种子法"}],
        ),
    )

    start: str = option(
        "The marker before. By default, the start of the text.",
        "首串",
        "前面的标记。默认从开头取。",
        default="",
    )
    end: str = option(
        "The marker after. By default, the end of the text.", "尾串", "后面的标记。默认取到结尾。", default=""
    )
    include: bool = option("Keep the markers too.", "包含首尾", "结果中保留标记。", default=False)

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not (self.start or self.end):
            raise OptionError("start", tr('Give "start", "end" or both.', "请至少给出“start”和“end”之一。"))
        return super().makes(inputs, site)

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        inside = "(.*?)" if self.end else "(.*)"
        pattern = compiled(f"(?s){pl.escape_regex(self.start)}{inside}{pl.escape_regex(self.end)}")
        return self.pick(work.hold(pattern.all(text, 0 if self.include else 1, work)))
