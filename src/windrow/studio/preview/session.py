"""The samples of a whole flow, as far as it is right, and the table that the editor shows of them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from windrow.engine.graph.build import Graph, Link, Node, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.cut import cut_down
from windrow.engine.graph.sites import mask_urls, secrets_in_cells
from windrow.engine.graph.unread import leave_out_unread
from windrow.engine.history import lifecycle
from windrow.engine.history.result import Result
from windrow.engine.runtime.progress import Report
from windrow.engine.runtime.stages.base import Settings
from windrow.engine.samples import PARENT, PER_INPUT, Budget, Sample, Sampler
from windrow.errors import FlowError, Problem, WindrowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import Items, Map
from windrow.steps.base import Sink, Source
from windrow.steps.registry import built_in, step_class
from windrow.steps.spider_source import SpiderSource
from windrow.steps.web._page_step import PageStep, page_column
from windrow.studio import cells
from windrow.studio.editing.chart import Chart
from windrow.studio.outline import outline, top_of
from windrow.studio.preview.crawls import crawl_above
from windrow.studio.preview.models import Crawl, Preview, PreviewRequest, StepReport, Table
from windrow.studio.preview.questions import Rows
from windrow.tables import frames

_SHOWN_PAGES = 200


class Leading(Flow):
    """A flow's first steps."""

    def __init__(self, flow: Flow, count: int) -> None:
        super().__init__(flow.text, flow.path)
        self.count = count

    def tree(self) -> Map:
        whole, top, steps = top_of(self.text), Map(), Items()
        steps += whole["steps"][: self.count]
        steps.lines, top.lines = whole["steps"].lines, whole.lines
        top.update(whole, steps=steps)
        return top


@dataclass
class Sampled:
    flow: Flow
    graph: Graph | None = None
    samples: dict[str, Sample] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.steps = outline(self.flow.text)
        self.reports = [StepReport() for _ in self.steps]

    def compute(
        self, sampler: Sampler, request: PreviewRequest, workspace: Workspace, before: Callable[[Node], None]
    ) -> None:
        """`before` is called ahead of each step, and may raise."""
        graph = self.graph = self._build(request.params, workspace)
        if graph is None:
            return
        wrong = set()
        leave_out_unread(graph, shows_rows=True, read_later=self._read_by_unfinished_steps(graph))
        try:
            check_graph(graph)
        except FlowError as error:
            awaiting = self._awaiting_readers(graph)
            problems = [each for each in error.problems if each.step not in awaiting]
            wrong = {problem.step for problem in problems}
            self._note(problems)
        indexes = {step.id: index for index, step in enumerate(self.steps)}
        for node in graph.nodes.values():
            index = indexes.get(node.id.partition("/")[0], len(self.steps) - 1)
            if request.wanted == "table" and request.step is not None and index > request.step:
                break
            blocked = node.id in wrong and not isinstance(node.step, Source | Sink)
            if blocked or not all(link.node in self.samples for link in node.inputs):
                continue
            before(node)
            inputs = [self.samples[link.node] for link in node.inputs]
            sample = sampler.sample(graph, node, inputs, Budget(request.rows, request.requests))
            report = self.reports[index]
            report.warnings += [warning.partition(": ")[2] for warning in sample.warnings]
            if sample.error is not None:
                report.problems = report.problems or [sample.error]
                continue
            self.samples[node.id] = sample
            if node.id in indexes:
                report.counts, report.outputs = cells.step_counts(sample.counts), node.step.named_outputs()
            if sample.counts.filtered and not sample.counts.emitted and (doubt := node.step.doubt()):
                report.warnings.append(doubt)

    def make_exact(
        self,
        request: PreviewRequest,
        workspace: Workspace,
        known: dict[str, pl.DataFrame],
        report: Report,
    ) -> None:
        """Put the rows of the engine's own preview in place of the shown step's. `report` may raise."""
        if (index := self.shown(request)) is None:
            return
        link = self.shown_link(index, request)
        if not (sample := self.samples[link.node]).partial:
            return
        if (key := sample.key + link.output) not in known:
            result = self._run_to(index, request, request.rows, workspace, report)
            known.clear()
            known[key] = result.frame()
        outputs, partial = sample.outputs | {link.output: known[key]}, known[key].height >= request.rows
        self.samples[link.node] = replace(sample, outputs=outputs, rough=False, partial=partial)
        self.reports[index].counts = None  # they were the sample's

    def all_rows(
        self, index: int, request: PreviewRequest, workspace: Workspace, report: Report, *, fetch_all: bool
    ) -> Rows:
        """A step's rows. Those of a crawl, unless `fetch_all`, and of an endless source are the sample's."""
        assert self.graph
        link, secrets = self.shown_link(index, request), secrets_in_cells(self.graph)
        sample = self.rows(link)
        rows = Rows(sample, None, lambda batch: mask_urls(batch, secrets))
        if not self.samples[link.node].partial:
            return rows._replace(read_all=lambda: [sample])
        if not self.can_read_all(link, fetch_all=fetch_all):
            return rows

        def read_all() -> Iterator[pl.DataFrame]:
            yield from self._run_to(index, request, None, workspace, report).batches(nested=True)

        return rows._replace(read_all=read_all)

    def can_read_all(self, link: Link, *, fetch_all: bool = False) -> bool:
        """Whether its rows come to an end and, unless `fetch_all`, cost no request."""
        assert self.graph
        node = self.graph.nodes[link.node]
        above = [each.step for each in (*self.graph.ancestors(node), node)]
        endless = any(isinstance(step, Source) and step.endless() for step in above)
        crawls = any(step.makes_requests or isinstance(step, SpiderSource) for step in above)
        return not endless and (fetch_all or not crawls)

    def _run_to(
        self, index: int, request: PreviewRequest, rows: int | None, workspace: Workspace, report: Report
    ) -> Result:
        """The engine's own preview of a step, with so many rows, or all."""
        assert self.graph
        link = self.shown_link(index, request)
        graph = build_graph(Leading(self.flow, index + 1), request.params, workspace)
        sent = [id for id, node in self.graph.nodes.items() if node.step.makes_requests]
        leave_out_unread(graph, shows_rows=True, read_later=sent)
        cut_down(graph, f"{link.node}.{link.output}".rstrip("."), rows, {})
        check_graph(graph)
        result = lifecycle.run_aside(graph, Settings(preview_rows=rows or Settings.batch_rows), report)
        if result.status == "failed":
            raise WindrowError("\n".join(result.problems))
        return result

    def shown(self, request: PreviewRequest) -> int | None:
        """The step asked for or, if it has no rows, the nearest one that has of those which it reads."""
        return self._shown_output(request)[0]

    def shown_link(self, index: int, request: PreviewRequest) -> Link:
        """`index` is that of the step which is `shown`."""
        return self.link(index, self._shown_output(request)[1])

    def _shown_output(self, request: PreviewRequest) -> tuple[int | None, str]:
        last = len(self.steps) - 1 if request.step is None else min(request.step, len(self.steps) - 1)
        with_rows = [index for index in range(last + 1) if self.steps[index].id in self.samples]
        if not with_rows or last in with_rows:
            return max(with_rows, default=None), request.output
        boxes = Chart(self.flow.text).boxes
        feed = boxes[last].feed
        while feed and feed.box.step.id not in self.samples:
            feed = feed.box.feed
        return (boxes.index(feed.box), feed.output) if feed and feed.box in boxes else (with_rows[-1], "")

    def preview(self, request: PreviewRequest) -> Preview:
        preview = Preview(steps=self.reports, problems=self.problems)
        if request.wanted != "counts" and (index := self.shown(request)) is not None:
            assert self.graph
            node = self.graph.nodes[self.steps[index].id]
            preview.table = self._table(node, index, self.shown_link(index, request))
            links = [Link(node.id)] if request.step is None else self._inputs(request.step)
            preview.given_by_input = [self.texts(link).columns for link in links]
            preview.given = list(dict.fromkeys(name for names in preview.given_by_input for name in names))
        return preview

    def _inputs(self, index: int) -> list[Link]:
        """Read from the text, since a step that is not filled in yet is not in the graph."""
        links = []
        for box, output in Chart(self.flow.text).boxes[min(index, len(self.steps) - 1)].inputs:
            while not box.is_enabled and box.feed:
                box, output = box.feed
            links.append(Link(box.step.id, output))
        return links

    def rows(self, link: Link) -> pl.DataFrame:
        sample = self.samples.get(link.node)
        return sample.outputs.get(link.output, pl.DataFrame()) if sample else pl.DataFrame()

    def texts(self, link: Link) -> pl.DataFrame:
        assert self.graph
        rows = self.rows(link)
        if not rows.height and link.node in self.graph.nodes:
            return pl.DataFrame(schema=dict.fromkeys(self.graph.nodes[link.node].columns.names, pl.String))
        return mask_urls(cells.as_texts(rows), secrets_in_cells(self.graph))

    def link(self, index: int, output: str) -> Link:
        id = self.steps[index].id
        return Link(id, output if output in self.samples[id].outputs else "")

    def _table(self, node: Node, index: int, link: Link) -> Table:
        sample = self.samples[node.id]
        rows, texts = self.rows(link), self.texts(link)
        values, schema = cells.shortened(texts), rows.schema
        table = Table(step=index, height=texts.height, partial=sample.partial, reads=node.step.reads(0))
        table.rough = sample.rough
        table.values = values
        table.columns = [
            cells.describe(name, schema.get(name, pl.String()), column)
            for name, column in zip(texts.columns, values, strict=True)
        ]
        table.outputs = [name for name in sample.outputs if name]
        table.failures = [cells.failed_row(failure) for failure in sample.failures]
        table.pages, table.crawl = self._pages(node, rows), self._crawl(node)
        if node.inputs:
            given = self.texts(node.inputs[0])
            table.changed = _changed(given, texts, rows.get_column(PARENT, default=None))
            table.writes = [
                name for name in texts.columns if name not in given.columns or name in table.changed
            ]
        return table

    def _crawl(self, node: Node) -> Crawl | None:
        assert self.graph
        numbers = {step.id: number for number, step in enumerate(self.steps)}
        if not (found := crawl_above([each for each in self.graph.line_to(node) if each.id in numbers])):
            return None
        fetch, records, details = found
        return Crawl(
            fetch=numbers[fetch.id],
            pages=self._pages(fetch, self.rows(Link(fetch.id))),
            records=numbers[records.id] if records else None,
            details=numbers[details.id] if details else None,
        )

    def _pages(self, node: Node, rows: pl.DataFrame) -> list[str]:
        column = frames.PAGE
        if isinstance(node.step, PageStep):
            rows, column = self.rows(node.inputs[0]), page_column(node.step.column)
        if column not in rows.columns:
            return []
        kept = rows[column].drop_nulls().unique(maintain_order=True).head(_SHOWN_PAGES)
        return [id for reference in kept if (id := cells.page_id(reference))]

    def _build(self, params: dict[str, str], workspace: Workspace) -> Graph | None:
        """The graph of the steps above the first one that is wrongly written."""
        count = len(self.steps)
        while count:
            try:
                return build_graph(Leading(self.flow, count), params, workspace)
            except FlowError as error:
                first = self._note(error.problems)
                count = 0 if first is None else min(first, count - 1)
        return None

    def _awaiting_readers(self, graph: Graph) -> set[str]:
        """The sources that look unread only because the step that reads them is still being written."""
        chart = Chart(self.flow.text)
        starts = [box for box in chart.boxes if box.is_start and box.step.id in graph.nodes]
        return {
            box.step.id
            for box in starts
            if any(each.is_enabled for each in chart.readers(box))
            and not graph.readers(graph.nodes[box.step.id])
        }

    def _read_by_unfinished_steps(self, graph: Graph) -> list[str]:
        """The last request step, if one that is to read its pages is still being written."""
        unfinished = (step.name for step in self.steps if step.id not in graph.nodes)
        if not any(name in built_in() and step_class(name).reads_pages for name in unfinished):
            return []
        return [id for id, node in graph.nodes.items() if node.step.makes_requests][-1:]

    def _note(self, problems: list[Problem]) -> int | None:
        """Hand each problem to its step, and tell the first of them."""
        lines, blamed = [step.line for step in self.steps], list[int]()
        ids = {step.id: index for index, step in enumerate(self.steps)}
        for problem in problems:
            if problem.file == str(self.flow.path):
                index = bisect_right(lines, problem.line or 0) - 1
                message = problem.message
            else:
                index = ids.get((problem.step or "").partition("/")[0], blamed[-1] if blamed else -1)
                message = str(problem)
            target = self.reports[index].problems if index >= 0 else self.problems
            target += [] if message in target else [message]
            blamed += [index] if index >= 0 else []
        return min(blamed, default=None)


def _changed(given: pl.DataFrame, texts: pl.DataFrame, parents: pl.Series | None) -> dict[str, list[int]]:
    if parents is None or parents.null_count() or (parents >= PER_INPUT).any():
        return {}
    before = given[parents]
    differing = {
        name: texts[name].ne_missing(before[name]).arg_true()
        for name in texts.columns
        if name in given.columns
    }
    return {name: found.to_list() for name, found in differing.items() if len(found)}
