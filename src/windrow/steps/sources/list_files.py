import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import polars as pl

from windrow.errors import OptionError, WindrowError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Source
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.tables.files import paths
from windrow.tables.values.local_time import from_timestamp

_BATCH = 5_000
Fact = Literal["path", "name", "size", "modified", "full_path", "folder", "extension", "kind", "uri"]
_FACTS: dict[str, Callable[[Path], Any]] = {
    "name": lambda file: file.name,
    "size": lambda file: file.stat().st_size,
    "modified": lambda file: from_timestamp(int(file.stat().st_mtime)).replace(tzinfo=None),
    "full_path": lambda file: str(file.absolute()),
    "folder": lambda file: str(file.absolute().parent),
    "extension": lambda file: file.suffix[1:],
    "kind": lambda file: "folder" if file.is_dir() else "file",
    "uri": lambda file: file.absolute().as_uri(),
}


class ListFiles(Source, Predictable):
    about = About(
        label=Text("List files", "列出文件"),
        help=Text(
            "Yields a row per file: its path, its name and its size in bytes.",
            "每个文件生成一行：路径（path）、文件名（name）和字节数（size）。",
        ),
        main="path",
        example=Example(
            "list_files: 'notes/*.txt'",
            before=None,
            after=[
                {"path": "notes/2.txt", "name": "2.txt", "size": 3},
                {"path": "notes/10.txt", "name": "10.txt", "size": 6},
            ],
            files={"notes/10.txt": "小满", "notes/2.txt": "春"},
        ),
    )

    path: Template = option(
        "A folder, or a pattern such as data/*.xlsx; ** takes in subfolders.",
        "路径",
        "文件夹，或 data/*.xlsx 这样的通配符；** 表示包括子文件夹。",
    )
    modified: bool = option(
        'Adds the column "modified", the local time of the last change.',
        "修改时间",
        "增加 modified 列，即最后修改的本地时间。",
        default=False,
    )
    columns: dict[Name, Fact] | None = option(
        "Columns instead: each name with path, name, size, modified, full_path, folder, extension, kind "
        "or uri.",
        "输出列",
        "改为输出这些列，各对应 path、name、size、modified、full_path、folder、extension、kind 或 uri。",
        default=None,
        for_imports=True,
    )
    matches: str | None = option(
        "A regular expression that the whole name must match.",
        "名称匹配",
        "文件名须完整匹配的正则表达式。",
        default=None,
    )
    excludes: str | None = option(
        "A regular expression for whole names to leave out.",
        "排除的名称",
        "完整匹配它的文件名将被排除。",
        default=None,
    )
    kind: Literal["files", "folders", "both"] = option(
        "What to list.", "种类", "列出文件、文件夹或两者。", default="files", for_imports=True
    )
    optional: bool = option(
        "A path that does not exist gives no rows, instead of an error.",
        "可以不存在",
        "路径不存在时不报错，只是没有行。",
        default=False,
        for_imports=True,
    )

    @property
    def _columns(self) -> Mapping[str, str]:
        return self.columns or {
            name: name for name in ("path", "name", "size", *["modified"] * self.modified)
        }

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        for name, pattern in (("matches", self.matches), ("excludes", self.excludes)):
            try:
                re.compile(pattern or "")
            except re.error as error:
                raise OptionError(
                    name, tr(f"The pattern is wrong: {error}", f"正则表达式有误：{error}")
                ) from None
        return Columns(tuple(self._columns))

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        return {paths.shown(site.folder, file): paths.version(file) for file in self._files(site)}

    def traces_files(self) -> bool:
        return True

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        files, path = self._files(context), self.path.render()
        if not files:
            if not (self.optional or paths.is_pattern(path) or context.path(path).is_dir()):
                raise WindrowError(paths.missing(context.folder, path))
            context.warn(paths.missing(context.folder, path))
        facts = _FACTS | {"path": lambda file: paths.shown(context.folder, file)}
        for start in range(cursor or 0, len(files), _BATCH):
            batch = files[start : start + _BATCH]
            rows = pl.DataFrame({name: list(map(facts[fact], batch)) for name, fact in self._columns.items()})
            yield Chunk(context.trace(rows, batch), start + _BATCH)

    def _files(self, site: Site) -> list[Path]:
        found = [] if self.path.columns else paths.find(site.folder, self.path.render(), self.kind)
        return [
            file
            for file in found
            if (not self.matches or re.fullmatch(self.matches, file.name))
            and not (self.excludes and re.fullmatch(self.excludes, file.name))
        ]
