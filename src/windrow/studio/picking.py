"""The lists of a page, as the options of an `extract` step."""

import re
import shlex
from collections.abc import Collection, Iterable
from itertools import islice
from operator import itemgetter
from typing import Any

from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.models import Model
from windrow.studio.next_button import leads_on
from windrow.studio.page_view import View
from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import find_lists, find_main, has_stand_ins, is_empty_search, is_json
from windrow.web.detect.names import unique
from windrow.web.detect.search_boxes import search_boxes
from windrow.web.detect.starts import find_late_start
from windrow.web.discovery.curl import read_curl
from windrow.web.discovery.draft import Draft
from windrow.web.discovery.paging import propose_paging
from windrow.web.learning.naming import counted_thing
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.html import all_text

_MOST_LISTS, _TELLING_ROWS = 6, 4
_EMPTY_STAGE = ":is(#app, #root, #__next):not(:has(*)), thead + tbody:not(:has(tr))"
_PLACEHOLDER = re.compile(r"加载中|正在加载|\bloading\b|\{\{[^{}]+\}\}", re.IGNORECASE)
_CHINESE_NAMES = {
    "title": "标题",
    "link": "链接",
    "image": "图片",
    "date": "日期",
    "price": "价格",
    "text": "文字",
    "number": "数字",
    "summary": "摘要",
    "group": "分组",
    "author": "作者",
    "name": "名称",
    "city": "城市",
    "time": "时间",
    "address": "地址",
    "source": "来源",
    "tag": "标签",
    "comment": "评论",
    "desc": "简介",
    "description": "简介",
    "subtitle": "副标题",
    "info": "信息",
    "addr": "地址",
    "location": "地点",
    "company": "公司",
    "shop": "店铺",
    "salary": "薪资",
    "experience": "经验",
    "degree": "学历",
    "phone": "电话",
    "email": "邮箱",
    "brand": "品牌",
    "sku": "货号",
    "currency": "币种",
    "rating": "评分",
    "attachments": "附件",
    "attachment": "附件",
    "names": "名称",
}


class Selection(Model):
    each: str | None = None
    fields: dict[str, str] = {}


class Found(Selection):
    steps: list[NewStep]
    rows: int
    link: str | None
    key: list[str]
    identity: list[str] = []  # the columns by which a record that is listed twice is given once


class Detection(Model):
    lists: list[Found]  # the likeliest first
    has_main: bool  # the first is the page's content, and no menu or footer
    is_read: bool = False  # the step's `each` selects its records already
    has_next: bool = False
    first_page: str | None = None  # of the list, if this is a later one
    asks_for_login: bool = False
    needs_scripts: bool = False  # it seems that they would draw its content
    found_nothing: bool = False  # it is the answer to a search, and says so
    search_box: int | None = None
    title: str = ""


def detect(view: View, taken: Collection[str] = (), each: str | None = None) -> Detection:
    """`taken` are columns that the rows keep, and `each` is what reads the page so far."""
    page = view.page
    main = find_main(page)
    others = (one for one in find_lists(page) if not main or one.each != main.each)
    lists = [found_in(one, taken) for one in (*filter(None, [main]), *islice(others, _MOST_LISTS - 1))]
    found = Detection(lists=lists, has_main=main is not None, is_read=bool(main and main.each == each))
    if is_json(page):
        return found
    document = page.document
    if main and main.each and each and not (main.script or each.lstrip().startswith("$")):
        found.is_read = not set(view.records(each)).isdisjoint(view.records(main.each))
    late, title = find_late_start(document, page.url), document.select_one("title")
    found.has_next, found.first_page = leads_on(page), literal(late and late.first)
    found.asks_for_login, found.needs_scripts = blocks.asks_for_login(page), _needs_scripts(page, main)
    if is_empty_search(page) or (has_stand_ins(page, main) if main else _answers_with_none(page)):
        found.found_nothing, found.has_main, found.needs_scripts = True, False, False
    found.search_box = next((view.numbers[box] for box in search_boxes(document)), None)
    found.title = title.text.strip() if title else ""
    return found


def telling_view(views: Iterable[View]) -> View:
    """The first with a list of some length. A search may have found nothing, or one record."""
    shorter = []
    for view in views:
        main = find_main(view.page)
        main = None if main and has_stand_ins(view.page, main) else main
        if (length := len(main.rows) if main and main.each and not main.marginal else 0) >= _TELLING_ROWS:
            return view
        shorter.append((length, view))
    return max(shorter, key=itemgetter(0))[1]


def _answers_with_none(page: Page) -> bool:
    return any(box.attr("value") for box in search_boxes(page.document)) and blocks.says_no_more(page)


def _needs_scripts(page: Page, main: Listing | None) -> bool:
    if not page.document.select_one("script") or (main and (main.paged or main.script)):
        return False
    return (
        main is None
        or bool(page.document.select_one(_EMPTY_STAGE))
        or ((main.marginal or not main.each) and bool(_PLACEHOLDER.search(all_text(page.document))))
    )


def numbered_paging(view: View, url: str) -> dict[str, Any] | None:
    """The options of a `fetch` that pages by a parameter of the address, if one looks like a page number."""
    draft, listing = (
        Draft(read_curl(shlex.join(["curl", "-g", url])), lambda label, value: value),
        find_main(view.page),
    )
    if not (listing and (proposal := propose_paging(draft.parameters(), view.page, len(listing.rows)))):
        return None
    return {"url": draft.options(proposal[0])["url"], "paging": proposal[1]}


def found_in(listing: Listing, taken: Collection[str] = ()) -> Found:
    names: dict[str, str] = {}
    # Addresses go last: they say little to a reader.
    for name in sorted(
        listing.fields, key=lambda name: bool(re.search("href|src|::link", listing.fields[name]))
    ):
        selector = listing.fields[name]
        local = (
            name if selector.startswith("$") else local_name(_telling_name(name, listing))
        )  # JSON has its own
        local = tr(name, "正文") if selector == "::record(text)" else local
        names[name] = unique(local, [*taken, *names.values(), *(listing.fields.keys() - {name})])
    fields = {local: literal(listing.fields[name]) for name, local in names.items()}
    steps = [NewStep(name=name, options=literal(step[name])) for step in listing.steps() for name in step]
    steps[-1].options |= {"fields": fields, "keep": literal(list(taken))}
    return Found(
        each=literal(listing.each),
        fields=fields,
        steps=steps,
        rows=len(listing.rows),
        link=names.get(listing.link or ""),
        key=[names[name] for name in listing.key()],
        identity=[names[name] for name in listing.identity()],
    )


def _telling_name(name: str, listing: Listing) -> str:
    """For a column that is only called "text": a class that has a translation, or what its numbers count."""
    if not (vague := re.fullmatch(r"text(?:_\d+)?(_link)?", name)):
        return name
    words = re.findall(r"[a-z]+", " ".join(re.findall(r"\.[\w-]+", listing.fields[name])))
    counted = {counted_thing(row[name] or "") for row in listing.rows if row[name]}
    names = [*(word for word in words if word in _CHINESE_NAMES), *(counted if len(counted) == 1 else ())]
    return next((each + (vague[1] or "") for each in names if each), name)


def local_name(name: str) -> str:
    words = [_CHINESE_NAMES.get(word, word) for word in name.split("_")]
    return name if any(word.isascii() and not word.isdigit() for word in words) else tr(name, "_".join(words))
