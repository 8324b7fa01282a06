"""A real studio process, a client for its API, and Chromium."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest


class Studio(httpx.Client):
    def __init__(self, address, folder):
        base, token = address.split("/?token=")
        super().__init__(
            base_url=base, headers={"authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        )
        self.address, self.folder, self.token = address, folder, token

    def call(self, method, path, body=None, **query):
        response = self.request(method, f"/api{path}", json=body, params=query)
        assert response.is_success, response.text
        return response.json()

    def write(self, steps, name="flow"):
        """A flow from outside. Its name is new, since the studio serves many tests."""
        path = f"{name}-{time.monotonic_ns()}.yaml"
        (self.folder / path).write_text(f"windrow: 1\nhttp: {{delay: 0}}\nsteps:\n{steps}", encoding="utf-8")
        return path

    def flow(self, steps):
        """A flow that is approved."""
        return self.approve(self.write(steps))

    def approve(self, flow):
        document = self.call("GET", "/flow", flow=flow)
        approval = {"version": document["version"], "powers": document["unapproved"]}
        return self.call("POST", "/flow/approval", approval, flow=document["path"])["path"]

    def edit(self, flow, *edits):
        version = self.call("GET", "/flow", flow=flow)["version"]
        return self.call("PATCH", "/flow", {"version": version, "edits": edits}, flow=flow)

    def preview(self, flow, **request):
        return self.call("POST", "/preview", {"flow": flow, **request})

    def rows(self, flow, **request):
        table = self.preview(flow, **request)["table"]
        names = [column["name"] for column in table["columns"]]
        return [dict(zip(names, row, strict=True)) for row in zip(*table["values"], strict=True)]

    def start(self, flow, **more):
        """Start a run as the editor does, and return its address."""
        return f"/history/{self.call('POST', '/history', {'flow': flow, 'interactive': True, **more})['id']}"

    def wait(self, run, until=lambda status: status["state"] not in ("queued", "running")):
        deadline = time.monotonic() + 60
        while not until(status := self.call("GET", run)):
            assert time.monotonic() < deadline and status["state"] != "failed", status["problems"]
            time.sleep(0.1)
        return status


@contextmanager
def started(folder: Path):
    settings = str(folder / "settings")
    command = [sys.executable, "-m", "windrow", "studio", "--port", "0", "--no-browser", folder / "workspace"]
    environment = os.environ | dict.fromkeys(["XDG_CONFIG_HOME", "APPDATA", "HOME"], settings)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as process:
        try:
            with Studio(
                re.search(r"http://\S+", process.stdout.readline())[0], folder / "workspace"
            ) as client:
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """One for each file, so that no test meets the tables and connections of another file's."""
    with started(tmp_path_factory.mktemp("studio")) as client:
        yield client


@pytest.fixture
def start_studio(tmp_path):
    return lambda: started(tmp_path)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=offline) as browser,
    ):
        yield browser


@pytest.fixture
def page(chromium, studio):
    """The studio's first screen, in Chinese."""
    yield from opened(chromium, studio)


@pytest.fixture(scope="module")
def shared_page(chromium, studio):
    """For many short tests, each of which opens a flow of its own."""
    yield from opened(chromium, studio)


def opened(chromium, studio):
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    with chromium.new_context(locale="zh-CN", viewport={"width": 1366, "height": 768}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(20_000)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.goto(studio.address)
        yield page
        assert not faults
