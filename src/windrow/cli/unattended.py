"""The commands that set a workspace up to run on its own, and the list of all commands for jobs."""

import json
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import windrow
from windrow.cli import reruns, runs
from windrow.cli.backfill import backfill
from windrow.cli.options import Json, Params, WorkspaceFolder, pairs
from windrow.cli.runs import flag
from windrow.errors import FlowError
from windrow.language import tr

if TYPE_CHECKING:
    from windrow.scheduling.schedules import Schedule


def _text(metavar: str, en: str, zh: str) -> typer.models.OptionInfo:
    info: typer.models.OptionInfo = typer.Option(metavar=metavar, help=tr(en, zh))
    return info


def schedule(
    which: Annotated[
        str | None,
        typer.Argument(
            metavar="[FLOW|NAME]",
            help=tr(
                "What to run, or a schedule's name. Without it, all are listed.",
                "要运行的文件，或计划的名称。不填则列出全部。",
            ),
        ),
    ] = None,
    cron: Annotated[
        str | None,
        _text("TIME", '"0 9 * * 1-5", or 09:00 for every day.', "“0 9 * * 1-5”；每天一次可写 09:00。"),
    ] = None,
    every: Annotated[
        str | None, _text("TIME", "An interval, such as 15m or 2h.", "时间间隔，如 15m、2h。")
    ] = None,
    zone: Annotated[
        str | None,
        _text(
            "ZONE",
            "Such as Asia/Shanghai. By default, this machine's.",
            "如 Asia/Shanghai。默认是本机的时区。",
        ),
    ] = None,
    name: Annotated[str | None, _text("TEXT", "By default, the file's.", "默认是文件名。")] = None,
    param: Params = None,
    missed: Annotated[
        Literal["once", "skip"],
        _text("once|skip", "Make up for missed times once, or not.", "错过的时间补跑一次，或不补跑。"),
    ] = "once",
    alert: Annotated[
        list[str] | None, _text("URL", "Where to report a run that goes wrong.", "运行出问题时通知的地址。")
    ] = None,
    on: Annotated[bool | None, flag("--on/--off", "Switch it on or off.", "启用或停用它。")] = None,
    remove: Annotated[bool, flag("--remove", "Remove it.", "删除它。")] = False,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.api.history import workspace_of
    from windrow.scheduling.service import is_served

    space = workspace_of(which, workspace)
    known = windrow.schedules(workspace=space.folder)
    own = which if any(each.name == which for each in known) else Path(which or "").stem
    if which and (cron or every):
        options = {"cron": cron, "every": every, "zone": zone, "name": name}
        known = [
            windrow.schedule(
                which, pairs(param), missed=missed, alerts=alert or (), workspace=workspace, **options
            )
        ]
    elif which and remove:
        return windrow.remove_schedule(own or "", workspace=space.folder)
    elif which and on is not None:
        known = [windrow.switch_schedule(own or "", on, workspace=space.folder)]
    elif which or cron or every or remove or on is not None:
        raise FlowError(
            tr(
                "Give a flow with --cron or --every, or a schedule's name with --on, --off or --remove.",
                "请给出流程及 --cron 或 --every，或给出计划的名称及 --on、--off 或 --remove。",
            )
        )
    _list_schedules(known, as_json)
    if known and not is_served(space):
        sys.stdout.flush()
        print(
            tr(
                "Schedules fire only while this is running: windrow serve",
                "计划只在此命令运行期间生效：windrow serve",
            ),
            file=sys.stderr,
        )


def _list_schedules(found: list["Schedule"], as_json: bool) -> None:
    from windrow.cli.tables import print_table

    if as_json:
        for each in found:
            print(json.dumps(asdict(each.shown(time.time())), ensure_ascii=False))
    elif found:
        off = tr("switched off", "已停用")
        shown = [each.shown(time.time()) for each in found]
        rows = [(each.name, each.flow, each.when, "\n".join(each.next) or off, each.last) for each in shown]
        print_table(tr("name flow when next last", "名称 流程 时间 接下来 上一次").split(), rows)
    else:
        print(tr("No schedules.", "没有计划。"))


def plugins(
    allow: Annotated[
        bool | None,
        flag("--allow/--forbid", "Let the code in plugins/ run, or not.", "是否允许运行 plugins/ 中的代码。"),
    ] = None,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.cli.tables import print_table

    found = windrow.plugins(allow=allow, workspace=workspace)
    if not found:
        print(tr("No plugins.", "没有插件。"))
        return
    rows = [(each.name, each.version, ", ".join(each.offers), each.problem) for each in found]
    print_table(tr("plugin version offers problem", "插件 版本 提供 问题").split(), rows)
    raise typer.Exit(int(any(each.problem for each in found)))


def config(
    name: Annotated[
        str | None, typer.Argument(help=tr("Without it, all are listed.", "不填则列出全部。"))
    ] = None,
    value: Annotated[str | None, typer.Argument(help=tr("Its new value.", "新的值。"))] = None,
    reset: Annotated[bool, flag("--reset", "Restore the default.", "恢复默认值。")] = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.cli.tables import print_table
    from windrow.engine.config import MEANINGS, read_config, write_config
    from windrow.flow.params import Variables
    from windrow.flow.workspace import open_workspace

    space = open_workspace(workspace)
    if name and (value is not None or reset or name not in MEANINGS):
        write_config(space, name, value)
    values, redact = asdict(read_config(space)), Variables({}, space).redact
    rows = [
        (key, redact(str(values[key])), meaning) for key, meaning in MEANINGS.items() if name in (None, key)
    ]
    print_table(tr("setting value meaning", "设置 值 含义").split(), rows)


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help=tr("The port.", "端口。"))] = 8765,
    public_url: Annotated[
        str | None, _text("URL", "The address that a reverse proxy offers it at.", "反向代理对外提供的网址。")
    ] = None,
    new_token: Annotated[bool, flag("--new-token", "Replace the token first.", "先更换令牌。")] = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.flow.workspace import open_workspace
    from windrow.studio import app
    from windrow.studio.access import lasting_token, public_origin

    space = open_workspace(workspace)
    origin = public_url and public_origin(public_url)
    token, kept_in = lasting_token(space, renew=new_token)

    def ready(address: str) -> None:
        # A service's output goes to a log that others read.
        where = address if sys.stdout.isatty() else address.partition("?")[0]
        print(tr(f"Serving {space.folder} at {where}", f"正在 {where} 提供 {space.folder} 的服务"))
        print(tr(f"The token is in {kept_in}", f"令牌保存在 {kept_in}"), flush=True)

    with suppress(KeyboardInterrupt):
        app.serve(space, port, ready, token=token, origin=origin or None)


def register(app: typer.Typer) -> None:
    for command, en, zh in (
        (runs.runs, "List the runs, or show one.", "列出运行历史，或查看某次运行。"),
        (runs.queue, "Run a flow or job in the background, in its turn.", "让流程或作业排队，在后台运行。"),
        (runs.pause, "Pause queued or running runs.", "暂停排队中或运行中的运行。"),
        (runs.resume, "Continue stopped runs in the background.", "在后台继续已停止的运行。"),
        (runs.cancel, "Cancel queued or running runs.", "取消排队中或运行中的运行。"),
        (reruns.retry, "Redo a run's failed rows only.", "只重做运行中失败的行。"),
        (
            reruns.replay,
            "Rebuild a run from its kept pages, and show what differs.",
            "用保留的页面重建运行，并显示差异。",
        ),
        (reruns.repair, "Approve the selectors that a run proposed.", "确认运行提出的新选择器。"),
        (
            reruns.export,
            "Pack a run, without credentials, for someone else.",
            "打包一次运行（不含凭据），供他人重放。",
        ),
        (schedule, "List, add or switch schedules.", "列出、添加或启停计划。"),
        (backfill, "Run a flow or job for each day of a range.", "为一段日期中的每一天各运行一次（补数）。"),
        (serve, "Serve schedules, the HTTP API and the studio.", "提供计划任务、HTTP API 和工作台服务。"),
        (plugins, "List the plugins, or allow the workspace's.", "列出插件，或允许工作区的插件运行。"),
        (config, "List or change the workspace's settings.", "列出或修改工作区的设置。"),
    ):
        app.command(help=tr(en, zh))(command)
