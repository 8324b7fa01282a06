"""Maps and lists as YAML that a person would write: short things on one line, scripts as blocks."""

import json
import re
from typing import Any

WIDTH = 100
_PLAIN = re.compile(r"[^\W\d][\w ./()=<>+*-]*(?<! )")
_PLAIN_IN_BLOCK = re.compile(r"[^\W\d](?:[^:#]|:(?=\S)|(?<=\S)#)*(?<! )")
_WORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n", "nan", "inf"}


def to_yaml(document: dict[str, Any]) -> str:
    """Text stays text: it is quoted wherever it could be taken for anything else."""
    return "".join(f"{line}\n" for line in _block(document, ""))


def _block(value: dict[str, Any] | list[Any], indent: str) -> list[str]:
    lines = []
    if isinstance(value, dict):
        for key, item in value.items():
            lines += _entry(
                f"{indent}{_inline(key)}:", item, indent + "  ", spread=not indent and key == "steps"
            )
        return lines
    for item in value:
        if isinstance(item, dict) and item and (indent == "  " or not _fits(f"{indent}-", item)):
            first, *rest = _block(item, indent + "  ")
            lines += [f"{indent}- {first.lstrip(' ')}", *rest]
        else:
            lines += _entry(f"{indent}-", item, indent + "  ")
    return lines


def _entry(head: str, value: Any, indent: str, spread: bool = False) -> list[str]:
    if isinstance(value, dict | list) and value and (spread or not _fits(head, value)):
        return [head, *_block(value, indent)]
    if isinstance(value, str) and _is_script(value):
        body = value.removesuffix("\n").split("\n")
        return [
            f"{head} {'|' if value.endswith(chr(10)) else '|-'}",
            *(line and indent + line for line in body),
        ]
    if isinstance(value, str) and _is_plain(value, _PLAIN_IN_BLOCK):
        return [f"{head} {value}"]
    return [f"{head} {_inline(value)}"]


def _fits(head: str, value: Any) -> bool:
    text = _inline(value)
    return len(head) + len(text) < WIDTH and not _holds_script(value)


def _holds_script(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_script, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and _is_script(value)


def _is_script(text: str) -> bool:
    """Whether a block keeps the text as it is."""
    body = text.removesuffix("\n")
    printable = body.replace("\n", "").replace("\t", "").isprintable()
    return "\n" in body and printable and not text[0].isspace() and bool(body.rpartition("\n")[2].strip())


def _is_plain(text: str, shape: re.Pattern[str]) -> bool:
    return text.isprintable() and bool(shape.fullmatch(text)) and text.lower() not in _WORDS


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _is_plain(value, _PLAIN):
        return value
    if value.isprintable() and ("\\" in value or '"' in value):
        return "'" + value.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(character: str) -> str:
    if character.isprintable() or character < " ":
        return json.dumps(character, ensure_ascii=False)[1:-1]
    return f"\\u{ord(character):04x}" if character <= "\uffff" else f"\\U{ord(character):08x}"
