"""Steps that choose, convert, set and add fields."""

from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.conditions import equals
from windrow.importers.kettle.fields import (
    DATED,
    NUMERIC,
    Field,
    common_type,
    text_sql,
    type_named,
    value_sql,
)
from windrow.importers.kettle.settings import Settings, refuse, refuse_option, refuse_unknown_types
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream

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
            step.set_constant(new, xml.text("nullif", "value"))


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
    if {stated.type, old.type} & {*DATED, ""}:
        xml.forbid("date_format_timezone")
    if stated.type in NUMERIC and old.type in ("String", ""):
        xml.forbid("lenient_string_to_number")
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
    return "''" if empty else step.constant(replace(target, mask=mask or target.mask), text)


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
            step.set_constant(replace(target, mask=xml.text("mask") or target.mask), text)


def set_field(step: Step) -> None:
    for xml in step.each("fields/field"):
        target, source = step.rows.named([xml.text("name"), step.variables.now(xml.text("replaceby"))])
        _set(step.rows, target, source.sql)


def value_mapper(step: Step) -> None:
    rows = step.rows
    source = rows.field(step.text("field_to_use"))
    text = Field(rows.text(source), "String")
    pairs = {xml.text("source_value"): xml.text("target_value") for xml in step.each("fields/field")}
    listed = step.each("fields/field")
    blank = {
        xml.text("source_value") for xml in listed if not xml.flag("empty_string_equals_null", default=True)
    }
    new = step.new("target_field", type_named(step.text("target_type")) or "String")

    def result(value: str, old: str | None = None) -> str:
        return text_sql(step.variables.expand(value)) if value or old in blank else "null"

    otherwise = result(step.text("non_match_default")) if step.text("non_match_default") or new else text.sql
    cases = [f"when {text.is_null} then {result(pairs.pop('', ''), '')}"]
    for old, value in pairs.items():
        cases.append(f"when binary {text.sql} = {step.hop_constant(text, old)} then {result(value, old)}")
    rows.compute(new or source, "\n".join(["case", *cases, f"else {otherwise} end"]))


def number_range(step: Step) -> None:
    source = step.rows.field(step.text("inputField"))
    value, cases = source.sql, []

    def bound(text: str) -> str:
        """Empty for an open end, which Kettle writes as the greatest number."""
        try:
            return repr(number) if abs(number := float(text or "nan")) < 1e308 else ""
        except ValueError:  # Hop also takes variables and dates
            return step.constant(source if source.type in DATED else Field("", "Number"), text)

    for rule in step.each("rules/rule"):
        bounds = {">=": bound(rule.text("lower_bound")), "<": bound(rule.text("upper_bound"))}
        tests = [f"{value} {sign} {sql}" for sign, sql in bounds.items() if sql]
        cases.append(
            f"when {' and '.join(tests) or f'{value} is not null'} then {value_sql(rule.text('value'))}"
        )
    fallback = value_sql(step.text("fallBackValue") or None)
    sql = "\n".join(["case", *cases, f"else {fallback} end"]) if cases else fallback
    step.rows.derive(step.rows.add(Field(step.text("outputField"), "String")).name, sql)


def coalesce(step: Step) -> None:
    rows, made, used = step.rows, [], []
    for xml in step.each("fields/field"):
        sources = rows.named(filter(None, map(str.strip, xml.text("input").split(","))))
        type = type_named(xml.text("type")) or common_type({each.type for each in sources})
        cells = []
        for source in sources:
            copy = replace(source, name=rows.temporary("value"), type=type)
            rows.derive(
                copy.name,
                f"if({source.is_null}, null, {source.sql})" if step.flag("empty_is_null") else source.sql,
            )
            if type and source.type != type:
                rows.to_text(replace(source, name=copy.name)) if type == "String" else rows.convert(
                    copy.name, copy.reading()
                )
            cells.append(copy.sql)
        made.append(
            (Field(step.variables.now(xml.text("name")), type), f"coalesce({', '.join(cells)}, null)")
        )
        used += [each.name for each in sources if xml.flag("remove")]
    for new, sql in made:
        old = rows.find(new.name)
        _set(rows, rows.update(replace(new, name=old.name)) if old else rows.add(new), sql)
    rows.remove(rows.named(name for name in used if name not in (new.name for new, _ in made)))
