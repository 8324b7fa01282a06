"""The command that converts other tools' files."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import windrow
from windrow.cli.options import Json, Params, WorkspaceFolder, pairs
from windrow.language import tr


def import_file(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help=tr(
                "A Hawk, Kettle or Hop file, or a Scrapy project's folder.",
                "Hawk、Kettle 或 Hop 文件，或 Scrapy 项目的文件夹。",
            ),
        ),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help=tr("Where the flows go.", "流程存放的文件夹。")),
    ] = Path(),
    param: Params = None,
    path: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help=tr("Replace the beginning of paths.", "替换路径的开头部分。")),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help=tr("Replace flows that exist.", "覆盖已有的流程。"))
    ] = False,
    as_json: Json = False,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.cli import display

    made = windrow.import_file(
        source, output, pairs(param), paths=pairs(path), overwrite=overwrite, workspace=workspace
    )
    for warning in made.warnings:
        print(warning, file=sys.stderr)
    if as_json:
        unsupported = [asdict(each) for each in made.unsupported]
        display.print_json({"flows": [str(flow) for flow in made.flows], "unsupported": unsupported})
        return
    for flow in made.flows:
        print(tr(f"Wrote {flow}", f"已写入 {flow}"))
    if stored := ", ".join(made.connections):
        print(tr(f"Connections added to the workspace: {stored}", f"已添加到工作区的连接：{stored}"))
    if stored := ", ".join(made.secrets):
        print(tr(f"Secrets added to the workspace: {stored}", f"已添加到工作区的密钥：{stored}"))
    if made.unsupported:
        print(
            tr(
                "Not translated. Each keeps its flow from running until you replace it:",
                "以下步骤未能转换，替换之前所在的流程无法运行：",
            )
        )
    for each in made.unsupported:
        print(f"  {each.step} ({each.type}): {each.reason}")
