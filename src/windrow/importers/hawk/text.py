"""The modules that work on a cell's text."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.hawk import dotnet
from windrow.importers.hawk.builder import TEXT, Builder, Cell, Known, Parts, Setting, constant
from windrow.importers.hawk.project import Module, Untranslatable
from windrow.tables.values.patterns import compiled

_NUMBER = r"(-?\d+)(\.\d+)?"
_PLACEHOLDER = r"\{\{|\}\}|\{\d+ *(?:, *-?\d+ *)?(?::[^{}]*)?\}"
_EMBEDDED = r"""\[[^\s,"'!?\[\]]{1,10}\]|\{[^\s,"'!?{}]{1,10}\}"""
_FORM_ENCODED = """\
import re
from urllib.parse import quote_plus
text = quote_plus(value or "", safe="!*()").replace("~", "%7e")
value and re.sub("%..", lambda escape: escape[0].lower(), text)"""


def _apply(flow: Builder, *steps: tuple[str, dict[str, Any]], result: Known = TEXT) -> None:
    """Steps that take `column` and `into`, one after another on the module's cell."""
    source = flow.text(flow.module.column)
    with flow.cell(flow.module.target, result) as into:
        for name, options in steps:
            flow.add(name, {"column": source, **options, "into": None if into == source else into})
            source = into


def _compose(flow: Builder, parts: Parts, target: str) -> None:
    parts, result = flow.composed(parts)
    text, column = flow.template(parts), flow.module.column
    requires = literal(column) if column in flow.columns and flow.columns[column].nullable else None
    with flow.cell(target, result) as into:
        flow.add("template", {"text": text, "into": into, "requires": requires})


def merge(flow: Builder, module: Module) -> None:
    text = module["Format"]
    if (
        text.strip().startswith("{")
        and len(whole := flow.dynamic(text)) == 1
        and isinstance(whole[0], Setting)
    ):
        text = flow.project.fixed(text) if "{" in flow.project.fixed(text) else text
    parts: list[str | Cell | Setting] = []
    tokens = _PLACEHOLDER if module.old else f"{_PLACEHOLDER}|{_EMBEDDED}"
    pieces = [text] if re.fullmatch(r"\s*\[[^\[\]]+\]\s*", text) else re.split(f"({tokens})", text or "{0}")
    for piece in filter(None, pieces):
        if piece in ("{{", "}}"):
            parts.append(piece[0])
        elif re.fullmatch(_PLACEHOLDER, piece):
            parts += _argument(flow, module, piece)
        elif (len(pieces) == 1 or re.fullmatch(tokens, piece)) and flow.dynamic(piece) != (piece,):
            parts += flow.dynamic(piece) or [Cell(flow.read(piece.strip()[1:-1]))]
        elif "{" in piece or "}" in piece:
            raise Untranslatable(
                f'Its format has a stray brace or an unknown setting: "{piece}".',
                f"格式中有多余的花括号或未知的配置：“{piece}”。",
            )
        else:
            parts.append(piece)
    _compose(flow, tuple(parts), module.target)


def _argument(flow: Builder, module: Module, placeholder: str) -> Parts:
    names = [module.column, *module["MergeWith"].split()]
    place, _, spelling = placeholder[1:-1].partition(":")
    index, _, width = place.partition(",")
    if int(index) >= len(names):
        raise Untranslatable(
            f"Its format has no column for {placeholder}.", f"格式中的 {placeholder} 没有对应的列。"
        )
    name = names[int(index)]
    if not flow.has(name) and int(index) and not module.old:
        return (name,)
    name = name if flow.has(name) else flow.read(name)
    if spelling and flow.known(name).kind in ("int", "float", "range"):  # .NET ignores it on text
        options = {"column": literal(name), "as": dotnet.number_format(spelling)}
        flow.add("format", {**options, "into": (name := flow.temporary(name))})
    if width:
        script = (
            f'str("" if value is None else value).{"l" if int(width) < 0 else "r"}just({abs(int(width))})'
        )
        flow.add(
            "python", {"script": script, "column": flow.text(name), "into": (name := flow.temporary(name))}
        )
    return (Cell(name),)


def add_column(flow: Builder, module: Module) -> None:
    target = module.target if "NewColumn" in module else "NewColumn"
    _compose(flow, flow.dynamic(module["NewValue"]), target or "NewColumn")


def _pick(flow: Builder, step: str, options: dict[str, Any], list_column: str | None = None) -> None:
    """Hawk's way of choosing among pieces, for a step that has `nth` and `to_rows`."""
    module = flow.module
    if module.shape == "List":
        source, into = flow.text(module.column), list_column or module.column
        keep = flow.carried({into: TEXT})
        flow.add(step, {"column": source, **options, "to_rows": True, "into": literal(into), "keep": keep})
        flow.set(into)
        return
    if not flow.has(module.column):
        flow.warn(
            f'there is no column "{module.column}", so it does nothing.',
            f"没有列“{module.column}”，因此不起作用。",
        )
        return
    indexes = (flow.project.fixed(module["Index"]) or "0").split() or ["0"]
    if not all(re.fullmatch(r"-?\d{1,9}", index) for index in indexes):
        raise Untranslatable(
            f'The index "{module["Index"]}" is no number.', f"索引“{module['Index']}”不是数字。"
        )
    names = [module.target] if module.old else module.new_column.split() or [module.column]
    places = {}
    for name, index in zip(names, map(int, indexes), strict=False):
        place = index + 1 if index >= 0 else index
        if index < 0 and module.old and step == "regex":
            place = 10**9  # there, a negative index finds nothing
        places[name] = -place if module.flag("FromBack") else place
    options = {**options, "otherwise": None if module.old else ""}
    if len(places) == 1:
        ((module.target, place),) = places.items()
        nth = None if place == 1 and step == "regex" else place
        _apply(flow, (step, {**options, "nth": nth}), result=Known(nullable=module.old))
        return
    nullable, outputs = flow.known(module.column).nullable, [literal(name) for name in places]
    flow.add(
        step, {"column": flow.text(module.column), **options, "nth": list(places.values()), "into": outputs}
    )
    for name in places:
        flow.set(name, Known(nullable=nullable and name == module.column, sparse=name != module.column))


def split(flow: Builder, module: Module) -> None:
    old = "SplitNull" in module or module.old
    separators = [piece.replace("\\\\", "\\") for piece in module["SplitChar"].split(" ") if piece]
    separators += [" "] * (module.flag("SplitPause") or not separators)
    separators += ["\n"] * (old and module.flag("SplitNull", True))
    if module.flag("ShouldSplitChars"):
        _pick(flow, "split", {"by": ""})
    else:
        _pick(flow, "split", {"by": list(map(literal, separators)), "trim": True, "skip_empty": old})


def match(flow: Builder, module: Module) -> None:
    default = _NUMBER if module.type == "NumberTF" and "Script" not in module else "(?s)^.*"
    text = module["Script"] or default
    pattern = r"-?\d+(?:\.\d+)?" if text == _NUMBER else dotnet.pattern(text)
    options = {"pattern": literal(pattern), "group": "0" if compiled(pattern).groups else None}
    _pick(flow, "regex", options, "regex" if module.old else None)


def split_by_pattern(flow: Builder, module: Module) -> None:
    pattern = dotnet.pattern(module["Script"])
    if not compiled(pattern).groups:
        _pick(flow, "split", {"by": literal(pattern), "regex": True})
        return
    # What the groups capture counts among the pieces.
    script = (
        f'import regex\nvalue and "\\0".join(p for p in regex.split({pattern!r}, value) if p is not None)'
    )
    options = {"script": literal(script), "column": flow.text(module.column)}
    flow.add("python", {**options, "into": (joined := flow.temporary("pieces"))})
    before = len(flow.steps)
    _pick(flow, "split", {"by": "\0"})
    for step in (step["split"] for step in flow.steps[before:] if "split" in step):
        step["into"], step["column"] = step.get("into", step["column"]), joined


def substitute(flow: Builder, module: Module) -> None:
    pattern, parts = dotnet.pattern(module["Script"]) or "(?:)", flow.dynamic(module["ReplaceText"])
    if parts and not isinstance(parts[0], str):
        if isinstance(parts[0], Cell):
            text = f"str(row[{flow.text(parts[0].column or '')!r}] or '')"
        else:
            text = f'"${{{parts[0].name}}}"'
        script = f"import regex\nvalue and regex.sub({literal(repr(pattern))}, lambda _: {text}, value)"
        _apply(flow, ("python", {"script": script}))
        return
    text = literal(dotnet.replacement(constant(parts) or "", pattern))
    _apply(flow, ("replace", {"find": literal(pattern), "with": text, "regex": True}))


def trim(flow: Builder, module: Module) -> None:
    steps: list[tuple[str, dict[str, Any]]] = [("trim", {})]
    removed = [" "] * module.flag("ReplaceBlank")
    if module.flag("ReplaceInnerBlank", True):
        steps.append(("replace", {"find": "\t", "with": " "}))
        removed.append("\r\n")
    if removed:
        steps.append(("replace", {"find": removed}))
    known = flow.known(module.column)
    # A path stays the path that it was, so that a later module can still tell its folders.
    _apply(flow, *steps, result=replace(known, nullable=False) if known.start == "path" else TEXT)


def between(flow: Builder, module: Module) -> None:
    start, end = module["Former"], module["End"]
    if not (start and end):
        _compose(flow, (Cell(module.column),), module.target)
    elif module.flag("HaveStartEnd") and end in start:
        pattern = (
            re.escape(start[: start.index(end) + len(end)]) + f"(?={re.escape(start.partition(end)[2])})"
        )
        _apply(flow, ("regex", {"pattern": literal(pattern), "otherwise": ""}))
    else:
        options = {"start": literal(start), "end": literal(end), "include": module.flag("HaveStartEnd")}
        _apply(flow, ("between", {**options, "otherwise": ""}))


def escaping(kind: str) -> Callable[[Builder, Module], None]:
    def translate(flow: Builder, module: Module) -> None:
        if module["ConvertType"] != "Encode":
            _apply(flow, ("unescape", {"as": kind}))
        elif kind == "html":
            _apply(flow, ("escape", {"as": kind}))
        else:
            _apply(flow, ("python", {"script": _FORM_ENCODED}))

    return translate


def spell_date(flow: Builder, module: Module) -> None:
    with flow.cell(module.target) as into:
        spelling = literal(dotnet.date_format(module["Format"] or "yyyy-MM-dd"))
        flow.add("format", {"column": flow.read(module.column), "as": spelling, "into": into})


def file_exists(flow: Builder, module: Module) -> None:
    _apply(flow, ("python", {"script": "import os\nNone if value is None else str(os.path.isfile(value))"}))
