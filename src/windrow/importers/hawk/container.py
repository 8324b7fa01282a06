"""What Hawk writes, made into XML that a strict parser reads as Hawk does."""

import re
import zipfile
import zlib
from pathlib import Path

from windrow.errors import FlowError, Problem
from windrow.language import tr

_CONFLICT = re.compile(rb"(?m)^<{7}.*\n|^={7}\r?\n(?s:.*?)(?:^>{7}.*\n?|\Z)|^>{7}.*\n?")
_CONTROL = re.compile(rb"&#x(0?[0-8BCEF]|1[0-9A-F]);", re.IGNORECASE)
# XML forbids control characters, so they pass through the parser in this private plane.
_PLANE = 0x10FF00
_RESTORED = {_PLANE + code: code for code in range(32)}


def unpacked(path: Path, most: int) -> bytes | None:
    """The first entry of a ZIP file, such as an .hproj; None for any other file."""
    if not zipfile.is_zipfile(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive, archive.open(archive.infolist()[0]) as entry:
            content = entry.read(most + 1)
    except (zipfile.BadZipFile, zlib.error, IndexError, RuntimeError, EOFError) as error:
        message = tr(f"The archive cannot be read: {error}.", f"无法读取压缩包：{error}。")
        raise FlowError(Problem(message, str(path))) from None
    if len(content) > most:
        raise FlowError(Problem(tr("It unpacks to more than 100 MB.", "解压后超过 100 MB。"), str(path)))
    return content.removeprefix(b"\xef\xbb\xbf")


def mended(text: bytes) -> bytes:
    """Keeps tabs and control characters in attributes, and the first side of a merge conflict."""
    if b"<root>" not in text[:200]:
        return text
    if b"\n<<<<<<<" in text:
        text = _CONFLICT.sub(lambda _: b"", text).rstrip() + b"\n"
        text = text.replace(b"<root>", b'<root Conflict="True">', 1)
    text = re.sub(rb'"[^"]*"', lambda value: value[0].replace(b"\t", b"&#9;"), text)
    return _CONTROL.sub(lambda found: b"&#%d;" % (_PLANE + int(found[1], 16)), text)


def restored(value: str) -> str:
    return value.translate(_RESTORED)
