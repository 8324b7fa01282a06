"""Aggregate and window functions. Where SQL leaves the order of rows open, it is that of the input."""

from dataclasses import dataclass, replace

from windrow.tables.sql.casts import Casts, constant_integer, double_scale
from windrow.tables.sql.comparing import key
from windrow.tables.sql.errors import unsupported
from windrow.tables.sql.functions.jsons import as_json, json_quote
from windrow.tables.sql.functions.numbers import arithmetic
from windrow.tables.sql.functions.registry import wrong_count
from windrow.tables.sql.values import NULL, TEXTS, Kind, Value, decimal, integer

_SPREADS = {
    **dict.fromkeys(("std", "stddev", "stddev_pop"), "stddev_pop"),
    **dict.fromkeys(("variance", "var_pop"), "var_pop"),
    **{name: name for name in ("stddev_samp", "var_samp")},
}
AGGREGATES = {"count", "sum", "avg", "min", "max", "json_arrayagg", "json_objectagg", *_SPREADS}
RANKS = {"rank", "dense_rank", "percent_rank", "cume_dist"}
# Each window function, with the numbers of arguments that it takes.
WINDOWS = {
    **dict.fromkeys((*RANKS, "row_number"), (0,)),
    **dict.fromkeys(("ntile", "first_value", "last_value"), (1,)),
    **dict.fromkeys(("lag", "lead"), (1, 2, 3)),
    "nth_value": (2,),
}


@dataclass(frozen=True)
class Rows:
    """The rows that a function works on."""

    order: str
    distinct: bool = False
    over: str = ""


def aggregate(to: Casts, name: str, values: list[Value], rows: Rows) -> Value:
    def call(function: str, *arguments: str) -> str:
        return f"{function}({'DISTINCT ' * rows.distinct}{', '.join(arguments)}){rows.over}"

    if name == "count" and rows.distinct and values:
        present = " AND ".join(f"{value.sql} IS NOT NULL" for value in values)
        keys = ", ".join(key(to, value) for value in values)
        return integer(
            call("count", keys if len(values) == 1 else f"CASE WHEN {present} THEN row({keys}) END")
        )
    if len(values) != (2 if name == "json_objectagg" else 1):
        raise wrong_count(name)
    value = values[-1]
    if name == "count":
        return integer(call("count", value.sql))
    if name in ("min", "max"):
        return _extreme(to, name, value, rows)
    if name.startswith("json_"):
        if rows.distinct:
            raise unsupported(f"{name}(DISTINCT ...)")
        label, ends = (
            (f"{json_quote(to, values[0]).sql} || ':' || ", "{}") if len(values) == 2 else ("", "[]")
        )
        items = call("string_agg", label + as_json(to, value), f"',' ORDER BY {rows.order}")
        return Value(f"('{ends[0]}' || {items} || '{ends[1]}')", Kind.JSON)
    number = to.number(value)
    to.sums_doubles |= number.kind == Kind.DOUBLE or name in _SPREADS
    if name in _SPREADS:
        return Value(call(_SPREADS[name], to.double(number)), Kind.DOUBLE)
    total = call("sum", number.sql)
    if number.kind == Kind.DOUBLE:
        summed = Value(total, Kind.DOUBLE, double_scale([number]))
    elif number.kind == Kind.INT and name == "sum":
        summed = integer(total)
    else:
        summed = decimal(total, number.scale or 0, number.held)
    return summed if name == "sum" else arithmetic(to, "/", summed, integer(call("count", number.sql)))


def _extreme(to: Casts, name: str, value: Value, rows: Rows) -> Value:
    if value.kind not in TEXTS:
        shown = to.result(value)
        return Value(f"{name}({shown.sql}){rows.over}", shown.kind, shown.scale, shown.held)
    # Of values that differ only in case, the first wins.
    rank = sort_key([(key(to, value), name == "max"), (rows.order, False)])
    return Value(f"arg_min({value.sql}, {rank}){rows.over}", value.kind)


def group_concat(to: Casts, value: Value, separator: str, rows: Rows) -> Value:
    text = to.text(value)
    if not rows.distinct:
        return Value(f"string_agg({text}, {separator} ORDER BY {rows.order})", Kind.TEXT)
    pair = f"struct_pack(t := {text}, k := {key(to, value)}, o := {rows.order})"
    pairs = f"list({pair}) FILTER ({text} IS NOT NULL)"
    by_key = f"list_sort(list_transform({pairs}, lambda e: struct_pack(k := e.k, o := e.o, t := e.t)))"
    is_first = "lambda e, i: i = 1 OR l[i - 1].k <> e.k"
    firsts = f"list_transform([{by_key}], lambda l: list_filter(l, {is_first}))[1]"
    ordered = f"list_sort(list_transform({firsts}, lambda e: struct_pack(o := e.o, t := e.t)))"
    return Value(f"array_to_string(list_transform({ordered}, lambda e: e.t), {separator})", Kind.TEXT)


def window(to: Casts, name: str, values: list[Value], rows: Rows) -> Value:
    if len(values) not in WINDOWS[name]:
        raise wrong_count(name)
    if name in ("percent_rank", "cume_dist"):
        return Value(f"{name}(){rows.over}", Kind.DOUBLE)
    if not values:
        return integer(f"{name}(){rows.over}")
    if name == "ntile":
        return integer(f"ntile({constant_integer(values[0], 'ntile(<column>)')}){rows.over}")
    value, default = to.unify([values[0], values[2] if len(values) == 3 else NULL])
    arguments = [value.sql, *(str(constant_integer(each, f"{name}(x, <column>)")) for each in values[1:2])]
    arguments += [default.sql] * (len(values) == 3)
    order = "" if name in ("lag", "lead") else f" ORDER BY {rows.order}"
    return replace(value, sql=f"{name}({', '.join(arguments)}{order}){rows.over}")


def direction(descending: bool) -> str:
    return "DESC NULLS LAST" if descending else "ASC NULLS FIRST"


def sort_key(keys: list[tuple[str, bool]]) -> str:
    """One value that sorts as the keys do, each ascending or, if its flag is set, descending."""
    return "create_sort_key(" + ", ".join(f"{sql}, '{direction(down)}'" for sql, down in keys) + ")"
