"""Java expressions as SQL, and the parser that formulas share with them."""

import json
import re
from dataclasses import dataclass
from typing import ClassVar, NoReturn

from windrow.flow.escaping import literal
from windrow.importers.kettle.conditions import java_pattern, matches
from windrow.importers.kettle.fields import NUMERIC, Field, name_sql, value_sql
from windrow.importers.kettle.functions import JAVA_METHODS
from windrow.importers.kettle.settings import refuse
from windrow.importers.kettle.step import Step

_MAX_DEPTH = 60


@dataclass(frozen=True)
class Expression:
    sql: str
    type: str = ""
    constant: str | None = None  # the text, if it is a literal


class Parser:
    """Operators bind by their place in `levels`, the loosest first."""

    tokens: ClassVar[str]
    levels: ClassVar[list[tuple[str, ...]]]

    def __init__(self, text: str, step: Step, wanted: str = "") -> None:
        self.step, self.wanted, self.depth = step, wanted, 0
        self.left: list[str] = re.findall(
            rf"\s*({self.tokens}|\d*\.?\d+(?:[eE][+-]?\d+)?[LlDdFf]?|[\w$]+|\S)", text
        )[::-1]

    def whole(self) -> Expression:
        value = self.expression()
        return self.unknown(self.left[-1]) if self.left else value

    def unknown(self, what: str) -> NoReturn:
        refuse(f'"{what}" in its expression is not supported.', f"不支持其表达式中的“{what}”。")

    def take(self, *tokens: str) -> str:
        return self.left.pop() if self.left and self.left[-1] in tokens else ""

    def next(self, *tokens: str) -> str:
        if not self.left:
            refuse("Its expression ends too early.", "它的表达式不完整。")
        return self.left.pop() if not tokens or self.left[-1] in tokens else self.unknown(self.left[-1])

    def expression(self) -> Expression:
        if (depth := self.depth + 1) > _MAX_DEPTH:
            self.unknown("(" * 5)
        self.depth = depth
        value = self.choice(self.binary(0))
        self.depth -= 1
        return value

    def choice(self, value: Expression) -> Expression:
        return value

    def binary(self, level: int) -> Expression:
        if level == len(self.levels):
            if sign := self.take("-", "+", "!"):
                value = self.binary(level)
                return Expression(f"({sign.replace('!', 'not ')}{value.sql})", value.type)
            return self.operand()
        value = self.binary(level + 1)
        while operator := self.take(*self.levels[level]):
            value = self.combine(value, operator, self.binary(level + 1))
        return value

    def operand(self) -> Expression:
        return self.primary()

    def arguments(self) -> list[Expression]:
        found: list[Expression] = []
        while not self.take(")"):
            if found:
                self.next(",", ";")
            found.append(self.expression())
        return found

    def call(self, name: str, forms: dict[str, tuple[str, str]], values: list[Expression]) -> Expression:
        """`forms` has the SQL and type for "NAME/2", or for "NAME/*" and any number of values."""
        sql, type = forms.get(f"{name}/{len(values)}") or forms.get(f"{name}/*") or self.unknown(f"{name}()")
        listed = [each.sql for each in values]
        joined = {word: f" {word} ".join(listed) for word in ("and", "or")} | {"all": ", ".join(listed)}
        joined["sum"] = " + ".join(f"ifnull({each}, 0)" for each in listed)
        joined["count"] = " + ".join(f"if({each} is null, 0, 1)" for each in listed)
        same = next((each.type for each in values[int(type == "second") :] if each.type), "")
        return Expression(f"({sql.format(*listed, **joined)})", same if type in ("first", "second") else type)

    def number(self, token: str) -> Expression | None:
        if not re.fullmatch(r"\d*\.?\d+(?:[eE][+-]?\d+)?[LlDdFf]?", token):
            return None
        if token.rstrip("Ll").isdecimal():
            return Expression(token.rstrip("Ll"), "Integer")
        return Expression(value_sql(float(token.rstrip("DdFf"))), "Number")

    def field(self, name: str) -> Expression:
        rows = self.step.rows
        found = rows.find(name) or rows.field(self.step.aliases.get(name.lower(), name))
        return Expression(found.sql, found.type)

    def primary(self) -> Expression:
        raise NotImplementedError

    def combine(self, left: Expression, operator: str, right: Expression) -> Expression:
        raise NotImplementedError


def arithmetic_type(left: Expression, right: Expression) -> str:
    types = {left.type, right.type}
    return "Integer" if types == {"Integer"} else "Number" if types & {"Number", "BigNumber"} else ""


class _Java(Parser):
    tokens = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|[=!<>]=|&&|\|\|"""
    levels: ClassVar = [("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%")]

    def choice(self, value: Expression) -> Expression:
        if not self.take("?"):
            return value
        yes, _, no = self.expression(), self.next(":"), self.expression()
        return Expression(f"if({value.sql}, {yes.sql}, {no.sql})", yes.type or no.type)

    def primary(self) -> Expression:
        value = self.atom(self.next())
        while self.take("."):
            name, _ = self.next(), self.next("(")
            value = self.method(name, [value, *self.arguments()])
        return value

    def atom(self, token: str) -> Expression:
        if token == "(":
            value, _ = self.expression(), self.next(")")
            return value
        if token[0] in "\"'":
            try:
                text = json.loads(
                    '"'
                    + re.sub(r"""\\'|(?<!\\)\"""", lambda f: f[0][-1].replace('"', '\\"'), token[1:-1])
                    + '"',
                    strict=False,
                )
            except ValueError:
                self.unknown(token)
            return Expression(value_sql(text), "String", text)
        if token in ("true", "false", "null"):
            return Expression(token, "" if token == "null" else "Boolean")
        if token == "new":
            name, _ = self.next(), self.next("(")
            return self.call(f"new {name}", JAVA_METHODS, self.arguments())
        if token in ("Math", "Long", "Integer", "Double", "String", "Boolean") and self.take("."):
            name, _ = self.next(), self.next("(")
            return self.call(f"{token}.{name}", JAVA_METHODS, self.arguments())
        if token in ("java", "org", "com") and self.take("."):
            self.unknown(f"{token}.{self.next()}")
        return self.number(token) or (
            self.field(token) if re.fullmatch(r"[\w$]+", token) else self.unknown(token)
        )

    def method(self, name: str, values: list[Expression]) -> Expression:
        if name == "toString":
            return Expression(self.text(values[0]), "String")
        if name not in ("matches", "replaceAll") or any(each.constant is None for each in values[1:]):
            return self.call(name, JAVA_METHODS, values)
        from windrow.importers.kettle.steps.text import java_replacement, replace_all

        rows, pattern = self.step.rows, literal(values[1].constant or "")
        column = rows.temporary("text", values[0].sql)
        if name == "matches":
            return Expression(f"({matches(rows, Field(column, 'String'), pattern)})", "Boolean")
        by = java_replacement(literal(values[-1].constant or ""))
        replace_all(self.step, column, java_pattern(pattern), by)
        return Expression(name_sql(column), "String")

    def text(self, value: Expression) -> str:
        """As Java prints it."""
        if value.constant is not None:
            return value.sql
        if value.type == "Number":
            return f"ifnull(concat({value.sql}, if({value.sql} = floor({value.sql}), '.0', '')), 'null')"
        if value.type == "Boolean":
            return f"case when {value.sql} then 'true' when not {value.sql} then 'false' else 'null' end"
        if value.type == "Date":
            column = self.step.rows.temporary("date", value.sql)
            self.step.rows.convert(column, {"to": "text", "mask": "EEE MMM dd HH:mm:ss z yyyy"})
            return f"ifnull({column}, 'null')"
        return f"ifnull({value.sql if value.type == 'String' else f'concat({value.sql})'}, 'null')"

    def combine(self, left: Expression, operator: str, right: Expression) -> Expression:
        types = {left.type, right.type}
        if operator == "+" and ("String" in types or (types == {""} and self.wanted == "String")):
            joined = (
                left.sql[7:-1]
                if left.constant is None and left.sql.startswith("concat(") and left.type == "String"
                else self.text(left)
            )
            return Expression(f"concat({joined}, {self.text(right)})", "String")
        if operator in ("==", "!="):
            exact = "binary " * ("String" in types and "null" not in (left.sql, right.sql))
            return Expression(
                f"({'not ' * (operator == '!=')}({exact}{left.sql} <=> {right.sql}))", "Boolean"
            )
        if operator in ("||", "&&", *self.levels[3]):
            word = {"||": "or", "&&": "and"}.get(operator, operator)
            return Expression(f"({left.sql} {word} {right.sql})", "Boolean")
        type = arithmetic_type(left, right) or (self.wanted if self.wanted in NUMERIC else "")
        if operator == "/" and type != "Integer":
            return Expression(f"(cast({left.sql} as double) / {right.sql})", "Number")
        return Expression(f"({left.sql} {operator.replace('/', 'div')} {right.sql})", type)


def compile_java(text: str, step: Step, wanted: str) -> Expression:
    return _Java(text.strip().removesuffix(";"), step, wanted).whole()
