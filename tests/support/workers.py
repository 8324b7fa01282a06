"""Real `windrow worker` processes on a test's own broker, and a small flow for them."""

import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from support.flows import WINDROW

from windrow.engine.workers.cluster.heartbeats import live_workers

TIMEOUT = 3


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def numbered(site, count, then="- extract: {fields: {n: p}}\n- select: n"):
    return f"- range: {{end: {count}, into: i}}\n- fetch: '{site.url}/{{i}}'\n{then}"


def echo(request):
    return f"<p>{request.path[1:]}</p>"


def numbers(count):
    return [{"n": str(number)} for number in range(1, count + 1)]


class Workers:
    def __init__(self, folder, url):
        self.folder, self.url, self.all = folder, url, []

    def start(self, count, *options, command=WINDROW):
        """In a folder of their own. Returns once they are ready."""
        started = []
        for _ in range(count):
            name = f"w{len(self.all)}"
            arguments = ["--broker", self.url, "--name", name, "--timeout", str(TIMEOUT), "--processes", "1"]
            with (self.folder / name).open("wb") as log:
                process = subprocess.Popen(
                    [*command, "worker", *arguments, *options],
                    cwd=self.folder,
                    stdout=log,
                    stderr=log,
                )
            process.name = name
            self.all.append(process)
            started.append(process)
        wait_until(lambda: all("is ready" in self.log(each) for each in started))
        return started

    def log(self, process):
        return (self.folder / process.name).read_text(encoding="utf-8")

    def listed(self):
        return {member.name: member for member in live_workers(self.url)}

    def close(self):
        for process in self.all:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children() if process.poll() is None else ():
                    child.kill()
            process.kill()
            process.wait()


@pytest.fixture
def workers(redis_url, tmp_path_factory):
    workers = Workers(tmp_path_factory.mktemp("workers"), redis_url)
    yield workers
    workers.close()
