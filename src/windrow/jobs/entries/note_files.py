from windrow.jobs.context import JobContext
from windrow.jobs.entries._files import OnFiles
from windrow.jobs.entry import EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import option


class NoteFiles(OnFiles):
    about = About(
        label=Text("Note files", "记下文件"),
        help=Text(
            "Adds the full paths of files to a variable, one on each line, for the calling jobs too.",
            "把文件的完整路径加入一个变量，每行一个。调用本作业的各作业也能读到。",
        ),
        main="path",
        example=JobExample(
            "- note_files: {path: a.csv, sets: found}\n"
            "- test: \"'${found}' like '%a.csv'\"\n- log: It is noted.",
            files={"a.csv": "1"},
            messages=["It is noted."],
        ),
        for_imports=True,
    )

    sets: str = option("The variable.", "变量", "变量的名称。")

    def run(self, job: JobContext) -> EntryOutcome:
        paths = [
            *job.variables.get(self.sets, "").splitlines(),
            *(str(each.resolve()) for each in self.files(job)),
        ]
        noted = {self.sets: "\n".join(dict.fromkeys(paths))}
        job.handover.set_variables(noted)
        return EntryOutcome(variables=noted)
