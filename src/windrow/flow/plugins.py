"""Plugins: modules in a workspace's plugins/ folder, or named by the entry points of installed packages."""

import hashlib
import sys
import tokenize
import traceback
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from windrow.errors import FlowError, Problem, did_you_mean
from windrow.flow.workspace import Workspace
from windrow.language import tr

ENTRY_POINTS = "windrow.plugins"
FOLDER = "plugins"
_ALLOWED = "plugins"
_FILE_MODULE = "windrow_plugin_"  # starts the name of a module that was run from a workspace's file
_current: ContextVar[Workspace] = ContextVar("workspace")
_latest: list[Workspace] = []  # for threads that named none


@dataclass(frozen=True)
class Plugin:
    name: str
    origin: str  # a file, or an installed module
    version: str
    source: str | None = None  # of a file, so that a worker needs no copy of it

    def load(self) -> ModuleType:
        """Its module. A file is run anew once its text has changed. Raises FlowError."""
        try:
            return import_module(self.origin) if self.source is None else _run(self.source, self.origin)
        except (Exception, SystemExit) as error:
            raise self.fault(error) from None

    def fault(self, error: BaseException) -> FlowError:
        """An exception from its code, as an error that names the plugin and the line."""
        lines = [
            each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == self.origin
        ]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        cause = f"{type(error).__name__}: {error}"
        message = tr(f'The plugin "{self.name}" failed: {cause}', f"插件“{self.name}”出错：{cause}")
        return FlowError(Problem(message, self.origin, line))


def use(workspace: Workspace) -> None:
    """From now on, look for plugins in this workspace's folder."""
    _current.set(workspace)
    _latest[:] = [workspace]


def allow(workspace: Workspace, allowed: bool = True) -> None:
    workspace.prepare()
    workspace.write("settings", _ALLOWED, workspace.stamp if allowed else None)


def is_allowed(workspace: Workspace) -> bool:
    return workspace.read("settings").get(_ALLOWED) == workspace.stamp


def names() -> list[str]:
    """The names of all plugins, in the workspace and installed. Runs none of their code."""
    return list(_files() | _installed())


def find(name: str) -> Plugin:
    """The plugin of that name, the workspace's before an installed one, not yet run. Raises FlowError."""
    path = _files().get(name)
    if path is None:
        if name not in _installed():
            raise FlowError(
                tr(f'There is no plugin "{name}".', f"没有名为“{name}”的插件。") + did_you_mean(name, names())
            )
        return _installed()[name]
    if not is_allowed(_current.get(_latest[0])):
        message = tr(
            "Plugins are Python code, and this workspace's are not allowed yet. If you trust them: "
            "windrow plugins --allow",
            "插件是 Python 代码，此工作区的插件尚未获准运行。如果信任它们，请运行：windrow plugins --allow",
        )
        raise FlowError(Problem(message, str(path)))
    try:
        with tokenize.open(path) as file:
            source = file.read()
    except (OSError, SyntaxError, ValueError) as error:
        raise Plugin(name, str(path), "").fault(error) from None
    return Plugin(name, str(path), hashlib.sha256(source.encode()).hexdigest()[:8], source)


def source_of(name: str) -> bytes:
    """The code of a workspace's plugin, allowed or not; empty for an installed one. Runs none of it."""
    path = _files().get(name)
    return path.read_bytes() if path else b""


def is_importable(name: str) -> bool:
    """Whether another process can import a module, or something in it, by this name."""
    return not name.startswith(_FILE_MODULE)


def versions() -> dict[str, str]:
    """The version of each installed plugin, which every machine of a cluster must have alike."""
    return {name: plugin.version for name, plugin in _installed().items()}


def _files() -> dict[str, Path]:
    workspace = _current.get(_latest[0]) if _latest else None
    return (
        {path.stem: path for path in sorted((workspace.folder / FOLDER).glob("[!_.]*.py"))}
        if workspace
        else {}
    )


def _installed() -> dict[str, Plugin]:
    # Installing a package changes its folder's time.
    return _scan(tuple((each, each.stat().st_mtime_ns) for each in map(Path, sys.path) if each.is_dir()))


@lru_cache(maxsize=1)
def _scan(state: object) -> dict[str, Plugin]:
    from importlib.metadata import entry_points

    return {
        each.name: Plugin(each.name, each.module, each.dist.version if each.dist else "")
        for each in entry_points(group=ENTRY_POINTS)
    }


@lru_cache(maxsize=256)
def _run(source: str, file: str) -> ModuleType:
    name = _FILE_MODULE + hashlib.sha256(f"{file}\n{source}".encode()).hexdigest()[:16]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = file
    exec(compile(source, file, "exec"), vars(module))
    return module
