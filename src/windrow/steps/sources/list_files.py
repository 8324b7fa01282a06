from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.template import Template
from windrow.language import Text
from windrow.steps.base import About, Example, Source
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.tables.files import paths

_BATCH = 5_000


class ListFiles(Source):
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

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(("path", "name", "size", *["modified"] * self.modified))

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        return {paths.shown(site.folder, file): paths.version(file) for file in self._files(site)}

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        files, path = self._files(context), self.path.render()
        if not files:
            if not (paths.is_pattern(path) or context.path(path).is_dir()):
                raise WindrowError(paths.missing(context.folder, path))
            context.warn(paths.missing(context.folder, path))
        for start in range(cursor or 0, len(files), _BATCH):
            batch = {file: file.stat() for file in files[start : start + _BATCH]}
            rows = pl.DataFrame(
                {
                    "path": [paths.shown(context.folder, file) for file in batch],
                    "name": [file.name for file in batch],
                    "size": [status.st_size for status in batch.values()],
                    "modified": [datetime.fromtimestamp(int(status.st_mtime)) for status in batch.values()],
                }
            )
            yield Chunk(rows if self.modified else rows.drop("modified"), start + _BATCH)

    def _files(self, site: Site) -> list[Path]:
        return [] if self.path.columns else paths.find(site.folder, self.path.render())
