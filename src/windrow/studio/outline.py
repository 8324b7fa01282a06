"""A flow's steps as they are written, whether or not they are right. Reading them runs nothing."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from windrow.engine.graph.entries import STEPS, Place, Vocabulary, assign_ids, split_entry
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.values import typed
from windrow.flow.yaml_tree import Items, Map, read_tree
from windrow.jobs.document import Job
from windrow.jobs.registry import ENTRIES
from windrow.language import tr
from windrow.steps.registry import built_in
from windrow.studio.models import Model


class StepOutline(Model):
    id: str
    name: str  # empty for an entry that is no step
    line: int
    options: dict[str, Any] = {}
    wiring: dict[str, Any] = {}
    problem: str | None = None


@lru_cache(maxsize=32)
def top_of(text: str) -> Map:
    """Parsing is the slowest part of an edit, so its result is shared. Do not change it."""
    top = read_tree(text, "")
    if not isinstance(top, Map) or not isinstance(top.get("steps"), Items | None):
        Flow(text, Path()).tree()
    assert isinstance(top, Map)
    return top


def outline(text: str) -> list[StepOutline]:
    """Its steps, in a list that is shared: do not change it. Raises FlowError if the text is no flow."""
    steps = _cached_outline(text)
    # A plugin may have been allowed or edited since, and what its step may do has then to be approved.
    return steps if all(step.name in built_in() for step in steps) else _outline(text)


def entry_outline(text: str) -> list[StepOutline]:
    """A job's entries. Raises FlowError if the text is no job."""
    entries = top_of(text).get("entries")
    if not isinstance(entries, Items | None):
        Job(Flow(text, Path()))
    return _identified(entries, ENTRIES)


def _outline(text: str) -> list[StepOutline]:
    return _identified(top_of(text).get("steps"), STEPS)


def _identified(items: Items | None, vocabulary: Vocabulary) -> list[StepOutline]:
    steps = list(_entries(items or Items(), vocabulary))
    for step, id in zip(steps, assign_ids([(step.name or "?", step.id) for step in steps]), strict=True):
        step.id = id
    return steps


_cached_outline = lru_cache(maxsize=32)(_outline)


def _entries(entries: Items, vocabulary: Vocabulary) -> Iterator[StepOutline]:
    for index, entry in enumerate(entries):
        line = entries.lines[index]
        try:
            name, options, wiring = split_entry(entry, Place("", line), vocabulary)
        except FlowError as error:
            yield StepOutline(id="", name="", line=line, problem=error.problems[0].message)
        else:
            id = str(wiring.get("id") or "")
            yield StepOutline(id=id, name=name, line=line, options=typed(options), wiring=typed(wiring))


def listed(value: Any) -> list[str]:
    """An option that takes one text or several."""
    return [] if value is None else [str(each) for each in (value if isinstance(value, list) else [value])]


def unreadable(error: FlowError) -> str:
    problem = error.problems[0]
    return (tr(f"Line {problem.line}: ", f"第 {problem.line} 行：") if problem.line else "") + problem.message
