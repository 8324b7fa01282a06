"""Renaming a flow or a job, with all that refers to it by its name."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from windrow.api.callers import callers_of, redirect
from windrow.api.history import Folder, latest_runs
from windrow.engine.history.folders import History, place_of
from windrow.engine.history.incremental import key_stores
from windrow.engine.history.states import ACTIVE
from windrow.errors import FlowError, WindrowError
from windrow.flow import parameter_sets
from windrow.flow.document import Flow
from windrow.flow.finding import SUFFIXES, TESTS_SUFFIX
from windrow.flow.workspace import Workspace, open_workspace, put_in_place
from windrow.language import tr
from windrow.scheduling.backfills import Backfill
from windrow.scheduling.queue import Ticket
from windrow.scheduling.schedules import Schedule
from windrow.scheduling.store import transaction


@dataclass
class Renamed:
    path: Path
    schedules: list[str] = field(default_factory=list)  # by their names, which may be new too
    callers: list[Path] = field(default_factory=list)  # which now use the new name
    unchanged: list[Path] = field(default_factory=list)  # callers that piece the old name together


def rename(flow: str | Path, to: str | Path, *, workspace: Folder = None) -> Renamed:
    """Rename a flow or job within its folder. Its runs, schedules, parameter sets and callers follow.

    If the file has been renamed already, they catch up; so a rename that was cut short can be repeated.
    """
    old = Path(flow).parent.resolve() / Path(flow).name
    new = _new_path(old, Path(to))
    if old.exists() or not new.is_file():
        Flow.load(old)  # says what is wrong with it
    if old.exists() and new.exists() and not (new.samefile(old) and new.name != old.name):
        raise FlowError(tr(f"{new} exists already.", f"{new} 已存在。"))
    spaces = _workspaces(old, workspace)
    callers = {each.path: each for space in spaces for each in callers_of(old, space.folder)}
    used = [space for space in spaces if space.state.exists()]
    for space in used:
        _require_idle([old, new, *callers], space)
    # Before the file moves: where case does not count, both names lead to the one that is on disk.
    earlier = [History.at(old, space) for space in used]
    edited = {path: redirect(caller, old, new) for path, caller in callers.items()}
    renamed = Renamed(new)
    with ExitStack() as locks:
        for history in earlier:
            locks.enter_context(history.exclusive())
        if old.exists():
            put_in_place(old, new)
        tests, new_tests = old.with_suffix(TESTS_SUFFIX), new.with_suffix(TESTS_SUFFIX)
        if tests.is_dir() and not new_tests.exists():
            put_in_place(tests, new_tests)
        for history in earlier:
            space = history.workspace
            if (later := History.at(new, space)).folder != history.folder:
                locks.enter_context(later.exclusive())
                history.move_to(later)
            renamed.schedules += _follow(history.place, place_of(new, space), space)
    for path, caller in callers.items():
        caller.save(new if path == old else path)
        (renamed.callers if edited[path] else renamed.unchanged).append(caller.path)
    return renamed


def set_aside(old: Path, kept: Path, space: Workspace) -> None:
    """Hand what the workspace has of a deleted flow to the file that is `kept`, so that its name is free."""
    earlier, later = History.at(old, space), History.at(kept, space)
    with earlier.exclusive(), later.exclusive():
        earlier.move_to(later)
    _follow(earlier.place, later.place, space)


def _new_path(old: Path, to: Path) -> Path:
    if to.name in ("", "..") or (to.parent != Path() and to.parent.resolve() != old.parent):
        raise FlowError(
            tr(
                f"The new name must be that of a file in {old.parent}, where the flow's paths start from.",
                f"新名称须是 {old.parent} 中的文件名，因为流程中的路径以该文件夹为起点。",
            )
        )
    if set(to.name) & set("{}$"):
        raise FlowError(
            tr(
                "A name with {, } or $ could not be called from another flow.",
                "名称中不能含有 {、} 或 $，否则其他流程无法调用它。",
            )
        )
    return old.with_name(to.name if to.suffix in (*SUFFIXES, old.suffix) else to.name + old.suffix)


def _workspaces(flow: Path, given: Folder) -> list[Workspace]:
    """Its own and, unless one is `given`, those above it, whose jobs and studio may run it too."""
    above = [
        each for each in map(Workspace, flow.parents) if each.state.exists() or each.folder == Path.cwd()
    ]
    return list(dict.fromkeys([open_workspace(given, flow.parent), *([] if given else above)]))


def _require_idle(flows: list[Path], space: Workspace) -> None:
    for flow in flows:
        if any(each.state in ACTIVE for each in latest_runs(flow, workspace=space.folder)):
            raise WindrowError(
                tr(
                    f"{flow} is running or queued. Wait for that run, or stop it first.",
                    f"{flow} 正在运行或排队。请等它结束，或先停止它。",
                )
            )


def _follow(old: str, new: str, space: Workspace) -> list[str]:
    """Point what the workspace stores for one place at another. Returns the names of its schedules."""
    if old != new and (sets := parameter_sets.read_sets(space, old)):
        parameter_sets.write_sets(space, new, parameter_sets.read_sets(space, new) | sets)
        parameter_sets.write_sets(space, old, {})
    for keys in key_stores(space):
        keys.rename_flow(old, new)
    names = []
    with transaction(space) as store:
        for ticket in (each for each in store.all(Ticket) if each.flow == old):
            store.put(ticket.id, replace(ticket, flow=new))
        for backfill in (each for each in store.all(Backfill) if each.flow == old):
            store.drop(Backfill, backfill.key)
            backfill.flow = new
            store.put(backfill.key, backfill)
        for schedule in (each for each in store.all(Schedule) if each.flow == old):
            # Commands find a schedule by its file's name.
            if schedule.name == Path(old).stem and not store.get(Schedule, Path(new).stem):
                store.drop(Schedule, schedule.name)
                schedule.name = Path(new).stem
            store.put(schedule.name, replace(schedule, flow=new))
            names.append(schedule.name)
    return names
