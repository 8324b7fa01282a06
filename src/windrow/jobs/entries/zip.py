import zipfile
from typing import Literal

from windrow.flow.workspace import put_in_place
from windrow.jobs.context import Surroundings
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import Done
from windrow.language import Text, tr
from windrow.steps.options import option


class Zip(OnFiles):
    help = Text(
        "Packs a file, or a folder's files, into a zip file.", "把文件或文件夹中的文件压缩为 zip 文件。"
    )

    to: str = option("The zip file.", "压缩文件", "要生成的 zip 文件。", pattern=r"\S")
    existing: Literal["fail", "keep", "replace"] = option(
        "What to do if the zip file exists.",
        "已存在时",
        "zip 文件已存在时：失败、保留或覆盖。",
        default="fail",
    )

    def run(self, job: Surroundings) -> Done:
        source, target = job.path(self.path), job.path(self.to)
        if target.exists() and self.existing != "replace":
            return Done.check(self.existing == "keep", tr(f"{target} exists already.", f"{target} 已存在。"))
        if not source.exists():
            return Done("failed", self.missing(job))
        files, draft = (
            [file for file in self.files(job) if file != target],
            target.with_name(f".{target.name}.partial"),
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in files:
                archive.write(file, file.relative_to(source if source.is_dir() else source.parent))
        put_in_place(draft, target)
        return Done()
