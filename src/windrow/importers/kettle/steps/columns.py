"""Steps that choose, convert, set and add fields."""

from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.conditions import equals
from windrow.importers.kettle.fields import DATED, Field, name_sql, text_sql, type_named, value_sql
from windrow.importers.kettle.settings import Settings, refuse, refuse_option, refuse_unknown_types
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream, neighbours_by
from windrow.importers.kettle.variables import has_variables

_TRIMS = {"none": "", "left": "left", "right": "right", "both": "both", "": ""}


def trimming(xml: Settings) -> str:
    return xml.choice("trimtype" if xml.text("trimtype") else "trim_type", _TRIMS)


def parsing(new: Field, xml: Settings, lenient: bool = False) -> dict[str, object]:
    """The mask step's options for a field that is read from text."""
    options = {
        "trim": trimming(xml),
        "null_if": literal(xml.text("nullif", "null_string")),
        "if_null": literal(xml.text("ifnull", "if_null_value")),
        "lenient": lenient and new.type == "Date",
    }
    return new.reading() | {key: value for key, value in options.items() if value}


def parse(rows: Stream, new: Field, xml: Settings, lenient: bool = False, *, blanks: bool = True) -> None:
    """Without `blanks`, the column is known to hold no empty text."""
    options = parsing(new, xml, lenient)
    if blanks or options != {"to": "text"}:
        rows.convert(new.name, options)


def repeat_values(rows: Stream, fields: list[tuple[Field, Settings]]) -> None:
    if repeated := [literal(new.name) for new, xml in fields if xml.flag("repeat")]:
        rows.then("fill", {"column": repeated, "above": True})


def constant(step: Step) -> None:
    rows = step.rows
    for xml in step.each("fields/field"):
        new = rows.add(Field.read(xml))
        if xml.flag("set_empty_string") and new.type == "String":
            rows.derive(new.name, "''")
        else:
            rows.set_constant(new, xml.text("nullif", "value"))


def select_values(step: Step) -> None:
    if chosen := step.each("fields/field"):
        _select(step, chosen)
    rows = step.rows
    rows.remove(step.names("fields/remove/name"))
    names = {}
    for xml in step.each("fields/meta"):
        names[_change(step, xml).name] = xml.text("rename", "name")
    rows.tidy().rename(names)


def _sized(old: Field, xml: Settings) -> Field:
    length, precision = (xml.number(tag, default=-2) for tag in ("length", "precision"))
    return replace(
        old,
        length=old.length if length == -2 else length,
        precision=old.precision if precision == -2 else precision,
    )


def _select(step: Step, chosen: list[Settings]) -> None:
    rows = step.rows
    wanted = [(_sized(rows.field(xml.text("name")), xml), xml.text("rename")) for xml in chosen]
    if step.flag("fields/select_unspecified"):
        taken = {old.name for old, _ in wanted}
        wanted += [
            (old, "") for old in sorted(rows.all_fields(), key=lambda f: f.name) if old.name not in taken
        ]
    result, sources = Stream(rows.script, rows.link, []), list[Field]()
    for old, name in wanted:
        result.add(replace(old, name=name or old.name))
        repeats = any(each.name == old.name for each in sources)
        sources.append(replace(old, name=rows.temporary("copy", old.sql)) if repeats else old)
    rows.select(sources)
    rows.rename({old.name: new.name for old, new in zip(sources, result.fields, strict=True)})


def _change(step: Step, xml: Settings) -> Field:
    rows = step.rows
    old = rows.field(xml.text("name"))
    stated = Field.read(xml, type=old.type)
    xml.forbid("date_format_timezone", "lenient_string_to_number")
    if xml.text("roundingType", default="half_even") != "half_even":
        refuse_option("roundingType", xml.text("roundingType"))
    require_english(xml.text("date_format_locale"), stated.mask)
    marks = {
        name: getattr(stated, name) or getattr(old, name) for name in ("mask", "decimal", "group", "currency")
    }
    new = replace(_sized(old, xml), type=stated.type, **marks)
    if new.type != old.type and new.type == "String":
        rows.to_text(replace(new, type=old.type))
    elif new.type != old.type:
        lenient = {"lenient": True} if xml.flag("date_format_lenient") and new.type in DATED else {}
        rows.convert(new.name, new.reading() | lenient)
    return rows.update(new)


def require_english(locale: str, mask: str) -> None:
    if locale and not locale.startswith("en") and any(words in mask for words in ("MMM", "E")):
        refuse(
            f"Names of months and days are read only in English, not {locale}.",
            f"月份和星期的名称只支持英文，不支持 {locale}。",
        )


def _value(step: Step, target: Field, text: str, mask: str, empty: bool = False) -> str:
    """SQL for a value that is typed as text and takes the field's type."""
    if empty:
        return "''"
    expanded = step.variables.expand(text)
    if not has_variables(expanded):
        return replace(target, mask=mask or target.mask).constant(step.variables.current(expanded))
    if target.type in ("String", ""):
        return text_sql(expanded)
    name = step.rows.temporary("value", text_sql(expanded))
    step.rows.convert(name, replace(target, mask=mask or target.mask).reading())
    return name_sql(name)


def _set(rows: Stream, target: Field, sql: str) -> None:
    rows.compute(target, sql, target.type)


def if_null(step: Step) -> None:
    rows = step.rows
    if step.flag("selectFields"):
        chosen = [(rows.field(xml.text("name")), xml) for xml in step.each("fields/field")]
    elif step.flag("selectValuesType"):
        types = {type_named(xml.text("name")): xml for xml in step.each("valuetypes/valuetype")}
        if any(not each.type for each in rows.all_fields()):
            refuse_unknown_types()
        chosen = [(each, types[each.type]) for each in rows.fields if each.type in types]
    else:
        chosen = [(each, step) for each in rows.all_fields()]
    for target, xml in chosen:
        empty = xml.flag("set_empty_string", "set_type_empty_string", "setEmptyStringAll")
        text, mask = xml.text("value", "replaceAllByValue"), xml.text("mask", "replaceAllMask")
        if empty and target.type not in ("String", ""):
            continue  # empty text is null again in any other type
        value = _value(step, target, text, mask, empty)
        if not target.type and not empty:
            rows.then("fill", {"column": literal(target.name), "value": step.variables.expand(text)})
        else:
            _set(rows, target, f"if({target.is_null}, {value}, {target.sql})")


def null_if(step: Step) -> None:
    for xml in step.each("fields/field"):
        target = step.rows.field(xml.text("name"))
        test = equals(target, _value(step, target, xml.text("value"), ""), target.type or "String")
        _set(step.rows, target, f"if({test}, null, {target.sql})")


def set_constant(step: Step) -> None:
    for xml in step.each("fields/field"):
        target, text = step.rows.field(xml.text("name")), xml.text("value")
        if step.flag("usevar") or xml.flag("set_empty_string"):
            _set(
                step.rows, target, _value(step, target, text, xml.text("mask"), xml.flag("set_empty_string"))
            )
        else:
            step.rows.set_constant(replace(target, mask=xml.text("mask") or target.mask), text)


def set_field(step: Step) -> None:
    for xml in step.each("fields/field"):
        target, source = step.rows.named([xml.text("name"), step.variables.now(xml.text("replaceby"))])
        _set(step.rows, target, source.sql)


def value_mapper(step: Step) -> None:
    rows = step.rows
    source = rows.field(step.text("field_to_use"))
    text = Field(rows.text(source), "String")
    pairs = {xml.text("source_value"): xml.text("target_value") for xml in step.each("fields/field")}
    if any(not xml.flag("empty_string_equals_null", default=True) for xml in step.each("fields/field")):
        refuse_option("empty_string_equals_null", "N")
    new = step.new("target_field", type_named(step.text("target_type")) or "String")

    def result(value: str) -> str:
        return text_sql(step.variables.expand(value)) if value else "null"

    otherwise = result(step.text("non_match_default")) if step.text("non_match_default") or new else text.sql
    cases = [f"when {text.is_null} then {result(pairs.pop('', ''))}"]
    cases += [
        f"when binary {text.sql} = {value_sql(old)} then {result(value)}" for old, value in pairs.items()
    ]
    rows.compute(new or source, "\n".join(["case", *cases, f"else {otherwise} end"]))


def number_range(step: Step) -> None:
    value = step.rows.field(step.text("inputField")).sql
    cases = []
    for rule in step.each("rules/rule"):
        low, high = (float(rule.text(tag, default="nan")) for tag in ("lower_bound", "upper_bound"))
        tests = [
            f"{value} {sign} {bound!r}" for sign, bound in ((">=", low), ("<", high)) if abs(bound) < 1e308
        ]
        cases.append(
            f"when {' and '.join(tests) or f'{value} is not null'} then {value_sql(rule.text('value'))}"
        )
    fallback = value_sql(step.text("fallBackValue") or None)
    sql = "\n".join(["case", *cases, f"else {fallback} end"]) if cases else fallback
    step.rows.derive(step.rows.add(Field(step.text("outputField"), "String")).name, sql)


def sequence(step: Step) -> None:
    rows = step.rows
    new = rows.add(Field(step.text("valuename"), "Integer"))
    if step.flag("use_database"):
        refuse_option("use_database")
    counter = step.text("counter_name")
    if counter and sum(each.text("counter_name") == counter for each in step.pipeline.steps.values()) > 1:
        refuse("It shares its counter with another step.", "它与另一个步骤共用计数器。")
    start, gap, most = (
        step.expanded(tag, default=default)
        for tag, default in (("start_at", "1"), ("increment_by", "1"), ("max_value", "999999999"))
    )
    if gap == "1" and most.isdecimal() and int(most) >= 999_999_999:
        rows.numbered(new.name, int(start) if start.isdecimal() else start)
        return
    rows.numbered(new.name, 0)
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
