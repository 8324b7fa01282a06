"""What a job hands on to the flows and jobs that it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Self

from windrow.engine.runtime.stages.base import Settings
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.language import tr


@dataclass(frozen=True)
class Setup:
    workspace: Workspace
    settings: Settings = field(default_factory=Settings)
    # Reads a file. It gets the variables, which decide how a Kettle file is translated.
    load: Callable[[Path, Mapping[str, str]], Flow] = lambda path, variables: Flow.load(path)
    callers: tuple[Path, ...] = ()  # the jobs that are running, outermost first
    due: datetime | None = None  # what dates count from; by default, the start

    def inside(self, job: Flow) -> Self:
        """The setup for the files that this job runs."""
        return replace(self, callers=(*self.callers, job.path.resolve()))

    def load_called(self, path: Path, variables: Mapping[str, str]) -> Flow:
        """Read a file that an entry runs. Raises FlowError, also for one that is among its own callers."""
        if (file := path.resolve()) in self.callers:
            cycle = " → ".join(each.name for each in (*self.callers, file))
            raise FlowError(tr(f"A job cannot run itself: {cycle}", f"作业不能循环调用：{cycle}"))
        return self.load(file, variables)
