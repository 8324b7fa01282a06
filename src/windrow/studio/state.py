"""What a running studio holds, which each endpoint receives."""

import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from windrow.api.queued import dispatch
from windrow.errors import WindrowError
from windrow.flow import plugins
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.scheduling.schedules import Schedule
from windrow.scheduling.service import adopt, serving
from windrow.studio.library import Library
from windrow.studio.preview.process import Previewer
from windrow.studio.results import Results


class Studio(ExitStack):
    def __init__(self, workspace: Workspace, *, served: bool = False) -> None:
        """Whoever serves a workspace vouches for its files: they may be queued without a review."""
        super().__init__()
        self.workspace, self.served = workspace, served
        self.scratch = Path(
            self.enter_context(tempfile.TemporaryDirectory(prefix="windrow-", ignore_cleanup_errors=True))
        )
        self.library = Library(workspace)
        self.previewer = Previewer(workspace, self.scratch)
        self.callback(self.previewer.close)
        self.results = Results(self.scratch)
        self.workers_seen: dict[str, float] = {}  # by name, when each was last heard
        self._practice: str | None = None
        self._port_file = workspace.state / "practice-port"

    def start(self) -> None:
        self.previewer.start()
        plugins.use(self.workspace)
        if self.served:
            adopt(self.workspace)
        self.enter_context(serving(self.workspace, dispatch, self.holds))
        if self._port_file.exists():
            self.practice_site()

    def runnable(self, name: str) -> Flow:
        return self.library.load(name) if self.served else self.library.approved(name)

    def holds(self, schedule: Schedule) -> bool:
        """Whether a schedule that was set here must wait, since its file now wants more than was allowed."""
        if self.served or not schedule.reviewed:
            return False
        try:
            return self.library.approvals.has_foreign(self.library.load(schedule.flow))
        except WindrowError:
            return False  # its run fails, and says why

    def practice_site(self) -> str:
        """It keeps its port from one session to the next, for the flows that were built on it."""
        from windrow.practice import practice_site

        if self._practice is None:
            with suppress(OSError, ValueError, OverflowError):
                self._practice = self.enter_context(practice_site(int(self._port_file.read_text("utf-8"))))
        if self._practice is None:
            self._practice = self.enter_context(practice_site())
            self.workspace.prepare()
            self._port_file.write_text(self._practice.rpartition(":")[2], encoding="utf-8")
        return self._practice


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Current = Annotated[Studio, Depends(_studio)]
