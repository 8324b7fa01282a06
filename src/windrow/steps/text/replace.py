import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Site
from windrow.steps.values._bases import ValueStep, blame
from windrow.tables.frames import as_text
from windrow.tables.values.patterns import Pattern, Replacement, any_of, compiled
from windrow.tables.values.work import Work


class Replace(ValueStep):
    about = About(
        label=Text("Replace", "替换"),
        help=Text("Replaces every occurrence of a text or a pattern.", "替换所有出现的指定文字或正则匹配。"),
        example=Example(
            'replace: {column: phone, find: "电 话：", with: ""}',
            before=[{"phone": "电 话：0571-5550101"}],
            after=[{"phone": "0571-5550101"}],
        ),
    )

    find: OneOrMore[Name] = option(
        "The text to find, or a list of texts.", "查找", "要查找的文字，也可以是多个。"
    )
    replacement: str = option(
        r"What to put in its place. With regex, $1 or \1 is a group, \g<name> a named group and $$ a dollar.",
        "替换为",
        r"替换成的文字。使用正则时，$1 或 \1 表示分组，\g<名称> 表示命名分组，$$ 表示美元符号。",
        alias="with",
        default="",
    )
    regex: bool = option(
        'Read "find" as a regular expression.', "正则表达式", "把“查找”当作正则表达式。", default=False
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        self._rules()
        return super().makes(inputs, site)

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        text = as_text(value, dtype)
        if not self.regex and len(self.find) == 1:
            return _replaced(text, self.find[0], self.replacement)
        for pattern, replacement in self._rules():
            text = pattern.replace(text, replacement, work)
        return text

    def _rules(self) -> list[tuple[Pattern, Replacement]]:
        if not self.regex:
            return [(compiled(any_of(self.find)), [self.replacement])]
        with blame("find"):
            patterns = [compiled(text) for text in self.find]
        with blame("with"):
            return [(pattern, pattern.replacement(self.replacement)) for pattern in patterns]


def _replaced(text: pl.Expr, find: str, replacement: str) -> pl.Expr:
    """Polars copies every cell that it searches for replacing, so a batch is spared that where it can be."""
    if replacement:
        return text.str.replace_all(find, replacement, literal=True)
    rest = text.str.strip_prefix(find)  # what is removed is mostly a label
    return (
        pl.when(rest.str.contains(find, literal=True))
        .then(rest.str.replace_all(find, "", literal=True))
        .otherwise(rest)
    )
