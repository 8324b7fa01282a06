"""A flow as a graph of steps, with its parameters filled in and its sub-flows inlined."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from windrow.engine.graph.attached import take_attached
from windrow.engine.graph.entries import Place, Wiring, assign_ids, expand, split_entry, validate
from windrow.errors import FlowError, Problem, WindrowError, did_you_mean
from windrow.flow import plugins
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import Map
from windrow.language import tr
from windrow.steps.base import Sink, Source, Step
from windrow.steps.options import Columns
from windrow.steps.per_row import PerRow
from windrow.steps.registry import step_class
from windrow.steps.runtime import Site
from windrow.steps.sub_flow import SubFlow

ERRORS = "errors"
MAX_STEPS = 5000


class Link(NamedTuple):
    node: str
    output: str = ""

    def __str__(self) -> str:
        return f"{self.node}.{self.output}" if self.output else self.node


@dataclass
class Node:
    id: str
    name: str
    step: Step
    place: Place
    site: Site
    inputs: list[Link] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    on_error: str = "keep"
    options: dict[str, Any] = field(default_factory=dict)  # as written, with parameters filled in
    feeds_source: bool = False  # a source below it reads what its rows name
    # Set by the check.
    implied: dict[str, Any] = field(default_factory=dict)  # options that follow from the steps around it
    given: list[Columns] = field(default_factory=list)
    columns: Columns = field(default_factory=Columns)

    @property
    def declared(self) -> Step:
        """The step that the flow names, also where the engine runs it once for each row."""
        return self.step.source if isinstance(self.step, PerRow) else self.step


@dataclass
class Graph:
    flow: Flow
    params: dict[str, str]  # those given from outside
    variables: Variables
    nodes: dict[str, Node] = field(default_factory=dict)  # each after those that it reads from or waits for
    result: Link | None = None  # the last step's output
    set_aside: set[Link] = field(default_factory=set)  # the further inputs of disabled steps

    def as_of(self, due: datetime) -> "Graph":
        """The graph with the dates of a run that was due then. If it is another, it is not checked yet."""
        if due.isoformat() == self.variables.due.isoformat():
            return self
        return build_graph(self.flow, self.params, self.variables.workspace, due)

    def ancestors(self, node: Node) -> list[Node]:
        wanted = {link.node for link in node.inputs}
        for other in reversed(self.nodes.values()):
            if other.id in wanted:
                wanted |= {link.node for link in other.inputs}
        return [other for other in self.nodes.values() if other.id in wanted]

    def line_to(self, node: Node) -> list[Node]:
        """From its source to a step, by first inputs."""
        line = [node]
        while line[-1].inputs:
            line.append(self.nodes[line[-1].inputs[0].node])
        return line[::-1]

    def descendants(self, node: Node) -> list[Node]:
        reached = {node.id}
        for other in self.nodes.values():
            if any(link.node in reached for link in other.inputs):
                reached.add(other.id)
        return [other for other in self.nodes.values() if other.id in reached and other is not node]

    def readers(self, node: Node) -> list[Node]:
        return [other for other in self.nodes.values() if any(link.node == node.id for link in other.inputs)]

    def endless(self) -> dict[str, str]:
        """The steps that never end, each with the source that is the reason."""
        found: dict[str, str] = {}
        for node in self.nodes.values():
            step = node.declared
            sources = [found[link.node] for link in node.inputs if link.node in found]
            if isinstance(step, Source) and step.endless():
                found[node.id] = node.id
            elif sources and not (step.stops_early() or step.needs_end()):
                found[node.id] = sources[0]
        return found

    def never_ends(self) -> bool:
        """Whether endless rows reach a sink or the end, with no limit on the way."""
        read = {link.node for node in self.nodes.values() for link in node.inputs}
        return any(isinstance(self.nodes[id].step, Sink) or id not in read for id in self.endless())


def build_graph(
    flow: Flow, params: Mapping[str, Any], workspace: Workspace, due: datetime | None = None
) -> Graph:
    """The flow's steps, validated and linked. Raises FlowError with every problem that can be told apart."""
    given = {
        name: value
        if isinstance(value, str)
        else str(value).lower()
        if isinstance(value, bool)
        else str(value)
        for name, value in params.items()
    }
    graph = Graph(flow, given, Variables({}, workspace, due))
    plugins.use(workspace)
    try:
        graph.result = _Builder(graph, flow, given, "", (flow.path.resolve(),)).build()
    except FlowError as error:
        redact = graph.variables.redact
        raise FlowError(
            *(Problem(redact(p.message), p.file, p.line, p.step) for p in error.problems)
        ) from None
    if graph.result is None:
        raise FlowError(Problem(tr("Every step is disabled.", "所有步骤都已停用。"), str(flow.path)))
    return graph


class _Entry(NamedTuple):
    id: str
    name: str
    options: Map
    wiring: Wiring
    place: Place


class _Builder:
    """Adds one flow file's steps to the graph."""

    def __init__(
        self, graph: Graph, flow: Flow, params: Mapping[str, str], prefix: str, callers: tuple[Path, ...]
    ) -> None:
        self.graph, self.prefix, self.callers = graph, prefix, callers
        self.file = str(flow.path)
        self.top, self.attached = flow.tree(), flow.attached
        self.site = Site(flow.path.resolve().parent, graph.variables.workspace)
        self.variables = self._variables(params)
        self.problems: list[Problem] = []
        self.outputs: dict[str, Link | None] = {}  # by step id; a disabled step stands for its input
        self.previous: Link | None = None

    def build(self, call: SubFlow | None = None, feed: Link | None = None) -> Link | None:
        """Add the steps, and return the last one's output. `feed` is what a sub-flow's first step reads."""
        entries = list(self._entries())
        self.previous = feed
        if call and not self.problems:
            entries = entries[call.span([entry.id for entry in entries])]
            if feed and self._is_sample_input(entries[0]):
                self.outputs[entries.pop(0).id] = feed
        for entry in entries:
            try:
                self.previous = self._add(entry)
            except FlowError as error:
                self.problems += error.problems
                self.previous = Link(self.prefix + entry.id)
            self.outputs[entry.id] = self.previous
        if self.problems:
            raise FlowError(*sorted(dict.fromkeys(self.problems), key=lambda problem: problem.line or 0))
        return self.previous

    def _is_sample_input(self, entry: _Entry) -> bool:
        """Whether a sub-flow's first step is a source that is only there to let it run alone."""
        declared = step_class(entry.name)
        if not issubclass(declared, Source) or entry.wiring.combine:
            return False
        return not validate(declared, expand(entry.options, self.variables, entry.place), entry.place).reads(
            0
        )

    def _variables(self, given: Mapping[str, str]) -> Variables:
        declared = self.top.get("params") or Map()
        place = Place(self.file, self.top.lines.get("params", 1), tree=declared)
        variables = Variables(given, self.site.workspace, self.graph.variables.due)
        try:
            variables.params |= {} if self.prefix else variables.with_dates(given)
        except WindrowError as error:
            raise FlowError(place.problem(str(error))) from None
        variables.confidential = self.graph.variables.confidential
        for name in (name for name in given if name not in declared):
            message = tr(f'The flow has no parameter "{name}".', f"流程中没有参数“{name}”。")
            raise FlowError(place.problem(message + did_you_mean(name, declared)))
        for name, value in ((name, value) for name, value in declared.items() if name not in given):
            try:
                if value is None and not self.prefix:
                    value = self.site.workspace.stand_in("param", name)
                if value is None:
                    raise WindrowError(tr(f"Give it a value: -p {name}=...", f"请为它赋值：-p {name}=..."))
                if not isinstance(value, str):
                    raise WindrowError(tr("It must be one text or number.", "它须为单个文字或数字。"))
                variables.params[name] = variables.expand(value)
            except WindrowError as error:
                raise FlowError(
                    place.problem(tr(f'Parameter "{name}": {error}', f"参数“{name}”：{error}"), name)
                ) from None
        return variables

    def _entries(self) -> Iterator[_Entry]:
        read = []
        for index, entry in enumerate(self.top["steps"]):
            place = Place(self.file, self.top["steps"].lines[index])
            try:
                name, options, wiring = split_entry(entry, place)
                place.step, place.tree = name, wiring
                read.append(
                    (name, options, validate(Wiring, expand(wiring, self.variables, place), place), place)
                )
            except FlowError as error:
                self.problems += error.problems
        ids, taken = assign_ids([(name, wiring.id) for name, _, wiring, _ in read]), set()
        for id, (name, options, settings, place) in zip(ids, read, strict=True):
            if id in taken:
                self.problems.append(
                    place.problem(tr(f'The id "{id}" is taken.', f"标识“{id}”已被使用。"), "id")
                )
            taken.add(id)
            tree = Map()
            tree.update(place.tree, **options)
            tree.lines = place.tree.lines | options.lines
            yield _Entry(id, name, options, settings, Place(place.file, place.line, self.prefix + id, tree))

    def _add(self, entry: _Entry) -> Link | None:
        wiring, place = entry.wiring, entry.place
        named = [link for text in wiring.inputs or () if (link := self._link(text, place, "from"))]
        inputs = named if wiring.inputs else [self.previous] if self.previous else []
        if not wiring.enabled:
            self.graph.set_aside.update(inputs[1:])
            return inputs[0] if inputs else None
        options = expand(entry.options, self.variables, place)
        declared = take_attached(step_class(entry.name), options, self.attached, place)
        step = validate(declared, options, place)
        after = [link.node for text in wiring.after or () if (link := self._link(text, place, "after"))]
        node = Node(
            self.prefix + entry.id,
            entry.name,
            step,
            place,
            self.site,
            inputs,
            after,
            wiring.on_error,
            options,
        )
        if step.makes_requests:
            self._apply_http(node)
        if isinstance(step, Source):
            return self._add_source(node, step, wiring)
        if wiring.combine:
            raise FlowError(
                place.problem(
                    tr('Only a source takes "combine".', "只有数据来源才能使用“combine”。"), "combine"
                )
            )
        if not inputs and step.makes_requests and options.get("url") and not step.reads(0):
            node.inputs = [self._add_start(node)]
        return self._add_call(node, step) if isinstance(step, SubFlow) else self._put(node)

    def _apply_http(self, node: Node) -> None:
        """Give a request step the flow's `http` settings, for all that it does not set itself."""
        from windrow.steps.web._http import Http

        if isinstance(node.step, Http):
            written = self.top.get("http") or Map()
            place = Place(self.file, self.top.lines.get("http", 1), tree=written)
            node.step = node.step.over(validate(Http, expand(written, self.variables, place), place))

    def _add_source(self, node: Node, source: Source, wiring: Wiring) -> Link:
        node.step = source = source.at(self.site)
        if source.reads(0) and wiring.combine in (None, "cross"):
            node.step = PerRow(source=source)
            for ancestor in self.graph.ancestors(node):
                ancestor.feeds_source = True
            return self._put(node)
        if not wiring.combine:
            if wiring.inputs:
                message = tr(
                    'A source reads no rows, unless it has "combine".',
                    "数据来源没有输入，除非设置“combine”。",
                )
                raise FlowError(node.place.problem(message, "from"))
            node.inputs = []
            return self._put(node)
        id, above = node.id, node.inputs
        node.id, node.inputs = f"{id}/source", []
        inputs = [*above, self._put(node)]
        options = {"how": wiring.combine, "length": "first" if source.endless() else "longest"}
        union = step_class("union").model_validate(options)
        return self._put(Node(id, "union", union, node.place, self.site, inputs, options=options))

    def _add_start(self, node: Node) -> Link:
        """Put a source of one row before a request to a fixed address, with which a flow opens."""
        options = {"urls": node.options["url"]}
        start = validate(step_class("urls"), options, node.place)
        return self._put(Node(f"{node.id}/start", "urls", start, node.place, self.site, options=options))

    def _add_call(self, node: Node, call: SubFlow) -> Link:
        path = self.site.path(call.flow).resolve()
        if path in self.callers:
            cycle = " → ".join(each.name for each in (*self.callers, path))
            raise FlowError(
                node.place.problem(
                    tr(f"A flow cannot call itself: {cycle}", f"流程不能循环调用：{cycle}"), "flow"
                )
            )
        caller = None if call.role == "source" or not node.inputs else node.inputs[0]
        feed = caller and self._put(
            Node(f"{node.id}/in", node.name, call.entrance(), node.place, self.site, node.inputs, node.after)
        )
        known = len(self.graph.nodes)
        try:
            builder = _Builder(self.graph, Flow.load(path), call.params, f"{node.id}/", (*self.callers, path))
            output = builder.build(call, feed)
        except FlowError as error:
            called = tr(f"The flow {call.flow} cannot be used.", f"无法使用流程 {call.flow}。")
            raise FlowError(node.place.problem(called, "flow"), *error.problems) from None
        except WindrowError as error:
            raise FlowError(node.place.problem(str(error))) from None
        inner = list(self.graph.nodes.values())[known:]
        for each in inner:
            each.after = [*each.after, *node.after]
            each.on_error = "stop" if node.on_error == "stop" and each.on_error == "keep" else each.on_error
        if call.role == "sink" and caller:
            node.step = call.model_copy(update={"columns": {}})
        else:
            node.inputs = [output] if output else []
        return self._put(node)

    def _put(self, node: Node) -> Link:
        fewest, most = node.step.arity()
        count = len(node.inputs)
        if len(self.graph.nodes) >= MAX_STEPS:
            message = tr(f"A flow has at most {MAX_STEPS:,} steps.", f"一个流程最多 {MAX_STEPS:,} 个步骤。")
        elif not count and fewest:
            message = tr(
                "No rows come here. Start with a source, such as urls, read_file or rows.",
                "此步骤没有输入。请先添加数据来源，如 urls、read_file 或 rows。",
            )
            if node.step.makes_requests or node.step.reads_pages:
                example = "- urls: [https://example.com/]"
                message += tr(f" For one address: {example}", f"只有一个网址时可写：{example}")
        elif count < fewest or (most is not None and count > most):
            wanted = fewest if count < fewest else most
            message = tr(
                f'It takes {wanted} input(s), and has {count}. Name them in "from", as in from: [a, b].',
                f"此步骤需要 {wanted} 个输入，现有 {count} 个。请在“from”中列出，如 from: [a, b]。",
            )
        else:
            self.graph.nodes[node.id] = node
            return Link(node.id)
        if self.problems and not count:
            return Link(node.id)  # its input is among the steps that could not be read
        raise FlowError(node.place.problem(message, "from"))

    def _link(self, text: str, place: Place, key: str) -> Link | None:
        id, _, output = text.partition(".")
        if id not in self.outputs:
            message = tr(f'No earlier step has the id "{id}".', f"前面没有标识为“{id}”的步骤。")
            raise FlowError(place.problem(message + did_you_mean(id, self.outputs), key))
        link = self.outputs[id]
        if not output or link is None or link.node not in self.graph.nodes:
            return link
        node = self.graph.nodes[link.node]
        if node.id != self.prefix + id:
            raise FlowError(place.problem(tr(f'The step "{id}" is disabled.', f"步骤“{id}”已停用。"), key))
        known = [*node.step.named_outputs(), ERRORS]
        if output not in known:
            message = tr(
                f'The step "{id}" has no output "{output}".', f"步骤“{id}”没有名为“{output}”的输出。"
            )
            raise FlowError(place.problem(message + did_you_mean(output, known), key))
        return Link(node.id, output)
