"""Talking to PostgreSQL without leaving anything in its session.

A pooler such as PgBouncer gives each transaction whichever session is free, and afterwards gives that to
another client. So every setting is made anew for each transaction, and ends with it.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.sql import quote

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.databases.database import FEW_SESSIONS, SLOT, Database, Row
from windrow.tables.databases.postgres_values import register_loaders

# Bad data, a broken constraint, a trigger's objection, a value too long for an index.
_ABOUT_VALUES = ("22", "23", "P0001", "54000")
_NO_RIGHT = "42501"
_SERVER_START = "extract(epoch FROM pg_postmaster_start_time())::text"
_SESSION = """
    SELECT current_setting('search_path'), clock_timestamp(),
        (SELECT backend_start FROM pg_catalog.pg_stat_activity WHERE pid = pg_backend_pid())"""
_MOST_SESSIONS = 200
_FRESH_PATHS: dict[str, str] = {}  # by URL: the search path that a pooler gives a new session
_COMMIT_SECONDS = 10  # how long a stopped run's transaction may take to end


class PostgresSession(Database):
    driver_error = psycopg.Error
    _streaming: Any = None
    _private = False

    def open(self) -> Any:
        self.connection = self._connect()
        ((process, self._search_path),) = self.connection.execute(
            "SELECT pg_backend_pid(), reset_val FROM pg_catalog.pg_settings WHERE name = 'search_path'"
        )
        # A pooler greets its clients with a process id of its own making.
        self._pooled = bool(process != self.connection.info.backend_pid)
        # The driver reads only ISO dates, and a server may be set to round floats.
        self.settings = {"DateStyle": "ISO", "extra_float_digits": "3"}
        if self._pooled:
            self.settings["search_path"] = self._search_path = self._path_of_a_new_session()
        return self.connection

    def _path_of_a_new_session(self) -> str:
        """A path that is not the account's own was set by the pooler, or left behind by another client.

        Only a new session tells which. The pooler ends one whose client leaves within a transaction.
        """
        usual, since = _FRESH_PATHS.get(self.address.url, self._search_path), None
        for _ in range(_MOST_SESSIONS):
            self.connection.execute("BEGIN; SET LOCAL DateStyle = ISO")
            ((path, now, started),) = self.connection.execute(_SESSION)
            if path == usual or (since and started and started >= since):
                self.connection.execute("ROLLBACK")
                _FRESH_PATHS[self.address.url] = path
                return str(path)
            since = since or now
            self.connection.close()
            self.connection = self._connect()
        return str(usual)

    def _connect(self) -> psycopg.Connection[Any]:
        defaults: dict[str, Any] = {"connect_timeout": 15, "keepalives_idle": 60}
        connection = psycopg.connect(
            "postgresql://" + self.address.url.partition("://")[2],
            autocommit=True,
            client_encoding="utf8",
            cursor_factory=psycopg.ClientCursor,  # it prepares no statement
            **{name: value for name, value in defaults.items() if name not in self.address.options},
        )
        register_loaders(connection)
        return connection

    def use_own_sql(self) -> None:
        self._look_in()

    def schemas(self) -> list[str]:
        return [name for (name,) in self.run("SELECT nspname FROM pg_namespace")]

    def enter(self, schema: str) -> bool:
        found = self.run(
            f"SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = {SLOT}", schema
        )
        if found == [(False,)]:  # the server would pass on to the next schema without a word
            raise self.address.error(
                tr(
                    f'the account may not use the schema "{schema}". It needs USAGE on it.',
                    f"该账号无权使用模式“{schema}”，需要该模式的 USAGE 权限。",
                )
            )
        if found:
            self._look_in(self.quote(schema))
        return bool(found)

    def _look_in(self, *first: str) -> None:
        self._search_path = ", ".join(filter(None, [*first, self._search_path]))
        self.settings["search_path"] = self._search_path
        # Unless it is named, the schema of temporary tables comes first, with whatever was left there.
        # With no other schema, though, new tables would be made in it.
        if self._pooled and (first or self._has_schema()):
            self.settings["search_path"] += ", pg_temp"
        if self._in_transaction():
            self.run(self._settings_sql())

    def _has_schema(self) -> bool:
        return self.run("SELECT current_schema()") != [(None,)]

    def _settings_sql(self) -> str:
        calls = (f"set_config('{name}', {quote(value)}, true)" for name, value in self.settings.items())
        return f"SELECT {', '.join(calls)}"

    def _in_transaction(self) -> bool:
        return bool(self.connection.info.transaction_status != TransactionStatus.IDLE)

    def cursor(self, sql: str, values: Row = (), cursor: Any = None) -> Any:
        if self.access == "read" and not self._in_transaction():
            super().cursor(f"BEGIN READ ONLY; {self._settings_sql()}")
        if self._in_transaction():
            return super().cursor(sql, values, cursor)
        # Statements that are sent together are one transaction.
        cursor = super().cursor(f"{self._settings_sql()}; {sql}", values, cursor)
        cursor.nextset()
        return cursor

    def execute_alone(self, sql: str, *values: Any) -> int:
        return int(super().cursor(sql, values).rowcount)

    def stream(self, sql: str, values: Row) -> Any:
        with self.translating():
            bound = self.connection.cursor().mogrify(self.with_placeholders(sql), values) if values else sql
        self._streaming = self.connection.cursor("windrow")
        return self.cursor(bound, cursor=self._streaming)

    def close(self) -> None:
        super().close()
        if self._streaming:
            self._streaming.close()

    def begin(self) -> None:
        super().cursor(f"BEGIN; SET CONSTRAINTS ALL IMMEDIATE; {self._settings_sql()}")

    def commit(self) -> None:
        super().cursor("COMMIT; BEGIN" if self._private else "COMMIT")

    def rollback(self) -> None:
        super().cursor("ROLLBACK; BEGIN" if self._private else "ROLLBACK")

    def shares_sessions(self) -> bool:
        return self._pooled

    def can_lock(self) -> bool:
        if self._pooled:
            return False
        # So that the server notices a machine that has lost its power.
        self.execute_alone("SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10")
        ((most,),) = self.run("SELECT rolconnlimit FROM pg_catalog.pg_roles WHERE rolname = session_user")
        return most not in FEW_SESSIONS

    def try_lock(self, number: int) -> bool:
        return self.run(f"SELECT pg_try_advisory_lock({number})") == [(True,)]

    def unlock(self, number: int) -> None:
        self.run(f"SELECT pg_advisory_unlock({number})")

    @contextmanager
    def private_session(self) -> Iterator[None]:
        # A pooler takes a session back only between transactions, and ends one whose client leaves in the
        # middle of a transaction. So each is followed at once by the next, until the connection is closed.
        self._private = self._pooled
        try:
            yield
        finally:
            if self._private and not self.is_lost():
                self._private = False
                self.close()
                with self.translating():
                    self.connection = self._connect()

    def transaction_id(self) -> str:
        return str(self.run(f"SELECT txid_current() || ' ' || {_SERVER_START}")[0][0])

    def was_committed(self, transaction: str) -> bool | None:
        number, start = transaction.split()
        deadline = time.monotonic() + _COMMIT_SECONDS
        while time.monotonic() < deadline:
            try:
                ((status, now),) = self.run(f"SELECT txid_status({int(number)}), {_SERVER_START}")
            except WindrowError:  # the server has not reached that number
                if self.is_lost():
                    raise
                break
            if status == "aborted":
                return False
            if status != "in progress":
                # After a crash, another transaction may have been given the number.
                return True if status == "committed" and now == start else None
            time.sleep(0.1)
        return None

    def explain(self, error: Exception) -> str:
        assert isinstance(error, psycopg.Error)
        report = error.diag
        # "COPY t, line 3, column price: ..." names the column. Its line number means nothing to the user.
        column = (report.context or "").partition(", column ")[2]
        parts = [report.message_primary or str(error), report.message_detail, column and f"({column})"]
        return " ".join(" ".join(filter(None, parts)).split())

    def blames_values(self, error: Exception) -> bool:
        state = getattr(error, "sqlstate", None)
        return state.startswith(_ABOUT_VALUES) if state else isinstance(error, psycopg.DataError)

    def blames_rights(self, error: Exception) -> bool:
        return getattr(error, "sqlstate", None) == _NO_RIGHT

    def is_lost(self) -> bool:
        return bool(self.connection.closed)
