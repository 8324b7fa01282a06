import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import polars as pl

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Source
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.tables.operators.sequences import Moments, Numbers, sequence

_FIRST_BATCH, _LARGEST_BATCH = 64, 65_536


class Range(Source, Predictable):
    about = About(
        label=Text("Range of numbers or dates", "生成区间数或日期"),
        help=Text(
            "Counts from a start to an end, both included, in numbers or dates.",
            "从起点数到终点（含两端），可以是数字或日期。",
        ),
        main="end",
        example=Example(
            "range: {start: 1, end: 5, step: 2, into: page}",
            before=None,
            after=[{"page": 1}, {"page": 3}, {"page": 5}],
        ),
    )

    start: Template = option(
        "A number, a date such as 2024-03-05 or 2024-03-05 08:00, today, today-7 or now.",
        "起点",
        "数字、2024-03-05 或 2024-03-05 08:00 这样的日期，也可写 today、today-7 或 now。",
        default="1",
        validate_default=True,
    )
    end: Template | None = option(
        "The last value. Without it the range is endless.",
        "终点",
        "最后一个值。不填则无限生成。",
        default=None,
    )
    step: Template | None = option(
        "The gap between values: by default 1, for dates 1d (also y, mo, w, h, m, s). Negative counts down.",
        "步长",
        "相邻两值的间隔：默认为 1，日期默认为 1d（单位还有 y、mo、w、h、m、s）。负数表示倒数。",
        default=None,
    )
    format: str | None = option(
        "Yield text: 000 pads numbers with zeros, and a pattern such as %Y%m%d spells dates.",
        "格式",
        "输出为文本：数字可用 000 补零，日期可用 %Y%m%d 这样的格式。",
        default=None,
    )
    into: Name = option("The column to make.", "输出列", "生成的列。", default="value")

    def endless(self) -> bool:
        return self.end is None

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not self.reads(0):
            self._spelt(self._sequence(datetime.now()).values(0, 1))
        return Columns((self.into,))

    def is_self_contained(self) -> bool:
        return True

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        values = self._sequence(context.started)
        done, size = cursor or 0, _FIRST_BATCH
        while values.length is None or done < values.length:
            stop = min(done + size, values.length or done + size)
            yield Chunk(self._spelt(values.values(done, stop)).to_frame(self.into), stop)
            # Small at first: a range often feeds requests that stop after a few pages.
            done, size = stop, min(size * 2, _LARGEST_BATCH)

    def _sequence(self, now: datetime) -> Numbers | Moments:
        end, step = (None if each is None else each.render() for each in (self.end, self.step))
        return sequence(self.start.render(), end, step, now)

    def _spelt(self, values: pl.Series) -> pl.Series:
        start = self.start.render()
        format = self.format or ("0" * len(start) if re.fullmatch("0[0-9]+", start) else None)
        if format is None:
            return values
        if values.dtype.is_integer() and set(format) == {"0"}:
            return values.cast(pl.String).str.zfill(len(format))
        if values.dtype.is_temporal() and "%" in format:
            try:
                return values.cast(pl.Datetime).dt.to_string(format)
            except pl.exceptions.PolarsError:
                pass
        raise OptionError(
            "format",
            tr(
                f'The format "{format}" does not fit. Write 000 for whole numbers, or %Y-%m-%d for dates.',
                f"格式“{format}”不适用。整数请写 000，日期请写 %Y-%m-%d。",
            ),
        )
