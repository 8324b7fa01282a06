"""What must be the same for a run to be resumed. Only digests are stored, so no password is."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import orjson

from windrow.engine.graph.build import Graph, Node
from windrow.engine.history.record import Signature
from windrow.flow.values import map_texts, masked, undated
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.per_row import PerRow


def sign(graph: Graph) -> Signature:
    """Digests of a flow's parameters and steps, and the versions of its input files."""
    steps = {node.id: _sign_step(node, masked) for node in graph.nodes.values()}
    any_day = {node.id: _sign_step(node, undated) for node in graph.nodes.values()}
    return Signature(
        params={name: _digest(value) for name, value in graph.params.items()},
        steps=steps,
        undated={id: each for id, each in any_day.items() if each != steps[id]},
        # What a step waits for may still be making its input.
        inputs={
            name: version
            for node in graph.nodes.values()
            if not node.after
            for name, version in node.step.fingerprint(node.site).items()
        },
        places={
            node.id: place
            for node in graph.nodes.values()
            if isinstance(node.step, Sink) and (place := dict(node.step.fingerprint(node.site)))
        },
    )


def fingerprint_for(node: Node, cells: Mapping[str, str]) -> dict[str, str]:
    """The versions of what a source reads. One that runs for each row does so with these cells."""
    step = node.step.source_for(cells) if isinstance(node.step, PerRow) else node.step
    return dict(step.fingerprint(node.site))


def _sign_step(node: Node, shown: Callable[[str], str]) -> dict[str, str]:
    wiring = {"from": list(map(str, node.inputs)), "after": node.after, node.name: None}
    return _digests(wiring, shown) | option_digests(node, shown)


def option_digests(node: Node, shown: Callable[[str], str] = undated) -> dict[str, str]:
    """One for each option that bears on the step's rows. By default, the same on every day."""
    return _digests(
        {key: value for key, value in node.options.items() if key not in node.step.adjustable()}, shown
    )


def _digests(values: dict[str, Any], shown: Callable[[str], str]) -> dict[str, str]:
    return {key: _digest(map_texts(value, shown)) for key, value in values.items()}


def _digest(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value)).hexdigest()[:16]


def changes(old: Signature, new: Signature) -> Iterator[str]:
    """A phrase for each difference between two signatures' steps, such as 'the step "x" was added'."""
    steps = old.steps | new.steps
    edited = False
    for id in (id for id in steps if old.steps.get(id) != new.steps.get(id)):
        edited = True
        if id not in old.steps:
            yield tr(f'the step "{id}" was added', f"新增了步骤“{id}”")
        elif id not in new.steps:
            yield tr(f'the step "{id}" was removed', f"删除了步骤“{id}”")
        else:
            keys = ", ".join(_differing(old.steps[id], new.steps[id]))
            yield tr(f'the step "{id}" changed ({keys})', f"步骤“{id}”有改动（{keys}）")
    if not edited and list(old.steps) != list(new.steps):
        yield tr("the steps were reordered", "步骤的顺序变了")
    for name in _differing(old.params, new.params) if edited else ():
        yield tr(f'the parameter "{name}" changed', f"参数“{name}”变了")
    for id in (id for id, place in old.places.items() if not edited and new.places.get(id) != place):
        yield tr(f'the step "{id}" writes elsewhere now', f"步骤“{id}”的写入位置变了")


def changed_inputs(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for name in _differing(old, new):
        yield tr(f"the input {name} changed", f"输入 {name} 变了")


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]
