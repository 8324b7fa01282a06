"""What the entries that handle files share."""

import re
from pathlib import Path

from windrow.errors import WindrowError
from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry
from windrow.language import tr
from windrow.steps.options import option


class OnFiles(Entry):
    path: str = option("A file or a folder.", "路径", "文件或文件夹。", pattern=r"\S")
    matches: str | None = option(
        "In a folder, take only the files whose whole name fits this regular expression.",
        "名称匹配",
        "在文件夹中，只取名称完整匹配该正则表达式的文件。",
        default=None,
    )
    excludes: str | None = option(
        "In a folder, leave out the files whose whole name fits this regular expression.",
        "排除的名称",
        "在文件夹中，排除名称完整匹配该正则表达式的文件。",
        default=None,
        for_imports=True,
    )
    subfolders: bool = option(
        "Take files in subfolders too.", "包括子文件夹", "也取子文件夹中的文件。", default=False
    )

    def files(self, job: JobContext) -> list[Path]:
        """The file at `path`, or those files in that folder that `matches` and `subfolders` choose."""
        path = job.path(self.path)
        if not path.is_dir():
            return [path] if path.exists() else []
        found = sorted(path.rglob("*") if self.subfolders else path.iterdir())
        matches = self.matches or "(?s).*"
        return [file for file in found if file.is_file() and name_fits(file, matches, self.excludes)]

    def missing_message(self, job: JobContext) -> str:
        return tr(f"{job.path(self.path)} does not exist.", f"{job.path(self.path)} 不存在。")


def name_fits(file: Path, matches: str, excludes: str | None) -> bool:
    """Whether its whole name fits the one pattern, and not the other. Raises WindrowError."""
    try:
        return bool(re.fullmatch(matches, file.name)) and not (excludes and re.fullmatch(excludes, file.name))
    except re.error as error:
        raise WindrowError(tr(f"The pattern is wrong: {error}", f"正则表达式有误：{error}")) from None
