"""Tells a server's message, such as "no such file", from the table whose name it was saved under."""

import json
import re
from pathlib import Path
from typing import Any

from windrow.flow.headers.shapes import TEXT, kind
from windrow.language import tr
from windrow.tables.files import content, decoding, paths

_LONGEST = 1 << 16
_ERRORS = re.compile(r"(?i)errors?|details?|messages?|(stack_?)?trace")


def refuse(path: Path, found: content.Kind | None, encoding: str | None, may_be_text: bool) -> None:
    """Raises WindrowError if the file, whose content is `found`, holds a message and no records.

    `may_be_text` if its name promises text, where a lone line is the header of an empty table.
    """
    if found not in (None, content.JSON, content.XML) or (found is None and may_be_text):
        return
    if not 0 < path.stat().st_size <= _LONGEST or b"\0" in (
        data := decoding.utf8(path.read_bytes(), encoding)
    ):
        return
    text = data.decode(errors="replace").strip("\ufeff \t\r\n")
    is_message = _is_json_message if found == content.JSON else _is_xml_message if found else _is_words
    if "\ufffd" not in text and not text.startswith("PK\x03") and is_message(text):
        said = " ".join(text.split())[:200]
        cause = tr(
            f'it is no {path.suffix} file, and holds only this: {said} (If that is the data, set "format".)',
            f"它不是 {path.suffix} 文件，内容只有：{said}（如果这就是数据，请设置“format”。）",
        )
        raise paths.unreadable(path, cause)


def _is_json_message(text: str) -> bool:
    try:
        return not _has_records(json.loads(text))
    except (ValueError, RecursionError):  # JSON Lines, or for the reader to explain
        return False


def _has_records(value: Any) -> bool:
    if isinstance(value, dict):
        return any(_has_records(each) for key, each in value.items() if not _ERRORS.fullmatch(key))
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _is_xml_message(text: str) -> bool:
    """Whether it is a flat list of fields, none of which repeats."""
    from lxml import etree

    try:
        root = etree.fromstring(text.encode(), etree.XMLParser(resolve_entities=False, encoding="utf-8"))
    except etree.XMLSyntaxError:
        return False
    fields = list(root.iterchildren("{*}*"))
    is_flat = not any(len(each) or len(each.attrib) > 1 for each in fields)
    return is_flat and len({each.tag for each in fields}) == len(fields)


def _is_words(text: str) -> bool:
    """Whether it is a line or two, and neither a header nor a list of values."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 2 or "\t" in text or "<table" in text.lower():
        return False
    widths = [len(re.split(r"[,;|^]", line)) for line in lines]
    if len(lines) == 2:
        return min(widths) == 1 and kind(lines[1].strip()) == TEXT
    return not lines or widths[0] < 3 or bool(re.search(r"[.!。！]$|[:：，]|, \w+ \w+ ", text))
