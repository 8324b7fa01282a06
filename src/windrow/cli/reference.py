"""The `steps` command."""

import json
from typing import Annotated

import typer

from windrow.language import tr


def steps(
    name: Annotated[str | None, typer.Argument(help=tr("A step to explain.", "要查看的步骤。"))] = None,
    schema: Annotated[
        bool,
        typer.Option(
            "--schema",
            "--json",
            help=tr("Print the flow file's JSON Schema.", "输出流程文件的 JSON Schema。"),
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
    if schema:
        print(json.dumps(reference.flow_schema(), ensure_ascii=False, indent=2))
    elif markdown:
        print(reference.manual(), end="")
    elif name:
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(reference.step_page(name)))
    else:
        print(reference.overview())
