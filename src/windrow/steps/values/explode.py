from collections.abc import Sequence
from typing import Any

import polars as pl

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.steps.values._bases import Multiplying
from windrow.steps.values._json import JsonStep
from windrow.tables.frames import col
from windrow.tables.values.nested import Record, flattened


class Explode(Multiplying, JsonStep):
    about = About(
        label=Text("List to rows", "列表展开为多行"),
        help=Text("Makes a row of each item in a list.", "列表中的每一项各成一行。"),
        main="column",
        example=Example(
            "explode: {column: reply, path: $.items, flatten: true}",
            before=[{"page": 1, "reply": '{"items": [{"name": "苹果"}, {"name": "梨"}]}'}],
            after=[{"page": 1, "name": "苹果"}, {"page": 1, "name": "梨"}],
        ),
    )

    into: Name | None = option(
        "The column for the item. By default it takes the list's place.",
        "输出列",
        "每一项写入的列。默认替换原列。",
        default=None,
    )
    flatten: bool = option(
        "The items are objects: put a column for each key in the list's place.",
        "展开为多列",
        "每一项都是对象时，用各个键对应的列替换原列。",
        default=False,
    )
    prefix: str = option(
        'With "flatten": text to put before each new name.',
        "列名前缀",
        "展开为多列时加在新列名前的文字。",
        default="",
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        self.json_path()
        if self.into and self.flatten:
            raise OptionError(
                "into", tr('Give "into" or "flatten", not both.', "“into”和“flatten”只能用一个。")
            )
        if self.prefix and not self.flatten:
            raise OptionError(
                "prefix", tr('"prefix" needs "flatten: true".', "“prefix”须与“flatten: true”同用。")
            )
        if self.flatten:
            return self.carried(inputs[0].minus(self.column)).plus(open=True)
        return self.carried(inputs[0]).plus(self.into or self.column)

    def records(self, value: Any) -> Sequence[Record]:
        items = value if isinstance(value, list) else [value]
        if self.flatten:
            return [{} if item is None else flattened(item, self.prefix, ".", None) for item in items]
        return [{self.into or self.column: item} for item in items]

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        base = self.narrowed(rows)
        if self.flatten and self.keep is None:
            base = base.select(col(name) for name in base.columns if name != self.column)
        return self.spread(rows, base, [] if self.flatten else [self.into or self.column], self.keep_empty)
