"""The `steps` command."""

import json
from typing import Annotated

import typer

from windrow.language import tr


def steps(
    name: Annotated[
        str | None, typer.Argument(help=tr("A step or job entry to explain.", "要查看的步骤或作业项。"))
    ] = None,
    jobs: Annotated[
        bool,
        typer.Option(
            "--jobs", help=tr("The entries of a job, instead of steps.", "查看作业项，而不是步骤。")
        ),
    ] = False,
    imports: Annotated[
        bool,
        typer.Option(
            "--imports",
            help=tr("What exists for Hawk and Kettle imports.", "查看导入 Hawk 和 Kettle 时用到的步骤。"),
        ),
    ] = False,
    schema: Annotated[
        bool,
        typer.Option(
            "--schema",
            "--json",
            help=tr("Print the JSON Schema of flows and jobs.", "输出流程和作业文件的 JSON Schema。"),
        ),
    ] = False,
    markdown: Annotated[
        bool,
        typer.Option("--markdown", help=tr("Print the whole reference.", "以 Markdown 输出完整的步骤参考。")),
    ] = False,
) -> None:
    from windrow.api import reference
    from windrow.flow import plugins, workspace

    plugins.use(workspace.open_workspace(None))
    if name and (schema or markdown):
        raise typer.BadParameter(
            tr(
                "--schema and --markdown cover all steps; give no name.",
                "--schema 和 --markdown 包含全部步骤，不能指定名称。",
            )
        )
    if schema:
        print(json.dumps(reference.flow_schema(), ensure_ascii=False, separators=(",", ":")))
    elif markdown:
        manual = reference.entries_manual if jobs else reference.manual
        print(reference.imports_manual() if imports else manual(), end="")
    elif name:
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(reference.entry_page(name) if jobs else reference.step_page(name)))
    elif imports:
        print(reference.imports_overview())
    else:
        print(reference.entries_overview() if jobs else reference.overview())
