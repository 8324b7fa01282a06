"""How a kind of job entry is declared: an `Entry` subclass, alone in `entries/<name>.py`.

As with a step, its fields are its options and `about` describes it. Validation, the JSON Schema, help,
the reference, the studio's list and a test derive from that.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from windrow.engine.history.result import Result
from windrow.engine.history.states import Status
from windrow.flow.values import texts_in
from windrow.jobs.context import JobContext
from windrow.steps.base import About, Declared
from windrow.steps.powers import Powers


@dataclass(frozen=True)
class JobExample:
    """A small job and what comes of it, which serves as help, as manual and as a test."""

    entries: str  # a YAML list; ${bot} is a chat bot's address
    files: Mapping[str, str] = field(default_factory=dict)  # text files beside the job
    status: Status = "complete"
    messages: Sequence[str] = ()  # what its entries write to the log, in order
    files_after: Mapping[str, str | None] = field(default_factory=dict)  # None for one that is gone


@dataclass
class EntryOutcome:
    """What came of an entry. Anything but "complete" takes the `on_failure` path."""

    status: Status = "complete"
    message: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)  # to set for the entries that follow
    rows: Callable[[], Iterable[Mapping[str, Any]]] = tuple  # called only if a later entry wants them
    result: Result | None = None  # of the flow or job that the entry ran

    @classmethod
    def success_if(cls, passed: bool, otherwise: str) -> Self:
        """Complete, or else failed with the message `otherwise`."""
        return cls() if passed else cls("failed", otherwise)


class Entry(Declared):
    about: ClassVar[About[JobExample]]

    # A condition that does not hold chooses a path. That is no fault, as long as there is a path for it.
    is_condition: ClassVar[bool] = False
    # Once it has run, the failures so far no longer count against the job.
    clears_failures: ClassVar[bool] = False
    # If it fails, the job ends there, whatever `on_failure` says.
    failure_ends_job: ClassVar[bool] = False

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers | None:
        """What the user must approve in a job from elsewhere. With None, the entry is shown whole."""
        return None

    @classmethod
    def variables_set(cls, options: Mapping[str, Any]) -> list[str] | None:
        """The variables that it sets, by its options as written. None if it may set any."""
        return list(texts_in(options.get("sets")))

    @classmethod
    def row_columns(cls, options: Mapping[str, Any]) -> list[str] | None:
        """The columns of its rows, by its options as written. None if they show only when it runs."""
        return None

    def problems(self) -> list[str]:
        """Why it cannot run, as far as that is known before the job starts. Must change nothing."""
        return []

    def run(self, job: JobContext) -> EntryOutcome:
        """Do the entry's work. A WindrowError or an OSError fails the entry."""
        raise NotImplementedError
