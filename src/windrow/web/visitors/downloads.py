"""Saving responses as files, under names that are safe and never collide."""

import filecmp
import hashlib
import mimetypes
import os
import re
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from email.message import Message
from pathlib import Path
from urllib.parse import unquote_to_bytes

from pathvalidate import sanitize_filename

from windrow.flow.full_disk import is_full_disk
from windrow.flow.held_files import delete
from windrow.flow.workspace import put_in_place
from windrow.language import tr
from windrow.web.failure import FetchFailure
from windrow.web.http.request import build, fill
from windrow.web.http.session import Memory, status_failure
from windrow.web.messages import FetchSpec, Parts, Task, Visit
from windrow.web.pages import Page
from windrow.web.parse import blocks, html
from windrow.web.parse.link_names import EXTENSION, LINK_NAME
from windrow.web.visitors.visitor import Visitor

_LONGEST_STEM = 150  # bytes
_SHORTEST_STEM = 8
# Even where Windows allows longer paths, Excel does not open them.
_LONGEST_PATH = {"win32": 259, "darwin": 1023}.get(sys.platform, 4095)
_LARGEST_NOTICE = 200_000
_SERIAL = re.compile(r"^[\w-]*[\da-f]{8}[\w-]*(\.\w+)?$|^\d+(\.\w+)?$", re.ASCII | re.IGNORECASE)
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
# Not .xls or .doc, under which many sites export HTML.
_NEVER_MARKUP = re.compile(r"\.(?:pdf|zip|rar|7z|xlsx|docx|pptx|jpe?g|png|gif|webp|mp[34])$", re.IGNORECASE)


class Downloader(Visitor):
    """A register in the workspace says which address each file came from, for this run and later ones."""

    def __init__(
        self,
        spec: FetchSpec,
        memory: Memory,
        folder: str,
        shown: str,
        name: Parts | None,
        register: str | None,
    ) -> None:
        """Without a `register` nothing is downloaded."""
        super().__init__(spec, memory)
        self.folder, self.shown, self.name, self.register = Path(folder), shown, name, register

    async def visit(self, task: Task) -> Visit:
        visit = Visit(task.row, task.number, task.url)
        if self.register is None:
            return visit
        wanted = fill(self.name, task.values or {}, _within_folder) if self.name else ""
        key = hashlib.sha256(f"{task.url}\n{wanted}".encode()).hexdigest()
        name = self._query("select name from files where folder = ? and key = ?", key)
        try:
            if name is None or not (self.folder / name).exists():
                name = await self._download(task, key, wanted)
            visit.text = Path(self.shown, name).as_posix()
        except FetchFailure as failure:
            self.fail(task, visit, failure)
        return visit

    async def _download(self, task: Task, key: str, wanted: str) -> str:
        # Named after the row, so that a resumed run writes over what a kill left.
        draft = self.folder / f".{key[:16]}-{task.row}.partial"
        self.folder.mkdir(parents=True, exist_ok=True)
        request = build(self.spec, task.values or {})
        request = replace(
            request, headers=request.headers | {"accept": "*/*", "accept-encoding": "identity"}, into=draft
        )
        try:
            page = await self.send(task.url, request, first_hand=self.spec.first_hand)
            if page.status >= 300:
                raise status_failure(page)
            offered = _offered_name(page)
            _refuse_notice(page, draft, [offered, task.url.partition("?")[0]])
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if not wanted and (linked := _linked_name(task, page, offered)):
                wanted, offered = (
                    linked,
                    linked if EXTENSION.search(linked) and _has_no_type(offered) else offered,
                )
            return self._place(draft, key, wanted, offered)
        finally:
            delete(draft)

    def _place(self, draft: Path, key: str, wanted: str, offered: str) -> str:
        """Give the file its name, shortened to keep its path within the system's limit."""
        *folders, wanted = wanted.split("/")
        room = _LONGEST_PATH - _length(f"{self.folder.absolute()}/")
        # A subfolder's share does not depend on the file, so that its files stay together.
        inside = "".join(f"{_safe(folder, '', room // (len(folders) + 1) - 1)}/" for folder in folders)
        room, suffix = room - _length(inside), Path(offered).suffix
        plain = inside + _safe(wanted, suffix, room) if wanted else None
        unique = inside + _safe(wanted or offered, suffix, room, f"-{key[:8]}")
        try:
            (self.folder / inside).mkdir(parents=True, exist_ok=True)
            name = plain if plain and self._claim(key, plain, draft) else unique
            self._query("replace into files values (?, ?, ?)", key, name)
            put_in_place(draft, self.folder / name)
        except OSError as error:
            if is_full_disk(error):
                raise
            # The draft could be written, so the fault lies with this row's name.
            raise FetchFailure(tr(f"cannot save the file: {error}", f"无法保存文件：{error}")) from None
        return name

    def _claim(self, key: str, name: str, draft: Path) -> bool:
        there = self.folder / name
        if there.exists() and not filecmp.cmp(there, draft, shallow=False):
            return False
        self._query("insert or ignore into files values (?, ?, ?)", key, name)
        return self._query("select key from files where folder = ? and name = ?", name) == key

    def _query(self, statement: str, *values: str) -> str | None:
        assert self.register
        with closing(sqlite3.connect(self.register, timeout=60, isolation_level=None)) as db:
            db.execute("pragma synchronous = off")
            db.execute(
                "create table if not exists files (folder, key, name collate nocase,"
                " primary key (folder, key), unique (folder, name))"
            )
            found: tuple[str] | None = db.execute(statement, [str(self.folder), *values]).fetchone()
            return found[0] if found else None


def _within_folder(value: str, before: str) -> str:
    """Only a slash that is typed in the name makes a subfolder."""
    return value.replace("/", "_")


def _refuse_notice(page: Page, draft: Path, names: list[str]) -> None:
    if "html" in page.content_type and draft.stat().st_size < _LARGEST_NOTICE:
        body = draft.read_bytes()
        notice = Page(page.url, body, page.content_type, page.status)
        misnamed = _MARKUP.match(body) and any(map(_NEVER_MARKUP.search, names))
        if misnamed or blocks.blocked(notice) or blocks.asks_for_login(notice):
            cause = blocks.describe(notice, tr("a page came in place of the file", "收到的是网页而不是文件"))
            raise FetchFailure(cause, pause=0.0 if blocks.blocked(notice) else None)


def _offered_name(page: Page) -> str:
    """From Content-Disposition, or else the address. Older Chinese servers put GBK in either."""
    header = Message()
    header["content-disposition"] = html.decode(page.header("content-disposition"))
    name = header.get_filename() or page.url.partition("?")[0].rpartition("/")[2]
    name = html.decode(unquote_to_bytes(name)) if name.isascii() else name
    if Path(name).suffix.lower() in ("", ".php", ".jsp", ".asp", ".aspx", ".ashx", ".do", ".action"):
        name = Path(name).stem + (
            mimetypes.guess_extension(page.content_type.partition(";")[0].strip()) or ""
        )
    return name


def _linked_name(task: Task, page: Page, offered: str) -> str:
    """What the page calls the file. Words that are no file's name give way to a real one from the server."""
    name: str = (task.values or {}).get(LINK_NAME, "")
    is_named = b"filename" in page.header("content-disposition") and not _SERIAL.search(offered)
    return "" if is_named and not EXTENSION.search(name) else _within_folder(name, "")


def _has_no_type(name: str) -> bool:
    return Path(name).suffix.lower() in ("", ".bin")


def _safe(name: str, suffix: str, room: int, mark: str = "") -> str:
    """A name that is safe on any system, with the suffix that the file came with unless it has one."""
    if mimetypes.guess_type(name)[0] or Path(name).suffix.lower() == suffix.lower():
        suffix = Path(name).suffix
    stem = name.removesuffix(suffix)
    ending = mark + sanitize_filename(suffix, "_", platform="universal", max_len=20)
    stem = stem[:_LONGEST_STEM]
    while _length(stem) > max(room - _length(ending), _SHORTEST_STEM):
        stem = stem[:-1]
    stem = sanitize_filename(stem, "_", platform="universal", max_len=_LONGEST_STEM).strip(". ") or "file"
    return stem + ending


def _length(text: str) -> int:
    """As Windows counts."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
