"""Turns a checked graph into stages, fusing the neighbours that can run as one."""

import hashlib
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from windrow.engine.graph.build import Graph, Link, Node
from windrow.engine.graph.holding import held_sinks, must_store_first
from windrow.engine.graph.marking import gives_up_routed_rows
from windrow.engine.graph.sites import named_sites
from windrow.engine.runtime.accounts import Account, stamp_column
from windrow.engine.runtime.checkpoint import Checkpoint, PagesState, QueueState, StageState
from windrow.engine.runtime.queues import Queue
from windrow.engine.runtime.stages.base import Run, Settings, Stage
from windrow.engine.runtime.stages.groups import GroupStage, feeders_within_groups, safe_to_cut_short
from windrow.engine.runtime.stages.held import HeldStage
from windrow.engine.runtime.stages.operators import OperatorStage, WriterStage
from windrow.engine.runtime.stages.source import SourceStage
from windrow.engine.runtime.stages.transforms import TransformStage, fusable
from windrow.steps.base import Sink, Source, Stateful, Transform
from windrow.steps.spider_source import SpiderSource

if TYPE_CHECKING:
    from windrow.engine.requests.hosts import Hosts

QUEUE_ROWS = 50_000
_ALL_ROWS = Settings.batch_rows
_MOST_FUSED = 50  # planning a query takes time by the square of its length


class Plan:
    """The stages in graph order, in the state of the last checkpoint."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.stages: list[Stage] = []
        self.hosts: Hosts | None = None
        graph = run.graph
        saved = run.ledger.checkpoint()
        self.accounts = {
            id: Account(node, run.ledger, saved.accounts.get(id), run.hider)
            for id, node in graph.nodes.items()
        }
        self._held = _held(run, saved)
        for nodes in _nodes_by_stage(graph, saved.stages):
            inputs = [self._connect(nodes[0], index, saved.queues) for index in range(len(nodes[0].inputs))]
            accounts = [self.accounts[node.id] for node in nodes]
            self.stages.append(self._stage(accounts, inputs, saved.stages.get(nodes[0].id)))
        stage_of = {account.node.id: stage for stage in self.stages for account in stage.accounts}
        # Where no step can wait for the last row, it is better that they see as far ahead as they can.
        cuts_batches = not run.endless and (run.settings.preview_rows or _ALL_ROWS) >= _ALL_ROWS
        for stage in self.stages:
            node = stage.accounts[0].node
            stage.outputs = [queue for account in stage.accounts for queue in account.queues()]
            stage.awaits = [stage_of[each.id] for id in node.after for each in _awaited_with(graph, id)]
            if isinstance(stage, OperatorStage):
                stage.may_wait = any(each.open for each in node.given) and _may_wait(graph, node)
            for account in stage.accounts:
                account.cuts_batches = cuts_batches
                account.note_failed = run.input_files.note_failed
                if account.node.on_error == "route":
                    account.gives_up_routed = gives_up_routed_rows(graph, account.node)
            if isinstance(stage, HeldStage):
                stage.stores_first = must_store_first(graph, node)
                above = (stage_of[each.id] for each in graph.ancestors(node))
                stage.before = tuple(each for each in above if isinstance(each, HeldStage))
                for each in stage.before:
                    each.account.stamp = stamp_column(each.account.node.id)
            elif isinstance(stage, WriterStage):
                # Keys too must be in the ledger before their rows are in the target.
                stage.committed_only = _may_differ(graph, node, self._held) or run.known.are_kept_for(node)
            if isinstance(stage, OperatorStage) and node.step.stops_early():
                stage.feeders = [self.accounts[each.id] for each in _feeders(graph, node)]
            elif isinstance(stage, GroupStage):
                feeders = feeders_within_groups(graph, node, _feeders(graph, node))
                stage.feeders = [self.accounts[each.id] for each in feeders]
                stage.cut_short = [stage_of[each.id] for each in safe_to_cut_short(node, feeders)]
            for feeder in stage.feeders if isinstance(stage, OperatorStage) else ():
                feeder.stamp = stamp_column(feeder.node.id)

    def save(self) -> None:
        run = self.run
        run.tokens.save()
        if self.hosts:
            self.hosts.save()
        checkpoint = Checkpoint(
            stages={each.accounts[0].node.id: StageState(each.done, each.save()) for each in self.stages},
            queues={queue.name: queue.save() for stage in self.stages for queue in stage.inputs},
            accounts={id: account.save() for id, account in self.accounts.items()},
            pages=PagesState(run.pages.save(), run.pages.count),
            warnings=run.warnings,
        )
        run.ledger.put_checkpoint(checkpoint)

    def writers(self) -> list[WriterStage]:
        return [stage for stage in self.stages if isinstance(stage, WriterStage)]

    def close(self) -> None:
        for stage in self.stages:
            stage.close()

    def _connect(self, node: Node, index: int, saved: dict[str, QueueState]) -> Queue:
        name, link = f"{node.id}#{index}", node.inputs[index]
        queue = Queue(name, self.run.ledger, saved.get(name), 1 if self.run.preview else QUEUE_ROWS)
        self.accounts[link.node].outputs[link.output].append(queue)
        return queue

    def _stage(self, accounts: list[Account], inputs: list[Queue], saved: StageState | None) -> Stage:
        step = accounts[0].node.step
        arguments = (self.run, accounts, inputs, saved)
        if isinstance(step, SpiderSource):
            from windrow.engine.runtime.stages.spider import SpiderStage

            return SpiderStage(*arguments)
        if isinstance(step, Source):
            return SourceStage(*arguments)
        if step.closes_groups():
            return GroupStage(*arguments)
        if accounts[0].node.id in self._held:
            return HeldStage(*arguments)
        if isinstance(step, Stateful):
            return WriterStage(*arguments) if isinstance(step, Sink) else OperatorStage(*arguments)
        if isinstance(step, Transform) and not step.in_worker:
            return TransformStage(*arguments)
        # The rest start processes, and import what flows without them can spare.
        if isinstance(step, Transform):
            from windrow.engine.runtime.stages.batches import BatchStage

            return BatchStage(*arguments)
        from windrow.engine.requests.hosts import Hosts
        from windrow.engine.runtime.stages.crawl import CrawlStage
        from windrow.engine.runtime.stages.fetch import FetchStage
        from windrow.steps.web._crawl_step import CrawlStep

        self.hosts = self.hosts or Hosts(
            self.run.ledger, named_sites(self.run.graph), _cookies_digest(self.run.graph)
        )
        return (CrawlStage if isinstance(step, CrawlStep) else FetchStage)(*arguments, self.hosts)


def _held(run: Run, saved: Checkpoint) -> set[str]:
    """The sinks whose rows wait for the verdict. A run goes on as it began, also one of release 0.1.0."""
    if saved.stages:
        return set(saved.held())
    if run.preview or run.settings.dry:
        return set()
    return held_sinks(run.graph).difference(run.rerun.left_out if run.rerun else ())


def _nodes_by_stage(graph: Graph, saved_stages: Collection[str]) -> list[list[Node]]:
    """The nodes of each stage. A step that began a stage in the checkpoint still does: rows wait there."""
    awaited = {id for node in graph.nodes.values() for id in node.after}
    readers = Counter(link.node for node in graph.nodes.values() for link in node.inputs)
    stretches: list[list[Node]] = []
    ending_in: dict[Link, list[Node]] = {}
    for node in graph.nodes.values():
        stretch = ending_in.get(node.inputs[0]) if len(node.inputs) == 1 and not node.after else None
        if (
            stretch
            and stretch[-1].id not in awaited
            and node.id not in saved_stages
            and _can_fuse(stretch, node, readers)
        ):
            del ending_in[node.inputs[0]]
            stretch.append(node)
        else:
            stretches.append(stretch := [node])
        ending_in[Link(node.id)] = stretch
    return stretches


def _can_fuse(stretch: list[Node], node: Node, readers: Counter[str]) -> bool:
    before = stretch[-1]
    if before.step.makes_requests and node.step.reads_pages:
        from windrow.steps.web._page_step import PageStep
        from windrow.steps.web._request_step import PagedRequest, PageRequest

        if node.step.selector_columns() and not isinstance(before.step, PagedRequest):
            return False  # a crawl's tasks carry no cells
        if isinstance(before.step, PageRequest) and isinstance(node.step, PageStep):
            return node.step.reads_where_fetched(before.step.into)
    return (
        fusable(before.step) and fusable(node.step) and readers[before.id] == 1 and len(stretch) < _MOST_FUSED
    )


def _awaited_with(graph: Graph, id: str) -> list[Node]:
    """What `after: id` waits for: that step, and the sinks before it."""
    node = graph.nodes[id]
    return [*(each for each in graph.ancestors(node) if isinstance(each.step, Sink)), node]


def _may_differ(graph: Graph, node: Node, held: Collection[str]) -> bool:
    """Whether a resumed run might give the node other rows. Rows that an earlier sink stored are settled."""
    differing = set()
    for each in graph.ancestors(node):
        stored = isinstance(each.step, Sink) and each.id not in held
        inherited = any(link.node in differing for link in each.inputs) and not stored
        if inherited or not each.step.repeatable():
            differing.add(each.id)
    return any(link.node in differing for link in node.inputs)


def _may_wait(graph: Graph, node: Node) -> bool:
    """Whether a node's inputs end, and no later step means to cut their requests short."""
    if any(link.node in graph.endless() for link in node.inputs):
        return False
    later = (each.step for each in (node, *graph.descendants(node)))
    is_cut_short = any(step.stops_early() or step.closes_groups() for step in later)
    return not (is_cut_short and any(each.step.makes_requests for each in graph.ancestors(node)))


def _feeders(graph: Graph, node: Node) -> list[Node]:
    """The steps before a node that work for it alone and keep their rows' order."""
    feeders = []
    while len(node.inputs) == 1:
        above = graph.nodes[node.inputs[0].node]
        if graph.readers(above) != [node] or isinstance(above.step, Sink | Source) or above.step.needs_end():
            break
        feeders.append(node := above)
    return feeders


def _cookies_digest(graph: Graph) -> str:
    """Changes whenever the cookies that the flow itself sends do."""
    from windrow.steps.web._http import Http

    steps = [node.step if isinstance(node.step, Http) else None for node in graph.nodes.values()]
    headers = [step and step.headers.get("cookie") for step in steps]
    return hashlib.sha256(repr([headers, [step and step.cookies for step in steps]]).encode()).hexdigest()
