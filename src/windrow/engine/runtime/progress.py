"""How far a run has got, as told to whoever watches it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    seconds: float
    pages: int
    rows: int  # that have left the last step
    rate: float  # pages a second lately; rows, in a flow that fetches nothing
    failed: int
    waiting_for: str | None


Report = Callable[[Progress], None] | None
