"""Logging in through a form, and again when the session expires."""

import time
from urllib.parse import urlencode

from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr
from windrow.web import urls
from windrow.web.failure import FetchFailure
from windrow.web.http.request import DEFAULT_HEADERS, Request
from windrow.web.http.session import Session, status_failure
from windrow.web.messages import Login
from windrow.web.pages import Page
from windrow.web.parse import blocks, html
from windrow.web.parse.selectors import Expectation

_PASSWORD = "input[type=password]"
_MOST_BARRED = 3


class Doorkeeper:
    def __init__(self, login: Login, session: Session) -> None:
        self.login, self.session, self.memory = login, session, session.memory
        self._refusal: WindrowError | None = None
        self._barred: dict[
            float, str
        ] = {}  # by each login since the last good page, one that it did not open

    async def fetch(self, url: str, request: Request, *, first_hand: bool) -> Page:
        fresh = await self.log_in(request, unless_after=0)
        sent = self.memory.logins[self.login.url]
        page = await self.session.fetch(url, request, first_hand=first_hand)
        if self.shut_out(url, page):
            if not fresh:
                await self.log_in(request, unless_after=sent)
                page = await self.session.fetch(url, request, first_hand=first_hand)
            if self.shut_out(url, page):
                # Many sites refuse a password with a script's alert, which looks like a success.
                raise self.barred(url, page, _check_password(), for_certain=fresh)
        self._barred.clear()
        return page

    def barred(self, url: str, page: Page, advice: str, *, for_certain: bool) -> Exception:
        """What to raise for a page that a new login did not open. Several in a row end the run."""
        self._barred[self.memory.logins.get(self.login.url, 0)] = url
        if for_certain or len(set(self._barred.values())) >= _MOST_BARRED:
            self._refusal = self._failed(blocks.describe(page, advice))
            return self._refusal
        return FetchFailure(
            blocks.describe(page, tr("logging in did not help", "登录后仍无法访问")), transient=True
        )

    def signed(self, request: Request) -> Request:
        """With whatever shows that we are logged in, besides cookies."""
        return request

    def is_logged_in(self, since: float) -> bool:
        return self.memory.logins.get(self.login.url, 0) > since

    def shut_out(self, url: str, page: Page) -> bool:
        entrance = self.login.url.partition("?")[0]
        if url.partition("?")[0] == entrance:
            return False
        if page.status == 401 or page.url.partition("?")[0] == entrance:
            return True
        # JSON that reports no error is data, and is not worth parsing as HTML.
        may_ask = "html" in page.content_type or ("json" in page.content_type and blocks.api_error(page))
        return bool(may_ask) and blocks.asks_for_login(page)

    async def log_in(self, like: Request, unless_after: float) -> bool:
        """Tells whether it had to."""
        async with self.memory.login_lock:
            if self.is_logged_in(unless_after):
                return False
            # A wrong password ends the run at once: more tries could lock the account.
            self._refusal = self._refusal or await self._submit(like.headers.get("user-agent", ""))
            if self._refusal:
                raise self._refusal
            self.memory.logins[self.login.url] = now = time.time()
            self.memory.learned.logins.append((self.login.url, now))
            return True

    async def _submit(self, agent: str) -> WindrowError | None:
        headers = DEFAULT_HEADERS | {"user-agent": agent}
        page = await self.session.exchange(
            self.login.url, Request("GET", headers, {}, None), obey_robots=False
        )
        if page.status >= 300 and (failure := status_failure(page)).transient:
            raise failure
        forms = page.document.select("form")
        form = max(
            forms,
            key=lambda each: (len(_names(each) & set(self.login.form)), bool(each.select(_PASSWORD))),
            default=None,
        )
        if page.url != self.login.url and page.status < 300 and not page.document.select(_PASSWORD):
            return None  # our cookies are still good, and the site sent us on
        if form is None:
            return self._failed(blocks.describe(page, tr("there is no form", "页面上没有表单")))
        for name in (name for name in self.login.form if name not in _names(form)):
            missing = tr(f'its form has no field "{name}".', f"表单中没有字段“{name}”。")
            return self._failed(missing + did_you_mean(name, _names(form)))
        try:
            action = urls.normalise(page.link(form.attr("action") or page.url))
        except urls.BadUrl:
            return self._failed(
                tr(
                    'a script sends its form. Log in by hand, with "windrow login".',
                    "表单由脚本提交。请用“windrow login”手动登录。",
                )
            )
        if urls.origin(action) not in self.memory.named:
            host = urls.origin(action).host
            return self._failed(
                tr(
                    f'its form goes to {host}. List that site under "trust".',
                    f"表单提交到 {host}。请把它列入“trust”。",
                )
            )
        button = form.select_one("[type=submit][name], button[name]:not([type])")
        pressed = {button.attr("name") or "": button.attr("value") or ""} if button else {}
        fields = pressed | dict(form.form_data()) | self.login.form
        body = urlencode(fields, encoding=page.document.encoding or "utf-8", errors="xmlcharrefreplace")
        headers |= {"content-type": "application/x-www-form-urlencoded", "referer": page.url}
        answer = await self.session.exchange(
            action, Request("POST", headers, {}, body.encode()), obey_robots=False
        )
        if answer.status >= 300 and (failure := status_failure(answer)).transient:
            raise failure
        expect = self.login.expect
        worked = Expectation(expect).met_by(answer) if expect else not answer.document.select(_PASSWORD)
        if answer.status >= 300 or not worked:
            return self._failed(blocks.describe(answer, _check_password()))
        return None

    def _failed(self, cause: str) -> WindrowError:
        url = self.login.url
        return WindrowError(tr(f"The login at {url} failed: {cause}", f"在 {url} 登录失败：{cause}"))


def _check_password() -> str:
    return tr("check the name and password", "请检查用户名和密码")


def _names(form: html.Element) -> set[str]:
    return {field.attr("name") or "" for field in form.select("[name]")}
