"""The plugins that a workspace can use, and what is wrong with any of them."""

from dataclasses import dataclass, field
from pathlib import Path

from windrow.errors import FlowError
from windrow.flow import plugins as loading
from windrow.flow.workspace import open_workspace
from windrow.language import tr
from windrow.steps.registry import plugin_step
from windrow.tables.files.registry import plugin_formats
from windrow.web.http import hooks


@dataclass
class PluginInfo:
    name: str
    version: str = ""
    offers: list[str] = field(default_factory=list)  # "step", "format NAME", "on_request", "on_response"
    problem: str | None = None


def plugins(*, allow: bool | None = None, workspace: str | Path | None = None) -> list[PluginInfo]:
    """`allow` first says whether the code in the workspace's plugins/ folder may run, now and from now on."""
    space = open_workspace(workspace)
    if allow is not None:
        loading.allow(space, allow)
    loading.use(space)
    return [_describe(name) for name in loading.names()]


def _describe(name: str) -> PluginInfo:
    try:
        plugin = loading.find(name)
        offers = ["step"] if plugin_step(name) else []
        offers += [f"format {format.name}" for format in plugin_formats(name)]
        offers += [hook for hook in hooks.NAMES if hasattr(plugin.load(), hook)]
    except FlowError as error:
        return PluginInfo(name, problem=str(error))
    empty = tr(
        "It has no step with an `about`, no format and no hook.",
        "其中没有带 about 的步骤，也没有文件格式或钩子。",
    )
    return PluginInfo(name, plugin.version, offers, None if offers else empty)
