"""The lists of a page, as the options of an `extract` step."""

import re
import shlex
from itertools import islice
from typing import Any

from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.models import Model
from windrow.studio.page_view import View
from windrow.web.detect.buttons import has_next
from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import find_lists, find_main, is_json
from windrow.web.detect.names import unique
from windrow.web.discovery.curl import read_curl
from windrow.web.discovery.draft import Draft
from windrow.web.discovery.paging import propose_paging
from windrow.web.parse import blocks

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
    has_next: bool
    asks_for_login: bool = False
    title: str


def detect(view: View, most: int = 6) -> Detection:
    page = view.page
    main = find_main(page)
    others = (each for each in find_lists(page) if not main or each.each != main.each)
    lists = [*filter(None, [main]), *islice(others, most - 1)]
    if is_json(page):
        return Detection(lists=list(map(found_in, lists)), has_next=False, title="")
    title = page.document.select_one("title")
    return Detection(
        lists=list(map(found_in, lists)),
        asks_for_login=blocks.asks_for_login(page),
        has_next=has_next(page.document, page.url),
        title=title.text.strip() if title else "",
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


def found_in(listing: Listing) -> Found:
    names: dict[str, str] = {}
    # Addresses go last: they say little to a reader.
    for name in sorted(
        listing.fields, key=lambda name: bool(re.search("href|src|::link", listing.fields[name]))
    ):
        selector = listing.fields[name]
        local = name if selector.startswith("$") else local_name(name)  # JSON has names of its own
        local = tr(name, "正文") if selector == "::record(text)" else local
        names[name] = unique(local, [*names.values(), *(listing.fields.keys() - {name})])
    fields = {local: literal(listing.fields[name]) for name, local in names.items()}
    steps = [NewStep(name=name, options=literal(step[name])) for step in listing.steps() for name in step]
    steps[-1].options["fields"] = fields
    return Found(
        each=literal(listing.each),
        fields=fields,
        steps=steps,
        rows=len(listing.rows),
        link=names.get(listing.link or ""),
        key=[names[name] for name in listing.key()],
        identity=[names[name] for name in listing.identity()],
    )


def local_name(name: str) -> str:
    words = [_CHINESE_NAMES.get(word, word) for word in name.split("_")]
    return name if any(word.isascii() and not word.isdigit() for word in words) else tr(name, "_".join(words))
