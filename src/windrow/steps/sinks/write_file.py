from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Sink
from windrow.steps.format_option import WritableFormat
from windrow.steps.options import Column, Columns, OneOrMore, as_it_goes_option, option
from windrow.steps.runtime import Context, Site, Writer
from windrow.steps.sinks._file_replacers import Spooled, Streamed
from windrow.steps.sinks._file_writers import Output, Planned
from windrow.steps.sources._files import Encoding, Separator
from windrow.tables.files import write_excel
from windrow.tables.files.emptiness import has_rows
from windrow.tables.files.encoders import Csv
from windrow.tables.files.formats import Format, Writing
from windrow.tables.files.paths import made_from
from windrow.tables.files.reading import tables
from windrow.tables.files.registry import Formats
from windrow.tables.files.table import Reading
from windrow.tables.operators.spool import Spool


class WriteFile(Sink, Predictable):
    about = About(
        label=Text("Write a file", "写入文件"),
        help=Text(
            "Writes CSV, Excel, JSON, XML, Parquet or text. The old file is replaced only once the run "
            "is complete.",
            "写入 CSV、Excel、JSON、XML、Parquet 或文本。只有运行完整结束，才会替换原有文件。",
        ),
        main="path",
        example=Example(
            "write_file: companies.xlsx",
            before=[{"code": "001", "name": "青禾农业"}],
            after=[{"code": "001", "name": "青禾农业"}],
        ),
    )

    path: Template = option(
        "The file. With a column in it, as in out/{city}.csv, each value gets a file.",
        "路径",
        "要写入的文件。路径中引用列时（如 out/{city}.csv），每个取值各写一个文件。",
    )
    format: WritableFormat | None = option(
        'By default, what the extension says. "text" writes the values of one column, a line each.',
        "格式",
        "默认按扩展名判断。“text”把一列的值原样写出，每个值一行。",
        default=None,
    )
    column: OneOrMore[Column] | None = option(
        "The columns to write. By default, all.", "列", "要写入的列。默认全部写入。", default=None
    )
    append: bool = option(
        "Adds the rows to the end of the file instead of replacing it. For CSV, TSV, JSON Lines and text.",
        "追加",
        "把各行追加到文件末尾，而不是替换文件。适用于 CSV、TSV、JSON Lines 和文本。",
        default=False,
    )
    encoding: Encoding | None = option(
        "By default UTF-8; for CSV and TSV with the BOM that Excel needs, which utf-8 leaves out.",
        "编码",
        "默认为 UTF-8；CSV 和 TSV 带有 Excel 所需的 BOM，写明 utf-8 则不带。",
        default=None,
    )
    separator: Separator | None = option(
        "What stands between the cells of a CSV.", "分隔符", "CSV 单元格之间的分隔符。", default=None
    )
    escape_formulas: bool = option(
        "In CSV and TSV, puts ' before text that a spreadsheet would run as a formula.",
        "防止公式执行",
        "在 CSV 和 TSV 中，给会被电子表格当作公式的文字前面加上 '。",
        default=True,
    )
    header: bool = option(
        "In CSV and TSV, false leaves out the line of names.",
        "表头",
        "在 CSV 和 TSV 中，设为 false 则不写列名行。",
        default=True,
    )
    quote: bool = option(
        "In CSV and TSV, false writes every cell as it is, without quotes.",
        "加引号",
        "在 CSV 和 TSV 中，设为 false 则单元格一律原样写出，不加引号。",
        default=True,
        for_imports=True,
    )
    newline: Literal["lf", "crlf"] = option(
        "What ends a line of CSV, TSV or text.", "换行符", "CSV、TSV 和文本的换行符。", default="lf"
    )
    whole_path: bool = option(
        "A column in the path may name folders too. Only for values you trust.",
        "列可含文件夹",
        "路径中引用的列可以包含文件夹。只可用于可信的值。",
        default=False,
        for_imports=True,
    )
    sheet: str = option("The sheet's name in Excel.", "工作表", "Excel 工作表的名称。", default="Sheet1")
    as_it_goes: bool = as_it_goes_option()

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        for name, fault in self._faults(inputs[0], site).items():
            if fault:
                raise OptionError(name, str(fault))
        return inputs[0]

    def needs_end(self) -> bool:
        return not self.append

    def targets(self, site: Site) -> list[str]:
        return [str(site.path(self._spelled).resolve())]

    def is_empty(self, site: Site) -> bool:
        if self.whole_path and self.path.columns:
            return False  # its files may be anywhere
        target = site.path(self._spelled)
        encoder = self._format.encoder(Writing()) if self._format.encoder else None
        headed = self.header and isinstance(encoder, Csv)
        return not any(
            has_rows(each, headed=headed) for each in (made_from(target) if self.path.columns else [target])
        )

    def identifying_columns(self) -> list[str] | None:
        return self.reads(0) if self.column else None

    def waits_for_verdict(self) -> bool:
        return not self.as_it_goes

    def rehearse(self, context: Context) -> Writer:
        return self.start(context)

    def start(self, context: Context) -> Writer:
        format, writing = self._format, self._writing(context)
        encoder = format.encoder(writing) if format.encoder else None

        def render(file: BinaryIO, table: Spool) -> None:
            if encoder:
                file.write(encoder.bom)
                file.writelines(map(encoder.encode, encoder.document(list(table.schema), table)))
            elif format.write:
                format.write(file, table, writing)

        def read(path: Path) -> Iterator[pl.DataFrame]:
            for table in tables(path, format, Reading(self.encoding, self.separator)):
                yield from (batch.rows for batch in table.batches(None))

        columns = list(map(str, self.column)) if self.column else None
        output = Output(self.path, columns, encoder, render, format.check_width, self.whole_path, read)
        if encoder and self.append:
            from windrow.steps.sinks._file_appender import Appender

            return Appender(output, encoder, context)
        if context.dry:
            return Planned(output, context)
        if encoder and format.by_line and not self.path.columns:
            return Streamed(output, encoder, context)
        return Spooled(output, context)

    @property
    def _spelled(self) -> str:
        return self.path.render({name: f"{{{name}}}" for name in self.path.columns})

    @property
    def _format(self) -> Format:
        return Formats().to_write(Path(self._spelled), self.format)

    def _writing(self, context: Context) -> Writing:
        return Writing(
            encoding=self.encoding,
            separator=self.separator,
            newline="\r\n" if self.newline == "crlf" else "\n",
            header=self.header,
            quote=self.quote,
            escape_formulas=self.escape_formulas,
            sheet=self.sheet,
            warn=context.warn,
            count=context.count,
        )

    def _faults(self, columns: Columns, site: Site) -> dict[str, str | bool | None]:
        """By option, what is wrong with it, if anything."""
        target, format = site.path(self._spelled), self._format
        one_column = len(self.column) == 1 if self.column else len(columns.names) == 1 and not columns.open
        return {
            "path": target.is_dir()
            and tr(f"{target} is a folder. Add a file name.", f"{target} 是文件夹，请加上文件名。"),
            "format": format.path_fault(target)
            if format.writable
            else tr(
                f'The format "{format.name}" cannot be written. For a table, use .csv or .xlsx.',
                f"无法写入“{format.name}”格式。若要写表格，请使用 .csv 或 .xlsx 扩展名。",
            ),
            "column": format.one_column
            and not one_column
            and tr(
                'Plain text holds one column: name it with "column". For a table, use .csv or .xlsx.',
                "纯文本只能写一列：请用“column”指定。若要写表格，请使用 .csv 或 .xlsx 扩展名。",
            ),
            "append": self.append
            and not (format.encoder and format.by_line)
            and tr(
                "Rows can be appended to CSV, TSV, JSON Lines (.jsonl) and text only.",
                "只能向 CSV、TSV、JSON Lines（.jsonl）和文本文件追加。",
            ),
            "separator": len((self.separator or ",").encode()) != 1
            and tr("The separator must be one ASCII character.", "分隔符须是一个 ASCII 字符。"),
            "sheet": not write_excel.is_sheet_name(self.sheet)
            and tr(
                "A sheet's name has 1 to 31 characters, and none of [ ] : * ? / \\.",
                "工作表名称须为 1 到 31 个字符，且不能含有 [ ] : * ? / \\。",
            ),
        }
