"""Finding a page's successor, and knowing when a pager has ended."""

from hashlib import blake2b
from typing import Any

import msgspec

from windrow.language import Text
from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.request import fill_url
from windrow.web.messages import FetchSpec, Task
from windrow.web.pages import Page
from windrow.web.parse import html
from windrow.web.parse.selectors import compile_selector

PAGE_VALUE = "page"
# A short loop is seen here before any request; the coordinator knows all of a pager's pages.
_RECENT = 32
# Some sites offer a next link on every empty page past the end.
MOST_HOLES = 10
_SECOND_LOOKS = 10

STOPS = {
    "last": Text("pagers ended at the last page", "翻页因到达末页而结束"),
    "no_link": Text("pagers ended at a next button that is no link", "翻页因“下一页”不是链接而结束"),
    "missed": Text(
        "pagers ended at a first page where next matched nothing", "翻页因 next 在首页没有匹配而结束"
    ),
    "loop": Text("pagers ended at a page seen before", "翻页因页面重复而结束"),
    "limit": Text("pagers ended at max_pages", "翻页因达到 max_pages 而结束"),
    "failed": Text("pagers ended at a failed page", "翻页因页面失败而结束"),
}


def digest(value: Any) -> int:
    return int.from_bytes(blake2b(msgspec.json.encode(value), digest_size=8).digest(), signed=True)


def _detected_link(page: Page) -> str | None:
    from windrow.web.detect.pager import find_next

    return find_next(page.document, page.url)


class Pager:
    """Follows `next` links."""

    def __init__(self, spec: FetchSpec) -> None:
        self.spec = spec
        self.selector = compile_selector(spec.next) if spec.next and spec.next != "auto" else None
        self._second_looks = 0

    def is_past_end(self, page: Page, rows: list[list[Any]] | None) -> bool:
        return False

    def identity(self, page: Page, rows: list[list[Any]] | None) -> int:
        return digest(page.url)

    def successor(self, task: Task, page: Page) -> Task | str:
        """The next task, or the key in STOPS of the reason why there is none."""
        link = self._link(page)
        if link is None:
            return "missed" if task.number == 1 and self._overlooks_a_link(page) else "last"
        try:
            url = urls.normalise(link)
        except urls.BadUrl:
            return "no_link"
        if url == page.url:
            return "last"
        return "loop" if digest(url) in task.recent else Task(task.row, url, task.values, task.number + 1)

    def remember(self, task: Task, successor: Task, marks: list[int]) -> None:
        successor.recent = [*task.recent[:2], *task.recent[2:][-_RECENT:], *marks]

    def _overlooks_a_link(self, page: Page) -> bool:
        """Whether the selector may be mistyped. A few pages are enough to tell."""
        self._second_looks += 1
        return bool(self.selector and self._second_looks <= _SECOND_LOOKS and _detected_link(page))

    def _link(self, page: Page) -> str | None:
        if self.selector is None:
            return _detected_link(page)
        for node in self.selector.nodes(self.selector.root(page)):
            if isinstance(node, html.Element) and not self.selector.names_value:
                anchor = node.closest("[href]") or node.select_one("[href]")
                return page.link(anchor.attr("href") or "") if anchor else ""
            if value := self.selector.value(node, page):
                return page.link(value)
        return None


class ValuePager(Pager):
    """Counts `{page}` up, or takes it from each response as a cursor."""

    def __init__(self, spec: FetchSpec) -> None:
        super().__init__(spec)
        assert spec.paging
        self.paging = spec.paging
        self.cursor = compile_selector(spec.paging.cursor) if spec.paging.cursor else None
        self.more = compile_selector(spec.paging.more) if spec.paging.more else None

    def is_past_end(self, page: Page, rows: list[list[Any]] | None) -> bool:
        return self.cursor is None and (page.status == 404 or rows == [])

    def identity(self, page: Page, rows: list[list[Any]] | None) -> int:
        # Many sites answer every number past the end with the last page.
        return digest(rows or page.body)

    def successor(self, task: Task, page: Page) -> Task | str:
        values = dict(task.values or {})
        if self.more and not any(
            value not in ("false", "0", "[]") for value in self.more.values(self.more.root(page), page)
        ):
            return "last"
        if self.cursor:
            cursor = self.cursor.first(self.cursor.root(page), page)
            if not cursor or cursor == values[PAGE_VALUE]:
                return "last"
            values[PAGE_VALUE] = cursor
        else:
            values[PAGE_VALUE] = int(values[PAGE_VALUE]) + self.paging.step
        try:
            url = fill_url(self.spec.url, values, self.spec.encoding)
        except urls.BadUrl as error:
            raise FetchFailure(str(error)) from None
        return Task(task.row, url, values, task.number + 1)
