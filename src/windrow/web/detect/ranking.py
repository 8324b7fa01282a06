"""Decides which repeating elements a reader came to the page for."""

import re
from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise
from statistics import fmean, geometric_mean

from windrow.web.detect.blocks import DATE, FORMATTING, HEADINGS, PAGER_TEXT, PRICE, Block, likeness
from windrow.web.detect.groups import Group
from windrow.web.parse.html import Element

_SAMPLE = 12
_MOST_BOXES = 4
_MARGIN_TAGS = frozenset({"nav", "aside", "footer", "header", "menu", "dialog"})
_MARGIN_ROLES = frozenset(
    {"navigation", "complementary", "contentinfo", "banner", "menu", "menubar", "dialog"}
)
_MARGIN = re.compile(
    r"nav(?![aey])|menu|footer|sidebar|breadcrumb|dropdown|cookie|modal|popup|carousel|slider|swiper|related"
    r"|recommend|blogroll|friend|facet|\b(?:foot|side|aside|header|widget|filters?|hot|ads?|banner|popular)\b"
)
# As in "content-with-sidebar": the name of a layout, not of a margin.
_LAYOUT = re.compile(r"\b(?:has|with|without|no|layout|template|not)\b|content sidebar|sidebar content")
_MAIN = re.compile(r"\b(?:main|content|results?|primary)\b")
# As after each choice of a filter.
_COUNT = re.compile(r"[(（\[]\s*[\d,]+\s*[)）\]]")
_PAGER_NAME = re.compile(r"pagin|pager|paging|pagenav|pagebar|fenye|^pages?$", re.IGNORECASE)


def rank(judge: "Judge", groups: list[Group], most: int) -> list[tuple[float, Group]]:
    """The best groups with their scores, the best first."""
    # The rough score is cheap, and spares a close look at the thousands of groups inside records.
    rough = sorted(((judge.rough(group), group) for group in groups), key=lambda pair: -pair[0])[:60]
    scores = {group: score * judge.quality(group) for score, group in rough}
    leaders = sorted(scores, key=lambda group: -scores[group])[:20]
    _settle_nesting(leaders, scores)
    ranked: list[tuple[float, Group]] = []
    for group in sorted(leaders, key=lambda group: -scores[group]):
        heads = set(group.heads)
        if len(ranked) < most and not any(heads.issubset(better.heads) for _, better in ranked):
            ranked.append((scores[group], group))
    return ranked


def names_of(block: Block) -> str:
    """The words of its classes and its id."""
    return words_in(block.element.attr("class"), block.element.attr("id"))


@lru_cache(maxsize=4096)
def words_in(classes: str | None, id_: str | None = None) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-_\d]+", " ", f"{classes or ''} {id_ or ''}").lower()


def is_marked_as_margin(block: Block, names: str) -> bool:
    is_footer = bool(re.match(r" *footer\b", names))
    return is_footer or block.tag in _MARGIN_TAGS or block.element.attr("role") in _MARGIN_ROLES


@lru_cache(maxsize=4096)
def is_named_as_margin(names: str) -> bool:
    return bool(_MARGIN.search(names)) and not _LAYOUT.search(names)


class Judge:
    """Weighs groups by what they hold and by where on the page they stand."""

    def __init__(self, body: Block, next_link: Element | None) -> None:
        self.body = body
        self.standings: dict[Block, float] = {body: 1.0}
        self.pagers = sorted(
            block.start
            for block in body.walk()
            if block.size < 200
            and (
                (len(block.own) < 30 and PAGER_TEXT.fullmatch(block.own))
                or any(map(_PAGER_NAME.search, block.classes))
                or block.element == next_link
                or _is_number_row(block)
            )
        )

    def rough(self, group: Group) -> float:
        """More records and fuller records both count, with diminishing returns."""
        sample = group.sample(_SAMPLE)
        fullness = fmean(
            min(sum(part.size + 12 * bool(part.images) for part in group.parts(head)), 500) ** 0.5
            for head in sample
        )
        # The geometric mean holds back a list that is part main column, part sidebar.
        parents = [self.standing(head.parent or head) + 0.001 for head in sample]
        # One record that is marked "hot" or "ad" says nothing about the list.
        own = max(self.standing(head) / parent for head, parent in zip(sample, parents, strict=True))
        standing = geometric_mean(parents) * own
        return float(len(group.heads) ** 0.65 * fullness * standing)

    def standing(self, block: Block) -> float:
        """Less than 1 in the page's margins, and where it is hidden."""
        if block not in self.standings:
            assert block.parent
            standing = self.standing(block.parent)
            names, role = names_of(block), block.element.attr("role")
            if block.size > 0.9 * self.body.size and block.size - block.link_size > 100:
                pass  # a header that was never closed
            elif is_marked_as_margin(block, names):
                standing = min(standing, 0.15)
            elif is_named_as_margin(names) and not self._holds_main(block):
                standing = min(standing, 0.3)
            elif block.tag == "main" or role == "main":
                standing = 1.3
            elif standing == 1 and _MAIN.search(names):
                standing = 1.15
            self.standings[block] = standing * 0.4 if block.hidden else standing
        return self.standings[block]

    def is_marginal(self, group: Group) -> bool:
        """Whether it stands in the page's margins, or is a row of menus, as an unmarked footer is."""
        sample = group.sample(_SAMPLE)
        menus = fmean(map(_holds_menu, sample))
        return menus > 0.5 or max(map(self.standing, sample)) < 0.4 or self._is_frame(group)

    def _is_frame(self, group: Group) -> bool:
        """Whether it is the boxes of links around the content, such as a header and a sidebar."""
        heads = group.heads
        if len(heads) > _MOST_BOXES or not all(head.links > 3 for head in heads):
            return False
        have_one_name = len({head.classes or head.element.attr("id") for head in heads}) == 1
        are_adjacent = all(one.start + one.size == other.start for one, other in pairwise(heads))
        if have_one_name and are_adjacent:
            return False
        return any(_holds_menu(head) or self.standing(head) < 0.4 for head in heads)

    def _holds_main(self, block: Block) -> bool:
        """Themes also call their main column "widget" or "right-sidebar". Its pager or bulk betrays it."""
        if block.size - block.link_size > 0.6 * (self.body.size - self.body.link_size) > 600:
            return True
        index = bisect_left(self.pagers, block.start + block.size / 2)
        return block.size > 300 and index < len(self.pagers) and self.pagers[index] < block.start + block.size

    def quality(self, group: Group) -> float:
        sample = group.sample(_SAMPLE)
        records = [[block for part in group.parts(head) for block in part.walk()] for head in sample]
        pictures = {block.element.html for record in records for block in record if block.tag == "img"}
        pictured = len(pictures) > max(1, len(sample) / 3)  # rather than given the same bullet
        texts = [" ".join(block.own for block in record if block.own) for record in records]
        pieces = fmean(min(_pieces(record), 5) for record in records) + pictured
        linked = fmean(any(block.tag == "a" for block in record) for record in records)
        dated = fmean(bool(DATE.search(text[:600]) or PRICE.search(text[:600])) for text in texts)
        headed = fmean(any(block.tag in HEADINGS for block in record) for record in records)
        parent = sample[0].parent
        # Each date may be bare text between two records.
        loose = parent is not None and len(DATE.findall(parent.own)) >= len(group.heads)
        if loose:
            pieces, dated = pieces + 1, 1
        is_table = sample[0].tag == "tr" and len(sample[0].children) > 1

        quality = (0.3 + 0.7 * min(pieces - 1, 2) / 2) if pieces >= 1 else 0.2
        quality *= 1 + 0.5 * dated + 0.2 * headed
        quality *= 1 if is_table else 0.45 + 0.55 * linked
        if not group.followers:
            quality *= 1 - 0.7 * fmean(map(_is_prose, sample))
        if not pictured:
            quality *= 1 - 0.75 * fmean(map(_is_menu, records)) * (not loose)
        else:
            quality *= 1 - 0.75 * fmean(_is_menu(record) and record[0].links > 4 for record in records)
        quality *= (len(set(texts)) / len(texts)) if any(texts) else 1
        alike = fmean(likeness(sample[index - 1], head) for index, head in enumerate(sample))
        quality *= alike * _evenness(group, sample)
        if len(group.heads) == 2:
            quality *= 0.6
        if self._is_frame(group):
            quality *= 0.1
        return quality * (2 if self.by_pager(group) else 1)

    def by_pager(self, group: Group) -> bool:
        last = group.parts(group.heads[-1])[-1]
        end = last.start + last.size
        index = bisect_left(self.pagers, end)
        return index < len(self.pagers) and self.pagers[index] - end < 80


def _is_number_row(block: Block) -> bool:
    if block.links < 2 or block.size > 80 or len(block.children) < 3 or block.tag == "tr":
        return False
    return "1 2 3" in " ".join(re.findall(r"\d+", block.text()))


def _pieces(record: list[Block]) -> int:
    """About how many text fields a record has."""
    return sum(
        1
        for block in record
        if any(map(str.isalnum, block.own))
        and not _COUNT.fullmatch(block.own)
        and not (block.tag in FORMATTING and block.parent and block.parent.own)
    )


def _has_heading(block: Block) -> bool:
    return any(inner.tag in HEADINGS for inner in block.walk())


def _is_prose(block: Block) -> bool:
    opens_with_link = any(child.link_size and child.start <= block.start + 4 for child in block.children)
    return block.tag == "p" and not opens_with_link and block.link_size < 0.3 * block.size


def _holds_menu(block: Block) -> bool:
    return block.links > 3 and _is_menu(list(block.walk()))


def _is_menu(record: list[Block]) -> bool:
    """Whether a record is nothing but short links."""
    head = record[0]
    parts = [block for block in record if block.parent is head.parent]
    count = sum(part.links for part in parts)
    if not count:
        return False
    link_size, size = sum(part.link_size for part in parts), sum(part.size for part in parts)
    size -= sum(len(block.own) for block in record if _COUNT.fullmatch(block.own))
    links = [block.size for block in record if block.tag == "a"]
    return link_size >= 0.7 * size and fmean(links) < 20 and (len(links) > 4 or max(links) < 22)


def _evenness(group: Group, sample: list[Block]) -> float:
    """Low where one member holds nearly all the text, as a page's main column does beside the others."""
    sizes = [min(sum(part.size for part in group.parts(head)) + 10, 2000) for head in sample]
    return min(1.0, 0.2 + 1.6 * (sum(sizes) - max(sizes)) / (len(sizes) - 1) / fmean(sizes))


def _settle_nesting(groups: list[Group], scores: dict[Group, float]) -> None:
    """Where one group lies in the records of another, either the outer only wraps or the inner are fields."""
    factors: dict[Group, float] = {}
    for outer in filter(scores.get, groups):
        owners = {part: head for head in outer.heads for part in outer.parts(head)}
        outer_size = sum(part.size for part in owners) or 1
        start, end = min(part.start for part in owners), max(part.start + part.size for part in owners)
        for inner in groups:
            if inner is outer or scores[inner] <= 0.1 * scores[outer]:
                continue
            inside = {
                head: owner
                for head in inner.heads
                if start <= head.start <= end
                and (owner := next((owners[block] for block in head.lineage() if block in owners), None))
                and owner is not head
            }
            holders = set(inside.values())
            if len(inside) < 0.8 * len(inner.heads) or len(holders) < max(2, 0.5 * len(outer.heads)):
                continue
            covered = sum(part.size for head in inside for part in inner.parts(head)) / outer_size
            if (
                covered >= 0.7
                and len(inside) >= 1.5 * len(holders)
                and _stand_alone(inner, len(inside) / len(holders))
            ):
                factors[outer] = min(factors.get(outer, 1), 0.8 * scores[inner] / scores[outer])
            elif scores[outer] >= 0.3 * scores[inner]:
                factors[inner] = min(factors.get(inner, 1), 0.8 * scores[outer] / scores[inner])
    for group, factor in factors.items():
        scores[group] *= factor


def _stand_alone(group: Group, per_holder: float) -> bool:
    """Whether the members are records in their own right, rather than paragraphs or parts of a card."""
    sample = group.sample(_SAMPLE)
    alike = fmean(likeness(sample[index - 1], head) for index, head in enumerate(sample))
    whole = fmean(
        not _is_prose(head)
        and (head.links > 0 or _pieces(list(head.walk())) + head.images + _has_heading(head) > 2)
        for head in sample
    )
    # Two or three bare links side by side are a record's category, title and author.
    pieces = fmean(
        sum(_pieces(list(part.walk())) + bool(part.images) for part in group.parts(head)) for head in sample
    )
    return alike >= 0.8 and whole >= 0.85 and (pieces >= 1.8 or per_holder >= 4.5)
