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

The engine never asks a step's name. It asks the methods of `Step`, whose defaults are the safe answers.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import polars as pl
from pydantic import BaseModel, model_validator

from windrow.flow.attached import Kind
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.options import Column, Columns, Name, OneOrMore, Options, option
from windrow.steps.powers import Powers, powers_by_option_name
from windrow.steps.runtime import Chunk, Context, Operator, Outcome, Site, Writer
from windrow.steps.target import Target
from windrow.tables.categories import Categories
from windrow.tables.frames import CAUSE, Schema, as_text, col

Rows = Sequence[Mapping[str, Any]]
AnyExample = TypeVar("AnyExample", covariant=True)
# What a sink does to its target, from which follows what a retry or a replay may give it.
Effect = Literal[
    "append",  # it would store a row twice, so it gets only those that it has not had
    "merge",  # it stores by key, so it may get every row again
    "replace",  # its rows take the target's place, so it must get every row again
    "prepare",  # it acts once, before any row, and never again
    "conclude",  # it acts once, after all rows, and again if the steps before it were redone
]


@dataclass(frozen=True)
class Example:
    """One small before-and-after, which serves as help, as manual and as a test."""

    step: str  # the step as YAML, such as "trim: name"; ${site} is the practice site
    before: Rows | None  # None for a source
    after: Rows
    setup: str = ""  # YAML list of steps to put first; the step that yields `before` has the id "input"
    files: Mapping[str, str] = field(default_factory=dict)  # text files beside the flow


@dataclass(frozen=True)
class About(Generic[AnyExample]):
    label: Text
    help: Text
    example: AnyExample
    main: str | None = None  # the option that may stand alone, as in `write_file: x.csv`
    for_imports: bool = False  # it exists for Hawk and Kettle imports, so is left out of lists of steps


class Declared(Options):
    """A kind of step or of job entry: options, and a description of the whole."""

    about: ClassVar[About[Any]]
    # The option that names a flow or job to run, which the studio looks into before it asks for approval.
    flow_option: ClassVar[str | None] = None


class Step(Declared):
    about: ClassVar[About[Example]]
    # The options that hold web addresses. Their sites count as named, and their secrets stay out of rows.
    address_options: ClassVar[tuple[str, ...]] = ()
    # True for a `RequestStep` and a `PageStep`. Flows without them need not import those classes to ask.
    makes_requests: ClassVar[bool] = False
    reads_pages: ClassVar[bool] = False
    # It is there for what it does, not only for its rows. So a branch that ends in it leads somewhere.
    acts: ClassVar[bool] = False
    # What its main option holds, in a step that `for_attached` gives.
    attached_kind: ClassVar[Kind | None] = None

    @classmethod
    def for_attached(cls) -> "type[Step]":
        """The step that runs in its place when Python gives its main option a frame or a function."""
        return cls

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        """What the user must approve in a flow from elsewhere. `options` are as written, and may be wrong."""
        return powers_by_option_name(options)

    @classmethod
    def options_to_rename(cls, options: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
        """The changes to its written `options` that give an output column another name, if any can."""
        return {}

    def arity(self) -> tuple[int, int | None]:
        """The fewest and the most inputs; None is any number."""
        return 1, 1

    def reads(self, input: int) -> list[str]:
        """The columns needed from an input: by default, `Column` and `Template` options, from the first."""
        return list(dict.fromkeys([*_named_columns(self), *self.selector_columns()])) if input == 0 else []

    def selector_columns(self) -> list[str]:
        """The columns from which it takes selectors, so that each row may be of another site."""
        return []

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        """The output columns. Also the place to raise OptionError for what only shows in context."""
        return inputs[0]

    def named_outputs(self) -> list[str]:
        """Outputs besides the main one; read as `from: <id>.<name>`."""
        return []

    def output_columns(self, output: str, main: Columns) -> Columns:
        """The columns of a named output: by default, those of the main one."""
        return main

    def tells_changes(self, output: str) -> bool:
        """Whether an output has what a sink changed in its target, so rows that no other run gives."""
        return False

    def needs_end(self) -> bool:
        """Whether the step delivers only once its input has ended, so cannot follow an endless source."""
        return False

    def stops_early(self) -> bool:
        """Whether the step may close its input, which makes an endless source finite."""
        return False

    def stops_at_count(self) -> bool:
        """Whether it stops early after a set number of rows, so that one run's count is like the last's."""
        return False

    def closes_groups(self) -> str | None:
        """The column by whose groups the step may stop early. See `Outcome.closed`."""
        return None

    def rising_columns(self) -> Collection[str]:
        """The columns that it fills with whole numbers that never fall, so that they can mark groups."""
        return ()

    def may_change_column(self, name: str) -> bool:
        """Whether rows may leave with other values in this column than they came with, or out of turn."""
        return True

    def follows_first_input(self) -> bool:
        """For a step with several inputs: whether its rows come in the order of the first one's."""
        return False

    def remembers_across(self, column: str) -> bool:
        """Whether what it makes of a row may depend on earlier rows with another value in this column."""
        return True

    def repeatable(self) -> bool:
        """Whether the same input is sure to give the same output after a resume.

        If not, its rows reach a sink only once a checkpoint holds them.
        """
        return False

    def incremental(self) -> bool:
        """Whether the step leaves out rows that an earlier run stored. See `Context.recall`."""
        return False

    def key_columns(self) -> list[str] | None:
        """The columns whose cells are the keys that it remembers, if those mean nothing for other columns."""
        return None

    def skips_repeats(self) -> bool:
        """Whether it leaves out what it has seen in a run. A flow that never ends has no other kind of run,
        so there the step is incremental. See `Context.remembers`.
        """
        return False

    def doubt(self) -> str | None:
        """Why the run is not complete, if the step had rows and gave none; None if that is fine."""
        return None

    def concludes_from(self, input: int) -> bool:
        """Whether a row missing from this input makes its rows false, as in a total or an anti join."""
        return False

    def makes_rows_anew(self) -> bool:
        """Whether its rows lack the hidden columns of those that it got, so cannot be traced to them."""
        return False

    def may_read(self, destination: str, site: Site) -> bool:
        """Whether it may look at what a sink before it stores there. See `Sink.destination`."""
        return False

    def doubt_of_counts(self, rows_in: int, counters: Mapping[str, float]) -> str | None:
        """Why the run is not complete though the step gave rows, going by its counters' English labels."""
        return None

    def adjustable(self) -> Collection[str]:
        """The options that may be changed before a resume."""
        return ()

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        """Input outside the flow file, as name and version. A run cannot be resumed once one differs."""
        return {}

    def code_files(self, site: Site) -> list[Path]:
        """The user's code that it runs. An edit makes a sample stale, but a run may go on with it."""
        return []

    def is_self_contained(self) -> bool:
        """Whether its rows follow from its options, input and pages. If not, a test records them."""
        return True

    def offline_options(self) -> dict[str, Any]:
        """Options to change in a test, so that it asks nobody."""
        return {}

    def traces_files(self) -> bool:
        """Whether it passes its rows through `Context.trace`, so that a file with a failed row is kept."""
        return False

    def trusted_sites(self) -> list[str]:
        """Addresses, besides those in `address_options`, whose sites count as named by the flow."""
        return []

    def token_columns(self) -> Mapping[str, bool]:
        """The columns that it may send as credentials, each with whether that is certain."""
        return {}

    def sample_options(self, requests: int) -> dict[str, Any]:
        """Options to change when the studio runs it on a sample, in which it may make so many `requests`."""
        return {}

    def defaults_among(self, before: Sequence["Step"], after: Sequence["Step"]) -> dict[str, Any]:
        """Options left unsaid that follow from the steps which its rows come from and go to, in order."""
        return {}

    def column_origin(self, name: str, given: Sequence[str]) -> str | None:
        """Which of the `given` input columns an output column's value comes from, if that can be told."""
        read = [each for each in self.reads(0) if each in given]
        return name if name in given else read[0] if len(read) == 1 else None


class Predictable(Step):
    """Extend this as well, for a step that does no more than its options say.

    The same input gives the same output, it changes no column that its options do not name, and it puts
    no secret into an address on its own.
    """

    def repeatable(self) -> bool:
        return True

    def may_change_column(self, name: str) -> bool:
        return mentions(self, name)


def mentions(step: Step, column: str) -> bool:
    """Whether a column's name stands as a word in a step's options, but for those that can only read it."""
    return stands_in([value for name, value in step if name != "keep"], column)


def stands_in(options: list[Any], column: str) -> bool:
    """Whether a column's name is a word in these values, at any depth. A `Template` does not count."""
    word = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)")
    return any(word.search(str(value)) for value in _leaves(options) if not isinstance(value, Template))


def _leaves(value: Any) -> Iterator[Any]:
    """The plain values in options of any depth, with the keys of maps."""
    if isinstance(value, BaseModel):
        value = [item for _, item in value]
    elif isinstance(value, dict):
        value = [each for pair in value.items() for each in pair]
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _named_columns(step: Step) -> Iterator[str]:
    for value in _leaves(step):
        if isinstance(value, Column):
            yield str(value)
        elif isinstance(value, Template):
            yield from value.columns


class Source(Step):
    def arity(self) -> tuple[int, int | None]:
        return 0, 0

    def endless(self) -> bool:
        return False

    def is_self_contained(self) -> bool:
        return False

    def input_files(self, site: Site) -> list[Path]:
        """The files at its `path`, if its rows follow from their names and contents. A test copies them."""
        return []

    def at(self, site: Site) -> Self:
        """The step, with the options left unsaid that follow from the files which it names."""
        return self

    def prepare(self, site: Site) -> None:
        """When it is run for each row: start on what `read` will soon need, without waiting for it."""

    def keeps_empty_rows(self) -> bool:
        """When it is run for each row: whether one that names nothing, or gives no rows, stays."""
        return False

    def unread(self, rows: pl.DataFrame, context: Context) -> pl.DataFrame:
        """If it is incremental: a chunk's rows that are to go on. Unlike `read`, it may `Context.recall`."""
        return rows

    def column_types(self) -> Schema:
        """Those that are known without reading. A result with no rows has them."""
        return {}

    def categories(self) -> dict[str, Categories]:
        """By column, those that its data had. Its rows hold the plain values."""
        return {}

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        """Yield the rows after `cursor`; None is the start. Runs in a thread of its own, and may block."""
        raise NotImplementedError


class Transform(Step):
    # Whether batches go to worker processes: for work that is per row in Python, or may never return.
    in_worker: ClassVar[bool] = False

    def carries_state(self) -> bool:
        """Whether the workers' batches must run one at a time, each handing `Outcome.state` to the next."""
        return False

    def remembers_across(self, column: str) -> bool:
        return self.carries_state()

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

    def may_change_column(self, name: str) -> bool:
        return name in (self.into or self.column)

    def column_origin(self, name: str, given: Sequence[str]) -> str | None:
        origin = dict(zip(self.into or self.column, self.column, strict=True)).get(name, name)
        return str(origin) if origin in given else None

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
    """A `CAUSE` that names the column and its value, if it has one; null where `fault` is."""
    shown = as_text(col(name), schema[name]).str.slice(0, 200)
    quoted = pl.concat_str(pl.lit(tr(f'column "{name}": "', f"列“{name}”：“")), shown, pl.lit(tr('" ', "”")))
    # A whole sentence, so that a reader of the other language gets it reworded.
    bare = tr('column "{name}" {fault}', "列“{name}”{fault}").format(name=name, fault="")
    return pl.concat_str(quoted.fill_null(bare), fault)


class Stateful(Step):
    def start(self, context: Context) -> Operator:
        raise NotImplementedError


class Sink(Stateful):
    """Stores rows and passes them on. A preview leaves it out."""

    acts = True
    # Whether its rows only go on to other parts of the job, which may need the tokens in them.
    stays_in_job: ClassVar[bool] = False

    def targets(self, site: Site) -> list[str]:
        """What it writes to, so that `check` can refuse two steps writing to one place."""
        return []

    def places(self, site: Site) -> list[Target]:
        """The same, told apart across flows. Runs take turns at each, and known keys belong to it."""
        return [
            Target(text, Path(text), staged=self.needs_end())
            if Path(text).is_absolute()
            else Target(text, name=text)
            for text in self.targets(site)
        ]

    def locked_places(self, site: Site, inputs: list[Columns]) -> list[Target]:
        """Those at which runs take turns. They may be more than the ones that its rows go to."""
        return self.places(site)

    def stores_rows(self, site: Site) -> bool:
        """Whether it puts the rows themselves somewhere, rather than act on what they say."""
        return bool(self.targets(site))

    def may_empty(self, targets: list[Target], site: Site) -> bool:
        """If it prepares: whether it may remove rows from one of these."""
        return False

    def is_empty(self, site: Site) -> bool:
        """Whether its target is sure to hold no rows, so that what was known of it no longer counts."""
        return False

    def may_have_been(self, address: str, site: Site) -> bool:
        """Whether its target may once have had this `Target.address`: by default, if that file is gone."""
        file, _, name = address.partition("|")
        alike = any(each.file and each.name == name for each in self.places(site))
        return alike and bool(file) and "{}" not in file and not Path(file).exists()

    def target_effect(self, inputs: list[Columns]) -> Effect:
        """What it does to its target. By default, one that `needs_end` replaces it and others append."""
        return "replace" if self.needs_end() else "append"

    def destination(self, site: Site) -> str:
        """What to call the place that its rows wait to go to. Never with a password in it."""
        return ", ".join(self.targets(site)) or str(self.about.label)

    def waits_for_verdict(self) -> bool:
        """Whether, if it appends or merges, it gets its rows only once the run has judged them."""
        return True

    def only_adds(self) -> bool:
        """Whether, if it appends, all that is stored stays as it is."""
        return True

    def previewed(self, output: str, rows: pl.DataFrame) -> pl.DataFrame:
        """What a preview, which stores nothing, shows as a named output."""
        return rows

    def removes_absent(self) -> bool:
        """Whether, if it merges, it also removes stored rows that its own lack. See `Writer.survey`."""
        return False

    def removes_input(self) -> bool:
        """Whether it takes away what the rows came from, so may act only after all other sinks have."""
        return False

    def announces(self) -> bool:
        """Whether it tells people of the rows, so may act only once all other sinks have published."""
        return False

    def removed_file(self, row: Mapping[str, Any], site: Site) -> Path | None:
        """If it `removes_input`: the file that it takes away for a row."""
        return None

    def rehearse(self, context: Context) -> Writer | None:
        """A writer that changes nothing, to find faults and reasons to stop while the rows wait.

        If it merges, it counts the stored rows that it would overwrite as "changed".
        """
        return None

    def identifying_columns(self) -> list[str] | None:
        """The columns by which a retry knows a row that was appended before. None is all of them."""
        return None

    def may_change_column(self, name: str) -> bool:
        return False

    def start(self, context: Context) -> Writer:
        raise NotImplementedError
