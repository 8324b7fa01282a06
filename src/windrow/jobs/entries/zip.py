import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from windrow.flow.workspace import put_in_place
from windrow.jobs.context import JobContext
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers, powers_of
from windrow.tables.values.local_time import from_timestamp


class Zip(OnFiles):
    about = About(
        label=Text("Pack into a zip file", "压缩文件"),
        help=Text(
            "Packs a file, or a folder's files, into a zip file.", "把文件或文件夹中的文件压缩为 zip 文件。"
        ),
        main="path",
        example=JobExample(
            "- zip: {path: out, to: out.zip}\n- unzip: {path: out.zip, to: copy}",
            files={"out/a.csv": "1"},
            files_after={"copy/a.csv": "1"},
        ),
    )

    to: str = option("The zip file.", "压缩文件", "要生成的 zip 文件。", pattern=r"\S")
    existing: Literal["fail", "keep", "replace"] = option(
        "What to do if the zip file exists.",
        "已存在时",
        "zip 文件已存在时：失败、保留或覆盖。",
        default="fail",
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return powers_of("path", [options.get("path"), options.get("to")])

    def run(self, job: JobContext) -> EntryOutcome:
        source, target = job.path(self.path), job.path(self.to)
        if target.exists() and self.existing != "replace":
            return EntryOutcome.success_if(
                self.existing == "keep", tr(f"{target} exists already.", f"{target} 已存在。")
            )
        if not source.exists():
            return EntryOutcome("failed", self.missing_message(job))
        files, draft = (
            [file for file in self.files(job) if file != target],
            target.with_name(f".{target.name}.partial"),
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in files:
                _add(archive, file, file.relative_to(source if source.is_dir() else source.parent))
        put_in_place(draft, target)
        return EntryOutcome()


def _add(archive: zipfile.ZipFile, file: Path, name: Path) -> None:
    """With the nearest date that a zip file holds. On Windows, `archive.write` fails on any before 1970."""
    status = file.stat()
    modified = from_timestamp(status.st_mtime).timetuple()[:6]
    entry = zipfile.ZipInfo(name.as_posix(), min(max(modified, (1980, 1, 1, 0, 0, 0)), (2107, 1, 1, 0, 0, 0)))
    entry.compress_type, entry.file_size = archive.compression, status.st_size
    entry.external_attr = status.st_mode << 16
    with file.open("rb") as content, archive.open(entry, "w") as packed:
        shutil.copyfileobj(content, packed)
