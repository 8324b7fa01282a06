"""What Excel adds to the cells of a web page: the value behind what a cell shows, and its number format."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from windrow.flow.headers.shapes import kind
from windrow.tables.files import cell_types

MARKS = re.compile(rb"(?i)x:num|x:str|sdval|number-?format")
_FORMAT = re.compile(
    r"""(?i)(?:mso-number-format|vnd\.ms-excel\.numberformat)\s*:\s*"""
    r"""(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|((?:\\.|[^;\\])*))"""
)
_ESCAPE = re.compile(r"\\(?:([0-9A-F]{4})|(.))")
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d{1,2})?")


class ExcelCells:
    def __init__(self, root: Any) -> None:
        """`root` still has its style sheets."""
        self.formats: dict[str, str] = {}  # by selector, such as ".xl65" or "td"
        for style in root.iter("style"):
            for rule in re.sub(r"(?s)<!--|-->|/\*.*?(?:\*/|\Z)", "", style.text or "").split("}"):
                selectors, _, body = rule.rpartition("{")
                if code := _format(body):
                    names = (re.sub(r"^t[dhr](?=\.)", "", each.strip()) for each in selectors.split(","))
                    self.formats |= dict.fromkeys(names, code)

    def value(self, cell: Any, shown: str | None) -> str | None:
        """As in a workbook, formats for codes and dates apply, and those that round or shorten do not."""
        if text := cell.get("x:str"):
            return text.removeprefix("'") or None
        code = self._own(cell) or self._own(cell.getparent()) or self.formats.get(cell.tag, "")
        stored = (cell.get("x:num") or cell.get("sdval") or "").strip()
        digits = stored if _NUMBER.fullmatch(stored) else None
        if (
            cell_types.is_code_format(code)
            and (whole := digits or shown or "").isdecimal()
            and len(whole) < 99
        ):
            return cell_types.text(cell_types.as_code(int(whole), code))
        if not digits or not shown:
            return shown
        is_lost = not shown.strip("#")
        if _is_for_dates(code):
            return (
                cell_types.text(cell_types.from_serial(float(digits), False, "[h" in code))
                if is_lost
                else shown
            )
        if is_lost or (kind(shown) == "number" and not re.match(r"0\d", shown)):
            with suppress(ValueError):
                if float(shown) == float(digits) and "e" not in shown.lower():
                    return shown
            return digits if digits.isdecimal() else cell_types.text(float(digits))
        return shown

    def _own(self, element: Any) -> str | None:
        by_class = (self.formats.get(f".{name}") for name in element.get("class", "").split())
        return _format(element.get("style", "")) or next(filter(None, by_class), None)


@lru_cache(maxsize=256)
def _format(style: str) -> str:
    found = _FORMAT.search(style)
    code = "".join(found.groups("")).strip() if found else ""
    return _ESCAPE.sub(lambda each: each[2] or chr(int(each[1], 16)), code)


def _is_for_dates(code: str) -> bool:
    bare = re.sub(r'"[^"]*"|\\.|\[[^]]*\]', "", code).lower()
    return bool(re.search(r"date|time|yy|\b[dmh]{1,4}\b", bare))
