"""Runs of one workspace that visit the same host at the same time divide its pace among them."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from windrow.engine.graph.build import Node
from windrow.engine.runtime.stages.base import Run

if TYPE_CHECKING:
    from windrow.web.urls import Origin

_FOLDER = "visiting-1"
_LOOK_SECONDS = 1.0
_STALE_SECONDS = 3.0
_MOST_HOSTS = 100


def stop_sharing_pace(run: Run) -> None:
    """Let other runs have a finished run's share at once."""
    with suppress(OSError):
        for file in (run.graph.variables.workspace.state / _FOLDER).glob(f"{run.id}.*"):
            file.unlink()


class SharedPace:
    """Each fetching step keeps rewriting a file that lists its hosts. A file that goes stale is removed."""

    def __init__(self, run: Run, node: Node) -> None:
        self.folder, self.id = run.graph.variables.workspace.state / _FOLDER, run.id
        self.file = self.folder / f"{run.id}.{list(run.graph.nodes).index(node.id)}"
        self.enabled = not (run.preview or run.rerun_context.offline)
        self._runs, self._looked = 1, float("-inf")

    def runs_visiting(self, origins: Iterable["Origin"]) -> int:
        """How many runs are visiting any of these hosts, this one included."""
        if self.enabled and time.monotonic() > self._looked + _LOOK_SECONDS:
            hosts = {f"{each.host}:{each.port}" for each in islice(origins, _MOST_HOSTS) if each.host}
            if hosts:
                self._looked = time.monotonic()
                with suppress(OSError, ValueError):  # a file that is being written is read next time
                    self._runs = 1 + len(self._others(hosts))
        return self._runs

    def _others(self, hosts: set[str]) -> set[str]:
        self.folder.mkdir(exist_ok=True)
        self.file.write_text(json.dumps(list(hosts)), encoding="utf-8")
        others = set()
        for file in self.folder.iterdir():
            if file.stat().st_mtime < time.time() - _STALE_SECONDS:
                file.unlink(missing_ok=True)
            elif hosts.intersection(json.loads(file.read_bytes())):
                others.add(file.stem)
        return others - {self.id}
