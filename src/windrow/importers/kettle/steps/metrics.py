"""Kettle's "Output steps metrics": a row of counts for each step that it names."""

from windrow.importers.kettle.fields import Field, value_sql
from windrow.importers.kettle.settings import refuse, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Link, Stream

_METRICS = {
    "steplinesinputfield": "input",
    "steplinesoutputfield": "output",
    "steplinesreadfield": "read",
    "steplinesupdatedfield": "updated",
    "steplineswrittentfield": "written",
    "steplineserrorsfield": "rejected",
}
_READERS = ("read_table", "read_cells", "lookup_table", "xml", "json_rows")
_WRITERS = ("write_table", "write_file")
_UNCOUNTED = ("SynchronizeAfterMerge", "DimensionLookup", "CombinationLookup", "Mapping", "SimpleMapping")


def _tallies(step: Step) -> dict[str, list[tuple[Stream, str]]]:
    """For each metric, the rows that count towards it, with SQL for what each row adds."""
    if step.type in _UNCOUNTED:
        refuse_option("steps/step", f"{step.name} ({step.type})")
    passed = [rows for target, rows in step.outputs.items() if target != step.error_target] or [step.rows]
    stored = step.type == "TableOutput" and step.flag("return_keys")
    streams = {
        "input": [step.rows] * (step.type in ("InsertUpdate", "Update"))
        or [Stream(step.script, Link(each), []) for each in step.entries if each.kind in _READERS],
        "output": [step.rows] * (stored or any(each.kind in _WRITERS for each in step.entries)),
        "read": step.given,
        "updated": [step.rows] * (step.type == "Delete"),
        "written": passed,
        "rejected": [rows for target, rows in step.outputs.items() if target == step.error_target],
    }
    found = {metric: [(rows, "1") for rows in listed] for metric, listed in streams.items()}
    if step.type.startswith("TextFileOutput") and step.flag("header"):  # Kettle counts the header's line
        found["output"].append((step.rows.copy().then("limit", 1), "1"))
    if step.type.startswith(("CsvInput", "TextFileInput")) and step.flag("header"):
        found["input"].append(
            (step.rows.copy().then("limit", 1), str(step.number("nr_headerlines", default=1)))
        )
    return found | {metric: [tally] for metric, tally in step.counts.items()}


def _totals(step: Step, measured: Step) -> Stream:
    """One row, once the measured step has ended."""
    parts = [
        rows.copy().then("sql", f"select '{metric}' as metric, ifnull(sum({sql}), 0) as n from input")
        for metric, tallies in _tallies(measured).items()
        for rows, sql in tallies
    ]
    sums = ", ".join(
        f"cast(sum(if(metric = '{each}', n, 0)) as signed) as _{each}" for each in _METRICS.values()
    )
    names = f"{value_sql(measured.name)} as _name, {value_sql(measured.type)} as _type"
    rows = (
        parts[0]
        .then("union", "append", *parts[1:])
        .then("sql", f"select {names}, {sums}, now() as _start from input")
    )
    rows.python(
        "import datetime\nround((datetime.datetime.now() - value).total_seconds() * 1000)", "_time", "_start"
    )
    return Stream(step.script, rows.link, [])


def step_metrics(step: Step) -> None:
    steps, found = step.pipeline.steps, []
    for xml in step.each("steps/step"):
        if (name := xml.text("name")) in steps and steps[name].entries:
            found.append(_totals(step, steps[name]))
        elif xml.flag("stepRequired"):
            refuse(f'It measures "{name}", which does not run.', f"它要统计的步骤“{name}”不会运行。")
    if not found:
        refuse("It names no step to measure.", "它没有指定要统计的步骤。")
    step.rows = rows = found[0].then("union", "append", *found[1:])
    facts = {"stepnamefield": "name", "stepidfield": "type"} | _METRICS | {"stepsecondsfield": "time"}
    for tag, fact in facts.items():
        if step.text(tag):
            type = "String" if fact in ("name", "type") else "Integer"
            rows.derive(rows.add(Field(step.now(tag), type)).name, f"_{fact}")
    rows.select(rows.fields)
