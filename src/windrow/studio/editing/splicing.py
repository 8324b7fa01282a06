"""Putting steps into a chart, taking them out and moving them, so that the others keep their rows.

Destinations stay at the end of their line: no step gets below one, where it would be shown but not written.
"""

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.studio.editing.chart import Box, Chart, Outlet, closing_sinks


def insert(chart: Chart, boxes: list[Box], at: int, output: str = "") -> None:
    """Put new steps on an output of the step above `at`. What read that output then reads them."""
    feed = Outlet(chart.boxes[at - 1], output) if at > 0 else None
    entries = [box for box in boxes if not box.is_start and not (box.feed and box.feed.box in boxes)]
    if feed and not output and not all(box.is_sink for box in entries):
        closing = closing_sinks(chart.line_of(feed.box))
        if feed.box in closing:
            feed, at = closing[0].feed, chart.boxes.index(closing[0])
    below = chart.boxes[at:]
    chart.boxes[at:at] = boxes
    end = feed
    for entry in entries:
        entry.inputs[:1] = [end] if end else []
        end = Outlet(_end_within(boxes, entry))
    if feed and end:
        _redirect(below, feed, end)


def remove(chart: Chart, boxes: list[Box]) -> None:
    """What read them reads what they read."""
    staying = [box for box in chart.boxes if box not in boxes]
    require_spare(chart, boxes, staying)
    for box in staying:
        box.inputs = [outlet for each in box.inputs if (outlet := _bypassing(boxes, each))]
        box.after = [each for each in box.after if each not in boxes]
    chart.boxes = staying


def require_spare(chart: Chart, gone: list[Box], staying: list[Box]) -> None:
    """Refuse to do without steps whose readers would then get other rows, or none."""
    for box in staying:
        for outlet in box.inputs:
            if outlet.box not in gone or _bypassing(gone, outlet):
                continue
            # A source is being swapped if the step above is one that nothing reads yet, or there is none.
            above = staying[: staying.index(box)][-1:]
            is_free = not any(chart.readers(each) or each.is_sink for each in above)
            if outlet.output or len(box.inputs) > 1 or not is_free:
                reader, source = chart.label(box), chart.label(outlet.box)
                raise WindrowError(
                    tr(
                        f"The rows of {source} are needed by {reader}. Change or remove that step first.",
                        f"{reader}要用到{source}的行，请先修改或删除它。",
                    )
                )


def move(chart: Chart, boxes: list[Box], to: int) -> None:
    """A step changes its place in its own line. Passing the steps of another line changes no link."""
    lines, staying = chart.lines(), [box for box in chart.boxes if box not in boxes]
    order = {box: index for index, box in enumerate([*staying[:to], *boxes, *staying[to:]])}
    for line in lines:
        _reorder(chart, line, sorted(line, key=order.__getitem__))
    _require_order(chart, order)
    chart.boxes = list(order)


def continue_line(chart: Chart, box: Box) -> None:
    """For a step that has just begun to combine its first input with other rows: put it into that line."""
    if box.feed is None or box.feed.box not in chart.boxes:
        return
    feed, others = box.feed, box.inputs[1:]
    box.inputs = []
    own, closing = chart.line_of(box), closing_sinks(chart.line_of(feed.box))
    if feed.box in closing and not feed.output:
        feed = closing[0].feed or feed
    index = chart.boxes.index(box)
    if closing and closing[0].feed == feed and chart.boxes.index(closing[0]) < index:
        waiting = [closing[0], *chart.descendants(closing[0])]
        early = [] if box in waiting else [each for each in chart.boxes[:index] if each in waiting]
        staying = [each for each in chart.boxes if each not in early]
        after = staying.index(own[-1]) + 1
        chart.boxes = [*staying[:after], *early, *staying[after:]]
    box.inputs = [feed, *others]
    _redirect(chart.boxes[chart.boxes.index(own[-1]) + 1 :], feed, Outlet(own[-1]))


def _end_within(boxes: list[Box], entry: Box) -> Box:
    end = entry
    for box in boxes:
        if box.feed == Outlet(end):
            end = box
    return end


def _redirect(readers: list[Box], old: Outlet, new: Outlet) -> None:
    for box in readers:
        box.inputs = [new if each == old else each for each in box.inputs]


def _bypassing(gone: list[Box], outlet: Outlet | None) -> Outlet | None:
    while outlet and outlet.box in gone:
        outlet = None if outlet.output else outlet.box.feed
    return outlet


def _reorder(chart: Chart, old: list[Box], new: list[Box]) -> None:
    if old == new:
        return
    if old[0].is_start and new[0] is not old[0]:
        raise _must_follow(chart, new[0], old[0])
    closing = closing_sinks(old)
    if passed := [sink for sink in closing if sink not in closing_sinks(new)]:
        sink = chart.label(passed[0])
        raise WindrowError(
            tr(
                f"The destination, {sink}, stays last. To write earlier rows, select their step and export.",
                f"{sink}是输出目标，须留在最后。要写入前面某一步的行，请选中那一步再导出。",
            )
        )
    if len(closing) < len(old):  # who read the line's finished rows still does
        old_end, new_end = (line[len(line) - len(closing) - 1] for line in (old, new))
        _redirect([box for box in chart.boxes if box not in old], Outlet(old_end), Outlet(new_end))
    feed = old[0].feed
    for box in new:
        box.inputs[:1] = [feed] if feed else []
        feed = Outlet(box)


def _require_order(chart: Chart, order: dict[Box, int]) -> None:
    for box in order:
        for needed in (*(outlet.box for outlet in box.inputs), *box.after):
            if order.get(needed, -1) > order[box]:
                raise _must_follow(chart, box, needed)


def _must_follow(chart: Chart, box: Box, needed: Box) -> WindrowError:
    later, earlier = chart.label(box), chart.label(needed)
    return WindrowError(
        tr(f"Keep {later} below {earlier}, which it needs.", f"{later}要用到{earlier}，须排在它的后面。")
    )
