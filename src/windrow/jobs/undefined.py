"""Finds the variables that a job reads, and that nothing can have set by then."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from windrow.engine.graph.build import build_graph
from windrow.engine.graph.check import check_graph
from windrow.errors import Problem, WindrowError, did_you_mean
from windrow.flow.document import Flow
from windrow.flow.params import references_in
from windrow.flow.values import texts_in
from windrow.jobs.check import CheckedJob
from windrow.jobs.document import Job, WrittenEntry, declared_params
from windrow.jobs.variables import ENTRY_FACTS
from windrow.language import tr

# The steps and entries by which a file may set its caller's variables, or run a file that does.
_SETS_ANY = re.compile(r"\b(?:set_variables|javascript|share|run_flow|call|job) *:")


def undefined_variables(job: CheckedJob) -> Iterator[Problem]:
    """Says nothing where an earlier entry sets variables that cannot be foreseen."""
    entries = {id: entry for id, entry in job.document.entries.items() if entry.wiring.enabled}
    set_by = {id: _set_by(entry, job) for id, entry in entries.items()}
    looped = {id: _looped_over(entry, job) for id, entry in entries.items()}
    for entry in entries.values():
        before = [id for id in _may_precede(entry.id, job.document) if id in entries]
        given = [looped[entry.id], *(each[id] for id in before for each in (set_by, looped))]
        known = [*job.scope.params, *(name for names in given for name in names or ())]
        known += [f"{id}.{fact}" for id in before for fact in ENTRY_FACTS]
        for option, value in entry.options.items():
            names = dict.fromkeys(name for text in texts_in(value) for name in references_in(text))
            for name in (name for name in names if name not in known):
                owner, dot, _ = name.partition(".")
                is_fact = bool(dot) and owner in entries
                if is_fact or (None not in given and not (dot and owner in ("secret", "env", "date"))):
                    message = tr(
                        f'No parameter or earlier entry sets the variable "{name}".',
                        f"没有任何参数或前面的作业项设置变量“{name}”。",
                    )
                    yield entry.place.problem(message + did_you_mean(name, known, list_others=False), option)


def _may_precede(id: str, job: Job) -> list[str]:
    paths = {
        each.id: [each.next_ids(success=True), each.next_ids(success=False)] for each in job.entries.values()
    }
    found = {id}
    while more := {each for each, ways in paths.items() if found & {*ways[0], *ways[1]}} - found:
        found |= more
    if any(len(way) > 1 for each in found for way in paths[each]):  # one branch runs after another
        return list(job.entries)
    repeats = job.entries[id].wiring.for_each or found & {*paths[id][0], *paths[id][1]}
    return [each for each in job.entries if each in found and (each != id or repeats)]


def _set_by(entry: WrittenEntry, job: CheckedJob) -> list[str] | None:
    """None if it may set any."""
    if entry.kind.flow_option:
        called = _called(entry, job)
        if called is None or _may_set_any(called, job):
            return None
    return entry.kind.variables_set(entry.options)


def _may_set_any(called: Flow, job: CheckedJob) -> bool:
    if _SETS_ANY.search(called.text):
        return True
    try:
        inner = (
            CheckedJob(Job(called), job.setup.inside(called), job.scope, job.alerts)
            if called.is_job
            else None
        )
    except WindrowError:
        return True
    return inner is not None and any(_set_by(each, inner) is None for each in inner.document.entries.values())


def _looped_over(entry: WrittenEntry, job: CheckedJob) -> list[str] | None:
    """The columns that `for_each` makes variables of. None if they show only when it runs."""
    if entry.wiring.for_each is None:
        return []
    source = job.document.entries[entry.wiring.for_each]
    if not source.kind.flow_option:
        return source.kind.row_columns(source.options)
    called = _called(source, job)
    with suppress(WindrowError):
        if called and not called.is_job and not source.options.get("params"):
            params = {
                name: job.scope.params[name] for name in declared_params(called) if name in job.scope.params
            }
            graph = build_graph(called, params, job.setup.workspace)
            check_graph(graph)
            assert graph.result
            columns = graph.nodes[graph.result.node].columns
            return None if columns.open else list(columns.names)
    return None


def _called(entry: WrittenEntry, job: CheckedJob) -> Flow | None:
    """The file that an entry runs, if that can be told already."""
    written = entry.options.get(entry.kind.flow_option or "")
    if isinstance(written, str):
        with suppress(WindrowError):
            path = job.document.folder / Path(job.scope.expand(written)).expanduser()
            return job.setup.load_called(path, job.scope.params)
    return None
