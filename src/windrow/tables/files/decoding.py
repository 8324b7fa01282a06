"""A text file of any encoding as a stream of UTF-8. Offsets count bytes of that stream."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from windrow.flow import encodings
from windrow.language import tr

BLOCK = 24 << 20
_SAMPLE = 1 << 13
_XML_BLOCK = 1 << 20
_PARTS_OF_GBK = bytes(range(0x30, 0x100))
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# Undecodable bytes become FF, which is not UTF-8 either, so only the row that holds them fails.
_MARK = "windrow.mark"
codecs.register_error(_MARK, lambda error: ("\udcff", getattr(error, "end", 0)))


def encoding_of(file: BinaryIO) -> str | None:
    """None if the file is plain ASCII."""
    return next(filter(None, map(_detect, iter(lambda: file.read(BLOCK), b""))), None)


def _detect(block: bytes) -> str | None:
    """By some whole lines from the first byte that is not ASCII."""
    if block.isascii():
        return None
    start = found.start() if (found := _NOT_ASCII.search(block)) else 0
    end = block.find(b"\n", start + _SAMPLE)
    return encodings.detect_in_file(block[start : end if end > 0 else None])


def utf8_blocks(path: Path, encoding: str | None, start: int = 0, size: int = 0) -> Iterator[bytes]:
    """The text from offset `start`, without a BOM, in pieces that may end anywhere."""
    for index, block in enumerate(_transcoded(path, encoding, size or BLOCK)):
        block = block if index else block.removeprefix(codecs.BOM_UTF8)
        if start < len(block):
            yield block[start:]
        start = max(0, start - len(block))


def utf8(data: bytes, encoding: str | None) -> bytes:
    """A whole text. What cannot be decoded becomes FF, which is not UTF-8."""
    encoding = encoding or _detect(data) or "utf-8"
    if encoding.startswith("utf-8"):
        return data.removeprefix(codecs.BOM_UTF8)
    text = encodings.decode(data, encoding)
    is_damaged = "\ufffd" in text and "\ufffd".encode("gb18030") not in data
    return text.encode().replace("\ufffd".encode(), b"\xff") if is_damaged else text.encode()


def xml_blocks(path: Path, encoding: str | None) -> Iterator[bytes]:
    """In small pieces, since a parser makes many objects of each. Blank lines may come first."""
    blocks = utf8_blocks(path, encoding, size=min(BLOCK, _XML_BLOCK))
    first = next(filter(bytes.strip, blocks), b"")
    text = first.lstrip()
    # They go after the declaration, where they are allowed, so that lines keep their numbers.
    end = text.find(b"?>") + 2 if text.startswith(b"<?xml") else 0
    yield from filter(None, chain([text[:end] + first[: len(first) - len(text)] + text[end:]], blocks))


def not_xml(error: Exception) -> str:
    return tr(f"it is not well-formed XML: {error}", f"不是格式正确的 XML：{error}")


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
    decoder, held = None, b""
    with path.open("rb") as file:
        while block := _whole_lines(file, size):
            if not encoding and not block.isascii():
                block += _whole_lines(file, _SAMPLE)
                encoding = _detect(block)
            if not encoding or encoding.startswith("utf-8"):
                yield block
                continue
            if encodings.widest(encoding) == "gb18030":
                # Its codec takes whole characters only. No byte below "0" is part of one.
                end = len(block.rstrip(_PARTS_OF_GBK))
                if end:
                    yield utf8(held + block[:end], encoding)
                held = block[end:] if end else held + block
                continue
            decoder = decoder or codecs.getincrementaldecoder(encoding)(_MARK)
            yield decoder.decode(block).encode("utf-8", "surrogateescape")
    if held:
        yield utf8(held, encoding)
    if decoder:
        yield decoder.decode(b"", True).encode("utf-8", "surrogateescape")


def _whole_lines(file: BinaryIO, size: int) -> bytes:
    """`size` bytes and the rest of their last line, if it is short: readers then have nothing to copy."""
    start = file.tell()
    file.seek(start + size - 1)
    size += max(0, len(file.readline(_SAMPLE)) - 1)
    file.seek(start)
    return file.read(size)
