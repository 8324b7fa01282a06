"""Makes a test of a run: some of its pages and inputs, without credentials."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from windrow.engine.graph.build import Graph, Node, build_graph
from windrow.engine.history.result import RunError
from windrow.engine.history.states import FINISHED
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.rerun import reruns
from windrow.engine.rerun.exported_run import scrubbed_request, scrubber_of
from windrow.engine.rerun.redaction import Scrubber
from windrow.engine.rerun.responses import RecordedResponses
from windrow.engine.runtime.ledger import LoggedRequest
from windrow.engine.testing import row_files
from windrow.engine.testing.folder import Manifest, RecordedTest, write_lines
from windrow.engine.testing.running import folder_of
from windrow.flow.credentials import hide_passwords
from windrow.flow.document import Flow
from windrow.flow.params import references_in
from windrow.flow.values import masked
from windrow.flow.workspace import Workspace
from windrow.language import language
from windrow.steps.base import Source
from windrow.tables import frames

_MOST_FILE_BYTES = 1_000_000  # of one step; of more, only the first rows are recorded
_MOST_HOSTS = 100  # a step's pages are limited to that many times a host's
_HOST = re.compile(r"://([^/?#\s]*)")


def record(
    flow: Flow, run: StoredRun, workspace: Workspace, folder: Path, *, pages: int, rows: int
) -> RecordedTest:
    """Write all of a test but its expected rows into `folder`. `pages` is for each step and host."""
    record = run.require_record()
    graph = build_graph(flow, record.params, workspace, record.due)
    with closing(RecordedResponses(run.folder)) as responses:
        scrubber = scrubber_of(flow, record, responses.ledger, workspace, graph.variables.confidential)
        started = datetime.fromisoformat(record.started)
        manifest = Manifest(started=started, due=record.due, seed=record.seed, language=language.get())
        manifest.params = {name: str(value) for name, value in scrubber.params.items()}
        manifest.env = dict(_environment(graph, scrubber))
        test = RecordedTest(folder, manifest)
        for logged in _first(responses.ledger.logged_requests(), pages, list(graph.nodes)):
            test.add_request(*scrubbed_request(logged, responses.pages, scrubber))
    for node in (node for node in graph.nodes.values() if not node.step.is_self_contained()):
        if not _copy_files(node, graph, test, scrubber):
            alone = build_graph(flow, record.params, workspace, record.due)
            result = reruns.rebuild(alone, run, None, step=node.id, rows=rows)
            if result.status not in FINISHED:
                raise RunError(result)
            read = frames.concat(list(result.batches(nested=True)))
            manifest.inputs[node.id] = row_files.types_of(read if read.height else result.frame())
            write_lines(test.input_file(node.id), map(scrubber.json, row_files.lines_of(read)))
    return test


def _first(requests: Iterable[LoggedRequest], most: int, steps: list[str]) -> list[LoggedRequest]:
    """The first pages of all lists come before the second page of any."""
    taken: Counter[tuple[str, str | None]] = Counter()
    chosen = []
    for each in sorted(requests, key=lambda each: (each.number, each.row)):
        host = (each.step, found[1] if (found := _HOST.search(each.request)) else "")
        if each.step in steps and taken[host] < most and taken[each.step, None] < most * _MOST_HOSTS:
            taken.update([host, (each.step, None)])
            chosen.append(each)
    return sorted(chosen, key=lambda each: (steps.index(each.step), each.row, each.number))


def _environment(graph: Graph, scrubber: Scrubber) -> Iterator[tuple[str, str]]:
    """The variables that the flow reads, but for credentials."""
    texts = [Flow.load(file).text for file in {node.place.file for node in graph.nodes.values()}]
    for name in sorted({name for text in texts for name in references_in(text)}):
        kind, _, key = name.partition(".")
        if kind == "env" and key in graph.variables.workspace.environment:
            value = graph.variables.expand(f"${{{name}}}")
            if masked(value) == value:
                yield key, hide_passwords(scrubber.text(str(value)))


def _copy_files(node: Node, graph: Graph, test: RecordedTest, scrubber: Scrubber) -> bool:
    """Copy a source's files if they are small and lie with the flow, so that reading them is tested too."""
    files = node.step.input_files(node.site) if isinstance(node.step, Source) and not node.after else []
    if not files or sum(file.stat().st_size for file in files) > _MOST_FILE_BYTES:
        return False
    with suppress(ValueError):  # a path leads out of the flow's folder
        copies = {
            test.files / folder_of(node, graph) / file.relative_to(node.site.folder): file for file in files
        }
        if not any(".." in copy.relative_to(test.files).parts for copy in copies) and not _is_absolute(node):
            for copy, file in copies.items():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(scrubber.data(file.read_bytes()))
            test.manifest.file_readers.append(node.id)
            return True
    return False


def _is_absolute(node: Node) -> bool:
    return Path(str(node.options.get("path", ""))).expanduser().is_absolute()
