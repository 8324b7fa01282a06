from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import Field

from windrow.errors import MissingFile, OptionError, WindrowError
from windrow.flow.processes import cores
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Sink, Source, Step
from windrow.steps.format_option import ReadableFormat
from windrow.steps.options import Columns, Name, OneOrMore, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.steps.sources._files import Encoding, Separator
from windrow.tables.files import archives, paths
from windrow.tables.files.reading import align, explained, tables
from windrow.tables.files.registry import Formats
from windrow.tables.files.table import NUMBER, SMALL_WORKBOOK_BYTES, Reading, Table, failed_rows
from windrow.tables.frames import FILE, FILE_ROW, visible

# Past this, or small workbooks, `check` leaves the columns open: finding them would cost as much as the run.
_CHECKED_FILES = 200
_NAMED_FILES = 10
_FILES_AHEAD = 2 * cores()
_Piece = tuple[pl.DataFrame, list[Any], pl.DataFrame | None]  # rows, the position after them, failed rows


class ReadFile(Source, Predictable):
    about = About(
        label=Text("Read files", "读取文件"),
        help=Text(
            "Reads CSV, Excel, PDF, Word, JSON, XML, Parquet or text. Several files and sheets become one "
            "table, matched by column name. Titles and footnotes are left out.",
            "读取 CSV、Excel、PDF、Word、JSON、XML、Parquet 或文本。"
            "多个文件和工作表按列名合成一张表，标题和脚注自动略去。",
        ),
        main="path",
        example=Example(
            "read_file: {path: 'sales/*.csv', file_column: file}",
            before=None,
            after=[
                {"code": "001", "city": "青州", "file": "2023.csv"},
                {"code": "002", "city": "云州", "file": "2024.csv"},
            ],
            files={"sales/2023.csv": "code,city\n001,青州\n", "sales/2024.csv": "city,code\n云州,002\n"},
        ),
    )

    path: Template = option(
        "A file, a folder, an archive, or a pattern such as data/*.xlsx; ** takes in subfolders.",
        "路径",
        "文件、文件夹、压缩包，或 data/*.xlsx 这样的通配符；** 表示包括子文件夹。",
    )
    format: ReadableFormat | None = option(
        'By default, what its content or extension says. "lines" gives a row per line, in the column "line"; '
        '"text" a row per file, in the column "text".',
        "格式",
        "默认按内容和扩展名判断。“lines”每行文字一行，列名为 line；“text”每个文件一行，列名为 text。",
        default=None,
    )
    encoding: Encoding | None = option(
        "Such as gbk. Detected by default.", "编码", "例如 gbk。默认自动识别。", default=None
    )
    separator: Separator | None = option(
        "What stands between the cells of a CSV. Detected by default.",
        "分隔符",
        "CSV 单元格之间的分隔符。默认自动识别。",
        default=None,
    )
    header: OneOrMore[Annotated[int, Field(ge=0)]] | None = option(
        "The header's row as Excel numbers it, or its first and last, as in [3, 4]; 0 if there is none. "
        "Detected by default.",
        "表头行",
        "表头所在的行号（与 Excel 一致），多行表头写作 [3, 4]；没有表头写 0。默认自动识别。",
        default=None,
    )
    footer: int | None = option(
        "How many rows to leave out at the end, empty ones not counted. By default, the footnotes.",
        "表尾行数",
        "末尾要略去的行数，不计空行。默认略去脚注。",
        default=None,
        ge=0,
        le=100,
    )
    sheet: OneOrMore[str] | None = option(
        'The sheets to read, by name or pattern; "*" is all. By default, the first.',
        "工作表",
        "要读取的工作表名称或通配符，“*”表示全部。默认读取第一张。",
        default=None,
    )
    records: str | None = option(
        "Where the rows are: a path in JSON, such as data.list, or an element's name in XML. "
        "Detected by default.",
        "记录位置",
        "各行所在的位置：JSON 中的路径（如 data.list），或 XML 的元素名。默认自动识别。",
        default=None,
    )
    file_column: Name | None = option(
        "A column to add, with the file's name.", "文件名列", "新增一列，存放文件名。", default=None
    )
    sheet_column: Name | None = option(
        "A column to add, with the sheet's name.", "工作表名列", "新增一列，存放工作表名。", default=None
    )
    row_column: Name | None = option(
        "A column to add, with the row's number in its file or sheet.",
        "行号列",
        "新增一列，存放该行在文件或工作表中的行号。",
        default=None,
    )
    optional: bool | None = option(
        "No file in the folder gives no rows, instead of an error. By default it does if a later step moves "
        "or deletes files.",
        "可以没有文件",
        "文件夹中没有文件时不报错，只是没有行。后面有步骤移动或删除文件时，默认如此。",
        default=None,
    )

    keep_empty: bool = option(
        "With a path from a column: a row that names no file, or whose file has no rows, stays with nulls. "
        "A file's column whose name the row has already then ends in _2.",
        "保留没有内容的行",
        "路径来自某一列时：没有文件或文件中没有数据的行也保留，新增的列为空值。"
        "此时文件中与该行重名的列会加上 _2。",
        default=False,
    )

    def keeps_empty_rows(self) -> bool:
        return self.keep_empty

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        files = [] if self.path.columns else self._files(site)
        if not (files or self.path.columns or self._may_be_empty(site)):
            raise MissingFile(self.path.render(), paths.missing(site.folder, self.path.render()))
        formats = Formats()
        costly = (file for file in files if (its := formats.of(file, self.format)) and its.costly_columns)
        if (
            not 0 < len(files) <= _CHECKED_FILES
            or any(self._begins(file, formats) for file in files)
            or sum(file.stat().st_size for file in costly) > SMALL_WORKBOOK_BYTES
        ):
            return Columns(self._added, open=True)
        known: list[str] = []
        open, reading = False, self._reading_among(files, site)
        try:
            for file in files:
                with explained(file):
                    if formats.unpacks(file, self.format):
                        open = True
                        continue
                    for table in tables(file, formats.to_read(file, self.format, self.encoding), reading):
                        names, more = table.columns()
                        self._refuse_clash(names, file)
                        align(names, known)
                        open = open or more
        except WindrowError as error:
            raise OptionError(getattr(error, "option", "path"), str(error)) from error
        return Columns((*known, *self._added), open or not known)

    def input_files(self, site: Site) -> list[Path]:
        return self._files(site)

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        files = [] if self.path.columns else self._files(site)
        return {paths.shown(site.folder, file): paths.version(file) for file in files}

    def traces_files(self) -> bool:
        return True

    def defaults_among(self, before: Sequence[Step], after: Sequence[Step]) -> dict[str, Any]:
        empties = any(isinstance(each, Sink) and each.removes_input() for each in after)
        return {"optional": True} if empties and self.optional is None and not self.path.columns else {}

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        files = self._files(context)
        if not files:
            missing = paths.missing(context.folder, self.path.render())
            if not self._may_be_empty(context):
                raise WindrowError(missing)
            context.warn(missing)
        reading = self._reading_among(files, context)
        reading = replace(reading, sample=context.preview, warn=context.warn, count=context.count)
        *start, known = cursor or (0, 0, None, [])
        known = list(known)
        for rows, after, failed in self._rows(files, context.folder, start, known, reading, context):
            yield Chunk(rows, [*after, list(known)], failed)

    def _rows(
        self, files: list[Path], root: Path, start: Any, known: list[str], reading: Reading, context: Context
    ) -> Iterator[_Piece]:
        """Messages name files from `root` on. In an archive, the position is that among its own files."""
        first_file, first_table, position = start or (0, 0, None)
        formats = Formats()
        for file_index, file in enumerate(files[first_file:], first_file):
            with explained(file):
                self._begin(files[file_index : file_index + _FILES_AHEAD], formats)
                if formats.unpacks(file, self.format):
                    with archives.unpacked(file, context.scratch) as folder:
                        members = archives.without_copies(self._members(folder, context), files, reading)
                        for rows, at, failed in self._rows(
                            members,
                            folder.parent,
                            position,
                            known,
                            replace(reading, among_others=True, text_tables=True),
                            replace(context, trace=_tracing_to(file, context)),
                        ):
                            yield rows, [file_index, 0, at], failed
                    first_table, position = 0, None
                    continue
                if not file.stat().st_size:
                    context.warn(tr(f"{file.name} is empty.", f"{file.name} 是空文件。"))
                found = tables(file, formats.to_read(file, self.format, self.encoding), reading)
                for table_index, table in enumerate(found[first_table:], first_table):
                    place = paths.shown(root, file) + (f" [{table.sheet}]" if table.sheet else "")
                    for batch in table.batches(position):
                        names = visible(batch.rows.columns)
                        self._refuse_clash(names, file)
                        rows = context.trace(batch.rows, file).rename(align(names, known))
                        failed = failed_rows(batch.faults, place)
                        yield (
                            self._labelled(rows, table, place),
                            [file_index, table_index, batch.position],
                            None if failed is None else context.trace(failed, file),
                        )
                    position = None
            first_table = 0

    def prepare(self, site: Site) -> None:
        self._begin(self._files(site)[:_FILES_AHEAD], Formats())

    def _begin(self, files: list[Path], formats: Formats) -> None:
        for file in files:
            if begin := self._begins(file, formats):
                with suppress(OSError):
                    begin(file)

    def _begins(self, file: Path, formats: Formats) -> Callable[[Path], None] | None:
        """What starts workers on a file, if it is a document."""
        with suppress(OSError, WindrowError):  # it is told when the file's turn comes
            format = formats.of(file, self.format)
            if format is None or self.format == "text":
                format = formats.to_read(file, self.format, self.encoding)
            return format.begin if format else None
        return None

    @property
    def _reading(self) -> Reading:
        return Reading(self.encoding, self.separator, self.header, self.footer, self.sheet, self.records)

    def _reading_among(self, files: list[Path], site: Site) -> Reading:
        """A folder of nothing but text is read as lines."""
        in_folder = site.path(self._split(site)[0]).is_dir()
        beside_tables = in_folder and any(map(Formats().of, files))
        return replace(self._reading, among_others=in_folder, text_tables=beside_tables)

    @property
    def _added(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.file_column, self.sheet_column, self.row_column)))

    def _files(self, site: Site) -> list[Path]:
        path = self._split(site)[0]
        files = paths.find(site.folder, path) if path.strip() else []
        if site.path(path).is_dir() and not self.format:
            return Formats().readable_among(files, self._reading)
        return files

    def _may_be_empty(self, site: Site) -> bool:
        """A folder that is not there is more likely a slip than an empty inbox."""
        return bool(self.optional) and paths.fixed_folder(site.folder, self._split(site)[0]).is_dir()

    def _split(self, site: Site) -> tuple[str, str | None]:
        """The path, and what is wanted in the archives that it names."""
        path = self.path.render()
        archive, inside = archives.split_path(path)
        return (archive, inside) if inside and not site.path(archive).is_dir() else (path, None)

    def _members(self, folder: Path, context: Context) -> list[Path]:
        inside = self._split(context)[1]
        files = paths.find(folder, inside or "**/*")
        if not files:
            raise WindrowError(paths.missing(folder, inside or "*"))
        is_named = inside and not (folder / inside).is_dir()
        wanted = files if is_named or self.format else Formats().readable_among(files, self._reading, True)
        if others := [paths.shown(folder, file) for file in sorted(set(files) - set(wanted))]:
            context.count(archives.OTHER_FILES, len(others))
            names = ", ".join(others[:_NAMED_FILES]) + "…" * (len(others) > _NAMED_FILES)
            context.warn(
                tr(
                    f"{folder.name}: left out, as no tables: {names}. To read one, add its name to the path.",
                    f"{folder.name}：以下文件不是表格，已略去：{names}。如需读取，请把文件名接在路径后面。",
                )
            )
        return wanted

    def _labelled(self, rows: pl.DataFrame, table: Table, place: str) -> pl.DataFrame:
        labels = (
            (self.file_column, pl.lit(table.path.name)),
            (self.sheet_column, pl.lit(table.sheet, pl.String)),
            (self.row_column, pl.col(NUMBER)),
            (FILE, pl.lit(place, pl.Categorical)),
            (FILE_ROW, pl.col(NUMBER).cast(pl.Int64)),
        )
        return rows.with_columns(value.alias(name) for name, value in labels if name).drop(NUMBER)

    def _refuse_clash(self, names: list[str], file: Path) -> None:
        for key in ("file_column", "sheet_column", "row_column"):
            name = getattr(self, key)
            if name in names or self._added.count(name) > 1:
                raise OptionError(
                    key,
                    tr(
                        f'{file.name} already has a column "{name}". Give "{key}" another name.',
                        f"{file.name} 已有列“{name}”。请为“{key}”另取一个名字。",
                    ),
                )


def _tracing_to(archive: Path, context: Context) -> Callable[[pl.DataFrame, Any], pl.DataFrame]:
    return lambda rows, member: context.trace(rows, archive)
