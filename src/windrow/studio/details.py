"""The steps that read a list's detail pages: an article's text, or else the labelled values."""

from collections import Counter

from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.models import Model
from windrow.studio.picking import found_in
from windrow.web.detect.article import Article, read_article
from windrow.web.detect.details import find_details
from windrow.web.detect.lists import is_json
from windrow.web.detect.names import unique
from windrow.web.pages import Page

_SHORTEST_ARTICLE = 200
# An article has a date, a source and a few more. A page with more labels describes a thing.
_MOST_ARTICLE_LABELS = 6
_ARTICLE_IN_CHINESE = {"title": "文章标题", "date": "发布日期", "author": "作者", "text": "正文"}


class Readers(Model):
    before: list[NewStep] = []  # the fetch
    after: list[NewStep] = []


def readers_for(pages: list[Page], taken: list[str]) -> Readers:
    """`taken` are the list's columns, which must not be overwritten."""
    pages = [page for page in pages if not is_json(page)]
    found = [found_in(listing).fields for listing in map(find_details, pages) if listing]
    if pages and max(map(len, found), default=0) <= _MOST_ARTICLE_LABELS and _are_articles(pages[:3]):
        return _article(taken)
    # Pages leave out what they have no value for. What only one of the later pages has is likely no label.
    times = Counter(name for fields in found for name in fields)
    merged: dict[str, str] = {}
    for fields in found:
        for name, selector in fields.items():
            if fields is found[0] or times[name] > 1:
                merged.setdefault(name, selector)
    prefix = tr("detail_", "详情_")
    named = {unique(prefix + name, taken) if name in taken else name: text for name, text in merged.items()}
    return Readers(after=[NewStep(name="extract", options={"fields": named})] if len(named) > 1 else [])


def _are_articles(pages: list[Page]) -> bool:
    return 2 * sum(len(read_article(page).text or "") >= _SHORTEST_ARTICLE for page in pages) > len(pages)


def _article(taken: list[str]) -> Readers:
    aside = {name: unique(f"list_{name}", taken) for name in Article._fields if name in taken}
    local = {name: unique(chinese, taken) for name, chinese in _ARTICLE_IN_CHINESE.items()}
    local = {name: new for name, new in local.items() if tr(name, new) != name}
    return Readers(before=_renaming(aside), after=[NewStep(name="article"), *_renaming(local)])


def _renaming(columns: dict[str, str]) -> list[NewStep]:
    return [NewStep(name="rename", options={"columns": columns})] if columns else []
