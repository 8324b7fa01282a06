"""What a run's ledger says of the run as a whole: what it was given, and how it ended.

The ledger stores it as JSON, so a new field needs a default, and a renamed one its stored `name`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from dataclasses import field as data_field
from datetime import datetime
from typing import Any, Literal, TypeVar

from msgspec import Struct, field

from windrow.engine.audit.coverage import Coverage
from windrow.engine.audit.verdict import Verdict
from windrow.engine.history.states import FINISHED, Action, Status
from windrow.engine.runtime.checkpoint import Counts
from windrow.flow.values import from_wire
from windrow.language import tr
from windrow.steps.delivery import Delivery


@dataclass
class Repair:
    """A selector that finds on the new pages what the old one found on the old."""

    step: str
    field: str | None  # None for `each`
    old: str
    new: str
    samples: list[str]

    def __str__(self) -> str:
        name = f"{self.step}: {self.field or 'each'}"
        return tr(
            f'{name}: "{self.new}" finds what "{self.old}" used to.',
            f"{name}：“{self.new}”能找到“{self.old}”以前找到的内容。",
        )


@dataclass
class Doubt:
    """A way in which a run's rows fall far short of those of the good runs before it, or change kind."""

    step: str
    column: str | None  # None if it is the number of rows
    message: str
    site: str | None = None  # None if it is about the run as a whole


@dataclass
class SiteReport:
    """What became of one site, in a flow that visits several."""

    site: str  # its host, or its address if rows bring their own selectors
    pages: int = 0
    rows: int = 0
    failed: int = 0
    cause: str = ""  # of its first failed row
    doubts: list[str] = data_field(default_factory=list)  # these and its lists that fell short

    @property
    def good(self) -> bool:
        """Whether later runs may hold the site to this. A few failed rows do not spoil it."""
        return not self.doubts and 10 * self.failed <= self.rows

    @property
    def trouble(self) -> str:
        return " ".join(filter(None, [*self.doubts, self.cause]))


@dataclass(kw_only=True)
class StoredResult:
    """How a run ended. `Result` adds the means to read its rows."""

    run_id: str
    status: Status
    seconds: float
    pages: int
    rows: int  # that left the last step
    failed: int
    steps: dict[str, Counts]
    deliveries: list[Delivery]
    warnings: list[str]
    problems: list[str]  # why it is not complete
    columns: list[str]  # of the last step, as far as they are known without rows
    kept_bytes: int | None  # the size of the kept rows; None if they were not kept
    doubts: list[Doubt] = data_field(default_factory=list)  # they are among the problems too
    repairs: list[Repair] = data_field(default_factory=list)  # proposed for them
    refused: bool = False  # it failed in a way that resuming cannot mend
    reused: int = 0  # of the pages, those that a retry or a replay did not request
    verdict: Verdict | None = None  # None for a job, and for a run of release 0.1.0
    coverage: dict[str, Coverage] = data_field(default_factory=dict)  # by each step that has a pager
    sites: list[SiteReport] = data_field(default_factory=list)  # if the flow visits several

    def sites_by_trouble(self) -> list[SiteReport]:
        """Those with doubts or failed rows come first."""
        return sorted(self.sites, key=lambda each: not each.trouble)

    def counts_of_sites(self) -> list[str]:
        """For each step that has a pager, a line such as "fetch: 47 of the 47 that the site lists"."""
        return [f"{id}: {each}" for id, each in self.coverage.items()]


class Signature(Struct):
    """Digests of what must be the same for a run to be resumed."""

    params: dict[str, str] = {}
    steps: dict[str, dict[str, str]] = {}  # by step id, one for each option
    inputs: dict[str, Any] = {}  # the version of each file or table that is read
    places: dict[str, dict[str, str]] = {}  # by step id, where a sink writes
    undated: dict[str, dict[str, str]] = {}  # as `steps`, for those with dates, and the same on every day

    def recipe(self, ids: Iterable[str]) -> list[dict[str, str] | None]:
        """What these steps do, whatever the day."""
        return [self.undated.get(id) or self.steps.get(id) for id in ids]

    def days(self, ids: Iterable[str]) -> list[dict[str, str]]:
        """What differs in these steps from day to day. Empty if they use no date."""
        return [self.steps[id] for id in ids if id in self.undated]


class Rerun(Struct, kw_only=True):
    """What a retry or a replay takes over from earlier runs.

    Those are named by their folders, which are beside this run's unless the path is absolute.
    """

    action: Action
    origin: str = ""  # the id of the first run in the chain of reruns
    pages_from: str | None = field(default=None, name="pages")  # whose responses stand in for requests
    appended_from: str = field(default="", name="stored")  # which knows all the rows appended so far
    gated: list[str] = []  # appending sinks, which are to get only the rows that they lack
    left_out: list[str] = []  # sinks whose work is done and would not change
    emptied: list[str] = []  # sinks whose targets have lost what they got, so get all rows
    confirmed: bool = False  # a replay may remove rows and overwrite newer ones
    readers: list[str] = []  # steps that read pages: one on which they failed is requested again


class Sequel(Struct):
    """What a run takes over from one that was cut short as it appended, so as not to repeat its rows."""

    appended_from: str  # that run's folder
    gated: list[str]  # the sinks that it appended to
    same_input: bool  # as far as can be told


class Record(Struct, kw_only=True):
    """A job's record adds to it. `started` and the fields from `seed` to `cut_short` are for flows only."""

    status: Literal["running", Status] = "running"  # "running" also after a kill
    source: str = field(name="flow")  # the text of the flow or job
    wired_params: dict[str, Any] = field(name="given")  # in the form of `to_wire`
    started: str = ""  # the flow's clock, in ISO form. A rerun has that of its origin
    due_at: str = ""  # what its dates count from, in ISO form, with the offset of the schedule's zone
    seed: int = 0
    keep_rows: bool | None = None
    home: str = ""  # the workspace in which it was last worked on
    full: bool = False  # incremental steps skip nothing
    seconds: float = 0.0  # summed over its resumptions
    signature: Signature = field(default_factory=Signature)
    rerun: Rerun | None = field(default=None, name="redo")
    sequel: Sequel | None = None
    publishing: bool = False  # all its sinks were ready, and some may have changed their targets
    finished_late: bool = False  # a later run had to finish its publishing
    left_rows: bool = False  # it was given up, and the digests of what it appended as it went are whole
    objections: list[str] = []  # what a replay would destroy, for which all its rows wait
    accepted: bool = False  # its rows are to be published whatever the verdict
    cut_short: bool = False  # it was accepted before it had reached its end
    result: StoredResult | None = None

    def __post_init__(self) -> None:
        if self.status == "running":
            self.result = None  # format 1 leaves a resumed run the result of its earlier stop

    @property
    def params(self) -> dict[str, str]:
        """As they were given, credentials included."""
        return dict(from_wire(self.wired_params))

    @property
    def due(self) -> datetime:
        written = self.due_at or self.started
        return datetime.fromisoformat(written) if written else datetime.now().astimezone()

    @property
    def finished(self) -> bool:
        return self.status in FINISHED


RecordKind = TypeVar("RecordKind", bound=Record)
