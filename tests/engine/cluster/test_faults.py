"""A crawl on three workers, through every kind of fault in turn. Its output must equal a local run's."""

import threading
import time
from collections import Counter

import psutil
import pytest
from support.kills import kill, start_run
from support.workers import TIMEOUT, wait_until

import windrow

LISTS, PER_LIST, PERMITS = 10, 30, 6
FLOW = """
- urls: ${site}/list/0
- fetch: {next: a.next}
- extract: {each: a.item, fields: {link: "::attr(href)"}}
- dedupe: link
- fetch: "{link}"
- extract: {fields: {name: h1}}
- select: [link, name]
- write_file: {path: out.csv, append: true}
"""


class Directory:
    """A site that answers only as many requests for items as the test allows, and keeps the rest waiting."""

    def __init__(self, serve):
        self.allowed, self.arrived = LISTS * PER_LIST, 0
        self.latency = 0
        self.changed = threading.Condition()
        self.site = serve({"*": self.page})

    def page(self, request):
        _, kind, number = request.path.split("/")
        number = int(number)
        time.sleep(self.latency)
        if kind == "item":
            with self.changed:
                turn = self.arrived = self.arrived + 1
                self.changed.wait_for(lambda: turn <= self.allowed, 120)
            return f"<h1>公司 {number}</h1>"
        shown = range(max(number * PER_LIST - 1, 0), (number + 1) * PER_LIST)  # one is on two lists
        pager = f'<a class="next" href="{number + 1}">next</a>' * (number + 1 < LISTS)
        return "".join(f'<a class="item" href="/item/{each}">x</a>' for each in shown) + pager

    def asked(self):
        return Counter(path for path in self.site.paths if path.startswith("/item/"))

    def repeats(self):
        return self.asked().total() - len(self.asked())

    def answer(self, requests):
        with self.changed:
            self.allowed += requests
            self.changed.notify_all()

    def fill(self):
        """Answer all that wait and some more, then see every permit taken: each worker has work in flight."""
        self.answer(max(self.arrived - self.allowed, 0) + 2 * PERMITS)
        wait_until(lambda: self.arrived >= self.allowed + PERMITS)

    def answer_until_repeated(self):
        """The seconds until a page that was in flight is asked for again."""
        start, before = time.monotonic(), self.repeats()
        while self.repeats() == before:
            assert time.monotonic() < start + 30
            self.answer(1)
            time.sleep(0.25)
        return time.monotonic() - start


@pytest.mark.parametrize("broker", ["redis", "rabbitmq", "sentinel"], indirect=True)
def test_no_fault_changes_the_output(flows, serve, cluster, broker):
    directory = Directory(serve)
    http = f"http: {{per_host: {PERMITS}, timeout: 150}}"
    flow = flows.write(FLOW, top=f"params: {{site: '{directory.site.url}'}}\n{http}")
    windrow.run(flow)
    output = flows.folder / "out.csv"
    expected = output.read_bytes()
    assert expected.count("公司".encode()) == LISTS * PER_LIST
    output.unlink()
    flow = flow.rename(flows.folder / "remote.yaml")
    directory.site.requests.clear()
    directory.latency = 0.15  # which keeps units small

    # With two connections each, six requests in flight are two on every worker.
    stalled, killed, steady = cluster.start(3, "--connections", "2")
    run = start_run(flow, "--broker", broker.url)
    try:
        directory.fill()
        assert directory.repeats() == 0

        psutil.Process(stalled.pid).suspend()
        assert directory.answer_until_repeated() > TIMEOUT / 2
        psutil.Process(stalled.pid).resume()  # and it passes on the answers that its process got meanwhile
        directory.fill()

        broker.fail()
        wait_until(lambda: "Waiting for R" in cluster.log(steady))
        broker.recover()
        directory.answer_until_repeated()
        directory.fill()

        kill(run)
        run = start_run(flow, "--broker", broker.url)
        directory.answer_until_repeated()
        wait_until(lambda: [member.runs for member in cluster.listed().values()] == [1, 1, 1])
        directory.fill()

        killed.kill()
        directory.latency = 0
        directory.answer(10 * LISTS * PER_LIST)
        time.sleep(TIMEOUT / 2)
        assert run.poll() is None  # it cannot end without the pages that the dead worker held
        printed, _ = run.communicate(timeout=28)
    finally:
        run.kill()
        directory.answer(1000)
    assert run.returncode == 0, printed
    assert output.read_bytes() == expected
    assert stalled.poll() is steady.poll() is None
    assert not any("Traceback" in cluster.log(each) for each in cluster.all)
    assert f"lost a process of worker {killed.name}" in printed
