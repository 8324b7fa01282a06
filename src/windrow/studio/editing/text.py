"""A flow's text, step by step. What a change does not touch stays as it was, with its comments."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString, SingleQuotedScalarString

from windrow.engine.graph.entries import STEPS, Vocabulary, main_is_map, option_names
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.jobs.registry import ENTRIES
from windrow.language import tr
from windrow.steps.registry import step_class, step_groups
from windrow.studio.outline import StepOutline, entry_outline, outline, top_of

_HEAD = "windrow: 1\nsteps:\n"
_ITEM = re.compile(r" *-(\s|$)")
_SHORT = 80  # characters up to which options are written on one line


def by_hand() -> WindrowError:
    return WindrowError(tr("Make this change in the YAML view.", "请在 YAML 视图中进行这项修改。"))


def _list_key(text: str) -> str:
    """A job's entries are edited as a flow's steps are."""
    return "entries" if "entries" in top_of(text) else "steps"


def configure(text: str, values: dict[str, Any]) -> str:
    """Set keys at the top of the flow."""
    with _editing(text) as (flow, top):
        for key, value in values.items():
            _set(top, key, value or None, before=_list_key(text))
    return flow.text


@dataclass
class Parts:
    """A flow's text around its steps, and each step's own, unindented, with the comments above it."""

    head: str
    steps: list[str]
    tail: str
    indent: str

    @classmethod
    def of(cls, text: str) -> Self:
        top, lines = top_of(text), [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
        key = _list_key(text)
        if key not in top:
            return cls("".join(lines) + "steps:\n", [], "", "  ")
        first = top.lines[key]
        end = min((line - 1 for line in top.lines.values() if line > first), default=len(lines))
        starts = [line - 1 for line in top[key].lines.values()] if top[key] else []
        if not starts:
            remarks = [line for line in lines[first:end] if line.lstrip().startswith("#")]
            return cls("".join(lines[: first - 1]) + f"{key}:\n", [], "".join(remarks + lines[end:]), "  ")
        if len(set(starts)) < len(starts) or not all(_ITEM.match(lines[start]) for start in starts):
            return cls.of(_one_step_a_line(text))
        indent = lines[starts[0]].partition("-")[0]
        remark = re.compile(rf"\s*$| {{0,{len(indent)}}}#")
        for index in range(len(starts)):
            while starts[index] > first and remark.match(lines[starts[index] - 1]):
                starts[index] -= 1
        closing = re.compile(r"\s*$|#")  # at the margin, it speaks of the file and not of the last step
        while closing.match(lines[end - 1]):
            end -= 1
        steps = [
            "".join(line.removeprefix(indent) for line in lines[start:stop])
            for start, stop in zip(starts, [*starts[1:], end], strict=True)
        ]
        return cls("".join(lines[: starts[0]]), steps, "".join(lines[end:]), indent)

    def __str__(self) -> str:
        return self.head + textwrap.indent("".join(self.steps), self.indent) + self.tail


@contextmanager
def _editing(text: str) -> Iterator[tuple[Flow, Any]]:
    flow = _Unchecked(text, Path())
    with flow.edit() as top:
        yield flow, top


class _Unchecked(Flow):
    """A flow that is being built may lack steps."""

    def tree(self) -> Any:
        return top_of(self.text)


def _one_step_a_line(text: str) -> str:
    with _editing(text) as (flow, top):
        top[_list_key(text)] = CommentedSeq(top[_list_key(text)])
        top.fa.set_block_style()
    if flow.text == text:
        raise by_hand()
    return flow.text


def update(text: str, index: int, values: dict[str, Any]) -> str:
    key, parts = _list_key(text), Parts.of(text)
    steps, vocabulary = (outline(text), STEPS) if key == "steps" else (entry_outline(text), ENTRIES)
    step = steps[index]
    if step.problem:
        raise WindrowError(step.problem)
    if re.search(r"[\s\[{,][&*]\w", parts.steps[index]):  # it may share an anchor with other steps
        with _editing(text) as (flow, top):
            _change(top[key], index, step, values, vocabulary)
        return flow.text
    with _editing(_HEAD + textwrap.indent(parts.steps[index], "  ")) as (flow, top):
        _change(top["steps"], 0, step, values, vocabulary)
    parts.steps[index] = textwrap.dedent(flow.text.removeprefix(_HEAD))
    return str(parts)


def _change(
    entries: Any, index: int, step: StepOutline, values: dict[str, Any], vocabulary: Vocabulary
) -> None:
    if isinstance(entries[index], str):
        entries[index] = CommentedMap({step.name: None})
    entry, declared = entries[index], vocabulary.declaration(step.name)
    main = declared.about.main
    options = entry[step.name]
    alone = main in step.options and not (
        isinstance(options, dict)
        and main in options
        and isinstance(options[main], dict) == isinstance(step.options[main], dict)
    )
    if alone or options is None:
        options = CommentedMap({main: options} if alone else {})
        if len(str(options.get(main))) < _SHORT and "\n" not in str(options.get(main)):
            options.fa.set_flow_style()
    wiring = option_names(vocabulary.wiring)
    for key, value in values.items():
        _set(entry if key in wiring and key not in options else options, key, value)
    if options and main not in options and main_is_map(declared):
        options[main] = {}  # or the other options would be read as that map
    if any(isinstance(value, LiteralScalarString) for value in options.values()):
        options.fa.set_block_style()
    stays_alone = (alone or vocabulary is ENTRIES) and list(options) == [main]
    if stays_alone and isinstance(options[main], dict):
        stays_alone = isinstance(step.options.get(str(main)), dict) and main not in options[main]
    entry[step.name] = options[main] if stays_alone else options or None


def _set(target: Any, key: str, value: Any, before: str = "") -> None:
    if value is None:
        target.pop(key, None)
    elif key not in target and before in target:
        target.insert(list(target).index(before), key, _styled(value))
    elif isinstance(value, dict) and isinstance(old := target.get(key), dict) and _only_grows(old, value):
        for name in [name for name in old if name not in value]:
            del old[name]
        for name in (name for name in value if name not in old or old[name] != value[name]):
            old[name] = _styled(value[name])
    else:
        target[key] = _styled(value)


def _only_grows(old: dict[Any, Any], new: dict[str, Any]) -> bool:
    """Whether a map can be changed in place, which keeps its comments, and end up in the right order."""
    kept = [name for name in old if name in new]
    return bool(kept) and list(new)[: len(kept)] == kept


def _styled(value: Any) -> Any:
    if isinstance(value, str):
        if value.isprintable():
            # Between braces, ruamel writes ::label(x) bare, and then cannot read it.
            return SingleQuotedScalarString(value) if value.startswith((":", "?")) else value
        lines = value.strip("\n").split("\n")
        readable = len(lines) > 1 and all(line.isprintable() and not line.isspace() for line in lines)
        return (LiteralScalarString if readable and not value.endswith("\n\n") else DoubleQuotedScalarString)(
            value
        )
    if not isinstance(value, dict | list):
        return value
    styled = (
        CommentedMap({key: _styled(item) for key, item in value.items()})
        if isinstance(value, dict)
        else CommentedSeq(map(_styled, value))
    )
    if len(str(value)) < _SHORT and "\\n" not in str(value):
        styled.fa.set_flow_style()
    return styled


def flow_of(steps: list[tuple[str, dict[str, Any]]]) -> str:
    """A flow of new steps, given by name and options. A null option is left out."""
    entries = []
    for name, given in steps:
        if name not in step_groups():
            raise WindrowError(tr(f'There is no step "{name}".', f"没有名为“{name}”的步骤。"))
        main = str(step_class(name).about.main)
        options = {key: value for key, value in given.items() if value is not None}
        alone = list(options) == [main] and not isinstance(options[main], dict)
        entries.append({name: _styled(options[main] if alone else options or None)})
    return Flow.build(entries).text


def flow_from_clipboard(text: str) -> str:
    """It holds steps as they are copied, or a whole flow."""
    text = textwrap.dedent(text.replace("\r\n", "\n"))
    whole = text if re.search(r"^steps:", text, re.MULTILINE) else _HEAD + textwrap.indent(text, "  ")
    try:
        if (steps := outline(whole)) and not any(step.problem for step in steps):
            return whole
    except FlowError:
        pass
    raise WindrowError(tr("The clipboard holds no steps.", "剪贴板中没有步骤。"))
