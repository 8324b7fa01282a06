"""`python` when it is given a function.

That runs in the caller's process, on one row after another. Copies in workers would each have their own
of whatever a closure counts or remembers, and could not have its connections and locks at all.
"""

import inspect
import time
import traceback
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

import polars as pl
from pydantic import Field, field_validator

from windrow.flow.attached import Attached, Kind, function_name, not_at_hand
from windrow.language import tr
from windrow.steps.base import Stateful
from windrow.steps.code import _results
from windrow.steps.code._script import described
from windrow.steps.options import Column, Columns, Name
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.tables import frames
from windrow.tables.operators.backlog import Backlog

# After so long, the rows that are done go on, so that progress, checkpoints and a stop have their turn.
_SLICE_SECONDS = 0.2
_ROWS_AT_ONCE = 1000
_ROWS_IN_PREVIEW = 20  # each call may cost the user something, and few rows are wanted


class Function(Stateful):
    attached_kind: ClassVar[Kind] = "function"

    function: Any = Field(alias="script")
    column: Column | None = None
    into: Name | None = None
    keep: list[Column] | None = None

    @field_validator("function")
    @classmethod
    def _callable(cls, given: Attached) -> Any:
        if inspect.iscoroutinefunction(given.value) or inspect.isasyncgenfunction(given.value):
            raise ValueError(tr("The function cannot be async.", "不能使用 async 函数。"))
        return given.value

    @property
    def cell(self) -> str | None:
        return self.into or self.column

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        if self.function is None:
            raise not_at_hand()
        kept = inputs[0] if self.keep is None else inputs[0].only(*self.keep)
        return kept.plus(*filter(None, [self.cell]), open=self.cell is None)

    def start(self, context: Context) -> Operator:
        return _Caller(self, Backlog(context.scratch / "held", context.saved), preview=context.preview)

    def result_for(self, row: dict[str, Any]) -> Any:
        """The cell's value, or else the records that take the row's place."""
        if self.cell:
            return _results.without_gaps(self.function(row[self.column] if self.column else row))
        result = self.function(dict(row))
        if type(result) is dict:
            return [self._changes(result, row)]
        if result is None:
            return []
        is_several = isinstance(result, list | tuple | Iterator)
        return [self._changes(each, row) for each in (result if is_several else [result])]

    def _changes(self, record: Any, row: dict[str, Any]) -> dict[str, Any]:
        """A record without the cells that it only hands back, whose columns then keep their exact types."""
        if not hasattr(record, "items"):
            shown = repr(record)[:100]
            raise TypeError(
                tr(
                    f'the result {shown} is no dict, so it needs a column: set "into"',
                    f"结果 {shown} 不是字典，需要指定存放的列：请填写“into”",
                )
            )
        given = row if self.keep is None else {}
        return {
            str(name): _results.without_gaps(value)
            for name, value in record.items()
            if given.get(name, given) is not value or isinstance(value, list | dict)
        }

    def cause(self, error: BaseException) -> str:
        name, message = function_name(self.function), described(error, [])
        calls = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in calls if frame.f_code.co_name.strip("<>") == name]
        if not lines:
            return f"{name}: {message}"
        return tr(f"{name}, line {lines[-1]}: {message}", f"{name} 第 {lines[-1]} 行：{message}")


class _Caller(Operator):
    def __init__(self, step: Function, held: Backlog, *, preview: bool) -> None:
        self.step, self.held = step, held
        self.most = _ROWS_IN_PREVIEW if preview else None

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.held.rows = rows
        return Outcome(absorbed=rows.height)

    def pull(self) -> Outcome | None:
        if not self.held.rows.height:
            return None
        if self.step.function is None:
            raise not_at_hand()
        results: list[Any] = []
        causes: dict[int, str] = {}
        end = time.monotonic() + _SLICE_SECONDS
        for row in islice(self._rows(), self.most):
            try:
                results.append(self.step.result_for(row))
            except (Exception, SystemExit) as error:
                causes[len(results)] = self.step.cause(error)
                results.append(None)
            if time.monotonic() > end:
                break
        return _results.outcome(self.held.take(len(results)), results, causes, self.step.keep, self.step.cell)

    def save(self) -> Any:
        return self.held.save()

    def _rows(self) -> Iterator[dict[str, Any]]:
        for rows in self.held.rows.iter_slices(_ROWS_AT_ONCE):
            yield from frames.to_dicts(rows) or [{} for _ in range(rows.height)]
