"""Reaching a broker: its URL, its password and certificate, and its bad days."""

import subprocess
import time
from contextlib import closing

import pytest
from support.brokers import PASSWORD
from support.flows import WINDROW
from support.kills import kill, start_run
from support.redis_server import Redis
from support.servers import free_port
from support.sites import Reply
from support.workers import Workers, echo, numbered, numbers, wait_until

import windrow
from windrow.flow.credentials import hide_passwords


def test_redis_with_password_and_tls(flows, serve, certificates, tmp_path_factory):
    folder, port, pem = tmp_path_factory.mktemp("tls"), free_port(), certificates / "server.pem"
    tls = f"--tls-port {port} --tls-cert-file {pem} --tls-key-file {pem} --tls-auth-clients no"
    unverified = f"rediss://:p@ss/w#rd@127.0.0.1:{port}/2"
    url = f"{unverified}?ssl_ca_certs={certificates / 'ca.pem'}"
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
        with pytest.raises(windrow.RunError, match="DB index"):
            flows.run(steps, broker=url.replace("/2?", "/99?"))
    assert not any(b"p@ss" in path.read_bytes() for path in flows.folder.rglob("*") if path.is_file())


def test_a_redis_user_needs_only_the_documented_rights(flows, serve, redis_server, tmp_path_factory):
    rights = "on >word +@all ~windrow:* ~_kombu.* ~*.pidbox ~celeryev.* allchannels"
    redis_server.client.execute_command("acl", "setuser", "crawler", *rights.split())
    url = redis_server.url.replace("//", "//crawler:word@")
    with closing(Workers(tmp_path_factory.mktemp("workers"), url)) as workers:
        workers.start(1)
        assert flows.rows(numbered(serve({"*": echo}), 2), broker=url) == numbers(2)
    assert redis_server.client.acl_log() == []


def test_rabbitmq_with_tls(flows, serve, rabbitmq, certificates, tmp_path_factory):
    unverified = f"amqps://windrow:{PASSWORD}@127.0.0.1:{rabbitmq.tls_port}/%2F"
    url = f"{unverified}?ssl_ca_certs={certificates / 'ca.pem'}"
    steps = numbered(serve({"*": echo}), 2)
    with closing(Workers(tmp_path_factory.mktemp("workers"), url)) as workers:
        workers.start(1)
        assert flows.rows(steps, broker=url) == numbers(2)
    for wrong, cause in (
        (unverified, "CERTIFICATE_VERIFY_FAILED"),
        (url.replace("127.0.0.1", "localhost", 1), "CERTIFICATE_VERIFY_FAILED"),
        (url.replace("%2F", "nosuch"), "vhost nosuch not found"),
    ):
        with pytest.raises(windrow.RunError, match=cause):
            flows.run(steps, broker=wrong)


@pytest.mark.parametrize("broker", ["redis", "rabbitmq", "sentinel"], indirect=True)
def test_a_wrong_password_ends_a_run_and_a_worker(flows, serve, broker):
    url = broker.url.replace(f"{PASSWORD}@", "mistyped@")
    with pytest.raises(windrow.RunError, match="password|ACCESS_REFUSED") as refusal:
        flows.run(numbered(serve({"*": echo}), 1), broker=url)
    worker = subprocess.run([*WINDROW, "worker", "--broker", url], capture_output=True, text=True, timeout=60)
    assert worker.returncode
    assert "password" in worker.stderr or "ACCESS_REFUSED" in worker.stderr
    assert not any(word in f"{refusal.value}{worker.stderr}" for word in ("mistyped", PASSWORD, "Traceback"))
    assert PASSWORD not in hide_passwords(broker.url)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("kafka://127.0.0.1", "no broker's URL"),
        ("127.0.0.1:1", "no broker's URL"),
        ("redis://127.0.0.1:1/first", "no broker's URL"),
        ("amqp://127.0.0.1:70000", "no broker's URL"),
        ("rediss://127.0.0.1:1?ssl_cert_reqs=none", "are: ssl_ca_certs"),
        ("sentinel://127.0.0.1:1?master=a", "are: master_name"),
    ],
)
def test_a_bad_url_is_refused_before_the_run(flows, url, cause):
    with pytest.raises(windrow.FlowError, match=cause):
        flows.run("- rows: [a]", broker=url)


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


@pytest.mark.parametrize("broker", ["rabbitmq", "sentinel"], indirect=True)
def test_a_worker_whose_replies_met_an_outage_replies_again(flows, serve, cluster, broker, background):
    site = serve({"*": lambda request: Reply(echo(request), delay=0.5)})
    (worker,) = cluster.start(1)
    run = background(flows, numbered(site, 40), broker.url, "http: {per_host: 8}")
    wait_until(lambda: len(site.paths) > 8)
    broker.fail()
    broker.recover()
    assert run.result(60) == numbers(40)
    assert len(site.paths) <= 40 + 2 * 8  # only what was in flight is asked for again
    assert "Traceback" not in cluster.log(worker)


def test_a_full_redis_is_waited_for(flows, serve, workers, redis_server, background):
    site = serve({"*": lambda request: Reply(echo(request), delay=0.1)})
    (worker,) = workers.start(1)
    run = background(flows, numbered(site, 60), redis_server.url, "http: {per_host: 4}")
    wait_until(lambda: len(site.paths) > 8)
    redis_server.client.config_set("maxmemory", 1)
    run.waits_for("maxmemory")
    redis_server.client.config_set("maxmemory", 0)
    assert run.result(30) == numbers(60)
    assert "Traceback" not in workers.log(worker)


def test_what_a_killed_run_leaves_expires(flows, serve, workers, redis_server):
    site = serve({"*": lambda request: Reply(echo(request), delay=1)})
    workers.start(1, "--timeout", "30")
    run = start_run(flows.write(numbered(site, 60)), "--broker", redis_server.url)
    wait_until(lambda: site.paths)
    kill(run)
    left = wait_until(lambda: [key for key in redis_server.names() if not key.startswith("_kombu.binding")])
    assert all(key.startswith("windrow:") and 0 < redis_server.client.ttl(key) <= 60 for key in left)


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
