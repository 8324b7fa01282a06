"""What a job's run left behind."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from windrow.engine.history.result import Result, Status


@dataclass
class EntryRun:
    id: str
    status: Status
    seconds: float
    message: str = ""
    run: str | None = None  # the id of the flow's or job's own run
    rows: int | None = None


@dataclass(repr=False)
class JobResult(Result):
    """`pages`, `rows` and `failed` add up the flows that it ran. Its one row holds its variables."""

    entries: list[EntryRun] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    resumable: bool = False  # it ended at an entry, from which it can go on

    def iter_dicts(self) -> Iterator[dict[str, Any]]:
        yield dict(self.variables)

    @classmethod
    def from_json(cls, stored: dict[str, Any], folder: Path) -> Self:
        return super().from_json(
            stored | {"entries": [EntryRun(**each) for each in stored["entries"]]}, folder
        )
