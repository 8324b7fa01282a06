"""How much of what the sites list a run has read."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from windrow.language import counted, tr

NAMED_LISTINGS = 20


@dataclass
class Listing:
    """One pager, beside the site's own count."""

    url: str  # of its first page
    pages: int
    found: int | None  # records; None if no step reads them right after the fetch
    listed: int | None  # the site's count of records
    listed_pages: int | None
    rough: bool = False  # the site says "about"
    short: bool = False  # records are missing
    reason: str | None = None  # why, if more than the count shows it
    repeats: int = 0  # rows beyond `found`, of records that are pinned or came twice
    unchecked: bool = False  # the flow has `total: none`

    def __str__(self) -> str:
        return self.figure() + _repeats(self.repeats)

    def figure(self) -> str:
        """What was read, beside what the site lists."""
        if self.listed is not None:
            return _records(self.found or 0, self.listed, self.rough)
        if self.listed_pages is not None:
            return _pages(self.pages, self.listed_pages)
        if self.found is None:
            return tr(counted(self.pages, "page"), f"{self.pages:,} 页")
        if self.unchecked:
            return tr(f"{counted(self.found, 'record')}; ", f"{self.found:,} 条；") + _unchecked()
        return tr(
            f"{counted(self.found, 'record')}; the site gives no count", f"{self.found:,} 条；网站未给出总数"
        )


@dataclass
class Coverage:
    """The pagers of one step."""

    listings: int = 0
    found: int = 0  # in the listings whose records the site counts
    listed: int = 0
    rough: bool = False
    pages: int = 0  # of the listings for which it counts only pages
    listed_pages: int = 0
    uncounted: int = 0  # listings with no count
    short: int = 0  # listings that lack records
    first: list[Listing] = field(default_factory=list)  # at most NAMED_LISTINGS, the short ones first
    repeats: int = 0  # rows of records that are pinned or came twice

    def __str__(self) -> str:
        if self.listings == 1:
            return str(self.first[0])
        parts = [_records(self.found, self.listed, self.rough)] if self.listed else []
        parts += [_pages(self.pages, self.listed_pages)] if self.listed_pages else []
        if any(each.unchecked for each in self.first):
            parts.append(_unchecked())
        elif self.uncounted:
            parts.append(
                tr(
                    f"the site gives no count for {self.uncounted:,}",
                    f"{self.uncounted:,} 个列表网站未给出总数",
                )
            )
        return tr(
            f"{self.listings:,} lists: " + "; ".join(parts), f"{self.listings:,} 个列表：" + "；".join(parts)
        ) + _repeats(self.repeats)

    def shortfalls(self) -> Iterator[str]:
        """A sentence for each listing that lacks records, as far as they are named."""
        named = [each for each in self.first if each.short]
        for each in named:
            if each.reason:
                yield tr(
                    f"{each.url} is incomplete, because {each.reason}.", f"{each.url} 不完整：{each.reason}。"
                )
            else:
                yield tr(f"{each.url} gave {each.figure()}.", f"{each.url} 不完整：{each.figure()}。")
        if more := self.short - len(named):
            yield tr(f"{counted(more, 'more list')} fell short.", f"另有 {more:,} 个列表不完整。")


def _unchecked() -> str:
    return tr('not checked, because of "total: none"', "已设“total: none”，未核对总数")


def _repeats(rows: int) -> str:
    if not rows:
        return ""
    return tr(f", plus {counted(rows, 'pinned or repeated row')}", f"，另有 {rows:,} 行是置顶或重复的记录")


def _records(found: int, listed: int, rough: bool) -> str:
    if rough:
        return tr(
            f"{found:,} of the roughly {listed:,} that the site lists",
            f"网站列出约 {listed:,} 条，取得 {found:,} 条",
        )
    return tr(
        f"{found:,} of the {listed:,} that the site lists", f"网站列出 {listed:,} 条，取得 {found:,} 条"
    )


def _pages(read: int, listed: int) -> str:
    return tr(
        f"{read:,} of the {counted(listed, 'page')} that the site lists",
        f"网站列出 {listed:,} 页，取得 {read:,} 页",
    )
