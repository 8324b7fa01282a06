from collections.abc import Mapping
from typing import Any, Literal

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers, powers_of
from windrow.steps.sources._files import Encoding


class Create(Entry):
    about = About(
        label=Text("Create a folder or file", "创建文件夹或文件"),
        help=Text("Makes a folder, or a file with some text.", "创建文件夹，或创建含指定文字的文件。"),
        main="path",
        example=JobExample("- create: {path: out/ready.txt, text: ok}", files_after={"out/ready.txt": "ok"}),
    )

    path: str = option("What to make.", "路径", "要创建的文件夹或文件。", pattern=r"\S")
    text: str | None = option(
        "The file's text. Without it, a folder is made.",
        "内容",
        "文件的内容。不填则创建文件夹。",
        default=None,
    )
    encoding: Encoding = option("The text's encoding.", "编码", "文字的编码。", default="utf-8")
    existing: Literal["fail", "keep", "replace", "append"] = option(
        "What to do if it exists.", "已存在时", "已存在时：失败、保留、覆盖或追加。", default="keep"
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers | None:
        # Its text may be a script or a flow that a later entry runs.
        return None if options.get("text") else powers_of("path", options.get("path"))

    def run(self, job: JobContext) -> EntryOutcome:
        path = job.path(self.path)
        if path.exists() and self.existing in ("fail", "keep"):
            return EntryOutcome.success_if(
                self.existing == "keep", tr(f"{path} exists already.", f"{path} 已存在。")
            )
        (path if self.text is None else path.parent).mkdir(parents=True, exist_ok=True)
        if self.text is not None:
            data = self.text.encode(self.encoding)
            with path.open("ab" if self.existing == "append" else "wb") as file:
                file.write(data)
        return EntryOutcome()
