"""Kettle's conditions as SQL. They fold left to right, compare text exactly, and take null for a value."""

import re
from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import DATED, NUMERIC, Field, name_sql, text_sql, value_sql
from windrow.importers.kettle.settings import Settings, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream
from windrow.importers.kettle.variables import has_variables
from windrow.tables.values.masking import Masking


def negated(sql: str) -> str:
    return f"not ifnull({sql}, false)"


def is_stated(xml: Settings) -> bool:
    return bool(xml.text("leftvalue") or xml.each("conditions/condition"))


def condition(xml: Settings, step: Step) -> str:
    parts = xml.each("conditions/condition")
    sql = condition(parts[0], step) if parts else _comparison(xml, step)
    for part in parts[1:]:
        operators = {"AND": "and", "OR": "or", "XOR": "xor", "AND NOT": "and not", "OR NOT": "or not"}
        operator, _, inverse = part.choice("operator", operators).partition(" ")
        other = condition(part, step)
        if operator == "xor":
            sql = f"ifnull({sql}, false) <> ifnull({other}, false)"
        else:
            sql = f"({sql}) {operator} ({negated(other) if inverse else other})"
    return negated(sql) if xml.flag("negated") else sql


def equals(left: Field, sql: str, type: str) -> str:
    """For a value that is not null."""
    return f"{'binary ' * (type == 'String')}{left.sql} = {sql}"


def matches(rows: Stream, source: Field, pattern: str) -> str:
    """Whether the whole text matches. The regex step knows all of Java's patterns; SQL does not."""
    column, into = rows.text(source), rows.temporary("match")
    rows.then("regex", {"column": literal(column), "pattern": whole(pattern), "group": 0, "into": into})
    return f"{name_sql(into)} is not null"


def whole(pattern: str, flags: str = "") -> str:
    found = re.match(r"(?:\(\?[a-z]+\))*", pattern)
    lead = found[0] if found else ""
    flags += re.sub("[^imsx]", "", lead)
    end = "\n" * ("x" in flags)
    return f"{flags and f'(?{flags})'}\\A(?:{java_pattern(pattern[len(lead) :])}{end})\\Z"


def java_pattern(pattern: str) -> str:
    """In Java, \\w, \\d and \\s know only ASCII."""
    classes = {"w": "A-Za-z0-9_", "d": "0-9", "s": r" \t\n\x0B\f\r"}
    named = {"Alpha": "A-Za-z", "Digit": "0-9", "Alnum": "A-Za-z0-9", "Upper": "A-Z", "Lower": "a-z"}
    named |= {"Space": classes["s"], "Blank": r" \t", "XDigit": "0-9A-Fa-f", "ASCII": r"\x00-\x7F"}
    named |= {"Punct": r"!-/:-@\x5B-`\x7B-~", "Print": " -~", "Graph": "!-~", "Cntrl": r"\x00-\x1F\x7F"}
    depth = 0

    def change(found: re.Match[str]) -> str:
        nonlocal depth
        if found[0] in "[]":
            depth = max(0, depth + (1 if found[0] == "[" else -1))
        if found[1] is not None:
            return re.escape(found[1])
        if letters := named.get(found[2]) or classes.get(found[3]):
            return letters if depth else f"[{letters}]"
        letters = classes.get((found[3] or "").lower())
        return f"[^{letters}]" if letters and not depth else found[0]

    return re.sub(r"\\Q(.*?)(?:\\E|$)|\\p\{(\w+)\}|\\(.)|[\[\]]", change, pattern, flags=re.DOTALL)


def _comparison(xml: Settings, step: Step) -> str:
    rows, function = step.rows, xml.text("function", default="=").upper()
    if function == "TRUE" or not xml.text("leftvalue"):
        return value_sql(function == "TRUE")
    left = rows.field(xml.text("leftvalue"))
    if function in ("IS NULL", "IS NOT NULL"):
        return left.is_null if function == "IS NULL" else f"not ({left.is_null})"
    right = rows.field(xml.text("rightvalue")) if xml.text("rightvalue") else None
    constant = Field.read(xml.child("value"))
    text = "" if xml.flag("value/isnull") else xml.text("value/text")
    if function in ("=", "<>", "<", "<=", ">", ">="):
        if right:
            return _between_fields(left, function, right, rows)
        return _with_constant(left, function, constant, text, step)
    # Only Hop fills in variables here.
    written = step.variables.expand(text) if step.is_hop else literal(text)
    if function in ("REGEXP", "LIKE"):
        return _fits(rows, left, right, written, wildcards=function == "LIKE")
    if function == "IN LIST" and not right and not has_variables(written):
        kind = left if left.type else constant
        items = [kind.constant(item.replace("\\;", ";")) for item in re.split(r"(?<!\\);", text) if item]
        return f"{'binary ' * (kind.type == 'String')}{left.sql} in ({', '.join(items or ['null'])})"
    value, other = (
        name_sql(rows.text(left)),
        name_sql(rows.text(right)) if right else text_sql(written) if text else "null",
    )
    tests = {
        "CONTAINS": f"instr(binary {value}, {other}) > 0",
        "STARTS WITH": f"binary left({value}, char_length({other})) = {other}",
        "ENDS WITH": f"binary right({value}, char_length({other})) = {other}",
        "IN LIST": f"instr(binary concat(';', {other}, ';'), concat(';', {value}, ';')) > 0",
    }
    return tests.get(function) or refuse_option("function", function)


def _fits(rows: Stream, left: Field, right: Field | None, pattern: str, *, wildcards: bool) -> str:
    """Null fits no pattern, and nothing fits a null one."""
    if right is None and not (wildcards and has_variables(pattern)):
        pattern = pattern.replace("?", ".").replace("%", ".*") if wildcards else pattern
        return f"{matches(rows, left, pattern)} and not ({left.is_null})"
    column = rows.text(right) if right else rows.temporary("pattern", text_sql(pattern))
    source, into = rows.text(left), rows.temporary("match")
    given = f"row[{column!r}]" + '.replace("%", ".*").replace("?", ".")' * wildcards
    script = (
        f"import regex\nint(bool(value and row[{column!r}] and regex.fullmatch({given}, value, regex.ASCII)))"
    )
    rows.python(literal(script), into, source)
    return f"{into} = 1"


def _with_constant(left: Field, operator: str, constant: Field, text: str, step: Step) -> str:
    type = left.type or constant.type
    if step.is_hop and has_variables(step.variables.expand(text)):
        sql = step.constant(replace(left, type=type, mask=constant.mask or left.mask), text)
    elif (value := replace(constant, mask="").value(text)) is None:  # it is stored without its mask
        present = f"not ({left.is_null})"
        return {"=": left.is_null, "<>": present, ">": present, ">=": "true"}.get(operator, "false")
    elif type == constant.type or {type, constant.type} <= set(DATED):
        sql = value_sql(value)
    elif constant.type == "String":
        sql = replace(left, mask=constant.mask).constant(text)
    else:  # the constant takes the field's type
        sql = value_sql(Masking(**(constant.writing() if type == "String" else left.reading())).value(value))
    test = f"{'binary ' * (type == 'String')}{left.sql} {operator.replace('<>', '=')} {sql}"
    if type == "String" and operator[0] == "<" and operator != "<>":
        return f"{test} and length({left.sql}) > 0"
    return negated(test) if operator == "<>" else test


def _between_fields(left: Field, operator: str, right: Field, rows: Stream) -> str:
    types = {left.type, right.type}
    if left.type == "String" or types == {"String", ""}:
        first, second = (f"ifnull({name_sql(rows.text(each))}, '')" for each in (left, right))
        present = f" and length({left.sql}) > 0" if operator in ("<", "<=") else ""
        return f"binary {first} {operator} {second}{present}"
    if right.type == "String" and left.type not in NUMERIC:
        right = replace(right, name=rows.temporary("value", right.sql), type=left.type)
        rows.convert(right.name, right.reading())
    same = f"{left.sql} <=> {right.sql}"
    if types == {""}:  # either may turn out to be text
        same = f"{same} and (binary {same} or {left.sql} regexp '^-?[0-9.]+$')"
    test = f"{left.sql} {operator} {right.sql}"
    return {
        "=": same,
        "<>": f"not ({same})",
        ">": f"{test} or {right.sql} is null and {left.sql} is not null",
        ">=": f"{test} or {right.sql} is null",
    }.get(operator, test)
