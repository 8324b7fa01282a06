"""Lending a machine to distributed runs."""

import signal
import time
from contextlib import suppress
from typing import Annotated

import typer

from windrow.engine.workers.pool import MAX_CONNECTIONS
from windrow.language import tr


def worker(
    broker: Annotated[
        str,
        typer.Option(
            metavar="URL",
            envvar="WINDROW_BROKER",
            help=tr(
                "Redis, Sentinel or RabbitMQ, as in redis://:password@host:6379/0.",
                "Redis、Sentinel 或 RabbitMQ 的地址，如 redis://:密码@主机:6379/0。",
            ),
        ),
    ],
    name: Annotated[
        str | None, typer.Option(help=tr("By default, the machine's name.", "名称。默认使用机器名。"))
    ] = None,
    processes: Annotated[
        int | None,
        typer.Option(
            min=1,
            help=tr("Processes for one run. By default, one a core.", "每个运行的进程数。默认每核一个。"),
        ),
    ] = None,
    connections: Annotated[
        int, typer.Option(min=1, help=tr("Requests in flight for one run.", "每个运行同时进行的请求数。"))
    ] = MAX_CONNECTIONS,
    timeout: Annotated[
        float,
        typer.Option(
            min=1,
            max=3600,
            help=tr("Seconds of silence before its work moves on.", "失联多少秒后，把它的任务交给其他节点。"),
        ),
    ] = 15,
    idle: Annotated[
        float | None,
        typer.Option(
            min=1, help=tr("Exit after this many seconds with no run.", "连续这么多秒没有运行时退出。")
        ),
    ] = None,
) -> None:
    from windrow.engine.workers.cluster.agent import Agent

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    agent = Agent(broker, name=name, processes=processes, connections=connections, timeout=timeout, say=_say)
    with suppress(KeyboardInterrupt):
        agent.serve(idle)


def _say(message: str) -> None:
    print(time.strftime("%Y-%m-%d %H:%M:%S"), message, flush=True)
