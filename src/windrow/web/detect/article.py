"""An article's title, date, author and text."""

import re
import warnings
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from windrow.language import tr
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.html import Document, Element, Text, text_of

_DATE = r"((?:19|20)\d\d)\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)"
_ANY_DATE = re.compile(rf"(?<![\d/]){_DATE}")
_PUBLISHED = re.compile(rf"(?:发[布表稿]|發[布佈表])(?:时间|時間|日期|于|於)?\s*[:：]?\s*{_DATE}")
_NOT_A_NAME = r"来源|來源|时间|日期|发布|编辑|责任|责编|浏览|点击|阅读|字[体号]|摄|报道|通讯员|实习|审核|分享"
_HAN_NAME = rf"(?:(?!{_NOT_A_NAME})[\u4e00-\u9fff·])"
_NAMES = rf"{_HAN_NAME}{{2,12}}(?:[ 、，,]{_HAN_NAME}{{2,3}}(?![\u4e00-\u9fff:：]))*"
_BYLINE = re.compile(
    rf"(?:作\s*者|撰\s*[稿文]人?|(?<![\u4e00-\u9fff])文|记者|記者)\s*[:：/|｜丨]\s*"
    rf"({_NAMES}|[A-Za-z][\w.-]*(?: [A-Z][a-z.]+)*)"
)
_REPORTER = re.compile(rf"(?:记者|記者)[ \u3000]+({_NAMES})|[（(](?:本报)?记者({_HAN_NAME}{{2,3}})[)）]")
_NOBODY = re.compile(r"佚名|未知|不详|admin|unknown|https?://.*|\d+", re.IGNORECASE)
_TITLED = "h1, h2, h3, [class*=tit i], [id*=tit i], [itemprop=headline], td > b, td > strong, font"
# What the usual systems of Chinese government and university sites put around an article's text.
EDITED = ".TRS_Editor, .trs_editor_view, .v_news_content, #vsb_content, #UCAP-CONTENT, .wp_articlecontent"
_BUTTONS = re.compile(r"(?:[\W_]|打印(?:本[页文]|此[页文])?|关闭(?:窗口|本页)?|返回顶部|分享到?|收藏本页)+")
_BLOCKS = ".//p | .//div | .//table | .//ul | .//ol | .//h1 | .//h2 | .//h3"
# How far from the headline a byline stands, in characters.
_NEAR = 300


class Article(NamedTuple):
    title: str | None
    date: str | None  # as 2024-05-01
    author: str | None
    text: str | None


class ArticleReader:
    """The `article` step, as a worker runs it."""

    def rows(self, page: Page) -> list[list[str | None]]:
        article = read_article(page)
        if page.fetched and (not article.text or blocks.blocked(page)):
            raise PageFault(blocks.describe(page, tr("it holds no article", "其中没有文章正文")))
        return [list(article)]


def read_article(page: Page) -> Article:
    with warnings.catch_warnings(action="ignore"):  # its downloader, which is not used, asks for PySocks
        import trafilatura

    document = page.document
    # trafilatura refuses a fragment, such as a column of HTML holds.
    markup = page.text if document.select_one("head > *") else document.html
    text = trafilatura.extract(
        _without_layout(trafilatura.load_html(_body(document) or markup)), include_comments=False
    )
    known = trafilatura.extract_metadata(markup, default_url=page.url or None, extensive=False)
    headline = find_headline(document)
    whole, start = _page_text(document, headline)
    byline = whole[start : start + _NEAR]
    # A date in the first paragraph is the story's, not the page's.
    opening = next((line for line in (text or "").splitlines() if len(line) > 30 and "。" in line), "")
    above = byline.partition(opening[:12])[0] if opening else byline
    published = (
        _date(_ANY_DATE, _meta(document, "pubdate", "publishdate", "article:published_time"))
        or _date(_PUBLISHED, whole[max(0, start - _NEAR) : start + _NEAR])
        or _date(_ANY_DATE, above if headline else "")
        or known.date
        or _date(_PUBLISHED, whole)
    )
    signed = _BYLINE.search(byline) or _REPORTER.search(byline) or _BYLINE.search((text or "")[-100:])
    authors = (
        signed and signed[signed.lastindex or 1],
        None if _names_source(known.author, whole) else known.author,
    )
    author = next((name for name in authors if name and not _NOBODY.fullmatch(name)), None)
    title = _meta(document, "articletitle") or (_line(headline) if headline else known.title)
    return Article(title or None, published, author, text and _without_trimmings(text, title))


def _body(document: Document) -> str | None:
    """A page of only the text that was typed into the site's editor, where the markup tells which that is."""
    parts = [each for each in document.select(EDITED) if not any(map(_is_edited, each.ancestors))]
    if len(parts) != 1:
        return None
    return f"<html><head></head><body><article>{parts[0].inner_html}</article></body></html>"


def _is_edited(node: object) -> bool:
    return isinstance(node, Element) and node.matches(EDITED)


def _without_layout(tree: Any) -> Any:
    """Tables that only lay out a page become blocks, or trafilatura would write it as | cells |."""
    for table in [] if tree is None else tree.xpath("//table"):
        rows = table.xpath("./tr | ./*/tr")
        sizes = [[len("".join(cell.text_content().split())) for cell in row] for row in rows]
        one_column = all(sum(map(bool, row)) < 2 for row in sizes)
        cells = [size for row in sizes for size in row]
        if one_column or table.xpath(".//table") or max(cells) > max(200, 0.6 * sum(cells)):
            for each in (
                table,
                *table.xpath("./tbody | ./thead | ./tfoot | ./caption"),
                *rows,
                *(cell for row in rows for cell in row),
            ):
                # trafilatura passes over text that stands bare in a div.
                holds_blocks = each.tag not in ("td", "th", "caption") or each.xpath(_BLOCKS)
                each.tag = "div" if holds_blocks else "p"
    return tree


def _without_trimmings(text: str, title: str | None) -> str:
    """On short pages trafilatura also takes menus, buttons, the headline and the byline."""
    lines = text.split("\n")
    while len(lines) > 1 and _BUTTONS.fullmatch(lines[-1]):
        del lines[-1]
    for index, line in enumerate(lines[:-1]):
        if line.strip() == title:
            del lines[: index + 1]
            break
        if len(line) > 40 or "。" in line:
            break
    first = lines[0]
    if (
        len(lines) > 1
        and len(first) < 80
        and "。" not in first
        and (_BYLINE.search(first) or _PUBLISHED.search(first))
    ):
        del lines[0]
    return "\n".join(lines)


def find_headline(document: Document) -> Element | None:
    """The heading that the page's <title> repeats, or else its first <h1> that is no logo."""
    window = document.select_one("title")
    titles = ["".join(text.split()) for text in (window.text if window else "", _meta(document, "og:title"))]
    headings = [each for each in document.select(_TITLED)[:500] if not _is_logo(each) and _line(each)]

    def echo(heading: Element) -> tuple[int, bool]:
        text = "".join(heading.text.split())
        # A title ends with the site's name, which a heading may also show.
        share = max(len(text) * (2 if title.startswith(text) else 1) * (text in title) for title in titles)
        return share, heading.tag in ("h1", "h2", "h3")

    best = max(headings, key=echo, default=None)
    if best and echo(best)[0] >= max(4, 0.5 * len(titles[0])):
        return best
    for selector in ("h1", "article h2, main h2, [itemprop=headline]"):
        if found := next((each for each in headings if each.matches(selector)), None):
            return found
    # An old page's headline is a mere cell, which the window's title begins with.
    for node in (document.select_one("body") or document).descendants:
        if isinstance(node, Text) and isinstance(holder := node.parent, Element):
            text = "".join(node.data.split())
            echoes = len(text) >= max(6, 0.5 * len(titles[0])) and titles[0].startswith(text)
            if echoes and _line(holder).replace(" ", "") == text and not holder.closest("a, title"):
                return holder
    return None


def _is_logo(element: Element) -> bool:
    if element.closest(
        "nav, footer, aside, [class*=logo i]:not(body), [id*=logo i], .site-title, .site-name"
    ):
        return True
    return element.select_one('a[href="/"], a[rel=home]') is not None


def _line(element: Element) -> str:
    return " ".join(text_of(element).split())


def _meta(document: Document, *names: str) -> str:
    found = document.select_one(
        ", ".join(f'meta[name="{name}" i], meta[property="{name}" i]' for name in names)
    )
    return (found.attr("content") or "").strip() if found else ""


def _page_text(document: Document, headline: Element | None) -> tuple[str, int]:
    """The page's text, one piece a line, and where it goes on after the headline."""
    pieces: list[str] = []
    start = 0
    for node in (document.select_one("body") or document).descendants:
        if isinstance(node, Text) and isinstance(node.parent, Element):
            if node.parent.tag not in ("script", "style") and (piece := node.data.strip()):
                pieces.append(piece)
        elif node == headline:
            start = sum(len(piece) + 1 for piece in pieces) + len(node.text.strip())
    return "\n".join(pieces), start


def find_date(text: str) -> str | None:
    """The first date that is written year first, as 2024-05-01."""
    return _date(_ANY_DATE, text)


def _date(pattern: re.Pattern[str], text: str) -> str | None:
    for found in pattern.finditer(text):
        with suppress(ValueError):
            return date(*map(int, found.groups())).isoformat()
    return None


def _names_source(author: str | None, text: str) -> bool:
    """trafilatura takes a whole Chinese line of source, editor and date for the author."""
    return bool(author) and bool(
        re.search(_NOT_A_NAME, author or "")
        or re.search(rf"(?:来源|编辑)\s*[:：]\s*{re.escape(author or '')}", text)
    )
