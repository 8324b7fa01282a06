"""Windrow as users get it: the wheel, in an environment with no extra and no development package."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from support.jobs import until

ROOT = Path(__file__).parents[2]
# What is installed into these environments has the versions that CI tests.
ENVIRONMENT = {"UV_CONSTRAINT": str(ROOT / "constraints.txt"), "PYTHONPATH": ""}


def uv(*arguments):
    if not shutil.which("uv"):
        pytest.skip("uv is not installed")
    subprocess.run(["uv", "--quiet", *arguments], cwd=ROOT, env=os.environ | ENVIRONMENT, check=True)


def install(folder, *options):
    uv("venv", "--python", sys.executable, folder)
    uv("build", "--wheel", "--out-dir", folder / "wheel")
    uv("pip", "install", "--python", folder, *options, *folder.glob("wheel/*.whl"))
    return folder


class Installed:
    """The installed command, run in a test's own folder."""

    def __init__(self, environment, folder):
        self.programs = environment / ("Scripts" if sys.platform == "win32" else "bin")
        self.folder = folder
        self.variables = ENVIRONMENT | dict.fromkeys(["XDG_CONFIG_HOME", "APPDATA"], str(folder / "settings"))

    def _start(self, arguments, **streams):
        command = [self.programs / "windrow", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | self.variables, **streams)

    def run(self, *arguments, status=0, input=""):
        """All that it printed."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with self._start(arguments, encoding="utf-8", **pipes) as process:
            output, _ = process.communicate(input)
        assert process.returncode == status and "Traceback" not in output, output
        return output

    @contextmanager
    def running(self, *arguments, ready):
        """For a command that stays. Yields the match of the pattern `ready` in what it prints."""
        log = self.folder / f"{arguments[0]}.log"
        with log.open("wb") as file:
            process = self._start(arguments, stdin=subprocess.DEVNULL, stdout=file, stderr=file)

        def is_ready():
            assert process.poll() is None, log.read_text("utf-8")
            return re.search(ready, log.read_text("utf-8"))

        try:
            yield until(is_ready, 300)
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
            process.wait()
        assert "Traceback" not in log.read_text("utf-8"), log.read_text("utf-8")

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def flow(self, *steps, name="flow.yaml"):
        lines = ["windrow: 1", "http: {per_host: 8, delay: 0, retries: 0}", "steps:"]
        self.write(name, "\n".join([*lines, *(f"  - {step}" for step in steps)]))
        return name

    def lines(self, name):
        return (self.folder / name).read_text("utf-8-sig").splitlines()


@pytest.fixture(scope="session")
def plain_environment(tmp_path_factory):
    """Made once for all of pytest's processes, unless WINDROW_TEST_INSTALL names one."""
    if given := os.environ.get("WINDROW_TEST_INSTALL"):
        return Path(given)
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "plain"
    with FileLock(folder.with_suffix(".lock")):
        return folder if folder.exists() else install(folder, "--compile-bytecode")


@pytest.fixture
def plain(plain_environment, tmp_path):
    folder = tmp_path / "我的 flows"
    folder.mkdir()
    return Installed(plain_environment, folder)
