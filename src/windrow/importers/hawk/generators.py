"""The modules that make rows, and the ways in which those join the rows from above."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from windrow.flow.escaping import literal, literal_template
from windrow.importers.hawk import dotnet, storage
from windrow.importers.hawk.builder import TEXT, Builder, Cell, Known, Setting, constant
from windrow.importers.hawk.project import Module, Untranslatable

Translator = Callable[[Builder, Module], None]

_DYNAMIC = ("Content", "MinValue", "MaxValue", "Interval", "Count", "FileName")
_MOMENT = r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d):\d{4}"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def number(text: str) -> str | None:
    """The number in its plainest spelling, if the text is one."""
    found = re.fullmatch(r"\s*[-+]?(\d{1,20}\.?\d{0,20}|\.\d{1,20})\s*", text, re.ASCII)
    return f"{Decimal(text).normalize():f}" if found else None


def generator(make: Translator) -> Translator:
    """`make` yields the module's rows, for each row from above if there are any. This applies MergeType."""

    def translate(flow: Builder, module: Module) -> None:
        if module.merge == "OutputOnly":
            return
        if not flow.fed or module.merge == "Cross":
            make(flow, module)
        elif module.merge == "Append" and (flow.per or _reads_row(module)):
            _append_in_context(flow, module, make)
        elif flow.per:
            raise Untranslatable(
                f"{module.merge} would have to start again for each call or seed.",
                f"{module.merge} 需要对每次调用或每个种子重新开始。",
            )
        else:
            _combine(flow, module, make)

    return translate


def _reads_row(module: Module) -> bool:
    dynamic = any(re.fullmatch(r"\s*\[.+\]\s*", module[name]) for name in _DYNAMIC)
    return not module.old and (dynamic or module.type == "EtlGE")


def _combine(flow: Builder, module: Module, make: Translator) -> None:
    main, count = flow.mark(), len(flow.steps)
    with flow.aside() as side:
        make(side, module)
    other, made = side.mark(), side.columns
    how = {"Append": "append", "Merge": "zip"}.get(module.merge, "interleave")
    if how == "zip":  # the generated values win, as far as they go
        clashes = {name: flow.temporary(name) for name in made if name in flow.columns}
        if clashes:
            flow.add("rename", clashes, **{"from": other})
            other = flow.mark()
        flow.add("union", {"how": how, "length": "first"}, **{"from": [main, other]})
        for name in made:
            if module.type == "RangeGE":
                flow.add("fill", {"column": clashes.get(name, name), "above": True})
            if name in clashes:
                flow.prefer(clashes[name], name)
        made = {name: known for name, known in made.items() if name not in clashes}
    elif len(side.steps) == count + 1 and "call" not in side.steps[-1]:
        ((name, options),) = (pair for pair in flow.steps.pop().items() if pair[0] != "id")
        flow.add(name, options, combine=how)
    else:
        flow.add("union", how, **{"from": [main, other]})
    _note_union(flow, made, side.open)


def _note_union(flow: Builder, made: Mapping[str, Known], open: bool) -> None:
    for name in (name for name in dict.fromkeys([*flow.columns, *made]) if name not in flow.helpers):
        ours, theirs = flow.columns.get(name), made.get(name)
        if ours != theirs:
            kinds = {each.kind for each in (ours, theirs) if each}
            kind = kinds.pop() if len(kinds) == 1 else "any"
            flow.columns[name] = Known(kind.replace("range", "float"), sparse=not (ours and theirs))
    flow.open |= open


def _append_in_context(flow: Builder, module: Module, make: Translator) -> None:
    """Rows generated from the last row, after the others: of the flow, or of each call or seed."""
    main, group = flow.mark(), list(filter(None, [flow.per]))
    with flow.branch() as side:
        side.add("number_rows", place := side.temporary("place"))
        side.add("sort", [*group, f"{place} desc"])
        side.add("limit", {"rows": 1, "per": flow.per})
        side.tidy()
        if not _reads_row(module):
            side.add("select", list(flow.helpers))
            side.only(flow.helpers)
        before = list(side.columns)
        make(side, module)
        if module.type != "EtlGE":
            side.drop(*(name for name in before if name not in (*side.written, *flow.helpers)))
        side.tidy()
    flow.add("union", "append", **{"from": [main, side.mark()]})
    if group:
        flow.add("sort", group)
    _note_union(flow, side.columns, side.open)


def source(flow: Builder, name: str, options: Any, made: Mapping[str, Known], open: bool = False) -> None:
    """A source step, crossed with the rows from above if there are any. Its values win."""
    reads_row = name != "rows" and re.search(r"(?<![${])\{[^{}'\"]+\}", str(options))
    if flow.fed and not reads_row:
        flow.drop(*made)
    flow.add(name, options, **({"combine": "cross"} if flow.fed else {}))
    for column, known in made.items():
        flow.set(column, known)
    flow.fed, flow.open = True, flow.open or open


def nothing(flow: Builder, en: str, zh: str) -> None:
    flow.warn(f"{en}, so it yields no rows.", f"{zh}，因此不会生成任何行。")
    source(flow, "rows", [], {}, open=True)


def lines(flow: Builder, module: Module) -> None:
    column, parts = module.column or "text", flow.dynamic(module["Content"])
    match parts:
        case [Cell(name)]:
            options = {"column": flow.text(name or ""), "by": "\r\n", "to_rows": True, "keep_empty": True}
            flow.add("split", {**options, "into": literal(column)})
            flow.set(column)
        case [Setting(name)]:
            source(
                flow,
                "rows",
                {"rows": [f"${{{name}}}"], "into": literal(column)},
                {column: Known(parts=parts)},
            )
        case [] if module.old:
            nothing(flow, "it has no text", "文本为空")
        case _:
            composed = [flow.composed((line,)) for line in (constant(parts) or "").split("\r\n")]
            texts, known = [constant(each) or "" for each, _ in composed], composed[0][1]
            if len(texts) > 1:
                known = Known(start="url" if all(re.match("https?:", text) for text in texts) else "")
            source(
                flow, "rows", {"rows": list(map(literal, texts)), "into": literal(column)}, {column: known}
            )


def _numbers(flow: Builder, module: Module, **defaults: str) -> list[str] | None:
    """Numeric attributes as templates. None if one is no number."""
    found = []
    for name, default in defaults.items():
        parts = flow.dynamic(module[name] or default)
        text = constant(parts)
        found.append(flow.template(parts) if text is None else number(text) or "")
    return found if all(found) else None


def _typed(text: str) -> int | str:
    return int(text) if re.fullmatch(r"-?\d+", text) else text


def numbers(flow: Builder, module: Module) -> None:
    column, found = module.column or "id", _numbers(flow, module, MinValue="1", MaxValue="1", Interval="1")
    if not found or (number(found[2]) and not found[2].isdecimal()):
        nothing(flow, "its bounds or interval are not usable numbers", "其范围或间隔不是有效的数字")
        return
    start, end, step = found[0], found[1], "1" if found[2] == "0" else found[2]
    if skipped := module.old and module.integer("Position"):
        if not (number(start) and number(step)):
            raise Untranslatable(
                "It has a Position and a varying start.", "它同时使用了 Position 和可变的起点。"
            )
        start = str(Decimal(start) + skipped * Decimal(step))
    options = {"start": _typed(start), "end": _typed(end), "step": None if step == "1" else _typed(step)}
    source(flow, "range", {**options, "into": literal(column)}, {column: Known("range")})
    if module["Format"]:
        flow.add("format", {"column": literal(column), "as": dotnet.number_format(module["Format"])})
        flow.set(column)
    if module.old and (times := module.integer("RepeatCount", 1)) > 1:
        flow.add("range", {"end": times, "into": flow.temporary("copy")}, combine="cross")


def moments(flow: Builder, module: Module) -> None:
    column, bounds = module.column or "time", []
    for name, default in (("MinValue", "today-3"), ("MaxValue", "now")):
        parts = flow.dynamic(flow.project.fixed(module[name]))
        if parts and isinstance(parts[0], Cell):
            options = {"column": flow.text(parts[0].column or ""), "pattern": _MOMENT}
            flow.add("regex", {**options, "into": (bound := flow.temporary("bound"))})
            bounds.append(f"{{{bound}}}")
        elif found := re.fullmatch(_MOMENT, (constant(parts) or "").strip()):
            bounds.append(found[1])
        elif name not in module:
            bounds.append(default)
    gap = flow.project.fixed(module["Interval"]) or "1h"
    if gap.strip().startswith("["):
        raise Untranslatable("Its interval comes from a column.", "其间隔来自某一列。")
    seconds = sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d{1,9})([dhms])", gap))
    if len(bounds) < 2 or not seconds:
        nothing(flow, "its bounds or interval cannot be read", "无法识别其范围或间隔")
        return
    spelling = dotnet.date_format(module["Format"] or "yyyy-MM-dd HH:mm:ss:ffff", whole_seconds=True)
    options = {"start": bounds[0], "end": bounds[1], "step": f"{seconds}s", "format": literal(spelling)}
    source(flow, "range", {**options, "into": literal(column)}, {column: TEXT})


def random(flow: Builder, module: Module) -> None:
    column, found = module.column or "id", _numbers(flow, module, MinValue="1", MaxValue="100", Count="100")
    if not found:
        nothing(flow, "its bounds or count are no numbers", "其范围或数量不是数字")
        return
    least, beyond, count = found
    if number(beyond):
        most = str(max(Decimal(beyond) - 1, Decimal(number(least) or "-Inf")))
    else:
        flow.add("template", {"text": beyond, "into": (name := flow.temporary("max"))})
        flow.add("derive", {name: f"cast({name} as signed) - 1"})
        most = f"{{{name}}}"
    options = {"count": _typed(count), "min": _typed(least), "max": _typed(most), "into": literal(column)}
    source(flow, "random", options, {column: Known("int")})


def queue(flow: Builder, module: Module) -> None:
    """Just the first address: the collector that refills the queue becomes a crawl."""
    column, url = module.column or "url", module["StartURL"].strip()
    source(flow, "rows", {"rows": [literal(url)], "into": literal(column)}, {column: Known(parts=(url,))})


def folder(flow: Builder, module: Module) -> None:
    deep = "**/" * (module["SearchOption"] == "AllDirectories")
    pattern = "*" if module["Pattern"] in ("", "*.*") else module["Pattern"]
    path = literal_template(f"{flow.project.path(module['FolderPath']).rstrip('/') or '.'}/{deep}{pattern}")

    def listed(side: Builder) -> None:
        source(side, "list_files", path, dict.fromkeys(("path", "name", "size"), TEXT))
        side.drop("name", "size")
        side.rename("path", module.column or "path")

    crossed(flow, listed)


def crossed(flow: Builder, make: Callable[[Builder], None]) -> None:
    """Rows that are made once, without a look at those from above, and then crossed with them."""
    if not flow.fed:
        make(flow)
        return
    with flow.aside() as side:
        make(side)
    other = side.mark()
    flow.drop(*side.columns)
    flow.add("union", "cross", **{"from": [flow.mark(), other]})
    for name, known in side.columns.items():
        flow.set(
            name, replace(known, parts=tuple(Cell(None) if isinstance(p, Cell) else p for p in known.parts))
        )
    flow.open |= side.open


def memory_table(flow: Builder, module: Module) -> None:
    name, project = module["TableSelector"], flow.project
    written = any(
        each.type == "TableEX" and each["Table"] == name for task in project.tasks for each in task.modules
    )
    if rows := project.tables.get(name):
        columns = dict.fromkeys((column for row in rows for column in row.attributes), TEXT)
        source(flow, "read_file", literal_template(storage.table_file(project, name)), columns)
        if written:
            flow.warn(
                "it reads the rows saved in the project, not later ones.",
                "只读取工程中保存的行，不含之后写入的。",
            )
    elif written and name:
        source(flow, "read_table", literal_template(name), {}, open=True)
    else:
        nothing(flow, f'the project has no table "{name}"', f"工程中没有数据表“{name}”")


def database_table(flow: Builder, module: Module) -> None:
    def read(side: Builder) -> None:
        source(side, *storage.reader(side, module["Table"] or module["TableNames"]), {}, open=True)
        if module.integer("Mount", -1) >= 0:
            side.add("limit", module.integer("Mount"))

    crossed(flow, read)


def data_file(flow: Builder, module: Module) -> None:
    connector = module.part("Connector")
    path = (Cell(module.column),) if module.type == "ReadFileTF" else flow.dynamic(module["FileName"])
    if not path:
        raise Untranslatable("It has no path.", "未指定路径。")
    options = {
        "path": flow.template(flow.composed(path)[0]),
        "format": "tsv" if (constant(path) or "").strip().lower().endswith(".txt") else None,
        "separator": literal(connector["SplitString"].replace("\\t", "\t")) or None,
        "header": None if connector.flag("ContainHeader", True) else 0,
    }
    if module.type == "ReadFileGe":
        source(flow, "read_file", options, {}, open=True)
        return
    before = list(flow.columns)
    source(flow, "read_file", options, {}, open=True)
    flow.drop(*(name for name in before if name not in (*module.new_column.split(), *flow.helpers)))


def file_text(flow: Builder, module: Module) -> None:
    path = flow.dynamic(module["FileName"]) if "FileName" in module else (Cell(module.column),)
    text, encoding = flow.template(flow.composed(path)[0]), storage.encoding(module, "utf-8-sig")
    flow.add("template", {"text": text, "into": (name := flow.temporary("path"))})
    script = f'from pathlib import Path\nPath(value).read_bytes().decode("{encoding}")'
    flow.add("python", {"script": script, "column": name, "into": literal(module.target or "text")})
    flow.set(module.target or "text")
