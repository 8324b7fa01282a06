"""`windrow discover` and `windrow login`."""

import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from windrow.cli.options import HttpSettings, Json, WorkspaceFolder, http_settings
from windrow.errors import FlowError
from windrow.language import tr

if TYPE_CHECKING:
    from windrow.api.discover import Discovered

Proxy = Annotated[
    str | None,
    typer.Option(metavar="URL", help=tr("Reach the site through this proxy.", "通过此代理访问网站。")),
]


def discover(
    source: Annotated[
        str,
        typer.Argument(
            metavar="URL|FILE",
            help=tr(
                'A page, a .har file, or a file with a copied curl command ("-" is standard input).',
                "网页、.har 文件，或存有所复制 curl 命令的文件；“-”表示从标准输入读取命令。",
            ),
        ),
    ],
    text: Annotated[
        str | None,
        typer.Argument(help=tr("A text that you see in the page's list.", "页面列表中可见的一段文字。")),
    ] = None,
    cookies: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET",
            help=tr(
                "Open the page with what windrow login stored.", "用 windrow login 保存的 Cookie 打开页面。"
            ),
        ),
    ] = None,
    proxy: Proxy = None,
    http: HttpSettings = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FLOW", help=tr("Write the flow, and store its secrets.", "保存流程及其密钥。")),
    ] = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    from windrow.api import discover as api
    from windrow.cli import display

    with http_settings(http) as settings:
        given: dict[str, Any] = {"proxy": proxy, "http": settings, "save": save, "workspace": workspace}
        if source.lower().startswith(("http://", "https://")):
            found = api.discover(source, text or "", cookies=cookies, **given)
        elif cookies:
            raise FlowError(tr("--cookies is for a web address only.", "--cookies 只用于网址。"))
        elif source.lower().endswith((".har", ".json")) and Path(source).is_file():
            found = api.import_har(source, text, **given)
        else:
            found = api.import_curl(_command(source), text, **given)
    if as_json:
        display.print_json(found.as_json())
    else:
        _show(found, save)
    for warning in found.warnings:
        print(display.printable(warning), file=sys.stderr)


def _command(source: str) -> str:
    from windrow.flow import encodings

    if source.startswith(("curl ", "curl.exe ")):
        return source
    if source == "-":
        return sys.stdin.read()
    if not Path(source).is_file():
        raise FlowError(
            tr(
                f"There is no file {source}. A web address starts with http:// or https://.",
                f"文件 {source} 不存在。网址须以 http:// 或 https:// 开头。",
            )
        )
    data = Path(source).read_bytes()
    return data.decode(encodings.detect(data), "replace")


def _show(found: "Discovered", save: Path | None) -> None:
    import polars as pl

    from windrow.cli import display

    if found.rows:
        display.show_first([pl.DataFrame(found.rows, schema=dict.fromkeys(found.rows[0], pl.String))])
    print("\n" + display.printable(found.flow.text))
    if not save:
        print(tr("To keep this flow, add --save flow.yaml.", "如需保存该流程，请加上 --save flow.yaml。"))
        return
    if found.secrets:
        print(tr("Stored as secrets: ", "已保存为密钥：") + ", ".join(found.secrets))
    print(tr("Saved the flow. To run it: ", "流程已保存。运行：") + f"windrow run {save}")


def login(
    url: Annotated[str, typer.Argument(help=tr("A page of the site.", "该网站的任一页面。"))],
    name: Annotated[
        str | None,
        typer.Option(
            help=tr("The secret's name. By default, from the site's.", "密钥名称，默认取自网站名。")
        ),
    ] = None,
    proxy: Proxy = None,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.api.discover import login

    done = threading.Event()

    def wait_for_enter() -> None:
        # Unbuffered, so that this thread holds no lock when the program ends.
        if os.read(0, 1):
            done.set()

    print(
        tr(
            "Log in in the browser, then close it or press Enter here.",
            "请在浏览器中登录，然后关闭浏览器，或在此按回车键。",
        ),
        flush=True,
    )
    threading.Thread(target=wait_for_enter, daemon=True).start()
    name = login(url, name, proxy=proxy, workspace=workspace, done=done)
    print(tr("The cookies are stored. In a flow, write:", "Cookie 已保存。请在流程中写："))
    print(f'http: {{cookies: "${{secret.{name}}}"}}')
