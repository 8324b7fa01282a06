"""Spreadsheet formulas as SQL. What has no faithful SQL is refused."""

import re
from dataclasses import replace
from functools import reduce
from typing import ClassVar

from windrow.flow.escaping import literal
from windrow.importers.kettle.expressions import Expression, Parser, arithmetic_type
from windrow.importers.kettle.fields import DATED, NUMERIC, name_sql, text_sql
from windrow.importers.kettle.functions import (
    FORMULA_FUNCTIONS,
    FORMULA_SCRIPTS,
    FORMULA_STATISTICS,
    TEXT_ARGUMENTS,
)
from windrow.importers.kettle.settings import refuse_unknown_types
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.variables import REFERENCE, has_variables

_TYPE_TESTS = {"ISNUMBER": (*NUMERIC, *DATED), "ISTEXT": ("String",), "ISLOGICAL": ("Boolean",)}
_DAY_ZERO = "cast('1899-12-30' as datetime)"
_STRING = r'"(?:[^"]|"")*"'


class _Formula(Parser):
    """An error, such as #N/A, is null. So is an empty cell, which Hop reads as 0 or as empty text."""

    tokens = rf"{_STRING}|\[[^\]]*\]|\$\{{[^{{}}]*\}}|#N/A|<>|<=|>="
    levels: ClassVar = [("=", "<>", "<", "<=", ">", ">="), ("&",), ("+", "-"), ("*", "/"), ("^",)]

    def __init__(self, text: str, step: Step, null_is_error: bool) -> None:
        super().__init__(text, step)
        self.null_is_error = null_is_error
        self.cells: set[str] = set()  # the SQL of fields, whose null is an empty cell
        # Hop sends a row with an error to the error hop, unless the formula deals with errors itself.
        self.fails = step.is_hop and bool(step.error_target) and not re.search("(?i)IFERROR|ISERR", text)

    def operand(self) -> Expression:
        value = self.primary()
        while self.take("%"):
            value = Expression(f"({self.amount(value).sql} / 100e0)", "Number")
        return value

    def primary(self) -> Expression:
        token = self.next()
        if token == "(":
            value, _ = self.expression(), self.next(")")
            return value
        if token[0] == '"':
            text = token[1:-1].replace('""', '"')
            return Expression(text_sql(text), "String", None if has_variables(text) else text)
        if token[0] == "[":
            value = self.field(token[1:-1])
            self.cells |= set() if self.null_is_error else {value.sql}
            return value
        if token.startswith("${"):
            return Expression(f"({token} * 1e0)", "Number")
        if token == "#N/A":
            return Expression("(null)")
        return self.number(token) or self.function(token.upper(), self.arguments() if self.take("(") else [])

    def filled(self, value: Expression, empty: str) -> str:
        return f"ifnull({value.sql}, {empty})" if self.step.is_hop and value.sql in self.cells else value.sql

    def amount(self, value: Expression) -> Expression:
        """A truth value counts as 1 or 0, and a date as its days."""
        if value.type in DATED:
            return Expression(f"(timestampdiff(microsecond, {_DAY_ZERO}, {value.sql}) / 864e8)", "Number")
        if value.type == "Boolean":
            return Expression(f"cast({self.filled(value, 'false')} as signed)", "Integer")
        return Expression(self.filled(value, "0"), value.type)

    def text(self, value: Expression) -> Expression:
        if value.type == "Boolean":
            sql = f"case when {value.sql} then 'TRUE' when not {value.sql} then 'FALSE' end"
        elif value.type in DATED and self.step.is_hop:
            sql = f"concat({self.amount(value).sql})"
        else:
            sql = value.sql if value.type == "String" else f"concat({value.sql})"
        blank = self.step.is_hop and value.sql in self.cells
        return Expression(f"ifnull({sql}, '')" if blank else sql, "String", value.constant)

    def function(self, name: str, values: list[Expression]) -> Expression:
        if len(values) == 1 and (test := self.test(name, values[0])):
            return Expression(f"({test})", "Boolean")
        if name == "TEXT" and len(values) == 2:
            return self.formatted(*values)
        if name in ("IFERROR", "IFNA") and len(values) == 2 and values[0].sql in self.cells:
            return values[0]
        if name in ("CHOOSE", "IFS", "SWITCH") and len(values) > 1:
            return self.cases(name, values)
        if name == "TEXTJOIN" and len(values) > 2:
            joint, skips = self.text(values[0]).sql, self.truth(values[1])
            texts = (self.text(each).sql for each in values[2:])
            listed = ", ".join(f"if({skips} and char_length({each}) = 0, null, {each})" for each in texts)
            return Expression(f"concat_ws({joint}, {listed})", "String")
        if name in ("MIN", "MAX") and self.cells & {
            each.sql for each in values
        }:  # empty cells are passed over
            present = f"coalesce({', '.join(each.sql for each in values)}, null)"
            values = [replace(each, sql=f"ifnull({each.sql}, {present})") for each in values]
        if name == "COUNT" and values:
            counted = (f"if({self.test('ISNUMBER', each)}, 1, 0)" for each in values)
            return Expression(f"({' + '.join(counted)})", "Integer")
        if name == "N" and len(values) == 1 and values[0].type:
            return Expression("0", "Integer") if values[0].type == "String" else self.amount(values[0])
        if name == "DATEDIF" and len(values) == 3:  # the unit picks the function
            name += " " + (values.pop().constant or "").upper()
        if name == "T" and len(values) == 1 and values[0].type:
            return values[0] if values[0].type == "String" else Expression("''", "String")
        if name == "XOR" and values:
            return Expression(reduce(lambda a, b: f"({a} <> {b})", map(self.truth, values)), "Boolean")
        if name in ("AND", "OR"):
            values = [Expression(self.term(each, str(name == "AND").lower())) for each in values]
        elif name in ("NOT", "IF") and values:
            values = [Expression(self.truth(values[0]), "Boolean"), *values[1:]]
        if name == "IF" and {each.type for each in values[1:]} >= {"String", "Boolean"}:
            values[1:] = map(self.text, values[1:])
        places = range(len(values)) if name.startswith("CONCAT") else TEXT_ARGUMENTS.get(name, ())
        values = [self.text(each) if at in places else each for at, each in enumerate(values)]
        made = self.scripted(name, values) or self.call(name, FORMULA_FUNCTIONS, values)
        if name == "IF" and self.null_is_error:
            return replace(made, sql=f"if({values[0].sql} is null, null, {made.sql})")
        return made

    def scripted(self, name: str, values: list[Expression]) -> Expression | None:
        rows = self.step.rows
        if form := FORMULA_STATISTICS.get(f"{name}/*"):
            given, result = "[float(each) for each in [%s] if each is not None]", form[0]
        elif form := FORMULA_SCRIPTS.get(f"{name}/{len(values)}") or FORMULA_SCRIPTS.get(f"{name}/*"):
            given, result = "[%s]", f"None if None in v else ({form[0]})"
        else:
            return None
        listed = given % ", ".join(rows.temporary("value", each.sql) for each in values)
        rows.python(f"import math, re, statistics\nv = {listed}\n{result}", made := rows.temporary("result"))
        return Expression(f"cast({made} as {'char' if form[1] == 'String' else 'double'})", form[1])

    def term(self, value: Expression, neutral: str) -> str:
        """In AND and OR, Hop passes over a cell that is empty or holds text."""
        if not (self.step.is_hop and value.sql in self.cells):
            return self.truth(value)
        return (
            neutral if value.type == "String" else f"if({value.sql} is null, {neutral}, {self.truth(value)})"
        )

    def truth(self, value: Expression) -> str:
        if value.type == "String":
            return f"(case lower({value.sql}) when 'true' then true when 'false' then false end)"
        return self.filled(value, "false") if value.type == "Boolean" else f"({self.amount(value).sql} <> 0)"

    def test(self, name: str, value: Expression) -> str | None:
        is_cell = value.sql in self.cells
        if name in ("ISNA", "ISERROR") or (name == "ISERR" and value.sql != "(null)"):
            return "false" if is_cell else f"{value.sql} is null"
        if name == "ISERR" or (name == "ISBLANK" and self.null_is_error):
            return "false"
        if name not in (*_TYPE_TESTS, "ISNONTEXT"):
            return None
        if not value.type:
            refuse_unknown_types()
        test = f"{value.sql} is not null" if value.type in _TYPE_TESTS.get(name, ("String",)) else "false"
        return f"not ({test})" if name == "ISNONTEXT" else test

    def cases(self, name: str, values: list[Expression]) -> Expression:
        first, *rest = values
        if name == "CHOOSE":
            pairs = [(f"floor({first.sql}) = {at}", each) for at, each in enumerate(rest, 1)]
        elif name == "IFS":
            pairs = list(zip(map(self.truth, values[::2]), values[1::2], strict=False))
        else:
            tests = (self.combine(first, "=", each).sql for each in rest[::2])
            pairs = list(zip(tests, rest[1::2], strict=False))
            pairs += [("true", rest[-1])] * (len(rest) % 2)
        listed = " ".join(f"when {test} then {value.sql}" for test, value in pairs)
        return Expression(f"(case {listed} end)", pairs[0][1].type)

    def formatted(self, value: Expression, form: Expression) -> Expression:
        """TEXT(), for the formats that Java's masks have too."""
        mask, rows = form.constant or "", self.step.rows
        if re.fullmatch(r"[$€£¥]?[#0,.]+%?", mask):
            places = len(mask.partition(".")[2].rstrip("%")) + 2 * mask.endswith("%")
            sql = f"round(cast({self.amount(value).sql} as decimal(38, 12)), {places})"  # halves go up
        elif value.type in (*DATED, "") and re.fullmatch(r"(?i)[ymdhs\W_]+(AM/PM)?", mask):
            sql, mask = value.sql, mask.lower().replace("am/pm", "a").replace("m", "M").replace("h", "H")
            mask = re.sub(r"(?<=H)(\W*)(M+)|(M+)(?=\W*s)", lambda found: found[0].lower(), mask)
            mask = re.sub("d{3,}", lambda found: "E" * len(found[0]), mask)
            mask = mask.replace("H", "h") if mask.endswith("a") else mask
        else:
            self.unknown(f"TEXT(…, {form.sql})")
        rows.convert(name := rows.temporary("text", sql), {"to": "text", "mask": mask})
        return Expression(name_sql(name), "String")

    def compare(self, left: Expression, operator: str, right: Expression) -> str:
        types = {left.type, right.type}
        if "String" in types and types <= {"String", ""}:  # letter case is ignored, but not spaces or accents
            return f"binary lower({self.text(left).sql}) {operator} lower({self.text(right).sql})"
        if types & {*NUMERIC, "Boolean"}:
            left, right = self.amount(left), self.amount(right)
        return f"{left.sql} {operator} {right.sql}"

    def combine(self, left: Expression, operator: str, right: Expression) -> Expression:
        if operator == "&":
            joint = "concat(" if self.null_is_error else "concat_ws('', "
            return Expression(f"{joint}{self.text(left).sql}, {self.text(right).sql})", "String")
        if operator in self.levels[0]:
            return Expression(f"({self.compare(left, operator, right)})", "Boolean")
        if operator == "+" and right.type in DATED and left.type not in DATED:
            left, right = right, left
        if left.type in DATED and right.type in DATED and operator == "-":
            return Expression(f"(timestampdiff(second, {right.sql}, {left.sql}) / 86400e0)", "Number")
        if left.type in DATED and right.type not in DATED and operator in "+-":
            seconds = f"round({self.amount(right).sql} * 86400)"
            return Expression(f"({left.sql} {operator} interval {seconds} second)", "Date")
        left, right = self.amount(left), self.amount(right)
        if operator == "^":
            return Expression(f"pow({left.sql}, {right.sql})", "Number")
        if operator != "/":
            return Expression(f"({left.sql} {operator} {right.sql})", arithmetic_type(left, right))
        sql = f"(cast({left.sql} as double) / {right.sql})"
        if self.fails:  # text that is no number fails its row
            sql = f"if({right.sql} = 0, cast(concat('#DIV/', {right.sql}) as double), {sql})"
        return Expression(sql, "Number")


def compile_formula(text: str, step: Step, wanted: str, *, null_is_error: bool = False) -> Expression:
    """A variable in quotes, or one that stands for a number, can change from run to run."""
    variables = step.variables
    expanded = variables.expand(text)
    outside = re.sub(_STRING, "", expanded)
    values = map(variables.current, REFERENCE.findall(outside))
    if re.search(r"\[[^\]]*\$\{|[\w}]\$\{|\}\w", outside) or not all(
        has_variables(value) or re.fullmatch(r"-?[\d.]+", value) for value in values
    ):
        expanded = literal(variables.now(text))
    parser = _Formula(expanded.strip().removeprefix("="), step, null_is_error)
    value = parser.whole()
    if wanted in NUMERIC and value.type in DATED and step.is_hop:
        return parser.amount(value)
    if wanted in DATED and value.type in NUMERIC and step.is_hop:
        return Expression(f"({_DAY_ZERO} + interval round({value.sql} * 86400) second)", "Date")
    return value
