from collections.abc import Iterator, Mapping
from datetime import date
from itertools import compress, takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import Field

from windrow.errors import MissingFile, OptionError, WindrowError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Source
from windrow.steps.options import Columns, Name, OneOrMore, option
from windrow.steps.runtime import Chunk, Context, Outcome, Site
from windrow.steps.sources._files import Encoding
from windrow.steps.values.mask import Conversion, Spelt
from windrow.tables.files import paths
from windrow.tables.files.positional import TextLayout, sheet_rows
from windrow.tables.files.reading import explained
from windrow.tables.files.table import NUMBER, bad_encoding
from windrow.tables.frames import CAUSE
from windrow.tables.values.masking import Masking

Count = Annotated[int, Field(ge=0)]


class ReadCells(Source, Predictable):
    about = About(
        label=Text("Read by position", "按位置读取"),
        help=Text(
            "Reads text files or sheets in a layout that you state, and names the columns by position. "
            "It guesses nothing; read_file does.",
            "按指定的布局读取文本文件或工作表，并按位置给列命名。不做任何猜测；需要自动识别请用 read_file。",
        ),
        example=Example(
            "read_cells: {path: staff.txt, columns: [code, city], skip: 1, spans: [[0, 3], [3, 2]]}",
            before=None,
            after=[{"code": "001", "city": "青州"}],
            files={"staff.txt": "2024\n001青州\n"},
        ),
        for_imports=True,
    )

    path: Template = option(
        "A file, or a pattern such as data/*.txt. Text may be packed with zip or gzip.",
        "路径",
        "文件，或 data/*.txt 这样的通配符。文本可以是 zip 或 gzip 压缩的。",
    )
    columns: OneOrMore[Name] = option(
        "Names for the first cells of each row.", "列名", "依次给每行开头的各单元格命名。"
    )
    format: Literal["text", "excel"] = option("The kind of file.", "格式", "文件的种类。", default="text")
    skip: Count = option("Lines to leave out at the top.", "跳过的行数", "开头要略去的行数。", default=0)
    footer: Count = option(
        "Lines of text to leave out at the end.", "表尾行数", "文本末尾要略去的行数。", default=0
    )
    blank_rows: Literal["skip", "keep", "stop"] = option(
        "What an empty row does. stop ends a sheet.",
        "空行",
        "空行：跳过、保留，或（工作表）到此为止。",
        default="skip",
    )
    encoding: Encoding | None = option("Detected by default.", "编码", "默认自动识别。", default=None)
    separator: str = option(
        'What stands between cells. With "", a line is one cell.',
        "分隔符",
        "单元格之间的分隔符。为空则整行是一格。",
        default=",",
    )
    quote: str = option(
        "What encloses a cell, if anything.", "引号", "包围单元格的字符，可为空。", default='"', max_length=1
    )
    escape: str = option(
        "What makes a quote or separator plain text.",
        "转义符",
        "使引号或分隔符成为普通文字的字符。",
        default="",
        max_length=1,
    )
    spans: list[tuple[Count, Count]] | None = option(
        "For fixed widths: each column's start, from 0, and length.",
        "固定宽度",
        "用于定宽文本：每列的起点（从 0 数起）和长度。",
        default=None,
    )
    only: str | None = option(
        "Read only the lines in which this regular expression is found.",
        "筛选行",
        "只读取能找到该正则表达式的行。",
        default=None,
    )
    sheet: str | None = option(
        "The sheet. By default, all.", "工作表", "要读取的工作表。默认读取全部。", default=None
    )
    regex: bool = option(
        'Read "sheet" as a regular expression.', "正则表达式", "把“sheet”当作正则表达式。", default=False
    )
    skip_columns: Count = option(
        "Columns to leave out at a sheet's left.", "跳过的列数", "工作表左侧要略去的列数。", default=0
    )
    types: dict[Name, Spelt] = option(
        "For sheets, whose cells differ in type: conversions as in the mask step. Other columns are text.",
        "列的类型",
        "用于工作表（各单元格类型不一）：写法同 mask 步骤。其余的列为文本。",
        default={},
    )
    file_column: Name | None = option(
        "A column for the file's full path.", "文件列", "存放文件完整路径的列。", default=None
    )
    sheet_column: Name | None = option(
        "A column for the sheet's name.", "工作表名列", "存放工作表名的列。", default=None
    )
    row_column: Name | None = option(
        "A column for the row's number: in a sheet as Excel shows it, in text from 1.",
        "行号列",
        "存放行号的列：工作表中与 Excel 一致，文本中从 1 数起。",
        default=None,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if not self.path.columns and not self._files(site):
            raise MissingFile(self.path.render(), paths.missing(site.folder, self.path.render()))
        if len(set(self.columns)) < len(self.columns) or len(self.spans or self.columns) != len(self.columns):
            raise OptionError(
                "columns",
                tr("Each column needs a name of its own, and one span.", "每一列须有各自的列名和一个宽度。"),
            )
        return Columns((*self.columns, *filter(None, (self.file_column, self.sheet_column, self.row_column))))

    def input_files(self, site: Site) -> list[Path]:
        return self._files(site)

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        return {paths.shown(site.folder, file): paths.version(file) for file in self._files(site)}

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        if not (files := self._files(context)):
            raise WindrowError(paths.missing(context.folder, self.path.render()))
        first, done = cursor or (0, 0)
        for index, file in enumerate(files[first:], first):
            with explained(file):
                try:
                    for number, (sheet, rows, failed) in enumerate(self._batches(file), 1):
                        if sheet is None and self._is_unsplit(rows):
                            context.warn(
                                tr(
                                    f'{file.name}: only the first column has values. Is "separator" right?',
                                    f"{file.name}：只有第一列有值。请检查“separator”是否正确。",
                                )
                            )
                        if index > first or number > done:
                            yield Chunk(self._labelled(rows, file, sheet), [index, number], failed)
                except UnicodeDecodeError:
                    raise paths.unreadable(file, bad_encoding()) from None

    def _is_unsplit(self, rows: pl.DataFrame) -> bool:
        return bool(rows.height and self.columns[1:]) and not any(
            rows[name].count() for name in self.columns[1:]
        )

    def _files(self, site: Site) -> list[Path]:
        return [] if self.path.columns else paths.find(site.folder, self.path.render())

    def _batches(self, file: Path) -> Iterator[tuple[str | None, pl.DataFrame, pl.DataFrame | None]]:
        if self.format == "text":
            marks = (self.encoding, self.separator, self.quote, self.escape, self.spans)
            layout = TextLayout(
                self.columns, *marks, self.skip, self.footer, self.blank_rows == "keep", self.only
            )
            yield from ((None, rows, None) for rows in layout.batches(file))
            return
        for sheet, grid, unfit in sheet_rows(
            file, self.sheet, self.regex, self.skip, self.skip_columns, len(self.columns)
        ):
            rows = [[*row, number] for number, row in enumerate(grid, self.skip + 1)]
            if self.blank_rows != "keep":
                used = [row.count(None) < len(self.columns) or row[-1] in unfit for row in rows]
                rows = list(compress(rows, takewhile(bool, used) if self.blank_rows == "stop" else used))
            yield sheet, *self._typed(rows, f"{file.name} [{sheet}]", unfit)

    def _typed(
        self, rows: list[list[Any]], place: str, unfit: dict[int, str]
    ) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        columns, skipped = [], set()
        faults = {
            at: tr(f"{place}: ", f"{place}：") + unfit[row[-1]]
            for at, row in enumerate(rows)
            if row[-1] in unfit
        }
        for index, name in enumerate(self.columns):
            conversion = self.types.get(name) or Conversion(to="text")
            masking, cells = conversion.masking(), [row[index] for row in rows]
            texts = conversion.prepared(
                pl.Series([c if type(c) is str else None for c in cells], dtype=pl.String)
            )
            values = masking.column(texts).to_list()
            for at, (cell, text) in enumerate(zip(cells, texts, strict=True)):
                if cell is not None and type(cell) is not str:
                    values[at] = _converted(masking, cell)
                if values[at] is not None or (text if type(cell) is str else cell) is None:
                    continue
                if conversion.otherwise == "skip":
                    skipped.add(at)
                elif conversion.otherwise == "fail":
                    faults[at] = tr(
                        f'{place}, row {rows[at][-1]}: "{cell}" in column "{name}" is no {masking.to}.',
                        f"{place} 第 {rows[at][-1]} 行：列“{name}”的“{cell}”无法转换为 {masking.to}。",
                    )
            columns.append(pl.Series(name, values, masking.dtype))
        table = pl.DataFrame([*columns, pl.Series(NUMBER, [row[-1] for row in rows], pl.Int64)])
        table = table.with_columns(pl.Series(CAUSE, map(faults.get, range(len(rows))), pl.String))
        table = table.filter(~pl.int_range(pl.len()).is_in(skipped)) if skipped else table
        outcome = Outcome.checked(table.drop(NUMBER, CAUSE), table)
        assert outcome.rows is not None
        return outcome.rows, outcome.failed

    def _labelled(self, rows: pl.DataFrame, file: Path, sheet: str | None) -> pl.DataFrame:
        labels = (
            (self.file_column, pl.lit(str(file.absolute()))),
            (self.sheet_column, pl.lit(sheet, pl.String)),
            (self.row_column, pl.col(NUMBER)),
        )
        return rows.with_columns(value.alias(name) for name, value in labels if name).drop(NUMBER)


def _converted(masking: Masking, cell: Any) -> Any:
    """None if it will not convert. A whole number is written without a fraction, as Excel shows it."""
    whole = isinstance(cell, float) and cell.is_integer()
    if (
        masking.to == "text"
        and masking.mask
        and isinstance(cell, date) == bool(set(masking.mask) & set("#0"))
    ):
        masking = Masking("text")  # the mask is for another kind of cell
    try:
        if masking.dtype == pl.Datetime and isinstance(cell, float):  # such as 20240305
            return masking.value(str(int(cell)))
        return masking.value(int(cell) if whole else cell)
    except (ValueError, TypeError, ArithmeticError):
        return None
