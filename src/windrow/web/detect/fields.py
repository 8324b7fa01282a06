"""Chooses a list's fields, and names them."""

import re
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from windrow.web.detect.bare_titles import or_own_text
from windrow.web.detect.blocks import HEADINGS, Block
from windrow.web.detect.columns import LABEL, Column, find_columns
from windrow.web.detect.groups import Group
from windrow.web.detect.names import class_name, guess_name, kind_of, unique
from windrow.web.detect.openers import opener_selector
from windrow.web.detect.paths import after_label, field_selector
from windrow.web.detect.sections import section_selector
from windrow.web.detect.tables import find_headers, full_rows, spanned_columns, with_whole_cells
from windrow.web.pages import Page
from windrow.web.parse.html import text_of
from windrow.web.parse.selectors import compile_selector, is_xpath

_SAMPLE = 50
_MOST_COLUMNS = 120
_ACTION = re.compile(
    r"\W*(?:(?:read|view|see|learn) (?:more|details?)|more|details?|continue reading|add to \w+(?: list)?"
    r"|buy(?: now)?|quick ?view|compare|share|reply|(?:posted )?(?:by|in|on)"
    r"|详情|详细|查看.{0,2}|更多|阅读全文|加入购物车|立即.{2}|收藏|分享|关注|(?:加入)?对比)?\W*",
    re.IGNORECASE,
)
_TITLE_NAME = re.compile(r"title|name|subject|headline|\btit\b|标题|名称|题目", re.IGNORECASE)
_PERSON_NAME = re.compile(r"user|author|poster|nick|member|categor|作者", re.IGNORECASE)


@dataclass(eq=False)
class _Field:
    column: Column
    selector: str
    values: list[str | None]
    name: str = ""

    @property
    def present(self) -> list[str]:
        return [value for value in self.values if value]


def find_fields(group: Group, page: Page) -> tuple[dict[str, str], str | None]:
    """Selectors by column name, and the name of the column that links to each record's own page."""
    if (full := full_rows(group)) is None:
        return _spanned_fields(group)
    headers, group = find_headers(group, full.heads[0]), full
    sample = _sample(group)
    fields = _useful_fields(group, sample, headers, page)
    title = max(fields, key=_title_score, default=None)
    if title and _title_score(title) <= 0:
        title = None
    link = _detail_link(fields, title)
    if title:
        title.name = title.name or "title"
        _prefer_full_title(title, sample)
    if link:
        link.name = "link"
    chosen = [field for field in fields if field in (title, link)]
    for field in fields:
        if not any(_repeats(field, other) for other in chosen):
            chosen.append(field)
    # A table keeps the order of its columns; elsewhere the title leads.
    lead = [] if headers else [title, link]
    chosen.sort(key=lambda field: lead.index(field) if field in lead else 2 + fields.index(field))
    selectors: dict[str, str] = {}
    for field in sorted(chosen, key=lambda field: field not in (title, link)):
        field.name = unique(field.name or _name(field, chosen), selectors)
        selectors[field.name] = field.selector if field is title else _without_label(field)
    if title and link and not headers:
        selectors[title.name] = or_own_text(title.selector, [(head.element, page) for head in sample])
    found = {field.name: selectors[field.name] for field in chosen}
    link_name = link.name if link else None
    titles = {head.element: block.element for head, block in title.column.blocks.items()} if title else {}
    if not link and (opener := opener_selector([head.element for head in sample], titles, page)):
        found[link_name := unique("link", found)] = opener
    if section := section_selector(group, page):
        found[unique("group", found)] = section
    return found | _loose_text(sample, found, page) | (
        {} if title else _caption(chosen, found, sample)
    ), link_name


def _useful_fields(group: Group, sample: list[Block], headers: list[str], page: Page) -> list[_Field]:
    columns = find_columns(group, sample)
    columns = with_whole_cells(columns) if headers else columns
    rare = {column for column in columns if len(column.blocks) < max(2, 0.15 * len(sample))}
    # A few rare columns are optional fields, such as a discount. Many are the insides of one odd record.
    optional = {column for column in rare if column.slot.name or column.slot.label or column.slot.tag == "td"}
    unwanted = rare if len(optional) > 8 and not headers else rare - optional
    fields = []
    for column in [column for column in columns if column not in unwanted][:_MOST_COLUMNS]:
        field = _field(column, sample, page)
        if field is None:
            continue
        same = field.present[0] if len(set(field.present)) == 1 and len(field.present) > 1 else None
        if column.kind in ("text", "own"):
            field.name = _header(column, headers) or _label(column)
            if (
                same
                and not field.name
                and (LABEL.fullmatch(same) or _ACTION.fullmatch(same) or _is_control(column))
            ):
                continue
        elif same and len(field.present) > 2:
            continue  # an icon, or a link that is the same for all
        fields.append(field)
    return fields


def _is_control(column: Column) -> bool:
    """Whether a text that all records share is a caption or a button, rather than a value that they share."""
    blocks = list(column.blocks.values())
    if column.slot.tag == "dt":
        return True
    controls = [control for block in blocks if (control := block.element.closest("a, button"))]
    if len(controls) < max(3, len(blocks)) or len("".join(controls[0].text.split())) > blocks[0].size + 4:
        return False
    targets = {control.attr("href") or "#" for control in controls}
    return len(targets) > 1 or targets.pop().startswith(("#", "javascript"))


def _label(column: Column) -> str:
    return next((slot.label for slot in islice(column.slot.lineage(), 3) if slot.label), "")


def _without_label(field: _Field) -> str:
    label = field.column.slot.label
    found = [LABEL.match(value) for value in field.present]
    colons = {each[0][-1] if each and each[1] == label else None for each in found}
    if not label or len(colons) > 1 or not (colon := colons.pop()) or not is_xpath(field.selector):
        return field.selector
    return after_label(field.selector, colon)


def _loose_text(sample: list[Block], taken: dict[str, str], page: Page) -> dict[str, str]:
    """The bare text after each record, as in <a>Title</a> 2024-05-01<br>."""
    if not (sample[0].parent and sample[0].parent.own):
        return {}
    selector = compile_selector("./following-sibling::node()[1][self::text()]")
    values = [value for head in sample if (value := selector.first(head.element, page))]
    if len(set(values)) < 2 or len(values) < len(sample) / 2:
        return {}
    return {unique(kind_of(values[0]) or "text", taken): selector.text}


def _caption(fields: list[_Field], taken: dict[str, str], sample: list[Block]) -> dict[str, str]:
    """A record that is only a picture has its title in the picture's alt text."""
    for field in fields:
        pictures = {head.element: block.element for head, block in field.column.blocks.items()}
        if (
            field.column.kind == "image"
            and len({each.attr("alt") for each in pictures.values()}) > len(sample) / 2
        ):
            return {
                unique("title", taken): field_selector(
                    [head.element for head in sample], pictures, attribute="alt"
                )
            }
    return {}


def _spanned_fields(group: Group) -> tuple[dict[str, str], str | None]:
    """A field for each column's text, and one for its links. The most varied links lead to the records."""
    fields: dict[str, str] = {}
    links: dict[str, int] = {}
    for header, selector, cells in spanned_columns(group):
        if not any(map(text_of, cells)):
            continue
        fields[name := unique(header or "text", fields)] = selector
        anchors = (cell.select_one("a[href]:not([href^='javascript:'], [href^='#'])") for cell in cells)
        if targets := {anchor.attr("href") for anchor in anchors if anchor is not None}:
            fields[name := unique(f"{name}_link", fields)] = f"{selector} a::attr(href)"
            links[name] = len(targets)
    best = max(links, key=links.__getitem__, default=None)
    if best is None or 2 * links[best] < len(group.heads):
        return fields, None
    link = unique("link", fields)
    return {link if name == best else name: selector for name, selector in fields.items()}, link


def _name(field: _Field, fields: list[_Field]) -> str:
    column = field.column
    if column.kind == "image":
        return "image"
    if column.kind == "link":
        holders = (column.slot, column.slot.parent)
        text = next((each.name for each in fields if each.column.slot in holders and each.name), None)
        return f"{text or class_name(column) or 'other'}_link"
    return guess_name(column, field.present)


def _sample(group: Group) -> list[Block]:
    """Records from all over the list, and one of each rarer shape, so that no optional field is missed."""
    sample = group.sample(_SAMPLE)
    shapes = {head.shape for head in sample}
    rare = {head.shape: head for head in group.heads if head.shape not in shapes}
    return sample + list(rare.values())[:15]


def _field(column: Column, sample: list[Block], page: Page) -> _Field | None:
    attribute = {"link": "href", "image": "src"}.get(column.kind, "")
    text = field_selector(
        [head.element for head in sample],
        {head.element: block.element for head, block in column.blocks.items()},
        label=column.slot.label,
        beside=column.slot.beside,
        attribute=attribute,
        own_text=column.kind == "own",
    )
    selector = compile_selector(text, within_record=True)
    field = _Field(column, text, [selector.first(head.element, page) for head in sample])
    if attribute:
        useless = ("javascript:", "data:", "#", page.url + "#")
        useful = sum(not value.startswith(useless) for value in field.present)
        return field if useful > len(field.present) / 2 else None
    return field if field.present else None


def _repeats(field: _Field, other: _Field) -> bool:
    return all(
        not value or value == same for value, same in zip(field.values, other.values, strict=True)
    ) and (field is other or not field.name or field.name == other.name or field.column.kind == "link")


def _title_score(field: _Field) -> float:
    if field.column.kind not in ("text", "own"):
        return 0
    values, blocks = field.present, list(field.column.blocks.values())
    size = fmean(block.size if field.column.kind == "text" else len(block.own) for block in blocks)
    score = min(size, 50) ** 0.5 * (len(set(values)) / len(field.values)) ** 1.5 * (0.5 if size > 200 else 1)
    score *= 1 - 0.9 * fmean(kind_of(value) != "" or not any(map(str.isalpha, value)) for value in values)
    head, block = next(iter(field.column.blocks.items()))
    around = [block]
    while around[-1] is not head and (parent := around[-1].parent) and parent is not head.parent:
        around.append(parent)
    names = " ".join(
        [field.name, *(name for each in around[:2] if each is not head for name in each.classes)]
    )
    if any(each.tag == "a" for each in around):
        score *= 2
    elif fmean(each.link_size == each.size for each in blocks) >= 0.8:
        score *= 2.05  # it keeps its text where a later record has no link
    if any(each.tag in HEADINGS or each.tag == "dt" for each in around + block.children[:1]):
        score *= 2.2
    if _PERSON_NAME.search(names):
        score *= 0.5
    elif _TITLE_NAME.search(names):
        score *= 1.8
    score *= 0.5 if field.column.slot.index and field.column.slot.name else 1
    return float(score * (1.15 if block.start == head.start else 1))


def _detail_link(fields: list[_Field], title: _Field | None) -> _Field | None:
    def score(link: _Field) -> float:
        holds_title = title is not None and any(
            (block := title.column.blocks.get(head))
            and (anchor in block.lineage() or block in anchor.lineage())
            for head, anchor in link.column.blocks.items()
        )
        return len(set(link.present)) / len(link.values) * (2 if holds_title else 1)

    link = max((field for field in fields if field.column.kind == "link"), key=score, default=None)
    return link if link and score(link) >= 0.5 else None


def _prefer_full_title(title: _Field, sample: list[Block]) -> None:
    """Lists cut long titles short, and keep the whole in the link's tooltip."""
    targets = {
        head.element: block.element.select_one("a[title]") or block.element
        for head, block in title.column.blocks.items()
    }
    pairs = [(text_of(each), (each.attr("title") or "").strip()) for each in targets.values()]
    cut = [text.endswith(("..", "…")) and len(full) > len(text.rstrip(".…")) for text, full in pairs]
    if any(cut) and all(full and full.startswith(text.rstrip(".… ")) for text, full in pairs):
        title.selector = field_selector([head.element for head in sample], targets, attribute="title")


def _header(column: Column, headers: list[str]) -> str:
    head, block = next(iter(column.blocks.items()))
    cell = next((each for each in block.lineage() if each.parent is head), None)
    index = head.children.index(cell) if cell else len(headers)
    return headers[index] if index < len(headers) else ""
