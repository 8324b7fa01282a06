"""Which steps of a flow keep keys for which targets, and which stored lists are theirs."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product

import orjson

from windrow.engine.graph.build import Graph, Node, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.marking import between, stops_at_known
from windrow.engine.graph.signature import option_digests
from windrow.engine.history.folders import place_of
from windrow.engine.history.key_store import FirstFormatStore, KeyList, Owner
from windrow.engine.history.listing import flow_folders, run_names
from windrow.engine.history.machine import short_digest
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.runtime.checkpoint import ENGINE_STEP
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.values import masked, texts_in, undated
from windrow.flow.workspace import Workspace
from windrow.steps.base import Sink
from windrow.steps.target import Target

FIRST_FORMAT_FILE = "known.db"  # in a flow's history


@dataclass
class Keeper:
    """A step that keeps keys, and one target that its rows go to."""

    node: Node
    sinks: list[Node]  # those that write the target
    target: Target
    is_place: bool  # False for a sink that names no target, and so stands for one itself
    owner: Owner
    # The steps on the way that make rows anew. The marks end there, so those stand in for the sinks.
    totals: list[Node] = field(default_factory=list)

    def is_taken_by(self, node: Node) -> bool:
        """Whether marked rows that reach this step are on their way into the target."""
        return node is not self.node and any(each is node for each in (*self.sinks, *self.totals))

    @property
    def follows_a_stop(self) -> bool:
        """Whether it is for a sink after one that stops at the keys in its own target."""
        return stops_at_known(self.node) and self.sinks[0] is not self.node


def keepers(graph: Graph) -> list[Keeper]:
    endless = graph.endless() if graph.never_ends() else {}
    found: dict[tuple[str, str], Keeper] = {}
    for node in graph.nodes.values():
        if node.step.incremental() or (node.id in endless and node.step.skips_repeats()):
            sinks = _sinks_after(graph, node)
        else:
            later = _sinks_after(graph, node) if stops_at_known(node) else None
            sinks = [] if later is None else [node, *filter(_stores_rows, later)]
        for sink in sinks:
            assert isinstance(sink.step, Sink)
            places = sink.step.places(sink.site)
            series = _series(sink) if places else None
            places = [] if series else places
            for target in places or [series or _stand_in(graph, sink)]:
                keeper = Keeper(node, [], target, bool(places), _owner(graph, node, sink, bool(places)))
                keeper = found.setdefault((node.id, target.address()), keeper)
                keeper.sinks.append(sink)
                keeper.totals += [each for each in between(graph, node, sink) if each.step.makes_rows_anew()]
    return list(found.values())


def _sinks_after(graph: Graph, node: Node) -> list[Node]:
    """Those that store rows; if there are none, those that act once."""
    sinks = [each for each in graph.descendants(node) if isinstance(each.step, Sink)]
    return [*filter(_stores_rows, sinks)] or sinks


def _stores_rows(sink: Node) -> bool:
    assert isinstance(sink.step, Sink)
    return sink.step.target_effect(sink.given) in ("append", "merge")


def _series(sink: Node) -> Target | None:
    """One target for all those that are named after the day, so that tomorrow's gets only what is new."""
    names = [undated(text) for text in texts_in(sink.options) if undated(text) != masked(text)]
    return Target(sink.id, name=f"{sink.name} {short_digest(repr(sorted(names)))}") if names else None


def _stand_in(graph: Graph, sink: Node) -> Target:
    alike = [each.id for each in graph.nodes.values() if each.name == sink.name]
    return Target(
        sink.id, name=f"{sink.name} {alike.index(sink.id)} {dict(sink.step.fingerprint(sink.site))}"
    )


def _owner(graph: Graph, node: Node, sink: Node, is_place: bool) -> Owner:
    source = _digest(graph.ancestors(node))
    recipe = [
        source,
        _digest(graph.ancestors(sink)),
        sink.step.reads(0) if is_place else option_digests(sink),
    ]
    return Owner(
        place_of(graph.flow.file, graph.variables.workspace),
        graph.flow.file.is_file(),
        node.name,
        orjson.dumps(key).decode()
        if (key := node.step.key_columns())
        else short_digest(repr(node.step.reads(0))),
        source,
        short_digest(repr(recipe)),
    )


def _digest(nodes: Iterable[Node]) -> str:
    """Of what the steps do to rows: not of their ids, nor of sinks along the way."""
    kept = (node for node in nodes if not (isinstance(node.step, Sink) or node.id.startswith(ENGINE_STEP)))
    return short_digest(repr([(node.name, sorted(option_digests(node).items())) for node in kept]))


def former_key(owner: Owner, node: Node) -> list[str] | None:
    """The columns of a list's keys, if the step now takes others, and not just the same ones renamed."""
    now = node.step.key_columns()
    if not (now and owner.key.startswith("[")):
        return None
    then: list[str] = orjson.loads(owner.key)
    renamed = len(then) == len(now) and all(
        old == new or any(old not in each.names for each in node.given[:1])
        for old, new in zip(then, now, strict=True)
    )
    return None if renamed else then


def is_gone(owner: Owner, workspace: Workspace) -> bool:
    return bool(owner.has_file) and not (workspace.folder / owner.flow).exists()


def match(wanted: list[Keeper], lists: list[KeyList], workspace: Workspace) -> dict[str, KeyList]:
    """By step id, the list that was its own: in this flow, or in one that has since been renamed or moved.

    Another flow that still exists keeps its lists, since equal keys may mean other rows there.
    """
    ranked = []
    for keeper, found in product(wanted, lists):
        ours, theirs = keeper.owner, found.owner
        alike = (theirs.recipe == ours.recipe, theirs.source == ours.source, theirs.key == ours.key)
        inherited = alike[2 if keeper.is_place else 0] and is_gone(theirs, workspace)
        if theirs.step == ours.step and (theirs.flow == ours.flow or inherited):
            latest = 0 if theirs.flow == ours.flow else found.updated
            ranked.append(((theirs.flow == ours.flow, *alike, latest), keeper.node.id, found))
    matched: dict[str, KeyList] = {}
    for _, id, found in sorted(ranked, key=lambda each: each[0], reverse=True):
        if id not in matched and found not in matched.values():
            matched[id] = found
    return matched


def first_format_lists(graph: Graph) -> Iterator[tuple[Target, KeyList]]:
    """The lists that release 0.1.0 stored for this flow, and for flows whose files are gone.

    It filed them under a digest of the step's id and all its targets, so the flow is needed as it then was.
    """
    workspace = graph.variables.workspace
    place = place_of(graph.flow.file, workspace)
    for folder in (each for each in flow_folders(workspace) if (each / FIRST_FORMAT_FILE).exists()):
        runs = {
            (info.version, repr(info.params)): (run, info.flow)
            for run in (StoredRun(folder / name) for name in run_names(folder))
            if (info := run.info()) and (info.flow == place or not (workspace.folder / info.flow).exists())
        }
        store = FirstFormatStore(folder / FIRST_FORMAT_FILE)
        scopes = store.scopes() if runs else set()
        own = [graph] if any(flow == place for _, flow in runs.values()) else []
        for then in (*own, *_graphs_as_they_were(runs.values(), workspace)):
            taken = set()
            with suppress(WindrowError):  # a connection that it used may be gone
                for keeper in keepers(then):
                    if (scope := _first_format_scope(then, keeper.node)) in scopes:
                        taken.add(scope)
                        owner = replace(keeper.owner, has_file=True)
                        yield keeper.target, KeyList(store, scope, owner, 0.0)
            scopes -= taken


def _graphs_as_they_were(runs: Iterable[tuple[StoredRun, str]], workspace: Workspace) -> Iterator[Graph]:
    for run, place in runs:
        with suppress(WindrowError):
            record = run.require_record()
            graph = build_graph(
                Flow(record.source, workspace.folder / place), record.params, workspace, record.due
            )
            with suppress(WindrowError):  # its input may be gone
                check_graph(graph)
            yield graph


def _first_format_scope(graph: Graph, node: Node) -> str:
    targets = [
        target.replace(str(each.site.folder), "")
        for each in graph.nodes.values()
        if isinstance(each.step, Sink) and node in graph.ancestors(each)
        for target in each.step.targets(each.site)
    ]
    return hashlib.sha256(orjson.dumps([node.id, sorted(targets)])).hexdigest()[:16]
