"""Logging a flow in with a name and a password, so that it can log in again by itself."""

import re
from typing import Any

from windrow.api.run import preview
from windrow.api.scratch import only_page
from windrow.api.site_secrets import SiteSecrets
from windrow.engine.requests.page_cache import clear_page_cache
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.escaping import literal
from windrow.flow.values import typed
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.studio.models import Model
from windrow.studio.outline import top_of
from windrow.web.pages import Page

_TYPED = "input[name]:is(:not([type]), [type=text i], [type=email i], [type=tel i])"
_CAPTCHA = re.compile(r"captcha|verif|valid|check_?code|v_?code|yzm|rand_?code|img_?code", re.IGNORECASE)


class Account(Model):
    url: str  # of the login page, or of one that leads there
    user: str
    password: str


def form_login(flow: Flow, account: Account, workspace: Workspace) -> dict[str, Any]:
    """The flow's `http.login`. The account goes to the secrets."""
    page = _fetch(flow, account.url, workspace)
    # A second try replaces this flow's own account, but never another flow's.
    stored = {
        name: value for name, value in workspace.read("secrets").items() if f"{name}}}" not in flow.text
    }
    secrets, (user, password) = SiteSecrets(page.url, stored), _fields(page)
    form = {
        user: secrets.confide("user", account.user),
        password: secrets.confide("password", account.password),
    }
    secrets.store(workspace)
    return {"url": literal(page.url), "form": form}


def _fetch(flow: Flow, url: str, workspace: Workspace) -> Page:
    """With the flow's proxy and headers, but as a visitor who is not logged in."""
    top = typed(top_of(flow.text))
    http = {key: value for key, value in (top.get("http") or {}).items() if key not in ("login", "cookies")}
    steps: list[dict[str, Any]] = [
        {"urls": [literal(url.strip())]},
        {"fetch": {"retries": 0, "robots": False}},
    ]
    visit = Flow.build(steps, params=top.get("params"), http=http, folder=flow.path.parent)
    result = preview(visit, refresh=True, workspace=workspace.folder)
    clear_page_cache(workspace)  # its pages are those of a stranger
    return only_page(result)


def _fields(page: Page) -> tuple[str, str]:
    """The names of the fields for the user and the password."""
    password = page.document.select_one("form input[type=password][name]")
    form = password.closest("form") if password else None
    names = [each.attr("name") or "" for each in form.select(_TYPED)] if form else []
    if not password or not names:
        cause = tr("This page has no plain login form.", "这个页面上没有普通的登录表单。")
    elif any(map(_CAPTCHA.search, names)):
        cause = tr("This login asks for a captcha.", "登录时需要输入验证码。")
    else:
        return names[0], password.attr("name") or ""
    raise WindrowError(cause + tr(" Log in by hand instead.", "请改用“手动登录”。"))
