"""From what the user points at on a page to the options of an `extract` step."""

import re
import shlex
from itertools import islice
from typing import Any, Literal

from windrow.errors import WindrowError
from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.studio.edits import NewStep
from windrow.studio.models import Model
from windrow.studio.page_view import View
from windrow.web.detect.buttons import has_next
from windrow.web.detect.examples import find_like
from windrow.web.detect.listing import Listing
from windrow.web.detect.lists import find_lists, find_main, is_json
from windrow.web.detect.locate import position, selector_for, shared_classes
from windrow.web.detect.names import kind_of, unique
from windrow.web.detect.paths import field_selector
from windrow.web.discovery.curl import read_curl
from windrow.web.discovery.draft import Draft
from windrow.web.discovery.paging import propose_paging
from windrow.web.parse import blocks, html
from windrow.web.parse.selectors import is_xpath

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


class Pick(Selection):
    element: int
    # add: a new column. also: `field` takes this too. exclude: this record, and those like it, are none.
    action: Literal["add", "also", "exclude"] = "add"
    field: str | None = None
    attribute: str | None = None
    taken: list[str] = []  # names that a new column must not have


class Picked(Selection):
    field: str | None = None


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
        local = name if listing.fields[name].startswith("$") else _local(name)  # JSON has names of its own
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


def _local(name: str) -> str:
    words = [_CHINESE_NAMES.get(word, word) for word in name.split("_")]
    return name if any(word.isascii() and not word.isdigit() for word in words) else tr(name, "_".join(words))


def pick(view: View, wanted: Pick) -> Picked:
    if not 0 <= wanted.element < len(view.elements):
        raise WindrowError(tr("The page has no such element.", "页面上没有这个元素。"))
    element, each, fields = view.elements[wanted.element], wanted.each, dict(wanted.fields)
    if not fields and wanted.action == "add" and (likes := find_like([view.page], [element])):
        each = likes.each
    records = [one for one in view.records(each) if isinstance(one, html.Element)]
    lineage = {element, *element.ancestors}
    record = next((one for one in reversed(records) if one in lineage), None)
    if wanted.action == "exclude":
        return Picked(each=literal(_without(view, records, record)), fields=fields)
    if wanted.action == "also" and wanted.field in fields:
        name = str(wanted.field)
        if record is None:
            return Picked(each=literal(_widened(view, records, element)), fields=fields, field=name)
        known = dict(zip(records, view.holders(records, fields[name], each), strict=True))
        fields[name] = literal(_refined(fields[name], known, _peers(records, record, element), record))
        return Picked(each=each, fields=fields, field=name)
    attribute = wanted.attribute or ("src" if element.tag == "img" else "")
    if record is None:
        selector = _alone(view, element, attribute, within_record=bool(each))
    else:
        selector = field_selector(records, _peers(records, record, element), attribute=attribute)
    name = unique(_name(element, attribute), [*fields, *wanted.taken])
    changed = each != wanted.each
    return Picked(
        each=literal(each) if changed else each, fields=fields | {name: literal(selector)}, field=name
    )


def _peers(
    records: list[html.Element], record: html.Element, element: html.Element
) -> dict[html.Element, html.Element]:
    """The element that stands in each record as this one does in its own."""
    path = [element, *element.ancestors]
    found = {}
    for other in records:
        place: html.Element | None = other
        for step in reversed(path[: path.index(record)]):
            assert isinstance(step, html.Element)
            place = place and _counterpart(step, place)
        if place:
            found[other] = place
    return found


def _counterpart(step: html.Element, parent: html.Element) -> html.Element | None:
    classes = shared_classes([step])[:1]

    def alike(node: html.Node) -> bool:
        return isinstance(node, html.Element) and node.tag == step.tag and all(map(node.has_class, classes))

    if step.tag in ("td", "th"):
        index, classes = position(step) - 1, []
    else:
        index = sum(map(alike, step.previous_siblings))
    found = next(islice(filter(alike, parent.children), index, None), None)
    return found if isinstance(found, html.Element) else None


def _refined(
    selector: str,
    known: dict[html.Element, html.Element | None],
    peers: dict[html.Element, html.Element],
    record: html.Element,
) -> str:
    """Where the field had nothing, the example fills the gaps; where it had something, it corrects it."""
    suffix = re.search(r"::attr\((.+)\)$|/@([\w:-]+)$", selector)
    attribute = (suffix[1] or suffix[2]) if suffix else ""
    records = list(known)
    if known[record] is not None:
        return field_selector(records, peers, attribute=attribute)
    gaps = {one: peer for one, peer in peers.items() if known[one] is None}
    addition = field_selector(records, gaps, attribute=attribute)
    if not (is_xpath(selector) or is_xpath(addition) or ">" in (selector[0], addition[0])):
        return f"{selector.partition('::')[0]}, {addition}"
    return f"({_as_xpath(selector)} | {_as_xpath(addition)})"


def _as_xpath(selector: str) -> str:
    if is_xpath(selector):
        return selector
    css, _, attribute = (
        selector.removesuffix(")").partition("::attr(") if "::attr(" in selector else (selector, "", "")
    )
    prefix = "./" if css.startswith(">") else ".//"
    return html.css_to_xpath(css.removeprefix(">").strip(), prefix=prefix) + (attribute and f"/@{attribute}")


def _alone(view: View, element: html.Element, attribute: str, *, within_record: bool) -> str:
    """For a value that the page has once."""
    if not (within_record or attribute) and (likes := find_like([view.page], [element])) and not likes.each:
        return likes.selector
    css = selector_for(view.page.document, [element])
    if within_record:
        path = css if is_xpath(css) else html.css_to_xpath(css, prefix="//")
        return f"({path})" + (attribute and f"/@{attribute}")
    return css + (attribute and f"::attr({attribute})")


def _without(view: View, records: list[html.Element], record: html.Element | None) -> str:
    if record is None or len(records) < 2:
        raise WindrowError(tr("This is not one of a list's records.", "这不是列表中的一条记录。"))
    # By its markup alone: on the next page, its position may hold a good record.
    kept = [one for one in records if _shape(one) != _shape(record)]
    selector = selector_for(view.page.document, kept) if len(kept) >= len(records) / 2 else None
    if selector is None or record in view.records(selector):
        raise WindrowError(
            tr(
                "Its markup is like the other records'. Filter it out by its values instead.",
                "这条记录的结构与其他记录相同，无法区分。请改为按它的值筛选。",
            )
        )
    return selector


def _shape(record: html.Element) -> set[tuple[str, str | None]]:
    return {(each.tag, each.attr("class")) for each in (record, *record.iter_elements())}


def _widened(view: View, records: list[html.Element], element: html.Element) -> str:
    """The list, with the records of another part of the page."""
    for head in (element, *element.ancestors) if records else ():
        if isinstance(head, html.Element) and head.tag == records[0].tag and head.parent:
            more = [
                one for one in head.parent.children if isinstance(one, html.Element) and one.tag == head.tag
            ]
            return selector_for(view.page.document, list(dict.fromkeys([*records, *more])))
    raise WindrowError(tr("This is not like the list's records.", "这与列表中的记录不是同一类。"))


def _name(element: html.Element, attribute: str) -> str:
    if attribute:
        return _local({"href": "link", "src": "image"}.get(attribute, attribute))
    text = html.text_of(element)
    if label := re.match(r"([^\d:：/]{1,12})[:：]\s*[^/\s]", text):
        return "".join(label[1].split())
    names = [kind_of(text), *(re.sub(r"\W+", "_", name) for name in shared_classes([element])), "text"]
    return _local(next(name for name in names if len(name) > 2))
