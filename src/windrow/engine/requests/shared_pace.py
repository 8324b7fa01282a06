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


def leave(run: Run) -> None:
    with suppress(OSError):
        for file in (run.graph.variables.workspace.state / _FOLDER).glob(f"{run.id}.*"):
            file.unlink()


class Share:
    """Each fetching step says in a file where it is at work. One that stops saying so no longer counts."""

    def __init__(self, run: Run, node: Node) -> None:
        self.folder, self.id = run.graph.variables.workspace.state / _FOLDER, run.id
        self.file = self.folder / f"{run.id}.{list(run.graph.nodes).index(node.id)}"
        self.enabled = not (run.preview or run.rerun_context.offline)
        self._runs, self._looked = 1, float("-inf")

    def runs(self, origins: Iterable["Origin"]) -> int:
        """How many are visiting any of these hosts, this one included."""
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
