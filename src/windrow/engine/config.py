"""A workspace's settings: how much may run at once, how much is kept, and which servers help."""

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
    model_url: str = ""
    model: str = ""


MEANINGS = {
    "concurrency": Text("queued runs that may go on at once", "队列中可同时进行的运行数"),
    "keep_runs": Text("runs of each flow that stay in the history", "每个流程在历史中保留的运行数"),
    "keep_data": Text("of those, the latest that keep their rows and pages", "其中保留行和页面的最近运行数"),
    "keep_pages_mb": Text("megabytes of kept pages for each flow", "每个流程保留页面的总大小（MB）"),
    "broker": Text(
        "the Redis or RabbitMQ through which queued runs reach workers",
        "队列中的运行连接工作节点所用的 Redis 或 RabbitMQ",
    ),
    "model_url": Text(
        "an OpenAI-compatible API, such as http://localhost:11434/v1, to which find_fields sends texts; "
        "its key is the secret MODEL_KEY",
        "OpenAI 兼容接口的地址，如 http://localhost:11434/v1，find_fields 会把正文发给它；"
        "API Key 请存为密钥 MODEL_KEY",
    ),
    "model": Text("the name of the model there", "该接口上的模型名称"),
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
    if name == "model_url" and not value.lower().startswith(("http://", "https://")):
        raise FlowError(
            tr(
                '"model_url" must begin with http:// or https://.',
                "“model_url”须以 http:// 或 https:// 开头。",
            )
        )
    if name in ("broker", "model_url", "model"):
        if ":***@" in value or "password=***" in value:
            raise FlowError(tr("Type the password again in place of ***.", "请把 *** 换成真正的密码。"))
        return replace(config, **{name: value})  # type: ignore[arg-type]
    if not (value.isdecimal() and int(value)):
        raise FlowError(tr(f'"{name}" must be a whole number above 0.', f"“{name}”须为大于 0 的整数。"))
    return replace(config, **{name: int(value)})  # type: ignore[arg-type]
