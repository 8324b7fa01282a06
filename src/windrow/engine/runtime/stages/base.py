"""What every stage has, and what the stages of one run share."""

import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import polars as pl

from windrow.engine.audit.verdict import Finding
from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.marking import gets_records
from windrow.engine.graph.signature import fingerprint_for
from windrow.engine.history.incremental import KnownKeys
from windrow.engine.history.record import Rerun, Sequel
from windrow.engine.history.stored_run import SCRATCH_FOLDER
from windrow.engine.history.target_locks import TargetLocks
from windrow.engine.requests.hiding import Hider
from windrow.engine.requests.tokens import Tokens
from windrow.engine.rerun.context import RerunContext
from windrow.engine.rerun.input_files import InputFiles
from windrow.engine.runtime.accounts import Account
from windrow.engine.runtime.checkpoint import StageState
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.runtime.queues import Queue
from windrow.engine.workers.pool import LocalPool, Pool
from windrow.steps.handover import Handover
from windrow.steps.runtime import Context, RunFile
from windrow.tables.frames import known_mark
from windrow.web.pages import PageStore

MAX_WARNINGS = 200
MET = "/met"  # after a step's id: the name of the marks for the keys that it met
BOOKMARK = "/bookmark"  # likewise for what a source has read, and the key of its own bookmark among that


@dataclass(frozen=True)
class Settings:
    serial: bool = False
    batch_rows: int = 10**9
    preview_rows: int | None = None  # set in a preview: about how many rows are wanted
    dry: bool = False
    handover: Handover | None = None  # within a job
    run_file: RunFile | None = None  # for steps that run other flows and jobs, which the engine cannot
    full: bool = False  # incremental steps skip nothing
    keep_rows: bool | None = None  # None keeps the last step's rows as long as they are few
    broker: str | None = field(default=None, repr=False)  # Redis, through which other machines make requests


@dataclass
class Run:
    """What the stages share while a process works on a run."""

    id: str
    folder: Path
    graph: Graph
    ledger: Ledger
    settings: Settings
    started: datetime
    seed: int
    pages: PageStore
    warnings: list[str]
    # Other threads hand the coordinator things to do, or None to wake it.
    inbox: SimpleQueue[Callable[[], None] | None] = field(default_factory=SimpleQueue)
    pools: dict[str, Pool] = field(default_factory=dict)
    stopping: bool = False  # no new work is begun
    wants_commit: bool = False  # before long work, which a stop would cut short
    rerun: Rerun | None = None  # for a retry or a replay
    sequel: Sequel | None = None

    def __post_init__(self) -> None:
        self.endless = self.graph.never_ends()
        self.known = KnownKeys(self.graph)
        self.input_files = InputFiles(self.graph, self.ledger)
        self.locks = TargetLocks(self.graph.flow.path, self.graph.variables.workspace)
        can_be_rerun = not (self.preview or self.settings.dry or self.endless)
        self.rerun_context = RerunContext(
            self.graph, self.folder, self.ledger, self.rerun, self.sequel, notes_appends=can_be_rerun
        )
        earlier = self.rerun_context.responses
        self.tokens = Tokens(self.graph, self.ledger, self.pages, earlier.ledger if earlier else None)
        self.hider = Hider(self.tokens, self.warn)

    @property
    def preview(self) -> bool:
        return self.settings.preview_rows is not None

    def pool(self, kind: str) -> Pool:
        if kind not in self.pools:
            size = 1 if self.settings.serial or self.preview else None
            self.pools[kind] = LocalPool(kind, self.inbox, size)
        return self.pools[kind]

    def fetch_pool(self, *, at_home: bool) -> Pool:
        if at_home or not self.settings.broker:
            return self.pool("fetch")
        if "remote" not in self.pools:
            from windrow.engine.workers.cluster.pool import RemotePool

            self.pools["remote"] = RemotePool(self.settings.broker, self.inbox, partial(self.warn, "broker"))
        return self.pools["remote"]

    def warn(self, step: str, message: str) -> None:
        warning = f"{step}: {self.graph.variables.redact(message)}"
        if warning not in self.warnings and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(warning)

    def recall(self, node: Node, keys: Sequence[str]) -> list[str | None]:
        """The version under which earlier runs stored each key, or None if the step is to take it as new."""
        return [None] * len(keys) if self.settings.full or self.preview else self.known.recall(node.id, keys)

    def met(self, node: Node, keys: Sequence[str]) -> list[bool | None]:
        """See `Context.met`."""
        if self.preview:
            return [None] * len(keys)
        step = node.id + MET
        self.ledger.put_marks(step, known_mark(step, keys, [""] * len(keys)).to_list(), stored=True)
        if self.settings.full:
            return [False] * len(keys)

        def ask(keys: Sequence[str]) -> list[str | None]:
            return [None if each is None else str(each) for each in self.known.met(node.id, keys)]

        return [
            None if each is None else each == "True" for each in self.rerun_context.recall(step, ask, keys)
        ]

    def note_input(self, node: Node, row: int, cells: dict[str, str]) -> None:
        """Note what a source is about to read, if the run's signature could not, for a resume to check."""
        if versions := fingerprint_for(node, cells):
            # A flow that never ends may read one file again and again, and only the last time counts.
            self.ledger.put_late_input(node.id, 0 if self.endless else row, cells, versions)

    def context(self, account: Account, saved: Any = None) -> Context:
        node = account.node
        return Context(
            folder=node.site.folder,
            workspace=node.site.workspace,
            flow=str(self.graph.flow.path.resolve()),
            handover=replace(
                self.settings.handover or Handover.within(self.folder), due=self.graph.variables.due
            ),
            run_file=self.settings.run_file,
            run_id=self.id,
            step_id=node.id,
            started=self.started,
            seed=zlib.crc32(node.id.encode(), self.seed),
            scratch=self.folder / SCRATCH_FOLDER / str(list(self.graph.nodes).index(node.id)),
            pages=self.pages.folder,
            inputs=node.given,
            preview=self.preview,
            dry=self.settings.dry,
            feeds_source=node.feeds_source,
            read_outputs=frozenset(name for name, queues in account.outputs.items() if queues),
            saved=saved,
            note_input=partial(self.note_input, node),
            trace=partial(self.input_files.trace, node.id),
            warn=partial(self.warn, node.id),
            count=account.count,
            endless=self.endless,
            hide=self.hider.for_step(node),
            first_seen=lambda keys: pl.Series(self.ledger.first_seen(node.id, keys), dtype=pl.Boolean),
            recall=partial(self.rerun_context.recall, node.id, partial(self.recall, node)),
            remembers=any(keeper.node is node for keeper in self.known.keepers),
            gets_records=node.step.incremental() and gets_records(self.graph, node),
            met=partial(self.met, node),
        )


class Stage:
    """One step, or neighbours that run as one. Between calls its state is fit to be saved."""

    # Whether it runs though no step reads its rows, as a sink does.
    runs_unread = False

    def __init__(
        self, run: Run, accounts: list[Account], inputs: list[Queue], saved: StageState | None
    ) -> None:
        saved = saved or StageState()
        self.run, self.accounts, self.inputs = run, accounts, inputs
        self.account = accounts[0]  # the step that is at work, and is named in an error
        self.done = saved.done
        self.state: Any = saved.state
        self.awaits: list[Stage] = []
        self.outputs: list[Queue] = []

    def wants(self) -> Queue | None:
        """The input that it reads now."""
        return self.inputs[0] if self.inputs else None

    def congested(self, queue: Queue) -> bool:
        """Whether the step that feeds this input should wait."""
        return queue.full

    def advance(self) -> bool:
        """Do a bounded amount of work, and tell whether there was any."""
        raise NotImplementedError

    def busy(self) -> bool:
        """Whether workers have something of ours."""
        return False

    def due(self) -> float | None:
        """The time.monotonic() at which there is work even if nothing else happens."""
        return None

    def waiting_for(self) -> str | None:
        return None

    def skip_group(self, column: str, value: Any) -> None:
        """The rest of the rows with this value are not wanted, so costly work on them may be left undone."""

    def rows_begun(self) -> int | None:
        """For a stage that works far ahead in its one input: the position up to which it has begun."""
        return None

    def findings(self) -> Iterable[Finding]:
        """Why the run is not complete, beyond the rows that failed. Asked once the stage is done."""
        return ()

    def finish(self) -> None:
        """End, whether the input is used up or no longer wanted."""
        self.done = True
        for queue in self.inputs:
            queue.close()
        for queue in self.outputs:
            queue.ended = True

    def complete(self) -> None:
        """End, with the input used up."""
        for account in self.accounts:
            self.account = account
            account.require_columns()
        self.finish()

    def save(self) -> Any:
        return self.state

    def close(self) -> None:
        pass


class Stopwatch:
    def __init__(self, account: Account) -> None:
        self.counts = account.counts

    def __enter__(self) -> None:
        self.start = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        self.counts.seconds += time.perf_counter() - self.start
