"""XPath that takes a value out of a longer text, and the way back from a selector to its element."""

import re
from collections.abc import Iterator
from functools import lru_cache

from windrow.web.learning.places import Place, Scope
from windrow.web.parse.html import Element, css_to_xpath
from windrow.web.parse.selectors import OR, BadSelector, Selector, alternatives, compile_selector, is_xpath

_CALL = re.compile(
    r"(?:substring-after|substring-before|concat|normalize-space|re:replace)"
    r"""\((.*?)(?:, (?:"[^"]*"|'[^']*')){0,3}\)""",
    re.DOTALL,
)
# The words, or else the signs, that stand next to a value.
_WORDS_BEFORE = re.compile(r"(?:[^\W\d]{1,20}[^\w]{0,4}|[^\w\s]{1,3} ?)$")
_WORDS_AFTER = re.compile(r"[^\w]{0,4}[^\W\d]{1,20}[:：]?|\s?[^\w\s]")
_NUMBER = re.compile(r"[\d.,]*\d")
_UNIT = re.compile(r"\s?([^\W\d]{1,4})(?![^\W\d]|\s*[:：])")
_NAMED_STEP = re.compile(r"\*\[name\(\) = '([a-z][a-z\d]*)'(\]| and )")
_MOST_REPEATS = 4


def quoted(text: str) -> str:
    """As an XPath string, which has no escapes."""
    if '"' not in text:
        return f'"{text}"'
    if "'" not in text:
        return f"'{text}'"
    return "concat(" + ", '\"', ".join(f'"{piece}"' for piece in text.split('"')) + ")"


def spelled(text: str) -> str:
    """As normalize-space gives it, which leaves wide and no-break spaces alone."""
    return re.sub(r"[ \t\r\n\f]+", " ", text).strip(" ")


def as_xpath(selector: str, *, within_record: bool) -> str | None:
    if is_xpath(selector):
        return selector
    prefix = "./" if selector.startswith(">") else ".//" if within_record else "//"
    if column := re.fullmatch(r"(t[dh]):nth-col\((\d+)\)", selector):
        return f"./*[{column[2]}]"
    try:
        path = css_to_xpath(selector.removeprefix(">").strip(), prefix=prefix)
    except ValueError:
        return None
    return _NAMED_STEP.sub(lambda found: found[1] + ("" if found[2] == "]" else "["), path).replace(
        "@class and ", ""
    )


def page_wide(selector: str) -> str:
    """A page's selector, written so that it reaches the whole page from inside a record."""
    paths = []
    for each in alternatives(selector):
        css, _, attribute = each.partition("::attr(")
        path = as_xpath(css, within_record=False) or css
        paths.append((path if path.startswith("(") else f"({path})") + (attribute and f"/@{attribute[:-1]}"))
    return OR.join(paths)


def words_before(place: Place) -> str:
    found = _WORDS_BEFORE.search(re.sub(r"[ \t\r\n\f]+", " ", place.around()[0][-60:]))
    return found[0].strip() if found else ""


def cuts(place: Place) -> list[tuple[str, str]]:
    """What to write before and after a path, so that only the value is left of its text."""
    before, after = (re.sub(r"[ \t\r\n\f]+", " ", text) for text in place.around())
    if not after.strip() and (colon := re.fullmatch(r"[^:：]*([:：])\s*", before)):
        return [("(substring-after(", f", {quoted(colon[1])}))")]
    return [
        (f"({open_end}{open_start}normalize-space(", f"){close_start}{close_end})")
        for open_start, close_start in _starts(before.lstrip(" "), words_before(place))
        for open_end, close_end in _ends(place.value, after)
    ]


def _starts(before: str, words: str) -> Iterator[tuple[str, str]]:
    if not before.strip():
        yield "", ""
        return
    for mark in dict.fromkeys(filter(None, (words, before.rstrip()[-1], before[-1]))):
        if (times := before.count(mark)) <= _MOST_REPEATS and not mark.isdigit():
            yield "substring-after(" * times, f", {quoted(mark)})" * times


def _ends(value: str, after: str) -> Iterator[tuple[str, str]]:
    if not after.strip():
        yield "", ""
        return
    if _NUMBER.fullmatch(value) and (unit := _UNIT.match(after)):
        # Only this very unit is cut off: without theirs, 1kg and 80万美元 would be wrong numbers.
        yield "re:replace(", rf', "([\d+多余万亿])\s?{unit[1]}([^A-Za-z].*)?$", "", "\1")'
        return
    words = _WORDS_AFTER.match(after)
    for mark in dict.fromkeys(filter(None, (words and words[0].strip(), after.lstrip()[0], after[0]))):
        # With the mark added, a text that lacks it is kept whole.
        yield "substring-before(concat(", f", {quoted(mark)}), {quoted(mark)})"


def holders(selector: str, scope: Scope) -> list[Element]:
    """The elements that a selector takes its value from. An attribute or bare text is in its parent."""
    choices = (compiled(each, scope.record is not None) for each in alternatives(selector))
    chosen = next((each for each in choices if each.first(scope.node, scope.page) is not None), None)
    return elements_of(chosen.text, scope) if chosen else []


def elements_of(selector: str, scope: Scope) -> list[Element]:
    for path in _paths(selector.removesuffix("::all"), scope.record is not None):
        if found := [node for node in path.nodes(scope.node) if isinstance(node, Element)]:
            return found
    return []


@lru_cache(maxsize=2048)
def compiled(selector: str, within_record: bool) -> Selector:
    return compile_selector(selector, within_record=within_record)


@lru_cache(maxsize=2048)
def _paths(selector: str, within_record: bool) -> list[Selector]:
    inner = selector
    if _CALL.fullmatch(selector[1:-1]):
        inner = selector[1:-1]
        while call := _CALL.fullmatch(inner):
            inner = call[1]
    try:
        texts = [inner, f"{inner}/.."] if is_xpath(inner) else [inner]
        return [compiled(text, within_record) for text in texts]
    except BadSelector:
        return [compiled(selector, within_record)]
