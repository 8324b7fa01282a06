"""Finds steps by their file names, so that a flow imports only the steps that it uses."""

import importlib
import inspect
from functools import cache
from pathlib import Path

from windrow.language import Text
from windrow.steps.base import Step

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
}


@cache
def step_groups() -> dict[str, str]:
    """The group of each step, by the step's name. Files that start with an underscore are helpers."""
    folder = Path(__file__).parent
    return {path.stem: group for group in GROUPS for path in sorted((folder / group).glob("[!_]*.py"))}


def step_class(name: str) -> type[Step]:
    module = importlib.import_module(f"windrow.steps.{step_groups()[name]}.{name}")
    (declared,) = (
        found
        for _, found in inspect.getmembers(module, inspect.isclass)
        if issubclass(found, Step) and found.__module__ == module.__name__ and "about" in vars(found)
    )
    return declared
