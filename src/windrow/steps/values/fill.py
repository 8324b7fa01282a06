import base64
from decimal import Decimal

import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Column, Columns, OneOrMore, Value, option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.tables import frames
from windrow.tables.frames import as_text, col
from windrow.tables.values.text import is_blank


class Fill(Stateful, Predictable):
    about = About(
        label=Text("Fill blanks", "填充空值"),
        help=Text(
            "Fills null and blank cells from another column, from the value above, or with a constant. "
            "If several are given, they are tried in that order.",
            "用另一列、上方的值或常量填充空值和空白。同时给出多项时按此顺序依次尝试。",
        ),
        example=Example(
            "fill: {column: province, above: true}",
            before=[{"province": "浙江", "city": "杭州"}, {"province": "", "city": "宁波"}],
            after=[{"province": "浙江", "city": "杭州"}, {"province": "浙江", "city": "宁波"}],
        ),
    )

    column: OneOrMore[Column] = option("The column, or columns, to fill.", "列", "要填充的一列或多列。")
    from_column: OneOrMore[Column] | None = option(
        "Take the first value that these columns have.", "取自列", "取这些列中第一个非空的值。", default=None
    )
    above: bool = option("Take the nearest value above.", "取上方的值", "取上方最近的非空值。", default=False)
    value: Value = option("A constant.", "常量", "用来填充的固定值。", default=None)

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not (self.from_column or self.above or self.value is not None):
            raise OptionError(
                "value",
                tr(
                    'Give "value", "from_column" or "above: true".',
                    "请给出“value”“from_column”或“above: true”。",
                ),
            )
        return inputs[0]

    def remembers_across(self, column: str) -> bool:
        return self.above

    def start(self, context: Context) -> Operator:
        return _Filler(self, context.saved or {})


class _Filler(Operator):
    def __init__(self, step: Fill, saved: dict[str, str]) -> None:
        self.step = step
        # The last value of each column; saved as Arrow, which keeps its type.
        self.latest = {
            name: frames.from_bytes(base64.b64decode(data)).to_series() for name, data in saved.items()
        }

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        return Outcome(
            rows.with_columns(self._column(rows, str(name)) for name in dict.fromkeys(self.step.column))
        )

    def save(self) -> dict[str, str]:
        return {
            name: base64.b64encode(frames.to_bytes(last.to_frame())).decode()
            for name, last in self.latest.items()
        }

    def _column(self, rows: pl.DataFrame, name: str) -> pl.Series:
        cells = rows[name]
        for other in self.step.from_column or ():
            cells = _filled(cells, _without_blanks(rows[other]))
        if self.step.above:
            cells = _filled(cells, _without_blanks(cells).forward_fill())
            if name in self.latest:
                cells = _filled(cells, self.latest[name])
            if (last := _without_blanks(cells.tail(1))).count():
                self.latest[name] = last
        if self.step.value is not None:
            cells = _filled(cells, _constant(self.step.value, cells.dtype))
        return cells.alias(name)


def _without_blanks(cells: pl.Series) -> pl.Series:
    return (
        cells.to_frame("cell").select(pl.when(~is_blank(col("cell"), cells.dtype)).then("cell")).to_series()
    )


def _filled(cells: pl.Series, filler: pl.Series) -> pl.Series:
    """`filler` has a value for each cell, or one for all."""
    if len(filler) == 1:
        filler = filler.new_from_index(0, len(cells))
    both = pl.DataFrame({"cell": cells, "filler": filler})
    dtype = frames.common_type(cells.dtype, filler.dtype)
    if dtype == frames.JSON and frames.JSON not in (cells.dtype, filler.dtype):
        both = both.select(as_text(col(name), each).alias(name) for name, each in both.schema.items())
        dtype = pl.String()
    both = frames.conform(both, dict.fromkeys(both.columns, dtype))
    wanted = is_blank(col("cell"), dtype) & col("filler").is_not_null()
    return both.select(pl.when(wanted).then("filler").otherwise("cell")).to_series()


def _constant(value: object, dtype: pl.DataType) -> pl.Series:
    """In the column's own type, if that loses nothing."""
    own = frames.series("value", [value])
    text = pl.select(as_text(pl.lit(own), own.dtype)).to_series()
    if dtype.is_numeric():
        cast = text.cast(dtype, strict=False)
        return cast if cast.count() and Decimal(str(cast.item())) == Decimal(text.item()) else own
    if dtype == pl.Date or dtype == pl.Time or isinstance(dtype, pl.Datetime):
        try:
            return text.str.strptime(dtype)  # type: ignore[arg-type]
        except pl.exceptions.PolarsError:
            return own
    return own
