"""The JavaScript engine, and rows on their way in and out of it."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl
from py_mini_racer import JSEvalException, JSTimeoutException, MiniRacer

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.code import _results
from windrow.steps.handover import Handover
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables import frames
from windrow.tables.operators.spool import Spool
from windrow.tables.values.masking import Masking, Target

_ROWS = 1000
_MEMORY = 1 << 30


class Engine:
    def __init__(self, dialect: str, timeout: float) -> None:
        self.racer, self.timeout = MiniRacer(), timeout
        self.racer.set_hard_memory_limit(_MEMORY)
        for name in ("rows", *(("masks", "kettle") if dialect != "plain" else ())):
            self.racer.eval((Path(__file__).parent / "js" / f"{name}.js").read_text(encoding="utf-8"))

    def call(self, function: str, *arguments: Any) -> Any:
        """One of `windrow`'s functions in rows.js. Data crosses as JSON."""
        code = f"windrow.call({json.dumps(function)}, {json.dumps(json.dumps(arguments, default=_encoded))})"
        try:
            answer = json.loads(str(self.racer.eval(code, timeout_sec=self.timeout)), object_hook=_decoded)
        except JSTimeoutException:
            limit = f"{self.timeout:g}"
            raise WindrowError(
                tr(f"The script ran for over {limit} s.", f"脚本运行超过了 {limit} 秒。")
            ) from None
        except JSEvalException as error:
            raise WindrowError(str(error).strip().partition("\n")[0]) from None
        for line in answer["log"]:
            print("".join(each if each.isprintable() else " " for each in line), file=sys.stderr)
        return answer

    def close(self) -> None:
        self.racer.close()


def _encoded(value: Any) -> Any:
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return {"$date": moment.isoformat(timespec="milliseconds")}
    return (
        float(value)
        if isinstance(value, Decimal)
        else list(value)
        if isinstance(value, bytes)
        else str(value)
    )


def _decoded(value: dict[str, Any]) -> Any:
    return datetime(*value["$date"]) if "$date" in value else value


@dataclass(frozen=True)
class Program:
    first: str  # run before the first row
    script: str
    last: str  # run after the last row
    results: Mapping[str, tuple[str, Target]]  # for each column to fill, its variable and type
    variables: dict[str, str]
    dialect: str
    timeout: float


class Interpreter(Operator):
    """An engine's variables cannot be saved, so a resumed run first goes through its earlier rows again."""

    def __init__(self, program: Program, context: Context) -> None:
        self.program, self.context = program, context
        self.earlier = Spool(context.scratch / "rows.spool", context.saved or 0)
        self.within_run = Handover.within(context.scratch.parent)
        self.engine = Engine(program.dialect, program.timeout)
        self.engine.call(
            "prepare", program.first, program.script, program.results, program.dialect == "kettle2"
        )
        self.code = f"{program.first} {program.script} {program.last}"
        self.aborted = False
        for rows in self.earlier:
            self._records(rows)

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.aborted else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        whole = re.search(r"\brow\b|RowMeta|RowCopy|\beval\b", self.code)
        given = rows.select(
            frames.ROW,
            *(frames.col(name) for name in frames.visible(rows.columns) if whole or name in self.code),
        )
        self.earlier.append(given)
        parents, records, causes = [], [], {}
        for place, made in enumerate(self._records(given)):
            if isinstance(made, str):
                causes[place] = made
            else:
                parents += [place] * len(made)
                records += made
        columns = self.program.results
        changes = [{name: value for name, value in each.items() if name not in columns} for each in records]
        result = rows[pl.Series(parents, dtype=pl.Int64)]
        result = _results.merged(result, changes) if any(changes) else result
        for name, (_, target) in columns.items():
            masking, values = Masking(target), (each.get(name) for each in records)
            cells = [None if value is None else masking.value(value) for value in values]
            result = result.with_columns(pl.Series(name, cells, masking.dtype))
        failed = rows[list(causes)].with_columns(pl.Series(frames.CAUSE, causes.values())) if causes else None
        return Outcome.kept(rows, result, failed)

    def end(self, input: int) -> None:
        self._call("finish", self.program.last)

    def save(self) -> Any:
        return self.earlier.save()

    def close(self) -> None:
        self.engine.close()

    def _records(self, rows: pl.DataFrame) -> list[list[dict[str, Any]] | str]:
        """For each row, the values of the rows that it gives, or why it failed."""
        records = []
        for part in rows.iter_slices(_ROWS):
            names = frames.visible(part.columns)
            types = [str(part.schema[name].base_type()) for name in names]
            cells = [list(row.values()) for row in frames.to_dicts(part)] or [[]] * part.height
            answer = self._call("run", names, types, cells)
            records += answer["result"]
            self.aborted = answer["aborted"]
        return records

    def _call(self, function: str, *arguments: Any) -> Any:
        handover = self.context.handover
        self.engine.call("know", self.program.variables | handover.variables() | self.within_run.variables())
        answer = self.engine.call(function, *arguments)
        self.within_run.set_variables(answer["set"])
        handover.set_variables(answer["shared"])
        return answer
