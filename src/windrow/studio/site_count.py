"""How many records the site says that the sampled lists have."""

from collections.abc import Sequence

from windrow.studio.models import Model
from windrow.web.detect import counts
from windrow.web.detect.lists import is_json
from windrow.web.pages import Page
from windrow.web.parse.selectors import compile_selector
from windrow.web.trail import Count


class SiteCount(Model):
    lists: int  # that state a count
    records: int | None = None
    pages: int | None = None
    rough: bool = False


def site_count(pages: Sequence[Page], each: str, total: str = "auto") -> SiteCount | None:
    """Summed over the pages that begin a list. `total` is the option of the step that fetched them."""
    stated = [_count(page, each, total) for page in pages if page.number == 1 and total != "none"]
    if records := [count.records for count in stated if count.records]:
        return SiteCount(lists=len(records), records=sum(records), rough=any(one.rough for one in stated))
    lengths = [count.pages for count in stated if count.pages]
    return SiteCount(lists=len(lengths), pages=sum(lengths)) if lengths else None


def _count(page: Page, each: str, total: str) -> Count:
    if total != "auto":
        selector = compile_selector(total)
        return counts.count_in_text(selector.first(selector.root(page), page) or "")
    if is_json(page) != each.lstrip().startswith("$"):
        return Count()
    selector = compile_selector(each)
    records = selector.nodes(selector.root(page))
    if is_json(page):
        return counts.count_in_json(page.data, len(records))
    return counts.count_in_markup(page.document, records, first_page=True) if records else Count()
