"""Any flow gives the same rows, types, files and counts, however it is run, broken off or retried.

WINDROW_EXAMPLES=20 tries twenty times as many flows.
"""

import os
import re
import shutil
from collections import Counter
from functools import partial
from random import Random
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st
from support.crashes import crash_once, run_with_crashes
from support.outputs import cells_of, written
from support.random_flows import RandomFlow, answer
from support.sites import Reply
from support.workers import workers as workers

import windrow
from windrow.engine.graph.build import build_graph
from windrow.engine.runtime import plan, queues
from windrow.flow.document import Flow
from windrow.flow.workspace import open_workspace
from windrow.tables.operators import spill


def examples(count):
    return settings(
        max_examples=count * int(os.environ.get("WINDROW_EXAMPLES", 1)),
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # a smaller seed is no simpler
        suppress_health_check=list(HealthCheck),
    )


def observe(run, flow):
    """What must not depend on the way of running."""
    try:
        result = run(flow)
    except windrow.RunError as error:
        assert "fault in Windrow" not in str(error), (error.result.folder / "error.txt").read_text("utf-8")
        return {"status": "failed"}
    graph = build_graph(Flow.load(flow), {}, open_workspace(None, flow.parent))
    failures = sorted((each.step, each.row or 0, each.cause) for each in result.failures())
    assert Counter(step for step, _, _ in failures) == +Counter(
        {id: counts.failed - counts.routed for id, counts in result.steps.items()}
    )
    # How far a step runs ahead of one that stops it depends on timing.
    stoppers = [node for node in graph.nodes.values() if node.step.stops_early() or node.step.closes_groups()]
    ahead = {each.id for node in stoppers for each in (node, *graph.ancestors(node))}
    chain = all(len(graph.readers(node)) <= 1 and len(node.inputs) <= 1 for node in graph.nodes.values())
    # A sink that waits for the verdict has passed its rows on by the time that it refuses some.
    uneven = {
        id
        for id, each in result.steps.items()
        if graph.nodes[id].name == "route" or (graph.nodes[id].name.startswith("write_") and each.failed)
    }
    counts = {}
    for id, each in result.steps.items():
        assert min(each.passed, each.filtered, each.failed) >= 0
        assert each.rows_in == each.passed + each.filtered + each.failed
        if id not in ahead:
            counts[id] = (each.rows_in, each.filtered, each.failed, each.emitted, each.counters)
            inputs = graph.nodes[id].inputs
            if inputs and not any(link.output or link.node in uneven for link in inputs):
                assert each.rows_in == sum(result.steps[link.node].emitted for link in inputs), id
    frame = result.frame()
    return {
        "status": "finished",
        "rows": repr(result.dicts()),
        "types": list(frame.schema.items()),
        "failures": [each for each in failures if chain or each[0] not in ahead],
        "counts": counts,
        "files": {path.name: written(path) for path in flow.parent.glob("out*")},
    }


def require_same(made, ways):
    """`ways` run the flow, each in a copy of its folder, and are compared with a plain run."""
    found = {}
    for name, run in {"plain": partial(windrow.run, keep_rows=True), **ways}.items():
        folder = shutil.copytree(made, made.with_name(f"{made.name}-{name}"))
        found[name] = observe(run, folder / "flow.yaml")
        plain = found["plain"]
        # A preview has no sinks, which may fail rows.
        if name != "preview" or "write_" not in (made / "flow.yaml").read_text("utf-8"):
            for key in plain:
                assert found[name][key] == plain[key], f"{name}: {key}"


def cramped(flow, seed):
    """With room for a few rows only, so that queues fill and everything spills to disk."""
    with (
        patch.object(plan, "QUEUE_ROWS", 2),
        patch.object(queues, "_MEMORY_BYTES", 500),
        patch.object(spill, "MEMORY", 3000),
    ):
        return run_with_crashes(flow, seed + 1, crashes=2)


def local_ways(seed):
    return {
        "serial": partial(windrow.run, keep_rows=True, serial=True, batch_rows=1 + seed % 3),
        "crashed": partial(run_with_crashes, seed=seed, crashes=3),
        "cramped": partial(cramped, seed=seed),
        "preview": partial(windrow.preview, rows=None),
    }


def outcome(flow, run):
    """The rows and the targets, once all that waits is accepted."""
    result = run(flow)
    if any(each.waiting for each in result.deliveries):
        windrow.accept(flow, yes=True)
    return repr(result.dicts()), {path.name: written(path) for path in flow.parent.glob("out*")}


def in_a_copy(made, name):
    return shutil.copytree(made, made.with_name(name)) / "flow.yaml"


def make(seed, tmp_path_factory, site=None, **options):
    (folder := tmp_path_factory.mktemp("flow") / "made").mkdir()
    RandomFlow(seed, folder, site, **options)
    note((folder / "flow.yaml").read_text("utf-8"))
    return folder


@examples(12)
@given(seed=st.integers(0, 2**32))
def test_cleaning_flows(seed, tmp_path_factory):
    require_same(make(seed, tmp_path_factory), local_ways(seed))


def test_flows_with_requests_and_scripts(tmp_path_factory, serve, workers):
    site = serve({"*": answer})
    workers.start(1)

    @examples(2)
    @given(seed=st.integers(0, 2**32))
    def compare(seed):
        distributed = partial(windrow.run, keep_rows=True, broker=workers.url)
        killed = partial(run_with_crashes, seed=seed, crashes=2, hard=True)
        ways = local_ways(seed) | {"distributed": distributed, "killed": killed}
        require_same(make(seed, tmp_path_factory, site.url), ways)

    compare()


def check_plain_run_after_a_crash(seed, made):
    run = partial(windrow.run, keep_rows=True)
    try:
        once = outcome(in_a_copy(made, "once"), run)
    except windrow.RunError:
        return
    flow = in_a_copy(made, "crashed")
    if not crash_once(flow, seed, hard=seed % 2 == 0):  # unless it ended before the crash was due
        assert outcome(flow, run) == once


@examples(8)
@given(seed=st.integers(0, 2**32))
def test_a_plain_run_after_a_crash_leaves_what_one_run_would(seed, tmp_path_factory):
    check_plain_run_after_a_crash(seed, make(seed, tmp_path_factory, ends_in_sink=True))


def check_retry_after_failures(seed, made, site):
    site.routes["*"] = answer
    try:
        rows, targets = outcome(in_a_copy(made, "healthy"), partial(windrow.run, keep_rows=True))
    except windrow.RunError:
        return
    flow = in_a_copy(made, "failing")
    site.routes["*"] = lambda request: (
        Reply("", 500) if Random(f"{seed}{request.target}").random() < 0.3 else answer(request)
    )
    try:
        windrow.run(flow, keep_rows=True, batch_rows=1 + seed % 3)
    except windrow.RunError as error:  # a column that only the failed pages would have brought
        assert "No earlier step makes" in str(error)
        return
    site.routes["*"] = answer
    before = {path.name: written(path) for path in flow.parent.glob("out*")}
    try:
        retried, found = outcome(flow, windrow.retry)
    except windrow.RunError as error:  # the stored rows hang on those that failed, as row numbers do
        assert "that it appended before" in str(error)
        assert {name: written(flow.with_name(name)) for name in before} == before
        return
    assert retried == rows
    for step in Flow.load(flow).tree()["steps"]:
        name = f"out{step['id'][1:]}"
        for file in (file for file in targets if re.match(rf"{name}\b", file)):
            if "key" in step.get("write_table", ()):
                continue  # what the first run stored under a key stays, or has come first
            if any(word in repr(step) for word in ("'mode': 'append'", "'append': 'true'")):
                assert cells_of(flow.with_name(file)) == cells_of(made.with_name("healthy") / file), file
            else:
                assert found[file] == targets[file], file


def test_a_retry_leaves_what_a_run_without_failures_would(tmp_path_factory, serve):
    site = serve({})

    @examples(3)
    @given(seed=st.integers(0, 2**32))
    def compare(seed):
        check_retry_after_failures(seed, make(seed, tmp_path_factory, site.url, ends_in_sink=True), site)

    compare()
