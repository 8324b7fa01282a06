"""Translates a query into a `Relation`, whose field `o` fixes the order of its rows."""

import itertools
from dataclasses import replace

from sqlglot import exp

from windrow.language import tr
from windrow.tables.sql.aggregates import AGGREGATES, sort_key
from windrow.tables.sql.casts import Casts, constant_integer
from windrow.tables.sql.comparing import compare, key
from windrow.tables.sql.errors import SqlError, allow_only, unsupported
from windrow.tables.sql.expressions import Translator, descending
from windrow.tables.sql.scopes import Relation, Scope, Table, lookup, no_column, no_table
from windrow.tables.sql.values import NULL, Value

Named = list[tuple[str, Value]]


class Queries:
    def __init__(self, to: Casts, tables: dict[str, Relation]) -> None:
        self.to = to
        self.tables = {name.lower(): relation for name, relation in tables.items()}
        self.aliases = (f"t{number}" for number in itertools.count())

    def relation(self, node: exp.Expr, outer: Scope | None = None) -> Relation:
        tables, row, shared = self.tables, self.to.row, []
        if common := node.args.get("with_"):
            allow_only(common, "expressions")
            for each in common.expressions:
                name, inner = next(self.aliases), _renamed(self.relation(each.this, outer), each)
                shared.append(f"{name} AS {inner.sql}")
                self.tables = self.tables | {each.alias.lower(): replace(inner, sql=name)}
        if isinstance(node, exp.Select):
            relation = self._select(node, outer)
        elif isinstance(node, exp.SetOperation):
            relation = self._sorted(self._set_operation(node, outer), node)
        elif isinstance(node, exp.Subquery):
            allow_only(node, "this alias order limit offset with_")
            relation = self._sorted(self.relation(node.this, outer), node)
        else:
            raise unsupported(f'"({node.sql("mysql")[:60]})"')
        self.tables, self.to.row = tables, row
        if cut := self.limits(node):
            relation = replace(
                relation, sql=f"(FROM {relation.sql} ORDER BY o LIMIT {cut[1]} OFFSET {cut[0]})"
            )
        return (
            replace(relation, sql=f"(WITH {', '.join(shared)} FROM {relation.sql})") if shared else relation
        )

    def limits(self, node: exp.Expr) -> tuple[int, int] | None:
        """How many rows to skip, and how many to take."""
        limit, offset = node.args.get("limit"), node.args.get("offset")
        if not limit and not offset:
            return None
        if not isinstance(limit, exp.Limit):
            raise unsupported("OFFSET / FETCH", tr(" Use LIMIT.", "请使用 LIMIT。"))
        allow_only(limit, "expression")
        read = Translator(self.to, Scope()).value
        skip, take = (
            constant_integer(read(each.expression), "LIMIT") if each else 0 for each in (offset, limit)
        )
        if min(skip, take) < 0:
            raise unsupported(f"LIMIT {min(skip, take)}")
        return skip, take

    def _select(self, node: exp.Select, outer: Scope | None) -> Relation:
        allow_only(
            node, "expressions from_ joins where group having windows distinct order limit offset with_"
        )
        scope = Scope(outer=outer, subquery=self.relation)
        clauses = self._from(node, scope)
        self.to.row = scope.order
        if where := node.args.get("where"):
            clauses += f" WHERE {Translator(self.to, scope).truth(where.this)}"
        aliases = {item.alias.lower(): item.this for item in node.expressions if isinstance(item, exp.Alias)}
        keys: list[tuple[str, bool]] = []
        if group := node.args.get("group"):
            allow_only(group, "expressions")
            grouping = Translator(self.to, scope, aliases)
            keys = [
                (key(self.to, self._group_term(term, node, grouping)), False) for term in group.expressions
            ]
            clauses += " GROUP BY " + ", ".join(sql for sql, _ in keys)
        result = replace(scope, grouped=bool(group) or aggregates_rows(node))
        if result.grouped and not group:
            clauses += " GROUP BY ()"
        self.to.row = result.result_order
        if having := node.args.get("having"):
            grouped_by = (
                {term.name.lower() for term in group.expressions if isinstance(term, exp.Column)}
                if group
                else set()
            )
            test = Translator(self.to, result, aliases, frozenset(aliases.keys() - grouped_by)).truth(
                having.this
            )
            clauses += f" {'HAVING' if result.grouped else 'AND' if where else 'WHERE'} {test}"
        result.windows = {window.name.lower(): window for window in node.args.get("windows") or []}
        columns = [pair for item in node.expressions for pair in self._item(item, result)]
        order = f"min({sort_key(keys)})" if keys else result.result_order
        if terms := self._order_terms(node, columns, Translator(self.to, result, aliases)):
            order = sort_key([*terms, (order, False)])
        stars = [item.text("table") for item in node.expressions if item.is_star]
        opened = (
            table for table in scope.tables if {"", table.name.lower()} & {name.lower() for name in stars}
        )
        assumed = next((table.assumed for table in opened if table.assumed is not None), None)
        relation = self._project(columns, order, clauses, assumed)
        if distinct := node.args.get("distinct"):
            allow_only(distinct, "")
            return self._distinct(relation)
        return relation

    def _project(self, columns: Named, order: str, clauses: str, assumed: set[str] | None) -> Relation:
        shown = [(name, self.to.output(value)) for name, value in columns]
        fields = [f"c{index}" for index in range(len(shown))]
        items = "".join(
            f"{value.carried} AS {place}, " for (_, value), place in zip(shown, fields, strict=True)
        )
        return Relation(f"(SELECT {items}{order} AS o{clauses})", shown, fields, assumed)

    def _item(self, item: exp.Expr, scope: Scope) -> Named:
        if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
            allow_only(item if isinstance(item, exp.Star) else item.this, "")
            table = scope.table(item.text("table"))
            if item.text("table") and not table:
                raise no_table(item.text("table"), [each.name for each in scope.tables])
            return [(name, scope.seen(value)) for name, value in (table or scope).columns]
        named = item.output_name if isinstance(item, exp.Alias | exp.Column | exp.Literal) else ""
        value = Translator(self.to, scope).value(item.this if isinstance(item, exp.Alias) else item)
        return [(named or item.meta.get("typed") or item.sql("mysql"), value)]

    def _group_term(self, term: exp.Expr, node: exp.Select, translator: Translator) -> Value:
        if not term.is_int:
            return translator.value(term)
        if any(item.is_star for item in node.expressions):
            raise unsupported(f"SELECT * ... GROUP BY {term.name}")
        return self._item(node.expressions[_position(term, len(node.expressions))], translator.scope)[0][1]

    def _order_terms(self, node: exp.Expr, columns: Named, translator: Translator) -> list[tuple[str, bool]]:
        keys = []
        for term in node.args["order"].expressions if node.args.get("order") else []:
            value = None
            if term.this.is_int:
                value = columns[_position(term.this, len(columns))][1]
            elif isinstance(term.this, exp.Column) and not term.this.table:
                value = lookup(columns, term.this.name)
            keys.append((key(self.to, value or translator.value(term.this)), descending(term)))
        return keys

    def _from(self, node: exp.Select, scope: Scope) -> str:
        if not (source := node.args.get("from_")) or source.this.name.lower() == "dual":
            return ""
        sql, alias, table = self._table(source.this, scope)
        scope.tables, scope.columns, orders = [table], table.columns, [f"{alias}.o"]
        for join in node.args.get("joins") or []:
            allow_only(join, "this on using side kind")
            if join.side == "FULL" or join.kind not in ("", "INNER", "OUTER", "CROSS", "STRAIGHT_JOIN"):
                raise unsupported(f"{join.side or join.kind} JOIN")
            joined, alias, table = self._table(join.this, scope)
            scope.tables.append(table)
            tests = self._merge(scope, table, [name.name for name in join.args.get("using") or []], join.side)
            if on := join.args.get("on"):
                tests.append(Translator(self.to, scope).truth(on))
            sql += f" {join.side} JOIN {joined} ON {' AND '.join(tests) or 'true'}"
            orders.insert(0 if join.side == "RIGHT" else len(orders), f"{alias}.o")
        scope.order = sort_key([(each, False) for each in orders]) if len(orders) > 1 else orders[0]
        return f" FROM {sql}"

    def _merge(self, scope: Scope, table: Table, using: list[str], side: str) -> list[str]:
        """Add a joined table's columns. Those that USING names come first, and once."""
        sides = [Scope(scope.tables[:-1], scope.columns), Scope([table], table.columns)]
        if using and side == "RIGHT":
            sides.reverse()
        pairs = [[each.resolve(exp.column(name)) for each in sides] for name in using]
        merged = {name.lower() for name in using}
        scope.columns = [(name, pair[0]) for name, pair in zip(using, pairs, strict=True)] + [
            column for each in sides for column in each.columns if column[0].lower() not in merged
        ]
        return [compare(self.to, "=", left, right) for left, right in pairs]

    def _table(self, node: exp.Expr, scope: Scope) -> tuple[str, str, Table]:
        if isinstance(node, exp.Subquery):
            relation = _renamed(self.relation(node, scope.outer), node)
        elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            allow_only(node, "this db alias")
            name = ".".join(filter(None, (node.db, node.name)))
            if name.lower() not in self.tables:
                raise no_table(name, list(self.tables))
            relation = _renamed(self.tables[name.lower()], node)
        else:
            raise unsupported(f"FROM {node.sql('mysql')[:60]}")
        name, alias = node.alias_or_name, next(self.aliases)
        if name and scope.table(name):
            raise SqlError(
                tr(
                    f'Two tables are called "{name}". Rename one with AS.',
                    f"有两张表都叫“{name}”，请用 AS 改名。",
                )
            )
        return f"{relation.sql} AS {alias}", alias, Table(name, relation.read_as(alias), relation.assumed)

    def _sorted(self, relation: Relation, node: exp.Expr) -> Relation:
        alias = next(self.aliases)
        columns = relation.read_as(alias)
        scope = Scope([Table("", columns, relation.assumed)], columns, subquery=self.relation)
        if not (terms := self._order_terms(node, columns, Translator(self.to, scope))):
            return relation
        order = sort_key([*terms, (f"{alias}.o", False)])
        return self._project(columns, order, f" FROM {relation.sql} AS {alias}", relation.assumed)

    def _distinct(self, relation: Relation, where: str = "") -> Relation:
        columns = relation.read_as("d")
        keys = ", ".join(key(self.to, value) for _, value in columns) or "NULL"
        # A window can work on disk. Grouping, which DuckDB would make of row_number(), cannot with text.
        first = f"count(*) OVER (PARTITION BY {keys} ORDER BY d.o ROWS UNBOUNDED PRECEDING) = 1"
        return self._project(
            columns, "d.o", f" FROM {relation.sql} AS d{where} QUALIFY {first}", relation.assumed
        )

    def _set_operation(self, node: exp.SetOperation, outer: Scope | None) -> Relation:
        allow_only(node, "this expression distinct order limit offset with_")
        if isinstance(node, exp.Intersect) and isinstance(node.this, exp.Union | exp.Except):
            raise unsupported("UNION ... INTERSECT", tr(" Add brackets.", "请加上括号。"))
        first, second = (self.relation(side, outer) for side in (node.this, node.expression))
        left, right = self._alike(first, second)
        if isinstance(node, exp.Union):
            parts = [
                self._project(
                    columns,
                    sort_key([(str(index), False), ("u.o", False)]),
                    f" FROM {side.sql} AS u",
                    first.assumed,
                )
                for index, (side, columns) in enumerate(((first, left), (second, right)))
            ]
            both = replace(parts[0], sql=f"({parts[0].sql} UNION ALL {parts[1].sql})")
            return self._distinct(both) if node.args.get("distinct") else both
        if not node.args.get("distinct"):
            raise unsupported(f"{node.key.upper()} ALL")
        kept = self._project(left, "u.o", f" FROM {first.sql} AS u", first.assumed)
        pairs = zip(kept.read_as("d"), right, strict=True)
        same = " AND ".join(
            f"{key(self.to, a)} IS NOT DISTINCT FROM {key(self.to, b)}" for (_, a), (_, b) in pairs
        )
        test = "NOT EXISTS" if isinstance(node, exp.Except) else "EXISTS"
        return self._distinct(kept, f" WHERE {test} (FROM {second.sql} AS u WHERE {same or 'true'})")

    def _alike(self, first: Relation, second: Relation) -> tuple[Named, Named]:
        """The columns of both, read from `u`, in common types."""
        ours, theirs = first.read_as("u"), [value for _, value in second.read_as("u")]
        if first.assumed is not None or second.assumed is not None:  # their number is not known yet
            theirs = [NULL] * len(ours)
        if len(ours) != len(theirs):
            raise SqlError(
                tr(
                    f"The two sides of a UNION have {len(ours)} and {len(theirs)} columns.",
                    f"UNION 两边的列数不同：{len(ours)} 和 {len(theirs)}。",
                )
            )
        left, right = [], []
        for (name, a), b in zip(ours, theirs, strict=True):
            if not (a.stored and b.stored and a.stored[1] == b.stored[1]):
                collation = a.collation or b.collation
                a, b = (replace(each, collation=collation) for each in self.to.unify([a, b]))
            left.append((name, a))
            right.append((name, b))
        return left, right


def aggregates_rows(node: exp.Select) -> bool:
    parts = [*node.expressions, node.args.get("having"), node.args.get("order")]
    return any(
        isinstance(found, exp.GroupConcat)
        or (isinstance(found, exp.Anonymous) and found.name.lower() in AGGREGATES)
        for part in filter(None, parts)
        for found in part.walk(prune=lambda each: isinstance(each, exp.Query))
        if not (isinstance(found.parent, exp.Window) and found.arg_key == "this")
    )


def _position(term: exp.Expr, count: int) -> int:
    position = int(term.sql())
    if not 0 < position <= count:
        raise no_column(str(position), [])
    return position - 1


def _renamed(relation: Relation, node: exp.Expr) -> Relation:
    """With the column names of `AS name (a, b)`."""
    if not (names := node.alias_column_names):
        return relation
    if len(names) != len(relation.columns):
        raise SqlError(
            tr(f'"{node.alias}" needs one name for each column.', f"“{node.alias}”须为每一列各给一个列名。")
        )
    return replace(
        relation, columns=[(name, value) for name, (_, value) in zip(names, relation.columns, strict=True)]
    )
