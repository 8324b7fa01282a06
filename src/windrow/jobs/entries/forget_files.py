from pathlib import Path

from windrow.jobs.context import JobContext
from windrow.jobs.entries._files import name_fits
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import option


class ForgetFiles(Entry):
    about = About(
        label=Text("Forget files", "去掉记下的文件"),
        help=Text(
            "Takes paths out of a variable that note_files has filled. The files stay.",
            "从 note_files 填写的变量中去掉一些路径。文件本身不受影响。",
        ),
        main="sets",
        example=JobExample(
            "- note_files: {path: a.csv, sets: found}\n- forget_files: {sets: found, matches: 'a.*'}\n"
            "- test: \"'${found}' = ''\"\n- log: It is forgotten.",
            files={"a.csv": "1"},
            messages=["It is forgotten."],
        ),
        for_imports=True,
    )

    sets: str = option("The variable.", "变量", "变量的名称。")
    matches: str = option(
        "Forget the files whose whole name fits this regular expression.",
        "名称匹配",
        "去掉名称完整匹配该正则表达式的文件。",
        default=".*",
    )
    excludes: str = option(
        "But keep those whose whole name fits this one.",
        "排除的名称",
        "但保留名称完整匹配它的文件。",
        default="",
    )

    def run(self, job: JobContext) -> EntryOutcome:
        paths = job.variables.get(self.sets, "").splitlines()
        kept = [path for path in paths if not name_fits(Path(path), self.matches, self.excludes)]
        job.handover.set_variables(noted := {self.sets: "\n".join(kept)})
        return EntryOutcome(variables=noted)
