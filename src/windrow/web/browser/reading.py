"""A tab's whole content as one page: its shadow trees in place, and its frames at the end."""

from contextlib import suppress
from html import escape
from pathlib import Path

from playwright.async_api import Error, Frame
from playwright.async_api import Page as Window

_READ = (Path(__file__).parent / "reading.js").read_text(encoding="utf-8")
OPEN_SHADOWS = """{
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (given) { return attach.call(this, {...given, mode: 'open'}); };
}"""
# An expression for the document and each shadow tree in it.
TREES = """(function within(tree) {
  const hosts = [...tree.querySelectorAll('*')].filter(each => each.shadowRoot);
  return [tree, ...hosts.flatMap(host => within(host.shadowRoot))];
})(document)"""
MARKED = "[data-windrow-marked]"
_MARK = """number => {
  window.__windrowMarked?.removeAttribute('data-windrow-marked');
  (window.__windrowMarked = window.__windrowElements?.[number])?.setAttribute('data-windrow-marked', '');
}"""


def frames_of(window: Window) -> list[Frame]:
    """The top one first. One that could not be loaded shows the browser's error page, and is left out."""
    return [each for each in window.frames if each.url and not each.url.startswith("chrome-error:")]


async def markup_of(window: Window, *, numbered: bool = False) -> str:
    """With `numbered`, each element has the attribute by which `mark` finds it."""
    frames = frames_of(window)[1:]
    options = {"framed": False, "hasFrames": bool(frames), "numbered": numbered and "0"}
    if (markup := await window.evaluate(_READ, options)) is None:
        return await window.content()
    sections = ""
    for place, frame in enumerate(frames, 1):
        with suppress(Error):  # it went away
            if content := await frame.evaluate(_READ, {"framed": True, "numbered": numbered and str(place)}):
                sections += f'<section data-frame="{escape(frame.url)}">{content}</section>'
    # Whatever follows </html> is parsed as the end of the body.
    return f"<!DOCTYPE html>{markup}{sections}"


async def mark(window: Window, number: str) -> None:
    """Make `MARKED` select the element that had this number when the markup was last read."""
    place, _, element = number.partition("-")
    for at, frame in enumerate(frames_of(window)):
        await frame.evaluate(_MARK, int(element) if at == int(place) else -1)
