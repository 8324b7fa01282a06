"""Where a click on an element leads, also if a script opens the address: the selector ending `::link`."""

import re
import threading

from windrow.web.detect.buttons import code_of
from windrow.web.pages import Page
from windrow.web.parse.html import Element
from windrow.web.scripts.sandbox import Sandbox

# In a page's notes: the script files, by address, that define what its records call.
SCRIPTS = "scripts"
_CLICKABLE = "a[href], area[href], [onclick]"
_CALL = re.compile(r"(?<![\w$.])([A-Za-z_$][\w$]*)\s*\(")
_latest = threading.local()  # an engine may not pass between threads


def link_of(element: Element, page: Page) -> str | None:
    """None if it leads nowhere. Where it takes a browser or a POST, its code after "javascript:"."""
    control = element.closest(_CLICKABLE) or element.select_one(_CLICKABLE) or element
    href, code = (control.attr("href") or "").strip(), code_of(control)
    if href and not href.lower().startswith(("#", "javascript:")):
        return page.link(href)
    effects = _sandbox(page).press(control)
    if effects.request and not (effects.failed or effects.request.post):
        return effects.request.resolved(page)[0]
    return f"javascript:{code}" if effects.request or effects.failed or effects.asked else None


def _sandbox(page: Page) -> Sandbox:
    """One for all the records of the page that is being read."""
    if getattr(_latest, "page", None) is not page:
        _latest.page, _latest.sandbox = page, Sandbox(page, page.notes.get(SCRIPTS))
    sandbox: Sandbox = _latest.sandbox
    return sandbox


def undefined_calls(page: Page) -> list[re.Pattern[str]]:
    """For each function that a click calls and the page does not define, what its definition looks like."""
    names = {
        name
        for each in page.document.select("[onclick], a[href^=javascript i]")
        for name in _CALL.findall(code_of(each))
    }
    own = "\n".join(script.text for script in page.document.select("script"))
    spelt = map(re.escape, sorted(names - {"alert", "confirm", "if", "void", "return", "$"})[:50])
    definitions = (re.compile(rf"function\s+{name}\b|\b{name}\s*=[^=]") for name in spelt)
    return [each for each in definitions if not each.search(own)]
