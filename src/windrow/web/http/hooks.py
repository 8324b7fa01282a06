"""A plugin's say in each request and response. It runs in the worker that makes the request."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from windrow.errors import FlowError
from windrow.flow import plugins
from windrow.flow.plugins import Plugin
from windrow.language import tr
from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.request import PUBLIC_HEADER, Request
from windrow.web.pages import Page

NAMES = ("on_request", "on_response")


@dataclass
class Outgoing:
    """What `on_request` may change."""

    method: str
    url: str
    headers: dict[str, str]  # with names in lower case
    body: bytes | None


def read_hooks(given: Any) -> dict[str, Any]:
    """A name, a list of names, or a map from each to its options. Raises ValueError."""
    names = given if isinstance(given, dict | list) else [given]
    for name in map(str, names):
        try:
            module = plugins.find(name).load()
        except FlowError as error:
            raise ValueError(str(error)) from None
        if not any(hasattr(module, hook) for hook in NAMES):
            raise ValueError(
                tr(
                    f'The plugin "{name}" has no on_request or on_response.',
                    f"插件“{name}”中没有 on_request 或 on_response。",
                )
            )
    return {str(name): (given[name] if isinstance(given, dict) else None) or {} for name in names}


async def hooked(
    hooks: list[tuple[Plugin, dict[str, str]]],
    url: str,
    request: Request,
    send: Callable[[str, Request], Awaitable[Page]],
) -> Page:
    """A hook that raises fails its row. Raises FetchFailure."""
    outgoing = Outgoing(request.method, url, request.headers | request.credentials, request.body)
    for plugin, options in hooks:
        await _call(plugin, "on_request", outgoing, options)
    try:
        url = urls.normalise(outgoing.url)
    except urls.BadUrl as error:
        raise FetchFailure(str(error)) from None
    headers = {name.lower(): str(value) for name, value in outgoing.headers.items()}
    # What a hook adds may be a credential, and goes only where the flow's own would.
    private = {name for name in headers if name in request.credentials or not PUBLIC_HEADER.fullmatch(name)}
    request = replace(
        request,
        method=outgoing.method,
        headers={name: value for name, value in headers.items() if name not in private},
        credentials={name: headers[name] for name in private},
        body=outgoing.body,
    )
    page = await send(url, request)
    for plugin, options in reversed(hooks):
        page = replace(page, _document=None)  # the body may be about to change
        await _call(plugin, "on_response", page, options)
        if isinstance(page.body, str):
            page.body, page.content_type = (
                page.body.encode(),
                f"{page.content_type.partition(';')[0]}; charset=utf-8",
            )
    return replace(page, _document=None)


async def _call(plugin: Plugin, name: str, subject: Any, options: dict[str, str]) -> None:
    try:
        if (hook := getattr(plugin.load(), name, None)) and inspect.isawaitable(
            result := hook(subject, **options)
        ):
            await result
    except FetchFailure:
        raise
    except (Exception, SystemExit) as error:
        raise FetchFailure(str(plugin.fault(error))) from None
