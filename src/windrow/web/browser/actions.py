"""Waiting, clicking, typing and scrolling."""

import asyncio
from typing import Literal

from msgspec import Struct
from playwright.async_api import Error, Locator
from playwright.async_api import TimeoutError as TimedOut

from windrow.language import tr
from windrow.web import urls
from windrow.web.browser.program import gist
from windrow.web.browser.reading import MARKED, TREES
from windrow.web.browser.tab import Tab
from windrow.web.failure import FetchFailure

MAX_ROUNDS = 500
_SIZE = f"""{TREES}.reduce(
  ([elements, height, letters], tree) =>
    [elements + tree.querySelectorAll('*').length, height,
      letters + ((tree.body ?? tree).textContent ?? '').length],
  [0, document.documentElement?.scrollHeight ?? 0, 0])"""
_LINES = f"""{TREES}.flatMap(tree => [...(tree.body ? [tree.body] : tree.children)])
  .flatMap(each => each.innerText?.split('\\n') ?? [])"""
# A screen at a time, since what loads lazily does so only once it has been in view.
_SCROLL = """async box => {
  if (box === document.body || box === document.documentElement) box = document.scrollingElement;
  const end = box.scrollHeight, step = Math.max(Math.min(box.clientHeight, innerHeight), 100);
  for (let top = box.scrollTop, screens = 0; top < end && screens < 200; screens++) {
    box.scrollTo({top: top += step, behavior: 'instant'});
    await new Promise(requestAnimationFrame);
  }
}"""


class Action(Struct, frozen=True):
    kind: Literal["wait", "pause", "click", "type", "scroll"]
    selector: str = ""
    seconds: float = 0
    text: str = ""
    secret: bool = False  # whether the text holds one
    enter: bool = False
    times: int | None = 1  # None: until nothing new comes


async def perform(tab: Tab, action: Action, patience: float, delay: float) -> None:
    """`patience` is how long to wait for something new, and `delay` between rounds. Raises FetchFailure."""
    if action.kind == "pause":
        await asyncio.sleep(action.seconds)
    elif action.kind == "scroll" or action.times != 1:
        await _repeat(tab, action, patience, delay)
    else:
        await act(tab, action)
    await tab.settle()


async def act(tab: Tab, action: Action) -> None:
    """Do it once."""
    selector, seconds = action.selector, f"{tab.timeout:g}"
    # An application's body often has no height of its own, and so does not count as visible.
    target = tab.window.locator("html") if selector == "body" else await tab.find(selector, tab.timeout)
    if target is None:
        tab.document()
        finding = tr(f'"{selector}" did not appear within {seconds} s', f"{seconds} 秒内未出现“{selector}”")
        raise tab.explain(finding, transient=True)
    try:
        if action.kind == "click" and selector == f"select:has({MARKED})":
            await target.select_option(index=await target.locator(MARKED).evaluate("option => option.index"))
        elif action.kind == "click":
            await target.click()
        elif action.kind == "scroll":
            await asyncio.wait_for(target.evaluate(_SCROLL), tab.timeout + 10)
        elif action.kind == "type":
            await _type(tab, target, action)
    except (TimedOut, TimeoutError):
        finding = tr(
            f'"{selector}" stayed covered or disabled for {seconds} s',
            f"“{selector}”在 {seconds} 秒内始终被遮挡或不可用",
        )
        raise tab.explain(finding, transient=True) from None
    except Error as error:
        raise FetchFailure(f'"{selector}": {gist(error)}', transient=tab.window.is_closed()) from None


async def _type(tab: Tab, target: Locator, action: Action) -> None:
    shown = tab.relay.shown
    if action.secret and (address := await target.evaluate("() => origin")).startswith("http"):
        shown = urls.origin(f"{address}/")  # a frame may be a stranger's
    if action.secret and shown not in tab.relay.session.memory.named:
        raise FetchFailure(
            tr(
                f"the text holds a secret, and the flow does not name {shown.host}. "
                'To type it there, list the site under "trust" in "http"',
                f"要输入的文字含有密钥，而流程未指定 {shown.host}。如需输入，请把该网站列入“http”的“trust”",
            )
        )
    if await target.evaluate("element => element.localName") == "select":
        await target.select_option(action.text)
    else:
        await target.fill(action.text)
    if action.enter:
        await target.press("Enter")


async def is_usable(tab: Tab, selector: str) -> bool:
    if (target := await tab.find(selector)) is None:
        return False
    usable: bool = await target.evaluate_all(
        "([element]) => !!element && !element.closest(':disabled, [aria-disabled=true]')"
    )
    return usable


async def _size(tab: Tab) -> list[int]:
    """The elements, height and letters of all frames together."""
    return [sum(each) for each in zip(*await tab.in_frames(_SIZE), strict=True)]


async def _lines(tab: Tab) -> set[str]:
    return {line for lines in await tab.in_frames(_LINES) for line in lines}


async def _repeat(tab: Tab, action: Action, patience: float, delay: float) -> None:
    seen = await _lines(tab)
    largest = [0, 0, 0]
    for _ in range(action.times or MAX_ROUNDS):
        await asyncio.sleep(delay)
        largest = list(map(max, largest, await _size(tab) or largest))
        if not await _round(tab, action, patience, largest):
            break
        seen.update(await _lines(tab))
    else:
        if action.times is None:
            raise FetchFailure(
                tr(
                    f'the page still grows after {MAX_ROUNDS} rounds. Say how many you want in "times"',
                    f"重复 {MAX_ROUNDS} 次后页面仍在增长。请用“times”指定次数",
                )
            )
    gone = len(seen.difference(await _lines(tab)))
    if gone >= 10 and gone > len(seen) / 4:
        raise FetchFailure(
            tr(
                "the page drops earlier rows as it shows new ones, so they would be lost. "
                'Use "next" for such a button, or find the data with: windrow discover',
                "页面显示新内容时会移除先前的行，继续下去会丢失数据。"
                "这类按钮请改用“next”，或用 windrow discover 查找数据接口",
            )
        )


async def _round(tab: Tab, action: Action, patience: float, largest: list[int]) -> bool:
    """Whether it brought something new."""

    async def grown() -> bool:
        elements, height, letters = await _size(tab) or largest
        # A clock's text gets longer by a letter or two.
        return bool(elements > largest[0] or height > largest[1] or letters > largest[2] + 20)

    known = set(tab.relay.troubles.values())
    if action.kind == "click" and not await is_usable(tab, action.selector):
        await tab.within(patience, lambda: is_usable(tab, action.selector))
        if not await is_usable(tab, action.selector):
            return False
    await act(tab, action)
    # What grew may have been only a spinner, and what it waits for is yet to come.
    for _ in range(2):
        if not await tab.within(patience, grown):
            break
        if await grown():
            return True
    if tab.relay.failed_since(known):
        raise tab.explain(tr("no more could be loaded", "无法加载更多内容"))
    return False
