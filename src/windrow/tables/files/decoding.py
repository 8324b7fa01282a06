"""A text file of any encoding as a stream of UTF-8. Offsets count bytes of that stream."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from windrow.flow import encodings

BLOCK = 24 << 20
_SAMPLE = 1 << 13
_CANDIDATES = (*encodings.TYPED, "utf-16-le", "utf-16-be", "utf-32", "big5", "cp1252")
_ASCII = bytes(range(1, 128))
# Undecodable bytes become FF, which is not UTF-8 either, so only the row that holds them fails.
_MARK = "windrow.mark"
codecs.register_error(_MARK, lambda error: ("\udcff", getattr(error, "end", 0)))


def encoding_of(file: BinaryIO) -> str | None:
    """None if the file is plain ASCII."""
    return next(filter(None, map(_detect, iter(lambda: file.read(BLOCK), b""))), None)


def _detect(block: bytes) -> str | None:
    if block.isascii() and b"\0" not in block:
        return None
    # chardet judges by the start of what it is given, and ASCII says nothing.
    start = max(0, len(block) - len(block.lstrip(_ASCII)) - 64) & ~3
    return encodings.detect(block[start:], _CANDIDATES, _SAMPLE)


def utf8_blocks(path: Path, encoding: str | None, start: int = 0, size: int = 0) -> Iterator[bytes]:
    """The text from offset `start`, without a BOM, in pieces that may end anywhere."""
    for index, block in enumerate(_transcoded(path, encoding, size or BLOCK)):
        block = block if index else block.removeprefix(codecs.BOM_UTF8)
        if start < len(block):
            yield block[start:]
        start = max(0, start - len(block))


def line_blocks(path: Path, encoding: str | None, start: int = 0) -> Iterator[bytes]:
    """Like `utf8_blocks`, in pieces that end where a line does."""
    held: list[bytes] = []
    for block in utf8_blocks(path, encoding, start):
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([*filter(None, held), block[:end]])
            held = []
        held.append(block[end:])
    if rest := b"".join(held):
        yield rest


def _transcoded(path: Path, encoding: str | None, size: int) -> Iterator[bytes]:
    decoder = None
    with path.open("rb") as file:
        while block := _whole_lines(file, size):
            if not encoding and (not block.isascii() or b"\0" in block):
                block += _whole_lines(file, _SAMPLE)
                encoding = _detect(block)
            if not encoding or encoding.startswith("utf-8"):
                yield block
                continue
            decoder = decoder or codecs.getincrementaldecoder(encodings.widest(encoding))(_MARK)
            yield decoder.decode(block).encode("utf-8", "surrogateescape")
    if decoder:
        yield decoder.decode(b"", True).encode("utf-8", "surrogateescape")


def _whole_lines(file: BinaryIO, size: int) -> bytes:
    """`size` bytes and the rest of their last line, if it is short: readers then have nothing to copy."""
    start = file.tell()
    file.seek(start + size - 1)
    size += max(0, len(file.readline(_SAMPLE)) - 1)
    file.seek(start)
    return file.read(size)
