import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
import trustme
from support.flows import Flows
from support.redis_server import Redis
from support.servers import free_port
from support.sites import Reply
from support.workers import Workers, wait_until

import windrow
from windrow.engine.history.stopping import STOP_FILE
from windrow.engine.workers.cluster.roster import live_workers


def numbered(site, count, then="- extract: {fields: {n: p}}\n- select: n"):
    return f"- range: {{end: {count}, into: i}}\n- fetch: '{site.url}/{{i}}'\n{then}"


def echo(request):
    return f"<p>{request.path[1:]}</p>"


def numbers(count):
    return [{"n": str(number)} for number in range(1, count + 1)]


@pytest.fixture
def background():
    """Runs a flow in a thread. `waits` collects what it said that it was waiting for."""
    pool, folders = ThreadPoolExecutor(), []

    def start(flows, steps, broker, top=""):
        waits = []
        folders.append(flows.folder)
        run = pool.submit(
            flows.rows, steps, top, broker=broker, progress=lambda now: waits.append(now.waiting_for or "")
        )
        run.waits_for = lambda text: wait_until(
            lambda: text in "".join(waits[-1:]) or (run.done() and run.result())
        )
        return run

    yield start
    for ledger in (path for folder in folders for path in folder.rglob("ledger.db")):
        (ledger.parent / STOP_FILE).touch()
    pool.shutdown()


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


def test_a_worker_serves_two_runs_and_keeps_their_cookies_apart(
    tmp_path, serve, workers, redis_url, background
):
    def login(request):
        wait_until(lambda: sum(path.startswith("/login") for path in site.paths) == 2)
        return Reply("welcome", headers={"set-cookie": f"user={request.query['as']}"})

    site = serve({"/login": login, "*": lambda request: f"<p>{request.headers['cookie']}</p>"})
    workers.start(2)
    runs = {}
    for user in ("ann", "bo"):
        (tmp_path / user).mkdir()
        steps = f"- urls: {site.url}/login?as={user}\n- fetch\n" + numbered(site, 12).replace(
            "into: i", "into: i, combine: cross"
        )
        runs[user] = background(Flows(tmp_path / user), steps, redis_url)
    for user, run in runs.items():
        assert run.result(60) == [{"n": f"user={user}"}] * 12
    wait_until(lambda: sum(member.units for member in live_workers(redis_url)) == 26)
    assert all(member.units for member in live_workers(redis_url))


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


def test_a_worker_that_leaves_or_loses_its_process_hands_over_at_once(
    flows, serve, workers, redis_url, background
):
    site = serve({"/1": [Reply(delay=60), Reply(delay=60), echo]})
    (first,) = workers.start(1, "--timeout", "100")
    run = background(flows, numbered(site, 1), redis_url)
    wait_until(lambda: len(site.paths) == 1)
    psutil.Process(first.pid).children()[0].kill()
    wait_until(lambda: len(site.paths) == 2, 25)
    first.terminate()
    assert first.wait(10) == 0
    workers.start(1)
    assert run.result(25) == numbers(1)


def test_a_persistent_redis_may_be_away_for_ten_seconds(flows, serve, workers, redis_server, background):
    site = serve({"*": lambda request: Reply(echo(request), delay=0.1)})
    (worker,) = workers.start(1)
    run = background(flows, numbered(site, 60), redis_server.url, "http: {per_host: 4}")
    wait_until(lambda: len(site.paths) > 8)
    redis_server.client.save()
    redis_server.close()
    back = time.monotonic() + 10
    run.waits_for(f"Redis {redis_server.url}")
    time.sleep(max(back - time.monotonic(), 0))
    redis_server.start()
    assert run.result(30) == numbers(60)
    assert workers.log(worker).count("Waiting for Redis") == 1
    assert "Traceback" not in workers.log(worker)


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


def test_password_and_tls(flows, serve, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "redis.pem")
    tls = f"--tls-port {port} --tls-cert-file redis.pem --tls-key-file redis.pem --tls-auth-clients no"
    unverified = f"rediss://:p@ss/w#rd@127.0.0.1:{port}/2"
    url = f"{unverified}?ssl_ca_certs={folder / 'ca.pem'}"
    steps = numbered(serve({"*": echo}), 2)
    with (
        closing(Redis(folder, "--requirepass", "p@ss/w#rd", *tls.split())),
        closing(Workers(folder, url)) as workers,
    ):
        (worker,) = workers.start(1)
        assert flows.rows(steps, broker=url) == numbers(2)
        assert "p@ss" not in workers.log(worker)
        with pytest.raises(windrow.RunError, match="CERTIFICATE_VERIFY_FAILED"):
            flows.run(steps, broker=unverified)
        with pytest.raises(windrow.RunError, match="password") as refusal:
            flows.run(steps, broker=url.replace("p@ss", "wrong"))
        assert "wrong" not in str(refusal.value)
    assert not any(b"p@ss" in path.read_bytes() for path in flows.folder.rglob("*") if path.is_file())


def test_a_broker_must_be_redis(flows):
    with pytest.raises(windrow.FlowError, match="no Redis URL"):
        flows.run("- rows: [a]", broker="amqp://127.0.0.1")


def test_a_local_run_imports_neither_celery_nor_redis(flows, serve):
    flow = flows.write(numbered(serve({"*": echo}), 1))
    script = "import sys, windrow, windrow.cli.app; print(windrow.run(sys.argv[1]).rows, *sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script, flow], capture_output=True, text=True
    ).stdout.split()
    assert printed[0] == "1"
    assert not {"celery", "kombu", "redis"} & set(printed)


def test_an_old_redis_and_other_programs_settings_do_no_harm(flows, serve, tmp_path_factory, monkeypatch):
    """The builds of Redis for Windows that people have are 3 and 5, which know no HELLO."""
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND", "LOADER"):
        monkeypatch.setenv(f"CELERY_{name}", "nosuch://")
    folder = tmp_path_factory.mktemp("old")
    with (
        closing(Redis(folder, "--rename-command", "HELLO", "")) as old,
        closing(Workers(folder, old.url)) as workers,
    ):
        workers.start(1)
        assert flows.rows(numbered(serve({"*": echo}), 2), broker=old.url) == numbers(2)
