"""Finds the link to a list's next page.

Each address on the page collects evidence of several kinds: what its links say, what the markup calls
them, their place in a row of page numbers, and how the address differs from the page's own.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from urllib.parse import unquote

from windrow.web import urls
from windrow.web.detect.script_pagers import find_scripted_next
from windrow.web.parse.html import Document, Element, Text

# The address that a link leads to, if any.
_Follow = Callable[[Element], str | None]

ENOUGH = 4.0

_NEXT = (
    r"next|weiter|vor|vorwärts|nächste[rs]?|suivante?s?|siguientes?|pr[oó]xim[ao]s?|seguinte|avanti"
    r"|successiv[aoi]|prossim[ao]|volgende|nästa|neste|næste|seuraava|następn[ae]|dalej|další|ďalšia"
    r"|következő|sonraki|ileri|următoarea|înainte|επόμεν[ηο]|след(?:ующ(?:ая|ие|ий))?|далее|дальше|впер[её]д"
    r"|наступна|далі|berikutnya|selanjutnya|tiếp(?: theo)?|sau|ถัดไป|التالي|التالية|بعدی|הבא|अगला|다음"
)
_PAGE = r"page|seite|p[aá]gina|strona|strana|sida|side|sayfa|страница|trang|halaman|페이지|results?"
SAYS_NEXT_PAGE = re.compile(
    rf"[下后後]一?[页頁]|次の?ページへ?|次の\d+件|次[页頁]|(?:go to )?(?:the )?(?:{_NEXT}) ?(?:{_PAGE})"
    rf"|(?:{_PAGE}) (?:{_NEXT})"
)
_SAYS_NEXT = re.compile(
    rf"(?:{_NEXT})(?: \d+(?: \w+)?| (?:posts|entries|articles|items|products|stories))?|次へ?|次へ進む"
    r"|older(?: (?:posts|entries|articles|stories|news|items))?|ältere(?: \w+)?|(?:\w+ )?plus anciens"
    r"|(?:\w+ )+(?:más antiguas|mais antig[ao]s)|[较更][早旧]的?(?:文章|博文|日志)|過去の投稿"
)
_SAYS_MORE = re.compile(
    r"(?:(?:load|show|see|view) )?more(?: \w+)?|(?:加载|查看|显示)?更多|もっと見る|下一[个组批]"
)
SAYS_LOAD_MORE = re.compile(r"(?:load |show )?more|加载更多")
_SAYS_OTHER = re.compile(
    r"[下上]一?[篇条章则张题月周年]|[尾末首][页頁]|最后|最後|次の記事|\b(?:last|first|letzte|dernière|última)\b"
    r"|\bnext (?:post|article|story|topic|thread|chapter|product|image|photo|slide|month|week|day|year)\b"
)
SAYS_BACK = re.compile(r"[上前]一?[页頁]|前へ|\b(?:prev|previous|newer|zurück|précédente?|anterior)\b")
_SAYS_ANY = (SAYS_NEXT_PAGE, _SAYS_NEXT, _SAYS_OTHER, SAYS_BACK)
_ARROW = re.compile(r"[>›→▶►▸❯〉＞⟩➔➜]|-+>")
_DOUBLE_ARROW = re.compile(r"[»》≫]|>>|››|＞＞")
NUMBER = re.compile(r"[\s\[(【|,]*(?:第|page )?(\d{1,6})[页頁]?[\s\])】|,.]*", re.IGNORECASE)

_NAMED_NEXT = re.compile(r"next|nxt|older|xiayiye")
_NEXT_PICTURE = re.compile(r"next\w*\.(?:gif|png|jpg|svg)")
_NAMED_RIGHT = re.compile(r"(?:angle|chevron|arrow|caret)[-_]?right|forward")
NAMED_PAGER = re.compile(
    r"pag(?:er|in|ing|enav|enum|es\b|e[-_]?(?:nav|num|link|list|bar|box))|\bpage\b|fenye"
)
NAMED_OTHER = re.compile(
    r"carousel|slide|swiper|slick|\bfocus|banner|lunbo|calendar|lightbox"
    r"|post-nav|nav-single|(?:next|adjacent)[-_]?(?:post|article)\b"
)
_NAMED_OFF = re.compile(r"disable|inactive|unavailable")
_NAMED_CURRENT = re.compile(r"(?<![a-z])(?:active|selected|cur|curr|on|now|this)(?![a-z])|current|thisclass")

PAGE_NUMBER = re.compile(
    r"(?:[?&;/_,.-](?:(?!\w*(?:per_?page|size|count|total|page_?id))(?<!per_)\w*page\w*"
    r"|p|pg|pn|pno|pag|pagina|seite|strona)[=/_-]?|/(?:index|list|default)[_-])"
    r"(\d{1,6})(?![\d\w])",
    re.IGNORECASE,
)
_ADDED_PAGE = re.compile(r"/?(?:[?&]\w+=\d+|[-_]?(?:(?:page|p|index)[-_/]?)[12](?:/|\.s?html?)?)")
_PAGING_KEY = re.compile(
    r"[?&/](?:\w*start\w*|\w*offset|skip|from|after|before|cursor|first|updated-max)=", re.I
)
_SCRIPTED = re.compile(
    r"""location(?:\.href)?\s*(?:=|\.(?:assign|replace)\()\s*['"]([^'"]+)['"]\s*(?![\s+])"""
)
_OTHER_SCHEME = re.compile(r"(?!https?:|file:)[a-z][a-z\d+.-]*:", re.IGNORECASE)
_DOMAIN = re.compile(r"https?://(?:[^/.]+\.)*?((?:[^/.:]+\.)?[^/.:]+)(?::\d+)?(?:[/?]|$)")
# Links with longer text are headlines, unless the markup itself calls them "next".
LONGEST_LABEL = 40


def find_next(document: Document, url: str) -> str | None:
    """The absolute address of the page after `url`, or None on a last or only page."""
    found = find_next_link(document, url)
    return found[0] if found else None


def find_next_link(document: Document, url: str) -> tuple[str, Element] | None:
    """The next page's address, and the last link that leads there."""
    follow = partial(target_of, base=document.base_url(url), encoding=document.encoding)
    evidence: dict[str, dict[str, float]] = defaultdict(dict)
    links: dict[str, Element] = {}
    numbered: dict[Element, int] = {}

    def note(link: Element, signs: dict[str, float]) -> None:
        if signs and (target := follow(link)) and not same_page(target, url):
            links[target] = link
            for kind, weight in signs.items():
                evidence[target][kind] = max(weight, evidence[target].get(kind, weight))

    for link in document.select("a, area, link[rel~=next i], button[onclick], input[onclick]"):
        text = link.text.strip()
        if number := NUMBER.fullmatch(text):
            numbered[link] = int(number[1])
        if len(text) <= LONGEST_LABEL or link.attr("rel") or "  " in text:
            note(link, signs_of(link, " ".join(text.lower().split())))

    for current, row in number_rows(numbered, follow, url):
        for link in row:
            if numbered[link] == current + 1:
                note(link, {"number": 4.5})
            elif follow(link) in evidence:
                # On a last page, "next" often leads to a page that the numbers show is not next.
                note(link, {"other number": -5.0})

    scores = {target: sum(signs.values()) + _step(url, target) for target, signs in evidence.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best] >= ENOUGH:
        return best, links[best]
    scripted = find_scripted_next(document)
    return scripted and (urls.absolute(document.base_url(url), scripted[0], document.encoding), scripted[1])


def signs_of(link: Element, text: str) -> dict[str, float]:
    """What a link says of itself. Empty if nothing suggests a next page."""
    labels = [text, link.attr("title"), link.attr("aria-label"), link.attr("value"), link.attr("alt")]
    names = _names(link)
    if len(text) < 3:
        for inner in link.iter_elements():
            labels += [inner.attr("alt"), inner.attr("title")]
            names += f" {_names(inner)} {(inner.attr('src') or '').rpartition('/')[2].lower()}"
    said = [label.lower() for label in labels if label]
    words = [" ".join(re.findall(r"\w+", label)) for label in said]
    parent = link.parent
    if isinstance(parent, Element) and len(parent) <= 3:
        names += " " + _names(parent)

    signs = {}
    if any(map(SAYS_NEXT_PAGE.fullmatch, words)):
        signs["label"] = 6.0
    elif any(map(_SAYS_NEXT.fullmatch, words)) or (not text and _NEXT_PICTURE.search(names)):
        signs["label"] = 4.0
    elif _ARROW.fullmatch(text) or (len(text) < 3 and _NAMED_RIGHT.search(names)):
        signs["label"] = 2.0
    elif _DOUBLE_ARROW.fullmatch(text):
        signs["label"] = 1.5
    elif any(map(_SAYS_MORE.fullmatch, words)):
        signs["label"] = 1.0
    elif any(map(SAYS_BACK.search, said)):
        # Blogs count backwards in time: their "previous entries" are on the following page.
        return {"label": 1.0} if re.search(r"entries|posts|articles", text) else {}
    if _NAMED_NEXT.search(names) and "prev" not in names.replace("prevnext", ""):
        signs["name"] = 2.0
    if "next" in (link.attr("rel") or "").lower().split():
        signs["rel"] = 3.0
    if not signs or _NAMED_OFF.search(names) or link.attr("aria-disabled") == "true":
        return {}
    if link.attr("disabled") is not None or any(map(_SAYS_OTHER.search, said)):
        return {}
    around = surroundings(link)
    if SAYS_LOAD_MORE.fullmatch(text) and _ends_long_list(link):
        signs["place"] = 3.0
    elif NAMED_PAGER.search(around):
        signs["place"] = 2.5
    elif NAMED_OTHER.search(around) and signs.get("label", 0) < 6:
        return {"label": signs.get("label", 0), "place": -3.0}
    if "label" not in signs and len(text.encode()) > 11:
        signs["headline"] = -3.0
    return signs


def _ends_long_list(link: Element) -> bool:
    """Whether the link is all that follows a list too long to be a teaser for another page."""
    for box in (link, *islice(link.ancestors, 3)):
        if not isinstance(box, Element) or box.text.strip() != link.text.strip():
            break
        before = [each for each in islice(box.previous_siblings, 80) if isinstance(each, Element)]
        if len(before) >= 15 and sum(len(each.text.strip()) for each in before) > 30 * len(before):
            return not any(each.text.strip() for each in islice(box.next_siblings, 5))
    return False


def number_rows(
    numbered: dict[Element, int], follow: _Follow, url: str, assumed: int | None = None
) -> Iterator[tuple[int, list[Element]]]:
    """Each row of page numbers whose current page can be told or is `assumed`: that page, and its links."""
    seen: set[Element] = set()
    for first in numbered:
        if first in seen:
            continue
        for box in islice(first.ancestors, 4):
            if not isinstance(box, Element) or len(box.text.strip()) > 3000:
                break
            pieces = [
                (int(number[1]), node.parent)
                for node in box.descendants
                if isinstance(node, Text) and isinstance(node.parent, Element)
                if (number := NUMBER.fullmatch(node.data.replace("：", ":").rpartition(":")[2]))
            ]
            if len(pieces) < 2:
                continue
            row = [link for link in box.iter_elements() if link in numbered]
            seen.update(row)
            if _is_pager(box, pieces):
                current = _current(pieces, box, follow, url)
                if (current := assumed if current is None else current) is not None:
                    yield current, row
            break


def _is_pager(box: Element, pieces: list[tuple[int, Element]]) -> bool:
    around = surroundings(box)
    if not any(abs(after[0] - before[0]) == 1 for before, after in pairwise(pieces)):
        return False
    if NAMED_PAGER.search(around) and "calendar" not in around:
        return True
    in_table = box.tag == "tr" and box.parent is not None and len(box.parent.select(":scope > tr")) > 3
    links = [link.text.strip() for link in box.iter_elements("a")]
    if in_table or NAMED_OTHER.search(around) or min(number for number, _ in pieces) > 1900:
        return False
    # The numbers in a record, such as its rank and its replies, stand beside a link with other words.
    words = [text.lower() for text in links if any(map(str.isalpha, text)) and not NUMBER.fullmatch(text)]
    others = [text for text in words if not any(says.search(text) for says in _SAYS_ANY)]
    return not others or (len(links) - len(words) > 2 and max(map(len, others)) <= 15)


def _current(pieces: list[tuple[int, Element]], box: Element, follow: _Follow, url: str) -> int | None:
    linked, plain = {}, []
    for number, holder in pieces:
        for element in (holder, *holder.ancestors):
            if element == box or not isinstance(element, Element):
                break
            if element.attr("aria-current") or _NAMED_CURRENT.search(_names(element)):
                return number
        link = holder.closest("a, button, [onclick]")
        target = link and follow(link)
        if target:
            linked[number] = target
        elif not holder.closest("select"):
            plain.append(number)
    beside = [n for n in plain if n not in linked and (n + 1 in linked or n - 1 in linked)]
    if beside:
        # A total ("1 2 3 of 4") also stands unlinked beside the numbers, but after the current page.
        return beside[0]
    own = next((number for number, target in linked.items() if same_page(target, url)), None)
    return 1 if own is None and 2 in linked and _adds_page(url, linked[2]) else own


def _adds_page(url: str, target: str) -> bool:
    """Whether `target` is `url` with a page number added, which makes `url` the first page."""
    stem = re.sub(r"(?:/index)?\.s?html?$|/$", "", url)
    return target.startswith(stem) and bool(_ADDED_PAGE.fullmatch(target[len(stem) :]))


def _step(url: str, target: str) -> float:
    """How much `target` looks like the address one page on from `url`."""
    here, there = _DOMAIN.match(url), _DOMAIN.match(target)
    if here and there and here[1].lower() != there[1].lower():
        return -3.0
    before, after = PAGE_NUMBER.findall(url), PAGE_NUMBER.findall(target)
    if not after:
        if before:
            return -1.0
        return 2.0 if _PAGING_KEY.search(target) else 0.0
    steps = [int(b) - int(a) for a, b in zip(reversed(before or ["1"]), reversed(after), strict=False)]
    if 1 in steps:
        return 3.0
    return -2.0 if before and min(steps) < 0 else 1.0


def target_of(link: Element, base: str, encoding: str | None) -> str | None:
    href = (link.attr("href") or "").strip()
    if not href or href.lower().startswith(("#", "javascript:")):
        scripted = _SCRIPTED.search(f"{href} {link.attr('onclick') or ''}")
        if not scripted:
            return None
        href = scripted[1]
    target = urls.absolute(base, href, encoding).partition("#")[0]
    return None if _OTHER_SCHEME.match(target) else target


def same_page(one: str, other: str) -> bool:
    return unquote(one).rstrip("/?") == unquote(other.partition("#")[0]).rstrip("/?")


def _names(element: Element) -> str:
    return f"{element.attr('class') or ''} {element.attr('id') or ''}".lower()


def surroundings(element: Element) -> str:
    near = (element, *islice(element.ancestors, 3))
    return " ".join(_names(each) for each in near if isinstance(each, Element) and each.tag != "body")
