"""From a pager's button that the user points at to the option `next`."""

from collections.abc import Iterator

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web.detect import pager
from windrow.web.detect.buttons import code_of, find_next_button
from windrow.web.detect.locate import selector_for, steps_for, tag_of
from windrow.web.learning.cuts import as_xpath, quoted, spelled
from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.parse.selectors import compile_selector

_CONTROL = "a, area, button, input, [onclick], [role=button]"


def leads_on(page: Page) -> bool:
    """Whether `next: auto` has anything to try. A script may have bound a button that shows no action."""
    return bool(pager.find_next(page.document, page.url) or find_next_button(page.document, page.url))


def is_next_button(page: Page, element: Element) -> bool:
    control = element.closest(_CONTROL) or element
    words = " ".join((control.text or control.attr("value") or "").lower().split())
    return bool(pager.SAYS_NEXT_PAGE.fullmatch(words)) or _is_found(page, control)


def next_by(page: Page, element: Element) -> str:
    """Never by its position or its address, which are others on the next page."""
    control = element.closest(_CONTROL) or element
    if _is_found(page, control):
        return "auto"
    if pager.NUMBER.fullmatch(control.text.strip()):
        if leads_on(page):
            return "auto"
        raise WindrowError(
            tr(
                "A number leads to one page only. Click the button that always leads to the next.",
                "页码只通向固定的一页。请点击每次都能翻到下一页的那个按钮。",
            )
        )
    for selector in _candidates(page, control):
        found = compile_selector(selector).nodes(page.document)
        if control in found and all(_action(each) == _action(control) for each in found):
            return selector
    raise WindrowError(
        tr(
            "Nothing but its place tells this from the links beside it, and that changes from page to page.",
            "它与旁边的链接只有位置不同，而位置每页都会变，无法据此翻页。",
        )
    )


def _is_found(page: Page, control: Element) -> bool:
    """Whether `auto` does what this control does."""
    document = page.document
    if link := pager.find_next(document, page.url):
        return pager.target_of(control, document.base_url(page.url), document.encoding) == link
    button = find_next_button(document, page.url)
    return button is not None and _action(button.element) == _action(control)


def _action(control: Element) -> tuple[str | None, str, str]:
    return (
        control.attr("href"),
        code_of(control),
        control.text.strip() or control.attr("value") or control.html,
    )


def _candidates(page: Page, control: Element) -> Iterator[str]:
    tag, marks = tag_of(control), []
    if words := spelled(control.text):
        marks.append(f"normalize-space() = {quoted(words)}")
    for name in ("value", "title", "aria-label", "alt"):
        marks += [f"@{name} = {quoted(value)}"] if (value := control.attr(name)) else []
    for picture in control.select("img[src]")[:1]:
        marks.append(f".//img[@src = {quoted(picture.attr('src') or '')}]")
    own = steps_for([control])[:-1]
    own += [f"{tag}:has({step})" for icon in control.select("*")[:2] for step in steps_for([icon])[:-1]]
    yield from (f"//{tag}[{mark}]" for mark in marks)
    yield from own
    for box in list(control.ancestors)[:3]:
        if isinstance(box, Element) and ":nth-" not in (scope := selector_for(page.document, [box])):
            if path := as_xpath(scope, within_record=False):
                yield from (f"{path}//{tag}[{mark}]" for mark in marks)
            yield from (f"{scope} {step}" for step in (*own, tag))
