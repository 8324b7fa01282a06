"""The modules that run another flow. The callee is translated for the rows that this call gives it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from windrow.flow.escaping import literal
from windrow.importers.hawk.builder import Builder, Cell, Known, Step
from windrow.importers.hawk.generators import crossed
from windrow.importers.hawk.project import Module, Project, Task, Untranslatable
from windrow.importers.translation import unique

MAX_DEPTH = 20
_PRESENT = "{{name: cell for name, cell in ({packed} or {{}}).items() if {test}}}"

# Translates a span of the builder's task. The flag says whether each call resets the modules' state.
Run = Callable[[Builder, range, bool], None]
# Says whether a module makes several rows of one.
Multiplies = Callable[[Project, Module], bool]


@dataclass
class Callee:
    """What a `call` step holds until the flows get their files."""

    task: Task
    span: range
    steps: list[Step]
    fed: bool


class Calls:
    def __init__(self, run: Run, multiplies: Multiplies) -> None:
        self.run, self.multiplies = run, multiplies

    def generate(self, flow: Builder, module: Module) -> None:
        if module.old or not flow.fed:
            crossed(flow, lambda side: self._call(side, resets=True))
            return
        trial = flow.fork()
        self._call(trial, resets=True)
        lost = [name for name in flow.columns if name not in trial.columns]
        if lost or (flow.open and not _keeps_rows(trial, self.multiplies)):
            self._call_and_restore(flow, None if flow.open else lost, wins=False)
        else:
            flow.adopt(trial)

    def transform(self, flow: Builder, module: Module) -> None:
        if module.flag("IsCycle") and module.shape == "List":
            raise Untranslatable(
                "It feeds its result back in. For pages, use fetch with next or paging.",
                "它把结果再次作为输入。如需翻页，请使用 fetch 的 next 或 paging。",
            )
        carried = module.new_column.split()
        if module.shape != "List":
            self._first_row(flow)
        elif not carried:
            self._call(flow, resets=True)
        else:
            everything = carried == ["*"]
            for name in (name for name in carried if not everything and not flow.has(name)):
                flow.blank(name)
            names = [name for name in flow.columns if name not in flow.helpers] if everything else carried
            self._call_and_restore(flow, None if everything and flow.open else names, wins=True)

    def execute(self, flow: Builder, module: Module) -> None:
        task, span = _called(flow)
        shared = not (module.old or module["MappingSet"].strip() or module.flag("AddTask"))
        if shared and any(each.enabled for each in flow.task.modules[module.index + 1 :]):
            trial = flow.fork()
            self._call(trial, resets=False)
            if _keeps_rows(trial, self.multiplies):  # Hawk gives the callee the row itself, so its edits last
                flow.adopt(trial)
                return
            flow.warn(
                f"what {task.name} does to a row no longer shows here.",
                f"“{task.name}”对行的修改不再影响本流程。",
            )
        with flow.branch() as side:
            if module.old and module.new_column:
                names = [name for name in (module.column, *module.new_column.split()) if side.has(name)]
                side.only([*names, *side.helpers])
                side.add("select", [literal(name) for name in side.columns] or "*")
            side.drop(*side.helpers)
            side.helpers = ()
            self._call(side, resets=False, span=span)

    def retry(self, flow: Builder, module: Module) -> None:
        """Rows of an error table go through their flow again, from the module where they failed."""
        tables = [
            each["TableSelector"] for each in flow.task.modules[: module.index] if each.type == "TableGE"
        ]
        rows = [row for name in tables for row in flow.project.tables.get(name, ())]
        places = dict.fromkeys((row["__SysETL"], row["__SysObjectID"]) for row in rows)
        if not places or not flow.has("__SysObjectID"):
            raise Untranslatable(
                "The project holds no error table for it. Use windrow retry for failed rows.",
                "工程中没有它所需的错误表。重试失败的行请使用 windrow retry。",
            )
        ends = []
        for name, failed in places:
            task = flow.project.task(name)
            start = next((each.index for each in task.modules if each["ObjectID"] == failed), None)
            if start is None:
                raise Untranslatable(f'"{name}" has no module "{failed}".', f"“{name}”中没有模块“{failed}”。")
            with flow.branch() as side:
                for column, value in (("__SysETL", name), ("__SysObjectID", failed)):
                    side.add("filter", {"column": column, "matches": literal(f"^{re.escape(value)}$")})
                quiet = task if module.flag("InnerExecute") else _without_executors(task)
                self._call(side, resets=True, task=quiet, span=range(start, len(task.modules)))
                ends.append(side.mark())
        name, options = ("union", "append") if len(ends) > 1 else ("select", "*")
        flow.add(name, options, **{"from": ends})
        flow.columns, flow.open = side.columns, side.open or len(ends) > 1

    def _call(self, flow: Builder, resets: bool, task: Task | None = None, span: range | None = None) -> None:
        if task is None or span is None:
            task, span = _called(flow)
        if (task, span) in flow.callers or len(flow.callers) >= MAX_DEPTH:
            raise Untranslatable(f'"{task.name}" calls itself.', f"“{task.name}”调用了它自己。")
        for pair in flow.module["MappingSet"].split() if flow.fed else ():
            old, _, new = pair.partition(":")
            if new and ":" not in new and flow.has(old):
                flow.rename(old, new)
        callee = flow.callee(task, span, fed=flow.fed)
        self.run(callee, span, resets)
        flow.written |= callee.written
        if callee.steps:
            flow.add(
                "call",
                {"flow": Callee(task, span, callee.steps, flow.fed), "as": None if flow.fed else "source"},
            )
        elif not flow.fed:
            flow.add("rows", [])
        flow.columns, flow.open, flow.sinks, flow.fed = callee.columns, callee.open, callee.sinks, True

    def _numbered(self, flow: Builder) -> str:
        """Gives each row a number that the rows made from it keep."""
        key = unique("_row", flow.columns)
        flow.add("number_rows", key)
        flow.set(key, Known("int"))
        flow.helpers += (key,)
        return key

    def _call_and_restore(self, flow: Builder, names: list[str] | None, wins: bool) -> None:
        """The callee's rows, each with these columns (None: all) of the row that it came from."""
        key = self._numbered(flow)
        with flow.branch() as parent:
            pass
        self._call(flow, resets=True)
        _attach(flow, parent, key, names, wins)

    def _first_row(self, flow: Builder) -> None:
        key = self._numbered(flow)
        if not flow.module.old:
            self._call(flow, resets=False)
            flow.add("limit", {"rows": 1, "per": key})
            flow.helpers = flow.helpers[:-1]
            flow.drop(key)
            return
        with flow.branch() as child:
            self._call(child, resets=False)
            child.add("limit", {"rows": 1, "per": key})
            child.mark()
        changed = None if child.open else [name for name in child.columns if name in child.written]
        _attach(flow, child, key, changed, wins=True)


def _attach(flow: Builder, other: Builder, key: str, names: list[str] | None, wins: bool) -> None:
    """Adds columns from the row of `other` that has the same key, and drops the key."""
    main, second = flow.mark(), other.mark()
    sides = {"from": [main, second]}
    if names is None or flow.open:  # which names clash shows only at run time
        packed = flow.temporary("other")
        script = "row" if names is None else literal(f"{{name: row[name] for name in {names!r}}}")
        flow.add("python", {"script": script, "into": packed, "keep": [key]}, **{"from": second})
        flow.add("lookup", {"on": key}, **{"from": [main, flow.mark()]})
        test = "cell is not None" if wins else "row.get(name) is None"
        flow.add("python", _PRESENT.format(packed=packed, test=test))
        flow.open |= names is None and other.open
        names, clashes = [name for name in names or other.columns if name not in flow.helpers], {}
    else:
        clashes = {name: flow.temporary(name) for name in names if name in flow.columns}
        if clashes:
            flow.add("rename", clashes, **{"from": second})
            sides = {"from": [main, flow.mark()]}
        if names:
            flow.add("lookup", {"on": key, "columns": [literal(clashes.get(n, n)) for n in names]}, **sides)
    for name in names:
        if name in clashes:
            flow.prefer(clashes[name], name)
        else:
            known = other.known(name)
            flow.set(
                name,
                replace(known, parts=tuple(Cell(None) if isinstance(p, Cell) else p for p in known.parts)),
            )
    flow.helpers = flow.helpers[:-1]
    flow.discard(key)


def _called(flow: Builder) -> tuple[Task, range]:
    task = flow.project.task(flow.project.fixed(flow.module["ETLSelector"]))
    everything, text = range(len(task.modules)), flow.module["ETLRange"].strip()
    if not text:
        return task, everything
    if found := re.fullmatch(r"(-?\d+)\s*:\s*(-?\d+)", text):
        return task, everything[int(found[1]) : int(found[2])]
    raise Untranslatable(
        f'The range "{text}" is not of the form 1:300.', f"范围“{text}”不是 1:300 这种形式。"
    )


def _keeps_rows(flow: Builder, multiplies: Multiplies) -> bool:
    """Whether the module's callee passes on each row that it is given, just once."""
    task, span = _called(flow)
    modules = [task.modules[index] for index in span if task.modules[index].enabled]
    return not any(multiplies(flow.project, each) or each.type.endswith(("FT", "GE")) for each in modules)


def _without_executors(task: Task) -> Task:
    modules = [Module(each.element, each.index, each.old) for each in task.modules]
    for each in modules:
        each.enabled &= not (each.type.endswith("EX") or each.type == "WriteFileTextTF")
    return Task(task.name, task.record, modules)
