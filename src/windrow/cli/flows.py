"""The commands that act on a flow."""

from pathlib import Path
from typing import Annotated

import typer

import windrow
from windrow.cli.options import Broker, FlowFile, Json, Params, WorkspaceFolder, pairs
from windrow.errors import FlowError, WindrowError
from windrow.language import tr


def demo(
    serve: Annotated[
        bool,
        typer.Option(
            "--serve", help=tr("Only serve the site, until Ctrl-C.", "只启动练习网站，按 Ctrl-C 结束。")
        ),
    ] = False,
) -> None:
    from windrow.api.demo import demo_flow, demo_site
    from windrow.cli import display

    with demo_site() as site:
        if serve:
            print(tr(f"The practice site is at {site}", f"练习网站的地址是 {site}"), flush=True)
            display.wait_for_interrupt()
            return
        flow = demo_flow(Path())
        print(
            tr(f"Running {flow.path} on the practice site, {site}", f"正在对练习网站 {site} 运行 {flow.path}")
        )
        result = display.watch(lambda progress: windrow.run(flow, {"site": site}, progress=progress))
    if result.rows:
        display.show_rows(result.frame().head(3).select("title", "phone", "level1", "level2"))
        print()
    display.summarise(result, flow.path)
    raise typer.Exit(result.exit_code)


def run(
    flow: FlowFile,
    param: Params = None,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume", help=tr("Continue the last run if it is unfinished.", "若上一次运行未完成，则继续。")
        ),
    ] = False,
    serial: Annotated[
        bool, typer.Option("--serial", help=tr("Do one thing at a time.", "一次只做一件事。"))
    ] = False,
    plan: Annotated[
        bool,
        typer.Option(
            "--plan", help=tr("Show what would be written; write nothing.", "只显示将写入什么，不实际写入。")
        ),
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", help=tr("Skip nothing as already stored.", "不跳过之前已保存的内容。"))
    ] = False,
    broker: Broker = None,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.cli import display

    result = display.watch(
        lambda progress: windrow.run(
            flow,
            pairs(param),
            resume=resume,
            serial=serial,
            broker=broker,
            plan=plan,
            full=full,
            workspace=workspace,
            progress=progress,
        )
    )
    if as_json:
        display.print_json(result.to_json() | {"failures": result.failures(display.JSON_FAILURES)})
    else:
        display.summarise(result, flow, planned=plan)
    raise typer.Exit(result.exit_code)


def preview(
    flow: FlowFile,
    param: Params = None,
    step: Annotated[
        str | None, typer.Option(metavar="ID", help=tr("By default, the last.", "默认是最后一步。"))
    ] = None,
    rows: Annotated[str, typer.Option(metavar="N|all", help=tr("How many rows.", "显示的行数。"))] = "20",
    input: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID=FILE",
            help=tr("Use a file's rows as a step's output.", "用文件中的行代替某一步的输出。"),
        ),
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help=tr("Fetch pages anew.", "重新抓取页面。"))
    ] = False,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.cli import display

    result = windrow.preview(
        flow,
        pairs(param),
        step=step,
        rows=_count(rows),
        inputs=pairs(input),
        refresh=refresh,
        workspace=workspace,
    )
    if as_json:
        display.print_json_lines(result)
    else:
        display.show_rows(result.frame())
    display.show_trouble(result)
    raise typer.Exit(result.exit_code)


def rows(
    flow: FlowFile,
    failed: Annotated[bool, typer.Option("--failed", help=tr("The failed rows.", "显示失败的行。"))] = False,
    waiting: Annotated[
        bool,
        typer.Option(
            "--waiting",
            help=tr(
                "The rows that wait for a sink, also during the run.", "等待写入的行，运行期间也可查看。"
            ),
        ),
    ] = False,
    step: Annotated[
        str | None,
        typer.Option(metavar="ID", help=tr("The rows that wait for this sink.", "等待写入此输出步骤的行。")),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help=tr("Export to a file.", "导出到文件。")),
    ] = None,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.api.export import export, failure_batches
    from windrow.api.waiting import has_waiting_rows
    from windrow.cli import display

    result = windrow.last_run(flow, workspace=workspace)
    unkept = not failed and (result is None or result.kept_bytes is None)
    if waiting or step or (unkept and has_waiting_rows(flow, workspace=workspace)):
        batches = windrow.waiting_rows(flow, step, workspace=workspace)
        if output:
            display.show_deliveries(export(batches, output))
        elif as_json:
            display.print_batches_as_json(batches)
        else:
            display.show_first(batches)
        return
    if result is None:
        raise WindrowError(tr(f"{flow} has no finished run.", f"{flow} 还没有已结束的运行。"))
    if output:
        display.show_deliveries(
            export(failure_batches(result) if failed else result.batches(nested=True), output)
        )
    elif as_json and failed:
        for failure in result.failures():
            display.print_json(failure)
    elif as_json:
        display.print_json_lines(result)
    else:
        display.show_first(failure_batches(result) if failed else result.batches())


def rename(
    flow: FlowFile,
    to: Annotated[str, typer.Argument(metavar="NEW", help=tr("The new name.", "新名称。"))],
    workspace: WorkspaceFolder = None,
) -> None:
    renamed = windrow.rename(flow, to, workspace=workspace)
    print(tr(f"{flow} is now {renamed.path.name}.", f"{flow} 已改名为 {renamed.path.name}。"))
    for name in renamed.schedules:
        print(tr(f'The schedule "{name}" runs it.', f"计划“{name}”会运行它。"))
    for path in renamed.callers:
        print(tr(f"{path} calls it by the new name.", f"{path} 已改用新名称调用它。"))
    for path in renamed.unchanged:
        print(tr(f"{path} still calls the old name. Edit it.", f"{path} 仍在调用旧名称，请手动修改。"))
    raise typer.Exit(3 if renamed.unchanged else 0)


def _count(text: str) -> int | None:
    if text != "all" and not text.isdecimal():
        raise FlowError(tr('--rows takes a number or "all".', "--rows 须为数字或 all。"))
    return None if text == "all" else int(text)
