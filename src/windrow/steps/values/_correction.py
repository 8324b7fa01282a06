import polars as pl

from windrow.errors import Refusal
from windrow.language import Text, tr
from windrow.steps.options import Column, Options, option
from windrow.steps.runtime import Notice
from windrow.tables.values.typed import cell_of
from windrow.tables.values.work import BadValue


class Correction(Options):
    column: Column = option("The cell's column.", "列", "单元格所在的列。")
    old: str = option("The wrong value. By default, none.", "原值", "有误的值。默认为空。", default="")
    new: str = option("The right value. By default, none.", "新值", "正确的值。默认为空。", default="")
    row: dict[Column, str] = option(
        "What other cells of its row hold. Without this, every cell with the old value is corrected.",
        "所在行",
        "同一行其他列的值。不填则修正所有等于原值的单元格。",
        default={},
    )

    def unused(self) -> Notice:
        place = ", ".join(f"{name} = {text}" for name, text in self.row.items())
        shown = f"{self.column}: {self.old} → {self.new}" + (f" ({place})" if place else "")
        return Notice.of(
            Text(f"not applied: {shown}", f"未生效：{shown}"),
            tr(
                f'No row that was read fits the correction "{shown}". If the data or an earlier step '
                "has changed, correct the cell again.",
                f"读到的行中没有一行符合修正“{shown}”，它没有生效。如果数据或前面的步骤变了，请重新修正。",
            ),
        )

    def cell(self, dtype: pl.DataType) -> pl.Series:
        try:
            return cell_of(self.new, dtype)
        except BadValue as fault:
            raise Refusal(
                tr(f'column "{self.column}": "{self.new}" {fault}', f"列“{self.column}”：“{self.new}”{fault}")
            ) from None
