"""Celery's own tools, given only the broker's URL, see the workers and their tasks, and no secret."""

import json
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from celery import Celery
from support.brokers import PASSWORD
from support.sites import Reply
from support.workers import wait_until

SECRETS = ("header-s3cret", "cookie-s3cret", "page-s3cret", "url-s3cret", PASSWORD)


@pytest.mark.parametrize("broker", ["redis", "rabbitmq", "sentinel"], indirect=True)
def test_monitors_see_workers_and_tasks_but_no_secret(flows, serve, cluster, background):
    go_on = threading.Event()

    def page(request):
        go_on.wait(100)
        return Reply("<p>page-s3cret</p>", headers={"set-cookie": "id=cookie-s3cret"})

    site = serve({"/a": page})
    cluster.start(1)
    url, _, options = cluster.url.partition("?")
    monitor = Celery(broker=url.replace(";", "/1;"), set_as_current=False)
    if options:
        sentinel = {"master_name": "crawl", "sentinel_kwargs": {"password": f"{PASSWORD}2"}}
        monitor.conf.broker_transport_options = sentinel
    events = []
    with monitor, monitor.connection_for_read() as connection:
        receiver = monitor.events.Receiver(connection, {"*": events.append})
        receiver.get_consumers(connection.Consumer, connection.default_channel)[0].consume()

        def heard(kind):
            with suppress(TimeoutError):
                connection.drain_events(timeout=0.1)
            return [event for event in events if event["type"] == kind]

        wait_until(lambda: heard("worker-heartbeat"))
        steps = f"- urls: {site.url}/a?key=url-s3cret\n- fetch: {{headers: {{x-key: header-s3cret}}}}"
        run = background(flows, f"{steps}\n- extract: {{fields: {{n: p}}, keep: []}}", cluster.url)
        wait_until(lambda: site.paths)
        inspect = monitor.control.inspect(timeout=20, limit=1)
        ((node, (task,)),) = inspect.active().items()
        assert node.endswith("@w0")
        assert task["name"] == "windrow.fetch"
        assert "1 unit of run" in task["args"]
        shown = [task, inspect.query_task(task["id"]), inspect.conf(with_defaults=True)]
        shown += [getattr(inspect, name)() for name in ("stats", "report", "registered", "active_queues")]
        assert all(each and "error" not in each.get(node, ()) for each in shown)
        go_on.set()
        assert run.result(30) == [{"n": "page-s3cret"}]
        assert wait_until(lambda: heard("task-succeeded"))[0]["result"] == "<1 answer>"
        assert {"task-received", "task-started"} <= {each["type"] for each in events}
    everything = json.dumps([shown, events], default=str)
    assert [secret for secret in SECRETS if secret in everything] == []
    assert "__value__" not in everything  # nor any bytes, in which they could hide


def test_the_celery_command_finds_a_worker_and_shuts_it_down(cluster):
    (worker,) = cluster.start(1)
    celery = [sys.executable, "-m", "celery", "--broker", cluster.url]
    printed = subprocess.check_output([*celery, "inspect", "ping", "--timeout", "2"], text=True)
    assert "@w0: OK" in printed
    subprocess.run([*celery, "control", "shutdown"], capture_output=True)
    assert worker.wait(30) == 0
