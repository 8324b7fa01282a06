"""Reads MySQL text into a sqlglot tree, with parameters and `@variables` put in as values."""

import re
from collections.abc import Iterator
from typing import ClassVar

from sqlglot import exp
from sqlglot.dialects.mysql import MySQL
from sqlglot.errors import ParseError, TokenError
from sqlglot.parsers.mysql import MySQLParser
from sqlglot.tokenizer_core import Token, TokenType

from windrow.errors import did_you_mean
from windrow.flow.values import Expanded, Substituted, parts_of
from windrow.language import tr
from windrow.tables.sql.errors import SqlError, punctuation_advice, unsupported

# Stands in for a parameter while the text is cut into tokens. U+FDD0 is reserved for such internal use.
_MARK = re.compile("\ufdd0([0-9]+)\ufdd0")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,18})?")
_UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")  # parsed as columns
_OWN_SYNTAX = "CAST CONVERT EXTRACT GROUP_CONCAT POSITION SUBSTR SUBSTRING TRIM"


class _Parser(MySQLParser):
    """Leaves calls as they were written, where sqlglot would rewrite them for other dialects."""

    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {name: MySQLParser.FUNCTION_PARSERS[name] for name in _OWN_SYNTAX.split()}

    def _parse_expression(self) -> exp.Expr | None:
        first = self._curr
        node = super()._parse_expression()
        if node and first:  # MySQL names a result column after the text that was typed
            node.meta["typed"] = _MARK.sub("?", self.sql[first.start : self._prev.end + 1])
        return node


def parse_expression(text: str) -> exp.Expr:
    if text.lstrip().lower().startswith("replace"):  # alone, it would be read as the REPLACE statement
        text = Expanded.of(["(", *parts_of(text), "\n)"])
    statements = _statements(text)
    if len(statements) != 1 or isinstance(statements[0], exp.Alias):
        raise SqlError(tr("Write exactly one expression.", "请只写一个表达式。") + punctuation_advice(text))
    return _with_variables(statements[0], {})


def parse_query(text: str) -> exp.Query:
    """Any number of `set @name = ...`, then one query."""
    *settings, query = _statements(text) or [exp.Null()]
    if not isinstance(query, exp.Query) or not all(isinstance(each, exp.Set) for each in settings):
        raise SqlError(
            tr(
                "Write one SELECT; only SET @name = ... may come before it.",
                "请写一条 SELECT 语句；它前面只能有 SET @变量 = ...。",
            )
        )
    variables: dict[str, exp.Expr] = {}
    for item in (item for setting in settings for item in setting.expressions):
        assignment = item.this
        if not isinstance(assignment, exp.EQ) or not isinstance(assignment.this, exp.Parameter):
            raise unsupported(f"SET {item.sql('mysql')}")
        value = _with_variables(assignment.expression, variables)
        for node in value.walk(prune=lambda node: isinstance(node, exp.Query)):
            is_unit = isinstance(node.parent, exp.Anonymous) and node.name.lower() in _UNITS
            is_random = isinstance(node, exp.Anonymous) and node.name.lower() == "rand"
            if is_random or (isinstance(node, exp.Column) and not is_unit):
                raise unsupported(f"{node.sql('mysql')} in SET", punctuation_advice(node.name))
        variables[assignment.this.name.lower()] = value
    _with_variables(query, variables)
    return query


def _with_variables(tree: exp.Expr, variables: dict[str, exp.Expr]) -> exp.Expr:
    holder = exp.Paren(this=tree)
    for node in list(holder.find_all(exp.Parameter)):
        if isinstance(node.parent, exp.PropertyEQ):
            raise unsupported(
                f"@{node.name} := ...",
                tr(
                    " Use row_number(), lag() or sum() with OVER.",
                    "请改用 row_number()、lag() 或 sum() 加 OVER。",
                ),
            )
        if node.name.lower() not in variables:
            raise SqlError(
                tr(f"@{node.name} was never set.", f"变量 @{node.name} 没有赋值。")
                + did_you_mean(node.name, variables)
            )
        value = exp.Paren(this=variables[node.name.lower()].copy())
        value.meta["typed"] = f"@{node.name}"
        node.replace(value)
    found: exp.Expr = holder.this.pop()
    return found


def _statements(text: str) -> list[exp.Expr]:
    values: list[str] = []
    marked = ""
    for part in parts_of(text):
        if isinstance(part, Substituted):
            marked += f"\ufdd0{len(values)}\ufdd0"
            values.append(part.text)
        else:
            marked += part.replace("\ufdd0", "\ufffd")
    dialect = MySQL()
    try:
        tokens = list(_bind(dialect.tokenize(marked), values))
        trees = _Parser(dialect=dialect).parse(tokens, marked)
    except TokenError as error:
        raise SqlError(
            tr("A quote or a comment is never closed.", "引号或注释没有闭合。") + punctuation_advice(marked)
        ) from error
    except ParseError as error:
        place = error.errors[0] if error.errors else {}
        line, near = place.get("line", 1), _MARK.sub("?", place.get("highlight") or "")
        raise SqlError(
            tr(
                f'SQL syntax error in line {line}, near "{near}".',
                f"SQL 第 {line} 行“{near}”附近有语法错误。",
            )
            + punctuation_advice(marked.split("\n")[min(line - 1, marked.count("\n"))])
        ) from error
    except RecursionError as error:
        raise too_deep() from error
    return [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]


def too_deep() -> SqlError:
    return SqlError(
        tr("The SQL is nested too deeply. Split it into steps.", "SQL 嵌套过深，请拆成几个步骤。")
    )


def _bind(tokens: list[Token], values: list[str]) -> Iterator[Token]:
    """Each parameter becomes the content of one token, so it cannot change what the query does."""
    for token in tokens:
        if any(comment.startswith(("!", "M!")) for comment in token.comments):  # MySQL runs what is inside
            raise unsupported("/*! ... */")
        if _MARK.search(token.text):
            alone = _MARK.fullmatch(token.text)
            token.text = _MARK.sub(lambda mark: values[int(mark[1])], token.text)
            if token.token_type == TokenType.VAR and alone:
                token.token_type = TokenType.NUMBER if _NUMBER.fullmatch(token.text) else TokenType.STRING
            elif token.token_type not in (TokenType.STRING, TokenType.IDENTIFIER):
                raise SqlError(
                    tr(
                        "A parameter must stand alone or inside quotes.",
                        "参数须单独出现，或写在引号之内。",
                    )
                )
        yield token
