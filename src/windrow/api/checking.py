"""Checking a flow, a job, or a folder of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from windrow.api.opening import FlowLike, Folder, Params, open_flow
from windrow.engine.graph.build import build_graph
from windrow.engine.graph.check import check_graph
from windrow.errors import FlowError, Problem, did_you_mean
from windrow.flow.document import Flow
from windrow.flow.finding import flow_files
from windrow.flow.stand_ins import StandInWorkspace
from windrow.flow.workspace import Need, Workspace
from windrow.language import tr

# What is never kept with a flow, and what may not be.
PRIVATE: frozenset[Need] = frozenset({"secret", "env", "connection"})
_NOT_IN_A_CLONE: frozenset[Need] = PRIVATE | {"param", "file"}


@dataclass
class Checked:
    path: Path
    problems: list[Problem]
    lacking: list[tuple[Need, str]] = field(default_factory=list)  # what it needs to run, and is not here
    sub_flows: set[Path] = field(default_factory=set)  # those that were checked as a part of it


def check(flow: FlowLike, params: Params = None, *, workspace: Folder = None) -> list[Problem]:
    """What is wrong with a flow, or with the flows and jobs in a folder, if anything. Runs nothing.

    One flow must be ready to run here. Those in a folder may lack secrets, inputs and the like.
    """
    return [problem for each in check_each(flow, params, workspace) for problem in each.problems]


def check_each(
    given: FlowLike, params: Params, workspace: Folder, excused: frozenset[Need] = frozenset()
) -> Iterator[Checked]:
    if not (isinstance(given, str | Path) and _is_folder(given)):
        yield _check_file(given, params, workspace, excused)
        return
    folder = Path(given)
    files = sorted((*flow_files(folder, deep=True), *flow_files(folder, jobs=True, deep=True)))
    declared = {path: _declared(path) for path in files}
    checked = []
    for path in files:
        own = {name: value for name, value in (params or {}).items() if name in declared[path]}
        checked.append(_check_file(path, own, workspace, _NOT_IN_A_CLONE))
    # A sub-flow may lack a source of its own, or read columns that only its caller has.
    called = {path for each in checked for path in each.sub_flows}
    yield from (
        Checked(each.path, []) if each.problems and each.path.resolve() in called else each
        for each in checked
    )
    if not files:
        yield Checked(folder, [Problem(tr("It holds no flow or job.", "其中没有流程或作业。"), str(folder))])
    known = {name for names in declared.values() for name in names}
    for name in (name for name in params or () if files and name not in known):
        message = tr(f'No flow or job has the parameter "{name}".', f"没有任何流程或作业有参数“{name}”。")
        yield Checked(folder, [Problem(message + did_you_mean(name, known), str(folder))])


def _is_folder(path: str | Path) -> bool:
    return "\n" not in str(path) and Path(path).is_dir()


def _declared(path: Path) -> list[str]:
    from windrow.jobs.document import declared_params

    try:
        return list(declared_params(Flow.load(path)))
    except FlowError:
        return []


def _check_file(given: FlowLike, params: Params, workspace: Folder, excused: frozenset[Need]) -> Checked:
    try:
        flow, own = open_flow(given, workspace, params)
    except FlowError as error:
        return Checked(Path(str(given)), error.problems)
    space = StandInWorkspace(own.folder, excused)
    try:
        sub_flows = space.fitted(lambda: _check(flow, params, space if excused else own))
    except FlowError as error:
        problems = [each for each in error.problems if not _rests_on_guess(each, space)]
        return Checked(flow.path, problems, space.lacking())
    return Checked(flow.path, [], space.lacking(), sub_flows)


def _check(flow: Flow, params: Params, workspace: Workspace) -> set[Path]:
    """Returns the files of its sub-flows. Raises FlowError."""
    if flow.is_job:
        from windrow.api.jobs import check_job

        check_job(flow, params or {}, workspace)
        return set()
    graph = build_graph(flow, params or {}, workspace)
    check_graph(graph)
    return {Path(node.place.file) for node in graph.nodes.values() if node.place.file != str(flow.path)}


def _rests_on_guess(problem: Problem, space: StandInWorkspace) -> bool:
    """Whether it only says that a value which was made up, such as a column's name, is not the right one."""
    return bool(space.made_up) and "redacted" in problem.message
