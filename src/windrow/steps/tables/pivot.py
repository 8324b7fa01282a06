from collections.abc import Iterable, Iterator

import polars as pl

from windrow.errors import Refusal
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Column, Columns, OneOrMore, option
from windrow.steps.runtime import Context, Site
from windrow.steps.tables._names import expect
from windrow.steps.whole_table import TableStep
from windrow.tables.frames import CAUSE, HIDDEN, JSON, col, visible
from windrow.tables.keys import free_name, joint_key, key_of
from windrow.tables.operators import spill
from windrow.tables.operators.grouping import Function, Total, grouped
from windrow.tables.operators.spill import KEY, PLACE
from windrow.tables.operators.spool import Spool

_MOST_COLUMNS = 16_384  # as many as Excel holds
_NAME, _VALUE = f"{HIDDEN}name", f"{HIDDEN}value"


class Pivot(TableStep, Predictable):
    about = About(
        label=Text("Pivot", "长表转宽表"),
        help=Text("Turns the values of one column into columns.", "把一列中的各个取值变成新的列。"),
        example=Example(
            "pivot: {by: city, names: year, values: gdp}",
            before=[{"city": "苏州", "year": 2022, "gdp": 23}, {"city": "苏州", "year": 2023, "gdp": 24}],
            after=[{"city": "苏州", "2022": 23, "2023": 24}],
        ),
    )

    names: Column = option("The column that names the new columns.", "列名来源", "其取值将成为新列名的列。")
    values: Column = option("The column that fills them.", "取值来源", "用来填充新列的列。")
    by: OneOrMore[Column] | None = option(
        "The columns that make a row. By default, all the others.",
        "行依据",
        "用来确定一行的列。默认为其余所有列。",
        default=None,
    )
    total: Function | None = option(
        "How to combine values that meet in one cell. By default, different ones fail their row.",
        "汇总方式",
        "多个值落入同一单元格时如何汇总。默认情况下，值不同则该行失败。",
        default=None,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(open=True).plus(*self._by(inputs[0].names))

    def compute(self, tables: list[Spool], context: Context) -> Iterator[pl.DataFrame]:
        (table,) = tables
        expect(table, self.reads(0))
        by = self._by(visible(table.schema))
        name = key_of(self.names, table.schema).fill_null("")
        batches = spill.rereadable(table)
        headers = self._headers(batches, name, by)
        if not headers:
            return
        totals: dict[str, Total] = {_VALUE: (self.total or "only", self.values)}
        with spill.workbench(context.scratch) as bench:
            named = bench.spool(
                rows.select(*map(col, dict.fromkeys([*by, self.values])), name.alias(_NAME))
                for rows in batches
            )
            del batches
            # Polars panics on a single list of an extension type, so JSON travels as its text.
            is_json = (
                table.schema[self.values] == JSON and self.total in (None, "first", "last")
            ) or self.total == "list"
            value = col(_VALUE).ext.storage() if is_json else col(_VALUE)
            cells = (
                rows.with_columns(value, joint_key(by, table.schema).alias(KEY))
                for rows in grouped(named, [*by, _NAME], totals, bench)
            )
            lines = (_lines(part, by) for part in bench.by_key(cells))
            for rows in bench.ordered(lines, [PLACE]):
                for some in rows.iter_slices(spill.MEMORY // (32 * len(headers)) + 1):
                    yield _spread(some, headers, is_json)

    def _by(self, names: Iterable[str]) -> list[str]:
        return list(
            dict.fromkeys(self.by or (name for name in names if name not in (self.names, self.values)))
        )

    def _headers(self, batches: Iterable[pl.DataFrame], name: pl.Expr, by: list[str]) -> dict[str, str]:
        """Each value of `names` with its column's name, in order of first appearance."""
        found: dict[str, None] = {}
        for rows in batches:
            found |= dict.fromkeys(rows.select(name.unique(maintain_order=True)).to_series())
            if len(found) > _MOST_COLUMNS:
                raise Refusal(
                    tr(
                        f'"{self.names}" has more than {_MOST_COLUMNS:,} values, too many to become columns.',
                        f"“{self.names}”的取值超过 {_MOST_COLUMNS:,} 个，无法全部变成列。",
                    )
                )
        headers = {text: text for text in found}
        for text in found:
            if not text or text in by or text.startswith(HIDDEN):
                headers[text] = free_name(text.lstrip("_") or "(empty)", [*by, *headers.values()])
        return headers


def _lines(cells: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """A row per row of the result, with its cells in two lists."""
    first = [col(name).first() for name in (*by, PLACE)]
    return cells.sort(PLACE).group_by(KEY).agg(*first, col(CAUSE).first(ignore_nulls=True), _NAME, _VALUE)


def _spread(lines: pl.DataFrame, headers: dict[str, str], is_json: bool) -> pl.DataFrame:
    cells = lines.select(_NAME, _VALUE).with_row_index(PLACE).explode(_NAME, _VALUE)
    column = cells[_NAME].replace_strict(list(headers), range(len(headers)), return_dtype=pl.Int64)
    # All the new columns end to end: for each of their cells, which value goes there.
    grid = pl.repeat(None, lines.height * len(headers), dtype=pl.Int64, eager=True)
    grid = grid.scatter(column * lines.height + cells[PLACE], pl.int_range(cells.height, eager=True))
    values = cells[_VALUE].gather(grid)
    values = values.ext.to(JSON) if is_json else values
    spread = (
        values.slice(i * lines.height, lines.height).alias(name) for i, name in enumerate(headers.values())
    )
    return lines.drop(KEY, PLACE, _NAME, _VALUE).hstack(list(spread))
