"""A run's judgement of itself, which decides what its sinks may publish."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# "missing": the rows that there are can be trusted, but there should be more.
# "wrong": the rows themselves are in doubt.
Fault = Literal["missing", "wrong"]
# "failed": the run did not reach its end, because of an error or a stop.
Verdict = Literal["complete", Fault, "failed"]


@dataclass(frozen=True)
class Finding:
    """One reason why a run is not complete."""

    fault: Fault
    message: str  # one sentence for the user, which names the step if there is one
    # The steps at which rows went missing. None if that is not known, so that it may be any.
    steps: tuple[str, ...] | None = None


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    """The verdict on a run that reached its end: the worst of what was found."""
    faults = {each.fault for each in findings}
    return "wrong" if "wrong" in faults else "missing" if faults else "complete"
