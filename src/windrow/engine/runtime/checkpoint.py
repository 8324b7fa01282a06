"""Where a run's steps stood at its last commit. A resumed run starts from it, and others read its counts.

The ledger stores it as JSON, so a new field needs a default, and a renamed one its stored `name`.
"""

from dataclasses import dataclass
from dataclasses import field as data_field
from typing import Any, NamedTuple

from msgspec import Struct, convert, field

from windrow.engine.audit.kind_tally import Kinds
from windrow.steps.delivery import Delivery, Removal

# The engine adds steps of its own, with ids that no step of a flow can have.
ENGINE_STEP = "/"
RESULT_STEP = f"{ENGINE_STEP}rows"  # the last, which keeps the rows for the run's result


@dataclass
class Counts:
    """`rows_in` is always `passed + filtered + failed`. A source's `rows_in` is what it read."""

    rows_in: int = 0
    passed: int = 0
    filtered: int = 0
    failed: int = 0
    emitted: int = 0
    routed: int = 0  # failed rows that the flow itself took care of
    seconds: float = 0.0
    # The step's own, by their English labels. A plugin may count fractions, which must not spoil the record.
    counters: dict[str, int | float] = data_field(default_factory=dict)
    labels: dict[str, str] = data_field(default_factory=dict)  # their Chinese labels
    consulted: int = 0  # of `rows_in`, those of a table in which other rows are only looked up

    @property
    def unhandled(self) -> int:
        """The failed rows that count against the run."""
        return self.failed - self.routed


class AccountState(Struct):
    """One step's bookkeeping. `Account` explains the fields."""

    counts: Counts = field(default_factory=Counts)
    absent: dict[str, list[str] | None] = {}
    filled: dict[str, int] = {}
    late: list[Any] | None = None
    notices: dict[str, str] = {}
    by_site: dict[str, dict[str, int]] = {}
    kinds: Kinds = {}
    capped: bool = False
    site_kinds: dict[str, Kinds] = {}

    def told(self) -> list[str]:
        """Its notices, with their totals."""
        totals = self.counts.counters
        return [text.replace("{count}", f"{totals[label]:,}", 1) for label, text in self.notices.items()]


class QueueState(NamedTuple):
    """The rows between two steps. `Queue` explains the fields."""

    head: int = 0
    tail: int = 0
    ended: bool = False
    closed: bool = False


class PagesState(NamedTuple):
    end: int = 0  # of the page store; what lies beyond is overwritten
    stored: int = 0  # how many pages it holds


class StageState(Struct):
    done: bool = False
    state: Any = None  # each kind of stage has its own form


class HeldState(Struct):
    """The rows that wait for the run's verdict in front of a sink."""

    size: int = 0  # of their spool
    rows: int = 0
    stopped: bool = False  # the sink wants no more
    begun: bool = False  # publishing has
    writer: Any = None  # what the sink's own `save` returned
    loaded: int = 0  # the rows that it had had by then
    ended: bool = False  # it has been told that they were all
    left_out: list[int] = []  # the rows that stand for input files which must stay
    unfit: list[int] = []  # the rows that failed in the writer's survey
    removal: Removal | None = None  # what that survey found, if the sink removes what is absent


class OperatorState(Struct):
    """The `state` of a stage that runs a stateful step or a sink."""

    operator: Any = None  # what the step's own `save` returned
    ended: list[bool] = []  # for each input
    # If the step stopped early: for it and each step that feeds it alone, the number of the last row used.
    stop: dict[str, int | None] | None = None
    # For each group that the step has ended: its number, and the same row numbers.
    closed_groups: list[tuple[Any, dict[str, int | None]]] = field(default_factory=list, name="closed")
    begun: bool = False  # a checkpoint holds the sink's first state
    deliveries: list[Delivery] | None = None  # once the sink has published
    held: HeldState | None = None


class ResultRowsState(NamedTuple):
    """What the engine's last step saves."""

    whole: bool = True  # no rows were left out for being too many
    size: int = 0  # of the file that holds them


class Checkpoint(Struct):
    """Empty for a run that has committed nothing yet."""

    stages: dict[str, StageState] = {}  # by the id of each stage's first step
    queues: dict[str, QueueState] = {}
    accounts: dict[str, AccountState] = {}  # by step id
    pages: PagesState = PagesState()
    warnings: list[str] = []

    def counts(self, step: str) -> Counts:
        return self.accounts.get(step, AccountState()).counts

    def flow_counts(self) -> dict[str, Counts]:
        """The counts of the flow's own steps, by id."""
        return {id: each.counts for id, each in self.accounts.items() if not id.startswith(ENGINE_STEP)}

    def notices(self) -> list[str]:
        """What the steps have to say of their counts, as warnings."""
        return [f"{id}: {each}" for id, account in self.accounts.items() for each in account.told()]

    def deliveries(self, sink: str) -> list[Delivery]:
        return self._operator(sink).deliveries or []

    def held(self) -> dict[str, HeldState]:
        """By id, the sinks that wait for the verdict."""
        states = {id: each.state for id, each in self.stages.items() if isinstance(each.state, dict)}
        return {id: convert(state["held"], HeldState) for id, state in states.items() if state.get("held")}

    def all_read(self) -> bool:
        """Whether every step has ended, so that only publishing is left."""
        return bool(self.stages) and all(each.done for each in self.stages.values())

    def result_rows(self) -> ResultRowsState:
        return ResultRowsState(*self._operator(RESULT_STEP).operator or ())

    def _operator(self, step: str) -> OperatorState:
        return convert(self.stages.get(step, StageState()).state or {}, OperatorState)
