from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from windrow.installation import require_extra
from windrow.language import Text
from windrow.steps.base import About, Example, Stateful, mentions
from windrow.steps.options import Columns, Name, Options, option
from windrow.steps.runtime import Context, Operator, Site
from windrow.tables.values.masking import Target

Dialect = Literal["plain", "kettle", "kettle2"]


class Result(Options):
    type: Target = option("The column's type.", "类型", "该列的类型。")
    variable: str | None = option(
        "The variable that holds it. By default, that of the column's name.",
        "变量",
        "存放结果的变量。默认与列同名。",
        default=None,
    )


def _spelt_out(value: Any) -> Any:
    return {"type": value} if isinstance(value, str) else value


class JavaScript(Stateful):
    about = About(
        label=Text("JavaScript", "JavaScript 脚本"),
        help=Text(
            "Runs JavaScript for each row, with its columns as variables. Variables last from row to row. "
            "It cannot reach files or the network. Needs the extra javascript.",
            "对每一行运行 JavaScript，各列可直接当作变量，变量的值在各行之间保留。"
            "脚本无法访问文件和网络。需要可选组件 javascript。",
        ),
        example=Example(
            "javascript: {script: 'var total = (total || 0) + staff', columns: {total: integer}}",
            before=[{"staff": 12}, {"staff": 5}],
            after=[{"staff": 12, "total": 12}, {"staff": 5, "total": 17}],
        ),
    )

    script: str = option("The code for each row.", "脚本", "对每一行运行的代码。")
    columns: dict[
        Name, Annotated[Result, BeforeValidator(_spelt_out, json_schema_input_type=Result | Target)]
    ] = option(
        "The columns to fill from variables, each with its type.",
        "输出列",
        "由变量填入的列及其类型。",
        default={},
    )
    first: str = option(
        "Code to run before the first row.", "开始脚本", "在第一行之前运行的代码。", default="", alias="start"
    )
    last: str = option(
        "Code to run after the last row.", "结束脚本", "在最后一行之后运行的代码。", default="", alias="end"
    )
    dialect: Dialect = option(
        "kettle adds Kettle's functions, and kettle2 also its old compatibility mode.",
        "方言",
        "kettle 增加 Kettle 的函数，kettle2 另外启用其旧的兼容模式。",
        default="plain",
        for_imports=True,
    )
    variables: dict[str, str] = option(
        "What getVariable() finds. Put parameters here rather than into the code.",
        "变量",
        "getVariable() 可取到的值。参数请放在这里，不要拼入代码。",
        default={},
    )
    timeout: float = option(
        "The time limit for a thousand rows, in seconds.",
        "超时",
        "每一千行的时间上限（秒）。",
        default=60,
        gt=0,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        require_engine()
        return inputs[0].plus(*self.columns)

    def repeatable(self) -> bool:
        return False

    def may_change_column(self, name: str) -> bool:
        return mentions(self, name)

    def start(self, context: Context) -> Operator:
        from windrow.steps.code._javascript import Interpreter, Program

        results = {name: (each.variable or name, each.type) for name, each in self.columns.items()}
        program = Program(
            self.first, self.script, self.last, results, self.variables, self.dialect, self.timeout
        )
        return Interpreter(program, context)


def require_engine() -> None:
    require_extra("javascript", "py_mini_racer", Text("JavaScript", "运行 JavaScript "))
