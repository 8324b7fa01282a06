"""What an entry may ask of the job that it is a part of."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from windrow.engine.graph.build import build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.history import lifecycle
from windrow.engine.history.folders import Busy, Launch
from windrow.engine.history.result import Result
from windrow.engine.runtime.coordinator import Stopped
from windrow.engine.runtime.progress import Progress
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.values import as_value, map_texts
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.scheduling.alerts import Alerts
from windrow.steps.handover import Handover

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class JobContext:
    """The runner makes one each time that it runs an entry."""

    folder: Path  # of the job file
    scope: Variables
    written: Mapping[str, Any]  # the entry's options before `${...}` was filled in
    handover: Handover  # the rows and variables that the job's flows pass to each other
    loop_rows: Handover  # a copy of the handed rows for `for_each`, as its rounds may hand over others
    alerts: Alerts
    launch: Launch
    report: Callable[[Progress], None]
    # Runs a file with these parameters; the flag says whether its rows are wanted. Raises Busy.
    start_file: Callable[[Path, Mapping[str, str], Launch, bool], Result]

    @property
    def variables(self) -> Mapping[str, str]:
        return self.scope.params

    @property
    def workspace(self) -> Workspace:
        return self.scope.workspace

    def path(self, path: str) -> Path:
        """Where a path that is written in the job file leads."""
        return self.folder / Path(path).expanduser()

    def sleep(self, seconds: float, waiting_for: str | None = None) -> None:
        """Wait, and show what for. Raises Stopped if the job is stopped meanwhile."""
        end = time.monotonic() + seconds
        while True:
            if any(file.exists() for file in self.launch.stop_files):
                raise Stopped
            if (left := end - time.monotonic()) <= 0:
                return
            self.report(
                Progress(0, 0, 0, 0, 0, waiting_for or tr(f"{left:.0f} s to pass", f" {left:.0f} 秒"))
            )
            time.sleep(min(left, _POLL_SECONDS))

    def run_file(self, path: str, params: Mapping[str, str], *, keep_rows: bool) -> Result:
        """Run a flow or a job, with a history of its own, once no other run of it is going."""
        while True:
            try:
                return self.start_file(self.path(path), params, self.launch, keep_rows)
            except Busy:
                self.sleep(_POLL_SECONDS, tr(f"another run of {path}", f" {path} 的另一次运行"))

    def run_steps(self, *steps: dict[str, Any]) -> Result:
        """Run steps, written as in a flow file, with the job's variables as parameters."""
        plain = map_texts(list(steps), str)
        flow = Flow.build(plain, params=dict.fromkeys(self.variables), folder=self.folder)
        values = {name: as_value(value) for name, value in self.variables.items()}
        try:
            graph = build_graph(flow, values, self.workspace, self.scope.due)
            check_graph(graph)
        except FlowError as error:
            raise WindrowError(" ".join(each.message for each in error.problems)) from None
        result = lifecycle.run_aside(graph, Settings(keep_rows=True), self.report)
        # The place in a flow that nobody wrote would only mislead.
        for node in graph.nodes.values():
            place = str(node.place.problem("")) + ": "
            result.problems = [each.removeprefix(place) for each in result.problems]
        return result

    def alert(self, to: list[str] | None, title: str, text: str) -> list[str]:
        """Send to these addresses, or to all of the job's. Returns what went wrong."""
        return self.alerts.say(to, title or self.alerts.name, self.scope.redact(text))
