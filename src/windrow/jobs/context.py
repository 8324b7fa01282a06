"""What entries may ask of the job that they are a part of."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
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
from windrow.errors import FlowError, Problem, WindrowError
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.values import map_texts
from windrow.flow.workspace import Workspace
from windrow.jobs.document import Job
from windrow.language import tr
from windrow.scheduling.alerts import Alerts
from windrow.steps.handover import Handover

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Setup:
    """What a job hands on to all that it runs."""

    workspace: Workspace
    settings: Settings = field(default_factory=Settings)
    load: Callable[[Path, Mapping[str, str]], Flow] = lambda path, variables: Flow.load(path)
    callers: tuple[Path, ...] = ()


class Surroundings:
    def __init__(self, job: Job, setup: Setup, params: Mapping[str, str]) -> None:
        self.job, self.workspace = job, setup.workspace
        self.setup = replace(setup, callers=(*setup.callers, job.source.path.resolve()))
        inherited = setup.settings.handover.inherited if setup.settings.handover else {}
        self.scope = Variables({**inherited, **params}, setup.workspace)
        self.variables = self.scope.params
        self.written: dict[str, Any] = {}  # the entry's options before `${...}` was filled in
        # The rest is set by the runner.
        self.launch = Launch()
        self.keep_rows = False
        self.handover = self.taken = Handover.within(Path())  # `taken`: the rows of a for_each
        self.report: Callable[[Progress], None] = lambda progress: None
        self.log: Callable[[str], None] = lambda message: None
        self.alerts = Alerts(job.name, [])

    def path(self, path: str) -> Path:
        """Relative to the job file."""
        return self.job.source.path.resolve().parent / Path(path).expanduser()

    def sleep(self, seconds: float, waiting_for: str | None = None) -> None:
        """Ends the entry if the job is stopped meanwhile."""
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

    def run_file(self, path: str, params: Mapping[str, str]) -> Result:
        """Run a flow or a job, with a history of its own. It also gets the variables that it declares."""
        from windrow.jobs.runner import run_file

        source = self._load(path, params)
        declared = Job(source).params if source.is_job else source.tree().get("params") or ()
        given = {name: self.variables[name] for name in declared if name in self.variables} | dict(params)
        wanted = self.keep_rows or "sets" in self.written
        handover = replace(self.handover, inherited=self.variables)
        settings = replace(self.setup.settings, keep_rows=wanted or None, handover=handover)
        setup = replace(self.setup, settings=settings)
        while True:
            try:
                return run_file(source, given, setup, resume=True, progress=self.report, launch=self.launch)
            except Busy:
                self.sleep(_POLL_SECONDS, tr(f"another run of {path}", f" {path} 的另一次运行"))

    def check_file(self, path: str) -> list[Problem]:
        """Only its form is checked, since earlier entries may make its input."""
        try:
            source = self._load(path)
            _ = Job(source) if source.is_job else source.tree()
        except FlowError as error:
            return error.problems
        return []

    def run_steps(self, *steps: dict[str, Any]) -> Result:
        """Run steps, written as in a flow file, with the job's variables as parameters."""
        plain = map_texts(list(steps), str)
        flow = Flow.build(plain, params=dict.fromkeys(self.variables), folder=self.path("."))
        try:
            graph = build_graph(flow, self.variables, self.workspace)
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
        return self.alerts.say(to, title or self.job.name, self.scope.redact(text))

    def _load(self, path: str, params: Mapping[str, str] | None = None) -> Flow:
        file = self.path(path).resolve()
        if file in self.setup.callers:
            cycle = " → ".join(each.name for each in (*self.setup.callers, file))
            raise FlowError(tr(f"A job cannot run itself: {cycle}", f"作业不能循环调用：{cycle}"))
        return self.setup.load(file, self.variables | dict(params or {}))
