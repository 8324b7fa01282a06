"""The parts of a page that are not about its subject: its frame, comments, and cards for other things."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from windrow.web.detect.blocks import HEADINGS, PRICE, Block
from windrow.web.detect.ranking import is_marked_as_margin, is_named_as_margin, names_of
from windrow.web.detect.record.attachments import is_attachment

_FRAME = re.compile(
    r"\b(?:nav|navbar|navigation|breadcrumbs?|crumbs?|footer|foot|copyright|consent|modal|popup|dialog"
    r"|tooltip|newsletter|share|sharing|login|toolbar|sr only|visually hidden)\b"
    r"|cookie ?(?:bot|banner|notice|bar|law)"
)
_REMARKS = re.compile(r"\b(?:comments?(?:list)?|reviews?|respond|replies|pinglun|disqus)\b")
_REMARKS_HEADING = re.compile(
    r"\W*(?:\w{0,4}(?:评论|評論|评价|評價|留言|点评|短评|书评|问答)\w{0,2}"
    r"|(?:\d+ |customer |user |reader )?(?:comments?|reviews?|responses)|leave a \w+)[\W\d条]*",
    re.IGNORECASE,
)
_SUGGESTS = re.compile(
    r"推荐|推薦|相关|相關|相似|同类|猜你|热门|热销|其他|[也还]在?(?:[看买]了|喜欢)|看了又看"
    r"|recommend|related|similar|also (?:like|bought|viewed)",
    re.IGNORECASE,
)
_SMALL_PRINT = re.compile(r"版权所有|版權所有|ICP[备证備]|©|copyright|all rights reserved", re.IGNORECASE)
_PUBLISHER = re.compile(r"主\s*办(?:单位)?\s*[:：]")
# A tab that is not open yet still belongs to the page.
_TAB = re.compile(r"\b(?:tabs?|tabpanel|pane|panel|accordion|collapse|spec\w*|param\w*|detail\w*)\b")
_TITLE = re.compile(r"(?:title|\btit|\bhd|\bhead(?:ing|er)?)\b")
_CONTROLS = frozenset({"button", "del", "s", "strike", "video", "audio", "object"})
_TOP_BAR, _LONGEST_FOOTER = 100, 400
_MOST_LINKS = 15  # of a card; a part of the page has more


@lru_cache(maxsize=8192)  # a page uses few classes many times
def _has(pattern: re.Pattern[str], names: str) -> bool:
    return bool(pattern.search(names))


def is_heading(block: Block) -> bool:
    if not 0 < block.size <= 60:
        return False
    if block.tag in HEADINGS or block.tag in ("legend", "summary", "caption"):
        return True
    return block.tag != "a" and _has(_TITLE, names_of(block))


def is_remarks(block: Block, names: str) -> bool:
    return _has(_REMARKS, names) or block.element.attr("itemprop") in ("review", "comment")


class Asides:
    """`blocks` are left out with all that they hold. Of them, `others` are comments and suggestions."""

    def __init__(self, body: Block, headline: Block | None) -> None:
        self.body, self.headline = body, headline
        self.spine = set(headline.lineage()) if headline else {body}
        self.blocks: set[Block] = set()
        self.others: set[Block] = set()
        self._top = 0  # where the last menu above the headline ends
        pending = [body]
        while pending:
            parent = pending.pop()
            if not parent.children:
                continue
            self._judge_children(parent)
            pending += (child for child in parent.children if child.size and child not in self.blocks)
        main = next((each for each in self.spine if each.tag == "main"), None)
        around_main = set(main.parent.lineage()) if main and main.parent else set()
        for block in self.spine:
            outside = (
                each for each in block.children if block in around_main or each.start + each.size <= self._top
            )
            self.blocks.update(each for each in outside if each not in self.spine)

    def is_about_others(self, block: Block) -> bool:
        """Whether it is a comment or a suggestion."""
        around = (each for each in block.lineage() if each not in self.spine)
        return any(each in self.others or is_remarks(each, names_of(each)) for each in around)

    def _judge_children(self, parent: Block) -> None:
        self.blocks.update(card for card in _cards(parent) if card not in self.spine)
        for block in parent.children:
            if block in self.spine or not block.size:
                continue
            names = names_of(block)
            if is_remarks(block, names):
                self._set_aside([block])
            elif self._is_frame(block, names):
                self.blocks.add(block)
                if block.links > 2 and block.start < (self.headline.start if self.headline else _TOP_BAR):
                    self._top = max(self._top, block.start + block.size)
            elif block.own and self._is_small_print(block):
                self.blocks.add(self._footer_around(block))
            elif is_heading(block):
                self._set_aside(self._under(block))

    def _set_aside(self, others: list[Block]) -> None:
        self.others.update(others)
        self.blocks.update(others)

    def _is_frame(self, block: Block, names: str) -> bool:
        if block.tag in _CONTROLS:
            return not (block.parent and block.parent.tag in HEADINGS)  # a button that unfolds a section
        if block.hidden:
            return not (block.size > 40 and _TAB.search(f"{names} {block.element.attr('role')}"))
        plain, whole = block.size - block.link_size, self.body.size - self.body.link_size
        if not self.headline and plain > 0.6 * whole:
            return False
        if _has(_FRAME, names):
            return True
        marked = is_marked_as_margin(block, names)
        if marked and block.tag not in ("header", "aside"):
            return True
        if not (marked or is_named_as_margin(names)):
            return False
        # Shops and estate agents put the price and the contact in a column that they call a sidebar.
        is_above = self.headline is None or block.start < self.headline.start
        return is_above or (block.links > 1 and block.link_size > 0.3 * block.size)

    def _is_small_print(self, block: Block) -> bool:
        if self.body.size - block.start > 3 * _LONGEST_FOOTER or block.size > _LONGEST_FOOTER:
            return False
        if _SMALL_PRINT.search(block.own):
            return True
        # An event has an organiser too, but names it beside its headline.
        apart = next(each for each in block.lineage() if each in self.spine) is self.body
        return bool(
            self.headline and apart and self.headline.parent is not self.body and _PUBLISHER.match(block.own)
        )

    def _footer_around(self, block: Block) -> Block:
        while (parent := block.parent) and parent not in self.spine:
            if parent.size - parent.link_size > _LONGEST_FOOTER or parent.size > 0.9 * self.body.size:
                break
            block = parent
        return block

    def _under(self, heading: Block) -> list[Block]:
        """What a heading announces, if that is comments or suggestions."""
        text = heading.text()
        remarks = _REMARKS_HEADING.fullmatch(text)
        if not (remarks or _SUGGESTS.search(text)):
            return []
        while not any(each.size for each in _after(heading)):
            parent = heading.parent
            if parent is None or parent in self.spine or parent.size > 2 * heading.size + 20:
                return []
            heading = parent
        parts = []
        for each in _after(heading):
            if each in self.spine or each.tag == heading.tag in HEADINGS:
                break
            parts.append(each)
        if remarks:
            return [] if heading.links else [heading, *parts]  # with a link, it is a tab's caption
        # "Why we recommend it" and "related files" are the subject's own.
        links = [each for part in parts for each in part.walk() if each.tag == "a"]
        linked = sum(each.size + 20 * each.images for each in links if not is_attachment(each.element))
        prices = sum(len(PRICE.findall(part.text())) for part in parts)
        is_others = linked + 20 * max(0, prices - 2) > 0.15 * sum(part.size for part in parts)
        return [heading, *parts] if is_others else []


def _after(block: Block) -> list[Block]:
    return block.parent.children[block.parent.children.index(block) + 1 :] if block.parent else []


def _cards(parent: Block) -> Iterator[Block]:
    """Like children that each lead to a page of their own."""
    if len(parent.children) < 3 or parent.links < 3:
        return
    alike = defaultdict(list)
    for child in parent.children:
        if child.size and child.tag != "td":
            alike[child.tag, child.classes[:1]].append(child)
    for members in alike.values():
        targets = {target for each in members if 0 < each.links <= _MOST_LINKS and (target := _target(each))}
        if len(targets) >= max(3, 0.7 * len(members)):
            yield from (each for each in members if each.links)


def _target(card: Block) -> str | None:
    """The address behind its picture or its title. A link after a label or in a sentence is a value."""
    for link in (each for each in card.walk() if each.tag == "a"):
        address = link.element.attr("href") or "#"
        if address.startswith("#") or is_attachment(link.element) or link.start - card.start > 150:
            continue
        is_title = link.size >= 12 and (
            link.start - card.start < 4 or card.tag not in ("p", "li", "dl", "tr")
        )
        is_row = card.tag == "tr" and len(card.children) > 2 and link.size >= 8
        if is_row or (is_title and card.size < 1500) or (link.images and card.size < 600):
            return address
    return None
