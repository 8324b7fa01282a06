"""Translates an expression. A kind of node that has no method here is refused."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from windrow.errors import did_you_mean
from windrow.language import tr
from windrow.tables.sql import aggregates, conversions
from windrow.tables.sql.aggregates import AGGREGATES, RANKS, WINDOWS, Rows, direction, sort_key
from windrow.tables.sql.casts import Casts, constant_integer, constant_text
from windrow.tables.sql.comparing import comparable, compare, key
from windrow.tables.sql.errors import SqlError, allow_only, punctuation_advice, unsupported
from windrow.tables.sql.functions import FUNCTIONS, call, dates, jsons, numbers, patterns, strings
from windrow.tables.sql.functions.registry import wrong_count
from windrow.tables.sql.scopes import Relation, Scope
from windrow.tables.sql.values import NULL, Kind, Value, fill, integer, number_literal, text_literal

_COMPARISONS = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "IS NOT DISTINCT FROM",
}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%"}
_BITWISE = {exp.BitwiseAnd: "&", exp.BitwiseOr: "|"}
_CLOCKS = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.Localtime, exp.Localtimestamp)
_SHIFTS = {"date_add": "+", "adddate": "+", "date_sub": "-", "subdate": "-"}
# Calls whose arguments are not all plain values.
SPECIAL = {"if", "ifnull", "coalesce", "nullif", "isnull", "timestampdiff", "timestampadd", *_SHIFTS}
_HEEDS_COLLATION = ("regexp", "locate", "instr", "strcmp", "find_in_set", "field")


def _truth(sql: str) -> Value:
    return Value(f"({sql})", Kind.BOOL)


@dataclass
class Translator:
    to: Casts
    scope: Scope
    aliases: dict[str, exp.Expr] = field(default_factory=dict)  # of the select list, in lower case
    aliases_first: frozenset[str] = frozenset()  # those that hide a column of the same name

    def value(self, node: exp.Expr) -> Value:
        value = self._translate(node)
        if self.to.strict and not value.columns:
            names = dict.fromkeys(column.name for column in node.find_all(exp.Column, bfs=False))
            return replace(value, columns=tuple(names))
        return value

    def truth(self, node: exp.Expr) -> str:
        return self.to.truth(self.value(node))

    def sort_keys(self, order: exp.Expr | None) -> list[tuple[str, bool]]:
        terms = order.expressions if order else []
        return [(key(self.to, self.value(term.this)), descending(term)) for term in terms]

    def _translate(self, node: exp.Expr) -> Value:
        kind: Any = type(node)
        if kind in _COMPARISONS:
            return self._comparison(node, _COMPARISONS[kind])
        if kind in _ARITHMETIC:
            return self._arithmetic(node, _ARITHMETIC[kind])
        if kind in _BITWISE:
            sides = (
                f"CAST({self.to.integer(self.value(side))} AS UBIGINT)" for side in node.iter_expressions()
            )
            return integer(f" {_BITWISE[kind]} ".join(sides))
        if kind in _CLOCKS:
            return call(node.sql_name().lower(), self.to, self._values(*node.iter_expressions()))  # type: ignore[attr-defined]
        method: Callable[[exp.Expr], Value] | None = getattr(self, f"_on_{node.key}", None)
        if method is None:
            raise unsupported(f'"{node.sql("mysql")[:60]}"')
        return method(node)

    def _values(self, *nodes: exp.Expr | None) -> list[Value]:
        return [self.value(node) for node in nodes if node is not None]

    def _on_null(self, node: exp.Null) -> Value:
        return NULL

    def _on_boolean(self, node: exp.Boolean) -> Value:
        return _truth("true" if node.this else "false")

    def _on_literal(self, node: exp.Literal) -> Value:
        return text_literal(node.this) if node.is_string else number_literal(node.this)

    def _on_national(self, node: exp.National) -> Value:
        return text_literal(node.name)

    def _on_paren(self, node: exp.Paren) -> Value:
        return self.value(node.this)

    def _on_column(self, node: exp.Column) -> Value:
        if node.is_star or node.db:
            raise unsupported(f'"{node.sql("mysql")}"')
        name = node.name.lower()
        if (
            not node.table
            and name in self.aliases
            and (name in self.aliases_first or not self.scope.find(node))
        ):
            return Translator(self.to, self.scope).value(self.aliases[name])
        return self.scope.resolve(node)

    def _on_neg(self, node: exp.Neg) -> Value:
        if isinstance(node.this, exp.Literal) and node.this.is_number and not node.this.name.startswith("-"):
            return number_literal(f"-{node.this.name}")
        return numbers.negative(self.to, self.value(node.this))

    def _arithmetic(self, node: exp.Expr, operator: str) -> Value:
        left, right = node.this, node.expression
        if operator == "+" and isinstance(left, exp.Interval):
            left, right = right, left
        if operator in "+-" and isinstance(right, exp.Interval):
            return self._shifted(left, right, operator)
        return numbers.arithmetic(self.to, operator, *self._values(left, right))

    def _shifted(self, start: exp.Expr, span: exp.Expr, sign: str) -> Value:
        if not isinstance(span, exp.Interval):
            return dates.shifted(self.to, self.value(start), self.value(span), "day", sign)
        amount = span.this
        if amount.is_string and amount.name.replace(".", "", 1).removeprefix("-").isdecimal():
            amount = exp.Literal(this=amount.name, is_string=False)  # sqlglot quotes the number
        return dates.shifted(self.to, self.value(start), self.value(amount), span.text("unit"), sign)

    def _on_intdiv(self, node: exp.IntDiv) -> Value:
        return numbers.whole_quotient(self.to, *self._values(node.this, node.expression))

    def _comparison(self, node: exp.Expr, operator: str) -> Value:
        if type(node.expression) in _COMPARISONS:  # sqlglot binds < tighter than =; MySQL does not
            raise unsupported(f'"{node.sql("mysql")[:60]}"', tr(" Add brackets.", "请加上括号。"))
        left, right = self._values(node.this, node.expression)
        return _truth(compare(self.to, operator, left, right))

    def _on_between(self, node: exp.Between) -> Value:
        allow_only(node, "this low high")
        value, low, high = self._values(node.this, node.args["low"], node.args["high"])
        if not self.to.strict:
            value, low, high = conversions.for_between(self.to, [value, low, high])
        return _truth(f"{compare(self.to, '>=', value, low)} AND {compare(self.to, '<=', value, high)}")

    def _on_in(self, node: exp.In) -> Value:
        allow_only(node, "this expressions query")
        if isinstance(node.this, exp.Tuple):
            raise unsupported("(a, b) IN (...)", tr(" Use EXISTS or a join.", "请改用 EXISTS 或 JOIN。"))
        value = self.value(node.this)
        if query := node.args.get("query"):
            relation, item = self._one_column(query)
            left, right = comparable(self.to, value, item)
            return _truth(f"{left} IN (SELECT {right} FROM {relation.sql} AS q)")
        lists: dict[str, list[str]] = {}
        for item in self._values(*node.expressions):
            left, right = comparable(self.to, value, item)
            lists.setdefault(left, []).append(right)
        return _truth(
            " OR ".join(f"{left} IN ({', '.join(items)})" for left, items in lists.items()) or "false"
        )

    def _on_is(self, node: exp.Is) -> Value:
        allow_only(node, "this expression")
        if isinstance(node.expression, exp.Null):
            return _truth(f"{self.value(node.this).sql} IS NULL")
        if not isinstance(node.expression, exp.Boolean):
            raise unsupported(f"IS {node.expression.sql('mysql')}")
        return _truth(f"{self.truth(node.this)} IS {'TRUE' if node.expression.this else 'FALSE'}")

    def _on_not(self, node: exp.Not) -> Value:
        return _truth(f"NOT {self.truth(node.this)}")

    def _on_and(self, node: exp.And) -> Value:
        return self._chain(node, "AND", "IS NOT FALSE")

    def _on_or(self, node: exp.Or) -> Value:
        return self._chain(node, "OR", "IS NOT TRUE")

    def _chain(self, node: exp.Connector, operator: str, undecided: str) -> Value:
        terms: list[str] = []
        for term in node.flatten(unnest=False):
            with self.to.only_if(*(f"({earlier} {undecided})" for earlier in terms)):
                terms.append(self.truth(term))
        return _truth(f" {operator} ".join(terms))

    def _on_xor(self, node: exp.Xor) -> Value:
        if any(isinstance(side, exp.And | exp.Or) for side in node.iter_expressions()):
            raise unsupported(f'"{node.sql("mysql")[:60]}"', tr(" Add brackets.", "请加上括号。"))
        return _truth(f"{self.truth(node.this)} <> {self.truth(node.expression)}")

    def _on_like(self, node: exp.Like, escape: str = "\\") -> Value:
        text, pattern = self._values(node.this, node.expression)
        matches = patterns.like(self.to, text, pattern, escape)
        return _truth(f"NOT {matches}" if node.args.get("negate") else matches)

    def _on_escape(self, node: exp.Escape) -> Value:
        if not isinstance(node.this, exp.Like):
            raise unsupported(f'"{node.sql("mysql")[:60]}"')
        return self._on_like(node.this, constant_text(self.value(node.expression), "ESCAPE <column>"))

    def _on_regexplike(self, node: exp.RegexpLike) -> Value:
        return patterns.regexp_like(self.to, *self._values(node.this, node.expression))

    def _on_if(self, node: exp.If) -> Value:
        if node.args.get("false") is None:
            raise wrong_count("if")
        return self._choice([node], None, node.args["false"])

    def _on_case(self, node: exp.Case) -> Value:
        return self._choice(node.args["ifs"], node.this, node.args.get("default") or exp.Null())

    def _choice(self, branches: list[exp.If], subject: exp.Expr | None, otherwise: exp.Expr) -> Value:
        tests: list[str] = []
        results = []
        for branch in branches:
            with self.to.only_if(*(f"({test} IS NOT TRUE)" for test in tests)):
                if subject is None:
                    tests.append(self.truth(branch.this))
                else:
                    tests.append(compare(self.to, "=", self.value(subject), self.value(branch.this)))
                with self.to.only_if(tests[-1]):
                    results.append(self.value(branch.args["true"]))
        with self.to.only_if(*(f"({test} IS NOT TRUE)" for test in tests)):
            *results, last = self.to.unify([*results, self.value(otherwise)])
        arms = " ".join(f"WHEN {test} THEN {each.sql}" for test, each in zip(tests, results, strict=True))
        return replace(last, sql=f"(CASE {arms} ELSE {last.sql} END)")

    def _on_cast(self, node: exp.Cast) -> Value:
        allow_only(node, "this to")
        return conversions.cast(self.to, self.value(node.this), node.to)

    def _on_collate(self, node: exp.Collate) -> Value:
        return conversions.collate(self.to, self.value(node.this), node.expression.name)

    def _on_concat(self, node: exp.Concat) -> Value:
        return strings.concat(self.to, *self._values(*node.expressions))

    def _on_substring(self, node: exp.Substring) -> Value:
        return self._call(
            "substring", self._values(node.this, node.args.get("start"), node.args.get("length"))
        )

    def _on_strposition(self, node: exp.StrPosition) -> Value:
        return self._call("locate", self._values(node.args["substr"], node.this, node.args.get("position")))

    def _on_trim(self, node: exp.Trim) -> Value:
        allow_only(node, "this expression position")
        unwanted = node.expression and self.value(node.expression)
        return strings.trim(self.to, self.value(node.this), unwanted, str(node.args.get("position")).upper())

    def _on_extract(self, node: exp.Extract) -> Value:
        unit, value = node.name.lower(), self.value(node.expression)
        if unit == "year_month":
            return integer(fill("year(#0) * 100 + month(#0)", self.to.date(value)))
        return self._call(dates.unit_name(unit), [value])

    def _on_jsonextract(self, node: exp.Expr) -> Value:
        path = node.expression
        steps = (
            text_literal(conversions.json_path(path)) if isinstance(path, exp.JSONPath) else self.value(path)
        )
        return jsons.json_extract(self.to, self.value(node.this), steps)

    def _on_jsonextractscalar(self, node: exp.JSONExtractScalar) -> Value:
        return jsons.json_unquote(self.to, self._on_jsonextract(node))

    def _on_anonymous(self, node: exp.Anonymous) -> Value:
        name, arguments = node.name.lower(), node.expressions
        if name in AGGREGATES:
            inner = self._within_group(name)
            return inner._aggregate(name, arguments, Rows(self.scope.order))
        if name in WINDOWS:
            raise SqlError(tr(f"{name}() needs OVER (...).", f"{name}() 后面须有 OVER (...)。"))
        if name in SPECIAL:
            return self._special(name, arguments)
        if name not in FUNCTIONS:
            known = [*FUNCTIONS, *SPECIAL, *AGGREGATES, *WINDOWS]
            raise unsupported(f"{name}()", punctuation_advice(name) or did_you_mean(name, known))
        return self._call(name, self._values(*arguments))

    def _call(self, name: str, values: list[Value]) -> Value:
        if any(value.collation for value in values) and not name.startswith(_HEEDS_COLLATION):
            raise unsupported(
                f"{name}(BINARY ...)",
                tr(" Put BINARY or COLLATE outside the call.", "请把 BINARY 或 COLLATE 写在函数之外。"),
            )
        return call(name, self.to, values)

    def _special(self, name: str, arguments: list[exp.Expr]) -> Value:
        match name, arguments:
            case ("ifnull", [_, _]) | ("coalesce", [_, *_]):
                values: list[Value] = []
                for argument in arguments:
                    with self.to.only_if(*(f"({earlier.sql} IS NULL)" for earlier in values)):
                        values.append(self.value(argument))
                values = self.to.unify(values)
                return replace(values[0], sql=f"coalesce({', '.join(each.sql for each in values)})")
            case "nullif", [first, second]:
                value, other = self._values(first, second)
                sql = f"(CASE WHEN {compare(self.to, '=', value, other)} THEN NULL ELSE {value.sql} END)"
                return Value(sql, value.kind, value.scale, value.held)
            case "isnull", [argument]:
                return _truth(f"{self.value(argument).sql} IS NULL")
            case "timestampdiff", [unit, start, end]:
                return dates.difference(self.to, unit.name, self.value(start), self.value(end))
            case "timestampadd", [unit, amount, start]:
                return dates.shifted(self.to, self.value(start), self.value(amount), unit.name)
            case _, [start, span] if name in _SHIFTS:
                return self._shifted(start, span, _SHIFTS[name])
        raise wrong_count(name)

    def _within_group(self, name: str) -> "Translator":
        if not self.scope.grouped:
            raise _misplaced(name)
        return Translator(self.to, replace(self.scope, grouped=False, windows=None), self.aliases)

    def _aggregate(self, name: str, arguments: list[exp.Expr], rows: Rows) -> Value:
        if arguments and isinstance(arguments[0], exp.Distinct):
            arguments, rows = arguments[0].expressions, replace(rows, distinct=True)
        if name == "count" and len(arguments) == 1 and isinstance(arguments[0], exp.Star):
            arguments = [exp.Literal.number(1)]
        return aggregates.aggregate(self.to, name, self._values(*arguments), rows)

    def _on_groupconcat(self, node: exp.GroupConcat) -> Value:
        allow_only(node, "this separator")
        inner = self._within_group("group_concat")
        order = node.this if isinstance(node.this, exp.Order) else None
        item = order.this if order else node.this
        distinct = isinstance(item, exp.Distinct)
        value = inner.value(item.expressions[0] if distinct else item)
        if order and any(term.this.is_number for term in order.expressions):
            raise unsupported("group_concat(... ORDER BY 1)")
        keys = inner.sort_keys(order) or ([(key(self.to, value), False)] if distinct else [])
        separator = text_literal(node.args["separator"].name if node.args.get("separator") else ",")
        rows = Rows(sort_key([*keys, (self.scope.order, False)]), distinct)
        return aggregates.group_concat(self.to, value, separator.sql, rows)

    def _on_window(self, node: exp.Window) -> Value:
        allow_only(node, "this partition_by order spec alias over")
        name = node.this.name.lower() if isinstance(node.this, exp.Anonymous) else node.this.key
        if name not in AGGREGATES and name not in WINDOWS:
            raise unsupported(f"{node.this.sql('mysql')[:60]} OVER (...)")
        if self.scope.windows is None:
            raise _misplaced(name)
        inner = replace(self, scope=replace(self.scope, windows=None))
        parts = _window_parts(node, self.scope.windows)
        keys, spec = inner.sort_keys(parts.get("order")), parts.get("spec")
        total = [*keys, (self.scope.result_order, False)]
        by_rows = spec is not None and spec.text("kind").upper() == "ROWS"
        with_peers = name in RANKS or not (by_rows or name in ("row_number", "ntile", "lag", "lead"))
        groups = ", ".join(key(self.to, value) for value in inner._values(*parts.get("partition_by", [])))
        terms = ", ".join(f"{sql} {direction(down)}" for sql, down in (keys if with_peers else total))
        clauses = [groups and f"PARTITION BY {groups}", terms and f"ORDER BY {terms}", inner._frame(spec)]
        rows = Rows(sort_key(total), over=f" OVER ({' '.join(clauses)})")
        if name in AGGREGATES:
            return inner._aggregate(name, node.this.expressions, rows)
        return aggregates.window(self.to, name, inner._values(*node.this.expressions), rows)

    def _frame(self, spec: exp.Expr | None) -> str:
        if spec is None:
            return ""
        allow_only(spec, "kind start start_side end end_side")
        kind, ends = spec.text("kind").upper(), []
        for end in ("start", "end"):
            bound = spec.args.get(end) or "CURRENT ROW"
            if isinstance(bound, exp.Expr):
                bound = str(constant_integer(self.value(bound), f"{kind} <column> PRECEDING"))
            side = {"PRECEDING": " PRECEDING", "FOLLOWING": " FOLLOWING"}.get(
                str(spec.args.get(f"{end}_side")).upper(), ""
            )
            ends.append(bound + side)
        if kind not in ("ROWS", "RANGE"):
            raise unsupported(f"OVER ({kind} ...)")
        return f"{kind} BETWEEN {ends[0]} AND {ends[1]}"

    def _relation(self, node: exp.Expr) -> Relation:
        if self.scope.subquery is None:
            raise SqlError(tr("A subquery needs the sql step.", "子查询须写在 sql 步骤中。"))
        return self.scope.subquery(node, self.scope)

    def _one_column(self, node: exp.Expr) -> tuple[Relation, Value]:
        relation = self._relation(node)
        if len(relation.columns) != 1:
            raise SqlError(tr("This subquery must select one column.", "这个子查询须只选一列。"))
        return relation, relation.read_as("q")[0][1]

    def _on_subquery(self, node: exp.Expr) -> Value:
        relation, value = self._one_column(node)
        return replace(value.at(f"(SELECT {value.carried} FROM {relation.sql} AS q)"), origin=None)

    def _on_exists(self, node: exp.Exists) -> Value:
        return _truth(f"EXISTS {self._relation(node.this).sql}")


def descending(term: exp.Expr) -> bool:
    down = bool(term.args.get("desc"))
    if bool(term.args.get("nulls_first")) == down:
        raise unsupported(
            "NULLS FIRST / NULLS LAST", tr(' Sort by "x IS NULL" first.', "请先按“x IS NULL”排序。")
        )
    return down


def _window_parts(node: exp.Window, named: dict[str, exp.Window]) -> dict[str, Any]:
    own = {name: part for name, part in node.args.items() if part}
    if not (base := node.alias.lower()):
        return own
    if base not in named:
        raise SqlError(tr(f'There is no window "{base}".', f"没有名为“{base}”的窗口。"))
    return _window_parts(named[base], {name: each for name, each in named.items() if name != base}) | own


def _misplaced(name: str) -> SqlError:
    return SqlError(
        tr(
            f"{name}(...) works on many rows. It can stand only in the select list, HAVING or ORDER BY "
            "of an sql step, and not inside another such function.",
            f"{name}(...) 要用到多行，只能写在 sql 步骤的 SELECT 列表、HAVING 或 ORDER BY 中，"
            "且不能互相嵌套。",
        )
    )
