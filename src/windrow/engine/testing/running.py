"""Runs a flow on a test's pages and inputs alone, and holds its rows against the expected ones."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from windrow.engine.graph.build import Graph, Link, Node, build_graph
from windrow.engine.history.result import Result, RunError
from windrow.engine.history.states import FINISHED
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.rerun import reruns
from windrow.engine.rerun.redaction import Scrubber
from windrow.engine.testing import row_files
from windrow.engine.testing.folder import (
    BRANCHES_FOLDER,
    LAST_ROWS_FILE,
    RecordedTest,
    branch_file,
    write_lines,
)
from windrow.errors import WindrowError
from windrow.flow.attached import Attached
from windrow.flow.document import Flow
from windrow.flow.stand_ins import StandInWorkspace
from windrow.flow.workspace import Workspace
from windrow.language import language, tr
from windrow.steps.base import Sink
from windrow.steps.runtime import Site
from windrow.steps.sources._frame import FrameRows
from windrow.steps.web._crawl_step import CrawlStep
from windrow.tables import frames
from windrow.tables.operators.differences import Difference, compare

_SHOWN_CAUSES = 3


@dataclass
class Tested:
    """What came of one test."""

    folder: Path
    rows: int = 0  # that were compared
    problems: list[str] = field(default_factory=list)
    differences: dict[str, Difference] = field(default_factory=dict)  # by the file of expected rows

    @property
    def passed(self) -> bool:
        return not (self.problems or self.differences)


@dataclass
class _Made:
    lines: list[str]
    failed: dict[str, int]
    is_ordered: bool
    result: Result


def run_test(flow: Flow, test: RecordedTest, workspace: Workspace) -> Tested:
    """Raises WindrowError if the flow cannot be run."""
    tested, made = Tested(test.folder), _make_rows(flow, test, workspace)
    for name in (name for name in test.manifest.failed if name not in made):
        tested.problems.append(
            tr(f"{name}: the flow no longer has this branch.", f"{name}：流程中已没有这个分支。")
        )
    for name, now in made.items():
        file = test.folder / name
        if not file.exists():
            tested.problems.append(tr(f"There is no {name} yet.", f"还没有 {name}。"))
            continue
        expected, got = row_files.read_cells(file), row_files.cells_of(now.lines)
        tested.rows += got.height
        if not got.height:  # no rows tell nothing of the columns
            got = expected.clear()
        found = compare(expected, got)
        if not found.same == expected.height == got.height or found.columns_added or found.columns_removed:
            tested.differences[name] = found
        elif expected.columns != got.columns:
            tested.problems.append(
                tr(f"{name}: the columns are in another order.", f"{name}：列的顺序变了。")
            )
        elif now.is_ordered and not expected.equals(got):
            tested.problems.append(tr(f"{name}: the rows are in another order.", f"{name}：行的顺序变了。"))
        tested.problems += _other_failures(now, test.manifest.failed.get(name, {}))
    tested.problems = list(dict.fromkeys(tested.problems))
    return tested


def update_test(flow: Flow, test: RecordedTest, workspace: Workspace) -> None:
    """Expect from now on what the flow gives. Raises WindrowError if that is nothing."""
    made = _make_rows(flow, test, workspace)
    if not any(each.lines for each in made.values()):
        causes = [failure.cause for each in made.values() for failure in each.result.failures(1)]
        nothing = tr(
            "The flow makes no rows of the recorded pages and inputs, so there is nothing to test.",
            "流程未能从录制的页面和输入得到任何行，因此没有可测试的内容。",
        )
        raise WindrowError(" ".join([nothing, *causes[:1]]))
    shutil.rmtree(test.folder / BRANCHES_FOLDER, ignore_errors=True)
    for name, each in made.items():
        write_lines(test.folder / name, each.lines if each.is_ordered else sorted(each.lines))
    test.manifest.failed = {name: each.failed for name, each in made.items()}
    test.save()


def _other_failures(now: _Made, expected: dict[str, int]) -> Iterator[str]:
    for step in (step for step in expected | now.failed if expected.get(step) != now.failed.get(step)):
        count, before = now.failed.get(step, 0), expected.get(step, 0)
        yield tr(
            f"{step}: {count:,} row(s) failed, where {before:,} should.",
            f"{step}：有 {count:,} 行失败，预期为 {before:,} 行。",
        )
        causes = [each.cause for each in now.result.failures() if each.step == step and count > before]
        yield from (f"  {cause}" for cause in causes[:_SHOWN_CAUSES])


def _make_rows(flow: Flow, test: RecordedTest, workspace: Workspace) -> dict[str, _Made]:
    """By the file that expects them: the rows wherever they leave the flow."""
    manifest = test.manifest
    space = StandInWorkspace(workspace.folder, frozenset({"secret", "env", "connection"}), manifest.env)
    # The recorded requests lack the credentials that are typed into the flow, so it must lack them too.
    clean = flow.with_text(Scrubber(flow, manifest.params, (), (), space).flow)
    whole = space.fitted(lambda: build_graph(clean, manifest.params, space, manifest.due))
    with tempfile.TemporaryDirectory(prefix="windrow-", ignore_cleanup_errors=True) as folder:
        run, made = test.as_run(Path(folder)), {}
        for name, link in _ends(whole).items():
            graph = build_graph(clean, manifest.params, space, manifest.due)
            graph.nodes = {id: _isolated(node, graph, test) for id, node in graph.nodes.items()}
            made[name] = _rows_at(link, graph, run, test)
        return made


def _rows_at(link: Link, graph: Graph, run: StoredRun, test: RecordedTest) -> _Made:
    with _speaking(test):
        result = reruns.rebuild(graph, run, None, step=str(link))
    if result.status not in FINISHED:
        raise RunError(result)
    lines = row_files.lines_of(frames.concat(list(result.batches(nested=True))))
    failed = {id: counts.unhandled for id, counts in result.steps.items() if counts.unhandled}
    crawls = any(isinstance(node.step, CrawlStep) for node in graph.nodes.values())
    return _Made(lines, failed, not crawls, result)


@contextmanager
def _speaking(test: RecordedTest) -> Iterator[None]:
    token = language.set(test.manifest.language)
    try:
        yield
    finally:
        language.reset(token)


def _ends(graph: Graph) -> dict[str, Link]:
    """The last step's output, and each other that goes to a sink or to a step whose rows were recorded."""
    assert graph.result

    def before_sinks(link: Link) -> Link:
        while not link.output and isinstance((node := graph.nodes[link.node]).step, Sink) and node.inputs:
            link = node.inputs[0]
        return link

    ends = {before_sinks(graph.result): LAST_ROWS_FILE}
    for node in graph.nodes.values():
        if node.inputs and (isinstance(node.step, Sink) or not node.step.is_self_contained()):
            ends.setdefault(before_sinks(node.inputs[0]), branch_file(node.id))
    return {name: link for link, name in ends.items()}


def _isolated(node: Node, graph: Graph, test: RecordedTest) -> Node:
    """The step as it runs in a test."""
    if isinstance(node.step, Sink) and not node.inputs:
        return replace(node, name="rows", step=FrameRows(rows=Attached.of("", frames.concat([]))), options={})
    if node.step.is_self_contained():
        changes = node.step.offline_options()
        return replace(node, step=node.step.model_copy(update=changes), options=node.options | changes)
    if node.id in test.manifest.file_readers:
        return replace(node, site=Site(test.files / folder_of(node, graph), node.site.workspace))
    if node.id not in test.manifest.inputs:
        message = tr("The test has no input for it. Record it again.", "测试中没有此步骤的输入。请重新录制。")
        raise WindrowError(str(node.place.problem(message)))
    rows = row_files.read_rows(test.input_file(node.id), test.manifest.inputs[node.id])
    return replace(
        node, name="rows", step=FrameRows(rows=Attached.of("", rows)), options={}, inputs=[], after=[]
    )


def folder_of(node: Node, graph: Graph) -> Path:
    """Where a step's paths start, from the flow's folder. Raises ValueError if that is outside."""
    return node.site.folder.relative_to(graph.flow.path.resolve().parent)
