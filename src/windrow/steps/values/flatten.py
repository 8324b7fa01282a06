from collections.abc import Sequence
from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.steps.values._json import JsonStep
from windrow.tables.frames import col
from windrow.tables.values.nested import Record, flattened


class Flatten(JsonStep):
    about = About(
        label=Text("Flatten JSON", "JSON 展开为多列"),
        help=Text(
            "Replaces a column of JSON objects with a column for each key. Lists stay whole.",
            "把 JSON 对象列替换为多列，每个键一列。列表保持原样。",
        ),
        main="column",
        example=Example(
            "flatten: shop",
            before=[{"shop": '{"name": "青禾", "place": {"city": "杭州"}}'}],
            after=[{"name": "青禾", "place.city": "杭州"}],
        ),
    )

    prefix: str = option(
        "Text to put before each new name.", "列名前缀", "加在每个新列名前面的文字。", default=""
    )
    separator: str = option("What joins nested keys.", "连接符", "连接各层键名的字符。", default=".")
    depth: int | None = option(
        "How many levels to open. By default, all.",
        "展开层数",
        "展开多少层。默认全部展开。",
        default=None,
        ge=1,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        self.json_path()
        return inputs[0].minus(self.column).plus(open=True)

    def records(self, value: Any) -> Sequence[Record]:
        return [flattened(value, self.prefix, self.separator, self.depth)]

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        return self.spread(rows, rows.select(col(name) for name in rows.columns if name != self.column), [])
