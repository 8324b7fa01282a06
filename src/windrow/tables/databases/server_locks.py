"""Locks on tables that hold across machines and accounts: MySQL's named ones, PostgreSQL's advisory ones."""

from contextlib import suppress

from windrow.errors import WindrowError
from windrow.tables.databases.address import Address
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.database import Database
from windrow.tables.databases.names import digest


class ServerLocks:
    """A server that has none, or cannot be reached, stands in nobody's way. The writer tells of an outage."""

    def __init__(self) -> None:
        self._sessions: dict[str, Database | None] = {}  # by URL
        self._held: dict[tuple[str, int], Database] = {}

    def try_lock(self, address: Address, table: str) -> bool:
        key = _key(address, table)
        try:
            if key not in self._held and (db := self._session(address)):
                if not db.try_lock(key[1]):
                    # It may be our own, if the flow has two names for the server.
                    return any(number == key[1] for _, number in self._held)
                self._held[key] = db
        except WindrowError:
            if (db := self._sessions.get(address.url)) and db.is_lost():
                del self._sessions[address.url]
        return True

    def unlock(self, address: Address, table: str) -> None:
        key = _key(address, table)
        if db := self._held.pop(key, None):
            with suppress(WindrowError):
                db.unlock(key[1])

    def close(self) -> None:
        for db in filter(None, self._sessions.values()):
            db.close()
        self._sessions, self._held = {}, {}

    def _session(self, address: Address) -> Database | None:
        if address.kind in ("mysql", "postgres") and address.url not in self._sessions:
            db = self._sessions[address.url] = connect(address, "write")
            if not db.can_lock():
                db.close()
                self._sessions[address.url] = None
        return self._sessions.get(address.url)


def _key(address: Address, table: str) -> tuple[str, int]:
    return address.identity, int(digest(f"windrow {table.casefold()}", 15), 16)
