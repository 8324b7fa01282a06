"""Kettle's data validator."""

from collections.abc import Iterator
from dataclasses import replace

from windrow.importers.kettle.conditions import matches, negated
from windrow.importers.kettle.fields import NUMERIC, Field, name_sql, text_sql
from windrow.importers.kettle.settings import Settings, refuse_unknown_types
from windrow.importers.kettle.step import Rejects, Step
from windrow.importers.kettle.stream import Stream
from windrow.importers.kettle.variables import template


def validator(step: Step) -> None:
    rules, tables = step.each("validator_field"), dict[str, Stream]()
    for rule in (rule for rule in rules if rule.flag("is_sourcing_values")):
        name = rule.text("sourcing_step", "sourcing_transform")
        tables[name] = tables.get(name) or step.side_named(name)
    rows, faults = step.rows, []
    for rule in rules:
        source = rows.field(rule.text("name"))
        for test, code, why in list(_tests(step, rule, source, tables)):
            description = step.variables.expand(rule.text("error_description")) or f"{source.name} {why}"
            faults.append(
                (test, description, source.name, step.variables.expand(rule.text("error_code")) or code)
            )
    if not step.error_target:
        for test, description, _, _ in faults:
            rows.then("fail", {"where": test, "message": template(description)})
        return
    if not faults:
        return
    order, flags = rows.numbered(), [rows.temporary("bad", f"ifnull({fault[0]}, false)") for fault in faults]
    bad = rows.then("route", {"invalid": " or ".join(flags)}).copy("invalid")
    if step.flag("validate_all") and not step.flag("concat_errors"):  # a row for each fault
        which = bad.temporary("fault")
        bad.then("union", "cross", step.script.start("range", {"end": len(flags), "into": which}))
        flags = [f"{flag} and {which} = {at}" for at, flag in enumerate(flags, 1)]
        bad.then("filter", " or ".join(flags)).then("sort", order)
    joins = step.flag("validate_all") and step.flag("concat_errors")
    start = f"concat_ws({text_sql(step.expanded('concat_separator'))}, " if joins else "coalesce("
    facts = [
        start
        + ", ".join(
            f"if({flag}, {text_sql(fault[at])}, null)" for flag, fault in zip(flags, faults, strict=True)
        )
        + ")"
        for at in (1, 2, 3)
    ]
    step.rejects.append(Rejects(bad, *facts))


def _tests(
    step: Step, rule: Settings, source: Field, tables: dict[str, Stream]
) -> Iterator[tuple[str, str, str]]:
    """The conditions under which a row breaks the rule, each with Kettle's code and a description."""
    rows, kind = step.rows, Field.read(rule, type=source.type)
    kind, present = replace(kind, type=source.type or kind.type), f"not ({source.is_null})"

    def option(tag: str) -> str:
        return step.variables.now(rule.text(tag))

    def text() -> str:
        return name_sql(rows.text(source))

    if not rule.flag("null_allowed", default=True):
        yield source.is_null, "KVD001", "is null."
    if rule.flag("only_null_allowed"):
        yield present, "KVD015", "is not null."
    if rule.flag("data_type_verified"):
        if not source.type:
            refuse_unknown_types()
        if Field.read(rule).type != source.type:
            yield "true", "KVD004", "has another type."
    tests = []
    for tag, sign, code in (("min_length", "<", "KVD003"), ("max_length", ">", "KVD002")):
        if option(tag).isdecimal():
            tests.append(
                (f"char_length({text()}) {sign} {option(tag)}", code, f"breaks {tag} {option(tag)}.")
            )
    binary = "binary " * (kind.type == "String")
    for tag, sign, code in (("min_value", "<", "KVD006"), ("max_value", ">", "KVD005")):
        if option(tag):
            tests.append(
                (f"{binary}{source.sql} {sign} {kind.constant(option(tag))}", code, f"breaks {tag}.")
            )
    if rule.flag("is_sourcing_values"):
        table = tables[rule.text("sourcing_step", "sourcing_transform")].copy()
        key, found = table.field(rule.text("sourcing_field")), table.temporary("found", "1")
        rows.then("lookup", {"on": {source.name: key.name}, "columns": found}, table).spare.append(found)
        tests.append((f"{found} is null", "KVD007", "is not an allowed value."))
    elif allowed := [kind.constant(step.variables.now(each)) for each in rule.texts("allowed_value/value")]:
        tests.append(
            (negated(f"{binary}{source.sql} in ({', '.join(allowed)})"), "KVD007", "is not an allowed value.")
        )
    if rule.flag("only_numeric_allowed") and source.type not in NUMERIC:
        tests.append((f"{text()} regexp '[^0-9]'", "KVD008", "holds more than digits."))
    for tag, end, first in (("start_string", "left", 9), ("end_string", "right", 10)):
        for suffix, sign, number in (("", "<>", first), ("_not_allowed", "=", first + 2)):
            if value := step.variables.expand(rule.text(tag + suffix)):
                test = f"binary {end}({text()}, char_length({text_sql(value)})) {sign} {text_sql(value)}"
                tests.append((test, f"KVD{number:03}", f"breaks {tag}{suffix}."))
    for tag, code in (("regular_expression", "KVD013"), ("regular_expression_not_allowed", "KVD014")):
        if pattern := step.variables.expand(rule.text(tag)):
            found = matches(rows, source, pattern)
            tests.append((found if "not" in tag else f"not ({found})", code, f"breaks {tag}."))
    yield from ((f"{present} and {test}", code, why) for test, code, why in tests)
