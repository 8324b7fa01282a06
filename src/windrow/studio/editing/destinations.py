"""Where a flow's rows go: what an export replaces, and which steps lead nowhere."""

from typing import Any

from windrow.steps.registry import step_class
from windrow.studio.editing import splicing
from windrow.studio.editing.chart import Box, Chart, Outlet

# The steps that an export writes with, each with the options that name its target.
_TARGET_OPTIONS = {"write_file": ("path",), "write_table": ("db", "table")}


def destinations(chart: Chart) -> list[Box]:
    return [box for box in chart.boxes if box.step.name in _TARGET_OPTIONS]


def destinations_of(chart: Chart, shown: Outlet) -> list[Box]:
    """Those that write the shown table, as it is or at another stage of its cleaning."""
    shown = _before_sinks(shown)
    if shown.output:
        steps = [box for line in chart.lines() if line[0].feed == shown for box in line]
    else:
        steps = chart.line_of(shown.box)
    feeds = {shown, *map(Outlet, steps)}
    return [box for box in destinations(chart) if box.feed and _before_sinks(box.feed) in feeds]


def export(chart: Chart, shown: Outlet, sink: Box, options: dict[str, Any], replaced: list[Box]) -> None:
    """Write the shown rows with `sink`. A step that had its target already keeps its other options."""
    shown = _before_sinks(shown)
    twin = next((box for box in destinations(chart) if _target(box) == _target(sink)), None)
    gone = list(dict.fromkeys([*replaced, *([twin] if twin else [])]))
    # What reads a table's changes or waits for it goes on with the table that takes its place.
    alike = [box for box in gone if box.step.name == sink.step.name]
    for box in chart.boxes:
        box.inputs = [
            Outlet(sink, each.output) if each.output and each.box in alike else each for each in box.inputs
        ]
        box.after = [sink if each in gone else each for each in box.after]
    splicing.remove(chart, gone)
    if twin:
        sink.step, sink.text, sink.is_new = twin.step, twin.text, False
        sink.changes = options | {"enabled": None}
    splicing.insert(chart, [sink], chart.boxes.index(shown.box) + 1, shown.output)


def dead_ends(chart: Chart) -> list[Box]:
    """The last steps of the branches whose rows nothing writes. With no sink, a run keeps the last step's."""
    enabled = [box for box in chart.boxes if box.is_enabled and box.step.name]
    used = {box for box in enabled if _acts(box)}
    if not any(box.is_sink for box in enabled):
        used.update(chart.boxes[-1:])
    for index, box in reversed(list(enumerate(chart.boxes))):
        if box in used:
            used.update(outlet.box for outlet in box.inputs)
        if box in used and box.is_start and not box.is_enabled:  # it stands for the step above
            used.update(chart.boxes[:index][-1:])
    unused = [box for box in enabled if box not in used]
    return [box for box in unused if not any(each.is_enabled for each in chart.descendants(box))]


def _acts(box: Box) -> bool:
    """Whether it may be there for its effect and not for its rows."""
    declared = step_class(box.step.name)
    is_sent = declared.makes_requests and any(key in box.step.options for key in ("form", "json", "body"))
    return declared.acts or is_sent


def _before_sinks(outlet: Outlet) -> Outlet:
    while outlet.box.is_sink and not outlet.output and outlet.box.feed:
        outlet = outlet.box.feed
    return outlet


def _target(box: Box) -> list[str]:
    return [
        box.step.name,
        *(str(box.step.options.get(key) or "") for key in _TARGET_OPTIONS.get(box.step.name, ())),
    ]
