"""Renaming a column or an output so that the later steps which read it follow."""

from contextlib import suppress

from pydantic import ValidationError

from windrow.engine.graph.build import ERRORS
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.base import stands_in
from windrow.steps.registry import step_class
from windrow.studio.editing import splicing
from windrow.studio.editing.chart import Box, Chart, Outlet
from windrow.studio.editing.columns import with_column_renamed
from windrow.studio.editing.text import flow_of
from windrow.studio.outline import StepOutline


def rename_column(chart: Chart, shown: Box, output: str, old: str, new: str) -> Box:
    """Returns the step that gives the new name. It stands after any that cannot be made to follow."""
    if stuck := [box for box in _later(chart, shown, output) if not _can_follow(box, old)]:
        if output or any(box not in chart.line_of(shown) for box in stuck):
            label = chart.label(stuck[-1])
            raise WindrowError(
                tr(
                    f'"{old}" is named by {label}. Select that step, and rename the column there.',
                    f"{label}用到了“{old}”。请选中那一步，再修改列名。",
                )
            )
        shown = stuck[-1]
    if output or not _rename_in_place(shown, old, new):
        added = chart.new_boxes(flow_of([("rename", {"columns": {old: new}})]))
        splicing.insert(chart, added, chart.boxes.index(shown) + 1, output)
        shown = added[0]
    for box in _later(chart, shown, ""):
        options = with_column_renamed(box.step, old, new)
        box.changes |= {key: value for key, value in options.items() if value != box.step.options[key]}
    return shown


def with_outputs_followed(text: str, at: int, before: StepOutline) -> str:
    """If an edit gave a step one new output, and one that is read is gone, its readers read the new one."""
    chart = Chart(text)
    box = chart.boxes[at]
    read = {output for each in chart.readers(box) for feed, output in each.inputs if feed is box}
    if not (read := read - {"", ERRORS}):
        return text
    outputs = _outputs(box.step)
    gone, added = read - outputs, outputs - read - _outputs(before)
    if not len(gone) == len(added) == 1:
        return text
    chart = Chart.to_edit(text)
    old, new = (Outlet(chart.boxes[at], name) for name in (*gone, *added))
    for reader in chart.readers(old.box):
        reader.inputs = [new if each == old else each for each in reader.inputs]
    return chart.text()


def _outputs(step: StepOutline) -> set[str]:
    with suppress(ValidationError, WindrowError):
        return set(step_class(step.name).model_validate(step.options).named_outputs())
    return set()


def _later(chart: Chart, box: Box, output: str) -> list[Box]:
    """The steps that get the rows of this output."""
    readers = [each for each in chart.readers(box) if (box, output) in each.inputs]
    reached = {*readers, *(each for reader in readers for each in chart.descendants(reader))}
    return [each for each in chart.boxes if each in reached and each.step.name]


def _can_follow(box: Box, old: str) -> bool:
    """A script, a query or a default may name the column too, and a join means its other input's as well."""
    if box.is_sink:
        return True
    options = box.step.options if len(box.inputs) > 1 else with_column_renamed(box.step, old, "\0")
    if stands_in(list(options.values()), old):
        return False
    with suppress(ValidationError, WindrowError):
        return old not in step_class(box.step.name).model_validate(options).reads(0)
    return True


def _rename_in_place(box: Box, old: str, new: str) -> bool:
    """Change the name where it is given, if that is in this step."""
    if box.is_enabled and box.step.name:
        box.changes |= step_class(box.step.name).options_to_rename(box.step.options, old, new)
    return bool(box.changes)
