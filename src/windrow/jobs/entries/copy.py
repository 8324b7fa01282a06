from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers, powers_of
from windrow.tables.files.moving import Existing, transfer


class Copy(OnFiles):
    about = About(
        label=Text("Copy or move files", "复制或移动文件"),
        help=Text("Copies or moves a file, or a folder's files.", "复制或移动文件，或文件夹中的文件。"),
        main="path",
        example=JobExample(
            "- copy: {path: inbox, matches: '.*[.]csv', to: done, move: true}",
            files={"inbox/a.csv": "1", "inbox/b.txt": "2"},
            files_after={"done/a.csv": "1", "inbox/a.csv": None, "inbox/b.txt": "2"},
        ),
    )

    to: str = option("The folder that they go to.", "目标", "目标文件夹。", pattern=r"\S")
    to_file: bool = option(
        '"to" is the new file instead.', "目标是文件", "“to”是新文件的路径。", default=False
    )
    suffix: str = option(
        "Text to add to each new file's name.",
        "名称后缀",
        "加在每个新文件名之后的文字。",
        default="",
        for_imports=True,
    )
    before_extension: bool = option(
        "Add it before the extension.",
        "加在扩展名之前",
        "把后缀加在扩展名之前。",
        default=False,
        for_imports=True,
    )
    move: bool = option("Remove the originals.", "移动", "删除原文件。", default=False)
    existing: Existing = option(
        "If the new path is taken: fail, keep both as they are, or replace that file.",
        "目标已存在时",
        "新路径已存在时：失败（fail）、两者都不动（keep），或覆盖（replace）。",
        default="fail",
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        to, suffix = options.get("to"), options.get("suffix")
        yield from powers_of("path", [options.get("path"), f"{to} (*{suffix})" if suffix else to])
        yield from powers_of("removal", options.get("path") if options.get("move") else None)

    def run(self, job: JobContext) -> EntryOutcome:
        source, target = job.path(self.path), job.path(self.to)
        if not source.exists():
            return EntryOutcome("failed", self.missing_message(job))
        base = source if source.is_dir() else source.parent
        for file in self.files(job):
            place = target if self.to_file else target / file.relative_to(base)
            stem, extension = (place.stem, place.suffix) if self.before_extension else (place.name, "")
            transfer(file, place.parent / f"{stem}{self.suffix}{extension}", self.existing, move=self.move)
        return EntryOutcome()
