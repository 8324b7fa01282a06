"""A workspace's settings: how much may run at once, and how much is kept."""

from dataclasses import dataclass, fields, replace

from windrow.errors import FlowError, did_you_mean
from windrow.flow.workspace import Workspace
from windrow.language import Text, tr


@dataclass(frozen=True)
class Config:
    concurrency: int = 2
    keep_runs: int = 100
    keep_data: int = 10
    keep_pages_mb: int = 2000
    broker: str = ""


MEANINGS = {
    "concurrency": Text("queued runs that may go on at once", "队列中可同时进行的运行数"),
    "keep_runs": Text("runs of each flow that stay in the history", "每个流程在历史中保留的运行数"),
    "keep_data": Text("of those, the latest that keep their rows and pages", "其中保留行和页面的最近运行数"),
    "keep_pages_mb": Text("megabytes of kept pages for each flow", "每个流程保留页面的总大小（MB）"),
    "broker": Text(
        "the Redis or RabbitMQ through which queued runs reach workers",
        "队列中的运行连接工作节点所用的 Redis 或 RabbitMQ",
    ),
}


def read_config(workspace: Workspace) -> Config:
    stored = workspace.read("settings")
    config = Config()
    for name in (each.name for each in fields(Config) if each.name in stored):
        config = _with(config, name, stored[name])
    return config


def write_config(workspace: Workspace, name: str, value: str | None) -> None:
    """None restores the default."""
    if name not in MEANINGS:
        raise FlowError(
            tr(f'There is no setting "{name}".', f"没有“{name}”这项设置。") + did_you_mean(name, MEANINGS)
        )
    if value is not None:
        _with(Config(), name, value)
    workspace.write("settings", name, value)


def _with(config: Config, name: str, value: str) -> Config:
    if name == "broker":
        if ":***@" in value or "password=***" in value:
            raise FlowError(tr("Type the password again in place of ***.", "请把 *** 换成真正的密码。"))
        return replace(config, broker=value)
    if not (value.isdecimal() and int(value)):
        raise FlowError(tr(f'"{name}" must be a whole number above 0.', f"“{name}”须为大于 0 的整数。"))
    return replace(config, **{name: int(value)})  # type: ignore[arg-type]
