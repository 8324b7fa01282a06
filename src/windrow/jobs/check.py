"""What can be known to be wrong with a job before any entry runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from windrow.engine.graph.entries import option_names
from windrow.errors import FlowError, Problem, WindrowError, did_you_mean
from windrow.flow.params import Variables
from windrow.jobs.document import Job, WrittenEntry, declared_params
from windrow.jobs.setup import Setup
from windrow.language import tr
from windrow.scheduling.alerts import Alerts, read_alerts


@dataclass(frozen=True)
class CheckedJob:
    """A job that is ready to start."""

    document: Job
    setup: Setup  # for the files that it runs
    scope: Variables  # its parameters, and the variables of the jobs that run it
    alerts: Alerts


def check_job(job: Job, given: Mapping[str, str], setup: Setup) -> CheckedJob:
    """Fill in the job's parameters, and check its alerts and entries. Raises FlowError."""
    scope = _first_variables(job, given, setup)
    alerts = Alerts(job.name, read_alerts(job.top.get("alerts"), scope, job.place("alerts")), setup.workspace)
    checked = CheckedJob(job, setup.inside(job.source), scope, alerts)
    enabled = [entry for entry in job.entries.values() if entry.wiring.enabled]
    if problems := [problem for entry in enabled for problem in _problems(entry, checked)]:
        raise FlowError(*problems)
    return checked


def _first_variables(job: Job, given: Mapping[str, str], setup: Setup) -> Variables:
    inherited = setup.settings.handover.inherited if setup.settings.handover else {}
    scope, place = Variables({**inherited, **given}, setup.workspace, setup.due), job.place("params")
    try:
        scope.params |= scope.with_dates(given)
    except WindrowError as error:
        raise FlowError(place.problem(str(error))) from None
    for name in (name for name in given if name not in job.params):
        message = tr(f'The job has no parameter "{name}".', f"作业中没有参数“{name}”。")
        raise FlowError(place.problem(message + did_you_mean(name, job.params)))
    for name, value in ((name, value) for name, value in job.params.items() if name not in given):
        try:
            if value is None and not setup.callers:
                value = setup.workspace.stand_in("param", name)
            if value is None:
                raise WindrowError(tr(f"Give it a value: -p {name}=...", f"请为它赋值：-p {name}=..."))
            scope.params[name] = scope.expand(value)
        except WindrowError as error:
            message = tr(f'Parameter "{name}": {error}', f"参数“{name}”：{error}")
            raise FlowError(place.problem(message, name)) from None
    return scope


def _problems(written: WrittenEntry, job: CheckedJob) -> Iterator[Problem]:
    # Any variable may have changed by the entry's turn, so options that read one are judged then.
    if written.reads_variables():
        known = option_names(written.kind)
        for name in (name for name in written.options if name not in known):
            message = tr(f'There is no option "{name}".', f"没有“{name}”这个选项。")
            yield written.place.problem(message + did_you_mean(name, known), name)
        return
    try:
        entry = written.validated(job.scope)
        yield from map(written.place.problem, entry.problems())
        if entry.flow_option:
            # Only the file's form is checked, since earlier entries may make its input.
            path = job.document.folder / Path(dict(entry)[entry.flow_option]).expanduser()
            declared_params(job.setup.load_called(path, job.scope.params))
    except FlowError as error:
        for each in error.problems:
            # A file that cannot be read has no line to mend, so the fault is the entry's.
            named = f"{Path(each.file).name}: " if each.file else ""
            yield each if each.line else written.place.problem(named + each.message)
