"""The command that runs a flow for each day of a range."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

import windrow
from windrow.cli.options import FlowFile, Params, WorkspaceFolder, pairs
from windrow.cli.runs import flag
from windrow.language import counted, tr

if TYPE_CHECKING:
    from windrow.api.backfills import Backfilled


def backfill(
    flow: FlowFile,
    first: Annotated[
        str,
        typer.Option("--from", metavar="DAY", help=tr("Such as 2026-03-01.", "开始日期，如 2026-03-01。")),
    ],
    last: Annotated[
        str, typer.Option("--to", metavar="DAY", help=tr("The last day.", "结束日期（含当天）。"))
    ],
    param: Params = None,
    zone: Annotated[
        str | None, typer.Option(metavar="NAME", help=tr("The days' time zone.", "日期所在的时区。"))
    ] = None,
    skip: Annotated[
        bool, flag("--skip", "Pass over the day that it stopped at.", "跳过卡住的那一天。")
    ] = False,
    again: Annotated[
        bool, flag("--again", "Repeat the days that are done.", "已完成的日期也重新运行。")
    ] = False,
    queue: Annotated[bool, flag("--queue", "Work in the background.", "在后台运行。")] = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.cli import display
    from windrow.engine.history.states import ACTIVE, STATES, exit_code

    results: list[windrow.Result] = []

    def show(day: date, result: "windrow.Result") -> None:
        results[:] = [result]
        rows = tr(counted(result.rows, "row"), f"{result.rows:,} 行")
        print(f"{day}  {STATES[result.status]}  {rows}", flush=True)

    with display.showing_progress() as progress:
        filled = windrow.backfill(
            flow,
            pairs(param),
            first=first,
            last=last,
            zone=zone,
            skip=skip,
            again=again,
            queue=queue,
            workspace=workspace,
            progress=progress,
            each_day=show,
        )
    if results and results[0].status != "complete":
        display.summarise(results[0], flow)
    print(_standing(filled, under_way=filled.state in ACTIVE, worked=bool(results)))
    state = "complete" if filled.state in ACTIVE else filled.state
    raise typer.Exit(exit_code("incomplete" if state == "complete" and filled.skipped else state))


def _standing(filled: "Backfilled", *, under_way: bool, worked: bool) -> str:
    done, days = len(filled.done), (filled.last - filled.first).days + 1
    text = tr(f"Days done: {done:,} of {days:,}.", f"共 {days:,} 天，已完成 {done:,} 天。")
    if skipped := ", ".join(map(str, filled.skipped)):
        text += tr(f" Skipped: {skipped}.", f"已跳过：{skipped}。")
    if under_way:
        return text + tr(" The rest is queued: windrow runs", "其余已排队，可用 windrow runs 查看。")
    if filled.left:
        return text + tr(
            f" The same command goes on from {filled.left[0]}; with --skip, from the day after.",
            f"再次执行同一命令会从 {filled.left[0]} 继续；加上 --skip 则跳过这一天。",
        )
    return text if worked else text + tr(" To repeat them, add --again.", "如需重新运行，请加上 --again。")
