"""What an export would add, change and remove: a plan of the flow with that destination alone."""

from dataclasses import replace

from windrow.engine.graph.build import Link, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.history import lifecycle
from windrow.engine.runtime.progress import Report
from windrow.engine.runtime.stages.base import Settings
from windrow.engine.samples import GivenRows
from windrow.errors import WindrowError
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.steps.delivery import REPLACED
from windrow.steps.sinks._database import COUNTERS
from windrow.steps.sinks._repeated_keys import REPEATED
from windrow.studio.editing.chart import Chart
from windrow.studio.edits import Export
from windrow.studio.preview.models import Forecast, PreviewRequest
from windrow.studio.preview.session import Leading, Sampled
from windrow.tables import frames

_SAMPLE = "/sample"
_COUNTED = {"replaced": REPLACED, "repeated": REPEATED} | {
    name: COUNTERS[name] for name in ("new", "changed", "unchanged", "gone")
}


def forecast(
    export: Export, sampled: Sampled, request: PreviewRequest, workspace: Workspace, report: Report
) -> Forecast:
    """Nothing is fetched for it: the rows of a crawl are those of the sample. `report` may raise."""
    if sampled.shown(request) != export.shown.step:
        raise WindrowError(tr("The preview has no rows.", "预览中没有数据。"))
    shown, chart = sampled.link(export.shown.step, export.shown.output), Chart.to_edit(sampled.flow.text)
    placed = export.place(chart)
    flow = Leading(sampled.flow.with_text(chart.text()), chart.boxes.index(placed) + 1)
    graph = build_graph(flow, request.params, workspace)
    sink = list(graph.nodes.values())[-1]
    sink.after = []
    if whole := sampled.can_read_all(shown):
        above = graph.ancestors(sink)
    else:
        rows = sampled.rows(shown)
        given = GivenRows(rows=rows.select(map(frames.col, frames.visible(rows.columns))), trust=[])
        above = [replace(sink, id=_SAMPLE, step=given, inputs=[])]
        sink.inputs, whole = [Link(_SAMPLE)], not sampled.samples[shown.node].partial
    graph.nodes, graph.result = {node.id: node for node in (*above, sink)}, Link(sink.id)
    unrouted = [node.id for node in above if node.on_error != "route"]
    for node in graph.nodes.values():
        node.after, node.on_error = [id for id in node.after if id in graph.nodes], "keep"
    check_graph(graph)
    result = lifecycle.run_aside(graph, Settings(dry=True, keep_rows=False), report)
    if result.status == "failed":
        place = f"{sink.place.problem('')}: "  # a line of a file that is not saved yet
        raise WindrowError("\n".join(each.removeprefix(place) for each in result.problems))
    counts = result.steps[sink.id]
    counted = {name: int(counts.counters.get(label.en, 0)) for name, label in _COUNTED.items()}
    lost = sum(result.steps[id].failed for id in unrouted if id in result.steps)
    return Forecast(rows=counts.passed, failed=counts.failed, lost=lost, whole=whole, **counted)
