"""The flows and jobs that a file would run, found from its text. Nothing is run or written."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from windrow.api.callers import read_flow
from windrow.engine.graph.build import MAX_STEPS
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import read_tree
from windrow.jobs.document import Job
from windrow.steps.registry import step_class
from windrow.studio.outline import outline, top_of

REFERENCE = re.compile(r"\$\{\s*([^{}]*?)\s*\}")
_UNESCAPED = re.compile(rf"(?<!\$){REFERENCE.pattern}")


@dataclass
class Called:
    flow: Flow
    given: dict[str, Any]

    def __post_init__(self) -> None:
        top = None
        with suppress(FlowError):
            top = read_tree(self.flow.text, "") if self.flow.is_job else top_of(self.flow.text)
        declared = top.get("params") if isinstance(top, dict) else None
        self.params = {**(declared if isinstance(declared, dict) else {}), **self.given}

    def filled(self, text: str) -> str:
        """With its parameters' values, as far as they are known."""
        for _ in range(len(self.params)):
            if len(text) < 100_000:
                text = _UNESCAPED.sub(lambda match: str(self.params.get(match[1]) or match[0]), text)
        return text.replace("$${", "${")

    def calls(self, *, only_certain: bool = False) -> Iterator[tuple[str, dict[str, str]]]:
        """Each file that it names, with the parameters that the file may get.

        `only_certain` leaves out what is switched off, or named by a variable.
        """
        with suppress(FlowError):
            named: list[tuple[dict[str, Any], str, bool]]
            if is_job := self.flow.is_job:
                named = [
                    (each.options, key, each.wiring.enabled)
                    for each in Job(self.flow).entries.values()
                    if (key := each.kind.flow_option)
                ]
            else:
                named = [
                    (each.options, key, each.wiring.get("enabled") is not False)
                    for each in outline(self.flow.text)
                    if each.name and (key := step_class(each.name).flow_option)
                ]
            for options, option, enabled in named:
                file, own = str(options.get(option)), options.get("params")
                if only_certain and (not enabled or "{" in file):
                    continue
                passed = (self.params if is_job else {}) | (own if isinstance(own, dict) else {})
                values = {
                    name: self.filled(str(value))
                    for name, value in passed.items()
                    if value or (is_job and value == "")  # a job's blank takes the place of a default
                }
                yield self.filled(file), values

    def path_of(self, name: str) -> Path:
        return (self.flow.path.parent / Path(name).expanduser()).resolve()


def missing_files(flow: Flow) -> list[str]:
    """The files that it would run, at any depth, and that are not there."""
    names = (
        name
        for caller in reached(flow, only_certain=True)
        for name, _ in caller.calls(only_certain=True)
        if not os.path.isfile(caller.path_of(name))  # noqa: PTH113 (the name may be no valid path)
    )
    return list(dict.fromkeys(names))


def reached(flow: Flow, *, only_certain: bool = False) -> Iterator[Called]:
    """The flow or job itself, then all that it calls. Kettle and Hop files come as their translations."""
    waiting, seen = [Called(flow, {})], set[str]()
    while waiting:
        yield (caller := waiting.pop(0))
        for name, params in caller.calls(only_certain=only_certain):
            path = caller.path_of(name)
            if (call := f"{path} {params}") not in seen and len(seen) < MAX_STEPS:
                seen.add(call)
                with suppress(FlowError):  # it cannot run either
                    waiting.append(Called(read_flow(path, params, Workspace(path.parent)), params))
