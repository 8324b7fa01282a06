"""The commands that go back to a run: accept, retry, replay, repair and export."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import windrow
from windrow.cli.options import Broker, FlowFile, Json, Params, WorkspaceFolder, pairs
from windrow.cli.runs import Run, flag
from windrow.errors import FlowError, WindrowError
from windrow.language import tr

if TYPE_CHECKING:
    from windrow.engine.history.result import Result
    from windrow.tables.operators.differences import Difference

_SHOWN = 10
_JSON_ROWS = 1000


Yes = Annotated[bool, flag("--yes", "Do not ask.", "不再询问。")]


def accept(flow: FlowFile, yes: Yes = False, workspace: WorkspaceFolder = None) -> None:
    from windrow.cli import display

    changes = [] if yes else windrow.effect_of_accepting(flow, workspace=workspace)
    if any(each.destroys for each in changes):
        print(*(display.printable(str(each)) for each in changes), sep="\n", flush=True)
        if not _confirmed(tr("Go ahead?", "确定继续吗？")):
            raise WindrowError(
                tr("Nothing was changed. To go ahead: add --yes", "未做任何改动。如确认，请加上 --yes")
            )
    display.show_deliveries(windrow.accept(flow, yes=True, workspace=workspace))
    result = windrow.last_run(flow, workspace=workspace)
    if result and result.failed:
        print(tr("Failed rows: ", "失败的行：") + f"windrow rows {flow} --failed", file=sys.stderr)


def _confirmed(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(question)


def retry(run: Run, broker: Broker = None, as_json: Json = False, workspace: WorkspaceFolder = None) -> None:
    from windrow.api.history import locate
    from windrow.cli import display

    if locate(run, workspace, finished=True).info.state == "complete" and not as_json:
        print(tr("That run is complete, so there is nothing to retry.", "该次运行已完成，无需重试。"))
        return
    result = display.watch(
        lambda progress: windrow.retry(run, broker=broker, workspace=workspace, progress=progress)
    )
    _end(result, run, as_json, workspace)


def replay(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN",
            help=tr(
                "A run's id, a flow for its latest run, or an exported run.",
                "运行的标识；流程，表示它最近的一次运行；或导出的运行文件。",
            ),
        ),
    ],
    param: Params = None,
    flow: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tr("Try this flow instead.", "改用这个流程试一试。"))
    ] = None,
    load: Annotated[bool, flag("--load", "Then write to the flow's sinks.", "随后写入流程的输出。")] = False,
    yes: Annotated[
        bool,
        flag(
            "--yes",
            "Load even if rows are lost, or newer ones overwritten.",
            "即使会删除行或覆盖较新的行，也照样写入。",
        ),
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help=tr("Export the rows.", "导出这些行。")),
    ] = None,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.api.export import export
    from windrow.cli import display

    loadable = flow is None and not run.lower().endswith(".zip")
    if load and not loadable:
        raise FlowError(
            tr(
                "--load takes a run of this workspace, with its own flow.",
                "--load 只用于本工作区的运行及其自身的流程。",
            )
        )
    replayed = windrow.replay(run, pairs(param), flow=flow, workspace=workspace)
    if as_json:
        display.print_json(
            _as_json(replayed.difference) | {"failures": replayed.result.failures(display.JSON_FAILURES)}
        )
    else:
        show_difference(replayed.difference)
        sys.stdout.flush()
        display.show_trouble(replayed.result)
    if output:
        deliveries = export(replayed.result.batches(nested=True), output)
        display.show_deliveries(() if as_json else deliveries)
    if load:
        result = display.watch(
            lambda progress: windrow.load_replay(
                run, pairs(param), yes=yes, workspace=workspace, progress=progress
            )
        )
        _end(result, run, as_json, workspace)
    if loadable and not as_json:
        print(
            tr(
                "Nothing was loaded. To load: the same command with --load",
                "未写入流程的输出。如需写入，请加上 --load",
            )
        )
    raise typer.Exit(replayed.result.exit_code)


def repair(
    run: Run,
    yes: Yes = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.api.history import locate
    from windrow.cli.tables import print_table

    found = locate(run, workspace, finished=True)
    if found.info.repairs:
        print_table(
            tr("step field old new finds", "步骤 字段 原选择器 新选择器 找到的内容").split(),
            [
                (
                    each.step,
                    each.field or "each",
                    each.old,
                    each.new,
                    " | ".join(text[:40] for text in each.samples),
                )
                for each in found.info.repairs
            ],
        )
        if not (yes or _confirmed(tr("Change the flow?", "修改流程吗？"))):
            print(tr("The flow is unchanged. To approve: add --yes", "流程未改动。如同意，请加上 --yes"))
            return
    windrow.repair(run, workspace=workspace)
    print(
        tr("Changed. To see the rows, with no requests: ", "已修改。不发请求即可查看结果：")
        + f"windrow replay {run}"
    )


def export(
    run: Run,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help=tr("The zip file.", "zip 文件。"))
    ] = Path("run.zip"),
    workspace: WorkspaceFolder = None,
) -> None:
    windrow.export_run(run, output, workspace=workspace)
    print(
        tr(
            f"Wrote {output}, without cookies or passwords. Its pages show all that the site showed you.",
            f"已写入 {output}，不含 Cookie 和密码。其中的页面仍包含网站向您展示的全部内容。",
        )
    )


def _end(result: "Result", run: str, as_json: bool, workspace: Path | None) -> None:
    from windrow.api.history import locate
    from windrow.cli import display

    if as_json:
        display.print_json(result.to_json() | {"failures": result.failures(display.JSON_FAILURES)})
    else:
        flow = locate(run, workspace).flow
        display.summarise(result, flow.relative_to(Path.cwd()) if flow.is_relative_to(Path.cwd()) else flow)
    raise typer.Exit(result.exit_code)


def _as_json(difference: "Difference") -> dict[str, object]:
    return {
        "same": difference.same,
        "changed": difference.changed,
        "added": difference.added.height,
        "removed": difference.removed.height,
        "columns_added": difference.columns_added,
        "columns_removed": difference.columns_removed,
        "changes": difference.changes.head(_JSON_ROWS).to_dicts(),
        "added_rows": difference.added.head(_JSON_ROWS).to_dicts(),
        "removed_rows": difference.removed.head(_JSON_ROWS).to_dicts(),
    }


def show_difference(difference: "Difference") -> None:
    from windrow.cli import display

    same, changed, added, removed = (
        f"{count:,}"
        for count in (difference.same, difference.changed, difference.added.height, difference.removed.height)
    )
    for title, rows in (
        (tr("Changed cells", "有变化的单元格"), difference.changes),
        (tr("Added rows", "新增的行"), difference.added),
        (tr("Removed rows", "减少的行"), difference.removed),
    ):
        if rows.height:
            print(f"{title} ({min(rows.height, _SHOWN)}/{rows.height:,})")
            display.show_rows(rows.head(_SHOWN))
            print()
    for title, names in (
        (tr("New columns: ", "新增的列："), difference.columns_added),
        (tr("Columns that are gone: ", "减少的列："), difference.columns_removed),
    ):
        if names:
            print(display.printable(title + ", ".join(names)))
    print(
        tr(
            f"Rows: {same} the same, {changed} changed, {added} added, {removed} removed.",
            f"{same} 行相同，{changed} 行有变化，新增 {added} 行，减少 {removed} 行。",
        )
    )
