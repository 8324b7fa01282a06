"""Fetched pages, and the files in which a run keeps them."""

import os
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import lz4.block
import orjson

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web import urls
from windrow.web.failure import PageFault
from windrow.web.http import codings

if TYPE_CHECKING:  # every run has a page store, but only some need the parser
    from windrow.web.parse.html import Document

_HEADER = struct.Struct("<II")  # sizes of the description and of the compressed body
_GZIP = "gzip"  # ends the description of a body that is kept as it came, and not as LZ4
_XML = re.compile(
    r"\W*<(?:\?xml|(?!(?:[abipsuq]|h\d|d[ltd]|t[rdh]|[uo]l|li|em|div|span|img|table|tbody)\b)\w)"
)
_HTML_TAG = re.compile(r"<(?:!doctype html|html|head|body|meta|script)\b", re.IGNORECASE)
_XML_ENCODING = re.compile(r"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_SEGMENT_BYTES = 16 << 20  # small, since an endless run drops its oldest files


@dataclass
class Page:
    url: str  # the final address
    body: bytes | str  # text when the page comes from a column
    content_type: str = ""
    status: int = 200
    fetched: float = 0.0  # seconds since the epoch; 0 when the page comes from a column
    number: int = 1  # its place in a pager
    has_next: bool = False
    # What it took more than the page to learn, kept with it so that a replay need not learn it again.
    notes: dict[str, Any] = field(default_factory=dict, repr=False)
    header: Callable[[str], bytes] = field(default=lambda name: b"", repr=False)  # not kept with the page
    header_names: Callable[[], list[str]] = field(default=list, repr=False)
    as_sent: codings.Gzipped | None = field(default=None, repr=False, compare=False)
    _document: "Document | None" = field(default=None, repr=False)
    _base: str | None = field(default=None, repr=False)

    @property
    def document(self) -> "Document":
        if self._document is None:
            from windrow.web.parse import html

            self._document = self._as_xml() or html.parse(
                html.whole(self.body) if isinstance(self.body, str) else self.body, self.content_type
            )
        return self._document

    def _as_xml(self) -> "Document | None":
        """HTML's rules would lose a feed's <link>, the case of names, and all CDATA."""
        start = self.body[:1000] if isinstance(self.body, str) else self.body[:1000].decode("latin-1")
        if _XML.match(start) and not _HTML_TAG.search(start):
            from windrow.web.parse import html

            declared = _XML_ENCODING.match(start)
            kind = f"{self.content_type}; charset={declared[1]}" if declared else self.content_type
            with suppress(ValueError):
                return html.parse_xml(
                    self.body if isinstance(self.body, str) else html.decode(self.body, kind)
                )
        return None

    @property
    def text(self) -> str:
        from windrow.web.parse import html

        return self.body if isinstance(self.body, str) else html.decode(self.body, self.content_type)

    @cached_property
    def data(self) -> Any:
        """The page as JSON."""
        from windrow.flow.json_text import parse

        try:
            return parse(self.text)
        except ValueError as error:
            start = " ".join(self.text[:160].split())
            raise PageFault(tr(f'"{start}" {error}', f"“{start}”{error}")) from None

    def count_inputs(self) -> int:
        """Its form fields, if it has been read as markup."""
        return 0 if self._document is None else len(self._document.select("input"))

    def link(self, href: str) -> str:
        """The absolute form of a link on this page."""
        if self._base is None:
            base = self.document.select_one("base[href]")
            self._base = urls.absolute(self.url, base.attr("href") or "") if base else self.url
        return urls.absolute(self._base, href, self.document.encoding)

    def pack(self) -> bytes:
        assert isinstance(self.body, bytes)
        facts = [self.url, self.content_type, self.status, self.fetched, self.number, self.has_next]
        if self.as_sent and self.as_sent.content is self.body:  # a hook may have put another in its place
            about, body = orjson.dumps([*facts, self.notes, _GZIP]), self.as_sent.packed
        else:
            about = orjson.dumps([*facts, self.notes] if self.notes else facts)
            body = lz4.block.compress(self.body)  # zstd saves an eighth more, in 1.6 times the time
        return _HEADER.pack(len(about), len(body)) + about + body

    @classmethod
    def unpack(cls, record: bytes) -> Self:
        end = _HEADER.size + _HEADER.unpack_from(record)[0]
        about: list[Any] = orjson.loads(record[_HEADER.size : end])
        try:
            if about[-1] == _GZIP:
                return cls(about[0], codings.gunzipped(record[end:]), *about[1:-1])
            return cls(about[0], lz4.block.decompress(record[end:]), *about[1:])
        except (lz4.block.LZ4BlockError, codings.Damaged) as error:
            raise ValueError(error) from None


class PageStore:
    """Packed pages, appended to numbered files. A reference is a file's number and an offset in it."""

    def __init__(self, folder: Path, end: int = 0, count: int = 0) -> None:
        """`end` is what `save` returned; anything after it is overwritten."""
        self.folder = folder
        self.count = count
        self.end = self._saved = end
        self._file: BinaryIO | None = None

    def append(self, records: list[bytes]) -> int:
        """Add packed pages and return the reference of the first; the others follow by their sizes."""
        segment, offset = divmod(self.end, 1 << 32)
        if offset > _SEGMENT_BYTES:
            self.save()
            self.close()
            segment, offset = segment + 1, 0
        if self._file is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._file = self._path(segment).open("r+b" if offset else "wb")
            self._file.seek(offset)
        written = self._file.write(b"".join(records))
        self._file.flush()
        start = (segment << 32) + offset
        self.end, self.count = start + written, self.count + len(records)
        return start

    def record(self, reference: int) -> bytes:
        segment, offset = divmod(reference, 1 << 32)
        if not self._path(segment).exists():
            raise WindrowError(tr("This page is no longer kept.", "该页面已不再保留。"))
        with self._path(segment).open("rb") as file:
            file.seek(offset)
            header = file.read(_HEADER.size)
            return header + file.read(sum(_HEADER.unpack(header)))

    def page(self, reference: int) -> Page:
        return Page.unpack(self.record(reference))

    def save(self) -> int:
        if self._file and self._saved != self.end:
            os.fsync(self._file.fileno())
            self._saved = self.end
        return self.end

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _path(self, segment: int) -> Path:
        return self.folder / f"{segment:06}.pages"
