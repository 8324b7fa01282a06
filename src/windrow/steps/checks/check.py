from collections.abc import Iterator
from typing import Any, Self

import polars as pl
from pydantic import field_validator, model_validator

from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Stateful, cell_cause
from windrow.steps.checks._gate import Action, Gate, held_back
from windrow.steps.checks._rules import Bounds, whole_match
from windrow.steps.options import Column, OneOrMore, option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import CAUSE
from windrow.tables.keys import joint_key, text_of
from windrow.tables.numbers import is_filled
from windrow.tables.operators.seen import SeenKeys
from windrow.tables.values.work import Work

_EXAMPLES = 5  # how many offending rows a message shows


class Check(Stateful, Predictable):
    acts = True
    about = About(
        label=Text("Check rows", "校验数据"),
        help=Text(
            "Tests each row against rules. Empty cells break only not_null.",
            "按规则校验每一行。空单元格只会违反 not_null。",
        ),
        example=Example(
            "check: {not_null: name, unique: id, pattern: {id: '[0-9]{3}'}, range: {staff: {min: 1}}}",
            before=[{"id": "007", "name": "青禾农业", "staff": "12"}],
            after=[{"id": "007", "name": "青禾农业", "staff": "12"}],
        ),
    )

    not_null: OneOrMore[Column] | None = option(
        "Columns that must be neither null nor blank.", "非空", "不能为空值或空白的列。", default=None
    )
    unique: OneOrMore[Column] | None = option(
        "Columns whose values, taken together, must not come a second time.",
        "唯一",
        "这些列的值合在一起不能重复出现。",
        default=None,
    )
    pattern: dict[Column, str] = option(
        "Columns, each with a regular expression that the whole value must match.",
        "格式",
        "各列及其正则表达式，整个值都须匹配。",
        default={},
    )
    range: dict[Column, Bounds] = option(
        "Columns, each with {min, max}: numbers or dates, both included.",
        "范围",
        "各列及其 {min, max}：数字或日期，含两端。",
        default={},
    )
    action: Action = option(
        "When a rule is broken: warn and pass the row, fail the row, or hold back all rows and fail the run.",
        "违反规则时",
        "warn：警告并放行。fail：该行失败。hold：拦下所有行，本次运行失败。",
        default="fail",
    )

    @field_validator("pattern")
    @classmethod
    def _valid_patterns(cls, patterns: dict[Column, str]) -> dict[Column, str]:
        for pattern in patterns.values():
            whole_match(pattern)
        return patterns

    @model_validator(mode="after")
    def _some_rule(self) -> Self:
        if not self.reads(0):
            raise ValueError(
                tr(
                    "Give a rule: not_null, unique, pattern or range.",
                    "请给出规则：not_null、unique、pattern 或 range。",
                )
            )
        return self

    def needs_end(self) -> bool:
        return self.action == "hold"

    def start(self, context: Context) -> Operator:
        return _Checker(self, context)

    def causes(self, rows: pl.DataFrame, seen: SeenKeys, context: Context) -> pl.Series:
        """For each row, all the rules that it breaks; null if none."""
        work, schema = Work(rows.lazy()), rows.schema
        causes = []
        for name in self._test(rows, work, seen, context):
            causes.append(cell_cause(name, schema, pl.coalesce(work.faults)))
            work.faults = []
        joined = pl.concat_str(causes, separator=tr("; ", "；"), ignore_nulls=True)
        return work.rows.select(joined.replace("", None).alias(CAUSE)).collect().to_series()

    def _test(self, rows: pl.DataFrame, work: Work, seen: SeenKeys, context: Context) -> Iterator[str]:
        """Adds each rule's faults to `work`, and then yields the column that they are about."""
        schema = rows.schema
        for name in self.not_null or ():
            work.fail(~is_filled(text_of(name, schema)), tr("is empty", "为空"))
            yield name
        if self.unique:
            filled = pl.any_horizontal(is_filled(text_of(name, schema)) for name in self.unique)
            keys = rows.select(joint_key(self.unique, schema)).to_series()
            others = ", ".join(self.unique[1:])
            again = tr(f"came before with the same {others}", f"连同 {others} 重复出现")
            repeated = work.hold(~pl.lit(seen.add(keys)))
            work.fail(filled & repeated, again if others else tr("came before", "重复出现"))
            yield self.unique[0]
        for name, pattern in self.pattern.items():
            text = text_of(name, schema)
            missed = whole_match(pattern).first(text, 0, work).is_null()
            work.fail(is_filled(text) & missed, tr(f"does not match {pattern}", f"不符合格式 {pattern}"))
            yield name
        for name, bounds in self.range.items():
            bounds.test(name, schema, work, context.started)
            yield name


class _Checker(Operator):
    def __init__(self, step: Check, context: Context) -> None:
        self.step, self.context = step, context
        self.action = "warn" if context.preview and step.action == "hold" else step.action
        self.state = dict(
            context.saved or {"seen": 0, "broken": 0, "examples": [], "ended": False, "gate": None}
        )
        self.gate = Gate(context, self.state["gate"])
        self.keys = SeenKeys(context.scratch / "keys.spool", self.state.get("keys"), context.first_seen)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        causes = self.step.causes(rows, self.keys, self.context)
        if self.action == "fail":
            return Outcome.checked(rows, rows.with_columns(causes))
        state, broken = self.state, causes.is_not_null().arg_true()
        for place in broken.head(_EXAMPLES - len(state["examples"])):
            row = state["seen"] + place + 1
            example = tr(f"row {row}: {causes[place]}", f"第 {row} 行：{causes[place]}")
            state["examples"] = [*state["examples"], example]
            if self.action == "warn":
                self.context.warn(example)
        state["seen"] += rows.height
        state["broken"] += len(broken)
        self.context.count(Text("broke a rule", "违反规则"), len(broken))
        if self.action == "warn":
            return Outcome(rows)
        if not state["broken"]:
            self.gate.rows.append(rows)
        return Outcome(absorbed=rows.height)

    def end(self, input: int) -> None:
        self.state["ended"] = True

    def pull(self) -> Outcome | None:
        if not (self.action == "hold" and self.state["ended"]):
            return None
        if broken := self.state["broken"]:
            seen = self.state["seen"]
            total = tr(
                f"{broken:,} of {seen:,} rows broke a rule:", f"{seen:,} 行中有 {broken:,} 行违反规则："
            )
            raise held_back("\n  ".join([total, *self.state["examples"]]))
        rows = self.gate.release()
        return None if rows is None else Outcome(rows)

    def save(self) -> Any:
        return {**self.state, "gate": self.gate.save(), "keys": self.keys.save()}
