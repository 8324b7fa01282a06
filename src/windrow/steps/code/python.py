import base64
import builtins
import contextlib
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import model_validator

from windrow.errors import OptionError, WindrowError
from windrow.flow.plain_values import SIMPLE, stored
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Step, Transform, mentions
from windrow.steps.code import _results
from windrow.steps.code._script import RESULT, Script, described
from windrow.steps.code._watchdog import OutOfTime, fatal_rows, watching
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.tables import frames


class Python(Transform):
    about = About(
        label=Text("Python script", "Python 脚本"),
        help=Text(
            "Runs Python for each row, with its columns as variables. The last expression is the result.",
            "对每一行运行 Python，各列可直接当作变量。最后一个表达式就是结果。",
        ),
        main="script",
        example=Example(
            "python: {script: 'int(单价) * int(数量)', into: 金额}",
            before=[{"单价": "12", "数量": "3"}],
            after=[{"单价": "12", "数量": "3", "金额": 36}],
        ),
    )
    in_worker: ClassVar[bool] = True

    script: Script = option(
        "The code. It sees the columns, value, row, state and warn(). With no column or into, "
        "it gives a dict to merge into the row, or a list of dicts for many rows.",
        "脚本",
        "代码。可使用各列以及 value、row、state、warn()。未填 column 和 into 时，"
        "结果为字典则并入当前行，为字典的列表则输出多行。",
    )
    column: Column | None = option(
        'The column that "value" stands for.', "列", "变量 value 所代表的列。", default=None
    )
    into: Name | None = option(
        "Where the result goes. By default the column is changed in place.",
        "输出列",
        "结果写入的列。默认直接修改原列。",
        default=None,
    )
    to_rows: bool = option(
        "Yield a row per item of the result, merging in those that are dicts, instead of filling one cell.",
        "输出为行",
        "结果中的每一项输出一行（字典会并入该行），而不是存入一个单元格。",
        default=False,
    )
    keep: list[Column] | None = option(
        "The input columns to keep. By default, all.",
        "保留的列",
        "要保留的输入列。默认全部保留。",
        default=None,
    )
    timeout: float = option(
        "The time limit per row, in seconds.",
        "超时",
        "每行的时间上限（秒）。",
        default=30,
        gt=0,
        le=1_000_000,
    )

    @model_validator(mode="after")
    def _has_result(self) -> Self:
        if not self.script.has_result and (self._target or "row" not in self.script.names):
            raise ValueError(
                tr(
                    'The script must end with an expression, which is its result: "a + b", not "c = a + b".',
                    "脚本的最后一行须是表达式，它就是结果：请写“a + b”，不要写“c = a + b”。",
                )
            )
        return self

    @classmethod
    def for_attached(cls) -> type[Step]:
        from windrow.steps.code._function import Function

        return Function

    @property
    def _target(self) -> str | None:
        return self.into or self.column

    @property
    def _fills_cell(self) -> bool:
        return self._target is not None and not self.to_rows

    def reads(self, input: int) -> list[str]:
        given = ("row", "state", "warn", *(["value"] if self.column else []))
        return list(
            dict.fromkeys([*super().reads(input), *(n for n in self.script.needs() if n not in given)])
        )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        self._refuse_ambiguity(inputs[0].names)
        kept = inputs[0] if self.keep is None else inputs[0].only(*self.keep)
        return kept.plus(*filter(None, [self._target]), open=not self._fills_cell)

    def repeatable(self) -> bool:
        return False

    def carries_state(self) -> bool:
        return "state" in self.script.unset

    def may_change_column(self, name: str) -> bool:
        return mentions(self, name)

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        self._refuse_ambiguity(rows.columns)
        with _surroundings(context):
            state = pickle.loads(base64.b64decode(context.saved)) if context.saved else {}
            shared = {"state": state, "warn": lambda text: context.warn(str(text))}
            results, causes = self._run(rows, shared, context.scratch)
        outcome = _results.outcome(
            rows, results, causes, self.keep, self._target if self._fills_cell else None
        )
        outcome.state = _packed(state) if self.carries_state() else None
        return outcome

    def _run(
        self, rows: pl.DataFrame, shared: dict[str, Any], scratch: Path
    ) -> tuple[list[Any], dict[int, str]]:
        """Each row's result, and the causes of those that failed, by place."""
        results: list[Any] = [None] * rows.height
        causes: dict[int, str] = {}
        script, columns, fatal = self.script, frames.visible(rows.columns), fatal_rows(scratch)
        limit = f"{self.timeout:g}"
        late = tr(f'still running after the "timeout" of {limit} s', f"超过了“timeout”设定的 {limit} 秒")
        ready = SIMPLE if self._fills_cell else ()
        finish: Callable[[Any, dict[str, Any]], Any] = _as_cell if self._fills_cell else self._as_records
        work = enumerate(zip(rows[frames.ROW].to_list(), self._variables(rows, shared), strict=True))
        with watching(self.timeout, scratch) as running:
            for place, (number, variables) in work:
                if number in fatal:
                    trace = fatal[number]
                    what = late if trace.startswith("Timeout") else trace.partition("\n")[0]
                    causes[place] = script.at_trace(trace, what)
                    continue
                try:
                    try:
                        running[0] = number
                        exec(script.code, variables)
                        result = variables.get(RESULT)
                        results[place] = result if type(result) in ready else finish(result, variables)
                    finally:
                        running[0] = 0
                except OutOfTime as error:
                    results[place], causes[place] = None, script.at_error(error, late)
                except (Exception, SystemExit) as error:
                    causes[place] = script.at_error(error, described(error, columns))
        return results, causes

    def _variables(self, rows: pl.DataFrame, shared: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Fresh variables for each row. Only the columns that the script names are taken out of the frame."""
        script = self.script
        wanted = [name for name in frames.visible(rows.columns) if script.indirect or name in script.names]
        sources: dict[str, Any] = {
            name: repeat(value) for name, value in shared.items() if name in script.unset
        }
        sources |= {"__builtins__": repeat(builtins, rows.height), "__name__": repeat("__main__")}
        sources |= {name: _results.cells(rows, name) for name in wanted}
        if self.column:
            sources["value"] = _results.cells(rows, self.column)
        if "row" in script.unset:
            sources["__columns__"] = repeat(frames.visible(rows.columns) if self.keep is None else ())
            sources["row"] = frames.to_dicts(rows) or [{} for _ in range(rows.height)]
        return map(dict, map(zip, repeat(tuple(sources)), zip(*sources.values(), strict=False)))

    def _as_records(self, result: Any, variables: dict[str, Any]) -> list[dict[str, Any]]:
        if result is None and not self.to_rows:
            result = self._edits(variables)
        result = [] if result is None else stored(result)
        items = result if isinstance(result, list) else [result]
        if self._target:
            return [item if isinstance(item, dict) else {self._target: item} for item in items]
        if not all(isinstance(item, dict) for item in items):
            raise TypeError(
                tr(
                    'the result is no dict, so it needs a column: set "into"',
                    "结果不是字典，需要指定存放的列：请填写“into”",
                )
            )
        return items

    def _edits(self, variables: dict[str, Any]) -> dict[str, Any]:
        """`row` as the script left it. A column that it deleted becomes null."""
        if "row" not in self.script.unset:
            return {}
        return {**dict.fromkeys(variables["__columns__"]), **variables["row"]}

    def _refuse_ambiguity(self, columns: Iterable[str]) -> None:
        for name in {"row", "state"}.intersection(columns, self.script.unset):
            raise OptionError(
                "script",
                tr(
                    f'"{name}" is both a column and a variable of this step. Rename the column first.',
                    f"“{name}”既是列名，又是本步骤自带的变量。请先给这一列改名。",
                ),
            )


def _as_cell(result: Any, variables: dict[str, Any]) -> Any:
    return stored(result)


@contextlib.contextmanager
def _surroundings(context: Context) -> Iterator[None]:
    # Last on the path, so that a stray random.py cannot stand in for a module that Windrow needs.
    sys.path += [
        path for path in map(str, (context.folder, context.workspace.folder)) if path not in sys.path
    ]
    with contextlib.redirect_stdout(sys.stderr), contextlib.chdir(context.folder):
        yield


def _packed(state: dict[Any, Any]) -> str:
    """Pickled, since JSON would turn sets and number keys into something else between batches."""
    try:
        return base64.b64encode(pickle.dumps(state)).decode("ascii")
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise WindrowError(
            tr(
                f'"state" holds something that cannot be saved, such as a function or an open file: {error}',
                f"“state”中有无法保存的内容，例如函数或打开的文件：{error}",
            )
        ) from error
