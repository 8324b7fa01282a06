from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.sub_flow import SubFlow


class Call(SubFlow):
    about = About(
        label=Text("Sub-flow", "调用子流程"),
        help=Text(
            "Runs another flow, or a range of its steps, as a part of this one. "
            "The rows from above take the place of that flow's first source.",
            "把另一个流程或其中一段步骤作为本流程的一部分运行。上方的行会取代该流程开头的数据来源。",
        ),
        main="flow",
        example=Example(
            "call: {flow: tidy.yaml, columns: {name: text}}",
            files={"tidy.yaml": "windrow: 1\nsteps:\n  - rows: [{text: ' a sample '}]\n  - trim: text\n"},
            before=[{"name": " 青禾农业 "}],
            after=[{"name": "青禾农业"}],
        ),
    )
