"""From a page's background request, a curl command or a HAR file to a plain flow; and logging in by hand."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from windrow.api.scratch import Settings, Steps, checked_url, fetch_page, scratch_workspace
from windrow.api.site_secrets import SiteSecrets, secret_name
from windrow.engine.graph import entries
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.escaping import literal
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace, open_workspace
from windrow.language import tr
from windrow.steps.web._http import Http, read_proxy
from windrow.web.browser.program import find_browser
from windrow.web.detect.listing import Listing, Row
from windrow.web.detect.lists import is_json
from windrow.web.detect.pager import find_next
from windrow.web.discovery.carriers import carries, find_carrier, listing_with
from windrow.web.discovery.curl import read_curl
from windrow.web.discovery.draft import Draft
from windrow.web.discovery.har import read_har
from windrow.web.discovery.paging import propose_paging
from windrow.web.failure import FetchFailure
from windrow.web.http.exchange import Exchange
from windrow.web.messages import FetchSpec
from windrow.web.pages import Page
from windrow.web.parse import blocks

T = TypeVar("T")
Place = str | Path | None


@dataclass(frozen=True)
class Discovered:
    flow: Flow
    rows: list[Row]  # of the one response that was seen
    paged: str | None  # the parameter by which the flow pages
    secrets: list[str]  # the names of those that the flow reads
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "flow": self.flow.text}


def discover(
    url: str,
    text: str,
    *,
    cookies: str | None = None,
    proxy: str | None = None,
    http: Settings = None,
    save: Place = None,
    workspace: Place = None,
) -> Discovered:
    """Open a page in a browser, and make a flow of the request whose response carries `text`.

    `cookies` names a secret to open the page with. `proxy` and `http` serve both the search and the flow.
    `save` is a new file for the flow. Credentials are stored as secrets if `save` or `workspace` is given,
    and otherwise dropped.
    """
    checked_url(url)
    if not text.strip():
        raise FlowError(tr("Give a text that the page shows.", "请给出页面上显示的一段文字。"))
    target = _Target(save, workspace, proxy, http)
    find_browser()
    from windrow.web.browser.watching import watch

    given = Variables({}, target.workspace).expand(f"${{secret.{cookies}}}") if cookies else ""
    own = Http.model_validate({"cookies": given, **({"proxy": target.proxy} if target.proxy else {})})
    own = own.over(target.settings)
    most = int(own.max_mb * 1e6)
    spec = FetchSpec(
        [], {}, own.cookies, own.proxy or [], own.timeout, most, own.robots, own.verify, own.old_tls
    )

    def enough(seen: list[Exchange]) -> bool:
        return find_carrier(seen, text) is not None

    try:
        found = find_carrier(_wait_for(watch(url.strip(), spec, enough)), text)
    except FetchFailure as failure:
        raise WindrowError(f"{url}: {failure}") from None
    assert found  # or else watch would have failed
    request, listing = found
    # The browser's name would only mislead, once no browser makes the request.
    request.headers.pop("user-agent", None)
    warnings = []
    if request.method in ("GET", "POST"):
        try:
            again = _send(request, target)
            if not carries(again, text):
                raise WindrowError(blocks.describe(again, tr("the text was missing", "响应中没有该文字")))
        except WindrowError as error:
            warnings.append(
                tr(
                    f"Sent again without the browser, the request did not give the same ({error}). "
                    "If a script signs each request, use the browse step.",
                    f"不用浏览器重发该请求，结果不同（{error}）。"
                    "如果每个请求都由脚本签名，请改用 browse 步骤。",
                )
            )
    return target.write(request, listing, warnings)


def import_curl(
    command: str,
    text: str | None = None,
    *,
    proxy: str | None = None,
    http: Settings = None,
    save: Place = None,
    workspace: Place = None,
) -> Discovered:
    """Make a flow of a copied curl command. A GET or POST is sent once, to find the list in its response.

    `text` picks the list that has it. For `proxy`, `http`, `save` and `workspace`, see `discover`.
    """
    target, request, warnings = _Target(save, workspace, proxy, http), read_curl(command), []
    Draft(request, lambda label, value: "")  # a bad address or body is an error, not a warning
    if request.method in ("GET", "POST"):
        try:
            request.response = _send(request, target)
        except WindrowError as error:
            warnings.append(tr(f"The request failed: {error}", f"请求失败：{error}"))
    listing = listing_with(request.response, text) if request.response else None
    return target.write(request, listing, warnings)


def import_har(
    path: str | Path,
    text: str | None = None,
    *,
    proxy: str | None = None,
    http: Settings = None,
    save: Place = None,
    workspace: Place = None,
) -> Discovered:
    """Make a flow of the recorded request that carries `text`, or else the largest JSON list. Sends nothing.

    For `proxy`, `save` and `workspace`, see `discover`.
    """
    target = _Target(save, workspace, proxy, http)
    found = find_carrier(read_har(Path(path)), text)
    if found is None:
        raise WindrowError(
            tr(
                f"No response in {path} carries {'that text' if text else 'JSON'}. "
                "Reload the page with the Network panel open, then save the file again.",
                f"{path} 中没有含{'该文字' if text else ' JSON '}的响应。"
                "请先打开“网络”面板，刷新页面后重新保存。",
            )
        )
    return target.write(*found, [])


def login(
    url: str,
    name: str | None = None,
    *,
    proxy: str | None = None,
    workspace: Place = None,
    done: threading.Event | None = None,
) -> str:
    """Show a browser to log in with, store the site's cookies as a secret, and return the secret's name.

    It waits until the window is closed or `done` is set. A secret of that name is replaced.
    """
    name = name or secret_name(checked_url(url), "cookies")
    find_browser()
    from windrow.web.browser.by_hand import cookies_after_login

    done = done or threading.Event()
    cookies = _wait_for(
        cookies_after_login(checked_url(url), _checked_proxy(proxy), done.is_set), on_interrupt=done.set
    )
    if not cookies:
        raise WindrowError(
            tr("The site set no cookies, so nothing was stored.", "网站没有设置 Cookie，因此未保存任何内容。")
        )
    open_workspace(workspace).write("secrets", name, "; ".join(map("=".join, cookies.items())))
    return name


class _Target:
    """Where a flow and its secrets go."""

    def __init__(self, save: Place, workspace: Place, proxy: str | None, http: Settings) -> None:
        if save and Path(save).exists():
            raise FlowError(
                tr(f"{save} exists already. Choose another name.", f"{save} 已存在，请换个名称。")
            )
        self.path, self.saves = Path(save or "flow.yaml"), bool(save)
        self.workspace = open_workspace(workspace, self.path.parent)
        self.stores, self.proxy = bool(save or workspace), _checked_proxy(proxy)
        self.http = dict(http or {})
        self.settings = entries.validate(Http, self.http, entries.Place("", 0))

    def write(self, request: Exchange, listing: Listing | None, warnings: list[str]) -> Discovered:
        secrets = SiteSecrets(request.url, self.workspace.read("secrets"))
        draft, rows = Draft(request, secrets.confide), listing.rows if listing else []
        is_list = listing is not None and listing.each is not None
        proposal = propose_paging(draft.parameters(), request.response, len(rows)) if is_list else None
        paged, paging = proposal or (None, None)
        options = draft.options(paged) | ({"paging": paging} if paging else {})
        page = request.response
        linked = page and not is_json(page) and find_next(page.document, page.url)
        if is_list and linked and not paged and request.method == "GET":
            options["next"] = "auto"
        steps = _fetching(options if listing else {**options, "text_into": "text"})
        if listing is None:
            warnings.append(
                tr("No list was found, so the flow only fetches.", "没有找到列表，因此该流程只负责抓取。")
            )
        elif is_list and not (paged or "next" in options):
            warnings.append(
                tr(
                    "No parameter shows paging, so the flow reads one page.",
                    "未发现翻页参数，因此该流程只读取一页。",
                )
            )
        steps += literal(listing.steps() if listing else [])
        flow = Flow.build(steps, name=self.path.stem, http=self.http | (secrets.http(self.proxy) or {}))
        flow.path = self.path
        if self.stores:
            secrets.store(self.workspace)
        if self.saves:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            flow.save()
        return Discovered(flow, rows, paged, list(secrets.values), warnings)


def _fetching(options: dict[str, Any]) -> Steps:
    """The address stands in the fetch, where {page} can be; the row before it only starts the flow."""
    site = urlsplit(options["url"])
    return [{"urls": [f"{site.scheme}://{site.netloc}/"]}, {"fetch": options}]


def _checked_proxy(proxy: str | None) -> str | None:
    try:
        return read_proxy(proxy) if proxy else None
    except ValueError as error:
        raise FlowError(str(error)) from None


def _send(request: Exchange, target: _Target) -> Page:
    """As the flow will send it. Raises WindrowError."""
    with scratch_workspace() as scratch:
        secrets = SiteSecrets(request.url, {})
        options = Draft(request, secrets.confide).options() | (secrets.http(target.proxy) or {})
        secrets.store(Workspace(Path(scratch)))
        return fetch_page(_fetching({**options, "retries": 0}), scratch, target.http)


def _wait_for(work: Coroutine[Any, Any, T], on_interrupt: Callable[[], None] | None = None) -> T:
    """In a thread of its own, since a notebook's has an event loop already."""

    def finish() -> T:
        # Jupyter on Windows chooses a kind of loop that cannot start the browser's driver.
        with asyncio.Runner(loop_factory=getattr(asyncio, "ProactorEventLoop", None)) as runner:
            return runner.run(work)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(copy_context().run, finish).result()
        finally:
            if on_interrupt:
                on_interrupt()
