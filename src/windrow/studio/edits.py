"""The changes that the editor can ask for, and what each does to a flow's text."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from windrow.errors import FlowError
from windrow.language import tr
from windrow.studio.editing import destinations, splicing
from windrow.studio.editing.chart import Box, Chart, Outlet
from windrow.studio.editing.renaming import rename_column, with_outputs_followed
from windrow.studio.editing.text import Parts, by_hand, configure, flow_from_clipboard, flow_of, update
from windrow.studio.job_edits import AnyJobEdit, JobEdit
from windrow.studio.models import Conflict, Model
from windrow.studio.outline import top_of


class Edited(NamedTuple):
    text: str
    focus: list[int] | None = None  # the steps to select now


class NewStep(Model):
    name: str
    options: dict[str, Any] = {}


class Port(Model):
    """An output of a step."""

    step: int
    output: str = ""


class _Restructuring(Model):
    """An edit that may change which step reads which."""

    def apply(self, text: str) -> Edited:
        chart = Chart.to_edit(text)
        focus = self.change(chart)
        return Edited(chart.text(), [chart.boxes.index(box) for box in focus] or None)

    def change(self, chart: Chart) -> list[Box]:
        """Returns the steps to select."""
        raise NotImplementedError


class Insert(_Restructuring):
    """After the step above `at`, on its `output`; but above the destinations in which that line ends."""

    op: Literal["insert"]
    at: int = Field(ge=0)
    steps: list[NewStep]
    output: str = ""

    def change(self, chart: Chart) -> list[Box]:
        boxes = chart.new_boxes(flow_of([(step.name, step.options) for step in self.steps]))
        splicing.insert(chart, boxes, min(self.at, len(chart.boxes)), self.output)
        return boxes[-1:]


class Paste(_Restructuring):
    op: Literal["paste"]
    at: int = Field(ge=0)
    text: str
    output: str = ""

    def change(self, chart: Chart) -> list[Box]:
        boxes = chart.new_boxes(flow_from_clipboard(self.text))
        splicing.insert(chart, boxes, min(self.at, len(chart.boxes)), self.output)
        return boxes


class Remove(_Restructuring):
    op: Literal["remove"]
    steps: list[int]

    def change(self, chart: Chart) -> list[Box]:
        splicing.remove(chart, _boxes(chart, self.steps))
        return []


class Move(_Restructuring):
    op: Literal["move"]
    steps: list[int]
    to: int = Field(ge=0)  # among the steps that stay

    def change(self, chart: Chart) -> list[Box]:
        boxes = _boxes(chart, self.steps)
        splicing.move(chart, boxes, self.to)
        return boxes


class Connect(_Restructuring):
    """Sets a step's inputs. One that combines several goes on with the line of the first."""

    op: Literal["connect"]
    at: int
    inputs: list[Port]

    def change(self, chart: Chart) -> list[Box]:
        box = _box(chart, self.at)
        before, box.inputs = box.inputs, [outlet_at(chart, port, above=self.at) for port in self.inputs]
        if len(box.inputs) > 1 and (len(before) < 2 or box.feed != before[0]):
            splicing.continue_line(chart, box)
        return [box]


class Wait(_Restructuring):
    """Sets the steps that one waits for."""

    op: Literal["wait"]
    at: int
    steps: list[int]

    def change(self, chart: Chart) -> list[Box]:
        box = _box(chart, self.at)
        box.after = [outlet_at(chart, Port(step=step), above=self.at).box for step in self.steps]
        return [box]


class RenameColumn(_Restructuring):
    op: Literal["rename_column"]
    shown: Port
    old: str = Field(min_length=1)
    new: str = Field(min_length=1)

    def change(self, chart: Chart) -> list[Box]:
        return [rename_column(chart, *outlet_at(chart, self.shown), self.old, self.new)]


class Export(_Restructuring):
    """Writes the shown rows with `sink`, in place of the `replaced` steps: by default, their destinations."""

    op: Literal["export"]
    shown: Port
    sink: NewStep
    replaced: list[int] | None = None

    def change(self, chart: Chart) -> list[Box]:
        sink = self.place(chart)
        return [sink.feed.box if sink.feed and not sink.feed.output else sink]

    def place(self, chart: Chart) -> Box:
        """Returns the destination."""
        shown = outlet_at(chart, self.shown)
        (sink,) = chart.new_boxes(flow_of([(self.sink.name, self.sink.options)]))
        replaced = (
            destinations.destinations_of(chart, shown)
            if self.replaced is None
            else _boxes(chart, self.replaced)
        )
        destinations.export(chart, shown, sink, self.sink.options, replaced)
        return sink


class Branch(_Restructuring):
    """Adds steps at the end that read the shown rows, and that no other step reads."""

    op: Literal["branch"]
    shown: Port
    steps: list[NewStep] = Field(min_length=1)

    def change(self, chart: Chart) -> list[Box]:
        shown = outlet_at(chart, self.shown)
        boxes = chart.new_boxes(flow_of([(step.name, step.options) for step in self.steps]))
        boxes[0].inputs[:1] = [shown]
        chart.boxes += boxes
        return boxes[-1:]


class Update(Model):
    """Sets options, a step's own or those of every step. Null removes one."""

    op: Literal["update"]
    at: int
    values: dict[str, Any]

    def apply(self, text: str) -> Edited:
        chart = Chart(text)
        box = _box(chart, self.at)
        if self.values.get("enabled") is False:
            gone = [each for each in chart.boxes if each is box or not each.is_enabled]
            splicing.require_spare(chart, gone, [each for each in chart.descendants(box) if each not in gone])
        text = with_outputs_followed(update(text, self.at, self.values), self.at, box.step)
        if not box.is_start or Chart(text).boxes[self.at].is_start:
            return Edited(text)
        chart = Chart.to_edit(text)  # the source has begun to read the rows above it
        box = chart.boxes[self.at]
        splicing.continue_line(chart, box)
        return Edited(chart.text(), [chart.boxes.index(box)])


class Configure(Model):
    """Sets keys at the top of the flow."""

    op: Literal["configure"]
    values: dict[Literal["name", "note", "params", "http", "alerts"], Any]

    def apply(self, text: str) -> Edited:
        return Edited(configure(text, {str(key): value for key, value in self.values.items()}))


class Replace(Model):
    op: Literal["replace"]
    text: str


Edit = Annotated[
    Insert
    | Paste
    | Update
    | Remove
    | Move
    | Connect
    | Wait
    | RenameColumn
    | Export
    | Branch
    | Configure
    | Replace
    | AnyJobEdit,
    Field(discriminator="op"),
]


def apply(text: str, edit: Edit) -> Edited:
    if isinstance(edit, Replace):
        return Edited(edit.text)
    if not isinstance(edit, Configure) and isinstance(edit, JobEdit) != ("entries" in top_of(text)):
        raise by_hand()
    top_of(text)
    try:
        edited = Edited(*edit.apply(text))
        top_of(edited.text)
    except FlowError:  # as when a step defines an anchor that another uses
        raise by_hand() from None
    return edited


def copy(text: str, indexes: list[int]) -> str:
    """The steps' text, with the ids by which they name one another."""
    steps = Parts.of(Chart.to_edit(text).text()).steps
    return "".join(step for index, step in enumerate(steps) if index in indexes)


def without_writing(text: str) -> str:
    """With its sinks disabled."""
    chart = Chart.to_edit(text)
    for box in chart.boxes:
        if box.is_sink and box.is_enabled:
            box.changes["enabled"] = False
    return chart.text() if any(box.changes for box in chart.boxes) else text


def outlet_at(chart: Chart, port: Port, above: int | None = None) -> Outlet:
    if above is not None and port.step >= above:
        raise _gone()
    return Outlet(_box(chart, port.step), port.output)


def _boxes(chart: Chart, indexes: list[int]) -> list[Box]:
    return [_box(chart, index) for index in sorted(set(indexes))]


def _box(chart: Chart, index: int) -> Box:
    if not 0 <= index < len(chart.boxes):
        raise _gone()
    return chart.boxes[index]


def _gone() -> Conflict:
    return Conflict(tr("That step is no longer there.", "该步骤已不存在。"))
