import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, OneOrMore, option
from windrow.steps.runtime import Site
from windrow.steps.text._pieces import PiecesStep
from windrow.steps.values._bases import blame
from windrow.tables.values.patterns import Pattern, any_of, compiled
from windrow.tables.values.work import Work


class Split(PiecesStep):
    about = About(
        label=Text("Split", "拆分"),
        help=Text(
            "Cuts a text at a separator, into columns or rows, or takes one piece. "
            "Any surplus stays in the last column, and missing pieces are null.",
            "按分隔符把文字拆成多列或多行，或只取其中一段。多出的部分留在最后一列，不足的为空。",
        ),
        example=Example(
            'split: {column: trade, by: "-", into: [level1, level2]}',
            before=[{"trade": "农业-水果-苹果"}, {"trade": "化工"}],
            after=[
                {"trade": "农业-水果-苹果", "level1": "农业", "level2": "水果-苹果"},
                {"trade": "化工", "level1": "化工", "level2": None},
            ],
        ),
    )

    by: OneOrMore[str] = option(
        'The separator, or a list of separators. "" gives single characters.',
        "分隔符",
        '分隔符，也可以是多个。"" 表示拆成单个字符。',
    )
    regex: bool = option(
        'Read "by" as a regular expression.', "正则表达式", "把分隔符当作正则表达式。", default=False
    )
    from_end: bool = option(
        "Count from the end: the last piece goes in the last column, and any surplus stays in the first.",
        "从末尾数起",
        "最后一段放入最后一列，多出的部分留在第一列。",
        default=False,
    )
    trim: bool = option(
        "Remove white space around each piece.", "清除空白", "去掉每一段两端的空白。", default=False
    )
    skip_empty: bool = option(
        "Leave out empty pieces, as between two separators in a row. Surplus pieces are then left out too.",
        "跳过空段",
        "不计空的片段，如两个相邻分隔符之间的。此时多余的片段也会舍弃。",
        default=False,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not (self.into or self.nth or self.to_rows):
            raise OptionError(
                "into",
                tr(
                    'Give "into" for columns, "to_rows: true" for rows, or "nth" for one piece.',
                    "请指定拆分结果的去向：拆成多列用“into”，拆成多行用“to_rows: true”，只取一段用“nth”。",
                ),
            )
        self._pattern()
        return super().makes(inputs, site)

    def positions(self) -> list[int]:
        if self.from_end and not self.nth:
            return list(range(-len(self.names()), 0))
        return [-n for n in self.nth] if self.nth and self.from_end else super().positions()

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        if self.to_rows:
            pieces = self._pieces(text, work)
            pieces = pieces.list.reverse() if self.from_end else pieces
            return [pieces.list.eval(pl.element().str.strip_chars()) if self.trim else pieces]
        picked = self.nth or self.skip_empty
        parts = self.pick(work.hold(self._pieces(text, work))) if picked else self._columns(text, work)
        return [part.str.strip_chars() for part in parts] if self.trim else parts

    def _pattern(self) -> Pattern | None:
        """None for one literal separator."""
        if not self.regex:
            return compiled(any_of(self.by)) if len(self.by) > 1 else None
        with blame("by"):
            return compiled("|".join(self.by))

    def _pieces(self, text: pl.Expr, work: Work) -> pl.Expr:
        pattern = self._pattern()
        pieces = pattern.split(text, work) if pattern else text.str.split(self.by[0])
        return pieces.list.filter(pl.element() != "") if self.skip_empty else pieces

    def _columns(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        count, pattern = len(self.names()), self._pattern()
        if pattern is None and not self.from_end:
            fields = work.hold(text.str.splitn(self.by[0], count))
            return [fields.struct[i] for i in range(count)]

        # The surplus keeps its own separators: it is the text less what the other columns used up.
        pieces = work.hold(self._pieces(text, work))
        cuts = work.hold(pattern.all(text, 0, work)) if pattern else None
        parts, used = [], pl.lit(0, pl.Int64)
        for i in range(-1, -count, -1) if self.from_end else range(count - 1):
            parts.append(pieces.list.get(i, null_on_oob=True))
            cut = pl.lit(self.by[0]) if cuts is None else cuts.list.get(i, null_on_oob=True)
            used = used + parts[-1].str.len_chars() + cut.str.len_chars()
        rest = text.str.head(text.str.len_chars() - used) if self.from_end else text.str.slice(used)
        parts.append(pl.when(pieces.list.len() >= count).then(rest))
        return parts[::-1] if self.from_end else parts
