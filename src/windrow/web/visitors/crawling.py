"""A worker's part of a crawl: which links to follow from a page, a sitemap or a feed."""

import gzip
import io
import re
from contextlib import suppress
from typing import Any

from windrow.language import tr
from windrow.web import urls
from windrow.web.failure import FetchFailure, Forbidden, PageFault
from windrow.web.http.request import Request, build
from windrow.web.http.session import Memory
from windrow.web.looks import looks_of_list
from windrow.web.messages import FetchSpec, Task, Visit
from windrow.web.pages import Page
from windrow.web.parse import blocks, html
from windrow.web.parse.selectors import compile_selector
from windrow.web.visitors.visitor import Visitor

# In a task's values: how many links away from an entry it is.
DEPTH = "\x00depth"
_REMEMBERED_LINKS = 50_000
_FILE = re.compile(
    r"\.(?:7z|apk|avi|bmp|css|dmg|docx?|exe|flv|gif|ico|iso|jpe?g|js|mov|mp[34]|pdf|png|pptx?|rar|svg|tar|tiff?"
    r"|wav|webm|webp|wmv|woff2?|xlsx?|zip)(?:\?|$)",
    re.IGNORECASE,
)
_LOGIN_LINK = re.compile(r"(?:log|sign)[-_]?(?:[io]n|out)", re.IGNORECASE)
_INDEX = re.compile(rb"\s*(?:<[?!][^>]*>\s*)*<(?:urlset|sitemapindex|rss|feed|rdf:RDF)\b")
_HREFS = html.XPath("//a/@href | //area/@href | //frame/@src | //iframe/@src")
_INDEX_LINKS = html.XPath(
    "//url/loc/text() | //sitemap/loc/text() | //item/link/text()"
    " | //entry/link[not(@rel) or @rel='alternate']/@href"
)


class Patterns:
    """What a crawl makes of an address. Patterns are regular expressions, found anywhere in it."""

    def __init__(self, follow: list[str], detail: list[str], exclude: list[str]) -> None:
        self._follow, self._detail, self._exclude = (
            re.compile("|".join(f"(?:{pattern})" for pattern in patterns)) if patterns else None
            for patterns in (follow, detail, exclude)
        )

    def gives_row(self, url: str) -> bool:
        return self._detail is None or bool(self._detail.search(url))

    def gives_links(self, url: str) -> bool:
        return self._follow is None or bool(self._follow.search(url))

    def names(self, url: str) -> bool:
        return any(pattern and pattern.search(url) for pattern in (self._follow, self._detail))

    def excluded(self, url: str) -> bool:
        return bool(self._exclude and self._exclude.search(url))

    def wanted(self, url: str) -> bool:
        if self.excluded(url):
            return False
        return bool(self._detail and self._detail.search(url)) or (
            self.gives_links(url) and not _FILE.search(url)
        )


class Crawler(Visitor):
    def __init__(self, spec: FetchSpec, memory: Memory, patterns: list[list[str]], links: str | None) -> None:
        super().__init__(spec, memory)
        self.patterns = Patterns(*patterns)
        self.links = compile_selector(links) if links else None
        # Menus repeat on every page. None is a link that is not wanted.
        self._resolved: dict[str, str | None] = {}
        self._for_links: tuple[dict[str, Any], Request] | None = None  # by the latest entry's cells

    async def fetch(self, task: Task) -> Page:
        values = task.values or {}
        if not values[DEPTH]:
            return await self.send(task.url, build(self.spec, values), first_hand=self.spec.first_hand)
        entry = values | {DEPTH: None}
        if not self._for_links or self._for_links[0] != entry:
            # The method and the body are the entry's alone.
            self._for_links = entry, build(self.spec, values).for_link()
        return await self.send(task.url, self._for_links[1], first_hand=False)

    def fail(self, task: Task, visit: Visit, failure: FetchFailure) -> None:
        asked_for = not (task.values or {})[DEPTH] or self.patterns.names(task.url)
        if isinstance(failure, Forbidden) and not asked_for:
            visit.void, visit.stop = True, "robots"
        else:
            super().fail(task, visit, failure)

    def read(self, task: Task, page: Page, visit: Visit) -> None:
        self.require_status(page)
        if (listed := self._listed(page)) is not None:
            visit.links, visit.void = listed, True
            return
        # A site's own login page is among its links, and is no failure unless we were sent there.
        if page.url != task.url and not _LOGIN_LINK.search(task.url) and blocks.asks_for_login(page):
            raise FetchFailure(blocks.describe(page, tr("it redirects", "发生了重定向")))
        if self.patterns.gives_row(page.url) or self.patterns.gives_row(task.url):
            super().read(task, page, visit)
        else:
            visit.void = True
        if self.patterns.gives_links(task.url) or not (task.values or {})[DEPTH]:
            visit.links = self._followed(page)
        # A list page has no fields whose absence would show that it is a notice.
        if visit.void and not visit.links and blocks.blocked(page):
            cause = blocks.describe(page, tr("it has no links to follow", "页面上没有可跟随的链接"))
            raise FetchFailure(cause, pause=0.0)
        if visit.void and self.spec.compares and self.patterns.names(task.url):
            visit.looks = looks_of_list(page, has_records=any(map(self.patterns.gives_row, visit.links)))

    def _followed(self, page: Page) -> list[str]:
        found = _HREFS(page.document) if self.links is None else self._chosen(page)
        assert isinstance(found, list)
        if len(self._resolved) > _REMEMBERED_LINKS:
            self._resolved.clear()
        site = page.link("/")
        links: dict[str | None, None] = {}
        for href in map(str, found):
            # Only a link that does not depend on the page's own path can be remembered.
            key = (
                site + href
                if href.startswith(("/", "http://", "https://")) and href.isascii()
                else page.link(href)
            )
            if key not in self._resolved:
                self._resolved[key] = self._wanted(page.link(href.strip()))
            links[self._resolved[key]] = None
        return list(filter(None, links))

    def _chosen(self, page: Page) -> list[str]:
        assert self.links
        found: list[str] = []
        with suppress(PageFault):
            for node in self.links.nodes(self.links.root(page)):
                if isinstance(node, html.Element) and not self.links.names_value:
                    found += [each.attr("href") or "" for each in node.select("a[href]") or [node]]
                else:
                    found.append(self.links.value(node, page) or "")
        return found

    def _wanted(self, link: str) -> str | None:
        with suppress(urls.BadUrl):
            url = urls.normalise(link)
            return url if self.patterns.wanted(url) else None
        return None

    def _listed(self, page: Page) -> list[str] | None:
        """The addresses in a sitemap, a feed or a robots.txt; None for any other page."""
        assert isinstance(page.body, bytes)
        if page.url.endswith("/robots.txt"):
            return self._indexed(page, re.findall(r"(?im)^\s*sitemap:\s*(\S+)", page.text), indexes=True)
        try:
            body = page.body
            if body.startswith(b"\x1f\x8b"):
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(self.spec.max_bytes)
            if not _INDEX.match(body[:2000].removeprefix(b"\xef\xbb\xbf")):
                return None
            document = html.parse_xml(html.decode(body, page.content_type))
        except (ValueError, OSError, EOFError) as error:
            raise FetchFailure(
                tr(f"the sitemap or feed is damaged: {error}", f"站点地图或订阅源已损坏：{error}")
            ) from None
        found = _INDEX_LINKS(document)
        assert isinstance(found, list)
        return self._indexed(
            page,
            list(map(str, found)),
            indexes=b"<sitemapindex" in body[:2000],
        )

    def _indexed(self, page: Page, links: list[str], *, indexes: bool) -> list[str]:
        found = []
        for link in links:
            with suppress(urls.BadUrl):
                url = urls.normalise(urls.absolute(page.url, link.strip()))
                if self.patterns.wanted(url) or (indexes and not self.patterns.excluded(url)):
                    found.append(url)
        return found
