"""What a translator is given: one Kettle step, the rows that reach it, and where its rows may go."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from windrow.flow.escaping import literal
from windrow.importers.kettle.connections import Connection, connection
from windrow.importers.kettle.fields import DATED, NUMERIC, Field, name_sql, text_sql, value_sql
from windrow.importers.kettle.settings import Settings, refuse
from windrow.importers.kettle.stream import FALLIBLE, Entry, Link, Script, Stream, merged
from windrow.importers.kettle.variables import Variables, has_variables, template
from windrow.language import tr

Translator = Callable[["Step"], None]


@dataclass
class Rejects:
    """Rows for an error hop. The rest is SQL."""

    rows: Stream
    description: str
    field: str = "null"
    code: str = "null"


class Step(Settings):
    def __init__(self, xml: Settings, pipeline: "Diagram") -> None:
        super().__init__(xml.element)
        self.pipeline, self.script, self.variables = pipeline, pipeline.script, pipeline.variables
        self.name, self.type = self.text("name"), self.text("type")
        self.incoming: dict[str, Stream] = {}
        self.targets: dict[str, list[Stream]] | None = None  # set by a step that chooses where rows go
        self.rejects: list[Rejects] = []
        self.entries: list[Entry] = []
        self.given: list[Stream] = []  # its inputs as they came
        self.outputs: dict[str, Stream] = {}
        self.files: list[tuple[Stream, str]] = []  # rows, with a template for a file that each names
        self.counts: dict[str, tuple[Stream, str]] = {}  # for step metrics: rows, with SQL to sum over them
        self.aliases: dict[str, str] = {}  # a formula's own name for the field that it replaced
        listed = pipeline.xml.each("step_error_handling/error", "transform_error_handling/error")
        own = (each for each in listed if each.text("source_step", "source_transform") == self.name)
        self.error_hop = next((each for each in own if each.flag("is_enabled")), Settings(None))
        self.error_target = self.error_hop.text("target_step", "target_transform")

    @cached_property
    def rows(self) -> Stream:
        """All that reaches it, side inputs apart. What a translator leaves here is the step's output."""
        if not self.incoming:
            return replace(self.script.start("rows", []), unknown=[{"columns": {}}])
        return merged(list(self.incoming.values()))

    def rows_or_one(self) -> Stream:
        """For steps that add to their input, or make one row if they have none."""
        if not self.incoming:
            self.rows = self.script.blank()
        return self.rows

    def side(self, *tags: str) -> Stream:
        """The input that these options name. To be asked for before `rows`."""
        return self.side_named(self.text(*tags))

    def side_named(self, name: str) -> Stream:
        if name not in self.incoming:
            refuse(
                f'It reads from "{name}", which has no hop to it.', f"它要读取“{name}”，但两者之间没有连线。"
            )
        return replace(self.incoming.pop(name), aside=True)

    def send(self, target: str, rows: Stream) -> None:
        self.targets = self.targets or {}
        if target in self.pipeline.followers(self.name):
            self.targets.setdefault(target, []).append(rows)

    def reject(self, where: str, description: str, field: str = "", code: str = "") -> None:
        """Rows that meet the condition take the error hop, or else end the run."""
        if self.error_target:
            rows = self.rows.then("route", {"rejected": where}).copy("rejected")
            self.rejects.append(Rejects(rows, *(value_sql(each) for each in (description, field, code))))
        else:
            self.rows.then("fail", {"where": where, "message": template(literal(description))})

    def expanded(self, *tags: str, default: str = "") -> str:
        return self.variables.expand(self.text(*tags, default=default))

    def now(self, *tags: str, default: str = "") -> str:
        return self.variables.now(self.text(*tags, default=default))

    def count(self, *tags: str, default: int = 0) -> int:
        """A number that may be written as a variable."""
        text = self.now(*tags).strip()
        return int(text) if text.removeprefix("-").isdecimal() else default

    def names(self, *paths: str) -> list[Field]:
        return self.rows.named(filter(None, self.texts(*paths)))

    def new(self, tag: str, type: str = "String", *, when: bool = True) -> Field | None:
        """The field that an option names, if it does."""
        return self.rows.add(Field(self.now(tag), type)) if when and self.text(tag) else None

    @property
    def is_hop(self) -> bool:
        return self.element.tag == "transform"

    def constant(self, target: Field, text: str) -> str:
        """SQL for a typed text, which may hold variables, as a value of the field's type."""
        expanded = self.variables.expand(text)
        if not has_variables(expanded):
            return target.constant(self.variables.current(expanded))
        if target.type in ("String", ""):
            return text_sql(expanded)
        name = self.rows.temporary("value", text_sql(expanded))
        self.rows.convert(name, target.reading())
        return name_sql(name)

    def hop_constant(self, target: Field, text: str) -> str:
        """The same where only Hop fills in variables."""
        return self.constant(target, text) if self.is_hop else target.constant(text)

    def set_constant(self, target: Field, text: str) -> None:
        """Kettle leaves a variable here as it is. That is no number or date, so those get its value."""
        sql = self.constant(target, text) if target.type in (*NUMERIC, *DATED) else target.constant(text)
        self.rows.compute(target, sql, target.type)

    def path_sql(self, source: Field) -> str:
        """A field's file names, with the values of the variables that earlier steps left as written."""
        sql, earlier = source.sql, repr([entry.options for entry in self.script.entries])
        for variable in dict.fromkeys(re.findall(r"\$(\$\{[^{}]+\})", earlier)):
            sql = f"replace({sql}, {value_sql(variable)}, {text_sql(self.variables.expand(variable))})"
        return sql

    def path_column(self, field: str) -> str:
        source = Field(self.rows.text(self.rows.field(field)))
        sql = self.path_sql(source)
        return source.name if sql == source.sql else self.rows.temporary("path", sql)

    def database(self) -> Connection:
        return connection(self.text("connection"), self.pipeline.xml, self.variables)

    def error_rows(self, given: Stream | None) -> Stream:
        """The rows that failed anywhere in the step, as they came, with the error hop's fields."""
        self.error_hop.forbid("max_pct_errors")
        for entry in self.entries:
            if entry.kind in FALLIBLE - {"route"} and entry.given and not entry.given.aside:
                failed = entry.given.copy()
                failed.link, failed.spare = Link(entry, "errors"), [*failed.spare, "error"]
                self.rejects.append(Rejects(failed, name_sql("error")))
        if not self.rejects:
            self.rejects.append(Rejects(self.rows.copy().then("filter", "false"), "''"))
        for each in self.rejects:
            rows = each.rows
            if given and not given.unknown and all(rows.find(old.name) for old in given.fields):
                rows.remove([new for new in rows.fields if not given.find(new.name)])
            values = {"nr": "1", "descriptions": each.description, "fields": each.field, "codes": each.code}
            for kind, sql in values.items():
                if name := self.error_hop.text(f"{kind}_valuename"):
                    made = rows.add(Field(name, "Integer" if kind == "nr" else "String"))
                    rows.derive(made.name, sql)
                    rows.spare = [spare for spare in rows.spare if spare != made.name]
            rows.tidy(optional=True)
        first, *others = (each.rows for each in self.rejects)
        rows = first.then("union", "append", *others) if others else first
        most = self.variables.expand(self.error_hop.text("max_errors")).strip()
        if most not in ("", "0", "-1"):
            why = tr(f"More than {most} rows were rejected.", f"被拒绝的行超过了 {most} 行。")
            rows.then("fail", {"where": f"{most} > 0 and {rows.numbered()} > {most}", "message": why}).tidy()
        return rows


class Diagram:
    """The steps and hops of one transformation, as they were drawn."""

    def __init__(
        self,
        variables: Variables,
        xml: Settings,
        translators: Mapping[str, Translator],
        caller: Step | None = None,
    ) -> None:
        self.variables, self.xml, self.translators, self.caller = variables, xml, translators, caller
        self.script: Script = caller.script if caller else Script()
        self.prefix = f"{caller.script.owner} - " if caller else ""
        self.steps = {each.text("name"): Step(each, self) for each in xml.each("step", "transform")}
        hops = (each for each in xml.each("order/hop") if each.flag("enabled", default=True))
        pairs = dict.fromkeys((each.text("from"), each.text("to")) for each in hops)
        self.hops = [pair for pair in pairs if pair[0] in self.steps and pair[1] in self.steps]
        # For a sub-transformation: the rows for its input steps, and those that reach its output steps.
        self.given: dict[str, Stream] = {}
        self.returned: dict[str, Stream] = {}

    def is_measured(self, name: str) -> bool:
        return any(
            name in each.texts("steps/step/name")
            for each in self.steps.values()
            if each.type == "StepsMetrics"
        )

    def followers(self, name: str) -> list[str]:
        return [target for source, target in self.hops if source == name]
