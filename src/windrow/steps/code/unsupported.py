from windrow.errors import WindrowError
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable
from windrow.steps.options import Columns, option
from windrow.steps.runtime import Site


class Unsupported(Predictable):
    about = About(
        label=Text("Not translated", "未能转换"),
        help=Text(
            "Stands for a step that an import could not translate. The flow does not run until it is "
            "replaced or disabled.",
            "代表导入时未能转换的步骤。替换或停用它之后，流程才能运行。",
        ),
        example=Example(
            "unsupported: {type: SSH, reason: It runs commands elsewhere., enabled: false}",
            before=[{"name": "青禾农业"}],
            after=[{"name": "青禾农业"}],
        ),
        for_imports=True,
    )

    type: str = option("The kind of step that it was.", "原类型", "原步骤的类型。")
    reason: str = option("Why it was not translated.", "原因", "未能转换的原因。")

    def arity(self) -> tuple[int, int | None]:
        return 0, None

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        raise WindrowError(
            tr(f"{self.type} was not translated. {self.reason}", f"{self.type} 未能转换。{self.reason}")
        )
