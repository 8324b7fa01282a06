"""Orders behind a login form. The form has a hidden token, and a session soon expires."""

import secrets
from urllib.parse import parse_qsl

from windrow.practice.pages import Reply, Request, Route, page, pager, redirect
from windrow.practice.products import product

USER, PASSWORD = "demo", "windrow"
PAGES = 8
PER_PAGE = 5
VIEWS_PER_SESSION = 5

_views_left: dict[str, int] = {}


def _login(request: Request) -> Reply:
    token, notice = request.cookie("form_token"), ""
    if request.method == "POST":
        form = dict(parse_qsl(request.body.decode()))
        if not token or form.get("token") != token:
            return page("403", "<p>表单已过期。The form has expired.</p>", status=403)
        if (form.get("user"), form.get("password")) == (USER, PASSWORD):
            session = secrets.token_hex(12)
            _views_left[session] = VIEWS_PER_SESSION
            return redirect("/members/").with_cookie("session", session)
        notice = '<p class="error">用户名或密码错误。Wrong user or password.</p>'
    token = token if token.isalnum() else secrets.token_hex(12)
    content = f"""{notice}<form class="card" method="post" action="/login">
<input type="hidden" name="token" value="{token}">
<input name="user" placeholder="{USER}"> <input name="password" type="password" placeholder="{PASSWORD}">
<button>登录</button></form>"""
    return page("登录", content).with_cookie("form_token", token)


def _welcome(request: Request) -> Reply:
    if not _views_left.get(request.cookie("session")):
        return redirect("/login")
    return page("会员中心", f'<p class="welcome">欢迎，{USER}</p><a href="/members/orders/1">我的订单</a>')


def _orders(request: Request, text: str) -> Reply | None:
    session, number = request.cookie("session"), int(text)
    if not _views_left.get(session):
        return redirect("/login")
    if not 1 <= number <= PAGES:
        return None
    _views_left[session] -= 1
    rows = "".join(
        f'<tr class="order"><td>D{each["id"]:05}</td><td>{each["name"]}</td><td>{each["price"]}</td></tr>'
        for each in map(product, range((number - 1) * PER_PAGE + 1, number * PER_PAGE + 1))
    )
    table = f"<table><tr><th>订单号</th><th>商品</th><th>金额</th></tr>{rows}</table>"
    return page("我的订单", table + pager("{}", number, PAGES))


ENTRANCES = [("/members/orders/1", f"需要登录 · behind a login ({USER} / {PASSWORD})")]
ROUTES: list[Route] = [("/login", _login), ("/members/", _welcome), (r"/members/orders/(\d{1,9})", _orders)]
