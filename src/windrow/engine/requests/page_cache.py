"""The pages that previews have fetched, so that editing a flow costs the site nothing."""

import hashlib
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import msgspec

from windrow.flow.workspace import Workspace
from windrow.web.messages import FetchSpec, Task

MAX_AGE_SECONDS = 24 * 3600
MAX_PAGES = 5000


def _path(workspace: Workspace) -> Path:
    return workspace.state / "preview-pages-1.db"


def clear_page_cache(workspace: Workspace) -> None:
    _path(workspace).unlink(missing_ok=True)
    shutil.rmtree(workspace.preview_files, ignore_errors=True)


def may_keep(spec: FetchSpec) -> bool:
    """A kept page sets no cookie, and its token is an old one. `Cache-Control: no-store` avoids that."""
    return all(text != "no-store" for _, text in spec.headers.get("cache-control", ()))


class PageCache:
    def __init__(self, workspace: Workspace, spec: FetchSpec) -> None:
        workspace.prepare()
        self.path = _path(workspace)
        self.request = [
            spec.method,
            spec.headers,
            spec.cookies,
            spec.form,
            spec.json,
            spec.body,
            spec.encoding,
            spec.login,
            spec.hooks,
        ]
        self._execute("create table if not exists pages (key blob primary key, time real, record blob)")
        self._execute(
            "delete from pages where time < ? or rowid <= (select max(rowid) from pages) - ?",
            time.time() - MAX_AGE_SECONDS,
            MAX_PAGES,
        )

    def get(self, task: Task) -> bytes | None:
        return self._execute("select record from pages where key = ?", self._key(task))

    def put(self, task: Task, record: bytes) -> None:
        self._execute("replace into pages values (?, ?, ?)", self._key(task), time.time(), record)

    def _key(self, task: Task) -> bytes:
        return hashlib.sha256(msgspec.json.encode([self.request, task.url, task.values, task.turn])).digest()

    def _execute(self, statement: str, *values: object) -> bytes | None:
        with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db:
            db.execute("pragma synchronous = off")
            found: tuple[bytes] | None = db.execute(statement, values).fetchone()
            return found[0] if found else None
