"""Receipts kept in the run's folder, for an account that may create no table for them."""

import json
from pathlib import Path

from windrow.flow.held_files import delete
from windrow.flow.workspace import require_format, write_atomically
from windrow.tables.databases.store import FORMAT, Receipt


class ReceiptFile:
    """No transaction spans file and database, so a batch is noted before its commit, and again after."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "receipts.json"
        self.committed: list[Receipt] = []
        self.doubted: list[Receipt] | None = None  # of a commit whose outcome is not noted yet
        self.transaction: str | None = None  # the server's name for that commit
        self.in_use = self.path.exists()
        if self.in_use:
            stored = json.loads(self.path.read_bytes())
            require_format(self.path, stored["format"], FORMAT)
            self.committed = list(map(Receipt.load, stored["committed"]))
            self.doubted = stored["doubted"] and list(map(Receipt.load, stored["doubted"]))
            self.transaction = stored["transaction"]

    def doubt(self, receipts: list[Receipt], transaction: str | None = None) -> None:
        self.doubted, self.transaction = receipts, transaction
        self._save()

    def resolve(self, committed: bool) -> None:
        if committed:
            self.committed += self.doubted or []
        self.doubted = self.transaction = None
        self._save()

    def add(self, receipt: Receipt) -> None:
        self.committed.append(receipt)
        self._save()

    def forget(self, settled: int) -> None:
        self.committed = [each for each in self.committed if each.end > settled]

    def remove(self) -> None:
        self.committed, self.doubted = [], None
        delete(self.path)

    def _save(self) -> None:
        stored = {
            "format": FORMAT,
            "committed": [each.dump() for each in self.committed],
            "doubted": None if self.doubted is None else [each.dump() for each in self.doubted],
            "transaction": self.transaction,
        }
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, json.dumps(stored))
