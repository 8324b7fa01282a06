"""Finds what a reader presses for the next page, where that is no link and a script decides."""

import re
from dataclasses import dataclass
from itertools import islice

from windrow.web import urls
from windrow.web.detect import pager
from windrow.web.detect.script_pagers import is_known_pager
from windrow.web.parse.html import Document, Element, Text, is_hidden, text_of

_CONTROLS = (
    "a, area, button, input:is([type=submit i], [type=button i], [type=image i]), [onclick], [role=button]"
)
# These act only if a script has picked them out.
_BARE = "span, li, div, i"
_GAP = re.compile(r"\[?(?:\.{2,3}|…+|>>|»)\]?")


@dataclass(frozen=True)
class Button:
    element: Element
    promised: bool  # the pager shows a higher page number than the current one

    @property
    def adds_to_page(self) -> bool:
        """Whether it says "load more", and so keeps the records that are already shown."""
        return bool(pager.SAYS_LOAD_MORE.fullmatch(self.element.text.strip().lower()))

    @property
    def has_own_action(self) -> bool:
        """Whether the markup itself says that pressing it does something."""
        element = self.element
        return bool(code_of(element)) or element.matches("option, form button, form input")


def find_next_button(document: Document, url: str, number: int = 1) -> Button | None:
    """`number` is taken for the current page where the pager does not mark it."""
    controls = _controls(document, url)
    scores = {
        control: sum(pager.signs_of(control, text).values()) + 0.1 * bool(code_of(control))
        for control, text in controls
        if not (pager.NUMBER.fullmatch(text) or _goes_on_with_a_form(control, text))
    }
    marked = _next_number(controls, url, None) or _next_option(document)
    by_number = marked or _next_number(controls, url, number)
    best = max(scores, key=scores.__getitem__, default=None)
    if (
        best is None
        or scores[best] < pager.ENOUGH
        or (by_number and code_of(by_number) and not code_of(best))
    ):
        best = by_number
    return None if best is None else Button(best, marked is not None)


def shows_later_page(document: Document, url: str) -> bool:
    return _next_number(_controls(document, url), url, None) is not None


def has_next(document: Document, url: str) -> bool:
    """Whether `next: auto` has a link or a live button to go by."""
    if pager.find_next(document, url):
        return True
    button = find_next_button(document, url)
    return button.promised or button.has_own_action if button else draws_pager(document)


def may_draw_pager(document: Document) -> bool:
    """Whether a script holds a pager's markup, or the page has a pager's box that is still empty."""
    codes = (script.text for script in document.select("script:not([src])"))
    holds_markup = (
        pager.SAYS_NEXT_PAGE.search(code) and re.search(r"<a\b|<button\b", code) for code in codes
    )
    return any(holds_markup) or bool(_empty_boxes(document))


def draws_pager(document: Document) -> bool:
    """Whether one of the page's own scripts is about an empty pager's box, and is of no known kind."""
    code = "\n".join(script.text for script in document.select("script:not([src])"))
    return not is_known_pager(code) and any(
        box.select_one("script")
        or any(re.search(rf"""['"][#.]?{re.escape(name)}['"]""", code) for name in _names(box))
        for box in _empty_boxes(document)
    )


def _empty_boxes(document: Document) -> list[Element]:
    boxes = document.select(":is(div, ul, td, p, span, nav):is([class*=pag i], [id*=pag i], [class*=fenye])")
    return [
        box
        for box in boxes
        if any(pager.NAMED_PAGER.search(name.lower()) for name in _names(box))
        and not box.select_one(":scope > :not(script, input)")
        and not text_of(box)
    ]


def _names(element: Element) -> list[str]:
    return f"{element.attr('class') or ''} {element.attr('id') or ''}".split()


def _controls(document: Document, url: str) -> list[tuple[Element, str]]:
    """What can be pressed and has a short label, but leads to no other address."""
    base, found = document.base_url(url), []
    for element in document.select(f"{_CONTROLS}, :is({_BARE}):not(:has(*))"):
        text = " ".join((element.text or element.attr("value") or "").lower().split())
        if len(text) > pager.LONGEST_LABEL:
            continue
        if not element.matches(_CONTROLS) and (
            element.closest("a, button, [onclick]") or not _may_be_picked_out(element, text)
        ):
            continue
        target = pager.target_of(element, base, document.encoding)
        if (not target or pager.same_page(target, url)) and not _is_hidden(element):
            found.append((element, text))
    return found


def _may_be_picked_out(element: Element, text: str) -> bool:
    if pager.SAYS_NEXT_PAGE.fullmatch(text):
        return True
    # A number among words is a total, as in "共 <span>2</span> 条".
    beside = (
        each.data for each in (element.previous_sibling, element.next_sibling) if isinstance(each, Text)
    )
    return bool(pager.NAMED_PAGER.search(pager.surroundings(element))) and not re.search(
        r"[\w/]", "".join(beside)
    )


def _goes_on_with_a_form(control: Element, text: str) -> bool:
    """Whether it may be the "Next" of an order or a questionnaire, which must not be sent."""
    if not control.matches("form :is(input, button)") or pager.SAYS_NEXT_PAGE.fullmatch(text):
        return False
    beside = control.parent.select("input, button, a, span") if control.parent else []
    words = " ".join(f"{each.attr('value') or ''} {each.text}" for each in beside).lower()
    in_pager = pager.NAMED_PAGER.search(f"{pager.surroundings(control)} {control.attr('name')}".lower())
    return not (in_pager or re.search(r"\b(?:pages?|first|last)\b|[页頁]", words))


def _is_hidden(element: Element) -> bool:
    if element.matches(".hidden, .hide, .d-none"):
        return True
    near = (each for each in (element, *islice(element.ancestors, 3)) if isinstance(each, Element))
    return any(map(is_hidden, near))


def code_of(control: Element) -> str:
    """What its markup says to run on a click."""
    href = (control.attr("href") or "").strip()
    scripted = href.lower().startswith("javascript:") and not urls.NO_LINK.fullmatch(href)
    return control.attr("onclick") or (href.partition(":")[2] if scripted else "")


def _next_number(controls: list[tuple[Element, str]], url: str, assumed: int | None) -> Element | None:
    """The number after the current one or, at the end of a run of ten, the "..." that follows it."""
    numbered = {
        control: int(found[1]) for control, text in controls if (found := pager.NUMBER.fullmatch(text))
    }

    def follow(control: Element) -> str | None:
        pressable = code_of(control) or control.attr("href") is not None or control.tag == "button"
        return "pressed" if pressable and control.attr("disabled") is None else None

    for current, row in pager.number_rows(numbered, follow, url, assumed):
        if following := next((each for each in row if numbered[each] == current + 1), None):
            return following
        if row and numbered[row[-1]] <= current:
            after = row[-1].xpath("following::a[position() < 3]")
            for link in after if isinstance(after, list) else ():
                if isinstance(link, Element) and _GAP.fullmatch(link.text.strip()) and code_of(link):
                    return link if link.text.strip("[] ")[0] in ".…" else None
    return None


def _next_option(document: Document) -> Element | None:
    """In a drop-down list of the page numbers, the one after that which is chosen."""
    for choice in document.select("select[onchange]"):
        options = choice.select("option")
        numbers = [
            found and int(found[1]) for each in options for found in [pager.NUMBER.fullmatch(each.text)]
        ]
        about = f"{pager.surroundings(choice)} {choice.attr('name')} {choice.attr('onchange')} {choice.text}"
        if numbers == list(range(1, len(options) + 1)) and re.search(r"pag(?!e_?size)|[页頁]", about.lower()):
            chosen = next((at for at, each in enumerate(options) if each.attr("selected") is not None), 0)
            return options[chosen + 1] if chosen + 1 < len(options) else None
    return None
