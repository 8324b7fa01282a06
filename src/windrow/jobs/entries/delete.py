from collections.abc import Mapping
from pathlib import Path
from typing import Any

from windrow.errors import WindrowError
from windrow.flow.held_files import delete, delete_folder
from windrow.jobs.context import JobContext
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers


class Delete(OnFiles):
    about = About(
        label=Text("Delete files", "删除文件"),
        help=Text(
            "Deletes a file, files in a folder, or a whole folder.",
            "删除文件、文件夹中的文件，或整个文件夹。",
        ),
        main="path",
        example=JobExample(
            "- delete: {path: out, matches: '.*[.]tmp'}",
            files={"out/a.tmp": "1", "out/b.csv": "2"},
            files_after={"out/a.tmp": None, "out/b.csv": "2"},
        ),
    )

    folder: bool = option(
        "Delete the folder itself, with all in it.", "整个文件夹", "删除文件夹及其全部内容。", default=False
    )
    required: bool = option("Fail if it does not exist.", "必须存在", "不存在则失败。", default=False)

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        path, matches = options.get("path"), None if options.get("folder") else options.get("matches")
        yield "removal", f"{path} ({matches})" if matches else str(path)

    def run(self, job: JobContext) -> EntryOutcome:
        path = job.path(self.path)
        if not path.exists():
            return EntryOutcome.success_if(not self.required, self.missing_message(job))
        # An empty variable turns "${folder}/" into the root, and "./${name}" into the job's own folder.
        kept = (job.path(".").resolve(), job.workspace.folder, Path.home())
        if path.is_dir() and not self.matches and any(each.is_relative_to(path.resolve()) for each in kept):
            raise WindrowError(
                tr(
                    f"{path} holds this job or your home, so it is not emptied.",
                    f"{path} 包含本作业或主目录，不予清空。",
                )
            )
        if self.folder:
            delete_folder(path)
        elif path.is_dir() and not self.matches:
            raise WindrowError(
                tr(
                    f'{path} is a folder. Set "matches" or "folder".',
                    f"{path} 是文件夹。请设置“matches”或“folder”。",
                )
            )
        for file in self.files(job):
            delete(file)
        return EntryOutcome()
