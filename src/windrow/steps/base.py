"""How a step is declared.

A step is a pydantic model: its fields are its options, `about` describes it, and the class that it
extends says how it runs. Validation, the JSON Schema, help, the reference and a test derive from that.

| Extend | For a step that | Implement |
|---|---|---|
| `Source` | yields rows | `read` |
| `CellStep` | changes the values of `column` | `cell`, and `fault` if a value can be wrong |
| `ColumnStep` | maps rows one to one, by expressions | `plan` |
| `Transform` | has no state | `apply` |
| `TableStep` (in `whole_table`) | needs all rows first | `compute` |
| `Stateful` | remembers earlier rows, or has several inputs | `start` |
| `Sink` | stores rows | `start` |
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import BaseModel, model_validator

from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.options import Column, Columns, Name, OneOrMore, Options, option
from windrow.steps.runtime import Chunk, Context, Operator, Outcome, Site, Writer
from windrow.tables.frames import CAUSE, Schema, as_text, col

Rows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Example:
    """One small before-and-after, which serves as help, as manual and as a test."""

    step: str  # the step as YAML, such as "trim: name"; ${site} is the practice site
    before: Rows | None  # None for a source
    after: Rows
    setup: str = ""  # YAML list of steps to put first; the step that yields `before` has the id "input"
    files: Mapping[str, str] = field(default_factory=dict)  # text files beside the flow


@dataclass(frozen=True)
class About:
    label: Text
    help: Text
    example: Example
    main: str | None = None  # the option that may stand alone, as in `write_file: x.csv`
    for_imports: bool = False  # it exists for Hawk and Kettle imports, so is left out of lists of steps


class Step(Options):
    about: ClassVar[About]

    def arity(self) -> tuple[int, int | None]:
        """The fewest and the most inputs; None is any number."""
        return 1, 1

    def reads(self, input: int) -> list[str]:
        """The columns needed from an input: by default, `Column` and `Template` options, from the first."""
        return list(dict.fromkeys(_named_columns(self))) if input == 0 else []

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        """The output columns. Also the place to raise OptionError for what only shows in context."""
        return inputs[0]

    def named_outputs(self) -> list[str]:
        """Outputs besides the main one, with the same columns; read as `from: <id>.<name>`."""
        return []

    def needs_end(self) -> bool:
        """Whether the step delivers only once its input has ended, so cannot follow an endless source."""
        return False

    def stops_early(self) -> bool:
        """Whether the step may close its input, which makes an endless source finite."""
        return False

    def closes_groups(self) -> str | None:
        """The column by whose groups the step may stop early. See `Outcome.closed`."""
        return None

    def repeatable(self) -> bool:
        """Whether the same input is sure to give the same output after a resume."""
        return True

    def incremental(self) -> bool:
        """Whether the step leaves out rows that an earlier run stored. See `Context.recall`."""
        return False

    def doubt(self) -> str | None:
        """Why the run is not complete, if the step had rows and gave none; None if that is fine."""
        return None

    def adjustable(self) -> Collection[str]:
        """The options that may be changed before a resume."""
        return ()

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        """Input outside the flow file, as name and version. A run cannot be resumed once one differs."""
        return {}


def _named_columns(value: Any) -> Iterator[str]:
    if isinstance(value, Column):
        yield str(value)
    elif isinstance(value, Template):
        yield from value.columns
    elif isinstance(value, BaseModel | dict):
        for key, item in dict(value).items():
            yield from _named_columns([key, item])
    elif isinstance(value, list):
        for item in value:
            yield from _named_columns(item)


class Source(Step):
    def arity(self) -> tuple[int, int | None]:
        return 0, 0

    def endless(self) -> bool:
        return False

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        """Yield the rows after `cursor`; None is the start. Runs in a thread of its own, and may block."""
        raise NotImplementedError


class Transform(Step):
    # Whether batches go to worker processes: for work that is per row in Python, or may never return.
    in_worker: ClassVar[bool] = False

    def carries_state(self) -> bool:
        """Whether the workers' batches must run one at a time, each handing `Outcome.state` to the next."""
        return False

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        raise NotImplementedError


class ColumnStep(Transform):
    """Neighbouring steps of this kind are fused into one Polars query."""

    def one_to_one(self) -> bool:
        """False if the options make `plan` add or remove rows; the step is then not fused."""
        return True

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        """The same rows in the same order, hidden columns kept. A non-null `CAUSE` fails its row."""
        raise NotImplementedError

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        return Outcome.checked(rows, self.plan(rows.lazy(), context).collect())


class CellStep(ColumnStep):
    column: OneOrMore[Column] = option("The column, or columns, to work on.", "列", "要处理的一列或多列。")
    into: OneOrMore[Name] | None = option(
        "Where the result goes, one name per column. By default the column is changed in place.",
        "输出列",
        "结果写入的列，与输入列一一对应。默认直接修改原列。",
        default=None,
    )

    @model_validator(mode="after")
    def _one_output_each(self) -> Self:
        names = self.into or self.column
        if not len(set(names)) == len(names) == len(self.column):
            raise ValueError(
                tr(
                    '"into" needs one distinct name for each "column".',
                    "“into”须为“column”中的每一列各给一个不同的列名。",
                )
            )
        return self

    def cell(self, value: pl.Expr, context: Context) -> pl.Expr:
        raise NotImplementedError

    def fault(self, value: pl.Expr, result: pl.Expr) -> pl.Expr | None:
        """Null where all is well; else the end of the sentence `column "x": "value" ...`."""
        return None

    def source(self, name: str, schema: Schema) -> pl.Expr:
        """What `cell` and `fault` get as the value: by default, the column as text."""
        return as_text(col(name), schema[name])

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(*(self.into or ()))

    def plan(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        results, causes = [], []
        for name, into in zip(self.column, self.into or self.column, strict=True):
            value = self.source(name, schema)
            result = self.cell(value, context)
            results.append(result.alias(into))
            if (fault := self.fault(value, result)) is not None:
                causes.append(cell_cause(name, schema, fault))
        return rows.with_columns(*results, *([pl.coalesce(causes).alias(CAUSE)] if causes else []))


def cell_cause(name: str, schema: Schema, fault: pl.Expr) -> pl.Expr:
    """A `CAUSE` that names the column and its value; null where `fault` is."""
    shown = as_text(col(name), schema[name]).str.slice(0, 200).fill_null("")
    return pl.concat_str(
        pl.lit(tr(f'column "{name}": "', f"列“{name}”：“")), shown, pl.lit(tr('" ', "”")), fault
    )


class Stateful(Step):
    def start(self, context: Context) -> Operator:
        raise NotImplementedError


class Sink(Stateful):
    """Stores rows and passes them on. A preview leaves it out."""

    def targets(self, site: Site) -> list[str]:
        """What it writes to, so that `check` can refuse two steps writing to one place."""
        return []

    def start(self, context: Context) -> Writer:
        raise NotImplementedError
