"""The modules that run a script or read JSON."""

from windrow.flow.escaping import literal
from windrow.importers.hawk.builder import UNKNOWN, Builder, Known
from windrow.importers.hawk.project import Module, Untranslatable
from windrow.importers.hawk.python2 import Script


def python(flow: Builder, module: Module) -> None:
    given = {name: known for name, known in flow.columns.items() if name.isidentifier()}
    given["value"] = flow.known(module.column)
    kinds = {
        name: "any" if known.kind == "json" or known.nullable else known.kind.replace("range", "float")
        for name, known in given.items()
    }
    script = Script(module["Script"] or "value", kinds)
    lines = [*script.helpers.values(), *_opening(flow, module, script, given)]
    remembered = [name for name in script.remembered() if name not in given and name != "data"]
    lines += [f'if "{name}" in state:\n    {name} = state["{name}"]' for name in remembered]
    lines.append(script.body)
    if remembered:  # Hawk's variables last from row to row
        lines.append(f"state.update((name, globals()[name]) for name in {remembered!r} if name in globals())")
    column = literal(module.column) if flow.has(module.column) else None
    if module.shape != "NoTransform":
        _merge_result(flow, lines, script.result, column)
        return
    target = module.target or "value"
    text = literal("\n".join(filter(None, [*lines, script.result])))
    flow.add(
        "python", {"script": text, "column": column, "into": None if target == column else literal(target)}
    )
    flow.set(target, Known(script.kind, nullable=script.kind == "any"))


def _opening(flow: Builder, module: Module, script: Script, given: dict[str, Known]) -> list[str]:
    """The lines that give a script the variables that Hawk would."""
    lines = []
    if folders := [
        flow.project.path(line.strip()) for line in module["LibraryPath"].splitlines() if line.strip()
    ]:
        lines.append(f"import sys\nsys.path += [folder for folder in {folders!r} if folder not in sys.path]")
    for name in script.needs():
        if name not in ("value", "data") and not flow.has(name) and "*" not in script.bound:
            raise Untranslatable(
                f'The script reads "{name}", which is no column.', f"脚本读取的“{name}”不是列。"
            )
        if name in ("row", "state"):
            raise Untranslatable(f'Rename the column "{name}" first.', f"请先给列“{name}”改名。")
    if "value" in script.reads and not flow.has(module.column):
        lines.append('value = ""')
    if "data" in script.reads:
        lines.append("data = dict(row)")
        counted = (name for name, known in flow.columns.items() if known.kind == "range")
        lines += [f"data[{name!r}] = float(data[{name!r}])" for name in counted if name in module["Script"]]
    for name in (name for name in script.reads if name in given and name != "data"):
        if given[name].kind == "range" and not script.only_as_integer(name):
            lines.append(f"{name} = float({name})")
        elif given[name].sparse and given[name].kind == "str":
            lines.append(f'{name} = {name} or ""')
    return lines


def _merge_result(flow: Builder, lines: list[str], result: str, column: str | None) -> None:
    """A script whose result is a dict for its row, or a list of dicts for fresh rows."""
    keep = None
    if flow.module.shape == "One":
        result = f"({result}) or {{}}"
        flow.open = True
        for name in flow.columns:
            flow.set(name, Known(flow.columns[name].kind, nullable=flow.columns[name].nullable))
    else:
        keep = flow.carried({}, open=True)
        if keep != []:  # the carried columns beat the result's
            lines = [*lines, f"result_ = {result}"]
            taken = "row" if keep is None else repr(keep)
            result = f"[{{k: v for k, v in item.items() if k not in {taken}}} for item in result_ or ()]"
    script = literal("\n".join(filter(None, [*lines, result])))
    flow.add("python", {"script": script, "column": column, "to_rows": True, "keep": keep})


def json(flow: Builder, module: Module) -> None:
    source = flow.read(module.column)
    into = literal(module.target) if module.shape == "NoTransform" else flow.temporary("json")
    flow.add("json", {"column": source, "into": None if into == source else into})
    if module.shape == "NoTransform":
        flow.set(module.target, Known(UNKNOWN.kind))
    else:
        _merge_result(flow, [], "value", into)
