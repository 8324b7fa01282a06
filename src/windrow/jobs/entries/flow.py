from windrow.jobs.entries._running import RunsFile
from windrow.jobs.entry import JobExample
from windrow.language import Text
from windrow.steps.base import About


class RunFlow(RunsFile):
    about = About(
        label=Text("Run a flow", "运行流程"),
        help=Text(
            "Runs a flow, with a history of its own. If that flow is already running, it waits.",
            "运行一个流程，该流程保留自己的运行历史。若它正在运行，则先等待。",
        ),
        main="file",
        example=JobExample(
            "- flow: {file: shops.yaml, params: {city: Jinan}, sets: found}\n- log: ${found}",
            files={"shops.yaml": "windrow: 1\nparams: {city: }\nsteps:\n  - rows: [{found: 'in ${city}'}]\n"},
            messages=["in Jinan"],
        ),
    )
