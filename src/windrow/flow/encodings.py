"""Which encoding a name means, and which one some bytes are in."""

import codecs
import sys
from collections.abc import Sequence

from windrow.language import tr

# What Notepad and PowerShell save a short text in.
TYPED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030")


def detect(data: bytes, among: Sequence[str] = TYPED, most_bytes: int = sys.maxsize) -> str:
    import chardet

    found = chardet.detect(data, include_encodings=among, no_match_encoding="utf-8", max_bytes=most_bytes)
    name = codec(found["encoding"] or "utf-8")
    # chardet rules GBK out for the byte that Windows writes for €. A browser's detector knows it.
    if "gb18030" in among and b"\x80" in (head := data[:most_bytes]) and not _is_sure(name, head):
        from turbohtml.detect import detect as as_browser

        return "gb18030" if as_browser(head.rpartition(b"\n")[0] or head).encoding == "GBK" else name
    return name


def _is_sure(name: str, data: bytes) -> bool:
    """UTF-8 is also the answer when nothing fits. A few bad bytes in it are damage."""
    if name != "utf-8":
        return name.startswith(("utf", "gb"))
    text = data.decode(errors="replace")
    return 4 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore"))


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
