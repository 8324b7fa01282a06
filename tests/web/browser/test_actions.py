import asyncio

import pytest
from support.browser import needs_browser

from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.request import Request
from windrow.web.http.session import Memory
from windrow.web.messages import FetchSpec


@needs_browser
def test_a_list_without_end_fails_at_the_limit(serve, monkeypatch):
    from playwright.async_api import async_playwright

    from windrow.web.browser import actions, program, relay, tab

    monkeypatch.setattr(actions, "MAX_ROUNDS", 3)
    url = (
        serve({"/": "<button onclick=\"this.before(document.createElement('hr'))\">more</button>"}).url + "/"
    )
    memory = Memory()
    memory.name(urls.origin(url))
    session = relay.BrowserSession(FetchSpec([], {}, {}, [], 30, 10**6, False, True), memory, [])

    async def click_all():
        async with async_playwright() as playwright:
            traffic = relay.Relay(session, urls.origin(url), Request("GET", {}, {}, None))
            opened = await tab.Tab.create(await program.launch(playwright), traffic)
            await opened.open(url)
            await actions.perform(opened, actions.Action("click", "button", times=None), 1, 0)

    with pytest.raises(FetchFailure, match="still grows after 3 rounds"):
        asyncio.run(click_all())
