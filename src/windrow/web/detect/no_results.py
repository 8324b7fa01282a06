"""Tells the page of a search that found nothing, which may still hold a pager, a notice or other records."""

import re
from collections.abc import Sequence
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from windrow.web.detect.count_phrases import phrases
from windrow.web.detect.notice_rows import find_notice
from windrow.web.detect.search_boxes import search_boxes
from windrow.web.detect.surroundings import outermost, readable
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.html import Element, Node, is_hidden, text_of

# How far above its suggestions a site says that it found nothing, in nodes and in characters.
_NEAR, _LONGEST_NOTICE = 6, 200
_WORD_IN_QUERY = re.compile(r"=\d*[^\d&]")
_EXPIRED = re.compile(
    r"(?:页面|会话|请求|表单|令牌|token|session|form|page).{0,6}(?:过期|失效|超时|无效|expired)"
    r"|重复提交|非法请求",
    re.IGNORECASE,
)


def counts_none(page: Page) -> bool:
    """Whether the only count of records that the page states is 0."""
    body = page.document.select_one("body")
    said = phrases(" ".join(readable(body).split())) if body else ()
    return {each.total for each in said if each.kind != "pages"} == {0}


def refuses_form(page: Page) -> bool:
    """Whether the answer to a form has no records because the form was too old."""
    return bool(_EXPIRED.search(text_of(page.document))) and not (
        blocks.says_no_more(page) or counts_none(page)
    )


def may_have_stand_ins(page: Page, records: int) -> bool:
    """Quick enough to ask of every first page."""
    has_query = bool(_WORD_IN_QUERY.search(page.url))
    return records <= 2 or has_query or page.document.select_one("input[value]") is not None


def are_stand_ins(page: Page, nodes: Sequence[object]) -> bool:
    """Whether what was selected on a first page is a "no data" row, or is offered in place of results."""
    records = [each for each in nodes if isinstance(each, Element)]
    if not records:
        return False
    if len(records) <= 2 and (notice := find_notice(records, [], one_is_due=False)):
        return not blocks.tells_of_trouble(notice)
    return _are_suggestions(page, records)


def _are_suggestions(page: Page, records: list[Element]) -> bool:
    """A notice alone proves nothing: many pages hold one that a style sheet hides."""
    notice = next(filter(blocks.tells_of_none, _words_above(records)), None)
    if notice is None:
        return False
    asked = [box.attr("value") or "" for box in search_boxes(page.document)]
    query = parse_qsl(urlsplit(page.url).query, encoding=page.document.encoding or "utf-8")
    asked += [value for _, value in query if value in notice and not value.isdecimal()]
    words = " ".join(asked).casefold().split()
    listed = " ".join(each.text for each in records).casefold()
    is_quoted = any(word in notice.casefold() for word in words)
    return is_quoted and not any(word in listed for word in words) and not _counts_some(page)


def _counts_some(page: Page) -> bool:
    return any(each.total for each in phrases(blocks.visible(page)) if each.kind != "pages")


def _words_above(records: list[Element]) -> list[str]:
    first, _ = outermost(records)
    above = (node for level in (first, *first.ancestors) for node in level.previous_siblings)
    texts = filter(None, map(_shown, islice(above, 2 * _NEAR)))
    return [text for text in islice(texts, _NEAR) if len(text) <= _LONGEST_NOTICE]


def _shown(node: Node) -> str:
    if not isinstance(node, Element):
        return readable(node).strip()
    return text_of(node) if blocks.tells_of_none(node.text) and not is_hidden(node) else ""
