"""What the practice site's sections share."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from typing import Any, Self

_STYLE = """
body{font:15px/1.7 system-ui,sans-serif;margin:0;color:#223;background:#f5f6f8}
header,footer{background:#27445c;color:#dde;padding:10px 24px}header a{color:#fff;text-decoration:none}
main{max-width:820px;margin:20px auto;padding:0 16px}a{color:#1a63a8}
.item,.card{background:#fff;border-radius:6px;padding:10px 16px;margin:8px 0}
.item img{vertical-align:middle;margin-right:8px}.item span{color:#667;margin-left:12px}
.pager>*{margin-right:10px}
"""


@dataclass
class Request:
    method: str
    query: dict[str, str]
    headers: Message
    body: bytes
    site: str  # the server's own address

    def cookie(self, name: str) -> str:
        pairs = (pair.strip().partition("=") for pair in self.headers.get("cookie", "").split(";"))
        return next((value for key, _, value in pairs if key == name), "")


@dataclass
class Reply:
    body: bytes
    type: str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    def with_cookie(self, name: str, value: str) -> Self:
        self.headers["Set-Cookie"] = f"{name}={value}; Path=/; HttpOnly"
        return self


# A path's pattern, and the view that gets the request and the pattern's groups. None is a 404.
Route = tuple[str, Callable[..., Reply | None]]


def page(title: str, content: str, *, encoding: str = "utf-8", status: int = 200) -> Reply:
    """Like many older sites, a GBK page calls itself GB2312, and only in its markup."""
    declared = "gb2312" if encoding == "gbk" else encoding
    markup = f"""<!DOCTYPE html>
<html lang="zh-CN"><head><meta charset="{declared}"><title>{title}</title><style>{_STYLE}</style></head>
<body><header><a href="/">Windrow 练习网站</a></header>
<main><h1>{title}</h1>
{content}
</main><footer>本站数据均为虚构。All data here is invented.</footer></body></html>"""
    return Reply(markup.encode(encoding), "text/html", status)


def data(value: Any, status: int = 200) -> Reply:
    """Chinese is escaped, as many APIs have it."""
    return Reply(json.dumps(value).encode(), "application/json", status)


def redirect(path: str) -> Reply:
    return Reply(b"", "text/plain", 303, {"Location": path})


def pager(pattern: str, number: int, last: int) -> str:
    """`pattern` makes a page's address from its number."""
    links = [f'<a class="prev" href="{pattern.format(number - 1)}">上一页</a>'] if number > 1 else []
    for other in range(1, last + 1):
        links.append(
            f"<b>{other}</b>" if other == number else f'<a href="{pattern.format(other)}">{other}</a>'
        )
    if number < last:
        links.append(f'<a class="next" href="{pattern.format(number + 1)}">下一页</a>')
    return f'<div class="pager">{"".join(links)}</div>'


def picture(label: str, seed: int) -> Reply:
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32">'
        f'<rect width="32" height="32" rx="6" fill="hsl({seed * 47 % 360},45%,45%)"/>'
        f'<text x="16" y="22" font-size="17" text-anchor="middle" fill="#fff">{label}</text></svg>'
    )
    return Reply(svg.encode(), "image/svg+xml")
