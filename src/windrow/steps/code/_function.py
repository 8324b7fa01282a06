"""`python` when it is given a function.

That runs in the caller's process, on one row after another. Copies in workers would each have their own
of whatever a closure counts or remembers, and could not have its connections and locks at all.
"""

import dis
import inspect
import time
import traceback
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any, ClassVar

import polars as pl
from pydantic import Field, field_validator

from windrow.flow.attached import Attached, Kind, function_name, not_at_hand
from windrow.flow.plain_values import SIMPLE
from windrow.language import tr
from windrow.steps.base import Stateful
from windrow.steps.code import _results
from windrow.steps.code._given import is_table, without_gaps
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
        if given.value is not None and not _takes_one_value(given.value):
            raise ValueError(
                tr(
                    "The function must take one argument: the row, or the cell.",
                    "函数必须接受一个参数：行或单元格。",
                )
            )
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

    def cause(self, error: BaseException) -> str:
        name, message = function_name(self.function), described(error, [])
        calls = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in calls if frame.f_code.co_name.strip("<>") == name]
        if not lines:
            return f"{name}: {message}"
        return tr(f"{name}, line {lines[-1]}: {message}", f"{name} 第 {lines[-1]} 行：{message}")


class _Caller(Operator):
    def __init__(self, step: Function, held: Backlog, *, preview: bool) -> None:
        self.step, self.held, self.function = step, held, step.function
        self.column, self.keeps_all = step.column, step.keep is None
        self.most = _ROWS_IN_PREVIEW if preview else None

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.held.rows = rows
        return Outcome(absorbed=rows.height)

    def pull(self) -> Outcome | None:
        if not self.held.rows.height:
            return None
        if self.function is None:
            raise not_at_hand()
        results: list[Any] = []
        causes: dict[int, str] = {}
        result_for = self._cell if self.step.cell else self._records
        end = time.monotonic() + _SLICE_SECONDS
        for row in islice(self._rows(), self.most):
            try:
                results.append(result_for(row))
            except (Exception, SystemExit) as error:
                causes[len(results)] = self.step.cause(error)
                results.append(None)
            if time.monotonic() > end:
                break
        return _results.outcome(self.held.take(len(results)), results, causes, self.step.keep, self.step.cell)

    def save(self) -> Any:
        return self.held.save()

    def _rows(self) -> Iterator[dict[str, Any]]:
        rows = self.held.rows
        rows = rows.select(frames.col(self.column)) if self.column else rows.drop(frames.hidden(rows.columns))
        if not rows.width:
            return ({} for _ in range(self.held.rows.height))
        parts = rows.iter_slices(_ROWS_AT_ONCE)
        return chain.from_iterable(frames.to_dicts(part, exact=True) for part in parts)

    def _cell(self, row: dict[str, Any]) -> Any:
        return without_gaps(self.function(row[self.column] if self.column else row))

    def _records(self, row: dict[str, Any]) -> dict[str, Any] | list[dict[str, Any]]:
        """Those that take the row's place. One alone gets no list, which spares the garbage collector."""
        result = self.function(lent := row.copy())
        if type(result) is dict:
            return self._changes(result, row)
        if result is None:
            if self._never_returns and lent != row:
                raise TypeError(
                    tr(
                        'it changes the row and returns nothing, so none is left: add "return row"',
                        "函数修改了行却没有返回值，这会丢弃所有行：请加上“return row”",
                    )
                )
            return []
        if is_table(result):
            result = without_gaps(result)
        is_several = isinstance(result, list | tuple | Iterator)
        return [self._changes(_require_dict(each), row) for each in (result if is_several else [result])]

    def _changes(self, record: Any, row: dict[str, Any]) -> dict[str, Any]:
        """A record without the cells that it only hands back, whose columns then keep their exact types."""
        changes = {}
        for name, value in record.items():
            is_given = name in row and row[name] is value and self.keeps_all
            if not is_given or isinstance(value, list | dict):
                changes[str(name)] = (
                    value if type(value) in SIMPLE and value == value else without_gaps(value)
                )
        return changes

    @cached_property
    def _never_returns(self) -> bool:
        """Whether None is the only result that the function's code can have."""
        if not hasattr(self.function, "__code__"):
            return False
        for before, now in pairwise(dis.get_instructions(self.function)):
            after_none = before.opname == "LOAD_CONST" and before.argval is None and not now.is_jump_target
            if now.opname == "RETURN_VALUE" and not after_none:
                return False
            if now.opname == "RETURN_CONST" and now.argval is not None:
                return False
        return True


def _takes_one_value(function: Any) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind(None)
    except TypeError:
        return False
    except ValueError:  # some built-ins do not tell
        pass
    return True


def _require_dict(record: Any) -> Any:
    if not hasattr(record, "items"):
        shown = repr(record)[:100]
        raise TypeError(
            tr(
                f'the result {shown} is no dict, so it needs a column: set "into"',
                f"结果 {shown} 不是字典，需要指定存放的列：请填写“into”",
            )
        )
    return record
