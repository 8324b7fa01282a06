"""What can be known to be wrong with a job before any entry runs."""

from collections.abc import Iterator, Mapping

from windrow.engine.graph.entries import option_names
from windrow.errors import FlowError, Problem, WindrowError, did_you_mean
from windrow.jobs.context import Setup, Surroundings
from windrow.jobs.document import Item, Job, has_references
from windrow.jobs.entry import entry_class
from windrow.language import tr
from windrow.scheduling.alerts import Alerts, read_alerts


def check_job(job: Job, given: Mapping[str, str], setup: Setup) -> Surroundings:
    """The job, ready to start. Raises FlowError."""
    around, place = Surroundings(job, setup, given), job.place("params")
    for name in (name for name in given if name not in job.params):
        message = tr(f'The job has no parameter "{name}".', f"作业中没有参数“{name}”。")
        raise FlowError(place.problem(message + did_you_mean(name, job.params)))
    for name, value in ((name, value) for name, value in job.params.items() if name not in given):
        try:
            if value is None:
                raise WindrowError(tr(f"Give it a value: -p {name}=...", f"请为它赋值：-p {name}=..."))
            around.variables[name] = around.scope.expand(value)
        except WindrowError as error:
            message = tr(f'Parameter "{name}": {error}', f"参数“{name}”：{error}")
            raise FlowError(place.problem(message, name)) from None
    around.alerts = Alerts(job.name, read_alerts(job.top.get("alerts"), around.scope, job.place("alerts")))
    enabled = [item for item in job.items.values() if item.paths.enabled]
    if problems := [problem for item in enabled for problem in _problems(item, around)]:
        raise FlowError(*problems)
    return around


def _problems(item: Item, around: Surroundings) -> Iterator[Problem]:
    # Any variable may have changed by the entry's turn, so options that read one are judged then.
    if has_references(item):
        known = option_names(entry_class(item.name))
        for name in (name for name in item.written if name not in known):
            message = tr(f'There is no option "{name}".', f"没有“{name}”这个选项。")
            yield item.place.problem(message + did_you_mean(name, known), name)
        return
    try:
        around.written = item.written
        for problem in item.entry(around.scope).problems(around):
            yield problem if problem.file else item.place.problem(problem.message)
    except FlowError as error:
        yield from error.problems
