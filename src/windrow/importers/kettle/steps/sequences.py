"""Steps that number rows."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.database_writes import sequence_values
from windrow.importers.kettle.steps.rows import count_of
from windrow.importers.kettle.stream import neighbours_by


def _sharing(step: Step) -> list[Step]:
    """The steps that have counted on the same counter by now. In Kettle they take turns in no fixed order."""
    counter = step.text("counter_name")
    others = (each for each in step.pipeline.steps.values() if each.type == step.type and each.entries)
    return [each for each in others if counter and each.text("counter_name") == counter]


def sequence(step: Step) -> None:
    rows = step.rows
    new = rows.add(Field(step.text("valuename"), "Integer"))
    if step.flag("use_database"):
        sequence_values(step, new)
        return
    earlier = [count_of(each.rows) for each in _sharing(step)]
    start, gap, most = (
        step.expanded(tag, default=default)
        for tag, default in (("start_at", "1"), ("increment_by", "1"), ("max_value", "999999999"))
    )
    if not earlier and gap == "1" and most.isdecimal() and int(most) >= 999_999_999:
        rows.numbered(new.name, int(start) if start.isdecimal() else start)
        return
    rows.numbered(new.name, 0)
    for counted, count in earlier:
        rows.then("union", "cross", counted).derive(new.name, f"{new.sql} + {count}")
    # Past its greatest value the counter starts again.
    turn = f"if({gap} > 0 and {most} > {start}, {new.sql} % (({most} - {start}) div {gap} + 1), {new.sql})"
    rows.derive(new.name, f"{start} + {gap} * {turn}")


def change_sequence(step: Step) -> None:
    by = [literal(each.name) for each in step.names("fields/field/name")]
    new = step.rows.add(Field(step.text("resultfieldName"), "Integer"))
    step.rows.then("number_rows", {"into": literal(new.name), **neighbours_by(by)})
    start, gap = step.expanded("start", default="1"), step.expanded("increment", default="1")
    if (start, gap) != ("1", "1"):
        step.rows.derive(new.name, f"{start} + ({new.sql} - 1) * {gap}")
