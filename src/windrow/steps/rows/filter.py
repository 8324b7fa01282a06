from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import AfterValidator, model_validator

from windrow.flow.values import Expanded, Substituted
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Stateful, cell_cause
from windrow.steps.code._expressions import SqlStep, SqlText, translate
from windrow.steps.options import Column, Columns, OneOrMore, OutputName, option
from windrow.steps.rows._per import Tally, per_option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.tables.frames import CAUSE, ROW, as_text, col
from windrow.tables.values.numbers import digits_of
from windrow.tables.values.patterns import compiled
from windrow.tables.values.typed import Days, is_among, read_bound
from windrow.tables.values.work import BadValue, Work

_SIGNS = {"min": ">=", "max": "<=", "above": ">", "below": "<"}
_TESTS = ("equals", "matches", *_SIGNS, "empty")


def _valid_pattern(text: str) -> str:
    compiled(text)
    return text


def _read_bound(text: str, test: str = "min", dtype: pl.DataType | None = None) -> tuple[str, str]:
    """The SQL function that reads a value to compare with this bound, and the bound as SQL."""
    try:
        bound = read_bound(text, dtype)
    except BadValue as fault:
        raise ValueError(tr(f'"{text}" {fault}', f"“{text}”{fault}")) from None
    if isinstance(bound, Decimal):
        return "", digits_of(bound)
    if isinstance(bound, datetime):
        return "timestamp", f"'{bound}'"
    if isinstance(bound, Days):
        return "date", f"'{bound.last if test in ('max', 'above') else bound.first} 00:00:00'"
    return "time", f"time('{bound}')"


def _valid_bound(text: str) -> str:
    _read_bound(text)
    return text


Bound = Annotated[str, AfterValidator(_valid_bound)]


class Filter(SqlStep, Stateful):
    about = About(
        label=Text("Filter", "筛选"),
        help=Text(
            "Keeps the rows that meet every condition given. Text that is compared with a number or a "
            "date, and is none, fails its row.",
            "保留满足全部条件的行。文字与数字或日期比较却无法转换时，该行记为失败。",
        ),
        main="where",
        example=Example(
            "filter: price > 5 and name like '%茶'",
            before=[{"name": "绿茶", "price": "12"}, {"name": "红茶", "price": "4.5"}],
            after=[{"name": "绿茶", "price": "12"}],
        ),
    )

    where: SqlText | None = option(
        "A condition as in MySQL's WHERE.", "条件", "条件表达式，写法同 MySQL 的 WHERE。", default=None
    )
    column: Column | None = option(
        "The column that the options below test.",
        "列",
        "下面各项所检验的列。",
        default=None,
    )
    equals: OneOrMore[str] | None = option(
        "The value, or values, to keep. Text must be the same letter for letter. In a column of numbers or "
        "dates they count by value, so 1.2万 is 12000.00.",
        "等于",
        "要保留的一个或多个值。文字须逐字相同；数字列和日期列按值比较，如 1.2万 等于 12000.00。",
        default=None,
    )
    matches: Annotated[str, AfterValidator(_valid_pattern)] | None = option(
        "A regular expression to be found in the value.", "正则", "值中须能找到的正则表达式。", default=None
    )
    min: Bound | None = option(
        "The least number or date to keep.", "最小值", "保留的最小数字或日期（含）。", default=None
    )
    max: Bound | None = option(
        "The greatest number or date to keep.", "最大值", "保留的最大数字或日期（含）。", default=None
    )
    above: Bound | None = option(
        "Keep numbers or dates that are greater.", "大于", "保留大于它的数字或日期。", default=None
    )
    below: Bound | None = option(
        "Keep numbers or dates that are less.", "小于", "保留小于它的数字或日期。", default=None
    )
    empty: bool | None = option(
        "true keeps values that are null or only white space; false keeps the others.",
        "为空",
        "true 保留空值和只有空白的值；false 保留其余的值。",
        default=None,
    )
    invert: bool = option(
        "Count the rows that do not meet the conditions as the matches.",
        "反选",
        "把不满足条件的行视为符合。",
        default=False,
    )
    mode: Literal["each", "from_first", "until_miss"] = option(
        "Keep each match; all rows from the first match on; or the rows before the first miss, "
        "which also stops the steps before this one.",
        "方式",
        "each 保留每个符合的行；from_first 从第一个符合的行起全部保留；"
        "until_miss 保留到第一个不符合的行之前，并停止前面的步骤。",
        default="each",
    )
    per: Column | None = per_option()
    others: OutputName | None = option(
        'The name of an output for the rows that are not kept, read as "from: id.name".',
        "其余行的输出",
        "未保留的行送往这个名称的输出，用“from: 步骤id.名称”读取。",
        default=None,
    )

    @model_validator(mode="after")
    def _has_condition(self) -> Self:
        tests_column = any(getattr(self, test) is not None for test in _TESTS)
        if tests_column != (self.column is not None) or not (tests_column or self.where):
            raise ValueError(
                tr(
                    'Give "where", or "column" together with a test such as "equals", "matches" or "min".',
                    "请填写“where”，或同时填写“column”与“equals”“matches”“min”等条件中的至少一项。",
                )
            )
        if self.others and self.mode != "each":
            raise ValueError(tr('"others" needs mode: each.', "“others”须配合 mode: each。"))
        return self

    def named_outputs(self) -> list[str]:
        return [self.others] if self.others else []

    def stops_early(self) -> bool:
        return self.mode == "until_miss" and not self.per

    def closes_groups(self) -> str | None:
        return self.per if self.mode == "until_miss" else None

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        for name, text in self._conditions().items():
            self.expect(translate(name, {name: text}, inputs[0], conditions=True).input.assumed)
        return inputs[0]

    def may_change_column(self, name: str) -> bool:
        return False

    def remembers_across(self, column: str) -> bool:
        return self.mode != "each" and self.per != column

    def start(self, context: Context) -> Operator:
        return _Sieve(self, context)

    def _conditions(self, dtype: pl.DataType | None = None) -> dict[str, str]:
        """The SQL conditions, by option. `dtype` is that of `column`."""
        conditions = {"where": self.where} if self.where else {}
        column = Substituted(self.column or "")
        for name, sign in _SIGNS.items():
            if (bound := getattr(self, name)) is not None:
                reading, limit = _read_bound(bound, name, dtype)
                conditions[name] = Expanded.of([f"{reading}(`", column, f"`) {sign} {limit}"])
        return conditions

    def test(self, rows: pl.DataFrame, context: Context) -> tuple[pl.Series, pl.Series]:
        """Whether each row matches, and the cause where that cannot be told."""
        matched, cause = self._test_text(rows)
        if conditions := self._conditions(rows.schema.get(self.column or "")):
            found = self.evaluate("where", conditions, rows, context, conditions=True)
            cause = cause.zip_with(~matched, found[CAUSE])  # a row that is ruled out already cannot fail
            matched = matched & found.select(pl.all_horizontal(list(conditions))).to_series()
        return matched != self.invert, cause

    def _test_text(self, rows: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        work, matched, cause = Work(rows.lazy()), pl.repeat(True, pl.len()), pl.lit(None, pl.String)
        if self.column:
            value = as_text(col(self.column), rows.schema[self.column])
            if self.empty is not None:
                matched &= (value.fill_null("").str.strip_chars() == "") == self.empty
            if self.equals is not None:
                matched &= is_among(self.column, rows.schema, self.equals)
            if self.matches is not None:
                matched &= compiled(self.matches).first(value, 0, work).is_not_null()
            if work.faults:
                cause = cell_cause(self.column, rows.schema, pl.coalesce(work.faults))
        found = work.rows.select(matched.alias("matched"), cause.alias(CAUSE)).collect()
        return found["matched"], found[CAUSE]


class _Sieve(Operator):
    def __init__(self, step: Filter, context: Context) -> None:
        self.step, self.context = step, context
        self.tally = Tally(step.per, context.saved) if step.per else None
        self.turned = context.saved is True  # whether the first match, or the first miss, has been met

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.turned and self.step.stops_early() else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if self.turned:
            return Outcome(filtered=rows.height) if self.step.stops_early() else Outcome(rows)
        keep, cause = self.step.test(rows, self.context)
        failed = cause.is_not_null()
        keep &= ~failed
        stopped_at, closed = None, []
        if self.step.mode != "each":
            turns = keep if self.step.mode == "from_first" else ~keep & ~failed
            past = turns.cum_max()
            if self.tally:
                counts = self.tally.count(rows, turns)
                past, closed = counts > 0, rows[ROW].filter(turns & (counts == 1)).to_list()
            keep = past if self.step.mode == "from_first" else keep & ~past
            failed &= ~past
            self.turned = past.any() and not self.tally
            if self.turned and self.step.stops_early():
                stopped_at = rows[ROW].filter(past)[0]
        failures = rows.with_columns(cause).filter(failed) if failed.any() else None
        if (name := self.step.others) and name in self.context.read_outputs:
            return Outcome(rows.filter(keep), failures, outputs={name: rows.filter(~keep & ~failed)})
        return Outcome(
            rows.filter(keep),
            failures,
            filtered=int((~keep & ~failed).sum()),
            stopped_at=stopped_at,
            closed=closed,
        )

    def save(self) -> Any:
        return self.tally.save() if self.tally else self.turned
