"""Which encoding a name means, and which one some bytes are in."""

import codecs
import re
import sys
import threading
from collections.abc import Sequence

from windrow.language import tr

# What Notepad and PowerShell save a short text in.
TYPED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030")
# chardet's GBK lacks the byte that Windows writes for €. It is shown 82 40 instead, which is valid
# wherever that byte is: in GBK, in Windows-1252, and at the end of a UTF-8 character.
_EURO = re.compile(rb"\x80(?=[\x01-\x7f]|\Z)")


def detect(data: bytes, among: Sequence[str] = TYPED, most_bytes: int = sys.maxsize) -> str:
    import chardet

    sample = (
        data if b"\0" in data or data[:2] in (codecs.BOM_LE, codecs.BOM_BE) else _EURO.sub(b"\x82@", data)
    )
    found = chardet.detect(sample, include_encodings=among, no_match_encoding="utf-8", max_bytes=most_bytes)
    return codec(found["encoding"] or "utf-8")


def load_detector() -> None:
    """Have another core unpack chardet's models, which its first call waits 40 ms for."""
    import chardet

    threading.Thread(target=chardet.detect, args=[b"text"]).start()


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
