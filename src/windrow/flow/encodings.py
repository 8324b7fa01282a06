"""Which encoding a name means, and which one some bytes are in."""

import codecs
import sys
import threading
from collections.abc import Sequence

from windrow.language import tr

# What Notepad and PowerShell save a short text in.
TYPED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030")
_OF_FILES = frozenset({"utf-8", "utf-8-sig", "utf-16le", "utf-16be", "gbk", "big5", "windows-1252"})
_CODECS = {"GBK": "gb18030", "Big5": "big5hkscs"}  # what browsers mean by these names


def detect(data: bytes, among: Sequence[str] = TYPED) -> str:
    """Of a short text, such as a flow."""
    import chardet

    found = chardet.detect(data, include_encodings=among, no_match_encoding="utf-8", max_bytes=sys.maxsize)
    return codec(found["encoding"] or "utf-8")


def load_detector() -> None:
    """Have another core unpack chardet's models, which its first call waits 40 ms for."""
    import chardet

    threading.Thread(target=chardet.detect, args=[b"text"]).start()


def detect_in_file(sample: bytes) -> str:
    """By a browser's detector. Unlike chardet, it knows Windows' € in GBK and is not swayed by much ASCII.

    With no evidence for any other it is UTF-8, so that a damaged byte fails only its row.
    """
    from turbohtml.detect import Detection, detect

    name = detect(sample, Detection(allowed=_OF_FILES, threshold=0.001)).encoding or "utf-8"
    return codec(_CODECS.get(name, name))


def decode(data: bytes, name: str) -> str:
    """Bytes that are no text become U+FFFD. GBK is read as Windows writes it, which Python's codec is not."""
    if widest(name) != "gb18030":
        return data.decode(name, "replace")
    import turbohtml.detect  # noqa: F401  It registers the codec.

    return data.decode("whatwg-gb18030")


def codec(name: str) -> str:
    """Python's name for an encoding. Raises ValueError if there is none."""
    try:
        "".encode(name)  # refuses codecs that are not text encodings, such as zip
    except (LookupError, ValueError):
        raise ValueError(
            tr(
                f'"{name}" is not an encoding. Common ones are utf-8, utf-8-sig, gbk and utf-16.',
                f"“{name}”不是编码名称。常用的有 utf-8、utf-8-sig、gbk 和 utf-16。",
            )
        ) from None
    return codecs.lookup(name).name


def widest(name: str) -> str:
    """Like `codec`. Sites and files that say GBK or GB2312 often hold characters of their superset."""
    return "gb18030" if codec(name) in ("gb2312", "gbk") else codec(name)
