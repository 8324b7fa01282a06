"""Undoes gzip and deflate. Servers mislabel them, so the bytes decide."""

import io
import re
import struct
import zlib
from collections.abc import Callable
from typing import IO, NamedTuple

GZIP_MARK = b"\x1f\x8b"
LABELS = (b"gzip", b"x-gzip", b"deflate")
_PIECE = 1 << 18
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*[<{\[]")
_HEADER_SUM, _EXTRA, _NAME, _COMMENT = 2, 4, 8, 16

Write = Callable[[bytes], object]


class Damaged(Exception):
    pass


class Gzipped(NamedTuple):
    """A body as it came, which need not be compressed again to be kept."""

    packed: bytes
    content: bytes


def gunzipped(packed: bytes) -> bytes:
    """For a body whose size has been checked before. Raises Damaged."""
    pieces: list[bytes] = []
    decompress(io.BytesIO(packed), b"gzip", pieces.append)
    return b"".join(pieces)


def decompress(source: IO[bytes], label: bytes, write: Write) -> None:
    """Write the content in small pieces, so that `write` can refuse a huge one in time. Raises Damaged.

    As in a browser, bytes after the stream are dropped, and its checksum may be missing once it has ended.
    """
    head = _peek(source, 512)
    try:
        if head.startswith(GZIP_MARK):
            while (mark := _peek(source, 2)) and GZIP_MARK.startswith(mark):
                _skip_gzip_header(source)
                total, size = _inflate(source, write, zlib.crc32)
                _check(source, struct.pack("<II", total, size % 2**32))
        elif not _BINARY.search(head) and (label != b"deflate" or not head or _MARKUP.match(head)):
            while piece := source.read(_PIECE):  # it never was compressed
                write(piece)
        elif head[0] & 0x8F == 8 and int.from_bytes(head[:2]) % 31 == 0:
            source.read(2)
            _check(source, _inflate(source, write, zlib.adler32)[0].to_bytes(4))
        else:
            _inflate(source, write, zlib.crc32)
    except (zlib.error, struct.error):
        raise Damaged from None


def _peek(source: IO[bytes], size: int) -> bytes:
    found = source.read(size)
    source.seek(-len(found), 1)
    return found


def _skip_gzip_header(source: IO[bytes]) -> None:
    (flags,) = struct.unpack("3xB6x", source.read(10))
    if flags & _EXTRA:
        source.read(int.from_bytes(source.read(2), "little"))
    for field in (_NAME, _COMMENT):
        while flags & field and source.read(1).strip(b"\0"):
            pass
    if flags & _HEADER_SUM:
        source.read(2)


def _inflate(source: IO[bytes], write: Write, checksum: Callable[..., int]) -> tuple[int, int]:
    """Read one raw deflate stream and no further. Returns its content's checksum and size."""
    inflater, total, size = zlib.decompressobj(-zlib.MAX_WBITS), checksum(b""), 0
    while not inflater.eof:
        data = inflater.unconsumed_tail or source.read(_PIECE // 16)
        piece = inflater.decompress(data, _PIECE)
        if not (data or piece or inflater.eof):
            raise Damaged
        total, size = checksum(piece, total), size + len(piece)
        write(piece)
    source.seek(-len(inflater.unused_data), 1)
    return total, size


def _check(source: IO[bytes], trailer: bytes) -> None:
    if not trailer.startswith(source.read(len(trailer))):
        raise Damaged
