"""The command that serves the visual editor."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from windrow.language import tr


def studio(
    workspace: Annotated[
        Path | None,
        typer.Argument(
            file_okay=False,
            help=tr("The folder of flows. By default, this one.", "流程所在的文件夹。默认是当前文件夹。"),
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help=tr("By default 8765, or any free one.", "默认 8765；被占用时任选一个空闲端口。"),
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help=tr("Only print the address.", "只显示网址，不打开浏览器。"))
    ] = False,
) -> None:
    from windrow.flow.workspace import open_workspace
    from windrow.studio.app import serve

    space = open_workspace(workspace)
    space.folder.mkdir(parents=True, exist_ok=True)

    def ready(address: str) -> None:
        print(tr(f"The studio is at {address}", f"工作台的网址是 {address}"))
        print(
            tr(f"Workspace: {space.folder}. Ctrl-C ends it.", f"工作区：{space.folder}。按 Ctrl-C 退出。"),
            flush=True,
        )
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(space, port, ready)
