"""The steps of one flow in the making, and what is known of the rows that leave the last one."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from windrow.flow.escaping import literal, literal_template
from windrow.importers.hawk.project import Module, Project, Task, Untranslatable
from windrow.importers.translation import unique

Step = dict[str, Any]
NO = object()  # false, for an option that is true by default
INPUT = "input"  # the id of the source that a sub-flow's rows take the place of

_AS_TEXT = """\
whole = isinstance(value, float) and value.is_integer()
None if value is None else f"{value:.15g}" if whole else str(value)"""


@dataclass(frozen=True)
class Cell:
    column: str | None  # None once that column has changed or gone


@dataclass(frozen=True)
class Setting:
    name: str


Parts = tuple[str | Cell | Setting, ...]


@dataclass(frozen=True)
class Known:
    """What a column holds."""

    # str, int, float, bool or json; range, which is a whole number here and a float in Hawk; or any.
    kind: str = "str"
    nullable: bool = False  # Hawk may have null in it
    sparse: bool = False  # null stands for a cell that Hawk's row lacks, and reads as ""
    parts: Parts = (Cell(None),)  # how its text was put together
    start: str = ""  # url or path, if it is known to be a complete one


TEXT = Known()
UNKNOWN = Known("json", nullable=True)


def quoted(column: str) -> str:
    """A column's name in SQL."""
    return "`" + literal(column).replace("`", "``") + "`"


class Builder:
    module: Module  # the one being translated

    def __init__(self, project: Project, task: Task) -> None:
        self.project, self.task = project, task
        self.steps: list[Step] = []
        self.columns: dict[str, Known] = {}
        self.open = False  # there may be other columns
        self.fed = False  # rows arrive
        self.callers: tuple[tuple[Task, range], ...] = ()
        # Columns of ours that tell which call or seed a row belongs to. They last, and reach no sink.
        self.helpers: tuple[str, ...] = ()
        self.per: str | None = None  # the helper for which the current module starts again
        self.sinks: dict[str, tuple[int, str]] = {}  # by target: the depth of the call, and the step's id
        self.written: frozenset[str] = frozenset()  # the columns that got new values
        self._temporary: list[str] = []
        self._from: str | None = None

    def fork(self) -> "Builder":
        """A copy to try a translation on."""
        other = copy.copy(self)
        other.steps, other.columns = [dict(step) for step in self.steps], dict(self.columns)
        other.sinks, other._temporary = dict(self.sinks), list(self._temporary)
        return other

    def adopt(self, other: "Builder", *, rows: bool = True) -> None:
        """Take over a fork's steps and, unless they are disabled, what it knows of the rows."""
        if rows:
            vars(self).update(vars(other))
        self.steps, self._from = other.steps, other._from

    def callee(self, task: Task, span: range, *, fed: bool) -> "Builder":
        other = Builder(self.project, task)
        other.callers, other.sinks = (*self.callers, (task, span)), dict(self.sinks)
        if fed:
            other.fed, other.open, other.helpers = True, self.open, self.helpers
            other.columns = dict(self.columns)
        return other

    # Steps

    def add(self, name: str, options: Any, **wiring: Any) -> None:
        """Options that are None or False are left out."""
        if isinstance(options, dict) and name not in ("rename", "derive"):
            options = {
                key: False if value is NO else value
                for key, value in options.items()
                if value is not None and value is not False
            }
        if self._from and self._from != (self.steps[-1].get("id") if self.steps else INPUT):
            wiring.setdefault("from", self._from)
        self.steps.append({name: options, **wiring})
        self._from = None

    def mark(self) -> str:
        """The id under which the present rows can be read later."""
        if self._from or not self.steps:
            return self._from or INPUT
        taken = [step["id"] for step in self.steps if "id" in step]
        name = f"{next(iter(self.steps[-1]))}_at_{self.module.index + 1}"
        return str(self.steps[-1].setdefault("id", unique(name, taken)))

    @contextmanager
    def branch(self) -> Iterator["Builder"]:
        """Steps that get the present rows, which then go on as they were."""
        start = self.mark()
        side = self.fork()
        side._temporary, side.written = [], frozenset()
        yield side
        self.steps, self.sinks, self._from = list(side.steps), side.sinks, start

    @contextmanager
    def aside(self) -> Iterator["Builder"]:
        """Steps that begin with a source of their own. A step that reads both must follow."""
        with self.branch() as side:
            side.columns, side.open, side.fed, side.helpers, side._from = {}, False, False, (), None
            yield side
            side.tidy()

    def close(self) -> None:
        if self._from:  # a flow's rows are those of its last step
            self.add("select", "*")

    def warn(self, en: str, zh: str) -> None:
        if self.module.enabled:
            self.project.warn(
                f"{self.place()} ({self.module.type}): {en}", f"{self.place()}（{self.module.type}）：{zh}"
            )

    def place(self) -> str:
        return f"{self.task.name} #{self.module.index + 1}"

    # Columns

    def has(self, column: str) -> bool:
        return column in self.columns or (self.open and bool(re.fullmatch("[^{}]+", column)))

    def known(self, column: str) -> Known:
        return self.columns.get(column, UNKNOWN if self.open else TEXT)

    def set(self, column: str, known: Known = TEXT) -> None:
        if not column:
            raise Untranslatable("It names no column.", "未指定列。")
        self.columns[column] = known
        self.written |= {column}
        self._forget({column})

    def _forget(self, gone: Iterable[str]) -> None:
        stale = {Cell(name) for name in gone}
        for name, known in self.columns.items():
            if not stale.isdisjoint(known.parts):
                parts = tuple(Cell(None) if part in stale else part for part in known.parts)
                self.columns[name] = replace(known, parts=parts)

    def only(self, names: Iterable[str]) -> None:
        """Note that a step has left just these columns."""
        before, self.columns = self.columns, {name: self.known(name) for name in names}
        self.open = False
        self._forget(before.keys() - self.columns.keys())

    def drop(self, *names: str) -> None:
        """Remove those of the columns that are there."""
        doomed = [name for name in dict.fromkeys(names) if self.has(name)]
        unsure = any(name not in self.columns or self.columns[name] == UNKNOWN for name in doomed)
        if not doomed:
            return
        listed: Any = [literal(name) for name in doomed]
        last = self.steps[-1] if self.steps and not self._from else {}
        if self.module.enabled and not unsure and list(last) == ["drop"] and isinstance(last["drop"], list):
            last["drop"] = [*last["drop"], *listed]
        else:
            self.add("drop", {"columns": listed, "optional": True} if unsure else listed)
        self.columns = {name: known for name, known in self.columns.items() if name not in doomed}
        self._forget(doomed)

    def rename(self, old: str, new: str) -> None:
        if old != new:
            known = self.known(old)
            self.drop(new)
            self.add("rename", {old: literal(new)})
            self.columns.pop(old, None)
            self.set(new, known)
            self._forget({old})

    def temporary(self, name: str, known: Known = TEXT) -> str:
        """The name for a column that lasts to the end of the module."""
        name = unique("_" + re.sub(r"\W", "_", name), self.columns)
        self.set(name, known)
        self.discard(name)
        return name

    def discard(self, column: str) -> None:
        self._temporary.append(column)

    def tidy(self) -> None:
        self.drop(*(name for name in self._temporary if name in self.columns))
        self._temporary = []

    def blank(self, column: str) -> None:
        self.add("template", {"text": "", "into": literal(column)})
        self.set(column, Known(parts=()))

    def read(self, column: str) -> str:
        """A column that is there: Hawk reads a missing one as empty."""
        if self.has(column):
            return literal(column)
        self.warn(
            f'there is no column "{column}", so it reads as empty.', f"没有列“{column}”，按空文本读取。"
        )
        self.blank(name := self.temporary("empty"))
        return name

    def text(self, column: str) -> str:
        """A column with this one's values as .NET spells them: True, and 3 for 3.0."""
        known = self.known(column)
        if known.kind not in ("bool", "float", "any"):
            return self.read(column)
        name = self.temporary(column, replace(known, kind="str"))
        script = "str(value)" if known.kind == "bool" else _AS_TEXT
        self.add("python", {"script": script, "column": literal(column), "into": name})
        return name

    def prefer(self, first: str, column: str) -> None:
        """Give `column` the values of `first`, except where those are null."""
        formula = {column: f"coalesce({quoted(first)}, {quoted(column)})"}
        last = self.steps[-1] if self.steps and not self._from else {}
        if self.module.enabled and list(last) == ["derive"] and column not in last["derive"]:
            last["derive"] = last["derive"] | formula
        else:
            self.add("derive", formula)
        self.set(column, Known(nullable=self.known(column).nullable, sparse=self.known(column).sparse))

    @contextmanager
    def cell(self, target: str, result: Known = TEXT) -> Iterator[str]:
        """Yields the name to write a cell transformer's result to. In Hawk, a null writes nothing."""
        module, source = self.module, self.known(self.module.column)
        in_place = target == module.column
        clears = in_place and module.old and not module.new_column
        if target in self.columns and (
            (result.nullable and not clears) or (source.nullable and not in_place)
        ):
            yield (name := self.temporary("result"))
            self.prefer(name, target)
        else:
            yield literal(target)
            null = source.nullable or result.nullable
            sparse = source.sparse or (null and not in_place)
            self.set(target, replace(result, nullable=null and in_place, sparse=sparse))

    def carried(self, made: Mapping[str, Known], *, open: bool = False) -> list[str] | None:
        """For a module that makes fresh rows: the columns that they keep, or None for all."""
        names = self.module.new_column.split()
        everything = names == ["*"] and not self.module.old
        if not everything:
            for name in (name for name in names if not self.has(name)):
                self.blank(name)
            self.only([*names, *self.helpers])
        keep = None if everything else [literal(name) for name in self.columns]
        for name in (name for name in made if name not in self.columns):
            self.set(name, made[name])
        self.open |= open
        return keep

    # Values

    def dynamic(self, value: str) -> Parts:
        """An attribute that may be a [column] or a {setting} as a whole."""
        name = value.strip()[1:-1]
        if name and value.strip() == f"[{name}]":
            return (Cell(name),) if self.has(name) else ()
        if value.strip() == f"{{{name}}}" and name in self.project.settings:
            return (Setting(name),)
        return (value,) if value else ()

    def template(self, parts: Parts) -> str:
        text = ""
        for part in parts:
            if isinstance(part, str):
                text += literal_template(part)
                continue
            if isinstance(part, Cell) and re.search("[{}]", part.column or ""):
                raise Untranslatable(
                    f'Rename the column "{part.column}" first.', f"请先给列“{part.column}”改名。"
                )
            if text.endswith("$"):  # it would turn what follows into a parameter
                self.add("template", {"text": "$", "into": (dollar := self.temporary("dollar"))})
                text = f"{text[:-1]}{{{dollar}}}"
            text += (
                f"${{{part.name}}}" if isinstance(part, Setting) else f"{{{self.text(part.column or '')}}}"
            )
        return text

    def composed(self, parts: Parts) -> tuple[Parts, Known]:
        """The parts with a Windows path made portable, and what is known of the text that they make."""
        first = parts[0] if parts else ""
        start = self.known(first.column or "").start if isinstance(first, Cell) else ""
        if isinstance(first, str) and self.project.is_path(first):
            parts, start = (self.project.path(first), *parts[1:]), "path"
        if start == "path":
            parts = tuple(part.replace("\\", "/") if isinstance(part, str) else part for part in parts)
        whole = parts
        if isinstance(first, Cell) and (begun := self.known(first.column or "").parts)[:1] != (Cell(None),):
            whole = (*begun, *parts[1:])
        return parts, Known(parts=whole, start=start)


def constant(parts: Parts) -> str | None:
    """The text, if it is the same for every row and every run."""
    return "".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else None
