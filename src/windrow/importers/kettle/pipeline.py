"""A transformation as a flow: each step is translated once its inputs are."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from windrow.errors import FlowError, Problem
from windrow.importers.kettle.fields import name_sql
from windrow.importers.kettle.result_files import note_files
from windrow.importers.kettle.settings import reason_for, refuse, refuse_option
from windrow.importers.kettle.step import Diagram, Step
from windrow.importers.kettle.stream import Entry, Link, Stream, merged
from windrow.importers.kettle.unread import judge_unread
from windrow.importers.translation import Unsupported
from windrow.language import tr

_AWAITED = ("steps/step/name", "transforms/transform/name")
_SQL_TYPES = ("ExecSQL", "ExecSql")
_REASONS = {
    "UserDefinedJavaClass": (
        "It is Java code. Rewrite it as a python step.",
        "这是 Java 代码。请改写为 python 步骤。",
    ),
    "MetaInject": ("It builds another transformation during the run.", "它在运行时才生成另一个转换。"),
}


class Pipeline(Diagram):
    """Translates a diagram's steps, each after those that it reads."""

    def translate(self) -> dict[str, Any]:
        order, outer = self._order(), self.script.owner
        first: list[Entry] = []
        for step in order:
            self._translate(step)
            for entry in step.entries:
                entry.after += first if not entry.inputs else []
            if _runs_first(step):
                first = [entry for entry in step.entries if entry.kind == "run_sql"] or first
        if self.variables.project.keeps_files:
            note_files(order)
        self.script.owner = outer
        return {} if self.caller else {"steps": self.script.steps()}

    def _order(self) -> list[Step]:
        """Steps without a hop do not run, unless there are no hops at all."""
        live = [name for name in self.steps if not self.hops or any(name in hop for hop in self.hops)]
        # SQL that is run once is run before any row moves, even where it has no hop.
        early = [name for name, step in self.steps.items() if _runs_first(step)]
        needs = {name: [source for source, target in self.hops if target == name] for name in (*early, *live)}
        for name, sources in needs.items():
            sources += [other for other in self.steps[name].texts(*_AWAITED) if other in needs]
        if not needs:
            raise self._error(tr("It has no steps.", "其中没有任何步骤。"))
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            loop = " → ".join(error.args[1])
            raise self._error(tr(f"Its hops form a loop: {loop}", f"连线构成了循环：{loop}")) from None
        order: list[str] = []
        waiting = sorted(needs, key=lambda name: name not in early)
        while waiting:  # a chain is followed to its end, so that most steps read the one above
            placed = set(order)
            ready = [name for name in waiting if placed.issuperset(needs[name])]
            near = [name for name in ready if name in early] or [
                n for n in ready if order and order[-1] in needs[n]
            ]
            order.append((near or ready)[0])
            waiting.remove(order[-1])
        return [self.steps[name] for name in order]

    def _translate(self, step: Step) -> None:
        script, known = self.script, len(self.script.entries)
        script.owner, self.variables.step = self.prefix + step.name, step.name
        inputs = step.given = [each.copy() for each in step.incoming.values()]
        try:
            if step.type not in self.translators:
                refuse(*_REASONS.get(step.type, ("Windrow has no equivalent.", "Windrow 没有对应的步骤。")))
            if not step.incoming and step.count("copies", default=1) > 1 and not step.flag("parallel"):
                refuse_option("copies", step.text("copies"))  # each copy would give all the rows
            self.translators[step.type](step)
            step.entries = script.entries[known:]
            rows = step.rows.tidy()
            if rows.link.entry not in script.entries[known:] or rows.link.output:
                rows.then("union", "append")  # so that the step has a name in the flow
            rows.link.entry.named, rows.link.entry.note = True, step.text("description").strip()
            outputs = self._outputs(step, inputs[0] if inputs else None)
            judge_unread(step, self.variables.project)
        except Exception as error:
            del script.entries[known:]
            step.files, step.counts = [], {}
            outputs = self._placeholder(step, inputs, reason_for(error))
        step.entries = script.entries[known:]
        step.outputs = {target: rows.copy() for target, rows in outputs.items()}
        for target, rows in outputs.items():
            self.steps[target].incoming[step.name] = replace(rows, aside=False)

    def _outputs(self, step: Step, given: Stream | None) -> dict[str, Stream]:
        followers = self.followers(step.name)
        plain = [name for name in followers if name != step.error_target]
        if step.targets is not None:
            outputs = {name: merged(streams).tidy() for name, streams in step.targets.items()}
            outputs |= {
                name: step.rows.copy().then("filter", "false") for name in plain if name not in outputs
            }
        elif len(plain) > 1 and step.flag("distribute", default=True):
            rows = step.rows.copy()
            turn = name_sql(rows.numbered(start=0))
            rows.then("route", {f"to{at}": f"{turn} % {len(plain)} = {at}" for at in range(len(plain))})
            outputs = {name: rows.copy(f"to{at}").tidy() for at, name in enumerate(plain)}
        else:
            outputs = {name: step.rows.copy() for name in plain}
        if step.error_target in followers:
            outputs[step.error_target] = step.error_rows(given)
        return outputs

    def _placeholder(self, step: Step, inputs: list[Stream], reason: str) -> dict[str, Stream]:
        script = self.script
        script.owner = self.prefix + step.name
        unsupported = Unsupported(script.owner, step.type, reason)
        self.variables.project.translation.unsupported.append(unsupported)
        ((kind, options),) = unsupported.placeholder().items()
        entry = Entry(kind, options, [each.link for each in inputs], script.owner, named=True)
        script.entries.append(entry)
        # Whatever later steps read is taken to come from it, so that they are judged on their own.
        rows = Stream(script, Link(entry), inputs[0].fields if inputs else [], [{"columns": {}}])
        step.rows = rows
        return {name: rows.copy() for name in self.followers(step.name)}

    def _error(self, message: str) -> FlowError:
        return FlowError(Problem(message, str(self.variables.file)))


def _runs_first(step: Step) -> bool:
    return step.type in _SQL_TYPES and not step.flag("execute_each_row")
