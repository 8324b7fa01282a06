"""The commands for what a workspace stores."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from windrow.cli.options import WorkspaceFolder
from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr

Name = Annotated[str | None, typer.Argument(help=tr("Without it, all are listed.", "不填则列出全部。"))]
Remove = Annotated[bool, typer.Option("--remove", help=tr("Remove it.", "删除它。"))]


def secret(name: Name = None, remove: Remove = False, workspace: WorkspaceFolder = None) -> None:
    _manage(name, None, remove, workspace, secret=True)


def connection(
    name: Name = None,
    url: Annotated[
        str | None, typer.Argument(help=tr("Without it, you are asked.", "不填则提示输入。"))
    ] = None,
    remove: Remove = False,
    workspace: WorkspaceFolder = None,
) -> None:
    _manage(name, url, remove, workspace, secret=False)


def _manage(name: str | None, value: str | None, remove: bool, folder: Path | None, *, secret: bool) -> None:
    from windrow.flow.workspace import Store, open_workspace
    from windrow.tables.databases.connections import masked_url, require_url

    workspace = open_workspace(folder)
    store: Store = "secrets" if secret else "connections"
    stored = workspace.read(store)
    if name is None:
        for key, item in stored.items():
            print(key if secret else f"{key}  {masked_url(item)}")
    elif remove:
        if name not in stored:
            raise WindrowError(tr(f'There is no "{name}".', f"没有“{name}”。") + did_you_mean(name, stored))
        workspace.write(store, name, None)
    else:
        # Asked for, or piped in, so that it stays out of the shell's history.
        if value is None:
            value = (
                typer.prompt(name, hide_input=True) if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
            )
        if not secret:
            require_url(value)
        workspace.write(store, name, value)
        print(tr(f'Saved "{name}" in {workspace.state}', f"已把“{name}”保存到 {workspace.state}"))
