from windrow.jobs.entries._running import RunsFile
from windrow.jobs.entry import JobExample
from windrow.language import Text
from windrow.steps.base import About


class RunJob(RunsFile):
    about = About(
        label=Text("Run a job", "运行作业"),
        help=Text(
            "Runs another job, with a history of its own. A job cannot run itself.",
            "运行另一个作业，该作业保留自己的运行历史。作业不能调用自身。",
        ),
        main="file",
        example=JobExample(
            "- job: {file: prepare.yaml, sets: city}\n- log: ${city}",
            files={"prepare.yaml": "windrow: 1\nentries:\n  - set: {city: Jinan}\n"},
            messages=["Jinan"],
        ),
    )
