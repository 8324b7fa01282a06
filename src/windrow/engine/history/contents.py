"""Knowing a file again under another name, by what it held."""

import hashlib
from contextlib import suppress
from pathlib import Path

_SAMPLE_BYTES = 1 << 18


def content_of(file: Path, size: int | None = None) -> str:
    """The size, and a digest of both ends, of the file or of its first `size` bytes. Empty if it has none."""
    with suppress(OSError), file.open("rb") as data:
        size = file.stat().st_size if size is None else size
        start = data.read(min(size, _SAMPLE_BYTES))
        data.seek(size - len(start))
        return f"{size} {hashlib.sha256(start + data.read(len(start))).hexdigest()}" if start else ""
    return ""


def size_of(content: str) -> int:
    return int(content.partition(" ")[0] or 0)


def begins_with(file: Path, content: str) -> bool:
    return bool(content) and content_of(file, size_of(content)) == content
