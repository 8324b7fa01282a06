"""Which encoding a name means, and which one some bytes are in."""

import codecs

from windrow.language import tr

# What Notepad and PowerShell save a short text in.
_TYPED = frozenset({"utf-8", "utf-8-sig", "utf-16le", "utf-16be", "gbk"})
_OF_FILES = _TYPED | {"big5", "windows-1252"}
_CODECS = {"GBK": "gb18030", "Big5": "big5hkscs"}  # what browsers mean by these names


def detect(data: bytes) -> str:
    """Of a short text, such as a flow. The codec takes off its BOM."""
    return _detect(data, _TYPED).removesuffix("-le").removesuffix("-be")


def detect_in_file(sample: bytes) -> str:
    return _detect(sample, _OF_FILES)


def _detect(data: bytes, among: frozenset[str]) -> str:
    """By a browser's detector. Unlike chardet, it knows Windows' € in GBK and is not swayed by much ASCII.

    With no evidence for any other it is UTF-8, so that a damaged byte fails only its row.
    """
    from turbohtml.detect import Detection, detect

    # Without "<", since the detector would obey the <meta> of any page that is quoted in the text.
    name = detect(data.replace(b"<", b" "), Detection(allowed=among, threshold=0.001)).encoding or "utf-8"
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
