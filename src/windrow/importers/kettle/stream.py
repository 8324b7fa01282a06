"""The flow that is being written, and the rows at one point of it."""

import builtins
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from windrow.errors import did_you_mean
from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql
from windrow.importers.kettle.settings import refuse
from windrow.importers.translation import step_id, unique

# Steps that can fail a row, which in Kettle ends the run unless an error hop takes it.
FALLIBLE = {"derive", "fail", "fetch", "filter", "javascript", "json", "lookup_table", "mask", "python"}
FALLIBLE |= {"read_cells", "read_file", "route", "run_flow", "run_sql", "write_file", "write_table", "xml"}
FALLIBLE |= {"json_rows", "move_files", "regex", "replace", "response_headers", "send_mail"}


class Link(NamedTuple):
    entry: "Entry"
    output: str = ""


@dataclass(eq=False)
class Entry:
    """One step of the flow. A Kettle step becomes one or several."""

    kind: str
    options: Any
    inputs: list[Link]
    owner: str  # the Kettle step's name
    given: "Stream | None" = None
    after: list["Entry"] = field(default_factory=list)
    named: bool = False  # whether it bears the Kettle step's name, and no number
    note: str = ""
    tolerant: bool = False  # its failed rows are set aside, and do not end the run

    @property
    def adds_rows(self) -> bool:
        if self.kind == "write_file":
            return bool(self.options.get("append"))
        if self.kind == "run_sql":
            return self.options.get("when") not in ("start", "end")
        return self.kind in ("move_files", "send_mail") or (
            self.kind == "write_table" and self.options.get("mode") != "replace"
        )

    @property
    def is_idle(self) -> bool:
        return self.kind == "rename" and self.options == {"columns": {}, "ignore_case": True}


class Script:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.owner = ""
        self.temporaries = 0

    def start(self, kind: str, options: Any, fields: Iterable[Field] = ()) -> "Stream":
        """Rows from a source."""
        self.entries.append(Entry(kind, options, [], self.owner))
        return Stream(self, Link(self.entries[-1]), [replace(each, origin=self.owner) for each in fields])

    def blank(self, count: int | str = 1) -> "Stream":
        """Rows without fields. A flow's rows need a column, so they get one until they have others."""
        name = self.temporary("row")
        source = ("rows", [{name: 1}]) if count == 1 else ("range", {"end": count, "step": 1, "into": name})
        stream = self.start(*source)
        stream.spare.append(name)
        return stream

    def nothing(self) -> "Stream":
        """For naming the fields of a source that is yet to be added."""
        return Stream(self, Link(Entry("", None, [], self.owner)), [])

    def temporary(self, hint: str) -> str:
        self.temporaries += 1
        return f"_{hint}{self.temporaries}"

    def steps(self) -> list[dict[str, Any]]:
        def real(link: Link) -> Link:
            return real(link.entry.inputs[0]) if link.entry.is_idle else link

        for entry in (each for each in self.entries if each.is_idle and each.named):
            real(Link(entry)).entry.named = True
        entries = [entry for entry in self.entries if not entry.is_idle]
        read = {real(link) for entry in entries for link in entry.inputs}
        unread = [each for each in entries[:-1] if not each.inputs and Link(each) not in read]
        entries += [Entry("union", "append", [Link(each)], each.owner) for each in unread]
        ids: dict[Entry, str] = {}
        for entry in sorted(entries, key=lambda each: not each.named):
            name = step_id(entry.owner) + ("" if entry.named else f" ({entry.kind})")
            ids[entry] = name if name not in ids.values() else unique(name, list(ids.values()))
        steps = []
        for above, entry in zip([None, *entries], entries, strict=False):
            inputs = [real(link) for link in entry.inputs]
            step: dict[str, Any] = {"id": ids[entry]}
            if inputs and inputs != [(above, "")]:
                named = [ids[link.entry] + (link.output and f".{link.output}") for link in inputs]
                step["from"] = named[0] if len(named) == 1 else named
            if entry.after:
                step["after"] = list(dict.fromkeys(ids[real(Link(each)).entry] for each in entry.after))
            # Kettle writes each row as it comes, and later steps may count on that.
            step[entry.kind] = entry.options | {"as_it_goes": True} if entry.adds_rows else entry.options
            if entry.kind in FALLIBLE and Link(entry, "errors") not in read and not entry.tolerant:
                step["on_error"] = "stop"
            steps.append(step | ({"note": literal(entry.note)} if entry.note else {}))
        return steps


@dataclass
class Stream:
    """Its methods add steps to the flow and move the stream past them."""

    script: Script
    link: Link
    fields: list[Field]
    # If there may be more fields: the options of the renames that give them the spelling that is expected.
    unknown: list[dict[str, Any]] = field(default_factory=list)
    spare: list[str] = field(default_factory=list)  # working columns, dropped when the Kettle step ends
    aside: bool = False  # rows that are only looked up in, and never take an error hop

    def copy(self, output: str | None = None) -> "Stream":
        link = self.link if output is None else Link(self.link.entry, output)
        return Stream(self.script, link, list(self.fields), list(self.unknown), list(self.spare), self.aside)

    def then(self, kind: str, options: Any, *others: "Stream") -> "Stream":
        entry = Entry(kind, options, [each.link for each in (self, *others)], self.script.owner, self.copy())
        self.script.entries.append(entry)
        self.link = Link(entry)
        for other in others:
            self.spare += [name for name in other.spare if name not in self.spare and kind != "lookup"]
        return self

    def opened(self) -> "Stream":
        """After a step whose columns only the run will tell. Kettle finds them in any letter case."""
        self.unknown.append({"columns": {}, "ignore_case": True})
        return self.then("rename", self.unknown[-1])

    def find(self, name: str) -> Field | None:
        return next((each for each in self.fields if each.name.lower() == name.lower()), None)

    def field(self, name: str) -> Field:
        if found := self.find(name):
            return found
        if not self.unknown or not name:
            hint = did_you_mean(name, (each.name for each in self.fields))
            refuse(
                f'It reads the field "{name}", which no step makes.{hint}',
                f"它要读取的字段“{name}”不存在。{hint}",
            )
        for expected in self.unknown:
            spellings = expected["columns"]
            name = next((each for each in spellings if each.lower() == name.lower()), name)
            spellings[name] = literal(name)
        self.fields.append(Field(name))
        return self.fields[-1]

    def named(self, names: Iterable[str]) -> list[Field]:
        return [self.field(name) for name in names]

    def all_fields(self) -> list[Field]:
        if self.unknown:
            refuse(
                "It needs the list of its input's fields, which only a run can tell. Name them in it, "
                "or in the query or a Select values step before it.",
                "它需要知道输入的全部字段，而这要到运行时才能确定。请在该步骤、前面的查询或“字段选择”中写明字段。",
            )
        return list(self.fields)

    def free(self, name: str) -> str:
        names = (f"{name}_{number}" if number else name for number in range(len(self.fields) + 1))
        return next(each for each in names if not self.find(each))

    def add(self, new: Field) -> Field:
        """Note a field that the next step makes. A name that is taken gets _1."""
        if not new.name:
            refuse("One of its fields has no name.", "它有一个字段没有名称。")
        for expected in self.unknown:  # Kettle would number a clash, which cannot be known here
            if not self.find(new.name) and new.name.lower() not in map(str.lower, expected["columns"]):
                expected["reserved"] = [*dict.fromkeys([*expected.get("reserved", ()), literal(new.name)])]
        self.fields.append(replace(new, name=self.free(new.name), origin=new.origin or self.script.owner))
        return self.fields[-1]

    def update(self, changed: Field) -> Field:
        self.fields = [changed if each.name == changed.name else each for each in self.fields]
        return changed

    def temporary(self, hint: str, sql: str | None = None) -> str:
        self.spare.append(name := self.script.temporary(hint))
        if sql is not None:
            self.derive(name, sql)
        return name

    def derive(self, name: str, sql: str) -> None:
        last = self._extensible("derive")
        if last and name not in last.options:
            last.options[name] = sql
        else:
            self.then("derive", {name: sql})

    def convert(self, name: str, options: Mapping[str, Any]) -> None:
        short = options["to"] if len(options) == 1 else dict(options)
        last = self._extensible("mask")
        if last and name not in last.options:
            last.options[name] = short
        else:
            self.then("mask", {name: short})

    def compute(self, target: Field, sql: str, type: str = "String") -> None:
        """Fill a field from an expression of some type; empty if that is not known."""
        self.derive(target.name, sql)
        if type == "Boolean" and target.type == "String":  # SQL gives 1 or 0
            self.convert(target.name, {"to": "boolean"})
        if target.type and (type != target.type or type == "Boolean"):
            as_text = replace(target, type=type).reading("String")
            self.convert(target.name, as_text if target.type == "String" else target.reading())

    def python(
        self, script: str, into: Field | str | None = None, column: str | None = None, **more: Any
    ) -> None:
        """`script` is translated text. The value of `column` is its variable `value`."""
        named = {"column": column, "into": into.name if isinstance(into, Field) else into}
        options = {key: literal(name) for key, name in named.items() if name}
        hidden = [
            each.name for each in self.fields if hasattr(builtins, each.name) and f"{each.name}(" in script
        ]
        script = (
            f"from builtins import {', '.join(hidden)}  # a column has the name\n{script}"
            if hidden
            else script
        )
        self.then("python", options | more | {"script": script})

    def text(self, source: Field) -> str:
        """The name of a column with the field's text."""
        if source.type == "String":
            return source.name
        name = self.temporary("text", source.sql)
        self.to_text(replace(source, name=name))
        return name

    def to_text(self, source: Field) -> None:
        if source.type == "Boolean" and source.length >= 3:
            self.derive(
                source.name, f"case when {source.sql} then 'true' when not {source.sql} then 'false' end"
            )
        else:
            self.convert(source.name, source.writing())

    def rename(self, names: Mapping[str, str]) -> None:
        if changed := {old: new for old, new in names.items() if old != new}:
            options = {old: literal(new) for old, new in changed.items()}
            self.then("rename", {"columns": options} if "columns" in changed else options)
            self.fields = [replace(each, name=changed.get(each.name, each.name)) for each in self.fields]

    def select(self, fields: Iterable[Field], *spare: str) -> None:
        self.fields, self.unknown, self.spare = list(fields), [], list(spare)
        self.then("select", [*(literal(each.name) for each in self.fields), *spare])

    def remove(self, fields: Iterable[Field]) -> None:
        names = [each.name for each in fields]
        self.fields = [each for each in self.fields if each.name not in names]
        self.spare += names

    def tidy(self, *, optional: bool = False) -> "Stream":
        keep = 0 if self.fields or self.unknown else 1
        if dropped := list(dict.fromkeys(self.spare))[keep:]:
            names = [*map(literal, dropped)]
            self.then("drop", {"columns": names, "optional": True} if optional else names)
            self.spare = self.spare[:keep]
        return self

    def numbered(self, name: str | None = None, start: int | str = 1) -> str:
        name = name or self.temporary("n")
        self.then("number_rows", literal(name) if start == 1 else {"into": literal(name), "start": start})
        return name

    def limit(self, rows: int) -> None:
        if rows > 0:
            self.then("limit", rows)

    def key(self, source: Field, *, exact: bool = True) -> str:
        """A column that is equal where Kettle takes the field to be."""
        return (
            source.name
            if exact or source.type not in ("String", "")
            else self.temporary("key", f"lower({name_sql(source.name)})")
        )

    def _extensible(self, kind: str) -> Entry | None:
        last = self.link.entry
        mine = last is self.script.entries[-1] and last.owner == self.script.owner and not self.link.output
        return last if mine and last.kind == kind else None


def merged(streams: list[Stream]) -> Stream:
    """Kettle merges rows by position, under the first one's names."""
    first, *others = streams
    for other in others:
        if not (first.unknown or other.unknown) and len(first.fields) == len(other.fields):
            other.rename({old.name: new.name for old, new in zip(other.fields, first.fields, strict=True)})
        elif not (first.unknown or other.unknown):
            refuse("Its inputs differ in their number of fields.", "它的各个输入的字段数不同。")
        else:
            first.unknown += other.unknown
    return first.then("union", "append", *others) if others else first


def neighbours_by(columns: Sequence[str]) -> dict[str, Any]:
    """Options of `number_rows`. Given no fields, Kettle compares whole rows."""
    return {"per": list(columns)} if columns else {"per_whole_row": True}


def assignments(settings: Mapping[str, Any]) -> str:
    """The lines that start a Python script with these variables."""
    return "".join(f"{name} = {value!r}\n" for name, value in settings.items())
