"""Steps that filter, route, order, repeat and hold back rows."""

import re
from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.conditions import condition, equals
from windrow.importers.kettle.fields import Field, name_sql
from windrow.importers.kettle.settings import refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream, neighbours_by
from windrow.importers.kettle.variables import has_variables, template

_SECONDS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3600}


def dummy(step: Step) -> None:
    """Its inputs are merged, as any step's are."""


def filter_rows(step: Step) -> None:
    branch(step, condition(step.child("compare/condition"), step))


def branch(step: Step, sql: str) -> None:
    followers = step.pipeline.followers(step.name)
    yes, no = step.text("send_true_to"), step.text("send_false_to")
    if no not in followers:
        step.rows.then("filter", sql)
        if yes in followers:
            step.send(yes, step.rows.tidy().copy())
        return
    routed = step.rows.then("route", {"yes": sql})
    step.send(no, routed.copy())
    step.rows = routed.copy("yes").tidy()
    if step.rows.link.output:
        step.rows.then("union", "append")
    step.send(yes, step.rows.copy())


def switch(step: Step) -> None:
    rows = step.rows
    source = rows.field(step.text("fieldname"))
    kind = Field.read(step, prefix="case_value_", type=source.type or "String")
    if kind.type == "String":
        source = Field(rows.text(source), "String")
    elif source.type == "String":
        source = replace(kind, name=rows.temporary("case", source.sql))
        rows.convert(source.name, kind.reading())
    cases: dict[str, list[str]] = {}
    for case in step.each("cases/case"):
        if not (value := case.text("value")):
            test = source.is_null
        elif step.flag("use_contains"):
            test = f"instr(binary {source.sql}, {step.hop_constant(Field(''), value)}) > 0"
        else:
            test = equals(source, step.hop_constant(kind, value), kind.type)
        cases.setdefault(test, []).append(case.text("target_step", "target_transform"))
    # One output for each set of targets, where that keeps the order in which cases are tried.
    outputs: dict[tuple[object, ...], list[str]] = {}
    for at, (test, targets) in enumerate(cases.items()):
        outputs.setdefault((at * step.flag("use_contains"), *dict.fromkeys(targets)), []).append(test)
    if outputs:
        rows.then("route", {f"case{at}": " or ".join(tests) for at, tests in enumerate(outputs.values(), 1)})
    for at, (_, *names) in enumerate(outputs, 1):
        for name in names:
            step.send(str(name), rows.copy(f"case{at}"))
    step.send(step.text("default_target_step", "default_target_transform"), rows.copy())


def sort(step: Step) -> None:
    rows, keys = step.rows, []
    for xml in step.each("fields/field"):
        xml.forbid("collator_enabled")
        exact = xml.flag("case_sensitive", default=True)
        key = {
            "column": literal(rows.field(xml.text("name")).name),
            "compare": "exact" if exact else "caseless",
        }
        keys.append(key | ({} if xml.flag("ascending", default=True) else {"descending": True}))
    if keys:
        rows.then("sort", keys)
    if step.flag("unique_rows"):
        fields = zip(step.names("fields/field/name"), keys, strict=True)
        by = [literal(rows.key(each, exact=key["compare"] == "exact")) for each, key in fields]
        rows.then("dedupe", {"columns": by, "empty_matches": True})


def unique(step: Step) -> None:
    rows = step.rows
    listed = step.each("fields/field")
    by = [
        literal(rows.key(rows.field(xml.text("name")), exact=not xml.flag("case_insensitive")))
        for xml in listed
    ]
    rejects = step.flag("reject_duplicate_row") and step.error_target
    if step.type != "Unique" and not rejects:
        rows.then("dedupe", {"columns": by, "empty_matches": True} if by else None)
        return
    position = rows.temporary("n")
    if step.type == "Unique":  # it compares neighbours only
        run = rows.temporary("run")
        rows.then("number_rows", {"into": position, **neighbours_by(by), "group_into": run})
    else:
        keys = ", ".join(
            f"binary {each.sql}" for each in step.names("fields/field/name") or rows.all_fields()
        )
        rows.then("sql", f"select *, row_number() over (partition by {keys}) as {position} from input")
    if count := step.new("count_field", "Integer", when=step.flag("count_rows")):
        rows.then("sql", f"select *, count(*) over (partition by {run}) as {count.sql} from input")
    if rejects:
        fields = ",".join(step.texts("fields/field/name"))
        step.reject(f"{position} > 1", step.now("error_description"), fields, "UNR001")
    else:
        rows.then("filter", f"{position} = 1")


def clone(step: Step) -> None:
    rows = step.rows
    if step.flag("nrcloneinfield"):
        count = rows.field(step.text("nrclonefield")).sql
    else:
        count = step.expanded("nrclones", default="0")
    last, number = rows.temporary("clones", f"greatest(cast({count} as signed), 0)"), rows.temporary("n")
    step.reject(f"{last} is null", "The number of clones is null.")
    rows.then("range", {"start": 0, "end": f"{{{last}}}", "into": number})
    if flag := step.new("cloneflagfield", "Boolean", when=step.flag("addcloneflag")):
        rows.compute(flag, f"{number} > 0", "Boolean")
    if index := step.new("clonenumfield", "Integer", when=step.flag("addclonenum")):
        rows.derive(index.name, number)


def abort(step: Step) -> None:
    """Kettle's plain abort reports no error, though it loses the rows that are under way. Here it fails."""
    if step.text("abort_option") == "SAFE_STOP":
        refuse_option("abort_option", "SAFE_STOP")
    options = {"message": template(step.expanded("message", default=f"{step.name}: aborted"))}
    if (threshold := step.expanded("row_threshold", default="0")) != "0":
        options["where"] = f"{step.rows.numbered()} > {threshold}"
    step.rows.then("fail", options)


def delay(step: Step) -> None:
    step.forbid("scaletime_from_field")
    unit = _SECONDS.get(step.text("scaletime"), 1)
    if step.text("timeout_field") or (unit != 1 and has_variables(step.expanded("timeout"))):
        field = step.text("timeout_field")
        amount = step.rows.field(field).sql if field else step.expanded("timeout")
        step.rows.then("delay", f"{{{step.rows.temporary('seconds', f'{amount} * {unit}e0')}}}")
        return
    step.rows.then("delay", step.expanded("timeout") if unit == 1 else step.count("timeout") * unit)


def write_to_log(step: Step) -> None:
    rows = step.rows
    fields = step.names("fields/field/name") or ([] if rows.unknown else rows.fields)
    shown = [
        f"{template(literal(each.name))} = " * step.flag("displayHeader") + f"{{{each.name}}}"
        for each in fields
    ]
    message = ", ".join(filter(None, [template(step.expanded("logmessage")), *shown]))
    options: dict[str, object] = {"message": message} if message else {}
    if step.flag("limitRows"):
        options["rows"] = step.number("limitRowsNumber")
    rows.then("log", options)


def blocking(step: Step) -> None:
    rows = step.rows
    number = rows.numbered()
    rows.then("sort", number if step.flag("pass_all_rows") else f"{number} desc")
    rows.limit(0 if step.flag("pass_all_rows") else 1)


def block_until(step: Step) -> None:
    entry = step.rows.then("union", "append").link.entry
    for name in step.texts("steps/step/name", "transforms/transform/name"):
        if name not in step.pipeline.steps:
            refuse_option("name", name)
        entry.after += step.pipeline.steps[name].entries


def count_of(rows: Stream) -> tuple[Stream, str]:
    """One row with the number of these."""
    name = rows.script.temporary("count")
    counted = rows.copy().then("group", {"totals": {name: "count"}})
    return Stream(rows.script, counted.link, [], spare=[name]), name


def detect_empty(step: Step) -> None:
    fields = list(step.rows.fields)
    step.rows, count = count_of(step.rows)
    step.rows.then("filter", f"{count} = 0")
    for each in fields:
        step.rows.derive(step.rows.add(each).name, "null")


def detect_last(step: Step) -> None:
    rows = step.rows
    counted, count = count_of(rows)
    number = rows.numbered()
    rows.then("union", "cross", counted)
    rows.compute(rows.add(Field(step.text("resultfieldname"), "Boolean")), f"{number} = {count}", "Boolean")


def sample(step: Step) -> None:
    new = step.new("linenumfield", "Integer")
    number = name_sql(step.rows.numbered(new.name if new else None))
    parts = [re.fullmatch(r"\s*(\d+)(?:\.\.(\d+))?\s*", part) for part in step.now("linesrange").split(",")]
    tests = [f"{number} between {part[1]} and {part[2] or part[1]}" for part in parts if part]
    step.rows.then("filter", " or ".join(tests) or "false")


def reservoir(step: Step) -> None:
    size = step.count("reservoir_sampling/sample_size", "sample_size", default=100)
    if size:  # 0 is every row, and less is none
        step.rows.then("sql", f"select * from input order by rand() limit {max(size, 0)}")
