import os

import pytest

pytestmark = pytest.mark.server


@pytest.fixture
def broker(request):
    """Windows has no Redis, so there WINDROW_TEST_BROKER names one."""
    return os.environ.get("WINDROW_TEST_BROKER") or request.getfixturevalue("redis_url")


def test_a_worker_makes_a_runs_requests(plain, broker, serve):
    site = serve({"*": lambda request: f"<h1>第{request.path[1:]}页</h1>"})
    flow = plain.flow(
        "range: 30",
        f"fetch: '{site.url}/{{value}}'",
        "extract: {title: h1}",
        "select: [title]",
        "write_file: out.csv",
    )
    with plain.running("worker", "--broker", broker, "--processes", "1", ready="is ready"):
        plain.run("run", flow, "--broker", broker)
    assert plain.lines("out.csv") == ["title", *(f"第{number}页" for number in range(1, 31))]


def test_an_idle_worker_ends_by_itself(plain, broker):
    assert "is ready" in plain.run("worker", "--broker", broker, "--idle", "1")
