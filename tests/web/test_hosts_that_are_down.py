import socket

import pytest
from support.sites import Raw, Reply

from windrow.engine.requests import outage

PAGES = "- range: %d\n- fetch: '%s/item/{value}'"
QUICK = "http: {per_host: 4, backoff: 0.01}"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(outage, "PATIENCE_SECONDS", 0.5)


def test_a_dead_host_fails_its_rows_unsent_and_other_hosts_go_on(flows, serve, impatient, caplog):
    site = serve({"*": "<p>x</p>"})
    with socket.socket() as unused, caplog.at_level("DEBUG", "windrow.requests"):
        unused.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{unused.getsockname()[1]}"
        addresses = [f"{site.url if n % 10 == 9 else dead}/{n}" for n in range(300)]
        result = flows.run(f"- urls: {addresses}\n- fetch:", QUICK)
    assert (result.rows, result.failed) == (30, 270)
    assert all("could not connect" in each.cause for each in result.failures())
    assert "has been down for" in result.failures()[-1].cause
    assert sum(dead in line for line in caplog.messages) < 15


@pytest.mark.parametrize("refusal", [Raw(b""), Reply("bad gateway", 502)], ids=["hangs up", "502"])
@pytest.mark.parametrize("served", [0, 20])
def test_a_host_that_is_down_for_longer_than_a_rows_tries_costs_no_row(flows, serve, refusal, served):
    went_down = []

    def answer(request):
        if len(site.paths) >= served and not went_down:
            went_down.append(request.time)
        return refusal if went_down and request.time < went_down[0] + 1 else "<p>x</p>"

    site = serve({"*": answer, "/robots.txt": answer})
    assert len(flows.rows(PAGES % (60, site.url), QUICK)) == 60


def test_a_long_stretch_of_bad_pages_is_no_dead_host(flows, serve, impatient):
    site = serve({"*": lambda request: Reply("", 502) if int(request.path[6:]) <= 150 else "<p>x</p>"})
    result = flows.run(PAGES % (160, site.url), QUICK)
    assert (result.rows, result.failed) == (10, 150)


def test_rows_that_come_after_a_host_is_back_are_fetched(flows, serve, impatient, monkeypatch):
    monkeypatch.setattr(outage, "_VERDICT_SECONDS", 0.2)
    state = {"down": True}

    site = serve({"*": lambda _: Raw(b"") if state["down"] else "<p>x</p>"})
    site.routes["/robots.txt"] = site.routes["*"]
    bell = serve({"*": lambda _: state.update(down=False) or Reply("<p>x</p>", delay=0.3)})
    steps = f"""
    - range: 20
    - fetch: '{site.url}/item/{{value}}'
      id: early
    - write_file: early.csv
    - range: 1
      after: early
    - fetch: {bell.url}
    - range: {{end: 20, into: n, combine: cross}}
    - fetch: '{site.url}/item/{{n}}'
    """
    result = flows.run(steps, QUICK)
    assert (result.rows, result.failed) == (20, 20)


@pytest.mark.parametrize("rows", [1, 300])
def test_a_host_that_accepts_and_hangs_costs_one_timeout(flows, impatient, monkeypatch, caplog, rows):
    monkeypatch.setattr(outage, "KNOCK_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, caplog.at_level("DEBUG", "windrow.requests"):
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        result = flows.run(PAGES % (rows, url), "http: {timeout: 1, backoff: 0.01}")
    assert result.failed == rows
    assert all(each.cause.count("timed out (the site has been down") for each in result.failures())
    assert sum("timed out after 1 s" in line for line in caplog.messages) == 1
