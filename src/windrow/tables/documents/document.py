"""Has workers read a whole document: its pages side by side, and by OCR those that need it."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from windrow.errors import WindrowError
from windrow.flow.grid import Grid
from windrow.flow.processes import cores
from windrow.installation import require_extra
from windrow.language import Text, language, tr
from windrow.tables.documents import pool
from windrow.tables.documents.content import Answer, Kind, Order, Page
from windrow.tables.documents.continuing import whole_tables
from windrow.tables.progress import pulse

MOST_MB = 500
MOST_PAGES = 10_000
MOST_MEMORY_MB = 3000
SECONDS = 60  # of processor time, for one order
OCR_SECONDS = 300
_PAGES_AT_ONCE = 12
_SAMPLED_SCANS = 2
_MOST_RECOGNISERS = 4  # each takes two cores, and about a gigabyte


@dataclass
class Document:
    pages: list[Page] = field(default_factory=list)
    tables: list[Grid[str]] = field(default_factory=list)
    repeated_headers: int = 0
    recognised: int = 0  # pages and pictures
    faults: list[str] = field(default_factory=list)  # what is missing from it, and why


def begin(path: Path, kind: Kind) -> None:
    """Start on a document that will be read soon."""
    if kind != "picture" and path.stat().st_size <= MOST_MB * 10**6:
        pool.submit(_first_order(path, kind))


def read(path: Path, kind: Kind, *, for_text: bool, sample: bool) -> Document:
    """Raises WindrowError, with the cause alone, if none of it can be read."""
    if path.stat().st_size > MOST_MB * 10**6:
        raise WindrowError(tr(f"it is larger than {MOST_MB} MB.", f"它超过了 {MOST_MB} MB。"))
    first = _first_order(path, kind)
    if kind == "picture":
        _require_ocr(Text("it is a picture, and reading it", "它是图片，读取它"))
        first = replace(first, count=1, seconds=OCR_SECONDS)
    answer = next(_answers([first], 1))
    if answer.total > MOST_PAGES:
        raise WindrowError(tr(f"it has over {MOST_PAGES:,} pages.", f"它超过了 {MOST_PAGES:,} 页。"))
    later = (replace(first, first=at) for at in range(1 + first.count, answer.total + 1, first.count))
    rest = _answers(later, _recognisers() if kind == "picture" else 2 * cores())
    document = Document([page for each in (answer, *rest) for page in each.pages])
    document.recognised = len(document.pages) if kind == "picture" else 0
    _recognise(document, first, [page.number for page in document.pages if page.scanned], sample)
    document.tables, document.repeated_headers = whole_tables(document.pages)
    # Pictures among text are mostly photographs and seals. They are read when nothing else was found.
    if not (any(page.text for page in document.pages) if for_text else document.tables):
        pictured = [page.number for page in document.pages if page.pictures]
        if kind == "docx":
            document.pages += (Page(n, scanned=True) for n in range(2, document.pages[0].pictures + 2))
            document.pages[0] = replace(document.pages[0], pictures=0)
            pictured = [page.number for page in document.pages[1:]]
        _recognise(document, first, pictured, sample)
        document.tables, document.repeated_headers = whole_tables(document.pages)
    document.faults += (
        tr(f"page {page.number}: ", f"第 {page.number} 页：") + page.fault
        for page in document.pages
        if page.fault
    )
    return document


def _first_order(path: Path, kind: Kind) -> Order:
    status = path.stat()
    version = status.st_size, status.st_mtime_ns
    where = os.fsencode(path.absolute())
    return Order(where, version, kind, language.get(), 1, _PAGES_AT_ONCE, SECONDS, MOST_MEMORY_MB * 10**6)


def _recognise(document: Document, first: Order, numbers: list[int], sample: bool) -> None:
    if not numbers:
        return
    listed = ", ".join(map(str, numbers[:8])) + (", …" if len(numbers) > 8 else "")
    if first.kind == "docx":
        what = Text("its content is in pictures, and reading them", "它的内容在图片中，读取这些图片")
    elif len(numbers) == 1:
        what = Text(
            f"page {listed} is scanned or a picture, and reading it", f"第 {listed} 页是扫描件或图片，读取它"
        )
    else:
        what = Text(
            f"pages {listed} are scanned or pictures, and reading them",
            f"第 {listed} 页是扫描件或图片，读取它们",
        )
    try:
        _require_ocr(what)
    except WindrowError as error:
        document.faults.append(str(error))
        return
    numbers = numbers[:_SAMPLED_SCANS] if sample else numbers
    orders = (replace(first, first=at, count=1, seconds=OCR_SECONDS, recognise=True) for at in numbers)
    for number, answer in zip(numbers, _answers(orders, _recognisers()), strict=True):
        document.pages[number - 1] = answer.pages[0]
        document.recognised += 1


def _require_ocr(purpose: Text) -> None:
    require_extra("ocr", "rapidocr", purpose)


def _recognisers() -> int:
    return min(_MOST_RECOGNISERS, max(1, cores() // 2))


def _answers(orders: Iterable[Order], at_once: int) -> Iterator[Answer]:
    """In order. Only a few are placed at a time, so little is done in vain if the run stops."""
    orders = iter(orders)
    placed: deque[tuple[Order, Future[Answer]]] = deque()
    while True:
        placed += ((order, pool.submit(order)) for order in islice(orders, at_once - len(placed)))
        if not placed:
            return
        order, future = placed.popleft()
        while wait([future], 0.1).not_done:
            pulse()
        answer = future.result()
        if answer.fault:
            pool.forget(order)
            raise WindrowError(answer.fault)
        yield answer
