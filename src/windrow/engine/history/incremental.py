"""What a flow's earlier runs stored, for the steps that skip it."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

import orjson

from windrow.engine.graph.build import Graph, Node
from windrow.engine.history.folders import History
from windrow.engine.runtime.ledger import Ledger
from windrow.flow.workspace import require_format
from windrow.steps.base import Sink

KNOWN_FORMAT = 1
_KEYS_AT_ONCE = 900  # old SQLite takes 999 parameters


class KnownKeys:
    """One step's keys. They belong to the targets that it feeds: another database knows none of them."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self.path = History(graph.flow, graph.variables.workspace).folder / "known.db"
        sinks = [each for each in graph.nodes.values() if node in graph.ancestors(each)]
        targets = [
            target.replace(str(each.site.folder), "")  # so that the folder can move
            for each in sinks
            if isinstance(each.step, Sink)
            for target in each.step.targets(each.site)
        ]
        self.scope = hashlib.sha256(orjson.dumps([node.id, sorted(targets)])).hexdigest()[:16]

    def recall(self, keys: Sequence[str]) -> list[str | None]:
        """The version under which each key was stored, or None if it is new."""
        if not self.path.exists():
            return [None] * len(keys)
        with self._open() as db:
            found: dict[str, str] = {}
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                places = ", ".join("?" * len(some))
                query = f"select key, version from known where scope = ? and key in ({places})"
                found.update(db.execute(query, [self.scope, *some]))
        return list(map(found.get, keys))

    def remember(self, pairs: Iterable[Sequence[str]]) -> None:
        with self._open() as db, db:
            db.executemany("replace into known values (?, ?, ?)", ((self.scope, *pair) for pair in pairs))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as db:
            (version,) = db.execute("pragma user_version").fetchone()
            require_format(self.path, version, KNOWN_FORMAT)
            if not version:
                db.execute(
                    "create table if not exists known (scope, key, version, primary key (scope, key))"
                    " without rowid"
                )
                db.execute(f"pragma user_version = {KNOWN_FORMAT}")
            yield db


def remember_delivered_keys(graph: Graph, ledger: Ledger) -> None:
    """Make the keys of a run's stored rows known to later runs, once it has published. Safe to repeat."""
    for node in (node for node in graph.nodes.values() if node.step.incremental()):
        KnownKeys(graph, node).remember(ledger.stored_marks(node.id))
