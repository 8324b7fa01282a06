import base64
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
from support.flows import Flows
from support.sites import Reply
from support.workers import TIMEOUT, Workers, echo, numbered, numbers, wait_until

import windrow


def test_workers_stay_for_late_links_then_leave_and_free_all_keys(
    flows, serve, workers, redis_server, background
):
    links = "".join(f'<a href="/{number}">x</a>' for number in range(1, 11))
    site = serve({"/slow": Reply(links, delay=2), "*": echo})
    steps = f"""
        - urls: {site.url}/slow
        - fetch
        - extract: {{each: a, fields: {{link: "::attr(href)"}}}}
        - fetch: "{{link}}"
        - extract: {{fields: {{n: p}}}}
        - select: n
    """
    run = background(flows, steps, redis_server.url, "http: {delay: 0.1}")
    run.waits_for(f"a worker (windrow worker --broker {redis_server.url})")
    assert site.requests == []
    three = workers.start(3, "--idle", "1.5")
    assert run.result(60) == numbers(10)
    assert not [key for key in redis_server.names() if ":run:" in key]
    assert [each.wait(30) for each in three] == [0, 0, 0]
    assert redis_server.names() == []
    # One pace for the host, and one look at its robots.txt, however many workers there are.
    times = [request.time for request in site.requests[-10:]]
    assert times[-1] - times[0] > 0.8
    assert len(site.requests) == len(site.paths) + 1


def test_a_worker_serves_two_runs_and_keeps_their_cookies_apart(tmp_path, serve, cluster, background):
    def login(request):
        wait_until(lambda: sum(path.startswith("/login") for path in site.paths) == 2)
        return Reply("welcome", headers={"set-cookie": f"user={request.query['as']}"})

    site = serve({"/login": login, "*": lambda request: f"<p>{request.headers['cookie']}</p>"})
    cluster.start(2)
    runs = {}
    for user in ("ann", "bo"):
        (tmp_path / user).mkdir()
        steps = f"- urls: {site.url}/login?as={user}\n- fetch\n" + numbered(site, 12).replace(
            "into: i", "into: i, combine: cross"
        )
        runs[user] = background(Flows(tmp_path / user), steps, cluster.url)
    for user, run in runs.items():
        assert run.result(60) == [{"n": f"user={user}"}] * 12
    wait_until(lambda: sum(member.units for member in cluster.listed().values()) == 26)


def test_pages_and_downloads_come_home_and_scripts_stay_there(flows, serve, workers, redis_url):
    site = serve({"/file.bin": Reply(b"\x00\x01", headers={"content-type": "application/zip"}), "*": echo})
    (flows.folder / "helper.py").write_text("def double(text): return text * 2", encoding="utf-8")
    (worker,) = workers.start(1)
    then = f"""- filter: i > 0
- extract: {{fields: {{n: p}}}}
- python: {{script: 'import helper; helper.double(n)', into: n}}
- download: {{url: '{site.url}/file.bin', name: 'copy {{i}}'}}"""
    result = flows.run(numbered(site, 2, then), broker=redis_url)
    assert [row["n"] for row in result.dicts()] == ["11", "22"]
    assert result.page(1).body == b"<p>2</p>"
    assert [(flows.folder / row["file"]).read_bytes() for row in result.dicts()] == [b"\x00\x01"] * 2
    assert os.listdir(workers.folder) == [worker.name]  # noqa: PTH208
    wait_until(lambda: not psutil.Process(worker.pid).children())


def test_a_worker_that_leaves_or_loses_its_process_hands_over_at_once(flows, serve, cluster, background):
    site = serve({"/1": [Reply(delay=60), Reply(delay=60), echo]})
    (first,) = cluster.start(1, "--timeout", "100")
    run = background(flows, numbered(site, 1), cluster.url)
    wait_until(lambda: len(site.paths) == 1)
    psutil.Process(first.pid).children()[0].kill()
    wait_until(lambda: len(site.paths) == 2, 25)
    first.terminate()
    assert first.wait(10) == 0
    cluster.start(1)
    assert run.result(25) == numbers(1)


def test_a_process_that_is_stuck_is_replaced(flows, serve, workers, background):
    site = serve({"/1": [Reply(delay=60), echo]})
    (worker,) = workers.start(1)
    run = background(flows, numbered(site, 1), workers.url)
    wait_until(lambda: site.paths)
    psutil.Process(worker.pid).children()[0].suspend()
    assert run.result(30) == numbers(1)
    assert "w0: it was stuck" in str(windrow.last_run(flows.folder / "flow.yaml").warnings)


def test_a_late_worker_gets_the_cookies_and_each_keeps_to_its_connections(flows, serve, cluster, background):
    arrived, go_on = [], threading.Event()

    def page(request):
        if request.path == "/1":
            return Reply("<p>first</p>", headers={"set-cookie": "user=ann"})
        arrived.append(request.path)
        go_on.wait(60)
        return f"<p>{request.headers.get('cookie')}</p>"

    site = serve({"/robots.txt": "", "*": lambda request: time.sleep(0.3) or page(request)})
    cluster.start(1, "--connections", "2")
    run = background(flows, numbered(site, 20), cluster.url, "http: {per_host: 16}")
    wait_until(lambda: len(arrived) >= 2)
    cluster.start(1, "--connections", "5", "--processes", "2")
    wait_until(lambda: len(arrived) >= 7)
    time.sleep(TIMEOUT + 1)  # a slow page is not overdue
    assert len(arrived) == 7
    go_on.set()
    assert run.result(60) == [{"n": "first"}] + [{"n": "user=ann"}] * 19
    assert len(arrived) == 19
    assert len(site.requests) == 21  # with one look at robots.txt


def test_a_slow_page_holds_up_no_other_of_its_task(flows, serve, workers):
    def slow(request):
        wait_until(lambda: len(site.paths) == 200)
        return echo(request)

    site = serve({"/30": slow, "*": lambda request: Reply(echo(request), delay=0.26)})
    workers.start(1)
    assert flows.rows(numbered(site, 200), "http: {per_host: 64}", broker=workers.url) == numbers(200)


def test_a_page_larger_than_a_message_comes_home(flows, serve, rabbitmq, tmp_path_factory):
    body = b"<p>1</p><!--" + base64.b64encode(random.Random(0).randbytes(13 << 20)) + b"-->"
    with closing(Workers(tmp_path_factory.mktemp("workers"), rabbitmq.url)) as workers:
        workers.start(1, "--timeout", "30")
        result = flows.run(numbered(serve({"/1": Reply(body)}), 1, then=""), broker=rabbitmq.url)
    assert result.page(0).body == body


def test_another_version_or_plugin_is_refused_by_name(flows, serve, workers, redis_url, background):
    for name, version, points in (("windrow", "0.0.1", ""), ("signer", "1.2", "sign = signer")):
        package = workers.folder / name / f"{name}-{version}.dist-info"
        package.mkdir(parents=True)
        (package / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n", encoding="utf-8")
        (package / "entry_points.txt").write_text(f"[windrow.plugins]\n{points}\n", encoding="utf-8")
        start = f"import sys, windrow.cli; sys.path.insert(0, '{name}'); windrow.cli.main()"
        workers.start(1, command=[sys.executable, "-P", "-c", start])
    run = background(flows, numbered(serve({"*": echo}), 2), redis_url)
    run.waits_for("worker w0 is refused: Windrow is 0.0.1+")
    run.waits_for("worker w1 is refused: sign is 1.2 there, and not installed here")
    workers.start(1)
    assert run.result(30) == numbers(2)
    assert workers.listed()["w0"].units == workers.listed()["w1"].units == 0
    assert len(windrow.last_run(flows.folder / "flow.yaml").warnings) == 2


def test_a_plugin_that_is_installed_later_counts(
    flows, serve, workers, background, tmp_path_factory, monkeypatch
):
    folder = tmp_path_factory.mktemp("packages")
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.syspath_prepend(folder)
    workers.start(1)
    package = tmp_path_factory.mktemp("draft")
    (package / "METADATA").write_text("Name: signer\nVersion: 1.2\n", encoding="utf-8")
    (package / "entry_points.txt").write_text("[windrow.plugins]\nsign = this_signer\n", encoding="utf-8")
    (folder / "this_signer.py").touch()
    package.rename(folder / "signer-1.2.dist-info")
    assert background(flows, numbered(serve({"*": echo}), 2), workers.url).result(40) == numbers(2)


def test_a_local_run_imports_neither_celery_nor_redis(flows, serve):
    flow = flows.write(numbered(serve({"*": echo}), 1))
    script = "import sys, windrow, windrow.cli.app; print(windrow.run(sys.argv[1]).rows, *sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script, flow], capture_output=True, text=True
    ).stdout.split()
    assert printed[0] == "1"
    assert not {"celery", "kombu", "redis"} & set(printed)
