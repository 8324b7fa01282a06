"""The rows that wait in a run for its verdict, or for `accept`."""

from collections.abc import Iterator
from contextlib import closing

import polars as pl

from windrow.api.history import Folder, Named, NoSuchRun, locate
from windrow.engine.history.folders import History
from windrow.engine.history.settling import graph_as_it_was
from windrow.engine.history.stored_run import PAGES_FOLDER
from windrow.engine.requests.hiding import Hider
from windrow.engine.requests.tokens import Tokens
from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.tables import frames
from windrow.tables.operators.spool import Spool
from windrow.web.pages import PageStore


def has_waiting_rows(run: Named, *, workspace: Folder = None) -> bool:
    try:
        return bool(locate(run, workspace).run.waiting_sizes())
    except NoSuchRun:
        return False


def waiting_rows(run: Named, step: str | None = None, *, workspace: Folder = None) -> Iterator[pl.DataFrame]:
    """In batches, the rows that wait to be appended or merged, also while the run is going.

    `step` is a sink's id or its target; by default, the last that has any.
    """
    found = locate(run, workspace)
    sizes = found.run.waiting_sizes()
    if not sizes:
        raise WindrowError(
            tr(f"No rows wait in run {found.info.id}.", f"运行 {found.info.id} 中没有等待写入的行。")
        )
    graph = graph_as_it_was(History.at(found.flow, found.workspace), found.run.require_record())
    sinks = [(graph.nodes[id], graph.nodes[id].step) for id in sizes]
    named = [
        node
        for node, sink in sinks
        if isinstance(sink, Sink) and step in (None, node.id, sink.destination(node.site))
    ]
    if not named:
        message = tr(f'No rows wait for "{step}".', f"没有等待写入“{step}”的行。")
        raise WindrowError(message + did_you_mean(step or "", sizes))
    node = named[-1]
    with found.run.ledger() as ledger, closing(PageStore(found.run.folder / PAGES_FOLDER)) as pages:
        hider = Hider(Tokens(graph, ledger, pages, None), lambda step, message: None)
    return (
        hider.for_output(rows.drop(frames.hidden(rows.columns)), node)
        for rows in Spool(found.run.held_file(node.id), sizes[node.id])
    )
