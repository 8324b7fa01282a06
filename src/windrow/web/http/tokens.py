"""Logging in to an API: fetch a token, send it with each request, and get another when it has expired."""

import math
import re
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, urlencode

import orjson

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web import urls
from windrow.web.failure import FetchFailure, PageFault
from windrow.web.http.login import Doorkeeper
from windrow.web.http.request import DEFAULT_HEADERS, Request
from windrow.web.http.session import Session, status_failure
from windrow.web.messages import Login, Token
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.selectors import compile_selector

PLACE = "{token}"
# The share of a token's stated life after which it is renewed without waiting for a refusal.
_USED_UP = 0.9
# A 403 that a new token did not cure is about the page. For so long, no other 403 costs a token.
_FORBIDDEN_SECONDS = 60
_PRINTABLE = re.compile(r"[ -~]+")


class TokenKeeper(Doorkeeper):
    def __init__(self, login: Login, session: Session) -> None:
        super().__init__(login, session)
        assert login.token
        self.selector = compile_selector(login.token)
        self.in_query = login.send.startswith("?")
        name, _, self.pattern = login.send.removeprefix("?").partition("=" if self.in_query else ":")
        self.name = name.strip() if self.in_query else name.strip().lower()
        self._forbidden_at = 0.0

    async def fetch(self, url: str, request: Request, *, first_hand: bool) -> Page:
        is_first = self.login.url not in self.memory.tokens
        fresh = await self.log_in(request, unless_after=0)
        token = self.memory.tokens[self.login.url]
        page = await self._signed_fetch(url, request, first_hand)
        if not self._is_ours(url):
            return page
        may_have_expired = page.status == 403 and time.time() > self._forbidden_at + _FORBIDDEN_SECONDS
        if not fresh and (may_have_expired or self.shut_out(url, page)):
            await self.log_in(request, unless_after=token.issued)
            page = await self._signed_fetch(url, request, first_hand)
        if may_have_expired and page.status == 403:
            self._forbidden_at = time.time()
        if not self.shut_out(url, page):
            self._barred.clear()
            return page
        # Another worker's new token may have cancelled this one, unless it is the run's first.
        advice = tr('the token was refused. Check "send"', "令牌被拒绝。请检查“send”")
        raise self.barred(url, page, advice, for_certain=is_first and fresh)

    def signed(self, request: Request) -> Request:
        if self.in_query:
            return request
        return replace(request, credentials=request.credentials | {self.name: self._value()})

    def shut_out(self, url: str, page: Page) -> bool:
        # Only a short answer can be an API's error, whatever type it is sent as.
        return page.status == 401 or bool(
            len(page.body) < 2500 and blocks.api_error(page) and blocks.asks_for_login(page)
        )

    def _is_ours(self, url: str) -> bool:
        return urls.origin(url) in self.memory.named

    def _value(self) -> str:
        return self.pattern.strip().replace(PLACE, self.memory.tokens[self.login.url].value)

    async def _signed_fetch(self, url: str, request: Request, first_hand: bool) -> Page:
        if not (self.in_query and (first_hand or self._is_ours(url))):
            return await self.session.fetch(url, self.signed(request), first_hand=first_hand)
        url = self._unsigned(url)  # a next link may hold the token before this one
        signed = f"{url}{'&' if '?' in url else '?'}{self.name}={quote(self._value(), safe='')}"
        page = await self.session.fetch(signed, request, first_hand=first_hand)
        page.url = self._unsigned(page.url)
        return page

    def _unsigned(self, url: str) -> str:
        path, _, query = url.partition("?")
        rest = "&".join(pair for pair in query.split("&") if pair.partition("=")[0] != self.name)
        return f"{path}?{rest}" if rest else path

    def is_logged_in(self, since: float) -> bool:
        token = self.memory.tokens.get(self.login.url)
        return bool(token and token.issued > since and time.time() < token.stale)

    async def _submit(self, agent: str) -> WindrowError | None:
        answer = await self.session.exchange(self.login.url, self._request(agent), obey_robots=False)
        if answer.status >= 300 and (failure := status_failure(answer)).transient:
            raise failure
        value = None
        with suppress(PageFault):
            value = answer.status < 300 and self.selector.first(self.selector.root(answer), answer)
        if not (value and _PRINTABLE.fullmatch(value)):
            if blocks.blocked(answer):
                raise FetchFailure(blocks.describe(answer, tr("no token was given", "未获得令牌")), pause=0.0)
            return self._failed(self._no_token(answer))
        now = time.time()
        self.memory.keep_token(token := Token(self.login.url, value, now, now + _USED_UP * _life(answer)))
        self.memory.learned.tokens.append(token)
        return None

    def _request(self, agent: str) -> Request:
        login, headers = (
            self.login,
            DEFAULT_HEADERS | {"user-agent": agent, "accept": "application/json, */*"},
        )
        if login.json is None and not login.form:
            return Request("GET", headers, login.headers, None)
        kind = "application/x-www-form-urlencoded" if login.form else "application/json"
        body = urlencode(login.form).encode() if login.form else orjson.dumps(login.json)
        return Request("POST", headers | {"content-type": kind}, login.headers, body)

    def _no_token(self, answer: Page) -> str:
        finding = tr(f'"{self.login.token}" finds no token', f"“{self.login.token}”没有找到令牌")
        if answer.status >= 300 or blocks.api_error(answer):
            return blocks.describe(answer, finding + tr("; check the credentials", "；请检查凭据"))
        # An answer that reports no error holds the token somewhere else, so it is not shown.
        with suppress(PageFault):
            if isinstance(answer.data, dict):
                names = ", ".join(answer.data)
                finding += tr(f". The answer's fields are: {names}", f"。响应中的字段有：{names}")
        return finding


def _life(answer: Page) -> float:
    """In seconds, as OAuth 2 states it."""
    found = re.search(r'"expires_?in"\s*:\s*"?([1-9]\d*)', answer.text, re.IGNORECASE)
    return float(found[1]) if found else math.inf
