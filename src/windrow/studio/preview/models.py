"""What a preview is asked for, and what it answers."""

from typing import Literal

from pydantic import Field

from windrow.studio.cells import Column, Common
from windrow.studio.models import Cell, FailedRow, Model, Origin, StepCounts


class PreviewRequest(Model):
    flow: str
    step: int | None = None  # by default, the last
    output: str = ""
    rows: int = Field(1000, ge=1, le=10_000)
    requests: int = Field(10, ge=1, le=200)
    params: dict[str, str] = {}
    exact: bool = False  # the table is what `windrow preview` gives: the steps above get all their rows
    # The editor asks for the table first, which needs no later step, and then for all the steps' counts.
    wanted: Literal["table", "counts", "both"] = "both"
    tab: str = ""  # who asks: a newer preview supersedes only those of the same tab


class StepReport(Model):
    counts: StepCounts | None = None  # None if the step did not run
    problems: list[str] = []
    warnings: list[str] = []
    outputs: list[str] = []  # its named ones


class Crawl(Model):
    """The steps of the crawl that a table comes from, by their numbers."""

    fetch: int  # of the list's pages
    pages: list[str]
    records: int | None = None  # reads the list
    details: int | None = None  # fetches the records' own pages


class Table(Model):
    step: int  # whose rows these are: the one asked for or, if that did not run, the last before it that did
    columns: list[Column] = []
    values: list[list[Cell]] = []  # by column
    height: int = 0
    partial: bool = False
    rough: bool = False  # a step here or above needs all rows and got a sample, so the values may differ
    reads: list[str] = []
    writes: list[str] = []
    changed: dict[str, list[int]] = {}  # the rows whose value the step changed, by column
    outputs: list[str] = []  # the step's named outputs
    pages: list[str] = []  # the pages that the step read or fetched
    failures: list[FailedRow] = []
    crawl: Crawl | None = None


class Preview(Model):
    version: str = ""
    steps: list[StepReport] = []
    problems: list[str] = []  # of no one step
    table: Table | None = None
    given: list[str] = []  # the columns that reach the step that was asked for
    given_by_input: list[list[str]] = []


class Stage(Model):
    step: str
    column: str
    value: Cell
    quote: str | None = None  # the passage that the step took the value from


class CellHistory(Model):
    stages: list[Stage]  # the earliest first
    origin: Origin | None = None


class SimilarQuestion(Model):
    column: str
    similarity: float = Field(ge=0.5, le=1)
    fetch_all: bool = False  # read all rows even if that takes requests


class Group(Model):
    values: list[Common]  # the commonest first


class Similar(Model):
    groups: list[Group]  # the largest first
    more: int  # groups that are left out
    cells: int  # that were compared
    whole: bool  # those of all rows, not only the sample's


class DigitsQuestion(Model):
    column: str


class Digits(Model):
    """The most that a number of the column has before and after its point."""

    whole: int
    places: int


class CellChange(Model):
    row: int
    column: str
    new: str
    all_alike: bool = False


class Corrected(Model):
    """An item of the step `correct`."""

    column: str
    old: str
    new: str
    row: dict[str, str] = {}


class Forecast(Model):
    """What an export would do to its target as it is now."""

    rows: int  # that it would take
    failed: int  # that it would refuse
    lost: int  # that would fail on their way to it
    replaced: int  # the rows that it has, if it is replaced whole
    new: int
    changed: int
    unchanged: int
    gone: int
    repeated: int  # rows whose key an earlier one had
    whole: bool  # this is of all rows, not only of those fetched so far


Question = SimilarQuestion | DigitsQuestion | CellChange
