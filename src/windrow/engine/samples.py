"""A sample of the rows that leave each step, for an editor.

Each step runs on its own, on the samples of its inputs, so an edit recomputes only the steps from it on.
"""

import hashlib
import shutil
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import polars as pl
from pydantic import SkipValidation

from windrow.engine.graph.build import ERRORS, Graph, Link, Node
from windrow.engine.graph.sites import named_sites
from windrow.engine.history.record import Record
from windrow.engine.runtime.checkpoint import Counts
from windrow.engine.runtime.coordinator import Coordinator, explain
from windrow.engine.runtime.ledger import Failure, Ledger
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.base import Run, Settings
from windrow.engine.workers.pool import Pool
from windrow.errors import WindrowError
from windrow.language import language
from windrow.steps.base import Sink, Source, Stateful, Step
from windrow.steps.options import Columns
from windrow.steps.runtime import Chunk, Context, Operator, Outcome, Site
from windrow.steps.web._request_step import RequestStep
from windrow.tables import frames
from windrow.web.pages import PageStore

# The row that a row was made from: its input's number times PER_INPUT, plus its index there.
PARENT = f"{frames.HIDDEN}parent"
PER_INPUT = 1 << 32
_KEPT_SAMPLES = 200
_KEPT_FAILURES = 100


@dataclass(frozen=True)
class Budget:
    rows: int = 1000  # that leave each step
    requests: int = 10  # pages for each fetching step


@dataclass
class Sample:
    key: str = ""  # the same key means the same rows
    outputs: dict[str, pl.DataFrame] = field(default_factory=dict)
    counts: Counts = field(default_factory=Counts)
    failures: list[Failure] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None  # why the step could not run
    partial: bool = False  # a real run may give more rows
    rough: bool = False  # and other ones: a sort, a total or a join has seen only a sample
    hosts: Any = None  # the cookies and named sites that later requests inherit


class Cancelled(BaseException):
    pass


class Sampler:
    """Keeps samples, pages and worker processes between the edits of a session."""

    def __init__(self, folder: Path, pages: PageStore) -> None:
        self.folder, self.pages = folder, pages
        self.inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.pools: dict[str, Pool] = {}
        self._kept: OrderedDict[str, Sample] = OrderedDict()
        self._numbers = count()
        self._owner: tuple[Path, str] | None = None
        self.forget()

    def forget(self) -> None:
        self._kept.clear()
        self.started = datetime.now().astimezone()
        self.stop_workers()

    def stop_workers(self) -> None:
        for pool in self.pools.values():
            pool.close()
        self.pools.clear()
        self.inbox = SimpleQueue()

    def sample(self, graph: Graph, node: Node, inputs: list[Sample], budget: Budget) -> Sample:
        """What a node of a checked graph makes of `inputs`, the samples of the nodes that it reads."""
        key = _key(node, inputs, budget)
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        given = [
            _numbered(sample.outputs.get(link.output, pl.DataFrame()), number)
            for number, (sample, link) in enumerate(zip(inputs, node.inputs, strict=True))
        ]
        made = Sample(key, partial=any(each.partial for each in inputs))
        needs_all = not isinstance(node.step, Sink) and (len(inputs) > 1 or node.step.needs_end())
        made.rough = (made.partial and needs_all) or any(each.rough for each in inputs)
        made.hosts = next((each.hosts for each in inputs if each.hosts), None)
        if isinstance(node.step, Sink):
            rows = made.outputs[""] = given[0] if given else pl.DataFrame()
            made.outputs |= {name: node.step.previewed(name, rows) for name in node.step.named_outputs()}
            made.counts = Counts(rows.height, rows.height, emitted=rows.height)
        else:
            made = self._within_budget(graph, node, given, budget, made)
        if made.error is None:
            self._kept[key] = made
            if len(self._kept) > _KEPT_SAMPLES:
                self._kept.popitem(last=False)
        return made

    def _within_budget(
        self, graph: Graph, node: Node, given: list[pl.DataFrame], budget: Budget, blank: Sample
    ) -> Sample:
        """Each row is allowed several pages. If none needs them, as in empty searches, more rows go."""
        step, made = node.step, deepcopy(blank)
        each = step.pages_per_row(budget.requests) if isinstance(step, RequestStep) else 1
        starts = -(-budget.requests // each)
        self._run(graph, node, given, budget, made, starts)
        if each > 1 and made.counts.emitted == starts < given[0].height and not made.failures:
            self._run(graph, node, given, budget, made := blank, budget.requests)
        return made

    def _run(
        self, whole: Graph, node: Node, given: list[pl.DataFrame], budget: Budget, made: Sample, starts: int
    ) -> None:
        """`starts` is how many rows a fetching step gets."""
        most, node = budget.rows, _as_sampled(node, budget)
        step = node.step
        if isinstance(step, RequestStep):
            most = budget.requests
            each = step.pages_per_row(budget.requests)
            made.partial |= each > 1 or any(rows.height > starts for rows in given)
            given = [rows.head(starts) for rows in given]
        graph, collectors = _one_step_graph(whole, node, given, most)
        self._dedicate_workers(whole.flow.path)
        folder = self.folder / str(next(self._numbers))
        with closing(Ledger(Path(":memory:"), durable=False)) as ledger:
            ledger.put("hosts", made.hosts)
            settings = Settings(preview_rows=budget.rows)
            run = Run(
                *(folder.name, folder, graph, ledger, settings, self.started, 0, self.pages, made.warnings),
                inbox=self.inbox,
                pools=self.pools,
            )
            try:
                with closing(Plan(run)) as plan:
                    Coordinator(plan, Record(source="", wired_params={}), None).drive()
                made.counts = plan.accounts[node.id].counts
                if isinstance(step, RequestStep):
                    made.counts.counters.clear()  # they would tell of the budget, not of the site
                else:
                    made.warnings += [f"{node.id}: {each}" for each in plan.accounts[node.id].save().told()]
            except (Exception, pl.exceptions.PanicException) as error:
                # The editor shows it at its step, so it needs no file and line.
                cause = explain(error, None).removeprefix(f"{node.place.problem('')}: ")
                made.error = whole.variables.redact(cause)
            finally:
                if any(worker.orders for pool in self.pools.values() for worker in pool.workers):
                    self.stop_workers()
                shutil.rmtree(folder, ignore_errors=True)
            made.failures = list(ledger.failures(_KEPT_FAILURES))
            made.hosts = ledger.get("hosts")
        made.outputs = {
            name: frames.concat(collector.collected).head(most) for name, collector in collectors.items()
        }
        made.counts.emitted = sum(rows.height for name, rows in made.outputs.items() if name != ERRORS)
        made.partial |= any(rows.height >= most for rows in made.outputs.values())

    def _dedicate_workers(self, flow: Path) -> None:
        """Replace workers that served another flow or language, since they keep cookies and messages."""
        if self._owner != (flow, language.get()):
            self._owner = flow, language.get()
            self.stop_workers()
        for pool in self.pools.values():
            for worker in pool.workers:
                worker.informed = 0


def _key(node: Node, inputs: list[Sample], budget: Budget) -> str:
    versions = {}
    with suppress(WindrowError, OSError):  # the step will say so when it runs
        versions = dict(node.step.fingerprint(node.site))
        versions |= {str(file): str(file.stat().st_mtime_ns) for file in node.step.code_files(node.site)}
    http = node.step.model_dump(warnings=False) if isinstance(node.step, RequestStep) else None
    sources = [(each.key, link.output) for each, link in zip(inputs, node.inputs, strict=True)]
    names = [columns.source for columns in node.given] if len(inputs) > 1 else None
    saves_files = node.feeds_source and isinstance(node.step, RequestStep) and node.step.saves_files
    place = (node.site.folder, language.get(), budget, node.on_error == "route", saves_files)
    return hashlib.sha256(
        repr(
            (
                place,
                node.name,
                node.step.makes_requests,
                node.options | node.implied,
                http,
                versions,
                sources,
                names,
            )
        ).encode()
    ).hexdigest()


def _numbered(rows: pl.DataFrame, input: int) -> pl.DataFrame:
    if not rows.height:
        return rows
    first = input * PER_INPUT
    return rows.with_columns(
        pl.int_range(first, first + rows.height, dtype=pl.Int64, eager=True).alias(PARENT)
    )


def _as_sampled(node: Node, budget: Budget) -> Node:
    """The node with its `sample_options`, also among those written, from which a worker builds the step."""
    changes = node.step.sample_options(budget.requests)
    if not changes:
        return node
    return replace(node, step=node.step.model_copy(update=changes), options=node.options | changes)


@dataclass
class _OneStepGraph(Graph):
    """One step between stand-ins. It still knows its ancestors, which decide what addresses it may visit."""

    whole: Graph | None = None

    def ancestors(self, node: Node) -> list[Node]:
        assert self.whole
        return self.whole.ancestors(self.whole.nodes[node.id]) if node.id in self.whole.nodes else []


def _one_step_graph(
    whole: Graph, node: Node, given: list[pl.DataFrame], most: int
) -> tuple[Graph, dict[str, "_Collect"]]:
    graph = _OneStepGraph(whole.flow, whole.params, whole.variables, result=Link(node.id), whole=whole)
    sites = named_sites(whole) if isinstance(node.step, RequestStep) else []

    def add(id: str, step: Step, *inputs: Link) -> Link:
        graph.nodes[id] = Node(id, id, step, node.place, node.site, list(inputs))
        return Link(id)

    inputs = [add(f"/in{number}", GivenRows(rows=rows, trust=sites)) for number, rows in enumerate(given)]
    on_error = "route" if node.on_error == "route" else "keep"
    graph.nodes[node.id] = replace(node, inputs=inputs, after=[], on_error=on_error)
    outputs = ["", *node.step.named_outputs(), *([ERRORS] if on_error == "route" else [])]
    # A step that gives no more rows than it got is left to end by itself.
    enough = most + (not isinstance(node.step, Source | RequestStep))
    collectors = {name: _Collect(most=enough, collected=[]) for name in outputs}
    for name, collector in collectors.items():
        add(f"/out.{name}", collector, Link(node.id, name))
    return graph, collectors


class GivenRows(Source):
    """Stands in for the steps before: it yields their sample, and trusts the sites that they name."""

    rows: SkipValidation[Any]
    trust: list[str]

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(tuple(frames.visible(self.rows.columns)), open=True)

    def trusted_sites(self) -> list[str]:
        return self.trust

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        yield Chunk(self.rows, None)


class _Collect(Stateful):
    """Stands in for the steps after: it keeps an output's rows, and closes it once there are `most`."""

    most: int
    collected: SkipValidation[Any]

    def start(self, context: Context) -> Operator:
        return _Collector(self)


class _Collector(Operator):
    def __init__(self, step: _Collect) -> None:
        self.step, self.height = step, 0

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.height >= self.step.most else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.step.collected.append(rows)
        self.height += rows.height
        return Outcome(absorbed=rows.height)
