from collections.abc import Sequence
from functools import cached_property
from typing import Any

import polars as pl

from windrow.errors import OptionError
from windrow.flow.json_paths import JsonPath
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.steps.values._bases import blame
from windrow.steps.values._json import JsonStep
from windrow.tables.values.nested import Record


class Json(JsonStep):
    about = About(
        label=Text("Read JSON", "解析 JSON"),
        help=Text(
            "Takes values out of JSON by their paths. A path that finds nothing gives null.",
            "按路径从 JSON 中取值。路径找不到时为空。",
        ),
        main="column",
        example=Example(
            "json: {column: reply, fields: {price: $.item.price}}",
            before=[{"reply": "show({item: {price: 9.90}})"}],
            after=[{"reply": "show({item: {price: 9.90}})", "price": "9.90"}],
        ),
    )

    into: Name | None = option(
        'The column for what "path" finds. By default the column is changed in place.',
        "输出列",
        "“path”所取内容写入的列。默认直接修改原列。",
        default=None,
    )
    fields: dict[Name, Name] | None = option(
        'Several columns at once, each with its path from "path".',
        "字段",
        "一次取多列：列名及其相对于“path”的路径。",
        default=None,
    )

    @cached_property
    def _paths(self) -> dict[str, JsonPath]:
        with blame("fields"):
            return {
                name: JsonPath(path)
                for name, path in (self.fields or {self.into or self.column: "$"}).items()
            }

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if self.into and self.fields:
            raise OptionError(
                "into", tr('Give "into" or "fields", not both.', "“into”和“fields”只能用一个。")
            )
        self.json_path()
        return inputs[0].plus(*self._paths)

    def records(self, value: Any) -> Sequence[Record]:
        return [{name: path.get(value) for name, path in self._paths.items()}]

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        return self.spread(rows, rows, list(self._paths))
