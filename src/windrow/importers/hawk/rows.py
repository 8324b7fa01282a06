"""Filters, and the modules that rearrange rows and columns."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.hawk import dotnet
from windrow.importers.hawk.builder import NO, TEXT, Builder, Known, Parts, constant, quoted
from windrow.importers.hawk.generators import number
from windrow.importers.hawk.project import Module, Untranslatable

_NUMERIC = r"^\s*[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?\s*$"
_MODES = {"StopWhenFail": "until_miss", "PassWhenSuccess": "from_first"}
_RECORD = """\
record = state.setdefault("record", {{}})
name, text = row[{name!r}], row[{text!r}]
if name:
    record[name] = text
[] if name or text else [dict(record)]"""


def _filter(flow: Builder, test: dict[str, Any]) -> None:
    mode = _MODES.get(flow.module["FilterWorkMode"])
    # Despite its name, PassWhenSuccess waits for the first row that fails.
    invert = flow.module.flag("Revert") != (mode == "from_first")
    flow.add("filter", {**test, "invert": invert, "mode": mode, "per": mode and flow.per})


def _filled(flow: Builder, parts: Parts, name: str) -> str:
    """A column that holds the value of a dynamic attribute."""
    text = flow.template(parts)
    flow.add("template", {"text": text, "into": (name := flow.temporary(name))})
    return name


def matching(flow: Builder, module: Module) -> None:
    if not module["Script"]:
        _filter(flow, {"where": "true"})
        return
    pattern, source = literal(dotnet.pattern(module["Script"])), flow.text(module.column)
    count, nullable = module.integer("Count", 1), flow.known(module.column).nullable
    if count == 1 and not nullable:
        _filter(flow, {"column": source, "matches": pattern})
        return
    found = flow.temporary("match")
    flow.add(
        "regex", {"column": source, "pattern": pattern, "group": "0", "nth": max(count, 1), "into": found}
    )
    passes = f"{found} is not null" if count > 0 else "true"
    _filter(flow, {"where": f"{passes} or {quoted(source)} is null" if nullable else passes})


def not_empty(flow: Builder, module: Module) -> None:
    _filter(flow, {"column": flow.read(module.column), "empty": NO})
    if (
        not module.flag("Revert")
        and module["FilterWorkMode"] != "PassWhenSuccess"
        and module.column in flow.columns
    ):
        flow.columns[module.column] = replace(flow.columns[module.column], nullable=False, sparse=False)


def within(flow: Builder, module: Module) -> None:
    test: dict[str, Any] = {"column": flow.read(module.column), "matches": _NUMERIC}
    bounds = [flow.dynamic(module[name]) for name in ("Min", "Max")]
    texts = [constant(bound) for bound in bounds]
    if any(text is not None and number(text) is None for text in texts):
        pass  # one bound that is no number switches off both
    elif None not in texts:
        test |= {"min": number(texts[0] or ""), "max": number(texts[1] or "")}
        if flow.known(module.column).kind in ("int", "float", "range"):
            del test["matches"]
    else:
        low, high = _filled(flow, bounds[0], "min"), _filled(flow, bounds[1], "max")
        numeric = "'" + _NUMERIC.replace("\\", "\\\\") + "'"
        test["where"] = (
            f"if({low} regexp {numeric} and {high} regexp {numeric}, "
            f"{quoted(test['column'])} + 0 between {low} + 0 and {high} + 0, true)"
        )
    _filter(flow, test)


def skip_and_take(flow: Builder, module: Module) -> None:
    take, skip = (max(module.integer(name), 0) for name in ("Take", "Skip"))
    flow.add("limit", {"skip": skip or None, "rows": take, "per": flow.per})


def distinct(flow: Builder, module: Module) -> None:
    source, nullable = flow.text(module.column), flow.known(module.column).nullable
    if module.flag("Revert") or module["FilterWorkMode"] in _MODES:
        key = f"(row[{flow.per!r}], value)" if flow.per else "value"
        script = f'seen = state.setdefault("seen", set())\nnew = {key} not in seen\nseen.add({key})\n'
        script += "new and value is not None" if nullable else "new"
        flow.add("python", {"script": script, "column": source, "into": (new := flow.temporary("new"))})
        _filter(flow, {"where": new})
        return
    if nullable:
        flow.add("filter", f"{quoted(source)} is not null")
    flow.add("dedupe", {"columns": [flow.per, source] if flow.per else source, "empty_matches": True})


def delete(flow: Builder, module: Module) -> None:
    flow.drop(module.column)


def rename(flow: Builder, module: Module) -> None:
    target = module.new_column or f"{module.column}1"
    if not flow.has(module.column):
        flow.read(module.column)
        flow.blank(target)
    elif flow.known(module.column).nullable and target in flow.columns and target != module.column:
        flow.prefer(module.column, target)
        flow.drop(module.column)
    else:
        flow.rename(module.column, target)


def count_rows(flow: Builder, module: Module) -> None:
    target = module.target or "index"
    flow.add("number_rows", {"into": literal(target), "start": module.integer("StartIndex"), "per": flow.per})
    flow.set(target, Known("int"))


def delay(flow: Builder, module: Module) -> None:
    parts = flow.dynamic(module.get("DelayTime", "1000"))
    if (text := constant(parts)) is None:
        name = _filled(flow, parts, "delay")
        flow.add("derive", {name: f"if({name} regexp '^[0-9]+$', {name} / 1000, 0)"})
        flow.add("delay", f"{{{name}}}")
    else:
        flow.add("delay", float(max(Decimal(number(text) or 0), Decimal(0)) / 1000))


def repeat(flow: Builder, module: Module) -> None:
    parts = flow.dynamic(module["RepeatCount"] or "1")
    times = flow.template(parts)
    copy = flow.temporary("copy")
    if module["RepeatType"] != "ListRepeat" and constant(parts) is None:
        flow.add("range", {"end": times, "into": copy}, combine="cross")
        return
    flow.add("range", {"end": number(constant(parts) or "") or "0", "into": copy}, combine="cross")
    if module["RepeatType"] == "ListRepeat":
        flow.add("sort", [*filter(None, [flow.per]), copy])


def paginate(flow: Builder, module: Module) -> None:
    total = flow.text(module.column)
    size = _filled(flow, flow.dynamic(module["ItemPerPage"] or "1"), "size")
    first = _filled(flow, flow.dynamic(module["MinValue"] or "1"), "first")
    script = (
        f"pages = -(-int(value) // (int({size}) or 1)) if str(value).strip().isdecimal() else 0\n"
        f"range(int({first}), int({first}) + pages)"
    )
    flow.add("python", {"script": script, "column": total, "into": literal(module.target), "to_rows": True})
    flow.set(module.target, Known("int"))


def merge_repeats(flow: Builder, module: Module) -> None:
    key = flow.read(module.column)
    totals = {name: {"list": flow.read(name)} for name in module["CollectionColumns"].split()}
    totals |= {name: {"sum": flow.read(name)} for name in module["SumColumns"].split()}
    keys = [*filter(None, [flow.per]), key]
    flow.add("filter", f"{quoted(key)} is not null")
    flow.add("group", {"by": keys, "totals": totals or {flow.temporary("rows"): "count"}, "others": "first"})
    if module.flag("IsLazyLinq"):
        flow.add("sort", [{"column": name, "compare": "code_point"} for name in keys])
    for name, total in totals.items():
        flow.set(name, Known("json" if "list" in total else "float"))


def transpose(flow: Builder, module: Module) -> None:
    if not module.column:
        return
    if module.old or "ValueColumn" in module:
        script = _RECORD.format(name=flow.read(module.column), text=flow.read(module["ValueColumn"]))
        flow.add("python", {"script": script, "keep": flow.carried({}, open=True)})
        return
    if flow.helpers != tuple(filter(None, [flow.per])):
        raise Untranslatable("It transposes the rows of several calls at once.", "它会同时转置多次调用的行。")
    key, name, value = (flow.temporary(each, TEXT) for each in ("key", "name", "value"))
    flow.add("template", {"text": f"{{{flow.text(module.column)}}}", "into": key})
    flow.add("unpivot", {"keep": [*flow.helpers, key], "names": name, "values": value, "nulls": True})
    flow.add("pivot", {"by": [*flow.helpers, name], "names": key, "values": value, "total": "last"})
    flow.only([*flow.helpers, name])
    flow.open = True
