"""Finds steps by their file names, so that a flow imports only the steps that it uses."""

import importlib
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from windrow.errors import FlowError, Problem
from windrow.flow import plugins
from windrow.language import Text, tr
from windrow.steps.base import About, Declared, Step

Kind = TypeVar("Kind", bound=Declared)

GROUPS = {
    "sources": Text("Sources", "数据来源"),
    "web": Text("Web", "网页"),
    "text": Text("Text", "文本"),
    "values": Text("Types and values", "类型与取值"),
    "columns": Text("Columns", "列"),
    "rows": Text("Rows", "行"),
    "tables": Text("Whole tables", "整表"),
    "code": Text("SQL, scripts and sub-flows", "SQL、脚本与子流程"),
    "checks": Text("Checks", "检查"),
    "sinks": Text("Destinations", "输出"),
    "plugins": Text("Plugins", "插件"),
}


@cache
def built_in() -> dict[str, str]:
    """The group of each built-in step, by its name. Files that start with an underscore are helpers."""
    folder = Path(__file__).parent
    return {path.stem: group for group in GROUPS for path in sorted((folder / group).glob("[!_]*.py"))}


class _Groups(Mapping[str, str]):
    """Each step's group. Plugins are looked for only if a name is not built in; broken ones are unlisted."""

    def __getitem__(self, name: str) -> str:
        if name not in built_in() and not name.startswith("/") and name in plugins.names():
            return "plugins"
        return built_in()[name]

    def __iter__(self) -> Iterator[str]:
        working = []
        for name in (name for name in plugins.names() if name not in built_in()):
            with suppress(FlowError):
                working += [name] if plugin_step(name) else []
        return iter([*built_in(), *working])

    def __len__(self) -> int:
        return sum(1 for _ in self)


def step_groups() -> Mapping[str, str]:
    """The group of each step, by the step's name."""
    return _Groups()


def step_class(name: str) -> type[Step]:
    """The step that flows call by this name. Raises FlowError for a plugin that cannot be used."""
    if name in built_in():
        (declared,) = declared_in(importlib.import_module(f"windrow.steps.{built_in()[name]}.{name}"), Step)
        return declared
    found = plugin_step(name)
    if found is None:
        message = tr(f'The plugin "{name}" declares no step.', f"插件“{name}”没有声明步骤。")
        raise FlowError(Problem(message, plugins.find(name).origin))
    return found


def plugin_step(name: str) -> type[Step] | None:
    """The step that a plugin declares, if any. Raises FlowError if the plugin is faulty."""
    plugin = plugins.find(name)
    found = declared_in(plugin.load(), Step)
    try:
        if found and name in built_in():
            raise ValueError(tr("a built-in step has this name", "已有同名的内置步骤"))
        if len(found) > 1:
            raise ValueError(tr("a plugin declares one step at most", "一个插件最多声明一个步骤"))
        for step in found:
            _require_sound(step)
    except Exception as error:
        raise plugin.fault(error) from None
    return found[0] if found else None


@cache
def _require_sound(step: type[Step]) -> None:
    """Raise now for a declaration that would later break the help or the studio's form."""
    about = step.about
    if not (isinstance(about, About) and isinstance(about.label, Text) and isinstance(about.help, Text)):
        raise TypeError("about = About(label=Text(en, zh), help=Text(en, zh), example=Example(...))")
    if about.main and about.main not in step.model_json_schema()["properties"]:
        raise ValueError(tr(f'there is no option "{about.main}"', f"没有“{about.main}”这个选项"))
    step.model_json_schema()
    about.example.step.strip()


def declared_in(module: ModuleType, base: type[Kind]) -> list[type[Kind]]:
    """The module's own subclasses of `base` that have an `about`."""
    return [
        found
        for _, found in inspect.getmembers(module, inspect.isclass)
        if issubclass(found, base) and found.__module__ == module.__name__ and "about" in vars(found)
    ]
