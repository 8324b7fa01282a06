import shutil
import zipfile
from collections.abc import Mapping
from typing import Any

from windrow.errors import WindrowError
from windrow.jobs.context import JobContext
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers, powers_of
from windrow.tables.files.moving import Existing
from windrow.tables.files.paths import unreadable


class Unzip(OnFiles):
    about = About(
        label=Text("Unpack zip files", "解压文件"),
        help=Text("Unpacks a zip file, or those in a folder.", "解压 zip 文件，或文件夹中的各个 zip 文件。"),
        main="path",
        example=JobExample(
            "- zip: {path: a.csv, to: inbox/data.zip}\n- unzip: {path: inbox, matches: '.*[.]zip', to: data}",
            files={"a.csv": "1"},
            files_after={"data/a.csv": "1"},
        ),
    )

    to: str = option("The folder to unpack into.", "目标文件夹", "解压到的文件夹。", pattern=r"\S")
    existing: Existing = option(
        "What to do if a file exists.", "已存在时", "文件已存在时：失败、保留或覆盖。", default="fail"
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return powers_of("path", [options.get("path"), options.get("to")])

    def run(self, job: JobContext) -> EntryOutcome:
        target = job.path(self.to)
        if not job.path(self.path).exists():
            return EntryOutcome("failed", self.missing_message(job))
        target.mkdir(parents=True, exist_ok=True)
        for file in self.files(job):
            try:
                # Names that are not marked as UTF-8 come from Chinese Windows more often than from DOS.
                with zipfile.ZipFile(file, metadata_encoding="gb18030") as archive:
                    if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(target).free:
                        raise unreadable(
                            file, tr("it unpacks to more than the disk holds.", "解压后超出磁盘空间。")
                        )
                    taken = [each for each in archive.namelist() if (target / each).is_file()]
                    if taken and self.existing == "fail":
                        raise WindrowError(
                            tr(f"{target / taken[0]} exists already.", f"{target / taken[0]} 已存在。")
                        )
                    skipped = taken if self.existing == "keep" else ()
                    archive.extractall(target, [each for each in archive.namelist() if each not in skipped])
            except (zipfile.BadZipFile, UnicodeDecodeError, RuntimeError) as error:
                raise unreadable(file, error) from None
        return EntryOutcome()
