"""The text of a Word paragraph, and the number that Word puts before it."""

import re
from collections import defaultdict
from string import ascii_lowercase
from typing import Any

from windrow.flow.raised import RAISED

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Ticks and boxes, which forms take from symbol fonts.
_SYMBOLS = {
    "Wingdings": {"FC": "✓", "FB": "✗", "FE": "☑", "FD": "☒", "A8": "☐", "6F": "☐"},
    "Wingdings 2": {"50": "✓", "4F": "✗", "52": "☑", "54": "☒", "A3": "☐"},
}
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


def name_of(element: Any) -> str:
    """Without its namespace, of which the format has two."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str) -> str:
    return next((str(value) for key, value in element.items() if key.endswith(f"}}{name}")), "")


def value_of(properties: Any, name: str) -> str | None:
    """A property's value: None if it is absent, and "" if it has none."""
    found = None if properties is None else properties.find(f"{{*}}{name}")
    return None if found is None else attribute(found, "val")


def is_on(properties: Any, name: str) -> bool:
    return value_of(properties, name) not in (None, "0", "false", "off")


def whole_number(properties: Any, name: str) -> int:
    value = value_of(properties, name) or ""
    return int(value) if value.isdecimal() and len(value) < 10 else 0


def raised_styles(styles: Any) -> set[str]:
    """The styles that raise their text, as that of a footnote's mark does."""
    by_id = {attribute(style, "styleId"): style for style in _children(styles, "style")}
    raised = set()
    for id, style in by_id.items():
        for _ in range(10):  # styles may be based on each other in a circle
            if (found := _is_raised(style.find("{*}rPr"))) is not None:
                break
            if (style := by_id.get(value_of(style, "basedOn") or "")) is None:
                break
        if found:
            raised.add(id)
    return raised


def _is_raised(properties: Any) -> bool | None:
    """None if they do not say. By hand, text is raised by half points, and a little only to align it."""
    if (alignment := value_of(properties, "vertAlign")) is not None:
        return alignment == "superscript"
    return whole_number(properties, "position") >= 6 or None


def text_of(paragraph: Any, raising: set[str]) -> str:
    """Without hidden text, the codes of fields, and the pronunciation above characters.

    Raised digits stay raised, so that they join no number. `raising` are the `raised_styles`.
    """
    texts: list[tuple[str, bool]] = []
    for run in paragraph.iter("{*}r"):
        properties = run.find("{*}rPr")
        if is_on(properties, "vanish") or name_of(run.getparent()) == "rt":
            continue
        if (raised := _is_raised(properties)) is None:
            raised = value_of(properties, "rStyle") in raising
        for child in run:
            name = name_of(child)
            if name == "sym":
                symbols = _SYMBOLS.get(attribute(child, "font"), {})
                text = symbols.get(attribute(child, "char")[-2:].upper(), "\ufffd")
            else:
                text = child.text or "" if name == "t" else _CHARACTERS.get(name, "")
            texts.append((text, raised))
    has_baseline = any(text.strip() and not raised for text, raised in texts)
    return "".join(text.translate(RAISED) if raised and has_baseline else text for text, raised in texts)


class Numbering:
    """Counts numbered paragraphs. A table's serial numbers are often only these, and not in its text."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        self._styles = {
            attribute(style, "styleId"): style.find("{*}pPr/{*}numPr") for style in _children(styles, "style")
        }
        self._levels = {
            attribute(kind, "abstractNumId"): {
                attribute(each, "ilvl"): each for each in _children(kind, "lvl")
            }
            for kind in _children(numbering, "abstractNum")
        }
        self._lists = {attribute(each, "numId"): each for each in _children(numbering, "num")}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[str] = set()

    def label(self, paragraph: Any) -> str:
        if not self._lists or (properties := paragraph.find("{*}pPr")) is None:
            return ""
        if (chosen := properties.find("{*}numPr")) is None:
            chosen = self._styles.get(value_of(properties, "pStyle") or "")
        id, depth = value_of(chosen, "numId") or "", whole_number(chosen, "ilvl")
        kind = value_of(self._lists.get(id), "abstractNumId") or ""
        levels, counts = self._levels.get(kind, {}), self._counts[kind]
        if (level := levels.get(str(depth))) is None or value_of(level, "numFmt") == "bullet":
            return ""
        # Lists of one kind count on from each other, unless one is told to start anew.
        for override in () if id in self._begun else _children(self._lists[id], "lvlOverride"):
            if value_of(override, "startOverride") and attribute(override, "ilvl").isdecimal():
                counts[int(attribute(override, "ilvl"))] = whole_number(override, "startOverride") - 1
        self._begun.add(id)
        counts[depth] = counts.get(depth, whole_number(level, "start") - 1) + 1
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def shown(found: re.Match[str]) -> str:
            its = levels.get(str(at := int(found[1]) - 1))
            return _written(counts.get(at, whole_number(its, "start")), value_of(its, "numFmt") or "")

        return re.sub(r"%(\d)", shown, value_of(level, "lvlText") or "")


def _children(parent: Any, name: str) -> list[Any]:
    return [] if parent is None else list(parent.iterfind(f"{{*}}{name}"))


def _written(number: int, style: str) -> str:
    text = "" if style == "none" else f"{number:02}" if style == "decimalZero" else str(number)
    if not 0 < number < 4000:
        return text
    if style.startswith(("chineseCounting", "japaneseCounting", "taiwaneseCounting")):
        import cn2an

        return str(cn2an.an2cn(number))
    if style.startswith("decimalEnclosedCircle") and number <= 20:
        return chr(ord("①") + number - 1)
    if style.endswith("Letter"):
        text = ascii_lowercase[(number - 1) % 26] * ((number + 25) // 26)
    elif style.endswith("Roman"):
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
