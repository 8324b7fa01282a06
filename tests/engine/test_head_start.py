import psutil

import windrow
from windrow.engine.workers.pool import head_start


def children():
    return set(psutil.Process().children())


def test_a_run_takes_over_the_workers_that_were_started_for_it(flows, serve):
    before, during = children(), []
    site = serve({"/": lambda request: during.extend(children() - before) or "<p>a"})
    flow = flows.write(f"- fetch: {site.url}/")
    with head_start(flow):
        early = children() - before
        assert windrow.run(flow).rows == 1
    assert early and set(during) == early
    assert children() == before


def test_a_flow_without_requests_starts_none(flows):
    before = children()
    with head_start(flows.write("- range: 3")), head_start(flows.folder / "missing.yaml"):
        assert children() == before
