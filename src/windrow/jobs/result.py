"""What a job's run left behind."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from windrow.engine.history.result import Result
from windrow.jobs.record import StoredJobResult


@dataclass(repr=False, kw_only=True)
class JobResult(Result, StoredJobResult):
    """`pages`, `rows` and `failed` add up the flows that it ran. Its one row holds its variables."""

    def iter_dicts(self) -> Iterator[dict[str, Any]]:
        yield dict(self.variables)
