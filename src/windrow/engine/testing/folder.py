"""A flow's test on disk. All of it but pages and input files is JSON, a row or a request to a line."""

import json
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from pathvalidate import sanitize_filename

from windrow.engine.history.machine import short_digest
from windrow.engine.history.record import Record
from windrow.engine.history.stored_run import PAGES_FOLDER, StoredRun
from windrow.engine.rerun.exported_run import restored_request
from windrow.errors import WindrowError
from windrow.flow.finding import TESTS_SUFFIX
from windrow.flow.values import to_wire
from windrow.flow.workspace import require_format
from windrow.language import Language, tr
from windrow.web.pages import Page, PageStore

TEST_FORMAT = 1
MANIFEST_FILE = "test.json"
LAST_ROWS_FILE = "expected.jsonl"  # for the flow's last step, whatever that is called
BRANCHES_FOLDER = "expected"
_REQUESTS_FILE = "requests.jsonl"
# Git would otherwise change the line ends of pages and files on Windows, and so what is read from them.
_ATTRIBUTES = "pages/** -text\nfiles/** -text\n"


class Manifest(msgspec.Struct, kw_only=True):
    format: int = TEST_FORMAT
    started: datetime  # the run's clock
    due: datetime
    seed: int
    language: Language = "en"  # that of the causes which routed rows carry
    params: dict[str, str] = {}
    env: dict[str, str] = {}
    # For each step whose rows were recorded, the types of its columns.
    inputs: dict[str, dict[str, str]] = {}
    file_readers: list[str] = []  # the steps that read copies of their files
    # For each file of expected rows, how many rows fail on the way there, and in which steps.
    failed: dict[str, dict[str, int]] = {}


class _Request(msgspec.Struct, omit_defaults=True):
    request: str
    step: str
    row: int
    number: int
    good: bool = True
    # The page, if one came.
    file: str | None = None
    url: str = ""
    type: str = ""
    status: int = 200
    place: int = 1
    has_next: bool = False
    notes: dict[str, Any] = {}
    answer: Any = None  # if none did


def tests_of(flow: Path) -> Path:
    return flow.with_suffix(TESTS_SUFFIX)


def branch_file(step: str) -> str:
    """For the rows that are expected to come to a step, from the test's folder."""
    return f"{BRANCHES_FOLDER}/{_file_name(step)}"


@dataclass
class RecordedTest:
    folder: Path
    manifest: Manifest
    _requests: list[_Request] = field(default_factory=list)

    @classmethod
    def open(cls, folder: Path) -> "RecordedTest":
        """Raises WindrowError."""
        try:
            stored = json.loads((folder / MANIFEST_FILE).read_bytes())
            require_format(folder / MANIFEST_FILE, stored["format"], TEST_FORMAT)
            requests = msgspec.json.Decoder(_Request).decode_lines((folder / _REQUESTS_FILE).read_bytes())
            return cls(folder, msgspec.convert(stored, Manifest), requests)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(folder, error) from None

    @property
    def files(self) -> Path:
        """Stands for the flow's folder, to the steps that read copies of their files."""
        return self.folder / "files"

    def input_file(self, step: str) -> Path:
        return self.folder / "inputs" / _file_name(step)

    def add_request(self, columns: list[Any], page: Page | None, answer: Any) -> None:
        """`columns` are those of a `LoggedRequest` before its page."""
        request = _Request(*columns)
        request.answer = answer
        if page:
            assert isinstance(page.body, bytes)
            request.url, request.type, request.status = page.url, page.content_type, page.status
            request.place, request.has_next, request.notes = page.number, page.has_next, page.notes
            request.file = self._page_file(request)
            (self.folder / PAGES_FOLDER).mkdir(exist_ok=True)
            (self.folder / PAGES_FOLDER / request.file).write_bytes(page.body)
        self._requests.append(request)

    def save(self) -> None:
        manifest = msgspec.json.format(msgspec.json.encode(self.manifest)).decode()
        write_lines(self.folder / MANIFEST_FILE, [manifest])
        write_lines(
            self.folder / _REQUESTS_FILE, (msgspec.json.encode(each).decode() for each in self._requests)
        )
        write_lines(self.folder / ".gitattributes", _ATTRIBUTES.splitlines())

    def as_run(self, folder: Path) -> StoredRun:
        """Make `folder` that of a run which can be replayed. Raises WindrowError."""
        manifest, run = self.manifest, StoredRun(folder)
        record = Record(source="", wired_params=to_wire(manifest.params), seed=manifest.seed, full=True)
        record.started, record.due_at = manifest.started.isoformat(), manifest.due.isoformat()
        with run.ledger(durable=False) as ledger, closing(PageStore(folder / PAGES_FOLDER)) as pages:
            ledger.put_record(record)
            ledger.create_request_log()
            for each in self._requests:
                reference = pages.append([self._page(each).pack()]) if each.file else None
                columns = [each.request, each.step, each.row, each.number, each.good, reference]
                ledger.log_request(restored_request(columns, each.answer))
            ledger.commit()
        return run

    def _page(self, request: _Request) -> Page:
        try:
            body = (self.folder / PAGES_FOLDER / Path(request.file or "").name).read_bytes()
        except OSError as error:
            raise damaged(self.folder, error) from None
        fetched = self.manifest.started.timestamp()
        facts = request.type, request.status, fetched, request.place, request.has_next, request.notes
        return Page(request.url, body, *facts)

    def _page_file(self, request: _Request) -> str:
        """Named after the request, so that recording again changes only the pages that have changed."""
        words = "-".join(re.findall(r"[a-z0-9]+", request.url.lower().split("/", 3)[-1]))[-40:]
        equal = sum(each.request == request.request for each in self._requests)
        ending = next((each for each in ("json", "html", "xml") if each in request.type), "txt")
        return f"{words.strip('-') or 'home'}-{short_digest(f'{request.request} {equal}')[:8]}.{ending}"


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def damaged(path: Path, error: Exception) -> WindrowError:
    return WindrowError(tr(f"{path} is damaged: {error}", f"{path} 已损坏：{error}"))


def _file_name(step: str) -> str:
    # An id has no dot, so that of a sub-flow's step stays apart from all others.
    return sanitize_filename(step.replace("/", "."), "_") + ".jsonl"
