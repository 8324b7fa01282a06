from collections.abc import Callable, Iterator
from decimal import Decimal
from random import Random
from typing import Any

import polars as pl

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Source
from windrow.steps.options import Columns, Name, OneOrMore, Value, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.tables import frames
from windrow.tables.operators.sequences import number, places_in

_BLOCK = 10_000  # each block has a generator of its own, so a resume draws nothing again


class RandomValues(Source, Predictable):
    about = About(
        label=Text("Random values", "生成随机值"),
        help=Text(
            "Yields random numbers, or picks from a list. A resumed run gets the same values.",
            "生成随机数，或从列表中随机挑选。续跑时得到的值不变。",
        ),
        main="count",
        example=Example(
            "random: {count: 2, min: 1, max: 6, seed: 1, into: die}",
            before=None,
            after=[{"die": 1}, {"die": 4}],
        ),
    )

    count: Template = option("How many rows.", "行数", "生成的行数。", default="100", validate_default=True)
    min: Template = option("The least number.", "最小值", "最小的数。", default="1", validate_default=True)
    max: Template = option(
        "The greatest number. Results have as many decimal places as the bounds.",
        "最大值",
        "最大的数（含）。结果的小数位数与上下限相同。",
        default="100",
        validate_default=True,
    )
    choices: OneOrMore[Value] | None = option(
        "Pick from these values instead.", "候选值", "改为从这些值中挑选。", default=None
    )
    seed: int | None = option(
        "With a seed, every run gives the same values.",
        "随机种子",
        "指定后，每次运行得到相同的值。",
        default=None,
    )
    into: Name = option("The column to make.", "输出列", "生成的列。", default="value")

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not self.reads(0):
            self._count(), self._draw()
        return Columns((self.into,))

    def is_self_contained(self) -> bool:
        return True

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        count, draw = self._count(), self._draw()
        seed = f"{context.seed} {context.step_id}" if self.seed is None else self.seed
        for start in range(cursor or 0, count, _BLOCK):
            generator, stop = Random(f"{seed} {start}"), min(start + _BLOCK, count)
            yield Chunk(
                pl.DataFrame(frames.series(self.into, [draw(generator) for _ in range(start, stop)])), stop
            )

    def _count(self) -> int:
        count = number("count", self.count.render())
        if count < 0 or count % 1:
            raise OptionError(
                "count",
                tr(
                    f'"count" is {count}, but must be a whole number.', f"“count”是 {count}，但须为非负整数。"
                ),
            )
        return int(count)

    def _draw(self) -> Callable[[Random], Any]:
        if choices := self.choices:
            return lambda generator: generator.choice(choices)
        least, most = number("min", self.min.render()), number("max", self.max.render())
        if least > most:
            raise OptionError(
                "min",
                tr(f'"min" ({least}) is above "max" ({most}).', f"“min”（{least}）大于“max”（{most}）。"),
            )
        places = places_in(least, most)
        units = range(int(least.scaleb(places)), int(most.scaleb(places)) + 1)
        if not places:
            return lambda generator: generator.randrange(units.start, units.stop)
        return lambda generator: Decimal(f"{generator.randrange(units.start, units.stop)}e-{places}")
