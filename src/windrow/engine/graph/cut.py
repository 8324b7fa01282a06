"""A preview is a run of a cut-down graph: the steps up to one, no sinks, and a limit."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import SkipValidation

from windrow.engine.graph.build import Graph, Link, Node
from windrow.errors import FlowError, Problem, did_you_mean
from windrow.flow.escaping import double_braces
from windrow.language import tr
from windrow.steps.base import Sink, Transform
from windrow.steps.options import Columns
from windrow.steps.registry import step_class
from windrow.steps.runtime import Context, Outcome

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
    graph.nodes = {node.id: _without_storing(node) if isinstance(node.step, Sink) else node for node in kept}
    for node in graph.nodes.values():
        node.after = [id for id in node.after if id in graph.nodes]
        node.on_error = "keep"
    graph.nodes[LIMIT] = _stand_in(replace(last, id=LIMIT, after=[]), "limit", {"rows": rows}, [target])
    graph.result = Link(LIMIT)


def _without_storing(sink: Node) -> Node:
    assert isinstance(sink.step, Sink)
    if sink.step.named_outputs():
        return replace(sink, step=_Unstored(sink=sink.step))
    return _stand_in(sink, "limit", {}, sink.inputs)


class _Unstored(Transform):
    """Stands in for a sink that has named outputs."""

    sink: SkipValidation[Sink]

    def named_outputs(self) -> list[str]:
        return self.sink.named_outputs()

    def output_columns(self, output: str, main: Columns) -> Columns:
        return self.sink.output_columns(output, main)

    def tells_changes(self, output: str) -> bool:
        return self.sink.tells_changes(output)

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        return Outcome(rows, outputs={name: self.sink.previewed(name, rows) for name in self.named_outputs()})


def _stand_in(node: Node, name: str, options: dict[str, Any], inputs: list[Link]) -> Node:
    return replace(
        node, name=name, step=step_class(name).model_validate(options), options=options, inputs=inputs
    )


def _find(graph: Graph, id: str) -> Node:
    if id not in graph.nodes:
        message = tr(f'No enabled step has the id "{id}".', f"没有标识为“{id}”且已启用的步骤。")
        raise FlowError(Problem(message + did_you_mean(id, graph.nodes), str(graph.flow.path)))
    return graph.nodes[id]
