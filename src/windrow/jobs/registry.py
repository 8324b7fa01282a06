"""Finds the kinds of entry by their file names, so that a job imports only those that it uses."""

import importlib
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from windrow.engine.graph.entries import Vocabulary
from windrow.jobs.entry import Entry
from windrow.language import Text
from windrow.steps.options import Name, Options, option
from windrow.steps.registry import declared_in


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


# Unlike `OneOrMore`, it may be empty: a path to nowhere.
_Ids = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]


class EntryWiring(Options):
    """What every entry takes."""

    id: Name | None = option(
        "Its name in paths and variables. By default the kind, numbered if it repeats: flow, flow_2.",
        "标识",
        "在路径和变量中使用的名称。默认是类型名，重复时加编号：flow、flow_2。",
        default=None,
    )
    on_success: _Ids | None = option(
        "Where to go on: an id, a list of ids to follow depth first, or end. By default, the entry below.",
        "成功后",
        "接下来运行哪一项：一个标识、按深度优先依次运行的多个标识，或 end。默认是下一项。",
        default=None,
    )
    on_failure: _Ids | None = option(
        "Where to go on if it fails. By default the job ends here. A path may lead back, which makes a loop.",
        "失败后",
        "失败后运行哪一项。默认作业到此结束。可以指向前面的作业项，构成循环。",
        default=None,
    )
    for_each: str | None = option(
        "An earlier entry. This one runs once for each of its rows, until one fails. "
        "The row's columns become variables.",
        "逐行运行",
        "前面的某一项。对它的每一行各运行本项一次，直到某次失败。该行的各列成为变量。",
        default=None,
    )
    enabled: bool = option("False leaves the entry out.", "启用", "关闭（false）则跳过此项。", default=True)
    note: str | None = option("A remark for readers.", "备注", "给阅读者的说明。", default=None)


@cache
def entry_names() -> list[str]:
    """Files that start with an underscore are helpers."""
    return sorted(path.stem for path in Path(__file__).with_name("entries").glob("[!_]*.py"))


def entry_class(name: str) -> type[Entry]:
    (declared,) = declared_in(importlib.import_module(f"windrow.jobs.entries.{name}"), Entry)
    return declared


ENTRIES = Vocabulary(
    entry_names,
    entry_class,
    EntryWiring,
    malformed=Text('An entry is written "- kind: options".', "作业项的写法是“- 类型: 选项”。"),
    unknown=Text('There is no kind of entry "{}".', "没有“{}”这种作业项。"),
)
