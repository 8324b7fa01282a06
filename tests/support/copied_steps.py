"""Built-in steps as plugins under other names. A copy shares neither name, folder nor class with its model."""

import inspect
import re

from windrow.steps.registry import step_class
from windrow.studio.outline import outline


def write_plugin(workspace, name, source):
    (workspace / "plugins").mkdir(exist_ok=True)
    (workspace / "plugins" / f"{name}.py").write_text(source, encoding="utf-8")


def with_copied_steps(text, workspace):
    """A flow's text with a copy, which is put into the workspace, for each step. The steps keep their ids."""
    lines = text.split("\n")
    for step in outline(text):
        write_plugin(
            workspace, f"my_{step.name}", inspect.getsource(inspect.getmodule(step_class(step.name)))
        )
        indent, entry = lines[step.line - 1].split("- ", 1)
        entry, found = re.subn(rf"\b{step.name}(?:(\"?):|$)", rf"my_{step.name}\1:", entry, count=1)
        assert found, f"{step.name} must stand on the first line of its entry"
        if "id" not in step.wiring:
            flow_style = entry.startswith("{")
            entry = f"{{id: {step.id}, {entry[1:]}" if flow_style else f"id: {step.id}\n{indent}  {entry}"
        lines[step.line - 1] = f"{indent}- {entry}"
    return "\n".join(lines)
