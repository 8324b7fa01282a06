"""What a job would do, for approval: all of its own text, and what the files that it runs would."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.jobs.document import Job


def files_of(job: Flow) -> Iterator[tuple[Path, dict[str, str]]]:
    """With the parameters that each may get. One that a variable names shows only in the job's text."""
    with suppress(FlowError):
        read = Job(job)
        for item in (item for item in read.items.values() if item.name in ("flow", "job")):
            given = item.written.get("params")
            params = {**read.params, **(given if isinstance(given, dict) else {})}
            path = job.path.parent / Path(str(item.written.get("file"))).expanduser()
            yield path.resolve(), {name: str(value) for name, value in params.items() if value}
