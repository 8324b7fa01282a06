"""From the bytes that came to the body that was meant, within a limit on its size."""

import io
import re
from collections.abc import Callable
from pathlib import Path

from windrow.language import tr
from windrow.web.failure import FetchFailure
from windrow.web.http import causes, codings

_MOST_CODINGS = 3  # a proxy may compress what is compressed already
_TEXT_TYPE = re.compile(rb"text/html|application/json", re.IGNORECASE)


def too_large(limit: int) -> FetchFailure:
    shown = f"{limit / 1e6:g} MB"
    return FetchFailure(
        tr(
            f'the body is larger than the limit of {shown} ("max_mb" in "http")',
            f"响应内容超过 {shown} 的上限（“http”的“max_mb”）",
        )
    )


def capped(write: Callable[[bytes], object], limit: int) -> codings.Write:
    size = 0

    def checked(piece: bytes) -> None:
        nonlocal size
        size += len(piece)
        if size > limit:
            raise too_large(limit)
        write(piece)

    return checked


def labels_in(content_encoding: bytes) -> list[bytes]:
    """The codings to undo, in that order. Old servers also put a charset here, which is none."""
    labels = [each.strip() for each in content_encoding.lower().split(b",")][::-1]
    for label in (each.decode() for each in labels if each in (b"br", b"zstd")):
        # wreq undoes these, and removes the header, only where they stand alone in lower case.
        raise FetchFailure(
            tr(
                f'the body\'s {label} compression cannot be undone. Add "Accept-Encoding: gzip" to "headers"',
                f"无法解开响应内容的 {label} 压缩。请在“headers”中加上“Accept-Encoding: gzip”",
            )
        )
    return [label for label in labels if label in codings.LABELS][:_MOST_CODINGS]


def decoded(
    body: bytes, labels: list[bytes], content_type: bytes, limit: int
) -> tuple[bytes, codings.Gzipped | None]:
    """The content, and the gzip that it was last taken from. Raises FetchFailure.

    A page that is gzip once more than its server says is unpacked too.
    """
    packed = b""
    for label in labels:
        packed, body = body, _undo(body, label, limit)
    if body.startswith(codings.GZIP_MARK) and _TEXT_TYPE.match(content_type):
        packed, body = body, _undo(body, b"gzip", limit)
    return body, codings.Gzipped(packed, body) if packed.startswith(codings.GZIP_MARK) else None


def decode_file(path: Path, labels: list[bytes], limit: int) -> None:
    """Raises FetchFailure."""
    packed = path.with_suffix(".packed")
    try:
        for label in labels:
            path.replace(packed)
            with packed.open("rb") as source, path.open("wb") as target:
                codings.decompress(source, label, capped(target.write, limit))
    except codings.Damaged:
        raise causes.cut_short() from None
    finally:
        packed.unlink(missing_ok=True)


def _undo(body: bytes, label: bytes, limit: int) -> bytes:
    pieces: list[bytes] = []
    try:
        codings.decompress(io.BytesIO(body), label, capped(pieces.append, limit))
    except codings.Damaged:
        raise causes.cut_short() from None
    return b"".join(pieces)


def is_part(content_range: bytes) -> bool:
    """Whether a 206 holds less than the whole."""
    span = re.search(rb"\b0-(\d{1,18})/(\d{1,18})", content_range)
    return not span or int(span[1]) + 1 < int(span[2])
