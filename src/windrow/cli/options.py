"""Arguments that several commands take."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from windrow.errors import FlowError, WindrowError
from windrow.language import tr

FlowFile = Annotated[Path, typer.Argument(metavar="FLOW", help=tr("The flow file.", "流程文件。"))]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", "-p", metavar="NAME=VALUE", help=tr("Set a parameter.", "设置参数。")),
]
Json = Annotated[bool, typer.Option("--json", help=tr("Print JSON.", "以 JSON 格式输出。"))]
WorkspaceFolder = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="FOLDER",
        help=tr(
            "Where .windrow/ is. By default, beside the flow.", ".windrow/ 所在的文件夹。默认与流程文件相同。"
        ),
    ),
]
Broker = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="WINDROW_BROKER",
        help=tr(
            "Let the workers on this broker make the requests.", "由连接到此 broker 的工作节点发出请求。"
        ),
    ),
]

HttpSettings = Annotated[
    list[str] | None,
    typer.Option(
        "--http",
        metavar="NAME=VALUE",
        help=tr(
            'A setting of a flow\'s "http", such as old_tls=true.',
            "流程中“http”的一项设置，如 old_tls=true。",
        ),
    ),
]


@contextmanager
def http_settings(texts: list[str] | None) -> Iterator[dict[str, Any]]:
    """An error in the block that advises a setting also says how it is written here."""
    from windrow.flow.values import Plain, typed

    try:
        yield typed({name: Plain(value) for name, value in pairs(texts).items()})
    except WindrowError as error:
        if type(error) is WindrowError and (advice := re.search(r'["“](\w+): (true|false)["”]', str(error))):
            option = f"--http {advice[1]}={advice[2]}"
            raise WindrowError(tr(f"{error}. Here, add {option}", f"{error}。在此请加上 {option}")) from None
        raise


def pairs(texts: list[str] | None) -> dict[str, str]:
    for text in (text for text in texts or () if "=" not in text):
        raise FlowError(tr(f'"{text}" must be written name=value.', f"“{text}”须写成 名称=值 的形式。"))
    return dict(text.split("=", 1) for text in texts or ())
