"""From what the user points at on a page to the options of an `extract` step."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from windrow.errors import WindrowError
from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.studio.models import Model
from windrow.studio.next_button import is_next_button, next_by
from windrow.studio.page_view import View
from windrow.studio.picking import Selection, local_name
from windrow.web.detect.locate import selector_for
from windrow.web.detect.names import unique
from windrow.web.detect.record.attachments import is_attachment
from windrow.web.detect.search_boxes import box_meant
from windrow.web.learning.cuts import page_wide
from windrow.web.learning.fields import Example, Learned, Learner
from windrow.web.learning.lists import example_in, meant_list, sample_of, scopes_of
from windrow.web.learning.naming import name_of
from windrow.web.learning.places import Place, pointed_at
from windrow.web.pages import Page
from windrow.web.parse import html


class Click(Model):
    page: str
    element: int


class Pick(Selection):
    element: int
    # add: a new column. also: `field` takes this too. exclude: this record, and those like it, are none.
    # next: it is the button for the next page.
    action: Literal["add", "also", "exclude", "next"] = "add"
    field: str | None = None
    attribute: str | None = None
    taken: list[str] = []  # names that a new column must not have
    pages: list[str] = []  # the step's other pages, on which the selector must hold too
    on_details: bool = False  # the page is a record's own
    earlier: list[Click] = []  # the examples that `field` was made from


class Picked(Selection):
    field: str | None = None
    # If the element is a control, no column is made of it.
    next: str | None = None  # the option, for a pager's button
    search_box: int | None = None
    is_attachment: bool = False  # of a page about one thing


def pick(view: View, wanted: Pick, others: Mapping[str, View] | None = None) -> Picked:
    """`others` are the views of `wanted.pages`."""
    others, each, fields = others or {}, wanted.each, dict(wanted.fields)
    pages = [view.page, *(other.page for other in others.values() if other is not view)]
    element = view.element(wanted.element)
    records = [one for one in view.records(each) if isinstance(one, html.Element)]
    lineage = {element, *element.ancestors}
    record = next((one for one in reversed(records) if one in lineage), None)
    is_plain_click = wanted.action == "add" and not wanted.attribute and record is None
    if wanted.action == "next" or (is_plain_click and is_next_button(view.page, element)):
        return Picked(each=each, fields=fields, next=literal(next_by(view.page, element)))
    if is_plain_click and (box := box_meant(view.page.document, element)):
        return Picked(each=each, fields=fields, search_box=view.numbers[box])
    if is_plain_click and wanted.on_details and (link := element.closest("a")) and is_attachment(link):
        return Picked(each=each, fields=fields, is_attachment=True)
    if wanted.action == "exclude":
        return Picked(each=literal(_without(view, records, record)), fields=fields)
    if wanted.action == "also" and wanted.field in fields:
        name = str(wanted.field)
        clicks = [(others[one.page], one.element) for one in wanted.earlier if one.page in others]
        clicks.append((view, wanted.element))
        places = [_place_like(fields[name], shown, number) for shown, number in clicks]
        if each and record is None and not _in_most_records(pages, each, places[-1]):
            return Picked(each=literal(_widened(view, records, element)), fields=fields, field=name)
        fields[name] = literal(_learned(pages, each, places, fields[name]).selector)
        return Picked(each=each, fields=fields, field=name)
    place = pointed_at(view.page, element, wanted.attribute)
    if not fields and (meant := meant_list(view.page, place)):
        each, record = literal(meant), element
    elif not fields and record is None:
        each = None
    if each and record is None and not _in_most_records(pages, each, place):
        learned = _learned(pages, None, [place], by_meaning=False)
        learned = replace(learned, selector=page_wide(learned.selector))
    else:
        learned = _learned(pages, each, [place])
    name = unique(learned.label or local_name(name_of(place)), [*fields, *wanted.taken])
    return Picked(each=each, fields=fields | {name: literal(learned.selector)}, field=name)


def _place_like(selector: str, view: View, number: int) -> Place:
    """A further example of a column of links means the link too."""
    element = view.element(number)
    suffix = re.search(r"(?:::attr\(([^()]+)\)|/@([\w:-]+)\)?)$", selector)
    attribute = (suffix[1] or suffix[2]) if suffix else None
    if attribute == "href":
        element = element.closest("[href]") or element
    has_it = attribute is not None and element.attr(attribute) is not None
    return pointed_at(view.page, element, attribute if has_it else None)


def _learned(
    pages: list[Page], each: str | None, places: list[Place], current: str = "", *, by_meaning: bool = True
) -> Learned:
    scopes = scopes_of(pages, each)
    examples: list[Example] = [one for place in places if (one := example_in(scopes, [place], beside=True))]
    if learned := Learner(sample_of(scopes, examples), by_meaning=by_meaning).learn(examples, current):
        return learned
    raise WindrowError(tr("There is no text or picture to take here.", "这里没有可提取的文字或图片。"))


def _in_most_records(pages: list[Page], each: str, place: Place) -> bool:
    """Whether what follows a record, as a dd follows its dt, follows the other records too."""
    scopes = scopes_of(pages[:1], each)
    example = example_in(scopes, [place], beside=True)
    learned = Learner(sample_of(scopes, [example])).learn([example]) if example else None
    return learned is not None and len(learned.values) > max(1, len(sample_of(scopes)) / 2)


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
