"""Cuts CSV into records and cells."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_RECORD = 64 << 20
_LINE = re.compile(rb"[^\r\n]*+(?:\r*\n|\r|\Z)")


class Record(NamedTuple):
    cells: list[bytes | None] | None  # None if its quotes do not pair up
    start: int
    end: int


class Dialect:
    def __init__(self, separator: str) -> None:
        self.separator = separator.encode()
        mark = re.escape(self.separator)
        quoted, bare = rb'[^"]*+(?:""[^"]*+)*+', rb'(?! *")[^%b\r\n]*+' % mark
        if len(self.separator) > 1:
            bare = rb'(?! *")(?:(?!%b)[^\r\n])*+' % mark
        pad = b"" if separator == " " else b" *+"
        # Banks put a tab after a quoted number, to keep Excel off it.
        after = pad if separator in " \t" else rb"[ \t]*+"
        cell = rb'(?:%b"%b"%b|%b)' % (pad, quoted, after, bare)
        self._record = re.compile(rb"(%b(?:%b%b)*+)(?:\r*\n|\r|\Z)" % (cell, mark, cell))
        self._unfinished = re.compile(rb'(?:%b%b)*+%b"%b\Z' % (cell, mark, pad, quoted))
        self._cells = re.compile(rb'%b(?:%b(")(%b)"%b|(%b))' % (mark, pad, quoted, after, bare))
        self._well_quoted = re.compile(rb'(?:[^"]*+(?<![^%b\n])"%b"(?![^%b\r\n]))*+' % (mark, quoted, mark))
        self._open_quote = re.compile(rb'(?<![^%b\n])"%b\Z' % (mark, quoted))

    def regular_size(self, data: bytes, final: bool) -> int:
        """The bytes of whole records in `data`; 0 if any has a stray quote, which Polars would drop."""
        if len(self.separator) > 1 or (b"\r" in data and re.search(rb"\r[^\n]", data)):
            return 0
        end = len(data)
        if b'"' in data and (stop := data.find(b'"', _end(self._well_quoted, data))) >= 0:
            if final or not self._open_quote.match(data, stop):
                return 0
            end = stop
        quotes = 0
        while end and not final:
            newline = data.rfind(b"\n", 0, end)
            quotes += data.count(b'"', newline + 1, end)
            if quotes % 2 == 0:
                return newline + 1
            end = max(0, newline)
        return end

    def records(self, data: bytes, final: bool) -> Iterator[Record]:
        """Unless `final`, stops before a record that may go on after `data`."""
        start = 0
        while start < len(data):
            found = self._record.match(data, start)
            may_go_on = not (found or final) and len(data) - start < MAX_RECORD
            if may_go_on and self._unfinished.match(data, start):
                return
            end = found.end() if found else _end(_LINE, data, start)
            if end == len(data) and not final:
                return
            yield Record(self._split(found[1]) if found else None, start, end)
            start = end

    def _split(self, record: bytes) -> list[bytes | None]:
        if b'"' not in record:
            return [cell or None for cell in record.split(self.separator)]
        return [
            inner.replace(b'""', b'"') if quote else bare or None
            for quote, inner, bare in self._cells.findall(self.separator + record)
        ]


def _end(pattern: re.Pattern[bytes], data: bytes, start: int = 0) -> int:
    found = pattern.match(data, start)
    return found.end() if found else start
