"""The base of steps that read a column of JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from windrow.flow.json_paths import JsonPath
from windrow.language import tr
from windrow.steps.base import Predictable, Transform, cell_cause
from windrow.steps.options import Column, Name, option
from windrow.steps.powers import Powers
from windrow.steps.runtime import Outcome
from windrow.steps.values._bases import blame
from windrow.tables import frames, late_columns
from windrow.tables.frames import CAUSE, HIDDEN, JSON, ROW, col
from windrow.tables.values import nested
from windrow.tables.values.nested import FAULT, SOURCE, Record
from windrow.tables.values.text import present

_NEW = f"{HIDDEN}new_"


class JsonStep(Transform, Predictable):
    column: Column = option(
        "The column that holds JSON, JSONP, a JavaScript value or a page with one in a script.",
        "列",
        "内容为 JSON、JSONP、JavaScript 对象，或脚本中含有这类数据的网页的列。",
    )
    path: Name = option(
        "The part to use, such as $.data.items[0]. By default, all of it.",
        "路径",
        "要使用的部分，如 $.data.items[0]。默认为全部。",
        default="$",
    )
    marker: Name | None = option(
        "If the text holds several JSON values: the text just before the one to read.",
        "起始标记",
        "文字中有多段 JSON 时，所需那一段前面的文字。",
        default=None,
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return iter(())  # its "path" is no file

    def json_path(self) -> JsonPath:
        with blame("path"):
            return JsonPath(self.path)

    def records(self, value: Any) -> Sequence[Record]:
        """The new cells of each row to make from what the path found."""
        raise NotImplementedError

    def spread(
        self, rows: pl.DataFrame, base: pl.DataFrame, named: Sequence[str], keep_empty: bool = True
    ) -> Outcome:
        """Join the records to `base`, which is `rows` or some of its columns.

        The `named` columns are always made, and overwrite. A key from the data overwrites no value.
        """
        path, cell, dtype = self.json_path(), col(self.column), rows.schema[self.column]
        if dtype.is_nested():
            cell, dtype = frames.as_json(cell, dtype), JSON
        texts = rows.select(present(cell, dtype).alias(SOURCE)).to_series()

        def read(document: Any) -> Sequence[Record]:
            value = None if document is None else path.get(document)
            if value is None:
                return [{}]  # a null stays one row
            return self.records(value) or ([{}] if keep_empty else [])

        distinct = texts.unique(maintain_order=True)
        found = nested.records(distinct.to_list(), self.marker, read, None if named else set(base.columns))
        indexes = texts.replace_strict(distinct, pl.int_range(len(distinct), dtype=pl.UInt32, eager=True))
        made = dict.fromkeys([*named, *frames.visible(found.columns)])
        found = frames.conform(found, dict.fromkeys(made, pl.String()) | dict(found.schema))
        joined = base.with_columns(indexes.cast(pl.UInt32)).join(
            found.rename({name: _NEW + name for name in made}),
            on=SOURCE,
            maintain_order="left_right",
        )
        cells, faults = [], [col(FAULT)]
        for name in made:
            new = col(_NEW + name)
            if name in base.columns and name not in named:
                new, clash = _merged(name, joined.schema)
                faults.append(clash)
            cells.append(new.alias(name))
        bad = joined.select(ROW, pl.coalesce(faults).alias(FAULT)).drop_nulls().unique(ROW, keep="first")
        joined = joined.with_columns(cells).drop(SOURCE, FAULT, *(_NEW + name for name in made))
        if named:
            mark = late_columns.written([named], base.columns, text=True).item()
            joined = joined.with_columns(pl.lit(mark).alias(late_columns.WRITTEN))
        if bad.is_empty():
            return Outcome.kept(rows, joined)
        failed = rows.join(bad, on=ROW, maintain_order="left")
        failed = failed.with_columns(cell_cause(self.column, rows.schema, col(FAULT)).alias(CAUSE)).drop(
            FAULT
        )
        good = joined.join(bad, on=ROW, how="anti", maintain_order="left")
        kept = late_columns.names_in(good[late_columns.WRITTEN]).union(base.columns)
        return Outcome.kept(
            rows, good.select(col(name) for name in good.columns if name in kept or name not in made), failed
        )


def _merged(name: str, schema: frames.Schema) -> tuple[pl.Expr, pl.Expr]:
    """A column and the key of the same name as one, and a fault where the two differ."""
    sides = [(col(each), schema[each]) for each in (name, _NEW + name)]
    old, new = (frames.as_text(*side) for side in sides)
    message = tr(
        f'has the key "{name}", which is a column already. Set "prefix", or rename the column.',
        f"中的键“{name}”与已有的列同名。请设置“prefix”，或先给该列改名。",
    )
    merged = pl.coalesce(old, new)
    if JSON in (dtype for _, dtype in sides):
        merged = pl.coalesce(frames.as_json(*side).ext.storage() for side in sides).ext.to(JSON)
    return merged, pl.when(old != new).then(pl.lit(message))
