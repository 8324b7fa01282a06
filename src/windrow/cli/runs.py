"""The commands for the history and the queue."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import windrow
from windrow.cli.options import FlowFile, Json, Params, WorkspaceFolder, pairs
from windrow.engine.history.states import ACTIVE, STATES, exit_code
from windrow.errors import FlowError, WindrowError
from windrow.language import tr

if TYPE_CHECKING:
    from windrow.engine.history.summary import RunInfo

_NAMES = tr("A run's id, or a flow for its latest run.", "运行的标识；也可给出流程，表示它最近的一次运行。")
Run = Annotated[str, typer.Argument(metavar="RUN", help=_NAMES)]
Runs = Annotated[list[str] | None, typer.Argument(metavar="RUN...", help=_NAMES)]
All = Annotated[
    bool, typer.Option("--all", help=tr("All that are queued or running.", "所有排队中和运行中的。"))
]


def flag(name: str, en: str, zh: str) -> Any:
    return typer.Option(name, help=tr(en, zh))


def runs(
    which: Annotated[
        str | None,
        typer.Argument(
            metavar="[FLOW|RUN]",
            help=tr("A flow's runs, or one run in full.", "某个流程的运行，或某次运行的详情。"),
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, metavar="N", help=tr("How many to list.", "列出的条数。"))
    ] = 30,
    log: Annotated[bool, flag("--log", "Print the run's log.", "显示运行日志。")] = False,
    source: Annotated[
        bool, flag("--source", "Print the flow as the run had it.", "显示运行当时的流程文件。")
    ] = False,
    failed: Annotated[
        bool, flag("--failed", "Print its failed rows as JSON Lines.", "以 JSON Lines 显示失败的行。")
    ] = False,
    remove: Annotated[bool, flag("--remove", "Take it out of the history.", "从历史中删除它。")] = False,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.api import history
    from windrow.cli.tables import plain

    if not (log or source or failed or remove or history.is_id(which)):
        return _list(history.runs(which, limit=limit, workspace=workspace), as_json)
    if which is None:
        raise FlowError(tr("Name a run.", "请指定一次运行。"))
    if remove:
        history.remove_run(which, workspace=workspace)
    elif log or source:
        print(plain((history.run_log if log else history.run_source)(which, workspace=workspace)), end="")
    elif failed:
        for failure in history.failures_of(which, workspace=workspace):
            print(json.dumps(asdict(failure), ensure_ascii=False))
    else:
        _show(history.run_info(which, workspace=workspace), as_json, workspace)


def queue(
    flow: FlowFile,
    param: Params = None,
    wait: Annotated[
        bool, flag("--wait", "Return only when the run has ended.", "等运行结束后再返回。")
    ] = False,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.flow.workspace import open_workspace

    info = windrow.submit(flow, pairs(param), workspace=workspace)
    if wait:
        info = windrow.wait(info.id, workspace=open_workspace(workspace, flow.resolve().parent).folder)
    _list([info], as_json)
    if wait:
        raise typer.Exit(exit_code(info.state))


def pause(run: Runs = None, every: All = False, workspace: WorkspaceFolder = None) -> None:
    _each(run, every, workspace, lambda id, folder: windrow.pause(id, workspace=folder), settle=True)


def cancel(
    run: Runs = None,
    every: All = False,
    force: Annotated[
        bool, flag("--force", "Kill a run that does not stop.", "强行终止不肯停止的运行。")
    ] = False,
    workspace: WorkspaceFolder = None,
) -> None:
    _each(
        run,
        every,
        workspace,
        lambda id, folder: windrow.cancel(id, force=force, workspace=folder),
        settle=True,
    )


def resume(run: Runs = None, workspace: WorkspaceFolder = None) -> None:
    _each(run, False, workspace, lambda id, folder: windrow.resume(id, workspace=folder), settle=False)


def _each(
    named: list[str] | None,
    every: bool,
    workspace: Path | None,
    act: Callable[[str, Path], object],
    *,
    settle: bool,
) -> None:
    """One that cannot be acted on does not spare the rest."""
    from windrow.api import history

    if not (named or every):
        raise FlowError(tr("Name a run. To see them: windrow runs", "请指定运行。查看所有运行：windrow runs"))
    active = [each for each in history.runs(workspace=workspace) if each.state in ACTIVE] if every else []
    # Queued ones first, or one would start in the place of a run that has just stopped.
    names = [each.id for each in sorted(active, key=lambda each: each.state != "queued")] + (named or [])
    done, refused = [], False
    for name in names:
        try:
            folder = history.workspace_of(name, workspace).folder
            id = history.run_info(name, workspace=folder).id
            act(id, folder)
            done.append((id, folder))
        except WindrowError as error:
            print(error, file=sys.stderr)
            refused = True
    if done or not refused:
        _list([history.wait(id, seconds=10 * settle, workspace=folder) for id, folder in done], False)
    raise typer.Exit(int(refused))


def _public(info: "RunInfo") -> dict[str, Any]:
    return {
        key: value
        for key, value in asdict(info).items()
        if key not in ("measures", "language", "process", "format")
    }


def _list(found: list["RunInfo"], as_json: bool) -> None:
    from windrow.cli.tables import print_table

    if as_json:
        for info in found:
            print(json.dumps(_public(info), ensure_ascii=False))
    elif found:
        headings = tr(
            "run flow state started seconds pages rows failed note",
            "运行 流程 状态 开始时间 秒 页数 行数 失败 说明",
        )
        rows = [
            (
                *(each.id, each.flow, STATES[each.state]),
                f"{datetime.fromisoformat(each.started).astimezone():%Y-%m-%d %H:%M:%S}",
                *(round(each.seconds), each.pages, each.rows, each.failed, _note(each)),
            )
            for each in found
        ]
        print_table(headings.split(), rows)
    else:
        print(tr("No runs.", "没有运行记录。"))


def _note(info: "RunInfo") -> str:
    notes = [
        info.waiting_for and tr(f"waiting for {info.waiting_for}", f"正在等待{info.waiting_for}"),
        info.origin and f"{info.action} {info.origin}",
        info.by,
        info.accepted and tr("accepted", "已确认"),
        *info.problems[:1],
    ]
    return " · ".join(str(each) for each in notes if each)[:200]


def _show(info: "RunInfo", as_json: bool, workspace: Path | None) -> None:
    from windrow.api.history import result_of, workspace_of
    from windrow.cli import display

    try:
        result = result_of(info.id, workspace=workspace) if info.state not in ACTIVE else None
    except WindrowError:
        result = None
    if as_json:
        return display.print_json(_public(info) | {"result": result and result.to_json()})
    _list([info], False)
    params = " ".join(f"{name}={value}" for name, value in info.params.items())
    print(
        display.printable(tr(f"\nVersion {info.version}  {params}\n", f"\n版本 {info.version}  {params}\n"))
    )
    if result:
        display.summarise(result, workspace_of(None, workspace).folder / info.flow)
