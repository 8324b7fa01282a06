"""The base of steps that find a series of pieces in a text and put them in columns or rows."""

from collections.abc import Sequence
from typing import Self

import polars as pl

from windrow.errors import OptionError
from windrow.language import tr
from windrow.steps.options import Column, Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.steps.values._bases import Multiplying, PartsStep


class PiecesStep(Multiplying, PartsStep):
    """With `to_rows`, `parts` yields lists."""

    column: OneOrMore[Column] = option(  # type: ignore[assignment]
        'The column to read. Several give one result each, so "into" then has one name for each.',
        "列",
        "要读取的列。写多列时每列得到一个结果，“into”须与之一一对应。",
    )
    into: OneOrMore[Name] | None = option(
        "The columns for the results, in order. By default the column is changed in place.",
        "输出列",
        "结果依次写入的列。默认直接修改原列。",
        default=None,
    )
    nth: OneOrMore[int] | None = option(
        "Which one to take: 1 is the first, -1 the last. A list gives one for each output column.",
        "取第几个",
        "1 是第一个，-1 是最后一个。写成列表时与输出列一一对应。",
        default=None,
    )
    to_rows: bool = option("Make a row of each one.", "拆成多行", "每个结果各成一行。", default=False)
    otherwise: str | None = option(
        "The text for a result that is not there. By default null, which a null value always gives.",
        "没有结果时",
        "没有对应结果时填入的文字。默认为空值；原值为空值时结果总是空值。",
        default=None,
        for_imports=True,
    )

    def names(self) -> list[str]:
        return list(self.into or self.column)

    def by_column(self) -> dict[str, Self]:
        if len(self.column) == 1:
            return {self.column[0]: self}
        pairs = zip(self.column, self.names(), strict=True)
        return {name: self.model_copy(update={"column": [name], "into": [into]}) for name, into in pairs}

    def width(self) -> int:
        """How many columns one piece fills."""
        return 1

    def positions(self) -> list[int]:
        return self.nth or list(range(1, len(self.names()) // self.width() + 1))

    def pick(self, pieces: pl.Expr) -> list[pl.Expr]:
        if self.to_rows:
            return [pieces]
        return [pieces.list.get(n - 1 if n > 0 else n, null_on_oob=True) for n in self.positions()]

    def column_origin(self, name: str, given: Sequence[str]) -> str | None:
        if self.into and name in self.into and len(self.into) == len(self.column):
            origin = self.column[self.into.index(name)]
            return str(origin) if origin in given else None
        return super().column_origin(name, given)

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if self.nth and 0 in self.nth:
            raise OptionError(
                "nth", tr("Counting starts at 1; -1 is the last.", "从 1 开始数，-1 是最后一个。")
            )
        if self.nth and self.to_rows:
            raise OptionError("nth", tr('Give "nth" or "to_rows", not both.', "“nth”和“to_rows”只能用一个。"))
        if (self.keep is not None or self.keep_empty) and not self.to_rows:
            name = "keep_empty" if self.keep_empty else "keep"
            raise OptionError(
                name, tr(f'"{name}" needs "to_rows: true".', f"“{name}”须与“to_rows: true”同用。")
            )
        wanted = self.width() * (1 if self.to_rows else len(self.positions()) or 1)
        if len(self.column) > 1:
            if (
                self.to_rows
                or self.width() > 1
                or len(self.nth or ()) > 1
                or len(set(self.column)) < len(self.column)
            ):
                raise OptionError(
                    "column",
                    tr(
                        "Several columns must differ, and give one result each. Use a step for each column.",
                        "写多列时各列不能重复，且每列只能得到一个结果。请为每一列各用一个步骤。",
                    ),
                )
            wanted = len(self.column)
        if len(self.names()) != wanted:
            raise OptionError("into", tr(f'"into" needs {wanted} name(s).', f"“into”需要 {wanted} 个列名。"))
        return super().makes([self.carried(inputs[0])], site)

    def finished(self, part: pl.Expr, text: pl.Expr) -> pl.Expr:
        if self.otherwise is None or self.to_rows:
            return part
        return pl.when(text.is_not_null()).then(part.fill_null(self.otherwise))

    def one_to_one(self) -> bool:
        return not self.to_rows

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        if not self.to_rows:
            return super().apply(rows, context)
        listed = super().apply(rows, context)
        assert listed.rows is not None
        made = self.narrowed(listed.rows, *self.names()).explode(
            pl.selectors.by_name(self.names()), empty_as_null=self.keep_empty, keep_nulls=True
        )
        return Outcome.kept(rows, made, listed.failed)
