import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, OneOrMore, option
from windrow.steps.runtime import Site
from windrow.steps.text._pieces import PiecesStep
from windrow.steps.values._bases import blame
from windrow.tables.values.patterns import compiled
from windrow.tables.values.work import Work


class Regex(PiecesStep):
    about = About(
        label=Text("Regular expression", "正则提取"),
        help=Text(
            "Takes what a pattern matches, or its groups if it has any. "
            "Further output columns take further matches. No match gives null.",
            "提取正则表达式匹配到的内容；有分组时提取各分组。输出列更多时依次放入后续匹配。没有匹配则为空。",
        ),
        example=Example(
            r"regex: {column: layout, pattern: '(\d)室(\d)厅', into: [rooms, halls]}",
            before=[{"layout": "南北 3室2厅"}],
            after=[{"layout": "南北 3室2厅", "rooms": "3", "halls": "2"}],
        ),
    )

    pattern: Name = option(
        "The regular expression. Named groups, (?<name>...), name their own columns.",
        "正则表达式",
        "正则表达式。命名分组 (?<名称>...) 会成为同名的列。",
    )
    group: OneOrMore[Name] | None = option(
        "The groups to take, by number or name; 0 is the whole match. Default: the named ones, or else all.",
        "分组",
        "要提取的分组编号或名称，0 表示整个匹配。默认取命名分组，没有则取全部分组。",
        default=None,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        with blame("pattern"):
            compiled(self.pattern)
        with blame("group"):
            self._groups()
        return super().makes(inputs, site)

    def names(self) -> list[str]:
        named = {number: name for name, number in compiled(self.pattern).names.items()}
        if self.into is None and all(group in named for group in self._groups()):
            return [named[group] for group in self._groups()]
        return super().names()

    def width(self) -> int:
        return len(self._groups())

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        pattern = compiled(self.pattern)
        if self.positions() == [1] and not self.to_rows:
            return [pattern.first(text, group, work) for group in self._groups()]
        by_group = [self.pick(work.hold(pattern.all(text, group, work))) for group in self._groups()]
        return [part for match in zip(*by_group, strict=True) for part in match]

    def _groups(self) -> list[int]:
        pattern = compiled(self.pattern)
        if self.group:
            return [pattern.group(name) for name in self.group]
        return sorted(pattern.names.values()) or list(range(1, pattern.groups + 1)) or [0]
