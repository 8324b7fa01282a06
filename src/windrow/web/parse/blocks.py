"""Recognises a block, captcha, login or error page that was served as a success."""

import re
from typing import Any

from windrow.language import tr
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import html

# Such pages say little. A long page that uses these words is about something else.
_LONGEST_NOTICE = 600
_BLOCK = re.compile(
    r"频繁|过快|稍后再试|稍后重试|访问受限|拒绝访问|禁止访问|(?:访问|请求|流量)异常"
    r"|异常(?:访问|请求|流量)|验证码|(?:安全|人机|滑块|滑动)验证"
    r"|(?:系统|服务器?|网络)(?:繁忙|异常|错误|维护)|(?:server|system) (?:is )?busy"
    r"|too (?:many requests|frequent)|rate.limit|access denied|unusual traffic"
    r"|try again later|captcha|are you a (?:robot|human)|verify (?:that )?you are|checking your browser"
    r"|just a moment|been blocked",
    re.IGNORECASE,
)
# A limit on what this visitor may see.
_WITHHELD = re.compile(
    r"(?:次数|额度|配额|用量).{0,6}(?:用完|用尽|上限|超|不足|限制)|超[出过限].{0,8}(?:次数|额度|配额)"
    r"|[仅只最][能可多]?.?(?:显示|展示|查看|提供)前|(?:开通|升级|购买|成为).{0,4}(?:vip|会员)|[无没]有?权限?|权限不足"
    r"|quota|(?:daily|usage|request) limit|subscribe to|upgrade (?:to|your)",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"登录|登陆|\b(?:log|sign) ?in\b", re.IGNORECASE)
_NO_RESULTS = re.compile(
    r"(?:没有|未能?)(?:找|查询?|搜索?|检索)到|暂无|无结果|没有更多|(?:无|没有)数据|页[码数]超"
    r"|最后一页|到底了|(?:no|zero)[ _](?:results|matches|more|data|records|items)|nothing (?:was )?found"
    r"|out of range|end of (?:the )?(?:list|results)",
    re.IGNORECASE,
)
_CODE_404 = re.compile(r'(?:code|status)": ?"?404\b', re.IGNORECASE)
# What an API says, in the fields around its data, when it has none to give.
_MESSAGE_FIELD = re.compile(r"(?:err(?:or)?|ret)?_?(?:msg|message)|errors?|status|detail", re.IGNORECASE)
_CODE_FIELD = re.compile(r"(?:status|ret)?_?code|status", re.IGNORECASE)
_ERROR_FIELD = re.compile(r"err(?:ors?|no|(?:or)?_?code)", re.IGNORECASE)
_ERROR = re.compile(
    r"错误|失败|异常|无效|过期|权限|(?:未|请先?)登[录陆]|(?<!no )error|fail|invalid|expired|forbidden",
    re.IGNORECASE,
)
_TIMED_OUT = re.compile(r"超时|出错|timed? ?out", re.IGNORECASE)
_SIGNED_OUT = re.compile(
    rf"{_LOGIN.pattern}|logged|token|令牌|会话|session|unauthori[sz]ed|\b401\b", re.IGNORECASE
)
_JSON_ESCAPE = re.compile(r"\\u((?!d[89a-f])[0-9a-f]{4})", re.IGNORECASE)


def excerpt(page: Page) -> str:
    """The start of what the page says, for a message."""
    return visible(page)[:160]


def blocked(page: Page) -> bool:
    """Ask only of a page that lacks the data that was expected."""
    text = visible(page)
    return len(text) <= _LONGEST_NOTICE and bool(_BLOCK.search(text)) and not asks_for_login(page)


def is_headed_as_block(page: Page) -> bool:
    """Whether a heading, or the text right after it, has the words of a block notice."""
    headings = page.document.select("title, h1, h2, h1 + *, h2 + *")
    return any(len(text := each.text) <= 200 and _BLOCK.search(text) for each in headings)


def says_no_more(page: Page) -> bool:
    """Whether a page with no records says that there are none to give."""
    text = visible(page)
    return bool(_NO_RESULTS.search(text) or _CODE_404.search(text)) and not is_headed_as_block(page)


def tells_of_none(words: str) -> bool:
    """Whether a notice says that there are no records."""
    return bool(_NO_RESULTS.search(words))


def tells_of_trouble(words: str) -> bool:
    """Whether a notice says that the records cannot be given."""
    return any(each.search(words) for each in (_BLOCK, _ERROR, _LOGIN, _TIMED_OUT))


def withholds(words: str) -> bool:
    """Whether a notice says that there are records, but not now or not for us."""
    return any(each.search(words) for each in (_WITHHELD, _BLOCK, _LOGIN, _TIMED_OUT))


def api_error(page: Page) -> str | None:
    """The words and codes with which a short JSON answer reports that the request failed."""
    if len(page.body) > 4 * _LONGEST_NOTICE or not page.text.lstrip().startswith("{"):
        return None
    try:
        fields = page.data.items()
    except PageFault:
        return None
    said = " ".join(
        str(value)
        for name, value in fields
        if value and (_MESSAGE_FIELD.fullmatch(name) or _CODE_FIELD.fullmatch(name))
    )
    failed = any(_signals_failure(name, value) for name, value in fields)
    return (said or "error") if (failed or _ERROR.search(said)) and not _NO_RESULTS.search(said) else None


def _signals_failure(name: str, value: Any) -> bool:
    if name in ("success", "ok"):
        return value is False
    if _ERROR_FIELD.fullmatch(name):
        return bool(value) and not re.fullmatch(r"0+|200|ok|success", str(value), re.IGNORECASE)
    return bool(_CODE_FIELD.fullmatch(name) and re.fullmatch(r"(?!404)[45]\d\d|-\d+", str(value)))


def asks_for_login(page: Page) -> bool:
    if said := api_error(page):
        return bool(_SIGNED_OUT.search(said))
    if page.document.select_one("input[type=password]") is None:
        return False
    title, text = page.document.select_one("title"), visible(page)
    return not _NO_RESULTS.search(text) and (
        len(text) <= _LONGEST_NOTICE or bool(title and _LOGIN.search(title.text))
    )


def passes_for_data(page: Page, row: list[Any]) -> bool:
    """Whether the few fields that were found, such as a heading, are only a notice's words."""
    found = [value for value in row if value]
    if 2 * len(found) > len(row):
        return False
    words = " ".join(map(str, found))[:_LONGEST_NOTICE]
    return bool((_BLOCK.search(words) and blocked(page)) or (_LOGIN.search(words) and asks_for_login(page)))


def describe(page: Page, finding: str) -> str:
    """A cause that shows what came instead."""
    if asks_for_login(page):
        finding += tr("; the site asks for a login", "；网站要求登录")
    elif blocked(page):
        finding += tr("; the site seems to block us", "；网站似乎拦截了请求")
    return tr(
        f'{finding}. {page.url} answered {page.status}: "{excerpt(page)}"',
        f"{finding}。{page.url} 返回 {page.status}：“{excerpt(page)}”",
    )


def visible(page: Page) -> str:
    """All that the page says, on one line."""
    text = " ".join(html.all_text(page.document).split())
    return _JSON_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if text[:1] == "{" else text
