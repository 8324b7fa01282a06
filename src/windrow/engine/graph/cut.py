"""A preview is a run of a cut-down graph: the steps up to one, no sinks, and a limit."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from windrow.engine.graph.build import Graph, Link, Node
from windrow.errors import FlowError, Problem, did_you_mean
from windrow.flow.escaping import double_braces
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.registry import step_class

LIMIT = "/limit"


def cut_down(graph: Graph, step: str | None, rows: int | None, inputs: Mapping[str, str | Path]) -> None:
    """End the graph with `rows` rows of `step`. `inputs` names files to read in place of steps, by id."""
    for id, path in inputs.items():
        node = _find(graph, id if id in graph.nodes else re.sub(r"[./\\$]", "_", id).strip())
        graph.nodes[node.id] = _stand_in(
            node, "read_file", {"path": double_braces(str(Path(path).absolute()))}, []
        )
    # A Kettle step's name may hold characters that an id may not.
    step = id if step and (id := re.sub(r"[./\\$]", "_", step).strip()) in graph.nodes else step
    id, _, output = (step or "").partition(".")
    target = Link(_find(graph, id).id, output) if step else graph.result
    assert target
    last = graph.nodes[target.node]
    kept = [*graph.ancestors(last), last]
    graph.nodes = {
        node.id: _stand_in(node, "limit", {}, node.inputs) if isinstance(node.step, Sink) else node
        for node in kept
    }
    for node in graph.nodes.values():
        node.after = [id for id in node.after if id in graph.nodes]
        node.on_error = "keep"
    graph.nodes[LIMIT] = _stand_in(replace(last, id=LIMIT, after=[]), "limit", {"rows": rows}, [target])
    graph.result = Link(LIMIT)


def _stand_in(node: Node, name: str, options: dict[str, Any], inputs: list[Link]) -> Node:
    return replace(
        node, name=name, step=step_class(name).model_validate(options), options=options, inputs=inputs
    )


def _find(graph: Graph, id: str) -> Node:
    if id not in graph.nodes:
        message = tr(f'No enabled step has the id "{id}".', f"没有标识为“{id}”且已启用的步骤。")
        raise FlowError(Problem(message + did_you_mean(id, graph.nodes), str(graph.flow.path)))
    return graph.nodes[id]
