"""How requests are made: a flow's `http` section, which a fetching step may override."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator

from windrow.flow.template import Cell, Template
from windrow.flow.values import Substituted
from windrow.language import tr
from windrow.steps.options import OneOrMore, Options, option
from windrow.steps.web._http_types import header_names
from windrow.steps.web._login import LoginOptions
from windrow.web import urls
from windrow.web.http.hooks import read_hooks
from windrow.web.messages import Parts

DEFAULT_PER_HOST = 4
DEFAULT_DELAY = 0.05


def template_parts(template: Template) -> Parts:
    def plain(part: str | Substituted | Cell) -> tuple[str, str]:
        if isinstance(part, Substituted):
            return "secret" if part.reference else "value", part.text
        return ("cell", part.column) if isinstance(part, Cell) else ("typed", part)

    return [plain(part) for part in template.parts]


def read_cookies(cookies: Any) -> Any:
    """A map, or the text of a Cookie header as a browser shows it."""
    if not isinstance(cookies, str):
        return cookies
    pairs = (pair.partition("=") for pair in cookies.split(";") if pair.strip())
    return {name.strip(): value.strip() for name, _, value in pairs}


def read_proxy(url: str) -> str:
    url = url if "://" in url else f"http://{url}"
    if not re.fullmatch(r"(https?|socks4|socks5h?)://(\S*@)?([\w.-]+|\[[\w:.]+\])(:\d{1,5})?/?", url):
        raise ValueError(
            tr(
                "A proxy is written http://host:port, or with https:// or socks5://.",
                "代理的写法是 http://主机:端口，也可用 https:// 或 socks5://。",
            )
        )
    return url


def _site(text: str) -> str:
    return urls.normalise(text if "://" in text else f"http://{text}")


class Http(Options):
    per_host: int | None = option(
        "Requests in flight to one host. With neither this nor delay: 4, and 0.05 s apart.",
        "单站并发数",
        "对同一网站同时进行的请求数。此项与 delay 都不设时为 4 个，间隔 0.05 秒。",
        default=None,
        ge=1,
        le=1024,
    )
    delay: float | None = option(
        "Seconds between requests to one host.",
        "请求间隔",
        "对同一网站两次请求之间的秒数。",
        default=None,
        ge=0,
        le=86400,
    )
    timeout: float = option(
        "Seconds that a response may take, body included.",
        "超时",
        "一次响应（含内容）最多等待的秒数。",
        default=30,
        gt=0,
        le=86400,
    )
    retries: int = option(
        "Further tries after a broken connection, a timeout, a 429 or a 5xx, each after twice the wait.",
        "重试次数",
        "连接中断、超时、429 或 5xx 之后的重试次数，每次等待时间加倍。",
        default=3,
        ge=0,
    )
    backoff: float = option(
        "Seconds before the first retry.", "重试等待", "第一次重试前等待的秒数。", default=0.5, ge=0, le=3600
    )
    headers: Annotated[dict[str, Template], AfterValidator(header_names)] = option(
        "Request headers. Those that may be credentials go only to sites that you name.",
        "请求头",
        "请求头。可能是凭据的请求头只发给您指定的网站。",
        default={},
    )
    cookies: Annotated[dict[str, str], BeforeValidator(read_cookies)] = option(
        'Cookies for the sites that you name: a map, or text such as "a=1; b=2".',
        "Cookie",
        "发给您指定网站的 Cookie：写成映射，或“a=1; b=2”这样的文字。",
        default={},
    )
    login: LoginOptions | None = option(
        "Log in, by a form or for a token, before the first request and again when the session expires.",
        "登录",
        "在第一次请求前通过表单登录或获取令牌，会话过期时自动重新登录。",
        default=None,
    )
    proxy: OneOrMore[Annotated[str, AfterValidator(read_proxy)]] | None = option(
        "A proxy's URL, or several to take in turn. One that fails is rested.",
        "代理",
        "代理地址；给出多个则轮流使用，出错的会暂停使用。",
        default=None,
    )
    hooks: Annotated[dict[str, dict[str, str]], BeforeValidator(read_hooks)] = option(
        "Plugins that may change each request and response: names, or a map from each to its options.",
        "钩子",
        "可修改每个请求和响应的插件：插件名，或“插件名: 选项”的映射。",
        default={},
    )
    robots: bool = option("Obey robots.txt.", "遵守 robots.txt", "是否遵守网站的 robots.txt。", default=True)
    verify: bool = option("Verify TLS certificates.", "验证证书", "是否验证 TLS 证书。", default=True)
    old_tls: bool = option(
        "Also accept TLS 1.0 and 1.1, and 3DES. Certificates are still verified.",
        "允许旧版 TLS",
        "也接受 TLS 1.0、1.1 和 3DES，证书仍会验证。",
        default=False,
    )
    max_mb: float = option(
        "The largest body to accept, in MB after decompression.",
        "大小上限",
        "可接受的响应内容上限（解压后，单位 MB）。",
        default=50,
        gt=0,
        le=1_000_000,
    )
    trust: OneOrMore[Annotated[str, AfterValidator(_site)]] | None = option(
        "More sites to treat as named: links may lead there even if private, and they get your credentials.",
        "信任的网站",
        "另行指定的网站：即使是内网地址也可经链接访问，并会收到您的凭据。",
        default=None,
    )

    def over(self, base: "Http") -> Self:
        """These settings, with the base's for what they leave unsaid."""
        inherited = {name: getattr(base, name) for name in base.model_fields_set - self.model_fields_set}
        merged = {"headers": base.headers | self.headers, "cookies": base.cookies | self.cookies}
        return self.model_copy(update=inherited | merged)

    def pace(self) -> tuple[int, float]:
        """Requests in flight, and seconds between them."""
        if self.per_host is None and self.delay is None:
            return DEFAULT_PER_HOST, DEFAULT_DELAY
        return self.per_host or DEFAULT_PER_HOST, self.delay or 0.0
