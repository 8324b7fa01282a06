"""A flow's steps as boxes that hold their links, so that an edit can change one without breaking another.

In the text, a step reads the one above it and ids depend on the order. Here every link is explicit, and
`text` writes down just those that the new order does not imply.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from windrow.engine.graph.entries import assign_ids
from windrow.language import tr
from windrow.steps.base import Sink, Source
from windrow.steps.registry import step_class
from windrow.studio.editing.columns import named_columns
from windrow.studio.editing.text import Parts, update
from windrow.studio.outline import StepOutline, listed, outline


class Outlet(NamedTuple):
    box: "Box"
    output: str = ""


@dataclass(eq=False)
class Box:
    step: StepOutline
    text: str = ""
    inputs: list[Outlet] = field(default_factory=list)
    after: list["Box"] = field(default_factory=list)
    changes: dict[str, Any] = field(default_factory=dict)  # options to set; None removes one
    is_new: bool = False  # so its id is still to be chosen

    @cached_property
    def is_sink(self) -> bool:
        return self._is_a(Sink)

    @cached_property
    def is_start(self) -> bool:
        """Whether it is a source that reads no rows from above."""
        return self._is_a(Source) and not self.step.wiring.get("combine") and not named_columns(self.step)

    @property
    def is_enabled(self) -> bool:
        return self.step.wiring.get("enabled") is not False

    @property
    def feed(self) -> Outlet | None:
        return self.inputs[0] if self.inputs else None

    def _is_a(self, kind: type) -> bool:
        return bool(self.step.name) and issubclass(step_class(self.step.name), kind)


class Chart:
    def __init__(self, text: str, outside: "Chart | None" = None) -> None:
        """A link to no step of its own leads into `outside`, or else to a box that is in no chart."""
        self._source = text
        self.boxes: list[Box] = []
        self._by_id = {box.step.id: box for box in outside.boxes} if outside else {}
        for step in outline(text):
            box = Box(step)
            box.inputs = [self._outlet(link) for link in listed(step.wiring.get("from"))]
            box.inputs = box.inputs or _implied(box, self.boxes[-1] if self.boxes else None)
            box.after = [self._outlet(link).box for link in listed(step.wiring.get("after"))]
            self.boxes.append(box)
            self._by_id[step.id] = box

    @classmethod
    def to_edit(cls, text: str, outside: "Chart | None" = None) -> "Chart":
        chart = cls(text, outside)
        for box, own in zip(chart.boxes, Parts.of(text).steps, strict=True):
            box.text = own
        return chart

    def new_boxes(self, text: str) -> list[Box]:
        """Another flow's steps, to be put into this one."""
        boxes = Chart.to_edit(text, self).boxes
        for box in boxes:
            box.is_new = True
        return boxes

    def _outlet(self, link: str) -> Outlet:
        id, _, output = link.partition(".")
        return Outlet(self._by_id.get(id) or Box(StepOutline(id=id, name="", line=0)), output)

    def readers(self, box: Box) -> list[Box]:
        """The steps that read any of its outputs."""
        return [other for other in self.boxes if any(outlet.box is box for outlet in other.inputs)]

    def descendants(self, box: Box) -> list[Box]:
        reached = {box}
        for other in self.boxes:
            if any(outlet.box in reached for outlet in other.inputs):
                reached.add(other)
        return [other for other in self.boxes if other in reached and other is not box]

    def lines(self) -> list[list[Box]]:
        """Runs of steps in which each takes the rows of the one before as its first input."""
        heirs: dict[Box, Box] = {}
        for box in sorted(self.boxes, key=lambda box: box.is_sink):  # at a fork, a sink is the side branch
            if box.feed and not box.feed.output:
                heirs.setdefault(box.feed.box, box)
        line_of: dict[Box, list[Box]] = {}
        lines = []
        for box in self.boxes:
            if box.feed and heirs.get(box.feed.box) is box and box.feed.box in line_of:
                line_of[box] = line_of[box.feed.box]
            else:
                line_of[box] = []
                lines.append(line_of[box])
            line_of[box].append(box)
        return lines

    def line_of(self, box: Box) -> list[Box]:
        return next(line for line in self.lines() if box in line)

    def label(self, box: Box) -> str:
        """What the list of steps calls it."""
        number, name = self.boxes.index(box) + 1, box.step.name and step_class(box.step.name).about.label
        return tr(f"step {number} ({name})", f"第 {number} 步（{name}）")

    def text(self) -> str:
        ids = self._ids()
        for above, box in zip([None, *self.boxes], self.boxes, strict=False):
            _write_links(box, above, ids)
        links = (link for box in self.boxes for key in ("from", "after") for link in _wired(box, key))
        named = {link.partition(".")[0] for link in links}
        text = str(replace(Parts.of(self._source), steps=[box.text for box in self.boxes]))
        for index, box in enumerate(self.boxes):
            # An id such as fetch_2 depends on the steps above, so one that is referred to is written down.
            if (ids[box] in named or "id" in box.step.wiring) and box.step.wiring.get("id") != ids[box]:
                box.changes["id"] = ids[box] if ids[box] in named else None
            if box.changes and not box.step.problem:
                text = update(text, index, box.changes)
        return text

    def _ids(self) -> dict[Box, str]:
        """Steps keep theirs. A new one keeps one that is written, unless that is taken."""
        taken = {box.step.id for box in self.boxes if not box.is_new}
        wanted: list[tuple[str, str | None]] = []
        for box in self.boxes:
            is_free = "id" in box.step.wiring and box.step.id not in taken
            wanted.append((box.step.name, box.step.id if is_free or not box.is_new else None))
        return dict(zip(self.boxes, assign_ids(wanted), strict=True))


def closing_sinks(line: list[Box]) -> list[Box]:
    """The destinations in which a line ends."""
    count = next((count for count, box in enumerate(reversed(line)) if not box.is_sink), len(line))
    return line[len(line) - count :]


def _implied(box: Box, above: Box | None) -> list[Outlet]:
    return [Outlet(above)] if above and not box.is_start else []


def _write_links(box: Box, above: Box | None, ids: dict[Box, str]) -> None:
    inputs = [f"{ids.get(each, each.step.id)}.{output}".rstrip(".") for each, output in box.inputs]
    if inputs != _wired(box, "from"):
        _rewire(box, "from", [] if box.inputs == _implied(box, above) else inputs)
    _rewire(box, "after", [ids.get(each, each.step.id) for each in box.after])


def _rewire(box: Box, key: str, links: list[str]) -> None:
    if links != _wired(box, key):
        box.changes[key] = links[0] if len(links) == 1 else links or None


def _wired(box: Box, key: str) -> list[str]:
    return listed(box.changes.get(key, box.step.wiring.get(key)))
