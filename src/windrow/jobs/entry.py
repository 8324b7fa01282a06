"""How a kind of job entry is declared: an `Entry` subclass, alone in `entries/<name>.py`."""

import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import WrapValidator

from windrow.engine.history.result import Result
from windrow.engine.history.states import Status
from windrow.errors import Problem
from windrow.language import Text
from windrow.steps.options import Options

if TYPE_CHECKING:
    from windrow.jobs.context import Surroundings

# Text that stays what it is, so that a secret in it is still known as one.
Kept = Annotated[
    str, WrapValidator(lambda value, as_text: value if isinstance(value, str) else as_text(value))
]


@dataclass
class Done:
    """What came of an entry. Anything but "complete" takes the `on_failure` path."""

    status: Status = "complete"
    message: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)  # to set for the entries that follow
    rows: Callable[[], Iterable[Mapping[str, Any]]] = tuple  # called only if a later entry wants them
    result: Result | None = None

    @classmethod
    def check(cls, passed: bool, otherwise: str) -> "Done":
        return cls() if passed else cls("failed", otherwise)


class Entry(Options):
    """Its fields are its options, declared with `option` as a step's are."""

    help: ClassVar[Text]
    main: ClassVar[str | None] = None  # the option that may stand alone
    # A condition that does not hold chooses a path. That is no fault, as long as there is a path for it.
    is_condition: ClassVar[bool] = False
    # "forgive": earlier failures no longer count against the job. "end": the job ends here.
    effect: ClassVar[str | None] = None

    def problems(self, job: "Surroundings") -> list[Problem]:
        """What can be known to be wrong before the job starts. Must change nothing."""
        return []

    def run(self, job: "Surroundings") -> Done:
        """A WindrowError or an OSError fails the entry."""
        raise NotImplementedError


@cache
def entry_names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).with_name("entries").glob("[!_]*.py"))


def entry_class(name: str) -> type[Entry]:
    module = importlib.import_module(f"windrow.jobs.entries.{name}")
    (declared,) = (
        found
        for _, found in inspect.getmembers(module, inspect.isclass)
        if issubclass(found, Entry) and found.__module__ == module.__name__
    )
    return declared
