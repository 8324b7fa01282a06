"""What a step and the engine hand each other during a run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import polars as pl

from windrow.flow.workspace import Workspace
from windrow.language import Text
from windrow.steps.delivery import Change, Removal
from windrow.steps.delivery import Delivery as Delivery
from windrow.steps.handover import Handover
from windrow.steps.options import Columns
from windrow.tables.frames import CAUSE, ROW


@dataclass
class Outcome:
    """What became of a batch.

    Each input row must show up exactly one way, or the engine stops the run: by its `ROW` in `rows`
    or `outputs` (once or many times), in `failed`, or in the count `filtered` or `absorbed`.
    """

    rows: pl.DataFrame | None = None
    failed: pl.DataFrame | None = None  # input rows as they came, plus CAUSE
    filtered: int = 0
    absorbed: int = 0  # held by the step, which emits later through `pull`
    outputs: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # named outputs
    stopped_at: int | None = None  # the `ROW` that made the step close its input, if not the last one passed
    state: Any = None  # of a Transform that `carries_state`: the next batch finds it in `Context.saved`
    closed: Sequence[int] = ()  # the `ROW`s after which the rest of their group is not wanted
    consulted: int = 0  # of the absorbed rows, those of a table in which other rows are only looked up

    @classmethod
    def checked(cls, before: pl.DataFrame, after: pl.DataFrame) -> Self:
        """Split row-for-row results into good and failed by the `CAUSE` column of `after`."""
        if CAUSE not in after.columns:
            return cls(after)
        cause = after[CAUSE]
        if cause.null_count() == after.height:
            return cls(after.drop(CAUSE))
        bad = cause.is_not_null()
        return cls(after.drop(CAUSE).filter(~bad), before.with_columns(cause).filter(bad))

    @classmethod
    def kept(cls, before: pl.DataFrame, after: pl.DataFrame, failed: pl.DataFrame | None = None) -> Self:
        """For steps that drop rows on purpose: whatever is in neither `after` nor `failed` was filtered."""
        gone = before.height - after[ROW].n_unique() - (0 if failed is None else failed.height)
        return cls(after, failed, filtered=gone)


class Notice(Text):
    """A counter's label, for a count that the user must not miss: the run's warnings tell its total too."""

    sentence: str

    @classmethod
    def of(cls, label: Text, sentence: str) -> Self:
        """`sentence` has `{count}` for the total. The first one stands, until the total is 0 again."""
        notice = cls(*label)
        notice.sentence = sentence
        return notice


@dataclass(frozen=True)
class Chunk:
    """A batch from a source. Reading again from `cursor`, any JSON value, continues after it."""

    rows: pl.DataFrame
    cursor: Any
    failed: pl.DataFrame | None = None  # what could not be read as a row, with CAUSE
    bookmark: str | None = None  # of an incremental source: see `Context.bookmark`


@dataclass(frozen=True)
class Survey:
    """What a writer found by looking at all of its rows beside its target."""

    failed: pl.DataFrame | None = None  # the rows that it would refuse, with CAUSE
    removal: Removal = field(default_factory=Removal)


@dataclass
class Site:
    """Where a flow stands. Known before it runs."""

    folder: Path
    workspace: Workspace

    def path(self, path: str) -> Path:
        return self.folder / Path(path).expanduser()


# Runs a flow or a job file with these parameters, for a step. Returns its status, seconds and problems.
RunFile = Callable[[Path, Mapping[str, str], Workspace, Handover], tuple[str, float, str]]


@dataclass
class Context(Site):
    """One step's view of a run. All but `saved` is the same after a resume."""

    run_id: str
    step_id: str
    started: datetime  # the run's clock, with the local time zone
    seed: int
    scratch: Path  # a folder of the step's own, which lasts as long as the run; it may not exist yet
    pages: Path  # the folder of the run's PageStore
    inputs: list[Columns]  # what `check` knew of each input
    preview: bool  # nothing outside `scratch` may be changed
    dry: bool  # `run --plan`: a sink counts what it would change, and changes nothing
    saved: Any  # what the operator's `save` returned at the last checkpoint; None on a first start
    warn: Callable[[str], None]  # for the closing summary; a repeated message is shown once
    count: Callable[[Text, int], None]  # add to one of the step's own counters, such as "changed"
    # Marks the keys (text) that this step never gave before. The set is exact, on disk and checkpointed.
    first_seen: Callable[[Iterable[str]], pl.Series]
    # For an incremental step: the version with which earlier runs stored each key, or None. The step marks
    # the rows that it passes with `frames.known_mark`, and the engine remembers those that a sink stores.
    recall: Callable[[Sequence[str]], list[str | None]] = lambda keys: [None] * len(keys)
    # For an incremental source: the last `Chunk.bookmark` of a run all of whose rows reached all its targets.
    bookmark: str | None = None
    gets_records: bool = False  # for an incremental step: its rows hold all that is wanted of their pages
    remembers: bool = False  # the engine keeps its keys, as it does those of an incremental step
    # For a step that stops at known rows. Notes that the run met these keys, and tells for each whether a
    # complete run did so too (True), only runs that may have left a gap after it (False), or none (None).
    met: Callable[[Sequence[str]], list[bool | None]] = lambda keys: [None] * len(keys)
    # For the engine's `PerRow`: its source is about to read for the row with this number and these cells.
    note_input: Callable[[int, dict[str, str]], None] = lambda row, cells: None
    # For a step that `traces_files`: its rows, labelled with the file that they were read from, or with
    # one for each row that stands for a whole file.
    trace: Callable[[pl.DataFrame, Path | Sequence[Path]], pl.DataFrame] = lambda rows, origin: rows
    # For a step that shows rows to the user: the rows with their credentials hidden.
    hide: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    feeds_source: bool = False  # a source below reads what the rows name, so files must be there in a preview
    read_outputs: frozenset[str] = frozenset()  # those of its outputs that another step reads
    endless: bool = False  # the run never ends, so nothing may be put off until then
    flow: str = ""  # the flow file's full path
    handover: Handover = field(default_factory=lambda: Handover.within(Path()))  # not set in worker processes
    run_file: RunFile | None = None  # None where no other flow may be run, as in a preview


class Operator:
    """The running form of a step that has state.

    The engine calls it from one thread: `pull` until that returns None, then `push` with the next
    batch of the input that `wants` names, or `end` when that input has no more; and so on until
    `wants` is None and `pull` is dry. Between any two calls it may `save`. After a kill the operator
    is started with what it last saved and gets the same rows from there on, in batches of any size.
    """

    def wants(self, ended: list[bool]) -> int | None:
        """The input to read next. None closes them all, which cancels the work upstream."""
        return ended.index(False) if False in ended else None

    def needs_all_columns(self, input: int) -> bool:
        """Whether an input's first batch must have the columns of its last.

        If they cannot be foreseen, its rows then wait until it has ended, unless it may never end.
        """
        return False

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        raise NotImplementedError

    def end(self, input: int) -> None:
        pass

    def pull(self) -> Outcome | None:
        """The next batch that is ready, for output too large or too late to return from `push`."""
        return None

    def save(self) -> Any:
        """Make what was done so far durable, and return the state as a JSON value."""
        return None

    def close(self) -> None:
        """Release files and connections. Called however the run ends; it may be resumed later."""


class Writer(Operator):
    """The running form of a sink. `push` returns the rows that it stored.

    The engine saves once before the first `push`. Rows reach `push` only when a resumed run is sure
    to get the very same ones, so a writer may be ahead of its last `save` and skip by row count.
    """

    def survey(self, batches: Iterable[pl.DataFrame]) -> Survey:
        """Look at all the rows before the verdict, changing no target. It may be asked again until `push`.

        Only a sink that `removes_absent`, or whose changes are read, is asked.
        """
        return Survey()

    def spare(self) -> None:
        """For a sink that `removes_absent`: the run was cut short, so it is to remove nothing."""

    def ready(self, *, alone: bool) -> None:
        """Raise what would stop `publish`, without changing the target. No sink has published yet.

        If it is `alone`, no other sink would be left half-way, so costly checks can be spared.
        """

    def changes(self) -> list[Change] | None:
        """What publishing its staged rows would do to the target as it is now. None if it cannot say."""
        return None

    def is_as_left(self, rows: Iterable[pl.DataFrame]) -> bool:
        """Whether the target that it replaces is known to hold just these rows of an earlier run."""
        return False

    def try_out(self, rows: pl.DataFrame) -> Outcome:
        """For a rehearsal: as `push`, but going to some cost to find each row that would be refused."""
        return self.push(rows, 0)

    def hold(self) -> list[Delivery]:
        """As `publish` when not complete, but the rows wait even where there is no target yet."""
        return self.publish(complete=False)

    def publish(self, complete: bool) -> list[Delivery]:
        """Put staged rows in place, once the run has finished.

        Unless `complete`, and also when there are no rows, they wait beside an existing target instead
        of replacing it. After a kill it is called again, so it must be safe to repeat.
        """
        raise NotImplementedError

    def accept(self) -> list[Delivery]:
        """Put in place the rows that `publish` left waiting."""
        raise NotImplementedError

    def left_over(self) -> list[str]:
        """Once it has replaced a target for each value: the other ones, as `targets` spells them."""
        return []

    def rows_ahead(self) -> int:
        """If it appends: how many rows the target got after the `save` that this writer was started from."""
        return 0

    def discard(self) -> None:
        """Remove what an unfinished run staged: a new run has taken its place."""
